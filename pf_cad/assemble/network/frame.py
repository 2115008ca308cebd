"""Placed rooms as rigid bodies, and how their points move with a small change of each pose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pf_cad.assemble.network.config import NETWORK
from pf_cad.assemble.network.model import ModelBuilder, Term
from pf_cad.geometry import as_pose, unit
from pf_cad.geometry.packed import facing_openings, shapes_of
from pf_cad.meetings import MAX_OPENING_OFFSET
from pf_cad.model import Piece, Pose

STOREYS_APART = 1e4  # metres, by which openings are parted so that only those of one storey meet


class Frame:
    """Rooms in their approximate places, with unknowns for a shift and a turn of each body.

    `bodies` and `levels` number each room's rigid body, and its storey from the lowest up. Body 0
    is the datum, and does not move.
    """

    def __init__(
        self, placed: Sequence[Piece], bodies: np.ndarray, levels: np.ndarray, builder: ModelBuilder
    ) -> None:
        self.placed, self.bodies, self.levels = placed, bodies, levels
        self.numbers = {piece.id: number for number, piece in enumerate(placed)}
        self.shapes = shapes = shapes_of(placed)
        self.face_bodies = bodies[shapes.corner_pieces]
        self.directions = unit(shapes.edges)
        self.centres = np.array(
            [shapes.centres[bodies == n].mean() for n in range(bodies.max() + 1)]
        )
        skews = abs(np.angle((self.directions / shapes.headings[shapes.corner_pieces]) ** 4)) / 4
        # Rooms that were drawn square stay exactly square to each other.
        self.may_turn = bool(np.median(skews) > NETWORK.square)
        moves = np.arange(len(self.centres)) > 0
        self.unknowns = np.array(
            [builder.unknowns(each) for each in (moves, moves, moves & self.may_turn)]
        )

    @cached_property
    def mates(self) -> np.ndarray:
        """For each opening, the one that it meets, or -1."""
        shapes = self.shapes
        centres = shapes.opening_centres + STOREYS_APART * self.levels[shapes.opening_pieces]
        return facing_openings(replace(shapes, opening_centres=centres), MAX_OPENING_OFFSET)

    def terms(self, bodies: np.ndarray, points: np.ndarray, directions: np.ndarray) -> list[Term]:
        """How far each point of a body moves in a direction."""
        x, y, turn = self.unknowns[:, bodies]
        leverage = (1j * (points - self.centres[bodies]) * directions.conj()).real
        return [(x, directions.real), (y, directions.imag), (turn, leverage)]

    def between(
        self, first: np.ndarray, second: np.ndarray, points: np.ndarray, directions: np.ndarray
    ) -> list[Term]:
        """How far the body of each second face moves from that of the first, at a point."""
        one, other = self.face_bodies[first], self.face_bodies[second]
        return [*self.terms(one, points, -directions), *self.terms(other, points, directions)]

    def moves(self, values: np.ndarray, bodies: np.ndarray, points: np.ndarray) -> np.ndarray:
        """How points of these bodies move, as (..., points), for values as (..., unknowns)."""
        x, y, turn = (np.where(each < 0, 0, values[..., each]) for each in self.unknowns[:, bodies])
        return x + 1j * y + 1j * turn * (points - self.centres[bodies])

    def corner_moves(self, values: np.ndarray) -> np.ndarray:
        """The `moves` of every corner."""
        return self.moves(values, self.face_bodies, self.shapes.corners)

    def motions(self, values: np.ndarray) -> list[Pose]:
        """The motion of each room, for these values of the unknowns."""
        x, y, angles = np.append(values, 0)[self.unknowns[:, self.bodies]]
        turns, centres = np.exp(1j * angles), self.centres[self.bodies]
        return list(map(as_pose, turns, x + 1j * y + centres * (1 - turns)))
