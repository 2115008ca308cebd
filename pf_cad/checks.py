"""The core does not take a plugin's word: pieces and arrangements are checked here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import OVERLAP_DEPTH, length_scale_of, polygon, ring_of
from pf_cad.model import ROOM_TYPES, Arrangement, Note, Piece, Pose, Survey, area_in_words, note_on

SAME_POSE = 1e-6  # metres


def checked_pieces(pieces: Sequence[Piece], path: Path) -> tuple[Piece, ...]:
    """The pieces, running counter-clockwise, if they are fit to arrange."""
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
        if piece.id in pinned and not _alike(piece, pose, Pose()):
            raise ValueError(f"{piece.label} is pinned, but was moved")
        if piece.group and not _alike(piece, pose, group_poses.setdefault(piece.group, pose)):
            raise ValueError(f"{piece.label} was torn from its group")


def _alike(piece: Piece, pose: Pose, other: Pose) -> bool:
    return all(math.dist(pose.apply(p), other.apply(p)) < SAME_POSE for p in piece.outline)


def overlaps(placed: Sequence[Piece]) -> Iterator[tuple[Piece, Piece, float]]:
    """Those that are deeper than measuring errors explain, with their areas."""
    shapes = np.array([polygon(piece) for piece in placed])
    depth = OVERLAP_DEPTH * length_scale_of(placed)
    for one, other in shapely.STRtree(shapes).query(shapes, "intersects").T:
        if one < other and placed[one].storey == placed[other].storey:
            # Without a grid, GEOS can take two rooms that share an edge for one inside the other.
            common = shapes[one].intersection(shapes[other], grid_size=depth * 1e-6)
            if not common.buffer(-depth / 2).is_empty:
                yield placed[one], placed[other], common.area


def overlap_notes(placed: Sequence[Piece]) -> list[Note]:
    return [
        note_on([first, second], "overlap", f"overlap by {area_in_words(area, first.kind)}")
        for first, second, area in overlaps(placed)
    ]
