"""Resuming a batch: which jobs an earlier run has done already."""

import hashlib
import json
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pf_cad.errors import PfcadError
from pf_cad.files import digest, is_untouched, read_bytes, seal_in
from pf_cad.folders import files_of, list_folder, own_folders
from pf_cad.model import Note
from pf_cad.pipeline.doubts import UNFINISHED
from pf_cad.pipeline.job import Job, Outcome, Settings
from pf_cad.pipeline.read import hints_files
from pf_cad.pipeline.registry import installed
from pf_cad.pipeline.write import report_paths


def fingerprinted(job: Job, settings: Settings) -> Job:
    """The job with a hash of all that decides its result: its files, settings and versions."""
    values = {**asdict(replace(settings, force=False, deadline=None)), "versions": _versions()}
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
    if not all(path.is_file() for path in (job.output, *others, *report_paths(job.report))):
        return None
    replaced = is_untouched(job.output) and seal_in(read_bytes(job.output)) != report["output_seal"]
    notes = tuple(Note(**{**note, "pieces": tuple(note["pieces"])}) for note in report["notes"])
    if replaced or any(note.code in UNFINISHED for note in notes):
        return None
    return Outcome(job, report["status"], len(report["pieces"]), notes)
