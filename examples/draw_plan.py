"""Draws plan.dxf: a made-up flat, measured with small errors and scattered. In millimetres."""

import math
import random
from pathlib import Path

from ezdxf.enums import TextEntityAlignment
from ezdxf.filemanagement import new
from ezdxf.math import Matrix44, Vec2

Corners = list[tuple[float, float]]


def box(left: float, bottom: float, right: float, top: float) -> Corners:
    """The corners of a rectangle, counter-clockwise."""
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


# Each room's outline, and its openings as (layer, wall, distance along that wall, width).
ROOMS: dict[str, tuple[Corners, list[tuple[str, int, float, float]]]] = {
    "Hall": (
        [(4320, 0), (6000, 0), (6000, 2620), (8400, 2620), (8400, 3900), (4320, 3900)],
        [
            ("DOORS", 0, 350, 980),
            ("DOORS", 1, 1500, 700),
            ("DOORS", 3, 200, 860),
            ("DOORS", 4, 300, 860),
            ("DOORS", 4, 2900, 620),
            ("OPENINGS", 5, 100, 1300),
        ],
    ),
    "Living room": (
        [
            (0, 0),
            (4200, 0),
            (4200, 2500),
            (4320, 2500),
            (4320, 3800),
            (4200, 3800),
            (4200, 4700),
            (0, 4700),
        ],
        [
            ("OPENINGS", 3, 0, 1300),
            ("DOORS", 6, 500, 1200),
            ("DOORS", 7, 2700, 900),
            ("WINDOWS", 7, 700, 1700),
            ("WINDOWS", 0, 1200, 1800),
        ],
    ),
    "Kitchen": (
        [(0, 4820), (4200, 4820), (4200, 7600), (1000, 7600), (0, 6600)],
        [("DOORS", 0, 2500, 1200), ("WINDOWS", 2, 800, 1600)],
    ),
    "Balcony": (box(-1900, 600, -300, 4300), [("DOORS", 1, 500, 900), ("WINDOWS", 1, 1700, 1700)]),
    "Bathroom": (box(6120, 0, 8400, 2500), [("DOORS", 3, 300, 700), ("WINDOWS", 0, 800, 700)]),
    "Store": (box(4320, 4020, 5900, 5400), [("DOORS", 0, 560, 620)]),
    "Bedroom": (
        [(6020, 4020), (11500, 4020), (11500, 7600), (4320, 7600), (4320, 5520), (6020, 5520)],
        [("DOORS", 0, 1220, 860), ("WINDOWS", 2, 1200, 1600), ("WINDOWS", 2, 4400, 1600)],
    ),
    "Study": (box(8520, 0, 11500, 3900), [("DOORS", 3, 220, 860), ("WINDOWS", 1, 1200, 1500)]),
}
FURNITURE = {"Bedroom": box(9400, 4900, 11400, 6600), "Living room": box(1200, 300, 3300, 1200)}
LAYERS = {"ROOMS": 7, "DOORS": 1, "OPENINGS": 3, "WINDOWS": 5, "NAMES": 7, "FURNITURE": 8}


def draw(path: Path) -> None:
    """Save the flat as a DXF, with each room at a place and an angle of its own."""
    rng, document = random.Random(4), new("R2010", units=4)
    for layer, colour in LAYERS.items():
        document.layers.add(layer, color=colour)
    space = document.modelspace()
    for number, (name, (true, openings)) in enumerate(ROOMS.items()):
        xs, ys = (
            {v: v + rng.gauss(0, 8) for v in sorted(axis)}
            for axis in map(set, zip(*true, strict=True))
        )
        corners, before = [Vec2(xs[x], ys[y]) for x, y in true], len(space)
        space.add_lwpolyline(corners, close=True, dxfattribs={"layer": "ROOMS"})
        for layer, wall, distance, width in openings:
            edge = corners[(wall + 1) % len(corners)] - corners[wall]
            start = max(distance + rng.gauss(0, 15), 0)
            stops = start, min(start + width + rng.gauss(0, 15), edge.magnitude)
            first, last = (corners[wall] + edge.normalize(stop) for stop in stops)
            space.add_line(first, last, dxfattribs={"layer": layer, "lineweight": 70})
        if name in FURNITURE:
            space.add_lwpolyline(FURNITURE[name], close=True, dxfattribs={"layer": "FURNITURE"})
        centre = Vec2.sum(corners) / len(corners) + ((-900, 1000) if name == "Hall" else (0, 0))
        place = Vec2(number % 3 * 6900, number // 3 * 6300)
        turn = Matrix44.z_rotate(rng.uniform(0, math.tau))
        matrix = (
            Matrix44.translate(-centre.x, -centre.y, 0)
            @ turn
            @ Matrix44.translate(place.x, place.y, 0)
        )
        for entity in list(space)[before:]:
            entity.transform(matrix)
        label = space.add_text(name, height=240, dxfattribs={"layer": "NAMES"})
        label.set_placement(place, align=TextEntityAlignment.MIDDLE_CENTER)
    document.saveas(path)


if __name__ == "__main__":
    draw(Path(__file__).with_name("plan.dxf"))
