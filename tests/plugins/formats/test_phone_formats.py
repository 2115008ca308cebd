"""RoomPlan and magicplan."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, flat, misfit, scatter
from pf_cad import InputError, Pose
from pf_cad.geometry import polygon
from pf_cad.recognise.known import piece_of
from surveys import areas, assert_alike, doubts, edges, ell, magicplan, roomplan, surface, written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_captured_room_is_not_mirrored(tmp_path, encoding):
    room = ell().moved(Pose(1, -2, 0.7))
    (tmp_path / "a.JSON").write_text(json.dumps(roomplan(room)), encoding)
    survey = pf_cad.read(tmp_path / "a.JSON")
    assert_alike(*survey.pieces, room)
    assert (survey.pieces[0].type, survey.pieces[0].storey, survey.notes) == ("kitchen", None, ())


def test_one_capture_of_a_flat_gives_its_rooms_as_one_body(tmp_path):
    rooms = flat(wall=0)
    survey = pf_cad.read(written(tmp_path / "a.json", roomplan(*rooms)))
    assert len(survey.pieces) == 5 and len({piece.group for piece in survey.pieces}) == 1
    for room in rooms:
        assert_alike(
            max(survey.pieces, key=lambda p: polygon(p).intersection(polygon(room)).area), room
        )


@pytest.mark.parametrize("has_floor", [True, False])
def test_a_side_that_only_the_floor_closes_is_marked(tmp_path, has_floor):
    capture = roomplan(ell())
    capture["walls"][5] = surface(0 + 1j, 0j)  # of 4 m
    capture["windows"], capture["floors"] = [], capture["floors"] * has_floor
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert polygon(survey.pieces[0]).area == pytest.approx(17, abs=0.01)
    assert [(n.code, n.review) for n in survey.notes] == [("unclosed", True)]
    assert "3.0 m of its outline" in survey.notes[0].message


def test_walls_that_miss_stubs_and_furniture(tmp_path, pfcad, out):
    capture = roomplan(ell())
    capture["walls"][0] = surface(0.04 + 0j, 4.95 + 0j)
    capture["walls"].append(surface(2 + 4j, 2 + 3j))
    capture["objects"] = [surface(1 + 2j, 2 + 2j) | {"dimensions": [1, 0.7, 0.6]}]
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert_alike(*survey.pieces, ell())
    assert len(survey.pieces[0].entities) == 2
    assert pfcad("convert", tmp_path / "a.json", "-o", out).exit_code == 0
    assert out.read_text().count("PFCAD-CONTENTS") == 3  # with the layer's own entry


def test_a_curved_wall_is_drawn_and_doubted(tmp_path):
    capture = roomplan(replace(ell(), openings=()))
    angle = math.degrees(math.asin(2.5 / 6.5))
    angles = {
        k: {"value": 90 + s * angle, "unit": {"symbol": "°"}}
        for k, s in (("startAngle", -1), ("endAngle", 1))
    }
    capture["walls"][0]["curve"] = {"center": [0, -6], "radius": 6.5, **angles}
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert polygon(survey.pieces[0]).area == pytest.approx(17 + 1.68, abs=0.02)
    assert codes(survey) == {"curved-wall"}


def test_a_structure_of_loose_rooms_is_arranged_by_storey(tmp_path):
    rooms = [roomplan(piece, labels=[piece.name]) for piece in scatter(flat())]
    upstairs = roomplan(ell(), labels=["livingRoom"]) | {"story": 1}
    survey = pf_cad.read(written(tmp_path / "a.json", {"rooms": [*rooms, upstairs]}))
    *ground, upper = pf_cad.arrange(survey, solver="search").placed(survey)
    assert (upper.name, upper.storey, ground[0].storey) == ("Living room", "1", "0")
    assert shapes_misfit(ground) < 0.05


def shapes_misfit(pieces):
    centres = {p.name: polygon(p).centroid for p in pieces}
    true = {p.name: polygon(p).centroid for p in flat()}
    return max(
        abs(centres[a].distance(centres[b]) - true[a].distance(true[b])) for a in true for b in true
    )


@pytest.mark.parametrize("inner", [True, False])
def test_magicplan_gives_inner_faces_and_no_radiator_for_a_door(tmp_path, inner):
    survey = pf_cad.read(written(tmp_path / "a.xml", magicplan(flat(), inner=inner)))
    for found, room in zip(survey.pieces, flat(), strict=True):
        assert_alike(found, room)
        assert (found.name, found.type, found.height, found.group) == (
            room.name,
            room.type,
            2.6,
            "1",
        )
    (fittings,) = (entry for entry in survey.account if entry.fate != "used")
    assert (fittings.fate, len(fittings.items)) == ("ignored", 5)


def test_magicplan_rooms_that_were_never_assembled_are_loose(tmp_path):
    reply = {"data": {"plan_detail": {"magicplan_format_xml": magicplan(scatter(flat()))}}}
    survey = pf_cad.read(written(tmp_path / "a.json", reply))
    assert shapes_misfit(pf_cad.arrange(survey, solver="search").placed(survey)) < 0.05


def test_a_snapped_plan_without_doors_is_left_alone(tmp_path):
    rooms = [replace(room, openings=()) for room in flat()]
    survey = pf_cad.read(written(tmp_path / "a.xml", magicplan(rooms)))
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure" and misfit(arrangement.placed(survey), survey.pieces) < 1e-9


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", {"name": "a package"}, "is not GeoJSON, or a magicplan export, or a RoomPlan"),
        ("a.json", {"coreModel": "", "walls": []}, "enclose no room"),
        ("a.json", {"coreModel": "", "walls": [{}]}, "is not a RoomPlan capture"),
        ("a.json", {"coreModel": "", "walls": [surface(0j, complex(math.inf))]}, "NaN"),
        ("a.json", {"coreModel": "", "walls": [0] * 30_000}, "over 20000 surfaces"),
        ("a.xml", "<project/>", "is not a magicplan export"),
        ("a.xml", "<plan><floor/></plan>", "holds no rooms"),
        ("a.xml", "<plan><floor><floorRoom><point/></floorRoom></floor></plan>", "has no snappedX"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_bad_files_get_one_line(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        pf_cad.read(written(tmp_path / name, content))


def lifted(capture, rise):
    capture = json.loads(json.dumps(capture))
    for each in (each for key in ("walls", "doors", "windows", "floors") for each in capture[key]):
        each["transform"][13] += rise
    for section in capture["sections"]:
        section["center"][1] += rise
    return capture


@pytest.mark.parametrize("as_structure", [True, False])
def test_rooms_at_two_heights_are_two_storeys(tmp_path, as_structure):
    lower, upper = roomplan(ell()), lifted(roomplan(flat()[1], labels=["bedroom"]), 2.9)
    merged = {key: v + upper[key] if isinstance(v, list) else v for key, v in lower.items()}
    content = {"rooms": [lower, upper]} if as_structure else merged
    survey = pf_cad.read(written(tmp_path / "a.json", content))
    for found, wanted in zip(survey.pieces, (ell(), flat()[1]), strict=True):
        assert_alike(found, wanted)
    assert [(p.storey, p.name) for p in survey.pieces] == [("0", "Kitchen"), ("1", "Bedroom")]
    assert [piece.elevation for piece in survey.pieces] == pytest.approx([-1.5, 1.4])
    assert not doubts(survey)


def test_a_serving_hatch_is_no_way_through(tmp_path):
    capture = roomplan(replace(ell(), openings=()))
    capture["openings"] = [surface(1 + 0j, 2 + 0j, 0.6, -0.1), surface(3 + 0j, 4 + 0j, 2, -0.5)]
    (piece,) = pf_cad.read(written(tmp_path / "a.json", capture)).pieces
    assert [opening.kind for opening in piece.openings] == ["window", "opening"]


def test_a_curve_without_a_centre_spans_its_wall(tmp_path):
    capture = roomplan(replace(ell(), openings=()))
    half = math.asin(2.5 / 6.5)
    angles = {"startAngle": math.pi / 2 - half, "endAngle": math.pi / 2 + half}
    capture["walls"][0]["curve"] = {"radius": 6.5, **angles}
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert polygon(survey.pieces[0]).area == pytest.approx(17 + 1.68, abs=0.02)
    assert doubts(survey) == {"curved-wall"}


@pytest.mark.parametrize("seed", range(12))
def test_walls_that_miss_by_a_hair_leave_no_speck(tmp_path, seed):
    """As single precision leaves them."""
    rng, room = np.random.default_rng(seed), ell().moved(Pose(-7, 2, seed))
    capture = roomplan(room)
    capture["walls"] = [
        surface(*edge + rng.normal(0, 1e-7, (2, 2)) @ [1, 1j]) for edge in edges(room)
    ]
    assert_alike(*pf_cad.read(written(tmp_path / "a.json", capture)).pieces, room)


def test_a_speck_in_an_outline_is_no_hole():
    speck = (1, 1), (1 + 1e-7, 1), (1, 1 + 1e-7)
    assert piece_of("1", shapely.Polygon(ell().outline, [speck])).holes == ()


@pytest.mark.parametrize("count", [1, 5])
def test_a_structure_s_room_that_touches_no_other_stays(tmp_path, count):
    rooms = [*flat()[:count], ell().moved(Pose(12, 0))]
    survey = pf_cad.read(written(tmp_path / "a.json", {"rooms": list(map(roomplan, rooms))}))
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure" and arrangement.placed(survey) == survey.pieces


def test_a_structure_s_rooms_in_a_heap_are_loose(tmp_path):
    rooms = [room.moved(Pose(-room.outline[0][0], -room.outline[0][1])) for room in flat()]
    survey = pf_cad.read(written(tmp_path / "a.json", {"rooms": list(map(roomplan, rooms))}))
    assert {piece.group for piece in survey.pieces} == {None}


@pytest.mark.parametrize(
    ("key", "more", "item"),
    [
        ("walls", [surface(5 + 0j, 9 + 0j), surface(9 + 0j, 9 + 2.5j)], "wall 7"),
        ("windows", [surface(8 + 0j, 9 + 0j)], "window 2"),
        ("doors", [surface(3 + 0j, 4 + 0j) | {"story": 1}], "door 2"),
        ("sections", [{"label": "bedroom", "center": [20, 0, 0]}], "section 2"),
    ],
)
def test_what_is_in_no_room_of_a_capture_is_questioned(tmp_path, key, more, item):
    capture = roomplan(ell())
    capture[key] += more
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert areas(survey) == [17] and any(n.review and item in n.message for n in survey.notes)


@pytest.mark.parametrize(
    ("symbol", "sizes", "kinds", "review"),
    [
        ("thermostat", (), [], set()),
        ("custom-7", (1.0, 0.6), [], set()),
        ("outdoorlight", (), [], set()),
        ("wallopening", (1.0, 0.6), ["window"], set()),
        ("wallopening", (0, 2.1), ["opening"], set()),
        ("doorsliding", (0.05, 2), ["door"], set()),
        ("custom-7", (0, 2), ["door"], {"stray-door"}),
    ],
)
def test_a_wall_item_is_a_door_by_its_symbol_and_its_sizes(tmp_path, symbol, sizes, kinds, review):
    keys = "wallItemDistanceToFloor", "wallItemHeight"
    values = "".join(f'<value key="{k}">{v}</value>' for k, v in zip(keys, sizes, strict=False))
    text = magicplan([replace(ell(), openings=())]).replace(
        '"radiator"/>', f'"{symbol}"><values>{values}</values></symbolInstance>'
    )
    survey = pf_cad.read(written(tmp_path / "a.xml", text))
    assert ([each.kind for each in survey.pieces[0].openings], doubts(survey)) == (kinds, review)


@pytest.mark.parametrize(
    ("element", "code"),
    [
        ('<floorRoom x="20" y="0">{}</floorRoom>', "not-a-room"),
        ("<wall>{}</wall>", "unexplained"),
    ],
)
def test_a_crossed_room_or_an_unknown_outline_is_questioned(tmp_path, element, code):
    points = "".join(f'<point snappedX="{x}" snappedY="{y}"/>' for x, y in ("00", "43", "40", "03"))
    text = magicplan([ell()]).replace("</floor>", element.format(points) + "</floor>", 1)
    survey = pf_cad.read(written(tmp_path / "a.xml", text))
    assert (areas(survey), doubts(survey)) == ([17], {code})


@pytest.mark.parametrize(("area", "review"), [(17, set()), (16, {"unclosed"})])
def test_a_room_is_checked_against_the_area_that_magicplan_states(tmp_path, area, review):
    text = magicplan([ell()], inner=False).replace("<floorRoom ", f'<floorRoom area="{area}" ')
    assert doubts(pf_cad.read(written(tmp_path / "a.xml", text))) == review
