"""Walls, siting, the client's copy, and what moving rooms spoils."""

import json
import math
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, summary, twins
from pf_cad import Opening, Survey
from pf_cad.geometry import polygon
from pf_cad.geometry.walls import build_walls
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn


def walls_of(pieces, outer=0.3):
    survey = Survey(tuple(pieces))
    (storey,) = build_walls(
        survey, replace(as_drawn(survey), joints=find_joints(survey.pieces)), outer, 0.1
    )
    return storey


def on(path, layer):
    return ezdxf.readfile(path).modelspace().query(f'*[layer=="PFCAD-{layer}"]')


def test_walls_fill_the_gaps_and_each_shared_door_is_cut_once():
    storey = walls_of(flat(0.12), outer=0.4)
    rooms = shapely.union_all([polygon(piece) for piece in flat(0.12)])
    assert storey.measured_on == "inner face"
    assert (
        storey.solid.symmetric_difference(shapely.box(-0.34, -0.34, 9.84, 7.84) - rooms).area < 1e-6
    )
    depths = sorted(
        round(math.dist(c.corners[0], c.corners[3]), 3) for c in storey.cuts if c.kind == "door"
    )
    assert depths == [0.12] * 4 + [0.4]
    assert not storey.at_knee_height().intersects(shapely.LineString([(3, 3.9), (5, 3.9), (5, -1)]))


def test_rooms_on_centre_lines_get_walls_astride_their_outlines():
    storey = walls_of(flat(0))
    assert storey.measured_on == "centre line"
    assert storey.solid.bounds == pytest.approx((-0.15, -0.15, 9.65, 7.65))
    assert storey.solid.intersection(shapely.LineString([(3, 1), (5, 1)])).length == pytest.approx(
        0.1
    )
    assert sum(cut.kind == "door" for cut in storey.cuts) == 5


def test_a_balcony_has_no_outer_wall_and_an_open_boundary_no_wall_at_all():
    boundary = Opening("opening", (4, 0), (4, 3))
    living = replace(
        room("L", "living", (0, 0, 4, 3)), openings=(boundary,), measured_on="inner face"
    )
    kitchen = replace(room("K", "kitchen", (4, 0, 7, 3)), openings=(boundary,))
    storey = walls_of([living, kitchen, room("B", "balcony", (0, -1.8, 4, -0.3))])
    assert storey.solid.bounds[1] == pytest.approx(-0.3)
    assert not storey.at_knee_height().intersects(shapely.LineString([(1, 1), (6, 1)]))


@pytest.mark.parametrize("version", ["R12", "R2010"])
def test_walls_are_drawn_on_our_layers_and_not_read_back(pfcad, tmp_path, out, version):
    source = saved(drawing(scatter(flat()), 1000, 4, version), tmp_path / "a.dxf")
    assert pfcad("arrange", source, "-o", out, "--walls", "--outer-wall", 0.25).exit_code == 0
    document = ezdxf.readfile(out)
    assert not document.audit().has_errors
    assert len(on(out, "DOOR-SYMBOLS")) == 5 and len(on(out, "WALL-FILL")) and len(on(out, "WALLS"))
    captions = [ezdxf.decode_dxf_unicode(text.dxf.text) for text in on(out, "AREAS")]
    assert "Living 18.93 m²" in captions and "Areas are measured to inner faces" in captions
    again = pf_cad.read(out).pieces
    assert summary(again) == summary(flat())
    if version != "R12":
        groups = {frozenset(group.handles()) for _, group in document.groups}
        assert groups == {frozenset(piece.entities) for piece in again}
    pfcad("arrange", out, "-o", tmp_path / "b.dxf", "--walls")
    assert len(on(tmp_path / "b.dxf", "DOOR-SYMBOLS")) == 5


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_final_keeps_the_walls_and_strips_hints_marks_and_records(pfcad, tmp_path, suffix):
    document = drawing(scatter(twins()))
    out = tmp_path / f"o{suffix}"
    final = tmp_path / f"f{suffix}"
    document.modelspace().add_point((0, 0), dxfattribs={"layer": "PFCAD-PIN"})
    (tmp_path / "a.hints.toml").write_text('[[hint]]\nnext_to = ["Bed A", "Bed B"]')
    pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", out, "--walls")
    assert all(word in out.read_text("latin-1") for word in ("CHECK ", "next_to", "a.dxf"))
    assert pfcad("convert", out, "-o", final, "--final").exit_code == 3  # the doubt still stands
    text = final.read_text("latin-1")
    assert not any(word in text for word in ("CHECK ", "next_to", "a.dxf", "a.hints"))
    assert "inner faces" in text
    delivered = pf_cad.read(final)
    assert not delivered.constraints and summary(delivered.pieces) == summary(twins())


