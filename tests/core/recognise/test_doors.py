"""Door and window symbols, and the walls that they are put in."""

import math
from itertools import pairwise

import numpy as np
import pytest

import pf_cad
from flats import drawing, room, without_doors
from pf_cad import Arrangement, Placement, Pose

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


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


@pytest.mark.parametrize("how", ["mirrored", "flipped", "nested", "flattened"])
def test_a_door_block_is_right_before_and_after_the_move(read, tmp_path, how):
    document = drawing([without_doors(STUDY)])
    space, block = document.modelspace(), document.blocks.new("Gruppe-7")
    block.add_line((0, 0), (0, 0.9))
    if how == "flattened":
        for start, end in pairwise(0.9 * np.exp(1j * np.linspace(0, math.pi / 2, 20))):
            block.add_line((start.real, start.imag), (end.real, end.imag))
    else:
        block.add_arc((0, 0), 0.9, 0, 90)
    document.blocks.new("OUTER").add_blockref(
        "Gruppe-7", (0, 0), {"rotation": 90, "xscale": 0.5, "yscale": 0.5}
    )
    name, where, placing = {
        "mirrored": ("Gruppe-7", (1.9, 0), {"xscale": -1}),
        "flipped": ("Gruppe-7", (-1.9, 0), {"extrusion": (0, 0, -1)}),
        "nested": ("OUTER", (1.9, 0), {"xscale": 2, "yscale": -2, "rotation": 270}),
        "flattened": ("Gruppe-7", (1, 0), {}),
    }[how]
    space.add_blockref(name, where, placing)
    survey, pose = read(document), Pose(5, 6, 1)
    pf_cad.write(
        survey, Arrangement((Placement(survey.pieces[0].id, pose, 1),)), tmp_path / "out.dxf"
    )
    after = pf_cad.read(tmp_path / "out.dxf").pieces[0].moved(pose.inverse())
    for (door,) in (survey.pieces[0].openings, after.openings):
        assert np.allclose(sorted([door.start, door.end]), [(1, 0), (1.9, 0)], atol=2e-3)


def test_two_door_blocks_whose_swings_cross_in_a_corner_are_two_doors(read):
    document = drawing([without_doors(STUDY)])
    block = document.blocks.new("D")
    block.add_line((0, 0), (0, 0.8))
    block.add_arc((0, 0), 0.8, 0, 90)
    document.modelspace().add_blockref("D", (0.8, 0), {"layer": "DOORS", "xscale": -1})
    document.modelspace().add_blockref("D", (0, 0.8), {"layer": "DOORS", "rotation": 270})
    ends = sorted(
        sorted(np.round([o.start, o.end], 6).tolist()) for o in read(document).pieces[0].openings
    )
    assert np.allclose(ends, [[(0, 0), (0, 0.8)], [(0, 0), (0.8, 0)]], atol=1e-6)


def swing(space, hinge, shut, ajar, layer="DOORS"):
    """Draw a leaf and its arc. `shut` and `ajar` are complex vectors from the hinge."""
    first = np.angle(shut if (ajar / shut).imag > 0 else ajar, deg=True)
    line(space, hinge, hinge + ajar, layer)
    space.add_arc(
        (hinge.real, hinge.imag), abs(shut), first, first + 90, dxfattribs={"layer": layer}
    )


def line(space, start, end, layer="DOORS"):
    space.add_line((start.real, start.imag), (end.real, end.imag), {"layer": layer})


def hinge_of(door):
    return getattr(door, door.hinge)


@pytest.mark.parametrize("has_line", [False, True])
@pytest.mark.parametrize(("hinge", "shut"), [(1, 0.9), (1.9, -0.9)])
@pytest.mark.parametrize(("way", "offset", "ajar"), [("in", 0, 0.9j), ("out", -0.2j, -0.9j)])
def test_a_swing_gives_the_hinge_and_the_way(read, has_line, hinge, shut, way, offset, ajar):
    document = drawing([STUDY if has_line else without_doors(STUDY)])
    swing(document.modelspace(), hinge + offset, shut, ajar)
    (door,) = read(document).pieces[0].openings
    assert door.swing == way and hinge_of(door) == pytest.approx((hinge, 0), abs=1e-6)
    assert math.dist(door.start, door.end) == pytest.approx(0.9) and door.reveal is None


