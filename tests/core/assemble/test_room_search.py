"""The search toolkit."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, flat, misfit, room, scatter
from pf_cad import Constraint, Opening, Piece, Pose, Survey
from pf_cad.assemble import Layout, Puzzle, Scorer, ScoreWeights
from pf_cad.assemble.rooms.config import PROBLEM
from pf_cad.assemble.rooms.terms import Term, with_terms
from pf_cad.geometry import as_pose, polygon
from pf_cad_training.data.generator import generate_plan


def solved(pieces, **options):
    survey = Survey(scatter(pieces))
    arrangement = pf_cad.arrange(survey, solver="search", **options)
    return arrangement, arrangement.placed(survey)


@pytest.mark.parametrize("seed", range(30))
def test_overlap_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)
    pieces = sorted(generate_plan(f"overlap/{seed}"), key=lambda piece: -len(piece.outline))[:2]
    puzzle = Puzzle.of(Survey(tuple(pieces)))
    turns = np.exp(1j * rng.uniform(0, 7, 2))
    shifts = rng.normal(size=4).view(complex)
    contacts = Scorer(puzzle, ScoreWeights.load()).contacts(
        Layout(turns, shifts, np.zeros(2, int), 0.1)
    )
    turns /= puzzle.headings
    poses = map(as_pose, turns, shifts - puzzle.centres * turns)
    shapes = [polygon(piece.moved(pose)) for piece, pose in zip(pieces, poses, strict=True)]
    cores = shapely.buffer(shapes, -PROBLEM.core_margin, join_style="mitre")
    expected = shapely.intersection(*cores).area
    found = (with_terms(contacts, Term.OVERLAP)["value"] ** 2).sum()
    assert found == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("wall", [0, 0.07, 0.18, 0.33])
def test_wall_thickness_is_estimated(wall):
    arrangement, placed = solved(flat(wall))
    assert [joint.kind for joint in arrangement.joints] == ["door"] * 4 + ["wall"] * 3
    assert [joint.thickness for joint in arrangement.joints] == pytest.approx([wall] * 7, abs=0.01)
    assert misfit(placed, flat(wall)) < 0.015


def test_a_misplaced_door_is_reported_and_outvoted_by_the_walls():
    *rest, bath, bedroom = flat()
    slipped = replace(bath, openings=(Opening("door", (6.06, 0.58), (6.06, 1.23)),))
    arrangement, placed = solved([*rest, slipped, bedroom])
    (joint,) = [joint for joint in arrangement.joints if joint.second.piece == "Bath"]
    assert joint.corner_miss == pytest.approx(0.08) and 0.05 < abs(joint.offset) <= 0.08
    assert misfit(placed, flat()) < 0.03


def test_a_door_in_a_slanting_wall_gives_a_slanting_room():
    outline = (0, 0), (5, 0), (5, 2), (2, 4), (0, 4)
    slant = Pose(5, 2, np.arctan2(2, -3))
    door = Opening("door", slant.apply((1, 0)), slant.apply((1.9, 0)))
    annex = room("Annex", "other", (0, -3.1, 3.6, -0.1), ("door", (1, -0.1), (1.9, -0.1)))
    true = [Piece("Main", outline, (door,), name="Main"), annex.moved(slant)]
    survey = Survey(scatter(true), constraints=(Constraint("thickness", length=0.1),))
    assert misfit(pf_cad.arrange(survey, solver="search").placed(survey), true) < 0.01


def test_a_crooked_door_wall_does_not_tilt_its_room():
    *rest, bath, bedroom = flat()
    (x, y), *others = bath.outline
    crooked = replace(bath, outline=((x + 0.04, y), *others))
    _, placed = solved([*rest, crooked, bedroom])
    assert abs(np.subtract(*placed[3].outline[2:])).min() < 0.002


def test_storeys_are_solved_apart_and_do_not_overlap():
    upper = [replace(p, id=f"upper {p.id}", storey="1") for p in scatter(flat(), seed=1)]
    survey = Survey((*scatter(flat()), *upper))
    arrangement = pf_cad.arrange(survey, solver="search")
    placed = arrangement.placed(survey)
    assert max(misfit(placed[:5], flat()), misfit(placed[5:], flat())) < 0.01
    assert not shapely.union_all([*map(polygon, placed[:5])]).intersects(
        shapely.union_all([*map(polygon, placed[5:])])
    )


def test_rooms_that_must_overlap_need_review():
    pieces = [replace(room(name, "other", (0, 0, 3, 3)), group="fixed") for name in "AB"]
    arrangement = pf_cad.arrange(Survey(tuple(pieces)), solver="search")
    assert codes(arrangement) == {"overlap"} and arrangement.status == "review"
