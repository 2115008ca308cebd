"""Meshes with the flaws of real scans: waves, blobs, furniture, holes and missing walls."""

import numpy as np
import pytest
import shapely
import trimesh

import pf_cad
from flats import room
from pf_cad import Piece, Pose
from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad_training.data.instruments import shell
from surveys import Y_UP, assert_alike, doubts, ell

STUDY = room("", "other", (0, 0, 5, 4), ("door", (0.6, 0), (1.5, 0)))
TURN = Pose(0, 0, 0.4)


def scan(*pieces, lost=None, moved=None, furniture=(), ceiling=True):
    """A wavy mesh of rooms. `lost` picks the faces to leave out, and `moved` shifts vertices."""
    boxes = [trimesh.creation.box(bounds=np.reshape(each, (2, 3))) for each in furniture]
    mesh = trimesh.util.concatenate([shell(each, ceiling) for each in pieces])
    mesh = mesh.subdivide_to_size(0.18)
    if lost:
        mesh.update_faces(~lost(*mesh.triangles_center.T))
    mesh = trimesh.util.concatenate([mesh, *boxes])
    if moved:
        mesh.vertices += np.transpose(moved(*mesh.vertices.T))
    waves = np.random.default_rng(0).normal(0, 3, (3, 3))
    mesh.vertices += 0.015 * np.sin(mesh.vertices @ waves)
    turn = trimesh.transformations.rotation_matrix(TURN.angle, (0, 0, 1))
    return mesh.apply_transform(Y_UP @ turn)


@pytest.fixture
def read(tmp_path):
    def read(mesh):
        mesh.export(tmp_path / "a.glb")
        return pf_cad.read(tmp_path / "a.glb")

    return read


def guessed_length(piece):
    corners = as_complex(piece.outline)
    return abs(np.roll(corners, -1) - corners)[list(piece.unmeasured_edges)].sum()


def test_waves_blobs_and_a_wardrobe_leave_straight_walls(read):
    def blobs(x, y, z):
        flare = (z - 2.1).clip(0) * np.exp(-(((x - 1.5) / 0.6) ** 2))
        return 0 * x, 1.5 * flare * (y > 3.9), 0 * z

    def hidden(x, y, z):
        return (x > 3) & (x < 4.2) & (y < 0.6) & (z < 2)

    things = (3, 0.02, 0.02, 4.2, 0.6, 2), (2, 1, 2.1, 2.5, 1.5, 2.6)
    survey = read(scan(ell(), lost=hidden, moved=blobs, furniture=things))
    (found,) = survey.pieces
    assert_alike(found, ell().moved(TURN), 0.05)
    assert len(found.outline) == 6 and not doubts(survey)


@pytest.mark.parametrize(("rise", "height"), [(0.9, 1.3), (1.5, 0.45)])
def test_a_round_hole_is_neither_a_door_nor_a_window(read, rise, height):
    def hole(x, y, z):
        return (y > 3.9) & (np.hypot((x - 2.5) / 0.55, (z - rise) / height) < 1)

    (found,) = read(scan(STUDY, lost=hole)).pieces
    assert_alike(found, STUDY.moved(TURN), 0.05)


def test_a_door_shaped_hole_with_no_floor_before_it_is_doubted(read):
    survey = read(scan(STUDY, lost=lambda x, y, z: (y > 3.3) & (abs(x - 2.5) < 0.5) & (z < 2.1)))
    assert len(survey.pieces[0].openings) == 1
    assert guessed_length(survey.pieces[0]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("ceiling", [True, False])
def test_a_missing_wall_is_a_guess_where_the_floor_ends(read, ceiling):
    survey = read(scan(STUDY, lost=lambda x, y, z: y > 3.99, ceiling=ceiling))
    (found,) = survey.pieces
    assert_alike(found, STUDY.moved(TURN), 0.15)
    assert guessed_length(found) == pytest.approx(5, abs=0.4) and doubts(survey) == {"unclosed"}


def test_a_room_with_little_of_its_floor_needs_review(read):
    survey = read(scan(STUDY, lost=lambda x, y, z: (z < 0.01) & (y > 1.2)))
    assert_alike(*survey.pieces, STUDY.moved(TURN), 0.05)
    assert doubts(survey) == {"unclosed"}


def test_a_bed_that_hides_most_of_the_floor_is_not_the_floor(read):
    mesh = scan(STUDY, moved=lambda x, y, z: (0 * x, 0 * y, 0.55 * (z < 0.01) * (y > 1.3)))
    (found,) = read(mesh).pieces
    assert (found.elevation, found.height) == pytest.approx((0, 2.6), abs=0.04)


def test_a_hole_above_a_partition_does_not_join_two_rooms(read):
    other = room("", "other", (5.12, 0, 8, 4))
    mesh = scan(STUDY, other, lost=lambda x, y, z: (np.hypot(x - 5, y - 2) < 0.45) & (z > 1.9))
    areas = sorted(polygon(each).area for each in read(mesh).pieces)
    assert areas == pytest.approx([11.5, 20], rel=0.02)


def test_a_wall_that_is_out_of_square_stays_so(read):
    skewed = Piece("1", ((0, 0), (5, 0), (5, 4.25), (1, 4.05), (0, 3)), STUDY.openings)
    assert_alike(*read(scan(skewed)).pieces, skewed.moved(TURN), 0.05)


def test_a_model_keeps_its_curve_and_its_pier(read):
    bay = as_pairs(2.5 + 4j + 2.5 * np.exp(1j * np.linspace(0, np.pi, 25)))
    pier = (3, 0), (3, 0.12), (3.3, 0.12), (3.3, 0)
    true = Piece("1", ((0, 0), *pier, (5, 0), *map(tuple, bay)), STUDY.openings)
    survey = read(shell(true).apply_transform(Y_UP))
    assert_alike(*survey.pieces, true, 0.03)
    assert not doubts(survey)


def test_a_partition_that_the_outline_leaves_out_needs_review(read):
    sheet = shell(room("", "other", (2.5, 1, 2.502, 3)), ceiling=False)
    survey = read((shell(STUDY) + sheet).apply_transform(Y_UP))
    assert shapely.area(polygon(survey.pieces[0])) == pytest.approx(20, abs=0.1)
    assert doubts(survey) == {"not-a-room"}


@pytest.mark.parametrize(
    "thing",
    [(2.4, 0, 2.25, 2.7, 4, 2.6), (1, 3.65, 1.5, 4, 4, 2.3), (1, 3.4, 0, 3, 4, 2.3)],
    ids=["beam", "wall cupboard", "tall wardrobe"],
)
def test_what_stands_above_the_doors_is_not_always_a_wall(read, thing):
    survey = read(scan(STUDY, furniture=[thing]))
    assert_alike(*survey.pieces, STUDY.moved(TURN), 0.05)


def test_an_attic_ends_at_its_knee_wall(read):
    mesh = shell(STUDY).subdivide_to_size(0.2)
    mesh.vertices[:, 2] = np.minimum(mesh.vertices[:, 2], 1 + 0.8 * (4 - mesh.vertices[:, 1]))
    assert_alike(*read(mesh.apply_transform(Y_UP)).pieces, STUDY, 0.02)


def test_a_mesh_of_an_object_is_no_sure_room(read):
    assert doubts(read(trimesh.creation.icosphere(radius=1.4)))
