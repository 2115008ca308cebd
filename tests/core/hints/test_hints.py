"""Hints: drawn, written and kept, and what they do to the search."""

import json
import math
from dataclasses import replace

import ezdxf
import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, twins, without_doors
from pf_cad import Constraint, Pose, Survey
from pf_cad.assemble import Puzzle
from pf_cad.hints.ids import corners_of, doors_of, find_door
from pf_cad.hints.notation import as_block
from pf_cad_plugins.solvers.diffusion.proposals import propose
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, load_weights


def hint(path, *tables):
    file = path.with_suffix(".hints.toml")
    file.write_text("".join(f"[[hint]]\n{table}\n" for table in tables), encoding="utf-8")
    return file


def outlines(path):
    return {piece.name: piece.outline for piece in pf_cad.read(path).pieces}


def swapped():
    hall, a, b = twins()
    return hall, a.moved(Pose(3.1)), b.moved(Pose(-3.1))


def middle(opening):
    return tuple(np.mean([opening.start, opening.end], 0))


@pytest.mark.parametrize("solver", ["diffusion", "search"])
@pytest.mark.parametrize(("door", "truth"), [("d2", twins()), ("d1", swapped())])
def test_a_join_settles_twins_either_way(pfcad, doubtful, out, solver, door, truth):
    hint(doubtful, f'join = ["Bed A/d1", "Hall/{door}"]')
    assert pfcad("arrange", doubtful, "-o", out, "--solver", solver).exit_code == 0
    assert misfit(pf_cad.read(out).pieces, truth) < 0.01


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
@pytest.mark.parametrize(("door", "truth"), [(0, twins()), (1, swapped())])
def test_a_drawn_join_binds_follows_its_doors_and_binds_again(pfcad, tmp_path, door, truth, suffix):
    hall, a, _ = loose = scatter(twins())
    document = drawing(loose)
    ends = middle(hall.openings[door]), middle(a.openings[0])
    line = document.modelspace().add_line(*ends, dxfattribs={"layer": "PFCAD-JOIN"})
    first, second = tmp_path / f"1{suffix}", tmp_path / f"2{suffix}"
    assert pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", first).exit_code == 0
    assert pfcad("arrange", first, "-o", second).exit_code == 0
    assert misfit(pf_cad.read(second).pieces, truth) < 0.01 and outlines(first) == outlines(second)
    assert [each.kind for each in pf_cad.read(second).constraints] == ["join"]
    if suffix == ".dxf":
        moved = ezdxf.readfile(second).entitydb[line.dxf.handle].dxf
        assert moved.layer == "PFCAD-JOIN" and moved.start.distance(moved.end) < 1


def test_a_join_drawn_in_an_svg_follows_its_doors(pfcad, doubtful, tmp_path):
    source, out = tmp_path / "a.svg", tmp_path / "out.svg"
    pfcad("convert", doubtful, "-o", source)
    hall, a, _ = scatter(twins())
    (x1, y1), (x2, y2) = np.array([middle(hall.openings[1]), middle(a.openings[0])]) * (100, -100)
    line = f'<g id="PFCAD-JOIN"><line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="red"/></g>'
    source.write_text(source.read_text().replace("</svg>", f"{line}</svg>"))
    assert pfcad("arrange", source, "-o", out).exit_code == 0
    assert misfit(pf_cad.read(out).pieces, swapped()) < 0.01
    assert pfcad("arrange", out, "-o", tmp_path / "again.svg").exit_code == 0


