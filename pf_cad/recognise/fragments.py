"""Which lines of a drawing outline fragments, and whether a job holds fragments or rooms.

Nothing here depends on the fragments' size.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pairs, as_shapes, main_directions, unit
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Note, PieceKind
from pf_cad.recognise.doors.swings import find_swings
from pf_cad.recognise.rooms.outlines import find_outlines
from pf_cad.recognise.sheet import BOUNDING_ROLES, Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES, kind_in

LOOSE_END = 0.01  # of a usual line's length; ends this near each other are one corner
UNCLOSED = 0.5  # of a usual fragment's perimeter; an open line this long may have been one
# As shares of an area:
SPECK = 1e-6  # of the largest outline
BOX_FILL = 0.995  # of its bounding box, that a frame fills
COVERED, PARTLY_COVERED = 0.97, 0.3  # of an outline that lies in another, or across it
# For telling fragments from rooms:
SQUARE_SHARE = 0.72  # of its outlines that runs along or across, in a plan of rooms
ROUND = 0.98  # the isoperimetric quotient above which a shape is a circle
SKEW = 0.05  # radians
STRAY_LINES = 0.3  # the share of a drawing's lines outside its outlines, if they are walls


class Fragment(NamedTuple):
    """A fragment's outline on a sheet, before it becomes a Piece."""

    shape: shapely.Polygon
    strokes: tuple[int, ...]
    crossing: complex | None = None  # where its outline crosses itself


def candidate_strokes(sheet: Sheet) -> np.ndarray:
    """Which strokes may outline fragments: those on a layer for them, or else all not ruled out."""
    named = np.array(
        [kind_in(stroke.layer) == "fragment" for stroke in sheet.drawing.strokes], bool
    )
    possible = np.isin(sheet.roles, BOUNDING_ROLES) & (sheet.styles != "mark") & ~sheet.hidden
    return possible & named if (possible & named).any() else possible


def find_fragments(sheet: Sheet) -> list[Fragment]:
    """The closed lines of a sheet, less a frame round them all and what is drawn on a fragment."""
    possible = candidate_strokes(sheet)
    fragments = [
        Fragment(each.shape, (each.stroke,), each.crossing)
        for each in find_outlines(sheet, possible)
        if not each.gap
    ]
    possible[[fragment.strokes[0] for fragment in fragments]] = False
    fragments += _chained_rings(
        sheet, np.flatnonzero(possible & ~sheet.closed & (sheet.point_counts > 1))
    )
    fragments.sort(
        key=lambda fragment: (
            -float(f"{fragment.shape.area:.6g}"),
            sheet.styles[fragment.strokes[0]] == "fill",
        )
    )
    fragments = [
        fragment for fragment in fragments if fragment.shape.area > SPECK * fragments[0].shape.area
    ]
    while len(fragments) > 1 and _is_frame(
        fragments[0].shape, [fragment.shape for fragment in fragments[1:]]
    ):
        del fragments[0]
    return sorted(_outermost(sheet, fragments), key=lambda fragment: fragment.strokes)


def _is_frame(shape: shapely.Polygon, rest: list[shapely.Polygon]) -> bool:
    """Whether a shape is an upright rectangle round all the rest."""
    is_upright_box = shape.area > BOX_FILL * shape.envelope.area
    return is_upright_box and shapely.within(rest, shape.buffer(1e-6 * shape.length)).all()


def _outermost(sheet: Sheet, fragments: list[Fragment]) -> Iterator[Fragment]:
    """The fragments that are not drawn on another. They must come largest first.

    A ring inside a fragment, of the same entity, becomes a hole in it.
    """
    strokes = sheet.drawing.strokes
    shapes = np.array([fragment.shape for fragment in fragments], object)
    outer, inner = shapely.STRtree(shapes).query(shapes, "intersects")
    outer, inner = outer[outer < inner], inner[outer < inner]
    common = shapely.intersection(shapes[outer], shapes[inner])
    covered = shapely.area(common) / shapely.area(shapes[inner])
    held = covered > COVERED
    firsts = [strokes[fragment.strokes[0]] for fragment in fragments]
    across = ~held & (covered > PARTLY_COVERED)
    across &= ~np.isin(inner, inner[held]) & ~np.isin(outer, inner[held])
    # Fragments that were all drawn about one origin lie in each other by chance.
    is_pile = 2 * len({*outer[across], *inner[across]}) > len(fragments)
    recorded = {record.entity for record in sheet.drawing.records}
    drawn_on = set()
    for host, guest in zip(outer[held].tolist(), inner[held].tolist(), strict=True):
        is_copy = shapes[guest].area > COVERED * shapes[host].area
        is_piled = is_pile and firsts[guest].layer == firsts[host].layer
        if firsts[guest].entity == firsts[host].entity:
            rest = fragments[host].shape.difference(shapes[guest])
            if not is_copy and rest.geom_type == "Polygon":
                fragments[host] = fragments[host]._replace(shape=rest)
        elif firsts[guest].entity in recorded or (is_piled and not is_copy):
            continue
        drawn_on.add(guest)
    return (fragment for number, fragment in enumerate(fragments) if number not in drawn_on)


