"""Damage to a cell's outline: shrinking, jitter, tracing from pixels, erosion and weathering."""

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from pf_cad.geometry import as_complex, as_pairs, unit
from pf_cad.geometry.contours import resampled
from pf_cad_training.data.fragments.cuts import largest_part

WEAR_STEP = 0.02
SIDE_TOLERANCE = 0.12  # by which one side of a cell may bend


def shrunk(cell: shapely.Polygon, rng: np.random.Generator, most: float) -> shapely.Polygon:
    """The cell with each corner moved inwards by up to `most`, between its two edges."""
    corners = _corners(cell)
    ahead, behind = np.roll(corners, -1) - corners, np.roll(corners, 1) - corners
    ways = unit(ahead) * np.exp(1j * abs(np.angle(behind / ahead)) * rng.random(len(corners)))
    return _moved(cell, ways * most * rng.random(len(corners)), must_shrink=True)


def jittered(cell: shapely.Polygon, rng: np.random.Generator, sigma: float) -> shapely.Polygon:
    """The cell with Gaussian noise on each corner."""
    return _moved(cell, as_complex(rng.normal(0, sigma, (len(_corners(cell)), 2))))


def traced(
    cell: shapely.Polygon, rng: np.random.Generator, pixel: float, tolerance: float
) -> shapely.Polygon:
    """The cell as if traced from pixels: a little smaller, and simplified by Douglas-Peucker."""
    inner = cell.buffer(-pixel * rng.uniform(0.2, 0.8), join_style="mitre")
    inner = jittered(cell if inner.is_empty else largest_part(inner), rng, 0.4 * pixel)
    corners = _corners(inner)
    corners = np.roll(corners, -abs(corners - rng.choice(corners)).argmax())
    line = shapely.linestrings(as_pairs(np.r_[corners, corners[0]]))
    kept = shapely.get_coordinates(line.simplify(tolerance * line.length, preserve_topology=False))
    return shapely.Polygon(kept) if len(kept) > 3 and shapely.Polygon(kept).is_valid else inner


def eroded(
    cell: shapely.Polygon, rng: np.random.Generator, depth: float, tracing_error: float
) -> shapely.Polygon:
    """The cell with its tips broken off, and its edge worn unevenly by about `depth`.

    The edge also gets a few deep chips, and each of its points an error of `tracing_error`.
    """
    blunt = cell.buffer(-(radius := depth * rng.uniform(1, 5)), 2).buffer(radius, 2)
    points = resampled(_corners(cell if blunt.is_empty else largest_part(blunt)), WEAR_STEP)

    def ripple(length: float) -> np.ndarray:
        noise = gaussian_filter1d(rng.normal(size=len(points)), length / WEAR_STEP, mode="wrap")
        return noise * (3.5 * length / WEAR_STEP) ** 0.5

    loss = depth * np.exp(0.4 * ripple(0.3) + 0.25 * ripple(0.08) + 0.15 * ripple(0.02))
    for length, most in ((0.035, 3), (0.12, 7)):
        loss += depth * most * rng.random() * np.maximum(ripple(length) - 1.2, 0)
    smooth = gaussian_filter1d(points, max(1, 1.5 * depth / WEAR_STEP), mode="wrap")
    inwards = 1j * unit(np.roll(smooth, -1) - np.roll(smooth, 1))
    points = points + inwards * (loss + tracing_error * ripple(0.008))
    worn = shapely.make_valid(shapely.Polygon(as_pairs(points)), method="structure")
    return largest_part(worn) if worn.area > 0.2 * cell.area else cell


def weathered(
    cell: shapely.Polygon, rng: np.random.Generator, gap: float, roughness: float
) -> shapely.Polygon:
    """The painted face of a thick fragment, which lies about half of `gap` inside each break.

    A break runs through the slab at a slant, so each side loses its own width, and more at one end.
    The tips have snapped off, and the edge is then `eroded` by about `roughness`.
    """
    corners = _corners(cell.simplify(SIDE_TOLERANCE))
    ring = resampled(_corners(cell), WEAR_STEP * 2)
    starts = np.unique(abs(ring[:, None] - corners).argmin(0))
    strips = []
    for start, end in zip(starts, np.r_[starts[1:], starts[0] + len(ring)], strict=True):
        side = ring.take(np.arange(start, end + 1), mode="wrap")
        losses = gap / 2 * rng.lognormal(-0.1, 0.5) * rng.lognormal(0, 0.4, 2)
        inner = side + 1j * unit(side[-1] - side[0]) * np.linspace(losses[0], losses[1], len(side))
        outer = side - 1j * unit(side[-1] - side[0]) * WEAR_STEP
        strips.append(shapely.Polygon(as_pairs(np.r_[outer, inner[::-1]])).buffer(0))
    radius = rng.uniform(0.03, 0.16)
    whole = cell.buffer(0)  # a crack may have left it touching itself
    face = (whole - shapely.union_all(strips)).buffer(-radius, 2)
    face = face.buffer(radius, join_style="mitre", mitre_limit=rng.uniform(1, 1.7))
    face = face.buffer(0) & whole
    face = largest_part(face) if face.area > 0.2 * cell.area else cell
    return eroded(face, rng, roughness, roughness * rng.uniform(0.1, 0.35))


def _corners(cell: shapely.Polygon) -> np.ndarray:
    return as_complex(shapely.get_coordinates(cell)[:-1])


def _moved(cell: shapely.Polygon, moves: np.ndarray, must_shrink: bool = False) -> shapely.Polygon:
    """The cell with its corners moved, but less far if it would tangle or nearly vanish."""
    corners = _corners(cell)
    lengths = abs(np.roll(corners, -1) - corners)
    reach = np.minimum(lengths, np.roll(lengths, 1)) / 2
    for limit in (np.inf, 2, 1, 0.5, 0.2):
        allowed = moves * np.minimum(1, limit * reach / (abs(moves) + 1e-12))
        moved = shapely.Polygon(as_pairs(corners + allowed))
        is_valid = moved.is_valid and moved.exterior.is_ccw and moved.area > 0.3 * cell.area
        if is_valid and (not must_shrink or cell.contains(moved)):
            return moved
    return cell
