"""Door and window symbols, and the walls that they are put in."""

import json
import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import pf_cad
from flats import drawing, room, saved, without_doors
from pf_cad import Arrangement, Opening, Placement, Pose, Survey
from surveys import doubts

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


def test_deep_jambs_on_the_door_layer_are_no_doors_in_the_next_wall(read):
    document = drawing([room("Study", "office", (0, 0, 4, 3), ("door", (0.05, 0), (0.95, 0)))])
    for jamb in (0.05, 0.95):
        line(document.modelspace(), jamb, jamb - 0.6j)
    survey = read(document)
    assert [door.reveal for door in survey.pieces[0].openings] == [0.6] and not doubts(survey)


def panel(space, start, end, layer="DOORS"):
    """Draw a leaf as a rectangle 4 cm thick."""
    across = 0.02j * (end - start) / abs(end - start)
    corners = start - across, end - across, end + across, start + across
    space.add_lwpolyline(
        [(z.real, z.imag) for z in corners], close=True, dxfattribs={"layer": layer}
    )


FOLDS = [(1, 1.2 + 0.3j), (1.2 + 0.3j, 1.4), (2.4, 2.2 + 0.3j), (2.2 + 0.3j, 2)]


@pytest.mark.parametrize(
    ("draw", "leaves", "way"),
    [
        (panel, [(1 - 0.03j, 1.73 - 0.03j), (1.67 - 0.08j, 2.4 - 0.08j)], "slides"),
        (panel, FOLDS, "folds"),
        (line, FOLDS, "folds"),
    ],
)
def test_the_leaves_of_a_sliding_or_folding_door_are_one_door(read, draw, leaves, way):
    document = drawing([without_doors(STUDY)])
    for ends in leaves:
        draw(document.modelspace(), *ends)
    survey = read(document)
    (door,) = survey.pieces[0].openings
    assert door.swing == way and not doubts(survey)
    assert np.allclose(sorted([door.start, door.end]), [(1, 0), (2.4, 0)], atol=0.01)


def test_a_leaf_with_an_arrow_slides_and_one_without_is_only_shut(read):
    document = drawing([without_doors(STUDY)])
    space = document.modelspace()
    panel(space, 0.5, 1.4)
    panel(space, 2.5, 3.4)
    for ends in (
        (0.7 + 0.15j, 1.1 + 0.15j),
        (1.1 + 0.15j, 1.04 + 0.18j),
        (1.1 + 0.15j, 1.04 + 0.12j),
    ):
        line(space, *ends)
    assert [door.swing for door in read(document).pieces[0].openings] == ["slides", None]


def test_a_leaf_ajar_without_an_arc_does_not_fold(read):
    document = drawing([STUDY])
    line(document.modelspace(), 1, 1 + 0.9 * np.exp(0.8j))
    (door,) = read(document).pieces[0].openings
    assert door.swing is None and np.allclose(sorted([door.start, door.end]), [(1, 0), (1.9, 0)])


@pytest.mark.parametrize("layer", ["A-OPENING", "Doors and windows", "doorswindows"])
def test_glazing_is_a_window_on_a_layer_that_has_doors_too(read, layer):
    document = drawing([without_doors(STUDY)])
    swing(document.modelspace(), 1, 0.9, 0.9j, layer)
    for depth in (0, 0.1j, 0.2j):
        line(document.modelspace(), 1 + 3j + depth, 2.2 + 3j + depth, layer)
        line(document.modelspace(), 1 - depth, 1.9 - depth, layer)  # the door's threshold
    assert [each.kind for each in read(document).pieces[0].openings] == ["door", "window"]


@pytest.mark.parametrize(
    "suffixes", [("dxf", "dxf"), ("svg", "svg"), ("geojson", "dxf", "svg", "geojson")]
)
def test_details_survive_outputs_that_are_drawn_afresh(tmp_path, suffixes):
    details = {"swing": "out", "reveal": 0.2, "sill": 0.0, "head": 2.05, "number": "D03"}
    door = Opening("door", (1.9, 0), (1, 0), hinge="end", **details)
    survey, pose = Survey((replace(STUDY, openings=(door,)),)), Pose(5, 6, 2)
    for number, suffix in enumerate(suffixes):
        path = tmp_path / f"{number}.{suffix}"
        pf_cad.write(survey, Arrangement((Placement(survey.pieces[0].id, pose, 1),)), path)
        survey = pf_cad.read(path)
        (piece,) = survey.pieces
        (found,) = piece.openings
        assert {key: getattr(found, key) for key in details} == details
        assert min(math.dist(hinge_of(found), corner) for corner in piece.outline) == pytest.approx(
            1, abs=1e-3
        )


def test_inspect_and_the_report_show_a_doors_details(pfcad, tmp_path, out):
    document = drawing([without_doors(STUDY)])
    swing(document.modelspace(), 1, 0.9, 0.9j)
    document.modelspace().add_text("D03", height=0.1, dxfattribs={"insert": (1.3, 0.2)})
    path = saved(document, tmp_path / "a.dxf")
    pfcad("arrange", path, "-o", out, "--solver", "search")
    for text in (pfcad("inspect", path, "--json").stdout, out.with_suffix(".json").read_text()):
        (door,) = json.loads(text)["pieces"][0]["openings"]
        assert (door["number"], door["swing"], door["reveal_m"]) == ("D03", "in", None)
        assert door["ends"][("start", "end").index(door["hinge"])] == pytest.approx([1, 0])


def test_two_rooms_that_each_drew_their_door_keep_it_once_they_are_joined(read, out):
    hall = room("Hall", "hall", (20, -2.2, 24, -0.2), ("door", (21, -0.2), (21.9, -0.2)))
    document = drawing([STUDY, hall])
    for hinge in (1, 21):
        swing(document.modelspace(), hinge, 0.9, 0.9j)
    survey = read(document)
    poses = {"Study": Pose(0, 5), "Hall": Pose(-20, 5)}
    placements = tuple(Placement(piece.id, poses[piece.name], 1) for piece in survey.pieces)
    pf_cad.write(survey, Arrangement(placements), out)
    swings = {p.name: [door.swing for door in p.openings] for p in pf_cad.read(out).pieces}
    assert swings == {"Study": ["in"], "Hall": ["out"]}
