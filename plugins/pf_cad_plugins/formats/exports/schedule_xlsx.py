"""Writing a schedule as XLSX, with worksheets of areas, rooms, and doors and windows."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import xlsxwriter

from pf_cad.building.areas import AREA_TITLES
from pf_cad.building.measures import Measures
from pf_cad.errors import OutputError, one_line
from pf_cad.files import BLANK_SEAL
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay.captions import name_of
from pf_cad.sheets.margin import title_fields
from pf_cad_plugins.formats.exports.schedule import WORKING_COLUMNS, Row, Schedule

ROOM_COLUMNS = ("storey", "flat", "name", "type", "area", "perimeter", "height", *WORKING_COLUMNS)
OPENING_COLUMNS = (
    "mark",
    "type",
    "storey",
    "name",
    "width",
    "height",
    "sill",
    "head",
    "reveal",
    "opens",
)
LENGTHS = ("perimeter", "height", "width", "sill", "head", "reveal")
HEADERS = {"name": "Room", "place": "Part", **AREA_TITLES}
WIDEST_COLUMN = 60  # letters
UNDATED = datetime(2000, 1, 1, tzinfo=UTC)  # so that equal results are equal files


class Table(NamedTuple):
    """One worksheet."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Row]  # one with "is_sum" is bold
    notes: Sequence[str]


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of an XLSX file."""
    if survey.kind != "room":
        raise OutputError("fragments have no storeys or doors; write their schedule as .csv")
    schedule = Schedule(survey, arrangement, options, Measures.of(survey, options))
    doubts = [
        f"To check: {note.message}"
        for note in arrangement.notes
        if note.review and not options["final"]
    ]
    *parts, whole = schedule.subtotals()
    kinds = [key for key in AREA_TITLES if getattr(whole.areas, key)]
    storeys = [{"place": p.storey.title, **p.areas._asdict()} for p in parts if p.storey]
    flats = [{"place": p.flat, **p.areas._asdict()} for p in parts if p.flat]
    total = {"place": "Whole building", "is_sum": True, **whole.areas._asdict()}
    columns = [c for c in ROOM_COLUMNS if not (options["final"] and c in WORKING_COLUMNS)]
    openings = [row | {"storey": storey.title} for storey, row in schedule.openings()]
    bases = schedule.bases()
    tables = (
        Table(
            "Areas",
            ["place", *kinds],
            [*storeys, total, *flats],
            [*map(bases.__getitem__, kinds), *doubts],
        ),
        Table(
            "Rooms",
            columns,
            list(_room_rows(schedule)),
            ["A height is given only where it was measured."],
        ),
        Table("Doors and windows", OPENING_COLUMNS, openings, ["An empty cell was not measured."]),
    )
    content, fields = io.BytesIO(), title_fields(options)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": UNDATED})
        for table in tables:
            _add_worksheet(workbook, table, fields, schedule.measures)
    with zipfile.ZipFile(content, "a") as archive:  # its comment is neither packed nor shown
        archive.comment = BLANK_SEAL.encode()
    return content.getvalue()


def _room_rows(schedule: Schedule) -> Iterator[Row]:
    """The rooms of each storey, with garages and outdoor spaces apart, and a sum under each."""
    rooms = list(schedule.rooms())
    for storey in schedule.storeys:
        for use in ("net", "garage", "outdoor"):
            own = [
                row | {"name": name_of(room), "storey": storey.title}
                for s, room, row in rooms
                if s is storey and row["counts_as"] == use
            ]
            own.sort(key=lambda row: (len(str(row["flat"] or "")), str(row["flat"] or "")))
            if own:
                area = round(sum(float(row["area"] or 0) for row in own), 2)
                yield from own
                yield {
                    "storey": storey.title,
                    "name": AREA_TITLES[use],
                    "area": area,
                    "is_sum": True,
                }


def _add_worksheet(
    workbook: Any, table: Table, fields: Mapping[str, str], measures: Measures
) -> None:
    sheet = workbook.add_worksheet(table.name)
    columns = [
        c for c in table.columns if c in table.columns[:1] or any(row.get(c) for row in table.rows)
    ]

    def write(row: int, column: int, value: object, **style: object) -> None:
        if isinstance(value, float | int):
            sheet.write_number(row, column, value, workbook.add_format(style))
        else:  # never a formula or a link
            sheet.write_string(row, column, one_line(str(value or "")), workbook.add_format(style))

    write(0, 0, table.name, bold=True, font_size=14)
    about = [fields[key] for key in ("project", "address") if key in fields]
    about += [
        f"{key.title()}: {fields[key]}"
        for key in ("client", "office", "number", "revision", "date")
        if key in fields
    ]
    for number, text in enumerate(about, 1):
        write(number, 0, ", ".join(text.splitlines()))
    first = len(about) + 2
    for place, column in enumerate(columns):
        header, form = _header_and_format(column, measures)
        align = {"align": "right" if form else "left", "indent": int(place > 0 and not form)}
        write(first, place, header, bold=True, bottom=1, bg_color="#eeeeee", **align)
        values = [_shown(column, row.get(column), measures) for row in table.rows]
        for number, (row, value) in enumerate(zip(table.rows, values, strict=True), first + 1):
            is_sum = bool(row.get("is_sum"))
            write(
                number, place, value, bold=is_sum, top=int(is_sum), num_format=form or "@", **align
            )
        longest = max(len(str(each or "")) for each in (header, *values))
        sheet.set_column(place, place, min(longest + 4, WIDEST_COLUMN))
    for number, note in enumerate(table.notes, first + len(table.rows) + 2):
        write(number, 0, note, italic=True)
    sheet.freeze_panes(first + 1, 0)
    sheet.repeat_rows(first)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _header_and_format(column: str, measures: Measures) -> tuple[str, str]:
    """A column's header, and the format of its numbers, if it holds any."""
    header = HEADERS.get(column, column.title())
    if column == "area" or column in AREA_TITLES:
        return f"{header}, {measures.area_unit}", "0.0" if measures.is_imperial else "0.00"
    if column in LENGTHS:
        return (header, "@") if measures.is_imperial else (f"{header}, m", "0.000")
    return header, "0%" if column == "confidence" else ""


def _shown(column: str, value: str | float | None, measures: Measures) -> str | float | None:
    if column not in LENGTHS or not isinstance(value, float | int):
        return value
    return measures.length(value) if measures.is_imperial else round(value, 3)
