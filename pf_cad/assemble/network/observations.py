"""The observations that a layout of rooms gives: its doors, its walls, and faces in line.

Besides the bodies' poses, each face's measuring error is an unknown. A wall's thickness is the gap
between its two faces less their errors, and has a prior like any other observation.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.network import config
from pf_cad.assemble.network.config import NETWORK, Prior, Usual, known_to
from pf_cad.assemble.network.faces import FacePairs, pair_kinds, parallel_faces
from pf_cad.assemble.network.frame import Frame
from pf_cad.assemble.network.lengths import observe_lengths
from pf_cad.assemble.network.model import NO_UNKNOWN, ModelBuilder, Term
from pf_cad.geometry import as_complex, nearest_edges
from pf_cad.geometry.packed import OPEN_PLAN, THICKEST_WALL, WINDOW
from pf_cad.geometry.records import records_of
from pf_cad.model import Constraint, Piece


class Corrections(NamedTuple):
    """The blunders that have been found, each with about its size."""

    faces: dict[int, float]  # by edge of `Shapes`: how far inside its true place it was measured
    doors: dict[int, float]  # by the first of a door's two openings: how far the other is offset


class Network:
    """The observation equations of placed rooms, linearised about where they lie.

    See `Frame` for `bodies` and `levels`. The `hints` must be in the placed rooms' coordinates.
    """

    def __init__(
        self,
        placed: Sequence[Piece],
        bodies: np.ndarray,
        levels: np.ndarray,
        hints: Sequence[Constraint],
        corrections: Corrections,
    ) -> None:
        self.hints = hints
        self._builder = builder = ModelBuilder()
        self.frame = frame = Frame(placed, bodies, levels, builder)
        self.shapes = shapes = frame.shapes
        self._records = records_of(placed, shapes)
        self.is_guess = 2 * self._records.guessed > abs(shapes.edges)
        self._is_outdoor = np.array([p.type == "balcony" for p in placed])[shapes.corner_pieces]

        pairs = parallel_faces(shapes, NETWORK.reach, frame.mates)
        self.walls, self.lines = self._walls_among(pairs), self._lines_among(pairs)
        self.wall_kinds = pair_kinds(shapes, frame.mates, self.walls.first, self.walls.second)
        used = np.concatenate([*self.walls[:2], *self.lines[:2]])
        self.errors = builder.unknowns(np.isin(np.arange(len(shapes.corners)), used))  # inwards

        self.face_rows = self._observe_faces(corrections.faces)
        self.doors, self.door_rows = self._observe_doors(corrections.doors)
        self.wall_rows = self._observe_walls()
        self.line_rows = self._observe_gaps(self._line_priors(), self.lines)
        self.revealed, self.reveals, self.reveal_rows = self._observe_reveals()
        self._observe_angles()
        self.lengths = observe_lengths(builder, frame, self.walls, self.wall_kinds, hints)
        self.model = builder.build()

    def _walls_among(self, pairs: FacePairs) -> FacePairs:
        """The pairs that are the two sides of one wall."""
        levels = self.frame.levels[self.shapes.corner_pieces]
        is_wall = pairs.are_opposed & (levels[pairs.first] == levels[pairs.second])
        is_wall &= (-NETWORK.max_overlap < pairs.gap) & (pairs.gap < THICKEST_WALL)
        # A stub of wall within one room shows how thick walls are, but a hairline slit does not.
        is_within = (
            self.shapes.corner_pieces[pairs.first] == self.shapes.corner_pieces[pairs.second]
        )
        is_wall &= ~is_within | ((NETWORK.no_wall < pairs.gap) & (pairs.gap < pairs.shared))
        return pairs.where(is_wall & (pairs.shared > NETWORK.shortest_wall))

    def _lines_among(self, pairs: FacePairs) -> FacePairs:
        """The pairs of which one may continue the other, or stand on it."""
        levels, bodies = self.frame.levels[self.shapes.corner_pieces], self.frame.face_bodies
        is_level = ~pairs.are_opposed & (abs(pairs.gap) < NETWORK.max_step)
        pairs = pairs.where(is_level & (bodies[pairs.first] != bodies[pairs.second]))
        rise = abs(levels[pairs.first] - levels[pairs.second])
        is_above = (rise == 1) & (pairs.shared > NETWORK.short_face)
        # A far face counts only if no nearer one carries the line on, which would say the same.
        is_near = (rise == 0) & (pairs.shared > -NETWORK.adjacent)
        ends = [
            2 * faces
            + (((pairs.middle - self.shapes.corners[faces]) / self.shapes.edges[faces]).real > 0.5)
            for faces in pairs[:2]
        ]
        is_carried = np.isin(ends, np.array(ends)[:, is_near]).all(0)
        return pairs.where(is_above | is_near | ((rise == 0) & ~is_carried))

    def _observe_faces(self, blunders: dict[int, float]) -> np.ndarray:
        """Each face's error. Returns the row of each face that may still hold a blunder, or -1."""
        wrong, sizes = np.array(list(blunders), int), np.array(list(blunders.values()))
        self._builder.observe(config.CORRECTED, -sizes, [(self.errors[wrong], 1)])
        faces = np.setdiff1d(np.flatnonzero(self.errors != NO_UNKNOWN), wrong)
        stated = self._records.errors[self.shapes.corner_pieces]
        stated = np.where(self.is_guess, np.fmax(stated, NETWORK.guess_error), stated)[faces]
        priors = [config.FACE if np.isnan(each) else config.STATED_FACE for each in stated]
        scales = np.nan_to_num(stated, nan=1).clip(min=NETWORK.least_error)
        rows = np.full(len(self.errors), -1)
        rows[faces] = self._builder.observe(
            priors, np.zeros(len(faces)), [(self.errors[faces], 1)], scales
        )
        return rows

    def _observe_doors(self, blunders: dict[int, float]) -> tuple[np.ndarray, np.ndarray]:
        """That the sides of each opening are level and alike.

        Returns the first sides, and the rows, of those that may still hold a blunder.
        """
        shapes, frame, mates = self.shapes, self.frame, self.frame.mates
        bodies = frame.bodies[shapes.opening_pieces]
        own = np.flatnonzero((mates > np.arange(len(mates))) & (bodies != bodies[mates]))
        centres, along = shapes.opening_centres, shapes.opening_directions[own]
        offsets = ((centres[mates[own]] - centres[own]) / along).real
        faces = shapes.opening_edges[own], shapes.opening_edges[mates[own]]
        unlike = abs(shapes.opening_widths[own] - shapes.opening_widths[mates[own]])
        self._builder.observe(config.WIDTHS, unlike, [])
        edges = shapes.opening_edges
        off_middle = abs(centres - shapes.corners[edges] - shapes.edges[edges] / 2)
        in_corner = (
            abs(shapes.edges[edges]) - shapes.opening_widths
        ) / 2 - off_middle < NETWORK.in_corner
        offsets -= [blunders.get(door, 0) for door in own.tolist()]
        is_corrected = np.isin(own, list(blunders))
        choices = [
            (config.CORRECTED, is_corrected),
            (config.UNLIKE_DOORS, unlike > NETWORK.unlike),
            (
                config.CORNER_DOOR,
                (in_corner[own] | in_corner[mates[own]]) & (unlike > NETWORK.in_corner * 3),
            ),
        ]
        priors = _first_that_holds(choices, config.DOOR_OFFSET)
        terms = frame.between(*faces, centres[mates[own]], along)
        rows = self._builder.observe(priors, offsets, terms)
        is_tested = ~is_corrected & (unlike <= NETWORK.unlike)
        return own[is_tested], rows[is_tested]

    def _observe_walls(self) -> np.ndarray:
        """The prior on each wall's thickness, and on the usual ones. Returns the walls' rows."""
        walls, shapes, frame, kinds = self.walls, self.shapes, self.frame, self.wall_kinds
        may_be_open = self._records.guessed > 0
        may_be_open[shapes.opening_edges[shapes.opening_kinds == OPEN_PLAN]] = True
        is_outdoor, is_unsure = (
            each[walls.first] | each[walls.second] for each in (self._is_outdoor, may_be_open)
        )
        is_plain = (kinds != OPEN_PLAN) & ~is_outdoor & ((kinds >= 0) | ~is_unsure)
        usual = float(np.median(walls.gap[is_plain])) if is_plain.any() else NETWORK.usual_inner
        stated = {piece.measured_on for piece in frame.placed}
        has_no_walls = "inner face" not in stated and (
            "centre line" in stated or usual < NETWORK.no_wall
        )
        bodies = frame.face_bodies[walls.first], frame.face_bodies[walls.second]
        is_glazed = np.isin(
            walls[:2], shapes.opening_edges[(shapes.opening_kinds == WINDOW) & (frame.mates >= 0)]
        ).all(0)
        groups = np.array([piece.group or "" for piece in frame.placed])[shapes.corner_pieces]
        choices = [
            (config.ON_CENTRE_LINES, np.full(len(kinds), has_no_walls)),
            (config.OPEN_BOUNDARY, kinds == OPEN_PLAN),
            (config.OUTER_WALL, is_outdoor & (kinds >= 0)),
            (config.BALCONY_WALL, is_outdoor),
            (config.ONCE_OUTER_WALL, is_glazed | (groups[walls.first] != groups[walls.second])),
            (config.WALL_WITH_DOOR, kinds >= 0),
            (config.PERHAPS_OPEN, is_unsure & (walls.gap < usual + NETWORK.no_wall)),
        ]
        rows = self._observe_gaps(_first_that_holds(choices, config.BLANK_WALL), walls)

        loose = walls.where((kinds < 0) & (bodies[0] != bodies[1]))
        terms = frame.between(*loose[:2], loose.middle, frame.directions[loose.first])
        self._builder.observe(config.SLIDE, np.zeros(len(loose.first)), terms)
        for unknowns in frame.unknowns:  # so that the equations can be solved, whatever they hold
            self._builder.observe(config.DAMPING, np.zeros(len(unknowns) - 1), [(unknowns[1:], 1)])

        is_thick = usual > config.OUTER_WALLS.cases[0].mean
        outer_walls = (
            known_to(NETWORK.outer_share * usual, mean=usual) if is_thick else config.OUTER_WALLS
        )
        inner_walls = config.PERHAPS_NO_WALLS if has_no_walls else config.INNER_WALLS
        unknowns = np.array([Usual.INNER, Usual.OUTER]) - 1
        self._builder.observe([inner_walls, outer_walls], np.zeros(2), [(unknowns, 1)])
        return rows

    def _line_priors(self) -> list[Prior]:
        lines, walls, shapes = self.lines, self.walls, self.shapes
        indoor = walls.where(~self._is_outdoor[walls.first] & ~self._is_outdoor[walls.second])
        is_facade = ~np.isin(lines[:2], indoor[:2]).any(0)
        levels, lengths = self.frame.levels[shapes.corner_pieces], abs(shapes.edges)
        is_above, is_far = (
            levels[lines.first] != levels[lines.second],
            lines.shared < -NETWORK.adjacent,
        )
        is_short = np.minimum(lengths[lines.first], lengths[lines.second]) < NETWORK.short_face
        choices = [
            (
                config.BALCONY_IN_LINE,
                self._is_outdoor[lines.first] != self._is_outdoor[lines.second],
            ),
            (config.FACADE_ABOVE, is_above & is_facade),
            (config.WALL_ABOVE, is_above),
            (config.FAR_IN_LINE, is_far & ~is_facade),
            (config.FACADE, is_facade & ~is_far & ~is_short),
        ]
        return _first_that_holds(choices, config.IN_LINE)

    def _observe_gaps(self, priors: Prior | list[Prior], pairs: FacePairs) -> np.ndarray:
        """The true distance of each second face behind its first."""
        outwards = -1j * self.frame.directions[pairs.first]
        terms: list[Term] = self.frame.between(*pairs[:2], pairs.middle, outwards)
        terms += [
            (self.errors[pairs.first], -1),
            (self.errors[pairs.second], 1 - 2 * pairs.are_opposed),
        ]
        return self._builder.observe(priors, pairs.gap, terms)

    def _observe_reveals(self) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray], np.ndarray]:
        """The thicknesses that reveals and drawn faces give.

        Returns the wall of each, its own face and depth, and its row.
        """
        shapes, walls = self.shapes, self.walls
        known = ~np.isnan(self._records.reveals)
        parts = [
            (
                shapes.opening_edges[known],
                shapes.opening_centres[known],
                self._records.reveals[known],
            )
        ]
        for number, piece in enumerate(self.frame.placed):
            if piece.walls:
                own = np.flatnonzero(shapes.corner_pieces == number)
                middles = as_complex([np.mean([w.start, w.end], 0) for w in piece.walls])
                edges = own[nearest_edges(middles, shapes.corners[own], shapes.edges[own])]
                parts.append((edges, middles, np.array([w.thickness for w in piece.walls])))
        faces, points, depths = map(np.concatenate, zip(*parts, strict=True))
        along = self.frame.directions[walls.first]
        places = ((points[:, None] - walls.middle) / along).real
        holds = (faces[:, None] == walls.first) | (faces[:, None] == walls.second)
        reveal, wall = np.nonzero(holds & (abs(places) < walls.shared / 2))
        outer = np.delete(depths, reveal)
        self._builder.observe(config.OUTER_REVEAL, outer, [])
        places, pairs = places[reveal, wall], walls.where(wall)
        excess = pairs.gap - places * np.tan(pairs.angle) - depths[reveal]
        pairs = pairs._replace(gap=excess, middle=pairs.middle + places * along[wall])
        return wall, (faces[reveal], depths[reveal]), self._observe_gaps(config.REVEAL, pairs)

    def _observe_angles(self) -> None:
        """That the faces of a wall are parallel, and so are those that adjoin in line."""
        frame, lengths = self.frame, abs(self.shapes.edges)
        for pairs in (
            (self.walls, self.lines.where(self.lines.shared > -NETWORK.adjacent))
            if frame.may_turn
            else ()
        ):
            pairs = pairs.where(frame.face_bodies[pairs.first] != frame.face_bodies[pairs.second])
            one, other = (frame.unknowns[2, frame.face_bodies[faces]] for faces in pairs[:2])
            scales = 2**0.5 * np.hypot(1 / lengths[pairs.first], 1 / lengths[pairs.second])
            self._builder.observe(config.PARALLEL, pairs.angle, [(one, -1), (other, 1)], scales)


def _first_that_holds(choices: Sequence[tuple[Prior, np.ndarray]], otherwise: Prior) -> list[Prior]:
    """For each observation, the first prior whose condition it meets."""
    priors = [*(prior for prior, _ in choices), otherwise]
    conditions = [condition for _, condition in choices]
    return [priors[number] for number in np.select(conditions, range(len(choices)), -1)]
