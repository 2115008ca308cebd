"""`pfcad inspect`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pf_cad.cli.options import HINTS, PATH, ReadingCommand, settings_of
from pf_cad.errors import OutputError, one_line
from pf_cad.files import check_output, sealed, write_atomically
from pf_cad.model import area_in_words
from pf_cad.pipeline.job import read_job
from pf_cad.report import inspection


@click.command(cls=ReadingCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@HINTS
@click.option("--json", "as_json", is_flag=True, help="Print it for programs to read.")
@click.option("--picture", type=PATH, help="Also draw it, as PNG, PDF or SVG.")
def inspect(inputs: tuple[Path, ...], as_json: bool, picture: Path | None, **values: Any) -> None:
    """Show what is read from INPUTS, and why."""
    settings = settings_of(values)
    if picture and picture.suffix.lower() not in inspection.PICTURE_FORMATS:
        raise OutputError(
            f"{picture}: is no picture; end the name in {', '.join(inspection.PICTURE_FORMATS)}"
        )
    survey = read_job(inputs, settings)
    if picture:
        check_output(picture, survey.inputs, settings.force)
        content = inspection.picture(survey, picture.suffix.lower()[1:])
        write_atomically(picture, sealed(content))
    described = inspection.describe_survey(survey)
    click.echo(
        json.dumps(described, indent=1) if as_json else "\n".join(map(one_line, _table(described)))
    )


def _room_rows(pieces: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    yield "id", "name", "type", "m2", "storey", "group", "doors and windows (id: width)"
    for piece in pieces:
        openings = ", ".join(
            f"{o['id'].rpartition('/')[2] + ': ' if o['id'] else ''}{o['kind']} {o['width_m']:.2f}"
            for o in piece["openings"]
        )
        name, storey, group = (piece[key] or "-" for key in ("name", "storey", "group"))
        yield piece["id"], name, piece["type"], f"{piece['area_m2']:.2f}", storey, group, openings


def _fragment_rows(pieces: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    yield "id", "name", "area", "points"
    for piece in pieces:
        area = area_in_words(piece["area_m2"], "fragment").replace("²", "2")
        yield piece["id"], piece["name"] or "-", area, str(piece["corners"])


def _table(described: dict[str, Any]) -> list[str]:
    lines = [f"{s['file']}: in {s['units']} ({s['why']})" for s in described["sources"]]
    lines.append(f"read as {described['kind']}: {described['why']}")
    rows = list(
        (_room_rows if described["kind"] == "rooms" else _fragment_rows)(described["pieces"])
    )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  ".join(map(str.ljust, row, widths)) for row in rows]
    notes = [note for note in described["notes"] if note["code"] != "units"]
    return lines + [
        f"{'review' if note['review'] else 'note'}: {note['message']}" for note in notes
    ]
