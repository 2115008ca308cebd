"""Storeys: their order, how they stack, and how outputs show them."""

import json
from dataclasses import replace

import ezdxf
import pytest
import trimesh

import pf_cad
from flats import codes, drawing, misfit, room, saved, scatter
from houses import first_floor, ground_floor, longhouse, on_storeys
from pf_cad import Constraint, HintError, Pose, Survey
from pf_cad.geometry import polygon
from pf_cad.stacking.order import storeys_in_order
from pf_cad_training.data.generator import generate_house
from pf_cad_training.evaluation.storeys import evaluate_floors, evaluate_house, summarise_stacks

HOUSE = on_storeys(ground_floor(), first_floor())
STAIR = ((0.5, 0.5), (1.5, 0.5), (1.5, 3), (0.5, 3))


def in_building(survey, plan):
    poses = {storey.name: storey.pose for storey in plan.storeys}
    return [each.moved(poses[each.storey]) for each in plan.placed(survey)]


def plain_house(stairs=()):
    """Two storeys of one room each, which would stack as well after a half turn."""
    rooms = (replace(room(name, "other", (0, 0, 8, 5)), stairs=stairs) for name in ("Shop", "Loft"))
    return on_storeys(*([each] for each in rooms))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "house").mkdir()
    for number, each in enumerate(HOUSE):
        name = f"{'FF' if each.storey == '1' else 'GF'}_{each.name}.dxf"
        saved(drawing(scatter([each], number)), tmp_path / "house" / name)
    return tmp_path / "house"


@pytest.mark.parametrize("seed", range(3))
def test_storeys_stack_and_are_drawn_side_by_side_the_same_way_up(seed):
    survey = Survey(scatter(HOUSE[::-1], seed))
    plan = pf_cad.arrange(survey, north=20 * seed)
    assert plan.status == "sure" and misfit(in_building(survey, plan), HOUSE) < 0.02
    assert [storey.name for storey in plan.storeys] == ["0", "1"]
    assert [storey.pose.angle for storey in plan.storeys] == pytest.approx([0, 0], abs=1e-9)
    boxes = [(each.storey, polygon(each).bounds) for each in pf_cad.arrange(survey).placed(survey)]
    assert max(b[2] for s, b in boxes if s == "0") < min(b[0] for s, b in boxes if s == "1")


def test_a_house_that_stacks_two_ways_asks_and_the_answer_settles_it():
    survey = Survey(scatter(plain_house()))
    plan = pf_cad.arrange(survey)
    assert "stacking" in codes(plan) and plan.storeys[1].confidence < 0.6
    (question,) = plan.questions
    found = []
    for answer in question.answers[:2]:
        settled = pf_cad.arrange(replace(survey, constraints=(answer.hint,)))
        assert settled.status == "sure"
        found.append(misfit(in_building(survey, settled), plain_house()))
    assert min(found) < 0.01 < 1 < max(found)


def test_a_stair_settles_how_storeys_stack():
    survey = Survey(scatter(plain_house((STAIR,))))
    plan = pf_cad.arrange(survey)
    assert plan.status == "sure" and misfit(in_building(survey, plan), plain_house()) < 0.01


def test_treads_are_read_as_a_stair_and_a_few_lines_are_not(read):
    for treads, flights in ((10, 1), (3, 0)):
        document = drawing([room("Hall", "hall", (0, 0, 3, 5), ("door", (1, 0), (1.8, 0)))])
        for step in range(treads):
            document.modelspace().add_line((0.1, 1 + step / 4), (1, 1 + step / 4))
        assert len(read(document).pieces[0].stairs) == flights


def test_walls_measured_downstairs_inform_those_above():
    upstairs = [replace(p, id=f"{p.id}1", name=f"{p.id}1") for p in longhouse()]
    truth = on_storeys(longhouse(reveal=0.6), upstairs)
    hint = Constraint("above", ("A1", "A"))
    survey = Survey(scatter(truth), constraints=(hint,))
    assert misfit(in_building(survey, pf_cad.arrange(survey)), truth) < 0.03


