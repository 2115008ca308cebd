"""What one generated jigsaw teaches: which pairings are right, and which layouts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.fragments import Jigsaw, Search
from pf_cad.assemble.fragments.beam import Build
from pf_cad.assemble.fragments.matching import find_pairings, with_beliefs
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Setting
from pf_cad.assemble.fragments.review import FragmentConfidence, polished
from pf_cad.assemble.fragments.score import Scorer
from pf_cad.assemble.fragments.search import NO_SEAMS, connected_parts
from pf_cad.assemble.fragments.weights import Perceptron, apply
from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.hooks import Budget
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.puzzles import generator_for, varied_puzzle
from pf_cad_training.evaluation.fragment_metrics import in_place
from pf_cad_training.tasks.calibration import Trial

RIVALS = 20  # layouts of one contest
RARE_WRONG = 0.025  # the chance of keeping a pairing that is plainly wrong


class Examples(NamedTuple):
    """Pairings. The wrong ones are thinned out, and weigh the more for it."""

    features: np.ndarray
    right: np.ndarray
    weights: np.ndarray
    wear: np.ndarray


class RankingList(NamedTuple):
    """Rival layouts of one jigsaw. The second axis is the pieces."""

    features: np.ndarray
    present: np.ndarray  # on the main island
    right: np.ndarray
    given: np.ndarray  # (layouts,) the score without the judge
    wear: float


@dataclass(frozen=True)
class Example:
    jigsaw: Jigsaw
    truth: Layout
    rng: np.random.Generator

    @classmethod
    def draw(cls, seed: str, setting: Setting) -> "Example":
        rng = generator_for(f"{seed}/scatter")
        case = scattered(varied_puzzle(seed, curved=setting == "curved"), rng)
        jigsaw = Jigsaw.of(case.survey)
        pairs = zip(case.survey.pieces, case.truth, strict=True)
        if jigsaw.setting != setting:  # a crack can run straight
            return cls.draw(f"{seed}+", setting)
        turns, shifts = np.array(
            [fit_rigid(as_complex(a.outline), as_complex(b.outline)) for a, b in pairs]
        ).T
        shifts = jigsaw.centres * turns + shifts / jigsaw.length_scale
        return cls(jigsaw, Layout(turns.copy(), shifts, np.zeros(jigsaw.size, int), 0.0), rng)

    @cached_property
    def pairings(self) -> Pairings:
        return find_pairings(self.jigsaw)

    def examples(self, beliefs: np.ndarray | None, pilot: Perceptron) -> Examples:
        right, wear = self.verdicts(self.pairings)
        features = with_beliefs(self.pairings, beliefs)
        chances = np.full(len(right), 8 * RARE_WRONG)
        if pilot:
            chances = (15 * expit(apply(pilot, features)[:, 0])).clip(RARE_WRONG, 1)
        chances[right > 0] = 1
        kept = self.rng.random(len(right)) < chances
        return Examples(
            features[kept], *(each[kept].astype(np.float32) for each in (right, 1 / chances, wear))
        )

    def verdicts(self, pairings: Pairings) -> tuple[np.ndarray, np.ndarray]:
        """How right each pairing is, from 0 to 1, and the wear that would explain its gap."""
        misses, parting = pairings.misses(*self.truth[:2])
        wear = -(misses * parting.conj()).real.sum(1) / ((abs(parting) ** 2).sum(1) + 1e-9)
        lengths = abs(np.diff(pairings.anchors)[..., 0]).max(1)
        twist = abs(np.diff(misses)[:, 0]) / (lengths + 1e-9)
        if self.jigsaw.setting == "curved":
            left = abs(misses.mean(1) + parting.mean(1) * wear.clip(0, 0.25))
            errors = left + twist * self.jigsaw.bodies.radius[pairings.pieces].min(1)
            return np.interp(errors, [0.2, 0.4], [1, 0]), wear
        apart = abs(misses)
        totals = np.where(twist < 0.9, apart.mean(1), np.inf)
        pairs = np.sort(pairings.pieces) @ [self.jigsaw.size, 1]
        best = np.full(self.jigsaw.size**2, np.inf)
        np.minimum.at(best, pairs, totals)
        usual = 2.5 * np.median(np.sort(best)[: self.jigsaw.size - 1]) + 0.03
        near = (apart.min(1) < min(usual, 0.8)) & (
            apart.max(1) < min(1.5 * usual, 1) + 0.2 * lengths
        )
        return (near & (twist < 0.9) & (totals <= 1.2 * best[pairs] + 0.01)).astype(float), wear

    def contest(self, scorer: Scorer, effort: float) -> RankingList:
        ranked = Search(scorer, self.rng, Budget(effort)).run()
        chosen = np.argsort(np.arange(len(ranked)) * self.rng.lognormal(0, 0.8, len(ranked)))[
            :RIVALS
        ]
        builds = [Build(ranked[number].layout, ranked[number].mates) for number in chosen]
        true, wear = self._true_build(scorer)
        builds += [true] * (true.layout.component_count == 1)
        layouts = [build.layout for build in builds]
        evidence = list(map(scorer.evidence, builds))
        present = np.array([self.jigsaw.main_component(layout) for layout in layouts])
        features = np.zeros((*present.shape, evidence[0].features.shape[1]), np.float32)
        features[present] = np.concatenate([each.features for each in evidence])
        # Straight pieces are pulled tight at this stage, which moves the outer ones.
        limit = 1.3 * self.jigsaw.same_place + 4 * wear * (self.jigsaw.setting == "straight")
        right = distinct_layouts(self.jigsaw, [self.truth, *layouts]).agreement(0, limit)[1:]
        given = np.array([each.plain + each.besides for each in evidence], np.float32)
        return RankingList(features, present, right, given, wear)

    def trial(self, scorer: Scorer) -> Trial:
        field = FragmentConfidence(scorer, Search(scorer, self.rng, Budget()).run())
        (number,) = field.choose(1)
        layout = polished(scorer, field.candidates[number])
        placed, true = (
            [
                self.jigsaw.contour(n) * each.turns[n] + each.shifts[n]
                for n in range(self.jigsaw.size)
            ]
            for each in (layout, self.truth)
        )
        main = self.jigsaw.main_component(layout)
        return Trial(
            field.body_features(number)[main], in_place(placed, true)[main], bool(main.all())
        )

    def _true_build(self, scorer: Scorer) -> tuple[Build, float]:
        """As the search would have it, and the usual wear."""
        pairings = scorer.matches.pairings
        right, wear = self.verdicts(pairings)
        seams = np.flatnonzero(right > 0.5)  # they come best first, for each pair of pieces
        seams = (
            seams[np.unique(np.sort(pairings.pieces[seams]), axis=0, return_index=True)[1]]
            if len(seams)
            else NO_SEAMS
        )
        layout = self.truth._replace(
            components=connected_parts(self.jigsaw.pinned, pairings.pieces[seams])
        )
        usual = float(np.median(wear[seams]).clip(0, 0.3)) if len(seams) else 0.0
        return scorer.settled(Build(layout, seams)), usual
