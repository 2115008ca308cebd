"""What puzzles of rooms and of fragments have in common: rigid bodies, and layouts of them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pf_cad.model import Survey


class Layout(NamedTuple):
    """A pose for each body. Bodies on different islands have no known relation to each other."""

    turns: np.ndarray
    shifts: np.ndarray
    components: np.ndarray  # negative for a body that is not placed
    thickness: float  # of the plan's usual wall, or of what erosion took from between fragments

    def only(self, kept: np.ndarray) -> "Layout":
        return self._replace(components=np.where(kept, 0, -1))

    def parking(self, bodies: np.ndarray) -> "Layout":
        """With these bodies on an island of their own."""
        return self._replace(
            components=np.where(bodies, self.components.max() + 1, self.components)
        )

    @property
    def component_count(self) -> int:
        return len(set(self.components.tolist()))


class Candidate(NamedTuple):
    layout: Layout
    mates: np.ndarray  # for each opening the one that it meets, or itself; or a jigsaw's seams
    score: float


@dataclass(frozen=True, kw_only=True)
class Problem:
    survey: Survey
    bodies: Any  # arrays for kernels to read, among them each body's `radius` and `symmetry`
    centres: np.ndarray  # where each body's origin was drawn
    root: int  # the body to build on
    root_stays: bool  # whether it must keep the pose in which it was drawn
    same_place: float = 0.4  # how far a body's farthest corner may differ in two like layouts

    @property
    def size(self) -> int:
        return len(self.centres)

    def main_component(self, layout: Layout) -> np.ndarray:
        """Which bodies are in the plan itself, and not beside it."""
        sizes, own = np.bincount(layout.components), layout.components[self.root]
        stays = self.root_stays or sizes[own] == sizes.max()
        return layout.components == (own if stays else sizes.argmax())
