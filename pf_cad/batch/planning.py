"""Planning a batch: which jobs a folder holds, and which an earlier run has done."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pf_cad.errors import InputError, OutputError, PfcadError
from pf_cad.folders import is_hidden, list_folder
from pf_cad.pipeline.format_detection import (
    base_name,
    companions,
    group_claims,
    reader_for,
    why_unread,
)
from pf_cad.pipeline.job import Job

INDEX = "index.html"


def plan_batch(folder: Path, outputs: Path, suffix: str) -> tuple[list[Job], dict[Path, bool]]:
    """A job for each file and subfolder; and each skipped path, with whether it may hold a room."""
    if outputs.exists() and folder.exists() and outputs.samefile(folder):
        raise OutputError(f"{outputs}: is the input folder; write to another")
    paths = list_folder(folder)
    readers = {}
    jobs = dict[Path, Sequence[Path]]()
    for path in paths:
        if is_hidden(path) or outputs.resolve().is_relative_to(path.resolve()):
            continue
        try:
            if path.is_dir():
                jobs[path] = [path]
            elif reader := reader_for(path):
                readers[path] = reader
        except PfcadError:
            jobs[path] = [path]  # it will fail, and say why
    copies = companions(readers, paths)
    for path in copies:
        readers.pop(path, None)
        jobs.pop(path, None)
    drawings = {path: reader for path, reader in readers.items() if not reader.last_resort}
    jobs |= {claim.paths[0]: claim.paths for claim in group_claims(drawings)}
    if not any(path.is_file() for path in jobs):
        jobs |= {path: [path] for path in readers}
    used = {path for inputs in jobs.values() for path in inputs}
    stems = {base_name(path) for path in used}

    def may_hold_a_room(path: Path) -> bool:
        is_explained = is_hidden(path) or path.is_dir() or path in copies or path in readers
        return not is_explained and base_name(path) not in stems and bool(why_unread(path))

    unused = (path for path in paths if path not in used and not path.name.endswith(".hints.toml"))
    skipped = {path: may_hold_a_room(path) for path in unused}
    if not jobs:
        raise InputError(f"{folder}: holds no drawings; give a folder of plans")
    names = {path: _job_name(path) for path in sorted(jobs)}
    _check_output_names(names)
    planned = [
        Job(tuple(jobs[path]), outputs / (name + suffix), outputs / f"{name}.json")
        for path, name in names.items()
    ]
    return planned, skipped


def _check_output_names(names: dict[Path, str]) -> None:
    """Raises InputError if two jobs, or a job and the index, would write the same file."""
    by_name = defaultdict(list)
    for path, name in names.items():
        # Windows and macOS ignore case, so a.dxf and A.dxf would write one file there.
        by_name[name.casefold()].append(path)
    for name, (first, *others) in by_name.items():
        if name == INDEX.removesuffix(".html"):
            raise InputError(f"{first}: its report would be the batch's {INDEX}; rename it")
        if rivals := others or by_name.get(name.rpartition(".alternative-")[0]):
            cause = f"would write the same output as {rivals[0].name}"
            raise InputError(f"{first}: {cause}; rename one")


def _job_name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem
