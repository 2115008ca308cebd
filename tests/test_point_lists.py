"""Lists of points from laser instruments."""

from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, saved
from pf_cad import InputError
from surveys import assert_alike, ell, point_list, shots, written

PLAIN = point_list(shots(ell()))
FORMS = {
    "decimal commas": PLAIN.replace(".", ","),
    "commas": PLAIN.replace(";", ","),
    "quoted commas": "\n".join(
        '"' + r.replace(".", ",").replace(";", '","') + '"' for r in PLAIN.splitlines()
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
    assert (survey.pieces[0].name, survey.pieces[0].type, survey.notes) == (
        "Kitchen",
        "kitchen",
        (),
    )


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
    for inputs in ([folder], sorted(folder.glob("Oda*.*"))):
        assert [piece.name for piece in pf_cad.read(*inputs).pieces] == ["Oda", "Oda_2"]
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
        ("name,area\nHall,3\n", "is not a list of points"),
    ],
    ids=range(7),
)
def test_bad_lists_get_one_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"a.csv: .*{cause}"):
        pf_cad.read(written(tmp_path / "a.csv", content))
