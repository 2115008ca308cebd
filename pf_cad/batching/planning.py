"""Which jobs a folder holds."""

from collections import defaultdict
from pathlib import Path

from pf_cad.errors import InputError, OutputError, PfcadError
from pf_cad.files import list_folder
from pf_cad.jobs import Job
from pf_cad.reading import reader_for

INDEX = "index.html"


def plan_batch(folder: Path, outputs: Path, suffix: str) -> tuple[list[Job], list[Path]]:
    """A job for each file and subfolder, and what is skipped."""
    if outputs.exists() and folder.exists() and outputs.samefile(folder):
        raise OutputError(f"{outputs}: is the input folder; write to another")
    named, skipped = defaultdict(list), []
    paths = list_folder(folder)
    standing = {path: _standing(path) for path in paths}
    least = max([1, *(rank for path, rank in standing.items() if path.is_file())])
    for path in paths:
        holds_outputs = outputs.resolve().is_relative_to(path.resolve())
        if path.name.startswith(".") or holds_outputs or standing[path] < least:
            skipped += [path] * (not path.name.endswith(".hints.toml"))
        else:
            # Windows and macOS ignore case, so a.dxf and A.dxf would write one file there.
            named[_job_name(path).casefold()].append(path)
    for name, (first, *others) in named.items():
        if name == INDEX.removesuffix(".html"):
            raise InputError(f"{first}: its report would be the batch's {INDEX}; rename it")
        if others := others or named.get(name.rpartition(".alternative-")[0], []):
            raise InputError(
                f"{first}: would write the same output as {others[0].name}; rename one"
            )
    if not named:
        raise InputError(f"{folder}: holds no drawings; give a folder of plans")
    return [
        Job((path,), outputs / (_job_name(path) + suffix), outputs / (_job_name(path) + ".json"))
        for (path,) in named.values()
    ], skipped


def _job_name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem


def _standing(path: Path) -> int:
    """2 for a job, 1 for a file that is one only where no other file is, and 0 for any other."""
    try:
        reader = None if path.is_dir() else reader_for(path)
    except PfcadError:
        return 2  # its job will fail, and say why
    return 2 - reader.last_resort if reader else 2 * path.is_dir()
