"""The search for fragments: beams from several pieces, then break good layouts up and rebuild."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.assemble.common.lns import NeighbourhoodSearch
from pf_cad.assemble.fragments.beam import Beam, Build
from pf_cad.assemble.fragments.score import Scorer
from pf_cad.hooks import Budget

WIDTH = 40  # of a beam, at the usual effort
WORK_A_PIECE = 40_000  # as a number of matches tried
SCORING_WORK = 80  # for each piece of a finalist
FINALISTS = 6  # of each first beam; a rebuild has a third as many
STARTS = 2
PROPOSED = 3.0  # log-odds for a match that a sample suggests, in that sample's beam
WHIM = 0.8
NO_SEAMS = np.zeros(0, int)


class Search(NeighbourhoodSearch):
    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        super().__init__(scorer.jigsaw, rng, budget, WORK_A_PIECE)
        self.scorer, self.jigsaw, self.pairings = scorer, scorer.jigsaw, scorer.matches.pairings
        crowding = min(1, 16 / self.jigsaw.size)
        self.width = max(round(WIDTH * crowding * budget.effort**0.5), 4)
        self._beam = Beam(self.jigsaw, scorer.matches.ways, budget.is_over)
        self._tried: set[frozenset[int]] = set()

    def propose(self, mates: np.ndarray) -> None:
        """Consider the layout in which edges meet as these log-probabilities say."""
        chances = np.exp(np.minimum(mates, mates.T))[*self.pairings.edges.T]
        self._complete(self._seed(self.jigsaw.root), 4, 1, PROPOSED * chances)

    def consider(self, builds: Iterable[Build], most: int) -> None:
        """Adjust and score the first so many that are new."""
        for build in builds:
            if (key := frozenset(self.pairings.groups[build.seams].tolist())) in self._tried:
                continue
            self._tried.add(key)
            self._keep([self.scorer.candidate(self.scorer.settled(build))])
            self.work += SCORING_WORK * self.jigsaw.size
            if not (most := most - 1):
                break

    def _begin(self) -> None:
        drawn = self.jigsaw.as_drawn(np.ones(self.jigsaw.size, bool))
        seams = self.scorer.seams_in(drawn, NO_SEAMS)
        if 2 * len(seams) >= self.jigsaw.size:  # it is put together already, at least in part
            self._rebuild_on(Build(drawn, seams), drawn.components == 0, self.width)
        for piece in np.argsort(-self.jigsaw.bodies.area, kind="stable")[:STARTS]:
            self._complete(self._seed(piece), self.width, FINALISTS)

    def _round(self) -> None:
        """A fresh start from some piece, and a rebuild at each piece of a good layout."""
        rng, size = self.rng, self.jigsaw.size
        self._complete(
            self._seed(int(rng.integers(size))), self.width // 2, FINALISTS // 2, self._whims()
        )
        for piece in rng.permutation(size):
            if not self._may_go_on():
                return
            layout, seams, _ = self._good()
            away = layout.shifts - layout.shifts[piece]
            if (
                rng.random() < 0.35
            ):  # all to one side, since a whole part may be the wrong way round
                kept = (away * np.exp(2j * np.pi * rng.random())).real > 0
            else:
                kept = np.ones(size, bool)
                kept[np.argsort(abs(away) * rng.lognormal(0, 0.6, size))[: rng.integers(1, 5)]] = (
                    False
                )
                kept[np.bincount(self.pairings.pieces[seams].ravel(), None, size) < 2] &= (
                    rng.random() < 0.5
                )
            kept &= self.jigsaw.main_component(layout)
            self._rebuild_on(Build(layout, seams), kept, self.width // 4, self._whims())

    def _rebuild_on(
        self, build: Build, kept: np.ndarray, width: int, leanings: np.ndarray | None = None
    ) -> None:
        """Only the largest part that still hangs together stays, or that with the pins."""
        jigsaw, pieces = self.jigsaw, self.pairings.pieces[build.seams]
        kept = kept | jigsaw.pinned
        parts = connected_parts(jigsaw.pinned, pieces[kept[pieces].all(1)])
        leader = np.bincount(parts, jigsaw.bodies.area * kept).argmax()
        kept = parts == (parts[jigsaw.root] if jigsaw.root_stays else leader)
        start = Build(build.layout.only(kept), build.seams[kept[pieces].all(1)])
        self._complete(start, max(width, 2), FINALISTS // 3, leanings)

    def _seed(self, piece: int) -> Build:
        jigsaw = self.jigsaw
        layout = jigsaw.as_drawn(
            jigsaw.pinned if jigsaw.root_stays else np.arange(jigsaw.size) == piece
        )
        apart = layout._replace(
            components=np.where(layout.components, 1 + np.arange(jigsaw.size), 0)
        )
        return Build(layout, self.scorer.seams_in(apart, NO_SEAMS))

    def _whims(self) -> np.ndarray:
        return self.rng.normal(0, WHIM, len(self.pairings.groups))

    def _complete(
        self, start: Build, width: int, finalists: int, leanings: np.ndarray | None = None
    ) -> None:
        if self._found and self.budget.is_over():
            return
        before = self._beam.work
        builds = self._beam.complete(start, width, leanings)
        self.work += self._beam.work - before
        self.consider(builds, finalists)


def connected_parts(pinned: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A label for each piece, shared by those that the pairs connect. Pins connect each other."""
    parts = DisjointSet(range(len(pinned)))
    pins = np.flatnonzero(pinned).tolist()
    for one, other in (*pairs.tolist(), *pairwise(pins)):
        parts.merge(one, other)
    return np.array([parts[piece] for piece in range(len(pinned))])
