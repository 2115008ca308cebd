"""Spaces from a cell complex: lines cut the plane into cells, and a minimum cut finds the solid.

The network only votes on cells. Their edges are the drawn lines, so every space is as measured.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.special import logit

from pf_cad.geometry import as_complex, as_pairs, as_shapes
from pf_cad.recognise.rooms.boundaries import (
    CLEAR_WALL_COST,
    Boundaries,
    dividing,
    mean_by,
    sampled,
)
from pf_cad.recognise.segmentation.maps import Maps, floor_of, solid_of
from pf_cad.recognise.segmentation.raster import REGIONS
from pf_cad.recognise.segments import Segments, connected_labels

# In metres:
GRID = 1e-6  # on which the lines are noded
DEEPEST_SAMPLE = 0.25  # from a cell's edge, to where the network is asked about the cell
NARROWEST_PASSAGE = 0.42  # of open edges, that makes two cells one space
SLIVER = 0.3  # the mean width of a space that only the blur round a line can have cut off
THINNEST_DOORWAY = 0.06
BLUR = 0.12
DOOR_REACH = 0.1  # from an edge, to a door that closes it

UNCLEAR = 0.3  # the least chance either way, of an edge that may or may not part two spaces
GUESS_COST = 0.3  # of a metre of outline on no line and at no opening
BESIDE_A_WALL_COST = 0.8
UNITS_OF_COST = 20_000  # the solver takes whole numbers
MARGIN = 1 + 1j
DOOR = REGIONS.index("door")  # and then windows


@dataclass(frozen=True)
class Complex:
    """Cells and their directed edges, each of which has its cell on the left."""

    cells: np.ndarray  # polygons, about `origin`
    origin: complex
    edges: Segments  # on the sheet; `strokes` is that of the line which each lies on
    left: np.ndarray  # each edge's cell
    right: np.ndarray  # the cell beyond it, or -1
    twins: np.ndarray  # the same edge of that cell
    costs: np.ndarray  # for a metre of outline along each


class Spaces(NamedTuple):
    """The connected open spaces of a sheet, but for the one round everything."""

    shapes: np.ndarray
    floors: np.ndarray  # the chance that each is indoors
    edges: Segments  # of all their outlines
    owners: np.ndarray  # the space that each edge bounds
    doubts: np.ndarray  # rows of a place where two spaces may be one, or one two, and its chance
    solids: np.ndarray  # the cells that are walls, doorways and windows


def find_spaces(maps: Maps, boundaries: Boundaries, doors: Segments) -> Spaces:
    """The spaces between these lines. `doors` are the spans that drawn doors close."""
    complex_ = _complex_of(boundaries)
    cells, edges, left, right = complex_.cells, complex_.edges, complex_.left, complex_.right
    areas, perimeters, count = shapely.area(cells), shapely.length(cells), len(cells)
    edge, points = sampled(edges)
    depths = np.minimum(0.9 * areas / perimeters, DEEPEST_SAMPLE)[left]
    inside = maps.at(points + 1j * (edges.directions * depths)[edge])
    solid, floor = (mean_by(edge, each(inside), len(edges)) for each in (solid_of, floor_of))
    odds = logit((np.bincount(left, solid * edges.lengths, count) / perimeters).clip(0.02, 0.98))
    # An outline may leave the drawn lines to cross an opening, but hardly for any other reason.
    openness = mean_by(edge, inside[:, DOOR:].sum(1), len(edges))
    is_guessed = (edges.strokes < 0) & ~doors.runs_along(edges.starts, edges.ends, DOOR_REACH)
    openness = np.maximum(openness, openness[complex_.twins])
    costs = complex_.costs + is_guessed * GUESS_COST * (1 - 2 * openness).clip(0)
    # The network blurs a wall into the floor beside it, but the wall ends at its line.
    is_beside = edges.strokes < 0
    guessed = edges.where(is_beside)
    is_beside[is_beside] = boundaries.walls.runs_along(
        guessed.starts, guessed.ends, BLUR, parallel=0.3
    )
    costs += BESIDE_A_WALL_COST * is_beside
    gains = odds * np.minimum(areas, DEEPEST_SAMPLE * perimeters)
    is_open = ~_minimum_cut(gains, costs, complex_)

    shared = np.flatnonzero((left < right) & is_open[left] & is_open[right])
    between = edges.where(shared)
    edge, points = sampled(between, 0.15)
    divides = mean_by(edge, dividing(maps, points, between.directions[edge]), len(between))
    is_shut = doors.runs_along(between.starts, between.ends, DOOR_REACH)
    divides = np.where(is_shut & (between.strokes < 0), np.maximum(divides, 0.9), divides)
    is_wall = (between.strokes >= 0) & (complex_.costs[shared] < CLEAR_WALL_COST)
    divides = np.where(is_wall, np.maximum(divides, 0.75), divides)
    labels = _merged(left[shared], right[shared], between, divides, areas, perimeters)

    labels = np.where(is_open & ~np.isin(labels, labels[left[right < 0]]), labels, -1)
    kept, labels = np.unique(np.r_[-1, labels], return_inverse=True)
    labels = np.r_[labels[1:] - 1, -1]  # the last stands for what is beyond every cell
    bounding = np.flatnonzero((labels[left] >= 0) & (labels[left] != labels[right]))
    owners = labels[left[bounding]]
    # Each sample stands for a strip along its edge.
    strips, count = edges.lengths * depths * (labels[left] >= 0), len(kept) - 1
    floors = np.bincount(labels[left].clip(0), floor * strips, count)[:count]
    spaces = np.bincount(labels[left].clip(0), (1 - solid) * strips, count)[:count]
    floors = np.divide(floors, spaces.clip(1e-9))
    order = np.argsort(labels[:-1], kind="stable")
    groups = np.split(cells[order], np.searchsorted(labels[order], np.arange(len(kept) - 1)))[1:]
    shapes = np.array([shapely.coverage_union_all(group) for group in groups], object)

    unsure = np.minimum(divides, 1 - divides)
    matters = (floor[shared] > 0.5) & (unsure > UNCLEAR)
    matters &= np.maximum(labels[left[shared]], labels[right[shared]]) >= 0
    doubts = np.c_[between.middles, unsure * between.lengths.clip(max=1)][matters]
    shapes, solids = (
        shapely.transform(each, lambda xy: xy + as_pairs(complex_.origin))
        for each in (shapes, cells[~is_open])
    )
    return Spaces(shapes, floors, edges.where(bounding), owners, doubts, solids)


def _complex_of(boundaries: Boundaries) -> Complex:
    """The cells of the lines and of a box round them, near the origin so that they are exact."""
    tips = boundaries.lines.tips
    origin = complex(np.floor(tips.real.min()), np.floor(tips.imag.min())) - MARGIN
    lines = Segments(
        boundaries.lines.starts - origin, boundaries.lines.ends - origin, boundaries.lines.strokes
    )
    box = shapely.box(0, 0, *(as_pairs(lines.tips).max(0) + 1)).boundary
    noded = shapely.union_all(np.r_[lines.lines, [box]], grid_size=GRID)
    cells = shapely.orient_polygons(shapely.get_parts(shapely.polygonize([noded])))
    rings, cell = shapely.get_rings(cells, return_index=True)
    pairs, ring = shapely.get_coordinates(rings, return_index=True)
    corners, goes_on = as_complex(pairs), np.diff(ring) == 0
    starts, ends, left = corners[:-1][goes_on], corners[1:][goes_on], cell[ring[1:][goes_on]]

    _, nodes = np.unique(np.r_[starts, ends], return_inverse=True)
    first, last = nodes.reshape(2, -1)
    keys, twins = first * len(nodes) + last, last * len(nodes) + first
    order = keys.argsort()
    twin = order[np.searchsorted(keys[order], twins).clip(max=len(keys) - 1)]
    right = np.where(keys[twin] == twins, left[twin], -1)

    edge, line = lines.tree.query(as_shapes((starts + ends) / 2), "dwithin", 4 * GRID)
    order = np.argsort(-boundaries.costs[line], kind="stable")  # the cheapest is written last
    costs, strokes = np.zeros(len(starts)), np.full(len(starts), -1)
    costs[edge[order]], strokes[edge[order]] = (
        boundaries.costs[line[order]],
        lines.strokes[line[order]],
    )
    return Complex(
        cells, origin, Segments(starts + origin, ends + origin, strokes), left, right, twin, costs
    )


def _minimum_cut(gains: np.ndarray, costs: np.ndarray, complex_: Complex) -> np.ndarray:
    """The cells whose `gains`, less the cost of the outline round them, add up to the most."""
    count, inner = len(gains), complex_.right >= 0
    source, sink, cells = np.full(count, count), np.full(count, count + 1), np.arange(count)
    capacities = np.r_[(costs * complex_.edges.lengths)[inner], gains.clip(0), (-gains).clip(0)]
    nodes = np.r_[complex_.left[inner], source, cells], np.r_[complex_.right[inner], cells, sink]
    graph = csr_array(
        (np.ceil(capacities * UNITS_OF_COST).astype(np.int32), nodes), shape=(count + 2,) * 2
    )
    residual = graph - maximum_flow(graph, count, count + 1).flow
    residual.eliminate_zeros()
    return np.isin(cells, breadth_first_order(residual, count, return_predecessors=False))


def _merged(
    first: np.ndarray,
    second: np.ndarray,
    edges: Segments,
    divides: np.ndarray,
    areas: np.ndarray,
    perimeters: np.ndarray,
) -> np.ndarray:
    """The space of each cell, by agglomerative clustering over the edges between open ones."""
    labels, count = np.arange(len(areas)), len(areas)
    open_lengths, undrawn = edges.lengths * (divides < 0.5), edges.lengths * (edges.strokes < 0)
    for are_slivers_due in (False, True):
        while (apart := labels[first] != labels[second]).any():
            ends = np.sort([labels[first[apart]], labels[second[apart]]], 0)
            pairs, pair = np.unique(ends[0] * count + ends[1], return_inverse=True)
            one, other = np.divmod(pairs, count)
            whole, passable, imagined = (
                np.bincount(pair, each[apart]) for each in (edges.lengths, open_lengths, undrawn)
            )
            joined = passable >= NARROWEST_PASSAGE
            if not joined.any():
                # A scrap goes with one neighbour only, or it could join two rooms.
                sizes = np.bincount(labels, areas, count)
                scrap = np.where(sizes[one] < sizes[other], one, other)
                merit = np.where(passable > whole / 2, passable, 0)
                if are_slivers_due:
                    inner = np.bincount(labels[first], edges.lengths * ~apart, count)
                    widths = (
                        2 * sizes / (np.bincount(labels, perimeters, count) - 2 * inner).clip(1e-9)
                    )
                    merit = np.where(widths[scrap] < SLIVER, imagined, 0)
                    # A doorway is open to the same width on both sides, and belongs to neither.
                    rest = np.bincount(scrap, imagined, count)[scrap] - imagined
                    merit[(abs(rest - imagined) < 0.03) & (widths[scrap] > THINNEST_DOORWAY)] = 0
                order = np.lexsort((merit, scrap))
                best = order[np.r_[np.diff(scrap[order]) != 0, True]]
                joined[best] = merit[best] > 0
            if not joined.any():
                break
            labels = connected_labels(count, one[joined], other[joined])[labels]
    return labels
