"""Generated plans, survey noise, users' own plans, and the measures."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import connected_components

import pf_cad
from flats import drawing, flat, saved, scatter
from pf_cad import Pose
from pf_cad.geometry import polygon
from pf_cad.geometry.packed import OPEN_PLAN, WINDOW, facing_openings
from pf_cad_training.data.corpus import generate_corpus, pack
from pf_cad_training.data.generator import generate_plan
from pf_cad_training.data.noise import augment, simulate_survey
from pf_cad_training.data.plans import (
    MAX_ROOMS,
    balanced_chances,
    load_plans,
    split,
    split_large_plans,
)
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.evaluation.plans import measure


@pytest.fixture(scope="module")
def corpus():
    return generate_corpus("tests", 150)


def as_line(plan):
    rooms = [
        {
            "type": p.type,
            "outline": p.outline,
            "openings": [{"kind": o.kind, "a": o.start, "b": o.end} for o in p.openings],
        }
        for p in plan
    ]
    return json.dumps({"rooms": rooms})


@pytest.mark.parametrize("seed", range(25))
def test_a_generated_plan_is_a_building(seed):
    plan = generate_plan(str(seed))
    assert plan == generate_plan(str(seed))
    shapes = [polygon(piece) for piece in plan]
    assert all(shape.is_valid and shape.exterior.is_ccw for shape in shapes)
    assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum(), abs=0.03)
    packed = pack([plan])
    rooms = packed.shapes.opening_pieces
    doors = np.zeros((len(plan), len(plan)))
    doors[rooms, rooms[np.arange(len(rooms)) + packed.mates]] = 1
    assert connected_components(doors)[0] == 1


def test_generated_plans_vary(corpus):
    shapes, met = corpus.shapes, np.flatnonzero(corpus.mates)
    walls = abs(shapes.opening_centres[met + corpus.mates[met]] - shapes.opening_centres[met])
    assert corpus.piece_counts.min() <= 4 and corpus.piece_counts.max() >= 15
    assert (walls < 0.01).mean() > 0.1 and (walls > 0.25).mean() > 0.1
    assert {OPEN_PLAN, WINDOW} <= set(shapes.opening_kinds[met])
    assert (abs(np.angle(shapes.edges**4)) > 0.1).any() and (shapes.corner_counts > 6).any()


def test_mates_stay_true_through_mirroring_noise_and_loss(corpus):
    rng = np.random.default_rng(0)
    chosen = corpus.select(rng.integers(len(corpus), size=40))
    conditions = replace(Conditions.named("survey", 40), doors_lost=np.full(40, 0.2))
    noisy = simulate_survey(augment(chosen, rng), conditions, rng)
    doors = [(each.shapes.opening_kinds != WINDOW).sum() for each in (noisy, chosen)]
    assert doors[0] / doors[1] == pytest.approx(0.8, abs=0.05)
    for number in range(len(noisy)):
        plan = noisy.select(np.array([number]))
        met = np.flatnonzero(plan.mates)
        assert np.array_equal(facing_openings(plan.shapes, slack=0.3)[met], met + plan.mates[met])


def test_wall_noise_changes_lengths_and_keeps_angles():
    true = pack([flat()] * 100)
    noisy = simulate_survey(true, Conditions.named("survey", 100), np.random.default_rng(0))
    assert np.angle(noisy.shapes.edges / true.shapes.edges) == pytest.approx(0)
    assert np.std(abs(noisy.shapes.edges) - abs(true.shapes.edges)) == pytest.approx(
        0.02 * 2**0.5, rel=0.1
    )


def test_own_plans_load_alike_from_lines_and_from_drawings(tmp_path):
    (tmp_path / "a.jsonl").write_text(as_line(flat()) + "\r\n\r\n", encoding="utf-8-sig")
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(as_line(flat()).encode()))
    saved(drawing(flat(), 1000, 4), tmp_path / "c.dxf")
    plans = load_plans([tmp_path])
    assert len(plans) == 3
    for plan in plans:
        assert np.allclose(pack([plan]).shapes.corners, pack([flat()]).shapes.corners)
        met = [
            each.shapes.opening_centres[each.mates != 0] for each in map(pack, ([plan], [flat()]))
        ]
        assert np.allclose(*(np.sort(centres.round(6)) for centres in met))
        assert [piece.type for piece in plan] == [piece.type for piece in flat()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "line 2"),
        ('{"rooms": [{}]}', "no 'outline'"),
        ('{"rooms": [{"outline": [[0, 0], [NaN, 0], [1, 1]]}]}', "not two numbers"),
        ('{"rooms": [{"outline": [[0, 0], [4000, 0], [0, 3000]]}]}', "metres"),
        (as_line(scatter(flat())), "do not meet"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(as_line(flat()) + "\n" + line)
    with pytest.raises(pf_cad.InputError, match=f"a.jsonl.*{cause}"):
        load_plans([tmp_path / "a.jsonl"])


def test_a_loose_drawing_is_no_training_plan(plan):
    with pytest.raises(pf_cad.InputError, match="finished plan"):
        load_plans([plan])


def test_large_floors_are_learned_in_parts_and_some_plans_are_held_out():
    large = next(plan for n in range(2000) if len(plan := generate_plan(f"large/{n}")) > MAX_ROOMS)
    learned, held_out = map(split_large_plans, split([large, *[flat()] * 7]))
    assert held_out == [flat()] and len(learned) > 7
    assert max(map(len, learned)) == MAX_ROOMS


def test_measures_forgive_the_frame_and_count_a_misplaced_room():
    turned = tuple(piece.moved(Pose(5, 6, 2)) for piece in flat())
    assert measure(turned, flat()) == pytest.approx((1, 0, 0), abs=1e-6)
    wrong = (*flat()[:4], flat()[4].moved(Pose(x=9.38 / 2)))
    assert measure(wrong, flat()) == pytest.approx((0.8, 128 / 5, 1))


def test_a_large_set_of_plans_does_not_swamp_a_small_one(tmp_path):
    for name, count in ("a", 16), ("b", 1):
        (tmp_path / f"{name}.jsonl").write_text("\n".join([as_line(flat())] * count))
    assert balanced_chances(load_plans([tmp_path])) == pytest.approx([0.05] * 16 + [0.2])
