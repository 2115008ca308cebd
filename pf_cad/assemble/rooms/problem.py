"""The problem of rooms: a survey as rigid bodies, in the flat arrays that kernels read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
import shapely

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.assemble.rooms.config import PROBLEM
from pf_cad.geometry import as_complex, as_pairs, main_directions, unit
from pf_cad.geometry.packed import (
    DOOR,
    OPEN_PLAN,
    WAYS_TO_FACE,
    WINDOW,
    Shapes,
    facing_openings,
    shapes_of,
)
from pf_cad.geometry.records import Records, records_of
from pf_cad.model import ROOM_TYPES, Piece, Survey
from pf_cad.stacking.floor import Floor

# The bits of `Bodies.wall_flags`
OUTDOOR = 1  # it belongs to a balcony
OPEN = 2  # it holds an open-plan boundary, or may
GLAZED = 4  # it holds a window
SKEWED = 8  # it is not square to its body's axes
ENDS_INWARD = 16  # at an inward corner
STARTS_INWARD = 32
REPEATED = 64  # it is another wall of the same body, turned by the body's symmetry
UNMEASURED = 128  # the survey only guessed it, so it may be no wall at all

# A kind of plan, which has a score of its own.
Setting = Literal["home", "doorless", "large", "once"]
SETTINGS: tuple[Setting, ...] = get_args(Setting)  # all four


class Bodies(NamedTuple):
    """Rigid bodies as flat arrays, in metres. Points and directions are complex numbers.

    There are three lists: walls, edges of cores, and openings. Body i owns the walls from
    `first_wall[i]` up to `first_wall[i + 1]`, and likewise in the other two.
    """

    first_wall: np.ndarray  # (bodies + 1,)
    wall_start: np.ndarray  # (walls,)
    wall_direction: np.ndarray  # of length 1, with the room on its left
    wall_length: np.ndarray
    wall_flags: np.ndarray
    wall_body: np.ndarray
    wall_variance: np.ndarray  # of its place, as a multiple of the usual one
    first_core: np.ndarray  # a core is a room shrunk a little, by which overlap is measured
    core_start: np.ndarray
    core_end: np.ndarray
    first_opening: np.ndarray
    opening_centre: np.ndarray  # (openings,)
    opening_wall: np.ndarray
    opening_kind: np.ndarray  # an index into OPENING_KINDS
    opening_width: np.ndarray
    box: np.ndarray  # (bodies, 2) lower left and upper right
    pose: np.ndarray  # (bodies, 2) the turn and shift that these arrays show
    radius: np.ndarray  # (bodies,) from the origin to the farthest corner
    door_count: np.ndarray  # of the openings that are not windows
    is_partial: np.ndarray  # whether it has an unmeasured edge, past which another may overlap it
    symmetry: np.ndarray  # 1, 2 or 4: in how many turns the body looks the same
    wall_odds: np.ndarray  # (walls, walls, WAYS_TO_FACE) a model's log-odds, or empty
    through_odds: np.ndarray  # (openings, walls) likewise


@dataclass(frozen=True, kw_only=True)
class Puzzle(Problem):
    """The problem of one storey's rooms.

    A body is a room, a rigid group of rooms, or all the pinned rooms together. The root is the
    pinned body, or else the largest group, or else the room with most doors.
    """

    shapes: Shapes  # the pieces, as they were drawn
    records: Records  # of `shapes`
    bodies: Bodies  # each centred on the origin, and square to the axes
    walls: np.ndarray  # for each wall of `bodies`, its edge in `shapes`
    openings: np.ndarray  # likewise for each opening; those that meet inside a body are left out
    below: Floor | None = None  # the storey that this one stands on, if that has been arranged

    @property
    def opening_bodies(self) -> np.ndarray:
        """The body of each opening."""
        return self.bodies.wall_body[self.bodies.opening_wall]

    @cached_property
    def wall_pieces(self) -> np.ndarray:
        """The number in the survey of the piece of each wall."""
        return self.shapes.corner_pieces[self.walls]

    @cached_property
    def following_doors(self) -> np.ndarray:
        """For each opening, the next door counter-clockwise round its room. A window is its own."""
        shapes, free = self.shapes, self.openings
        pieces, edges = shapes.opening_pieces[free], shapes.opening_edges[free]
        doors = np.lexsort((abs(shapes.opening_centres[free] - shapes.corners[edges]), edges))
        doors, following = doors[self.bodies.opening_kind[doors] != WINDOW], np.arange(len(free))
        for ring in np.split(doors, np.flatnonzero(np.diff(pieces[doors])) + 1):
            following[ring] = np.roll(ring, -1)
        return following

    @cached_property
    def earlier(self) -> EarlierPlan | None:
        """The plan that is being corrected or arranged again, if there is one."""
        return EarlierPlan.of(self)

    @cached_property
    def is_resumed(self) -> bool:
        """Whether this is a large floor with a plan to start from, which is only mended."""
        ids = {each.piece for each in self.survey.starts}
        started = sum(piece.id in ids for piece in self.survey.pieces)
        return self.setting == "large" and started > PROBLEM.started_share * self.size

    @cached_property
    def is_dragged(self) -> bool:
        """Whether a room of a plan has just been dragged, and a short search should do.

        A plan that several drags have not put right gets the whole search again.
        """
        earlier = self.earlier
        if not earlier or not self.survey.starts or not earlier.unmet.any():
            return False
        return bool((earlier.dragged & ~earlier.unmet).sum() < PROBLEM.quick_drags)

    @cached_property
    def measured_thickness(self) -> float:
        """The median of the walls that doors' reveals and hints give, or 0 if they give none."""
        reveals = self.records.reveals[self.openings][self.bodies.opening_kind == DOOR]
        hinted = [hint.length or 0 for hint in self.survey.constraints if hint.kind == "thickness"]
        measured = [*reveals[~np.isnan(reveals)], *hinted]
        return float(np.median(measured)) if measured else 0.0

    @cached_property
    def setting(self) -> Setting:
        """Which of `SETTINGS` this is.

        A survey has few doors, or is of a large floor, or has most doors only once, or is a home.
        """
        kinds, is_large = self.bodies.opening_kind, self.size > PROBLEM.largest_home
        in_open_plan = len(set(self.opening_bodies[kinds == OPEN_PLAN].tolist()))
        needed = self.size - max(in_open_plan, 1)  # doors, to connect the plan
        sides = np.count_nonzero(kinds == DOOR) - 1  # less the entrance
        least, most = PROBLEM.sides_if_once
        if not is_large and needed > 2 and least < sides / needed < most:
            return "once"
        if np.count_nonzero(self.bodies.door_count) <= self.size / 2:
            return "doorless"
        return "large" if is_large else "home"

    @classmethod
    def of(cls, survey: Survey) -> "Puzzle":
        """The problem that a survey of one storey poses."""
        shapes, piece_bodies = shapes_of(survey.pieces), _piece_bodies(survey)
        records, openings = records_of(survey.pieces, shapes), _free_openings(shapes, piece_bodies)
        return cls._of_bodies(survey, shapes, records, piece_bodies, openings)

    def contracted(self, layout: Layout, labels: np.ndarray, openings: np.ndarray) -> "Puzzle":
        """The puzzle whose bodies are these sets of this one's, drawn as a layout places them.

        Only the given `openings` of `shapes` stay free.
        """
        old, turns = self.shapes, (layout.turns / self.headings)[self.piece_bodies]
        shifts = layout.shifts[self.piece_bodies] - self.centres[self.piece_bodies] * turns
        shapes = replace(
            old,
            corners=old.corners * turns[old.corner_pieces] + shifts[old.corner_pieces],
            opening_centres=old.opening_centres * turns[old.opening_pieces]
            + shifts[old.opening_pieces],
        )
        return self._of_bodies(
            self.survey, shapes, self.records, labels[self.piece_bodies], openings
        )

    @classmethod
    def _of_bodies(
        cls,
        survey: Survey,
        shapes: Shapes,
        records: Records,
        piece_bodies: np.ndarray,
        free: np.ndarray,
    ) -> "Puzzle":
        walls = np.argsort(piece_bodies[shapes.corner_pieces], kind="stable")
        openings = free[np.argsort(piece_bodies[shapes.opening_pieces[free]], kind="stable")]
        bodies, centres, headings = _bodies(shapes, records, piece_bodies, walls, openings)
        members = np.bincount(piece_bodies)
        root, pinned = _root(survey, shapes, piece_bodies), np.zeros(len(members), bool)
        pinned[root] = bool(survey.pinned) or members[root] > 1 or len(members) == 1
        hinted = {span.piece for hint in survey.constraints for span in hint.spans}
        for piece, body in zip(survey.pieces, piece_bodies.tolist(), strict=True):
            if members[body] == 1 and piece.id not in hinted and not pinned[body]:
                _mark_symmetry(bodies, body)
        return cls(
            survey=survey,
            shapes=shapes,
            records=records,
            bodies=bodies,
            piece_bodies=piece_bodies,
            centres=centres,
            headings=headings,
            walls=walls,
            openings=openings,
            root=root,
            pinned=pinned,
        )

    def placed(self, layout: Layout) -> list[Piece]:
        """The pieces of a layout's main component, where it puts them."""
        poses, main = self.poses(layout), self.main_component(layout)
        pairs = zip(self.survey.pieces, self.piece_bodies.tolist(), strict=True)
        return [piece.moved(poses[body]) for piece, body in pairs if main[body]]

    def seed(self, body: int, thickness: float) -> Layout:
        """The partial layout in which only this body is placed."""
        components = np.where(np.arange(self.size) == body, 0, -1)
        turns, shifts = np.ones(self.size, complex), np.zeros(self.size, complex)
        return Layout(turns, shifts, components, thickness)

    def layout_of(self, turns: np.ndarray, centres: np.ndarray, thickness: float) -> Layout:
        """The layout that turns each piece so from how it was drawn, and puts its centre there.

        A piece's centre is that of `shapes`. A body of several pieces follows its first.
        """
        leaders = np.unique(self.piece_bodies, return_index=True)[1]
        turns = unit(turns[leaders])
        shifts = centres[leaders] + (self.centres - self.shapes.centres[leaders]) * turns
        return Layout(turns * self.headings, shifts, np.zeros(self.size, int), thickness)


