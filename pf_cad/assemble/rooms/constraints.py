"""Hints in the search's own terms: scores that steer the beam, and penalties that bind it."""

from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM, VALUE
from pf_cad.assemble.rooms.problem import OUTDOOR, Bodies, Puzzle
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.hints.checking import outer_perimeter, tolerance
from pf_cad.model import Constraint

BROKEN = 60.0  # log-odds for a hint that is not met: more than geometry can ever offer
ENCOURAGED = 8.0  # for a move that meets one
SHORTEST_SHARED = 0.55  # metres of wall between rooms that are next to each other


class Tape(NamedTuple):
    """A measured distance between a point of one body and a point of another."""

    bodies: np.ndarray
    points: np.ndarray
    hint: Constraint

    def span(self, layout: Layout) -> complex:
        first, second = self.points * layout.turns[self.bodies] + layout.shifts[self.bodies]
        return complex(second - first)


def forbidden_mates(puzzle: Puzzle) -> np.ndarray:
    """Which openings of `Puzzle.shapes` may not meet, or on the diagonal may not stay alone."""
    owners, numbers = puzzle.shapes.opening_pieces, _numbers(puzzle)
    forbidden = np.zeros((len(owners), len(owners)), bool)
    for hint in puzzle.survey.constraints:
        if hint.kind in ("join", "outside"):
            doors = _doors(hint, puzzle)
            forbidden[doors] = forbidden[:, doors] = True
            forbidden[doors, doors[::-1]] = False
        elif hint.kind == "not next to":
            one, other = (owners == numbers[room] for room in hint.pieces)
            forbidden |= np.outer(one, other) | np.outer(other, one)
    return forbidden


def _doors(hint: Constraint, puzzle: Puzzle) -> list[int]:
    numbers, owners = _numbers(puzzle), puzzle.shapes.opening_pieces
    return [int(owners.searchsorted(numbers[s.piece])) + (s.opening or 0) for s in hint.spans]


def _numbers(puzzle: Puzzle) -> dict[str, int]:
    return {piece.id: number for number, piece in enumerate(puzzle.survey.pieces)}


class Constraints:
    """Hints inside one rigid body are left out: the search cannot change what becomes of them."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, numbers = puzzle, _numbers(puzzle)
        self.wall_pieces = puzzle.shapes.corner_pieces[puzzle.walls]
        self.forbidden = forbidden_mates(puzzle)[np.ix_(puzzle.openings, puzzle.openings)]
        self.hinted = np.zeros(puzzle.size, bool)
        self.thickness: float | None = None  # of the usual wall
        self.neighbours: list[tuple[list[int], Constraint]] = []  # with the pieces' numbers
        self.tapes: list[Tape] = []
        self.perimeters: list[Constraint] = []
        for hint in puzzle.survey.constraints:
            pieces = [numbers[room] for room in hint.pieces]
            bodies = puzzle.piece_bodies[pieces]
            self.hinted[bodies] |= hint.kind not in ("not next to", "perimeter")
            if hint.kind == "perimeter":
                self.perimeters.append(hint)
            elif hint.kind == "thickness" and not pieces:
                self.thickness = hint.length
            elif len(set(bodies)) == 2 and hint.kind == "distance":
                drawn = np.array([complex(*span.start) for span in hint.spans])
                points = (drawn - puzzle.centres[bodies]) / puzzle.headings[bodies]
                self.tapes.append(Tape(bodies, points, hint))
            elif len(set(bodies)) == 2 and hint.kind in ("next to", "not next to", "thickness"):
                self.neighbours.append((pieces, hint))
        hints = puzzle.survey.constraints
        outside = [n for hint in hints if hint.kind == "outside" for n in _doors(hint, puzzle)]
        self.must_be_outside = np.isin(puzzle.openings, outside)

    def pair_scores(self) -> np.ndarray:
        """To add to the beam's scores for openings that meet."""
        wanted = ~self.forbidden & self.forbidden.diagonal()[:, None]
        return ENCOURAGED * wanted - BROKEN / 3 * self.forbidden

    def touch_scores(self) -> np.ndarray:
        """(bodies, bodies) to add for two that share a wall; empty if no hint speaks of that."""
        members = np.bincount(self.puzzle.piece_bodies)
        scores = np.zeros((len(members), len(members)) if self.neighbours else (0, 0))
        for pieces, hint in self.neighbours:
            bodies = self.puzzle.piece_bodies[pieces]
            apart = -BROKEN / 3 * (members[bodies] == 1).all()
            scores[bodies, bodies[::-1]] = apart if hint.kind == "not next to" else ENCOURAGED
        return scores

    def shared_walls(self, contacts: np.ndarray, thickness: float, pieces: list[int]) -> np.ndarray:
        """The contacts by which two pieces are next to each other."""
        rows = contacts[np.isin(contacts[:, TERM], (Term.FACING, Term.FACING_OUTDOOR))]
        owners = np.sort(self.wall_pieces[rows[:, [FIRST, SECOND]].astype(int)], 1)
        close = (rows[:, AMOUNT] > SHORTEST_SHARED) & (rows[:, VALUE] + thickness < THICKEST_WALL)
        return rows[(owners == sorted(pieces)).all(1) & close]

    def penalty(
        self, layout: Layout, evidence: np.ndarray, mates: np.ndarray, world: Bodies
    ) -> float:
        """`world` must show the layout."""
        blocked = evidence[evidence[:, TERM] == Term.BLOCKED_JAMB, FIRST].astype(int)
        broken = self.forbidden[np.arange(len(mates)), mates].sum() / 2
        broken += self.must_be_outside[blocked].sum()
        broken += (self.hinted & ~self.puzzle.main_component(layout)).sum() / 4
        for pieces, hint in self.neighbours:
            touching = len(self.shared_walls(evidence, layout.thickness, pieces)) > 0
            broken += touching == (hint.kind == "not next to")
        lengths = [(abs(tape.span(layout)), tape.hint) for tape in self.tapes]
        lengths += [(outer_perimeter(self._indoors(layout, world), h), h) for h in self.perimeters]
        # A tape can be misread, so a length that is missed counts for less than a broken join.
        misses = [abs(found - (hint.length or 0)) / tolerance(hint) for found, hint in lengths]
        return float(BROKEN * broken + sum(min(2 * miss**2, BROKEN / 3) for miss in misses))

    def _indoors(self, layout: Layout, world: Bodies) -> list[shapely.Polygon]:
        walls = self.puzzle.main_component(layout)[world.wall_body] & (
            world.wall_flags & OUTDOOR == 0
        )
        rooms = np.split(
            world.wall_start[walls], np.flatnonzero(np.diff(self.wall_pieces[walls])) + 1
        )
        return [shapely.Polygon(as_pairs(corners)) for corners in rooms]
