"""Puzzles of rooms with known answers, and the ranking lists that searching them gives.

The truth is never added to a list. The other candidates were picked for scoring well and it was
not, so a fit would learn that whatever the score likes is wrong, and swing between extremes.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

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
from pf_cad.files import write_atomically
from pf_cad.hooks import Budget
from pf_cad.meetings import find_joints
from pf_cad.model import Piece, Survey
from pf_cad_plugins.solvers.diffusion.graphs import Walls, wall_contacts
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.generator import generate_floor, generate_plan
from pf_cad_training.data.noise import Conditions, augment
from pf_cad_training.data.plans import part_of
from pf_cad_training.tasks.ranking.pipeline import Example

# Shares of the puzzles: large floors, parts of homes, and those with a room from elsewhere.
LARGE_SHARE, PARTIAL_SHARE, STRAY_ROOM_SHARE = 0.04, 0.12, 0.05
OWN_SHARE, OWN_SHARE_OF_LARGE = 0.15, 0.65  # that are the user's plans, if there are any
LARGEST_FLOOR = 36  # rooms
# A large floor without doors is past hope, so only this share of them lose any, and only a few.
LARGE_LOSING_DOORS_SHARE, MOST_DOORS_LOST_IF_LARGE = 0.4, 0.12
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

    problem: Puzzle  # its rooms are drawn in their true places, which no solver can make use of
    rng: np.random.Generator
    generated: bool
    has_stray_room: bool  # whether the last room is from another building
    door_error: float

    @classmethod
    def draw(cls, own: Sequence[Plan], name: str, rng: np.random.Generator) -> "RoomExample":
        """A random survey of one of the user's plans, or of one that is generated from `name`."""
        plan, generated = _draw_plan(own, name, rng)
        conditions = Conditions.varied(1, rng)
        if len(plan) > PROBLEM.largest_home:
            doors_lost = np.zeros(1)
            if rng.random() < LARGE_LOSING_DOORS_SHARE:
                doors_lost = conditions.doors_lost % MOST_DOORS_LOST_IF_LARGE
            conditions = replace(conditions, doors_lost=doors_lost)
        elif len(plan) > 2 and rng.random() < PARTIAL_SHARE:
            plan = _partly_surveyed(plan, rng)
        rooms = make_case(augment(pack([plan]), rng), conditions, rng).truth
        if has_stray_room := rng.random() < STRAY_ROOM_SHARE:
            other = make_case(pack([generate_plan(f"{name}/stranger")]), conditions, rng).truth
            rooms = (*rooms, replace(other[0], id="stranger"))
        puzzle = Puzzle.of(Survey(rooms))
        return cls(puzzle, rng, generated, has_stray_room, float(conditions.door_error[0]))

    def solve(self, scorer: Scorer) -> RoomReview:
        """Search in full, as for a user, and weigh the candidates against each other."""
        return RoomReview(scorer, Search(scorer, self.rng, Budget()).run())

    def check_answer(self, scorer: Scorer, answer: Candidate) -> tuple[Layout, np.ndarray]:
        """The candidate's layout, and which of its bodies are right."""
        return answer.layout, self.label([self._truth(scorer)], answer.layout)[0]

    def ranking_lists(self, scorer: Scorer) -> RankingLists:
        """Search briefly, once from nothing and once by rebuilding parts of the truth."""
        truth = self._truth(scorer)
        cut_off = features_of(scorer.evidence(truth))[knots_of(Term.CUT_OFF)].sum()
        doors_suffice = bool(cut_off == self.has_stray_room)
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
        components = np.zeros(self.problem.size, int)
        components[-1] = self.has_stray_room
        layout = Layout(self.problem.headings, self.problem.centres, components, USUAL_THICKNESS)
        return adjust(scorer, self._perturbed(with_found_thickness(scorer, layout)))

    def _perturbed(self, layout: Layout) -> Layout:
        """A layout moved about as far out as joints alone would leave it."""
        deviation = LEAST_SHIFT_ERROR + SHIFT_ERROR_A_DOOR_ERROR * self.door_error
        errors = self.rng.normal(0, deviation, 2 * self.problem.size).view(complex)
        thickness = abs(layout.thickness + self.rng.normal(0, THICKNESS_ERROR))
        return layout._replace(shifts=layout.shifts + errors, thickness=float(thickness))


def _draw_plan(own: Sequence[Plan], name: str, rng: np.random.Generator) -> tuple[Plan, bool]:
    """A home or a large floor, and whether it was generated."""
    is_large = rng.random() < LARGE_SHARE
    suited = [plan for plan in own if (len(plan) > PROBLEM.largest_home) == is_large]
    size = int(rng.integers(PROBLEM.largest_home + 1, LARGEST_FLOOR + 1))
    if suited and rng.random() < (OWN_SHARE_OF_LARGE if is_large else OWN_SHARE):
        plan = suited[rng.integers(len(suited))]
        start = int(rng.integers(len(plan)))
        return (part_of(plan, start, size) if len(plan) > size else plan), False
    return (generate_floor(name, size) if is_large else generate_plan(name)), True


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
    """Write the lists of some puzzles, as one `.npy` array after another."""
    buffer = io.BytesIO()
    for *plain_fields, walls, contacts in (each for lists in puzzles for each in lists):
        for field in (*plain_fields, *walls, np.concatenate(contacts), list(map(len, contacts))):
            np.save(buffer, field)
    write_atomically(path, buffer.getvalue())


def load_ranking_lists(path: Path) -> list[RankingLists]:
    """The lists of each puzzle in a file from `save_ranking_lists`."""
    content = path.read_bytes()
    file = io.BytesIO(content)

    def next_list() -> RankingList:
        setting, generated, doors_suffice = (np.load(file).item() for _ in range(3))
        right, beam, final = (np.load(file) for _ in range(3))
        walls = Walls(*(np.load(file) for _ in Walls._fields))
        contacts = np.split(np.load(file), np.cumsum(np.load(file))[:-1])
        return RankingList(setting, generated, doors_suffice, right, beam, final, walls, contacts)

    puzzles = []
    while file.tell() < len(content):
        puzzles.append(RankingLists(next_list(), next_list()))
    return puzzles
