"""An earlier plan of the same pieces, and the places to which the user has dragged some of them.

It comes from pfcad's own output, or from the hints `start` and `place`. Where the other bodies lay
is only pfcad's guess, so it is no evidence. It gives the frame in which the drags are meant.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.frames import BROKEN_DRAG, DRAG_SIGMA, Anchors, drag_cost, fit_frame
from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.geometry import covered_by
from pf_cad.hints.places import hinted_poses, with_groups
from pf_cad.model import Pose

SAME_DRAG = 0.15  # metres by which the moves of two bodies differ, if they were dragged together
ACCEPTED = 4.0  # how much more a miss costs, once a drop has snapped and been left there
COVERED_SHARE = 0.25  # of the smaller of two pieces, for a drop to displace the other


class Frame(NamedTuple):
    """A rigid motion that takes a layout to the earlier plan."""

    turn: complex
    shift: complex
    stayed: np.ndarray  # (bodies,) those that it puts back at their start
    costs: np.ndarray  # (bodies,) the log-odds against each drag


@dataclass(frozen=True)
class EarlierPlan:
    """The pose that each body of a problem had, and the one that the user wants for it."""

    problem: Problem
    start: Layout  # partial: it places the bodies that were in the plan, before any drag
    wanted: Layout  # partial: the same, but with the dragged bodies where they were dropped
    dragged: np.ndarray  # (bodies,)
    steady: np.ndarray  # those of `start` that no drag takes elsewhere
    confidence: np.ndarray  # that the plan had in each
    has_pose: np.ndarray  # whether `wanted` holds a pose for it, even if that is beside the plan
    is_drawn: np.ndarray  # whether its file has it in place already, so that it should not move

    @classmethod
    def of(cls, problem: Problem) -> "EarlierPlan | None":
        """The earlier plan of a problem, if its survey has one."""
        survey = problem.survey
        earlier = {piece.id: piece.earlier for piece in survey.pieces if piece.earlier}
        starts = {name: Pose() for name, each in earlier.items() if not each.moved_since}
        starts |= with_groups(survey, {each.piece: each.pose for each in survey.starts})
        drops = {name: Pose() for name, each in earlier.items() if each.moved_since}
        drops |= hinted_poses(survey, "place")
        if not starts and not drops:
            return None
        chances = {name: each.confidence for name, each in earlier.items()}
        chances |= {each.piece: each.confidence for each in survey.starts}

        confidence = np.zeros(problem.size)
        np.maximum.at(
            confidence, problem.piece_bodies, [chances.get(p.id, 0) for p in survey.pieces]
        )
        is_pinned = _bodies_of(problem, survey.pinned)
        dragged, has_start = _bodies_of(problem, drops) & ~is_pinned, _bodies_of(problem, starts)
        confidence[problem.pinned] = 1
        is_known = (has_start & (confidence > 0)) | (problem.pinned & (has_start | ~dragged))
        start = _layout(problem, starts, is_pinned).only(is_known)
        wanted = _layout(problem, starts | drops, is_pinned).only(is_known | dragged)
        misses = start.shifts - wanted.shifts, start.turns / wanted.turns
        costs = np.array([*map(drag_cost, *misses, problem.bodies.symmetry.astype(int))])
        is_drawn = (_bodies_of(problem, earlier) | problem.pinned) & (
            start.shifts == problem.centres
        )
        return cls(
            problem=problem,
            start=start,
            wanted=wanted,
            dragged=dragged,
            steady=is_known & (costs < BROKEN_DRAG),
            confidence=confidence,
            has_pose=has_start | dragged,
            is_drawn=is_drawn & (start.turns == problem.headings) & ~dragged,
        )

    @cached_property
    def unmet(self) -> np.ndarray:
        """The dragged bodies that the earlier plan has clearly elsewhere."""
        is_far = abs(self.start.shifts - self.wanted.shifts) > 2 * DRAG_SIGMA
        return self.dragged & (is_far | ~self.steady)

    def frame(self, layout: Layout) -> Frame:
        """The motion that takes a layout's main component to the earlier plan."""
        problem, costs = self.problem, np.zeros(self.problem.size)
        main = problem.main_component(layout)
        turn, shift = fit_frame(self._anchors, layout.turns, layout.shifts, main, costs)
        symmetry, moved = problem.bodies.symmetry, layout.moved(main, turn, shift)
        angles = np.angle((moved.turns / self.start.turns) ** symmetry) / symmetry
        misses = np.hypot(abs(moved.shifts - self.start.shifts), angles * problem.bodies.radius)
        return Frame(turn, shift, main & self.steady & (misses < problem.same_place), costs)

    def drag_cost(self, layout: Layout, smallest_building: int) -> float:
        """The log-odds against a layout, for how far it puts the dragged bodies from their drops.

        A further building may lie anywhere, so it has a frame of its own.
        """
        main = self.problem.main_component(layout) if layout.components.any() else None
        costs = np.zeros(self.problem.size)
        for label in set(layout.components[self.dragged].tolist()):
            members = layout.components == label
            is_main = main is None or (members & main).any()
            if is_main or (members & self.steady).sum() >= smallest_building:
                fit_frame(self._anchors, layout.turns, layout.shifts, members, costs)
            else:
                costs[members & self.dragged] = BROKEN_DRAG
        return float(costs.sum())

    @cached_property
    def _anchors(self) -> Anchors:
        problem, bodies = self.problem, self.problem.bodies
        companions = _dragged_together(self.start, self.wanted, self.dragged).sum(1)
        is_accepted = self.steady & (abs(self.start.shifts - self.wanted.shifts) < 1e-4)
        return Anchors(
            start_turns=self.start.turns,
            start_shifts=self.start.shifts,
            wanted_turns=self.wanted.turns,
            wanted_shifts=self.wanted.shifts,
            steady=self.steady,
            dragged=self.dragged,
            held=self.steady & problem.pinned & ~self.dragged,
            symmetry=bodies.symmetry.astype(int),
            weights=np.bincount(problem.piece_bodies).astype(float),
            firmness=np.where(is_accepted, ACCEPTED, 1 / np.maximum(companions, 1)),
            order=np.argsort(-bodies.radius * ~self.dragged / bodies.symmetry, kind="stable"),
            same_place=float(problem.same_place),
        )

    def jumps(self, layout: Layout) -> int:
        """How many rigid parts of the plan a layout moves, which no drag or hint concerns."""
        turn, shift, stayed, _ = self.frame(layout)
        left = (self.start.components == 0) & ~stayed
        turns = layout.turns * turn / self.start.turns
        shifts = layout.shifts * turn + shift
        count = 0
        while left.any():
            body = left.argmax()
            places = (self.start.shifts - self.start.shifts[body]) * turns[body] + shifts[body]
            part = left & (abs(places - shifts) < self.problem.same_place)
            count, left = count + (not (part & self._concerned).any()), left & ~part
        return count

    @cached_property
    def _concerned(self) -> np.ndarray:
        """The bodies that a hint names, or that lie near either end of a drag."""
        problem, radius = self.problem, self.problem.bodies.radius
        hints = (hint for hint in problem.survey.constraints if not hint.pose)
        hinted = _bodies_of(problem, {name for hint in hints for name in hint.pieces})
        ends = np.r_[self.start.shifts[self.unmet], self.wanted.shifts[self.unmet]]
        reach = radius[:, None] + np.tile(radius[self.unmet], 2)
        return hinted | (abs(self.start.shifts[:, None] - ends) < reach).any(1)

    def aligned(self, layout: Layout) -> Layout:
        """The layout in the earlier plan's frame, with each symmetric body the same way up."""
        turn, shift, _, _ = self.frame(layout)
        layout = layout.moved(self.problem.main_component(layout), turn, shift)
        return self.problem.turned_towards(layout, self.wanted.turns, self.has_pose)

    def with_drops(self, layout: Layout) -> Layout:
        """The layout in which each dragged body that it parks lies where it was dropped."""
        main = self.problem.main_component(layout)
        if not (self.dragged & ~main).any():
            return layout
        layout = self.aligned(layout)
        for body in np.flatnonzero(self.dragged & ~main):
            if not main[body]:
                members = layout.components == layout.components[body]
                turn = self.wanted.turns[body] / layout.turns[body]
                shift = self.wanted.shifts[body] - layout.shifts[body] * turn
                labels = np.where(members, layout.components[main][0], layout.components)
                layout = layout.moved(members, turn, shift)._replace(components=labels)
                main = main | members
        return layout

    def displaced(self) -> np.ndarray:
        """The bodies on which a dragged one was dropped, and which must make way."""
        problem, bodies = self.problem, self.problem.piece_bodies
        placed = problem.pieces_in(self.wanted)
        dropped = list(compress(placed, self.unmet[bodies]))
        covered = np.isin(
            np.arange(problem.size), bodies[covered_by(dropped, placed, COVERED_SHARE)]
        )
        return covered & ~self.dragged & ~problem.pinned


