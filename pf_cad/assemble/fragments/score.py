"""Scoring whole layouts of fragments, in log-odds: a plain sum, and a judge's correction to it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.fragments.adjust import adjust
from pf_cad.assemble.fragments.beam import TASTES, Build
from pf_cad.assemble.fragments.distance_fields import REACH, DistanceFields, gap_at
from pf_cad.assemble.fragments.matching import HINT_WORTH, Matches, find_pairings
from pf_cad.assemble.fragments.moves import find_closers
from pf_cad.assemble.fragments.problem import Contours, Jigsaw
from pf_cad.assemble.fragments.weights import ScoreModel, apply, load_score_models
from pf_cad.geometry import as_complex, hull_of, unit
from pf_cad.geometry.contours import TOUCHING

PARKING_COST = 9.0  # log-odds; a doubtful place, marked as such, helps more than none
GAP_BINS = np.array([-0.3, -0.15, -0.06, -0.02, 0.02, 0.06, 0.15, 0.3, REACH - 0.02])
RIM_BINS = np.array([0.02, 0.08, 0.25, 0.6])  # from the hull of the whole, or its rectangle
CONTEXT = 6  # the last features of a pairing, which speak of the whole puzzle
SCORE, ODDS, WEAR = range(3)  # the judge's outputs


class Evidence(NamedTuple):
    features: np.ndarray  # (pieces on the main island, features)
    plain: float  # by shape
    besides: float  # from colours, hints and parking, which the judge has no say in


class Scorer:
    def __init__(self, jigsaw: Jigsaw, matches: Matches, score_model: ScoreModel) -> None:
        self.jigsaw, self.matches, self.score_model = jigsaw, matches, score_model
        self.taste, self._owners = TASTES[jigsaw.setting], jigsaw.point_pieces
        self._steps = (jigsaw.bodies.perimeter / np.diff(jigsaw.bodies.first))[self._owners]
        self._corners = jigsaw.corners
        self._context = matches.pairings.features[:, -CONTEXT:][:1].sum(0)

    def settled(self, build: Build) -> Build:
        """Adjusted, with any further seams that then close."""
        layout, seams = self._adjusted(build), build.seams
        if len(more := self.seams_in(layout, seams)):
            seams = np.r_[seams, more]
            layout = self._adjusted(Build(layout, seams))
        return Build(layout, seams)

    def seams_in(self, layout: Layout, known: np.ndarray) -> np.ndarray:
        found = np.where(layout.components[:, None] == layout.components, -1, -2)
        found[*np.sort(self.matches.pairings.pieces[known]).T] = -2
        find_closers(self.jigsaw.bodies, self.matches.ways, self.taste, *layout[:2], found)
        return found[found >= 0]

    def candidate(self, build: Build) -> Candidate:
        features, plain, besides = self.evidence(build)
        correction = (
            apply(self.score_model.reranker, features)[:, SCORE].sum()
            if self.score_model.reranker
            else 0
        )
        return Candidate(*build, float(plain + correction + besides))

    def opinions(self, build: Build) -> np.ndarray:
        """(pieces, 3) the judge's outputs, which are 0 off the main island."""
        opinions = np.zeros((self.jigsaw.size, 3))
        if self.score_model.reranker:
            main = self.jigsaw.main_component(build.layout)
            opinions[main] = apply(self.score_model.reranker, self.evidence(build).features)
        return opinions

    def evidence(self, build: Build) -> Evidence:
        jigsaw, (layout, seams), taste = self.jigsaw, build, self.taste
        contours, main = jigsaw.bodies, jigsaw.main_component(layout)
        gaps = np.full(len(contours.points), REACH)
        touching = np.zeros((jigsaw.size,) * 2)
        _gaps(contours, jigsaw.fields, layout.turns, layout.shifts, main, gaps, touching)
        own, strains = self._of_seams(build)
        outline, fullness = self._of_outline(layout, main, gaps)
        sunk = self._steps / 0.32 * np.maximum(-gaps - taste.forgiven, 0) ** 2
        loops, odds = len(seams) - main.sum() + 1, self.matches.odds[seams]
        loose = np.log(np.sort(strains)[::-1][: max(loops, 0)] * 2 + taste.floor).sum()
        snug = taste.snugness * abs(np.diff(self.matches.pairings.anchors[seams, 0])).sum()
        plain = (
            odds.sum()
            + snug
            + taste.closing * loops
            - taste.sharpness * loose
            - taste.overlap * sunk.sum()
        )
        quartiles = np.sort(np.r_[strains, 1e-4])[len(strains) * np.arange(1, 4) // 4]
        whole = [
            *(*fullness, *self._context, *(np.log(quartiles + 1e-5) / 3 + 2)),
            *(3 * loops / main.sum(), plain / main.sum() / 8, np.log(main.sum())),
        ]
        sizes = np.log(contours.area + 0.02) / 2, np.log(jigsaw.shapes.corner_counts)
        features = np.column_stack(
            [own, self._shares(gaps, GAP_BINS), outline, *sizes, np.tile(whole, (jigsaw.size, 1))]
        )
        besides = self.matches.colours[seams].sum() - PARKING_COST * (layout.component_count - 1)
        besides += HINT_WORTH / 2 * (self.matches.wishes * (touching + touching.T > 0.5)).sum()
        return Evidence(features[main].astype(np.float32), float(plain) / 2, float(besides))

    def _adjusted(self, build: Build) -> Layout:
        seams = self.matches.pairings.where(build.seams)
        wear = self.matches.wear[build.seams]
        return adjust(self.jigsaw, build.layout, seams, wear, 2)

    def _of_seams(self, build: Build) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's features, and each seam's squared misses beyond those that it must have."""
        size, seams = self.jigsaw.size, self.matches.pairings.where(build.seams)
        odds, wear = self.matches.odds[build.seams], self.matches.wear[build.seams]
        misses, parting = seams.misses(*build.layout[:2])
        misses, lengths = abs(misses + parting * wear[:, None]), abs(np.diff(seams.anchors)[..., 0])
        strains = np.maximum((misses**2).sum(1) - np.diff(lengths)[:, 0] ** 2 / 2, 0)
        length, sure = lengths.min(1), np.tanh(odds / 5)
        values = [np.ones(len(odds)), odds.clip(-10, 10) / 4, sure, sure * length / 3, length / 3]
        values += [np.log(strains + 1e-4) / 4 + 1, *(np.log(np.sort(misses) + 0.003).T / 2 + 1)]
        values += [10 * wear, misses.max(1) > 0.3]
        member = (seams.pieces == np.arange(size)[:, None, None]).any(2)
        sums = member @ np.column_stack(values)
        best = np.where(member, odds, -10).max(1, initial=-10)
        covered = 9 * sums[:, 4] / self.jigsaw.bodies.perimeter
        means = sums[:, 1:] / np.maximum(sums[:, :1], 1)
        return np.column_stack([sums / 2, means, best / 4, covered, sums[:, 0] == 1]), strains

    def _of_outline(
        self, layout: Layout, main: np.ndarray, gaps: np.ndarray
    ) -> tuple[np.ndarray, list[float]]:
        """Most wholes are convex, and many are rectangles, so a free rim should lie on one."""
        contours, owners = self.jigsaw.bodies, self.jigsaw.shapes.corner_pieces
        corners = (self._corners * layout.turns[owners] + layout.shifts[owners])[main[owners]]
        hull = hull_of(corners)
        free = np.flatnonzero((gaps > TOUCHING) & main[self._owners])
        places = (
            contours.points[free] * layout.turns[self._owners[free]]
            + layout.shifts[self._owners[free]]
        )
        shares, fullness = [], []
        for shape in (hull, shapely.oriented_envelope(hull)):
            ring = as_complex(shapely.get_coordinates(shape))
            sides, inside = unit(np.diff(ring)).conj(), np.full(len(gaps), np.nan)
            inside[free] = abs(((places[:, None] - ring[:-1]) * sides).imag).min(1)
            shares.append(self._shares(inside, RIM_BINS))
            empty = 1 - contours.area[main].sum() / shape.area
            fullness += [6 * empty, np.log(abs(empty) + 0.004) + 2]
        fullness.append(self._steps[free].sum() / hull.length)
        return np.column_stack(shares), fullness

    def _shares(self, values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """(pieces, bins) the length of rim whose value lies in each bin, or above them all."""
        cells = self._owners * (len(bins) + 1) + np.searchsorted(bins, values)
        lengths = np.bincount(
            cells, self._steps * np.isfinite(values), self.jigsaw.size * (len(bins) + 1)
        )
        return np.log1p(lengths.reshape(self.jigsaw.size, -1))


def scorer_for(
    jigsaw: Jigsaw,
    beliefs: np.ndarray | None,
    is_over: Callable[[], bool],
    score_model: ScoreModel | None = None,
) -> Scorer:
    """`beliefs` are a model's log-probabilities that each edge meets each other, or none."""
    score_model = score_model or load_score_models()[jigsaw.setting]
    return Scorer(
        jigsaw,
        Matches.of(jigsaw, find_pairings(jigsaw, is_over), score_model.pairs, beliefs),
        score_model,
    )


@kernel
def _gaps(
    contours: Contours,
    fields: DistanceFields,
    turns: np.ndarray,
    shifts: np.ndarray,
    main: np.ndarray,
    gaps: np.ndarray,
    touching: np.ndarray,
) -> None:
    """From each point to the nearest other piece, and the length of rim that lies along each."""
    for piece in range(len(turns)):
        step = contours.perimeter[piece] / (contours.first[piece + 1] - contours.first[piece])
        for other in range(len(turns)):
            apart = shifts[piece] - shifts[other]
            reach = contours.radius[piece] + contours.radius[other] + REACH
            if other == piece or not (main[piece] and main[other]) or abs(apart) > reach:
                continue
            turn, shift = turns[piece] * turns[other].conjugate(), apart * turns[other].conjugate()
            for point in range(contours.first[piece], contours.first[piece + 1]):
                gap, slope = gap_at(fields, other, contours.points[point] * turn + shift)
                opposed = (contours.normals[point] * turn * slope.conjugate()).real < -0.7
                if gap < 0 or opposed:
                    gaps[point] = min(gaps[point], gap)
                    touching[piece, other] += step * (gap < TOUCHING)
