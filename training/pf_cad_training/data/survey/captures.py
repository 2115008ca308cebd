"""Which rooms a survey captures: some not at all, and some in two parts that may overlap."""

from dataclasses import replace

import numpy as np

from pf_cad.geometry import unit
from pf_cad.geometry.packed import WINDOW, Shapes
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.data.survey.doors import by_room_type
from pf_cad_training.data.survey.draft import (
    GUESSED,
    Draft,
    Stretches,
    along_edges,
    greatest_in_runs,
)

# Factors on a survey's chances that a room is not entered, and that it is captured in two parts.
NOT_ENTERED_RATES = by_room_type(
    1, closet=3, storage=2.5, balcony=2, garage=2, bedroom=0.4, kitchen=0.2, living=0.1
)
SPLIT_RATES = by_room_type(0.03, hall=1, corridor=1, living=0.5, kitchen=0.15, dining=0.15)
FEWEST_ROOMS = 3  # a plan that would be left with fewer has all its rooms entered

SHORTEST_SPLIT_ROOM, SHORTEST_OWN_PART = 3.2, 0.8  # metres; an own part is in one capture only
BY_ARMS_SHARE = 0.7  # of the rooms with an inward corner, whose two arms are captured in turn
# Two captures across a room either stop about level with each other, or overlap.
LEVEL_SHARE, LEVEL_OVERLAPS, DEEP_OVERLAPS = 0.4, (-0.3, 0.1), (0.4, 2.0)  # metres
ON_LINE = 0.05  # metres; a corner this near a cut is on it, so that no sliver of an edge is made
STRAIGHT = 0.02  # radians; a corner that bends less is dropped
NARROWEST_PART = 0.35  # metres of an opening that a capture must reach to record it
MOST_MATE_SHIFT = 0.25  # metres by which a part's centre may be off, if it is to have a mate


