"""What moving the rooms spoils in the rest of a drawing: dimensions and viewports."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import length_scale_of, polygon
from pf_cad.model import Arrangement, Note, Piece, Pose, Source, Survey, note_on

ON_ROOM = 0.3  # metres from a room, within which a dimension's point is one of the room's
SAME_LENGTH = 0.001


def sheet_notes(survey: Survey, arrangement: Arrangement) -> Iterator[Note]:
    for number, source in enumerate(survey.sources):
        pairs = zip(survey.pieces, arrangement.placements, strict=True)
        own = [(piece, placement.pose) for piece, placement in pairs if piece.source == number]
        if any(pose != Pose() for _, pose in own):
            yield from _split_dimensions(source, own)
            if all(earlier.format != source.format for earlier in survey.sources[:number]):
                yield from _emptied_viewports(source, own)


def _split_dimensions(source: Source, own: list[tuple[Piece, Pose]]) -> Iterator[Note]:
    rooms = shapely.STRtree([polygon(piece) for piece, _ in own])
    grain = length_scale_of([piece for piece, _ in own])
    for dimension in source.dimensions:
        ends = np.array(dimension.points) * source.metres_per_unit
        near = [
            set(rooms.query(shapely.Point(end), "dwithin", ON_ROOM * grain).tolist())
            for end in ends
        ]
        if not all(near) or near[0] & near[1]:
            continue
        (one, pose), (other, other_pose) = (own[min(each)] for each in near)
        now = math.dist(pose.apply(ends[0]), other_pose.apply(ends[1]))
        if abs(now - math.dist(*ends)) > SAME_LENGTH * grain:
            spanning = f"dimension {dimension.entity} spans two {one.kind}s"
            cause = f"{spanning}, and is no longer true; redraw it"
            note = note_on([one, other], "split-dimension", cause)
            yield replace(note, entities=((one.source, dimension.entity),))


def _emptied_viewports(source: Source, own: list[tuple[Piece, Pose]]) -> Iterator[Note]:
    middles = [polygon(piece).point_on_surface().coords[0] for piece, _ in own]
    before = shapely.points(middles)
    after = shapely.points([pose.apply(p) for p, (_, pose) in zip(middles, own, strict=True)])
    for viewport in source.viewports:
        window = shapely.Polygon(np.array(viewport.points) * source.metres_per_unit)
        gone = np.flatnonzero(window.contains(before) & ~window.contains(after))
        if len(gone):
            rooms = ", ".join(own[number][0].label for number in gone)
            where = f"viewport {viewport.entity} on layout {viewport.layer}"
            yield Note("viewport", f"{where} no longer shows {rooms}; pan it", review=True)