def test_a_hint_on_our_own_output_moves_only_the_rooms_that_must(pfcad, tmp_path, out):
    hall, *bedrooms = twins()
    hall = replace(hall, openings=(*hall.openings, pf_cad.Opening("door", (1, 0), (2.6, 0))))
    living = room("Living", "living", (0, -4, 6.1, -0.1), ("door", (1, -0.1), (2.6, -0.1)))
    pfcad(
        "arrange", saved(drawing(scatter([hall, *bedrooms, living])), tmp_path / "a.dxf"), "-o", out
    )
    (question,) = json.loads(out.with_suffix(".json").read_text())["questions"]
    out.with_suffix(".hints.toml").write_text(question["answers"][1]["hint"])
    second, third = tmp_path / "second.dxf", tmp_path / "third.dxf"
    assert pfcad("arrange", out, "-o", second).exit_code == 0
    before, after = outlines(out), outlines(second)
    assert {name for name in before if before[name] != after[name]} == {"Bed A", "Bed B"}
    assert np.allclose(after["Bed A"], before["Bed B"], atol=0.01)
    assert "CHECK " in out.read_text() and "CHECK " not in second.read_text()

    assert (
        pfcad("arrange", second, "-o", third, "--seed", 5).exit_code == 0
    )  # with no file of hints
    assert outlines(third) == after and len(pf_cad.read(third).constraints) == 1


def test_a_changed_file_replaces_the_hints_that_were_kept_from_it(pfcad, doubtful, out, tmp_path):
    pfcad(
        "arrange", doubtful, "-o", out, "--hints", hint(doubtful, 'join = ["Bed A/d1", "Hall/d2"]')
    )
    changed = hint(doubtful, 'join = ["Bed A/d1", "Hall/d1"]')
    assert pfcad("arrange", out, "-o", tmp_path / "b.dxf", "--hints", changed).exit_code == 0
    assert misfit(pf_cad.read(tmp_path / "b.dxf").pieces, swapped()) < 0.01


def test_ids_are_the_same_before_and_after_in_any_format(pfcad, plan, tmp_path):
    def widths(path):
        pieces = pf_cad.read(path).pieces
        doors = {n: math.dist(d.start, d.end) for p in pieces for n, d in doors_of(p).items()}
        return doors | {
            n: math.dist(c.start, p.outline[0]) for p in pieces for n, c in corners_of(p).items()
        }

    for name in ("out.dxf", "out.svg"):
        pfcad("arrange", plan, "-o", tmp_path / name)
        assert widths(tmp_path / name) == pytest.approx(widths(plan))
    report = json.loads((tmp_path / "out.json").read_text())
    assert {door for joint in report["joints"] for door in joint["doors"]} < widths(plan).keys()


def test_a_hint_typed_in_the_drawing_counts_and_stays(pfcad, tmp_path, out):
    document = drawing(scatter(twins()))
    text = document.modelspace().add_text('join = ["Bed A/d1", "Hall/d1"]')
    text.dxf.layer = "PFCAD-HINT"
    assert pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", out).exit_code == 0
    kept = ezdxf.readfile(out).modelspace().query('*[layer=="PFCAD-HINT"]')
    assert [each.dxf.handle for each in kept] == [text.dxf.handle]


def test_a_pinned_room_stays_exactly(pfcad, plan, out):
    hint(plan, 'pin = "bath"')
    pfcad("arrange", plan, "-o", out)
    assert outlines(out)["Bath"] == outlines(plan)["Bath"]
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def arranged(pieces, tmp_path, *tables):
    source = saved(drawing(scatter(pieces)), tmp_path / "a.dxf")
    hint(source, *tables)
    survey = pf_cad.read(source)
    arrangement = pf_cad.arrange(survey)
    return arrangement, {piece.name: piece for piece in arrangement.placed(survey)}


@pytest.mark.parametrize("kind", ["next_to", "not_next_to"])
@pytest.mark.parametrize("host", ["Kitchen", "Bath"])
def test_neighbours_are_bound(tmp_path, kind, host):
    store = room("Store", "storage", (0, 0, 1.7, 1.88))
    arrangement, placed = arranged([*flat(), store], tmp_path, f'{kind} = ["Store", "{host}"]')
    pairs = [{joint.first.piece, joint.second.piece} for joint in arrangement.joints]
    assert ({placed["Store"].id, placed[host].id} in pairs) == (kind == "next_to")


