"""The margin of a sheet: its border, north point, scale bar, notes and title block.

Lengths are millimetres of paper.
"""

import cmath
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from pf_cad.building.measures import FOOT, Measures
from pf_cad.errors import one_line
from pf_cad.geometry import as_point
from pf_cad.hooks import Options
from pf_cad.overlay.items import SHEET_LAYER, Fill, Item, Line, Text
from pf_cad.overlay.lettering import width_of, wrapped
from pf_cad.sheets import TITLE_FIELDS
from pf_cad.sheets.paper import BORDER, Paper

__all__ = ["title_fields"]

PAD = 3.0
LABEL, SMALL, NORMAL, LARGE = 1.3, 1.6, 2.2, 3.4  # the heights of letters
PITCH = 1.75  # letter heights from one line to the next
ROSE = 8.0  # the radius of the north point
MOST_LINES = 4  # of one field of the title block
LONGEST_FIELD = 600  # letters


class North(NamedTuple):
    """Where north lies on a sheet."""

    angle: float  # radians, counter-clockwise from the top
    is_known: bool


class Section(NamedTuple):
    """A headed part of the margin."""

    heading: str
    rows: Sequence[tuple[str, str]]  # each is wrapped, and has its second part on the right
    layer: str = SHEET_LAYER


def title_fields(options: Options) -> dict[str, str]:
    """The fields of the title block that have a value, such as "client"."""
    fields = {
        key: str(options.get(f"title_{key}") or "")[:LONGEST_FIELD].strip() for key in TITLE_FIELDS
    }
    if fields["date"].casefold() == "today":
        fields["date"] = date.today().isoformat()
    return {key: value for key, value in fields.items() if value}


def draw_margin(
    paper: Paper,
    measures: Measures,
    fields: Mapping[str, str],
    north: North | None,
    sections: Sequence[Section],
) -> list[Item]:
    """All that lies round a plan. The `fields` also give the sheet's "title" and "sheet"."""
    _, bottom, left, top = paper.window
    right = paper.size[0] - BORDER
    items: list[Item] = [_box(BORDER, bottom, right, top), _rule((left, bottom), (left, top))]
    scale = f"{measures.scale(paper.scale)} at {paper.name}"
    level = _title_block(items, {**fields, "scale": scale}, left, right, bottom)
    y = top - PAD
    if north:
        items += _north_point(complex((left + right) / 2, y - ROSE - 5), north)
        y -= 2 * ROSE + 16
    items += _scale_bar(left + PAD + 1, right - PAD - 6, y - 4, paper, measures)
    y -= 11
    for section in (each for each in sections if each.rows):
        if y - level < 14:
            break
        items.append(_rule((left, y), (right, y)))
        y = _section(items, section, left + PAD, right - PAD, y - PAD - 1, level + PAD)
    return items


def _rule(start: tuple[float, float], end: tuple[float, float]) -> Line:
    return Line(SHEET_LAYER, (start, end))


def _box(left: float, bottom: float, right: float, top: float) -> Line:
    return Line(SHEET_LAYER, ((left, bottom), (right, bottom), (right, top), (left, top)), True)


def _section(
    items: list[Item], section: Section, left: float, right: float, y: float, floor: float
) -> float:
    """Add a section from the level `y` down, as far as it fits, and return the level under it."""
    items.append(Text(section.layer, section.heading, (left, y), SMALL, align="left", is_bold=True))
    y -= PITCH * SMALL + 0.8
    for number, (words, figure) in enumerate(section.rows):
        lines = wrapped(
            one_line(words), (right - left) / SMALL - (width_of(figure) + 1) * bool(figure)
        )
        if y - PITCH * SMALL * (len(lines) + (number < len(section.rows) - 1) - 1) < floor:
            lines, figure = [f"and {len(section.rows) - number} more"], ""
            floor = math.inf
        items += [Text(section.layer, figure, (right, y), SMALL, align="right")] if figure else []
        for line in lines:
            items.append(Text(section.layer, line, (left, y), SMALL, align="left"))
            y -= PITCH * SMALL
        if floor == math.inf:
            break
        y -= 0.7
    return y


