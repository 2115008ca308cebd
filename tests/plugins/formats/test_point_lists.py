"""Lists of points from laser instruments."""

from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, saved
from pf_cad import InputError
from pf_cad_training.data.instruments import point_list, shots
from surveys import areas, assert_alike, assert_heights, doubts, ell, written

PLAIN = point_list(shots(ell()))
FORMS = {
    "decimal commas": PLAIN.replace(".", ","),
    "commas": PLAIN.replace(";", ","),
    "quoted commas": "\n".join(
        '"' + r.replace(".", ",").replace(";", '","') + '"' for r in PLAIN.splitlines()
    ),
    "a note of two lines": PLAIN.replace("(cm)\n", "(cm);Note\n").replace(
        "\nP_003", ';"damp,\nsee photo"\nP_003'
    ),
    "tabs": PLAIN.replace(";", "\t"),
    "spaces": PLAIN.replace(";", "   "),
    "title": "Müller; 3; 2026\n\n" + PLAIN + ";;;\nEnd of list\n",
    "total": PLAIN + "Total;5000;4000;900\n",
    "german": PLAIN.replace(
        "Point;X (cm);Y (cm);Z (cm)", "Nr;Rechtswert [cm];Hochwert [cm];Höhe [cm]"
    ),
    "north first": point_list(shots(ell())[:, [1, 0, 2]], "No;Northing;Easting;Elev", 1),
    "no units": point_list(shots(ell()), "id;x;y;z", 1000),
    "feet": point_list(shots(ell()), "id;x;y;z", 1 / 0.3048),
    "units in cells": point_list(shots(ell()), "id;x;y;z", 1)
    .replace("0;", "0 m;")
    .replace("0\n", "0 m\n"),
    "thousands": "id;x;y;z\n"
    + "\n".join("P;" + ";".join(f"{v:,.1f}" for v in p) for p in shots(ell()) * 1000),
    "origin at the instrument": point_list(shots(ell()) - [0, 0, 1.27]),
    "verticals": point_list(shots(ell(), verticals=True)),
    "no ceiling": point_list(shots(ell(), ceiling=False)),
    "first corner again": point_list(np.r_[shots(ell()), [[0.003, 0, 0]], [[5, 2.5, 0]]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_room(tmp_path, form):
    survey = pf_cad.read(written(tmp_path / "Kitchen.csv", FORMS[form]))
    assert_alike(*survey.pieces, ell())
    assert (survey.pieces[0].name, survey.pieces[0].type) == ("Kitchen", "kitchen")
    assert not doubts(survey)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "a.CSV").write_text(FORMS["german"], encoding, newline="\r\n")
    assert_alike(*pf_cad.read(tmp_path / "a.CSV").pieces, ell())


def test_tags_rooms_and_other_shots(tmp_path):
    rows = ["Raum;X;Y;Layer", "Kitchen;2;2;Station"]
    for room in (ell(), flat()[3]):
        rows += [f"{room.name};{x};{y};Boden" for x, y in room.outline]
        tags = {"door": "Tür", "window": "Fenster"}
        rows += [
            f"{room.name};{x};{y};{tags[o.kind]}"
            for o in room.openings
            for x, y in (o.start, o.end)
        ]
    kitchen, bath = pf_cad.read(
        written(tmp_path / "a.csv", "\n".join([*rows, "Kitchen;4;0;Steckdose"]))
    ).pieces
    assert_alike(kitchen, ell())
    assert_alike(bath, flat()[3])
    assert (bath.type, len(kitchen.entities), bath.entities) == ("bathroom", 1, ())


@pytest.mark.parametrize("header", ["", "id;Y;X;Z"])
def test_axes_that_may_be_swapped_need_review(tmp_path, header):
    assert codes(pf_cad.read(written(tmp_path / "a.csv", point_list(shots(ell()), header)))) == {
        "axes"
    }


def test_a_header_with_the_wrong_unit_needs_review_unless_units_are_given(tmp_path):
    path = written(tmp_path / "a.csv", PLAIN.replace("(cm)", "(m)"))
    survey = pf_cad.read(path)
    assert codes(survey) == {"units"} and not pf_cad.read(path, units="cm").notes
    assert_alike(*survey.pieces, ell())


def test_the_files_that_leica_writes_for_a_room_are_one_room(tmp_path, pfcad):
    (folder := tmp_path / "job").mkdir()
    written(folder / "Oda.csv", PLAIN)
    written(folder / "Oda_FUKOKU.csv", "A report;;\n")
    written(folder / "Oda_Protokoll.csv", FORMS["decimal commas"])
    (folder / "Oda_Panorama").mkdir()
    for name in ("Oda_2D.dxf", "Oda_3D.dxf"):
        saved(drawing([ell()]), folder / name)
    written(folder / "Oda_2.csv", point_list(shots(flat()[3])))
    written(folder / "prices.csv", "item;net;gross\na;1;2\nb;2;3\nc;3;4\n")
    assert [piece.name for piece in pf_cad.read(folder).pieces] == ["Oda", "Oda_2"]
    result = pfcad("batch", folder, "-o", tmp_path / "out", "--solver", "search", "--jobs", 1)
    assert "2 sure, 0 to review, 0 failed" in result.output and result.output.count("skipped") == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PLAIN.replace("250.0000", "2S0", 1), "on line 4, 2S0 is not a number"),
        (PLAIN.replace(";250.0000", ";", 1), "on line 4, a coordinate is missing"),
        (
            "x;y\n0;0\n3,950;0\n3,950;950\n0;950",
            "3,950 on line 3 may have a decimal or a thousands",
        ),
        (
            point_list(shots(replace(ell(), openings=()), ceiling=False)[[0, 2, 1, 3, 5, 4]]),
            "crosses itself",
        ),
        ("x;y;z\n0;0;0\n4;0;1\n4;3;2\n", "no three points on one level"),
        ("x,y,z\n" + "1,2,3\n" * 30_000, "over 20000 points"),
        ("name,area\nHall,3\n", "is not a .* list of points"),
    ],
    ids=range(7),
)
def test_bad_lists_get_one_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        pf_cad.read(written(tmp_path / "a.csv", content))


