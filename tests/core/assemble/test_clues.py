"""Clues settle what shapes leave open, and meaningless ones do no harm."""

import math
from dataclasses import replace

import ezdxf
import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, twins
from pf_cad import Constraint, PfcadError, Pose, Survey
from pf_cad.assemble import Clues, Puzzle
from pf_cad.assemble.rooms.clues import IN_WORDS
from pf_cad.geometry import polygon
from pf_cad.model import Earlier
from pf_cad_plugins.common.options import CLUE_NAMES

SOLVERS = pytest.mark.parametrize("solver", ["diffusion", "search"])


def offices(count=5):
    """A store, a corridor, and like offices on both its sides, in the order of a walk."""
    length = 3.1 * count - 0.1
    sides = [(3.1 * n, -4.1, -0.1, 0.0, 0.4) for n in range(count)]
    sides += [(3.1 * n, 2.1, 2.1, 2.0, 1.8) for n in reversed(range(count))]
    rooms, doors = [], []
    for left, bottom, wall, face, offset in sides:
        start, end = left + offset, left + offset + 0.8
        door = "door", (start, wall), (end, wall)
        rooms.append(room("", "other", (left, bottom, left + 3, bottom + 4), door))
        doors.append(("door", (start, face), (end, face)))
    store = room("", "storage", (-2.1, 0, -0.1, 2), ("door", (-0.1, 0.3), (-0.1, 1.5)))
    corridor = room("", "hall", (0, 0, length, 2), ("door", (0, 0.3), (0, 1.5)), *doors)
    pieces = store, corridor, *rooms
    return [replace(p, id=f"r{'abcdefghijklmnop'[n]}") for n, p in enumerate(pieces)]


def laid_out(pieces, turn=lambda rng: 0.0, spread=None, seed=0):
    """The pieces in a shuffled row or, given a `spread`, pulled apart by it and a little out."""
    rng, loose = np.random.default_rng(seed), []
    for piece, slot in zip(pieces, rng.permutation(len(pieces)), strict=True):
        centre = np.array(polygon(piece).centroid.coords[0])
        place = spread * (centre + rng.normal(0, 0.4, 2)) if spread else (25.0 * slot, 0.0)
        loose.append(piece.moved(Pose(*-centre).then(Pose(*place, turn(rng)))))
    return loose


def solved(loose, truth, **options):
    """The arrangement, and its worst error. The survey's order says nothing."""
    survey = Survey(tuple(sorted(loose, key=lambda piece: hash(piece.outline))))
    arrangement = pf_cad.arrange(survey, **options)
    placed, true = (
        [replace(p, name=p.id) for p in each] for each in (arrangement.placed(survey), truth)
    )
    return arrangement, misfit(placed, true)


def used(arrangement):
    said = "".join(note.message for note in arrangement.notes if note.code == "clues")
    return {name for name in IN_WORDS if f"({name})" in said}


def with_doors(pieces, *details):
    """The twins, with these details on the hall's two doors and then on each bedroom's."""
    rest = iter(details)
    return [
        replace(p, openings=tuple(replace(o, **next(rest)) for o in p.openings)) for p in pieces
    ]


@SOLVERS
@pytest.mark.parametrize("spread", [1.3, 2.5])
def test_a_sketch_tells_like_offices_apart(solver, spread):
    loose = laid_out(offices(), lambda rng: rng.normal(0, 0.06), spread)
    arrangement, error = solved(loose, offices(), solver=solver)
    assert error < 0.05 and {"headings", "places"} <= used(arrangement)
    blind, error = solved(loose, offices(), solver=solver, ignore_clues="all")
    assert error > 2 and blind.status == "review" and "clues" not in codes(blind)


def test_a_sketch_assembles_rooms_without_doors():
    truth = [replace(piece, openings=()) for piece in flat()]
    assert solved(laid_out(truth, spread=2), truth)[1] < 0.15


@pytest.mark.parametrize("sigma", [0, 8])
def test_headings_put_each_office_on_its_own_side(sigma):
    loose = laid_out(offices(), lambda rng: 0.6 * bool(sigma) + math.radians(rng.normal(0, sigma)))
    arrangement = pf_cad.arrange(Survey(tuple(loose)))
    turns = np.exp(1j * np.array([each.pose.angle for each in arrangement.placements]))
    assert (turns / turns[1]).real.min() > 0.7 and used(arrangement) == {"headings"}


@SOLVERS
@pytest.mark.parametrize("hand", [1, -1])
def test_numbers_in_walking_order_place_like_offices(solver, hand):
    store, corridor, *rooms = offices()
    walk = store, corridor, *rooms[::hand]
    truth = [replace(piece, name=f"G.{number:02}") for number, piece in enumerate(walk, 1)]
    arrangement, error = solved(laid_out(truth), truth, solver=solver)
    assert error < 0.05 and used(arrangement) == {"headings", "numbers"}


@pytest.mark.parametrize(
    ("clue", "details"),
    [
        ("marks", [{"number": mark} for mark in ("D01", "D02", "d-1", "D 2")]),
        ("swings", [{"swing": swing} for swing in ("in", "out", "out", "in")]),
        ("reveals", [{"reveal": depth} for depth in (0.1, 0.25, 0.11, 0.24)]),
        ("heights", [{"head": height} for height in (2.0, 2.3, 2.02, 2.27)]),
        (
            "hinges",
            [{"hinge": end, "swing": way} for way in ("out", "in") for end in ("start", "end")],
        ),
    ],
)
def test_what_was_recorded_of_a_door_tells_twins_apart(clue, details):
    truth = list(with_doors(twins(), *details))
    if clue == "reveals":  # the second bedroom's wall is as thick as its reveals say
        truth[2] = truth[2].moved(Pose(y=0.145))
    for seed in range(4):
        arrangement, error = solved(scatter(truth, seed), truth, seed=seed)
        assert error < 0.05 and clue in used(arrangement)


