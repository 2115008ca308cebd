"""The box of a room in one photo, and its main piece of furniture.

Lengths are in camera heights, with the camera at the origin.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from pf_cad.model import Note
from pf_cad_plugins.photos.boxes import FLOOR, FRONT_WALL, LEFT_WALL, RIGHT_WALL, Box
from pf_cad_plugins.photos.geometric_context import CLUTTER
from pf_cad_plugins.photos.inference import ScoredView, Settings, check_lines, score_views
from pf_cad_plugins.photos.lines import find_camera, find_lines
from pf_cad_plugins.photos.loading import Picture
from pf_cad_plugins.photos.views import WORKING_PIXELS, View

WALLS = {LEFT_WALL: "left", FRONT_WALL: "front", RIGHT_WALL: "right"}
IN_SIGHT = 0.008  # the least share of the picture, for a face to count as shown

# The search for furniture.
TRIALS, ELITES, GENERATIONS = 240, 24, 9
SMALLEST, LOWEST, NEAREST = 0.2, 0.2, 0.15  # in camera heights
MIN_GAIN = 0.01  # of the picture
EVEN_CLUTTER = 0.55  # the probability of clutter at which covering a cell neither gains nor loses
AGREEMENT = 0.15  # for a face that the orientation map confirms
FOOTPRINT_COST = 0.003  # of boxes that hide the same, the smaller is likelier
STRIDE = 2  # cells


class Furniture(NamedTuple):
    """An upright box, in camera heights: across and ahead of the camera, and above the floor."""

    left: float
    right: float
    near: float
    far: float
    height: float

    def corners(self) -> np.ndarray:
        """Its (bottom and top, 4, 3) corners about the camera, in the room's axes."""
        plan = (
            (self.left, self.near),
            (self.right, self.near),
            (self.right, self.far),
            (self.left, self.far),
        )
        return np.array([[(x, up - 1, z) for x, z in plan] for up in (0, self.height)])

    def hides(self, rays: np.ndarray) -> np.ndarray:
        """Whether each of (rows, columns, 3) rays meets it."""
        return _entry_faces(np.array([self]), rays.reshape(-1, 3)).reshape(rays.shape[:2]) >= 0


class Wall(NamedTuple):
    """The part of a wall that is in the picture, with the room on its left."""

    name: str
    start: complex
    end: complex


class PhotoLayout(NamedTuple):
    """What was found in a photo."""

    scored: ScoredView
    box: Box
    furniture: Furniture | None
    notes: list[Note]

    def shows(self, face: int) -> bool:
        """Whether enough of this face of the box is in the picture."""
        return bool((self.box.labels(self.scored.view.rays) == face).mean() > IN_SIGHT)

    @property
    def shows_floor(self) -> bool:
        """Whether the floor is in the picture. Without it there is no scale."""
        return self.shows(FLOOR)

    def walls(self) -> Iterator[Wall]:
        """The walls that are in the picture, from left to right."""
        rays, (left, right, front, _) = self.scored.view.rays, self.box.distances
        labels = self.box.labels(rays)
        for label, name in WALLS.items():
            if (labels == label).mean() > IN_SIGHT:
                x, _, z = rays[labels == label].T
                if label == FRONT_WALL:
                    along = (x / z * front).clip(-left, right)
                    yield Wall(name, complex(along.max(), front), complex(along.min(), front))
                else:
                    side = -left if label == LEFT_WALL else right
                    ends = (
                        complex(side, (z / x * side).min()),
                        complex(side, min((z / x * side).max(), front)),
                    )
                    yield Wall(name, *(ends[::-1] if label == LEFT_WALL else ends))


def lay_out_photo(picture: Picture, settings: Settings, objects: bool = False) -> PhotoLayout:
    """The best box for a photo and, if `objects` is set, its main piece of furniture."""
    zoom = (WORKING_PIXELS / math.prod(picture.size)) ** 0.5
    size = round(picture.size[0] * zoom), round(picture.size[1] * zoom)
    pixels = np.asarray(picture.image.resize(size, Image.Resampling.LANCZOS))
    check_lines(len(lines := find_lines(pixels)))
    camera = find_camera(lines, size, picture.focal and picture.focal * math.hypot(*size))
    (scored,), notes = score_views([View(pixels, camera, lines)], settings)
    box, furniture = scored.best_box(), None
    if objects:
        box, furniture = find_furniture(scored, box)
    return PhotoLayout(scored, box, furniture, notes)