def _piece_bodies(survey: Survey) -> np.ndarray:
    """The body of each piece. Bodies are numbered in the order of their first pieces."""
    pinned = survey.pinned

    def key(piece: Piece) -> tuple[str, str]:
        if piece.id in pinned:
            return "pinned", ""
        return ("group", piece.group) if piece.group else ("piece", piece.id)

    keys = list(map(key, survey.pieces))
    numbers = {each: number for number, each in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[each] for each in keys])


def _root(survey: Survey, shapes: Shapes, piece_bodies: np.ndarray) -> int:
    pinned = survey.pinned
    is_pinned = [piece.id in pinned for piece in survey.pieces]
    merits = shapes.areas, shapes.door_counts, None, is_pinned  # the last counts most
    return int(np.lexsort([np.bincount(piece_bodies, merit) for merit in merits])[-1])


def _free_openings(shapes: Shapes, piece_bodies: np.ndarray) -> np.ndarray:
    """The openings that do not already meet another of their own body."""
    owners, facing = piece_bodies[shapes.opening_pieces], facing_openings(shapes)
    return np.flatnonzero((facing < 0) | (owners[facing] != owners))


def _bodies(
    shapes: Shapes,
    records: Records,
    piece_bodies: np.ndarray,
    walls: np.ndarray,
    openings: np.ndarray,
) -> tuple[Bodies, np.ndarray, np.ndarray]:
    """The bodies in their own frames, and the centre and heading with which each was drawn."""
    count = int(piece_bodies.max()) + 1
    wall_body = piece_bodies[shapes.corner_pieces[walls]]
    opening_body = piece_bodies[shapes.opening_pieces[openings]]
    core_body, core_start, core_end = _cores(shapes, piece_bodies)
    first_wall = _firsts(wall_body, count)
    centres = np.add.reduceat(shapes.corners[walls], first_wall[:-1]) / np.diff(first_wall)
    headings = main_directions(shapes.edges[walls], first_wall[:-1])

    def in_own_frame(points: np.ndarray, owners: np.ndarray) -> np.ndarray:
        return (points - centres[owners]) / headings[owners]

    starts = in_own_frame(shapes.corners[walls], wall_body)
    directions = unit(shapes.edges[walls]) / headings[wall_body]
    skewed = abs(np.angle(directions**4)) > 4 * PROBLEM.skew_angle
    bounds = [end.reduceat(as_pairs(starts), first_wall[:-1]) for end in (np.minimum, np.maximum)]
    kinds = shapes.opening_kinds[openings]
    is_guess = records.guessed[walls] > PROBLEM.shortest_guess
    errors = np.nan_to_num(records.errors, nan=PROBLEM.usual_error)[shapes.corner_pieces[walls]]
    is_mostly_guess = 2 * records.guessed[walls] > abs(shapes.edges[walls])
    errors = np.maximum(errors, PROBLEM.guess_error * is_mostly_guess).clip(*PROBLEM.error_range)
    bodies = Bodies(
        first_wall=first_wall,
        wall_start=starts,
        wall_direction=directions,
        wall_length=abs(shapes.edges[walls]),
        wall_flags=_flags(shapes)[walls] | SKEWED * skewed | (UNMEASURED | OPEN) * is_guess,
        wall_body=wall_body,
        wall_variance=(errors / PROBLEM.usual_error) ** 2,
        first_core=_firsts(core_body, count),
        core_start=in_own_frame(core_start, core_body),
        core_end=in_own_frame(core_end, core_body),
        first_opening=_firsts(opening_body, count),
        opening_centre=in_own_frame(shapes.opening_centres[openings], opening_body),
        opening_wall=np.argsort(walls)[shapes.opening_edges[openings]],
        opening_kind=kinds,
        opening_width=shapes.opening_widths[openings],
        box=np.column_stack([as_complex(corners) for corners in bounds]),
        pose=np.outer(np.ones(count), [1 + 0j, 0]),
        radius=np.maximum.reduceat(abs(starts), first_wall[:-1]),
        door_count=np.bincount(opening_body[kinds != WINDOW], minlength=count),
        is_partial=np.bincount(wall_body, is_guess) > 0,
        symmetry=np.ones(count, int),
        wall_odds=np.zeros((0, 0, WAYS_TO_FACE), np.float32),
        through_odds=np.zeros((0, 0), np.float32),
    )
    return bodies, centres, headings


