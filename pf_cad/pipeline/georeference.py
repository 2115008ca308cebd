"""Putting an arranged plan in its place in the world, by north or by two control points."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pose, fit_rigid, length_scale_of, polygon
from pf_cad.hints.names import find_corner
from pf_cad.model import Arrangement, Note, Pose, Survey

Control = tuple[str, float, float]  # a corner's id, and its x and y in the drawing's units

SHORTEST_BASE = 0.5  # metres between control points
WORST_MISCLOSURE = 0.1


def check_site(survey: Survey, north: float | None, control: Sequence[Control]) -> None:
    """Raises InputError if the plan could not be sited so, whatever it turns out to be."""
    if north is None and not control:
        return
    if north is not None and control:
        raise InputError("--north and --control both turn the plan; give one of them")
    if len(control) not in (0, 2):
        raise InputError("--control fixes a plan only when it is given twice; give two corners")
    if not np.isfinite([north or 0, *(value for _, *place in control for value in place)]).all():
        raise InputError("--north or --control has a value that is not a number; correct it")
    if survey.pinned:
        pinned = survey.piece(min(survey.pinned)).label
        raise InputError(
            f"{pinned} is pinned, so the plan cannot be sited; take out one or the other"
        )
    corners = {find_corner(name, survey) for name, _, _ in control}
    if control and (
        len(corners) < 2
        or abs(np.diff(_targets(survey, control))[0])
        < SHORTEST_BASE * length_scale_of(survey.pieces)
    ):
        raise InputError("the two control points are too close to turn the plan by; choose others")


def sited(
    survey: Survey, arrangement: Arrangement, north: float | None, control: Sequence[Control]
) -> Arrangement:
    """`north` is in degrees clockwise from the top of the plan as it stands."""
    notes = []
    if control:
        poses = {placement.piece: placement.pose for placement in arrangement.placements}
        corners = [find_corner(name, survey) for name, _, _ in control]
        found = as_complex([poses[corner.piece].apply(corner.start) for corner in corners])
        wanted = _targets(survey, control)
        motion = as_pose(*fit_rigid(found, wanted))
        miss = float(abs(found[1] - found[0]) - abs(wanted[1] - wanted[0]))
        cause = (
            f"the control points lie {abs(miss):.3f} m {'further apart' if miss > 0 else 'closer'}"
        )
        notes.append(
            Note(
                "control",
                f"{cause} in the plan than as given",
                abs(miss) > WORST_MISCLOSURE * length_scale_of(survey.pieces),
            )
        )
    elif north:
        bounds = shapely.total_bounds([polygon(piece) for piece in arrangement.placed(survey)])
        x, y = bounds.reshape(2, 2).mean(0).tolist()
        motion = Pose(-x, -y).then(Pose(x, y, math.radians(north)))
    else:
        return arrangement
    placements = tuple(
        replace(each, pose=each.pose.then(motion)) for each in arrangement.placements
    )
    return replace(arrangement, placements=placements, notes=(*arrangement.notes, *notes))


def _targets(survey: Survey, control: Sequence[Control]) -> np.ndarray:
    a, b, c, d, e, f = survey.sources[0].to_metres if survey.sources else (1, 0, 0, 0, 1, 0)
    return as_complex([(a * x + b * y + c, d * x + e * y + f) for _, x, y in control])
