"""Clues: what a survey gives away beyond its shapes, each as a hypothesis that the job tests.

A clue has prior odds, and for each layout a likelihood ratio: how much likelier the survey is if
the clue holds than if it is meaningless. A layout scores log(1 + odds * ratio), the marginal over
both. So a true clue favours the layouts that agree with it, and a false one leaves all alike.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, i0e, logit, logsumexp

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clue_kernels import (
    GIVEN_UP,
    NO_ORDER,
    NO_POSES,
    DoorOrder,
    PoseGuide,
    fit_heading,
    fit_places,
    order_log_ratio,
)
from pf_cad.assemble.rooms.config import CLUES
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.geometry.packed import WINDOW
from pf_cad.model import Note, Opening

IN_WORDS = {
    "headings": "the rooms are drawn the same way up",
    "places": "the rooms lie roughly in their places",
    "drags": "the rooms that were moved by hand lie roughly in their places",
    "numbers": "the rooms' numbers follow the order of their doors",
    "marks": "a door has the same number on both sides",
    "flats": "the rooms' names say which flat they are in",
    "swings": "a door swings into one of its rooms and out of the other",
    "hinges": "a door has its hinge at the same jamb on both sides",
    "reveals": "a door's reveal is equally deep on both sides",
}
FORCED = 1e3  # prior log-odds that no evidence outweighs

_FLAT = re.compile(r"(\w+\W+(?:\d+\w?|[a-z]))\W+[^\W\d]")  # "flat 2" in "flat 2 kitchen"
_NUMBER = re.compile(r"\d+")


class Guidance(NamedTuple):
    """What one beam takes for true."""

    poses: PoseGuide = NO_POSES
    order: DoorOrder = NO_ORDER
    pairs: tuple["PairClue", ...] = ()


@dataclass(eq=False)
class Clue(ABC):
    """One hypothesis about a survey."""

    name: str  # a key of IN_WORDS
    prior: float  # the log-odds that it holds, before any layout is known

    @abstractmethod
    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """The log-likelihood ratio of the survey under this layout, if the clue holds or not."""

    @abstractmethod
    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """The guidance with this clue added, for a beam in the frame of the reference layout."""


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
        evidence = logsumexp(likelihoods, -1, b=1 / len(cosines))
        if_true = evidence + np.log(CLUES.heading_priors)
        if_false = np.logaddexp(np.log(CLUES.scattered), np.log(CLUES.squared) + evidence[0])
        tolerance = 3 * sigmas[if_true.argmax()] + np.radians(CLUES.heading_slack)
        return cls(
            "headings", logsumexp(if_true) - if_false, puzzle, np.cos(min(tolerance, np.pi / 4))
        )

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
        poses = guidance.poses._replace(
            places=self.drawn / factor, variances=variance * self.looseness
        )
        return guidance._replace(poses=poses)

    def guessed_scale(self) -> float:
        """How far the sketch is pulled apart, if each room touched its nearest neighbours."""
        widths = np.bincount(self.puzzle.piece_bodies, self.puzzle.shapes.areas) ** 0.5
        ratios = abs(self.drawn[:, None] - self.drawn) / ((widths[:, None] + widths) / 2)
        return max(float(np.median(np.sort(ratios, 1)[:, 1:3])), 1.0)

    def _fit(self, layout: Layout, members: np.ndarray) -> tuple[float, complex, float]:
        scratch = np.empty(len(self.drawn))
        return fit_places(layout.shifts, self.drawn, self.looseness, members, scratch)


@dataclass(eq=False)
class DragClue(Clue):
    """The user dragged some rooms of an earlier output to about where they belong.

    The other rooms lie only where pfcad guessed, so they give the frame and no evidence.
    """

    puzzle: Puzzle
    dragged: np.ndarray

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """Nothing if each dragged room is where it was put, and less the further it is."""
        turns, places = self._targets(layout)
        costs = abs(layout.shifts - places) ** 2 / (2 * CLUES.drag_sigma**2)
        orders = self.puzzle.bodies.symmetry
        angles = abs(np.angle((layout.turns / turns) ** orders)) / orders
        costs[angles > np.radians(CLUES.drag_angle)] = np.inf
        joined = self.dragged & self.puzzle.main_component(layout)  # the others stay where they are
        return -float(np.minimum(costs[joined], CLUES.max_drag_cost).sum())

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """Each dragged body is led to where it was put, and every body to its present turn."""
        turns, places = self._targets(reference)
        variances = np.where(self.dragged, CLUES.drag_sigma**2, np.inf)
        return guidance._replace(poses=PoseGuide(turns, np.cos(np.pi / 4), places, variances))

    def _targets(self, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
        """The drawn poses, in the frame of whichever body puts most others where they are drawn."""
        puzzle = self.puzzle
        frames = (layout.turns / puzzle.headings)[:, None]
        places = (puzzle.centres - puzzle.centres[:, None]) * frames + layout.shifts[:, None]
        in_main = puzzle.main_component(layout)
        support = np.exp(-abs(places - layout.shifts)) @ in_main + ~self.dragged
        anchor = np.argmax(support * in_main)
        return puzzle.headings * frames[anchor], places[anchor]


@dataclass(eq=False)
class NumberClue(Clue):
    """The rooms are numbered in the order of their doors, in one of three ways."""

    order: DoorOrder

    @classmethod
    def ways(cls, puzzle: Puzzle) -> list["NumberClue"]:
        """A walk with either hand on the wall, and odd and even sides, if most have numbers."""
        ranks = _ranks_by_number(puzzle)
        count = int((ranks >= 0).sum())
        if count < max(CLUES.fewest_numbered, CLUES.numbered_share * len(ranks)):
            return []
        following, preceding = _doors_in_turn(puzzle)
        ranks = ranks[puzzle.shapes.opening_pieces[puzzle.openings]]
        walk, sides = (
            _step_ratios(dict(steps), count) for steps in (CLUES.walk_steps, CLUES.side_steps)
        )
        orders = [
            DoorOrder(following, preceding, ranks, walk),
            DoorOrder(preceding, following, ranks, walk),
            DoorOrder(following, preceding, ranks, sides),
        ]
        return [cls("numbers", logit(CLUES.number_prior), order) for order in orders]

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """Each two doors that follow each other round a room count."""
        status = np.where(mates == np.arange(len(mates)), GIVEN_UP, mates).astype(np.int16)
        return order_log_ratio(self.order, status)

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """A beam follows only one order."""
        return guidance._replace(order=self.order)


@dataclass(eq=False)
class PairClue(Clue):
    """The two sides of a door agree in something that was recorded of both."""

    log_ratios: np.ndarray  # (openings, openings) half for each side of a pair

    @classmethod
    def of(
        cls, name: str, puzzle: Puzzle, known: np.ndarray, agree: np.ndarray, reliability: float
    ) -> Iterator["PairClue"]:
        """The clue, if some doors agree and some do not. Agreeing counts more the rarer it is."""
        owners = puzzle.opening_bodies
        compared = np.outer(known, known) & (owners[:, None] != owners)
        agree = agree & compared
        if agree.any() and (compared & ~agree).any():
            by_chance = ((agree.sum(1) + 0.5) / (compared.sum(1) + 1))[:, None]
            ratios = np.where(agree, reliability / by_chance, (1 - reliability) / (1 - by_chance))
            yield cls(name, logit(CLUES.pair_prior), np.log(ratios) * compared / 2)

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """The sum over the openings that meet."""
        return float(self.log_ratios[np.arange(len(mates)), mates].sum())

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """The beam adds the ratios to the scores of its pairs."""
        return guidance._replace(pairs=(*guidance.pairs, self))


class Clues:
    """The clues that a puzzle may hold, for its `Scorer`.

    Those named in `forced` are taken for true, and those in `ignored` for meaningless. The names
    are "headings", "places", "numbers", "marks", "flats", "swings", "hinges" and "reveals".
    """

    def __init__(
        self, puzzle: Puzzle, forced: Collection[str] = (), ignored: Collection[str] = ()
    ) -> None:
        self.puzzle = puzzle
        self.by_name: dict[str, list[Clue]] = {}  # those of one name exclude each other
        for clue in (*_pose_clues(puzzle), *NumberClue.ways(puzzle), *_pair_clues(puzzle)):
            prior = FORCED if clue.name in forced else clue.prior
            if clue.name not in ignored and prior > CLUES.hopeless_prior:
                prior -= CLUES.scepticism * puzzle.size * expit(-prior)
                self.by_name.setdefault(clue.name, []).append(replace(clue, prior=prior))

    def score(self, layout: Layout, mates: np.ndarray) -> float:
        """What the clues add to the score of a whole layout, in log-odds."""
        total = 0.0
        for ways in self.by_name.values():
            odds = [way.prior + way.log_ratio(layout, mates) for way in ways]
            total += np.logaddexp.reduce([0.0, *odds]) - np.logaddexp(0.0, ways[0].prior)
        return CLUES.weight * float(total)

    def posteriors(self, layout: Layout, mates: np.ndarray) -> dict[Clue, float]:
        """The probability that each clue holds if this layout is right, in its likeliest way."""
        found = {}
        for ways in self.by_name.values():
            odds = [way.prior + way.log_ratio(layout, mates) for way in ways]
            found[ways[int(np.argmax(odds))]] = float(expit(max(odds)))
        return found

    def borne_out(self, layout: Layout, mates: np.ndarray) -> list[Clue]:
        """The clues that very likely hold, if this layout is right."""
        return [c for c, chance in self.posteriors(layout, mates).items() if chance > CLUES.used]

    def upright(self, layout: Layout, mates: np.ndarray) -> Layout:
        """The layout with each symmetric body the way up that the clues say, as its contents are."""
        targets = guidance_of(self.borne_out(layout, mates), layout).poses.turns
        if not len(targets):
            return layout
        step = 2 * np.pi / self.puzzle.bodies.symmetry
        angles = np.round(np.angle(targets / layout.turns) / step) * step
        return layout._replace(turns=layout.turns * np.exp(1j * angles))

    def notes(self, layout: Layout, mates: np.ndarray) -> list[Note]:
        """A note that says which clues the layout bears out, if it bears out any."""
        held = self.borne_out(layout, mates)
        words = "; ".join(f"{IN_WORDS[clue.name]} ({clue.name})" for clue in held)
        return [Note("clues", f"clues that were used: {words}")] if words else []

    def first_guesses(self) -> list[tuple[Layout, Guidance]]:
        """The ways to guide the first beams, each with a layout to take its seed from."""
        puzzle, ways = self.puzzle, self.by_name
        sketches = [clue for clue in ways.get("places", ()) if isinstance(clue, PlaceClue)]
        scale = sketches[0].guessed_scale() if sketches else 1.0
        shifts = (puzzle.centres - puzzle.centres[puzzle.root]) / scale
        drawn = Layout(puzzle.headings, shifts, np.zeros(puzzle.size, int), 0.0)
        plain = [each[0] for name, each in ways.items() if name not in ("places", "numbers")]
        sets = [[*plain, walk] for walk in ways.get("numbers", ())]
        if "headings" in ways:  # without them, a sketch does not say how to turn the first room
            sets += [[*plain, sketch] for sketch in sketches]
        if plain:
            sets.append(plain)
        return [(drawn, guidance_of(clues, drawn)) for clues in sets]


def guidance_of(clues: Collection[Clue], reference: Layout) -> Guidance:
    """The guidance of these clues together, for a beam in the frame of the reference layout."""
    guidance = Guidance()
    for clue in clues:
        guidance = clue.guide(guidance, reference)
    return guidance


def _components(layout: Layout, fewest: int) -> Iterator[np.ndarray]:
    """The members of each connected component that has at least so many."""
    for label in np.flatnonzero(np.bincount(layout.components) >= fewest):
        yield np.flatnonzero(layout.components == label)


def _pose_clues(puzzle: Puzzle) -> Iterator[Clue]:
    """The clues in how the rooms lie. In an earlier output, that is only pfcad's own guess."""
    pieces = puzzle.survey.pieces
    if any(piece.earlier for piece in pieces):
        if (dragged := puzzle.dragged).any():
            yield DragClue("drags", FORCED, puzzle, dragged)
        return
    yield (headings := HeadingClue.of(puzzle))
    if puzzle.size > 2 and len({piece.source for piece in pieces}) == 1:
        upright = expit(headings.prior)
        chance = upright * CLUES.sketch_if_upright + (1 - upright) * CLUES.sketch_otherwise
        yield PlaceClue.of(puzzle, logit(chance))


