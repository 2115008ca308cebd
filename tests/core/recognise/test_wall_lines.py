"""Rooms that have no outline: loose lines, shared lines, double lines and wall masses."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely

import pf_cad
from flats import (
    codes,
    drawing,
    flat,
    inside,
    line_drawing,
    room,
    saved,
    scatter,
    wall_masses,
    without_doors,
)
from pf_cad import Pose
from pf_cad.geometry import polygon
from pf_cad.model import METRES_PER_UNIT

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


def assert_found(pieces, truth):
    found = {piece.name: piece for piece in pieces}
    assert sorted(piece.name for piece in pieces) == sorted(piece.name for piece in truth)
    for true in truth:
        widths = [
            sorted(
                np.hypot(*np.subtract(o.start, o.end)) for o in each.openings if o.kind != "window"
            )
            for each in (found[true.name], true)
        ]
        assert polygon(found[true.name]).area == pytest.approx(polygon(true).area, abs=0.06)
        assert widths[0] == pytest.approx(widths[1], abs=0.05)


def assert_assembled(pieces, truth):
    """Every two rooms' centres are as far apart as they should be."""
    found = {piece.name: polygon(piece).centroid for piece in pieces}
    centres = (
        np.array([found[true.name] for true in truth]),
        shapely.centroid([*map(polygon, truth)]),
    )
    assert np.allclose(*(shapely.distance(each[:, None], each) for each in centres), atol=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_place_angle_order_and_units_change_nothing(read, seed):
    rng = np.random.default_rng(seed)
    units = list(METRES_PER_UNIT)[seed % 5]
    loose = scatter(flat(), seed, origin=(5e5, 5.7e6) if seed > 4 else (0, 0))
    document = line_drawing(loose, rng, per_metre=1 / METRES_PER_UNIT[units])
    rng.shuffle(document.modelspace().entity_space.entities)
    survey = read(document)
    assert survey.sources[0].units == units and codes(survey) <= {"units"}
    assert_found(survey.pieces, flat())
    assert sum(len(piece.entities) for piece in survey.pieces) == len(document.modelspace())


def test_lines_that_overshoot_by_a_hand_still_make_the_room(read):
    document = drawing([])
    for start, end in [
        ((-0.1, 0), (1, 0)),
        ((1.9, 0), (4.1, 0)),
        ((4, -0.1), (4, 3.1)),
        ((4.1, 3), (-0.1, 3)),
        ((0, 3.1), (0, -0.1)),
    ]:
        document.modelspace().add_line(start, end)
    document.modelspace().add_text("Study").set_placement((2, 2))
    assert_found(read(document).pieces, [STUDY])


def test_a_curved_wall_and_a_table_of_lines(read):
    document = drawing([])
    space = document.modelspace()
    space.add_lwpolyline([(1, 0), (0, 0), (0, 3), (4, 3)])
    space.add_line((1.9, 0), (4, 0))
    space.add_arc((4, 1.5), 1.5, -90, 90)
    for start, end in pairwise([(1, 1), (3, 1), (3, 2.4), (1, 2.4), (1, 1)]):
        space.add_line(start, end)
    (piece,) = read(document).pieces
    assert polygon(piece).area == pytest.approx(12 + np.pi * 1.5**2 / 2, rel=0.005)
    assert len(piece.entities) == 7 and len(piece.openings) == 1


def test_loose_line_rooms_are_arranged_and_can_be_arranged_again(pfcad, tmp_path, out):
    for wall in (0.12, 0):
        document = line_drawing(scatter(flat(wall)), np.random.default_rng(0))
        assert pfcad("arrange", saved(document, tmp_path / "lines.dxf"), "-o", out).exit_code == 0
        again = pf_cad.read(out)
        assert_found(again.pieces, flat(wall))
        assert_assembled(again.pieces, flat(wall))
        assert all(piece.earlier and not piece.group for piece in again.pieces) and not again.pinned


@pytest.mark.parametrize("form", ["masses", "exploded", "hatched"])
@pytest.mark.parametrize("layer", ["0", "A-WALL"])
def test_a_finished_plan_of_double_walls_is_read_and_left_alone(
    pfcad, read, tmp_path, out, form, layer
):
    true = [piece.moved(Pose(7, 8, 0.4)) for piece in flat(0.2)]
    document = drawing([])
    space = document.modelspace()
    for ring in wall_masses(true, 0.2):
        if form == "hatched":
            space.add_hatch(dxfattribs={"layer": layer}).paths.add_polyline_path(ring.coords[:-1])
        else:
            for run in pairwise(ring.coords) if form == "exploded" else [ring.coords]:
                space.add_lwpolyline(run, dxfattribs={"layer": layer})
    for piece in true:
        space.add_text(piece.name).set_placement(inside(piece))
        for window in (o for o in piece.openings if o.kind == "window"):
            space.add_line(window.start, window.end, {"layer": "A-GLAZ"})
    survey = read(document)
    assert_found(survey.pieces, true)
    assert [o.kind for p in survey.pieces for o in p.openings].count("window") == 2
    assert pfcad("arrange", tmp_path / "a.dxf", "-o", out).exit_code == 0
    assert [p.outline for p in pf_cad.read(out).pieces] == [p.outline for p in survey.pieces]


def test_a_loose_double_walled_room_takes_its_walls_along(read):
    document = drawing([])
    for piece in scatter(flat(0.2)):
        for ring in wall_masses(
            [replace(piece, openings=[o for o in piece.openings if o.kind == "door"])], 0.2
        ):
            document.modelspace().add_lwpolyline(ring.coords[:-1], close=True)
        document.modelspace().add_text(piece.name).set_placement(inside(piece))
    survey = read(document)
    assert sum(len(piece.entities) for piece in survey.pieces) == len(document.modelspace())
    assert_assembled(pf_cad.arrange(survey, solver="search").placed(survey), flat(0.2))


def test_a_wide_opening_beside_a_corner_closes_the_room(read):
    wide = room("Study", "office", (0, 0, 4, 3), ("door", (0, 0), (2.5, 0)))
    document = drawing([])
    for ring in wall_masses([wide], 0.25):
        document.modelspace().add_lwpolyline(ring.coords[:-1], close=True)
    document.modelspace().add_text("Study").set_placement((2, 2))
    assert_found(read(document).pieces, [wide])


def test_six_rooms_round_a_corridor_of_short_lines_are_seven_and_the_perimeter_is_none(read):
    document = drawing([])
    space = document.modelspace()
    space.add_lwpolyline([(0, 0), (12, 0), (12, 10), (0, 10)], close=True)
    for y, far in ((4, 0), (6, 10)):
        for x in range(12):
            if x % 4 != 1:
                space.add_line((x, y), (x + 0.5, y))
                space.add_line((x + 0.5, y), (x + 1, y))
        for x in (4, 8):
            space.add_line((x, y), (x, far))
    space.add_text("Corridor").set_placement((6, 5))
    pieces = read(document).pieces
    assert sorted((round(polygon(p).area), len(p.openings)) for p in pieces) == [(16, 1)] * 6 + [
        (24, 6)
    ]
    assert len({piece.group for piece in pieces}) == 1 and pieces[0].group


def test_a_frame_title_block_column_and_logo_are_not_rooms(read):
    document = line_drawing(scatter(flat()), np.random.default_rng(0))
    space = document.modelspace()
    for box in [
        (-10, -20, 100, 20),
        (-9.5, -19.5, 99.5, 19.5),
        (80, -19.5, 99.5, -15),
        (80, -15, 99.5, -12),
    ]:
        space.add_lwpolyline(room("", "", box).outline, close=True)
    space.add_text("Surveyed in May").set_placement((82, -18))
    space.add_circle((95, -17), 1.5)
    space.add_circle((20, 1), 0.2)
    survey = read(document)
    assert_found(survey.pieces, flat())
    assert not any(piece.group for piece in survey.pieces)


def test_line_rooms_pushed_against_each_other_are_not_a_building(read):
    pair = [STUDY, room("Bedroom", "bedroom", (4, 0.4, 7, 3.6), ("door", (5, 3.6), (5.9, 3.6)))]
    survey = read(line_drawing(pair, np.random.default_rng(0), miss=0))
    assert_found(survey.pieces, pair)
    assert not any(piece.group for piece in survey.pieces)


def test_a_plot_with_buildings_on_it_holds_no_room(read):
    document = drawing([])
    document.modelspace().add_lwpolyline([(0, 0), (40, 5), (38, 50), (0, 40)], close=True)
    for box in [(5, 8, 15, 16), (20, 20, 26, 30)]:
        document.modelspace().add_lwpolyline(room("", "", box).outline, close=True)
    with pytest.raises(pf_cad.InputError, match="no rooms"):
        read(document)


def test_a_room_that_lines_leave_open_is_named_by_its_loose_ends(read):
    document = line_drawing(scatter(flat()[:2]), np.random.default_rng(0))
    space = document.modelspace()
    space.add_lwpolyline([(60, 0), (60, 9), (69, 9)])
    space.add_text("Kitchen").set_placement((62, 7))
    (note,) = [note for note in read(document).notes if note.code == "open-room"]
    assert note.review and "Kitchen" in note.message and "(60.00, 0.00)" in note.message


def test_a_tangle_of_lines_is_refused(read, tmp_path):
    document = drawing([without_doors(STUDY)], layers={"ROOMS": "0"})
    rng = np.random.default_rng(0)
    for start, end in rng.uniform(0, 10, (6000, 2, 2)):
        document.modelspace().add_line(start, end)
    (tmp_path / "office.toml").write_text('version = 1\n[layers]\nwall = ["0"]')
    with pytest.raises(pf_cad.InputError, match="cross each other"):
        read(document, units="m", profile=tmp_path / "office.toml")
