"""Setting pieces that are not in a plan in a row beside it."""

from dataclasses import replace

import shapely

from pf_cad.geometry import length_scale_of, polygon
from pf_cad.model import Arrangement, Placement, Pose, Survey, note_on

PARKING_GAP = 2.0  # metres between a plan of rooms and what could not be joined to it
PARKED = "nothing shows where it belongs, so it is left beside the plan"


def with_rest_parked(arrangement: Arrangement, part: Survey, whole: Survey) -> Arrangement:
    """An arrangement of part of a survey, with the other pieces beside it and in doubt."""
    return _with_row(arrangement, part, whole, 0.0, "parked", PARKED)


def with_rest_aside(arrangement: Arrangement, part: Survey, whole: Survey) -> Arrangement:
    """The same for pieces that the user has set aside, which are in no doubt."""
    return _with_row(arrangement, part, whole, 1.0, "aside", "it is left beside the plan")


def _with_row(
    arrangement: Arrangement, part: Survey, whole: Survey, confidence: float, code: str, cause: str
) -> Arrangement:
    placements = {placement.piece: placement for placement in arrangement.placements}
    if not (rest := [piece for piece in whole.pieces if piece.id not in placements]):
        return arrangement
    _, bottom, right, _ = shapely.total_bounds([polygon(p) for p in arrangement.placed(part)])
    gap = PARKING_GAP * length_scale_of(whole.pieces)
    for piece in rest:
        left, low, far, _ = polygon(piece).bounds
        pose = Pose(float(right + gap - left), float(bottom - low))
        placements[piece.id] = Placement(piece.id, pose, confidence)
        right = far + pose.x
    return replace(
        arrangement,
        placements=tuple(placements[piece.id] for piece in whole.pieces),
        notes=(*arrangement.notes, note_on(rest, code, cause, review=not confidence)),
    )
