"""The clues that the two sides of a door share: its number, flat, swing, hinge and reveal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.hypothesis import Clue, Guidance, PairGains
from pf_cad.assemble.rooms.config import CLUES
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.geometry.packed import DOOR, WINDOW
from pf_cad.geometry.records import HINGES
from pf_cad.model import Piece

PRECISION = "precision"
_FLAT = re.compile(r"(\w+\W+(?:\d+\w?|[a-z]))\W+[^\W\d]")  # "flat 2" in "flat 2 kitchen"


@dataclass(eq=False)
class PairClue(Clue):
    """The two sides of a door agree in something that was recorded of both."""

    gains: PairGains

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
            yield cls(name, logit(CLUES.pair_prior), PairGains(np.log(ratios) * compared / 2))

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """The sum over the openings that meet."""
        return float(self.gains.log_ratios[np.arange(len(mates)), mates].sum())

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """The beam adds the ratios to the scores of its pairs."""
        return guidance._replace(pairs=(*guidance.pairs, self.gains))


class PrecisionClue(PairClue):
    """The survey is a precise one, in which the two sides of a door are very nearly equally wide.

    The learned curves must suit rough surveys too, so they make little of a few centimetres.
    """

    @classmethod
    def ways(cls, puzzle: Puzzle) -> Iterator["PrecisionClue"]:
        """One hypothesis for each precision, and for each width that a frame may add to a side."""
        widths, is_door = puzzle.bodies.opening_width, puzzle.bodies.opening_kind == DOOR
        compared = np.outer(is_door, is_door) & ~np.eye(len(widths), dtype=bool)

        def ratios(frame: float, sigma: float) -> np.ndarray:
            errors = (abs(widths[:, None] - widths) - frame) / sigma
            return np.exp(-(errors**2) / 2) * CLUES.usual_width_sigma / sigma

        share, finest = CLUES.over_frame_share, ratios(0, CLUES.framed_width_sigma)
        ways = [(CLUES.width_prior, ratios(0, sigma)) for sigma in CLUES.width_sigmas]
        for frame in CLUES.frame_widths:
            mixed = (1 - share) * finest + share / 2 * ratios(frame, CLUES.frame_sigma)
            ways.append((CLUES.frame_prior, mixed))
        for prior, each in ways if is_door.sum() >= CLUES.fewest_door_sides else ():
            log_ratios = np.log(CLUES.width_outliers + (1 - CLUES.width_outliers) * each)
            yield cls(
                PRECISION, logit(prior), PairGains(CLUES.width_weight * log_ratios * compared / 2)
            )

    def freedom(self, puzzle: Puzzle) -> float:
        """Doors of standard sizes often agree by chance."""
        return CLUES.width_freedom * puzzle.size


class OnceClue(PairClue):
    """Each door is drawn in only one of its rooms, so two doors that fit each other are not one."""

    @classmethod
    def ways(cls, puzzle: Puzzle) -> Iterator["OnceClue"]:
        """The clue, which is likely if the survey has about one side for each door it needs."""
        is_door = puzzle.bodies.opening_kind == DOOR
        log_ratios = np.outer(is_door, is_door) * np.log(CLUES.twice_ratio) / 2
        np.fill_diagonal(log_ratios, is_door * np.log(CLUES.once_ratio))
        prior = logit(CLUES.once_prior) if puzzle.setting == "once" else -np.inf
        yield cls("once", prior, PairGains(log_ratios))


def flat_of(piece: Piece) -> str:
    """The flat with which a room's name begins, or nothing."""
    return found[1] if (found := _FLAT.match(piece.name.casefold())) else ""


def pair_clues(puzzle: Puzzle) -> Iterator[PairClue]:
    """The clues in what was recorded of the doors, and in the flats that rooms' names give."""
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
    named = list(map(flat_of, pieces))
    flats = [named[number] for number in puzzle.shapes.opening_pieces[puzzle.openings]]
    yield from clue("flats", flats, flats, CLUES.flat_reliability)
    swings = [str(opening.swing or "") for opening in openings]
    opposite = [{"in": "out", "out": "in"}.get(swing, swing) for swing in swings]
    if "out" in swings:
        yield from clue("swings", swings, opposite, CLUES.door_reliability)
    # The two sides of a door run opposite ways.
    hinges = [HINGES[hinge] or "" for hinge in puzzle.records.hinges[puzzle.openings].tolist()]
    opposite = [{"start": "end", "end": "start"}.get(hinge, hinge) for hinge in hinges]
    for found_clue in clue("hinges", hinges, opposite, CLUES.door_reliability):
        yield (
            found_clue
            if "out" in swings
            else replace(found_clue, prior=logit(CLUES.symbol_hinge_prior))
        )
    heads = np.array([opening.head for opening in openings], float)
    for name, lengths, tolerance in (
        ("reveals", puzzle.records.reveals[puzzle.openings], CLUES.same_reveal),
        ("heights", heads, CLUES.same_height),
    ):
        known, alike = is_door & ~np.isnan(lengths), abs(lengths[:, None] - lengths) < tolerance
        yield from PairClue.of(name, puzzle, known, alike, CLUES.door_reliability)
    yield from OnceClue.ways(puzzle)
