"""The last step for rooms: choose among the candidates, finish them, and say what is in doubt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.assemble.common.confidence import MAX_MARGIN, MAX_RIVALS, Confidence, Feature
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.common.result import (
    Concern,
    Review,
    park_components,
)
from pf_cad.assemble.rooms.adjust import (
    adjust,
    position_sigmas,
    straighten,
)
from pf_cad.assemble.rooms.config import DRAGS, REVIEW, SEARCH
from pf_cad.assemble.rooms.doubts import close_seconds, flaws
from pf_cad.assemble.rooms.mirrors import mirror_notes
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.questions import questions
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.starts import earlier_thickness
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry import main_directions, polygon
from pf_cad.model import Arrangement, Pose, Question
from pf_cad.parking import PARKING_GAP
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.floor import Floor
from pf_cad.stacking.registration import register


def conclude(
    scorer: Scorer, ranked: list[Candidate], count: int = 1, polish: bool = True
) -> list[Arrangement]:
    """The best arrangement of the ranked candidates, and others that differ, `count` at most.

    Each has poses in the drawing's frame, joints, confidence and notes. Without `polish`, layouts
    are neither adjusted once more nor rid of stray rooms.
    """
    review = RoomReview(
        scorer, _with_support(scorer.puzzle, _without_restatements(scorer, ranked)), polish
    )
    best, *others = review.conclude(count)
    layout, mates, _ = review.candidates[review.choose(1)[0]]
    notes = [*scorer.clues.notes(layout, mates)] if scorer.clues else []
    notes += mirror_notes(scorer, layout) if polish else []
    return [replace(best, notes=(*best.notes, *notes)), *others]


def _without_restatements(scorer: Scorer, ranked: list[Candidate]) -> list[Candidate]:
    """The candidates, less those that join the same doors as a better one across other walls.

    How thick the walls are is a matter of accuracy, and not of where the rooms belong.
    """
    best, earlier = dict[bytes | int, Candidate](), scorer.puzzle.earlier
    usual = earlier_thickness(scorer, earlier) if earlier else 0.0
    for number, each in enumerate(ranked[:MAX_RIVALS]):
        key = number if np.ptp(scorer.door_components(each.mates)) else each.mates.tobytes()
        first = best.setdefault(key, each)
        thicknesses = np.array([first.layout.thickness, each.layout.thickness])
        if first is not each and np.ptp(thicknesses) < SEARCH.other_thickness:
            best[number] = each
        elif earlier and abs(thicknesses - usual).argmin():  # it keeps the plan's walls
            best[key] = each._replace(score=first.score)
    return list(best.values())


def _with_support(puzzle: Puzzle, ranked: list[Candidate]) -> list[Candidate]:
    """The candidates, ranked again by how well each stands on the storey below.

    Only the first few are registered. The others are taken to stand as those usually do.
    """
    if puzzle.below is None:
        return ranked
    close = [
        each
        for each in ranked[: STACKING.supported_layouts]
        if each.score > ranked[0].score - MAX_MARGIN
    ]
    gains = [register(Floor(puzzle.placed(each.layout)), puzzle.below)[0].score for each in close]
    gains += [float(np.quantile(gains, 0.25))] * (len(ranked) - len(gains))
    rescored = (
        each._replace(score=each.score + STACKING.support_weight * gain)
        for each, gain in zip(ranked, gains, strict=True)
    )
    return sorted(rescored, key=lambda each: -each.score)


class RoomReview(Review):
    """The review of a search for rooms. On pfcad's own output, the plan as it is wins ties."""

    lowest_temperature = REVIEW.lowest_temperature

    def __init__(self, scorer: Scorer, ranked: list[Candidate], polish: bool = True) -> None:
        super().__init__(scorer.puzzle, ranked, scorer.calibration)
        self.scorer, self.puzzle, self.polish = scorer, scorer.puzzle, polish
        clues = scorer.clues.borne_out(*ranked[0][:2]) if scorer.clues else ()
        if self.puzzle.setting == "large" or any(clue.name == "numbers" for clue in clues):
            self.lowest_temperature = REVIEW.overstated_temperature
        self._unmoved = np.zeros((len(self.layouts), self.puzzle.size), bool)
        if earlier := self.puzzle.earlier:
            self._unmoved = np.array([earlier.frame(each).stayed for each in self.layouts])
            self._unmoved &= ~earlier.dragged

    def confidence(self, number: int) -> Confidence:
        """The confidence in one candidate. Mending a floor shows too few rivals to end a doubt."""
        found, earlier = super().confidence(number), self.puzzle.earlier
        if not earlier:
            return found
        is_dropped = earlier.dragged & self.puzzle.main_component(self.layouts[number])
        found = found._replace(
            bodies=np.maximum(found.bodies, DRAGS.dropped_confidence * is_dropped)
        )
        if not self.puzzle.is_resumed:
            return found
        most = np.maximum(earlier.confidence * self._unmoved[number], DRAGS.unsearched_confidence)
        most[earlier.dragged | self.scorer.constraints.hinted] = 1
        bodies = np.minimum(found.bodies, most)
        return found._replace(bodies=bodies, plan=min(found.plan, bodies.min()))

    def _favourite(self) -> int:
        if self.puzzle.is_resumed:  # whose scores count the joints that are kept
            return 0
        if not self._unmoved.any():
            return super()._favourite()
        merits = self.scores + REVIEW.stickiness * self._unmoved.sum(1)
        earlier, survey = self.puzzle.earlier, self.puzzle.survey
        if earlier and (survey.starts or any(hint.pose for hint in survey.constraints)):
            merits -= DRAGS.jump_cost * np.array([earlier.jumps(each) for each in self.layouts])
        return int(np.argmax(merits))

    def _own_features(self, candidate: Candidate, support: np.ndarray) -> list[Feature]:
        scorer, layout, setting = self.scorer, candidate.layout, self.puzzle.setting
        labels = scorer.door_components(candidate.mates)
        on_doors = (labels == np.bincount(labels).argmax()) & (setting != "doorless")
        odds = np.clip(scorer.room_odds(layout), -5, 5)
        looseness = np.log(np.clip(position_sigmas(scorer, layout), 0.04, 0.4) / 0.04)
        features: list[Feature] = [odds, odds.mean(), looseness, on_doors, on_doors.mean(), 1]
        for name in ("doorless", "large", "once"):  # each has its own intercept and slope
            features += [1, support] if setting == name else [0, 0]
        clues = scorer.clues.borne_out(layout, candidate.mates) if scorer.clues else ()
        is_sketched = any(clue.name == "places" for clue in clues)
        return features + ([1, support] if is_sketched else [0, 0])

    def _finish(self, number: int, confidence: np.ndarray | None) -> tuple[Layout, list[Pose]]:
        puzzle, layout = self.puzzle, self.layouts[number]
        if self.polish and confidence is not None:
            if puzzle.survey.starts:  # the user has seen these rooms there, and left them
                confidence = np.maximum(confidence, self._unmoved[number])
            layout = _without_strays(self.scorer, self.candidates[number], confidence)
        if self.scorer.clues:
            layout = self.scorer.clues.upright(layout, self.candidates[number].mates)
        held, earlier = puzzle.pinned, puzzle.earlier
        if earlier:
            layout = earlier.aligned(layout)
            held = self._unmoved[number] & earlier.is_drawn & puzzle.main_component(layout)
        elif held.any():
            turn = puzzle.headings[puzzle.root] / layout.turns[puzzle.root]
            shift = puzzle.centres[puzzle.root] - layout.shifts[puzzle.root] * turn
            layout = layout.moved(np.ones(puzzle.size, bool), turn, shift)
        layout = layout._replace(
            turns=np.where(held, puzzle.headings, layout.turns),
            shifts=np.where(held, puzzle.centres, layout.shifts),
        )
        if self.polish:
            layout = adjust(self.scorer, straighten(self.scorer, layout, held), held)
        if earlier and held.any():  # a dragged room that has snapped before need not move again
            moves = abs(layout.shifts - puzzle.centres)
            moves += abs(layout.turns - puzzle.headings) * puzzle.bodies.radius
            held = held | (earlier.dragged & (moves < REVIEW.same_place))
        poses = _body_poses(puzzle, layout, held)
        return layout, [poses[body] for body in puzzle.piece_bodies]

    def _doubts(self, layout: Layout, confidence: Confidence) -> Iterable[Concern]:
        return [*flaws(self.scorer, layout), *close_seconds(self.scorer, layout, confidence)]

    def _questions(self, number: int, arrangement: Arrangement) -> tuple[Question, ...]:
        doubts = arrangement.doubts
        doubted = [piece.id in doubts for piece in self.puzzle.survey.pieces]
        doubted_bodies = np.bincount(self.puzzle.piece_bodies, doubted) > 0
        return questions(self.scorer, self, number, doubted_bodies)


