"""The features of a box, in which its score is linear, so that a structured SVM can weigh them."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from pf_cad_plugins.photos.boxes import FARTHEST, NEAREST, RAYS, Bins, Box, Tables
from pf_cad_plugins.photos.geometric_context import CLUTTER, SEEN
from pf_cad_plugins.photos.views import View

Cues = Literal["orientations", "lines", "all"]
FACE_COUNT, EDGE_KINDS, PRIORS = 4, 5, 6
PRIOR_UNIT, LINE_UNIT = 0.05, 4e-4  # bring those features to about the size of the others


class Weights(NamedTuple):
    """The weights of a box's features, or the features themselves, by what they measure."""

    areas: np.ndarray  # (features, faces)
    edges: np.ndarray  # (features, kinds of edge)
    priors: np.ndarray  # on the room's width, height and depth

    def flat(self) -> np.ndarray:
        """All of them as one vector, which `Evidence.shaped` splits again."""
        return np.concatenate([each.ravel() for each in self])


class Evidence:
    """One view's features: maps that are summed over a box's faces, and lines on its edges.

    `context` is the labeller's geometric context, which the cues "all" need.
    """

    def __init__(
        self, view: View, cues: Cues, context: np.ndarray | None = None, rays: int = RAYS
    ) -> None:
        points, self.axes = view.line_points
        orientations = view.orientations.astype(np.float32)
        self.has_priors = cues != "orientations"
        maps = [np.ones((*orientations.shape[:2], 1), np.float32), orientations]
        line_features = [np.full(len(points), float(self.has_priors))]
        if cues == "lines":
            maps.append(view.line_map)
        elif cues == "all":
            assert context is not None
            faces, uncluttered = context[..., len(SEEN) :], 1 - context[..., CLUTTER, None]
            maps += [
                orientations * uncluttered,
                context,
                faces * uncluttered,
                np.log(faces + 0.02) / 4,
            ]
            blurred = gaussian_filter(faces, 1.2, axes=(0, 1))
            borders = 2 * (1 - (blurred**2).sum(2))
            line_features += [
                each[view.cells_at(points)] for each in (uncluttered[..., 0], borders)
            ]
        self.maps = np.concatenate(maps, 2)
        self.line_features = np.stack(line_features, 1) * LINE_UNIT
        self.line_rays = view.camera.rays(points)
        self.cells, self.points = Bins(view.rays, rays), Bins(self.line_rays, rays)
        # The kinds of edge: upright; level, below and above; and receding, below and above.
        self.kinds = np.where(self.axes == 1, 0, 1 + self.axes.clip(0) + self.points.is_up)

    def shaped(self, flat: np.ndarray) -> Weights:
        """A vector of weights, split to suit this view's features."""
        areas, edges, priors = np.split(flat, [self.maps.shape[2] * FACE_COUNT, -PRIORS])
        return Weights(areas.reshape(-1, FACE_COUNT), edges.reshape(-1, EDGE_KINDS), priors)

    def face_scores(self, weights: Weights) -> np.ndarray:
        """Each cell's score as each face, as (rows, columns, faces)."""
        return self.maps @ weights.areas / self.maps[..., 0].size

    def line_scores(self, weights: Weights) -> np.ndarray:
        """What each point of a line adds to the score of a box whose edge it lies on."""
        return (self.line_features * weights.edges.T[self.kinds]).sum(1)

    def tables(self, weights: Weights, face_scores: np.ndarray | None = None) -> Tables:
        """The scores of all boxes. `face_scores`, if given, replace those of the weights."""
        scores = self.face_scores(weights) if face_scores is None else face_scores
        quarters = self.cells.areas(scores.reshape(-1, FACE_COUNT))
        quarters += self.points.edges(self.axes, self.line_scores(weights))
        logs = np.linspace(NEAREST, FARTHEST, self.cells.count)
        priors = weights.priors.reshape(3, 2) * self.has_priors
        quarters[:, 0] += _prior_features(logs[:, None] - logs) @ priors[0]
        heights = _prior_features(logs - logs[:, None]) @ priors[1]
        depths = _prior_features(logs) @ priors[2]
        return Tables(quarters, heights + depths[:, None])

    def features(self, choices: tuple[int, ...]) -> np.ndarray:
        """The feature vector of one box, whose product with the weights is the box's score."""
        cells = self.maps.reshape(-1, self.maps.shape[2])
        faces = np.eye(FACE_COUNT, dtype=np.float32)[self.cells.faces(choices)]
        areas = cells.T @ faces / len(cells)
        on_edges = self.line_features.T * self.points.on_edges(self.axes, choices)
        edges = on_edges @ np.eye(EDGE_KINDS)[self.kinds]
        left, right, floor, ceiling = Box.at(choices, self.cells.count)
        priors = [
            _prior_features(left - floor) + _prior_features(right - floor),
            _prior_features(ceiling - floor),
            _prior_features(floor),
        ]
        return Weights(areas, edges, np.ravel(priors) * self.has_priors).flat()


def _prior_features(logs: np.ndarray | float) -> np.ndarray:
    """The features for a log-normal prior on a size, from the logarithm of that size."""
    return PRIOR_UNIT * np.stack([logs, logs**2], -1)
