"""magicplan's Plan Exchange XML."""

from dataclasses import replace

import pytest

import pf_cad
from flats import flat, misfit, scatter
from pf_cad import InputError
from pf_cad_training.data.instruments import magicplan
from surveys import areas, assert_alike, doubts, ell, misfit_to_flat, written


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
    assert misfit_to_flat(pf_cad.arrange(survey, solver="search").placed(survey)) < 0.05


def test_a_snapped_plan_without_doors_is_left_alone(tmp_path):
    rooms = [replace(room, openings=()) for room in flat()]
    survey = pf_cad.read(written(tmp_path / "a.xml", magicplan(rooms)))
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure" and misfit(arrangement.placed(survey), survey.pieces) < 1e-9


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<project/>", "is not a magicplan export"),
        ("<plan><floor/></plan>", "holds no rooms"),
        ("<plan><floor><floorRoom><point/></floorRoom></floor></plan>", "has no snappedX"),
    ],
)
def test_bad_files_get_one_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"a.xml: .*{cause}"):
        pf_cad.read(written(tmp_path / "a.xml", content))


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


def test_a_door_keeps_its_heights_and_whether_it_slides(tmp_path):
    values = '<values><value key="wallItemHeight">2.1</value></values>'
    text = magicplan([replace(ell(), openings=())])
    text = text.replace('"radiator"/>', f'"doorsliding">{values}</symbolInstance>')
    (door,) = pf_cad.read(written(tmp_path / "a.xml", text)).pieces[0].openings
    assert (door.swing, door.sill, door.head) == ("slides", 0, 2.1)
