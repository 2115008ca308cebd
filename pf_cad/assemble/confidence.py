"""How likely each body of a layout is to be in its place, and the whole plan to be right.

The main sign is the lead over the best rival that puts the body elsewhere. Logistic regressions,
fitted on puzzles with known answers, turn it and other signs into probabilities.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from pf_cad.assemble.adjust import spreads
from pf_cad.assemble.earlier import STICKINESS, earlier_layout, staying
from pf_cad.assemble.likeness import album_of
from pf_cad.assemble.score import Candidate, Scorer

MOST_RIVALS = 400
LONGEST_LEAD = 12.0  # log-odds; a search that found no nearer rival may just have missed it
TEMPERATURE = 1.3  # of the scores, when they are read as probabilities
COLDEST = 0.6  # the same, if they are trusted as far as they could be
SHORTLIST = 16
REALLY_DIFFERENT = 1.0  # metres


class Verdict(NamedTuple):
    rooms: np.ndarray  # (bodies,)
    plan: float
    rivals: list[Candidate | None]  # for each body, the best layout that has it elsewhere


class Field:
    """The plausible candidates of a search, each weighed against the others."""

    def __init__(self, scorer: Scorer, ranked: list[Candidate]) -> None:
        lowest = ranked[0].score - LONGEST_LEAD
        self.scorer, self.candidates = scorer, [c for c in ranked[:MOST_RIVALS] if c.score > lowest]
        layouts, earlier = [each.layout for each in self.candidates], earlier_layout(scorer)
        self.album = album_of(scorer.puzzle, layouts)
        self.staying = np.zeros((len(layouts), scorer.puzzle.size), bool)
        if earlier:
            self.staying = staying(scorer.puzzle, earlier, layouts)
        self.scores = np.array([c.score - ranked[0].score for c in self.candidates])

    def choose(self, count: int) -> list[int]:
        """The layout with most rooms likely right, then the next best that really differ."""
        chances = _softmax(self.scores)

        def worth(number: int) -> float:
            agreed = self.album.agreement(number)
            return float(chances @ (agreed.mean(1) + agreed.all(1) / 4))

        first = max(range(len(chances))[:SHORTLIST], key=worth)
        if self.staying.any():
            first = int(np.argmax(self.scores + STICKINESS * self.staying.sum(1)))
        islands = np.array([len(set(each.layout.islands.tolist())) for each in self.candidates])
        chosen, differs = [first], islands <= islands[first]
        while len(chosen) < count:
            differs &= ~self.album.agreement(chosen[-1], REALLY_DIFFERENT).all(1)
            if not differs.any():
                break
            chosen.append(int(differs.argmax()))
        return chosen

    def verdict(self, number: int) -> Verdict:
        calibration, layout = self.scorer.calibration, self.candidates[number].layout
        rooms = np.minimum(expit(self.room_signs(number) @ calibration.room), self._ceiling(number))
        rooms = np.where(self.scorer.puzzle.main_island(layout), rooms, 0)
        plan = min(expit(plan_signs(rooms) @ calibration.plan), rooms.min())
        differing = (np.flatnonzero(~each) for each in self.album.agreement(number).T)
        return Verdict(
            rooms, float(plan), [self.candidates[d[0]] if len(d) else None for d in differing]
        )

    def _ceiling(self, number: int) -> np.ndarray:
        """However good the other signs, of two places that score alike only one can be right."""
        agreed = self.album.agreement(number)
        lead = self.scores[number] - np.where(agreed, -np.inf, self.scores[:, None]).max(0)
        return np.minimum(
            expit(np.maximum(lead, 0) / COLDEST), _softmax(self.scores, COLDEST) @ agreed
        )

    def room_signs(self, number: int) -> np.ndarray:
        """(bodies, signs)"""
        scorer, candidate = self.scorer, self.candidates[number]
        agreed, own = self.album.agreement(number), self.scores[number]
        lead = own - np.where(agreed, -np.inf, self.scores[:, None]).max(0)
        lead = np.minimum(lead, LONGEST_LEAD) / TEMPERATURE
        share = logit(np.clip(_softmax(self.scores) @ agreed, 0.01, 0.995))
        parts, setting = scorer.parts(candidate.mates), scorer.puzzle.setting
        on_doors = (parts == np.bincount(parts).argmax()) * (setting != "doorless")
        opinion = (
            scorer.judge.rooms(scorer.evidence(candidate.layout)) if scorer.judge else 0 * lead
        )
        opinion = np.clip(opinion, -5, 5)
        signs = [
            *(lead, np.minimum(lead, 3), share, expit(lead).mean(), opinion, opinion.mean()),
            np.log(np.clip(spreads(scorer, candidate.layout), 0.04, 0.4) / 0.04),
            *(on_doors, on_doors.mean(), 1),
            *((setting == name) * sign for name in ("doorless", "large") for sign in (1, share)),
        ]
        return np.stack(np.broadcast_arrays(*signs), 1).astype(float)


def plan_signs(rooms: np.ndarray) -> np.ndarray:
    """Errors come in sets, so the chance lies between the rooms' product and their least."""
    return np.r_[logit(np.clip([rooms.prod(), rooms.min()], 1e-3, 1 - 1e-4)), 1]


def _softmax(scores: np.ndarray, temperature: float = TEMPERATURE) -> np.ndarray:
    weights = np.exp((scores - scores.max()) / temperature)
    return weights / weights.sum()
