"""The lines on which a room's outline may run: drawn walls, and their continuations across gaps."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay, KDTree, QhullError

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, evenly_spaced, unit
from pf_cad.limits import MOST_CROSSINGS
from pf_cad.recognise.segmentation.layers import ROOM, WALL, WINDOW
from pf_cad.recognise.segmentation.maps import Maps, floor_of, solid_of
from pf_cad.recognise.segments import TOUCH, Segments

# In metres:
SAMPLE_STEP = 0.25
BESIDE = 0.13  # from a line, to where the network is asked what it bounds
SHORTEST_LINE, SHORTEST_UNCLASSED = 0.012, 0.3
NEXT_TO_WALL = 0.16  # within which another line is not needed
RUN_STEP, OVERRUN, LONGEST_RUN = 0.1, 0.32, 12.0  # of a continuation
IN_LINE = 0.03  # by which the two jambs of a gap may be offset
LONGEST_BARE_GAP = 2.6  # between loose ends that face each other, whatever the network says
LONGEST_LINK = 5.0
TICK = 0.035  # across a loose end, so that it meets a line that it runs beside
# The cost of a metre of outline along each kind of line:
WALL_COST, DOUBTED_WALL_COST, WINDOW_COST = 0.005, 0.09, 0.07
SLANTED_LINK_COST = 0.6
CLEAR_WALL_COST = WALL_COST + 0.3 * DOUBTED_WALL_COST
CONTINUATION_COST, LINK_COST, OTHER_LINE_COST = 0.08, 0.12, 0.13

LIKELY_FABRIC = 0.3
SQUARE = np.cos(4 * np.radians(3))
SMOOTH = 0.5  # radians; an end that goes on into another line at less is no end


class Boundaries(NamedTuple):
    """Lines, with what it costs an outline to run along each. Those not drawn have no stroke."""

    lines: Segments
    costs: np.ndarray
    walls: Segments  # the drawn lines that are most likely walls


def find_boundaries(maps: Maps, spans: Segments) -> Boundaries:
    """The candidate lines of a sheet. `spans` are where doors close, by their symbols."""
    ink = maps.ink
    lines = Segments(ink.starts, ink.ends, ink.strokes)
    wall, window = maps.roles[:, WALL] + maps.roles[:, ROOM], maps.roles[:, WINDOW]
    is_fabric = (wall + window > LIKELY_FABRIC) & (lines.lengths > SHORTEST_LINE)
    asked = np.flatnonzero(is_fabric | ((lines.lengths > SHORTEST_UNCLASSED) & maps.roles.any(1)))
    asked = asked[_first_copies(lines.where(asked), wall[asked])]
    in_the_open, on_an_edge = _surroundings(lines.where(asked), maps)
    chosen = asked[is_fabric[asked] & in_the_open]
    fabric = lines.where(chosen)
    if fabric.crossings() > MOST_CROSSINGS:
        cause = f"its lines cross each other over {MOST_CROSSINGS} times"
        raise InputError(f"{cause}; put only the walls on a layer named WALLS")
    costs = WALL_COST + np.minimum(DOUBTED_WALL_COST * (1 - wall[chosen]), WINDOW_COST)

    others = lines.where(asked[~is_fabric[asked] & on_an_edge]) + spans
    others = others.where(~fabric.runs_along(others.starts, others.ends, NEXT_TO_WALL))
    continued, loose = _continuations(fabric + others, maps)
    links = _links(fabric, fabric + others + continued, maps)
    ticks = Segments.between(
        loose.ends - 1j * TICK * loose.directions, loose.ends + 1j * TICK * loose.directions
    )
    is_square = are_square_to(links, fabric)
    for each, cost in (
        (others, OTHER_LINE_COST),
        (continued, CONTINUATION_COST),
        (links.where(is_square) + ticks, LINK_COST),
        (links.where(~is_square), SLANTED_LINK_COST),
    ):
        fabric, costs = fabric + each, np.r_[costs, np.full(len(each), cost)]
    return Boundaries(fabric, costs, lines.where(asked[wall[asked] > 0.5]))


def _first_copies(lines: Segments, merits: np.ndarray) -> np.ndarray:
    """The indices of the lines, with only the best of any that are drawn several times."""
    order = np.argsort(-merits, kind="stable")
    keys = np.c_[as_pairs(lines.middles), abs(as_pairs(lines.ends - lines.starts))].round(5)
    return np.sort(order[np.unique(keys[order], axis=0, return_index=True)[1]])


def sampled(lines: Segments, step: float = SAMPLE_STEP) -> tuple[np.ndarray, np.ndarray]:
    """Points along lines, each with the index of its line."""
    line, share = evenly_spaced(lines.lengths, step)
    return line, lines.starts[line] + share * (lines.ends - lines.starts)[line]


def mean_by(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The mean of the values of each group, or 0 for one that has none."""
    return np.bincount(groups, values, count) / np.maximum(np.bincount(groups, None, count), 1)


