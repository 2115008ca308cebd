"""From ranked layouts of fragments to arrangements, with confidence, doubts and questions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pf_cad.assemble.common.confidence import ConfidenceModel, Sign, Verdict
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.common.result import PARKED
from pf_cad.assemble.fragments.adjust import adjust, refine
from pf_cad.assemble.fragments.beam import Build
from pf_cad.assemble.fragments.placing import is_together, piece_poses, staying
from pf_cad.assemble.fragments.score import ODDS, WEAR, Scorer
from pf_cad.assemble.fragments.search import connected_parts
from pf_cad.geometry.seams import find_seams
from pf_cad.model import (
    SURE_CONFIDENCE,
    Answer,
    Arrangement,
    Constraint,
    Note,
    Placement,
    Pose,
    Question,
    Survey,
    note_on,
)

STICKINESS = 2.0  # log-odds, for each piece that can stay where it was drawn
STRAY, SETTLED = 0.1, 0.8  # confidences
SOFTNESS = 2.5  # of the scores; a question should also rule out rivals that seem unlikely


class FragmentConfidence(ConfidenceModel):
    def __init__(self, scorer: Scorer, ranked: list[Candidate]) -> None:
        super().__init__(scorer.jigsaw, ranked, scorer.score_model.calibration)
        self.scorer = scorer

    def _favourite(self) -> int:
        jigsaw = self.scorer.jigsaw
        stays = staying(jigsaw, [each.layout for each in self.candidates], jigsaw.same_place).sum(1)
        return (
            int(np.argmax(self.scores + STICKINESS * stays))
            if stays.any()
            else super()._favourite()
        )

    def _own_signs(self, candidate: Candidate, share: np.ndarray) -> list[Sign]:
        jigsaw = self.scorer.jigsaw
        build = Build(candidate.layout, candidate.mates)
        opinions = self.scorer.opinions(build)
        opinion = opinions[:, ODDS].clip(-6, 7)
        wear = 100 * max(opinions[:, WEAR].mean(), 0) / jigsaw.bodies.area.sum() ** 0.5
        return [opinion, opinion.mean(), opinion.min(), wear, 1]


def conclude(scorer: Scorer, ranked: list[Candidate], count: int = 1) -> list[Arrangement]:
    """The best arrangement, and others that really differ, up to `count` in all."""
    field = FragmentConfidence(scorer, ranked)
    jigsaw = scorer.jigsaw
    arrangements = list[Arrangement]()
    pieces, together = jigsaw.survey.pieces, is_together(jigsaw)
    for number in field.choose(count):
        candidate, verdict = field.candidates[number], field.verdict(number)
        layout = polished(scorer, candidate)
        if not arrangements:  # in an alternative, every changed piece is unlikely
            layout = _without_strays(scorer, layout, candidate.mates, verdict)
        main = jigsaw.main_component(layout)
        confidence = np.maximum(verdict.rooms * main, jigsaw.pinned)
        poses = piece_poses(jigsaw, layout, together)
        placements = map(Placement, (piece.id for piece in pieces), poses, confidence.tolist())
        notes = tuple(_doubts(scorer, main, verdict._replace(rooms=confidence)))
        arrangement = Arrangement(tuple(placements), find_seams(pieces, poses), notes, verdict.plan)
        if not arrangements:
            arrangement = replace(arrangement, questions=_questions(field, number, arrangement))
        arrangements.append(arrangement)
    best, survey = arrangements[0], jigsaw.survey
    has_evidence = best.confidence >= SURE_CONFIDENCE or survey.constraints or pieces[0].picture
    if together and not has_evidence and any(each.pose != Pose() for each in best.placements):
        arrangements.insert(0, _left_alone(survey, best))
    return arrangements[:count]


def _left_alone(survey: Survey, best: Arrangement) -> Arrangement:
    """Whoever put them together could see more than their outlines, so a guess must not undo it."""
    placements = [
        each if each.pose == Pose() else Placement(each.piece, Pose(), 0.0)
        for each in best.placements
    ]
    doubted = [survey.piece(each.piece) for each in placements if each.confidence < SURE_CONFIDENCE]
    note = note_on(doubted, "unconfirmed", "left as it was drawn, which its edges do not confirm")
    return Arrangement(tuple(placements), find_seams(survey.pieces), (note,))


def polished(scorer: Scorer, candidate: Candidate) -> Layout:
    """Worn pieces have shrunk, so they are set apart by as much as the judge thinks they lost."""
    jigsaw = scorer.jigsaw
    layout = candidate.layout
    seams = scorer.matches.pairings.where(candidate.mates)
    wears = scorer.opinions(Build(layout, candidate.mates))[jigsaw.main_component(layout), WEAR]
    wear = max(float(wears.mean()), 0.0)
    if jigsaw.setting == "straight":  # pieces that fit exactly have lost nothing
        misses = abs(seams.misses(*layout[:2])[0])
        wear = min(wear, 4 * float(np.median(misses))) if misses.size else 0.0
    layout = adjust(jigsaw, layout._replace(thickness=2 * wear), seams, wear, 5)
    return refine(jigsaw, layout, seams, wear) if jigsaw.setting == "curved" else layout


def _without_strays(scorer: Scorer, layout: Layout, seams: np.ndarray, verdict: Verdict) -> Layout:
    """Anything fits somewhere against a finished whole, which is no evidence that it belongs."""
    jigsaw, pairs = scorer.jigsaw, scorer.matches.pairings.pieces[seams]
    stray = (verdict.rooms < STRAY) & ~jigsaw.pinned & ~(scorer.matches.wishes > 0).any(1)
    if stray.all() or np.median(verdict.rooms[~stray]) < SETTLED or (~stray).sum() < 3:
        return layout
    parts = connected_parts(jigsaw.pinned, pairs[stray[pairs].all(1)])
    return layout._replace(
        components=np.where(stray, layout.components.max() + 1 + parts, layout.components)
    )


def _doubts(scorer: Scorer, main: np.ndarray, verdict: Verdict) -> Iterator[Note]:
    pieces, unsure = scorer.jigsaw.survey.pieces, verdict.rooms < SURE_CONFIDENCE
    if verdict.plan < SURE_CONFIDENCE:  # small doubts can add up
        unsure |= verdict.rooms <= verdict.rooms.min() + 0.005
    rivalled = np.array([rival is not None for rival in verdict.rivals])
    for chosen, code, cause in (
        (~main, "parked", PARKED),
        (main & unsure & rivalled, "close-second", "another place fits nearly as well"),
        (main & unsure & ~rivalled, "loose-fit", "its edges do not fix its place closely"),
    ):
        if chosen.any():
            yield note_on([pieces[number] for number in np.flatnonzero(chosen)], code, cause)


def _questions(
    field: FragmentConfidence, chosen: int, arrangement: Arrangement
) -> tuple[Question, ...]:
    """For each doubtful piece, the neighbour about which the candidates disagree most."""
    pieces, pairs = field.heap.survey.pieces, field.scorer.matches.pairings.pieces
    weights = np.exp(field.scores / SOFTNESS)
    chances = np.zeros((len(pieces),) * 2)
    for weight, candidate in zip(weights / weights.sum(), field.candidates, strict=True):
        chances[*np.sort(pairs[candidate.mates]).T] += weight
    joined = {(joint.first.piece, joint.second.piece) for joint in arrangement.joints}
    seams = np.sort(pairs[field.candidates[chosen].mates]).tolist()
    open_doubts, questions = set(arrangement.doubts), []
    for one, other in sorted(seams, key=lambda pair: abs(chances[*pair] - 0.5)):
        ids = (pieces[one].id, pieces[other].id)
        chance = float(chances[one, other])
        if ids in joined and chance < SURE_CONFIDENCE and (settled := open_doubts & set(ids)):
            answers = (
                Answer(Constraint("next to", ids), chance),
                Answer(Constraint("not next to", ids), 1 - chance),
            )
            text = f"Does {pieces[one].label} join {pieces[other].label}?"
            questions.append(Question(tuple(sorted(settled)), text, answers))
            open_doubts -= settled
    return tuple(questions)
