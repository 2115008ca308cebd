"""The observations that hints give: thicknesses, taped distances, perimeters and plumb lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.network import config
from pf_cad.assemble.network.config import NETWORK, Usual
from pf_cad.assemble.network.faces import FacePairs
from pf_cad.assemble.network.frame import Frame
from pf_cad.assemble.network.model import ModelBuilder, Term
from pf_cad.geometry import as_complex, polygon, unit
from pf_cad.geometry.packed import OPEN_PLAN
from pf_cad.hints.checking import USUAL_OUTER_WALL, outer_ring
from pf_cad.model import Constraint


class Length(NamedTuple):
    """A measured length in a network."""

    number: int  # of its hint
    rows: np.ndarray  # of its observations
    walls: np.ndarray  # those whose thickness it gives


def observe_lengths(
    builder: ModelBuilder,
    frame: Frame,
    walls: FacePairs,
    kinds: np.ndarray,
    hints: Sequence[Constraint],
) -> list[Length]:
    """Add the observations of each hint that has any. `kinds` are the walls' `pair_kinds`."""
    lengths, none = [], np.zeros(0, int)
    for number, hint in enumerate(hints):
        pieces, length = [frame.numbers[room] for room in hint.pieces], hint.length or 0.0
        chosen = none
        if hint.kind == "thickness" and pieces:
            chosen = walls_between(frame, walls, kinds, pieces)
            own = walls.where(chosen)
            terms = frame.between(*own[:2], own.middle, -1j * frame.directions[own.first])
            rows = builder.observe(config.TAPE, own.gap - length, terms)
        elif hint.kind == "thickness":
            rows = builder.observe(
                config.TAPE, np.array([-length]), [(np.array([Usual.INNER - 1]), 1)]
            )
        elif hint.kind in ("distance", "above") and hint.spans:
            rows = _observe_corners(builder, frame, hint, frame.bodies[pieces])
        elif hint.kind == "perimeter":
            rows = _observe_perimeter(builder, frame, hint, frame.levels[(*pieces, 0)[0]])
        else:
            continue
        lengths.append(Length(number, rows, chosen))
    return lengths


def walls_between(
    frame: Frame, walls: FacePairs, kinds: np.ndarray, pieces: Sequence[int]
) -> np.ndarray:
    """The walls that a thickness between two rooms is of: those with doors, or else the longest."""
    owners = frame.shapes.corner_pieces
    between = (owners[walls.first] == min(pieces)) & (owners[walls.second] == max(pieces))
    between = np.flatnonzero(between & (kinds != OPEN_PLAN))
    with_doors = between[kinds[between] >= 0]
    return with_doors if len(with_doors) else between[np.argsort(-walls.shared[between])[:1]]


def _observe_corners(
    builder: ModelBuilder, frame: Frame, hint: Constraint, bodies: np.ndarray
) -> np.ndarray:
    """The distance between two corners; or that one is above the other, along both axes."""
    points = as_complex([span.start for span in hint.spans])
    is_taped, apart = hint.kind == "distance", points[1] - points[0]
    directions = unit(np.array([apart] if is_taped else [1, 1j]))
    terms = [
        term
        for body, point, sign in zip(bodies, points, (-1, 1), strict=True)
        for term in frame.terms(np.full(len(directions), body), point, sign * directions)
    ]
    values = (apart * directions.conj()).real - (hint.length or 0)
    if abs(values).max() > NETWORK.most_missed:
        return np.zeros(0, int)
    return builder.observe(config.TAPE if is_taped else config.PLUMB, values, terms)


def _observe_perimeter(
    builder: ModelBuilder, frame: Frame, hint: Constraint, level: int
) -> np.ndarray:
    """The length round a storey. Each corner of the outer wall moves with the nearest room."""
    indoors = [
        n
        for n, piece in enumerate(frame.placed)
        if frame.levels[n] == level and piece.type != "balcony"
    ]
    rooms = [polygon(frame.placed[number]) for number in indoors]
    whole = outer_ring(rooms, hint)
    ring = shapely.get_coordinates(whole.simplify(NETWORK.max_step / 2))[:-1]
    corners, terms = as_complex(ring), list[Term]()
    if len(corners):
        bodies = frame.bodies[indoors][shapely.STRtree(rooms).nearest(shapely.points(ring))]
        edges = unit(np.roll(corners, -1) - corners)
        for unknowns, slopes in frame.terms(bodies, corners, np.roll(edges, 1) - edges):
            terms += zip(unknowns[:, None], np.asarray(slopes)[:, None], strict=True)
    excess = whole.length - (hint.length or 0)
    if hint.outer_wall is None:  # a wall of thickness t adds 8 t round a plan with right angles
        terms.append((np.array([Usual.OUTER - 1]), 8))
        excess -= 8 * USUAL_OUTER_WALL
    if abs(excess) > 2 * NETWORK.most_missed:
        return np.zeros(0, int)
    return builder.observe(config.PERIMETER, np.array([excess]), terms)
