"""Compiles the searches while pfcad is installed, so that no first job waits for it.

Numba's cache is keyed by its own version, the processor and the source. Wherever one of them
differs from the wheel's, the kernels are compiled on first use instead.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The core's script comes last, since it lists the files of all that was compiled.
SCRIPT = """
import pathlib, runpy, sys
sys.path.append("plugins")
for path in pathlib.Path("plugins").rglob("precompile.py"):
    runpy.run_path(str(path), run_name="__main__")
runpy.run_module("pf_cad.assemble.precompile", run_name="__main__")
"""


class Precompile(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        listing = subprocess.check_output(
            [sys.executable, "-c", SCRIPT],
            cwd=self.root,
            env={**os.environ, "PYTHONUTF8": "1"},
            encoding="utf-8",
        )
        if version == "editable":
            return
        build_data.update(pure_python=False, infer_tag=True)  # it holds machine code
        for path in map(Path, listing.splitlines()):
            build_data["force_include"][str(path)] = (
                f"pf_cad/assemble/common/precompiled/{path.name}"
            )
