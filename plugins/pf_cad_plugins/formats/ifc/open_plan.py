"""Spaces that touch have no wall between them, unless the model's spaces end on centre lines."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from pf_cad.geometry import polygon
from pf_cad.meetings import find_joints
from pf_cad.model import Opening, Piece
from pf_cad.recognise.openings import merged

TOUCHING, NARROWEST = 0.01, 0.4  # metres


def with_open_boundaries(rooms: list[Piece]) -> list[Piece]:
    joints = find_joints(tuple(rooms))
    gaps = [joint.thickness for joint in joints if joint.kind == "door"]
    if np.median(gaps or [max((joint.thickness for joint in joints), default=0)]) < 3 * TOUCHING:
        return rooms
    shapes = np.array([polygon(room) for room in rooms])
    found = [list(room.openings) for room in rooms]
    for one, other in shapely.STRtree(shapes).query(shapes, "dwithin", TOUCHING).T:
        if one == other:
            continue
        near = shapes[one].exterior.intersection(shapes[other].buffer(TOUCHING, join_style="bevel"))
        lines = shapely.get_parts(shapely.line_merge(near).simplify(TOUCHING))
        for points in (list(line.coords) for line in lines):
            spans = pairwise(points)
            found[one] += [Opening("opening", *s) for s in spans if math.dist(*s) > NARROWEST]
    return [
        replace(room, openings=merged(own), measured_on="inner face")
        for room, own in zip(rooms, found, strict=True)
    ]
