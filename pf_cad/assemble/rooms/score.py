"""Scoring layouts: a sum of learned curves over contacts, in units of log-odds."""

from typing import NamedTuple, Protocol

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.clearance import whole_plan_contacts
from pf_cad.assemble.rooms.connectivity import join_parts, pair_up, reach_contacts
from pf_cad.assemble.rooms.constraints import Constraints
from pf_cad.assemble.rooms.contacts import (
    AMOUNT,
    TERM,
    VALUE,
    all_contacts,
    between_knots,
    contact_buffer,
    movable_copy,
    record,
)
from pf_cad.assemble.rooms.problem import OUTDOOR, Puzzle
from pf_cad.assemble.rooms.terms import ALL_KNOTS, KNOTS, Term, knots_of
from pf_cad.assemble.rooms.weights import ScoreWeights
from pf_cad.geometry.packed import OPEN_PLAN, WINDOW

PARKING_COST = 1.5  # log-odds; a doubtful place, marked as such, helps more than none


class Beliefs(NamedTuple):
    """What a model expects, numbered as in `Puzzle.shapes`."""

    mates: np.ndarray  # log-probability that opening a meets b, or on the diagonal none
    walls: np.ndarray  # (walls, walls, WAYS_TO_FACE) log-odds


class Reranker(Protocol):
    """A model's second opinion on whole layouts, from their `Scorer.evidence`."""

    def scores(self, evidence: list[np.ndarray], plain: np.ndarray) -> np.ndarray:
        """Better scores than the plain ones."""

    def rooms(self, evidence: np.ndarray) -> np.ndarray:
        """The log-odds that each body is in its place."""


class Scorer:
    def __init__(
        self,
        puzzle: Puzzle,
        weights: ScoreWeights,
        beliefs: Beliefs | None = None,
        reranker: Reranker | None = None,
    ) -> None:
        self.puzzle, self.weights = puzzle, weights.curves[puzzle.setting]
        self.calibration, self.reranker = weights.calibration, reranker
        self.world = movable_copy(puzzle.bodies)
        self.buffer = contact_buffer(puzzle.bodies)
        if beliefs is not None:
            odds = beliefs.walls[np.ix_(puzzle.walls, puzzle.walls)]
            self.world = self.world._replace(wall_odds=np.ascontiguousarray(odds, np.float32))
        self.binding = Constraints(puzzle)
        self._pair_terms = _pair_terms(puzzle, beliefs)

    def pair_scores(self, heights: np.ndarray) -> np.ndarray:
        """What opening a adds to a score by meeting b, or on the diagonal by meeting none."""
        scores = np.zeros(self._pair_terms[0][0].shape)
        for terms, values in self._pair_terms:
            for term in map(Term, np.flatnonzero(np.bincount(terms[terms >= 0])).tolist()):
                chosen = terms == term
                scores[chosen] += np.interp(values[chosen], KNOTS[term], heights[knots_of(term)])
        return scores

    def contacts(self, layout: Layout) -> np.ndarray:
        """The contacts between bodies. They, and `world`, hold until the next call."""
        return self.buffer[: all_contacts(self.puzzle.bodies, self.world, *layout, self.buffer)]

    def mates(self, contacts: np.ndarray) -> np.ndarray:
        mates = np.arange(len(self.puzzle.openings))
        pair_up(contacts, mates)
        return mates

    def evidence(self, layout: Layout) -> np.ndarray:
        """All that a whole layout is scored by: its contacts, its openings and its outlook."""
        contacts = self.contacts(layout)
        components = layout.components
        out = self.buffer
        mates = self.mates(contacts)
        count = len(contacts)
        parts = np.empty_like(components)
        leader = int((self.puzzle.main_component(layout) * self.world.radius).argmax())
        count = reach_contacts(self.world, components, components[leader], mates, parts, out, count)
        for terms, values in self._pair_terms:
            count = _record_pairs(terms, values, mates, out, count)
        thickness = layout.thickness
        return out[
            : whole_plan_contacts(self.world, components, leader, thickness, mates, out, count)
        ]

    def plain_score(self, evidence: np.ndarray) -> float:
        return float(features_of(evidence) @ self.weights.final)

    def glance(self, layout: Layout) -> float:
        """A quick score, without the judge."""
        evidence = self.evidence(layout)
        return self.plain_score(evidence) - self._penalty(layout, evidence)

    def candidates(self, layouts: list[Layout]) -> list[Candidate]:
        evidence, penalties = [], []
        for layout in layouts:
            evidence.append(self.evidence(layout).copy())
            penalties.append(self._penalty(layout, evidence[-1]))
        scores = np.array([self.plain_score(each) for each in evidence])
        if self.reranker and layouts:
            scores = self.reranker.scores(evidence, scores)
        return list(
            map(Candidate, layouts, map(self.mates, evidence), (scores - penalties).tolist())
        )

    def _penalty(self, layout: Layout, evidence: np.ndarray) -> float:
        penalty = PARKING_COST * (layout.component_count - 1)
        if self.puzzle.survey.constraints:
            penalty += self.binding.penalty(layout, evidence, self.mates(evidence), self.world)
        return penalty

    def parts(self, mates: np.ndarray) -> np.ndarray:
        """A label for each body, shared by those that doors connect."""
        parts = np.empty(self.puzzle.size, int)
        join_parts(self.puzzle.bodies, mates, parts)
        return parts


