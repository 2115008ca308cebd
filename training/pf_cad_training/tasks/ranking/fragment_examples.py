"""Jigsaws with known answers, with labels for their pairings of edges and for their layouts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.fragments import Jigsaw, Search
from pf_cad.assemble.fragments.matching import find_pairings, with_beliefs
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Setting
from pf_cad.assemble.fragments.review import FragmentReview, polished
from pf_cad.assemble.fragments.score import NO_SEAMS, Assembly, Scorer
from pf_cad.assemble.fragments.weights import Perceptron, apply
from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.hooks import Budget
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import painted
from pf_cad_training.data.fragments.puzzles import seeded_rng, varied_puzzle
from pf_cad_training.evaluation.fragments import in_place
from pf_cad_training.tasks.ranking.pipeline import Example

# Lengths are in the jigsaw's length scale.
# A wrong pairing is kept with a chance in proportion to how right the pilot perceptron thinks it.
KEPT_WITHOUT_PILOT, KEPT_A_PILOT_CHANCE, LEAST_KEPT = 0.2, 15, 0.025
MOST_WEAR_ON_SEAM, MOST_USUAL_WEAR = 0.25, 0.3
RIGHT_BELOW, WRONG_ABOVE = 0.2, 0.4  # the error of a curved pairing
MOST_TWIST = 0.9  # of a straight pairing that is right; about its angle in radians

MURAL_SHARE = 0.85  # of the painted puzzles
SEARCH_EFFORT = 0.3
CANDIDATES = 20  # in a ranking list, besides the truth
RANK_NOISE = 0.8  # log-normal, on the ranks by which they are chosen


class LabelledPairings(NamedTuple):
    """Pairings of edges. The wrong ones are subsampled, and have importance weights to match."""

    features: np.ndarray
    right: np.ndarray  # from 0 to 1
    weights: np.ndarray
    wear: np.ndarray  # that would explain the gap


class RankingList(NamedTuple):
    """Candidate layouts of one jigsaw, with their features and how right each is."""

    features: np.ndarray  # (candidates, pieces, features)
    present: np.ndarray  # (candidates, pieces) whether it is in the main connected component
    right: np.ndarray  # (candidates, pieces)
    base_scores: np.ndarray  # (candidates,) without the reranker
    wear: float  # the median over the true seams


@dataclass(frozen=True)
class FragmentExample(Example[Scorer]):
    """A generated jigsaw, with any kind of damage."""

    problem: Jigsaw
    rng: np.random.Generator
    truth: Layout

    @classmethod
    def draw(cls, seed: str, setting: Setting, painted_share: float = 0.0) -> "FragmentExample":
        """The jigsaw that a seed gives, with straight or curved breaks, and at times a picture."""
        rng = seeded_rng(f"{seed}/scatter")
        case = scattered(varied_puzzle(seed, curved=setting == "curved"), rng)
        survey = case.survey
        if painted_share and rng.random() < painted_share:
            survey = replace(survey, pieces=painted(case, rng, rng.random() < MURAL_SHARE))
        jigsaw = Jigsaw.of(survey)
        if jigsaw.setting != setting:  # a crack can run straight
            return cls.draw(f"{seed}+", setting, painted_share)
        poses = [
            fit_rigid(as_complex(drawn.outline), as_complex(true.outline))
            for drawn, true in zip(case.survey.pieces, case.truth, strict=True)
        ]
        turns, shifts = np.array(poses).T
        shifts = jigsaw.centres * turns + shifts / jigsaw.length_scale
        return cls(jigsaw, rng, Layout(turns.copy(), shifts, np.zeros(jigsaw.size, int), 0.0))

    @cached_property
    def pairings(self) -> Pairings:
        """Every pairing of edges that the search would consider."""
        return find_pairings(self.problem)

    def solve(self, scorer: Scorer) -> FragmentReview:
        """Search in full, as for a user, and weigh the candidates against each other."""
        return FragmentReview(scorer, Search(scorer, self.rng, Budget()).run())

    def check_answer(self, scorer: Scorer, answer: Candidate) -> tuple[Layout, np.ndarray]:
        """The candidate's refined layout, and which pieces `pfcad evaluate` would count right."""
        layout = polished(scorer, answer)
        return layout, in_place(self._contours(layout), self._contours(self.truth))

    def sample_pairings(self, beliefs: np.ndarray | None, pilot: Perceptron) -> LabelledPairings:
        """All the right pairings, and mostly those wrong ones that would mislead the `pilot`."""
        right, wear = self.label_pairings(self.pairings)
        features = with_beliefs(self.pairings, beliefs)
        chances = np.full(len(right), KEPT_WITHOUT_PILOT)
        if pilot:
            pilot_chances = expit(apply(pilot, features)[:, 0])
            chances = (KEPT_A_PILOT_CHANCE * pilot_chances).clip(LEAST_KEPT, 1)
        chances[right > 0] = 1
        kept = self.rng.random(len(right)) < chances
        columns = (each[kept].astype(np.float32) for each in (right, 1 / chances, wear))
        return LabelledPairings(features[kept], *columns)

    def label_pairings(self, pairings: Pairings) -> tuple[np.ndarray, np.ndarray]:
        """How right each pairing is, from 0 to 1, and the wear that best explains its gap."""
        residuals, jacobian = pairings.residuals(self.truth.turns, self.truth.shifts)
        wear = -(residuals * jacobian.conj()).real.sum(1) / ((abs(jacobian) ** 2).sum(1) + 1e-9)
        lengths = abs(np.diff(pairings.anchors)[..., 0]).max(1)
        twists = abs(np.diff(residuals)[:, 0]) / (lengths + 1e-9)
        if self.problem.setting == "straight":
            return self._are_true_seams(pairings, abs(residuals), lengths, twists), wear
        unexplained = abs(residuals.mean(1) + jacobian.mean(1) * wear.clip(0, MOST_WEAR_ON_SEAM))
        errors = unexplained + twists * self.problem.bodies.radius[pairings.pieces].min(1)
        return np.interp(errors, [RIGHT_BELOW, WRONG_ABOVE], [1, 0]), wear

    def _are_true_seams(
        self, pairings: Pairings, distances: np.ndarray, lengths: np.ndarray, twists: np.ndarray
    ) -> np.ndarray:
        """1 for each straight pairing whose ends lie close, and about the closest of its pieces'.

        What counts as close follows the puzzle's noise, which its closest pairs of pieces show.
        """
        size = self.problem.size
        errors = np.where(twists < MOST_TWIST, distances.mean(1), np.inf)
        pairs = np.sort(pairings.pieces) @ [size, 1]
        least_errors = np.full(size**2, np.inf)
        np.minimum.at(least_errors, pairs, errors)
        tolerance = 2.5 * np.median(np.sort(least_errors)[: size - 1]) + 0.03
        one_end_meets = distances.min(1) < min(tolerance, 0.8)
        both_are_near = distances.max(1) < min(1.5 * tolerance, 1) + 0.2 * lengths
        is_best = (twists < MOST_TWIST) & (errors <= 1.2 * least_errors[pairs] + 0.01)
        return (one_end_meets & both_are_near & is_best).astype(float)

    def ranking_list(self, scorer: Scorer) -> RankingList:
        """Search briefly, and list mostly the best candidates, and the truth if seams join it."""
        jigsaw = self.problem
        ranked = Search(scorer, self.rng, Budget(SEARCH_EFFORT)).run()
        noisy_ranks = np.arange(len(ranked)) * self.rng.lognormal(0, RANK_NOISE, len(ranked))
        chosen = (ranked[number] for number in np.argsort(noisy_ranks)[:CANDIDATES])
        assemblies = [Assembly(candidate.layout, candidate.mates) for candidate in chosen]
        true_assembly, wear = self._true_assembly(scorer)
        if true_assembly.layout.component_count == 1:
            assemblies.append(true_assembly)

        layouts = [assembly.layout for assembly in assemblies]
        evidence = list(map(scorer.evidence, assemblies))
        present = np.array([jigsaw.main_component(layout) for layout in layouts])
        features = np.zeros((*present.shape, evidence[0].features.shape[1]), np.float32)
        features[present] = np.concatenate([each.features for each in evidence])
        tolerance = 1.3 * jigsaw.same_place
        if jigsaw.setting == "straight":  # such pieces are pulled tight, which moves the outer ones
            tolerance += 4 * wear
        right = self.label(layouts, self.truth, tolerance)
        base_scores = np.array(
            [each.shape_score + each.other_score for each in evidence], np.float32
        )
        return RankingList(features, present, right, base_scores, wear)

    def _true_assembly(self, scorer: Scorer) -> tuple[Assembly, float]:
        """The truth as the search would build it from the right pairings, and their median wear."""
        pairings = scorer.matches.pairings
        right, wear = self.label_pairings(pairings)
        seams, usual_wear = NO_SEAMS, 0.0
        if len(found := np.flatnonzero(right > 0.5)):
            # The first pairing of each two pieces is their best.
            _, firsts = np.unique(np.sort(pairings.pieces[found]), axis=0, return_index=True)
            seams = found[firsts]
            usual_wear = float(np.median(wear[seams]).clip(0, MOST_USUAL_WEAR))
        components = self.problem.connected_components(pairings.pieces[seams])
        layout = self.truth._replace(components=components)
        return scorer.adjusted(Assembly(layout, seams)), usual_wear

    def _contours(self, layout: Layout) -> list[np.ndarray]:
        return [
            self.problem.contour(number) * layout.turns[number] + layout.shifts[number]
            for number in range(self.problem.size)
        ]
