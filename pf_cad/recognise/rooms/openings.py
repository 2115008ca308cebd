"""The doorways and windows that the network sees along a room's outline, each from jamb to jamb."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_point, as_shapes, unit
from pf_cad.model import Opening, OpeningKind
from pf_cad.recognise.doors.symbols import Symbol, spans_of
from pf_cad.recognise.rooms.boundaries import are_square_to, mean_by, sampled
from pf_cad.recognise.rooms.findings import Gap
from pf_cad.recognise.segmentation.maps import Maps
from pf_cad.recognise.segmentation.raster import LINE_ROLES, REGIONS
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES

# In metres:
STEP = 0.05
INTO_WALL = 0.04  # from a room's face, to where the network is asked
NARROWEST_DOOR, NARROWEST_WINDOW = 0.42, 0.3
WIDEST_GAP = 3.5  # that is taken for one opening
SYMBOL_REACH = 0.45
SHORTEST_GUESS = 0.35  # of a stretch with no line; a shorter one is a slip of the pen
JAMB_REACH, JAMB_OFFSET = 0.17, 0.06  # along the wall and across it, to a line's end

CORNER = 0.5  # radians; an opening goes round no sharper bend
# How likely an opening must be, where the wall's face is drawn and where it is not.
THROUGH_A_LINE, IN_A_GAP = 0.7, 0.22
FAINT_SYMBOL = 0.25  # the chance that a line is a door's or a window's
SYMBOL_ROLES = [LINE_ROLES.index("door"), LINE_ROLES.index("window")]
WALL, DOOR, WINDOW = map(REGIONS.index, ("wall", "door", "window"))


class Round(NamedTuple):
    """What lies along one room's outline."""

    openings: tuple[Opening, ...]
    gaps: tuple[Gap, ...]  # where there is neither a line nor an opening
    raggedness: float = 0.0  # the length of all such stretches, however short
    has_doorway: bool = False  # whether a door is a gap in the lines, and no mere likeness of one


def is_borne_out(symbol: Symbol, sheet: Sheet, maps: Maps, outlines: np.ndarray) -> bool:
    """Whether a symbol is a door or a window, and no handle, cupboard door or arc of wire.

    Less is asked of one on a layer for openings, and nothing if it lies along one of `outlines`.
    """
    is_layered = sheet.roles[symbol.strokes[0]] in OPENING_ROLES
    if not symbol.is_wide_enough:
        return False
    middles = as_shapes(np.mean(symbol.spans, 1))
    if (
        sheet.hidden[symbol.strokes[0]]
        or shapely.dwithin(shapely.boundary(outlines)[:, None], middles, JAMB_OFFSET).any()
    ):
        return True
    if symbol.is_hinged_door and maps.role_of(symbol.leaves, "door") > 0.5:
        return True
    least = 0.03 if is_layered and symbol.details else 0.12
    return any(
        maps.shows(span, region, least)
        for span in symbol.spans
        for region in ("door", "window")[: 1 + is_layered]
    )


def door_spans(symbols: Sequence[Symbol], maps: Maps) -> Segments:
    """Where drawn doors close: those that the network sees too, or that run from wall to wall."""
    doors = [each for each in symbols if each.details and len(each.spans) == 1]
    spans, ink = spans_of(doors), maps.ink
    walls = Segments.between(ink.starts, ink.ends).where(
        maps.roles[:, LINE_ROLES.index("wall")] > 0.5
    )
    at_walls = np.isin(np.arange(2 * len(spans)), walls.near(spans.tips, JAMB_REACH)[0])
    is_hung = at_walls.reshape(2, -1).all(0) & np.array(
        [each.is_hinged_door for each in doors], bool
    )
    return spans.where(
        is_hung | np.array([maps.shows(each.spans[0], "door") for each in doors], bool)
    )