def dividing(maps: Maps, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The chance that a line through each point parts two spaces, or a floor from anything else."""
    right, middle, left = maps.at(points + 1j * directions * BESIDE * np.array([[-1], [0], [1]]))
    return np.maximum(solid_of(middle), abs(floor_of(left) - floor_of(right)))


def _surroundings(lines: Segments, maps: Maps) -> tuple[np.ndarray, np.ndarray]:
    """Whether each line has open space beside it anywhere, and whether it mostly bounds a floor."""
    line, points = sampled(lines)
    sides = points + 1j * lines.directions[line] * BESIDE * np.array([[-1], [0], [1]])
    right, middle, left = maps.at(sides)
    is_open = np.minimum(solid_of(left), solid_of(right)) < 0.7
    floors = np.maximum(floor_of(left), floor_of(right))
    bounds = (floors > 0.5) & (
        floors - np.minimum(floor_of(middle), np.minimum(floor_of(left), floor_of(right))) > 0.45
    )
    return mean_by(line, is_open, len(lines)) > 0, mean_by(line, bounds, len(lines)) > 0.6


def _continuations(lines: Segments, maps: Maps) -> tuple[Segments, Segments]:
    """Each line run on for as long as the network sees a wall, door or window; and the loose ends.

    A run that comes to the end of a line which points back at it stops there, so a doorway is
    closed from jamb to jamb.
    """
    count = len(lines)
    if not count:
        return lines, lines
    points, directions = lines.tips, lines.tip_directions
    one, other = lines.tip_tree.query_pairs(1e-4, output_type="ndarray").T
    smooth = abs(np.angle(-directions[one] / directions[other])) < SMOOTH
    is_end = ~np.isin(np.arange(2 * count), np.r_[one[smooth], other[smooth]])
    is_end &= np.tile(lines.lengths, 2) > TOUCH
    is_loose = np.isin(np.arange(2 * count), lines.loose_tips())[is_end]
    points, directions = points[is_end], directions[is_end]

    runs, going = np.zeros(len(points)), np.arange(len(points))
    steps = RUN_STEP * np.arange(1, 6)
    while len(going) and runs[going[0]] < LONGEST_RUN:
        ahead = points[going] + directions[going] * (runs[going] + steps[:, None])
        goes_on = np.cumprod(
            dividing(maps, ahead.ravel(), np.tile(directions[going], 5)).reshape(5, -1) > 0.3, 0
        )
        runs[going] += RUN_STEP * goes_on.sum(0)
        going = going[goes_on[-1] > 0]
    runs += OVERRUN
    ends = points + directions * runs

    rays = Segments.between(
        points, points + directions * np.maximum(runs, LONGEST_BARE_GAP * is_loose)
    )
    target, ray = rays.near(points, IN_LINE)
    ahead = ((points[target] - points[ray]) / directions[ray]).real
    faces = (abs(directions[ray] + directions[target]) < 0.12) & (ahead > -IN_LINE)
    faces &= (ahead < runs[ray]) | is_loose[target]
    order = np.flatnonzero(faces)[
        np.argsort(-ahead[faces], kind="stable")
    ]  # the nearest comes last
    met = np.full(len(points), -1)
    met[ray[order]] = target[order]
    ends = np.where(met >= 0, points[met], ends)
    is_second = (met >= 0) & (met[met] == np.arange(len(points))) & (met < np.arange(len(points)))
    loose = Segments.between(points - directions, points).where(is_loose)
    return Segments.between(points, ends).where(~is_second & (points != ends)), loose


def _links(fabric: Segments, known: Segments, maps: Maps) -> Segments:
    """Lines between neighbouring corners, across gaps that no wall points across."""
    corners = np.unique(fabric.where(fabric.lengths > 0.05).tips)
    if len(corners) > 1:  # the first of each cluster stands for it
        corners = np.delete(
            corners, KDTree(as_pairs(corners)).query_pairs(TOUCH, output_type="ndarray")[:, 1]
        )
    try:
        triangles = Delaunay(as_pairs(corners - corners[:1])).simplices
    except (QhullError, ValueError):  # too few, or all in one line
        return Segments.from_spans([])
    pairs = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), 1), axis=0)
    links = Segments.between(*corners[pairs.T])
    links = links.where((links.lengths > 0.3) & (links.lengths < LONGEST_LINK))
    line, points = sampled(links)
    sides = maps.at(points + 1j * links.directions[line] * 2 * BESIDE * np.array([[-1], [1]]))
    closes = (dividing(maps, points, links.directions[line]) > 0.5) & (floor_of(sides).max(0) > 0.5)
    links = links.where(mean_by(line, closes, len(links)) > 0.7)
    links = links.where(~known.runs_along(links.starts, links.ends, 0.08, parallel=0.35))
    overrun = 1e-6 * unit(links.ends - links.starts)
    return Segments.between(links.starts - overrun, links.ends + overrun)


def are_square_to(links: Segments, walls: Segments, reach: float = TOUCH) -> np.ndarray:
    """Whether each link runs along or across some wall at one of its ends."""
    tip, wall = walls.near(links.tips, reach)
    link = tip % max(len(links), 1)
    is_square = ((links.directions[link] * walls.directions[wall].conj()) ** 4).real > SQUARE
    return np.isin(np.arange(len(links)), link[is_square])
