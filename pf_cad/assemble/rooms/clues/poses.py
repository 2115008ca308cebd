"""The clues in how the rooms lie: their headings, their rough places, and a user's drags."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, i0e, logit

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.frames import DRAG_SIGMA
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.doors import PairClue
from pf_cad.assemble.rooms.clues.hypothesis import FORCED, Clue, Guidance, PairGains
from pf_cad.assemble.rooms.clues.kernels import (
    PoseGuide,
    fit_heading,
    fit_places,
)
from pf_cad.assemble.rooms.config import CLUES, CONTACTS, DRAGS
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.geometry.packed import facing_openings, shapes_of
from pf_cad.geometry.records import guessed_spread

KEPT_JOINTS = "kept joints"


def pose_clues(puzzle: Puzzle) -> Iterator[Clue]:
    """The clues in how the rooms lie. In an earlier output, that is only pfcad's own guess."""
    pieces = puzzle.survey.pieces
    if not any(piece.earlier for piece in pieces):
        yield (headings := HeadingClue.of(puzzle))
        if puzzle.size > 2 and len({piece.source for piece in pieces}) == 1:
            upright = expit(headings.prior)
            chance = upright * CLUES.sketch_if_upright + (1 - upright) * CLUES.sketch_otherwise
            yield PlaceClue.of(puzzle, logit(chance))
    if puzzle.earlier and puzzle.earlier.dragged.any():
        yield DragClue("drags", FORCED, puzzle.earlier)
    if puzzle.earlier and puzzle.is_resumed:
        yield kept_joints(puzzle, puzzle.earlier)


@dataclass(eq=False)
class HeadingClue(Clue):
    """All rooms were drawn the same way up, by eye or by compass, but for a few slips."""

    puzzle: Puzzle
    least_cosine: float

    @classmethod
    def of(cls, puzzle: Puzzle) -> "HeadingClue":
        """The clue, with a prior from how nearly the drawn walls all run square to each other.

        Rooms that were squared to the axes at any quarter turn look the same as upright ones.
        """
        sigmas = np.radians(CLUES.heading_sigmas)
        concentrations = 1 / (4 * sigmas[:, None, None]) ** 2  # von Mises, of four times the angle
        fourths = 4 * np.angle(puzzle.headings)
        cosines = np.cos(fourths - np.linspace(0, 2 * np.pi, 180, endpoint=False)[:, None])
        densities = np.exp(concentrations * (cosines - 1)) / i0e(concentrations)
        likelihoods = np.log(CLUES.skewed_share + (1 - CLUES.skewed_share) * densities).sum(-1)
        evidence = np.logaddexp.reduce(likelihoods, -1) - np.log(len(cosines))
        if_true = evidence + np.log(CLUES.heading_priors)
        if_false = np.logaddexp(np.log(CLUES.scattered), np.log(CLUES.squared) + evidence[0])
        tolerance = 3 * sigmas[if_true.argmax()] + np.radians(CLUES.heading_slack)
        return cls(
            "headings",
            np.logaddexp.reduce(if_true) - if_false,
            puzzle,
            np.cos(min(tolerance, np.pi / 4)),
        )

    def freedom(self, puzzle: Puzzle) -> float:
        """A symmetric body counts for less, since it has fewer headings to choose from."""
        return float(np.log(4 / puzzle.bodies.symmetry).sum() / np.log(4))

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """Each connected component has a common turn of its own."""
        return sum(self._fit(layout, members)[0] for members in _components(layout, 2))

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """Each body is led to the turn that most of the reference's have."""
        common = self._fit(reference, np.flatnonzero(self.puzzle.main_component(reference)))[1]
        turns = common * self.puzzle.headings
        poses = guidance.poses._replace(turns=turns, heading_cosine=float(self.least_cosine))
        return guidance._replace(poses=poses)

    def _fit(self, layout: Layout, members: np.ndarray) -> tuple[float, complex]:
        turns = layout.turns / self.puzzle.headings
        return fit_heading(turns, self.puzzle.bodies.symmetry, members, self.least_cosine)


