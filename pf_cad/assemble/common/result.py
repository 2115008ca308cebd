"""From a search's ranked candidates to arrangements, in the same steps for rooms and fragments."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from pf_cad.assemble.common.confidence import Confidence, ConfidenceModel
from pf_cad.assemble.common.problem import Layout
from pf_cad.meetings import find_joints
from pf_cad.model import Arrangement, Move, Note, Placement, Pose, Question, Survey, note_on
from pf_cad.parking import PARKED

Concern = tuple[np.ndarray, str, str]  # the numbers of some pieces, a note's code, and the cause


class Review(ConfidenceModel):
    """The last step of a solver. A subclass gives what is particular to its kind of piece."""

    def conclude(self, count: int) -> list[Arrangement]:
        """The best arrangement with its questions, then others that differ, `count` at most."""
        chosen, *others = self.choose(count)
        best = self._arrangement(chosen, is_best=True)
        best = replace(best, questions=self._questions(chosen, best))
        return [best, *(self._arrangement(number, is_best=False) for number in others)]

    @abstractmethod
    def _finish(self, number: int, confidence: np.ndarray | None) -> tuple[Layout, list[Pose]]:
        """A candidate's layout after its last adjustment, and each piece's pose in the drawing.

        Given the confidence in each body, those with no real evidence for their places are parked.
        """

    @abstractmethod
    def _doubts(self, layout: Layout, confidence: Confidence) -> Iterable[Concern]:
        """Why pieces of the main component need a person's eye."""

    @abstractmethod
    def _questions(self, number: int, arrangement: Arrangement) -> tuple[Question, ...]:
        """What to ask the user in order to settle the arrangement's doubts, best first."""

    def moves(self, number: int, rival: int, ids: Collection[str]) -> tuple[Move, ...]:
        """Where a rival candidate puts those of these pieces that it has elsewhere."""
        problem, layout, agreed = self.problem, self.layouts[rival], self.agreement(number)[rival]
        main, bodies, pieces = problem.main_component(layout), problem.bodies, problem.survey.pieces
        if not (anchors := agreed & main).any():
            return ()
        anchor = int(np.argmax(anchors * bodies.radius / bodies.symmetry**4))
        poses = problem.poses(layout)
        beside = pieces[int(np.argmax(problem.piece_bodies == anchor))]
        return tuple(
            Move(piece.id, beside.id, poses[body].then(poses[anchor].inverse()))
            for piece, body in zip(pieces, problem.piece_bodies.tolist(), strict=True)
            if piece.id in ids and main[body] and not agreed[body]
        )

    def _arrangement(self, number: int, is_best: bool) -> Arrangement:
        problem, pieces = self.problem, self.problem.survey.pieces
        confidence = self.confidence(number)
        # In an alternative every body that differs is unlikely, so there none is parked for that.
        layout, poses = self._finish(number, confidence.bodies if is_best else None)
        main = problem.main_component(layout)
        bodies = np.where(problem.pinned, 1, confidence.bodies * main)
        confidence = confidence._replace(bodies=bodies)
        ids = [piece.id for piece in pieces]
        placements = map(Placement, ids, poses, bodies[problem.piece_bodies].tolist())
        parked = np.flatnonzero(~main[problem.piece_bodies]), "parked", PARKED
        notes = _notes(problem.survey, [parked, *self._doubts(layout, confidence)])
        joints = find_joints(pieces, poses)
        return Arrangement(tuple(placements), joints, tuple(notes), confidence.plan)


def park_components(
    layout: Layout, points: np.ndarray, owners: np.ndarray, turns: dict[int, complex], gap: float
) -> Layout:
    """The layout with some of its components set in a row, to the right of the others.

    `turns` gives those components in order, each with the turn that sets it upright. `points` are
    those of the bodies' outlines as the layout places them, and `owners` are their bodies.
    """
    labels = layout.components[owners]
    previous = points[~np.isin(labels, list(turns))]
    for component, turn in turns.items():
        outline = points[labels == component] * turn
        corner = complex(previous.real.max() + gap, previous.imag.min())
        shift = corner - complex(outline.real.min(), outline.imag.min())
        layout = layout.moved(layout.components == component, turn, shift)
        previous = outline + shift
    return layout


def _notes(survey: Survey, doubts: Iterable[Concern]) -> Iterator[Note]:
    """One note for each cause, which names all the pieces that it concerns."""
    numbers_by_cause: dict[tuple[str, str], list[int]] = {}
    for numbers, code, cause in doubts:
        numbers_by_cause.setdefault((code, cause), []).extend(numbers.tolist())
    for (code, cause), concerned in numbers_by_cause.items():
        if concerned:
            yield note_on([survey.pieces[number] for number in sorted(concerned)], code, cause)
