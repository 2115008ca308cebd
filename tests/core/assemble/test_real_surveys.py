"""Surveys as they really are: doors with one side, captures that overlap, and several buildings."""

from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, flat, misfit, room, scatter
from layouts import in_place
from pf_cad import Constraint, Opening, Pose, Survey
from pf_cad.assemble import Puzzle
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.rooms.adjust import adjust
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.builder import Builder
from pf_cad.assemble.rooms.clues.hypothesis import Guidance
from pf_cad.assemble.rooms.terms import Term, with_terms
from pf_cad.geometry import polygon
from pf_cad.hints.notation import as_lines, from_table
from pf_cad.hooks import Budget

SOLVERS = pytest.mark.parametrize("solver", ["diffusion", "search"])


def doors_once():
    hall, living, *rest = flat()
    living = replace(living, openings=living.openings[::2])
    return replace(hall, openings=hall.openings[:1]), living, *rest


def test_doors_that_are_drawn_once_are_joints():
    survey = Survey(scatter(doors_once()))
    arrangement = pf_cad.arrange(survey)
    assert Puzzle.of(survey).setting == "once" and Puzzle.of(Survey(flat())).setting == "home"
    assert misfit(arrangement.placed(survey), doors_once()) < 0.05
    assert any("(once)" in note.message for note in arrangement.notes)
    assert not {"blocked-door", "by-walls", "parked"} & set(codes(arrangement))
    sides = [(j.first, j.second) for j in arrangement.joints]
    through = {(a.piece, b.piece) for s in sides for a, b in (s, s[::-1]) if a.opening is not None}
    assert through == {("Kitchen", "Living"), *((r, "Hall") for r in ("Living", "Bath", "Bedroom"))}


def test_a_room_whose_doors_have_one_side_is_put_back_in_its_gap():
    scorer, truth = in_place(doors_once())
    beam, rng = Beam(scorer, 0.12, True, ()), np.random.default_rng(0)
    for body in range(2, 5):
        start = truth.only(np.arange(5) != body)
        layouts = beam.complete(start, 8, rng, 0.0, lambda: False, Guidance())
        assert min(abs(layout.shifts - truth.shifts).max() for layout in layouts) < 0.05


def test_two_halves_that_no_door_joins_are_joined_by_their_walls():
    hall, living, *rest = flat()
    hall = replace(hall, openings=hall.openings[:1] + hall.openings[2:])
    truth = hall, replace(living, openings=living.openings[:1] + living.openings[2:]), *rest
    scorer, layout = in_place(truth)
    half = np.isin([piece.id for piece in truth], ["Living", "Kitchen"])
    apart = layout.moved(half, 1j, 30)
    builder = Builder(scorer, np.random.default_rng(0), Budget())
    joined = [each for _ in range(4) for each in builder.rejoined(apart)]
    assert LayoutSet(scorer.puzzle, [layout, *joined]).agreement(0)[1:].all(1).any()


def captured_twice():
    """The flat, whose hall was captured from both ends. Each capture has the bedroom's door."""
    hall, *rest = flat()
    front, living, bath, bedroom = hall.openings
    south = room("South", "hall", (4.06, 0.06, 5.94, 3.6))
    north = room("North", "hall", (4.06, 2.3, 5.94, 4.94))
    return (
        replace(south, openings=(front, bath, bedroom), unmeasured_edges=(2,)),
        replace(north, openings=(living, bedroom), unmeasured_edges=(0,)),
        *rest,
    )


def test_two_captures_of_one_hall_are_laid_over_each_other():
    survey = Survey(scatter(captured_twice()))
    assert misfit(pf_cad.arrange(survey).placed(survey), captured_twice()) < 0.05


def test_only_captures_with_unmeasured_edges_may_overlap():
    closed = [replace(piece, unmeasured_edges=()) for piece in captured_twice()]
    marked, unmarked = (
        set(scorer.contacts(layout)["term"])
        for scorer, layout in map(in_place, (captured_twice(), closed))
    )
    as_captures = {Term.OVERLAP_OF_CAPTURES, Term.SAME_WALL, Term.SAME_DOOR}
    assert as_captures <= marked and Term.OVERLAP not in marked
    assert Term.OVERLAP in unmarked and not as_captures & unmarked


def test_a_real_wall_on_the_floor_of_another_capture_is_an_overlap():
    south, north, *_ = captured_twice()
    scorer, layout = in_place([south, replace(north, unmeasured_edges=(2,))])
    terms = set(scorer.contacts(layout)["term"])
    assert Term.OVERLAP in terms and not terms & {Term.OVERLAP_OF_CAPTURES, Term.SAME_DOOR}


