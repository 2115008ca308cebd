"""What stands or lies in rooms: furniture, fittings, stairs, floor finishes and services."""

from collections.abc import Callable

import numpy as np
import shapely

from pf_cad_training.data.sheets.canvas import (
    Canvas,
    Pen,
    corners_of,
    grown,
    heading,
    rings_of,
    shape_of,
)
from pf_cad_training.data.sheets.fabric import Building

# Draws a thing of this width and depth, with its back along the x axis.
Draw = Callable[[Pen, float, float], None]


def _rounded(pen: Pen, low: complex, high: complex, radius: float) -> None:
    corners = corners_of(low + complex(radius, radius), high - complex(radius, radius))
    quarter = radius * np.exp(0.5j * np.pi * np.linspace(2, 3, 4))
    pen.line(np.concatenate([c + quarter * 1j**n for n, c in enumerate(corners)]), closed=True)


def _box(pen: Pen, width: float, depth: float) -> None:
    pen.box(0, complex(width, depth), crossed=pen.canvas.rng.random() < 0.2)


def _bed(pen: Pen, width: float, depth: float) -> None:
    pen.box(0, complex(width, depth))
    pen.line([0.6j, width + 0.6j, width * 0.6 + 1j])
    for x in np.arange(0.1, width - 0.5, 0.72):
        _rounded(pen, x + 0.1j, x + 0.6 + 0.45j, 0.08)
    if pen.canvas.rng.random() < 0.6:
        pen.box(width + 0.03, width + 0.48 + 0.42j)
        pen.oval(width + 0.25 + 0.2j, 0.12)


def _sofa(pen: Pen, width: float, depth: float) -> None:
    _rounded(pen, 0, complex(width, depth), 0.05)
    pen.line([complex(0.16, depth), 0.16 + 0.2j, width - 0.16 + 0.2j, complex(width - 0.16, depth)])
    seams = np.linspace(0.16, width - 0.16, int(width / 0.65) + 1)[1:-1]
    pen.segments(seams + 0.2j, seams + 1j * depth)


def _chair(pen: Pen) -> None:
    _rounded(pen, -0.22, 0.22 + 0.44j, 0.08)
    pen.box(-0.2 + 0.4j, 0.2 + 0.48j)


def _table(pen: Pen, width: float, depth: float) -> None:
    if abs(width - depth) < 0.3:
        middle = complex(width, depth) / 2
        pen.oval(middle, width / 2 - 0.45)
        for turn in 1j ** np.arange(4):
            _chair(pen.at(middle + 1j * turn * (width / 2 - 0.5), turn))
        return
    pen.box(0.45j, complex(width, depth - 0.45))
    for x in np.arange(0.35, width - 0.2, 0.65):
        _chair(pen.at(x + 0.48j, -1))
        _chair(pen.at(complex(x, depth - 0.48)))


def _desk(pen: Pen, width: float, depth: float) -> None:
    for x in np.arange(0, width - 1.1, 1.4):
        pen.box(x, x + 1.4 + 0.72j)
        pen.box(x + 0.4 + 0.1j, x + 0.95 + 0.16j)
        _chair(pen.at(x + 0.7 + 0.76j))
        if depth > 1.6:  # a cubicle's screen
            pen.box(x, complex(x + 0.04, depth))


def _wardrobe(pen: Pen, width: float, depth: float) -> None:
    rng = pen.canvas.rng
    pen.box(0, complex(width, depth))
    pen.line(np.array([0, width]) + 1j * rng.choice([depth / 2, depth - 0.03]))
    marks = np.arange(0.1, width, rng.choice([0.12, 0.2, 0.5, 0.6]))
    pen.segments(marks + 0.05j, marks + complex(rng.choice([0, 0.08, 0.45]), depth - 0.05))


def _worktop(pen: Pen, width: float, depth: float) -> None:
    rng = pen.canvas.rng
    pen.line([0, 1j * depth, complex(width, depth), width], closed=rng.random() < 0.5)
    if rng.random() < 0.4:
        pen.styled(rng.choice(["dashed", "line"])).line([0.33j, width + 0.33j])
    for x in np.arange(0, width - 0.59, 0.6):
        choice = rng.random()
        if choice < 0.5:
            pen.line([x, complex(x, depth)])
        if choice < 0.15:
            for ring in corners_of(x + 0.17 + 0.17j, x + 0.43 + 0.43j):
                pen.oval(ring, 0.09)
        elif choice > 0.75:
            _rounded(pen, x + 0.06 + 0.1j, x + 0.54 + 0.5j, 0.06)


