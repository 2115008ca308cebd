"""What is read from a drawing."""

import math
from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, inside, misfit, room, saved, scatter, without_doors
from pf_cad import Pose
from pf_cad.geometry import polygon
from pf_cad.model import METRES_PER_UNIT
from pf_cad.recognise.vocabulary import layer_role, room_type

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


@pytest.fixture
def read(tmp_path):
    return lambda document, **options: pf_cad.read(saved(document, tmp_path / "a.dxf"), **options)


def summary(pieces):
    return sorted(
        (p.name, p.type, round(polygon(p).area, 4), sorted(_opening(p, o) for o in p.openings))
        for p in pieces
    )


def _opening(piece, opening):
    from_centre = math.dist(
        np.mean([opening.start, opening.end], 0), polygon(piece).centroid.coords[0]
    )
    return opening.kind, round(math.dist(opening.start, opening.end), 4), round(from_centre, 4)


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


@pytest.mark.parametrize("units", METRES_PER_UNIT)
@pytest.mark.parametrize("header", [0, 4, 6])
def test_units_come_from_the_sizes_whatever_the_header_says(read, units, header):
    survey = read(drawing(scatter(flat()), 1 / METRES_PER_UNIT[units], header))
    assert survey.sources[0].units == units
    assert summary(survey.pieces) == summary(flat())
    assert ("units" in codes(survey)) == (units != {4: "mm", 6: "m"}.get(header))


def test_doubtful_units_need_review_until_they_are_given(read):
    document = drawing([without_doors(STUDY)], per_metre=60, units=0)
    (note,) = read(document).notes
    assert note.review and "--units" in note.message
    assert not read(document, units="cm").notes


@pytest.mark.parametrize(
    "layers",
    [
        ("A-AREA", "A-DOOR", "A-GLAZ"),
        ("Räume", "Türen", "Fenster"),
        ("R\\U+00E4ume", "T\\U+00FCren", "fenster 2"),
        ("pièces", "portes", "fenêtres"),
        ("0", "site$0$IntDoors", "Ventanas"),
        ("Walls", "deuren", "finestre"),
    ],
)
def test_layer_names_in_other_offices_and_languages(read, layers):
    names = dict(zip(("ROOMS", "DOORS", "WINDOWS"), layers, strict=True))
    assert summary(read(drawing(scatter(flat()), layers=names)).pieces) == summary(flat())


def test_words_match_whole_and_in_order():
    names = {
        "Master Bath": "bathroom",
        "KÜCHE": "kitchen",
        "Schlafzimmer 2": "bedroom",
        "Bedlam": None,
    }
    assert {name: room_type(name) for name in names} == names
    layers = {"Outdoor": None, "A-AREA-IDEN": "annotation", "Furniture": "contents"}
    assert {name: layer_role(name) for name in layers} == layers


def test_a_name_is_not_a_measurement(read):
    document = drawing([replace(STUDY, name="12.0 m2")])
    document.modelspace().add_mtext(r"{\fArial|b1;K\U+00FCche}\PH=2.60", {"insert": (1, 1)})
    (piece,) = read(document).pieces
    assert (piece.name, piece.type) == ("Küche", "kitchen")


def test_frames_tables_and_outer_wall_faces_are_not_rooms(read):
    document = drawing([STUDY], layers={"ROOMS": "0"})
    space = document.modelspace()
    table, outer = (
        rectangle(space, (1, 1, 2.5, 2), "0"),
        rectangle(space, (-0.2, -0.2, 4.2, 3.2), "0"),
    )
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


@pytest.mark.parametrize("hand", [1, -1])
def test_a_door_block_beside_a_corner_is_on_the_wall_that_it_closes(read, hand):
    document = drawing([without_doors(STUDY)])
    block = document.blocks.new("X1")
    block.add_line((0, 0), (0, 1))
    block.add_arc((0, 0), 1, 0, 90)
    hinge = 0 if hand > 0 else 4
    placing = {"layer": "A-DOOR", "xscale": 0.9 * hand, "yscale": 0.9}
    document.modelspace().add_blockref("X1", (hinge, 0), placing)
    (door,) = read(document).pieces[0].openings
    assert np.allclose(
        sorted([door.start, door.end]), sorted([(hinge, 0), (hinge + 0.9 * hand, 0)])
    )


def test_a_window_of_three_lines_is_one_window(read):
    document = drawing([without_doors(STUDY)])
    for y in (3, 3.1, 3.2):
        document.modelspace().add_line((1, y), (2.5, y), {"layer": "WINDOWS"})
    (piece,) = read(document).pieces
    assert [o.kind for o in piece.openings] == ["window"] and len(piece.entities) == 5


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
