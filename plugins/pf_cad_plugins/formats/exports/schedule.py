"""Writing an area schedule as CSV."""

import csv
import io

from pf_cad.errors import one_line
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon
from pf_cad.geometry.walls import measured_on, storeys_of
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey

COLUMNS = "id name type storey area_m2 perimeter_m measured_on confidence review".split()  # noqa: SIM905


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a CSV file, with a row for each piece and one for the total area."""
    text, doubts, total = io.StringIO(), arrangement.doubts, 0.0
    confidences = {placement.piece: placement.confidence for placement in arrangement.placements}
    general = [note.message for note in arrangement.notes if note.review and not note.pieces]
    digits = 2 if survey.kind == "room" else 8
    table = csv.DictWriter(text, COLUMNS)
    table.writeheader()
    for rooms in storeys_of(survey, arrangement):
        measuring = measured_on(rooms, arrangement.joints)
        for room in rooms:
            shape = polygon(room)
            total += round(shape.area, digits)  # so that the column adds up
            words = {"id": room.id, "name": room.name, "type": room.type, "storey": room.storey}
            words |= {
                "measured_on": measuring,
                "review": "; ".join([*doubts.get(room.id, []), *general]),
            }
            numbers = {"area_m2": shape.area, "perimeter_m": shape.exterior.length}
            cells = {column: _text_cell(value or "") for column, value in words.items()}
            cells["confidence"] = f"{confidences[room.id]:.2f}"
            table.writerow(
                cells | {column: f"{value:.{digits}f}" for column, value in numbers.items()}
            )
    table.writerow({"id": "total", "area_m2": f"{total:.{digits}f}", "review": BLANK_SEAL})
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses the encoding


def _text_cell(value: str) -> str:
    """A text as a cell, with a quote before it if a spreadsheet would run it as a formula."""
    value = one_line(value)
    return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
