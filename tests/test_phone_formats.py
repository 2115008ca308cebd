"""RoomPlan and magicplan."""

import json
import math
from dataclasses import replace

import pytest

import pf_cad
from flats import codes, flat, misfit, scatter
from pf_cad import InputError, Pose
from pf_cad.geometry import polygon
from surveys import assert_alike, ell, magicplan, roomplan, surface, written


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
    assert [note.message for note in survey.notes] == ["symbols that are not read: 5 radiator"]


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
