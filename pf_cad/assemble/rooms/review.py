"""The last step for rooms: choose among the candidates, finish them, and say what is in doubt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.assemble.common.confidence import MAX_MARGIN, MAX_RIVALS, Confidence, Feature
from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.common.result import (
    PARKING_GAP,
    Concern,
    Review,
    park_components,
)
from pf_cad.assemble.rooms.adjust import (
    adjust,
    position_sigmas,
    straighten,
)
from pf_cad.assemble.rooms.config import REVIEW, SEARCH
from pf_cad.assemble.rooms.doubts import close_seconds, flaws
from pf_cad.assemble.rooms.mirrors import mirror_notes
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.questions import questions
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.starts import earlier_layout, unmoved_bodies
from pf_cad.geometry import main_directions, polygon
from pf_cad.model import Arrangement, Pose, Question
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.floor import Floor
from pf_cad.stacking.registration import register

OVERSTATED_TEMPERATURE = 2.5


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
    best, earlier = dict[bytes | int, Candidate](), earlier_layout(scorer)
    for number, each in enumerate(ranked[:MAX_RIVALS]):
        key = number if np.ptp(scorer.door_components(each.mates)) else each.mates.tobytes()
        first = best.setdefault(key, each)
        thicknesses = np.array([first.layout.thickness, each.layout.thickness])
        if first is not each and np.ptp(thicknesses) < SEARCH.other_thickness:
            best[number] = each
        elif earlier and abs(thicknesses - earlier.thickness).argmin():  # it keeps the plan's walls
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

    # Measuring errors alone can put one of two identical rooms well ahead of the other.
    lowest_temperature = 0.9

    def __init__(self, scorer: Scorer, ranked: list[Candidate], polish: bool = True) -> None:
        super().__init__(scorer.puzzle, ranked, scorer.calibration)
        self.scorer, self.puzzle, self.polish = scorer, scorer.puzzle, polish
        clues = scorer.clues.borne_out(*ranked[0][:2]) if scorer.clues else ()
        # Steepened curves overstate margins, and so do numbers: one out of turn shifts a whole row.
        if self.puzzle.setting == "large" or any(clue.name == "numbers" for clue in clues):
            self.lowest_temperature = OVERSTATED_TEMPERATURE
        self._unmoved = np.zeros((len(self.layouts), self.puzzle.size), bool)
        if earlier := earlier_layout(scorer):
            self._unmoved = unmoved_bodies(self.puzzle, earlier, self.layouts)

    def _favourite(self) -> int:
        if not self._unmoved.any():
            return super()._favourite()
        return int(np.argmax(self.scores + REVIEW.stickiness * self._unmoved.sum(1)))

    def _own_features(self, candidate: Candidate, support: np.ndarray) -> list[Feature]:
        scorer, layout, setting = self.scorer, candidate.layout, self.puzzle.setting
        labels = scorer.door_components(candidate.mates)
        on_doors = (labels == np.bincount(labels).argmax()) & (setting != "doorless")
        odds = np.zeros(self.puzzle.size)
        if scorer.reranker:
            odds = np.clip(scorer.reranker.rooms(scorer.evidence(layout)), -5, 5)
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
            layout = _without_strays(self.scorer, self.candidates[number], confidence)
        if self.scorer.clues:
            layout = self.scorer.clues.upright(layout, self.candidates[number].mates)
        held = (self._unmoved[number] & puzzle.main_component(layout)) | puzzle.pinned
        if held.any():
            layout = _held_in_place(puzzle, layout, held)
        if self.polish:
            layout = adjust(self.scorer, straighten(self.scorer, layout, held), held)
        if held.any():  # a dragged room that has snapped before need not move again
            moves = abs(layout.shifts - puzzle.centres)
            moves += abs(layout.turns - puzzle.headings) * puzzle.bodies.radius
            held = held | (puzzle.dragged & (moves < REVIEW.same_place))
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
        return layout
    is_finished = any(piece.group for piece in puzzle.survey.pieces)
    labels = scorer.door_components(candidate.mates)
    if not is_finished:  # a finished plan's entrance is no evidence for a room outside it
        labels = scorer.reached_components(scorer.contacts(layout))
    stray = confidence < (REVIEW.outbuilding_confidence if is_finished else REVIEW.stray_confidence)
    stray &= (np.bincount(labels)[labels] == 1) & ~scorer.constraints.hinted & ~puzzle.dragged
    stray[puzzle.root] = False
    own_components = layout.components.max() + np.cumsum(stray)
    return layout._replace(components=np.where(stray, own_components, layout.components))


def _held_in_place(puzzle: Puzzle, layout: Layout, held: np.ndarray) -> Layout:
    """The layout in the drawing's frame, with the `held` bodies exactly as they are drawn."""
    anchor = puzzle.root if puzzle.root_stays else int(np.argmax(held * puzzle.bodies.radius))
    order = puzzle.bodies.symmetry[anchor]
    turns = puzzle.headings[anchor] / layout.turns[anchor] * 1j ** np.arange(0, 4, 4 // order)
    shifts = (layout.shifts - layout.shifts[anchor]) * turns[:, None] + puzzle.centres[anchor]
    best = abs(shifts - puzzle.centres)[:, held].sum(1).argmin()
    return layout._replace(
        turns=np.where(held, puzzle.headings, layout.turns * turns[best]),
        shifts=np.where(held, puzzle.centres, shifts[best]),
    )


def _body_poses(puzzle: Puzzle, layout: Layout, held: np.ndarray) -> list[Pose]:
    """Each body's pose in the drawing's frame, with the other components parked on the right.

    The plan is squared to the axes, round its root. If any body is `held`, it is in place already.
    """
    main, owners = puzzle.main_component(layout), puzzle.bodies.wall_body
    if not held.any():
        root = puzzle.root if main[puzzle.root] else int(main.argmax())
        turn = _squaring_turn(puzzle, layout, main)
        to_drawn = np.angle(puzzle.headings[root] / layout.turns[root] / turn)
        turn *= 1j ** round(to_drawn / (np.pi / 2))  # the root keeps nearest to its heading
        shift = puzzle.centres[root] - layout.shifts[root] * turn
        layout = layout.moved(main, turn, shift)
    corners = puzzle.bodies.wall_start * layout.turns[owners] + layout.shifts[owners]
    parked = {
        component: _squaring_turn(puzzle, layout, layout.components == component)
        for component in dict.fromkeys(layout.components[~main].tolist())
    }
    layout = park_components(layout, corners, owners, parked, PARKING_GAP)
    poses = puzzle.poses(layout)
    if held.any():
        for body in (*np.flatnonzero(held), *_out_of_the_way(puzzle, layout, poses)):
            poses[body] = Pose()  # exactly, not to within rounding
    return poses


def _squaring_turn(puzzle: Puzzle, layout: Layout, members: np.ndarray) -> complex:
    """The smallest turn that sets the walls of these bodies square to the axes."""
    bodies = puzzle.bodies
    edges = bodies.wall_direction * bodies.wall_length * layout.turns[bodies.wall_body]
    return main_directions(edges[members[bodies.wall_body]], np.zeros(1, int))[0].conjugate()


def _out_of_the_way(puzzle: Puzzle, layout: Layout, poses: list[Pose]) -> list[int]:
    """The bodies that join nothing and, where they were drawn, lie on nothing."""
    pieces, bodies = puzzle.survey.pieces, puzzle.piece_bodies
    drawn = np.array([polygon(piece) for piece in pieces])
    placed = [polygon(piece.moved(poses[body])) for piece, body in zip(pieces, bodies, strict=True)]
    tree = shapely.STRtree([*placed, *drawn])
    piece, other = tree.query(shapely.buffer(drawn, -0.1), "intersects")
    alone = np.bincount(layout.components)[layout.components] == 1
    others = bodies[other % len(drawn)]
    clashing = (bodies[piece] != others) & ((other < len(drawn)) | alone[others])
    return sorted(set(np.flatnonzero(alone).tolist()) - set(bodies[piece[clashing]].tolist()))
