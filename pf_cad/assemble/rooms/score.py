"""Scoring layouts of rooms, in log-odds: a sum of learned curves over their contacts."""

import copy
import threading
from typing import NamedTuple, Protocol

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.clues import Clues
from pf_cad.assemble.rooms.config import CONTACTS, SCORE
from pf_cad.assemble.rooms.constraints import Constraints
from pf_cad.assemble.rooms.contacts import contact_buffer, layout_contacts, movable_copy, record
from pf_cad.assemble.rooms.moves import PoseCache
from pf_cad.assemble.rooms.plan_contacts import (
    clearance_contacts,
    connectivity_contacts,
    join_by_one_sided_doors,
    label_door_components,
    match_openings,
)
from pf_cad.assemble.rooms.problem import OUTDOOR, Puzzle
from pf_cad.assemble.rooms.terms import ALL_KNOTS, KNOTS, Term, between_knots, knots_of
from pf_cad.assemble.rooms.weights import Curves, ScoreWeights
from pf_cad.geometry.packed import OPEN_PLAN, WINDOW

NO_TERM = -1


class Beliefs(NamedTuple):
    """What a model expects of a puzzle. Openings and walls are numbered as in `Puzzle.shapes`."""

    mates: np.ndarray  # (openings, openings) log-probability that a meets b; on the diagonal, none
    # (walls, walls, WAYS_TO_FACE) log-odds that two walls face in each way, against not facing
    walls: np.ndarray | None = None
    # (openings, walls) log-odds that an opening which meets none leads through a blank wall,
    # against leading to no room
    through: np.ndarray | None = None


class Reranker(Protocol):
    """A model that scores whole layouts again, from their `Scorer.evidence`."""

    def scores(self, evidence: list[np.ndarray], curve_scores: np.ndarray) -> np.ndarray:
        """The log-odds of each of several layouts, to use in place of the curves' scores.

        Confidence is read from the differences between scores, so keep them true log-odds.
        """

    def rooms(self, evidence: np.ndarray) -> np.ndarray:
        """The log-odds that each body of one layout is in its place.

        They guide what is rebuilt on a large floor. They count towards confidence only if the
        `Calibration` was fitted with a reranker.
        """


class _PairTerms(NamedTuple):
    """What each opening adds by meeting each other, or on the diagonal by meeting none."""

    terms: np.ndarray  # (openings, openings) a Term, or NO_TERM
    values: np.ndarray