def _bodies_of(problem: Problem, ids: Collection[str]) -> np.ndarray:
    """Which bodies hold any of these pieces."""
    return np.bincount(problem.piece_bodies, [p.id in ids for p in problem.survey.pieces]) > 0


def _layout(problem: Problem, poses: dict[str, Pose], is_pinned: np.ndarray) -> Layout:
    """The layout with these poses of pieces. Other bodies, and pinned ones, are as drawn."""
    turns, shifts = np.ones(problem.size, complex), np.zeros(problem.size, complex)
    for piece, body in zip(problem.survey.pieces, problem.piece_bodies.tolist(), strict=True):
        if (pose := poses.get(piece.id)) and not is_pinned[body]:
            turns[body] = np.exp(1j * pose.angle)
            shifts[body] = complex(pose.x, pose.y) / problem.length_scale
    components = np.zeros(problem.size, int)
    return Layout(turns * problem.headings, problem.centres * turns + shifts, components, 0.0)


def _dragged_together(start: Layout, wanted: Layout, dragged: np.ndarray) -> np.ndarray:
    """Which bodies made the same move. They share its error, and so count as one drag."""
    turns = (wanted.turns / start.turns)[:, None]
    places = (start.shifts - start.shifts[:, None]) * turns + wanted.shifts[:, None]
    known = dragged & (start.components == 0)
    return (abs(places - wanted.shifts) < SAME_DRAG) & np.outer(known, known) | np.diag(dragged)
