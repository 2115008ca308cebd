"""Georeferencing an arranged plan, by the direction of north or by two control points."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pose, fit_rigid, length_scale_of, polygon
from pf_cad.hints.ids import find_corner
from pf_cad.model import Arrangement, Note, Pose, Survey
from pf_cad.pipeline.keywords import Control

SHORTEST_BASE = 0.5  # metres between control points
MAX_MISCLOSURE = 0.1  # metres; a larger one needs review


def check_georeference(survey: Survey, north: float | None, control: Sequence[Control]) -> None:
    """Raises InputError if `north` or `control` cannot be applied, whatever the plan will be."""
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
    if control:
        corners = {find_corner(name, survey) for name, _, _ in control}
        first, second = _targets(survey, control)
        if len(corners) < 2 or abs(second - first) < SHORTEST_BASE * length_scale_of(survey.pieces):
            cause = "the two control points are too close to turn the plan by"
            raise InputError(f"{cause}; choose others")


def georeferenced(
    survey: Survey, arrangement: Arrangement, north: float | None, control: Sequence[Control]
) -> Arrangement:
    """The plan, moved rigidly onto the control points or turned so that north is up.

    `north` is in degrees clockwise from the top of the plan as it stands.
    """
    notes = []
    if control:
        poses = {placement.piece: placement.pose for placement in arrangement.placements}
        corners = [find_corner(name, survey) for name, _, _ in control]
        found = as_complex([poses[corner.piece].apply(corner.start) for corner in corners])
        wanted = _targets(survey, control)
        motion = as_pose(*fit_rigid(found, wanted))
        misclosure = float(abs(found[1] - found[0]) - abs(wanted[1] - wanted[0]))
        way = "further apart" if misclosure > 0 else "closer"
        message = f"the control points lie {abs(misclosure):.3f} m {way} in the plan than as given"
        is_large = abs(misclosure) > MAX_MISCLOSURE * length_scale_of(survey.pieces)
        notes.append(Note("control", message, review=is_large))
    elif north == 0:
        return replace(arrangement, is_north_up=True)
    elif north:
        bounds = shapely.total_bounds([polygon(piece) for piece in arrangement.placed(survey)])
        x, y = bounds.reshape(2, 2).mean(0).tolist()
        motion = Pose(-x, -y).then(Pose(x, y, math.radians(north)))
    else:
        return arrangement
    placements = tuple(
        replace(each, pose=each.pose.then(motion)) for each in arrangement.placements
    )
    # The building moves with the drawing.
    storeys = tuple(
        replace(each, pose=motion.inverse().then(each.pose).then(motion))
        for each in arrangement.storeys
    )
    sited = replace(arrangement, storeys=storeys, placements=placements, is_north_up=True)
    return replace(sited, notes=(*arrangement.notes, *notes))


def _targets(survey: Survey, control: Sequence[Control]) -> np.ndarray:
    """The control points in metres, as complex numbers."""
    a, b, c, d, e, f = survey.sources[0].to_metres if survey.sources else (1, 0, 0, 0, 1, 0)
    return as_complex([(a * x + b * y + c, d * x + e * y + f) for _, x, y in control])