class Scorer:
    """The score of one puzzle's layouts.

    It is the sum of the curves in `weights` over a layout's contacts, less penalties for broken
    hints and parked rooms. A model's `beliefs` add contacts of the `MODEL_TERMS`, which count if
    the weights were fitted with a model. A `reranker` has the last word on whole layouts. `clues`
    let it use how the rooms were drawn, named and numbered.
    """

    def __init__(
        self,
        puzzle: Puzzle,
        weights: ScoreWeights,
        beliefs: Beliefs | None = None,
        reranker: Reranker | None = None,
        clues: Clues | None = None,
    ) -> None:
        self.puzzle, self.beliefs, self.reranker = puzzle, beliefs, reranker
        self.curves, self.calibration = weights.curves[puzzle.setting], weights.calibration
        if puzzle.setting == "large":
            self.curves = _sharpened(self.curves)
        self.clues = clues if clues and clues.by_name else None
        self.constraints = Constraints(puzzle)
        self.world = movable_copy(puzzle.bodies)
        self.buffer, self.cache = contact_buffer(puzzle.bodies), PoseCache.empty(puzzle.size)
        if beliefs is not None and beliefs.walls is not None:
            odds = beliefs.walls[np.ix_(puzzle.walls, puzzle.walls)]
            self.world = self.world._replace(wall_odds=np.ascontiguousarray(odds, np.float32))
        if beliefs is not None and beliefs.through is not None:
            odds = beliefs.through[np.ix_(puzzle.openings, puzzle.walls)]
            self.world = self.world._replace(through_odds=np.ascontiguousarray(odds, np.float32))
        self._reranking = threading.Lock()  # since a reranker need not be safe in threads
        self._pair_terms = _pair_terms(puzzle, beliefs)

    def of_puzzle(self, other: Puzzle, beliefs: Beliefs | None) -> "Scorer":
        """A scorer with only these curves, for any puzzle of the same pieces."""
        weights = ScoreWeights({other.setting: self.curves}, self.calibration)
        scorer = Scorer(other, weights, beliefs)
        scorer.cache = self.cache
        scorer.curves = self.curves  # which must not be sharpened again
        return scorer

    def twin(self) -> "Scorer":
        """The same scorer with scratch space of its own, for use in another thread."""
        twin = copy.copy(self)
        twin.world, twin.buffer = movable_copy(self.world), np.empty_like(self.buffer)
        twin.cache = PoseCache.empty(self.puzzle.size)
        return twin

    def candidates(self, layouts: list[Layout]) -> list[Candidate]:
        """Whole layouts with their full scores, in the same order."""
        evidence, mates, penalties = [], [], []
        for layout in layouts:
            records, met = self._evidence_and_mates(layout)
            evidence.append(records.copy())
            mates.append(met)
            penalties.append(self._penalty(layout, evidence[-1], met))
        scores = np.array([self._curve_score(each) for each in evidence])
        if self.reranker and layouts:
            with self._reranking:
                scores = self.reranker.scores(evidence, scores)
        return list(map(Candidate, layouts, mates, (scores - penalties).tolist()))

    def room_odds(self, layout: Layout) -> np.ndarray:
        """The reranker's log-odds that each body of a whole layout is in its place, or zeros."""
        if not self.reranker:
            return np.zeros(self.puzzle.size)
        evidence = self.evidence(layout)
        with self._reranking:
            return self.reranker.rooms(evidence)

    def fast_score(self, layout: Layout) -> float:
        """The score of a whole layout without the reranker."""
        evidence, mates = self._evidence_and_mates(layout)
        return self._curve_score(evidence) - self._penalty(layout, evidence, mates)

    def contacts(self, layout: Layout) -> np.ndarray:
        """The `CONTACT` records between a layout's bodies. The next call overwrites them."""
        return self.buffer[: layout_contacts(self.puzzle.bodies, self.world, layout, self.buffer)]

    def evidence(self, layout: Layout) -> np.ndarray:
        """All the `CONTACT` records of a whole layout. The next call overwrites them.

        Beside the `contacts` between bodies, they tell of its openings, connectivity and outline.
        """
        return self._evidence_and_mates(layout)[0]

    def _evidence_and_mates(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        contacts = self.contacts(layout)
        world, out, mates = self.world, self.buffer, self.mates(contacts)
        leader = int((self.puzzle.main_component(layout) * world.radius).argmax())
        labels = np.empty(self.puzzle.size, int)
        count = connectivity_contacts(world, layout, leader, mates, labels, out, len(contacts))
        for terms, values in self._pair_terms:
            count = _opening_pair_contacts(terms, values, mates, out, count)
        count = clearance_contacts(world, layout, leader, mates, labels, out, count)
        if self.clues:
            wall = world.first_wall[leader]
            for term, log_odds in self.clues.evidence(layout, mates):
                out[count], count = (term, 0.0, log_odds, wall, wall), count + 1
        return out[:count], mates

    def mates(self, contacts: np.ndarray) -> np.ndarray:
        """For each opening, the one that it meets according to these contacts, or else itself."""
        mates = np.arange(len(self.puzzle.openings))
        match_openings(contacts, mates)
        return mates

    def mates_in(self, layout: Layout) -> np.ndarray:
        """The `mates` of a layout's contacts."""
        return self.mates(self.contacts(layout))

    def door_components(self, mates: np.ndarray) -> np.ndarray:
        """A label for each body, which is shared by those that doors connect."""
        labels = np.empty(self.puzzle.size, int)
        label_door_components(self.puzzle.bodies, mates, labels)
        return labels

    def reached_components(self, contacts: np.ndarray) -> np.ndarray:
        """The same labels for a layout's contacts, if doors with one side connect bodies too."""
        labels = self.door_components(self.mates(contacts))
        join_by_one_sided_doors(self.puzzle.bodies, contacts, labels)
        return labels

    def pair_scores(self, heights: np.ndarray) -> np.ndarray:
        """What each opening scores by meeting each other, or on the diagonal by meeting none."""
        scores = np.zeros(self._pair_terms[0].terms.shape)
        for terms, values in self._pair_terms:
            for term in map(Term, np.flatnonzero(np.bincount(terms[terms != NO_TERM])).tolist()):
                chosen = terms == term
                scores[chosen] += np.interp(values[chosen], KNOTS[term], heights[knots_of(term)])
        return scores

    def _curve_score(self, evidence: np.ndarray) -> float:
        return float(features_of(evidence) @ self.curves.final)

    def _penalty(self, layout: Layout, evidence: np.ndarray, mates: np.ndarray) -> float:
        penalty = SCORE.parking_cost * (further := layout.component_count - 1)
        if further:
            buildings = np.count_nonzero(
                np.bincount(layout.components) >= CONTACTS.smallest_building
            )
            penalty += SCORE.building_cost * max(int(buildings) - 1, 0)
        if self.constraints.thickness is None:
            thickest = max(SCORE.thickest_usual_wall, self.puzzle.measured_thickness)
            penalty += SCORE.thick_wall_cost * max(layout.thickness - thickest, 0)
        if self.constraints.has_any:
            penalty += self.constraints.penalty(layout, evidence, mates, self.world)
        if self.clues:
            penalty -= self.clues.score(layout, mates)
        return penalty


def features_of(evidence: np.ndarray) -> np.ndarray:
    """The amount of evidence at each knot. The curves' score is linear in these features."""
    features = np.zeros(len(ALL_KNOTS))
    _add_features(evidence, features)
    return features


def _sharpened(curves: Curves) -> Curves:
    heights = np.array(curves)
    for name, added in SCORE.large_floor_heights:
        heights[:, knots_of(Term[name])] += added
    return Curves(*heights)


def _pair_terms(puzzle: Puzzle, beliefs: Beliefs | None) -> list[_PairTerms]:
    bodies, widths = puzzle.bodies, puzzle.shapes.opening_widths[puzzle.openings]
    kinds, outdoor = bodies.opening_kind, (bodies.wall_flags[bodies.opening_wall] & OUTDOOR) > 0
    met = np.array([Term.DOOR_WIDTHS, Term.OPEN_PLAN_WIDTHS, Term.WINDOW_WIDTHS])[kinds]
    lone = np.array([Term.LONE_DOOR, Term.LONE_OPEN_PLAN, Term.LONE_WINDOW])[kinds]
    outside = np.where(kinds == WINDOW, Term.LONE_OUTDOOR_WINDOW, Term.LONE_OUTDOOR_DOOR)
    lone = np.where(outdoor & (kinds != OPEN_PLAN), outside, lone)
    alone = np.eye(len(kinds), dtype=bool)
    differences = abs(widths[:, None] - widths)
    doors = bodies.door_count[puzzle.opening_bodies]
    hub_doors = np.maximum(doors[:, None], doors)
    tables = [
        (np.where(alone, lone[:, None], met[:, None]), np.where(alone, widths, differences)),
        (np.where(kinds[:, None] != kinds, Term.MIXED_KINDS, NO_TERM), differences),
        (np.where(alone | (kinds == WINDOW), NO_TERM, Term.HUB), hub_doors),
    ]
    if beliefs is not None:
        windows = np.broadcast_to((kinds == WINDOW)[:, None], alone.shape)
        prior = beliefs.mates[np.ix_(puzzle.openings, puzzle.openings)]
        tables.append((np.where(windows, Term.MODEL_WINDOWS, Term.MODEL_PRIOR), prior))
    return [
        _PairTerms(np.ascontiguousarray(terms, np.int8), np.ascontiguousarray(values, np.float32))
        for terms, values in tables
    ]


@kernel
def _add_features(contacts: np.ndarray, features: np.ndarray) -> None:
    for contact in contacts:
        low, high, share = between_knots(contact["term"], contact["value"])
        features[low] += contact["amount"] * (1 - share)
        features[high] += contact["amount"] * share


@kernel
def _opening_pair_contacts(
    terms: np.ndarray, values: np.ndarray, mates: np.ndarray, out: np.ndarray, count: int
) -> int:
    for opening, mate in enumerate(mates):
        term = terms[opening, mate]
        if term != NO_TERM:
            count = record(out, count, term, values[opening, mate], 1.0, opening, mate)
    return count