def test_confirming_a_room_whose_door_was_lost_ends_the_review(pfcad, tmp_path, out):
    hall, *rest = flat()
    source = saved(
        drawing(scatter([replace(hall, openings=hall.openings[:3]), *rest])), tmp_path / "a.dxf"
    )
    assert pfcad("arrange", source, "-o", out).exit_code == 3
    question = json.loads(out.with_suffix(".json").read_text())["questions"][0]
    source.with_suffix(".hints.toml").write_text(question["answers"][0]["hint"])
    assert pfcad("arrange", source, "-o", out).exit_code == 0
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.02


def test_a_door_that_leads_outside_meets_nothing(tmp_path):
    survey = Survey(scatter(twins()))
    door = find_door("Hall/d1", survey)
    arrangement = pf_cad.arrange(
        replace(survey, constraints=(Constraint("outside", ("Hall",), (door,)),))
    )
    assert not any(door in (joint.first, joint.second) for joint in arrangement.joints)


def test_a_walls_thickness_is_taken_as_given(tmp_path):
    pair = flat()[1:3]
    for table in ('thickness = "340 mm"', 'thickness = 0.34\nbetween = ["Living", "Kitchen"]'):
        arrangement, _ = arranged(pair, tmp_path, table)
        assert arrangement.joints[0].thickness == pytest.approx(0.34, abs=0.005)


def test_a_taped_distance_chooses_between_rivals_and_is_reported(pfcad, doubtful, out):
    for truth in (twins(), swapped()):
        length = math.dist(truth[0].outline[0], truth[1].outline[2])
        hint(doubtful, f'distance = {length + 0.01}\nbetween = ["Hall/c1", "Bed A/c3"]')
        assert pfcad("arrange", doubtful, "-o", out).exit_code == 0
        assert misfit(pf_cad.read(out).pieces, truth) < 0.03
        (check,) = json.loads(out.with_suffix(".json").read_text())["hints"]
        assert check["met"] and check["found"] == pytest.approx(length + 0.01, abs=0.005)


def test_a_measured_length_adjusts_our_own_output(pfcad, tmp_path, out):
    pfcad("arrange", saved(drawing(scatter(flat()[1:3])), tmp_path / "a.dxf"), "-o", out)
    hint(out, 'thickness = 0.3\nbetween = ["Living", "Kitchen"]')
    pfcad("arrange", out, "-o", tmp_path / "b.dxf")
    (joint,) = json.loads((tmp_path / "b.json").read_text())["joints"]
    assert joint["thickness"] == pytest.approx(0.3, abs=0.01)
    before, after = outlines(out), outlines(tmp_path / "b.dxf")
    assert sum(before[name] == after[name] for name in before) == 1


def test_a_length_that_no_plan_meets_needs_review(tmp_path):
    table = 'distance = 40\nbetween = ["Hall/c1", "Bath/c1"]'
    arrangement, placed = arranged(flat(), tmp_path, table)
    assert "missed-length" in codes(arrangement) and misfit(placed.values(), flat()) < 0.02


@pytest.mark.parametrize("width", [8.1, 6.2])
def test_an_outer_perimeter_decides_how_rooms_without_doors_lie(tmp_path, width):
    pair = [room(name, "other", (0, 0, 4, 3.05)) for name in ("Room A", "Room B")]
    length = 2 * (width + (3.05 if width > 8 else 4)) + 8 * 0.3
    tables = f"perimeter = {length}\nouter_wall = 0.3", "thickness = 0.1"
    arrangement, placed = arranged(map(without_doors, pair), tmp_path, *tables)
    corners = np.array([corner for piece in placed.values() for corner in piece.outline])
    assert np.ptp(corners, axis=0).max() == pytest.approx(width, abs=0.05)
    assert "missed-length" not in codes(arrangement)


