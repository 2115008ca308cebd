"""What is drawn over and round a plan: dimensions, grids, notes, things overhead, and the site."""

from functools import partial

import numpy as np
import shapely

from pf_cad.geometry import as_complex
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
from pf_cad_training.data.sheets.furniture import car, gadget, plant, stairs


def write(pen: Pen, at: complex, words: str, height: float, as_strokes: bool) -> None:
    """Write a text, or scribble what it looks like once it has been exploded into lines."""
    if not as_strokes:
        return pen.text(at, words)
    rng, letters = pen.canvas.rng, Pen(pen.canvas, "lettering", pen.origin, pen.along, pen.flip)
    for number in range(len(words)):
        points = [complex(rng.choice([0, 0.3, 0.6]), rng.choice([0, 0.5, 1])) for _ in range(5)]
        letters.line(at + height * (np.array(points) + 0.85 * (number - len(words) / 2)))


def dimension_chain(
    pen: Pen, stops: np.ndarray, reach: float, height: float, as_strokes: bool
) -> None:
    """Draw dimensions along the x axis between these stops, with witness lines up to `reach`."""
    pen.line([stops[0] - 0.1, stops[-1] + 0.1])
    pen.segments(stops - 0.12j, stops + 1j * reach)
    pen.segments(stops - 0.07 - 0.07j, stops + 0.07 + 0.07j)
    for middle, length in zip((stops[1:] + stops[:-1]) / 2, np.diff(stops), strict=True):
        write(pen, middle + 0.08j, f"{1000 * length:.0f}", height, as_strokes)


