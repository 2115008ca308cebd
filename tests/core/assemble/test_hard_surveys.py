"""Lost doors, no doors, strangers, duplicates and large floors."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, twins, without_doors
from pf_cad import Opening, Piece, Pose, Survey
from pf_cad.assemble import Layout, Puzzle, Scorer, ScoreWeights, Search
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.geometry import polygon
from pf_cad.hooks import Budget
from pf_cad_training.data.generator import generate_floor
from pf_cad_training.evaluation.plans import measure

SOLVERS = pytest.mark.parametrize("solver", ["diffusion", "search"])


def arranged(pieces, **options):
    survey = Survey(scatter(pieces))
    arrangement = pf_cad.arrange(survey, **options)
    return arrangement, arrangement.placed(survey)


def named_in(arrangement, code):
    return {piece for note in arrangement.notes if note.code == code for piece in note.pieces}


def out_of_place(placed, truth):
    """How many rooms are wrong. A plain rectangle is the same when turned by a half."""
    return round((1 - measure(tuple(placed), tuple(truth)).rooms_right) * len(truth))


@SOLVERS
@pytest.mark.parametrize("lost_in", ["Hall", "Bedroom", "both"])
def test_a_room_whose_door_was_lost_is_placed_by_its_walls(solver, lost_in):
    hall, *rest, bedroom = flat()
    if lost_in != "Bedroom":
        hall = replace(hall, openings=hall.openings[:3])
    if lost_in != "Hall":
        bedroom = replace(bedroom, openings=bedroom.openings[1:])
    truth = hall, *rest, bedroom
    arrangement, placed = arranged(truth, solver=solver)
    assert misfit(placed, truth) < 0.05
    assert named_in(arrangement, "by-walls") == {"Bedroom"} and arrangement.status == "review"
    pairs = {(j.first.piece, j.second.piece) for j in arrangement.joints if j.kind == "wall"}
    assert ("Hall", "Bedroom") in pairs


def interlocking():
    """Three rooms with no openings, whose steps fit in one way only."""
    living = (0, 0), (8, 0), (8, 3), (5.5, 3), (5.5, 4.2), (2, 4.2), (2, 6), (0, 6)
    bedroom = (5.62, 3.12), (8, 3.12), (8, 7.5), (4, 7.5), (4, 4.32), (5.62, 4.32)
    kitchen = (2.12, 4.32), (3.88, 4.32), (3.88, 7.5), (0, 7.5), (0, 6.12), (2.12, 6.12)
    outlines = {"living": living, "bedroom": bedroom, "kitchen": kitchen}
    return [Piece(kind, outline, name=kind, type=kind) for kind, outline in outlines.items()]


@SOLVERS
def test_a_survey_without_doors_is_assembled_and_needs_review(solver):
    arrangement, placed = arranged(interlocking(), solver=solver)
    assert misfit(placed, interlocking()) < 0.05
    assert arrangement.status == "review" and "by-walls" in codes(arrangement)


def test_a_finished_plan_without_doors_is_left_alone(pfcad, tmp_path, out):
    finished = saved(
        drawing([p.moved(Pose(angle=0.3)) for p in map(without_doors, flat())]), tmp_path / "a.dxf"
    )
    assert "look joined already" in pfcad("arrange", finished, "-o", out).output
    assert [p.outline for p in pf_cad.read(out).pieces] == [
        p.outline for p in pf_cad.read(finished).pieces
    ]


def test_a_window_is_not_put_against_another_room():
    hall, *rest, bedroom = flat()
    hall = replace(hall, openings=hall.openings[:3])
    for side, x in (("east", 9.44), ("west", 6.06)):
        glazed = replace(bedroom, openings=(Opening("window", (x, 3), (x, 5)),))
        placed = arranged([hall, *rest, glazed])[1]
        window = shapely.LineString([placed[4].openings[0].start, placed[4].openings[0].end])
        assert min(window.distance(polygon(piece)) for piece in placed[:4]) > 1, side


def test_a_balcony_without_doors_is_found_by_its_window():
    hall, living, *rest = flat()
    living = replace(
        living, openings=(*living.openings[:2], Opening("window", (0.06, 1), (0.06, 3.8)))
    )
    balcony = room("Balcony", "balcony", (-1.7, 0.6, -0.2, 4.1), ("window", (-0.2, 1), (-0.2, 3.8)))
    truth = hall, living, *rest, balcony
    assert misfit(arranged(truth)[1], truth) < 0.15


def test_a_void_between_rooms_is_left_open():
    hall, living, kitchen, bath, bedroom = flat()
    shorter = room("Bedroom", "bedroom", (6.06, 2.5, 9.44, 7.44))  # a duct lies beside the bath
    truth = hall, living, kitchen, bath, replace(shorter, openings=bedroom.openings)
    assert misfit(arranged(truth)[1], truth) < 0.05


def test_a_stranger_with_a_door_that_fits_nowhere_is_doubted_and_harms_no_other():
    shed = room("Shed", "other", (0, 0, 2.7, 2.95), ("door", (0.2, 0), (2.3, 0)))
    arrangement, placed = arranged([*flat(), shed])
    assert arrangement.doubts.keys() == {"Shed"} and arrangement.placements[-1].confidence < 0.4
    assert misfit(placed[:5], flat()) < 0.02


def test_a_room_from_another_building_is_parked_and_named():
    arrangement, placed = arranged([*flat(), room("Shed", "other", (0, 0, 2.7, 2.95))])
    assert named_in(arrangement, "parked") == {"Shed"} and arrangement.status == "review"
    assert arrangement.placements[-1].confidence == 0 and misfit(placed[:5], flat()) < 0.02
    assert min(polygon(placed[5]).distance(polygon(piece)) for piece in placed[:5]) > 1.9


def test_a_room_scanned_twice_is_parked_and_named():
    hall, *rest = flat()
    hall = replace(hall, openings=hall.openings[1:])  # a front door would offer it a place
    arrangement, placed = arranged([hall, *rest, replace(rest[3], id="again")])
    assert named_in(arrangement, "duplicate") == {"Bedroom", "again"}
    assert named_in(arrangement, "parked") == {"again"} and misfit(placed[:5], flat()) < 0.02


def test_a_shed_beside_a_finished_plan_stays_where_it_is():
    house = [replace(piece, group="house") for piece in flat()]
    survey = Survey((*house, room("Shed", "other", (20, 0, 22.7, 2.95))))
    assert {placement.pose for placement in pf_cad.arrange(survey).placements} == {Pose()}


def test_a_large_floor_is_mostly_right():
    truth = generate_floor("large", 40)
    arrangement, placed = arranged(truth)
    assert len(truth) > 30 and out_of_place(placed, truth) < len(truth) / 4
    assert "model-skipped" not in codes(arrangement)


def test_work_grows_with_the_rooms_and_easy_plans_stop_early():
    def share_of_budget(pieces):
        scorer = Scorer(Puzzle.of(Survey(scatter(pieces))), ScoreWeights.load())
        search = Search(scorer, np.random.default_rng(0), Budget(effort=0.5))
        search.run()
        return search.work / search.max_work

    assert share_of_budget(flat()) < 0.5
    assert share_of_budget(generate_floor("budget", 60)) < 1.5


@pytest.mark.parametrize(
    ("pieces", "effort", "is_rebuilt"), [(flat(), 1, False), (flat(), 2, True), (twins(), 1, True)]
)
def test_only_a_plain_home_at_the_usual_effort_goes_without_rebuilding(pieces, effort, is_rebuilt):
    scorer, shares = Scorer(Puzzle.of(Survey(scatter(pieces))), ScoreWeights.load()), []
    Search(scorer, np.random.default_rng(0), Budget(effort=effort, on_progress=shares.append)).run()
    assert bool(shares) == is_rebuilt


def test_layouts_are_alike_if_only_a_symmetric_room_is_turned():
    puzzle = Puzzle.of(Survey((*flat()[:4], without_doors(flat()[4]))))
    true = Layout(puzzle.headings, puzzle.centres, np.zeros(5, int), 0.12)
    changes = [np.ones(5), [1, 1, 1, 1, -1], [1, 1, 1, -1, 1], [1, 1, 1, 1, 1j]]
    layouts = [Layout(true.turns * c * 1j, true.shifts * 1j + 9, *true[2:]) for c in changes]
    agreed = LayoutSet(puzzle, [true, *layouts]).agreement(0)[1:]
    assert [np.flatnonzero(~row).tolist() for row in agreed] == [[], [], [3], [4]]


def test_a_room_with_a_door_opposite_its_window_is_not_symmetric():
    def symmetry(kind):
        porch = room(
            "Porch", "other", (0, 0, 3, 2), ("door", (1, 0), (2, 0)), (kind, (1, 2), (2, 2))
        )
        return Puzzle.of(Survey((*flat(), porch))).bodies.symmetry[-1]

    assert (symmetry("door"), symmetry("window")) == (2, 1)
