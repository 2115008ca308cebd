"""Writing an arrangement: choose a writer, check the paths, and write the plan and report."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from pf_cad.errors import OutputError
from pf_cad.files import (
    check_output,
    is_among,
    is_untouched,
    read_bytes,
    seal_in,
    sealed,
    write_together,
)
from pf_cad.hooks import Options, Writer
from pf_cad.limits import MOST_ALTERNATIVES
from pf_cad.model import Arrangement, Survey
from pf_cad.pipeline import keywords
from pf_cad.pipeline.doubts import accepted
from pf_cad.pipeline.registry import blaming, installed


def write(
    survey: Survey,
    arrangement: Arrangement,
    output: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    report: str | PathLike[str] | None = None,
    alternatives: int = 0,
    force: bool = False,
    fingerprint: str | None = None,
    **options: Any,
) -> list[Path]:
    """Write the plan in the format that its suffix names, and return the files written.

    `output` may be a list of paths, which are all written or none. Up to so many `alternatives` are
    written beside the first. A `report` is written both as JSON and as HTML. It records the
    `fingerprint`, by which a later batch knows that the job is done. Other keywords are the options
    of plugins.
    """
    keywords.check_type("survey", survey, Survey, "what `pf_cad.read` returns")
    keywords.check_type("arrangement", arrangement, Arrangement, "what `pf_cad.arrange` returns")
    given: Sequence[Any] = output if isinstance(output, list | tuple) and output else [output]
    for each in given:
        keywords.check_path("output", each)
    outputs, options = [Path(each) for each in given], {**survey.options, **options}
    keywords.check_path("report", report, optional=True)
    keywords.check_count("alternatives", alternatives)
    if force not in (True, False, None):  # or force="no" would replace someone's work
        keywords.refuse("force", force, "True or False")
    return write_files(
        survey,
        with_cautions(survey, arrangement, outputs, options),
        outputs,
        report=None if report is None else Path(report),
        alternatives=alternatives,
        force=force,
        fingerprint=fingerprint,
        options=options,
    )


def write_files(
    survey: Survey,
    arrangement: Arrangement,
    outputs: Sequence[Path],
    *,
    report: Path | None,
    alternatives: int,
    force: bool,
    fingerprint: str | None,
    options: Options,
    command: str | None = None,
) -> list[Path]:
    """Write an arrangement that has its writers' cautions already, and return the files.

    pfcad's own alternatives and reports of the plan that this one replaces are deleted. The report
    gives the `command` that opens the job for correction.
    """
    from pf_cad.checks import check_arrangement

    inputs = [*survey.inputs, *(value for value in options.values() if isinstance(value, Path))]
    others = arrangement.alternatives[:alternatives]
    check_outputs(outputs, report, inputs, force, len(others))
    output, spares = outputs[0], alternative_paths(outputs[0], MOST_ALTERNATIVES)
    contents = {}
    for each in (arrangement, *others):
        check_arrangement(survey, each)
    for path, each in (
        dict.fromkeys(outputs, arrangement) | dict(zip(spares, others, strict=False))
    ).items():
        writer = writer_for(path)
        with blaming(writer, path):
            contents[path] = sealed(
                writer.render(survey, each, installed().options_for(writer, options))
            )
    old_reports = _reports_on(output, but_for=seal_in(contents[output]) if report else None)
    stale = [path for path in (*spares[len(others) :], *old_reports) if is_untouched(path)]
    if report:
        fields = {
            "outputs": [path.name for path in outputs],
            "review_command": command,
            "fingerprint": fingerprint,
        }
        plans = {path: contents[path] for path in (output, *spares[: len(others)])}
        contents |= _reports(survey, arrangement, plans, report, fields)
    write_together(contents)
    for path in stale:
        if not is_among(path, (*inputs, *contents)):
            path.unlink()
    return list(contents)


def with_cautions(
    survey: Survey, arrangement: Arrangement, outputs: Sequence[Path], options: Options
) -> Arrangement:
    """The arrangement with the notes of the writers of `outputs` on what they cannot keep."""
    notes = list(arrangement.notes)
    for output in outputs:
        writer = writer_for(output)
        with blaming(writer, output):
            cautions = writer.cautions(survey, installed().options_for(writer, options))
            notes += [note for note in accepted(cautions, survey.checked) if note not in notes]
    return replace(arrangement, notes=tuple(notes))


def usual_reports(output: Path) -> tuple[Path, Path]:
    """Where a plan's report goes, and where it goes if that name is taken by an input."""
    return output.with_suffix(".json"), output.with_suffix(".report.json")


