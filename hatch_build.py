"""Compiles the search for rooms while pfcad is installed, so that no first plan waits for it.

Numba's cache is keyed by its own version, the processor and the source. Wherever one of them
differs, or this step fails, the kernels are compiled on first use instead.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Precompile(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        environment = {
            name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"
        }
        result = subprocess.run(
            [sys.executable, "-m", "pf_cad.assemble.warming"],
            cwd=root,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        for name in result.stdout.splitlines() if version != "editable" else ():
            build_data["force_include"][str(root / name)] = name
