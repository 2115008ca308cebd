"""The features of a box. Its score is linear in them, so a structured SVM can weigh them."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from pf_cad_plugins.photos.boxes import FARTHEST, NEAREST, RAYS, Bins, Tables
from pf_cad_plugins.photos.labeller import CLUTTER, SEEN
from pf_cad_plugins.photos.views import View

Cues = Literal["orientations", "lines", "all"]
FACE_COUNT, EDGE_KINDS, PRIORS = 4, 5, 6
PRIOR_UNIT = 0.05


class Weights(NamedTuple):
    areas: np.ndarray  # (features, faces)
    edges: np.ndarray  # (features, kinds of edge)
    priors: np.ndarray

    def flat(self) -> np.ndarray:
        return np.concatenate([each.ravel() for each in self])


class Evidence:
    """`context` is the labeller's, and is needed for the cues "all"."""

    def __init__(
        self, view: View, cues: Cues, context: np.ndarray | None = None, rays: int = RAYS
    ) -> None:
        points, self.axes = view.line_points
        orientations = view.orientations.astype(np.float32)
        self.has_priors = cues != "orientations"
        maps = [np.ones((*orientations.shape[:2], 1), np.float32), orientations]
        marks = [np.full(len(points), float(self.has_priors))]
        if cues == "lines":
            maps.append(view.line_map)
        elif cues == "all":
            assert context is not None
            faces, bare = context[..., len(SEEN) :], 1 - context[..., CLUTTER, None]
            maps += [orientations * bare, context, faces * bare, np.log(faces + 0.02) / 4]
            soft = gaussian_filter(faces, 1.2, axes=(0, 1))
            borders = 2 * (1 - (soft**2).sum(2))
            marks += [each[view.cells_at(points)] for each in (bare[..., 0], borders)]
        self.maps = np.concatenate(maps, 2)
        self.marks = np.stack(marks, 1) * 4e-4
        self.line_rays = view.camera.rays(points)
        self.cells, self.points = Bins(view.rays, rays), Bins(self.line_rays, rays)
        self.kinds = np.where(self.axes == 1, 0, 1 + self.axes.clip(0) + self.points.is_up)

    def shaped(self, flat: np.ndarray) -> Weights:
        areas, edges, priors = np.split(flat, [self.maps.shape[2] * FACE_COUNT, -PRIORS])
        return Weights(areas.reshape(-1, FACE_COUNT), edges.reshape(-1, EDGE_KINDS), priors)

    def face_scores(self, weights: Weights) -> np.ndarray:
        """(rows, columns, faces), which sum over a picture to its share of the score."""
        return self.maps @ weights.areas / self.maps[..., 0].size

    def line_scores(self, weights: Weights) -> np.ndarray:
        return (self.marks * weights.edges.T[self.kinds]).sum(1)

    def tables(self, weights: Weights, face_scores: np.ndarray | None = None) -> Tables:
        scores = self.face_scores(weights) if face_scores is None else face_scores
        quarters = self.cells.areas(scores.reshape(-1, FACE_COUNT))
        quarters += self.points.edges(self.axes, self.line_scores(weights))
        logs = np.linspace(NEAREST, FARTHEST, self.cells.count)
        priors = weights.priors.reshape(3, 2) * self.has_priors
        quarters[:, 0] += _powers(logs[:, None] - logs) @ priors[0]
        return Tables(
            quarters,
            _powers(logs - logs[:, None]) @ priors[1] + (_powers(logs) @ priors[2])[:, None],
        )

    def features(self, choices: tuple[int, ...]) -> np.ndarray:
        cells = self.maps.reshape(-1, self.maps.shape[2])
        areas = (
            cells.T @ np.eye(FACE_COUNT, dtype=np.float32)[self.cells.faces(choices)] / len(cells)
        )
        edges = (
            self.marks.T * self.points.on_edges(self.axes, choices) @ np.eye(EDGE_KINDS)[self.kinds]
        )
        left, right, floor, ceiling = np.linspace(NEAREST, FARTHEST, self.cells.count)[
            list(choices)
        ]
        priors = [
            _powers(left - floor) + _powers(right - floor),
            _powers(ceiling - floor),
            _powers(floor),
        ]
        return Weights(areas, edges, np.ravel(priors) * self.has_priors).flat()


def _powers(logs: np.ndarray) -> np.ndarray:
    """Of the sizes that a room usually has, as multiples of the camera's height."""
    return PRIOR_UNIT * np.stack([logs, logs**2], -1)
