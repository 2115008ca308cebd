"""Checks on the pieces that a reader gives, and on the arrangement that a solver gives."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import OVERLAP_DEPTH, length_scale_of, polygon, ring_of
from pf_cad.model import (
    ROOM_TYPES,
    Arrangement,
    Note,
    Piece,
    Pose,
    Source,
    Survey,
    area_in_words,
    note_on,
)
from pf_cad.pipeline.doubts import INACCURATE

__all__ = ["overlap_notes", "overlaps"]

MOST_NAMED_WALLS = 4
SAME_POSE = 1e-6  # metres
SAME_LENGTH = 0.001  # metres
DIMENSION_REACH = 0.3  # metres from a room, within which a dimension's point belongs to it


def checked_pieces(pieces: Sequence[Piece], path: Path) -> tuple[Piece, ...]:
    """The pieces, made counter-clockwise. Raises an error if any is unfit to arrange."""
    if not pieces:
        raise InputError(f"{path}: holds no rooms; give a file with at least one")
    if len({piece.id for piece in pieces}) < len(pieces):
        raise ValueError("two pieces have the same id")
    for piece in pieces:
        ends = [end for opening in piece.openings for end in (opening.start, opening.end)]
        if not np.isfinite([*piece.outline, *ends]).all():
            raise InputError(f"{path}: {piece.label} has a point that is not a number; correct it")
        if len(piece.outline) < 3 or not polygon(piece).is_valid:
            raise InputError(f"{path}: {piece.label} crosses itself or has no area; correct it")
        if piece.type not in ROOM_TYPES:
            raise ValueError(f"the type {piece.type!r} is not in ROOM_TYPES")
    return tuple(map(_counter_clockwise, pieces))


def _counter_clockwise(piece: Piece) -> Piece:
    """The piece with its outline counter-clockwise, and its edges renumbered to match."""
    ring, edges = polygon(piece).exterior, piece.unmeasured_edges
    if not ring.is_ccw:
        edges = tuple(sorted((-2 - edge) % (len(ring.coords) - 1) for edge in edges))
    return replace(piece, outline=ring_of(ring), unmeasured_edges=edges)


def check_arrangement(survey: Survey, arrangement: Arrangement) -> None:
    """Raises ValueError unless every piece has a pose that respects its pin and its group."""
    if [placement.piece for placement in arrangement.placements] != [p.id for p in survey.pieces]:
        raise ValueError("an arrangement must place every piece once, in the survey's order")
    group_poses: dict[str, Pose] = {}
    pinned = survey.pinned
    for piece, placement in zip(survey.pieces, arrangement.placements, strict=True):
        pose = placement.pose
        if not all(map(math.isfinite, (pose.x, pose.y, pose.angle))):
            raise ValueError(f"the pose of {piece.label} is not finite")
        if not 0 <= placement.confidence <= 1:
            raise ValueError(f"the confidence of {piece.label} is not between 0 and 1")
        if piece.id in pinned and not _place_alike(piece, pose, Pose()):
            raise ValueError(f"{piece.label} is pinned, but was moved")
        if piece.group and not _place_alike(piece, pose, group_poses.setdefault(piece.group, pose)):
            raise ValueError(f"{piece.label} was torn from its group")


def _place_alike(piece: Piece, pose: Pose, other: Pose) -> bool:
    return all(math.dist(pose.apply(p), other.apply(p)) < SAME_POSE for p in piece.outline)


def overlaps(placed: Sequence[Piece]) -> Iterator[tuple[Piece, Piece, float]]:
    """Each pair of pieces that overlap by more than measuring errors explain, with the area."""
    shapes = np.array([polygon(piece) for piece in placed])
    depth = OVERLAP_DEPTH * length_scale_of(placed)
    for one, other in shapely.STRtree(shapes).query(shapes, "intersects").T:
        if one < other and placed[one].storey == placed[other].storey:
            # Without a grid, GEOS can take two rooms that share an edge for one inside the other.
            common = shapes[one].intersection(shapes[other], grid_size=depth * 1e-6)
            if not common.buffer(-depth / 2).is_empty:
                yield placed[one], placed[other], common.area


def overlap_notes(placed: Sequence[Piece]) -> list[Note]:
    """A note that asks for review, for each pair of these placed pieces that overlap.

    Pieces on different storeys, and overlaps that measuring errors explain, do not count.
    """
    return [
        note_on([first, second], "overlap", f"overlap by {area_in_words(area, first.kind)}")
        for first, second, area in overlaps(placed)
    ]


def accuracy_notes(survey: Survey, arrangement: Arrangement, tolerance: float) -> list[Note]:
    """A note that asks for review, if any room is less accurate than the tolerance.

    It names the assumed walls of those rooms, which are the usual cause.
    """
    radii = {
        p.piece: p.accuracy for p in arrangement.placements if p.accuracy and p.accuracy > tolerance
    }
    if not radii:
        return []
    worst = math.ceil(1000 * max(radii.values()))
    cause = f"may be up to {worst} mm out, and the tolerance is {1000 * tolerance:g} mm"
    note = note_on([survey.piece(room) for room in radii], INACCURATE, cause)
    walls = [
        " and ".join(survey.piece(side.piece).label for side in (joint.first, joint.second))
        for joint in arrangement.joints
        if joint.thickness_from == "assumed"
        and joint.kind != "wall"
        and radii.keys() & {joint.first.piece, joint.second.piece}
    ]
    named = "; ".join(list(dict.fromkeys(walls))[:MOST_NAMED_WALLS])
    return [
        replace(note, message=f"{note.message}. The wall is assumed between {named}")
        if walls
        else note
    ]


def annotation_notes(survey: Survey, arrangement: Arrangement) -> Iterator[Note]:
    """Notes on the dimensions and viewports of a drawing that moving its rooms makes wrong."""
    for number, source in enumerate(survey.sources):
        pairs = zip(survey.pieces, arrangement.placements, strict=True)
        posed = [(piece, placement.pose) for piece, placement in pairs if piece.source == number]
        if any(pose != Pose() for _, pose in posed):
            yield from _split_dimensions(source, posed)
            # Only the first file of a format keeps its layouts in the output.
            if all(earlier.format != source.format for earlier in survey.sources[:number]):
                yield from _emptied_viewports(source, posed)


def _split_dimensions(source: Source, posed: list[tuple[Piece, Pose]]) -> Iterator[Note]:
    """Notes on dimensions whose two ends lie in rooms that have moved apart."""
    rooms = shapely.STRtree([polygon(piece) for piece, _ in posed])
    length_scale = length_scale_of([piece for piece, _ in posed])
    for dimension in source.dimensions:
        ends = np.array(dimension.points) * source.metres_per_unit
        near = [
            set(rooms.query(shapely.Point(end), "dwithin", DIMENSION_REACH * length_scale).tolist())
            for end in ends
        ]
        if not all(near) or near[0] & near[1]:
            continue
        (one, pose), (other, other_pose) = (posed[min(each)] for each in near)
        now = math.dist(pose.apply(ends[0]), other_pose.apply(ends[1]))
        if abs(now - math.dist(*ends)) > SAME_LENGTH * length_scale:
            spanning = f"dimension {dimension.entity} spans two {one.kind}s"
            cause = f"{spanning}, and is no longer true; redraw it"
            note = note_on([one, other], "split-dimension", cause)
            yield replace(note, entities=((one.source, dimension.entity),))


def _emptied_viewports(source: Source, posed: list[tuple[Piece, Pose]]) -> Iterator[Note]:
    """Notes on viewports that rooms have moved out of."""
    middles = [polygon(piece).point_on_surface().coords[0] for piece, _ in posed]
    before = shapely.points(middles)
    after = shapely.points([pose.apply(p) for p, (_, pose) in zip(middles, posed, strict=True)])
    for viewport in source.viewports:
        window = shapely.Polygon(np.array(viewport.points) * source.metres_per_unit)
        gone = np.flatnonzero(window.contains(before) & ~window.contains(after))
        if len(gone):
            rooms = ", ".join(posed[number][0].label for number in gone)
            where = f"viewport {viewport.entity} on layout {viewport.layer}"
            yield Note("viewport", f"{where} no longer shows {rooms}; pan it", review=True)