def test_an_unmeasured_edge_is_exposed_unless_a_room_lies_behind_it():
    def exposed(pieces):
        scorer, layout = in_place(pieces)
        return with_terms(scorer.evidence(layout), Term.EXPOSED_GUESS)["amount"].sum()

    south, north, *_ = captured_twice()
    assert exposed([south, north]) == 0
    assert exposed([south, north.moved(Pose(0, 3))]) == pytest.approx(2 * 1.88)


def test_a_boundary_that_nobody_recorded_joins_two_unmeasured_edges():
    hall, living, kitchen, *rest = flat()
    dining = room("Dining", "dining", (0.06, 7.44, 5.94, 10.6), ("window", (1, 10.6), (4, 10.6)))
    kitchen, dining = (
        replace(kitchen, unmeasured_edges=(2,)),
        replace(dining, unmeasured_edges=(0,)),
    )
    truth = hall, living, kitchen, dining, *rest
    survey = Survey(scatter(truth))
    assert misfit(pf_cad.arrange(survey).placed(survey), truth) < 0.13


def test_a_room_that_states_a_large_error_gives_way_in_the_adjustment():
    def disturbance(error):
        *rest, _ = flat()
        door = Opening("door", (6.06, 2.68), (6.06, 3.53))
        wrong = room("Bedroom", "bedroom", (6.06, 2.06, 9.5, 7.5))
        scorer, layout = in_place([*rest, replace(wrong, openings=(door,), error=error)])
        moves = (adjust(scorer, layout).shifts - layout.shifts)[:4]
        return abs(moves - moves.mean()).max()

    assert disturbance(0.09) < 0.6 * disturbance(None)


def cottage():
    return (
        room(
            "Porch", "hall", (0, 0, 1.5, 3.1),
            ("door", (0.2, 0), (1.3, 0)), ("door", (1.5, 0.3), (1.5, 1.05)),
        ),
        room(
            "Parlour", "living", (1.62, 0, 6.9, 3.1),
            ("door", (1.62, 0.3), (1.62, 1.05)), ("door", (4.1, 3.1), (5.3, 3.1)),
            ("window", (3, 0), (5, 0)), ("window", (6.9, 1), (6.9, 2)),
        ),
        room(
            "Scullery", "kitchen", (3.3, 3.22, 6.9, 5.9),
            ("door", (4.1, 3.22), (5.3, 3.22)), ("door", (3.3, 5.2), (3.3, 5.75)),
            ("window", (4, 5.9), (6, 5.9)), ("window", (6.9, 4), (6.9, 5)),
        ),
        room(
            "Wash", "bathroom", (0, 3.22, 3.18, 5.9),
            ("door", (3.18, 5.2), (3.18, 5.75)), ("window", (0, 4), (0, 5)),
            ("window", (1, 5.9), (2, 5.9)),
        ),
    )  # fmt: skip


def flat_hint(pieces):
    return Constraint("flat", tuple(piece.id for piece in pieces))


@SOLVERS
def test_two_buildings_are_each_arranged_and_lie_apart(solver):
    hints = flat_hint(flat()), flat_hint(cottage())
    survey = Survey(scatter([*flat(), *cottage()]), constraints=hints)
    arrangement = pf_cad.arrange(survey, solver=solver)
    placed = arrangement.placed(survey)
    assert misfit(placed[:5], flat()) < 0.02 and misfit(placed[5:], cottage()) < 0.2
    assert 1.9 < min(polygon(a).distance(polygon(b)) for a in placed[:5] for b in placed[5:]) < 10
    assert "separate-building" in codes(arrangement) and "parked" not in codes(arrangement)
    assert min(each.confidence for each in arrangement.placements) > 0.5
    assert arrangement.status == "review"


def test_flat_hints_keep_like_flats_apart():
    flats = [[replace(p, id=n + p.id, name="") for p in flat()] for n in "AB"]
    rooms = [room for pair in zip(flats[0], flats[1][::-1], strict=True) for room in pair]
    arrangement = pf_cad.arrange(Survey(scatter(rooms), constraints=tuple(map(flat_hint, flats))))
    doors = [j.first.piece[0] + j.second.piece[0] for j in arrangement.joints if j.kind == "door"]
    assert sorted(doors) == ["AA"] * 4 + ["BB"] * 4


def test_a_flat_hint_is_read_written_and_checked():
    survey = Survey(flat())
    hint = from_table({"Flat": ["Hall", "Bath", "Living"]}, survey)
    assert as_lines(hint, survey) == ['flat = ["Hall", "Bath", "Living"]']
    with pytest.raises(pf_cad.InputError, match="flat needs 2 ids"):
        from_table({"flat": "Hall"}, survey)
    with pytest.raises(pf_cad.PfcadError, match="conflict"):
        pf_cad.arrange(replace(survey, constraints=(hint, Constraint("flat", ("Hall", "Kitchen")))))
