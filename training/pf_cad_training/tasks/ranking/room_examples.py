"""Puzzles of rooms with known answers, and the ranking lists that searching them gives.

The truth is never added to a list. The other candidates were picked for scoring well and it was
not, so a fit would learn that whatever the score likes is wrong, and swing between extremes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pf_cad.assemble import Layout, Puzzle, Scorer, Search
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate
from pf_cad.assemble.rooms.adjust import adjust, with_found_thickness
from pf_cad.assemble.rooms.config import PROBLEM
from pf_cad.assemble.rooms.problem import Setting
from pf_cad.assemble.rooms.review import RoomReview
from pf_cad.assemble.rooms.score import features_of
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.hooks import Budget
from pf_cad.meetings import find_joints
from pf_cad.model import Piece
from pf_cad_plugins.solvers.diffusion.graphs import Walls, wall_contacts
from pf_cad_training.data.cases import Case, make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.generator import generate_building, generate_floor, generate_plan
from pf_cad_training.data.noise import augment
from pf_cad_training.data.plans import balanced_chances, part_of, wing_of
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.conditions import Conditions, draw_home_count
from pf_cad_training.tasks.ranking.pipeline import Example, load_pickle, save_pickle

# Shares of the puzzles: large floors, parts of homes, and those with a room from elsewhere.
LARGE_SHARE, PARTIAL_SHARE, STRAY_ROOM_SHARE = 0.06, 0.12, 0.05
OWN_SHARE, OWN_SHARE_OF_LARGE = 0.15, 0.45  # that are the user's plans, if there are any
HOME_SHARES = {"usual": 0.5, "perimeter": 0.4, "masonry": 0.06, "flats": 0.04}  # of those generated
LARGEST_FLOOR = 36  # rooms
# A large floor without doors is past hope, so only this share of them lose any, and only a few.
LARGE_LOSING_DOORS_SHARE, MOST_DOORS_LOST_IF_LARGE = 0.4, 0.12
MOST_ERRORS_IF_LARGE = (0.03, 0.045)  # metres, on its walls and doors; so is one that is rougher
LOOSE_DOORS_KEPT_SHARE = 0.4  # of partial surveys, which show doors to rooms that they lack

USUAL_THICKNESS, THICKNESS_ERROR = 0.12, 0.015  # of walls, in metres
LEAST_SHIFT_ERROR, SHIFT_ERROR_A_DOOR_ERROR = 0.008, 0.25

SEARCH_EFFORT = 0.2
REBUILDS, BY_WALLS_SHARE = 8, 0.3  # of the truth; by walls, although doors would do
TOP_CANDIDATES, OTHER_CANDIDATES, BEAM_CANDIDATES = 28, 7, 4  # in a list, at most
MARGIN_A_ROOM = 3.0  # log-odds by which a candidate should lead, for each more room that is right


class RankingList(NamedTuple):
    """The candidates that one search found, with their features and how right each is."""

    setting: Setting
    generated: bool  # false for the user's own plans
    doors_suffice: bool  # whether they connect the true plan
    right: np.ndarray  # (candidates, bodies)
    beam_features: np.ndarray  # (candidates, knots) with such errors as the beam search has
    final_features: np.ndarray  # (candidates, knots) after adjustment
    walls: Walls
    contacts: list[np.ndarray]  # of each candidate, for the reranker

    @property
    def relevance(self) -> np.ndarray:
        """Log-weights: zero for the candidates with most rooms right, and less for the others."""
        counts = self.right.sum(1)
        return MARGIN_A_ROOM * (counts - counts.max())

    def without_features(self) -> "RankingList":
        """The list without what only the curves need, to save memory."""
        return self._replace(beam_features=np.zeros(0), final_features=np.zeros(0))


class RankingLists(NamedTuple):
    """The two lists of one puzzle."""

    from_scratch: RankingList
    near_truth: RankingList  # found by rebuilding parts of the truth


@dataclass(frozen=True)
class RoomExample(Example[Scorer]):
    """A survey of any kind that the score must deal with."""

    problem: Puzzle
    rng: np.random.Generator
    generated: bool
    true_layout: Layout  # in which each building is a component, even one of a single room
    door_error: float

    @classmethod
    def draw(
        cls, own: Sequence[Plan], name: str, rng: np.random.Generator, with_names: bool = False
    ) -> "RoomExample":
        """A random survey of one of the user's plans, or of one that is generated from `name`.

        Only `with_names` may it have clues in numbers and names, whose weights are not learned.
        """
        plan, generated = _draw_plan(own, name, rng)
        is_large = len(plan) > PROBLEM.largest_home
        if not is_large and len(plan) > 2 and rng.random() < PARTIAL_SHARE:
            plan = _partly_surveyed(plan, rng)
        plans, other = [plan], f"{name}/stranger"
        if not is_large and draw_home_count(rng) > 1:
            plans.append(generate_plan(other))
        elif rng.random() < STRAY_ROOM_SHARE:
            stranger = generate_plan(other)
            plans.append((stranger[rng.integers(len(stranger))],))

        conditions = Conditions.varied(len(plans), rng, homes=len(plans))
        if is_large:
            loses_doors = rng.random() < LARGE_LOSING_DOORS_SHARE
            conditions = replace(
                conditions,
                doors_lost=loses_doors * conditions.doors_lost % MOST_DOORS_LOST_IF_LARGE,
                doors_once=loses_doors * conditions.doors_once,
                wall_error=conditions.wall_error.clip(max=MOST_ERRORS_IF_LARGE[0]),
                door_error=conditions.door_error.clip(max=MOST_ERRORS_IF_LARGE[1]),
            )
        clues = Clues.varied(1, rng)
        if not with_names:
            none = Clues.named().numbered
            clues = replace(clues, numbered=none, door_numbers=none, flat_names=none)
        case = make_case(augment(pack(plans), rng), conditions, rng, clues)
        puzzle = Puzzle.of(case.survey)
        truth = _true_layout(puzzle, case)
        return cls(puzzle, rng, generated, truth, float(conditions.door_error[0]))

    def solve(self, scorer: Scorer) -> RoomReview:
        """Search in full, as for a user, and weigh the candidates against each other."""
        return RoomReview(scorer, Search(scorer, self.rng, Budget()).run())

    def check_answer(self, scorer: Scorer, answer: Candidate) -> tuple[Layout, np.ndarray]:
        """The candidate's layout, and which of its bodies are right."""
        truth = self._truth(scorer)
        if _has_second_home(truth):
            return answer.layout, self.label([answer.layout], truth)[0]
        return answer.layout, super().label([truth], answer.layout)[0]

    def label(
        self, layouts: Sequence[Layout], truth: Layout, tolerance: float | None = None
    ) -> np.ndarray:
        """Which bodies each layout places as the truth does, as (layouts, bodies).

        Each home is compared with the component that holds most of it. If a larger home has that
        component already, the two were wrongly joined, and none of the smaller is right.
        """
        if not _has_second_home(truth):
            return super().label(layouts, truth, tolerance)
        components = np.array([layout.components for layout in layouts])
        right, is_taken = np.zeros((2, *components.shape), bool)
        for home in np.argsort(-np.bincount(truth.components), kind="stable"):
            members = truth.components == home
            held = np.array([row == np.bincount(row[members]).argmax() for row in components])
            alone = list(map(_with_only_component, layouts, held))
            agreed = super().label(alone, _with_only_component(truth, members), tolerance)
            right |= agreed & members & held & ~is_taken
            is_taken |= held
        return right

    def ranking_lists(self, scorer: Scorer) -> RankingLists:
        """Search briefly, once from nothing and once by rebuilding parts of the truth."""
        truth = self._truth(scorer)
        cut_off = features_of(scorer.evidence(truth))[knots_of(Term.CUT_OFF)].sum()
        doors_suffice = bool(cut_off == truth.component_count - 1)
        searches = [Search(scorer, self.rng, Budget(SEARCH_EFFORT)) for _ in RankingLists._fields]
        from_scratch, near_truth = searches
        from_scratch.run()
        for body in self.rng.permutation(self.problem.size)[:REBUILDS]:
            near_truth.rebuild(truth, body, not doors_suffice or self.rng.random() < BY_WALLS_SHARE)

        lists, walls = [], Walls.of(self.problem)
        for search in searches:
            layouts = self._choose_candidates(search)
            evidence = [scorer.evidence(layout).copy() for layout in layouts]
            perturbed = [features_of(scorer.evidence(self._perturbed(each))) for each in layouts]
            lists.append(
                RankingList(
                    self.problem.setting,
                    self.generated,
                    doors_suffice,
                    right=self.label(layouts, truth),
                    beam_features=np.array(perturbed, np.float16),
                    final_features=np.array([features_of(each) for each in evidence], np.float16),
                    walls=walls,
                    contacts=[wall_contacts(self.problem, each) for each in evidence],
                )
            )
        return RankingLists(*lists)

    def _choose_candidates(self, search: Search) -> list[Layout]:
        """A search's best layouts, a sample of the rest, and its beam's best, without repeats."""
        ranked = [candidate.layout for candidate in search.ranked]
        others = self.rng.permutation(np.arange(TOP_CANDIDATES, len(ranked)))[:OTHER_CANDIDATES]
        layouts = [*ranked[:TOP_CANDIDATES], *(ranked[number] for number in others)]
        # The beam has curves of its own, and must hear of its own mistakes.
        layouts += [adjust(search.scorer, each) for each in search.beam_winners[:BEAM_CANDIDATES]]
        seen = LayoutSet(self.problem)
        return list(filter(seen.add_if_new, layouts))

    def _truth(self, scorer: Scorer) -> Layout:
        """The true layout, perturbed and adjusted, so that only its rightness sets it apart."""
        return adjust(scorer, self._perturbed(with_found_thickness(scorer, self.true_layout)))

    def _perturbed(self, layout: Layout) -> Layout:
        """A layout moved about as far out as joints alone would leave it."""
        deviation = LEAST_SHIFT_ERROR + SHIFT_ERROR_A_DOOR_ERROR * self.door_error
        errors = self.rng.normal(0, deviation, 2 * self.problem.size).view(complex)
        thickness = abs(layout.thickness + self.rng.normal(0, THICKNESS_ERROR))
        return layout._replace(shifts=layout.shifts + errors, thickness=float(thickness))


