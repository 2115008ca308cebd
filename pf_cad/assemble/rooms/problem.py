"""A survey as rigid bodies, in the flat arrays that the compiled kernels read."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.common.problem import Layout, Problem
from pf_cad.geometry import as_complex, as_pairs, main_directions, unit
from pf_cad.geometry.packed import (
    OPEN_PLAN,
    WAYS_TO_FACE,
    WINDOW,
    Shapes,
    facing_openings,
    shapes_of,
)
from pf_cad.model import ROOM_TYPES, Survey

# Rooms are shrunk by this much before overlap is measured, to forgive measuring errors.
CORE_MARGIN = 0.07

SAME_SHAPE = 0.16  # metres; a body that a turn changes by less is taken to be symmetric
LARGEST_HOME = 20  # bodies

# A wall's flags. A REPEATED wall is another of the same body, turned by its symmetry.
OUTDOOR, OPEN, GLAZED, SKEWED, ENDS_INWARD, STARTS_INWARD, REPEATED = (1 << bit for bit in range(7))

Setting = Literal["home", "doorless", "large"]  # each has a score of its own


class Bodies(NamedTuple):
    """Body i owns the items from `first[i]` up to `first[i + 1]`, in each of the three lists."""

    first_wall: np.ndarray
    wall_start: np.ndarray
    wall_direction: np.ndarray
    wall_length: np.ndarray
    wall_flags: np.ndarray
    wall_body: np.ndarray
    first_core: np.ndarray
    core_start: np.ndarray
    core_end: np.ndarray
    first_opening: np.ndarray
    opening_centre: np.ndarray
    opening_wall: np.ndarray
    opening_kind: np.ndarray
    opening_width: np.ndarray
    box: np.ndarray  # (bodies, 2) lower left and upper right
    pose: np.ndarray  # (bodies, 2) the turn and shift that these arrays show
    radius: np.ndarray
    door_count: np.ndarray
    symmetry: np.ndarray  # 1, 2 or 4: in how many turns the body looks the same
    wall_odds: np.ndarray  # (walls, walls, WAYS_TO_FACE) a model's log-odds, or empty


@dataclass(frozen=True, kw_only=True)
class Puzzle(Problem):
    """Its root is the pinned body, the largest group, or the room with most doors."""

    shapes: Shapes
    bodies: Bodies  # each centred on the origin, and square to the axes
    piece_bodies: np.ndarray
    headings: np.ndarray  # a body's point z was drawn at z * heading + centre
    walls: np.ndarray  # the index in `shapes` of each wall
    openings: np.ndarray  # the index in `shapes` of each opening that is still free to meet

    @property
    def opening_bodies(self) -> np.ndarray:
        return self.bodies.wall_body[self.bodies.opening_wall]

    @property
    def setting(self) -> Setting:
        if np.count_nonzero(self.bodies.door_count) <= self.size / 2:
            return "doorless"
        return "large" if self.size > LARGEST_HOME else "home"

    @classmethod
    def of(cls, survey: Survey) -> "Puzzle":
        shapes, pinned = shapes_of(survey.pieces), survey.pinned
        keys = [
            ("pinned",) if p.id in pinned else ("group", p.group) if p.group else ("piece", p.id)
            for p in survey.pieces
        ]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        piece_bodies = np.array([numbers[key] for key in keys])

        walls = np.argsort(piece_bodies[shapes.corner_pieces], kind="stable")
        wall_body = piece_bodies[shapes.corner_pieces[walls]]
        first_wall = _firsts(wall_body, len(numbers))
        centres = np.add.reduceat(shapes.corners[walls], first_wall[:-1]) / np.diff(first_wall)
        headings = main_directions(shapes.edges[walls], first_wall[:-1])
        starts = (shapes.corners[walls] - centres[wall_body]) / headings[wall_body]
        directions = unit(shapes.edges[walls]) / headings[wall_body]

        owners = piece_bodies[shapes.opening_pieces]
        facing = facing_openings(shapes)
        free = np.flatnonzero((facing < 0) | (owners[facing] != owners))
        free = free[np.argsort(owners[free], kind="stable")]
        owners = owners[free]

        core_body, core_start, core_end = _cores(shapes, piece_bodies)
        pairs = as_pairs(starts)
        bodies = Bodies(
            first_wall=first_wall,
            wall_start=starts,
            wall_direction=directions,
            wall_length=abs(shapes.edges[walls]),
            wall_flags=_flags(shapes)[walls] | SKEWED * (abs(np.angle(directions**4)) > 0.3),
            wall_body=wall_body,
            first_core=_firsts(core_body, len(numbers)),
            core_start=(core_start - centres[core_body]) / headings[core_body],
            core_end=(core_end - centres[core_body]) / headings[core_body],
            first_opening=_firsts(owners, len(numbers)),
            opening_centre=(shapes.opening_centres[free] - centres[owners]) / headings[owners],
            opening_wall=np.argsort(walls)[shapes.opening_edges[free]],
            opening_kind=shapes.opening_kinds[free],
            opening_width=shapes.opening_widths[free],
            box=np.column_stack(
                [
                    as_complex(end.reduceat(pairs, first_wall[:-1]))
                    for end in (np.minimum, np.maximum)
                ]
            ),
            pose=np.outer(np.ones(len(numbers)), [1 + 0j, 0]),
            radius=np.maximum.reduceat(abs(starts), first_wall[:-1]),
            door_count=np.bincount(
                owners[shapes.opening_kinds[free] != WINDOW], None, len(numbers)
            ),
            symmetry=np.ones(len(numbers), int),
            wall_odds=np.zeros((0, 0, WAYS_TO_FACE), np.float32),
        )
        members = np.bincount(piece_bodies)
        merit = [np.bincount(piece_bodies, values) for values in (shapes.areas, shapes.door_counts)]
        root = numbers.get(("pinned",), int(np.lexsort((*merit, members))[-1]))
        stays = bool(pinned) or members[root] > 1 or len(numbers) == 1
        hinted = {span.piece for hint in survey.constraints for span in hint.spans}
        for piece, body in zip(survey.pieces, piece_bodies.tolist(), strict=True):
            if members[body] == 1 and piece.id not in hinted and (body != root or not stays):
                _mark_symmetry(bodies, body)
        return cls(
            survey=survey,
            shapes=shapes,
            bodies=bodies,
            piece_bodies=piece_bodies,
            centres=centres,
            headings=headings,
            walls=walls,
            openings=free,
            root=root,
            root_stays=stays,
        )

    def seed(self, body: int, thickness: float) -> Layout:
        """A layout in which only one body is placed."""
        components = np.where(np.arange(self.size) == body, 0, -1)
        return Layout(
            np.ones(self.size, complex), np.zeros(self.size, complex), components, thickness
        )

    def layout_of(self, turns: np.ndarray, centres: np.ndarray, thickness: float) -> Layout:
        """The layout that turns each piece so, and puts its centre there."""
        leaders = np.unique(self.piece_bodies, return_index=True)[1]
        turns = unit(turns[leaders])
        shifts = centres[leaders] + (self.centres - self.shapes.centres[leaders]) * turns
        return Layout(turns * self.headings, shifts, np.zeros(self.size, int), thickness)


def _firsts(owners: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(owners, np.arange(count + 1))


def _flags(shapes: Shapes) -> np.ndarray:
    starts_inward = (unit(shapes.edges) / unit(shapes.edges[shapes.preceding])).imag < -0.5
    flags = STARTS_INWARD * starts_inward | ENDS_INWARD * starts_inward[shapes.following]
    flags |= OUTDOOR * (shapes.room_types == ROOM_TYPES.index("balcony"))[shapes.corner_pieces]
    flags[shapes.opening_edges[shapes.opening_kinds == OPEN_PLAN]] |= OPEN
    flags[shapes.opening_edges[shapes.opening_kinds == WINDOW]] |= GLAZED
    return flags


def _mark_symmetry(bodies: Bodies, body: int) -> None:
    walls = slice(*bodies.first_wall[body : body + 2])
    openings = bodies.opening_centre[slice(*bodies.first_opening[body : body + 2])]
    corners = bodies.wall_start[walls]
    for order, turn in ((2, -1), (4, 1j)):
        step = len(corners) // order
        misses = [*abs(np.roll(corners, step) * turn - corners)]
        misses += [abs(openings - centre * turn).min() for centre in openings]
        if len(corners) % order or max(misses) > SAME_SHAPE:
            return
        bodies.symmetry[body] = order
        bodies.wall_flags[walls][step:] |= REPEATED


def _cores(shapes: Shapes, piece_bodies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges of the shrunken rooms, body by body: their bodies, starts and ends."""
    rings = shapely.linearrings(as_pairs(shapes.corners), indices=shapes.corner_pieces)
    order = np.argsort(piece_bodies, kind="stable")
    cores = shapely.buffer(shapely.polygons(rings[order]), -CORE_MARGIN, join_style="mitre")
    parts, part_pieces = shapely.get_parts(shapely.orient_polygons(cores), return_index=True)
    points, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    corners, within = as_complex(points), np.diff(part) == 0
    bodies = piece_bodies[order][part_pieces[part[:-1][within]]]
    return bodies, corners[:-1][within], corners[1:][within]
