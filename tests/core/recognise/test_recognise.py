"""What is read from a drawing."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, inside, misfit, room, saved, scatter, summary, without_doors
from pf_cad import Arrangement, Placement, Pose
from pf_cad.geometry import polygon
from pf_cad.model import METRES_PER_UNIT
from pf_cad.profile import Profile
from pf_cad.recognise.vocabulary import Vocabulary, storey_in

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
    room_type, layer_role = Vocabulary(Profile()).room_type, Vocabulary(Profile()).role
    names = {
        "Master Bath": "bathroom",
        "KÜCHE": "kitchen",
        "Schlafzimmer 2": "bedroom",
        "Bedlam": None,
    }
    assert {name: room_type(name) for name in names} == names
    layers = {"Indoor": None, "A-AREA-IDEN": "annotation", "Furniture": "contents"}
    assert {name: layer_role(name) for name in layers} == layers


def test_a_name_is_not_a_measurement(read):
    document = drawing([replace(STUDY, name="12.0 m2")])
    document.modelspace().add_mtext(r"{\fArial|b1;K\U+00FCche}\PH=2.60", {"insert": (1, 1)})
    (piece,) = read(document).pieces
    assert (piece.name, piece.type) == ("Küche", "kitchen")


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


@pytest.mark.parametrize("header", [1, 4, 0])
def test_a_door_arc_shows_that_a_room_is_in_metres(read, header):
    document = drawing(
        [replace(without_doors(STUDY), name="")], units=header, layers={"ROOMS": "0"}
    )
    document.modelspace().add_arc((1, 0), 0.9, 0, 90, dxfattribs={"layer": "DOORS"})
    survey = read(document)
    assert survey.sources[0].units == "m" and len(survey.pieces[0].openings) == 1
    assert "a door is 0.90 m wide" in survey.notes[0].message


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


def test_a_profile_maps_an_offices_layers_names_and_units(read, tmp_path):
    layers = {"ROOMS": "Z20-a", "DOORS": "Z31", "WINDOWS": "Z32"}
    document = drawing(scatter([replace(STUDY, name="Snug"), flat()[1]]), 100, 4, layers=layers)
    (profile := tmp_path / "office.toml").write_text(
        'version = 1\n[layers]\nroom = "z20*"\ndoor = ["Z31"]\nwindow = ["Z32"]\n'
        '[rooms]\nliving = ["snug"]\n[units]\ncm = ["*.dxf"]\n'
    )
    survey = read(document, profile=profile)
    assert summary(survey.pieces) == summary(
        [replace(STUDY, name="Snug", type="living"), flat()[1]]
    )
    assert survey.sources[0].units_reason == "cm was given"
    for content, cause in [
        ("[layers]\ndoors = []", "doors means nothing"),
        ("version = 2", "upgrade"),
        ("[", "not TOML"),
    ]:
        profile.write_text(content)
        with pytest.raises(pf_cad.InputError, match=f"office.toml.*{cause}"):
            read(document, profile=profile)


def test_a_switched_off_room_layer_is_still_read(read):
    document = drawing(scatter(flat()))
    document.layers.add("ROOMS").off()
    assert summary(read(document).pieces) == summary(flat())


def test_the_files_name_names_a_lone_room(tmp_path):
    (piece,) = pf_cad.read(saved(drawing([replace(STUDY, name="")]), tmp_path / "Küche.dxf")).pieces
    assert (piece.name, piece.type) == ("Küche", "kitchen")


def test_storeys_have_numbers_in_any_language():
    names = {"GROUND FLOOR": "0", "EG_Räume": "0", "2. OG": "2", "Level 03": "3", "1er étage": "1"}
    names |= {
        "Piano primo": "1",
        "Planta baja": "0",
        "Floor": None,
        "Floor 12.5 m2": None,
        "Bedroom 2": None,
    }
    assert {name: storey_in(name) for name in names} == names


@pytest.mark.parametrize("told_by", ["layers", "titles", "files"])
def test_storeys_are_never_joined(tmp_path, told_by):
    lower = scatter(flat())
    upper = scatter(flat(), 1, origin=(0, 0 if told_by != "titles" else 300))
    if told_by == "layers":
        parts = ("ROOMS", "DOORS", "WINDOWS", "NAMES")
        document = drawing(lower, layers={part: f"Ground floor {part}" for part in parts})
        drawing(upper, layers={part: f"First floor {part}" for part in parts}, document=document)
    elif told_by == "titles":
        document = drawing(lower + upper)
        document.modelspace().add_text("Ground floor").set_placement((40, -15))
        document.modelspace().add_text("First floor").set_placement((40, 285))
    else:
        document = drawing(lower)
        saved(drawing(upper), tmp_path / "house_1st_floor.dxf")
    saved(document, tmp_path / "house_ground_floor.dxf")
    survey = pf_cad.read(tmp_path)
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure"
    for storey in "01":
        assert misfit([p for p in arrangement.placed(survey) if p.storey == storey], flat()) < 0.01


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


@pytest.mark.parametrize("layer", ["ROOMS", "0"])
def test_a_fan_shaped_hall_is_not_taken_for_a_door_when_choosing_units(read, layer):
    document = drawing(scatter(flat(), origin=(60, 0)), layers={"ROOMS": layer})
    fan = [(0, 0, 0), (32, 0, math.tan(math.pi / 8)), (0, 32, 0)]
    document.modelspace().add_lwpolyline(fan, "xyb", close=True, dxfattribs={"layer": layer})
    document.modelspace().add_line((3, 0), (4, 0), {"layer": "DOORS"})
    survey = read(document)
    assert (survey.sources[0].units, len(survey.pieces)) == ("m", 6)
