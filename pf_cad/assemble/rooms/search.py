"""The search for rooms: beams from several starts, then break good layouts up and rebuild."""

from collections.abc import Iterable

import numpy as np

from pf_cad.assemble.common.destroy import hanging_together, without_misfits, without_region
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.lns import NeighbourhoodSearch
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.adjust import adjust, straighten
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.earlier import earlier_layout
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.snap import snap
from pf_cad.hooks import Budget

# Where the search starts: centre lines, partitions, masonry. Adjustment then finds the value.
THICKNESS_GUESSES = (0.12, 0.28, 0.0)
THICKNESS_PITCH = 0.04  # beams for thicknesses closer than this are the same

WIDTH = 32  # of a beam, at the usual effort
PROMISING = 10.0  # log-odds behind the best of a beam
FINALISTS = 8  # of each beam, which are adjusted and scored in full
WORK_A_BODY = {"home": 16_000, "doorless": 16_000, "large": 30_000}  # as a number of doors tried
SCORING_WORK = 25  # for each body of a finalist
MOST_MENDED = 12  # bodies
MISFITS = 0.4  # the share of rebuilds on a large floor that take out what fits worst


class Search(NeighbourhoodSearch):
    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        super().__init__(scorer.puzzle, rng, budget, WORK_A_BODY[scorer.puzzle.setting])
        self.scorer, self.puzzle = scorer, scorer.puzzle
        self.width = max(round(WIDTH * budget.effort**0.5), 2)
        self.favourites: list[Layout] = []  # of each beam, before anything else had a say
        given = scorer.binding.thickness
        self._guesses = THICKNESS_GUESSES if given is None else (given,)
        self._tried: dict[int, LayoutSet] = {}
        self._beams: dict[tuple[int, bool], Beam] = {}

    def propose(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Consider the layout in which these doors meet."""
        pairs = list(pairs)
        self.consider([snap(self.scorer, pairs, thickness) for thickness in self._guesses])

    def consider(self, layouts: Iterable[Layout], most: int = FINALISTS) -> None:
        """Adjust and score the first so many that are new."""
        adjusted: list[Layout] = []
        for layout in layouts:
            step = round(layout.thickness / THICKNESS_PITCH)
            tried = self._tried.get(step) or self._tried.setdefault(step, LayoutSet(self.puzzle))
            if len(adjusted) < most and tried.count == tried.number_of(layout):
                if self.puzzle.setting == "large":
                    layout = straighten(self.scorer, layout)
                adjusted.append(adjust(self.scorer, layout))
        self.work += SCORING_WORK * self.puzzle.size * len(adjusted)
        self._keep(self.scorer.candidates(adjusted))

    def rebuild(self, layout: Layout, body: int, by_walls: bool) -> None:
        """Take out a body and a few others, and consider the ways to put them back."""
        scorer, main = self.scorer, self.puzzle.main_component(layout)
        parts = scorer.parts(scorer.mates(scorer.contacts(layout)))
        if (own := parts == parts[body]).sum() <= 2 and main[body] and not own[self.puzzle.root]:
            self.consider([layout.parking(own)])  # it may be from another building
        self._rebuild_on(layout, without_region(scorer, layout, body, self.rng), by_walls)

    def _rebuild_on(self, layout: Layout, kept: np.ndarray, by_walls: bool) -> None:
        if not kept.any():
            kept[self.rng.choice(np.flatnonzero(self.puzzle.main_component(layout)))] = True
        mates = self.scorer.mates(self.scorer.contacts(layout))
        if self.rng.random() < 0.6:
            kept = hanging_together(self.scorer, mates, kept)
        width = self.width // (2 if (~kept).sum() < 12 else 4)
        self._complete(layout.only(kept), width, by_walls, 3, mates == np.arange(len(mates)))

    def _begin(self) -> None:
        """Doors are tried first. Walls then show whether any room would rather do without."""
        has_doors, root = self.puzzle.setting != "doorless", self.puzzle.root
        width = self.width // (4 if self.puzzle.setting == "large" else 1)
        self._take_up_earlier()
        for thickness in self._guesses:
            self._complete(self.puzzle.seed(root, thickness), width, not has_doors, 0)
        guesses = [self.best.layout.thickness]
        if has_doors and self.puzzle.setting == "home" and self._is_cut(self.best):
            guesses += [each for each in self._guesses if abs(each - guesses[0]) > 0.06]
        for thickness in guesses:
            self._complete(self.puzzle.seed(root, thickness), width, True, 0)

    def _take_up_earlier(self) -> None:
        """Start from pfcad's own earlier plan, if this is one, and mend it where hints are."""
        if (earlier := earlier_layout(self.scorer)) is None:
            return
        self._complete(earlier, self.width, True, 0)
        for body in np.flatnonzero(self.scorer.binding.hinted)[:MOST_MENDED].tolist():
            for by_walls in (False, True):
                self.rebuild(self.best.layout, body, by_walls)

    def _round(self) -> None:
        """A fresh start from some room, and a rebuild at each room of a good layout."""
        puzzle, rng = self.puzzle, self.rng
        merits = np.bincount(puzzle.piece_bodies, puzzle.shapes.door_counts) ** 2
        merits += puzzle.bodies.radius**2 / 10
        first = puzzle.seed(rng.choice(puzzle.size, p=merits / merits.sum()), 0)
        start = first._replace(thickness=self._good().layout.thickness)
        self._complete(start, self.width, self._is_cut(self.best), 3)
        for body in rng.permutation(puzzle.size):
            if not self._may_go_on():
                return
            good = self._good()
            if puzzle.setting == "large" and rng.random() < MISFITS:
                kept = without_misfits(self.scorer, good.layout, rng)
                self._rebuild_on(good.layout, kept, self._is_cut(good) and rng.random() < 0.5)
            else:
                self.rebuild(good.layout, body, self._is_cut(good) or rng.random() < 0.25)

    def _complete(
        self, start: Layout, width: int, by_walls: bool, whim: float, last: np.ndarray | None = None
    ) -> None:
        """Run one beam from a partial layout, and consider its best."""
        if self._found and self.budget.is_over():
            return
        by_walls = by_walls or self.puzzle.setting == "doorless"
        key = round(start.thickness / THICKNESS_PITCH), by_walls
        if key not in self._beams:
            self._beams[key] = Beam(self.scorer, key[0] * THICKNESS_PITCH, by_walls)
        beam = self._beams[key]
        layouts = beam.complete(start, max(width, 2), self.rng, whim, self.budget.is_over, last)
        self.work += beam.work
        self.favourites.append(layouts[0])
        if self.puzzle.setting == "large":
            return self.consider(layouts[:3])
        # The beam is blind to the outline and the outlook, so take a quick look at those first.
        scores = np.array([self.scorer.glance(each) for each in layouts])
        self.work += SCORING_WORK / 5 * self.puzzle.size * len(layouts)
        order = np.argsort(-scores, kind="stable")
        promising = (layouts[i] for i in order if scores[i] > scores.max() - PROMISING)
        self.consider(promising, min(max(width // 2, 2), FINALISTS))

    def _is_cut(self, candidate: Candidate) -> bool:
        return bool(np.ptp(self.scorer.parts(candidate.mates)))
