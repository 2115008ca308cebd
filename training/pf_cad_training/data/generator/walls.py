"""From centre lines to the faces that a surveyor measures."""

from dataclasses import dataclass, field
from random import Random

import numpy as np
import shapely

from pf_cad.geometry import as_pairs, as_point, unit
from pf_cad.geometry.packed import THICKEST_WALL
from pf_cad.model import Opening, OpeningKind, Piece
from pf_cad_training.data.generator.layout import CIRCULATION, Room
from pf_cad_training.data.generator.reshape import corners_of
from pf_cad_training.data.generator.style import Style

DAY_ROOMS = {"living", "kitchen", "dining"} | CIRCULATION
THICKEST = THICKEST_WALL - 0.11  # so that the sides of a door still meet in a resized plan
SHALLOWEST_RECESS, LEAF_THICKNESS = 0.15, 0.05


@dataclass(eq=False)
class Face:
    """One room's side of a stretch of wall that has a single neighbour behind it."""

    room: int
    start: complex
    end: complex
    along: complex  # the unit direction
    twin: "Face | None" = None  # the other side of the wall; None on an outer wall
    inset: float = 0.0  # from the centre line
    is_open: bool = False  # there is no wall here at all
    openings: list[tuple[OpeningKind, complex, complex]] = field(default_factory=list)

    @property
    def length(self) -> float:
        """How long it is, in metres."""
        return self.position(self.end)

    def position(self, point: complex) -> float:
        """How far along the face a point lies, from its start."""
        return ((point - self.start) / self.along).real

    def project(self, point: complex) -> complex:
        """The nearest point on the face's line."""
        return self.start + self.along * self.position(point)


def build_walls(rooms: list[Room], style: Style, rng: Random) -> list[list[Face]]:
    """Each room's faces, counter-clockwise, moved in from the centre lines."""
    faces = _split_at_neighbours(rooms)
    _choose_insets(rooms, faces, style, rng)
    for ring in faces:
        _move_in(ring)
    for ring in faces:
        _align_steps(ring)
    return faces


def _split_at_neighbours(rooms: list[Room]) -> list[list[Face]]:
    """Each room's faces on the centre lines, split wherever the room behind the wall changes."""
    rings = [corners_of(room.shape) for room in rooms]
    starts = np.array([corner for ring in rings for corner in ring])
    ends = np.array([corner for ring in rings for corner in ring[1:] + ring[:1]])
    owners = [number for number, ring in enumerate(rings) for _ in ring]
    along, lengths = unit(ends - starts), abs(ends - starts)
    far, near = ((points - starts[:, None]) / along[:, None] for points in (starts, ends))
    low = np.maximum(near.real, 0)
    high = np.minimum(far.real, lengths[:, None])
    shared = (abs(near.imag) < 1e-4) & (abs(far.imag) < 1e-4) & (high - low > 1e-3)

    stretches: list[list[tuple[float, float, int]]] = [[] for _ in owners]
    for edge, other in np.argwhere(shared).tolist():
        stretches[edge].append((float(low[edge, other]), float(high[edge, other]), other))
    faces: list[list[Face]] = [[] for _ in rooms]
    by_edges: dict[tuple[int, int], Face] = {}
    for edge, room in enumerate(owners):
        start = complex(starts[edge])
        direction = complex(along[edge])
        length = float(lengths[edge])
        done = 0.0
        for begin, end, other in [*sorted(stretches[edge]), (length, length, -1)]:
            if begin > done + 1e-3:
                outer = Face(room, start + direction * done, start + direction * begin, direction)
                faces[room].append(outer)
            if other >= 0:
                face = Face(room, start + direction * begin, start + direction * end, direction)
                faces[room].append(by_edges.setdefault((edge, other), face))
            done = end
    for (edge, other), face in by_edges.items():
        face.twin = by_edges.get((other, edge))
    return faces


def _choose_insets(rooms: list[Room], faces: list[list[Face]], style: Style, rng: Random) -> None:
    """Set each face's distance from its centre line, and whether it is an open-plan boundary.

    A wall keeps its thickness along its line, and mostly has one face on that line.
    """
    lines: dict[tuple[complex, float], tuple[float, float]] = {}
    open_pairs: dict[frozenset[int], bool] = {}
    deviations: dict[tuple[int, tuple[complex, float]], float] = {}
    for face in (face for ring in faces for face in ring):
        forward = (round(face.along.real, 4), round(face.along.imag, 4)) > (0, 0)
        along = face.along if forward else -face.along
        heading = complex(round(along.real, 3), round(along.imag, 3))
        line = heading, round((face.start / along).imag, 2)
        if line not in lines:
            thickness = style.partition * rng.choice([1, 1, rng.uniform(0.8, 1.3)])
            if style.partition and rng.random() < style.bearing_share:
                thickness = min(
                    thickness + rng.uniform(*style.bearing_extra), style.thickest_bearing
                )
            thickness = min(thickness, THICKEST)
            share = rng.choice([0, 1, 0.5]) if thickness < 0.2 else 0.5
            lines[line] = thickness * share, thickness * (1 - share)
        face.inset, behind = lines[line] if forward else lines[line][::-1]
        deviation = deviations.setdefault((face.room, line), rng.gauss(0, style.unevenness))
        face.inset += max(deviation, -style.partition / 3)
        if face.twin is None:
            if rooms[face.room].type == "balcony" and style.partition and style.plan != "grown":
                face.inset = rng.choice([face.inset, face.inset, -style.outer_wall + face.inset])
            continue
        own, other = rooms[face.room].type, rooms[face.twin.room].type
        pair = frozenset((face.room, face.twin.room))
        if own == "balcony" and other != "balcony":
            face.inset = max(face.inset, style.outer_wall - behind)
        if pair not in open_pairs:
            day_rooms = (own in DAY_ROOMS) + (other in DAY_ROOMS)
            chance = [0.02, 0.3 if "other" in (own, other) else 0.04, 0.9][day_rooms]
            indoors = "balcony" not in (own, other)
            open_pairs[pair] = indoors and rng.random() < chance * style.open_plan
        if open_pairs[pair] and face.room < face.twin.room and rng.random() < 0.9:
            face.is_open = face.twin.is_open = True
    for face in (face for ring in faces for face in ring):
        if face.is_open and face.twin and face.room < face.twin.room:
            # The boundary lies on one face of the missing wall, so only the other room has a step.
            face.inset = rng.choice([face.inset, -face.twin.inset])
            face.twin.inset = -face.inset


