"""Large neighbourhood search for rooms, and its destroy operators."""

from collections.abc import Iterable

import numpy as np
from scipy.special import softmax

from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.lns import NeighbourhoodSearch
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.adjust import adjust, straighten
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.clues.hypothesis import Guidance, PairGains, guidance_of
from pf_cad.assemble.rooms.config import CONTACTS, SEARCH
from pf_cad.assemble.rooms.score import Beliefs, Scorer
from pf_cad.assemble.rooms.starts import earlier_layout, snap
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.assemble.rooms.wings import Wings
from pf_cad.geometry.packed import WINDOW
from pf_cad.hooks import Budget

UNGUIDED = Guidance()


class Search(NeighbourhoodSearch):
    """A large neighbourhood search over one puzzle's layouts, which a beam search builds.

    Give it any starts of your own with `propose` or `consider`, and then call `run`.
    """

    def __init__(self, scorer: Scorer, rng: np.random.Generator, budget: Budget) -> None:
        self._is_large = scorer.puzzle.setting == "large"
        work = SEARCH.large_work_per_body if self._is_large else SEARCH.work_per_body
        super().__init__(scorer.puzzle, rng, budget, work)
        self.scorer, self.puzzle = scorer, scorer.puzzle
        self.width = max(round(SEARCH.beam_width * budget.effort**0.5), 2)
        self.beam_winners: list[Layout] = []  # each beam's best, by its own score
        given = scorer.constraints.thickness
        self._guesses = SEARCH.thickness_guesses if given is None else (given,)
        self._tried: dict[int, LayoutSet] = {}  # by the step of their thickness
        self._beams: dict[tuple[int, bool, tuple[PairGains, ...]], Beam] = {}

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
            if len(adjusted) == most:
                break
            if self._tried_at(layout.thickness).add_if_new(layout):
                if self._is_large:
                    layout = straighten(self.scorer, layout)
                adjusted.append(adjust(self.scorer, layout))
        self.work += SEARCH.scoring_work * self.puzzle.size * len(adjusted)
        self._keep(self.scorer.candidates(adjusted))

    def settled(self, doubt: float) -> np.ndarray:
        """Which bodies of the best layout are placed alike by its rivals, but for this share."""
        ranked = self.ranked[: SEARCH.voters]
        chances = softmax([each.score / SEARCH.vote_temperature for each in ranked])
        agreed = LayoutSet(self.puzzle, [each.layout for each in ranked]).agreement(0)
        return (chances @ ~agreed < doubt) & self.puzzle.main_component(ranked[0].layout)

    def complete(self, start: Layout, beliefs: Beliefs) -> None:
        """Consider the ways to complete a partial layout, by a model's beliefs given that part."""
        scorer = self.scorer.of_puzzle(self.puzzle, beliefs)
        guidance = self._draw_guidance(*self.best[:2])
        beam = Beam(scorer, start.thickness, by_walls=True, pairs=guidance.pairs)
        layouts = beam.complete(start, self.width, self.rng, 0.0, self.budget.is_over, guidance)
        self.work += beam.work
        self.consider(self._promising(layouts))

    def rebuild(self, layout: Layout, body: int, by_walls: bool) -> None:
        """Remove a body and a few related ones, and consider the ways to put them back."""
        scorer, main = self.scorer, self.puzzle.main_component(layout)
        labels = scorer.door_components(scorer.mates(scorer.contacts(layout)))
        connected = labels == labels[body]
        if connected.sum() <= 2 and main[body] and not connected[self.puzzle.root]:
            self.consider([layout.parking(connected)])  # it may be from another building
        self._repair(layout, _related_removal(scorer, layout, body, self.rng), by_walls)

    def _construct(self) -> None:
        """Doors are tried first. Walls then show whether any room would rather do without."""
        puzzle = self.puzzle
        width = self.width // 4 if self._is_large else self.width
        self._resume_earlier_plan()
        for thickness in self._guesses:
            self._complete(puzzle.seed(puzzle.root, thickness), width, by_walls=False)
        self._try_clues(width)
        found = self.best.layout.thickness
        guesses = [found]
        if puzzle.setting in ("home", "once") and self._is_disconnected(self.best):
            guesses += [
                each for each in self._guesses if abs(each - found) > SEARCH.other_thickness
            ]
        for thickness in guesses:
            self._start_from(puzzle.root, thickness, width, by_walls=True)
        self._try_apart()

    def _try_apart(self) -> None:
        """Consider the best layout as two buildings, parted where at most one door joins them."""
        puzzle, (layout, mates, _) = self.puzzle, self.best
        main, owners = puzzle.main_component(layout), puzzle.opening_bodies
        own, counts = np.arange(len(mates)), puzzle.bodies.door_count
        parts = {}
        for door in (None, *np.flatnonzero((mates > own) & (counts[owners] > 1))):
            cut = mates if door is None else np.where((own == door) | (mates == door), own, mates)
            labels = self.scorer.door_components(cut)
            sizes = np.bincount(labels, main)
            sizes[labels[puzzle.root]] = 0
            if CONTACTS.smallest_building <= sizes.max() <= main.sum() - CONTACTS.smallest_building:
                part = main & (labels == sizes.argmax())
                parts[part.tobytes()] = layout.parking(part)
        if parts:
            self.consider(self._promising(list(parts.values())), SEARCH.partings)

    def _try_clues(self, width: int) -> None:
        """Build a layout under each likely set of clues, so that those which hold can show it."""
        if self.scorer.clues is None:
            return
        thickness, is_root = (
            self.best.layout.thickness,
            np.arange(self.puzzle.size) == self.puzzle.root,
        )
        by_walls = self._is_disconnected(self.best)
        for drawn, guidance in self.scorer.clues.first_guesses():
            start = drawn.only(is_root)._replace(thickness=thickness)
            self._complete(start, width, by_walls, guidance=guidance)

    def _start_from(
        self, body: int, thickness: float, width: int, by_walls: bool, noise_scale: float = 0.0
    ) -> None:
        """Build a layout afresh from one body, under the clues that the best layout bears out."""
        start, (best, mates, _) = self.puzzle.seed(body, thickness), self.best
        guidance = self._draw_guidance(best, mates)
        if guidance is not UNGUIDED:
            turns = guidance.poses.turns if len(guidance.poses.turns) else best.turns
            in_main = self.puzzle.main_component(best)
            start = start._replace(turns=np.where(in_main, best.turns, turns), shifts=best.shifts)
        self._complete(start, width, by_walls, noise_scale, guidance=guidance)

    def _draw_guidance(self, layout: Layout, mates: np.ndarray) -> Guidance:
        """Guidance by each clue with its probability given a layout (Thompson sampling)."""
        if self.scorer.clues is None:
            return UNGUIDED
        least = SEARCH.least_clue_chance * self._is_large
        posteriors = self.scorer.clues.posteriors(layout, mates)
        drawn = [
            clue for clue, chance in posteriors.items() if self.rng.random() < max(chance, least)
        ]
        return guidance_of(drawn, layout) if drawn else UNGUIDED

    def _resume_earlier_plan(self) -> None:
        """Start from pfcad's own earlier plan, if this is one, and rebuild it where hints are."""
        if (earlier := earlier_layout(self.scorer)) is None:
            return
        self._complete(earlier, self.width, by_walls=True)
        undragged = (earlier.components == 0) & ~self.puzzle.dragged
        if self.puzzle.dragged.any() and undragged.any():  # snap them to the rest
            drawn = earlier.only(np.ones(self.puzzle.size, bool))
            guidance = self._draw_guidance(drawn, self.scorer.mates(self.scorer.contacts(drawn)))
            self._complete(earlier.only(undragged), self.width, True, guidance=guidance)
            self.consider([drawn.parking(self.puzzle.dragged)])
        hinted = np.flatnonzero(self.scorer.constraints.hinted)
        for body in hinted[: SEARCH.max_hinted_rebuilds].tolist():
            for by_walls in (False, True):
                self.rebuild(self.best.layout, body, by_walls)

    def _improve(self) -> None:
        rng = self.rng
        self._restart()
        self._try_apart()
        for body in rng.permutation(self.puzzle.size):
            if not self._may_go_on():
                return
            elite = self._draw_elite()
            needs_walls = self._is_disconnected(elite)
            if self._is_large and rng.random() < SEARCH.wing_chance:
                self._rejoin_wings(elite)
            elif self._is_large and rng.random() < SEARCH.worst_chance:
                kept = _worst_removal(self.scorer, elite.layout, rng)
                by_walls = needs_walls and rng.random() < SEARCH.worst_by_walls_chance
                self._repair(elite.layout, kept, by_walls)
            else:
                self.rebuild(elite.layout, body, needs_walls or rng.random() < SEARCH.wall_chance)

    def _restart(self) -> None:
        """Build a layout afresh from one room, mostly a large one with many doors."""
        puzzle = self.puzzle
        merits = np.bincount(puzzle.piece_bodies, puzzle.shapes.door_counts) ** 2
        merits += puzzle.bodies.radius**2 / 10
        first = self.rng.choice(puzzle.size, p=merits / merits.sum())
        thickness, by_walls = self._draw_elite().layout.thickness, self._is_disconnected(self.best)
        self._start_from(first, thickness, self.width, by_walls, SEARCH.noise_scale)

    def _rejoin_wings(self, candidate: Candidate) -> None:
        """Take a layout apart into wings, and consider the ways to join them again."""
        layout, mates, _ = candidate
        count = min(int(self.rng.integers(*SEARCH.wing_counts)), self.puzzle.size // 2)
        wings = Wings.of(self.scorer, layout, count, self.rng)
        puzzle, guidance = wings.scorer.puzzle, wings.guidance(self._draw_guidance(layout, mates))
        turns = guidance.poses.turns if len(guidance.poses.turns) else puzzle.headings
        start = puzzle.seed(puzzle.root, layout.thickness)._replace(turns=turns)
        beam = Beam(wings.scorer, layout.thickness, by_walls=False, pairs=guidance.pairs)
        joined = beam.complete(
            start, self.width, self.rng, SEARCH.noise_scale, self.budget.is_over, guidance
        )
        self.work += beam.work + SEARCH.wing_work * self.puzzle.size
        self.consider(self._promising(list(map(wings.expanded, joined))), SEARCH.large_finalists)

    def _repair(self, layout: Layout, kept: np.ndarray, by_walls: bool) -> None:
        """Complete the kept part of a layout. The doors that met nothing in it are tried last."""
        if not kept.any():
            kept[self.rng.choice(np.flatnonzero(self.puzzle.main_component(layout)))] = True
        mates = self.scorer.mates(self.scorer.contacts(layout))
        if self.rng.random() < SEARCH.connected_chance:
            kept = _still_connected(self.scorer, mates, kept)
        width = self.width // (2 if (~kept).sum() < SEARCH.small_rebuild else 4)
        lone = mates == np.arange(len(mates))
        guidance = self._draw_guidance(layout, mates)
        self._complete(layout.only(kept), width, by_walls, SEARCH.noise_scale, lone, guidance)

    def _complete(
        self,
        start: Layout,
        width: int,
        by_walls: bool,
        noise_scale: float = 0.0,
        last: np.ndarray | None = None,
        guidance: Guidance = UNGUIDED,
    ) -> None:
        """Run one beam from a partial layout, and consider its best."""
        is_over = self.budget.is_over
        if self._found and is_over():
            return
        by_walls = by_walls or self.puzzle.setting in ("doorless", "once")
        beam = self._beam_for(start.thickness, by_walls, guidance.pairs)
        layouts = beam.complete(
            start, max(width, 2), self.rng, noise_scale, is_over, guidance, last
        )
        self.work += beam.work
        self.beam_winners.append(layouts[0])
        if self._is_large:
            self.consider(layouts[: SEARCH.large_finalists])
        else:
            self.consider(self._promising(layouts), min(max(width // 2, 2), SEARCH.finalists))

    def _promising(self, layouts: list[Layout]) -> list[Layout]:
        """The best of a beam's layouts by the fast score, which also sees outline and clearance."""
        scores = np.array([self.scorer.fast_score(layout) for layout in layouts])
        self.work += SEARCH.fast_scoring_work * self.puzzle.size * len(layouts)
        lowest = scores.max() - SEARCH.promising_margin
        return [layouts[i] for i in np.argsort(-scores, kind="stable") if scores[i] > lowest]

    def _beam_for(self, thickness: float, by_walls: bool, pairs: tuple[PairGains, ...]) -> Beam:
        step = round(thickness / SEARCH.thickness_pitch)
        if (key := (step, by_walls, pairs)) not in self._beams:
            self._beams[key] = Beam(self.scorer, step * SEARCH.thickness_pitch, by_walls, pairs)
        return self._beams[key]

    def _tried_at(self, thickness: float) -> LayoutSet:
        step = round(thickness / SEARCH.thickness_pitch)
        if step not in self._tried:
            self._tried[step] = LayoutSet(self.puzzle)
        return self._tried[step]

    def _is_disconnected(self, candidate: Candidate) -> bool:
        """Whether some body is not reached through doors."""
        return bool(np.ptp(self.scorer.door_components(candidate.mates)))


def _related_removal(
    scorer: Scorer, layout: Layout, body: int, rng: np.random.Generator
) -> np.ndarray:
    """Which bodies are kept by related removal (Shaw, 1998).

    It removes one body, a few near it, and at times a few of its size, whose place it may want.
    """
    kept, radius = scorer.puzzle.main_component(layout), scorer.puzzle.bodies.radius
    noise = rng.lognormal(0, SEARCH.removal_noise, len(kept))
    nearest = np.argsort(abs(layout.shifts - layout.shifts[body]) * noise)
    kept[nearest[: rng.integers(1, SEARCH.max_removed + 1)]] = False
    if rng.random() < SEARCH.similar_chance:
        unlikeness = abs(np.log(radius / radius[body])) + 0.1 * rng.random(len(kept))
        kept[np.argsort(unlikeness)[: SEARCH.similar_removed]] = False
    return kept


def _worst_removal(scorer: Scorer, layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Which bodies are kept by worst removal (Ropke and Pisinger, 2006).

    It removes those that fit worst. On a large floor they hold each other's places, far apart.
    """
    puzzle, bodies, contacts = scorer.puzzle, scorer.puzzle.bodies, scorer.contacts(layout)
    kept, mates = puzzle.main_component(layout), scorer.mates(contacts)
    aligned = with_terms(contacts, Term.IN_LINE, Term.SAME_SPAN, Term.NESTED)
    owners = bodies.wall_body[ends_of(aligned)].ravel()
    alignment = np.bincount(owners, np.repeat(aligned["amount"], 2), puzzle.size)
    is_lone = (mates == np.arange(len(mates))) & (bodies.opening_kind != WINDOW)
    lone_doors = np.bincount(puzzle.opening_bodies, is_lone, puzzle.size)
    fit = alignment / np.diff(bodies.first_wall) ** 0.5
    fit -= SEARCH.lone_door_cost * lone_doors / np.maximum(bodies.door_count, 1)
    if scorer.reranker:
        fit += scorer.reranker.rooms(scorer.evidence(layout))
    fit += SEARCH.hub_bonus * bodies.door_count + rng.normal(0, SEARCH.worst_noise, puzzle.size)
    kept[np.argsort(fit)[: round(puzzle.size * rng.uniform(*SEARCH.worst_shares))]] = False
    return kept


def _still_connected(scorer: Scorer, mates: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Of each set of bodies that doors connected, the largest kept part that they still connect."""
    stays, before = kept[scorer.puzzle.opening_bodies], scorer.door_components(mates)
    after = scorer.door_components(np.where(stays & stays[mates], mates, np.arange(len(mates))))
    tie_breaks = scorer.puzzle.bodies.radius / 100
    sizes = np.bincount(after, kept * (1 + tie_breaks))[after]
    largest = np.zeros(len(kept))
    np.maximum.at(largest, before, sizes)
    return kept & (sizes == largest[before])
