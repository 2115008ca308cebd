"""DWG, through whichever converter is installed. pfcad ships none, for their licences' sake."""

import glob
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pf_cad.errors import InputError, one_line
from pf_cad.files import read_bytes
from pf_cad.model import Note

SIGNATURE = b"AC10"
TIME_LIMIT = 300  # seconds
# Its installers leave it off the PATH.
ODA_PLACES = (
    "C:/Program Files/ODA/*/ODAFileConverter.exe",
    "/Applications/ODAFileConverter.app/Contents/MacOS/ODAFileConverter",
)


def is_dwg(path: Path) -> bool:
    return read_bytes(path, len(SIGNATURE)) == SIGNATURE


def conversion_note() -> Note:
    if _oda():
        return Note("converted", "converted from DWG by the ODA File Converter")
    cause = "converted from DWG by LibreDWG, which can drop what it does not know"
    return Note("converted", f"{cause}; compare the two, or save it as DXF", review=True)


@contextmanager
def as_dxf(path: Path) -> Iterator[Path]:
    """The file itself, or a copy converted from DWG. The converter sees only names of our own."""
    if not is_dwg(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in", "plan.dwg"), Path(folder, "plan.dxf")
        if oda := _oda():
            command = [oda, str(source.parent), folder, "ACAD2018", "DXF", "0", "0"]
        elif libre := shutil.which("dwg2dxf"):
            command = [libre, "-o", str(target), str(source)]
        else:
            raise InputError(
                f"{path}: is a DWG file; save it as DXF from your CAD program, or install the "
                "ODA File Converter or LibreDWG (dwg2dxf) on the PATH"
            )
        source.parent.mkdir()
        shutil.copyfile(path, source)
        try:
            result = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT)
            said = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except subprocess.TimeoutExpired:
            target.unlink(missing_ok=True)
            said = f"it was stopped after {TIME_LIMIT} s"
        if not target.is_file() or not target.stat().st_size:
            detail = one_line(said)[:80] or "no output"
            cause = f"{Path(command[0]).name} cannot convert this DWG ({detail})"
            raise InputError(f"{path}: {cause}; save it as DXF from your CAD program")
        # LibreDWG can write the handle 0, which ezdxf refuses. Without one, it makes one up.
        target.write_bytes(re.sub(rb"(?m)^  5\r?\n0\r?\n", b"", target.read_bytes()))
        yield target


def _oda() -> str | None:
    installed = (found for place in ODA_PLACES for found in sorted(glob.glob(place), reverse=True))  # noqa: PTH207
    return shutil.which("ODAFileConverter") or next(installed, None)