def _true_layout(puzzle: Puzzle, case: Case) -> Layout:
    """The layout that puts a case's rooms, each of which is a body, in their true places."""
    turns, shifts = np.transpose(
        [
            fit_rigid(as_complex(drawn.outline), as_complex(true.outline))
            for drawn, true in zip(case.survey.pieces, case.truth, strict=True)
        ]
    )
    layout = puzzle.layout_of(turns, puzzle.shapes.centres * turns + shifts, USUAL_THICKNESS)
    return layout._replace(components=np.array(case.homes))


def _has_second_home(truth: Layout) -> bool:
    return bool((np.bincount(truth.components) > 1).sum() > 1)


def _with_only_component(layout: Layout, members: np.ndarray) -> Layout:
    """The layout in which these bodies are the main component, and every other is on its own."""
    return layout._replace(components=np.where(members, 0, 1 + np.arange(len(members))))


def _draw_plan(own: Sequence[Plan], name: str, rng: np.random.Generator) -> tuple[Plan, bool]:
    """A home or a large floor, and whether it was generated."""
    is_large = rng.random() < LARGE_SHARE
    suited = [plan for plan in own if (len(plan) > PROBLEM.largest_home) == is_large]
    size = int(rng.integers(PROBLEM.largest_home + 1, LARGEST_FLOOR + 1))
    if suited and rng.random() < (OWN_SHARE_OF_LARGE if is_large else OWN_SHARE):
        plan = suited[rng.choice(len(suited), p=balanced_chances(suited))]
        start = int(rng.integers(len(plan)))
        return (wing_of(plan, start, size) if len(plan) > size else plan), False
    kind = rng.choice(list(HOME_SHARES), p=list(HOME_SHARES.values()))
    return (generate_floor(name, size) if is_large else generate_building(name, kind)), True