def _basin(pen: Pen, width: float, depth: float) -> None:
    pen.box(0, complex(width, depth))
    _rounded(
        pen, 0.06 + 0.06j, complex(width, depth) - 0.06 - 0.06j, 0.4 * (min(width, depth) - 0.12)
    )
    pen.oval(complex(0.25, depth / 2), 0.03)


def _toilet(pen: Pen, width: float, depth: float) -> None:
    pen.box(0, width + 0.2j)
    pen.oval(width / 2 + 0.44j, 0.18, 0.24)


def _cubicles(pen: Pen, width: float, depth: float) -> None:
    thick = pen.canvas.rng.choice([0, 0.03])
    for x in np.arange(0, width - 0.89, 0.9):
        pen.box(x + 0.9 - thick, complex(x + 0.9, depth))
        pen.box(complex(x, depth - thick), complex(x + 0.25, depth))
        pen.line([complex(x + 0.25, depth), complex(x + 0.25, depth - 0.6)])
        pen.arc(complex(x + 0.25, depth), 0.6, 0, -np.pi / 2)
        _toilet(pen.at(x + 0.3), 0.4, 0.7)


def gadget(pen: Pen, width: float, depth: float) -> None:
    """Draw something busy and nameless, as the blocks of manufacturers' libraries are."""
    rng = pen.canvas.rng
    for _ in range(rng.randint(2, 14)):
        xs, ys = (
            sorted(rng.random() * width for _ in "ab"),
            sorted(rng.random() * depth for _ in "ab"),
        )
        low, high, choice = complex(xs[0], ys[0]), complex(xs[1], ys[1]), rng.random()
        if choice < 0.4:
            pen.box(low, high)
        elif choice < 0.7:
            pen.oval((low + high) / 2, (high - low).real / 2, (high - low).imag / 2)
        else:
            pen.line(
                [complex(rng.uniform(*xs), rng.uniform(*ys)) for _ in range(rng.randint(2, 12))]
            )
    for inset in np.arange(rng.randint(0, 4)) * min(0.015, width / 12, depth / 12) * (1 + 1j):
        _rounded(pen, inset, complex(width, depth) - inset, min(width, depth) * 0.12)


def plant(pen: Pen, width: float, depth: float) -> None:
    """Draw a pot plant or a tree."""
    rng, middle = pen.canvas.rng, complex(width, depth) / 2
    count, raggedness = rng.choice([16, 40, 70, 300]), rng.choice([0, 0.1, 0.25, 0.5])
    rim = np.exp(2j * np.pi * np.arange(count) / count) * width / 2
    rim *= 1 - raggedness * np.array([rng.random() for _ in rim])
    pen.line(middle + rim, closed=True)
    if count < 100 and rng.random() < 0.5:
        pen.segments(np.full(len(rim[::2]), middle), middle + rim[::2])


def car(pen: Pen, width: float, depth: float) -> None:
    """Draw a car."""
    _rounded(pen, 0.1 + 0.2j, complex(width - 0.1, depth), 0.35)
    _rounded(pen, 0.25 + 1.3j, complex(width - 0.25, depth - 0.6), 0.2)
    pen.box(0.35 + 2j, complex(width - 0.35, depth - 1.1))


def stairs(pen: Pen, width: float, depth: float) -> None:
    """Draw a straight flight along the x axis, or in a deep space two with a landing."""
    rng = pen.canvas.rng
    flights = [(0.0, depth)] if depth < 1.7 else [(0, depth / 2 - 0.06), (depth / 2 + 0.06, depth)]
    treads = np.arange(
        0, width - (len(flights) - 1) * min(depth / 2, width / 2), rng.uniform(0.23, 0.3)
    )
    for low, high in flights:
        pen.segments(treads + 1j * low, treads + 1j * high)
        for y in (low, high, *((low + 0.05, high - 0.05) if rng.random() < 0.4 else ())):
            pen.line([1j * y, complex(treads[-1], y)])
        if rng.random() < 0.6:
            pen.line(np.array([0, treads[-1], treads[-1] - 0.2 + 0.1j]) + 0.5j * (low + high))
    if rng.random() < 0.4:
        pen.segments(
            width * 0.4 + np.array([0, 0.1]),
            complex(width * 0.4 + 0.5, flights[0][1]) + np.array([0, 0.1]),
        )


