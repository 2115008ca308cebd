"""Simulated surveys: each kind of trouble, and each clue."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import connected_components

from flats import flat
from pf_cad import Pose
from pf_cad.geometry import as_complex, as_pairs, fit_rigid, polygon
from pf_cad.geometry.packed import DOOR, OPEN_PLAN, WINDOW, facing_openings, shapes_of
from pf_cad.model import Opening, Piece
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import generate_corpus, pack
from pf_cad_training.data.generator import generate_building
from pf_cad_training.data.noise import augment, simulate_survey
from pf_cad_training.data.plans import part_of, wing_of
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.data.survey.names import flats_of
from pf_cad_training.evaluation.plans import measure_homes


@pytest.fixture(scope="module")
def corpus():
    return generate_corpus("surveys", 150)


def only(count, **troubles):
    """Conditions with these troubles, and no errors."""
    values = {"wall_error": 0, "door_error": 0} | troubles
    arrays = {name: np.full(count, value) for name, value in values.items()}
    return replace(Conditions.named("survey", count), **arrays)


def surveyed(corpus, **troubles):
    return simulate_survey(corpus, only(len(corpus), **troubles), np.random.default_rng(0))


def case_of(plan, seed=0, **clues):
    return make_case(pack([plan]), only(1), np.random.default_rng(seed), Clues.named(**clues))


def polygons(shapes):
    rings = shapely.linearrings(as_pairs(shapes.corners), indices=shapes.corner_pieces)
    return shapely.polygons(rings)


def offsets_of_mates(jobs):
    """Where each opening's mate lies: along the wall, and into the room."""
    met, centres = np.flatnonzero(jobs.mates), jobs.shapes.opening_centres
    return (centres[met + jobs.mates[met]] - centres[met]) / jobs.shapes.opening_directions[met]


def part_count(plan):
    rooms, doors = plan.shapes.opening_pieces, np.eye(plan.piece_counts[0])
    doors[rooms, rooms[np.arange(len(rooms)) + plan.mates]] = 1
    return connected_components(doors)[0]


def offices(count):
    """A corridor along the x axis, with so many rooms on each side."""

    def room(name, box, doors, kind):
        openings = tuple(Opening("door", (x + 1, y), (x + 1.9, y)) for x, y in doors)
        return Piece(name, shapely.box(*box).exterior.coords[:-1], openings, type=kind)

    doors = [(3 * n, y) for n in range(count) for y in (0, 2)]
    rooms = (room(f"{x}/{y}", (x, 3 * y - 4, x + 3, 3 * y), [(x, y)], "office") for x, y in doors)
    return room("c", (0, 0, 3 * count, 2), doors, "corridor"), *rooms


