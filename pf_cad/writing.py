"""From an arrangement to files, through a writer."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from pf_cad.errors import OutputError
from pf_cad.files import check_output, sealed, write_together
from pf_cad.hooks import Writer
from pf_cad.model import Arrangement, Survey
from pf_cad.registry import blaming, installed
from pf_cad.report import json_report


def write(
    survey: Survey,
    arrangement: Arrangement,
    output: str | PathLike[str],
    *,
    report: str | PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> None:
    """Write the plan in the format that its suffix names, and a JSON report if one is asked for."""
    from pf_cad.checks import check_arrangement

    check_arrangement(survey, arrangement)
    path, report_path = Path(output), None if report is None else Path(report)
    inputs, others = [source.path for source in survey.sources], arrangement.alternatives
    writer = check_outputs(path, report_path, inputs, force, len(others))
    own_options = installed().options_for(writer, options)
    plans = {path: arrangement} | dict(
        zip(alternative_paths(path, len(others)), others, strict=True)
    )
    with blaming(writer, path):
        contents = {
            p: sealed(writer.render(survey, each, own_options)) for p, each in plans.items()
        }
    if report_path:
        contents[report_path] = sealed(json_report(survey, arrangement))
    write_together(contents)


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
    """The writer for `output`, if it and the report may be written."""
    inputs = list(inputs)
    check_output(output, inputs, force)
    for path in alternative_paths(output, alternatives):
        check_output(path, inputs, force)
    if report:
        if report.resolve() == output.resolve():
            raise OutputError(f"{report}: is both the output and the report; give two names")
        check_output(report, inputs, force)
    return writer_for(output)