# Each thing's drawing, layer, least and greatest width, and least and greatest depth.
THINGS: dict[str, tuple[Draw, str, float, float, float, float]] = {
    "bed": (_bed, "furniture", 0.9, 1.8, 1.9, 2.1),
    "sofa": (_sofa, "furniture", 0.8, 2.8, 0.8, 0.95),
    "table": (_table, "furniture", 1.2, 3.2, 1.7, 2.2),
    "desk": (_desk, "furniture", 1.4, 5.7, 1.3, 1.9),
    "box": (_box, "furniture", 0.4, 2.4, 0.3, 1.0),
    "gadget": (gadget, "furniture", 0.4, 2.5, 0.4, 1.6),
    "cubicles": (_cubicles, "fittings", 1.8, 5.4, 1.2, 1.5),
    "rug": (_box, "furniture", 1.5, 4, 1.2, 3),
    "shelf": (_wardrobe, "furniture", 0.8, 6, 0.25, 0.45),
    "wardrobe": (_wardrobe, "fittings", 1, 5, 0.55, 0.65),
    "worktop": (_worktop, "fittings", 1.8, 8, 0.58, 0.66),
    "bath": (_basin, "fittings", 1.5, 1.9, 0.7, 0.9),
    "basin": (_basin, "fittings", 0.45, 1.1, 0.38, 0.55),
    "shower": (_box, "fittings", 0.8, 1.4, 0.8, 1),
    "toilet": (_toilet, "fittings", 0.38, 0.48, 0.7, 0.7),
    "plant": (plant, "planting", 0.5, 1, 0.7, 0.7),
    "car": (car, "furniture", 1.9, 2, 4.2, 4.8),
    "stairs": (stairs, "stairs", 2.2, 4.5, 0.8, 2.4),
}
SUITES = {
    "bedroom": "bed wardrobe box desk rug",
    "living": "sofa sofa table box rug shelf plant worktop stairs",
    "kitchen": "worktop worktop worktop table box",
    "dining": "table box shelf plant",
    "bathroom": "bath toilet basin shower",
    "toilet": "cubicles toilet basin toilet",
    "laundry": "worktop basin box",
    "closet": "wardrobe shelf",
    "garage": "car car shelf",
    "hall": "stairs box wardrobe",
    "corridor": "box plant",
    "office": "desk desk shelf table box",
    "cafe": "table table table table sofa worktop",
}


