"""The terms that both solvers share: a problem of rigid bodies, and layouts of those bodies.

A point is a complex number. A body's own point z lies in a layout at `z * turn + shift`.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pf_cad.geometry import as_pose
from pf_cad.model import Piece, Pose, Survey


class Layout(NamedTuple):
    """A pose for each body of a problem.

    Bodies in one connected component are placed relative to each other. Those in different
    components have no known relation.
    """

    turns: np.ndarray  # (bodies,) complex, of length 1
    shifts: np.ndarray  # (bodies,) complex
    components: np.ndarray  # (bodies,) a label, which is negative if the body is not placed
    thickness: float  # of the plan's usual wall, or of what erosion took from between fragments

    def only(self, kept: np.ndarray) -> "Layout":
        """The partial layout that places just the kept bodies, as one component."""
        return self._replace(components=np.where(kept, 0, -1))

    def parking(self, bodies: np.ndarray) -> "Layout":
        """The layout in which these bodies are a component of their own."""
        apart = self.components.max() + 1
        return self._replace(components=np.where(bodies, apart, self.components))

    def moved(self, bodies: np.ndarray, turn: complex, shift: complex) -> "Layout":
        """The layout in which these bodies are turned about the origin, and then shifted."""
        return self._replace(
            turns=np.where(bodies, self.turns * turn, self.turns),
            shifts=np.where(bodies, self.shifts * turn + shift, self.shifts),
        )

    @property
    def component_count(self) -> int:
        """The number of connected components."""
        return len(set(self.components.tolist()))


class Candidate(NamedTuple):
    """A whole layout that has been scored."""

    layout: Layout
    mates: np.ndarray  # for each opening the one that it meets, or itself; or a jigsaw's seams
    score: float  # log-odds, which compare only within one problem


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A survey as rigid bodies, which a solver must place."""

    survey: Survey
    bodies: Any  # arrays for kernels to read, among them each body's `radius` and `symmetry`
    piece_bodies: np.ndarray  # (pieces,) the body that each piece of the survey belongs to
    centres: np.ndarray  # (bodies,) complex, where each body's origin was drawn
    headings: np.ndarray  # (bodies,) a body's point z was drawn at z * heading + centre
    root: int  # the body to build on, which is a pinned one if there is any
    pinned: np.ndarray  # (bodies,) whether each must keep the pose in which it was drawn
    same_place: float = 0.4  # how far a body's farthest corner may differ in equivalent layouts
    length_scale: float = 1.0  # metres in one unit of its lengths

    @property
    def size(self) -> int:
        """The number of bodies."""
        return len(self.centres)

    @property
    def root_stays(self) -> bool:
        """Whether the root is pinned, so that the plan must be in the drawing's frame."""
        return bool(self.pinned[self.root])

    def main_component(self, layout: Layout) -> np.ndarray:
        """Which bodies are in the plan itself: the pinned root's component, or else the largest."""
        sizes, own = np.bincount(layout.components), layout.components[self.root]
        stays = self.root_stays or sizes[own] == sizes.max()
        return layout.components == (own if stays else sizes.argmax())

    def poses(self, layout: Layout) -> list[Pose]:
        """The pose that takes each body from where it was drawn to where a layout puts it."""
        turns = layout.turns / self.headings
        return list(map(as_pose, turns, (layout.shifts - self.centres * turns) * self.length_scale))

    def pieces_in(self, layout: Layout) -> list[Piece]:
        """Every piece of the survey, where a layout puts its body."""
        poses, pairs = self.poses(layout), zip(self.survey.pieces, self.piece_bodies, strict=True)
        return [piece.moved(poses[body]) for piece, body in pairs]

    def turned_towards(
        self, layout: Layout, targets: np.ndarray, bodies: np.ndarray | bool = True
    ) -> Layout:
        """The layout with these bodies as near to the target turns as their symmetries allow."""
        step = 2 * np.pi / self.bodies.symmetry
        angles = np.round(np.angle(targets / layout.turns) / step) * step
        return layout._replace(turns=layout.turns * np.exp(1j * angles * bodies))
