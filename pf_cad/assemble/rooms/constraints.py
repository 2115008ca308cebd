"""Hints as soft constraints: bonuses that steer the beam, and penalties on whole layouts."""

from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.config import SCORE
from pf_cad.assemble.rooms.problem import OUTDOOR, Bodies, Puzzle
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry import as_pairs
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.hints.checking import outer_ring, parts_of, tolerance
from pf_cad.model import Constraint


class Tape(NamedTuple):
    """A measured distance between a point of one body and a point of another."""

    bodies: np.ndarray  # (2,)
    points: np.ndarray  # (2,) each in its body's own frame
    hint: Constraint

    def span(self, layout: Layout) -> complex:
        """The vector from the first point to the second, in a layout."""
        first, second = self.points * layout.turns[self.bodies] + layout.shifts[self.bodies]
        return complex(second - first)

    def excess(self, layout: Layout) -> float:
        """How much longer it is in a layout than it was measured."""
        return abs(self.span(layout)) - (self.hint.length or 0)


def forbidden_mates(puzzle: Puzzle) -> np.ndarray:
    """Which openings of `Puzzle.shapes` may not meet, by the hints, as (openings, openings).

    The diagonal marks those that may not stay alone.
    """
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
    flats = _flats(puzzle)[owners]
    return forbidden | (np.outer(flats, flats).astype(bool) & (flats[:, None] != flats))


def _flats(puzzle: Puzzle) -> np.ndarray:
    """The number of the flat that a hint puts each piece in, from 1; or 0."""
    flats, numbers = np.zeros(len(puzzle.piece_bodies), int), _numbers(puzzle)
    for number, hint in enumerate(puzzle.survey.constraints, 1):
        if hint.kind == "flat":
            pieces = [numbers[room] for room in hint.pieces]
            flats[pieces] = flats[pieces[0]] or number  # the same hint may be given twice
    return flats


def _doors(hint: Constraint, puzzle: Puzzle) -> list[int]:
    numbers, owners = _numbers(puzzle), puzzle.shapes.opening_pieces
    return [int(owners.searchsorted(numbers[s.piece])) + (s.opening or 0) for s in hint.spans]


def _numbers(puzzle: Puzzle) -> dict[str, int]:
    return {piece.id: number for number, piece in enumerate(puzzle.survey.pieces)}


