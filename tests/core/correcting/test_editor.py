"""Gestures become hints, and the plan follows them."""

import math
from dataclasses import replace

import pytest

from flats import codes, flat, misfit, scatter, twins, without_doors
from gestures import middle, moved, onto, opened, places
from houses import first_floor, ground_floor, longhouse, on_storeys
from pf_cad import HintError, InputError, Opening, Pose
from pf_cad.hints.ids import doors_of
from pf_cad_training.data.generator import generate_floor
from shards import case_of, puzzle


@pytest.fixture(scope="module")
def bedrooms():
    return opened(scatter(twins()))


@pytest.fixture(scope="module")
def home():
    return opened(scatter(flat()))


def kinds(draft):
    return [next(iter(table)) for table in draft.step.hints]


def test_a_room_snaps_to_where_it_is_dropped_and_the_other_makes_way(bedrooms):
    editor, first = bedrooms
    draft = editor.dragged(first, ["Bed A"], onto(first, "Bed A", "Bed B", degrees=9))
    assert moved(first, draft, by=0.01) == {"Bed A", "Bed B"} and kinds(draft) == ["place"]
    assert math.dist(middle(places(draft)["Bed A"]), middle(places(first)["Bed B"])) < 0.01
    assert (first.arrangement.status, draft.arrangement.status) == ("review", "sure")


def test_a_drop_on_a_room_that_was_placed_replaces_that_hint(bedrooms):
    editor, first = bedrooms
    second = editor.dragged(first, ["Bed A"], onto(first, "Bed A", "Bed B"))
    third = editor.dragged(second, ["Bed B"], onto(second, "Bed B", "Bed A"))
    assert [table["place"] for table in third.step.hints] == ["Bed B"] and not moved(first, third)


def test_each_answer_has_the_place_that_it_would_give(bedrooms):
    editor, first = bedrooms
    _, other = first.arrangement.questions[0].answers[:2]
    ids = [
        next(k for k, v in doors_of(first.survey.piece(s.piece)).items() if v == s)
        for s in other.hint.spans
    ]
    draft = editor.hinted(first, [{"join": ids}])
    assert other.moves
    for move in other.moves:
        ghost = first.survey.piece(move.piece).moved(move.pose.then(first.poses[move.beside]))
        assert math.dist(middle(ghost), middle(places(draft)[move.piece])) < 0.1


def test_a_room_that_is_dropped_far_from_the_plan_stays_there_in_doubt(home):
    editor, first = home
    draft = editor.dragged(first, ["Bath"], Pose(30, 30))
    assert moved(first, draft) == {"Bath"} and "Bath" in draft.arrangement.doubts
    x, y = middle(places(first)["Bath"])
    assert math.dist(middle(places(draft)["Bath"]), (x + 30, y + 30)) < 0.01


def test_a_wing_moves_as_one_and_snaps_back(home):
    editor, first = home
    apart = editor.dragged(first, ["Living", "Kitchen"], Pose(25, 0))
    assert moved(first, apart) == {"Living", "Kitchen"}
    assert not moved(first, editor.dragged(apart, ["Living", "Kitchen"], Pose(-24.7, 0.3)))


def test_an_exact_drop_is_a_lock(home):
    editor, first = home
    draft = editor.dragged(first, ["Bath"], Pose(30, 0, 0.1), is_exact=True)
    wanted = places(first)["Bath"].moved(Pose(30, 0, 0.1))
    assert (
        kinds(draft) == ["lock"] and math.dist(middle(wanted), middle(places(draft)["Bath"])) < 1e-6
    )


def test_locked_rooms_never_move_and_are_sure(bedrooms):
    editor, first = bedrooms
    draft = editor.locked(first, ["Hall", "Bed B"])
    assert not moved(first, draft, by=1e-6) & {"Hall", "Bed B"}
    assert draft.arrangement.status == "sure"
    for room, other in (("Bed A", "Bed B"), ("Bed B", "Bed A")):
        with pytest.raises(HintError, match=r"Bed B.* is locked"):
            editor.dragged(draft, [room], onto(draft, room, other))
    assert editor.freed(draft, ["Hall", "Bed B"]).step.hints == ()


def test_a_hint_that_cannot_be_met_says_why(home):
    editor, first = home
    with pytest.raises(HintError, match="40 m cannot be met"):
        editor.hinted(first, [{"distance": 40, "between": ["Hall/c1", "Hall/c2"]}])
    with pytest.raises(HintError, match="Door 1 of Bath is joined to door 1 of Kitchen"):
        locked = editor.locked(first, list(first.poses))
        editor.hinted(locked, [{"join": ["Bath/d1", "Kitchen/d1"]}])
    with pytest.raises(InputError, match="no room is called Attic"):
        editor.hinted(first, [{"aside": "Attic"}])


