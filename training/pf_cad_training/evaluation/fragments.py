"""Measuring a solver on fragments whose answer is known, by PuzzleFusion's measures and ours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

import pf_cad
from pf_cad.geometry import as_complex, as_pairs, fit_rigid, length_scale_of
from pf_cad.geometry.contours import are_straight, fragment_shapes, scaled_outlines
from pf_cad.model import Piece
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import painted
from pf_cad_training.data.fragments.puzzles import Fragments
from pf_cad_training.evaluation.plans import align

TOLERANCE = 0.03  # of the puzzle's longer side, at every corner


class FragmentFigures(NamedTuple):
    """The measures of one arranged puzzle, each from 0 to 1."""

    pieces_right: float
    overlap: float  # the share of the area that covers its true place, after a least-squares fit
    precision: float  # of the pairs of edges that lie together
    recall: float


def measure_fragments(
    found: Sequence[Piece], truth: Sequence[Piece], reach: float
) -> FragmentFigures:
    """The measures of arranged fragments, against the same pieces in their true places.

    Two edges lie together within a Hausdorff distance of `reach`, a share of the longer side.
    """
    placed, true = ([as_complex(piece.outline) for piece in each] for each in (found, truth))
    scaled = scaled_outlines(truth)
    shapes = fragment_shapes(scaled, are_straight(scaled))
    length_scale = length_scale_of(truth)
    outlines = zip(true, placed, strict=True)
    turns, shifts = np.array([fit_rigid(*pair) for pair in outlines])[shapes.corner_pieces].T
    corners, limit = shapes.corners * length_scale, reach * _longer_side(true)
    made, wanted = (
        _edges_together(points, points[shapes.following], shapes.corner_pieces, limit)
        for points in (corners * turns + shifts, corners)
    )
    both = (made & wanted).sum()
    precision, recall = (
        both / each.sum() if each.any() else float(not (made | wanted).any())
        for each in (made, wanted)
    )
    return FragmentFigures(
        in_place(placed, true).mean(), _overlap_score(placed, true), precision, recall
    )


def in_place(placed: list[np.ndarray], true: list[np.ndarray]) -> np.ndarray:
    """Whether each piece has all its corners near their true places, after `align`."""
    tolerance = TOLERANCE * _longer_side(true)
    turn, shift = align(placed, true, tolerance)
    return np.array(
        [abs(a * turn + shift - b).max() <= tolerance for a, b in zip(placed, true, strict=True)]
    )


def _longer_side(outlines: list[np.ndarray]) -> float:
    return float(np.ptp(as_pairs(np.concatenate(outlines)), axis=0).max())


def _overlap_score(placed: list[np.ndarray], true: list[np.ndarray]) -> float:
    shapes = [shapely.Polygon(as_pairs(outline)) for outline in true]
    weights = np.repeat(shapely.area(shapes), [len(outline) for outline in true])
    source, target = (
        points - np.average(points, weights=weights)
        for points in map(np.concatenate, (placed, true))
    )
    turn = np.exp(1j * np.angle(np.vdot(source, target * weights)))
    moved = np.split(
        source * turn + (np.concatenate(true) - target), np.cumsum([len(z) for z in true])[:-1]
    )
    found = [shapely.Polygon(as_pairs(outline)).buffer(0) for outline in moved]
    common = shapely.intersection(found, shapes, grid_size=1e-7 * _longer_side(true))
    return float(shapely.area(common).sum() / shapely.area(shapes).sum())


def _edges_together(
    starts: np.ndarray, ends: np.ndarray, owners: np.ndarray, limit: float
) -> np.ndarray:
    """(edges, edges): which pairs of different pieces lie together, each pair counted once."""

    def distances(points: np.ndarray) -> np.ndarray:
        offsets, edges = points[:, None] - starts, ends - starts
        return abs(offsets - (offsets / edges).real.clip(0, 1) * edges)

    farthest = np.maximum(distances(starts), distances(ends))
    return (np.maximum(farthest, farthest.T) <= limit) & (owners[:, None] < owners)


class FragmentResult(NamedTuple):
    """How a solver did on one puzzle."""

    figures: FragmentFigures
    sure: bool
    found: Fragments
    truth: Fragments


def evaluate_puzzle(
    puzzle: Fragments,
    number: int,
    seed: int,
    reach: float,
    pictures: bool,
    options: dict[str, Any],
    is_mural: bool = False,
) -> FragmentResult:
    """Scatter a puzzle, solve it with these options of `pf_cad.arrange`, and measure the result.

    With `pictures`, its pieces carry their parts of a painting, or of a faded mural.
    """
    rng = np.random.default_rng([seed, number])
    case = scattered(puzzle, rng)
    survey = replace(case.survey, pieces=painted(case, rng, is_mural)) if pictures else case.survey
    arrangement = pf_cad.arrange(survey, seed=seed, **options)
    found = arrangement.placed(case.survey)
    figures = measure_fragments(found, case.truth, reach)
    return FragmentResult(figures, arrangement.status == "sure", found, case.truth)


def summarise_puzzles(results: Sequence[FragmentResult]) -> dict[str, float]:
    """The number of puzzles, and the mean of each measure."""
    columns = dict(
        zip(FragmentFigures._fields, np.array([each.figures for each in results]).T, strict=True)
    )
    solved = columns["pieces_right"] == 1
    sure = np.array([each.sure for each in results])
    columns = {"solved": solved, **columns, "sure": sure, "sure_and_wrong": sure & ~solved}
    return {"puzzles": len(results)} | {k: round(float(v.mean()), 3) for k, v in columns.items()}