def openings_round(
    shapes: np.ndarray, maps: Maps, walls: Segments, drawn: Segments | None
) -> list[Round]:
    """What lies round each polygon. `drawn` is where their outlines are lines, unless all are."""
    rings, owners = shapely.get_rings(shapely.orient_polygons(shapes), return_index=True)
    pairs, ring = shapely.get_coordinates(rings, return_index=True)
    corners = as_complex(pairs)
    edges = Segments(corners[:-1], corners[1:], ring[1:]).where(np.diff(ring) == 0)
    edges = edges.where(edges.lengths > 0)
    if not len(edges):
        return [Round((), ())] * len(shapes)
    edge, points = sampled(edges, STEP)
    along, ring = edges.directions[edge], edges.strokes[edge]
    chances = maps.at(points - 1j * INTO_WALL * along)
    is_bare = np.zeros(len(points), bool)
    if drawn is not None:
        is_bare = ~np.isin(np.arange(len(points)), drawn.near(points, 0.01)[0])
    # Where a wall's face is drawn, an opening needs a symbol of some kind.
    asked = np.flatnonzero(~is_bare & (chances[:, DOOR:].sum(1) > IN_A_GAP))
    marks = Segments.between(maps.ink.starts, maps.ink.ends).where(
        maps.roles[:, SYMBOL_ROLES].sum(1) > FAINT_SYMBOL
    )
    is_walled = np.isin(np.arange(len(asked)), walls.near(points[asked], JAMB_OFFSET)[0])
    is_marked = np.isin(np.arange(len(asked)), marks.near(points[asked], SYMBOL_REACH)[0])
    chances[asked[is_walled & ~is_marked], DOOR:] = 0
    turns = (np.diff(ring) != 0) | (abs(np.angle(along[1:] / along[:-1])) > CORNER)
    states = _states(chances, is_bare, turns)
    breaks = (np.diff(states) != 0) | turns
    firsts, lasts = np.flatnonzero(np.r_[True, breaks]), np.flatnonzero(np.r_[breaks, True])
    ragged = np.bincount(owners[ring], (states == WALL) * STEP, len(shapes))
    wanted = (states[firsts] > 0) & (abs(points[lasts] - points[firsts]) > NARROWEST_WINDOW / 2)
    firsts, lasts = firsts[wanted], lasts[wanted]
    is_doorway = (states[firsts] == DOOR) & is_bare[(firsts + lasts) // 2]
    has_doorway = np.isin(np.arange(len(shapes)), owners[ring[firsts[is_doorway]]])
    starts = _at_jambs(points[firsts], -along[firsts], edges.starts[edge[firsts]], walls)
    ends = _at_jambs(points[lasts], along[lasts], edges.ends[edge[lasts]], walls)

    # An opening that slants across a corner follows no wall, so its place is a guess.
    is_guess = is_bare[(firsts + lasts) // 2] & ~are_square_to(
        Segments.between(starts, ends), walls, JAMB_REACH
    )

    found: list[tuple[list[Opening], list[Gap]]] = [([], []) for _ in shapes]
    for owner, state, start, end, is_guessed in zip(
        owners[ring[firsts]], states[firsts], starts, ends, is_guess, strict=True
    ):
        width = abs(end - start)
        kind: OpeningKind = "door" if state == DOOR else "window"
        if (state == WALL or is_guessed) and width > SHORTEST_GUESS:
            found[owner][1].append(Gap(start, width))
        if state != WALL and width >= (NARROWEST_DOOR if state == DOOR else NARROWEST_WINDOW):
            found[owner][0].append(Opening(kind, as_point(start), as_point(end)))
    rest = zip(ragged.tolist(), has_doorway.tolist(), strict=True)
    return [Round(tuple(o), tuple(gaps), *own) for (o, gaps), own in zip(found, rest, strict=True)]


def _states(chances: np.ndarray, is_bare: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """What lies at each point along outlines: DOOR, WINDOW, a guessed WALL, or 0 for a drawn one.

    A straight stretch with no line is judged as a whole, since it runs from jamb to jamb.
    """
    stretch = np.cumsum(np.r_[0, turns | np.diff(is_bare)])
    is_one_gap = is_bare & (np.bincount(stretch)[stretch] * STEP < WIDEST_GAP)
    means = np.stack([mean_by(stretch, each, stretch[-1] + 1) for each in chances.T], 1)
    chances = np.where(is_one_gap[:, None], means[stretch], chances)
    openness = chances[:, DOOR] + chances[:, WINDOW]
    solid = (openness + chances[:, WALL]).clip(0.5)
    is_open = openness > np.where(is_bare, IN_A_GAP, THROUGH_A_LINE) * solid
    leaning = chances[:, DOOR] - chances[:, WINDOW]
    is_door = np.where(is_one_gap, leaning, np.convolve(leaning, np.ones(7))[3:-3]) > 0
    return np.select([is_open & is_door, is_open, is_bare], [DOOR, WINDOW, WALL], 0)


def _at_jambs(
    points: np.ndarray, outwards: np.ndarray, corners: np.ndarray, walls: Segments
) -> np.ndarray:
    """The ends of openings, each slid along its edge to any end of a wall's line that is near."""
    slides = np.full(len(points), STEP / 2)
    if len(walls) > 3:
        _, near = walls.tip_tree.query(as_pairs(points), 8)
        local = (walls.tips[near] - points[:, None]) / unit(outwards)[:, None]
        misses = np.where(
            abs(local.imag) < JAMB_OFFSET, abs(local.real - STEP / 2) + abs(local.imag), np.inf
        )
        best = local.real[np.arange(len(points)), misses.argmin(1)]
        slides = np.where(misses.min(1) < JAMB_REACH, best, slides)
    return points + outwards * np.minimum(slides, abs(corners - points))
