"""The last step for fragments: choose a candidate, place it in the drawing, and give its doubts."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from pf_cad.assemble.common.confidence import QUESTION_TEMPERATURE, Confidence, Feature
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.common.result import Concern, Review, park_components
from pf_cad.assemble.fragments.adjust import adjust, refine_by_icp
from pf_cad.assemble.fragments.config import ADJUST, REVIEW
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.score import ODDS, WEAR, Assembly, Scorer
from pf_cad.geometry import as_complex, fit_rigid, hull_of, polygon, unit
from pf_cad.meetings import find_joints
from pf_cad.model import (
    SURE_CONFIDENCE,
    Answer,
    Arrangement,
    Constraint,
    Placement,
    Pose,
    Question,
    Survey,
    note_on,
)


def conclude(scorer: Scorer, ranked: list[Candidate], count: int = 1) -> list[Arrangement]:
    """The best arrangement of the ranked candidates, and others that differ, `count` at most.

    Pieces that were drawn as one whole are left so, unless there is good evidence for another.
    """
    review = FragmentReview(scorer, ranked)
    arrangements = review.conclude(count)
    best, survey = arrangements[0], scorer.jigsaw.survey
    moves = any(placement.pose != Pose() for placement in best.placements)
    is_sure = best.confidence >= SURE_CONFIDENCE
    has_evidence = is_sure or survey.constraints or survey.starts or survey.pieces[0].picture
    if moves and review.drawn_whole and not has_evidence:
        arrangements.insert(0, _left_as_drawn(survey, best))
    return arrangements[:count]


class FragmentReview(Review):
    """The review of a search for fragments. Where most were drawn in place, that layout wins."""

    def __init__(self, scorer: Scorer, ranked: list[Candidate]) -> None:
        super().__init__(scorer.jigsaw, ranked, scorer.model.calibration)
        self.scorer, self.jigsaw = scorer, scorer.jigsaw
        self.drawn_whole = _is_drawn_whole(self.jigsaw)

    def _favourite(self) -> int:
        if earlier := self.jigsaw.earlier:
            unmoved = np.array([earlier.frame(layout).stayed for layout in self.layouts])
        else:
            unmoved = _unmoved_pieces(self.jigsaw, self.layouts, self.jigsaw.same_place)
        if not unmoved.any():
            return super()._favourite()
        return int(np.argmax(self.scores + REVIEW.stickiness * unmoved.sum(1)))

    def _own_features(self, candidate: Candidate, support: np.ndarray) -> list[Feature]:
        outputs = self.scorer.reranker_outputs(Assembly(candidate.layout, candidate.mates))
        odds = outputs[:, ODDS].clip(-6, 7)
        wear = 100 * max(outputs[:, WEAR].mean(), 0) / self.jigsaw.bodies.area.sum() ** 0.5
        return [odds, odds.mean(), odds.min(), wear, 1]

    def _finish(self, number: int, confidence: np.ndarray | None) -> tuple[Layout, list[Pose]]:
        candidate = self.candidates[number]
        layout = polished(self.scorer, candidate)
        if confidence is not None:
            layout = _without_strays(self.scorer, Assembly(layout, candidate.mates), confidence)
        return layout, piece_poses(self.jigsaw, layout, self.drawn_whole)

    def _doubts(self, layout: Layout, confidence: Confidence) -> Iterator[Concern]:
        unsure = self.jigsaw.main_component(layout) & confidence.unsure
        rivalled = np.array([rival is not None for rival in confidence.rivals])
        close, loose = np.flatnonzero(unsure & rivalled), np.flatnonzero(unsure & ~rivalled)
        yield close, "close-second", "another place fits nearly as well"
        yield loose, "loose-fit", "its edges do not fix its place closely"

    def _questions(self, number: int, arrangement: Arrangement) -> tuple[Question, ...]:
        """For each doubtful piece, the neighbour about which the candidates disagree most."""
        pieces, pairs = self.jigsaw.survey.pieces, self.scorer.matches.pairings.pieces
        weights = np.exp(self.scores / QUESTION_TEMPERATURE)
        chances = np.zeros((len(pieces), len(pieces)))
        for weight, candidate in zip(weights / weights.sum(), self.candidates, strict=True):
            chances[*np.sort(pairs[candidate.mates]).T] += weight
        joined = {(joint.first.piece, joint.second.piece) for joint in arrangement.joints}
        seams = np.sort(pairs[self.candidates[number].mates]).tolist()
        open_doubts, questions = set(arrangement.doubts), []
        for one, other in sorted(seams, key=lambda pair: abs(chances[*pair] - 0.5)):
            ids, chance = (pieces[one].id, pieces[other].id), float(chances[one, other])
            settled = open_doubts & set(ids)
            if settled and ids in joined and chance < SURE_CONFIDENCE:
                is_apart = (
                    [one, other] not in np.sort(pairs[each.mates]).tolist()
                    for each in self.candidates
                )
                rival = next((n for n, apart in enumerate(is_apart) if apart), number)
                answers = (
                    Answer(Constraint("next to", ids), chance),
                    Answer(
                        Constraint("not next to", ids), 1 - chance, self.moves(number, rival, ids)
                    ),
                )
                text = f"Does {pieces[one].label} join {pieces[other].label}?"
                questions.append(Question(tuple(sorted(settled)), text, answers))
                open_doubts -= settled
        return tuple(questions)


def polished(scorer: Scorer, candidate: Candidate) -> Layout:
    """A candidate's layout after its last adjustment.

    Worn pieces have shrunk, so they are set apart by as much as the reranker thinks they lost.
    """
    jigsaw, layout = scorer.jigsaw, candidate.layout
    seams = scorer.matches.pairings.where(candidate.mates)
    outputs = scorer.reranker_outputs(Assembly(layout, candidate.mates))
    wear = max(float(outputs[jigsaw.main_component(layout), WEAR].mean()), 0.0)
    if jigsaw.setting == "straight":  # pieces that fit exactly have lost nothing
        residuals = abs(seams.residuals(layout.turns, layout.shifts)[0])
        wear = min(wear, 4 * float(np.median(residuals))) if residuals.size else 0.0
    layout = adjust(jigsaw, layout._replace(thickness=2 * wear), seams, wear, ADJUST.final_steps)
    return refine_by_icp(jigsaw, layout, seams, wear) if jigsaw.setting == "curved" else layout


def piece_poses(jigsaw: Jigsaw, layout: Layout, drawn_whole: bool = False) -> list[Pose]:
    """Each piece's pose in the drawing's frame, with the other components parked on the right.

    Pieces that are pinned, or were drawn in their places, stay. If there are none, the largest
    stays about where it was drawn. With `drawn_whole`, a piece need only be near its place.
    """
    main, owners = jigsaw.main_component(layout), jigsaw.point_pieces
    is_finished = drawn_whole or any(piece.earlier for piece in jigsaw.survey.pieces)
    limit = jigsaw.same_place if is_finished else REVIEW.in_place
    held = _unmoved_pieces(jigsaw, [layout], limit)[0] | jigsaw.pinned
    points = jigsaw.placed_points(layout)
    if jigsaw.earlier:
        turn, shift, stayed, _ = jigsaw.earlier.frame(layout)
        held = stayed & jigsaw.earlier.is_drawn
    elif held.any():
        drawn = jigsaw.bodies.points + jigsaw.centres[owners]
        turn, shift = fit_rigid(points[held[owners]], drawn[held[owners]])
    else:
        root = int(np.argmax(jigsaw.bodies.area * main))
        turn = _squaring_turn(points[main[owners]], layout.turns[root].conjugate())
        shift = jigsaw.centres[root] - layout.shifts[root] * turn
    layout = layout.moved(main, turn, shift)
    parked = {
        component: layout.turns[layout.components == component][0].conjugate()
        for component in np.unique(layout.components[~main]).tolist()
    }
    points = jigsaw.placed_points(layout)
    layout = park_components(layout, points, owners, parked, REVIEW.parking_gap)
    poses = jigsaw.poses(layout)
    return [Pose() if stays else pose for stays, pose in zip(held, poses, strict=True)]


def _without_strays(scorer: Scorer, assembly: Assembly, confidence: np.ndarray) -> Layout:
    """The layout with its unlikely pieces parked, if the others are settled.

    Anything fits somewhere against a finished whole, which is no evidence that it belongs there.
    """
    jigsaw, layout = scorer.jigsaw, assembly.layout
    hinted = (scorer.matches.hints > 0).any(1) | (
        jigsaw.earlier.dragged if jigsaw.earlier else False
    )
    stray = (confidence < REVIEW.stray_confidence) & ~jigsaw.pinned & ~hinted
    if (~stray).sum() < 3 or np.median(confidence[~stray]) < REVIEW.settled_confidence:
        return layout
    pairs = scorer.matches.pairings.pieces[assembly.seams]
    labels = layout.components.max() + 1 + jigsaw.connected_components(pairs[stray[pairs].all(1)])
    return layout._replace(components=np.where(stray, labels, layout.components))


def _unmoved_pieces(jigsaw: Jigsaw, layouts: list[Layout], limit: float) -> np.ndarray:
    """Which pieces each layout places as they were drawn, if most, as (layouts, pieces)."""
    drawn = jigsaw.as_drawn(np.ones(jigsaw.size, bool))
    agreed = LayoutSet(jigsaw, [drawn, *layouts]).agreement(0, limit)[1:]
    return agreed & (agreed.sum(1, keepdims=True) > jigsaw.size / 2)


def _is_drawn_whole(jigsaw: Jigsaw) -> bool:
    """Whether the pieces were drawn as one whole, and not merely close to each other."""
    pieces = jigsaw.survey.pieces
    numbers, seams = {piece.id: number for number, piece in enumerate(pieces)}, find_joints(pieces)
    length = sum(math.dist(seam.first.start, seam.first.end) for seam in seams)
    if 2 * length / jigsaw.length_scale < REVIEW.joined_share * jigsaw.bodies.perimeter.sum():
        return False
    pairs = np.array([(numbers[s.first.piece], numbers[s.second.piece]) for s in seams], int)
    if np.ptp(jigsaw.connected_components(pairs)):
        return False
    shapes = [polygon(piece) for piece in pieces]
    return shapely.union_all(shapes).area > 0.95 * shapely.area(shapes).sum()


def _left_as_drawn(survey: Survey, best: Arrangement) -> Arrangement:
    """The arrangement that moves nothing, and doubts the pieces that the best one would move.

    Whoever put them together could see more than their outlines, so a guess must not undo it.
    """
    placements = [
        each if each.pose == Pose() else Placement(each.piece, Pose(), 0.0)
        for each in best.placements
    ]
    doubted = [survey.piece(each.piece) for each in placements if each.confidence < SURE_CONFIDENCE]
    note = note_on(doubted, "unconfirmed", "left as it was drawn, which its edges do not confirm")
    return Arrangement(tuple(placements), find_joints(survey.pieces), (note,))


def _squaring_turn(points: np.ndarray, wanted: complex) -> complex:
    """The wanted turn or, for a whole that is a rectangle, the nearest that sets it square."""
    hull = hull_of(points * wanted)
    rectangle = shapely.oriented_envelope(hull)
    if hull.area < REVIEW.rectangular_share * rectangle.area:
        return wanted
    side = unit(np.diff(as_complex(shapely.get_coordinates(rectangle))))[0]
    return wanted * np.exp(-0.25j * np.angle(side**4))
