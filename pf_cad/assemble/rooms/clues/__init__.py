"""Clues: what a survey gives away beyond its shapes, each as a hypothesis that the job tests.

A clue has prior odds, and for each layout a likelihood ratio: how much likelier the survey is if
the clue holds than if it is meaningless. A layout scores log(1 + odds * ratio), the marginal over
both. So a true clue favours the layouts that agree with it, and a false one leaves all alike.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.doors import PRECISION, PairClue, PrecisionClue, pair_clues
from pf_cad.assemble.rooms.clues.hypothesis import FORCED, Clue, Guidance, guidance_of
from pf_cad.assemble.rooms.clues.numbering import NumberClue
from pf_cad.assemble.rooms.clues.poses import PlaceClue, pose_clues
from pf_cad.assemble.rooms.config import CLUES
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.terms import Term
from pf_cad.model import Note

# A survey's precision is no habit of drawing, so no note or option names it.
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
    "heights": "a door is equally high on both sides",
    "once": "each door is drawn in only one of its rooms",
}
# A model may see these clues too, so their weights in the score are learned along with its own.
LEARNED = {"headings": Term.HEADING_CLUE, "places": Term.PLACE_CLUE}
LEARNED |= dict.fromkeys(("swings", "hinges", "reveals"), Term.DOOR_CLUES)


class Clues:
    """The clues that a puzzle may hold, for its `Scorer`.

    Those named in `forced` are taken for true, and those in `ignored` for meaningless. The names
    are "headings", "places", "numbers", "marks", "flats", "swings", "hinges", "reveals", "heights"
    and "once".
    """

    def __init__(
        self, puzzle: Puzzle, forced: Collection[str] = (), ignored: Collection[str] = ()
    ) -> None:
        self.puzzle, self.ignored = puzzle, frozenset(ignored)
        self.by_name: dict[str, list[Clue]] = {}  # those of one name exclude each other
        # The log-odds that depend only on which doors meet, as most layouts of a home share.
        self._by_mates: dict[tuple[str, bytes], float] = {}
        of_doors = *NumberClue.ways(puzzle), *pair_clues(puzzle), *PrecisionClue.ways(puzzle)
        for clue in (*pose_clues(puzzle), *of_doors):
            prior = FORCED if clue.name in forced else clue.prior
            if clue.name not in ignored and prior > CLUES.hopeless_prior:
                prior -= CLUES.scepticism * clue.freedom(puzzle) * expit(-prior)
                self.by_name.setdefault(clue.name, []).append(replace(clue, prior=prior))

    def evidence(self, layout: Layout, mates: np.ndarray) -> Iterator[tuple[Term, float]]:
        """The log-odds that each clue with a learned weight gives a whole layout, by its term."""
        for name in self.by_name:
            if name in LEARNED:
                yield LEARNED[name], self._log_odds(name, layout, mates)

    def score(self, layout: Layout, mates: np.ndarray) -> float:
        """What the other clues add to the score of a whole layout, in log-odds."""
        names = (name for name in self.by_name if name not in LEARNED)
        return CLUES.weight * sum(self._log_odds(name, layout, mates) for name in names)

    def _log_odds(self, name: str, layout: Layout, mates: np.ndarray) -> float:
        ways, key = self.by_name[name], (name, mates.tobytes())
        if key in self._by_mates:
            return self._by_mates[key]
        odds = [way.prior + way.log_ratio(layout, mates) for way in ways]
        found = float(np.logaddexp.reduce([0.0, *odds]) - np.logaddexp(0.0, ways[0].prior))
        if isinstance(ways[0], PairClue) and self.puzzle.setting != "large":
            self._by_mates[key] = found
        return found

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
        """The layout with each symmetric body the way up that the clues say."""
        clues = [clue for clue in self.borne_out(layout, mates) if clue.name != "drags"]
        if any(clue.name == "places" for clue in clues):  # symmetric bodies cannot prove headings
            clues = [*self.by_name.get("headings", ()), *clues]
        targets = guidance_of(list(dict.fromkeys(clues)), layout).poses.turns
        return self.puzzle.turned_towards(layout, targets) if len(targets) else layout

    def notes(self, layout: Layout, mates: np.ndarray) -> list[Note]:
        """A note that says which clues the layout bears out, if it bears out any."""
        held = [clue for clue in self.borne_out(layout, mates) if clue.name in IN_WORDS]
        words = "; ".join(f"{IN_WORDS[clue.name]} ({clue.name})" for clue in held)
        return [Note("clues", f"clues that were used: {words}")] if words else []

    def first_guesses(self) -> list[tuple[Layout, Guidance]]:
        """The ways to guide the first beams, each with a layout to take its seed from."""
        puzzle, ways = self.puzzle, self.by_name
        sketches = [clue for clue in ways.get("places", ()) if isinstance(clue, PlaceClue)]
        scale = sketches[0].guessed_scale() if sketches else 1.0
        shifts = (puzzle.centres - puzzle.centres[puzzle.root]) / scale
        drawn = Layout(puzzle.headings, shifts, np.zeros(puzzle.size, int), 0.0)
        apart = ("places", "drags", "numbers", PRECISION)
        plain = [each[0] for name, each in ways.items() if name not in apart]
        sets = [[*plain, walk] for walk in ways.get("numbers", ())]
        if "headings" in ways:  # without them, a sketch does not say how to turn the first room
            sets += [[*plain, sketch] for sketch in sketches]
        if plain:
            sets.append(plain)
        if puzzle.setting == "large":  # where too many doors are alike for a beam to do without
            sets = [[*clues, *ways.get(PRECISION, ())[:1]] for clues in sets or [[]]]
        return [(drawn, guidance_of(clues, drawn)) for clues in sets]