def rooms_entered(corpus: Corpus, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whether each room is entered. Only dead ends are not, so the rest stay connected."""
    shapes, plans = corpus.shapes, corpus.piece_plans
    inner = (corpus.mates != 0) & (shapes.opening_kinds != WINDOW)
    is_dead_end = np.bincount(shapes.opening_pieces[inner], minlength=len(plans)) == 1
    rates = chances[plans] * NOT_ENTERED_RATES[shapes.room_types]
    entered = ~is_dead_end | (rng.random(len(plans)) >= rates)
    return entered | (np.bincount(plans, entered) < FEWEST_ROOMS)[plans]


def with_rooms_split(draft: Draft, chances: np.ndarray, rng: np.random.Generator) -> Draft:
    """The draft with some rooms as two captures, each closed by an edge that is a guess.

    A capture is the part of its room on the left of a line. Both record the openings where they
    overlap.
    """
    shapes = draft.shapes
    rates = chances[draft.piece_plans] * SPLIT_RATES[shapes.room_types]
    chosen = rng.random(len(rates)) < rates
    if not chosen.any():
        return draft
    rooms = draft.with_pieces(chosen.astype(int)).shapes
    points, directions = _draw_cuts(rooms, rng)
    is_clean = _are_clean(rooms, points, directions)
    chosen[chosen] = is_clean

    copies = 1 + chosen
    draft, is_part = draft.with_pieces(copies), np.repeat(chosen, copies)
    lines = np.zeros((2, len(is_part)), complex)  # a line of no direction cuts nothing off
    lines[:, is_part] = points.T[is_clean].ravel(), directions.T[is_clean].ravel()
    draft = _clipped(draft, _depths(draft.shapes, *lines))
    return _without_straight_corners(draft, is_part)


def _draw_cuts(rooms: Shapes, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A point on each of two cuts, and their directions, both as (2, rooms)."""
    count, firsts, owners = len(rooms.corner_counts), rooms.first_corners, rooms.corner_pieces
    squared = rooms.corners / rooms.headings[owners]
    lows, highs = (
        np.array([end.reduceat(part, firsts) for part in (squared.real, squared.imag)])
        for end in (np.minimum, np.maximum)
    )
    longer = (highs - lows).argmax(0), np.arange(count)
    axes, lengths = rooms.headings * 1j ** longer[0], (highs - lows)[longer]
    middles = lows[longer] + lengths * rng.uniform(0.3, 0.7, count)
    is_level = rng.random(count) < LEVEL_SHARE
    overlaps = np.where(
        is_level, rng.uniform(*LEVEL_OVERLAPS, count), rng.uniform(*DEEP_OVERLAPS, count)
    )
    overlaps[lengths < SHORTEST_SPLIT_ROOM] = 2 * SHORTEST_SPLIT_ROOM  # which cuts nothing off
    signs = np.array([[1], [-1]])
    across = (middles + signs * overlaps / 2) * axes, signs * 1j * axes

    # The walls that meet at the deepest inward corner, carried on, part an L into its arms.
    before, after = rooms.edges[rooms.preceding], rooms.edges
    depths = np.minimum(abs(before), abs(after)) * ((after * before.conj()).imag < 0)
    corners = greatest_in_runs(depths, firsts)
    by_arms = (depths[corners] > SHORTEST_OWN_PART) & (rng.random(count) < BY_ARMS_SHARE)
    walls = unit(np.array([before[corners], after[corners]]))
    return np.where(by_arms, rooms.corners[corners], across[0]), np.where(by_arms, walls, across[1])


def _depths(shapes: Shapes, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far each corner lies to the left of its piece's line."""
    owners = shapes.corner_pieces
    depths = ((shapes.corners - points[owners]) * directions[owners].conj()).imag
    return np.where(abs(depths) < ON_LINE, 0, depths)


def _are_clean(rooms: Shapes, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Whether the two cuts of each room give two simple outlines that differ, and that cover it."""
    firsts, following = rooms.first_corners, rooms.following
    depths = np.array([_depths(rooms, *cut) for cut in zip(points, directions, strict=True)])
    exits = np.add.reduceat((depths >= 0) & (depths[:, following] < 0), firsts, axis=1)
    # A wall that runs backwards along a cut would be left as a spike.
    runs_back = (rooms.edges * directions[:, rooms.corner_pieces].conj()).real < 0
    spoilt = (runs_back & (depths == 0) & (depths[:, following] == 0)) | (depths < 0).all(0)
    return (
        (exits == 1)
        & ~np.logical_or.reduceat(spoilt, firsts, axis=1)
        & (np.minimum.reduceat(depths, firsts, axis=1) < -SHORTEST_OWN_PART)
        & (np.maximum.reduceat(depths, firsts, axis=1) > SHORTEST_OWN_PART)
    ).all(0)


def _clipped(draft: Draft, depths: np.ndarray) -> Draft:
    """The draft without the parts of negative depth, by the Sutherland-Hodgman algorithm."""
    old, ahead = draft.shapes, depths[draft.shapes.following]
    crosses = depths * ahead < 0
    crossings = old.corners + old.edges * depths / np.where(crosses, depths - ahead, 1)
    emitted = np.column_stack([depths >= 0, crosses])
    places = (np.cumsum(emitted) - 1).reshape(-1, 2)  # of the last corner emitted so far
    is_left = np.where(ahead < 0, depths > 0, (depths >= 0) | (ahead > 0))  # some of each edge
    edges = np.where(depths >= 0, places[:, 0], places[:, 1])

    kept = np.flatnonzero(is_left[old.opening_edges])
    draft = draft.with_openings(kept).reshaped(
        corners=np.column_stack([old.corners, crossings])[emitted],
        corner_counts=np.add.reduceat(emitted.sum(1), old.first_corners),
        opening_edges=edges[old.opening_edges[kept]],
    )
    draft = _trimmed(draft, crosses[old.opening_edges[kept]])
    cuts, new = places[(depths >= 0) & (ahead < 0), 1], draft.shapes
    guessed = Stretches(cuts, new.corners[cuts] + new.edges[cuts] / 2, abs(new.edges[cuts]))
    return draft.adding(guessed, GUESSED)


def _trimmed(draft: Draft, on_cut_edge: np.ndarray) -> Draft:
    """The draft in which these openings are cut to their edges, or dropped if little is left."""
    shapes = draft.shapes
    along, halves = along_edges(shapes), shapes.opening_widths / 2
    low, high = np.clip(
        [along - halves, along + halves], 0, abs(shapes.edges[shapes.opening_edges])
    )
    shifts, doors = on_cut_edge * ((low + high) / 2 - along), draft.doors.copy()
    doors["side"][abs(shifts) > MOST_MATE_SHIFT] = -1
    draft = replace(draft, doors=doors).reshaped(
        opening_centres=shapes.opening_centres + shifts * shapes.opening_directions,
        opening_widths=np.where(on_cut_edge, high - low, shapes.opening_widths),
    )
    return draft.with_openings(np.flatnonzero(~on_cut_edge | (high - low > NARROWEST_PART)))


def _without_straight_corners(draft: Draft, pieces: np.ndarray) -> Draft:
    """The draft in which a cut that carries on a wall of these pieces is one edge with it."""
    old, owners = draft.shapes, draft.shapes.corner_pieces
    kept = ~pieces[owners] | (abs(np.angle(old.edges * old.edges[old.preceding].conj())) > STRAIGHT)
    counts = np.add.reduceat(kept, old.first_corners)
    firsts = (np.cumsum(counts) - counts)[owners]
    edges = firsts + (np.cumsum(kept) - 1 - firsts) % counts[owners]
    return draft.reshaped(
        corners=old.corners[kept], corner_counts=counts, opening_edges=edges[old.opening_edges]
    )