def _pair_clues(puzzle: Puzzle) -> Iterator[PairClue]:
    pieces, bodies = puzzle.survey.pieces, puzzle.bodies
    everything = [opening for piece in pieces for opening in piece.openings]
    openings = [everything[number] for number in puzzle.openings]
    is_door = bodies.opening_kind != WINDOW

    def clue(
        name: str, values: list[str], mates: list[str], reliability: float
    ) -> Iterator[PairClue]:
        own, wanted = np.array(values, str), np.array(mates, str)
        return PairClue.of(name, puzzle, is_door & (own != ""), own == wanted[:, None], reliability)

    marks = [re.sub(r"\W|(?<!\d)0+", "", opening.number.casefold()) for opening in openings]
    yield from clue("marks", marks, marks, CLUES.mark_reliability)
    named = [found[1] if (found := _FLAT.match(piece.name.casefold())) else "" for piece in pieces]
    flats = [named[number] for number in puzzle.shapes.opening_pieces[puzzle.openings]]
    yield from clue("flats", flats, flats, CLUES.flat_reliability)
    swings = [str(opening.swing or "") for opening in openings]
    opposite = [{"in": "out", "out": "in"}.get(swing, swing) for swing in swings]
    if "out" in swings:
        yield from clue("swings", swings, opposite, CLUES.door_reliability)
    directions = puzzle.shapes.opening_directions[puzzle.openings]
    hinges = list(map(_hinge_side, openings, directions))
    opposite = [{"ahead": "behind", "behind": "ahead"}.get(side, side) for side in hinges]
    for found_clue in clue("hinges", hinges, opposite, CLUES.door_reliability):
        yield (
            found_clue
            if "out" in swings
            else replace(found_clue, prior=logit(CLUES.symbol_hinge_prior))
        )
    reveals = np.array([opening.reveal for opening in openings], float)
    alike = abs(reveals[:, None] - reveals) < CLUES.same_reveal
    yield from PairClue.of(
        "reveals", puzzle, is_door & ~np.isnan(reveals), alike, CLUES.door_reliability
    )