def annotate(canvas: Canvas, building: Building) -> None:
    """Draw a random choice of dimensions, grid lines, notes and things overhead."""
    rng, corners = canvas.rng, as_complex(shapely.get_coordinates(building.rooms))
    along = heading(max(np.diff(rings_of(building.rooms[0])[0]), key=abs))
    height, as_strokes = rng.uniform(0.1, 0.35), rng.random() < 0.15
    chains, has_grid, reach = (
        rng.choice([0, 0, 0, 1, 2, 3]),
        rng.random() < 0.22,
        rng.choice([0.15, 0.4, 0.9, 2]),
    )
    grid_style = rng.choice(["dashed", "dashed", "line"])
    for turn in along * 1j ** np.arange(4):
        local = corners / turn
        stops = np.unique(local.real.round(1))
        low, high = local.imag.min(), local.imag.max()
        for row in range(chains if rng.random() < 0.8 else 0):
            own = stops[
                [
                    0,
                    *sorted(rng.sample(range(len(stops)), min(len(stops) // (1 + 2 * row), 30))),
                    -1,
                ]
            ]
            pen = canvas.pen("dimensions", 0, turn).at(
                1j * (low - 1.1 - row * 3 * height - reach / 2)
            )
            dimension_chain(pen, np.unique(own), reach, height, as_strokes)
        if chains and rng.random() < 0.35:
            pen = canvas.pen("dimensions", 0, turn).at(1j * rng.uniform(low, high))
            dimension_chain(pen, stops[:: 1 + len(stops) // 10], 0.12, height, as_strokes)
        if has_grid and (turn / along).real + (turn / along).imag > 0:
            pen, axes = (
                canvas.pen("grid", 0, turn),
                stops[np.r_[True, np.diff(stops // 2.5) > 0]] - 0.06,
            )
            pen.styled(grid_style).segments(axes + 1j * (low - 3), axes + 1j * (high + 2))  # type: ignore[arg-type]
            for axis in axes:
                pen.oval(complex(axis, low - 3.4), 0.4)
                pen.text(complex(axis, low - 3.4), "A")
    for _ in range(rng.choice([0, 0, 1, 3, 10])):  # leaders, section marks and tags
        pen = canvas.pen(
            "notes", rng.choice(corners) + complex(rng.gauss(0, 1), rng.gauss(0, 1)), along
        )
        tip = rng.uniform(1, 12) * rng.choice([1, 1j, -1, np.exp(1j * rng.uniform(0, 7))])
        pen.line([0.15j, 0, tip, tip + 0.6])
        pen.oval(tip + 0.9, rng.uniform(0.2, 0.7))
        if rng.random() < 0.3:
            gadget(pen.at(tip), 1.2, 1.2)
        if rng.random() < 0.2:  # round what is enlarged elsewhere
            size = complex(rng.uniform(0.5, 3), rng.uniform(0.5, 3))
            rng.choice([partial(pen.oval, 0, size.real), partial(pen.box, -size, size)])()
        write(pen, tip + 2, "see detail", height, as_strokes)
    if rng.random() < 0.05:  # left over from setting out
        canvas.pen("notes").line([rng.choice(corners) for _ in range(rng.randint(2, 4))])
    _draw_overhead(canvas, building, along)
    if rng.random() < 0.3:
        _draw_site(canvas, building, along)


def name_rooms(canvas: Canvas, building: Building) -> None:
    """Write names, areas and door marks, or none."""
    rng, along = canvas.rng, heading(max(np.diff(rings_of(building.rooms[0])[0]), key=abs))
    height, as_strokes = rng.uniform(0.1, 0.35), rng.random() < 0.12
    box = rng.uniform(2, 5)  # half its width, in letters
    way = rng.choices(["none", "known", "foreign"], [3, 4, 3])[0]
    has_area, has_box, has_outline = (rng.random() < chance for chance in (0.4, 0.15, 0.1))
    for number, (room, kind) in enumerate(zip(building.rooms, building.types, strict=True)):
        if has_outline:
            canvas.pen("room").outline(room)
        if way == "none" or (room.area < 2 and rng.random() < 0.6):
            continue
        pen = canvas.pen("notes", complex(*room.point_on_surface().coords[0]), along)
        at = complex(rng.gauss(0, 0.08), rng.gauss(0, 0.08)) * room.area**0.5
        name = kind.title() if way == "known" and kind != "other" else f"Sala {number + 1}"
        write(pen, at, name, height, as_strokes)
        if has_area:
            write(pen, at - 1.5j * height, f"{room.area:.2f} m2", height, as_strokes)
        if has_box:
            pen.box(at - height * complex(box, 2), at + height * complex(box, 1.3))
    for gap in building.gaps if rng.random() < 0.3 else ():
        pen = canvas.pen("notes", gap.start, gap.along)
        write(pen, complex(gap.width / 2, gap.depth + 0.45), "D1", height, as_strokes)
        if has_box:
            pen.oval(complex(gap.width / 2, gap.depth + 0.45), 0.25)


def _draw_overhead(canvas: Canvas, building: Building, along: complex) -> None:
    """Eaves, footings and beams, which are mostly dashed."""
    rng = canvas.rng
    pen = canvas.pen("overhead").styled(rng.choice(["dashed", "dashed", "line"]))
    for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2])):
        pen.outline(grown(building.envelope, rng.choice([0.1, 0.3, 0.5, 0.8, 1.2])))
    for room in building.rooms if rng.random() < 0.14 else ():
        local = rings_of(room)[0] / (turn := along * rng.choice([1, 1j]))
        for _ in range(min(int(room.area / 12), 4)):
            x = rng.uniform(local.real.min(), local.real.max())
            beam = corners_of(
                complex(x, local.imag.min()), complex(x + rng.uniform(0.1, 0.35), local.imag.max())
            )
            pen.outline(shape_of(beam * turn).intersection(room))


def _draw_site(canvas: Canvas, building: Building, along: complex) -> None:
    """A plot with trees, paving, parking and neighbours, none of which is a room."""
    rng, pen = canvas.rng, canvas.pen("site", 0, along)
    local = as_complex(shapely.get_coordinates(building.envelope)) / along
    house = shapely.transform(
        building.envelope, lambda xy: np.c_[(z := as_complex(xy) / along).real, z.imag]
    )
    low = complex(local.real.min() - rng.uniform(0, 5), local.imag.min() - rng.uniform(0.8, 6))
    high = complex(local.real.max() + rng.uniform(0.8, 6), local.imag.max() + rng.uniform(0, 5))
    skew = rng.choice([0, 0, 1]) * np.array([complex(rng.random(), rng.random()) for _ in range(4)])
    plot = shape_of(corners_of(low, high) + skew)
    fence = canvas.pen(rng.choice(["site", "parapet"]), 0, along)
    for offset in rng.choice([(), (0,), (0,), (0, 0.2), (0, 1.5, 1.65)]):
        fence.outline(grown(plot, offset))
    for _ in range(rng.randint(3, 14)):
        at = complex(rng.uniform(low.real - 2, high.real), rng.uniform(low.imag - 2, high.imag))
        size = complex(rng.uniform(1, 7), rng.uniform(1, 7))
        patch, choice = shape_of(corners_of(at, at + size)).difference(house), rng.random()
        is_clear = patch.area > 0.99 * size.real * size.imag
        if choice < 0.3 and is_clear:
            plant(canvas.pen("planting", 0, along).at(at).as_symbol(), size.real, size.real)
        elif choice < 0.4 and is_clear:
            stairs(canvas.pen("stairs", 0, along).at(at), min(size.real, 2), min(size.imag, 1.6))
        elif choice < 0.5 and is_clear:
            pen.hatch(patch, 2.5, 1j)
            car(pen.at(at).as_symbol(), 1.9, 4.4)
        elif choice < 0.6:
            wander = np.cumsum(np.exp(1j * np.cumsum([rng.gauss(0, 0.3) for _ in range(30)])))
            pen.outline(
                shapely.linestrings((at + wander).real, (at + wander).imag).difference(house)
            )
        else:
            pen.outline(patch)
            for turn in rng.choice([(), (), (1,), (1, 1j)]):
                canvas.pen("tiles", 0, along).hatch(
                    patch, rng.choice([0.15, 0.4, 0.6, 1.1]), turn, 40
                )