def test_the_storey_below_decides_between_layouts_above():
    doors = [("door", (x, 2), (x + 0.8, 2)) for x in (0.5, 4.6)]
    hall = room("Landing", "hall", (0, 0, 8.1, 2), *doors)
    bedrooms = [
        room(name, "bedroom", (x, 2.1, x + 4, top), ("door", (x + 0.5, 2.1), (x + 1.3, 2.1)))
        for name, x, top in (("Deep", 0, 8), ("Shallow", 4.1, 5))
    ]
    shop = replace(hall, id="Shop", name="Shop", type="other", openings=())
    shop = replace(shop, outline=((0, 0), (8.1, 0), (8.1, 5), (4, 5), (4, 8), (0, 8)))
    truth = on_storeys([shop], [hall, *bedrooms])
    survey = Survey(scatter(truth))
    alone = pf_cad.arrange(survey.part(survey.pieces[1:]))
    plan = pf_cad.arrange(survey)
    assert misfit(in_building(survey, plan), truth) < 0.05
    assert plan.confidence > alone.confidence + 0.1


def test_a_hint_must_name_the_upper_room_first():
    survey = Survey(scatter(HOUSE), constraints=(Constraint("above", ("Hall", "Landing")),))
    with pytest.raises(HintError, match="just below"):
        pf_cad.arrange(survey)


def test_order_and_elevations_come_from_heights_or_else_from_names():
    rooms = [replace(HOUSE[0], storey=name) for name in ("attic", "10", "2", "Ground floor", "-1")]
    found = storeys_in_order(rooms)
    assert [each.name for each in found] == ["-1", "Ground floor", "2", "10", "attic"]
    assert [each.elevation for each in found[:3]] == pytest.approx([-2.8, 0, 2.8])
    assert not found[0].is_elevation_measured
    measured = [replace(HOUSE[0], storey=n, elevation=z) for n, z in (("A", 13.1), ("B", 10))]
    found = [(s.name, s.elevation, s.is_elevation_measured) for s in storeys_in_order(measured)]
    assert found == [("B", 10, True), ("A", 13.1, True)]


def test_storeys_that_share_a_frame_stay_as_they_are():
    finished = tuple(replace(each, group=each.storey) for each in HOUSE)
    plan = pf_cad.arrange(Survey(finished))
    assert {each.pose for each in (*plan.placements, *plan.storeys)} == {Pose()}
    assert plan.status == "sure"


def test_outputs_title_the_storeys_and_stack_them_again(pfcad, folder, out, tmp_path):
    assert pfcad("arrange", folder, "-o", out).exit_code == 0
    first = json.loads(out.with_suffix(".json").read_text())["storeys"]
    assert [(each["name"], each["elevation_m"]) for each in first] == [("0", 0), ("1", 2.8)]
    again = tmp_path / "again.dxf"
    assert pfcad("arrange", out, "-o", again).exit_code == 0
    titles = ezdxf.readfile(again).query('*[layer=="PFCAD-TITLES"]')
    assert [each.plain_text() for each in titles] == ["Ground floor", "Floor 1"]
    report = json.loads(again.with_suffix(".json").read_text())
    assert all(piece["pose"] == {"x": 0, "y": 0, "angle": 0} for piece in report["pieces"])
    assert report["storeys"][1]["pose"]["x"] == pytest.approx(first[1]["pose"]["x"], abs=0.02)
    assert pfcad("convert", out, "-o", tmp_path / "house.glb").exit_code == 0
    across, height, along = trimesh.load(tmp_path / "house.glb").extents
    assert (*sorted((across, along)), height) == pytest.approx((9, 9.6, 5.35), abs=0.05)


def test_generated_houses_are_measured():
    houses = [generate_house(f"test/{number}") for number in range(10)]
    assert {len(house) for house in houses} == {2, 3}
    right = summarise_stacks([evaluate_floors(h, n, 0, {}) for n, h in enumerate(houses)])
    assert right["pairs_stacked"] > 0.8 and right["pairs_sure_and_wrong"] == 0
    surveyed = summarise_stacks([evaluate_house(h, 0, 0, {}, "survey") for h in houses[:4]])
    assert surveyed["rooms_right"] > 0.9 and surveyed["sure_and_wrong"] == 0
