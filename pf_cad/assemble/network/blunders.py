"""Finding a measurement that is simply wrong, by Baarda's data snooping.

Each measurement in turn is supposed to be out by some amount, and the rooms give way as the
covariance says. The test is by how much that makes all the other observations likelier: a true
blunder brings several walls back to their usual thickness, and into line, at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.network.config import BLUNDERS, Noise
from pf_cad.assemble.network.observations import Network
from pf_cad.assemble.network.sampler import Posterior, inverse, normal_equations
from pf_cad.geometry import as_complex
from pf_cad.hints.ids import corners_of, door_ids
from pf_cad.hints.notation import in_words
from pf_cad.model import Note, Survey, note_on


class Blunder(NamedTuple):
    """A measurement that is probably wrong."""

    row: int  # of its observation
    size: float  # metres: the observation's value, if all the others are right
    log_odds: float


class Snooper:
    """The tests of one network's measurements, about the least-squares solution of one sweep."""

    def __init__(self, network: Network, posterior: Posterior, sweep: int) -> None:
        self.network, self.model, self.posterior = network, network.model, posterior
        model, self._chosen = self.model, posterior.chosen[sweep]
        self._state = normal_equations(model, self._chosen, posterior.sigmas[sweep], model.counts)
        self._covariance = inverse(self._state.matrix)
        self._residuals = model.residuals(posterior.solutions[sweep])
        self._values = model.values + model.matrix @ posterior.solutions[sweep]

    def responses(self, rows: np.ndarray) -> np.ndarray:
        """How each case's residual changes if each of these observations grows by a metre."""
        moves = self.model.matrix[rows] @ self._covariance
        changes = (self.model.matrix @ moves.T).T
        own = changes[np.arange(len(rows)), rows, None]
        usual = np.c_[moves, np.zeros(len(rows))][:, self.model.design.usual]
        return (changes[:, self.model.owners] - usual) / np.maximum(own, 1e-12)

    def likeliest(self) -> Blunder | None:
        """The blunder that explains most, if any is likelier than none."""
        network, first_case = self.network, self.model.design.first_case[:-1]
        faces = np.flatnonzero(network.face_rows >= 0)
        rows = np.r_[network.face_rows[faces], network.door_rows]
        costs = np.r_[
            self._face_costs()[faces], np.full(len(network.door_rows), BLUNDERS.door_cost)
        ]
        # A blunder must put right something that is now well out, which gives its size.
        misses = self._residuals[first_case]
        odd = np.flatnonzero(abs(misses) > BLUNDERS.smallest / 2)
        odd = odd[
            np.isin(odd, np.r_[rows, network.wall_rows, network.line_rows, network.reveal_rows])
        ]
        responses = self.responses(rows)
        tested, missed = np.nonzero(abs(responses[:, first_case[odd]]) > BLUNDERS.least_response)
        steps = -misses[odd[missed]] / responses[tested, first_case[odd[missed]]]
        steps[rows[tested] == odd[missed]] = 0  # the sweep already takes it for a blunder
        sizes = self._values[rows[tested]] + steps
        kept = (BLUNDERS.smallest < abs(sizes)) & (abs(sizes) < BLUNDERS.largest)
        best = None
        for number in np.unique(tested[kept]).tolist():
            row, own = int(rows[number]), kept & (tested == number)
            fits = self._fits(row, responses[number], np.r_[-self._values[row], steps[own]])
            log_odds = fits[1:].max() - fits[0] - costs[number]
            if log_odds > (best.log_odds if best else 0):
                best = Blunder(row, float(sizes[own][fits[1:].argmax()]), float(log_odds))
        return best

    def _face_costs(self) -> np.ndarray:
        """The evidence that a blunder in each face needs. Wet rooms often have thick walls."""
        frame = self.network.frame
        is_wet = np.array([piece.type in BLUNDERS.wet_rooms for piece in frame.placed])
        costs = BLUNDERS.face_cost + BLUNDERS.wet_cost * is_wet[frame.shapes.corner_pieces]
        return np.where(
            self.network.is_guess | (abs(frame.shapes.edges) < BLUNDERS.shortest_face),
            np.inf,
            costs,
        )

    def _fits(self, row: int, response: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The log-likelihood of the other observations, after each step along a response."""
        model = self.model
        moved = np.bincount(model.owners, abs(response)) > BLUNDERS.negligible
        moved[row] = False
        cases = np.flatnonzero(moved[model.owners])
        residuals = self._residuals[cases] + steps[:, None] * response[cases]
        # The rooms are not solved for again, so a case that would come to hold is given some slack.
        variances = self._state.variances[cases] + self._slack**2
        shares = model.counts / np.bincount(model.priors, model.counts)[model.priors]
        densities = (
            shares[model.kinds[cases]] * np.exp(-(residuals**2) / variances / 2) / variances**0.5
        )
        firsts = np.flatnonzero(np.diff(model.owners[cases], prepend=-1))
        return np.log(np.add.reduceat(densities, firsts, axis=1) + BLUNDERS.least_density).sum(1)

    @property
    def _slack(self) -> float:
        return BLUNDERS.slack * self.posterior.sigma(Noise.WALL)


def blunder_note(network: Network, blunder: Blunder) -> Note:
    """The note that names a blunder, in the terms of the room as it was measured."""
    frame, shapes = network.frame, network.shapes
    size = f"{round(abs(blunder.size) * 100) * 10} mm"
    if blunder.row in network.door_rows:
        door = network.doors[network.door_rows == blunder.row][0]
        rooms = shapes.opening_pieces[[door, frame.mates[door]]]
        indices = [door, frame.mates[door]] - shapes.opening_pieces.searchsorted(rooms)
        pieces = [frame.placed[room] for room in rooms]
        one, other = (
            door_ids(p).get(i, f"a window of {p.id}") for p, i in zip(pieces, indices, strict=True)
        )
        cause = f"{one} or its other side, {other}, is probably {size} out along its wall"
        return note_on(pieces, "blunder", f"{cause}; measure both again")
    face = int(np.flatnonzero(network.face_rows == blunder.row)[0])
    piece = frame.placed[shapes.corner_pieces[face]]
    # The length to check is that of the longer wall which ends at this face.
    side = max(shapes.preceding[face], shapes.following[face], key=lambda e: abs(shapes.edges[e]))
    ends = shapes.corners[[side, shapes.following[side]]]
    ids = list(corners_of(piece))
    start, end = (ids[abs(as_complex(piece.outline) - each).argmin()] for each in ends)
    is_outward = ((shapes.edges[side] / shapes.edges[face]).imag > 0) == (
        side == shapes.following[face]
    )
    way = "short" if (blunder.size > 0) == is_outward else "long"
    cause = (
        f"the {abs(shapes.edges[side]):.2f} m from {start} to {end} is probably {size} too {way}"
    )
    return note_on([piece], "blunder", f"{cause}; measure it again")


def contradictions(snooper: Snooper, survey: Survey) -> Iterator[Note]:
    """A note for each measured length that had to give way to others, which names them all."""
    network, posterior, model = snooper.network, snooper.posterior, snooper.model
    owners = network.shapes.corner_pieces
    named = {}
    for length in network.lengths:
        hint = survey.constraints[length.number]
        named |= dict.fromkeys(length.rows.tolist(), (in_words(hint, survey), hint.pieces))
    for row, face, depth in zip(network.reveal_rows.tolist(), *network.reveals, strict=True):
        piece = network.frame.placed[owners[face]]
        named[row] = f"the wall of {depth:.2f} m that {piece.label} shows", (piece.id,)
    rows = np.array(list(named), int)
    is_dropped = (posterior.chosen[:, rows] == model.design.first_case[rows + 1] - 1).mean(0) > 0.5
    misses = np.median(
        model.values[rows, None] + model.matrix[rows] @ posterior.solutions.T, axis=1
    )
    is_dropped &= abs(misses) > BLUNDERS.contradiction
    if not is_dropped.any():
        return
    responses = snooper.responses(rows[is_dropped])[:, model.design.first_case[rows]]
    for row, miss, response in zip(rows[is_dropped], misses[is_dropped], responses, strict=True):
        others = rows[~is_dropped & (abs(response) > BLUNDERS.involved)][: BLUNDERS.most_named]
        if len(others):
            texts, rooms = zip(*(named[each] for each in (row, *others)), strict=True)
            against = " and ".join(dict.fromkeys(texts[1:]))
            message = f"{texts[0]} is {abs(miss) * 1000:.0f} mm at odds with {against}; check them"
            yield Note("contradiction", message, True, tuple(dict.fromkeys(sum(rooms, ()))))
