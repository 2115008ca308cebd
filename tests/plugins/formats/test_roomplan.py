"""Apple RoomPlan's captures."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, flat, scatter
from pf_cad import InputError, Pose
from pf_cad.geometry import polygon
from pf_cad_training.data.instruments import edges, roomplan, surface
from surveys import areas, assert_alike, doubts, ell, misfit_to_flat, written


def lifted(capture, rise):
    capture = json.loads(json.dumps(capture))
    for each in (each for key in ("walls", "doors", "windows", "floors") for each in capture[key]):
        each["transform"][13] += rise
    for section in capture["sections"]:
        section["center"][1] += rise
    return capture


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_captured_room_is_not_mirrored(tmp_path, encoding):
    room = ell().moved(Pose(1, -2, 0.7))
    (tmp_path / "a.JSON").write_text(json.dumps(roomplan(room)), encoding)
    survey = pf_cad.read(tmp_path / "a.JSON")
    assert_alike(*survey.pieces, room)
    assert (survey.pieces[0].type, survey.pieces[0].storey, survey.notes) == ("kitchen", None, ())


def test_a_sliver_of_an_opening_is_noted_and_raises_no_doubt(tmp_path):
    capture = roomplan(ell()) | {"openings": [surface(0, 0.03)]}
    survey = pf_cad.read(written(tmp_path / "a.json", capture))
    assert_alike(*survey.pieces, ell())
    assert "ignored" in codes(survey) and not doubts(survey)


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
    capture["windows"] = []
    if not has_floor:
        capture["floors"] = []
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
    assert misfit_to_flat(ground) < 0.05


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


@pytest.mark.parametrize("count", [1, 5])
def test_a_structure_s_room_that_touches_no_other_stays(tmp_path, count):
    rooms = [*flat()[:count], ell().moved(Pose(12, 0))]
    survey = pf_cad.read(written(tmp_path / "a.json", {"rooms": list(map(roomplan, rooms))}))
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure" and arrangement.placed(survey) == survey.pieces


def test_a_structure_s_rooms_in_a_pile_are_loose(tmp_path):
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
    ("content", "cause"),
    [
        ({"name": "a package"}, "is not GeoJSON, or a magicplan export, or a RoomPlan"),
        ({"coreModel": "", "walls": []}, "enclose no room"),
        ({"coreModel": "", "walls": [{}]}, "is not a RoomPlan capture"),
        ({"coreModel": "", "walls": [surface(0j, complex(math.inf))]}, "NaN"),
        ({"coreModel": "", "walls": [0] * 30_000}, "over 20000 surfaces"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_bad_files_get_one_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"a.json: .*{cause}"):
        pf_cad.read(written(tmp_path / "a.json", content))


def test_openings_keep_their_heights_above_the_floor(tmp_path):
    capture = roomplan(ell())  # whose floor is at -1.5
    capture["doors"] = [surface(0.6 + 0j, 1.5 + 0j, height=2, middle_height=-0.5)]
    capture["windows"] = [surface(1.6j, 3.2j, height=1.2, middle_height=0)]
    (piece,) = pf_cad.read(written(tmp_path / "a.json", lifted(capture, 0.7))).pieces
    assert {(each.sill, each.head) for each in piece.openings} == {(0, 2), (0.9, 2.1)}