class Constraints:
    """A puzzle's hints, by the numbers of its bodies and openings.

    Hints inside one rigid body are left out, since the search cannot change what becomes of them.
    """

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, numbers = puzzle, _numbers(puzzle)
        self.forbidden = forbidden_mates(puzzle)[np.ix_(puzzle.openings, puzzle.openings)]
        self.hinted = np.zeros(puzzle.size, bool)  # the bodies that a hint ties into the plan
        self.thickness: float | None = None  # of the usual wall
        self.neighbours: list[tuple[list[int], Constraint]] = []  # with the pieces' numbers
        self.flats = _flats(puzzle)
        self._door_flats = self.flats[puzzle.shapes.opening_pieces[puzzle.openings]]
        self.tapes: list[Tape] = []
        self.perimeters: list[Constraint] = []
        for hint in puzzle.survey.constraints:
            pieces = [numbers[room] for room in hint.pieces]
            bodies = puzzle.piece_bodies[pieces]
            self.hinted[bodies] |= hint.kind not in ("not next to", "perimeter", "flat", "place")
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
        self.has_any = any(hint.kind != "place" for hint in hints)  # a drag is a clue instead
        outside = [n for hint in hints if hint.kind == "outside" for n in _doors(hint, puzzle)]
        self.must_be_outside = np.isin(puzzle.openings, outside)

    def pair_scores(self) -> np.ndarray:
        """What the beam adds when two openings meet, as (openings, openings)."""
        wanted = ~self.forbidden & self.forbidden.diagonal()[:, None]
        leaves_flat = self._door_flats[:, None] != self._door_flats
        scores = SCORE.met_hint * wanted - SCORE.broken_hint / 3 * self.forbidden
        return scores - SCORE.flat_exit / 2 * leaves_flat

    def touch_scores(self) -> np.ndarray:
        """What the beam adds when two bodies share a wall. It is empty if no hint bears on that."""
        members = np.bincount(self.puzzle.piece_bodies)
        scores = np.zeros((len(members), len(members)) if self.neighbours else (0, 0))
        for pieces, hint in self.neighbours:
            bodies = self.puzzle.piece_bodies[pieces]
            if hint.kind != "not next to":
                score = SCORE.met_hint
            elif (members[bodies] == 1).all():
                score = -SCORE.broken_hint / 3
            else:  # other rooms of these groups may well touch
                score = 0.0
            scores[bodies, bodies[::-1]] = score
        return scores

    def shared_walls(self, contacts: np.ndarray, thickness: float, pieces: list[int]) -> np.ndarray:
        """The contacts by which two pieces are next to each other."""
        facing = with_terms(contacts, Term.FACING, Term.FACING_OUTDOOR)
        owners = np.sort(self.puzzle.wall_pieces[ends_of(facing)], 1)
        is_long = facing["amount"] > SCORE.min_neighbour_wall
        is_close = facing["value"] + thickness < THICKEST_WALL
        return facing[(owners == sorted(pieces)).all(1) & is_long & is_close]

    def penalty(
        self, layout: Layout, evidence: np.ndarray, mates: np.ndarray, world: Bodies
    ) -> float:
        """The log-odds that a layout loses by the hints that it breaks. `world` must show it."""
        blocked = with_terms(evidence, Term.BLOCKED_JAMB)["first"]
        broken = self.forbidden[np.arange(len(mates)), mates].sum() / 2
        broken += self.must_be_outside[blocked].sum()
        broken += (self.hinted & ~self.puzzle.main_component(layout)).sum() / 4
        for pieces, hint in self.neighbours:
            touching = len(self.shared_walls(evidence, layout.thickness, pieces)) > 0
            broken += touching == (hint.kind == "not next to")
        further_exits = 0
        for flat in np.unique(self.flats[self.flats > 0]):
            facing = with_terms(evidence, Term.FACING, Term.FACING_OUTDOOR)
            rooms, pairs = np.flatnonzero(self.flats == flat), ends_of(facing)
            pairs = self.puzzle.wall_pieces[pairs]
            # Groups have no contacts inside.
            if len(set(self.puzzle.piece_bodies[rooms])) == len(rooms):
                broken += (parts_of(rooms.tolist(), pairs.tolist()) - 1) / 2
            exits = (self._door_flats == flat) & (self._door_flats[mates] != flat)
            further_exits += max(exits.sum() - 1, 0)
        lengths = [(abs(tape.span(layout)), tape.hint) for tape in self.tapes]
        lengths += [
            (outer_ring(self._indoors(layout, world), h).length, h) for h in self.perimeters
        ]
        # A tape can be misread, so a length that is missed counts for less than a broken join.
        residuals = [abs(found - (hint.length or 0)) / tolerance(hint) for found, hint in lengths]
        missed = sum(min(2 * residual**2, SCORE.broken_hint / 3) for residual in residuals)
        return float(SCORE.broken_hint * broken + SCORE.flat_exit * further_exits + missed)

    def _indoors(self, layout: Layout, world: Bodies) -> list[shapely.Polygon]:
        """The outlines of the plan's rooms, without its balconies."""
        in_main = self.puzzle.main_component(layout)[world.wall_body]
        walls = in_main & (world.wall_flags & OUTDOOR == 0)
        firsts = np.flatnonzero(np.diff(self.puzzle.wall_pieces[walls])) + 1
        rooms = np.split(world.wall_start[walls], firsts)
        return [shapely.Polygon(as_pairs(corners)) for corners in rooms]