def _without_strays(scorer: Scorer, candidate: Candidate, confidence: np.ndarray) -> Layout:
    """The candidate's layout with each unlikely room parked, if no door or hint holds it.

    Any room fits somewhere against an outer wall, which is no evidence that it belongs there.
    """
    puzzle, layout = scorer.puzzle, candidate.layout
    if puzzle.setting == "doorless" and not puzzle.root_stays:
        confidence = np.ones(puzzle.size)
    is_finished = any(piece.group for piece in puzzle.survey.pieces)
    labels = scorer.door_components(candidate.mates)
    if not is_finished:  # a finished plan's entrance is no evidence for a room outside it
        labels = scorer.reached_components(scorer.contacts(layout))
    stray = confidence < (REVIEW.outbuilding_confidence if is_finished else REVIEW.stray_confidence)
    stray &= (np.bincount(labels)[labels] == 1) & ~scorer.constraints.hinted
    if puzzle.earlier:  # a dragged room stays where it was dropped, and is stray if it meets none
        touching = with_terms(scorer.contacts(layout), Term.TOUCH, Term.FACING, Term.FACING_OUTDOOR)
        is_alone = ~np.isin(np.arange(puzzle.size), puzzle.bodies.wall_body[ends_of(touching)])
        stray = np.where(puzzle.earlier.dragged, is_alone & ~scorer.constraints.hinted, stray)
    stray[puzzle.root] &= bool(puzzle.earlier and puzzle.earlier.dragged[puzzle.root])
    stray &= ~puzzle.pinned
    own_components = layout.components.max() + np.cumsum(stray)
    return layout._replace(components=np.where(stray, own_components, layout.components))