def _title_block(
    items: list[Item], fields: Mapping[str, str], left: float, right: float, y: float
) -> float:
    """Add the title block from the level `y` up, and return the level of its top."""
    rows = (
        ("number", "revision", "sheet"),
        ("surveyor", "date"),
        ("scale",),
        ("title",),
        ("client",),
        ("address",),
        ("project",),
        ("office",),
    )
    for row in filter(None, ([key for key in row if key in fields] for row in rows)):
        weights = np.array([2.0 if key == "number" else 1.0 for key in row])
        edges = (left + (right - left) * np.r_[0, weights.cumsum()] / weights.sum()).tolist()
        cells = [
            list(_field(key, fields[key], b - a - 2 * PAD + 1))
            for key, a, b in zip(row, edges, edges[1:], strict=False)
        ]
        tall = max(sum(PITCH * text.height for text in cell) for cell in cells) + PAD
        for x, cell in zip(edges, cells, strict=False):
            level = y + tall - PAD / 2
            for text in cell:
                items.append(text._replace(position=(x + PAD, level - PITCH * text.height / 2)))
                level -= PITCH * text.height
            items += [_rule((x, y), (x, y + tall))] if x > left else []
        y += tall
        items.append(_rule((left, y), (right, y)))
    return y


def _field(key: str, value: str, width: float) -> Iterator[Text]:
    """The label of a field, and its value in lines that fit this width."""
    labels = {"title": "Drawing", "surveyor": "Surveyed by", "revision": "Rev.", "office": ""}
    if label := labels.get(key, key.title()):
        yield Text(SHEET_LAYER, label.upper(), (0, 0), LABEL, align="left")
    for number, part in enumerate(filter(str.strip, value.splitlines()[:MOST_LINES])):
        is_bold = key in ("title", "project") or (key == "office" and not number)
        sizes = {"title": (LARGE, NORMAL), "office": (SMALL,) if number else (NORMAL,)}
        for height in sizes.get(key, (NORMAL, SMALL)):
            lines = wrapped(one_line(part), width / height, is_bold)
            if len(lines) <= 1 + (width > 40):
                break
        for line in lines[:MOST_LINES]:
            yield Text(SHEET_LAYER, line, (0, 0), height, align="left", is_bold=is_bold)


def _north_point(middle: complex, north: North) -> Iterator[Item]:
    up = 1j * cmath.exp(1j * north.angle)

    def points(*local: complex) -> tuple[tuple[float, float], ...]:
        return tuple(as_point(middle + ROSE * up * each) for each in local)

    yield Line(SHEET_LAYER, points(*np.exp(np.linspace(0, 2j * np.pi, 48, endpoint=False))), True)
    yield Line(SHEET_LAYER, points(1, -0.75 + 0.42j, -0.4, -0.75 - 0.42j), True)
    yield Fill(SHEET_LAYER, (points(1, -0.75 + 0.42j, -0.4),))
    yield Text(SHEET_LAYER, "N", points(1.33)[0], NORMAL, is_bold=True)
    if not north.is_known:
        yield Text(SHEET_LAYER, "North is assumed", as_point(middle - 1j * (ROSE + 6)), SMALL)


def _scale_bar(
    left: float, right: float, y: float, paper: Paper, measures: Measures
) -> Iterator[Item]:
    unit, symbol = (FOOT, "ft") if measures.is_imperial else (1.0, "m")
    most = (right - left) * paper.metres / unit
    power = 10.0 ** math.floor(math.log10(most))
    whole, parts = next(
        (n * power, parts)
        for n, parts in ((8, 4), (5, 5), (4, 4), (3, 3), (2, 4), (1, 2))
        if n * power <= most * 1.0001
    )
    step = whole / parts * unit / paper.metres
    left += (right - left - step * parts) / 2
    for number in range(parts + 1):
        x = left + number * step
        if number < parts:
            box = _box(x, y, x + step, y + 1.5)
            yield box
            if number % 2 == 0:
                yield Fill(SHEET_LAYER, (box.points,))
        words = f"{whole * number / parts:g}" + (f" {symbol}" if number == parts else "")
        yield Text(SHEET_LAYER, words, (x, y - 2.2), SMALL)
