"""Rooms that are drawn as closed outlines, and what moves with them."""

import math
from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, inside, misfit, room, scatter, summary
from pf_cad import Pose
from pf_cad.geometry import polygon

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


def rectangle(space, box, layer):
    return space.add_lwpolyline(room("", "", box).outline, close=True, dxfattribs={"layer": layer})


@pytest.mark.parametrize("seed", range(5))
def test_angle_order_and_winding_change_nothing(read, seed):
    loose = [replace(p, outline=p.outline[:: (-1) ** seed]) for p in scatter(flat(), seed)]
    document = drawing(loose)
    np.random.default_rng(seed).shuffle(document.modelspace().entity_space.entities)
    survey = read(document)
    assert summary(survey.pieces) == summary(flat())
    assert all(polygon(piece).exterior.is_ccw for piece in survey.pieces)
    assert not survey.notes


def test_frames_tables_and_outer_wall_faces_are_not_rooms(read):
    document = drawing([STUDY], layers={"ROOMS": "0"})
    space = document.modelspace()
    table = rectangle(space, (1, 1, 2.5, 2), "0")
    outer = rectangle(space, (-0.2, -0.2, 4.2, 3.2), "0")
    frame = rectangle(space, (-9, -9, 20, 12), "0")
    survey = read(document)
    assert summary(survey.pieces) == summary([STUDY])
    assert {table.dxf.handle, outer.dxf.handle} <= set(survey.pieces[0].entities)
    (note,) = survey.notes
    assert frame.dxf.handle in note.message and not note.review


def test_an_outline_drawn_twice_is_one_room(read):
    document = drawing([STUDY])
    copy = rectangle(document.modelspace(), (0, 0, 4, 3), "ROOMS")
    survey = read(document)
    assert summary(survey.pieces) == summary([STUDY]) and not survey.notes
    assert copy.dxf.handle in survey.pieces[0].entities


def test_a_mirrored_outline_with_a_bulge_has_the_right_area(read):
    document = drawing([])
    corners = [(0, 0, 0), (4, 0, 1), (4, 3, 0), (0, 3, 0)]
    document.modelspace().add_lwpolyline(
        corners, "xyb", close=True, dxfattribs={"extrusion": (0, 0, -1)}
    )
    shape = polygon(read(document).pieces[0])
    assert shape.area == pytest.approx(12 + math.pi * 1.5**2 / 2, rel=1e-3)
    assert shape.bounds[2] == pytest.approx(0)


def test_an_unflagged_outline_is_closed_and_a_gap_needs_review(read):
    document = drawing([])
    line = document.modelspace().add_lwpolyline(
        [*STUDY.outline, (0, 0)], dxfattribs={"layer": "ROOMS"}
    )
    assert not read(document).notes
    line.set_points([*STUDY.outline, (0, 0.5)])
    (note,) = read(document).notes
    assert note.review and "0.50 m gap at (0.00, 0.50)" in note.message


def test_loose_rooms_that_touch_are_not_a_group(read):
    left, touching = 0.0, []
    for piece in flat():
        x, y, right, _ = polygon(piece).bounds
        touching.append(piece.moved(Pose(left - x, -y)))
        left += right - x + 0.05
    survey = read(drawing(touching))
    assert {piece.group for piece in survey.pieces} == {None}
    assert misfit(pf_cad.arrange(survey, solver="search").placed(survey), flat()) < 0.01


def test_what_cannot_go_with_a_room_needs_review(read):
    loose = scatter(flat())
    document = drawing(loose)
    line = document.modelspace().add_line(inside(loose[0]), inside(loose[1]))
    door = document.modelspace().add_line((0, 30), (0.9, 30), {"layer": "DOORS"})
    notes = {note.code: note for note in read(document).notes}
    assert line.dxf.handle in notes["left-behind"].message and notes["left-behind"].review
    assert door.dxf.handle in notes["stray-door"].message and notes["stray-door"].review


def test_rooms_drawn_on_top_of_each_other_are_all_found_and_flagged(read):
    stacked = [p.moved(Pose(*(-np.array(inside(p)) + n * 0.11))) for n, p in enumerate(flat())]
    survey = read(drawing(stacked))
    assert [len(p.openings) for p in survey.pieces] == [len(p.openings) for p in flat()]
    assert "contested" in codes(survey)


def test_a_hatch_is_a_room_and_beside_its_outline_is_not_a_second(read):
    document = drawing([STUDY])
    document.modelspace().add_hatch(dxfattribs={"layer": "ROOMS"}).paths.add_polyline_path(
        STUDY.outline
    )
    assert summary(read(document).pieces) == summary([STUDY])
    document.modelspace().query("LWPOLYLINE")[0].destroy()
    assert summary(read(document).pieces) == summary([STUDY])


def test_a_ring_corridor_has_a_hole_in_which_a_room_may_lie(read):
    ring = room(
        "Corridor", "corridor", (0, 0, 10, 10), ("door", (4, 0), (5, 0)), ("door", (3, 2), (3.8, 2))
    )
    document = drawing([replace(ring, name="")])
    rectangle(document.modelspace(), (2, 2, 8, 8), "ROOMS")
    core = room("Office", "office", (2.1, 2.1, 7.9, 7.9), ("door", (3, 2.1), (3.8, 2.1)))
    drawing(scatter([core], origin=(40, 0)), document=document)
    survey = read(document)
    assert [round(polygon(piece).area) for piece in survey.pieces] == [64, 34]
    arrangement = pf_cad.arrange(survey, solver="search")
    placed = [polygon(piece) for piece in arrangement.placed(survey)]
    assert placed[0].convex_hull.contains(placed[1]) and "overlap" not in codes(arrangement)


@pytest.mark.parametrize("shift", [0, 30])
def test_a_room_measured_twice_is_reported_and_not_its_own_neighbour(read, shift):
    rng = np.random.default_rng(1)
    errors = 0.15 * np.exp(2j * np.pi * rng.random(2))
    outline = (
        *STUDY.outline[:2],
        *((x + e.real, y + e.imag) for (x, y), e in zip(STUDY.outline[2:], errors, strict=True)),
    )
    again = replace(STUDY, outline=outline).moved(Pose(shift, -0.01))
    arrangement = pf_cad.arrange(read(drawing([STUDY, again])), solver="search")
    assert "duplicate" in codes(arrangement) and not arrangement.joints


def test_rooms_in_one_block_stay_together_and_say_why(read):
    document = drawing([])
    block = document.blocks.new("PLAN")
    for entity in list(drawing(scatter(flat())).modelspace()):
        block.add_foreign_entity(entity)
    document.modelspace().add_blockref("PLAN", (0, 0))
    survey = read(document)
    assert len(survey.pieces) == 5 and len({piece.group for piece in survey.pieces}) == 1
    assert "one-entity" in codes(survey)


def test_a_switched_off_room_layer_is_still_read(read):
    document = drawing(scatter(flat()))
    document.layers.add("ROOMS").off()
    assert summary(read(document).pieces) == summary(flat())
