"""The user's own stairs, fittings, notes and dimensions, picked out of the drawings for a sheet."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.building.storeys import Storey
from pf_cad.errors import one_line
from pf_cad.geometry import polygon
from pf_cad.hints import hint_layer
from pf_cad.model import Arrangement, Piece, Pose, Survey
from pf_cad.overlay.items import FITTING_LAYER, Line, Text
from pf_cad.overlay.wall_drawing import lines_of
from pf_cad.recognise.lettering import stated_area, stated_length
from pf_cad.strokes import Label, Point, Stroke

AT_WALL = 0.02  # metres; a line this near a wall is that wall's
GRID = 0.001  # metres, to which fittings are drawn
ON_WALL_SHARE = 0.6  # of a line, past which what is left of it is only the wall's own roughness
_SIZE = re.compile(r"[\d\W]+m?\s*[x\u00d7][\d\W]+m?", re.IGNORECASE)  # such as 3.2 x 4.1
USUAL_TEXT = 0.2  # metres; the height of a label that states none


class Contents(NamedTuple):
    """What the user drew on one storey, in its place in the building."""

    lines: list[Line]
    labels: dict[str, list[Text]]  # of each room, by its id, as large as they were written
    dimensions: dict[str, list[tuple[Point, Point]]]


def contents_of(survey: Survey, arrangement: Arrangement, storey: Storey) -> Contents:
    """The contents of a storey. What belongs to no room counts if it lies in the building."""
    ids, found = (
        {room.id for room in storey.rooms},
        Contents([], defaultdict(list), defaultdict(list)),
    )
    tree, strokes = shapely.STRtree([polygon(room) for room in storey.rooms]), []
    for number, source in enumerate(survey.sources):
        pairs = [
            (p, e.pose)
            for p, e in zip(survey.pieces, arrangement.placements, strict=True)
            if p.source == number
        ]
        own = [(piece, pose.then(storey.place.pose)) for piece, pose in pairs if piece.id in ids]
        if not own:
            continue
        poses: dict[str, Pose | None] = {e: None for piece, _ in pairs for e in piece.entities}
        poses |= {entity: pose for piece, pose in own for entity in piece.entities}
        has_stayed = all(pose == Pose() for _, pose in pairs)
        rest, unit = storey.place.pose if has_stayed else None, source.metres_per_unit
        dimensions = {each.entity for each in source.dimensions}
        shown = [stroke for n, stroke in enumerate(source.strokes) if n not in source.not_fittings]
        shown += [
            each
            for each in source.depictions
            if isinstance(each, Stroke) and each.block != "DIMENSION"
        ]
        for each in (*shown, *source.dimensions):
            pose = poses.get(each.entity, rest)
            if (
                pose is None
                or each.hidden
                or each.style == "mark"
                or hint_layer(each.layer)
                or len(each.points) < 2
            ):
                continue
            points = [
                pose.apply((x * unit, y * unit))
                for x, y in each.points + each.points[: each.closed]
            ]
            if each.entity not in dimensions:
                strokes.append(
                    (shapely.LineString(points), each.style == "dashed", each.entity in poses)
                )
            elif not each.layer:
                for room in tree.query_nearest(shapely.LineString(points).centroid, 0.1)[:1]:
                    found.dimensions[storey.rooms[room].id].append((points[0], points[1]))
        for label in (*source.labels, *source.depictions):
            pose = poses.get(label.entity, rest)
            if (
                isinstance(label, Label)
                and pose
                and not (label.hidden or hint_layer(label.layer) or label.entity in dimensions)
            ):
                place = pose.apply((label.position[0] * unit, label.position[1] * unit))
                for room in tree.query(shapely.Point(place), "within")[:1]:
                    text = Text(FITTING_LAYER, label.text, place, label.height * unit or USUAL_TEXT)
                    found.labels[storey.rooms[room].id].append(text)
    return found._replace(lines=list(_off_the_walls(strokes, storey)))


def _off_the_walls(
    strokes: Sequence[tuple[shapely.LineString, bool, bool]], storey: Storey
) -> Iterator[Line]:
    """The parts of these lines that do not draw walls. Each says if it is dashed, and a room's."""
    if not strokes:
        return
    outlines = [polygon(room).boundary for room in storey.rooms]
    walls = shapely.union_all(shapely.buffer([storey.solid, *outlines], AT_WALL, quad_segs=1))
    lines, are_dashed, are_owned = (np.array(column) for column in zip(*strokes, strict=True))
    near = storey.footprint.buffer(AT_WALL, quad_segs=1)
    shapely.prepare([walls, near])
    is_shown = (are_owned | shapely.contains(near, lines)) & ~shapely.contains(walls, lines)
    corners = shapely.multipoints([corner for room in storey.rooms for corner in room.outline])
    ends = shapely.dwithin(shapely.get_point(lines, [[0], [1]]), corners, AT_WALL).all(0)
    is_shown &= ~(ends & (shapely.get_num_points(lines) == 2))  # a diagonal, taped as a check
    lines, are_dashed = lines[is_shown], are_dashed[is_shown]
    left = lines.copy()
    for n in np.flatnonzero(shapely.intersects(walls, lines)):
        nearby = shapely.clip_by_rect(walls, *lines[n].envelope.buffer(0.1, quad_segs=1).bounds)
        left[n] = lines[n].difference(
            shapely.make_valid(nearby, method="structure", keep_collapsed=False)
        )
    is_kept = shapely.length(left) > (1 - ON_WALL_SHARE) * shapely.length(lines)
    for is_dashed in (False, True):
        # Furniture is often exploded into thousands of short lines.
        parts = shapely.get_parts(left[is_kept & (are_dashed == is_dashed)])
        whole = shapely.line_merge(shapely.geometrycollections(shapely.set_precision(parts, GRID)))
        yield from lines_of(whole.simplify(GRID, preserve_topology=False), FITTING_LAYER, is_dashed)


def is_name(label: Text, room: Piece) -> bool:
    """Whether a label holds its room's name, or a line of that name."""
    words, name = " ".join(label.text.split()).casefold(), " ".join(room.name.split()).casefold()
    return bool(name) and (name in words or (len(words) > 2 and words in name))


def notes_in(room: Piece, labels: Sequence[Text]) -> Iterator[Text]:
    """The labels of a room that say something which a sheet does not say itself."""
    marks = {room.number, *(opening.number for opening in room.openings)}
    for label in labels:
        text = " ".join(one_line(label.text).split())
        is_figure = stated_area(text) or stated_length(text)[0] or not any(map(str.isalpha, text))
        if not (is_name(label, room) or is_figure or _SIZE.fullmatch(text) or text in marks):
            yield label._replace(text=text)