@pytest.mark.parametrize(
    ("second", "hinge", "way"), [((2.6, -0.8, 0.8j), "both", "in"), ((1, 0.8, -0.8j), None, "both")]
)
def test_two_swings_make_a_double_door_or_one_that_opens_both_ways(read, second, hinge, way):
    document = drawing([without_doors(STUDY)])
    swing(document.modelspace(), 1, 0.8, 0.8j)
    swing(document.modelspace(), *second)
    (door,) = read(document).pieces[0].openings
    assert door.swing == way and (door.hinge == "both") == (hinge == "both")


def test_a_door_that_is_drawn_once_swings_into_one_room_and_out_of_the_other(read):
    document = drawing([without_doors(STUDY), room("Hall", "hall", (0, -2.1, 4, -0.1))])
    swing(document.modelspace(), 1, 0.9, 0.9j)
    document.modelspace().add_text("D7", dxfattribs={"insert": (1.4, -0.4)})
    doors = [piece.openings[0] for piece in read(document).pieces]
    assert [(door.swing, door.number) for door in doors] == [("in", "D7"), ("out", "D7")]
    assert [hinge_of(door)[0] for door in doors] == pytest.approx([1, 1])


@pytest.mark.parametrize(("shut", "ajar"), [(0.9, 0.9j), (0.9j, 0.9)])
def test_jambs_give_the_reveal_and_tell_a_door_in_a_corner_from_its_leaf(read, shut, ajar):
    document = drawing([without_doors(STUDY)])
    swing(document.modelspace(), 0, shut, ajar)
    line(document.modelspace(), 0, shut)
    for jamb in (0, shut):
        line(document.modelspace(), jamb, jamb - ajar / 6, "REVEALS")
    (door,) = read(document).pieces[0].openings
    assert complex(*door.start) + complex(*door.end) == pytest.approx(shut)
    assert door.reveal == pytest.approx(0.15)


def test_the_outer_face_of_the_wall_gives_the_reveal(read):
    document = drawing([STUDY])
    corners = [(-0.6, -0.65), (4.6, -0.65), (4.6, 3.6), (-0.6, 3.6)]
    document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": "WALLS"})
    (piece,) = read(document).pieces
    assert piece.openings[0].reveal == pytest.approx(0.65)
    assert piece.scaled(2).openings[0].reveal == pytest.approx(1.3)


@pytest.mark.parametrize(
    ("text", "layer", "where", "number", "is_name"),
    [
        ("D03", "0", (1.4, 0.3), "D03", False),
        ("D-3", "0", (1.4, -0.3), "D-3", False),
        ("DG.01 838x1981", "0", (1.4, 0.3), "DG.01", False),
        ("104A", "A-DOOR-IDEN", (1.4, 0.3), "104A", False),
        ("12", "0", (1.4, 0.3), "", True),
        ("D101", "A-AREA-IDEN", (1.4, 0.3), "", True),
        ("D101", "0", (1.9, 1.15), "", True),
    ],
)
def test_a_mark_numbers_a_door_and_never_names_a_room(read, text, layer, where, number, is_name):
    document = drawing([STUDY])
    space = document.modelspace()
    for name in space.query("TEXT"):
        space.delete_entity(name)
    space.add_text(text, height=0.05, dxfattribs={"layer": layer, "insert": where})
    (piece,) = read(document).pieces
    assert piece.openings[0].number == number and (piece.name == text) == is_name


def test_a_door_blocks_attribute_is_its_number_unless_it_is_a_size_or_a_rating(read):
    document = drawing([without_doors(STUDY)])
    swing(document.blocks.new("X"), 0, 0.9, 0.9j, "0")
    door = document.modelspace().add_blockref("X", (1, 0), {"layer": "DOORS"})
    for tag, text in (("WIDTH", "900"), ("FIRE", "FD30"), ("MARK", "17")):
        door.add_attrib(tag, text, (1.4, 0.3), {"height": 0.05})
    assert read(document).pieces[0].openings[0].number == "17"
