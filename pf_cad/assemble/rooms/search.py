"""Large neighbourhood search for rooms: which layouts are built, rebuilt and kept."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import softmax

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.lanes import Lanes
from pf_cad.assemble.common.lns import ELITE, NeighbourhoodSearch
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.adjust import adjust, straighten
from pf_cad.assemble.rooms.builder import Builder
from pf_cad.assemble.rooms.buildings import partings
from pf_cad.assemble.rooms.clues.hypothesis import Guidance
from pf_cad.assemble.rooms.config import ADJUST, CORRIDORS, DRAGS, SEARCH
from pf_cad.assemble.rooms.drags import carried, lifted
from pf_cad.assemble.rooms.removal import related_removal, still_connected, worst_removal
from pf_cad.assemble.rooms.score import Beliefs, Scorer
from pf_cad.assemble.rooms.starts import earlier_thickness, snap
from pf_cad.hooks import Budget


class Search(NeighbourhoodSearch):
    """A large neighbourhood search over one puzzle's layouts, which a beam search builds.

    Give it any starts of your own with `propose` or `consider`, and then call `run`. Layouts are
    built under the `scorer` and any `others` in turn, but only the first judges them.
    """

    def __init__(
        self, scorer: Scorer, rng: np.random.Generator, budget: Budget, *others: Scorer
    ) -> None:
        self._is_large = scorer.puzzle.setting == "large"
        work = SEARCH.large_work_per_body if self._is_large else SEARCH.work_per_body
        super().__init__(scorer.puzzle, rng, budget, work)
        self.scorer, self.puzzle = scorer, scorer.puzzle
        if self.puzzle.is_resumed:
            self.max_work = min(self.max_work, DRAGS.work * budget.effort)
        elif self.puzzle.is_dragged:
            self.max_work = min(self.max_work, DRAGS.home_work * budget.effort)
        self.beam_winners: list[Layout] = []  # each beam's best, by its own score
        self._builders = deque(Builder(each, rng, budget) for each in (scorer, *others))
        given = scorer.constraints.thickness
        self._guesses = SEARCH.thickness_guesses if given is None else (given,)
        measured = scorer.puzzle.measured_thickness
        if given is None and measured > max(self._guesses) + SEARCH.other_thickness:
            self._guesses = (*self._guesses, measured)
        self._clue_guesses = scorer.clues.first_guesses() if scorer.clues else []
        self._tried: dict[int, LayoutSet] = {}  # by the step of their thickness
        self._parents: list[Layout] = []  # of a large floor, each built afresh
        self._lanes, self._twins = Lanes(budget), list[Search]()
        self._news: list[Candidate] = []  # of a twin, since it last shared them

    @property
    def _builder(self) -> Builder:
        return self._builders[0]

    def propose(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Consider the layout in which these openings of `Puzzle.bodies` meet, where they can."""
        pairs = list(pairs)
        self.consider([snap(self.scorer, pairs, thickness) for thickness in self._guesses])

    def consider(self, layouts: Iterable[Layout], most: int = SEARCH.finalists) -> None:
        """Adjust, score and keep the first `most` of these whole layouts that are new.

        Adjustment closes errors of a few decimetres at most. Give a rougher guess to `propose`.
        """
        adjusted: list[Layout] = []
        for layout in layouts:
            if len(adjusted) >= most:
                break
            if self._tried_at(layout.thickness).add_if_new(layout):
                if self._is_large:
                    layout = straighten(self.scorer, layout)
                adjusted.append(adjust(self.scorer, layout))
                near, far = ADJUST.tape_reaches
                if any(
                    near < abs(tape.excess(adjusted[-1])) < far
                    for tape in self.scorer.constraints.tapes
                ):
                    adjusted.append(adjust(self.scorer, adjusted[-1], reach=far))
        self.work += SEARCH.scoring_work * self.puzzle.size * len(adjusted)
        self._news += (candidates := self.scorer.candidates(adjusted))
        self._keep(candidates)

    def settled(self, doubt: float) -> np.ndarray:
        """Which bodies of the best layout are placed alike by its rivals, but for this share."""
        ranked = self.ranked[: SEARCH.voters]
        chances = softmax([each.score / SEARCH.vote_temperature for each in ranked])
        agreed = LayoutSet(self.puzzle, [each.layout for each in ranked]).agreement(0)
        return (chances @ ~agreed < doubt) & self.puzzle.main_component(ranked[0].layout)

    def complete(self, kept: np.ndarray, beliefs: Beliefs) -> None:
        """Consider the ways to complete these bodies of the best layout, by beliefs given them."""
        self._take(self._builder.inpainted(self.best.layout, kept, beliefs))

    def rebuild(self, layout: Layout, body: int, by_walls: bool) -> None:
        """Remove a body and a few related ones, and consider the ways to put them back."""
        scorer, main = self.scorer, self.puzzle.main_component(layout)
        labels = scorer.door_components(scorer.mates_in(layout))
        connected = labels == labels[body]
        if connected.sum() <= 2 and main[body] and not connected[self.puzzle.root]:
            self.consider([layout.parking(connected)])  # it may be from another building
        self._repair(layout, related_removal(scorer, layout, body, self.rng), by_walls)

    def _construct(self) -> None:
        """Doors are tried first. Walls then show whether any room would rather do without."""
        puzzle, width = self.puzzle, self._builder.width // (4 if self._is_large else 1)
        if puzzle.earlier:
            self._resume(puzzle.earlier)
        if puzzle.is_resumed or puzzle.is_dragged:  # what is built without the drags breaks them
            self._try_apart()
            return
        by_doors = partial(Search._complete, guidance=Guidance(), by_walls=False, width=width)
        self._run_all([partial(by_doors, start=puzzle.seed(puzzle.root, t)) for t in self._guesses])
        by_clues = partial(Search._try_clues, body=puzzle.root, width=width)
        steps = [partial(by_clues, guesses=[each]) for each in self._clue_guesses]
        self._run_all([*steps, partial(Search._try_walls, width=width)])
        if self._is_large:
            restarts = SEARCH.lanes * CORRIDORS.first_restarts
            self._run_all([partial(Search._follow_corridors, parents=[])] * restarts)
        self._try_apart()

    def _try_walls(self, width: int) -> None:
        found = self.best.layout.thickness
        guesses = [found]
        if self.puzzle.setting in ("home", "once") and self._is_disconnected(self.best):
            guesses += [
                each for each in self._guesses if abs(each - found) > SEARCH.other_thickness
            ]
        for thickness in guesses:
            reference = self.best.layout._replace(thickness=thickness)
            self._complete(*self._builder.seed(reference, self.puzzle.root), True, width)

    def _is_plain(self) -> bool:
        """Whether this is a home that its doors put together in one way, at the usual effort."""
        if self.puzzle.setting != "home" or self.puzzle.earlier or self.scorer.constraints.has_any:
            return False
        is_whole = not self._is_disconnected(self.best)
        return is_whole and self.budget.effort <= 1 and self._leads_by(SEARCH.plain_lead)

    def _improve(self) -> None:
        if not self.puzzle.is_resumed:
            self._run_all([Search._restart] * (SEARCH.lanes if self._is_large else 1))
        self._try_apart()
        bodies = self._bodies_in_turn()
        if self.puzzle.is_resumed or not self._is_large:
            self._rebuild_each(bodies)
            return
        shares = np.array_split(list(bodies), SEARCH.lanes)
        waiting = {
            twin: deque(each.tolist()) for twin, each in zip(self._twins, shares, strict=True)
        }
        while any(waiting.values()) and self._may_go_on():
            self._run_all(
                [lambda twin: twin._rebuild_each(twin._for_a_lap(waiting[twin]))] * SEARCH.lanes
            )

    def _for_a_lap(self, waiting: deque[int]) -> Iterator[int]:
        while waiting and self.work < SEARCH.lap_work * self.puzzle.size:
            yield waiting.popleft()

    def _rebuild_each(self, bodies: Iterable[int]) -> None:
        for body in bodies:
            if not self._may_go_on():
                return
            elite = self._draw_elite()
            needs_walls = self._is_disconnected(elite)
            if not self._rebuild_widely(elite.layout, needs_walls):
                by_walls = needs_walls or self.rng.random() < SEARCH.wall_chance
                self.rebuild(elite.layout, body, by_walls)

    def _run_all(self, steps: Sequence[Callable[["Search"], object]]) -> None:
        """Take some steps. On a large floor, twins share them, and start from the best layouts."""
        if not self._is_large:
            for step in steps:
                step(self)
            return
        if not self._twins:
            self._twins = [self._twin(rng) for rng in self.rng.spawn(SEARCH.lanes)]
        elite, known = self.ranked[:ELITE], len(self._parents)

        def lap(number: int, twin: Search) -> None:
            twin.work, twin._news, twin._parents = 0.0, [], self._parents.copy()
            twin.beam_winners.clear()
            twin._keep(elite)
            if elite and not known:  # the chains are slow to make, so the first ones are kept
                for builder in twin._builders:
                    builder.thickness = elite[0].layout.thickness
            for step in steps[number :: SEARCH.lanes]:
                step(twin)

        self._lanes.run([partial(lap, *each) for each in enumerate(self._twins)])
        for twin in self._twins:
            self.work += twin.work
            self._parents += twin._parents[known:]
            self.beam_winners += twin.beam_winners
            self._keep(twin._news)

    def _twin(self, rng: np.random.Generator) -> "Search":
        """A search that shares nothing which it changes, and starts with the next builder."""
        budget, scorers = self._lanes.budget, {b.scorer: b.scorer.twin() for b in self._builders}
        twin = Search(scorers[self.scorer], rng, budget)
        self._builders.rotate()
        twin._builders = deque(b.twin(scorers[b.scorer], rng, budget) for b in self._builders)
        return twin

    def _bodies_in_turn(self) -> Iterator[int]:
        """Every body once; or, in a plan that is only mended, mostly those that were disturbed."""
        size, earlier = self.puzzle.size, self.puzzle.earlier
        if not earlier or not (self.puzzle.is_resumed or self.puzzle.is_dragged):
            yield from self.rng.permutation(size).tolist()
            return
        for _ in range(size):
            has_moved = ~earlier.frame(self.best.layout).stayed
            merits = 1.05 - earlier.confidence + DRAGS.focus * has_moved / max(has_moved.sum(), 1)
            yield int(self.rng.choice(size, p=merits / merits.sum()))

    def _rebuild_widely(self, layout: Layout, needs_walls: bool) -> bool:
        """Draw an operator that moves many bodies, or none. Returns whether one was run."""
        rng = self.rng
        if not self._is_large:
            has_wings = needs_walls and self.puzzle.size > 3
            if not has_wings or rng.random() > SEARCH.home_wing_chance:
                return False
            self._take(self._builder.rejoined(layout))
        elif self._parents and rng.random() < CORRIDORS.crossover_chance:
            self._follow_corridors([layout, self._parents[rng.integers(len(self._parents))]])
        elif rng.random() < SEARCH.wing_chance:
            self._take(self._promising(self._builder.rejoined(layout)[: SEARCH.large_promising]))
        elif rng.random() < SEARCH.worst_chance:
            by_walls = needs_walls and rng.random() < SEARCH.worst_by_walls_chance
            self._repair(layout, worst_removal(self.scorer, layout, rng), by_walls)
        else:
            return False
        return True

    def _restart(self) -> None:
        """Build a layout afresh from one room."""
        builder, first = self._builder, self._builder.draw_hub()
        # A wrong layout refutes a sketch most easily, so that is tried again.
        sketches = [guess for guess in self._clue_guesses if len(guess[1].poses.places)]
        self._try_clues(sketches, first, builder.width, SEARCH.noise_scale)
        if self._is_large:
            self._follow_corridors([])
            return
        reference = self.best.layout._replace(thickness=self._draw_elite().layout.thickness)
        by_walls = self._is_disconnected(self.best)
        self._complete(*builder.seed(reference, first), by_walls, builder.width, SEARCH.noise_scale)

    def _follow_corridors(self, parents: list[Layout]) -> None:
        if not self.budget.is_over():
            built = self._builder.along_corridors(self.best.layout, parents)
            layouts = self._promising(built[: SEARCH.large_promising])
            self._parents.append(layouts[0])
            self._take(layouts)

    def _try_apart(self) -> None:
        """Consider the best layout as two buildings."""
        if parted := partings(self.scorer, self.best):
            self.consider(self._promising(parted), SEARCH.partings)

    def _try_clues(
        self,
        guesses: list[tuple[Layout, Guidance]],
        body: int,
        width: int,
        noise_scale: float = 0.0,
    ) -> None:
        """Build a layout under each of these sets of clues, so that those which hold show it."""
        thickness, is_first = self.best.layout.thickness, np.arange(self.puzzle.size) == body
        by_walls = self._is_disconnected(self.best)
        for drawn, guidance in guesses:
            start = drawn.only(is_first)._replace(thickness=thickness)
            self._complete(start, guidance, by_walls, width, noise_scale)

    def _resume(self, earlier: EarlierPlan) -> None:
        """Start from an earlier plan, meet the user's drags, and rebuild it where hints are."""
        builder, thickness = self._builder, earlier_thickness(self.scorer, earlier)
        wanted = earlier.wanted.only(np.ones(self.puzzle.size, bool))._replace(thickness=thickness)
        is_guided = earlier.dragged.any() or self.puzzle.is_resumed
        guidance = builder.guidance(wanted) if is_guided else Guidance()
        width = builder.width // (4 if self._is_large else 1)
        if not (earlier.wanted.components == 0).any():
            return
        for start in lifted(self.scorer, earlier, thickness):
            self._complete(start, guidance, True, width)
            if not earlier.unmet.any():
                break
        if (earlier.unmet & (earlier.start.components == 0)).any():
            labels = np.cumsum(earlier.start.components < 0) * (earlier.start.components < 0)
            before = earlier.start._replace(components=labels, thickness=thickness)
            for count in DRAGS.wing_counts:
                if count < self.puzzle.size and not self.budget.is_over():
                    self._take(carried(self._builder, earlier, before, count))
        hinted = np.flatnonzero(self.scorer.constraints.hinted)
        for body in hinted[: SEARCH.max_hinted_rebuilds].tolist():
            for by_walls in (False, True):
                self.rebuild(self.best.layout, body, by_walls)

    def _repair(self, layout: Layout, kept: np.ndarray, by_walls: bool) -> None:
        """Complete the kept part of a layout. The doors that met nothing in it are tried last."""
        if not kept.any():
            kept[self.rng.choice(np.flatnonzero(self.puzzle.main_component(layout)))] = True
        mates = self.scorer.mates_in(layout)
        if self.rng.random() < SEARCH.connected_chance:
            kept = still_connected(self.scorer, mates, kept)
        width = self._builder.width // (2 if (~kept).sum() < SEARCH.small_rebuild else 4)
        guidance, lone = self._builder.guidance(layout), mates == np.arange(len(mates))
        self._complete(layout.only(kept), guidance, by_walls, width, SEARCH.noise_scale, lone)

    def _complete(
        self,
        start: Layout,
        guidance: Guidance,
        by_walls: bool,
        width: int,
        noise_scale: float = 0.0,
        last: np.ndarray | None = None,
    ) -> None:
        """Run one beam from a partial layout, unless time is up and there is a layout already."""
        if not (self._found and self.budget.is_over()):
            layouts = self._builder.completed(start, guidance, by_walls, width, noise_scale, last)
            self._take(layouts, min(max(width // 2, 2), SEARCH.finalists))

    def _take(self, layouts: list[Layout], most: int = SEARCH.finalists) -> None:
        """Consider the best of the layouts that the builder made, and pass on to the next one."""
        self.work, self._builder.work = self.work + self._builder.work, 0.0
        self._builders.rotate()
        if not layouts:
            return
        if self.puzzle.earlier:
            layouts = list(map(self.puzzle.earlier.with_drops, layouts[: 2 * most]))
        self.beam_winners.append(layouts[0])
        if self._is_large:
            self.consider(layouts[: SEARCH.large_finalists])
        else:
            self.consider(self._promising(layouts), most)

    def _promising(self, layouts: list[Layout]) -> list[Layout]:
        """The best of a beam's layouts by the fast score, which also sees outline and clearance."""
        scores = np.array([self.scorer.fast_score(layout) for layout in layouts])
        self.work += SEARCH.fast_scoring_work * self.puzzle.size * len(layouts)
        lowest = scores.max() - SEARCH.promising_margin
        return [layouts[i] for i in np.argsort(-scores, kind="stable") if scores[i] > lowest]

    def _tried_at(self, thickness: float) -> LayoutSet:
        step = round(thickness / SEARCH.thickness_pitch)
        if step not in self._tried:
            self._tried[step] = LayoutSet(self.puzzle)
        return self._tried[step]

    def _is_disconnected(self, candidate: Candidate) -> bool:
        """Whether some body is not reached through doors."""
        return bool(np.ptp(self.scorer.door_components(candidate.mates)))