@dataclass(eq=False)
class PlaceClue(Clue):
    """The drawing is a sketch: the plan, perhaps pulled apart, with an error in each place."""

    puzzle: Puzzle
    drawn: np.ndarray
    looseness: np.ndarray  # how much more than usual each may be out, as a variance
    if_false: np.ndarray  # the log-density of each drawn place, under a Gaussian fitted to them all

    @classmethod
    def of(cls, puzzle: Puzzle, prior: float) -> "PlaceClue":
        """The clue of a puzzle whose rooms were drawn in one file."""
        drawn = puzzle.centres - puzzle.centres.mean()
        points = np.array([drawn.real, drawn.imag])
        covariance = np.cov(points) + np.eye(2) * CLUES.place_sigma**2
        distances = (points * np.linalg.solve(covariance, points)).sum(0)
        if_false = -distances / 2 - np.log(2 * np.pi * np.linalg.det(covariance) ** 0.5)
        radius = puzzle.bodies.radius
        looseness = 1 + (radius / CLUES.large_radius) ** 2 + (CLUES.small_radius / radius) ** 2
        return cls("places", prior, puzzle, drawn, looseness, if_false)

    def freedom(self, puzzle: Puzzle) -> float:
        """Two bodies only fix the similarity, and the ratio of the others is weighted down."""
        return CLUES.place_weight * (puzzle.size - 2)

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """The similarity that is fitted to each component uses up two of its places."""
        total = 0.0
        for members in _components(layout, 3):
            log_likelihood, factor, _ = self._fit(layout, members)
            if abs(factor) > CLUES.least_scale:
                total += (log_likelihood - self.if_false[members].sum()) * (1 - 2 / len(members))
        return CLUES.place_weight * total

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """Each body is led to its drawn place, under the similarity that suits the reference."""
        members = np.flatnonzero(self.puzzle.main_component(reference))
        if len(members) < 3:
            return guidance
        _, factor, variance = self._fit(reference, members)
        factor = max(abs(factor), CLUES.least_scale) * np.exp(1j * np.angle(factor))
        variance = max(variance / abs(factor) ** 2, CLUES.guide_sigma**2)
        turns = guidance.poses.turns
        if len(turns):  # symmetric rooms leave the common turn open, and the sketch settles it
            apart = np.angle(factor * turns[0] / self.puzzle.headings[0])
            turns = turns / 1j ** round(apart / (np.pi / 2))
        poses = guidance.poses._replace(
            turns=turns, places=self.drawn / factor, variances=variance * self.looseness
        )
        return guidance._replace(poses=poses)

    def guessed_scale(self) -> float:
        """How far the sketch is pulled apart, if each room touched its nearest neighbours."""
        areas = np.bincount(self.puzzle.piece_bodies, self.puzzle.shapes.areas)
        return float(guessed_spread(self.drawn, areas))

    def _fit(self, layout: Layout, members: np.ndarray) -> tuple[float, complex, float]:
        scratch = np.empty(len(self.drawn))
        return fit_places(layout.shifts, self.drawn, self.looseness, members, scratch)


@dataclass(eq=False)
class DragClue(Clue):
    """The user dragged some rooms of an earlier plan to about where they belong."""

    earlier: EarlierPlan

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """Nothing if each dragged room is where it was put, and less the further it is."""
        return -self.earlier.drag_cost(layout, CONTACTS.smallest_building)

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """Each dragged body is led to where it was put. The others are free."""
        wanted, (turn, shift, _, _) = self.earlier.wanted, self.earlier.frame(reference)
        turns, places = wanted.turns / turn, (wanted.shifts - shift) / turn
        variances = np.where(self.earlier.dragged, DRAG_SIGMA**2, np.inf)
        poses = PoseGuide(turns, np.cos(np.pi / 4), places, variances, CLUES.drag_reward)
        return guidance._replace(poses=poses)


def kept_joints(puzzle: Puzzle, earlier: EarlierPlan) -> PairClue:
    """The doors that met in the earlier plan still do, the more so if it was sure of both rooms.

    That plan sums up a long search, which a short one should not undo. A wing that moves as a whole
    keeps all its joints but one.
    """
    placed = puzzle.pieces_in(earlier.start)
    meets = facing_openings(shapes_of(placed), DRAGS.joint_slack)[puzzle.openings, None]
    owners = puzzle.opening_bodies
    trust = (earlier.steady * (DRAGS.least_trust + earlier.confidence))[owners]
    gains = DRAGS.kept_joint * (meets == puzzle.openings) * np.minimum(trust, trust[:, None])
    return PairClue(KEPT_JOINTS, FORCED, PairGains(gains / 2))


def _components(layout: Layout, fewest: int) -> Iterator[np.ndarray]:
    """The members of each connected component that has at least so many."""
    for label in np.flatnonzero(np.bincount(layout.components) >= fewest):
        yield np.flatnonzero(layout.components == label)
