"""Setting the storeys of a plan out side by side: the same way up, level, and in their order."""

from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import polygon
from pf_cad.model import Arrangement, Piece, Pose, Survey

BETWEEN_STOREYS = 3.0  # metres
SAME_WAY_UP = 0.01  # radians


def side_by_side(survey: Survey, plan: Arrangement) -> Arrangement:
    """The plan with each storey that is free to move drawn to the right of those below it.

    Their places in the building do not change, since each storey's pose makes up for its move.
    """
    placements = {each.piece: each for each in plan.placements}
    rooms = {
        each.name: [p for p in survey.pieces if p.storey == each.name] for each in plan.storeys
    }

    def bounds(storey: str | None, motion: Pose) -> np.ndarray:
        moved = (room.moved(placements[room.id].pose.then(motion)) for room in rooms[storey])
        return shapely.total_bounds([polygon(room) for room in moved])

    held: dict[str | None, np.ndarray] = {}
    for storey in plan.storeys:
        own = rooms[storey.name]
        if any(room.id in survey.pinned for room in own):
            held[storey.name] = bounds(storey.name, Pose())
    for storey in plan.storeys:
        own = rooms[storey.name]
        if any(placements[room.id].pose == Pose() for room in own) and _may_stay(
            survey, own, [room for name in held for room in rooms[name]]
        ):
            held[storey.name] = bounds(storey.name, Pose())
    first = next((each for each in plan.storeys if each.name in held), plan.storeys[0])
    held.setdefault(first.name, bounds(first.name, Pose()))
    left, right = min(box[0] for box in held.values()), max(box[2] for box in held.values())

    number, storeys = plan.storeys.index(first), {each.name: each for each in plan.storeys}
    for storey in (*plan.storeys[number:], *plan.storeys[:number][::-1]):
        if storey.name in held:
            continue
        motion = storey.pose.then(first.pose.inverse())  # onto the first, as that is drawn
        if _may_rest(
            survey, rooms[storey.name], motion, here := bounds(storey.name, Pose()), left, right
        ):
            left, right = min(left, here[0]), max(right, here[2])
            continue
        low, _, high, _ = bounds(storey.name, motion)
        is_above = plan.storeys.index(storey) > number
        shift = float(right + BETWEEN_STOREYS - low if is_above else left - BETWEEN_STOREYS - high)
        left, right, motion = (
            min(left, low + shift),
            max(right, high + shift),
            motion.then(Pose(shift)),
        )
        for room in rooms[storey.name]:
            placements[room.id] = replace(
                placements[room.id], pose=placements[room.id].pose.then(motion)
            )
        storeys[storey.name] = replace(storey, pose=Pose(-shift).then(first.pose))
    return replace(plan, placements=tuple(placements.values()), storeys=tuple(storeys.values()))


def _may_rest(
    survey: Survey, own: list[Piece], motion: Pose, box: np.ndarray, left: float, right: float
) -> bool:
    """Whether a storey that is being corrected is still the same way up, and clear of the rest."""
    is_started = {each.piece for each in survey.starts} & {room.id for room in own}
    return (
        bool(is_started) and abs(motion.angle) < SAME_WAY_UP and (box[0] > right or box[2] < left)
    )


def _may_stay(survey: Survey, own: list[Piece], held: list[Piece]) -> bool:
    """Whether a finished storey is where the user wants it, given the rooms that stay already.

    Storeys of one file are, and so are those in one frame. Those of two files only share an origin.
    """
    sources = {room.source for room in own}
    is_registered = survey.sources and all(survey.sources[n].registered for n in sources)
    return bool(is_registered) or not held or any(room.source in sources for room in held)
