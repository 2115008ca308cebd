"""Large neighbourhood search for fragments, and its destroy operators."""

from collections.abc import Iterable

import numpy as np

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.frames import DRAG_REACH
from pf_cad.assemble.common.lns import NeighbourhoodSearch
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments.beam import Beam
from pf_cad.assemble.fragments.config import SEARCH
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.score import NO_SEAMS, Assembly, Scorer
from pf_cad.hooks import Budget


class Search(NeighbourhoodSearch):
    """A large neighbourhood search over one jigsaw's layouts, which a beam search builds.

    Give it any starts of your own with `propose`, and then call `run`.
    """

    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        super().__init__(scorer.jigsaw, rng, budget, SEARCH.work_per_piece)
        self.scorer, self.jigsaw, self.pairings = scorer, scorer.jigsaw, scorer.matches.pairings
        narrowing = min(1, SEARCH.full_width_pieces / self.jigsaw.size)
        self.width = max(round(SEARCH.beam_width * narrowing * budget.effort**0.5), 4)
        self._beam = Beam(scorer, budget.is_over)
        self._tried: set[frozenset[int]] = set()
        earlier = self.jigsaw.earlier
        self._drag_biases = _drag_biases(earlier, self.pairings) if earlier else None

    def propose(self, mates: np.ndarray) -> None:
        """Consider the layout that these log-probabilities favour, of each edge meeting each."""
        chances = np.exp(np.minimum(mates, mates.T))[*self.pairings.edges.T]
        start, biases = self._seed(self.jigsaw.root), SEARCH.proposal_bonus * chances
        self._complete(start, SEARCH.proposal_width, 1, biases)

    def _construct(self) -> None:
        if self.jigsaw.earlier:
            self._resume(self.jigsaw.earlier)
        everything = np.ones(self.jigsaw.size, bool)
        drawn = self.jigsaw.as_drawn(everything)
        seams = self.scorer.further_seams(drawn, NO_SEAMS)
        if 2 * len(seams) >= self.jigsaw.size:  # it is put together already, at least in part
            self._repair(Assembly(drawn, seams), everything, self.width)
        for piece in np.argsort(-self.jigsaw.bodies.area, kind="stable")[: SEARCH.starts]:
            self._complete(self._seed(piece), self.width, SEARCH.finalists)

    def _resume(self, earlier: EarlierPlan) -> None:
        """Complete an earlier whole: with the dragged pieces as they were dropped, and without."""
        kept = (earlier.wanted.components == 0) & ~earlier.displaced()
        for placed in (kept, kept & ~earlier.unmet):
            if placed.any():
                layout = earlier.wanted.only(placed)
                self._complete(self._with_seams(layout), self.width, SEARCH.finalists)

    def _improve(self) -> None:
        restart = self._seed(int(self.rng.integers(self.jigsaw.size)))
        self._complete(restart, self.width // 2, SEARCH.finalists // 2, self._noise())
        for piece in self.rng.permutation(self.jigsaw.size):
            if not self._may_go_on():
                return
            layout, seams, _ = self._draw_elite()
            offsets = layout.shifts - layout.shifts[piece]
            if self.rng.random() < SEARCH.half_plane_chance:
                kept = _half_plane_removal(offsets, self.rng)
            else:
                kept = _related_removal(offsets, self.pairings.pieces[seams], self.rng)
            kept &= self.jigsaw.main_component(layout)
            self._repair(Assembly(layout, seams), kept, self.width // 4, self._noise())

    def _repair(
        self, assembly: Assembly, kept: np.ndarray, width: int, biases: np.ndarray | None = None
    ) -> None:
        """Complete the largest kept part that is still connected, or else that with the pins."""
        jigsaw, pairs = self.jigsaw, self.pairings.pieces[assembly.seams]
        kept = kept | jigsaw.pinned
        labels = jigsaw.connected_components(pairs[kept[pairs].all(1)])
        largest = np.bincount(labels, jigsaw.bodies.area * kept).argmax()
        kept = labels == (labels[jigsaw.root] if jigsaw.root_stays else largest)
        start = Assembly(assembly.layout.only(kept), assembly.seams[kept[pairs].all(1)])
        self._complete(start, max(width, 2), SEARCH.finalists // 3, biases)

    def _seed(self, piece: int) -> Assembly:
        """The partial layout of the pinned pieces or, if there are none, of this one."""
        jigsaw, numbers = self.jigsaw, np.arange(self.jigsaw.size)
        placed = jigsaw.pinned if jigsaw.root_stays else numbers == piece
        return self._with_seams(jigsaw.as_drawn(placed))

    def _with_seams(self, layout: Layout) -> Assembly:
        """A partial layout, with the seams that its pieces close."""
        apart = np.where(layout.components == 0, 0, 1 + np.arange(self.jigsaw.size))
        return Assembly(
            layout, self.scorer.further_seams(layout._replace(components=apart), NO_SEAMS)
        )

    def _noise(self) -> np.ndarray:
        return self.rng.normal(0, SEARCH.noise_scale, len(self.pairings.groups))

    def _complete(
        self, start: Assembly, width: int, finalists: int, biases: np.ndarray | None = None
    ) -> None:
        """Run one beam from a partial layout, and consider its best."""
        if self._found and self.budget.is_over():
            return
        if self._drag_biases is not None:
            biases = self._drag_biases + (0 if biases is None else biases)
        assemblies = self._beam.complete(start, width, biases)
        self.work += self._beam.work
        self._consider(assemblies, finalists)

    def _consider(self, assemblies: Iterable[Assembly], most: int) -> None:
        """Adjust, score and keep the first `most` whose sets of seams are new."""
        kept = 0
        for assembly in assemblies:
            key = frozenset(self.pairings.groups[assembly.seams].tolist())
            if key in self._tried:
                continue
            self._tried.add(key)
            self._keep([self.scorer.candidate(self.scorer.adjusted(assembly))])
            self.work += SEARCH.scoring_work * self.jigsaw.size
            kept += 1
            if kept == most:
                break


def _drag_biases(earlier: EarlierPlan, pairings: Pairings) -> np.ndarray:
    """What each pairing of a dragged piece gains by putting it near its drop, or loses if not."""
    residuals = pairings.residuals(earlier.wanted.turns, earlier.wanted.shifts)[0]
    is_near = abs(residuals).max(1) < DRAG_REACH
    biases = np.where(is_near, SEARCH.drag_bonus, -SEARCH.drag_bonus)
    return biases * earlier.dragged[pairings.pieces].any(1)


def _half_plane_removal(offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The pieces kept on one side of a line, since a whole part may be the wrong way round."""
    return (offsets * np.exp(2j * np.pi * rng.random())).real > 0


def _related_removal(
    offsets: np.ndarray, pairs: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The pieces kept when the few nearest are removed, and at times those with only one seam."""
    size = len(offsets)
    kept = np.ones(size, bool)
    nearest = np.argsort(abs(offsets) * rng.lognormal(0, SEARCH.removal_noise, size))
    kept[nearest[: rng.integers(1, SEARCH.max_removed + 1)]] = False
    if rng.random() >= SEARCH.leaf_chance:
        kept[np.bincount(pairs.ravel(), minlength=size) < 2] = False
    return kept