def test_a_hinge_is_the_same_jamb_whichever_way_a_door_was_drawn():
    hinges = [{"hinge": end, "swing": way} for way in ("out", "in") for end in ("start", "end")]
    hall, *bedrooms = truth = with_doors(twins(), *hinges)
    other_end = {"start": "end", "end": "start"}
    doors = (replace(o, start=o.end, end=o.start, hinge=other_end[o.hinge]) for o in hall.openings)
    assert solved(scatter([replace(hall, openings=tuple(doors)), *bedrooms]), truth)[1] < 0.05


def test_like_flats_keep_their_own_rooms():
    rooms = [replace(p, id=f"{n} {p.id}", name=f"Flat {n} {p.name}") for n in "AB" for p in flat()]
    arrangement = pf_cad.arrange(Survey(scatter(rooms)))
    doors = [(j.first.piece[0], j.second.piece[0]) for j in arrangement.joints if j.kind == "door"]
    assert sorted(doors) == [("A", "A")] * 4 + [("B", "B")] * 4 and "flats" in used(arrangement)


@pytest.mark.parametrize("seed", range(6))
def test_false_clues_are_not_used_and_do_no_harm(seed):
    rng = np.random.default_rng(seed)

    def stock_symbol(opening):
        return replace(opening, swing="in", hinge=str(rng.choice(["start", "end"])), number="D1")

    truth = [replace(p, openings=tuple(map(stock_symbol, p.openings))) for p in flat()]
    loose = laid_out(truth, lambda rng: math.pi / 2 * rng.integers(4), seed=seed)
    arrangement, error = solved(loose, truth)
    assert error < 0.02 and arrangement.status == "sure" and not used(arrangement)


def test_one_room_that_was_drawn_the_wrong_way_up_is_turned():
    *rest, last = laid_out(flat())
    loose = *rest, last.moved(Pose(-100, 50, math.pi / 2))
    arrangement, error = solved(loose, flat(), force_clues="headings")
    assert error < 0.02 and used(arrangement) == {"headings"}


def test_an_earlier_output_is_no_evidence_for_itself():
    guessed = [replace(piece, earlier=Earlier("a.dxf", 0.5, False)) for piece in twins()]
    assert not {"headings", "places"} & Clues(Puzzle.of(Survey(tuple(guessed)))).by_name.keys()
    assert pf_cad.arrange(Survey(tuple(guessed))).status == "review"


def drag(path, piece, pose):
    """Move a room's entities in a drawing, as its user would."""
    document = ezdxf.readfile(path)
    for handle in piece.entities:
        document.entitydb[handle].translate(pose.x, pose.y, 0)
    document.save()


@SOLVERS
def test_rooms_that_were_dragged_in_an_output_snap_into_place(pfcad, tmp_path, out, solver):
    pfcad("arrange", saved(drawing(scatter(twins())), tmp_path / "a.dxf"), "-o", out)
    hall, one, other = sorted(pf_cad.read(out).pieces, key=lambda piece: piece.name, reverse=True)
    apart = np.subtract(*(polygon(each).centroid.coords[0] for each in (other, one)))
    drag(out, one, Pose(*(np.add(apart, (0.2, 0.13)))))
    drag(out, other, Pose(*(np.subtract((-0.15, -0.13), apart))))
    result = pfcad("arrange", out, "-o", tmp_path / "again.dxf", "--solver", solver)
    after = {piece.name: polygon(piece) for piece in pf_cad.read(tmp_path / "again.dxf").pieces}
    assert after[hall.name].equals_exact(polygon(hall), 1e-6) and result.exit_code == 0, (
        result.output
    )
    assert after[one.name].centroid.distance(polygon(other).centroid) < 0.02
    assert after[other.name].centroid.distance(polygon(one).centroid) < 0.02
    pfcad("arrange", tmp_path / "again.dxf", "-o", tmp_path / "third.dxf", "--solver", solver)
    assert {p.name: polygon(p) for p in pf_cad.read(tmp_path / "third.dxf").pieces} == after


def test_a_room_that_was_dragged_clear_of_the_plan_or_pinned_stays_there():
    *rest, bedroom = (replace(piece, earlier=Earlier("a.dxf", 0.99, False)) for piece in flat())
    bedroom = replace(bedroom, earlier=Earlier("a.dxf", 0.99, True))
    far = pf_cad.arrange(Survey((*rest, bedroom.moved(Pose(9, 1)))))
    assert {each.pose for each in far.placements} == {Pose()} and "parked" in codes(far)
    pin = Constraint("pin", (bedroom.id,))
    near = pf_cad.arrange(Survey((*rest, bedroom.moved(Pose(0.1, 0.1))), constraints=(pin,)))
    assert near.placements[-1].pose == Pose()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"force_clues": "north"}, "north is not a clue"),
        ({"force_clues": "Places", "ignore_clues": "marks, places"}, "both forced and ignored"),
    ],
)
def test_a_bad_choice_of_clues_is_refused(options, cause):
    with pytest.raises(PfcadError, match=cause):
        pf_cad.arrange(Survey(scatter(flat())), **options)


def test_the_options_name_every_clue_that_a_user_can_choose():
    assert set(CLUE_NAMES) == set(IN_WORDS) - {"drags"}