def furnish(canvas: Canvas, building: Building) -> None:
    """Draw what is in a building's rooms, as densely as one office would."""
    rng = canvas.rng
    layers = rng.choices(
        [(), ("stairs",), ("stairs", "fittings"), ("stairs", "fittings", "furniture", "planting")],
        [10, 12, 25, 53],
    )[0]
    has_blocks, tiled, lined = (
        rng.random() < 0.5,
        rng.choice([0, 0, 0, 0, 0.3, 0.9]),
        rng.choice([0] * 9 + [0.7]),
    )
    gadgets = rng.choice([0, 0, 1, 3])
    doorways = shapely.union_all([g.shape(0.5) for g in building.gaps if g.kind != "window"])
    shapely.prepare(doorways)
    for room, kind in zip(building.rooms, building.types, strict=True):
        ring, area = rings_of(shapely.orient_polygons(room))[0], room.area
        runs = np.roll(ring, -1) - ring
        longest = abs(runs).argmax()
        along, depth = heading(runs[longest]), area / abs(runs[longest])
        is_plain = len(ring) == 4 and 1.1 < depth < 4 and abs(runs[longest]) < 8
        if layers and is_plain and (kind == "stair" or rng.random() < 0.07):
            pen = canvas.pen("stairs", ring[longest], along)
            if area < 5 and rng.random() < 0.6:  # a lift, or a void
                gap = rng.choice([0, 0.2 + 0.2j])
                pen.box(gap, complex(abs(runs[longest]), depth) - gap, crossed=True)
            else:
                free = rng.choice([0, min(1.1, abs(runs[longest]) / 3)])
                stairs(pen.at(free), abs(runs[longest]) - free, depth)
            continue
        if rng.random() < tiled:
            spacing = rng.choice([0.12, 0.2, 0.3, 0.45, 0.6, 1.0, 1.2])
            for turn in rng.choice([(1,), (1, 1j), (1, 1j), (1 + 1j, 1 - 1j)]):
                canvas.pen("tiles").hatch(room, spacing, heading(turn) * along, 60)
        elif rng.random() < tiled / 2:
            canvas.pen("tiles").styled("fill").outline(room)
        if rng.random() < lined:
            canvas.pen("finish").outline(grown(room, -rng.choice([0.1, 0.2, 0.3, 0.4, 0.6])))
        names = (SUITES.get(kind) or rng.choice(list(SUITES.values()))).split()
        names += ["gadget"] * gadgets
        names = [name for name in names * (1 + min(int(area / 25), 7)) if THINGS[name][1] in layers]
        roomy, taken = grown(room, 0.02), list[shapely.Polygon]()
        for name in names * 2 if len(building.rooms) < 25 else names:
            if len(taken) >= len(names) * 0.7 or (name == "stairs" and rng.random() < 0.75):
                continue
            draw, layer, *sizes = THINGS[name]
            edge = rng.choices(range(len(ring)), abs(runs))[0]
            width = min(rng.uniform(*sizes[:2]), abs(runs[edge]))
            size, spare = complex(width, rng.uniform(*sizes[2:])), abs(runs[edge]) - width
            is_free = name in ("table", "rug") or rng.random() < min(area / 100, 0.6)
            back = (
                rng.uniform(0.3, max(depth - size.imag, 0.4))
                if is_free
                else rng.choice([0, 0, 0.03, 0.08])
            )
            pen = canvas.pen(layer, ring[edge], heading(runs[edge])).at(
                complex(rng.choice([0, spare, rng.uniform(0, spare)]), back)
            )
            shape = shape_of(pen.placed(corners_of(0, size)))
            if width < sizes[0] or not roomy.covers(shape) or doorways.intersects(shape):
                continue
            if name == "rug" or not shapely.overlaps(taken, shape).any():
                taken.append(shape)
                draw(
                    pen.as_symbol() if has_blocks and layer != "stairs" else pen,
                    size.real,
                    size.imag,
                )


def draw_services(canvas: Canvas, building: Building) -> None:
    """Draw lights with their wires, and pipes or ducts, which take no notice of walls."""
    rng, pen = canvas.rng, canvas.pen("services")
    corners = np.concatenate([rings_of(room)[0] for room in building.rooms])
    along = heading(corners[1] - corners[0])
    spots = [complex(*room.point_on_surface().coords[0]) for room in building.rooms]
    has_wires, has_pipes = rng.random() < 0.6, rng.random() < 0.5
    for spot in spots[:40]:
        for _ in range(rng.randint(1, 4)):
            other = spot + complex(rng.uniform(-1.8, 1.8), rng.uniform(-1.8, 1.8))
            symbol = pen.at(other, along).as_symbol()
            if rng.random() < 0.6:
                symbol.oval(0, rng.uniform(0.08, 0.25))
                symbol.segments([-0.2, -0.2j], [0.2, 0.2j])
            else:
                symbol.box(0, complex(rng.choice([0.2, 0.6, 1.2]), rng.choice([0.15, 0.6])), True)
            if has_wires:
                share = np.linspace(0, 1, 9)
                pen.line(
                    spot + (other - spot) * (share + 1j * rng.uniform(-1, 1) * share * (1 - share))
                )
        for corner in rng.sample(list(corners), 3):  # sockets and switches
            near = pen.at(corner, along * 1j ** rng.randrange(4)).at(rng.uniform(0.2, 1.5))
            gadget(near.as_symbol(), rng.uniform(0.15, 0.45), rng.uniform(0.15, 0.45))
        if has_pipes and rng.random() < 0.5:
            run = (rng.choice(spots) - spot) / along
            for offset in (
                np.arange(rng.choice([1, 1, 2, 4])) * complex(1, -1) * rng.uniform(0.04, 0.4)
            ):
                pen.at(spot, along).line(np.array([0, run.real, run]) + offset)