@pytest.mark.parametrize("homes", [1, 2])
def test_mates_are_true_under_every_trouble_at_once(corpus, homes):
    rng = np.random.default_rng(0)
    plans = augment(corpus.select(rng.integers(len(corpus), size=999)), rng)
    jobs = simulate_survey(plans, Conditions.varied(999, rng, homes), rng)
    own = np.flatnonzero(jobs.mates)
    mates, rooms = own + jobs.mates[own], jobs.shapes.opening_pieces
    assert len(jobs) == -(-999 // homes) and np.array_equal(mates + jobs.mates[mates], own)
    true_plans = plans.piece_plans[jobs.origins[rooms]]
    assert np.array_equal(true_plans[own], true_plans[mates]) and (rooms[own] != rooms[mates]).all()
    is_window = jobs.shapes.opening_kinds == WINDOW
    assert np.array_equal(is_window[own], is_window[mates])
    offsets = offsets_of_mates(jobs)
    assert np.quantile(abs(offsets.real), 0.99) < 0.35 and abs(offsets).max() < 1.2


def test_a_good_share_of_training_surveys_are_tidy():
    varied = Conditions.varied(4000, np.random.default_rng(0))
    troubles = "doors_lost doors_once false_doors rooms_split rooms_not_entered out_of_square"
    present = np.array([getattr(varied, name) > 0 for name in troubles.split()])
    assert 0.12 < (~present.any(0)).mean() < 0.35 and present.mean(1).min() > 0.05


def test_a_door_that_is_recorded_once_is_in_the_room_that_it_opens_into(corpus):
    jobs = surveyed(corpus, doors_once=1)
    doors = jobs.shapes.opening_kinds == DOOR
    assert not jobs.mates[doors].any() and jobs.mates[~doors].any()
    assert doors.sum() >= (corpus.mates > 0)[corpus.shapes.opening_kinds == DOOR].sum()
    plan, once = pack([flat()]), Conditions.named("once", 1)
    case = make_case(plan, once, np.random.default_rng(1), Clues.named(swings="true"))
    swings = {opening.swing for room in case.truth for opening in room.openings}
    assert "in" in swings and "out" not in swings


def test_false_doors_meet_nothing_and_cover_no_opening(corpus):
    jobs = surveyed(corpus, false_doors=0.5)
    shapes = jobs.shapes
    assert len(jobs.mates) - len(corpus.mates) > 0.2 * len(shapes.areas)
    assert np.count_nonzero(jobs.mates) == np.count_nonzero(corpus.mates)
    for door in np.flatnonzero(jobs.doors["side"] < 0):
        beside = shapes.opening_edges == shapes.opening_edges[door]
        apart = abs(shapes.opening_centres[beside] - shapes.opening_centres[door])
        assert (2 * apart < shapes.opening_widths[beside] + shapes.opening_widths[door]).sum() == 1


def test_frames_widen_doors_and_scale_errors_keep_rooms_in_place(corpus):
    true = surveyed(corpus).shapes
    wider = surveyed(corpus, doors_over_frame=0.3).shapes.opening_widths - true.opening_widths
    assert (wider[true.opening_kinds == DOOR] > 0.02).mean() == pytest.approx(0.3, abs=0.05)
    assert wider[true.opening_kinds != DOOR] == pytest.approx(0)
    scaled = surveyed(corpus, scale_error=0.01).shapes
    assert scaled.centres == pytest.approx(true.centres)
    assert np.std(scaled.areas / true.areas) == pytest.approx(0.02, rel=0.1)


def test_rooms_that_are_not_entered_leave_their_doors_and_a_connected_plan(corpus):
    jobs = surveyed(corpus, rooms_not_entered=0.3)
    assert 0.7 < len(jobs.origins) / len(corpus.piece_plans) < 0.9
    assert np.array_equal(jobs.shapes.door_counts, corpus.shapes.door_counts[jobs.origins])
    assert all(part_count(jobs.select(np.array([n]))) == 1 for n in range(len(jobs)))


def test_two_captures_lie_in_their_room_and_both_record_the_doors_of_their_overlap(corpus):
    jobs = surveyed(corpus, rooms_split=1, guesses_marked=True)
    firsts = np.flatnonzero(np.diff(jobs.origins) == 0)
    parts, rooms = polygons(jobs.shapes), polygons(corpus.shapes)[jobs.origins[firsts]]
    assert len(firsts) > 60 and shapely.is_valid(parts).all()
    both = shapely.union(parts[firsts], parts[firsts + 1])
    assert (shapely.area(shapely.difference(both, rooms)) / shapely.area(rooms)).max() < 0.03
    assert (shapely.area(both) / shapely.area(rooms)).min() > 0.85
    assert (shapely.area(shapely.intersection(parts[firsts], parts[firsts + 1])) > 0.5).mean() > 0.4
    guessed = jobs.shapes.corner_pieces[jobs.guessed.edges]
    assert np.array_equal(guessed, np.sort(np.r_[firsts, firsts + 1]))
    assert (np.bincount(jobs.doors["doorway"]) > 2).sum() > 10
    assert abs(offsets_of_mates(jobs).real).max() < 0.45  # a cut may take part of a wide door


def test_a_boundary_that_nobody_recorded_is_an_unmeasured_edge():
    plan = next(
        plan
        for n in range(50)
        if OPEN_PLAN in shapes_of(plan := generate_building(f"open/{n}")).opening_kinds
    )
    conditions = only(1, boundaries_unrecorded=1, guesses_marked=True)
    case = make_case(pack([plan]), conditions, np.random.default_rng(0))
    assert OPEN_PLAN not in shapes_of(case.truth).opening_kinds
    for room in case.truth:
        true = [o for o in plan[int(room.id) - 1].openings if o.kind == "opening"]
        ring = [*room.outline, room.outline[0]]
        guessed = shapely.MultiLineString([ring[n : n + 2] for n in room.unmeasured_edges])
        assert len(guessed.geoms) == len(true)
        assert all(guessed.distance(shapely.Point(opening.start)) < 0.4 for opening in true)


def test_a_building_out_of_square_still_fits_together(corpus):
    jobs = surveyed(corpus, out_of_square=0.03)
    turned = np.angle(jobs.shapes.edges / corpus.shapes.edges)
    assert 0.015 < np.std(turned - turned[corpus.shapes.following]) < 0.05
    square = surveyed(corpus)
    assert np.quantile(abs(offsets_of_mates(jobs) - offsets_of_mates(square)), 0.99) < 0.06


def test_two_homes_lie_apart_and_are_measured_each_on_its_own():
    plans, conditions = pack([flat(), generate_building("a")]), Conditions.named("two-homes", 2)
    case = make_case(plans, conditions, np.random.default_rng(0), Clues.named(flat_names="true"))
    rooms = list(zip(case.truth, case.homes, strict=True))
    first, second = (shapely.union_all([polygon(r) for r, h in rooms if h == n]) for n in (0, 1))
    assert first.distance(second) > 1.2
    assert all(room.name.startswith(f"Flat {home + 1} ") for room, home in rooms)
    moved = [room.moved(Pose(40 * home, 0, home)) for room, home in rooms]
    assert measure_homes(moved, case) == pytest.approx((1, 0, 0), abs=1e-6)
    moved[0] = moved[0].moved(Pose(y=20))
    assert measure_homes(moved, case).rooms_right == pytest.approx(1 - 1 / len(moved))


def test_masonry_has_thick_walls_and_blocks_have_flats():
    houses, blocks = (
        [generate_building(str(seed), kind) for seed in range(20)] for kind in ("masonry", "flats")
    )
    assert (abs(offsets_of_mates(pack(houses))) > 0.45).mean() > 0.25
    for plan in houses + blocks:
        shapes = [polygon(piece) for piece in plan]
        assert shapely.union_all(shapes).area == pytest.approx(shapely.area(shapes).sum(), abs=0.1)
        assert part_count(pack([plan])) == 1
    for flats in (flats_of(pack([block])) for block in blocks):
        assert flats[0] == 0 and flats[1:].all() and 2 <= flats.max() <= 4
    assert not flats_of(pack([flat()])).any()


def test_a_wing_of_a_large_floor_has_only_its_own_stretch_of_corridor():
    wing = wing_of(offices(30), 31, 13)
    assert len(wing) == 13 and part_count(pack([wing])) == 1
    assert shapely.union_all([polygon(room) for room in wing]).envelope.length < 2 * (25 + 10)


def drawn_motions(layout, **clues):
    case = case_of(offices(20), layout=layout, strays=0, **clues)
    true, drawn = (shapes_of(plan).centres for plan in (case.truth, case.survey.pieces))
    pairs = zip(case.truth, case.survey.pieces, strict=True)
    turns = np.array([fit_rigid(*(as_complex(p.outline) for p in pair))[0] for pair in pairs])
    true, drawn = true - true.mean(), drawn - drawn.mean()
    return turns, abs(np.vdot(true, drawn)) / np.vdot(true, true).real


def test_each_layout_keeps_only_what_it_should_of_the_truth():
    turns, _ = drawn_motions("squared")
    assert turns**4 == pytest.approx(1) and abs(turns.mean()) < 0.4
    turns, _ = drawn_motions("upright")
    assert turns == pytest.approx(turns[0]) and turns**4 == pytest.approx(1)
    turns, _ = drawn_motions("compass")
    assert np.degrees(np.angle(turns / turns.mean()).std()) == pytest.approx(10, rel=0.3)
    for wanted in (1, 2):
        turns, spread = drawn_motions("sketch", spread=wanted)
        assert spread == pytest.approx(wanted, rel=0.02) and abs(turns.mean()) > 0.99


def test_clues_do_not_change_the_rooms():
    plain = case_of(flat()).truth
    told = case_of(flat(), layout="sketch", numbered="walk", swings="true").truth
    assert [room.outline for room in plain] == [room.outline for room in told]


@pytest.mark.parametrize("record", ["true", "meaningless"])
def test_the_two_sides_of_a_door_agree_only_if_its_details_are_true(record):
    plan = generate_building("doors", "floor")
    rooms = case_of(plan, swings=record, reveals=record, door_numbers=record).truth
    sides = [opening for room in rooms for opening in room.openings]
    agreed = []
    for own, mate in zip(sides, facing_openings(shapes_of(rooms)), strict=True):
        if mate >= 0 and own.hinge in ("start", "end") and own.swing != "both":
            other = sides[mate]
            hinges = (complex(*getattr(each, each.hinge)) for each in (own, other))
            wall = abs(complex(*own.start) - complex(*other.end))
            agreed.append(
                [
                    {own.swing, other.swing} == {"in", "out"},
                    abs(next(hinges) - next(hinges)) < wall + 0.01,
                    own.reveal is not None and abs(own.reveal - wall) < 0.035,
                    own.number == other.number != "",
                ]
            )
    shares = np.mean(agreed, 0)
    assert len(agreed) > 30 and (shares.min() == 1 if record == "true" else shares.max() < 0.8)


def numbered_places(numbered, seed):
    rooms = case_of(offices(8), seed, numbered=numbered, strays=0).truth
    rooms = sorted((r for r in rooms if r.type == "office"), key=lambda r: int(r.name.split()[0]))
    return np.array([int(room.name.split()[0]) for room in rooms]), shapes_of(rooms).centres


def test_numbers_follow_a_wall_with_either_hand_or_the_sides_of_a_corridor():
    hands = set()
    for seed in range(8):
        places = numbered_places("walk", seed)[1]
        assert abs(np.roll(places, 1) - places).sum() == pytest.approx(2 * (21 + 6))
        hands.add(shapely.LinearRing(as_pairs(places)).is_ccw)
        numbers, places = numbered_places("odd-even", seed)
        for side in (places[numbers % 2 == 0], places[numbers % 2 == 1]):
            assert abs(np.diff(side)) == pytest.approx(np.full(7, 3))
        assert abs(places[0] - places[1]) == pytest.approx(6)
    assert hands == {True, False}
    assert abs(np.diff(numbered_places("meaningless", 0)[1])).mean() > 6


def test_perimeter_homes_are_connected_and_keep_their_bedrooms_on_an_outer_wall():
    on_outside = []
    for seed in range(30):
        plan = generate_building(str(seed), "perimeter")
        assert len(part_of(plan, 0, len(plan))) == len(plan)
        indoors = [polygon(room) for room in plan if room.type != "balcony"]
        outside = shapely.union_all(shapely.buffer(indoors, 0.3, join_style="mitre")).boundary
        on_outside += [polygon(r).distance(outside) < 0.4 for r in plan if r.type == "bedroom"]
    assert len(on_outside) > 30 and np.mean(on_outside) > 0.95
