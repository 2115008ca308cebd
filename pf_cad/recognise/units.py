"""Choosing a file's units, by how plausible they make the sizes of doors, rooms and walls.

Every candidate gets a cost, which is a negative log-probability: its prior, plus the misfit of each
clue. The cheapest wins. Drawings and lists of measurements are ranked alike, by `rank_scales`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pf_cad.model import METRES_PER_UNIT, Note

__all__ = ["Clue", "Units", "likeliest_units"]

# In log-odds:
IMPERIAL_COST = 0.7
STATED_TRUST = 8.0  # of the units that a file of measurements states
CLEAR_MARGIN = 2.5  # by which the best must beat the second to be sure
ABSURD_COST = 9.0  # beyond which even the best is in doubt


class Clue(NamedTuple):
    """A length in the file's units, and how long such a thing usually is.

    For example, `Clue("a door is {} wide", 900, usual=0.85, spread=0.2)`.
    """

    words: str  # for the user, with {} where its size goes
    length: float  # in the file's units; above zero
    usual: float  # in metres
    spread: float  # of the logarithm of such lengths; 0.2 is about 20%
    weight: float = 1.0

    def misfit(self, metres_per_unit: float) -> float:
        """How implausible it is at this scale, in log-odds.

        The tails are heavy, like those of Student's t, so that one wrong clue can be outvoted.
        """
        residual = math.log(self.length * metres_per_unit / self.usual) / self.spread
        return 4 * self.weight * math.log1p(residual**2 / 6)


class Units(NamedTuple):
    """The units that a file is read in, and why."""

    name: str  # a key of pf_cad.model.METRES_PER_UNIT
    note: Note  # which asks for review if they are in doubt

    @property
    def metres(self) -> float:
        """The metres in one unit."""
        return METRES_PER_UNIT[self.name]


class Scale(NamedTuple):
    """A candidate for the size of a file's unit."""

    name: str  # such as "mm" or "1:50"
    metres: float  # in one of the file's units
    units: str  # what a drawing made from the file is in
    prior_cost: float = 0.0

    def cost(self, clues: Iterable[Clue]) -> float:
        """How implausible it is, given these clues, in log-odds."""
        return self.prior_cost + sum(clue.misfit(self.metres) for clue in clues)


class Ranking(NamedTuple):
    """The two likeliest scales."""

    best: Scale
    second: Scale
    is_close: bool  # the second is nearly as likely
    is_absurd: bool  # even the best fits very badly


def likeliest_units(given: str | None, stated: str | None, *clues: Clue) -> Units:
    """The units of a file that holds measurements and no drawing.

    Units that the user has `given` always win. Those that the file has `stated` win unless the
    clues are strongly against them. The note asks for review if they lose, or if none are stated
    and the clues leave a doubt.
    """
    if given:
        return Units(given, given_note(given))
    ranking = rank_scales(unit_scales(METRES_PER_UNIT, stated, STATED_TRUST), clues)
    best = ranking.best.name
    if best == stated:
        return Units(best, Note("units", "as the file says"))
    reason = f"read as {best}, so that {sizes_in_words(clues, ranking.best)}"
    if stated or ranking.is_close or ranking.is_absurd:
        rival = f"the file says {stated}" if stated else f"{ranking.second.name} is possible"
        return Units(best, Note("units", f"{reason}, but {rival}; set --units", review=True))
    return Units(best, Note("units", reason))


def unit_scales(sizes: Mapping[str, float], stated: str | None, trust: float) -> list[Scale]:
    """A candidate for each unit in `sizes`. The `stated` one is favoured by `trust` log-odds."""
    scales = []
    for name, metres in sizes.items():
        cost = IMPERIAL_COST if name in ("in", "ft") else 0.0
        if name == stated:
            cost -= trust
        scales.append(Scale(name, metres, name, cost))
    return scales


def rank_scales(candidates: Iterable[Scale], clues: Sequence[Clue]) -> Ranking:
    """The two candidates of least cost. Of equal ones, the earlier wins."""
    costs = {scale: scale.cost(clues) for scale in candidates}
    best, second = sorted(costs, key=costs.__getitem__)[:2]
    is_close = costs[second] - costs[best] < CLEAR_MARGIN
    return Ranking(best, second, is_close, is_absurd=costs[best] > ABSURD_COST)


def sizes_in_words(clues: Iterable[Clue], scale: Scale) -> str:
    """What the clues measure at this scale, such as "a door is 0.90 m wide"."""
    return " and ".join(clue.words.format(f"{clue.length * scale.metres:.2f} m") for clue in clues)


def given_note(units: str) -> Note:
    """The note for units that the user gave."""
    return Note("units", f"{units} was given")
