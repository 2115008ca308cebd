"""Whether two layouts are the same but for measuring errors, and which bodies they place alike."""

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.assemble.rooms.problem import Bodies


@inlined
def placed_alike(
    bodies: Bodies, body: int, apart: complex, turn: complex, other_turn: complex, limit: float
) -> bool:
    squared = apart.real**2 + apart.imag**2
    if squared > limit**2:
        return False
    between = turn * other_turn.conjugate()
    cosine = between.real if bodies.symmetry[body] == 1 else abs(between.real)
    if bodies.symmetry[body] == 4:
        cosine = max(cosine, abs(between.imag))
    return squared + bodies.radius[body] ** 2 * (2 - 2 * cosine) < limit**2


@kernel
def _agree(
    bodies: Bodies,
    poses: np.ndarray,
    inside: np.ndarray,
    own: int,
    anchors: np.ndarray,
    limit: float,
    out: np.ndarray,
) -> None:
    """`poses` is (layouts, 2, bodies), and `inside` says which bodies are on the main island."""
    turns, shifts, spare = poses[own, 0], poses[own, 1], len(out) - 1
    for other in range(spare):
        most = -1
        for anchor in anchors:
            if most >= 0 and out[other, anchor] and 2 * most > len(turns):
                continue  # it would line them up as before
            turn = turns[anchor] * poses[other, 0, anchor].conjugate()
            for _ in range(bodies.symmetry[anchor]):
                turn *= 1j if bodies.symmetry[anchor] == 4 else 3 - 2 * bodies.symmetry[anchor]
                shift, count = shifts[anchor] - poses[other, 1, anchor] * turn, 0
                for body in range(len(turns)):
                    alike = inside[own, body] == inside[other, body]
                    if alike and inside[own, body]:
                        apart = poses[other, 1, body] * turn + shift - shifts[body]
                        turned = poses[other, 0, body] * turn
                        alike = placed_alike(bodies, body, apart, turns[body], turned, limit)
                    out[spare, body] = alike
                    count += alike
                if count > most:
                    most = count
                    for body in range(len(turns)):
                        out[other, body] = out[spare, body]


@kernel
def _find(
    bodies: Bodies, poses: np.ndarray, inside: np.ndarray, own: int, anchor: int, limit: float
) -> int:
    turns, shifts = poses[own, 0], poses[own, 1]
    for other in range(own - 1, -1, -1):
        turn = turns[anchor] * poses[other, 0, anchor].conjugate()
        for _ in range(bodies.symmetry[anchor]):
            turn *= 1j if bodies.symmetry[anchor] == 4 else 3 - 2 * bodies.symmetry[anchor]
            shift = shifts[anchor] - poses[other, 1, anchor] * turn
            for body in range(len(turns)):
                apart = poses[other, 1, body] * turn + shift - shifts[body]
                turned = poses[other, 0, body] * turn
                if inside[own, body] != inside[other, body] or (
                    inside[own, body]
                    and not placed_alike(bodies, body, apart, turns[body], turned, limit)
                ):
                    break
            else:
                return other
    return own


class LayoutSet:
    """Layouts of one puzzle, numbered as they come. Where a whole layout lies does not matter."""

    def __init__(self, puzzle: Problem) -> None:
        self.puzzle, self.count = puzzle, 0
        self._poses = np.empty((64, 2, puzzle.size), complex)
        self._inside = np.empty((64, puzzle.size), bool)

    def add(self, layout: Layout) -> int:
        if self.count == len(self._poses):
            self._poses, self._inside = (np.r_[each, each] for each in (self._poses, self._inside))
        self._poses[self.count] = layout.turns, layout.shifts
        self._inside[self.count] = self.puzzle.main_component(layout)
        self.count += 1
        return self.count - 1

    def number_of(self, layout: Layout) -> int:
        """The number of an earlier layout that is the same, or else a new one."""
        new = self.add(layout)
        inside, root = self._inside[new], self.puzzle.root
        anchor = root if inside[root] else int(inside.argmax())
        number = _find(
            self.puzzle.bodies, self._poses, self._inside, new, anchor, self.puzzle.same_place
        )
        self.count -= number != new
        return number

    def agreement(self, number: int, limit: float | None = None) -> np.ndarray:
        """(layouts, bodies): which bodies each layout places as this one does, lined up at best."""
        root, anchors = self.puzzle.root, np.flatnonzero(self._inside[number])
        anchors = np.array([root]) if self.puzzle.root_stays else anchors
        anchors = anchors[np.argsort(-self.puzzle.bodies.radius[anchors], kind="stable")]
        limit = limit or self.puzzle.same_place
        out = np.empty((self.count + 1, self.puzzle.size), bool)
        _agree(self.puzzle.bodies, self._poses, self._inside, number, anchors, limit, out)
        return out[:-1]


def distinct_layouts(puzzle: Problem, layouts: list[Layout]) -> LayoutSet:
    album = LayoutSet(puzzle)
    for layout in layouts:
        album.add(layout)
    return album
