"""The network adjustment: walls, accuracy, the next measurement, and blunders."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter
from houses import ground_floor, longhouse
from pf_cad import Constraint, Opening, PfcadError, Pose, Span, Survey
from pf_cad.assemble.network import config
from pf_cad.assemble.network.frame import Frame
from pf_cad.assemble.network.model import ModelBuilder
from pf_cad.assemble.network.sampler import Part, inverse, normal_equations, sample
from pf_cad.geometry import as_complex
from pf_cad_training.data.generator import generate_plan
from pf_cad_training.evaluation.plans import evaluate_plan, summarise_plans


def arranged(rooms, *hints, **options):
    survey = Survey(rooms, constraints=hints)
    return survey, pf_cad.arrange(survey, **options)


def tape(rooms, length):
    """From the first corner of the longhouse to its last, along the front."""
    spans = (Span(rooms[n].id, *[rooms[n].outline[c]] * 2) for n, c in ((0, 0), (3, 1)))
    return Constraint("distance", ("A", "D"), tuple(spans), length)


def sources(plan):
    return {joint.thickness_from for joint in plan.joints}


def test_the_solution_and_covariance_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    crooked = [replace(p, outline=tuple(map(tuple, rng.normal(p.outline, 0.01)))) for p in flat()]
    one, other = np.array([(a, b) for a in range(5) for b in range(a) for _ in range(3)]).T
    points = rng.normal(4, 2, (len(one), 2)) @ [1, 1j]
    ways, sigmas = np.exp(2j * np.pi * rng.random(len(one))), rng.uniform(0.002, 0.01, len(one))
    values = rng.normal(0, 0.002, len(one))
    builder = ModelBuilder()
    frame = Frame(crooked, np.arange(5), np.zeros(5, int), builder)
    terms = [*frame.terms(one, points, -ways), *frame.terms(other, points, ways)]
    builder.observe([config.known_to(sigma) for sigma in sigmas], values, terms)
    builder.observe(config.known_to(1), np.zeros(2), [(np.arange(2), 1)])
    model = builder.build()
    posterior = sample(model, [Part.of(model, np.arange(builder.size), True)], 2, rng)

    def residuals(unknowns):  # with true rotations, where the network is linearised
        poses = frame.motions(np.r_[0, 0, unknowns])
        near, far = (
            as_complex([poses[n].apply((z.real, z.imag)) for n, z in zip(ns, points, strict=True)])
            for ns in (one, other)
        )
        return (values + ((far - near) / ways).real) / sigmas

    fit = least_squares(residuals, np.zeros(12), xtol=1e-14, ftol=1e-14, gtol=1e-14)
    assert abs(fit.x).max() > 5e-4
    assert posterior.solutions[-1, 2:] == pytest.approx(fit.x, abs=1e-5)
    state = normal_equations(model, model.starts, posterior.sigmas[-1], model.counts)
    wanted = np.linalg.inv(fit.jac.T @ fit.jac).diagonal()
    assert inverse(state.matrix).diagonal()[2:] == pytest.approx(wanted, rel=0.02)


def test_the_sampler_finds_the_exact_chance_of_a_case_in_one_block_or_two(monkeypatch):
    exact = config.NETWORK._replace(temperature=1.0)
    monkeypatch.setattr("pf_cad.assemble.network.sampler.NETWORK", exact)
    builder, both = ModelBuilder(), np.arange(2)
    builder.observe(config.known_to(0.1), np.zeros(2), [(both, 1)])
    mixture = config.Prior("", (config.Case(0.5, 0.05), config.Case(0.5, 0.5)), firmness=1e6)
    builder.observe(mixture, np.array([0.2]), [(both[:1], 1), (both[1:], -1)])
    model = builder.build()
    variances = 0.02 + np.array([0.05, 0.5]) ** 2
    densities = np.exp(-(0.2**2) / variances / 2) / variances**0.5
    for blocks in ([both], [both[:1], both[1:]]):
        parts = [Part.of(model, each, not n) for n, each in enumerate(blocks)]
        chosen = sample(model, parts, 2000, np.random.default_rng(0)).chosen[:, -1]
        share = np.mean(chosen == model.design.first_case[-2])
        assert share == pytest.approx(densities[0] / densities.sum(), abs=0.05)


def test_walls_that_nothing_shows_are_assumed_and_the_asked_measurement_settles_them():
    truth = longhouse()
    survey, plan = arranged(scatter(truth))
    assert plan.status == "review" and "inaccurate" in codes(plan) and sources(plan) == {"assumed"}
    assert max(each.accuracy for each in plan.placements) > 0.3
    asked, length = plan.questions[0].answers[0].hint, 0.6
    if asked.kind == "distance":
        true = Survey(truth)
        ends = [
            true.piece(span.piece).outline[survey.piece(span.piece).outline.index(span.start)]
            for span in asked.spans
        ]
        length = float(abs(np.diff(as_complex(ends))[0]))
    _, plan = arranged(survey.pieces, replace(asked, length=length))
    assert misfit(plan.placed(survey), truth) < 0.03


@pytest.mark.parametrize("wall", [0.12, 0.6, 0.7])
def test_a_tape_moves_assumed_walls_as_far_as_it_needs_to(wall):
    rooms = scatter(longhouse(wall))
    survey, plan = arranged(rooms, tape(rooms, 14.3 + 3 * wall))
    assert misfit(plan.placed(survey), longhouse(wall)) < 0.03
    assert plan.status == "sure" and sources(plan) == {"derived"}


def test_a_perimeter_moves_assumed_walls():
    hint = Constraint("perimeter", length=2 * (16.1 + 4.9) + 8 * 0.6, outer_wall=0.6)
    survey, plan = arranged(scatter(longhouse()), hint)
    assert misfit(plan.placed(survey), longhouse()) < 0.06 and "missed-length" not in codes(plan)


def test_reveals_measure_the_walls():
    survey, plan = arranged(scatter(longhouse(reveal=0.6)))
    assert misfit(plan.placed(survey), longhouse()) < 0.005
    assert plan.status == "sure" and sources(plan) == {"measured"}


def test_drawn_far_faces_measure_a_wall_that_has_no_door(read):
    document = drawing([room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.8, 0)))])
    document.modelspace().add_line((4.45, 0), (4.45, 3), dxfattribs={"layer": "WALLS"})
    (wall,) = read(document).pieces[0].walls
    assert (wall.start[0], wall.thickness) == pytest.approx((4, 0.45))


def test_a_loop_of_rooms_derives_walls_and_the_survey_shows_its_own_errors():
    survey, plan = arranged(scatter(ground_floor()))
    assert plan.status == "sure" and "derived" in sources(plan)
    assert misfit(plan.placed(survey), ground_floor()) < 0.01
    assert plan.errors.walls < 0.01 and max(each.accuracy for each in plan.placements) < 0.08
    _, rough = arranged(survey.pieces, survey_error=0.05)
    assert rough.errors.walls > 0.03 and min(each.accuracy for each in rough.placements) > 0.06


def test_an_extension_stands_behind_the_finished_plans_outer_wall():
    finished = [replace(each, group="old") for each in flat()]
    door = Opening("door", (9.44, 6), (9.44, 6.95), reveal=0.42)
    finished[-1] = replace(finished[-1], openings=(*finished[-1].openings, door))
    new = room("Den", "office", (9.86, 4, 13, 7.44), ("door", (9.86, 6), (9.86, 6.95)))
    survey, plan = arranged((*finished, *scatter([new], origin=(40, 0))))
    assert misfit(plan.placed(survey), (*finished, new)) < 0.01 and sources(plan) == {"measured"}
    assert {(each.pose, each.accuracy) for each in plan.placements[:-1]} == {(Pose(), 0)}


def test_lengths_that_contradict_each_other_are_named():
    rooms = scatter(longhouse(reveal=0.6))
    _, plan = arranged(rooms, tape(rooms, 15.2))
    (note,) = (note for note in plan.notes if note.code == "contradiction")
    assert note.review and "15.2" in note.message and "0.60 m" in note.message


@pytest.mark.parametrize(("depth", "words"), [(4.7, "too short"), (5.3, "too long")])
def test_a_wrong_length_is_named_and_moves_no_other_room(depth, words):
    survey, plan = arranged(scatter(ground_floor(depth)))
    (note,) = (note for note in plan.notes if note.code == "blunder")
    assert note.review and note.pieces[0] == "Lounge"
    assert f"{depth:.2f} m" in note.message and f"300 mm {words}" in note.message
    assert misfit(plan.placed(survey), ground_floor(depth)) < 0.03


def test_a_misplaced_door_is_named():
    rooms = list(ground_floor())
    rooms[3] = replace(rooms[3], openings=(Opening("door", (6.2, 0.5), (6.2, 1.3)),))
    survey, plan = arranged(scatter(rooms))
    (note,) = (note for note in plan.notes if note.code == "blunder")
    assert "Study/d1" in note.message and "300 mm" in note.message
    assert misfit(plan.placed(survey), rooms) < 0.03


def test_a_mirrored_room_is_flagged():
    rooms = list(ground_floor())
    rooms[1] = room("Lounge", "living", (0, 0, 4, 5), ("door", (4, 3.4), (4, 4.6)))
    _, plan = arranged(scatter(rooms))
    assert [note.pieces for note in plan.notes if note.code == "mirrored"] == [("Lounge",)]


def test_stated_accuracies_hold_on_generated_surveys():
    plans = (generate_plan(f"accuracy/{number}") for number in range(24))
    results = [evaluate_plan(plan, n, 0, "laser", "none", {}) for n, plan in enumerate(plans)]
    figures = summarise_plans(results)
    assert 0.85 <= figures["within_accuracy"] < 1 and figures["blunder_notes"] < 0.1, figures


def test_the_tolerance_decides_and_the_doubt_lasts(pfcad, tmp_path, out):
    source, again = saved(drawing(scatter(longhouse())), tmp_path / "a.dxf"), tmp_path / "again.dxf"
    assert pfcad("arrange", source, "-o", out).exit_code == 3
    report = json.loads(out.with_suffix(".json").read_text())
    assert {joint["thickness_from"] for joint in report["joints"]} == {"assumed"}
    assert out.with_suffix(".html").read_text().count('<path class="assumed"') >= 3
    assert pfcad("convert", out, "-o", again).exit_code == 3
    assert pfcad("arrange", out, "-o", again).exit_code == 3
    assert pfcad("arrange", out, "-o", again, "--tolerance", 1.5).exit_code == 0
    pieces = json.loads(again.with_suffix(".json").read_text())["pieces"]
    assert [p["accuracy_m"] for p in pieces] == [p["accuracy_m"] for p in report["pieces"]]
    assert all(piece["pose"] == {"x": 0, "y": 0, "angle": 0} for piece in pieces)


@pytest.mark.parametrize("options", [{"tolerance": 0}, {"tolerance": 150}, {"survey_error": 5}])
def test_lengths_that_cannot_be_metres_are_refused(options):
    with pytest.raises(PfcadError, match="number of metres"):
        arranged(flat(), **options)
