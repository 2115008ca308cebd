"""From an arrangement to files, through a writer."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from pf_cad.errors import OutputError
from pf_cad.files import check_output, is_untouched, seal_in, sealed, write_together
from pf_cad.hooks import Writer
from pf_cad.limits import MOST_ALTERNATIVES
from pf_cad.model import Arrangement, Survey
from pf_cad.registry import blaming, installed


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
    inputs = [source.path for source in survey.sources]
    others = arrangement.alternatives[:alternatives]
    writer = check_outputs(path, report_path, inputs, force, len(others))
    own_options, contents = installed().options_for(writer, options), {}
    paths = [path, *alternative_paths(path, MOST_ALTERNATIVES)]
    for each_path, each in zip(paths, (arrangement, *others), strict=False):
        check_arrangement(survey, each)
        with blaming(writer, each_path):
            contents[each_path] = sealed(writer.render(survey, each, own_options))
    stale = [p for p in paths[len(contents) :] if p.absolute() not in inputs and is_untouched(p)]
    if report_path:
        contents |= _reports(survey, arrangement, contents, report_path, fingerprint)
    write_together(contents)
    for each_path in stale:  # alternatives to the plan that was just replaced
        each_path.unlink()
    return list(contents)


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
