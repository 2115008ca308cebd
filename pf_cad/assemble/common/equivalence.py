"""Equivalence of layouts: the same but for a rigid motion, symmetries and measuring errors."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.common.problem import Layout, Problem


class BodySizes(Protocol):
    """What equivalence needs to know of each body."""

    @property
    def radius(self) -> np.ndarray:
        """The distance from its origin to its farthest corner."""

    @property
    def symmetry(self) -> np.ndarray:
        """The order of its rotational symmetry: 1, 2 or 4."""


class _Table(NamedTuple):
    """The layouts of a set, with spare rows to grow into."""

    radius: np.ndarray  # (bodies,)
    symmetry: np.ndarray
    turns: np.ndarray  # (layouts, bodies)
    shifts: np.ndarray
    in_main: np.ndarray


class LayoutSet:
    """Layouts of one problem, numbered in the order in which they were added."""

    def __init__(self, problem: Problem, layouts: Iterable[Layout] = ()) -> None:
        self.problem, self.count = problem, 0
        rows = (np.empty((64, problem.size), kind) for kind in (complex, complex, bool))
        self._table = _Table(problem.bodies.radius, problem.bodies.symmetry, *rows)
        for layout in layouts:
            self.add(layout)

    def add(self, layout: Layout) -> int:
        """Add a layout, even if an equivalent one is there, and return its number."""
        table, number = self._table, self.count
        if number == len(table.turns):
            table = self._table = _Table(*table[:2], *(np.r_[rows, rows] for rows in table[2:]))
        table.turns[number], table.shifts[number] = layout.turns, layout.shifts
        table.in_main[number] = self.problem.main_component(layout)
        self.count += 1
        return number

    def find_or_add(self, layout: Layout) -> int:
        """The number of an equivalent layout. If there is none, this one is added."""
        new = self.add(layout)
        in_main, root = self._table.in_main[new], self.problem.root
        anchor = root if in_main[root] else int(in_main.argmax())
        number = _find_equivalent(self._table, new, anchor, self.problem.same_place)
        if number != new:
            self.count -= 1
        return number

    def add_if_new(self, layout: Layout) -> bool:
        """Add a layout unless an equivalent one is there, and say whether it was added."""
        count = self.count
        return self.find_or_add(layout) == count

    def agreement(self, number: int, limit: float | None = None) -> np.ndarray:
        """Which bodies each layout places as this one does, as (layouts, bodies).

        Each layout is first aligned on whichever body makes most others agree.
        """
        problem = self.problem
        anchors = np.flatnonzero(self._table.in_main[number])
        if problem.root_stays:
            anchors = np.array([problem.root])
        anchors = anchors[np.argsort(-problem.bodies.radius[anchors], kind="stable")]
        agreed, trial = np.empty((self.count, problem.size), bool), np.empty(problem.size, bool)
        _mark_agreement(self._table, number, anchors, limit or problem.same_place, agreed, trial)
        return agreed


@inlined
def placed_alike(
    bodies: BodySizes, body: int, apart: complex, turn: complex, other_turn: complex, limit: float
) -> bool:
    """Whether two poses of a body, whose shifts differ by `apart`, agree to within `limit`."""
    squared = apart.real**2 + apart.imag**2
    if squared > limit**2:
        return False
    between = turn * other_turn.conjugate()
    cosine = between.real if bodies.symmetry[body] == 1 else abs(between.real)
    if bodies.symmetry[body] == 4:
        cosine = max(cosine, abs(between.imag))
    return squared + bodies.radius[body] ** 2 * (2 - 2 * cosine) < limit**2


@inlined
def _symmetry_turn(order: int) -> complex:
    """The smallest turn that leaves a body of this order of symmetry looking the same."""
    if order == 4:
        return 1j
    return -1 + 0j if order == 2 else 1 + 0j


@inlined
def _agrees(
    table: _Table, own: int, other: int, body: int, turn: complex, shift: complex, limit: float
) -> bool:
    """Whether two layouts place a body alike, once the other is turned and shifted so."""
    if not (table.in_main[own, body] and table.in_main[other, body]):
        return table.in_main[own, body] == table.in_main[other, body]
    apart = table.shifts[other, body] * turn + shift - table.shifts[own, body]
    turned = table.turns[other, body] * turn
    return placed_alike(table, body, apart, table.turns[own, body], turned, limit)


@kernel
def _mark_agreement(
    table: _Table,
    own: int,
    anchors: np.ndarray,
    limit: float,
    agreed: np.ndarray,
    trial: np.ndarray,
) -> None:
    size = len(trial)
    for other in range(len(agreed)):
        most = -1
        for anchor in anchors:
            if most >= 0 and agreed[other, anchor] and 2 * most > size:
                continue  # it would line them up as before
            turn = table.turns[own, anchor] * table.turns[other, anchor].conjugate()
            for _ in range(table.symmetry[anchor]):
                turn *= _symmetry_turn(table.symmetry[anchor])
                shift, count = table.shifts[own, anchor] - table.shifts[other, anchor] * turn, 0
                for body in range(size):
                    trial[body] = _agrees(table, own, other, body, turn, shift, limit)
                    count += trial[body]
                if count > most:
                    most = count
                    for body in range(size):
                        agreed[other, body] = trial[body]


@kernel
def _find_equivalent(table: _Table, own: int, anchor: int, limit: float) -> int:
    """The latest layout before `own` that is equivalent to it, or else `own`."""
    for other in range(own - 1, -1, -1):
        turn = table.turns[own, anchor] * table.turns[other, anchor].conjugate()
        for _ in range(table.symmetry[anchor]):
            turn *= _symmetry_turn(table.symmetry[anchor])
            shift = table.shifts[own, anchor] - table.shifts[other, anchor] * turn
            for body in range(len(table.radius)):
                if not _agrees(table, own, other, body, turn, shift, limit):
                    break
            else:
                return other
    return own
