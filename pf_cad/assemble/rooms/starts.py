"""Layouts for a search to start from: doors that a model proposes, or pfcad's own earlier plan."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.adjust import with_found_thickness
from pf_cad.assemble.rooms.config import SEARCH
from pf_cad.assemble.rooms.contacts import place
from pf_cad.assemble.rooms.poses import pose_by_opening
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.geometry.packed import WINDOW


def likely_pairs(log_chances: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of openings for `Search.propose`, likeliest first and without the hopeless.

    `log_chances[a, b]` is the log-probability that opening a of `Puzzle.bodies` meets b.
    """
    mutual = np.minimum(log_chances, log_chances.T)
    first, second = np.nonzero(np.triu(mutual > SEARCH.hopeless_pair, 1))
    order = np.argsort(-mutual[first, second], kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def snap(scorer: Scorer, pairs: Iterable[tuple[int, int]], thickness: float) -> Layout:
    """The layout in which a spanning forest of these pairs of doors meets exactly."""
    puzzle = scorer.puzzle
    owners, joints = puzzle.opening_bodies.tolist(), _spanning_joints(puzzle, pairs)
    turns, shifts, components, _ = puzzle.seed(-1, thickness)
    for first in (puzzle.root, *range(puzzle.size)):
        if components[first] >= 0:
            continue
        components[first], reached = components.max() + 1, [first]
        for body in reached:
            place(puzzle.bodies, scorer.world, body, turns[body], shifts[body])
            for door, mate in joints[body]:
                if components[other := owners[mate]] < 0:
                    pose = pose_by_opening(puzzle.bodies, scorer.world, door, mate, thickness)
                    (turns[other], shifts[other]), components[other] = pose, components[body]
                    reached.append(other)
    return Layout(turns, shifts, components, thickness)


def _spanning_joints(
    puzzle: Puzzle, pairs: Iterable[tuple[int, int]]
) -> list[list[tuple[int, int]]]:
    """Each body's doors with their mates, by Kruskal's algorithm. No door is used twice."""
    owners, kinds = puzzle.opening_bodies.tolist(), puzzle.bodies.opening_kind
    clusters, used = DisjointSet(range(puzzle.size)), set[int]()
    joints: list[list[tuple[int, int]]] = [[] for _ in range(puzzle.size)]
    for door, mate in pairs:
        is_free = kinds[door] != WINDOW and not used & {door, mate}
        if is_free and clusters.merge(owners[door], owners[mate]):
            used |= {door, mate}
            joints[owners[door]].append((door, mate))
            joints[owners[mate]].append((mate, door))
    return joints


def earlier_thickness(scorer: Scorer, earlier: EarlierPlan) -> float:
    """The thickness of an earlier plan's usual wall."""
    layout = earlier.start if (earlier.start.components == 0).sum() > 1 else earlier.wanted
    guess = layout._replace(thickness=SEARCH.thickness_guesses[0])
    return with_found_thickness(scorer, guess).thickness
