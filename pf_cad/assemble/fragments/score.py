"""Scoring layouts of fragments, in log-odds: a sum over seams, and a reranker's correction to it.

The constants beside features only bring them near unit size. The perceptrons were fitted to them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.fragments.adjust import adjust
from pf_cad.assemble.fragments.config import (
    ADJUST,
    BEAM_WEIGHTS,
    CONTOURS,
    MATCHING,
    SEARCH,
)
from pf_cad.assemble.fragments.distance_fields import DistanceFields, gap_at
from pf_cad.assemble.fragments.matching import Matches
from pf_cad.assemble.fragments.moves import SKIPPED, UNSEARCHED, SearchContext, find_loop_closures
from pf_cad.assemble.fragments.pairings import GLOBAL_FEATURES
from pf_cad.assemble.fragments.problem import Contours, Jigsaw
from pf_cad.assemble.fragments.weights import ScoreModel, apply, score_models
from pf_cad.geometry import as_complex, hull_of, unit
from pf_cad.geometry.contours import MAX_SEAM_GAP

NO_SEAMS = np.zeros(0, int)
SCORE, ODDS, WEAR = range(3)  # the reranker's outputs for each piece
GAP_BINS = np.array([-0.3, -0.15, -0.06, -0.02, 0.02, 0.06, 0.15, 0.3, CONTOURS.field_reach - 0.02])
BORDER_BINS = np.array([0.02, 0.08, 0.25, 0.6])  # from the hull of the whole, or its rectangle
OPPOSED_COSINE = 0.7  # between the normals of two contours that run along each other
NEIGHBOUR_LENGTH = 0.5  # that two pieces must share, to be next to each other


class Assembly(NamedTuple):
    """A layout, and the seams that hold it together."""

    layout: Layout
    seams: np.ndarray  # rows of `Matches.pairings`


class Evidence(NamedTuple):
    """What a layout is scored by."""

    features: np.ndarray  # (pieces of the main component, features) for the reranker
    shape_score: float
    other_score: float  # from pictures, hints and parking, in which the reranker has no say


class Scorer:
    """The score of one jigsaw's layouts."""

    def __init__(self, jigsaw: Jigsaw, matches: Matches, model: ScoreModel) -> None:
        self.jigsaw, self.matches, self.model = jigsaw, matches, model
        weights, scratch = BEAM_WEIGHTS[jigsaw.setting], np.zeros(jigsaw.size, int)
        contours = jigsaw.bodies
        self.context = SearchContext(contours, jigsaw.fields, matches.directed, weights, scratch)
        self._owners, self._corners = jigsaw.point_pieces, jigsaw.corners
        self._steps = (contours.perimeter / np.diff(contours.first))[self._owners]
        self._global_features = matches.pairings.features[:1, -GLOBAL_FEATURES:].sum(0)

    def adjusted(self, assembly: Assembly) -> Assembly:
        """The assembly after least squares, with any further seams that then close."""
        layout, seams = self._adjusted_layout(assembly), assembly.seams
        if len(more := self.further_seams(layout, seams)):
            seams = np.r_[seams, more]
            layout = self._adjusted_layout(Assembly(layout, seams))
        return Assembly(layout, seams)

    def further_seams(self, layout: Layout, known: np.ndarray) -> np.ndarray:
        """The pairings that fit a layout, between pieces that the known seams do not join."""
        found = np.where(layout.components[:, None] == layout.components, UNSEARCHED, SKIPPED)
        found[*np.sort(self.matches.pairings.pieces[known]).T] = SKIPPED
        find_loop_closures(self.context, layout.turns, layout.shifts, found)
        return found[found >= 0]

    def candidate(self, assembly: Assembly) -> Candidate:
        """The assembly with its full score."""
        features, score, other_score = self.evidence(assembly)
        if self.model.reranker:
            score += apply(self.model.reranker, features)[:, SCORE].sum()
        return Candidate(*assembly, float(score + other_score))

    def reranker_outputs(self, assembly: Assembly) -> np.ndarray:
        """The SCORE, ODDS and WEAR of each piece, which are 0 outside the main component."""
        outputs = np.zeros((self.jigsaw.size, 3))
        if self.model.reranker:
            main = self.jigsaw.main_component(assembly.layout)
            outputs[main] = apply(self.model.reranker, self.evidence(assembly).features)
        return outputs

    def evidence(self, assembly: Assembly) -> Evidence:
        """The reranker's features of an assembly, and the two parts of its score without that."""
        jigsaw, (layout, seams) = self.jigsaw, assembly
        contours, main = jigsaw.bodies, jigsaw.main_component(layout)
        gaps = np.full(len(contours.points), CONTOURS.field_reach)
        touching = np.zeros((jigsaw.size, jigsaw.size))
        _measure_gaps(contours, jigsaw.fields, layout.turns, layout.shifts, main, gaps, touching)
        seam_features, strains = self._seam_features(assembly)
        border_features, fullness = self._border_features(layout, main, gaps)
        loops = len(seams) - main.sum() + 1
        score = self._shape_score(seams, strains, loops, gaps)
        quartiles = np.sort(np.r_[strains, 1e-4])[len(strains) * np.arange(1, 4) // 4]
        of_whole = [*fullness, *self._global_features, *(np.log(quartiles + 1e-5) / 3 + 2)]
        of_whole += [3 * loops / main.sum(), score / main.sum() / 8, np.log(main.sum())]
        columns = [
            seam_features,
            self._histograms(gaps, GAP_BINS),
            border_features,
            np.log(contours.area + 0.02) / 2,
            np.log(jigsaw.shapes.corner_counts),
            np.tile(of_whole, (jigsaw.size, 1)),
        ]
        other = self.matches.picture_odds[seams].sum()
        other -= SEARCH.parking_cost * (layout.component_count - 1)
        neighbours = touching + touching.T > NEIGHBOUR_LENGTH
        other += MATCHING.hint_worth / 2 * (self.matches.hints * neighbours).sum()
        if jigsaw.earlier:
            other -= jigsaw.earlier.drag_cost(layout, smallest_building=jigsaw.size)
        features = np.column_stack(columns)[main].astype(np.float32)
        return Evidence(features, float(score) / 2, float(other))

    def _shape_score(
        self, seams: np.ndarray, strains: np.ndarray, loops: int, gaps: np.ndarray
    ) -> float:
        """The score that the beam would give, but measured on the whole adjusted layout."""
        weights = self.context.weights
        length = abs(np.diff(self.matches.pairings.anchors[seams, 0])).sum()
        closing_strains = np.sort(strains)[::-1][: max(loops, 0)]
        probes = self._steps / (CONTOURS.probe_every * CONTOURS.step)
        penetration = probes * np.maximum(-gaps - weights.overlap_tolerance, 0) ** 2
        return (
            self.matches.odds[seams].sum()
            + weights.length_bonus * length
            + weights.loop_bonus * loops
            - weights.residual_penalty * np.log(closing_strains * 2 + weights.residual_floor).sum()
            - weights.overlap_penalty * penetration.sum()
        )

    def _adjusted_layout(self, assembly: Assembly) -> Layout:
        seams, wear = self.matches.pairings.where(assembly.seams), self.matches.wear[assembly.seams]
        return adjust(self.jigsaw, assembly.layout, seams, wear, ADJUST.search_steps)

    def _seam_features(self, assembly: Assembly) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's features, and each seam's strain: its squared residual beyond its slack."""
        layout, seams = assembly.layout, self.matches.pairings.where(assembly.seams)
        odds = self.matches.odds[assembly.seams] + self.matches.picture_odds[assembly.seams]
        wear = self.matches.wear[assembly.seams]
        residuals, by_wear = seams.residuals(layout.turns, layout.shifts)
        residuals = abs(residuals + by_wear * wear[:, None])
        lengths = abs(np.diff(seams.anchors)[..., 0])
        strains = np.maximum((residuals**2).sum(1) - np.diff(lengths)[:, 0] ** 2 / 2, 0)
        length, sure = lengths.min(1), np.tanh(odds / 5)
        values = [np.ones(len(odds)), odds.clip(-10, 10) / 4, sure, sure * length / 3, length / 3]
        values += [np.log(strains + 1e-4) / 4 + 1, *(np.log(np.sort(residuals) + 0.003).T / 2 + 1)]
        values += [10 * wear, residuals.max(1) > 0.3]
        member = (seams.pieces == np.arange(self.jigsaw.size)[:, None, None]).any(2)
        sums = member @ np.column_stack(values)
        counts, length_sums = sums[:, :1], sums[:, 4]
        best = np.where(member, odds, -10).max(1, initial=-10)
        covered = 9 * length_sums / self.jigsaw.bodies.perimeter
        means = sums[:, 1:] / np.maximum(counts, 1)
        return np.column_stack([sums / 2, means, best / 4, covered, counts == 1]), strains

    def _border_features(
        self, layout: Layout, main: np.ndarray, gaps: np.ndarray
    ) -> tuple[np.ndarray, list[float]]:
        """How near each piece's free contour lies to the border of the whole, and how full that is.

        Most wholes are convex and many are rectangles, so both are tried as the border.
        """
        contours, owners = self.jigsaw.bodies, self.jigsaw.shapes.corner_pieces
        corners = self._corners * layout.turns[owners] + layout.shifts[owners]
        hull = hull_of(corners[main[owners]])
        free = np.flatnonzero((gaps > MAX_SEAM_GAP) & main[self._owners])
        pieces = self._owners[free]
        places = contours.points[free] * layout.turns[pieces] + layout.shifts[pieces]
        histograms, fullness = [], []
        for border in (hull, shapely.oriented_envelope(hull)):
            ring = as_complex(shapely.get_coordinates(border))
            sides, depths = unit(np.diff(ring)).conj(), np.full(len(gaps), np.nan)
            depths[free] = abs(((places[:, None] - ring[:-1]) * sides).imag).min(1)
            histograms.append(self._histograms(depths, BORDER_BINS))
            empty = 1 - contours.area[main].sum() / border.area
            fullness += [6 * empty, np.log(abs(empty) + 0.004) + 2]
        fullness.append(self._steps[free].sum() / hull.length)
        return np.column_stack(histograms), fullness

    def _histograms(self, values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """For each piece, the log length of contour whose value lies in each bin, or above all."""
        size, count = self.jigsaw.size, len(bins) + 1
        cells = self._owners * count + np.searchsorted(bins, values)
        lengths = np.bincount(cells, self._steps * np.isfinite(values), size * count)
        return np.log1p(lengths.reshape(size, count))


def scorer_for(
    jigsaw: Jigsaw,
    beliefs: np.ndarray | None,
    is_over: Callable[[], bool],
    model: ScoreModel | None = None,
) -> Scorer:
    """The scorer of a jigsaw, which first finds and weighs every way for two pieces to meet.

    `beliefs` are a network's log-probabilities that each edge of `Jigsaw.shapes` meets each other,
    or on the diagonal none. The shipped `model`, which is the default, was fitted both with such
    beliefs and without. Pass the scorer on to `Search` and `conclude`; its members are not public.
    """
    model = model or score_models()[jigsaw.setting]
    return Scorer(jigsaw, Matches.of(jigsaw, model.pairs, beliefs, is_over), model)


@kernel
def _measure_gaps(
    contours: Contours,
    fields: DistanceFields,
    turns: np.ndarray,
    shifts: np.ndarray,
    main: np.ndarray,
    gaps: np.ndarray,
    touching: np.ndarray,
) -> None:
    """Fill in each point's gap to the nearest other piece, and the length that each two share."""
    for piece in range(len(turns)):
        step = contours.perimeter[piece] / (contours.first[piece + 1] - contours.first[piece])
        for other in range(len(turns)):
            apart = shifts[piece] - shifts[other]
            reach = contours.radius[piece] + contours.radius[other] + CONTOURS.field_reach
            if other == piece or not (main[piece] and main[other]) or abs(apart) > reach:
                continue
            turn, shift = turns[piece] * turns[other].conjugate(), apart * turns[other].conjugate()
            for point in range(contours.first[piece], contours.first[piece + 1]):
                gap, gradient = gap_at(fields, other, contours.points[point] * turn + shift)
                cosine = (contours.normals[point] * turn * gradient.conjugate()).real
                if gap < 0 or cosine < -OPPOSED_COSINE:
                    gaps[point] = min(gaps[point], gap)
                    if gap < MAX_SEAM_GAP:
                        touching[piece, other] += step
