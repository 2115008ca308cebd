"""The commands that only show things: `pfcad inspect` and `pfcad plugins`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pf_cad.account import MAX_LISTED
from pf_cad.commands import HINTS, PATH, ReadingCommand, settings_of
from pf_cad.errors import OutputError, counted, one_line
from pf_cad.files import check_output, sealed, write_together
from pf_cad.model import area_in_words, percent
from pf_cad.pipeline.job import read_job
from pf_cad.pipeline.registry import installed
from pf_cad.profile import ROLES
from pf_cad.report import inspection


@click.command(cls=ReadingCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@HINTS
@click.option("--json", "as_json", is_flag=True, help="Print it for programs to read.")
@click.option("--picture", type=PATH, help="Also draw it, as PNG, PDF or SVG.")
@click.option(
    "--save-profile", type=PATH, help="Write the layers' roles and the units as a profile."
)
def inspect(
    inputs: tuple[Path, ...],
    as_json: bool,
    picture: Path | None,
    save_profile: Path | None,
    **values: Any,
) -> None:
    """Show what is read from INPUTS, and why."""
    settings = settings_of(values)
    if picture and picture.suffix.lower() not in inspection.PICTURE_FORMATS:
        raise OutputError(
            f"{picture}: is no picture; end the name in {', '.join(inspection.PICTURE_FORMATS)}"
        )
    survey = read_job(inputs, settings)
    contents = {save_profile: inspection.as_profile(survey)} if save_profile else {}
    if picture:
        contents[picture] = inspection.picture(survey, picture.suffix.lower()[1:])
    for path in contents:
        check_output(path, survey.inputs, settings.force)
    write_together({path: sealed(content) for path, content in contents.items()})
    described = inspection.describe_survey(survey)
    if as_json:
        click.echo(json.dumps(described, indent=1))
    else:
        click.echo("\n".join(map(one_line, _table(described))))


def _room_rows(pieces: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    yield "id", "name", "type", "m2", "storey", "group", "doors and windows (id: width)"
    for piece in pieces:
        openings = ", ".join(map(_opening_in_words, piece["openings"]))
        name, storey, group = (piece[key] or "-" for key in ("name", "storey", "group"))
        name = f"{name} [{piece['number']}]" if piece["number"] not in (None, name) else name
        yield piece["id"], name, piece["type"], f"{piece['area_m2']:.2f}", storey, group, openings


def _opening_in_words(opening: dict[str, Any]) -> str:
    text = f"{opening['kind']} {opening['width_m']:.2f}"
    return f"{opening['id'].rpartition('/')[2]}: {text}" if opening["id"] else text


def _fragment_rows(pieces: list[dict[str, Any]]) -> Iterator[tuple[str, ...]]:
    yield "id", "name", "area", "points"
    for piece in pieces:
        area = area_in_words(piece["area_m2"], "fragment").replace("²", "2")
        yield piece["id"], piece["name"] or "-", area, str(piece["corners"])


def _reading_lines(reading: dict[str, Any]) -> Iterator[str]:
    """A drawing's views, the layers that were known by what they hold, and its checks."""
    for view in reading["views"] if len(reading["views"]) > 1 else ():
        words = [view["kind"], counted(view["rooms"], "room") if view["rooms"] else ""]
        words += [
            f"as in view {view['repeats']}" if view["repeats"] else "",
            view["title"] and f'"{view["title"]}"',
        ]
        x, y = view["corners"][0]
        yield f"view {view['number']}: {', '.join(filter(None, words))}, from ({x:g}, {y:g})"
    for role in ROLES:
        if own := [
            each["layer"]
            for each in reading["layers"]
            if (each["role"], each["by"]) == (role, "geometry")
        ]:
            more = f" and {len(own) - MAX_LISTED} more" if len(own) > MAX_LISTED else ""
            yield f"{role} layers, by what they hold: {', '.join(own[:MAX_LISTED])}{more}"
    for check in reading["checks"]:
        yield f"check: {check['passed']} of {check['total']} {check['words']}"
    if reading["confidence"] < 1:
        yield f"confidence in the reading: {percent(reading['confidence'])}"


def _table(described: dict[str, Any]) -> list[str]:
    """The lines that `inspect` prints: the sources, a table of the pieces, and the notes."""
    lines = []
    for source in described["sources"]:
        lines.append(f"{source['file']}: in {source['units']} ({source['why']})")
        lines += _reading_lines(source["reading"]) if source["reading"] else ()
    lines.append(f"read as {described['kind']}: {described['why']}")
    rows_of = _room_rows if described["kind"] == "rooms" else _fragment_rows
    rows = list(rows_of(described["pieces"]))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  ".join(map(str.ljust, row, widths)) for row in rows]
    notes = [note for note in described["notes"] if note["code"] != "units"]
    return lines + [
        f"{'review' if note['review'] else 'note'}: {note['message']}" for note in notes
    ]


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a list for programs to read.")
def plugins(as_json: bool) -> None:
    """List the readers, writers, solvers and commands, and any that failed to load."""
    rows: list[dict[str, Any]] = [
        {
            "name": entry.name,
            "kind": entry.kind,
            "suffixes": list(getattr(entry.extension, "suffixes", ())),
            "package": entry.package,
            "error": entry.error,
        }
        for entry in installed().entries
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=1))
        return
    for row in rows:
        detail = f"BROKEN: {row['error']}" if row["error"] else " ".join(row["suffixes"])
        click.echo(f"{row['kind']:8} {row['name']:14} {row['package']:18} {detail}".rstrip())
