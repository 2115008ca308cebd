"""The signs of confidence that are particular to rooms."""

import numpy as np

from pf_cad.assemble.common.confidence import ConfidenceModel, Sign
from pf_cad.assemble.common.problem import Candidate
from pf_cad.assemble.rooms.adjust import spreads
from pf_cad.assemble.rooms.earlier import STICKINESS, earlier_layout, staying
from pf_cad.assemble.rooms.score import Scorer


class RoomConfidence(ConfidenceModel):
    def __init__(self, scorer: Scorer, ranked: list[Candidate]) -> None:
        super().__init__(scorer.puzzle, ranked, scorer.calibration)
        self.scorer, layouts = scorer, [each.layout for each in self.candidates]
        self.staying = np.zeros((len(layouts), scorer.puzzle.size), bool)
        if earlier := earlier_layout(scorer):
            self.staying = staying(scorer.puzzle, earlier, layouts)

    def _favourite(self) -> int:
        if not self.staying.any():
            return super()._favourite()
        return int(np.argmax(self.scores + STICKINESS * self.staying.sum(1)))

    def _own_signs(self, candidate: Candidate, share: np.ndarray) -> list[Sign]:
        scorer, layout = self.scorer, candidate.layout
        parts, setting = scorer.parts(candidate.mates), scorer.puzzle.setting
        on_doors = (parts == np.bincount(parts).argmax()) * (setting != "doorless")
        opinion = scorer.reranker.rooms(scorer.evidence(layout)) if scorer.reranker else 0 * share
        opinion = np.clip(opinion, -5, 5)
        return [
            *(opinion, opinion.mean()),
            np.log(np.clip(spreads(scorer, layout), 0.04, 0.4) / 0.04),
            *(on_doors, on_doors.mean(), 1),
            *((setting == name) * sign for name in ("doorless", "large") for sign in (1, share)),
        ]
