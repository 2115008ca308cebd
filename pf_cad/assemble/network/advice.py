"""The one measurement that would make a plan most accurate.

This is sequential optimal design. Each candidate is regressed on the posterior's draws, which shows
how much of each corner's error would be left once it was known.
"""

from itertools import combinations

import numpy as np

from pf_cad.assemble.network.config import ADVICE
from pf_cad.assemble.network.observations import Network
from pf_cad.geometry import as_complex, unit
from pf_cad.geometry.packed import OPEN_PLAN
from pf_cad.hints.ids import corners_of
from pf_cad.model import Answer, Arrangement, Constraint, Question, Span, Survey


def best_measurement(
    network: Network, draws: np.ndarray, errors: np.ndarray, survey: Survey, plan: Arrangement
) -> Question | None:
    """What to measure next, with the plan's own value as the answer.

    `errors` are those of the corners in each of the `draws`. A wall is easier to measure than a
    long tape, so it is preferred unless the tape tells clearly more.
    """
    frame, walls, owners = network.frame, network.walls, network.shapes.corner_pieces
    step = max(len(draws) // ADVICE.draws, 1)
    draws, errors = draws[::step], errors[::step] - errors[::step].mean(0)
    variances = (abs(errors) ** 2).mean(0)

    def gains(measured: np.ndarray) -> np.ndarray:
        """For each column, the share of the plan's trouble that it takes away."""
        measured = measured - measured.mean(0)
        spreads = (measured**2).mean(0) + ADVICE.sigma**2
        explained = abs(measured.T @ errors / len(errors)) ** 2 / spreads[:, None]
        return (
            1 - ((variances - explained) ** ADVICE.power).sum(1) / (variances**ADVICE.power).sum()
        )

    # One corner of each room that is most in doubt, and the corners furthest out.
    corners = network.shapes.corners
    order = np.lexsort((-abs(corners - corners.mean()), owners))
    ranks = np.arange(len(order)) - network.shapes.first_corners[owners[order]]
    ends = order[np.lexsort((-variances[order], ranks))][: ADVICE.most_corners]
    first, second = np.array(list(combinations(ends, 2))).T
    apart = corners[second] - corners[first]
    fit = (frame.levels[owners[first]] == frame.levels[owners[second]]) & (
        abs(apart) > ADVICE.shortest_tape
    )
    first, second, apart = first[fit], second[fit], apart[fit]
    tapes = gains(((errors[:, second] - errors[:, first]) / unit(apart)).real)

    joints = {
        frozenset((j.first.piece, j.second.piece)): j for j in plan.joints if j.kind != "opening"
    }
    pairs = [
        frozenset(frame.placed[room].id for room in rooms) for rooms in owners[np.c_[walls[:2]]]
    ]
    at_doors = np.flatnonzero(
        np.array([pair in joints for pair in pairs], bool)
        & (network.wall_kinds >= 0)
        & (network.wall_kinds != OPEN_PLAN)
    )
    own = walls.where(at_doors)
    near, far = (frame.moves(draws, frame.face_bodies[faces], own.middle) for faces in own[:2])
    thicknesses = gains(((far - near) / (-1j * frame.directions[own.first])).real)

    if max(tapes.max(initial=0), thicknesses.max(initial=0)) < ADVICE.least_gain:
        return None
    if thicknesses.max(initial=0) > ADVICE.wall_preference * tapes.max(initial=0):
        joint = joints[pairs[at_doors[thicknesses.argmax()]]]
        one, other = survey.piece(joint.first.piece), survey.piece(joint.second.piece)
        hint = Constraint("thickness", (one.id, other.id), length=max(round(joint.thickness, 3), 0))
        text = f"How thick is the wall between {one.label} and {other.label}, at their door?"
    else:
        (start, here), (end, there) = (
            _corner(network, each[tapes.argmax()], survey) for each in (first, second)
        )
        poses = {placement.piece: placement.pose for placement in plan.placements}
        points = as_complex([poses[span.piece].apply(span.start) for span in (here, there)])
        length = round(float(abs(points[1] - points[0])), 3)
        hint = Constraint("distance", (here.piece, there.piece), (here, there), length)
        text = f"How far is it from corner {start} to corner {end}, in a straight line?"
    return Question(hint.pieces, text, (Answer(hint, 1.0),))


def _corner(network: Network, corner: int, survey: Survey) -> tuple[str, Span]:
    """The id of a corner of the network, and its span in the room as drawn."""
    placed = network.frame.placed[network.shapes.corner_pieces[corner]]
    number = abs(as_complex(placed.outline) - network.shapes.corners[corner]).argmin()
    return list(corners_of(survey.piece(placed.id)).items())[number]
