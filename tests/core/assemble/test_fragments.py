"""Putting broken things together."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, flat
from pf_cad import Constraint, InputError, Pose, Survey
from pf_cad.assemble.fragments import Jigsaw
from pf_cad.assemble.fragments.distance_fields import REACH
from pf_cad.assemble.fragments.score import _measure_gaps
from pf_cad.geometry import as_complex, as_pairs, as_shapes, hull_of, polygon
from pf_cad.limits import MOST_FRAGMENTS
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
from pf_cad_training.data.fragments import cuts
from pf_cad_training.evaluation.fragments import measure_fragments
from shards import case_of, emptiness, fragments, puzzle, right, tiles


def solved(case, **options):
    arrangement = pf_cad.arrange(case.survey, **options)
    return arrangement, right(arrangement.placed(case.survey), case.truth)


@pytest.mark.parametrize("solver", ["diffusion", "search"])
@pytest.mark.parametrize("family", ["crosscut", "voronoi", "cracks"])
def test_each_kind_of_break_is_mended(family, solver):
    arrangement, in_place = solved(case := case_of(puzzle(family)), solver=solver)
    assert in_place.all() and arrangement.status == "sure"
    assert {joint.kind for joint in arrangement.joints} == {"edge"}
    assert len(arrangement.joints) >= len(case.truth) - 1


@pytest.mark.parametrize("size", [1e-3, 1e4])
def test_size_and_place_change_nothing(size):
    usual = pf_cad.arrange(case_of(puzzle(noise=1)).survey)
    case = case_of(puzzle(size=size, noise=1))
    far = Survey(tuple(piece.moved(Pose(5e5, 5e6)) for piece in case.survey.pieces))
    arrangement = pf_cad.arrange(far)
    assert right(arrangement.placed(far), case.truth).all()
    assert arrangement.confidence == pytest.approx(usual.confidence, abs=0.02)


def test_an_edge_may_meet_several_others():
    case = case_of(fragments(*cuts.shatter(np.random.default_rng(5), 7)))
    assert solved(case)[1].all()


def test_the_gap_that_erosion_left_is_kept():
    overlaps, gaps = [], []
    for number in range(5):
        case = case_of(puzzle("crosscut", seed=f"worn/{number}", noise=1))
        arrangement = pf_cad.arrange(case.survey)
        overlaps.append(
            measure_fragments(arrangement.placed(case.survey), case.truth, 0.04).overlap
        )
        gaps.append(np.median([joint.thickness for joint in arrangement.joints]))
    assert np.median(overlaps) > 0.965 and np.median(gaps) > 0.01


def test_the_place_of_a_missing_piece_stays_open():
    whole = puzzle()
    centres = shapely.centroid([polygon(piece) for piece in whole])
    lost = shapely.distance(centres, shapely.multipoints(centres).centroid).argmin()
    assert solved(case_of(whole[:lost] + whole[lost + 1 :]))[1].all()


def test_a_piece_traced_twice_is_laid_on_itself_and_reported():
    whole = puzzle()
    arrangement, in_place = solved(case_of((*whole, replace(whole[2], id="again"))))
    assert in_place.all() and arrangement.status == "review" and "duplicate" in codes(arrangement)


def test_twins_that_complete_the_whole_are_two_pieces():
    twins = [(0, 0), (3, 0), (0, 2)], [(3, 0), (3, 2), (0, 2)]
    rest = [(3, 0), (5.5, 0), (4.7, 2), (3, 2)], [(5.5, 0), (6.1, 0), (6.1, 2), (4.7, 2)]
    survey = case_of(fragments(*map(shapely.Polygon, (*twins, *rest)))).survey
    arrangement = pf_cad.arrange(survey)
    assert "duplicate" not in codes(arrangement) and emptiness(arrangement.placed(survey)) < 1e-4


def test_a_stranger_is_in_doubt_and_spoils_nothing():
    stranger = replace(puzzle("cracks", seed="other")[0], id="stranger")
    case = case_of((*puzzle("cracks"), stranger))
    arrangement, in_place = solved(case)
    own = np.array([piece.id != "stranger" for piece in case.truth])
    assert in_place[own].all() and "stranger" in arrangement.doubts


def test_shapes_that_fit_many_ways_are_not_called_sure():
    arrangement = pf_cad.arrange(case_of(tiles()).survey, alternatives=1)
    assert arrangement.confidence < 0.5 and arrangement.alternatives and arrangement.questions


@pytest.mark.parametrize("noise", [0, 2])
def test_a_finished_whole_is_left_alone(noise):
    arrangement = pf_cad.arrange(Survey(puzzle("cracks", noise=noise)))
    assert {placement.pose for placement in arrangement.placements} == {Pose()}


def test_pinned_pieces_stay_and_the_rest_come_to_them():
    case = case_of(puzzle())
    pieces = (*case.truth[:2], *case.survey.pieces[2:])
    survey = Survey(pieces, constraints=tuple(Constraint("pin", (p.id,)) for p in pieces[:2]))
    for found, true in zip(pf_cad.arrange(survey).placed(survey), case.truth, strict=True):
        assert abs(as_complex(found.outline) - as_complex(true.outline)).max() < 0.01


@pytest.mark.parametrize("kind", ["next to", "not next to"])
def test_hints_about_neighbours_are_met(kind):
    survey = case_of(tiles()).survey
    joined = {(j.first.piece, j.second.piece) for j in pf_cad.arrange(survey).joints}
    ids = [piece.id for piece in survey.pieces]
    pair = next(
        (a, b)
        for n, a in enumerate(ids)
        for b in ids[n + 1 :]
        if ((a, b) in joined) != (kind == "next to")
    )
    joints = pf_cad.arrange(replace(survey, constraints=(Constraint(kind, pair),))).joints
    assert (pair in {(j.first.piece, j.second.piece) for j in joints}) == (kind == "next to")


def test_what_cannot_be_done_is_refused_in_one_line():
    survey = case_of(puzzle()).survey
    with pytest.raises(InputError, match="is a hint for rooms"):
        pf_cad.arrange(replace(survey, constraints=(Constraint("thickness", length=0.1),)))
    with pytest.raises(InputError, match="was trained on rooms"):
        pf_cad.arrange(survey, weights=SHIPPED["room"])
    with pytest.raises(InputError, match="both rooms and fragments"):
        pf_cad.arrange(Survey((*survey.pieces, *flat())))
    with pytest.raises(InputError, match=f"the limit is {MOST_FRAGMENTS}"):
        pf_cad.arrange(Survey(tiles(MOST_FRAGMENTS + 1, 1)))


@pytest.mark.parametrize("family", ["voronoi", "cracks"])
def test_any_input_ends_in_an_arrangement(family):
    pieces = case_of(puzzle(family)).survey.pieces
    speck = replace(pieces[0].scaled(1e-3), id="speck")
    sliver = fragments(shapely.box(0, 0, 9, 1e-3))
    for chosen in (
        pieces[:1],
        pieces[:2],
        (*pieces[:2], speck),
        (pieces[1], speck),
        (*pieces[:3], *sliver),
    ):
        assert len(pf_cad.arrange(Survey(chosen)).placements) == len(chosen)
    assert "time-out" in codes(pf_cad.arrange(Survey(pieces), deadline=0))


def test_a_seed_repeats_and_each_stage_of_the_model_adds():
    case = case_of(puzzle(noise=1))
    assert pf_cad.arrange(case.survey, seed=4) == pf_cad.arrange(case.survey, seed=4)
    raw, snapped = (pf_cad.arrange(case.survey, stop_after=each) for each in ("sample", "snap"))
    assert raw.status == snapped.status == "review"
    assert emptiness(snapped.placed(case.survey)) < emptiness(raw.placed(case.survey))


def test_gaps_agree_with_shapely():
    jigsaw = Jigsaw.of(Survey(puzzle("cracks", noise=2)))
    everyone = np.ones(jigsaw.size, bool)
    gaps = np.full(len(jigsaw.bodies.points), REACH)
    layout = jigsaw.as_drawn(everyone)
    shifts = layout.shifts * 0.9  # so that some overlap
    _measure_gaps(
        jigsaw.bodies,
        jigsaw.fields,
        layout.turns,
        shifts,
        everyone,
        gaps,
        np.zeros((jigsaw.size,) * 2),
    )
    contours = [jigsaw.contour(n) + shifts[n] for n in range(jigsaw.size)]
    others = shapely.polygons([*map(shapely.linearrings, map(as_pairs, contours[1:]))])
    points = as_shapes(contours[0])[:, None]
    signs = np.where(shapely.within(points, others), -1, 1)
    wanted = (shapely.distance(points, shapely.get_exterior_ring(others)) * signs).min(1)
    sunk = (wanted < -0.02) & (wanted > -0.5)
    assert sunk.any() and gaps[: len(points)][sunk] == pytest.approx(wanted[sunk], abs=0.02)


@pytest.mark.parametrize(("family", "least"), [("crosscut", 0.95), ("voronoi", 0.92)])
def test_the_shipped_solver_beats_the_paper_on_noisy_puzzles(pfcad, family, least):
    result = pfcad("evaluate", "--family", family, "--noise", 1, "--count", 12, "--json")
    assert json.loads(result.stdout)["overlap"] > least


def test_a_hull_with_a_doubled_corner_still_has_its_rectangle():
    doubled = [-4.237181520963244 - 0.3890871316030293j, -4.237181520963245 - 0.3890871316030284j]
    hull = hull_of(
        np.array([2.715484151811161 - 4.633405704608707j, *doubled, -4.54 + 0.22j, 2.5 + 7.5j])
    )
    assert len(hull.exterior.coords) == 5 and shapely.oriented_envelope(hull).area >= hull.area
