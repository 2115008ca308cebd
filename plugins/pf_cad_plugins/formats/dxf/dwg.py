"""Converting DWG with whichever converter is installed. None ships, for licence reasons."""

import glob
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pf_cad.errors import InputError, one_line
from pf_cad.files import read_bytes
from pf_cad.model import Note

SIGNATURE = b"AC10"
TIME_LIMIT = 300  # seconds
TIMED_OUT = 124  # the exit code of `timeout`
TOO_SLOW = "it took too long, and was stopped"
# The ODA File Converter's installers leave it off the PATH.
ODA_PLACES = (
    "C:/Program Files/ODA/*/ODAFileConverter.exe",
    "/Applications/ODAFileConverter.app/Contents/MacOS/ODAFileConverter",
)
BY_ODA = Note("converted", "converted from DWG by the ODA File Converter")
BY_LIBREDWG = Note(
    "converted",
    "converted from DWG by LibreDWG, which can drop what it does not know; "
    "compare the two, or save it as DXF",
    review=True,
)


def is_dwg(path: Path) -> bool:
    """Whether a file's content is DWG, whatever its suffix."""
    return read_bytes(path, len(SIGNATURE)) == SIGNATURE


@contextmanager
def as_dxf(path: Path) -> Iterator[tuple[Path, list[Note]]]:
    """A context with the file itself or, for a DWG, a converted copy and a note that says how.

    The converter sees only file names of our own.
    """
    if not is_dwg(path):
        yield path, []
        return
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in", "plan.dwg"), Path(folder, "plan.dxf")
        source.parent.mkdir()
        shutil.copyfile(path, source)
        failures = []
        for name, command, note in _converters(source, target):
            if failure := _run_converter(command, target):
                failures.append(f"{name} cannot convert this DWG ({failure})")
                continue
            # LibreDWG can write the handle 0, which ezdxf refuses. Without one, it makes one up.
            target.write_bytes(re.sub(rb"(?m)^  5\r?\n0\r?\n", b"", target.read_bytes()))
            yield target, [replace(note, message="; ".join([*failures, note.message]))]
            return
    cure = "save it as DXF from your CAD program"
    if failures:
        raise InputError(f"{path}: {', and '.join(failures)}; {cure}")
    raise InputError(
        f"{path}: is a DWG file; {cure}, or install the ODA File Converter or LibreDWG (dwg2dxf) "
        "on the PATH"
    )


def _converters(source: Path, target: Path) -> Iterator[tuple[str, list[str], Note]]:
    """The name, command and note of each installed converter, the more faithful first."""
    if oda := _find_oda():
        command = [oda, str(source.parent), str(target.parent), "ACAD2018", "DXF", "0", "0"]
        # It cannot start without a screen. Stopping xvfb-run would leave it and its screen running,
        # so `timeout` stops it first.
        if screen := shutil.which("xvfb-run"):
            command = [screen, "-a", "timeout", str(0.9 * TIME_LIMIT), *command]
        yield "ODAFileConverter", command, BY_ODA
    if libre := shutil.which("dwg2dxf"):
        yield "dwg2dxf", [libre, "-o", str(target), str(source)], BY_LIBREDWG


def _run_converter(command: list[str], target: Path) -> str | None:
    """Run a converter, and return why it failed, or None if it wrote the target.

    Its exit code does not tell: it may crash on closing, or fail with 0.
    """
    target.unlink(missing_ok=True)
    try:
        result = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        return TOO_SLOW
    except OSError as error:
        return error.strerror
    if result.returncode == TIMED_OUT:
        return TOO_SLOW
    if target.is_file() and target.stat().st_size:
        return None
    output = (result.stderr or result.stdout).decode(errors="replace").strip()
    if "could not connect to display" in output:
        return "it needs a display, which xvfb would give it"
    return one_line(output.rpartition("\n")[2])[:80] or "no output"


def _find_oda() -> str | None:
    installed = (found for place in ODA_PLACES for found in sorted(glob.glob(place), reverse=True))  # noqa: PTH207
    return shutil.which("ODAFileConverter") or next(installed, None)
