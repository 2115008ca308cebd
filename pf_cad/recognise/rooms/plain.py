"""Plain figures: rooms drawn in single lines, with gaps or symbols for doors, and little else.

Such a figure can be read in only one way, so it needs no network. A double wall, attached furniture
or many stray lines leave it to `lines`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_point, as_shapes
from pf_cad.model import Opening
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.polygonise import contains_any, widths_of, without_holes
from pf_cad.recognise.rooms.findings import Gap, Room
from pf_cad.recognise.rooms.gaps import bridges_of, enclosed
from pf_cad.recognise.rooms.lines import NARROWEST_ROOM, tidied
from pf_cad.recognise.segments import TOUCH, Segments, connected_labels
from pf_cad.recognise.sheet import BOUNDING_ROLES, Sheet

# In metres:
SYMBOL_ON_WALL = 0.15
NARROWEST_DOOR, NARROWEST_DASHED = 0.35, 0.1  # a smaller gap is a slip of the pen
NARROWEST_ALONE, NARROWEST_DOORLESS = 0.15, 0.7  # of a room that is a figure; of one with no sign
THICKEST_WALL, WIDEST_UNMARKED = 1.0, 1.3  # the second of a gap that may only be an alcove
LONGEST_SPARE = 1.5
SMALLEST_FACE = 0.25  # square metres
# As shares of a figure's rooms, and of its lines' length:
MOST_DOORLESS, MOST_SPARE = 0.4, 0.25
HAIRLINE = 0.2  # as a share of the broadest pen
FEW_LINES, MOST_LINES = 300, 20_000


class Figures(NamedTuple):
    """Lines with their gaps closed, and the faces between them. Touching lines are one figure."""

    lines: Segments
    kinds: np.ndarray  # of each line: "wall", "dashed", "symbol", or a kind of bridge
    of_lines: np.ndarray
    faces: np.ndarray
    of_faces: np.ndarray
    face: np.ndarray  # with `line`, the pairs of a face and a line along it
    line: np.ndarray

    @property
    def are_ways(self) -> np.ndarray:
        """Whether each line is a gap or a dashed line that one can walk through."""
        is_gap = np.isin(self.kinds, ("sure", "doubtful")) & (self.lines.lengths >= NARROWEST_DOOR)
        return is_gap | ((self.kinds == "dashed") & (self.lines.lengths >= NARROWEST_DASHED))


def plain_rooms(sheet: Sheet, shown: np.ndarray, symbols: Sequence[Symbol]) -> list[Room]:
    """The rooms of the plain figures among the strokes in a mask."""
    drawn = shown & np.isin(sheet.roles, BOUNDING_ROLES) & (sheet.styles != "fill")
    drawn[[stroke for symbol in symbols for stroke in symbol.strokes]] = False
    pens = sheet.pens * drawn
    if (pens > pens.max() / 2).sum() > 2:  # beside a broad pen, a hairline is no wall
        drawn &= (pens == 0) | (pens > HAIRLINE * pens.max())
    walls = sheet.segments_of(drawn & (sheet.stroke_lengths > TOUCH))
    if not 1 < len(walls) < MOST_LINES or walls.crossings() > 2 * len(walls):
        return []
    if len(walls) > FEW_LINES and _are_doubled(walls):  # which only saves time
        return []
    figures = _figures(sheet, walls, symbols)
    lines, kinds, of_lines, faces, of_faces, face, line = figures
    doors, are_ways = spans_of(each for each in symbols if each.is_door), figures.are_ways
    with_symbols = shapely.STRtree(as_shapes(doors.middles)).query(
        shapely.boundary(faces), "dwithin", SYMBOL_ON_WALL
    )[0]
    has_door = np.isin(np.arange(len(faces)), np.r_[face[are_ways[line]], with_symbols])
    is_named = contains_any(faces, np.r_[sheet.name_points, sheet.stamp_points])
    is_plain = _are_plain(figures, has_door, is_named, doors)

    makes_holes = is_plain.copy()
    makes_holes[of_lines[: len(walls)][sheet.roles[walls.strokes] == "wall"]] = True
    is_guess = ~are_ways & np.isin(kinds, ("doubtful", "guess"))
    rooms = []
    for number in np.flatnonzero(is_plain[of_faces]).tolist():
        shape, own = faces[number], line[face == number]
        holes = [
            ring for ring in shape.interiors if makes_holes[of_lines[lines.tree.nearest(ring)]]
        ]
        openings = (
            Opening(
                "opening" if kinds[n] == "dashed" else "door",
                as_point(lines.starts[n]),
                as_point(lines.ends[n]),
            )
            for n in own[are_ways[own]]
        )
        room = Room(
            tidied(shapely.Polygon(shape.exterior, holes)),
            tuple(np.unique(lines.strokes[own[own < len(walls)]]).tolist()),
            is_outline=False,
            has_door_or_name=bool(has_door[number] or is_named[number]),
            gaps=tuple(Gap(lines.starts[n], lines.lengths[n]) for n in own[is_guess[own]]),
            openings=tuple(openings),
            is_vouched_for=bool(number in with_symbols or (has_door & is_named)[number]),
            is_plain=True,
        )
        rooms.append(room)
    return rooms


def _are_doubled(walls: Segments) -> bool:
    """Whether, by a sample, most of the longer lines have another close beside them."""
    long = walls.where(walls.lengths > THICKEST_WALL)
    sample = long.where(np.arange(0, len(long), len(long) // 100 + 1))
    reaches = [
        long.cast(sample.middles, side * sample.directions, NARROWEST_ROOM) for side in (1j, -1j)
    ]
    return bool(np.isfinite(reaches).any(0).sum() > 0.6 * len(sample))


def _figures(sheet: Sheet, walls: Segments, symbols: Sequence[Symbol]) -> Figures:
    """The figures of these lines, with gaps closed by the symbols in them, and then by bridges."""
    spans = spans_of(symbols)
    owners = np.repeat(np.arange(len(symbols)), [len(each.spans) for each in symbols])
    is_wanted = ~np.isin(owners, owners[walls.runs_along(spans.starts, spans.ends, SYMBOL_ON_WALL)])
    # Of a swing's two radii, the door is the one that reaches a wall with both ends.
    touches = np.isin(np.arange(2 * len(spans)), walls.near(spans.tips, SYMBOL_ON_WALL)[0])
    shut = spans.where(
        is_wanted & (touches.reshape(2, -1).all(0) | (np.bincount(owners)[owners] == 1))
    )
    bridges = bridges_of(walls + shut)
    lines = walls + shut + Segments.from_spans([bridge[:2] for bridge in bridges])
    is_dashed = (sheet.styles == "dashed") & (sheet.point_counts == 2)
    kinds = [
        *np.where(is_dashed[walls.strokes], "dashed", "wall"),
        *["symbol"] * len(shut),
        *(b.kind for b in bridges),
    ]

    of_lines = connected_labels(len(lines), *lines.tree.query(lines.lines, "dwithin", 2 * TOUCH))
    faces = enclosed(lines)
    faces = faces[shapely.area(faces) > SMALLEST_FACE]
    rings = shapely.get_exterior_ring(faces)
    of_faces = of_lines[lines.tree.nearest(shapely.get_point(rings, 0))]
    face, line = lines.tree.query(rings, "dwithin", TOUCH)
    along = shapely.intersection(lines.lines[line], shapely.buffer(rings, TOUCH, quad_segs=1)[face])
    is_along = shapely.length(along) > np.minimum(lines.lengths[line] / 2, NARROWEST_DOOR)
    return Figures(
        lines, np.array(kinds), of_lines, faces, of_faces, face[is_along], line[is_along]
    )


def _are_plain(
    figures: Figures, has_door: np.ndarray, is_named: np.ndarray, doors: Segments
) -> np.ndarray:
    """Whether each figure is made of rooms and nothing else. The masks are of its faces."""
    lines, kinds, of_lines, faces, of_faces, _, line = figures

    def total(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(groups, values, of_lines.max() + 1)

    sizes, widths = total(of_faces, np.ones(len(faces))), widths_of(faces)
    least = np.where(sizes[of_faces] > 1, NARROWEST_ROOM, NARROWEST_ALONE)
    is_plain = (
        total(of_faces, widths < np.where(has_door | is_named, least, NARROWEST_DOORLESS)) == 0
    )
    sides = np.bincount(line, minlength=len(lines))
    is_spare = (sides == 0) & (kinds == "wall")
    # Among several rooms, a line that bounds none may be a wall whose doorway was not closed.
    most = np.where(sizes > 1, LONGEST_SPARE, MOST_SPARE * total(of_lines, lines.lengths))
    is_plain &= (
        total(of_lines, lines.lengths * (is_spare & (lines.lengths > NARROWEST_DOOR))) < most
    )
    is_unclear = (kinds == "doubtful") & (sides > 1) & (lines.lengths > WIDEST_UNMARKED)
    is_plain &= (
        total(of_lines, is_unclear & ~doors.runs_along(lines.starts, lines.ends, SYMBOL_ON_WALL))
        == 0
    )

    # With no door, a figure needs a name, or else to be on a sheet of nothing but such figures.
    is_bare = (
        is_plain.all()
        and sizes.all()
        and not has_door.any()
        and not shapely.get_num_interior_rings(faces).any()
    )
    has_signs = (total(of_faces, has_door) > 0) | (
        (sizes == 1) & (total(of_faces, is_named & (widths > THICKEST_WALL)) > 0)
    )
    is_plain &= is_bare | (
        has_signs & (total(of_faces, ~has_door & ~is_named) <= MOST_DOORLESS * sizes)
    )

    # What stands in a room is furniture, unless it has a door and a name.
    # What hugs a room is its wall.
    outer, inner = shapely.STRtree(faces).query(without_holes(faces), "contains_properly")
    is_band = (widths[outer] < THICKEST_WALL) & (
        shapely.area(faces[inner]) > shapely.area(faces[outer]) / 4
    )
    is_furniture = is_plain[of_faces[outer]] & ~(is_named & has_door)[inner]
    is_plain[np.r_[of_faces[inner[is_band | is_furniture]], of_faces[outer[is_band]]]] = False
    return is_plain
