"""From an arrangement to files, through a writer."""

import json
from collections.abc import Iterable, Iterator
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
from pf_cad.pipeline.doubts import accepted
from pf_cad.pipeline.registry import blaming, installed


def write(
    survey: Survey,
    arrangement: Arrangement,
    output: str | PathLike[str],
    *,
    report: str | PathLike[str] | None = None,
    alternatives: int = 0,
    force: bool = False,
    fingerprint: str | None = None,
    **options: Any,
) -> list[Path]:
    """Write the plan in the format that its suffix names, and up to so many of its alternatives.

    A `report` is written both as JSON and as HTML. It records the `fingerprint`, by which a later
    batch knows that the job is done. Returns the files that were written.
    """
    from pf_cad.checks import check_arrangement

    path = Path(output)
    report_path = None if report is None else Path(report)
    inputs = [*survey.inputs, *(value for value in options.values() if isinstance(value, Path))]
    arrangement = with_cautions(survey, arrangement, path, options)
    others = arrangement.alternatives[:alternatives]
    writer = check_outputs(path, report_path, inputs, force, len(others))
    own_options, contents = installed().options_for(writer, options), {}
    paths = [path, *alternative_paths(path, MOST_ALTERNATIVES)]
    for each_path, each in zip(paths, (arrangement, *others), strict=False):
        check_arrangement(survey, each)
        with blaming(writer, each_path):
            contents[each_path] = sealed(writer.render(survey, each, own_options))
    still_true = seal_in(contents[path]) if report_path else None
    stale = [
        p for p in (*paths[len(contents) :], *_reports_on(path, still_true)) if is_untouched(p)
    ]
    if report_path:
        contents |= _reports(survey, arrangement, contents, report_path, fingerprint)
    write_together(contents)
    for each_path in stale:  # they tell of the plan that was just replaced
        if not is_among(each_path, (*inputs, *contents)):
            each_path.unlink()
    return list(contents)


def with_cautions(
    survey: Survey, arrangement: Arrangement, output: Path, options: Options
) -> Arrangement:
    """With the notes of the writer for `output` on what it cannot keep."""
    writer = writer_for(output)
    with blaming(writer, output):
        cautions = writer.cautions(survey, installed().options_for(writer, options))
        added = [
            note for note in accepted(cautions, survey.checked) if note not in arrangement.notes
        ]
    return replace(arrangement, notes=(*arrangement.notes, *added))


def usual_reports(output: Path) -> tuple[Path, Path]:
    """Where a plan's report goes, and where it goes if that name is taken by an input."""
    return output.with_suffix(".json"), output.with_suffix(".report.json")


def _reports_on(output: Path, but_for: str | None) -> Iterator[Path]:
    """The reports beside a plan that tell of it, unless of the plan with this seal."""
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
    fingerprint: str | None,
) -> dict[Path, bytes]:
    """The JSON comes last, so that if it is there, the whole job is."""
    from pf_cad.report.document import as_json, describe
    from pf_cad.report.pages import report_page

    report = describe(survey, arrangement, list(plans))
    report |= {"fingerprint": fingerprint, "output_seal": seal_in(next(iter(plans.values())))}
    page, document = report_paths(path)
    hints_file = survey.hints_file.name if survey.hints_file else "a file of hints"
    if survey.hints_file and survey.hints_file.name == "hints.toml":
        hints_file = f"{survey.hints_file.absolute().parent.name}/{hints_file}"
    return {page: sealed(report_page(report, hints_file)), document: sealed(as_json(report))}


def report_paths(report: Path) -> tuple[Path, Path]:
    """The page and the JSON, of which a report's path may name either."""
    if report.suffix.lower() in (".html", ".htm"):
        return report, report.with_suffix(".json")
    return report.with_suffix(".html"), report


def alternative_paths(output: Path, count: int) -> list[Path]:
    return [output.with_stem(f"{output.stem}.alternative-{n + 1}") for n in range(count)]


def writer_for(path: Path) -> Writer:
    writers = installed().all(Writer)
    for writer in writers:
        if path.suffix.lower() in writer.suffixes:
            return writer
    suffixes = ", ".join(sorted({suffix for writer in writers for suffix in writer.suffixes}))
    cure = f"end the name in one of {suffixes}{installed().failures()}"
    raise OutputError(f"{path}: no writer makes this kind of file; {cure}")


def check_outputs(
    output: Path, report: Path | None, inputs: Iterable[Path], force: bool, alternatives: int = 0
) -> Writer:
    """The writer for `output`, if it and the files that go with it may be written."""
    inputs = list(inputs)
    check_output(output, inputs, force)
    if report and not report.name:
        raise OutputError(f"{report}: is not a file; give a file name to write to")
    for path in (
        *alternative_paths(output, alternatives),
        *(report_paths(report)[::-1] if report else ()),
    ):
        if path.resolve() == output.resolve():
            raise OutputError(f"{path}: is both the output and the report; give two names")
        check_output(path, inputs, force)
    return writer_for(output)
