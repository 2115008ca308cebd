"""Ways to break a whole into cells that fill it exactly. A cell's mean area is about 1."""

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs

Cells = list[shapely.Polygon]

SMALLEST_CELL = 0.002  # of the mean
CRACK_STEP = 0.03  # between the points of a curved edge
RIPPLES = 36  # sine waves, which are summed to bend the cuts


def crosscut(rng: np.random.Generator) -> Cells:
    """A crossing-cuts puzzle (Harel and Ben-Shahar, 2021): 3 to 5 lines across a convex shape."""
    while True:
        whole = shapely.multipoints(rng.random((rng.integers(8, 60), 2))).convex_hull
        cells = [whole]
        for _ in range(rng.integers(3, 6)):
            first = rng.random()
            shares = [first, (first + rng.uniform(0.2, 0.8)) % 1]
            ends = whole.exterior.interpolate(shares, normalized=True)
            start, end = as_complex(shapely.get_coordinates(ends))
            cells = [half for cell in cells for half in _halves(cell, start, end - start)]
        cells = _normalised(cells)
        if len(cells) > 2 and shapely.area(cells).min() > SMALLEST_CELL:
            return cells


def voronoi(rng: np.random.Generator, count: int | None = None, narrowest: float = 0.35) -> Cells:
    """The Voronoi cells of `count` random points in a rectangle, or by default of 3 to 15."""
    size = rng.uniform(narrowest, 1, 2)
    whole = shapely.box(0, 0, *size)
    points = shapely.multipoints(rng.random((count or rng.integers(3, 16), 2)) * size)
    cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=whole))
    return _normalised(list(shapely.intersection(cells, whole)))


def shatter(rng: np.random.Generator, count: int, seeded: float | None = None) -> Cells:
    """Cells from cracks that each end at an earlier one, so that an edge may meet several.

    `seeded` is the share of the count that are Voronoi cells to begin with.
    """
    cells = voronoi(rng, max(round(count * (seeded or rng.uniform(0, 0.9))), 1), narrowest=0.7)
    while len(cells) < count:
        areas = shapely.area(cells) ** 1.5
        cell = cells.pop(rng.choice(len(cells), p=areas / areas.sum()))
        corners = as_complex(shapely.get_coordinates(cell))
        centre = complex(*cell.centroid.coords[0])
        across = 1j * np.exp(0.5j * np.angle(((corners - centre) ** 2).sum()))
        through = centre + (rng.choice(corners) - centre) * rng.uniform(0, 0.55)
        cells += _halves(cell, through, across * np.exp(1j * rng.normal(0, 0.35)))
    return _normalised(cells)


def strips(rng: np.random.Generator, count: int) -> Cells:
    """About so many cells in a skewed grid, as of paper that is torn one way and then the other."""
    columns = max(round(count**0.5 * rng.uniform(0.7, 1.4)), 1)
    rows, stretch = max(round(count / columns), 2), rng.uniform(0.7, 1.4)
    cells = [shapely.box(0, 0, columns * stretch, rows)]
    cuts = [(stretch * (n + rng.normal(0, 0.1)) + 0.5j * rows, 1j) for n in range(1, columns)]
    cuts += [(stretch * columns / 2 + 1j * (n + rng.normal(0, 0.1)), 1) for n in range(1, rows)]
    for through, direction in cuts:
        direction *= np.exp(1j * rng.normal(0, 0.15 / max(rows, columns)))
        cells = [half for cell in cells for half in _halves(cell, through, direction)]
    return _normalised(cells)


def cracked(cells: Cells, rng: np.random.Generator, wander: float, roughness: float) -> Cells:
    """The cells with curved edges, from ripples in the plane that bend both sides of a cut alike.

    `wander` is the slope of the longest ripples, and `roughness` that of the shortest. The whole is
    then trimmed, so that its own edge is smooth again.
    """
    wavelengths = np.geomspace(3, 0.1, RIPPLES) * rng.uniform(0.85, 1.15, RIPPLES)
    waves = 2 * np.pi / wavelengths * np.exp(2j * np.pi * rng.random(RIPPLES))
    amplitudes = np.geomspace(wander, roughness, RIPPLES) / abs(waves) / 3
    amplitudes = amplitudes * np.exp(2j * np.pi * rng.random(RIPPLES))
    phases = 2 * np.pi * rng.random(RIPPLES)

    def rippled(points: np.ndarray) -> np.ndarray:
        angles = (points @ as_pairs(waves).T + phases).astype(np.float32)
        return points + np.sin(angles) @ as_pairs(amplitudes)

    whole = shapely.multipolygons(cells).convex_hull.buffer(-0.3 * wander, join_style="mitre")
    if rng.random() < 0.15:
        whole = whole.buffer(-0.4).buffer(0.4, quad_segs=12)
    bent = shapely.buffer(shapely.transform(shapely.segmentize(cells, CRACK_STEP), rippled), 0)
    trimmed = bent if whole.is_empty else shapely.intersection(bent, whole)
    return _normalised([largest_part(cell) for cell in trimmed if cell.area > 0.03])


def largest_part(shape: shapely.Geometry) -> shapely.Polygon:
    """A shape's largest polygon, without holes and counter-clockwise."""
    ring = max(shapely.get_parts(shape), key=shapely.area).exterior
    return shapely.Polygon(ring if ring.is_ccw else ring.reverse())


def _halves(cell: shapely.Polygon, through: complex, direction: complex) -> Cells:
    direction *= 100 / abs(direction)
    sides = [as_pairs(through + direction * np.array([-1, 1, side])) for side in (1j, -1j)]
    return [
        half for half in shapely.intersection(cell, shapely.polygons(sides)) if half.area > 1e-9
    ]


def _normalised(cells: Cells) -> Cells:
    size = shapely.area(cells).mean() ** 0.5
    return list(shapely.orient_polygons(shapely.transform(cells, lambda points: points / size)))