def _partly_surveyed(plan: Plan, rng: np.random.Generator) -> Plan:
    """Some of a plan's rooms, with or without the doors that lead to none of them."""
    part = part_of(plan, int(rng.integers(len(plan))), int(rng.integers(2, len(plan) + 1)))
    if rng.random() < LOOSE_DOORS_KEPT_SHARE:
        return part
    sides = (side for joint in find_joints(part) for side in (joint.first, joint.second))
    joined = {(side.piece, side.opening) for side in sides}

    def without_loose_doors(room: Piece) -> Piece:
        kept = (
            opening
            for number, opening in enumerate(room.openings)
            if opening.kind == "window" or (room.id, number) in joined
        )
        return replace(room, openings=tuple(kept))

    return tuple(map(without_loose_doors, part))


def save_ranking_lists(path: Path, puzzles: list[RankingLists]) -> None:
    """Write the lists of some puzzles, with all the contacts of each list as one array."""

    def packed(each: RankingList) -> tuple[Any, ...]:
        ends = np.cumsum(list(map(len, each.contacts)))[:-1]
        return *each[:-2], tuple(each.walls), np.concatenate(each.contacts), ends

    save_pickle(path, [list(map(packed, lists)) for lists in puzzles])


def load_ranking_lists(path: Path) -> list[RankingLists]:
    """The lists of each puzzle in a file from `save_ranking_lists`."""

    def unpacked(fields: tuple[Any, ...]) -> RankingList:
        *plain, walls, contacts, ends = fields
        return RankingList._make([*plain, Walls(*walls), np.split(contacts, ends)])

    return [RankingLists(*map(unpacked, lists)) for lists in load_pickle(path)]