def _firsts(owners: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(owners, np.arange(count + 1))


def _flags(shapes: Shapes) -> np.ndarray:
    bends = unit(shapes.edges) / unit(shapes.edges[shapes.preceding])
    starts_inward = bends.imag < -PROBLEM.inward_sine
    flags = STARTS_INWARD * starts_inward | ENDS_INWARD * starts_inward[shapes.following]
    flags |= OUTDOOR * (shapes.room_types == ROOM_TYPES.index("balcony"))[shapes.corner_pieces]
    flags[shapes.opening_edges[shapes.opening_kinds == OPEN_PLAN]] |= OPEN
    flags[shapes.opening_edges[shapes.opening_kinds == WINDOW]] |= GLAZED
    return flags


def _mark_symmetry(bodies: Bodies, body: int) -> None:
    """Record a body's order of symmetry, and which of its walls only repeat others."""
    walls = slice(*bodies.first_wall[body : body + 2])
    own = slice(*bodies.first_opening[body : body + 2])
    centres, is_window = bodies.opening_centre[own], bodies.opening_kind[own] == WINDOW
    corners = bodies.wall_start[walls]
    for order, turn in ((2, -1), (4, 1j)):
        step = len(corners) // order
        errors = [*abs(np.roll(corners, step) * turn - corners)]
        for centre, window in zip(centres, is_window, strict=True):  # a door is not like a window
            errors.append(abs(centres[is_window == window] - centre * turn).min())
        if len(corners) % order or max(errors) > PROBLEM.same_shape:
            return
        bodies.symmetry[body] = order
        bodies.wall_flags[walls][step:] |= REPEATED


def _cores(shapes: Shapes, piece_bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges of the shrunken rooms, body by body: their bodies, starts and ends."""
    rings = shapely.linearrings(as_pairs(shapes.corners), indices=shapes.corner_pieces)
    order = np.argsort(piece_bodies, kind="stable")
    cores = shapely.buffer(shapely.polygons(rings[order]), -PROBLEM.core_margin, join_style="mitre")
    parts, part_pieces = shapely.get_parts(shapely.orient_polygons(cores), return_index=True)
    points, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    corners, within = as_complex(points), np.diff(part) == 0
    bodies = piece_bodies[order][part_pieces[part[:-1][within]]]
    return bodies, corners[:-1][within], corners[1:][within]
