"""Scoring layouts: a sum of learned curves over contacts, in units of log-odds."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.compiled import inlined, kernel
from pf_cad.assemble.contacts import (
    AMOUNT,
    FIRST,
    SECOND,
    TERM,
    VALUE,
    all_contacts,
    between_knots,
    contact_buffer,
    movable_copy,
)
from pf_cad.assemble.outlook import whole_plan_contacts
from pf_cad.assemble.puzzle import OUTDOOR, Layout, Puzzle
from pf_cad.assemble.terms import ALL_KNOTS, KNOTS, Term, knots_of
from pf_cad.shapes import OPEN_PLAN, WINDOW

GEOMETRIC_WEIGHTS = Path(__file__).with_name("score.json")
SCORE_VERSION = 1


@dataclass(frozen=True)
class ScoreWeights:
    """The height of every knot."""

    beam: np.ndarray  # for parts of plans, as the joints alone place them
    final: np.ndarray  # for whole plans, after adjustment

    @classmethod
    def load(cls, path: Path = GEOMETRIC_WEIGHTS) -> "ScoreWeights":
        curves = json.loads(path.read_text(encoding="utf-8"))
        beam, final = (
            np.concatenate([curves[f"{stage}.{term.name.lower()}"] for term in Term], dtype=float)
            for stage in ("beam", "final")
        )
        return cls(beam, final)

    def as_json(self) -> str:
        lines = [
            f' "{stage}.{term.name.lower()}": {(heights[knots_of(term)].round(3) + 0).tolist()}'
            for stage, heights in (("beam", self.beam), ("final", self.final))
            for term in Term
        ]
        return "{\n" + ",\n".join([f' "version": {SCORE_VERSION}', *lines]) + "\n}\n"


class Beliefs(NamedTuple):
    """A model's log-probabilities that opening a meets b, or on the diagonal that it meets none."""

    prior: np.ndarray
    vote: np.ndarray


class Candidate(NamedTuple):
    layout: Layout
    mates: np.ndarray  # for each opening the one that it meets, or itself
    features: np.ndarray  # how much of each knot it has
    score: float


class Scorer:
    def __init__(
        self, puzzle: Puzzle, weights: ScoreWeights, beliefs: Beliefs | None = None
    ) -> None:
        self.puzzle, self.weights = puzzle, weights
        self.world, self.buffer = movable_copy(puzzle.bodies), contact_buffer(puzzle.bodies)
        self._pair_terms = _pair_terms(puzzle, beliefs)

    def pair_scores(self) -> np.ndarray:
        """What opening a adds to the beam's score by meeting b, or on the diagonal by not."""
        scores = np.zeros(self._pair_terms[0][0].shape)
        for terms, values in self._pair_terms:
            for term in map(Term, np.unique(terms[terms >= 0])):
                chosen, heights = terms == term, self.weights.beam[knots_of(term)]
                scores[chosen] += np.interp(values[chosen], KNOTS[term], heights)
        return scores

    def contacts(self, layout: Layout) -> np.ndarray:
        """The layout's contacts. They, and `world`, hold until the next call."""
        return self.buffer[: all_contacts(self.puzzle.bodies, self.world, *layout, self.buffer)]

    def mates(self, contacts: np.ndarray) -> np.ndarray:
        mates = np.arange(len(self.puzzle.openings))
        _pair_up(contacts, mates)
        return mates

    def candidate(self, layout: Layout) -> Candidate:
        contacts, root = self.contacts(layout), self.puzzle.root
        mates = self.mates(contacts)
        count = whole_plan_contacts(
            self.world,
            layout.islands,
            root,
            layout.turns[root],
            layout.thickness,
            mates,
            self.buffer,
            len(contacts),
        )
        features = np.zeros(len(ALL_KNOTS))
        _add_contacts(self.buffer[:count], features)
        for terms, values in self._pair_terms:
            _add_pairs(terms, values, mates, features)
        features[knots_of(Term.ISLAND)] = len(set(layout.islands.tolist())) - 1
        return Candidate(layout, mates, features, float(features @ self.weights.final))


def _pair_terms(puzzle: Puzzle, beliefs: Beliefs | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Tables of a term (or -1) and its value, for each opening with each possible mate."""
    bodies, widths = puzzle.bodies, puzzle.shapes.opening_widths[puzzle.openings]
    kinds, outdoor = bodies.opening_kind, (bodies.wall_flags[bodies.opening_wall] & OUTDOOR) > 0
    met = np.array([Term.DOOR_WIDTHS, Term.OPEN_PLAN_WIDTHS, Term.WINDOW_WIDTHS])[kinds]
    lone = np.array([Term.LONE_DOOR, Term.LONE_OPEN_PLAN, Term.LONE_WINDOW])[kinds]
    outside = np.where(kinds == WINDOW, Term.LONE_OUTDOOR_WINDOW, Term.LONE_OUTDOOR_DOOR)
    lone = np.where(outdoor & (kinds != OPEN_PLAN), outside, lone)
    alone, differences = np.eye(len(kinds), dtype=bool), abs(widths[:, None] - widths)
    tables = [
        (np.where(alone, lone[:, None], met[:, None]), np.where(alone, widths, differences)),
        (np.where(kinds[:, None] != kinds, Term.MIXED_KINDS, -1), differences),
    ]
    if beliefs is not None:
        windows = np.broadcast_to((kinds == WINDOW)[:, None], alone.shape)
        prior, vote = (table[np.ix_(puzzle.openings, puzzle.openings)] for table in beliefs)
        tables.append((np.where(windows, Term.MODEL_WINDOWS, Term.MODEL_PRIOR), prior))
        tables.append((np.where(windows, -1, Term.MODEL_VOTE), vote))
    return [(np.ascontiguousarray(t, int), np.ascontiguousarray(v, float)) for t, v in tables]


@kernel
def _pair_up(contacts: np.ndarray, mates: np.ndarray) -> None:
    for row in range(len(contacts)):
        if contacts[row, TERM] == Term.MEETING.value:
            first, second = int(contacts[row, FIRST]), int(contacts[row, SECOND])
            if mates[first] == first and mates[second] == second:
                mates[first], mates[second] = second, first


@inlined
def _add(term: int, value: float, amount: float, features: np.ndarray) -> None:
    low, high, share = between_knots(term, value)
    features[low] += amount * (1 - share)
    features[high] += amount * share


@kernel
def _add_contacts(contacts: np.ndarray, features: np.ndarray) -> None:
    for row in range(len(contacts)):
        _add(int(contacts[row, TERM]), contacts[row, VALUE], contacts[row, AMOUNT], features)


@kernel
def _add_pairs(
    terms: np.ndarray, values: np.ndarray, mates: np.ndarray, features: np.ndarray
) -> None:
    for opening in range(len(mates)):
        term = terms[opening, mates[opening]]
        if term >= 0:
            _add(term, values[opening, mates[opening]], 1.0, features)
