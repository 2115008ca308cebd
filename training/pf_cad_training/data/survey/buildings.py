"""Changes to whole buildings: putting them out of square, and several of them in one job."""

from collections.abc import Callable

import numpy as np

from pf_cad_training.data.survey.draft import Draft

SHORTEST_WAVE = 8.0  # metres, of the wave that makes walls wander
MOST_SAG = 0.03  # metres by which that wave may bend a plan's longest wall
BUILDING_GAPS = (1.5, 5.0)  # metres between the buildings of one job

Warp = Callable[[np.ndarray, np.ndarray], np.ndarray]  # moves points, given the plan of each


def out_of_square(draft: Draft, angles: np.ndarray, rng: np.random.Generator) -> Draft:
    """The draft with each building's right angles out by about so many radians.

    A homography shears the plan and makes its walls fan out, and a long wave makes them wander.
    Neighbours are warped alike, so they still fit each other.
    """
    if not angles.any():
        return draft
    firsts, middles, radii = _extents(draft)
    shears, fans, waves, ways = rng.standard_normal((4, 2 * len(angles))).view(complex)
    shears, fans, waves = shears * angles / 3, fans * angles / 2 / radii, waves * angles / 2
    longest = np.maximum.reduceat(abs(draft.shapes.edges), firsts)
    sags = np.maximum(abs(waves), 1e-9) * longest**2 / 8  # for a wavenumber of 1
    wavenumbers = np.minimum(2 * np.pi / SHORTEST_WAVE, MOST_SAG / sags)
    ways, phases = wavenumbers * ways / abs(ways), rng.uniform(0, 2 * np.pi, len(angles))

    def warp(points: np.ndarray, plans: np.ndarray) -> np.ndarray:
        points = points.copy()
        moved = np.flatnonzero(angles[plans])
        plans = plans[moved]
        own = points[moved] - middles[plans]
        wave = np.sin((own * ways[plans]).real + phases[plans]) - np.sin(phases[plans])
        own += waves[plans] / wavenumbers[plans] * wave
        own = (own + shears[plans] * own.conj()) / (1 + (own * fans[plans]).real)
        points[moved] = middles[plans] + own
        return points

    return _warped(draft, warp)


def side_by_side(draft: Draft, homes: int, rng: np.random.Generator) -> Draft:
    """The draft with each `homes` consecutive plans in a row, square to each other and apart."""
    if homes == 1:
        return draft
    shapes, plans = draft.shapes, draft.corner_plans
    firsts, middles, _ = _extents(draft)
    turns = 1j ** rng.integers(4, size=len(firsts)) / shapes.headings[shapes.corner_pieces[firsts]]
    across = ((shapes.corners - middles[plans]) * turns[plans]).real
    lefts, rights = np.minimum.reduceat(across, firsts), np.maximum.reduceat(across, firsts)
    widths = rights - lefts + rng.uniform(*BUILDING_GAPS, len(firsts))
    starts = np.cumsum(widths) - widths
    shifts = starts - starts[np.arange(len(starts)) // homes * homes] - lefts
    return _warped(draft, lambda points, own: (points - middles[own]) * turns[own] + shifts[own])


def _extents(draft: Draft) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each plan's first corner, the mean of its corners, and the farthest one's distance."""
    corners, plans = draft.shapes.corners, draft.corner_plans
    firsts = np.flatnonzero(np.diff(plans, prepend=-1))
    middles = np.add.reduceat(corners, firsts) / np.bincount(plans)
    return firsts, middles, np.maximum.reduceat(abs(corners - middles[plans]), firsts)


def _warped(draft: Draft, warp: Warp) -> Draft:
    return draft.reshaped(
        corners=warp(draft.shapes.corners, draft.corner_plans),
        opening_centres=warp(draft.shapes.opening_centres, draft.opening_plans),
    )
