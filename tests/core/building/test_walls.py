"""Walls are built from the gaps between rooms, and cut at their openings."""

import math
from dataclasses import replace

import pytest
import shapely

from flats import flat, room
from houses import ground_floor
from pf_cad import Opening, Survey
from pf_cad.building.storeys import build_storeys
from pf_cad.building.walls import walls_of as single_walls
from pf_cad.geometry import polygon
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn


def walls_of(pieces, outer=None):
    survey = Survey(tuple(pieces))
    plan = replace(as_drawn(survey), joints=find_joints(survey.pieces))
    (storey,) = build_storeys(survey, plan, {"outer_wall": outer})
    return storey


def with_window(piece, start, end, reveal=None):
    return replace(piece, openings=(*piece.openings, Opening("window", start, end, reveal=reveal)))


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
    assert not storey.at_knee_height.intersects(shapely.LineString([(3, 3.9), (5, 3.9), (5, -1)]))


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
    assert not storey.at_knee_height.intersects(shapely.LineString([(1, 1), (6, 1)]))


def test_an_outer_wall_is_as_thick_as_its_reveals_and_others_follow_it():
    hall, lounge, kitchen, *rest = ground_floor()
    lounge = with_window(lounge, (0, 1), (0, 2), reveal=0.5)
    kitchen = with_window(kitchen, (1, 8.4), (3, 8.4), reveal=0.25)
    storey = walls_of([hall, lounge, kitchen, *rest])
    assert storey.solid.bounds == pytest.approx((-0.5, -0.25, 9.25, 8.65))
    assert sorted(face.is_measured for face, _ in storey.faces) == [False, False, True, True]


@pytest.mark.parametrize("missing", ["WC", "Study", "Utility"])
def test_a_room_that_was_not_entered_is_marked_and_leaves_no_notch(missing):
    storey = walls_of(each for each in ground_floor() if each.name != missing)
    (void,), (truth,) = storey.voids, (polygon(r) for r in ground_floor() if r.name == missing)
    assert void.shape.symmetric_difference(truth).area < 0.1 * truth.area
    assert storey.footprint.area == pytest.approx(walls_of(ground_floor()).footprint.area, rel=0.01)


def test_a_recess_that_a_window_looks_into_stays_outdoors():
    rooms = {each.name: each for each in ground_floor() if each.name != "WC"}
    rooms["Study"] = with_window(rooms["Study"], (7, 3.2), (8, 3.2))
    assert not walls_of(rooms.values()).voids and not walls_of(ground_floor()).voids


def test_single_walls_cover_the_solid_once():
    storey = walls_of(ground_floor())
    walls = single_walls(storey)
    assert sum(wall.shape.area for wall in walls) == pytest.approx(storey.solid.area, rel=1e-3)
    assert shapely.union_all([w.shape for w in walls]).area == pytest.approx(
        storey.solid.area, rel=1e-3
    )
    assert {(w.is_outer, round(w.thickness, 2)) for w in walls} == {(True, 0.3), (False, 0.1)}