def test_a_thickness_moves_even_locked_rooms_and_a_second_replaces_it():
    editor, draft = opened(scatter(longhouse()))
    draft = editor.locked(draft, list("ABCD"))
    for thickness in ("450 mm", "600 mm"):
        walls = [{"thickness": thickness, "between": list(pair)} for pair in ("AB", "BC", "CD")]
        draft = editor.hinted(draft, walls)
    assert kinds(draft).count("thickness") == 3
    assert misfit(places(draft).values(), longhouse()) < 0.01


def test_a_room_that_is_set_aside_loses_its_hints_until_it_is_dragged_back(home):
    editor, first = home
    draft = editor.hinted(first, [{"join": ["Bath/d1", "Hall/d3"]}])
    draft = editor.hinted(draft, [{"aside": "Bath"}])
    assert kinds(draft) == ["aside"] and moved(first, draft) == {"Bath"}
    assert draft.arrangement.status == "sure"
    back = draft.poses["Bath"].inverse().then(first.poses["Bath"])
    draft = editor.dragged(draft, ["Bath"], back.then(Pose(0.2, 0.2)))
    assert kinds(draft) == ["place"] and not moved(first, draft)


def test_a_door_is_added_joined_and_struck_out_again():
    hall, living, kitchen, bath, bedroom = flat()
    editor, first = opened(scatter((hall, living, kitchen, without_doors(bath), bedroom)))
    draft = editor.hinted(first, [{"door": "Bath/c4", "from": "790 mm", "width": 0.65}])
    draft = editor.hinted(draft, [{"join": ["Bath/d1", "Hall/d3"]}])
    assert draft.arrangement.status == "sure" and misfit(places(draft).values(), flat()) < 0.02
    assert editor.hinted(draft, [{"not_a_door": "Bath/d1"}]).step.hints == ()


def test_striking_out_a_door_keeps_the_ids_of_the_others():
    hall, *rest = flat()
    hall = replace(hall, openings=(Opening("door", (5.45, 0.06), (5.9, 0.06)), *hall.openings))
    editor, first = opened(scatter((hall, *rest)))
    draft = editor.hinted(first, [{"join": ["Bath/d1", "Hall/d4"]}, {"outside": "Hall/d1"}])
    draft = editor.hinted(draft, [{"not_a_door": "Hall/d1"}])
    assert list(doors_of(draft.survey.piece("Hall"))) == [f"Hall/d{n}" for n in range(2, 6)]
    assert kinds(draft) == ["join", "not_a_door"] and draft.arrangement.status == "sure"


def test_a_room_is_given_its_storey_and_dragged_there():
    rooms = on_storeys(ground_floor(), first_floor())
    editor, draft = opened(
        scatter([replace(p, storey="0") if p.id == "Bath" else p for p in rooms])
    )
    draft = editor.hinted(draft, [{"storey": "First floor", "of": "Bath"}])
    upper = [room for room in places(draft).values() if room.storey == "1"]
    assert misfit(upper, first_floor()) < 0.05
    assert not moved(draft, editor.dragged(draft, ["Bath"], Pose(0.3, 0.3)))


def test_a_large_floor_is_mended_and_not_solved_again():
    editor, first = opened(scatter(generate_floor("mended", 32)), solver="search", effort=0.5)
    room = min(first.survey.pieces, key=lambda piece: len(piece.openings))
    apart = editor.dragged(first, [room.id], Pose(200, 0))
    back = editor.dragged(apart, [room.id], Pose(-199.7, 0.2))
    assert len(first.poses) > 20 and len(moved(first, back, by=0.4)) <= 2
    assert math.dist(*(each.poses[room.id].apply(middle(room)) for each in (first, back))) < 0.2


def test_fragments_are_dragged_and_locked_too():
    editor, first = opened(case_of(puzzle()).survey.pieces, solver="search")
    one, other = (piece.id for piece in first.survey.pieces[:2])
    size = math.dist(*(middle(piece) for piece in list(places(first).values())[:2]))
    draft = editor.dragged(editor.locked(first, [other]), [one], Pose(size / 50, 0))
    assert not moved(first, draft, by=size / 200) and "parked" not in codes(draft.arrangement)
