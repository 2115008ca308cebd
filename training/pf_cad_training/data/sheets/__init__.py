"""Drawing sheets made up from a seed, in many offices' styles, with the truth about each.

`fabric` and `symbols` draw a plan's walls and openings, `furniture` and `annotation` clutter it,
and `other_views` draws what shares a sheet with it. This module lays the views out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.geometry import direction_of, unit
from pf_cad.model import Pose
from pf_cad.strokes import Label, Stroke
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.generator import generate_building
from pf_cad_training.data.plans import part_of
from pf_cad_training.data.sheets import other_views
from pf_cad_training.data.sheets.annotation import annotate, name_rooms
from pf_cad_training.data.sheets.canvas import ROLES, Canvas, Line, corners_of
from pf_cad_training.data.sheets.fabric import build, draw_fabric
from pf_cad_training.data.sheets.furniture import draw_services, furnish

OWN_SHARE = 0.5  # of the sheets that show one of the given plans, if there are any
MOST_ROOMS = 30
# Close up, these views look like plans. Their kind rules them out, so their regions are not judged.
UNJUDGED_VIEWS, UNJUDGED = ("section", "detail", "table"), "unjudged"
PENS = {
    "wall": 0.5,
    "room": 0.18,
    "door": 0.25,
    "window": 0.25,
    "contents": 0.18,
    "annotation": 0.13,
}


@dataclass(frozen=True)
class DrawnSheet:
    """A drawing in metres, whose layers are the generator's own, and what it really shows."""

    drawing: Drawing
    views: tuple[str, ...]  # the kind of view that each stroke is part of
    regions: list[tuple[np.ndarray, str]]  # rings, to be painted in this order
    rooms: list[np.ndarray]  # the outline of each


def generate_sheet(
    seed: str, plans: Sequence[Plan] = (), chances: np.ndarray | None = None
) -> DrawnSheet:
    """A random sheet that shows a generated plan, or one of these, drawn with these chances."""
    rng = Random(f"{seed}/sheet")
    while True:
        if plans and rng.random() < OWN_SHARE:
            plan = rng.choices(plans, None if chances is None else chances.tolist())[0]
        else:
            plan = generate_building(f"{seed}/{rng.random()}")
        most = rng.randint(1, 3) if rng.random() < 0.08 else MOST_ROOMS
        if len(plan) > most:
            plan = part_of(plan, rng.randrange(len(plan)), most)
        square = Pose(angle=-float(np.angle(direction_of(plan))))
        try:
            return _finished(_laid_out(tuple(piece.moved(square) for piece in plan), rng))
        except (shapely.errors.ShapelyError, ValueError, IndexError):
            continue  # a plan's slivers can leave nothing to draw, and another plan will do


def _laid_out(plan: Plan, rng: Random) -> Canvas:
    sheet = Canvas(rng)
    if rng.random() < 0.12:
        _scatter(sheet, plan)
    else:
        view = _plan_view(plan, rng, rng.random() < 0.42)
        if rng.random() < 0.08:  # a building that follows a bend in the road
            _bend(sheet, view)
        else:
            shear = rng.choice([0] * 8 + [rng.uniform(-0.25, 0.25)])
            turn = rng.choice([1] * 5 + [np.exp(1j * rng.uniform(0, 7))]) * 1j ** rng.randrange(4)
            sheet.add(view, lambda z: (z + shear * z.imag) * turn)
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2, 3])):
        view, kind = Canvas(rng), rng.choices(range(5), [32, 36, 12, 12, 8])[0]
        if kind == 2:
            other_views.draw_roof(view, build(plan, rng))
        elif kind == 3:
            other_views.draw_table(view, complex(rng.uniform(3, 16), rng.uniform(2, 14)))
        else:
            {
                0: other_views.draw_elevation,
                1: other_views.draw_section,
                4: other_views.draw_detail,
            }[kind](view)
        if view.view in UNJUDGED_VIEWS:
            view.regions.append((corners_of(*view.bounds()), UNJUDGED))
        _put_beside(sheet, view)
    if rng.random() < 0.25:
        _frame(sheet)
    return sheet


def _plan_view(plan: Plan, rng: Random, single_lines: bool) -> Canvas:
    view, building = Canvas(rng), build(plan, rng, single_lines)
    draw_fabric(view, building)
    is_bare = rng.random() < (0.65 if building.walls.is_empty else 0.2)
    name_rooms(view, building)
    if not is_bare:
        furnish(view, building)
        annotate(view, building)
    if not is_bare and rng.random() < 0.2:
        draw_services(view, building)
    return view


def _scatter(sheet: Canvas, plan: Plan) -> None:
    """Draw each room by itself, as a survey has them."""
    rng, at = sheet.rng, 0j
    is_single, is_turned, is_bare = (rng.random() < chance for chance in (0.65, 0.6, 0.7))
    style = rng.random()
    for number, piece in enumerate(plan[:9]):
        room, view = (
            replace(piece, type="other" if piece.type == "balcony" else piece.type),
            Canvas(Random(style)),
        )
        # With no room behind it, an open side would not be an edge at all.
        openings = (o if o.kind != "opening" else replace(o, kind="door") for o in room.openings)
        building = build(
            (replace(room, openings=tuple(openings)),), Random(rng.random()), is_single
        )
        draw_fabric(view, building)
        view.rng = rng
        if not is_bare:
            furnish(view, building)
        if style < 0.7:
            view.pen("notes").text(
                complex(*building.rooms[0].point_on_surface().coords[0]), room.type.title()
            )
        middle, reach = (
            complex(*building.envelope.centroid.coords[0]),
            shapely.minimum_bounding_radius(building.envelope),
        )
        turn = np.exp(1j * rng.uniform(0, 7)) if is_turned else 1
        place = (
            at + reach * (1 + 1j)
            if number % 3
            else complex(reach, sheet.bounds()[1].imag + reach + 0.8)
        )
        sheet.add(view, lambda z, m=middle, t=turn, p=place: (z - m) * t + p)  # type: ignore[misc]
        at = complex(
            place.real + reach + rng.uniform(0.3, 2),
            (at.imag if number % 3 else place.imag - reach),
        )


