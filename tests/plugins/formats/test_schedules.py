"""Schedules in CSV and XLSX."""

import csv
import re
from dataclasses import replace

import pytest
from python_calamine import CalamineWorkbook

import pf_cad
from flats import flat, room
from houses import ground_floor, typed_house
from pf_cad import Survey
from pf_cad.geometry import polygon
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def tables_of(path):
    workbook = CalamineWorkbook.from_path(path)
    sheets = (workbook.get_sheet_by_name(n, load_merged_cells=False) for n in workbook.sheet_names)
    return {sheet.name: sheet.to_python() for sheet in sheets}


def in_place(pieces):
    survey = Survey(tuple(pieces))
    return survey, replace(as_drawn(survey), joints=find_joints(survey.pieces))


def test_the_schedule_adds_up(pfcad, plan, tmp_path):
    assert pfcad("arrange", plan, "-o", tmp_path / "a.csv").exit_code == 0
    *rows, total = rows_of(tmp_path / "a.csv")
    rooms = [row for row in rows if row["row"] == "room"]
    assert [(r["name"], r["area_m2"]) for r in rooms] == [
        (p.name, f"{polygon(p).area:.2f}") for p in flat()
    ]
    assert float(total["area_m2"]) == pytest.approx(sum(float(row["area_m2"]) for row in rooms))
    assert {row["measured_on"] for row in rooms} == {"inner face"}
    assert sum(row["row"] == "door" for row in rows) == 5


def test_gross_takes_in_inner_walls_and_leaves_out_garages_and_balconies(tmp_path):
    extras = (
        room("Garage", "garage", (9.3, 0, 12.3, 6)),
        room("Deck", "balcony", (0, -2.3, 4, -0.3)),
    )
    pf_cad.write(*in_place([*ground_floor(), *extras]), tmp_path / "a.csv")
    whole = [row for row in rows_of(tmp_path / "a.csv") if row["row"] == "building"]
    net = sum(polygon(each).area for each in ground_floor())
    assert {row["counts_as"]: float(row["area_m2"]) for row in whole} == pytest.approx(
        {"net": net, "gross": 9 * 8.4, "garage": 18, "outdoor": 8}
    )
    assert "inner face" in whole[0]["basis"]


def test_flats_have_subtotals_in_square_feet_if_asked(tmp_path):
    named = [
        replace(each, name=f"Flat {1 + (each.outline[0][0] > 6)} {each.name}")
        for each in ground_floor()
    ]
    pf_cad.write(*in_place(named), tmp_path / "a.xlsx", measures="imperial")
    areas = {row[0]: row[1:3] for row in tables_of(tmp_path / "a.xlsx")["Areas"]}
    assert areas["Part"] == ["Net internal area, ft²", "Gross internal area, ft²"]
    assert areas["Flat 2"][1] == pytest.approx(2.8 * 8.4 / 0.3048**2, abs=0.06)
    assert areas["Flat 1"][0] + areas["Flat 2"][0] == pytest.approx(areas["Whole building"][0])


def test_doors_and_windows_give_only_what_was_measured(tmp_path):
    pf_cad.write(*typed_house(), tmp_path / "a.xlsx")
    tables = tables_of(tmp_path / "a.xlsx")
    header, *rows = (row for row in tables["Doors and windows"] if row[1])
    listed = {row["Room"]: row for row in (dict(zip(header, row, strict=True)) for row in rows)}
    door, window = listed["Hall / Study"], listed["WC"]
    assert (door["Width, m"], door["Sill, m"], door["Opens"]) == (0.76, "", "into Study")
    assert (window["Sill, m"], window["Height, m"], window["Reveal, m"]) == (1.3, 0.85, 0.32)
    assert {"Ground floor", "Floor 1"} < {row[0] for row in tables["Areas"]}


def test_a_final_schedule_shows_no_ids_confidences_or_hashes(pfcad, doubtful, tmp_path):
    outputs = "-o", tmp_path / "a.csv", "-o", tmp_path / "a.xlsx"
    for final in ([], ["--final"], ["--final"]):  # the last must still know its own files
        assert pfcad("arrange", doubtful, *outputs, "--solver", "search", *final).exit_code == 3
        for text in ((tmp_path / "a.csv").read_text("utf-8"), str(tables_of(tmp_path / "a.xlsx"))):
            assert bool(re.search(r"(?i)confidence|\bid\b|review|[0-9a-f]{16}", text)) != bool(
                final
            )