def _reports_on(output: Path, but_for: str | None) -> Iterator[Path]:
    """The untouched reports on a plan that lie beside it, but for those of the plan so sealed."""
    for report in filter(is_untouched, usual_reports(output)):
        with suppress(ValueError):  # a plugin's sealed file need not be JSON
            fields = json.loads(read_bytes(report))
            if fields.get("output") == output.name and fields.get("output_seal") != but_for:
                yield from report_paths(report)


def _reports(
    survey: Survey,
    arrangement: Arrangement,
    plans: dict[Path, bytes],
    path: Path,
    fields: dict[str, Any],
) -> dict[Path, bytes]:
    """The content of the page and the JSON. The JSON is last: if it is there, the whole job is."""
    from pf_cad.report.html_report import report_page
    from pf_cad.report.json_report import as_json, describe_job

    report = describe_job(survey, arrangement, list(plans))
    report |= {**fields, "output_seal": seal_in(next(iter(plans.values())))}
    page, document = report_paths(path)
    hints_file = survey.hints_file.name if survey.hints_file else "a file of hints"
    if survey.hints_file and survey.hints_file.name == "hints.toml":
        hints_file = f"{survey.hints_file.absolute().parent.name}/{hints_file}"
    return {page: sealed(report_page(report, hints_file)), document: sealed(as_json(report))}


def report_paths(report: Path) -> tuple[Path, Path]:
    """The paths of a report's page and JSON, given either."""
    if report.suffix.lower() in (".html", ".htm"):
        return report, report.with_suffix(".json")
    return report.with_suffix(".html"), report


def alternative_paths(output: Path, count: int) -> list[Path]:
    """The paths of a plan's first alternatives."""
    return [output.with_stem(f"{output.stem}.alternative-{n + 1}") for n in range(count)]


def writer_for(path: Path) -> Writer:
    """The writer of a path's suffix. Raises OutputError if there is none."""
    writers = installed().all(Writer)
    for writer in writers:
        if path.suffix.lower() in writer.suffixes:
            return writer
    suffixes = ", ".join(sorted({suffix for writer in writers for suffix in writer.suffixes}))
    cure = f"end the name in one of {suffixes}{installed().failures()}"
    raise OutputError(f"{path}: no writer makes this kind of file; {cure}")


def check_outputs(
    outputs: Sequence[Path],
    report: Path | None,
    inputs: Iterable[Path],
    force: bool,
    alternatives: int = 0,
) -> None:
    """Raises OutputError unless all the job's files may be written, and each has a writer."""
    inputs, seen = list(inputs), set[str]()

    def check(path: Path, clash: str) -> None:
        # Windows and macOS ignore case.
        if (key := str(path.resolve()).casefold()) in seen:
            raise OutputError(f"{path}: {clash}; give two names")
        check_output(path, inputs, force)
        seen.add(key)

    for path in outputs:
        check(path, "is given twice as an output")
    if report and not report.name:
        raise OutputError(f"{report}: is not a file; give a file name to write to")
    for path in alternative_paths(outputs[0], alternatives):
        check(path, "is both an output and an alternative")
    for path in reversed(report_paths(report)) if report else ():
        check(path, "is both the output and the report")
    for path in outputs:
        writer_for(path)
