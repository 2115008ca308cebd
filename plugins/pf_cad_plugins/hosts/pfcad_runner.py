"""Running pfcad as a subprocess of a host's own Python, which may be old and cannot import it."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# A host sets these for its own Python, and they would break another.
HOST_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "PYTHONEXECUTABLE", "LD_LIBRARY_PATH")
WRITTEN_EXIT_CODES = (0, 3)
FLATPAK_PERMISSION = "flatpak override --user --talk-name=org.freedesktop.Flatpak"


class ArrangeError(Exception):
    """A failure, whose message is one line for the user."""


def arrange(svg: bytes, selected: Sequence[str], options: Sequence[str]) -> tuple[bytes, Any]:
    """The drawing as `pfcad arrange` writes it, and its report.

    Only the rooms with the selected ids move, or all if none is selected.
    """
    command = json.loads(Path(__file__).with_name("pfcad_command.json").read_text())["command"]
    flatpak = os.environ.get("FLATPAK_ID")
    if os.environ.get("SNAP_NAME") in ("freecad", "inkscape"):
        raise ArrangeError("A Snap is not allowed to start pfcad; install the program another way")
    if not flatpak and not Path(command[0]).is_file():
        raise ArrangeError(f"{command[0]} is gone; run `pfcad host install` again")
    environment = {name: value for name, value in os.environ.items() if name not in HOST_VARIABLES}
    # A Flatpak may have a /tmp of its own, but its cache has the same path outside the sandbox.
    shared = os.environ.get("XDG_CACHE_HOME") if flatpak else None
    with tempfile.TemporaryDirectory(dir=shared) as folder:
        if flatpak:
            outside = ["flatpak-spawn", "--host", f"--directory={folder}", "--env=PYTHONUTF8=1"]
            command = [*outside, *command]
        Path(folder, "drawing.svg").write_bytes(svg)
        Path(folder, "selected").write_text("\n".join(selected), encoding="utf-8")
        only = ["--only", "@selected"] if selected else []
        result = subprocess.run(
            [*command, "arrange", "drawing.svg", "-o", "out.svg", *only, *options],
            cwd=folder,
            env={**environment, "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if result.returncode not in WRITTEN_EXIT_CODES:
            if flatpak and "Portal call failed" in result.stderr:
                cure = f"run `{FLATPAK_PERMISSION} {flatpak}`, and start the program again"
                raise ArrangeError(f"This Flatpak cannot start pfcad; {cure}")
            last = result.stderr.strip().rpartition("\n")[2]
            raise ArrangeError(last.replace("Error: drawing.svg", "The drawing") or "pfcad died")
        report = json.loads(Path(folder, "out.json").read_bytes())
        return Path(folder, "out.svg").read_bytes(), report


def doubts_in(report: Any) -> list[str]:
    """The messages of the notes that ask for review. A plan in doubt always has one."""
    return [note["message"] for note in report["notes"] if note["review"]]
