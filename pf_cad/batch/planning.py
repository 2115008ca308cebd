"""Planning a batch: which jobs a folder holds, and which an earlier run has done."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pf_cad.errors import InputError, OutputError, PfcadError
from pf_cad.files import (
    digest,
    files_of,
    is_hidden,
    is_untouched,
    list_folder,
    own_folders,
    read_bytes,
    seal_in,
)
from pf_cad.model import Note
from pf_cad.pipeline.doubts import UNFINISHED
from pf_cad.pipeline.format_detection import (
    base_name,
    companions,
    group_claims,
    reader_for,
    why_unread,
)
from pf_cad.pipeline.job import Job, Outcome, Settings
from pf_cad.pipeline.prints import skipped_in_batch
from pf_cad.pipeline.read import hints_files
from pf_cad.pipeline.registry import installed
from pf_cad.pipeline.write import report_paths

INDEX = "index.html"


def plan_batch(
    folder: Path, outputs: Path, suffixes: Sequence[str]
) -> tuple[list[Job], dict[Path, bool]]:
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
    prints = skipped_in_batch(readers, [path for path in jobs if path.is_dir()])
    readers = {path: reader for path, reader in readers.items() if path not in prints}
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
        if path in prints and path not in copies:
            return prints[path].is_doubtful
        is_explained = is_hidden(path) or path.is_dir() or path in copies or path in readers
        return not is_explained and base_name(path) not in stems and bool(why_unread(path))

    unused = (path for path in paths if path not in used and not path.name.endswith(".hints.toml"))
    skipped = {path: may_hold_a_room(path) for path in unused}
    if not jobs:
        raise InputError(f"{folder}: holds no drawings; give a folder of plans")
    names = {path: _job_name(path) for path in sorted(jobs)}
    _check_output_names(names)
    planned = [
        Job(
            tuple(jobs[path]),
            outputs / (name + suffixes[0]),
            outputs / f"{name}.json",
            more_outputs=tuple(outputs / (name + each) for each in suffixes[1:]),
        )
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


def fingerprinted(job: Job, settings: Settings) -> Job:
    """The job with a hash of all that decides its result: its files, settings and versions."""
    values = {**asdict(replace(settings, force=False, deadline=None)), "versions": _versions()}
    values["suffixes"] = [path.suffix for path in job.outputs]
    try:
        folders = own_folders([*files_of(job.inputs), *hints_files(job.inputs, None)])
        values["inputs"] = [(*own, path.name, digest(path)) for path, own in folders.items()]
        text = json.dumps(values, sort_keys=True, default=_digest_of_setting)
    except PfcadError:
        return job  # it will fail, and say why
    return replace(job, fingerprint=hashlib.sha256(text.encode()).hexdigest())


def _digest_of_setting(path: Path) -> object:
    """A hash of the file that a setting names, or of the files directly in its folder."""
    if path.is_dir():
        return {each.name: digest(each) for each in list_folder(path) if each.is_file()}
    return digest(path)


@cache
def _versions() -> dict[str, str]:
    return {each.package: version(each.package) for each in installed().entries if each.package}


def own_report(job: Job) -> dict[str, Any] | None:
    """The job's JSON report, if pfcad wrote it and nobody has changed it."""
    return json.loads(read_bytes(job.report)) if job.report and is_untouched(job.report) else None


def done_before(job: Job) -> Outcome | None:
    """The outcome of an earlier run of this same job, or None if it must run.

    A plan that the user has edited since is still done, and so is left alone.
    """
    report = own_report(job)
    if not (report and job.report and job.fingerprint):
        return None
    if job.fingerprint != report.get("fingerprint"):
        return None
    others = [
        job.output.with_name(name) for each in report["alternatives"] if (name := each["output"])
    ]
    if not all(path.is_file() for path in (*job.outputs, *others, *report_paths(job.report))):
        return None
    replaced = is_untouched(job.output) and seal_in(read_bytes(job.output)) != report["output_seal"]
    notes = tuple(Note(**{**note, "pieces": tuple(note["pieces"])}) for note in report["notes"])
    if replaced or any(note.code in UNFINISHED for note in notes):
        return None
    return Outcome(job, report["status"], len(report["pieces"]), notes)
