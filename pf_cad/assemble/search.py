"""The search: beams from several starts, then take parts of the best layout out and rebuild."""

from collections.abc import Iterable

import numpy as np

from pf_cad.assemble.adjust import adjust
from pf_cad.assemble.beam import Beam, key_of
from pf_cad.assemble.puzzle import Layout
from pf_cad.assemble.score import Candidate, Scorer
from pf_cad.assemble.snap import snap
from pf_cad.shapes import WINDOW

# Where the search starts: centre lines, partitions, masonry. Adjustment then finds the value.
THICKNESS_GUESSES = (0.0, 0.12, 0.26)
THICKNESS_PITCH = 0.03  # beams for thicknesses closer than this are the same

WIDTH = 48  # of a beam, at the usual effort
RESTARTS = 4
MOST_REBUILDS = 40  # in one sweep
MOST_SWEEPS = 4
FINALISTS = 8  # of each beam, which are adjusted and scored in full


class Search:
    """Gathers distinct candidates. Its work is counted in steps, so that results repeat."""

    def __init__(self, scorer: Scorer, rng: np.random.Generator, effort: float = 1.0) -> None:
        self.scorer, self.puzzle, self.rng, self.effort = scorer, scorer.puzzle, rng, effort
        self._found: dict[int, Candidate] = {}
        self._tried: set[tuple[int, float]] = set()
        self._beams: dict[int, Beam] = {}

    @property
    def ranked(self) -> list[Candidate]:
        return sorted(self._found.values(), key=lambda candidate: -candidate.score)

    @property
    def best(self) -> Candidate:
        return max(self._found.values(), key=lambda candidate: candidate.score)

    def propose(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Consider the layout in which these doors meet."""
        pairs = list(pairs)
        for thickness in THICKNESS_GUESSES:
            self._consider(snap(self.scorer, pairs, thickness))

    def run(self) -> list[Candidate]:
        width = max(round(WIDTH * self.effort), 2)
        for thickness in THICKNESS_GUESSES:
            self._complete(self.puzzle.seed(self.puzzle.root, thickness), width, whim=0)
        doors = np.bincount(self.puzzle.piece_bodies, self.puzzle.shapes.door_counts) ** 2 + 0.01
        for _ in range(round(RESTARTS * self.effort**0.5)):
            body = self.rng.choice(self.puzzle.size, p=doors / doors.sum())
            self._complete(self.puzzle.seed(body, self.best.layout.thickness), width, whim=3)
        for _ in range(MOST_SWEEPS):
            before = self.best
            for body in self.rng.permutation(self.puzzle.size)[:MOST_REBUILDS]:
                self._complete(self._without_region(self.best, body), max(width // 3, 2), whim=3)
            if self.best.score < before.score + 0.5:
                break
        return self.ranked

    def _complete(self, start: Layout, width: int, whim: float) -> None:
        step = round(start.thickness / THICKNESS_PITCH)
        if step not in self._beams:
            self._beams[step] = Beam(self.scorer, step * THICKNESS_PITCH)
        for key, layout in self._beams[step].complete(start, width, self.rng, whim)[:FINALISTS]:
            if (key, step) not in self._tried:
                self._tried.add((key, step))
                self._consider(layout)

    def _consider(self, layout: Layout) -> None:
        candidate = self.scorer.candidate(adjust(self.scorer, layout))
        key = key_of(candidate.mates, self.puzzle.bodies.opening_kind)
        if key not in self._found or candidate.score > self._found[key].score:
            self._found[key] = candidate

    def _without_region(self, candidate: Candidate, body: int) -> Layout:
        """Take out a body and a few others, and keep the largest part that still hangs together."""
        layout, owners = candidate.layout, self.puzzle.opening_bodies
        distances = abs(layout.shifts - layout.shifts[body]) * self.rng.lognormal(
            0, 0.6, len(layout.shifts)
        )
        gone = set(np.argsort(distances)[: self.rng.integers(1, 5)].tolist()) | {body}
        neighbours: list[set[int]] = [set() for _ in distances]
        for door in np.flatnonzero(self.puzzle.bodies.opening_kind != WINDOW):
            neighbours[owners[door]].add(owners[candidate.mates[door]])
        kept = [body]
        for first in range(len(distances)):
            part = [] if first in gone else [first]
            gone.add(first)
            for member in part:
                part += sorted(neighbours[member] - gone)
                gone |= neighbours[member]
            kept = max(kept, part, key=len)
        islands = np.full(len(distances), -1)
        islands[kept] = 0
        return layout._replace(islands=islands)
