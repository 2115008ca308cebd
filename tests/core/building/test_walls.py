"""Walls are built from the gaps between rooms, and cut at their openings."""

import math
from dataclasses import replace

import pytest
import shapely
from pf_cad.geometry.walls import build_walls

from flats import flat, room
from pf_cad import Opening, Survey
from pf_cad.geometry import polygon
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn


def walls_of(pieces, outer=0.3):
    survey = Survey(tuple(pieces))
    (storey,) = build_walls(
        survey, replace(as_drawn(survey), joints=find_joints(survey.pieces)), outer, 0.1
    )
    return storey


def test_walls_fill_the_gaps_and_each_shared_door_is_cut_once():
    storey = walls_of(flat(0.12), outer=0.4)
    rooms = shapely.union_all([polygon(piece) for piece in flat(0.12)])
    assert storey.measured_on == "inner face"
    assert (
        storey.solid.symmetric_difference(shapely.box(-0.34, -0.34, 9.84, 7.84) - rooms).area < 1e-6
    )
    depths = sorted(
        round(math.dist(c.corners[0], c.corners[3]), 3) for c in storey.cuts if c.kind == "door"
    )
    assert depths == [0.12] * 4 + [0.4]
    assert not storey.at_knee_height().intersects(shapely.LineString([(3, 3.9), (5, 3.9), (5, -1)]))


def test_rooms_on_centre_lines_get_walls_astride_their_outlines():
    storey = walls_of(flat(0))
    assert storey.measured_on == "centre line"
    assert storey.solid.bounds == pytest.approx((-0.15, -0.15, 9.65, 7.65))
    assert storey.solid.intersection(shapely.LineString([(3, 1), (5, 1)])).length == pytest.approx(
        0.1
    )
    assert sum(cut.kind == "door" for cut in storey.cuts) == 5


def test_a_balcony_has_no_outer_wall_and_an_open_boundary_no_wall_at_all():
    boundary = Opening("opening", (4, 0), (4, 3))
    living = replace(
        room("L", "living", (0, 0, 4, 3)), openings=(boundary,), measured_on="inner face"
    )
    kitchen = replace(room("K", "kitchen", (4, 0, 7, 3)), openings=(boundary,))
    storey = walls_of([living, kitchen, room("B", "balcony", (0, -1.8, 4, -0.3))])
    assert storey.solid.bounds[1] == pytest.approx(-0.3)
    assert not storey.at_knee_height().intersects(shapely.LineString([(1, 1), (6, 1)]))