def _bend(sheet: Canvas, view: Canvas) -> None:
    """Add a view with its x axis bent into an arc, or kinked."""
    low, high = view.bounds()
    radius = sheet.rng.uniform(1.5, 5) * abs(high - low)

    def bent(points: np.ndarray) -> np.ndarray:
        local = points - (low + high) / 2
        return (radius + local.imag) * 1j * np.exp(-1j * local.real / radius)

    def divided(points: np.ndarray, closed: bool = True) -> np.ndarray:
        points = np.r_[points, points[0]] if closed else points
        line = shapely.segmentize(
            shapely.linestrings(points.real, points.imag + 1e-9 * np.arange(len(points))), 0.8
        )
        return (shapely.get_coordinates(line) @ [1, 1j])[: -1 if closed else None]

    view.lines = [line._replace(points=divided(line.points, line.closed)) for line in view.lines]
    view.regions = [(divided(ring), region) for ring, region in view.regions]
    view.rooms = [*map(divided, view.rooms)]
    sheet.add(view, bent)


def _put_beside(sheet: Canvas, view: Canvas) -> None:
    rng, (low, high), (own_low, own_high) = sheet.rng, sheet.bounds(), view.bounds()
    gap = rng.uniform(0.8, 5)
    beside = complex(high.real + gap, low.imag) - own_low
    below = complex(low.real - own_low.real, low.imag - gap - own_high.imag)
    shift = beside if (high - low).real < (high - low).imag * rng.uniform(0.7, 2) else below
    sheet.add(view, lambda z: z + shift)


def _frame(sheet: Canvas) -> None:
    """Draw a border round everything, with a title block in its corner."""
    rng, (low, high), block = sheet.rng, sheet.bounds(), Canvas(sheet.rng)
    low, size = (
        low - complex(1, 1) * rng.uniform(0.5, 4),
        complex(rng.uniform(3, 10), rng.uniform(2, 9)),
    )
    high += complex(size.real + rng.uniform(0.5, 3), rng.uniform(0.5, 4))
    other_views.draw_table(
        block, size if rng.random() < 0.5 else complex(size.real, (high - low).imag)
    )
    block.regions.append((corners_of(*block.bounds()), UNJUDGED))
    corner = complex(high.real - size.real, low.imag)
    for margin in rng.choice([(0,), (0, 0.15), (0, 0.5), (0, 1)]):
        block.pen("frame", -corner).box(
            low - complex(margin, margin), high + complex(margin, margin)
        )
    sheet.add(block, lambda z: z + corner)


def _finished(sheet: Canvas) -> DrawnSheet:
    """The sheet as a drawing: perhaps exploded, carelessly drawn, or with several pens."""
    rng, lines = sheet.rng, sheet.lines
    if rng.random() < 0.3:
        slip = rng.choice([0, 0.008, 0.02])
        lines = [
            part
            for line in lines
            for part in (_exploded(line, slip, rng) if ROLES[line.layer] == "wall" else [line])
        ]
    has_pens, has_blocks, has_dashes = (rng.random() < chance for chance in (0.35, 0.75, 0.85))
    pens = {
        layer: has_pens * (PENS[role] if rng.random() < 0.85 else rng.choice([0.18, 0.25, 0.5]))
        for layer, role in ROLES.items()
    }
    strokes = tuple(
        Stroke(
            f"B{line.block}" if line.block and has_blocks else str(number),
            tuple(zip(line.points.real.tolist(), line.points.imag.tolist(), strict=True)),
            line.layer,
            line.closed,
            "symbol" if line.block and has_blocks else "",
            "line" if line.style == "dashed" and not has_dashes else line.style,
            weight=pens[line.layer],
        )
        for number, line in enumerate(lines)
    )
    labels = tuple(
        Label(f"T{n}", text, (at.real, at.imag), "notes")
        for n, (at, text) in enumerate(sheet.texts)
    )
    views = tuple(line.view for line in lines)
    return DrawnSheet(Drawing(strokes, labels, units="m"), views, sheet.regions, sheet.rooms)


def _exploded(line: Line, slip: float, rng: Random) -> list[Line]:
    """A polyline as separate lines, which miss or overshoot their corners, or are lost."""
    if line.style != "line":
        return [line]
    points, parts = np.r_[line.points, line.points[0]] if line.closed else line.points, []
    for start, end in zip(points[:-1].tolist(), points[1:].tolist(), strict=True):
        if slip and abs(end - start) > 0.3:
            along = unit(end - start)
            start -= along * (rng.gauss(0, slip) + 0.2 * rng.random() * (rng.random() < 0.05))
            end += along * rng.gauss(0, slip)
        elif slip and rng.random() < 0.04:
            continue
        parts.append(line._replace(points=np.array([start, end]), closed=False))
    return parts