def find_furniture(scored: ScoredView, box: Box) -> tuple[Box, Furniture | None]:
    """The room's box and its main piece of furniture, by alternating between the two.

    The furniture is found within the room, then the room without the evidence that the furniture
    hides, and then the furniture again.
    """
    if scored.context is None:
        return box, None
    rng, rays = np.random.default_rng(0), scored.view.rays
    if (first := _best_furniture(scored, box, rng)) is None:
        return box, None
    scores = scored.evidence.face_scores(scored.weights)
    weakened = scores * scored.context[..., CLUTTER, None] / 2
    scores = np.where(first.hides(rays)[..., None], weakened, scores)
    footprint = first._replace(height=0.01).hides(rays)  # which must be floor
    scores[..., FLOOR] += footprint * 2 / footprint.size
    box = scored.best_box(scores)
    return box, _best_furniture(scored, box, rng)


def _best_furniture(scored: ScoredView, box: Box, rng: np.random.Generator) -> Furniture | None:
    """The box within the room that best covers the clutter, by the cross-entropy method."""
    assert scored.context is not None
    cells, (left, right, front, top) = np.s_[::STRIDE, ::STRIDE], box.distances
    rays = scored.view.rays[cells].reshape(-1, 3)
    clutter = scored.context[cells][..., CLUTTER].ravel()
    orientations = scored.view.orientations[cells].reshape(-1, 3)
    # What each ray adds if it enters by a face of each axis, and last if it misses.
    gains = clutter[:, None] - EVEN_CLUTTER + AGREEMENT * orientations * clutter[:, None]
    gains = np.c_[gains, np.zeros(len(rays))] / len(rays)
    low = np.array([-left, -left, NEAREST, NEAREST, LOWEST])
    high = np.array([right, right, front, front, min(top + 1, 1.5)])
    below = np.flatnonzero((rays[:, 1] < -0.05) & (clutter > 0.5))
    if len(below) < MIN_GAIN * len(rays):
        return None
    # First guesses stand where clutter would, if it were half the camera's height.
    x, y, z = rays[rng.choice(below, 3 * TRIALS)].T
    middles = np.c_[x, x, z, z] * rng.uniform(0.5, 1, (len(x), 1)) / -y[:, None]
    sizes = rng.uniform(0.1, 0.7, (len(x), 2))
    trials = np.c_[middles + sizes.repeat(2, 1) * [-1, 1, -1, 1], rng.uniform(LOWEST, 1.2, len(x))]
    for _ in range(GENERATIONS):
        trials[:, [0, 2]] = trials[:, [0, 2]].clip(low[[0, 2]], high[[0, 2]] - SMALLEST)
        trials[:, [1, 3]] = np.maximum(trials[:, [1, 3]], trials[:, [0, 2]] + SMALLEST)
        trials = trials.clip(low, high)
        footprints = np.diff(trials[:, :4])[:, ::2].prod(1)
        totals = gains[np.arange(len(rays)), _entry_faces(trials, rays)].sum(1)
        totals = totals - FOOTPRINT_COST * footprints
        elites = trials[np.argsort(-totals)[:ELITES]]
        parents = elites[rng.integers(ELITES, size=TRIALS) ** 2 // ELITES]
        trials = np.r_[elites, parents + rng.normal(0, elites.std(0) / 2 + 0.01, (TRIALS, 5))]
    return Furniture(*elites[0].tolist()) if totals.max() > MIN_GAIN else None


def _entry_faces(boxes: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """(boxes, rays): the axis of the face by which each ray enters, or -1, by the slab method."""
    left, right, near, far, height = boxes.T.astype(np.float32)[..., None]
    x, y, z = (1 / np.where(abs(each) < 1e-6, 1e-6, each).astype(np.float32) for each in rays.T)
    slabs = (
        (left * x, right * x),
        (np.zeros_like(height) - y, (height - 1) * y),
        (near * z, far * z),
    )
    enters, leaves = (
        np.stack([pick(*slab) for slab in slabs]) for pick in (np.minimum, np.maximum)
    )
    return np.where((enters.max(0) < leaves.min(0)) & (enters.max(0) > 0), enters.argmax(0), -1)