ELL = (0, 0), (5, 0), (5, 2), (3, 2), (3, 4), (0, 4)  # 16 m2; without its inner corner, 18


def ell_list(inner=(0, ""), tag="", more=""):
    rows = [
        f"P{n},{x},{y},{inner[0] if n == 4 else 0},{inner[1] or tag if n == 4 else tag}"
        for n, (x, y) in enumerate(ELL, 1)
    ]
    return "\n".join(["Point,X (m),Y (m),Z (m),Note", *rows, more])


@pytest.fixture
def listed(tmp_path):
    return lambda text, **options: pf_cad.read(written(tmp_path / "a.csv", text), **options)


@pytest.mark.parametrize("first", range(6))
@pytest.mark.parametrize(
    ("inner", "tag"),
    [
        ((0.07, ""), ""),
        ((-0.17, ""), ""),
        ((0.9, ""), ""),
        ((0.9, ""), "Corner"),
        ((0, "Wall"), "Floor"),
        ((0, "corner by the door"), ""),
        ((0, "Ecke links der Tür"), "Boden"),
        ((0, "door corner"), ""),
        ((0, "nurse station corner"), ""),
    ],
)
def test_an_odd_corner_is_kept_wherever_the_list_begins(listed, inner, tag, first):
    header, *rows = ell_list(inner, tag).split("\n")[:-1]
    door = ["D1,1,4,0,Door", "D2,1.9,4,2.05,Door"]
    survey = listed("\n".join([header, *rows[first:], *rows[:first], "S,0,1,0.3,Socket", *door]))
    assert (areas(survey), len(survey.pieces[0].openings), doubts(survey)) == ([16], 1, set())


@pytest.mark.parametrize("heights", [(0, 0.05, 0.1, 0.15, 0.2, 0.1), (1.1, 0.3, 1.5, 0.8, 0, 1.2)])
def test_tagged_corners_need_no_level(listed, heights):
    rows = [f"{x},{y},{z},corner" for (x, y), z in zip(ELL, heights, strict=True)]
    survey = listed("\n".join(["x (m),y,z,code", *rows]))
    assert (areas(survey), doubts(survey)) == ([16], set())


@pytest.mark.parametrize("verticals", [False, True])
def test_corners_that_are_tagged_at_the_ceiling_too_count_once(listed, verticals):
    header, *rows = point_list(shots(replace(ell(), openings=()), verticals)).splitlines()
    survey = listed("\n".join([f"{header};Code", *(f"{row};Corner" for row in rows)]))
    assert (areas(survey), survey.pieces[0].openings, doubts(survey)) == ([17], (), set())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (ell_list().replace("P4,3,2,0,", "P4,,,,"), 5),
        (ell_list().replace("P6,0,4,0,", "P6,n/a,n/a,n/a,"), 7),
        (ell_list().replace("P4,3,2,0,", "behind the fridge"), 5),
        (ell_list((0, "pipe")), 5),
        (ell_list().replace("P4,3,2,0,", "P4,3.3,2.2,0.9,"), 5),
        (ell_list().replace("P4,3,2,0,\n", "") + "P4,3,2,2.4,", 7),
        (ell_list(more="D,1,0,0,Door"), 8),
        (ell_list().replace("P2,", "J,1,0,0,DR\nJ,1.9,0,0,DR\nP2,"), 3),
        (ell_list().replace("P2,", "R,1,-0.3,0,window recess\nR,2,-0.3,0,window recess\nP2,"), 3),
        (ell_list(tag="Floor", more="C,1,1,0,Column\nC,1.3,1,0,Column\nC,1.3,1.3,0,Column"), 8),
        (ell_list(more="D,1,0,0,\nD,1.9,0,2.05,"), 8),
        (ell_list(more="W,1,2,1,Window\nW,2,2,2,Window"), 8),
        (ell_list(more="P7,1,0.9,0,"), 8),
        (ell_list().replace("P4,3,2,0,", "P4,3,1,2,0,4"), 5),
    ],
)
def test_a_row_that_may_change_the_room_is_named_for_review(listed, text, line):
    assert any(n.review and f"line {line}" in n.message for n in listed(text).notes)


