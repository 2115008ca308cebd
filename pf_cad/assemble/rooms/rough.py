"""Rooms that were only estimated, as from a picture, must not move those that were measured."""

from collections.abc import Callable
from dataclasses import replace

from pf_cad.meetings import find_joints
from pf_cad.model import SURE_CONFIDENCE, Arrangement, Placement, Survey

ROUGH = 0.1  # metres of error in a wall's place
ROUGH_CONFIDENCE = 0.7  # at most


def measured_first(
    survey: Survey, solve: Callable[[Survey], list[Arrangement]]
) -> list[Arrangement]:
    """If the measured rooms go together on their own, the rough ones are only fitted round them."""
    rough = {piece.id for piece in survey.pieces if (piece.error or 0) >= ROUGH}
    if not rough:
        return solve(survey)
    measured = survey.part([piece for piece in survey.pieces if piece.id not in rough])
    first = solve(measured)[0] if len(measured.pieces) > 1 and not survey.constraints else None
    if first is None or first.confidence < SURE_CONFIDENCE:
        return [_capped(each, rough) for each in solve(survey)]
    body = {p.id: replace(p, group=measured.pieces[0].id) for p in first.placed(measured)}
    settled = {each.piece: each for each in first.placements}

    def completed(second: Arrangement) -> Arrangement:
        placements = [
            Placement(each.piece, earlier.pose.then(each.pose), earlier.confidence)
            if (earlier := settled.get(each.piece))
            else each
            for each in second.placements
        ]
        joints = find_joints(survey.pieces, [each.pose for each in placements])
        notes = (*first.notes, *(note for note in second.notes if rough.intersection(note.pieces)))
        return _capped(Arrangement(tuple(placements), joints, notes, second.confidence), rough)

    return list(map(completed, solve(survey.part([body.get(p.id, p) for p in survey.pieces]))))


def _capped(arrangement: Arrangement, rough: set[str]) -> Arrangement:
    placements = (
        replace(each, confidence=min(each.confidence, ROUGH_CONFIDENCE))
        if each.piece in rough
        else each
        for each in arrangement.placements
    )
    return replace(arrangement, placements=tuple(placements))