def test_hints_condition_the_sampling():
    survey = Survey(scatter(twins()))
    for name, index in (("Hall/d1", 0), ("Hall/d2", 1)):
        doors = find_door(name, survey), find_door("Bed A/d1", survey)
        hinted = replace(survey, constraints=(Constraint("join", ("Hall", "Bed A"), doors),))
        proposed = propose(
            load_weights(SHIPPED["room"]), Puzzle.of(hinted), np.random.default_rng(0), 4, 6
        )
        assert (proposed.mates[:, 2].argmax(1) == index).all()


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (['pin = "Attic"'], ["hint 1", "no room is called Attic"]),
        (['outside = "Hall/d9"'], ["Hall/d9", "4 doors"]),
        (['join = ["Hall", "Bath"]'], ["Hall is not a door"]),
        (['join = ["Hall/d1", "Hall/d2"]'], ["hint 1", "one room twice"]),
        (
            ['join = ["Hall/d1", "Bath/d1"]', 'outside = "Bath/d1"'],
            ["hint 1", "hint 2", "conflict"],
        ),
        (
            ['join = ["Hall/d1", "Bath/d1"]', 'join = ["Hall/d2", "Bath/d1"]'],
            ["hint 2", "conflict"],
        ),
        (['next_to = ["Hall", "Bath"]', 'not_next_to = ["Bath", "Hall"]'], ["hint 2", "conflict"]),
        (['pin = "Hall"', 'pin = "Bath"', 'next_to = ["Hall", "Bath"]'], ["hint 3", "hint 1"]),
        (
            [
                'join = ["Hall/d2", "Bedroom/d1"]',
                'join = ["Hall/d3", "Living/d1"]',
                'join = ["Living/d2", "Bath/d1"]',
                'next_to = ["Bath", "Kitchen"]',
                'pin = "Kitchen"',
                'pin = "Hall"',
            ],
            ["no plan"],
        ),
        (["thickness = 240"], ["over 0.7 m", '"240 mm"']),
        (['distance = "4.200 mm"\nbetween = ["Hall/c1", "Bath/c1"]'], ["thousands or decimals"]),
        (["thickness = nan"], ["is no length"]),
        (['beside = ["Hall", "Bath"]'], ["exactly one of"]),
        (['pin = "Hall"\ncolour = 3'], ["colour means nothing"]),
        (["pin = Hall"], ["is not TOML"]),
    ],
)
def test_a_bad_hint_gets_one_line_that_names_it(pfcad, plan, out, tables, words):
    hint(plan, *tables)
    result = pfcad("arrange", plan, "-o", out, "--solver", "search")
    assert result.exit_code == 1 and len(result.output.splitlines()) == 1 and not out.exists()
    assert all(word in result.output for word in ["plan.hints.toml", *words])


def test_a_join_that_ends_at_no_door_is_named(pfcad, tmp_path, out):
    document = drawing(flat())
    line = document.modelspace().add_line((6, 0.8), (30, 30), dxfattribs={"layer": "PFCAD-JOIN"})
    result = pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", out)
    assert result.exit_code == 1
    assert f"line {line.dxf.handle} on PFCAD-JOIN ends at (30.00, 30.00)" in result.output


def test_a_file_as_people_save_it_reads_the_same(plan):
    clean = hint(plan, 'next_to = ["Hall", "Bath"]', "thickness = 0.24")
    expected = pf_cad.read(plan).constraints
    untidy = '[[Hint]]\r\n"Next to" = ["HALL ", "bath"]\r\n[[hint]]\r\nTHICKNESS = "24,0 CM"\r\n'
    clean.write_bytes(untidy.encode("utf-8-sig"))
    survey = pf_cad.read(plan)
    assert survey.constraints == expected
    clean.write_text("\n".join(as_block(each, survey) for each in expected))
    assert pf_cad.read(plan).constraints == expected


def test_evaluate_gives_true_joins_and_answers_questions(pfcad, tmp_path):
    truth = saved(drawing(twins()), tmp_path / "truth.dxf")

    def figures(hints):
        return json.loads(pfcad("evaluate", truth, "--hints", hints, "--json").stdout)

    joins, suggested = figures("joins"), figures("suggested")
    assert (joins["solved"], joins["hints"]) == (1, 2)
    assert suggested["solved"] == 1 and suggested["hints"] >= 1
