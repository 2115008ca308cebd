"""Building a survey from rooms that a format gives, as a third party's reader does."""

import numpy as np
import pytest
import shapely

from pf_cad import InputError, Opening
from pf_cad.account import Ledger
from pf_cad.recognise import known

ROOMS = [
    known.piece_of("a", shapely.box(0, 0, 4, 3)),
    known.piece_of("b", shapely.box(4.2, 0, 7, 3)),
]
DOOR, STRAY = Opening("door", (4.05, 1), (4.05, 2)), Opening("door", (20, 1), (20, 2))


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.rooms").write_text("rooms")
    return tmp_path / "a.rooms"


def ends(piece):
    return [sorted(np.round([o.start, o.end], 6).tolist()) for o in piece.openings]


def test_a_speck_in_an_outline_is_no_hole():
    speck = (1, 1), (1 + 1e-7, 1), (1, 1 + 1e-7)
    assert known.piece_of("1", shapely.Polygon(ROOMS[0].outline, [speck])).holes == ()


def test_a_door_goes_into_both_rooms_and_joins_them(path):
    pieces, strays = known.with_openings(ROOMS, [DOOR, STRAY])
    assert list(map(ends, pieces)) == [[[[4, 1], [4, 2]]], [[[4.2, 1], [4.2, 2]]]]
    assert strays == [STRAY] and known.seat_openings(ROOMS, [DOOR, STRAY])[1] == ["a", ""]
    assert [piece.group for piece in known.survey_of([path], pieces).pieces] == ["a", "a"]


@pytest.mark.parametrize(("count", "ending"), [(4, "(20.00, 1.00)"), (5, " and elsewhere")])
def test_a_note_lists_the_first_stray_doors(count, ending):
    (note,) = known.stray_notes([STRAY] * count)
    assert note.review and note.message.count("(20.00") == 4 and note.message.endswith(ending)


def test_the_ledger_learns_what_became_of_each_opening():
    ledger = Ledger("rows", ["row 1", "row 2"])
    _, lines = known.with_openings_accounted(ROOMS, {"row 1": DOOR, "row 2": STRAY}, ledger)
    fates = [(entry.items, entry.fate, entry.piece, entry.code) for entry in ledger.entries()]
    assert fates == [(("row 1",), "used", "a", ""), (("row 2",), "unexplained", "", "stray-door")]
    assert [line.tolist() for line in lines] == [[20 + 1j, 20 + 2j]]


def test_overlapping_panes_are_one_window():
    panes = [Opening("window", (x, 0), (x + 1, 0)) for x in (1, 1.2)]
    assert ends(known.with_more_openings(ROOMS[0], panes)) == [[[1, 0], [2.2, 0]]]


def test_a_door_slab_stands_for_its_long_axis():
    opening = known.opening_along("door", np.array([4 + 1j, 4.2 + 1j, 4.2 + 2j, 4 + 2j]))
    assert np.allclose(sorted([opening.start, opening.end], key=sum), [(4.1, 1), (4.1, 2)])


def test_contents_move_with_the_room_that_they_are_near_and_a_point_shows(path):
    survey = known.survey_of([path], ROOMS, contents=[np.array([5 + 1j]), np.array([30, 31 + 0j])])
    assert [piece.entities for piece in survey.pieces] == [(), ("line-0",)]
    assert shapely.Polygon(survey.sources[0].strokes[0].points).contains(shapely.Point(5, 1))


def test_a_file_whose_only_outline_is_unsound_names_it(path):
    ledger = Ledger("rows")
    known.question_outline(ledger, ["row 3"])
    with pytest.raises(InputError, match="the outline of row 3 crosses itself"):
        known.survey_of([path], [], account=ledger.entries())