def _chained_rings(sheet: Sheet, strokes: np.ndarray) -> Iterator[Fragment]:
    """The rings that open lines form where their ends pair up.

    Line n has the ends 2n and 2n + 1, so `end ^ 1` is a line's other end.
    """
    if len(strokes) < 2:
        return
    ends = sheet.points[np.c_[sheet.firsts[strokes], sheet.firsts[strokes + 1] - 1]].ravel()
    distances, near = KDTree(as_pairs(ends)).query(as_pairs(ends), 3)
    numbers = np.arange(len(ends))
    column = (near // 2 != numbers[:, None] // 2).argmax(1)  # the nearest end of another line
    partners = near[numbers, column]
    reach = LOOSE_END * np.median(sheet.stroke_lengths[strokes])
    paired = (partners[partners] == numbers) & (distances[numbers, column] <= reach)
    seen = set()
    for start in numbers[::2].tolist():
        end, chain = start, []
        while end // 2 not in seen and paired[end] and paired[end ^ 1]:
            seen.add(end // 2)
            chain.append(end)
            end = int(partners[end ^ 1])
        if chain and end == start:
            lines = [
                sheet.points_of(strokes[each // 2])[:: -1 if each % 2 else 1] for each in chain
            ]
            corners = (ends[chain] + ends[partners[chain]]) / 2
            ring = np.concatenate(
                [np.r_[corner, line[1:-1]] for corner, line in zip(corners, lines, strict=True)]
            )
            if len(ring) > 2 and (shape := shapely.Polygon(as_pairs(ring))).is_valid:
                yield Fragment(shape, tuple(sorted(strokes[np.array(chain) // 2].tolist())))


def check_fragments(sheet: Sheet, fragments: list[Fragment]) -> None:
    """Raise InputError unless there are fragments, each sound and able to move by itself."""
    if not fragments:
        raise InputError("no fragments found; draw each as a closed line")
    if len(fragments) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} fragments; split the drawing")
    for fragment in fragments:
        if fragment.crossing is not None:
            name = sheet.describe(fragment.strokes[0])
            where = sheet.locate(fragment.crossing)
            raise InputError(f"{name} crosses itself at {where}; put its corners in order")
    owned = Counter(
        e for s in fragments for e in {sheet.drawing.strokes[n].entity for n in s.strokes}
    )
    ((entity, count),) = owned.most_common(1)
    if count > 1:
        raise InputError(
            f"entity {entity} holds {count} fragments, which cannot move apart; break it up"
        )


def unclosed_notes(sheet: Sheet, shapes: np.ndarray, owned: Collection[str]) -> Iterator[Note]:
    """A note on each open line that no fragment owns, and that is long enough to have been one."""
    is_long = sheet.stroke_lengths > UNCLOSED * np.median(shapely.length(shapes))
    for stroke in np.flatnonzero(candidate_strokes(sheet) & ~sheet.closed & is_long).tolist():
        if sheet.drawing.strokes[stroke].entity not in owned:
            cause = f"{sheet.describe(stroke)} is open, so is not taken for a fragment; close it"
            yield Note("unclosed", cause, review=True)


def choose_kind(sheets: Sequence[tuple[Path, Sheet]]) -> tuple[PieceKind, str]:
    """Whether a job's drawings hold rooms or fragments, and why. Words count before shapes."""
    for _, sheet in sheets:
        if np.isin(sheet.roles, OPENING_ROLES).any():
            return "room", "doors or windows are drawn"
    for path, sheet in sheets:
        layers = dict.fromkeys(stroke.layer for stroke in sheet.drawing.strokes)
        for layer in layers:
            if kind_in(layer) == "fragment":
                return "fragment", f"the layer {layer} says so"
        if len(sheet.name_points):
            return "room", "labels name rooms"
        for layer in layers:
            if sheet.vocabulary.role(layer) in ("room", "wall") and not kind_in(layer):
                return "room", f"the layer {layer} says so"
        if kind_in(path.stem) == "fragment":
            return "fragment", f"the name {path.name} says so"
    shapes = []
    for _, sheet in sheets:
        own = [fragment.shape for fragment in find_fragments(sheet)]
        if _stray_share(sheet, own) > STRAY_LINES:
            return "room", "the lines are not closed outlines, so they are taken for walls"
        # A circle is a grid bubble or a column, and never a broken piece.
        shapes += [each for each in own if 4 * np.pi * each.area < ROUND * each.length**2]
    if len(shapes) < 2:
        return "room", "nothing speaks of fragments"
    square = _square_share(shapes)
    shaped = f"{square:.0%} of the outlines' length is at right angles"
    if square >= SQUARE_SHARE:
        return "room", shaped
    if sum(len(find_swings(sheet)) for _, sheet in sheets) >= len(shapes) / 2:
        return "room", "doors are drawn"
    return "fragment", f"there are no doors or room names, and only {shaped}"


def _stray_share(sheet: Sheet, shapes: list[shapely.Polygon]) -> float:
    """The share of a sheet's line length that is open lines outside these shapes."""
    lines = sheet.segments_of(candidate_strokes(sheet) & ~sheet.closed)
    if not shapes or not len(lines):
        return 0.0 if shapes else 1.0
    middles = as_shapes(lines.middles)
    perimeter = shapely.length(shapes).sum()
    stray = np.ones(len(lines), bool)
    tolerance = 1e-3 * perimeter / len(shapes)
    stray[shapely.STRtree(shapes).query(middles, "dwithin", tolerance)[0]] = False
    return lines.lengths[stray].sum() / (lines.lengths[stray].sum() + perimeter)


def _square_share(shapes: list[shapely.Polygon]) -> float:
    """The share of the outlines' length that runs along or across each one's main direction."""
    rings = [as_complex(shapely.get_coordinates(shape.exterior)) for shape in shapes]
    counts = np.array([len(ring) - 1 for ring in rings])
    edges = np.concatenate([*map(np.diff, rings)])
    headings = np.repeat(main_directions(edges, np.cumsum(counts) - counts), counts)
    square = abs(np.angle(unit(edges / headings) ** 4)) < 4 * SKEW
    return float(abs(edges)[square].sum() / abs(edges).sum())