def _move_in(ring: list[Face]) -> None:
    """Move a room's faces in by their insets, and make them meet again at its corners."""
    for face in ring:
        face.start += 1j * face.along * face.inset
        face.end += 1j * face.along * face.inset
    for before, after in zip(ring[-1:] + ring, ring, strict=False):
        sine = (after.along / before.along).imag
        if abs(sine) > 0.02:
            reach = ((before.end - after.start) / before.along).imag / sine
            before.end = after.start = after.start + after.along * reach


def _align_steps(ring: list[Face]) -> None:
    """Where one straight wall changes thickness, put the step at the neighbour's own corner."""
    for before, after in zip(ring[-1:] + ring, ring, strict=False):
        if abs(before.end - after.start) < 1e-6:
            continue
        if before.inset < after.inset and before.twin:
            step = before.twin.start
        elif after.inset < before.inset and after.twin:
            step = after.twin.end
        else:
            continue
        before.end, after.start = before.project(step), after.project(step)


def finish_rooms(
    rooms: list[Room], faces: list[list[Face]], style: Style, rng: Random
) -> tuple[Piece, ...]:
    """The rooms as pieces, with ducts and stub walls, or nothing if the walls spoilt a room."""
    clutter = rng.choice([0, 0, 0.1, 0.3])
    pieces, shapes = [], []
    for number, (room, ring) in enumerate(zip(rooms, faces, strict=True)):
        corners = np.array([point for face in ring for point in (face.start, face.end)])
        shape = shapely.simplify(shapely.polygons(as_pairs(corners)), 1e-3, preserve_topology=False)
        if shape.geom_type != "Polygon" or not shape.is_valid or shape.area < 0.25:
            return ()
        if rng.random() < clutter:
            shape = _notch(shape, rng.choice(ring), ring, rng)
        if style.recesses and rng.random() < style.recesses:
            shape = _with_recesses(shape, ring)
        openings = tuple(
            Opening(kind, as_point(start), as_point(end))
            for face in ring
            for kind, start, end in face.openings
        )
        outline = tuple(map(as_point, corners_of(shape)))
        pieces.append(Piece(str(number), outline, openings, type=room.type))
        shapes.append(shape)
    overlap = shapely.area(shapes).sum() - shapely.union_all(shapes).area
    return tuple(pieces) if overlap < 0.03 else ()


def _with_recesses(shape: shapely.Polygon, ring: list[Face]) -> shapely.Polygon:
    """The shape with a recess at each opening in a thick wall. The opening moves to its back."""
    for face in ring:
        for number, (kind, start, end) in enumerate(face.openings):
            jamb = min(face.position(start), face.length - face.position(end))
            if face.inset > SHALLOWEST_RECESS and not face.is_open and jamb > SHALLOWEST_RECESS:
                back = -1j * face.along * (face.inset - LEAF_THICKNESS)
                corners = np.array([start - back, start + back, end + back, end - back])
                recessed = shape.union(shapely.polygons(as_pairs(corners))).simplify(1e-3)
                if recessed.geom_type == "Polygon" and not recessed.interiors:
                    shape, face.openings[number] = recessed, (kind, start + back, end + back)
    return shape


def _notch(shape: shapely.Polygon, face: Face, ring: list[Face], rng: Random) -> shapely.Polygon:
    """Cut a duct out of a corner, or a pier or a stub wall out of a face."""
    if rng.random() < 0.6:
        start = face.start
        width = rng.uniform(0.2, 0.9)
        depth = rng.uniform(0.15, 0.6)
    else:
        start = face.start + (face.end - face.start) * rng.uniform(0.2, 0.7)
        width, depth = rng.choice([(0.1, rng.uniform(0.4, 1.3)), (0.4, rng.uniform(0.1, 0.4))])
    box = np.array([-0.01 - 0.01j, width - 0.01j, width + 1j * depth, -0.01 + 1j * depth])
    notch = shapely.polygons(as_pairs(start + face.along * box))
    spans = [shapely.linestrings(as_pairs(np.array(o[1:]))) for f in ring for o in f.openings]
    rest = shape.difference(notch)
    fits = rest.geom_type == "Polygon" and rest.area > 0.85 * shape.area
    return rest if fits and not any(notch.intersects(span) for span in spans) else shape