def test_a_wall_size_in_millimetres_is_refused(pfcad, plan, out):
    result = pfcad("arrange", plan, "-o", out, "--walls", "--outer-wall", 300)
    assert result.exit_code == 2 and "--outer-wall" in result.output and not out.exists()


def test_north_turns_the_plan_so_that_north_is_up(pfcad, plan, out, tmp_path):
    def bearing(path):
        (x, y), (far_x, far_y) = pf_cad.read(path).pieces[0].outline[:2]
        return math.degrees(math.atan2(far_x - x, far_y - y))

    pfcad("arrange", plan, "-o", out)
    pfcad("arrange", plan, "-o", tmp_path / "b.dxf", "--north", bearing(out))
    assert bearing(tmp_path / "b.dxf") == pytest.approx(0, abs=1e-6)


def test_two_control_points_site_the_plan_without_scaling_it(pfcad, tmp_path, out):
    source = saved(drawing(scatter(flat()), 1000, 4), tmp_path / "a.dxf")

    def site(length):
        first, second = ("Living/c1", 5e8, 5.7e9), ("Bath/c2", 5e8, 5.7e9 + length)
        return pfcad("arrange", source, "-o", out, "--control", *first, "--control", *second)

    assert site(9380).exit_code == 0
    pieces = pf_cad.read(out).pieces
    assert np.allclose(pieces[1].outline[0], (5e5, 5.7e6), atol=0.01, rtol=0)
    assert np.allclose(pieces[3].outline[1], (5e5, 5.7e6 + 9.38), atol=0.01, rtol=0)
    result = site(9900)
    assert result.exit_code == 3 and "0.520 m closer" in result.output
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def test_siting_is_refused_with_a_pin_or_one_control_point(pfcad, plan, out):
    assert "twice" in pfcad("arrange", plan, "-o", out, "--control", "Hall/c1", 0, 0).output
    plan.with_suffix(".hints.toml").write_text('[[hint]]\npin = "Hall"')
    assert "is pinned" in pfcad("arrange", plan, "-o", out, "--north", 30).output


def test_a_dimension_between_two_rooms_and_an_emptied_viewport_are_flagged(read):
    loose = scatter(flat())
    document = drawing(loose)
    space, sheet = document.modelspace(), document.layout("Layout1")
    across = space.add_aligned_dim(loose[0].outline[0], loose[1].outline[0], 0.3).render().dimension
    space.add_aligned_dim(*loose[2].outline[:2], 0.3).render()
    sheet.reset_viewports()
    sheet.add_viewport((100, 100), (50, 50), (80, 0), 10)
    sheet.add_viewport((200, 100), (50, 50), (40, 0), 200)
    arrangement = pf_cad.arrange(read(document), solver="search")
    (split,), (emptied,) = (
        [note.message for note in arrangement.notes if note.code == code]
        for code in ("split-dimension", "viewport")
    )
    assert f"dimension {across.dxf.handle} " in split and "Living" in split
    assert "Layout1 no longer shows Bedroom" in emptied
    assert not codes(pf_cad.arrange(read(drawing(flat())))) & {"viewport", "split-dimension"}


def test_the_report_says_what_was_measured(pfcad, tmp_path, out):
    for wall, expected in ((0, "centre line"), (0.12, "inner face")):
        pfcad("arrange", saved(drawing(scatter(flat(wall))), tmp_path / "a.dxf"), "-o", out)
        pieces = json.loads(out.with_suffix(".json").read_text())["pieces"]
        assert {piece["measured_on"] for piece in pieces} == {expected}
