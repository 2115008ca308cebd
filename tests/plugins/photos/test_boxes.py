"""Vanishing points, orientation maps, integral geometry and branch and bound."""

import numpy as np
import pytest

from pf_cad_plugins.photos.boxes import Bins, Box, Tables, best_box, best_box_exhaustively
from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.evidence import Evidence
from pf_cad_plugins.photos.lines import find_camera
from pf_cad_plugins.photos.outline import COLUMNS, ROWS, Outline, best_outline
from pf_cad_plugins.photos.panorama import sphere
from pf_cad_plugins.photos.views import View
from pf_cad_training.evaluation.photos import pixel_error
from pf_cad_training.tasks.layout.svm import fit_weights

CAMERA = Camera.turned((400, 300), 240, 0.3, -0.15, 0.03)


def ruled_room(box, rng, count=150):
    """Line segments that lie in a box's faces, as CAMERA sees them."""
    left, right, front, rise = box.distances
    rays = CAMERA.rays(rng.uniform(0, CAMERA.size, (count, 2)))
    distances = np.where(rays > 0, [right, rise, front], [-left, -1, -9]) / rays
    along = np.eye(3)[(distances.argmin(1) + rng.integers(1, 3, count)) % 3]
    ends = (rays * distances.min(1)[:, None])[:, None] + np.array([[-0.2], [0.2]]) * along[:, None]
    lines = CAMERA.pixels(ends.clip([-left, -1, 0.1], [right, rise, front]))
    return lines[np.linalg.norm(lines[:, 0] - lines[:, 1], axis=1) > 10]


def test_the_camera_is_found_among_stray_lines():
    rng = np.random.default_rng(0)
    lines = ruled_room(Box(-0.5, -0.2, -0.9, -1), rng)
    strays = rng.uniform(0, 300, (50, 1, 2)) + rng.normal(0, 15, (50, 2, 2))
    found = find_camera(np.r_[lines + rng.normal(0, 0.2, lines.shape), strays], CAMERA.size, None)
    assert found.focal == pytest.approx(240, rel=0.02)
    assert abs(found.axes - CAMERA.axes).max() < 0.01


def test_the_orientation_map_gives_each_face_its_normal():
    box = Box(-0.5, -0.2, -0.9, -1)
    view = View(np.zeros(0), CAMERA, ruled_room(box, np.random.default_rng(0), 400))
    normals = np.array([1, 1, 2, 0, 0])[box.labels(view.rays)]
    known = view.orientations.any(2)
    assert known.mean() > 0.6 and (view.orientations.argmax(2) == normals)[known].mean() > 0.95


def test_the_tables_give_what_summing_every_pixel_gives():
    rng = np.random.default_rng(0)
    rays = CAMERA._replace(focal=120).grid(40, 30)
    scores = rng.normal(size=(1200, 4))
    tables = Tables(Bins(rays, 50).areas(scores), np.zeros((50, 50)))
    for choices in map(tuple, rng.integers(50, size=(30, 4))):
        faces = Box.at(choices, 50).labels(rays).clip(max=3).ravel()
        assert tables.score(choices) == pytest.approx(scores[np.arange(1200), faces].sum())


def test_a_score_is_its_weights_times_its_features():
    rng = np.random.default_rng(0)
    view = View(np.zeros(0), CAMERA, ruled_room(Box(-0.5, -0.2, -0.9, -1), rng))
    evidence = Evidence(view, "all", rng.random((60, 80, 9)))
    weights = rng.normal(size=len(evidence.features((0, 0, 0, 0))))
    tables = evidence.tables(evidence.shaped(weights))
    for choices in map(tuple, rng.integers(100, size=(30, 4))):
        assert tables.score(choices) == pytest.approx(
            weights @ evidence.features(choices), abs=1e-4
        )


@pytest.mark.parametrize("count", [1, 2, 7, 16, 23, 50])
def test_branch_and_bound_finds_the_best_of_all_boxes(count):
    rng = np.random.default_rng(count)
    for _ in range(5):
        tables = Tables(rng.normal(size=(2, 2, count, count)), rng.normal(size=(count, count)))
        assert best_box(tables) == best_box_exhaustively(tables)


def test_the_svm_learns_to_trust_the_orientation_map():
    rng = np.random.default_rng(0)
    boxes = [Box(*rng.uniform(-1.4, -0.2, 4)) for _ in range(16)]
    views = [View(np.zeros(0), CAMERA, ruled_room(box, rng, 300)) for box in boxes]
    photos = [Evidence(view, "orientations") for view in views]
    faces = np.array([box.labels(views[0].rays) for box in boxes])
    weights = fit_weights(photos[4:], faces[4:].clip(max=3))
    found = [Box.at(best_box(each.tables(each.shaped(weights)))) for each in photos[:4]]
    errors = [pixel_error(box.labels(views[0].rays), faces[n]) for n, box in enumerate(found)]
    assert np.mean(errors) < 0.08


def test_an_outline_is_found_with_a_corner_that_is_hidden():
    true = Outline(np.array([-1 - 1j, 3 - 1j, 3 + 3j, 1.5 + 3j, 1.5 + 1j, -1 + 1j]), 0.75, ())
    faces = np.array([0, 1, 3, 2, 3, 2, 3, 2])[true.labels(sphere(COLUMNS, ROWS))]
    found = best_outline(2 * np.eye(4)[faces], np.zeros((ROWS, COLUMNS, 2)), 1.6)
    assert (len(found.corners), len(found.hidden)) == (6, 1)
    assert found.rise == pytest.approx(0.75, rel=0.05)
    assert np.sort(abs(found.corners[:, None] - true.corners).min(0))[:4].max() < 0.15