def _body_poses(puzzle: Puzzle, layout: Layout, held: np.ndarray) -> list[Pose]:
    """Each body's pose in the drawing's frame, with the other components parked on the right.

    The plan is squared to the axes, round its root, unless a body is `held` or an earlier plan has
    given it a frame.
    """
    main, owners = puzzle.main_component(layout), puzzle.bodies.wall_body
    if not held.any() and not puzzle.earlier:
        root = puzzle.root if main[puzzle.root] else int(main.argmax())
        turn = _squaring_turn(puzzle, layout, main)
        to_drawn = np.angle(puzzle.headings[root] / layout.turns[root] / turn)
        turn *= 1j ** round(to_drawn / (np.pi / 2))  # the root keeps nearest to its heading
        shift = puzzle.centres[root] - layout.shifts[root] * turn
        layout = layout.moved(main, turn, shift)
    corners = puzzle.bodies.wall_start * layout.turns[owners] + layout.shifts[owners]
    tilt = _squaring_turn(puzzle, layout, main) if held.any() or puzzle.earlier else 1
    parked = {
        component: _squaring_turn(puzzle, layout, layout.components == component) / tilt
        for component in dict.fromkeys(layout.components[~main].tolist())
    }
    layout = park_components(layout, corners, owners, parked, PARKING_GAP)
    poses = puzzle.poses(layout)
    for body in np.flatnonzero(held).tolist():
        poses[body] = Pose()  # exactly, not to within rounding
    for body, pose in _left_lying(puzzle, layout, poses, held).items():
        poses[body] = pose
    return poses


def _squaring_turn(puzzle: Puzzle, layout: Layout, members: np.ndarray) -> complex:
    """The smallest turn that sets the walls of these bodies square to the axes."""
    bodies = puzzle.bodies
    edges = bodies.wall_direction * bodies.wall_length * layout.turns[bodies.wall_body]
    return main_directions(edges[members[bodies.wall_body]], np.zeros(1, int))[0].conjugate()


def _left_lying(
    puzzle: Puzzle, layout: Layout, poses: list[Pose], held: np.ndarray
) -> dict[int, Pose]:
    """The poses of the bodies that join nothing, and can stay where they lay or were dropped."""
    pieces, bodies, earlier = puzzle.survey.pieces, puzzle.piece_bodies, puzzle.earlier
    alone = np.bincount(layout.components)[layout.components] == 1
    alone &= ~puzzle.main_component(layout) & (
        held.any() | (earlier.has_pose if earlier else False)
    )
    if not alone.any():
        return {}
    before = puzzle.poses(earlier.wanted) if earlier else [Pose()] * puzzle.size
    lying, placed = (
        [polygon(piece.moved(each[body])) for piece, body in zip(pieces, bodies, strict=True)]
        for each in (before, poses)
    )
    tree = shapely.STRtree([*placed, *lying])
    piece, other = tree.query(shapely.buffer(lying, -0.1), "intersects")
    others = bodies[other % len(pieces)]
    clashing = (bodies[piece] != others) & ((other < len(pieces)) | alone[others])
    alone[bodies[piece[clashing]]] = False
    if earlier:
        alone |= earlier.dragged & (np.bincount(layout.components)[layout.components] == 1)
    return {body: before[body] for body in np.flatnonzero(alone).tolist()}
