"""Views that hold no rooms, however much they look like it: elevations, sections, roofs, tables."""

import numpy as np
import shapely

from pf_cad_training.data.sheets.annotation import dimension_chain, write
from pf_cad_training.data.sheets.canvas import Canvas, Pen, corners_of, grown, rings_of, shape_of
from pf_cad_training.data.sheets.fabric import Building
from pf_cad_training.data.sheets.furniture import THINGS, gadget, plant


def _window(pen: Pen, size: complex, panes: int, frame: float) -> None:
    pen.box(0, size)
    for number in range(panes if frame else 0):
        low = complex(number * size.real / panes + frame, frame)
        pen.box(low, low + complex(size.real / panes - 2 * frame, size.imag - 2 * frame))


def _roof(pen: Pen, width: float, eaves: float, is_cut: bool) -> None:
    rng = pen.canvas.rng
    overhang, rise = rng.choice([0, 0.3, 0.6]), rng.uniform(0.12, 0.45) * min(width, 12)
    left, right = complex(-overhang, eaves), complex(width + overhang, eaves)
    way = rng.choice(["flat", "flat", "gable", "gable", "hip", "slope", "shed"])
    if way == "flat":
        return pen.box(left, right + 1j * rng.uniform(0.15, 0.9))
    ridge = {"gable": 0.5, "hip": rng.uniform(0.15, 0.4), "slope": 0, "shed": 0}[way] * (
        right - left
    )
    ring = np.array(
        [
            left,
            right,
            right - ridge + 1j * rise,
            left + ridge + 1j * (0.2 if way == "shed" else rise),
        ]
    )
    pen.line(ring, closed=True)
    pen.line(np.roll(ring, -1) + 1j * rng.uniform(0.1, 0.3))
    shape = shape_of(ring).buffer(0)
    if is_cut and rng.random() < 0.5:  # a truss
        pen.hatch(shape, rng.uniform(0.8, 2), rng.choice([1j, np.exp(1j)]))
    elif not is_cut and rng.random() < 0.6:
        pen.canvas.pen("hatch").hatch(shape, rng.uniform(0.15, 0.5), rng.choice([1, 1j]), 80)


def _levels(canvas: Canvas, width: float, levels: np.ndarray) -> None:
    """The ground, and the marks and dimensions that give heights."""
    rng = canvas.rng
    for depth in rng.choice([(0,), (0,), (0, 0.15), (0, 0.4)]):
        canvas.pen(rng.choice(["site", "wall"])).line(
            np.array([-rng.uniform(0, 4), width + rng.uniform(0, 4)]) - 1j * depth
        )
    pen = canvas.pen("dimensions")
    if rng.random() < 0.5:
        dimension_chain(pen.at(width + 1.5, 1j), levels, 0.8, 0.2, False)
    for level in levels if rng.random() < 0.5 else ():
        pen.styled("dashed").line([complex(-2, level), complex(rng.choice([0, width + 1]), level)])
        pen.line(np.array([0, 0.2 + 0.25j, -0.2 + 0.25j]) + complex(-1.7, level), closed=True)
        pen.text(complex(-1.7, level + 0.4), f"+{level:.2f}")
    for x in np.arange(0.1, width, rng.uniform(3, 7)) if rng.random() < 0.25 else ():
        canvas.pen("grid").styled("dashed").line([x - 1.5j, complex(x, levels[-1] + 2)])
        canvas.pen("grid").oval(x - 1.9j, 0.4)
    if rng.random() < 0.2:
        plant(canvas.pen("planting", complex(rng.choice([-4, width]), 1.5)), 3.5, 3.5)


def draw_elevation(canvas: Canvas) -> None:
    """Draw a facade."""
    rng, canvas.view = canvas.rng, "elevation"
    width, storey = rng.uniform(4, 28), rng.uniform(2.6, 4)
    levels = storey * np.arange(rng.choice([1, 1, 1, 2, 2, 3, 5]) + 1)
    pen = canvas.pen(rng.choice(["facade", "facade", "wall"]))
    pen.box(0, complex(width, levels[-1]))
    for _ in range(rng.randint(0, 4)):  # wings, piers and chimneys
        x = rng.uniform(-1, width - 1)
        pen.box(
            x,
            complex(
                x + rng.choice([0.25, 0.4, rng.uniform(1, 6)]),
                rng.choice(levels[1:]) + rng.uniform(-0.3, 1),
            ),
        )
    for level in levels[1:] if rng.random() < 0.5 else ():
        pen.box(1j * (level - rng.uniform(0.12, 0.4)), complex(width, level))
    _roof(canvas.pen(rng.choice(["roof", pen.layer])), width, levels[-1], False)
    frame, bay, cut = rng.choice([0, 0.05, 0.05, 0.09]), rng.uniform(1.6, 4.5), []
    for x in np.arange(rng.uniform(0.3, 1.2), width - 1.3, bay):
        size = complex(rng.uniform(0.5, min(bay - 0.1, width - x)), rng.uniform(0.6, 1.7))
        for level in levels[:-1]:
            is_door = rng.random() < (0.1 if level else 0.3)
            own = complex(size.real, 2.1) if is_door else size
            at = complex(x, level + 2.2 - own.imag - 0.1 * is_door)
            symbol = canvas.pen(rng.choice(["facade", "door" if is_door else "window"]), at)
            _window(
                symbol.as_symbol() if frame > 0.06 else symbol, own, 1 + int(own.real / 0.9), frame
            )
            cut.append(shape_of(corners_of(at, at + own)))
            if is_door and level:  # a balcony's rail
                symbol.hatch(shapely.box(-0.4, 0, own.real + 0.4, 1), 0.12, 1j)
                symbol.box(-0.4, own.real + 0.4 + 1j)
    cladding = shapely.box(0, 0, width * rng.choice([0.4, 1]), levels[-1]).difference(
        shapely.union_all(cut)
    )
    for turn in rng.choice([(), (), (), (1,), (1j,), (1, 1j)]):
        canvas.pen(rng.choice(["hatch", pen.layer])).hatch(
            cladding, rng.choice([0.15, 0.3, 0.9, 1.5, 2.2]), turn, 60
        )
    _levels(canvas, width, levels)


