"""Writing a schedule as CSV: one table, whose column `row` says what each row is."""

import csv
import io
from collections.abc import Iterator

from pf_cad.building.areas import AREA_TITLES
from pf_cad.building.measures import FOOT, Measures
from pf_cad.errors import one_line
from pf_cad.files import BLANK_SEAL, UNSEEN_SEAL
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey
from pf_cad_plugins.formats.exports.schedule import WORKING_COLUMNS, Row, Schedule

LENGTHS = ("perimeter", "height", "width", "sill", "head", "reveal")
COLUMNS = (
    *("id", "name", "type", "storey", "area_m2", "perimeter_m", "measured_on", "confidence"),
    *("review", "row", "flat", "number", "counts_as", "basis", "mark", "opens"),
    *(f"{name}_m" for name in LENGTHS[1:]),
)
IMPERIAL_COLUMNS = ("area_ft2", *(f"{name}_ft" for name in LENGTHS))


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a CSV file. Its figures are metric, and also imperial if those are wanted."""
    is_imperial = Measures.of(survey, options).is_imperial
    schedule = Schedule(survey, arrangement, options, Measures())
    rows = [_cells(row, "m", 1.0, survey.kind) for row in _rows(schedule)]
    if is_imperial:
        schedule.measures = Measures(is_imperial=True)
        feet = (_cells(row, "ft", FOOT, survey.kind) for row in _rows(schedule))
        rows = [own | other for own, other in zip(rows, feet, strict=True)]
    columns = [*COLUMNS, *IMPERIAL_COLUMNS * is_imperial]
    if options["final"]:
        columns = ["row", *(each for each in columns if each not in ("row", *WORKING_COLUMNS))]
        rows[-1]["basis"] += UNSEEN_SEAL
    else:
        rows[-1]["review"] = BLANK_SEAL
    table = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    table.writeheader()
    table.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses the encoding


def _rows(schedule: Schedule) -> Iterator[Row]:
    """The rooms, their subtotals, the doors and windows, and the total of all rooms."""
    rooms = [row | {"row": room.kind} for _, room, row in schedule.rooms()]
    yield from rooms
    bases = schedule.bases()
    *parts, whole = schedule.subtotals()
    for storey, flat, areas in (*parts, whole):
        scope = "storey" if storey else "flat" if flat else "building"
        name = storey.place.name if storey else None
        for key, title in AREA_TITLES.items():
            if getattr(whole.areas, key):
                place: Row = {"storey": name, "flat": flat, "row": scope}
                yield place | {
                    "name": title,
                    "area": getattr(areas, key),
                    "counts_as": key,
                    "basis": bases[key],
                }
    yield from (row | {"row": str(row["type"]).split()[-1]} for _, row in schedule.openings())
    total = sum(float(row["area"] or 0) for row in rooms)
    yield {
        "id": "total",
        "row": "total",
        "area": total,
        "basis": "All that was measured, indoors and out.",
    }


def _cells(row: Row, unit: str, metres: float, kind: str) -> dict[str, str]:
    cells = {}
    for key, value in row.items():
        if not isinstance(value, float | int):
            cells[key] = _text_cell(value or "")
        elif key == "area":
            cells[f"area_{unit}2"] = f"{value:.{2 if kind == 'room' else 8}f}"
        elif key in LENGTHS:
            digits = 8 if kind != "room" else 2 if key == "perimeter" else 3
            cells[f"{key}_{unit}"] = f"{value / metres:.{digits}f}"
        else:
            cells[key] = f"{value:.2f}"
    return cells


def _text_cell(value: str) -> str:
    """A text as a cell, with a quote before it if a spreadsheet would run it as a formula."""
    value = one_line(value)
    is_formula = value.startswith(("=", "+", "-", "@")) and not value[1:].isdecimal()
    return f"'{value}" if is_formula else value
