"""Finding a measurement that is simply wrong, by data snooping (Baarda, 1968).

A true blunder shows when one measurement is set free: several walls then come back to their usual
thickness, and into line, at once. The covariance says which measurements could do that. For each of
those the network is solved again, and the test is the ratio of the two marginal likelihoods.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.network.config import BLUNDERS, NETWORK
from pf_cad.assemble.network.observations import Network
from pf_cad.assemble.network.sampler import (
    Mode,
    Part,
    Posterior,
    inverse,
    nearest_mode,
    normal_equations,
)


class Blunder(NamedTuple):
    """A measurement that is probably wrong."""

    row: int  # of its observation
    size: float  # metres: the observation's value, if all the others are right
    log_odds: float


class Snooper:
    """The tests of one network's measurements, starting from the solution of one sweep."""

    def __init__(self, network: Network, posterior: Posterior, sweep: int) -> None:
        self.network, self.model = network, network.model
        model, self._solution = self.model, posterior.solutions[sweep]
        self._sigmas = np.median(posterior.sigmas, 0)
        seen = np.bincount(model.kinds[posterior.chosen].ravel(), minlength=len(model.counts))
        self._chances = model.counts + seen / len(posterior.chosen)
        self._chances **= BLUNDERS.sharpness
        self._chances /= np.bincount(model.priors, self._chances)[model.priors]
        self._covariance = inverse(
            normal_equations(model, posterior.chosen[sweep], self._sigmas, self._chances).matrix
        )
        self._rows = np.r_[network.face_rows[network.face_rows >= 0], network.door_rows]
        self._chosen = posterior.chosen[sweep].copy()
        self._chosen[self._rows] = model.starts[self._rows]

    def _responses(self, rows: np.ndarray) -> np.ndarray:
        """How each observation changes if each of these grows by a metre, as (rows, all)."""
        changes = (self.model.matrix @ (self.model.matrix[rows] @ self._covariance).T).T
        return changes / np.maximum(changes[np.arange(len(rows)), rows, None], 1e-12)

    def likeliest(self, parts: Sequence[Part]) -> list[Blunder]:
        """The blunder that explains most, if any is likelier than none; then its close rivals."""
        suspects, found = self._suspects(), list[Blunder]()
        homes = np.array([np.isin(suspects, part.observations) for part in parts]).argmax(0)
        for number in np.unique(homes).tolist():
            part = parts[number]
            found += self._tested(
                part._replace(observations=np.setdiff1d(part.observations, self._rows)),
                suspects[homes == number],
            )
        found.sort(key=lambda each: -each.log_odds)
        if not found or found[0].log_odds < 0:
            return []
        # A rival is another way to put the same thing right, and so is as large.
        best = found[0]
        return [
            each
            for each in found
            if each.log_odds > best.log_odds - BLUNDERS.rival
            and abs(abs(each.size) - abs(best.size)) < BLUNDERS.same_size
        ]

    def _tested(self, part: Part, rows: np.ndarray) -> list[Blunder]:
        """The blunders that these measurements may hold, each with its log-odds against none."""
        model, afresh, freed = self.model, self._chosen.copy(), []
        afresh[part.observations] = model.starts[part.observations]
        for row in rows.tolist():
            starts = np.array([self._chosen, afresh])
            starts[:, row] = model.design.first_case[row + 1] - 1
            mode = max(
                (self._mode(part, start) for start in starts), key=lambda each: each.log_evidence
            )
            size = float(model.residuals(mode.solution)[mode.chosen[row]])
            if BLUNDERS.smallest < abs(size) < BLUNDERS.largest:
                evidence = mode.log_evidence - np.log(self._chances[model.kinds[mode.chosen[row]]])
                mode.chosen[row] = model.starts[row]
                freed.append((Blunder(row, size, evidence - self._cost(row, size)), mode.chosen))
        if not freed:
            return []
        nearest = max(freed, key=lambda each: each[0].log_odds)[1]
        sound = max(
            self._mode(part, start).log_evidence for start in (self._chosen, afresh, nearest)
        )
        return [each._replace(log_odds=float(each.log_odds - sound)) for each, _ in freed]

    def _cost(self, row: int, size: float) -> float:
        """The evidence that such a blunder needs."""
        for_many = 2 * math.log(max(len(self._rows) / BLUNDERS.usual_count, 1))
        if row in self.network.door_rows:
            return for_many + BLUNDERS.door_cost
        face = np.flatnonzero(self.network.face_rows == row)[0]
        room = self.network.frame.placed[self.network.shapes.corner_pieces[face]]
        return (
            for_many
            + BLUNDERS.face_cost
            + BLUNDERS.boxing_cost * (size > 0 and room.type in BLUNDERS.boxed_rooms)
        )

    def _suspects(self) -> np.ndarray:
        """The rows of the few measurements that could put most right."""
        network, model, frame = self.network, self.model, self.network.frame
        is_tested = ~network.is_guess & (abs(frame.shapes.edges) > BLUNDERS.shortest_face)
        is_tested &= np.array([not room.group and room.type != "balcony" for room in frame.placed])[
            frame.shapes.corner_pieces
        ]
        rows = np.r_[network.face_rows[is_tested & (network.face_rows >= 0)], network.door_rows]
        checks = np.r_[self._rows, network.wall_rows, network.line_rows, network.reveal_rows]
        misses = model.residuals(self._solution)[model.design.first_case[checks]]
        is_odd = abs(misses) > BLUNDERS.smallest / 2
        responses = self._responses(rows)[:, checks[is_odd]]
        # What would be put right by one step along each response, if it is of a blunder's size.
        misses = misses[is_odd].clip(-BLUNDERS.usual, BLUNDERS.usual)
        merits = abs(responses.clip(-1, 1) @ misses)
        ranked = np.argsort(-merits, kind="stable")[: BLUNDERS.suspects]
        return rows[ranked[merits[ranked] > BLUNDERS.smallest]]

    def _mode(self, part: Part, start: np.ndarray) -> Mode:
        """The nearest mode, whose evidence also knows that no wall is thinner than nothing."""
        model, rows = self.model, self.network.wall_rows
        state = normal_equations(model, start.copy(), self._sigmas, self._chances)
        mode = nearest_mode(model, state, part, self._solution)
        overlaps = np.minimum(
            (model.values + model.matrix @ mode.solution)[rows] / NETWORK.no_wall, 0
        )
        return mode._replace(
            log_evidence=mode.log_evidence
            - np.minimum(overlaps**2 / 2, BLUNDERS.overlap_cost).sum()
        )
