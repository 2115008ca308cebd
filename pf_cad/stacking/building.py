"""The storeys of an arrangement as one building: their poses, doubts and questions."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.hints.ids import corners_of
from pf_cad.model import (
    SURE_CONFIDENCE,
    Answer,
    Arrangement,
    Constraint,
    Note,
    Piece,
    Pose,
    Question,
    Survey,
    percent,
)
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.floor import Floor
from pf_cad.stacking.order import storeys_in_order, title_of
from pf_cad.stacking.registration import Registration, register

APART = ("parked", "separate-building", "aside")  # the codes of notes on rooms beside the plan
MOST_ANSWERS = 3


def rooms_apart(plan: Arrangement) -> set[str]:
    """The ids of the rooms that lie beside the plan, and not in it."""
    return {room for note in plan.notes if note.code in APART for room in note.pieces}


def floor_of(survey: Survey, plan: Arrangement, storey: str | None) -> Floor:
    """One storey of a plan, as registration sees it."""
    rooms, apart = (
        [room for room in plan.placed(survey) if room.storey == storey],
        rooms_apart(plan),
    )
    return Floor([room for room in rooms if room.id not in apart] or rooms)


def stacked(survey: Survey, plan: Arrangement, may_doubt: bool = True) -> Arrangement:
    """The plan with its `storeys`, each registered on the one below. No room moves.

    If it `may_doubt`, a storey that is not surely in its place asks for review, with a question.
    """
    lowest, *others = storeys_in_order(survey.pieces)
    storeys, notes, questions = [lowest], list(plan.notes), list(plan.questions)
    poses = {each.piece: each.pose for each in plan.placements}
    floors = [floor_of(survey, plan, each.name) for each in (lowest, *others) if others]
    hints = [hint.moved(poses) for hint in survey.constraints if hint.kind == "above"]
    for storey, lower, upper in zip(others, floors, floors[1:], strict=False):
        own = [h for h in hints if h.pieces[0] in upper.rooms and h.pieces[1] in lower.rooms]
        have_stayed = all(poses[room] == Pose() for room in (*upper.rooms, *lower.rooms))
        if have_stayed and not own and _share_a_frame(survey, upper, lower):
            storeys.append(replace(storey, pose=storeys[-1].pose))
            continue
        is_finished = have_stayed and not any(room.earlier for room in upper.rooms.values())
        found = register(upper, lower, own, is_upright=is_finished)
        pose, _, chance = found[0]
        if may_doubt and chance < SURE_CONFIDENCE:
            titles = title_of(storey.name), title_of(storeys[-1].name)
            cause = "how {} lies on {} is not certain".format(*titles)
            message = f"{cause} ({percent(chance)}); give an `above` hint"
            notes.append(Note("stacking", message, review=True, cause=cause))
            questions += _question(survey, upper, lower, found)
        storeys.append(replace(storey, pose=pose.then(storeys[-1].pose), confidence=chance))
    return replace(plan, storeys=tuple(storeys), notes=tuple(notes), questions=tuple(questions))


def _share_a_frame(survey: Survey, upper: Floor, lower: Floor) -> bool:
    """Whether two storeys were read in their places in the building already."""
    sources = [{room.source for room in floor.rooms.values()} for floor in (upper, lower)]
    if survey.sources and all(survey.sources[n].registered for n in sources[0] | sources[1]):
        return True
    common = upper.footprint.intersection(lower.footprint, grid_size=1e-6).area
    smaller = min(upper.footprint.area, lower.footprint.area)
    return bool(sources[0] & sources[1]) and common > STACKING.in_one_frame * smaller


def _question(
    survey: Survey, upper: Floor, lower: Floor, found: Sequence[Registration]
) -> list[Question]:
    """Which corner lies under one of the upper storey's, chosen so that the rivals disagree."""
    own, below = _corners(upper.rooms.values()), _corners(lower.rooms.values())
    tree = shapely.STRtree(shapely.points([point for _, _, point in below]))
    under = np.full((len(found), len(own)), -1)
    for number, (pose, _, _) in enumerate(found):
        points = shapely.points([pose.apply(point) for _, _, point in own])
        corners, nearest = tree.query_nearest(points, STACKING.plumb, all_matches=False)
        under[number, corners] = nearest
    chances = np.array([each.chance for each in found])
    merits = chances @ ((under >= 0) & (under != under[0])) + (under[0] >= 0)
    if under[0, corner := int(merits.argmax())] < 0:
        return []
    (room, name, _), answers = own[corner], dict[int, float]()
    for number, chance in zip(under[:, corner].tolist(), chances.tolist(), strict=True):
        if number >= 0:
            answers[number] = answers.get(number, 0) + chance

    def hint(number: int) -> Constraint:
        ends = (room, name), below[number][:2]
        spans = tuple(corners_of(survey.piece(piece))[each] for piece, each in ends)
        return Constraint("above", (room, below[number][0]), spans)

    listed = tuple(Answer(hint(number), chance) for number, chance in answers.items())
    text = f"Which corner is directly under corner {name} of {survey.piece(room).label}?"
    return [Question((room,), text, listed[:MOST_ANSWERS])]


def _corners(rooms: Collection[Piece]) -> list[tuple[str, str, tuple[float, float]]]:
    """Each corner of some rooms: its room's id, its own, and its place."""
    return [
        (room.id, name, span.start) for room in rooms for name, span in corners_of(room).items()
    ]