def _hinge_side(opening: Opening, direction: complex) -> str:
    """Where the hinge is as one goes round the room. The two sides of a door run opposite ways."""
    if opening.hinge not in ("start", "end"):
        return opening.hinge or ""
    runs_with = ((complex(*opening.end) - complex(*opening.start)) / direction).real > 0
    return "ahead" if runs_with == (opening.hinge == "end") else "behind"


def _ranks_by_number(puzzle: Puzzle) -> np.ndarray:
    """Each piece's rank by the numbers in its name, or else in its file's; or -1.

    Numbers that several rooms share, as "Bedroom 1" and "Bath 1" do, are no rooms' numbers.
    """
    survey = puzzle.survey
    names = [[piece.name for piece in survey.pieces]]
    if survey.sources:
        names.append([survey.sources[piece.source].path.stem for piece in survey.pieces])

    def ranks(texts: list[str]) -> np.ndarray:
        keys = [tuple(map(int, _NUMBER.findall(text[:200]))) for text in texts]
        unique = sorted(key for key, count in Counter(keys).items() if key and count == 1)
        rank = {key: number for number, key in enumerate(unique)}
        return np.array([rank.get(key, -1) for key in keys])

    return max(map(ranks, names), key=np.max)


def _doors_in_turn(puzzle: Puzzle) -> tuple[np.ndarray, np.ndarray]:
    """The next and the previous door counter-clockwise round each room. A window is its own."""
    shapes, bodies = puzzle.shapes, puzzle.bodies
    pieces, edges = shapes.opening_pieces[puzzle.openings], shapes.opening_edges[puzzle.openings]
    along = abs(shapes.opening_centres[puzzle.openings] - shapes.corners[edges])
    doors = np.lexsort((along, edges))
    doors = doors[bodies.opening_kind[doors] != WINDOW]
    following, preceding = np.arange(len(edges)), np.arange(len(edges))
    for ring in np.split(doors, np.flatnonzero(np.diff(pieces[doors])) + 1):
        following[ring], preceding[ring] = np.roll(ring, -1), np.roll(ring, 1)
    return following, preceding


def _step_ratios(steps: dict[int, float], count: int) -> np.ndarray:
    """`DoorOrder.log_ratios`, from the chances of the steps in rank between neighbouring doors."""
    size = 2 * count + 2 * CLUES.order_reach * max(map(abs, steps))
    one_door = np.zeros(size)
    one_door[list(steps)] = list(steps.values())
    powers = np.arange(1, CLUES.order_reach + 1)[:, None]
    chances = np.fft.irfft(np.fft.rfft(one_door) ** powers, size).clip(0)
    return np.log(chances * count + 1 - one_door.sum() ** powers)
