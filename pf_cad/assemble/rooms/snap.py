"""From pairs of doors to poses: a joint fixes one body's pose from another's exactly."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.contacts import place
from pf_cad.assemble.rooms.joints import joined_pose
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.geometry.packed import WINDOW


def likely_pairs(log_chances: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of openings, likeliest first, leaving out the hopeless."""
    mutual = np.minimum(log_chances, log_chances.T)
    first, second = np.nonzero(np.triu(mutual > -9, 1))
    order = np.argsort(-mutual[first, second], kind="stable")
    return list(zip(first[order].tolist(), second[order].tolist(), strict=True))


def snap(scorer: Scorer, pairs: Iterable[tuple[int, int]], thickness: float) -> Layout:
    """Join the bodies through these doors in turn, skipping any that are used or not needed."""
    puzzle = scorer.puzzle
    owners = puzzle.opening_bodies.tolist()
    kinds = puzzle.bodies.opening_kind
    clusters, used = DisjointSet(range(puzzle.size)), set[int]()
    joints: list[list[tuple[int, int]]] = [[] for _ in range(puzzle.size)]
    for door, mate in pairs:
        free = kinds[door] != WINDOW and not used & {door, mate}
        if free and clusters.merge(owners[door], owners[mate]):
            used |= {door, mate}
            joints[owners[door]].append((door, mate))
            joints[owners[mate]].append((mate, door))

    turns, shifts, components, _ = puzzle.seed(-1, thickness)
    for first in (puzzle.root, *range(puzzle.size)):
        if components[first] >= 0:
            continue
        components[first], reached = components.max() + 1, [first]
        for body in reached:
            place(puzzle.bodies, scorer.world, body, turns[body], shifts[body])
            for door, mate in joints[body]:
                if components[other := owners[mate]] < 0:
                    pose = joined_pose(puzzle.bodies, scorer.world, door, mate, thickness)
                    (turns[other], shifts[other]), components[other] = pose, components[body]
                    reached.append(other)
    return Layout(turns, shifts, components, thickness)