def test_jambs_that_were_shot_twice_and_a_shot_for_the_height(listed):
    doors = [f"D,{x},{y},{z},Door" for y in (0, 4) for x, z in ((1, 0), (1.9, 0), (1.9, 2))]
    survey = listed(ell_list(more="\n".join([*doors, "H,2,1,2.5,Ceiling"])))
    assert (len(survey.pieces[0].openings), doubts(survey)) == (2, set())


@pytest.mark.parametrize(
    ("header", "unit"),
    [("X (yd),Y (yd)", 0.9144), ("X [dm],Y [dm]", 0.1), ("Units: feet\nX,Y", 0.3048)],
)
def test_units_in_a_header_or_a_title(listed, header, unit):
    survey = listed("\n".join([header, *(f"{x / unit:.5f},{y / unit:.5f}" for x, y in ELL)]))
    assert (areas(survey), doubts(survey)) == ([16], set())


@pytest.mark.parametrize("header", ["X,Y,X,Y", "dX,dY,a,b"])
def test_columns_that_may_mean_something_else_need_review(listed, header):
    assert doubts(listed("\n".join([header, *(f"{x},{y},{y},{x}" for x, y in ELL)]))) == {"axes"}


def test_every_row_is_in_the_account(listed):
    survey = listed("Job 7\n" + ell_list(more="L,2,1,2.4,Lamp\nST,1,1,1.3,Station"))
    fates = {i: e.fate for e in survey.account if e.noun == "rows" for i in e.items}
    assert fates == {f"line {n}": "ignored" if n in (1, 10) else "used" for n in range(1, 11)}


