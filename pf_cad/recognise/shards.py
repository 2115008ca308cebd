"""Which lines of a drawing are the outlines of fragments. Nothing here depends on their size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs
from pf_cad.recognise.outlines import find_outlines
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import kind_in

LOOSE_END = 0.01  # of a usual line's length; ends this near each other are one corner
SPECK = 1e-6  # of the largest outline's area


class Shard(NamedTuple):
    shape: shapely.Polygon
    strokes: tuple[int, ...]
    crossing: complex | None = None


def possible_strokes(sheet: Sheet) -> np.ndarray:
    """Those on a layer for fragments if there is one, and else all that no layer rules out."""
    named = np.array(
        [kind_in(stroke.layer) == "fragment" for stroke in sheet.drawing.strokes], bool
    )
    possible = np.isin(sheet.roles, ("", "room", "wall")) & (sheet.styles != "mark") & ~sheet.hidden
    return possible & named if (possible & named).any() else possible


def find_shards(sheet: Sheet) -> list[Shard]:
    """Closed lines, less a frame round them all and whatever is drawn on a fragment."""
    possible = possible_strokes(sheet)
    shards = [
        Shard(each.shape, (each.stroke,), each.crossing)
        for each in find_outlines(sheet, possible)
        if not each.gap
    ]
    possible[[shard.strokes[0] for shard in shards]] = False
    shards += _chained(
        sheet, np.flatnonzero(possible & ~sheet.closed & (np.diff(sheet.firsts) > 1))
    )
    shards.sort(
        key=lambda shard: (
            -float(f"{shard.shape.area:.6g}"),
            sheet.styles[shard.strokes[0]] == "fill",
        )
    )
    shards = [shard for shard in shards if shard.shape.area > SPECK * shards[0].shape.area]
    while len(shards) > 1 and _is_frame(shards[0].shape, [shard.shape for shard in shards[1:]]):
        del shards[0]
    return sorted(_outermost(sheet, shards), key=lambda shard: shard.strokes)


def _is_frame(shape: shapely.Polygon, rest: list[shapely.Polygon]) -> bool:
    is_upright_box = shape.area > 0.995 * shape.envelope.area
    return is_upright_box and shapely.within(rest, shape.buffer(1e-6 * shape.length)).all()


def _outermost(sheet: Sheet, shards: list[Shard]) -> Iterator[Shard]:
    """`shards` come largest first. A ring inside one, of the same entity, is a hole."""
    strokes = sheet.drawing.strokes
    shapes = np.array([shard.shape for shard in shards], object)
    outer, inner = shapely.STRtree(shapes).query(shapes, "intersects")
    outer, inner = outer[outer < inner], inner[outer < inner]
    covered = shapely.area(shapely.intersection(shapes[outer], shapes[inner])) / shapely.area(
        shapes[inner]
    )
    held = covered > 0.97
    firsts = [strokes[shard.strokes[0]] for shard in shards]
    across = ~held & (covered > 0.3) & ~np.isin(inner, inner[held]) & ~np.isin(outer, inner[held])
    is_pile = 2 * len({*outer[across], *inner[across]}) > len(shards)
    recorded = {record.entity for record in sheet.drawing.records}
    drawn_on = set()
    for host, guest in zip(outer[held].tolist(), inner[held].tolist(), strict=True):
        is_copy = shapes[guest].area > 0.97 * shapes[host].area
        is_piled = is_pile and firsts[guest].layer == firsts[host].layer
        if firsts[guest].entity == firsts[host].entity:
            rest = shards[host].shape.difference(shapes[guest])
            if not is_copy and rest.geom_type == "Polygon":
                shards[host] = shards[host]._replace(shape=rest)
        elif firsts[guest].entity in recorded or (is_piled and not is_copy):
            continue
        drawn_on.add(guest)
    return (shard for number, shard in enumerate(shards) if number not in drawn_on)


def _chained(sheet: Sheet, strokes: np.ndarray) -> Iterator[Shard]:
    """Rings of open lines whose ends pair up. Line n has the ends 2n and 2n + 1."""
    if len(strokes) < 2:
        return
    ends = sheet.points[np.c_[sheet.firsts[strokes], sheet.firsts[strokes + 1] - 1]].ravel()
    distances, near = KDTree(as_pairs(ends)).query(as_pairs(ends), 3)
    numbers = np.arange(len(ends))
    pick = (near // 2 != numbers[:, None] // 2).argmax(1)
    mates = near[numbers, pick]
    lengths = np.bincount(sheet.segments.strokes, sheet.segments.lengths, len(sheet.roles))
    reach = LOOSE_END * np.median(lengths[strokes])
    paired = (mates[mates] == numbers) & (distances[numbers, pick] <= reach)
    seen = set()
    for start in numbers[::2].tolist():
        end, chain = start, []
        while end // 2 not in seen and paired[end] and paired[end ^ 1]:
            seen.add(end // 2)
            chain.append(end)
            end = int(mates[end ^ 1])
        if chain and end == start:
            lines = [
                sheet.points_of(strokes[each // 2])[:: -1 if each % 2 else 1] for each in chain
            ]
            corners = (ends[chain] + ends[mates[chain]]) / 2
            ring = np.concatenate(
                [np.r_[corner, line[1:-1]] for corner, line in zip(corners, lines, strict=True)]
            )
            if len(ring) > 2 and (shape := shapely.Polygon(as_pairs(ring))).is_valid:
                yield Shard(shape, tuple(sorted(strokes[np.array(chain) // 2].tolist())))
