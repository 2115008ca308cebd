"""Whole sheets: their views, their scale, the checks on a reading, and what stays put."""

import json

import ezdxf
import numpy as np
import pytest

import pf_cad
from finished import WALL, add_dimensions, add_elevation, box, finished
from flats import codes, flat, saved
from pf_cad import Pose
from pf_cad.geometry import polygon

AREAS = {piece.name: polygon(piece).area for piece in flat(WALL)}
CODED = {"wall": "Z10", "door": "Z31", "window": "Z32", "text": "Z90"}


def areas(survey):
    assert len({piece.name for piece in survey.pieces}) == len(survey.pieces)
    return {piece.name: pytest.approx(polygon(piece).area, abs=0.01) for piece in survey.pieces}


def checks(survey):
    return {each.name: (each.passed, each.total) for each in survey.sources[0].reading.checks}


@pytest.mark.parametrize("layers", [None, CODED, {"wall": "墙", "door": "门", "window": "窗"}])
def test_a_finished_plan_is_read_whatever_its_layers_are_called(read, layers):
    survey = read(finished(layers=layers, stamps=1))
    assert areas(survey) == AREAS and not any(note.review for note in survey.notes)
    assert checks(survey) == {"areas": (5, 5), "names": (5, 5), "swings": (3, 3), "doors": (5, 5)}
    kinds = [opening.kind for piece in survey.pieces for opening in piece.openings]
    assert (kinds.count("door"), kinds.count("window")) == (9, 2)


def test_a_plan_that_is_one_block_is_no_furniture(read):
    document = ezdxf.new(units=6)
    block = document.blocks.new("X1")
    for entity in list(finished().modelspace()):
        block.add_foreign_entity(entity)
    document.modelspace().add_blockref("X1", (50, 20), dxfattribs={"rotation": 25})
    assert areas(read(document)) == AREAS


def test_an_elevation_a_frame_and_the_neighbours_hold_no_rooms(read):
    document = finished()
    add_elevation(document, 16)
    box(document, -6, -22, 36, 13)
    for left in (0, 9, 18):
        box(document, left, -18, left + 6, -11)
    survey = read(document)
    assert areas(survey) == AREAS
    views = survey.sources[0].reading.views
    assert [(view.number, view.rooms) for view in views if view.kind == "plan"] == [(1, 5)]
    assert [view.title for view in views if view.kind == "elevation"] == ["South elevation"]


def test_a_repeated_plan_stays_where_it_is_and_a_view_picks_one(pfcad, tmp_path, out):
    path = saved(finished(finished(), shift=20), tmp_path / "two.dxf")
    assert "view 2: plan, 5 rooms, as in view 1" in pfcad("inspect", path).output
    assert pfcad("arrange", path, "-o", out).exit_code == 3
    report = json.loads(out.with_suffix(".json").read_text())
    assert [list(piece["pose"].values()) for piece in report["pieces"]] == [[0, 0, 0]] * 10
    second = pf_cad.read(path, view=2)
    assert areas(second) == AREAS and min(polygon(p).bounds[0] for p in second.pieces) > 20
    with pytest.raises(pf_cad.InputError, match="give --view 1 or 2"):
        pf_cad.read(path, view=3)


def test_a_shed_beside_a_finished_plan_is_not_dragged_into_it(read):
    shed = flat(WALL)[3].moved(Pose(12, 0))
    survey = read(finished(finished(), pieces=[shed]))
    poses = [placement.pose for placement in pf_cad.arrange(survey, solver="search").placements]
    assert poses == [Pose()] * 6


@pytest.mark.parametrize("ratio", [50, 100])
def test_a_drawing_at_a_paper_scale_is_read_by_its_dimension_texts(read, ratio):
    document = finished(ezdxf.new(units=4, setup=["dimstyles"]), per_metre=1000 / ratio)
    add_dimensions(document, 1000 / ratio, ratio)
    survey = read(document)
    assert areas(survey) == AREAS and checks(survey)["dimensions"] == (4, 4)
    assert not any(note.review for note in survey.notes)


def test_stamps_that_disagree_are_reported_with_their_places(read):
    document = finished(stamps=1)
    for text, area in zip(
        document.modelspace().query('TEXT[text ? ".*m2"]')[:3], (15, 8, 21), strict=True
    ):
        text.dxf.text = f"{area} m2"
    survey = read(document)
    (note,) = [note for note in survey.notes if note.code == "reading"]
    assert note.review and "only 2 of 5 area stamps" in note.message
    failed = survey.sources[0].reading.checks[0].failures
    assert np.allclose(failed[0], (5, 2.2)) and survey.sources[0].reading.confidence < 0.9


def test_a_saved_profile_gives_the_same_reading_and_can_be_corrected(pfcad, tmp_path):
    document = finished(layers=CODED, per_metre=100)
    path, profile = saved(document, tmp_path / "a.dxf"), tmp_path / "office.toml"
    assert (
        "wall layers, by what they hold: Z10"
        in pfcad("inspect", path, "--save-profile", profile).output
    )
    assert 'wall = ["Z10"]' in profile.read_text() and 'cm = ["a.dxf"]' in profile.read_text()
    again = pf_cad.read(path, profile=profile)
    assert areas(again) == AREAS and "units" not in codes(again)
    assert ("Z10", "wall", "profile") in [
        (e.layer, e.role, e.by) for e in again.sources[0].reading.layers
    ]

    profile.write_text(profile.read_text().replace("Z10", "Z11"))
    assert pfcad("inspect", path, "--save-profile", profile).exit_code == 1
    assert "Z11" in profile.read_text()


def test_numbers_and_remarks_are_not_names(read):
    document = finished()
    for text, place in [("104", (2, 3)), ("h=2.50", (2, 2.2)), ("tiles to kitchen", (2, 1.6))]:
        document.modelspace().add_text(text, height=0.12).set_placement(place)
    living = next(piece for piece in read(document).pieces if piece.type == "living")
    assert (living.name, living.number) == ("Living", "104")
