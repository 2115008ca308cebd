"""From a layout of fragments to poses in the drawing's frame."""

import math

import numpy as np
import shapely

from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.search import connected_parts
from pf_cad.geometry import as_complex, as_pose, fit_rigid, hull_of, polygon, unit
from pf_cad.geometry.seams import find_seams
from pf_cad.model import Pose

CLOSE_ENOUGH = 0.12  # grains; a piece that was drawn this near its place is left there
PARKING_GAP = 1.0
JOINED = 0.15  # the share of all rims that lies in seams, in a whole that was put together
RECTANGULAR = 0.93  # the share of its rectangle that a whole must fill, to be set square


def staying(jigsaw: Jigsaw, layouts: list[Layout], limit: float) -> np.ndarray:
    """(layouts, pieces): which were drawn in their places, if most were."""
    stays = np.zeros((len(layouts), jigsaw.size), bool)
    drawn = jigsaw.as_drawn(np.ones(jigsaw.size, bool))
    agreed = distinct_layouts(jigsaw, [drawn, *layouts]).agreement(0, limit)[1:]
    most = agreed.sum(1) > jigsaw.size / 2
    stays[most] = agreed[most]
    return stays


def is_together(jigsaw: Jigsaw) -> bool:
    """Whether the pieces were drawn as one whole, and not merely close to each other."""
    pieces = jigsaw.survey.pieces
    numbers = {p.id: n for n, p in enumerate(jigsaw.survey.pieces)}
    seams = find_seams(pieces)
    pairs = np.array([(numbers[s.first.piece], numbers[s.second.piece]) for s in seams], int)
    shared = (
        2 * sum(math.dist(seam.first.start, seam.first.end) for seam in seams) / jigsaw.length_scale
    )
    if shared < JOINED * jigsaw.bodies.perimeter.sum() or np.ptp(
        connected_parts(jigsaw.pinned, pairs)
    ):
        return False
    shapes = [polygon(piece) for piece in pieces]
    return shapely.union_all(shapes).area > 0.95 * shapely.area(shapes).sum()


def piece_poses(jigsaw: Jigsaw, layout: Layout, together: bool = False) -> list[Pose]:
    """The root stays about where it was drawn, and other islands are parked to the right."""
    main, owners = jigsaw.main_component(layout), jigsaw.point_pieces
    is_own = together or any(piece.earlier for piece in jigsaw.survey.pieces)
    (held,) = (
        staying(jigsaw, [layout], jigsaw.same_place if is_own else CLOSE_ENOUGH) | jigsaw.pinned
    )
    turns, shifts = layout.turns.copy(), layout.shifts.copy()
    points = jigsaw.bodies.points * turns[owners] + shifts[owners]
    if held.any():
        drawn = jigsaw.bodies.points + jigsaw.centres[owners]
        turn, shift = fit_rigid(points[held[owners]], drawn[held[owners]])
    else:
        root = int(np.argmax(jigsaw.bodies.area * main))
        turn = _squaring(points[main[owners]], turns[root].conjugate())
        shift = jigsaw.centres[root] - shifts[root] * turn
    turns[main], shifts[main] = turns[main] * turn, shifts[main] * turn + shift
    whole = points[main[owners]] * turn + shift
    edge = complex(whole.real.max() + PARKING_GAP, whole.imag.min())
    for component in np.unique(layout.components[~main]):
        members = layout.components == component
        turn = turns[members][0].conjugate()
        own = points[members[owners]] * turn
        shift = edge - complex(own.real.min(), own.imag.min())
        turns[members], shifts[members] = turns[members] * turn, shifts[members] * turn + shift
        edge += np.ptp(own.real) + PARKING_GAP
    shifts = (shifts - jigsaw.centres * turns) * jigsaw.length_scale
    return [
        Pose() if stays else as_pose(*pose)
        for stays, *pose in zip(held, turns, shifts, strict=True)
    ]


def _squaring(points: np.ndarray, wanted: complex) -> complex:
    """The wanted turn or, for a rectangle, the nearest that sets it square."""
    hull = hull_of(points * wanted)
    rectangle = shapely.oriented_envelope(hull)
    if hull.area < RECTANGULAR * rectangle.area:
        return wanted
    side = unit(np.diff(as_complex(shapely.get_coordinates(rectangle))))[0]
    return wanted * np.exp(-0.25j * np.angle(side**4))