def features_of(evidence: np.ndarray) -> np.ndarray:
    """How much of each knot there is."""
    features = np.zeros(len(ALL_KNOTS))
    _add_contacts(evidence, features)
    return features


def _pair_terms(puzzle: Puzzle, beliefs: Beliefs | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Tables of a term (or -1) and its value, for each opening with each possible mate."""
    bodies, widths = puzzle.bodies, puzzle.shapes.opening_widths[puzzle.openings]
    kinds, outdoor = bodies.opening_kind, (bodies.wall_flags[bodies.opening_wall] & OUTDOOR) > 0
    met = np.array([Term.DOOR_WIDTHS, Term.OPEN_PLAN_WIDTHS, Term.WINDOW_WIDTHS])[kinds]
    lone = np.array([Term.LONE_DOOR, Term.LONE_OPEN_PLAN, Term.LONE_WINDOW])[kinds]
    outside = np.where(kinds == WINDOW, Term.LONE_OUTDOOR_WINDOW, Term.LONE_OUTDOOR_DOOR)
    lone = np.where(outdoor & (kinds != OPEN_PLAN), outside, lone)
    alone = np.eye(len(kinds), dtype=bool)
    differences = abs(widths[:, None] - widths)
    doors = bodies.door_count[puzzle.opening_bodies]
    tables = [
        (np.where(alone, lone[:, None], met[:, None]), np.where(alone, widths, differences)),
        (np.where(kinds[:, None] != kinds, Term.MIXED_KINDS, -1), differences),
        (np.where(alone | (kinds == WINDOW), -1, Term.HUB), np.maximum(doors[:, None], doors)),
    ]
    if beliefs is not None:
        windows = np.broadcast_to((kinds == WINDOW)[:, None], alone.shape)
        prior = beliefs.mates[np.ix_(puzzle.openings, puzzle.openings)]
        tables.append((np.where(windows, Term.MODEL_WINDOWS, Term.MODEL_PRIOR), prior))
    return [(np.ascontiguousarray(t, int), np.ascontiguousarray(v, float)) for t, v in tables]


@kernel
def _add_contacts(contacts: np.ndarray, features: np.ndarray) -> None:
    for row in range(len(contacts)):
        low, high, share = between_knots(int(contacts[row, TERM]), contacts[row, VALUE])
        features[low] += contacts[row, AMOUNT] * (1 - share)
        features[high] += contacts[row, AMOUNT] * share


@kernel
def _record_pairs(
    terms: np.ndarray, values: np.ndarray, mates: np.ndarray, out: np.ndarray, count: int
) -> int:
    for opening, mate in enumerate(mates):
        if terms[opening, mate] >= 0 and count < len(out):
            count = record(out, count, Term.OVERLAP, values[opening, mate], 1.0, opening, mate)
            out[count - 1, TERM] = terms[opening, mate]  # numba cannot make a Term from a number
    return count