def draw_section(canvas: Canvas) -> None:
    """Draw a vertical cut, whose slabs and walls enclose spaces just as a plan's walls do."""
    rng, canvas.view = canvas.rng, "section"
    width, storey = rng.uniform(4, 22), rng.uniform(2.6, 3.8)
    levels = storey * np.arange(rng.choice([1, 1, 2, 2, 3, 4]) + 1)
    slab, outer, inner = rng.uniform(0.1, 0.35), rng.uniform(0.14, 0.45), rng.uniform(0.08, 0.25)
    beyond, solids, cut = canvas.pen(rng.choice(["facade", "facade", "wall", "door"])), [], []
    has_footings, has_beams, is_busy = (rng.random() < chance for chance in (0.6, 0.4, 0.3))
    for level in levels:
        solids.append(shapely.box(-rng.choice([0, 0, 0, 1.2]), level - slab, width, level))
    places = np.r_[0, np.cumsum([rng.uniform(1.2, 6) for _ in range(12)])]
    places = np.r_[places[places < width - 1.2], width - outer]
    for level in levels[:-1]:
        for number, x in enumerate(places):
            is_outer = number in (0, len(places) - 1)
            if not is_outer and rng.random() < 0.25:
                continue
            thick = outer if is_outer else inner
            solids.append(shapely.box(x, level, x + thick, level + storey))
            if has_beams:
                solids.append(
                    shapely.box(x - 0.05, level + storey - 0.55, x + thick + 0.05, level + storey)
                )
            if has_footings and not level:
                solids += [
                    shapely.box(x, -1, x + thick, 0),
                    shapely.box(x - 0.3, -1.3, x + thick + 0.3, -1),
                ]
            if rng.random() < 0.45:
                low, high = complex(x, level + 0.9 * is_outer), complex(x + thick, level + 2.1)
                cut.append(shape_of(corners_of(low - 0.01, high + 0.01)))
                pen = canvas.pen("window" if is_outer else "door")
                pen.box(low, high)
                pen.box(low + thick * 0.4, high - thick * 0.4)
            span = places[min(number + 1, len(places) - 1)] - x - thick
            if span > 2.6 and level < levels[-2] and rng.random() < 0.25:
                steps = np.arange(33)
                flight = (
                    complex(x + thick, level)
                    + steps // 2 * min(span - 0.3, 4.2) / 16
                    + 1j * ((steps + 1) // 2) * storey / 16
                )
                for line in (flight, flight[[0, -1]] + 0.3, flight[[0, -1]] + 1j):
                    canvas.pen("stairs").line(line)
            elif span > 1.3 and rng.random() < 0.75:
                sill = rng.choice([0, 0, 0.9])
                at = complex(x + thick + rng.uniform(0.1, span - 1.1), level + sill)
                _window(
                    beyond.at(at),
                    complex(rng.uniform(0.7, 1), 2.1 - sill),
                    1,
                    rng.choice([0, 0.06]),
                )
                if is_busy:
                    gadget(
                        canvas.pen("fittings", complex(x + thick, level)),
                        span,
                        rng.uniform(0.8, 2.2),
                    )
                if rng.random() < 0.3:
                    canvas.pen("furniture", complex(x + thick, level)).box(
                        0, complex(span * rng.random(), rng.uniform(0.4, 0.9))
                    )
    holes, pen = shapely.union_all(cut), canvas.pen("wall")
    solid = shapely.union_all(solids).difference(holes)
    for shape in [solid] if rng.random() < 0.6 else shapely.difference(solids, holes):
        pen.outline(shape)
    if is_busy:  # linings, joists and labels
        pen.outline(grown(solid, -0.02))
        canvas.pen("hatch").hatch(solid, 0.4, 1j, 60)
    for level in levels[:-1] if rng.random() < 0.3 else ():
        for x in places[:-1]:
            canvas.pen("notes").text(complex(x + 1, level + 1.5), "Bedroom")
    if rng.random() < 0.35:
        canvas.pen("poche").styled("fill").outline(solid)
    elif rng.random() < 0.2:
        canvas.pen("hatch").hatch(solid, 0.12, np.exp(0.8j), 200)
    for level in levels[:-1] if rng.random() < 0.4 else ():
        canvas.pen("finish").line(np.array([outer, width - outer]) + 1j * (level + 0.06))
    _roof(canvas.pen(rng.choice(["roof", "wall"])), width, levels[-1], True)
    _levels(canvas, width, levels)


def draw_roof(canvas: Canvas, building: Building) -> None:
    """Draw a roof from above, or its rafters."""
    rng, canvas.view = canvas.rng, "roof"
    pen, eaves = canvas.pen("roof"), grown(building.envelope.convex_hull.oriented_envelope, 0.4)
    shape = rng.choice([eaves, grown(building.envelope, 0.5)])
    pen.outline(shape)
    if rng.random() < 0.6:
        pen.outline(grown(shape, -rng.uniform(0.08, 0.3)))
    if rng.random() < 0.4:
        canvas.pen("overhead").styled("dashed").outline(building.envelope)
    ring = rings_of(eaves)[0]
    ring = ring if abs(ring[1] - ring[0]) > abs(ring[2] - ring[1]) else np.roll(ring, 1)
    along = (ring[1] - ring[0]) / abs(ring[1] - ring[0])
    hip = along * abs(ring[2] - ring[1]) / 2 * rng.choice([0, 0.9, 0.9])
    ridge = np.array([(ring[0] + ring[3]) / 2 + hip, (ring[1] + ring[2]) / 2 - hip])
    for offset in rng.choice([(0,), (0, 0.1j * along)]):
        pen.segments(np.r_[ring, ridge[0]] + offset, ridge[[0, 1, 1, 0, 1]] + offset)
    spacing = rng.choice([0.2, 0.4, 0.6, 1.2])
    for offset in rng.choice([(), (0,), (0, 0.05)]):
        canvas.pen("roof", offset * along).hatch(shape, spacing, 1j * along, 90)


def draw_table(canvas: Canvas, size: complex) -> None:
    """Draw a title block, a schedule or a legend."""
    rng, canvas.view, pen = canvas.rng, "table", canvas.pen("frame")
    pen.box(0, size)
    if rng.random() < 0.2:
        pen.box(-0.1 - 0.1j, size + 0.1 + 0.1j)
    height, as_strokes, is_regular = rng.uniform(0.15, 0.45), rng.random() < 0.2, rng.random() < 0.5
    y, step, columns = (
        0.0,
        rng.uniform(0.4, 1.6),
        sorted(rng.random() for _ in range(rng.randint(0, 4))),
    )
    while y < size.imag - 0.3:
        if not is_regular:
            step, columns = (
                rng.uniform(0.5, 3.5),
                sorted(rng.random() for _ in range(rng.randint(0, 2))),
            )
        top, xs = min(y + step, size.imag), size.real * np.array([0, *columns])
        pen.line([1j * top, complex(size.real, top)])
        pen.segments(xs + 1j * y, xs + 1j * top)
        for x in xs:
            if rng.random() < 0.8:
                write(
                    pen,
                    complex(x + 0.8, (y + top) / 2),
                    rng.choice(["Drawn", "12.5", "Kitchen", "Rev", "Sheet"]),
                    height,
                    as_strokes,
                )
            elif top - y > 1:
                draw, layer, width, _, depth, _ = rng.choice(list(THINGS.values()))
                draw(canvas.pen(layer, complex(x + 0.1, y + 0.1)), width, depth)
        y = top


def draw_detail(canvas: Canvas) -> None:
    """Draw a junction or a piece of joinery, much enlarged."""
    rng, canvas.view = canvas.rng, "detail"
    pen, at = canvas.pen(rng.choice(["facade", "wall"])), 0j
    for _ in range(rng.randint(2, 7)):
        size = complex(rng.uniform(0.3, 2.5), rng.uniform(2, 8))
        size = size if rng.random() < 0.5 else complex(size.imag, size.real)
        shape = shape_of(corners_of(at, at + size))
        pen.outline(shape)
        if rng.random() < 0.4:
            pen.outline(grown(shape, -rng.uniform(0.05, 0.3)))
        for turn in rng.choice([(), (1 + 1j,), (1 + 1j, 1 - 1j), (1,)]):
            canvas.pen("hatch").hatch(shape, rng.uniform(0.15, 0.6), turn / abs(turn), 40)
        canvas.pen("notes", at + size / 2).line([0, 3 + 2j, 5 + 2j])
        canvas.pen("notes", at + size / 2).text(6 + 2j, "12 mm board")
        at += rng.choice([size.real, 1j * size.imag])
    if rng.random() < 0.6:
        dimension_chain(canvas.pen("dimensions", -1j), np.array([0, at.real + 1]), 0.8, 0.25, False)
