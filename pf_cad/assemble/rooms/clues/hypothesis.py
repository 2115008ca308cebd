"""What every clue is: a hypothesis with prior odds, a likelihood, and guidance for a beam."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.kernels import (
    NO_ORDER,
    NO_POSES,
    DoorOrder,
    PoseGuide,
)
from pf_cad.assemble.rooms.problem import Puzzle

FORCED = 1e3  # prior log-odds that no evidence outweighs


@dataclass(frozen=True, eq=False)
class PairGains:
    """What a clue adds for each two openings that meet. It is compared by identity."""

    log_ratios: np.ndarray  # (openings, openings) half for each side of a pair


class Guidance(NamedTuple):
    """What one beam takes for true."""

    poses: PoseGuide = NO_POSES
    order: DoorOrder = NO_ORDER
    pairs: tuple[PairGains, ...] = ()


@dataclass(eq=False)
class Clue(ABC):
    """One hypothesis about a survey."""

    name: str  # a key of IN_WORDS
    prior: float  # the log-odds that it holds, before any layout is known

    def freedom(self, puzzle: Puzzle) -> float:
        """The number of bodies through which a wrong layout could agree with the clue by chance."""
        return puzzle.size

    @abstractmethod
    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """The log-likelihood ratio of the survey under this layout, if the clue holds or not."""

    @abstractmethod
    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """The guidance with this clue added, for a beam in the frame of the reference layout."""


def guidance_of(clues: Collection[Clue], reference: Layout) -> Guidance:
    """The guidance of these clues together, for a beam in the frame of the reference layout."""
    guidance = Guidance()
    for clue in clues:
        guidance = clue.guide(guidance, reference)
    return guidance
