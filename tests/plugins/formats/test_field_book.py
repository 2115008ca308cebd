"""Field books: the ways in which rooms are typed, and what happens when they do not close."""

import csv
import math

import numpy as np
import pytest
import shapely
import xlsxwriter

import pf_cad
from checkout import ROOT
from pf_cad import InputError
from pf_cad.geometry import as_complex, polygon
from surveys import doubts

ORDER = "Walls are listed anticlockwise\n"
KITCHEN = "Kitchen\nAB 4.2 window 1.5 1.2\nBC 3.0 door 0.4 0.8\nCD 4.2\nDA 3.0\n"
ELL = np.array([0, 5, 5 + 2j, 3 + 2j, 3 + 4.5j, 4.5j])
SKEW = np.array([0, 5.2, 5.1 + 4.75j, -0.15 + 5.1j])


@pytest.fixture
def book(tmp_path):
    def read(text, name="book.txt", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return pf_cad.read(tmp_path / name, **options)

    return read


def local(room, points=None):
    """Points of a room, from its first corner."""
    return as_complex(room.outline if points is None else points) - complex(*room.outline[0])


def taped(corners, *diagonals, errors=None):
    """The lines of a room with these corners."""
    names = "ABCDEFGHIJKL"[: len(corners)]
    pairs = [*map("".join, zip(names, names[1:] + "A", strict=True)), *diagonals]
    lengths = {
        pair: abs(corners[names.index(pair[0])] - corners[names.index(pair[1])]) for pair in pairs
    }
    return "".join(f"{k} {v + (errors or {}).get(k, 0):.4f}\n" for k, v in lengths.items())


def assert_kitchen(survey, tolerance=1e-6):
    (room,) = survey.pieces
    assert (room.name, room.type, doubts(survey)) == ("Kitchen", "kitchen", set())
    assert local(room) == pytest.approx([0, 4.2, 4.2 + 3j, 3j], abs=tolerance)
    found = {o.kind: local(room, [o.start, o.end]) for o in room.openings}
    assert found["window"] == pytest.approx([1.5, 2.7], abs=tolerance)
    assert found["door"] == pytest.approx([4.2 + 0.4j, 4.2 + 1.2j], abs=tolerance)


TABLE = """Room,Wall,Length,Door offset,Door width,Window offset,Window width
Kitchen,AB,4.2,,,1.5,1.2
,BC,3.0,0.4,0.8,,
,CD,4.2,,,,
,DA,3.0,,,,
"""
ITEMS = """Room,Wall,Length (mm),Item,Offset (mm),Width (mm)
Kitchen,1,"4,200",Window,1500,1200
Kitchen,2,3000,,,
Kitchen,2,,Door,400,800
Kitchen,3,4200,,,
Kitchen,4,3000,,,
"""
GERMAN = """Aufmaß Mühlenweg 14;;;;;
Raum;Wand;Länge [cm];Bauteil;Abstand [cm];Breite [cm]
Kitchen;AB;420;Fenster;150;120
;BC;300;Tür;40;80
;CD;420;;;
;DA;300;;;
"""
FORMS = {
    "text": (KITCHEN, "a.txt"),
    "lower case": (KITCHEN.lower().replace("kitchen", "Kitchen"), "a.txt"),
    "decimal commas": (KITCHEN.replace(".", ","), "a.txt"),
    "tabs and CRLF": (KITCHEN.replace(" ", "\t").replace("\n", "\r\n"), "a.txt"),
    "millimetres": ("Kitchen\nAB 4200 window 1500 1200\nBC 3000 door 400 800\n", "a.txt"),
    "units typed": ("Kitchen\nAB 4.2m window 150cm 1200mm\nBC 3 m door 40 cm 0.8m\n", "a.txt"),
    "a size": ("Kitchen 4.2 x 3.0\nAB window 1.5 1.2\nBC door 0.4 0.8\n", "a.txt"),
    "a bare list": ("Kitchen\n4.2 window 1.5 1.2\n3.0 door 0.4 0.8\n4.2\n3.0\n", "a.txt"),
    "a title": (f"Survey of 14 Mill Lane\nDate: 3 May 2026\n\n{KITCHEN}", "a.txt"),
    "table": (TABLE, "a.csv"),
    "a name retyped": (TABLE.replace(",CD", "KITCHEN.,CD") + "Total,,14.4,,,,\n", "a.csv"),
    "a row of units": (TABLE.replace("width\n", "width\n,,m,m,m,m,m\n"), "a.csv"),
    "semicolons": (TABLE.replace(",", ";").replace(".", ","), "a.csv"),
    "upper case": (TABLE.upper().replace("KITCHEN", "Kitchen"), "a.csv"),
    "tab-separated": (TABLE.replace(",", "\t"), "a.txt", "utf-16"),
    "a row for each item": (ITEMS, "a.csv", "utf-8-sig"),
    "German": (GERMAN, "a.csv", "cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_room_is_the_same_however_it_is_typed(book, form):
    assert_kitchen(book(*FORMS[form], wall_order="anticlockwise"))


@pytest.mark.parametrize(
    "text",
    [
        'Kitchen\nAB 13\'-9 3/8" window 4\'11" 47.25"\nBC 9\' 10 1/8" door 15 3/4" 2\'7.5"\n',
        "Kitchen\nAB 13\u20199⅜\u201d window 4ft 11in 47¼in\nBC 9.843ft door 15.75in 31.5in\n",
        "Units: inches\nKitchen\nAB 165.35 window 59.06 47.24\nBC 118.11 door 15.75 31.5\n",
    ],
)
def test_feet_and_inches(book, text):
    assert_kitchen(survey := book(ORDER + text), tolerance=0.003)
    assert survey.sources[0].units in ("in", "ft")


def test_a_workbook_has_a_worksheet_for_each_storey(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_numbers": True}) as workbook:
        workbook.add_worksheet("Job").write_column(0, 0, ["14 Mill Lane", ORDER])
        for name in ("Ground floor", "First floor"):
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(csv.reader(TABLE.splitlines()), 2):
                sheet.write_row(number, 1, row)
    survey = pf_cad.read(tmp_path / "a.xlsx")
    assert [(p.storey, len(p.openings)) for p in survey.pieces] == [("0", 2), ("1", 2)]
    assert not doubts(survey)


def test_a_schedule_of_sizes_gives_rectangles(book):
    survey = book("Room,Length,Width,Height\nHall,5,2,2.4\nWC,1.5,1,2.1\nTotal,,,\n", "a.csv")
    found = [(p.name, round(polygon(p).area, 6), p.height) for p in survey.pieces]
    assert found == [("Hall", 10, 2.4), ("WC", 1.5, 2.1)] and not doubts(survey)
    assert doubts(book("Room,Length,Width\nHall,,2\nBed,4,3\n", "a.csv")) >= {"not-a-room"}


def test_the_other_way_round_mirrors_a_room_and_silence_is_a_doubt(book):
    assert "wall-order" in doubts(book(KITCHEN))
    for survey in (book(f"Clockwise\n{KITCHEN}"), book(KITCHEN, wall_order="clockwise")):
        (room,) = survey.pieces
        door = next(each for each in room.openings if each.kind == "door")
        assert local(room, [door.start, door.end]).mean() == pytest.approx(4.2 - 0.8j)
        assert polygon(room).exterior.is_ccw and not doubts(survey)


def test_details_of_openings_heights_and_stairs(book):
    text = """First floor, height 2.4
    Landing
    AB 4 door 0.5 0.8 D7 hinge B out reveal 0.12 head 2.03
    BC 3 window 1 1.2 sill 0.9 head 2.1
    CD 4 thickness 0.3
    DA 3 stair 0 2.6 0.9 steps 12 up"""
    (room,) = book(ORDER + text).pieces
    door, window = room.openings
    assert (room.storey, room.height, [wall.thickness for wall in room.walls]) == ("1", 2.4, [0.3])
    assert (door.number, door.hinge, door.swing, door.reveal) == ("D7", "end", "out", 0.12)
    assert (door.head, window.sill, window.head) == (2.03, 0.9, 2.1)
    assert shapely.Polygon(*room.stairs).intersection(polygon(room)).area == pytest.approx(2.34)


def test_square_corners_turn_whichever_way_closes_the_room(book):
    survey = book(ORDER + taped(ELL))
    assert local(survey.pieces[0]) == pytest.approx(ELL, abs=1e-4) and not doubts(survey)


def test_a_breast_that_may_be_an_alcove_is_a_doubt_until_an_angle_is_given(book):
    text = "AB 4\nBC 1.5\nCD 0.4\nDE 1.2{0}\nEF 0.4{0}\nFG 2\nGH 4\nHA 4.7\n"
    assert "misclosure" in doubts(book(ORDER + text.format("")))
    survey = book(ORDER + text.format(" angle 270"))
    assert polygon(survey.pieces[0]).area == pytest.approx(18.32) and not doubts(survey)


def test_one_diagonal_or_the_angles_give_a_room_that_is_out_of_square(book):
    walls = np.roll(SKEW, -1) - SKEW
    angles = np.degrees(math.pi - np.angle(walls / np.roll(walls, 1)))
    rows = "".join(f"{n + 1},{abs(walls[n]):.4f},{angles[n]:.3f}\n" for n in range(4))
    for survey in (
        book(ORDER + taped(SKEW, "AC")),
        book(rows, "a.csv", wall_order="anticlockwise"),
    ):
        assert local(survey.pieces[0]) == pytest.approx(SKEW, abs=5e-4) and not doubts(survey)


def test_a_splay_and_a_wall_that_could_not_be_measured(book):
    splayed = np.array([0, 4, 4 + 2j, 3 + 3j, 3j])
    assert local(book(ORDER + taped(splayed)).pieces[0]) == pytest.approx(splayed, abs=1e-3)
    (room,) = book(ORDER + taped(ELL).replace("EF 3.0000", "EF ?")).pieces
    assert local(room) == pytest.approx(ELL, abs=1e-3) and room.unmeasured_edges == (4,)


def test_a_second_diagonal_is_adjusted_and_its_misclosure_reported(book):
    survey = book(ORDER + taped(SKEW, "AC", "BD", errors={"BD": 0.016}))
    (note,) = (note for note in survey.notes if note.code == "misclosure")
    assert "16 mm" in note.message and not note.review
    corners = local(survey.pieces[0])
    assert 0.002 < abs(corners[1] - corners[3]) - abs(SKEW[1] - SKEW[3]) < 0.014


@pytest.mark.parametrize("wrong", ["AB", "BC", "CD", "AC", "BD"])
def test_a_room_that_does_not_close_names_the_length_to_check(book, wrong):
    square = np.array([0, 5, 5 + 3.5j, 3.5j])
    survey = book(ORDER + taped(square, "AC", "BD", errors={wrong: 0.18}))
    (note,) = (note for note in survey.notes if note.review)
    assert note.code == "misclosure" and f"check {wrong} on line" in note.message


def test_a_room_that_cannot_close_is_not_invented(book):
    broken = "Bath\nAB 2.5\nBC 2\nCD 7.2\nDA 2\n"
    with pytest.raises(InputError, match=r"Bath does not close.*CD on line 5"):
        book(ORDER + broken)
    survey = book(ORDER + broken + KITCHEN)
    assert [p.name for p in survey.pieces] == ["Kitchen"] and "not-a-room" in doubts(survey)


def test_rooms_with_small_errors_close_within_them(book):
    rng, rooms = np.random.default_rng(0), []
    for number in range(30):
        shape = (ELL, SKEW)[number % 2] * rng.uniform(0.7, 1.5)
        rooms.append(
            shape + 0.02 * (rng.normal(size=len(shape)) + 1j * rng.normal(size=len(shape)))
        )
    noisy = (c + 0.003 * rng.normal(size=len(c)) for c in rooms)
    braces = {4: ("AC", "BD"), 6: ("AC", "AD", "AE", "BD")}
    text = "".join(f"Room {n}\n{taped(c, *braces[len(c)])}" for n, c in enumerate(noisy))
    survey = book(ORDER + text)
    assert not doubts(survey)
    for room, corners in zip(survey.pieces, rooms, strict=True):
        assert abs(local(room)) == pytest.approx(abs(corners - corners[0]), abs=0.015)


@pytest.mark.parametrize(
    "line",
    [
        "CD 4.2 door 3.9 0.8",
        "CD 4.2 door 1 0.8 hinge Z",
        "CD 4.2 socket 1.25",
        "CD 4.2 2.4",
        "AX 5.16",
    ],
)
def test_a_figure_that_cannot_be_used_asks_for_review(book, line):
    text = KITCHEN.replace("CD 4.2", line) if line.startswith("CD") else KITCHEN + line
    try:
        assert doubts(book(ORDER + text))
    except InputError as error:
        assert "Kitchen" in str(error) or "line 5" in str(error)


def test_doors_that_say_where_they_lead_are_hints():
    survey = pf_cad.read(ROOT / "examples" / "field-book.csv")
    assert sorted(hint.kind for hint in survey.constraints) == ["join", "outside"]
    assert pf_cad.arrange(survey).status == "sure"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Room,Wall,Length\nHall,AB,four\nHall,BC,3\n", "line 2, four is not a length"),
        ("Room,Wall,Length\nHall,AB,4\n", "too few walls"),
        ("Room,Wall,Length,Angle\nHall,AB,4,400\nHall,BC,3,90\n", "not an angle"),
        ("Room,Length,Width\n" + "Hall,4,3\n" * 20_001, "over 20000 rows"),
        ("Wall,Length\n" + "".join(f"{n},1\n" for n in range(70)), "over 60 walls"),
    ],
    ids=["a word", "one wall", "an angle", "rows", "walls"],
)
def test_a_bad_book_gets_one_line(book, text, words):
    with pytest.raises(InputError, match=words):
        book(text, "a.csv")


def test_a_list_of_points_and_a_letter_are_no_field_books(book, tmp_path):
    assert book("1,0,0\n2,4,0\n3,4,3\n4,0,3\n", "a.csv").sources[0].format == "points"
    (tmp_path / "notes.txt").write_text("Dear Sam,\nthe key is at number 12. Ring after 9.30.\n")
    assert [source.path.name for source in pf_cad.read(tmp_path).sources] == ["a.csv"]
