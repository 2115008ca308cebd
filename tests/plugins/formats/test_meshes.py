"""Meshes of rooms."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from trimesh.transformations import euler_matrix

import pf_cad
from flats import codes, flat, room
from pf_cad import InputError, Pose, Survey
from pf_cad.geometry import polygon
from pf_cad.model import as_drawn
from pf_cad_training.data.instruments import shell
from surveys import Y_UP, assert_alike, assert_heights, doubts, ell


def read(mesh, path, **options):
    mesh.export(path)
    return pf_cad.read(path, **options)


def box(*bounds):
    return trimesh.creation.box(bounds=np.reshape(bounds, (2, 3)))


@pytest.mark.parametrize(
    ("name", "frame", "scale"),
    [
        ("a.glb", Y_UP, 1),
        ("a.obj", np.eye(4), 100),
        ("a.STL", Y_UP, 1000),
        ("a.ply", np.eye(4), 1 / 0.3048),
    ],
)
def test_any_format_axis_and_unit_gives_the_room_unmirrored(tmp_path, name, frame, scale):
    true = ell().moved(Pose(30, -7, 0.5))
    survey = read(shell(true).apply_transform(frame).apply_scale(scale), tmp_path / name)
    assert_alike(*survey.pieces, true, 0.015)
    assert polygon(survey.pieces[0]).area == pytest.approx(17, rel=0.002)
    assert not any(note.review for note in survey.notes)


@pytest.mark.parametrize("angles", [(np.pi, 0, 0), (0, np.pi / 2, 0), (0.4, 2.1, 1)])
def test_a_door_shows_the_way_up(tmp_path, angles):
    survey = read(shell(ell()).apply_transform(euler_matrix(*angles)), tmp_path / "a.ply")
    assert_alike(*survey.pieces, ell(), 0.02, in_place=False)


def test_without_a_door_an_unusual_way_up_is_doubted(tmp_path):
    mesh = shell(replace(ell(), openings=())).apply_transform(euler_matrix(0, np.pi / 2, 0))
    assert [note.review for note in read(mesh, tmp_path / "a.ply").notes] == [True]
    assert [note.review for note in pf_cad.read(tmp_path / "a.ply", up="x").notes] == [False]


@pytest.mark.parametrize("frame", [Y_UP, np.eye(4)])
def test_a_window_beside_a_corner_does_not_lay_the_room_on_its_side(tmp_path, frame):
    lit = room("", "other", (0, 0, 3, 3.7), ("window", (3, 0.1), (3, 2))).moved(Pose(0, 0, 0.7))
    assert_alike(*read(shell(lit).apply_transform(frame), tmp_path / "a.ply").pieces, lit, 0.02)


def test_a_rough_scan_with_furniture_and_holes(tmp_path):
    rng = np.random.default_rng(0)
    mesh = shell(ell()).subdivide_to_size(0.15)
    x, y, z = mesh.triangles_center.T
    behind_wardrobe = (x > 3.4) & (x < 4.6) & (y < 0.6) & (z < 2)
    mesh.update_faces(~behind_wardrobe & (rng.random(len(x)) > 0.02))
    mesh.merge_vertices()
    mesh.vertices += rng.normal(0, 0.008, mesh.vertices.shape)
    mesh += (
        box(3.4, 0.5, 0.2, 4.6, 0.6, 2)
        + box(1, 2.6, 0.3, 2.8, 3.9, 0.6)
        + box(2, 1, 2, 2.4, 1.4, 2.6)
    )
    (found,) = read(mesh, tmp_path / "a.ply").pieces
    assert_alike(found, ell(), 0.04)
    assert polygon(found).area == pytest.approx(17, rel=0.01)


@pytest.mark.parametrize(("height", "count", "rooms"), [(2.5, 5, flat()), (1.7, 3, flat()[3:])])
def test_a_flat_of_solid_walls_is_one_body(tmp_path, height, count, rooms):
    """Cut off below its lintels, it is parted only at doors of a usual width."""
    survey = Survey(flat())
    pf_cad.write(survey, as_drawn(survey), tmp_path / "a.glb", wall_height=height)
    pieces = pf_cad.read(tmp_path / "a.glb").pieces
    assert len(pieces) == count and {piece.group for piece in pieces} == {"1"}
    for true in rooms:
        found = max(pieces, key=lambda piece: polygon(piece).intersection(polygon(true)).area)
        assert_alike(found, true, 0.03)


def test_storeys_are_kept_apart(tmp_path):
    mesh = shell(ell()) + shell(flat()[1]).apply_translation((0, 0, 2.9))
    lower, upper = read(mesh, tmp_path / "a.stl").pieces
    assert (lower.storey, upper.storey) == ("0", "1")
    assert_alike(upper, flat()[1], 0.015)


def test_a_wall_that_was_not_scanned_is_marked(tmp_path):
    mesh = shell(ell()).subdivide_to_size(0.1)
    x, y, _ = mesh.triangles_center.T
    mesh.update_faces(~((y > 3.99) & (x > 0.7) & (x < 2.3)))
    survey = read(mesh, tmp_path / "a.ply")
    assert "unclosed" in codes(survey) and polygon(survey.pieces[0]).area == pytest.approx(17, 0.01)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (trimesh.PointCloud(np.eye(3)), "has no triangles"),
        (box(0, 0, 0, 5, 0.1, 2.6), "enclose no room"),
        (box(0, 0, 0, 500, 400, 2.6), "over 120 m across"),
    ],
)
def test_a_mesh_of_no_room_gets_one_line(tmp_path, mesh, cause):
    with pytest.raises(InputError, match=f"a.ply: .*{cause}"):
        read(mesh, tmp_path / "a.ply", units="m")


def test_a_low_storey_under_a_tall_one_is_read(tmp_path):
    hall = shell(ell()).apply_scale((1, 1, 1.5)).apply_translation((0, 0, 2.9))
    pieces = read(shell(ell()) + hall, tmp_path / "a.stl", units="m").pieces
    assert [piece.storey for piece in pieces] == ["0", "1"]
    assert [piece.elevation for piece in pieces] == pytest.approx([0, 2.9], abs=0.01)


def test_walls_that_close_no_room_are_questioned(tmp_path):
    survey = read(shell(ell()) + box(5, 0, 0, 11, 0.1, 2.6), tmp_path / "a.ply")
    assert (len(survey.pieces), doubts(survey)) == (1, {"not-a-room"})


def test_a_mesh_that_ends_below_its_lintels_needs_review(tmp_path):
    survey = Survey(flat())
    pf_cad.write(survey, as_drawn(survey), tmp_path / "a.glb", wall_height=1.7)
    assert "not-a-room" in doubts(pf_cad.read(tmp_path / "a.glb"))


def test_a_gap_without_a_lintel_is_no_sure_door(tmp_path):
    mesh = shell(ell()).subdivide_to_size(0.1)
    x, y, _ = mesh.triangles_center.T
    mesh.update_faces(~((y > 3.99) & (x > 1) & (x < 1.9)))
    assert doubts(read(mesh, tmp_path / "a.ply")) == {"unclosed"}


def test_a_ragged_scan_needs_review(tmp_path):
    wavy = [(0.4 * n, -0.25 * (n % 2)) for n in range(13)]
    ragged = replace(ell(), outline=(*wavy, *ell().outline[2:]), openings=())
    assert "unclosed" in doubts(read(shell(ragged), tmp_path / "a.ply", up="z"))


def test_openings_have_sills_and_heads(tmp_path):
    assert_heights(*read(shell(ell()), tmp_path / "a.ply").pieces, tolerance=0.06)