def tagged_room(room, door):
    corners = [f"{room};{x};{y};" for x, y in ELL]
    return "\n".join(["Room;X;Y;Layer", *corners, f"{room};1;0;{door}", f"{room};1,9;0;{door}"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("room", "door"), [("Büro", "Tür"), ("Baño", "Puerta"), ("Séjour", "Porte")]
)
def test_names_and_tags_with_accents(tmp_path, encoding, room, door):
    (tmp_path / "a.csv").write_text(tagged_room(room, door), encoding)
    (piece,) = pf_cad.read(tmp_path / "a.csv").pieces
    assert (piece.name, len(piece.openings)) == (room, 1)


@pytest.mark.parametrize(("room", "encoding"), [("Giriş", "cp1254"), ("会議室", "shift_jis")])
def test_another_encoding_is_named_by_an_option(tmp_path, room, encoding):
    (tmp_path / "a.csv").write_text(tagged_room(room, "Door"), encoding)
    assert pf_cad.read(tmp_path / "a.csv", encoding=encoding).pieces[0].name == room


@pytest.mark.parametrize("padding", ["", "x"])
def test_a_long_list_is_claimed_though_its_head_ends_inside_a_letter(listed, padding):
    rows = [f"{x};{y};{padding}{'ü' * 900}" for x, y in ELL] + [f"2;0;socket {'ü' * 900}"] * 40
    assert areas(listed("\n".join(["\u0425;\u0423;Note", *rows]))) == [16]


@pytest.mark.parametrize(
    "width",
    [
        "13' 2\"",
        "13'2\"",
        "13'-2\"",
        "13' 1 4/4\"",
        "13 ft 2 in",
        "13\u2032 2\u2033",
        '158"',
        '"13\' 2"""',
        "13'2",
    ],
)
def test_feet_and_inches(listed, width):
    survey = listed(f"Point,X,Y\n1,0' 0\",-1' 6\"\n2,{width},-1' 6\"\n3,{width},9'\n4,0,8' 11½\"\n")
    wanted = np.array([(0, -18), (158, -18), (158, 108), (0, 107.5)]) * 0.0254
    assert np.array(survey.pieces[0].outline) == pytest.approx(wanted) and not doubts(survey)


@pytest.mark.parametrize(("east", "north"), [(100, 100), (100, 500), (1000, 200), (95.875, 100)])
def test_a_local_grid_has_no_thousands_marks(listed, east, north):
    corners = (0, 0), (4.125, 0), (4.125, 3.255), (0, 3.255)
    rows = [f"{east + x:.3f},{north + y:.3f},10".replace(".000", "") for x, y in corners]
    survey = listed("\n".join(["E,N,Z", *rows]))
    assert (areas(survey), survey.pieces[0].elevation, doubts(survey)) == ([13.43], 10, set())


BOX = ["0,0,0", "4,0,0", "4,3,0", "0,3,0"]
RING = [f"{x},{y},0" for x, y in ELL]


def named(names, rows):
    return [f"{name},{row}" for name, row in zip(names, rows, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        ["Room,X,Y,Z", *named(["Kitchen", *[""] * 5, "Hall", *[""] * 3], RING + BOX)],
        ["Room,X,Y,Z", *named(["Kitchen", "kitchen ", "KITCHEN"] * 2 + ["Hall"] * 4, RING + BOX)],
        ["Room,X,Y,Z", "Kitchen,,,", *named([""] * 6, RING), "Hall", *named([""] * 4, BOX)],
        ["X,Y,Z", "Kitchen", *RING, "Hall", *BOX],
        ["Layer,X,Y,Z", *named(["Kitchen"] * 6 + ["Hall"] * 4, RING + BOX)],
    ],
)
def test_ways_to_name_several_rooms(listed, rows):
    survey = listed("\n".join(rows))
    assert [piece.name for piece in survey.pieces] == ["Kitchen", "Hall"]
    assert (areas(survey), doubts(survey)) == ([16, 12], set())


def test_one_room_that_crosses_itself_is_questioned_and_the_rest_are_read(listed):
    crossed = [BOX[n] for n in (0, 2, 1, 3)]
    survey = listed("\n".join(["Room,X,Y,Z", *named("AAAABBBBBB", crossed + RING)]))
    assert (areas(survey), doubts(survey)) == ([16], {"not-a-room"})


@pytest.mark.parametrize(("header", "z", "level"), [("Code", 2.9, ""), ("Level", 0, 1)])
def test_rooms_at_two_heights_or_levels_are_two_storeys(listed, header, z, level):
    rows = [f"A,{row},{level and 0}" for row in BOX]
    rows += [f"B,{x + 4.1},{y},{z},{level}" for x, y in ELL]
    pieces = listed("\n".join([f"Room,X (m),Y,Z,{header}", *rows])).pieces
    assert [(p.storey, p.elevation, p.group) for p in pieces] == [("0", 0, None), ("1", z, None)]


@pytest.mark.parametrize("name", ["Kitchen corrected.csv", "Kitchen_report.csv"])
@pytest.mark.parametrize(
    "change",
    [("P2,5,0", "P2,5.1,0"), ("P4,3,2,0,\n", ""), ("2.05,Door", "2.05,Door\nS,0,1,1,Socket")],
)
def test_a_corrected_copy_is_no_companion(tmp_path, name, change):
    text = ell_list(more="D,1,0,0,Door\nD,1.9,0,2.05,Door")
    written(tmp_path / "Kitchen.csv", text)
    written(tmp_path / name, text.replace(*change))
    assert len(pf_cad.read(tmp_path).pieces) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Room,Wall,Length,Diagonal\nDairy,AB,3.1,4.2\nDairy,BC,2.8,\nDairy,CD,3.1,\nDairy,DA,2.8,\n",
        "Room,Length,Width,Height\nDairy,3.1,2.8,2.1\nByre,4,5,2.4\nHall,2,3,2.4\n",
        "1,3.1,88.6\n2,2.8,94.7\n3,3.9,99.2\n4,4.1,87.5\n",
    ],
)
def test_a_field_book_is_never_taken_for_a_list_of_points(tmp_path, text):
    try:
        assert pf_cad.read(written(tmp_path / "a.csv", text)).sources[0].format == "fieldbook"
    except InputError as error:
        assert "does not close" in str(error)


def test_a_frame_gives_the_sill_and_the_head(tmp_path):
    assert_heights(*pf_cad.read(written(tmp_path / "a.csv", PLAIN)).pieces)


@pytest.mark.parametrize(
    ("rows", "number", "head"),
    [
        ("P5;100;0;0;Door D03\nP6;190;0;205;Door D03", "D03", 2.05),
        ("D1;100;0;0;Door\nD2;190;0;110;Door", "", None),
    ],
)
def test_a_door_has_the_mark_that_its_shots_share(tmp_path, rows, number, head):
    corners = "P1;0;0;0;Floor\nP2;400;0;0;Floor\nP3;400;300;0;Floor\nP4;0;300;0;Floor"
    text = f"Point;X (cm);Y (cm);Z (cm);Code\n{corners}\n{rows}\n"
    (door,) = pf_cad.read(written(tmp_path / "a.csv", text)).pieces[0].openings
    assert (door.number, door.head) == (number, head)
