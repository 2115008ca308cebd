"""Solving a network: linearise it, sample it, and do so again if it moved far or held a blunder."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.network.accuracy import mode_weights
from pf_cad.assemble.network.blunders import Snooper
from pf_cad.assemble.network.config import BLUNDERS, NETWORK, Usual
from pf_cad.assemble.network.notes import blunder_note, contradictions
from pf_cad.assemble.network.observations import Corrections, Network
from pf_cad.assemble.network.sampler import Part, Posterior, sample
from pf_cad.model import Note, Pose, Survey


class Solution(NamedTuple):
    """An adjusted network."""

    poses: list[Pose]  # of its rooms
    network: Network  # in its last linearisation
    linearised: list[Pose]  # the poses of that
    posterior: Posterior
    notes: list[Note]


def solve(
    survey: Survey, poses: Sequence[Pose], bodies: np.ndarray, levels: np.ndarray, is_thorough: bool
) -> Solution:
    """The adjustment of a survey's rooms from these poses. See `Frame` for the two arrays.

    Unless it `is_thorough`, it takes few sweeps, and does not look for blunders.
    """
    # The sampler only integrates, so it needs no seed of the user's.
    rng, corrections, notes = np.random.default_rng(0), Corrections({}, {}), list[Note]()
    moved, rounds = list(poses), NETWORK.rounds
    while True:
        linearised = moved
        placed = [piece.moved(pose) for piece, pose in zip(survey.pieces, linearised, strict=True)]
        pose_of = {piece.id: pose for piece, pose in zip(placed, linearised, strict=True)}
        hints = [hint.moved(pose_of) for hint in survey.constraints]
        network = Network(placed, bodies, levels, hints, corrections)
        sweeps = is_thorough * NETWORK.sweep_work / network.model.matrix.shape[1]
        sweeps = int(np.clip(sweeps, NETWORK.fewest_sweeps, NETWORK.sweeps))
        parts = [Part.of(network.model, each, not n) for n, each in enumerate(_blocks(network))]
        posterior = sample(network.model, parts, sweeps, rng)
        weights = mode_weights(network.frame, posterior)
        estimate = weights @ posterior.solutions
        moved = list(map(Pose.then, linearised, network.frame.motions(estimate)))
        changes = (network.model.matrix @ estimate)[np.r_[network.wall_rows, network.line_rows]]
        if (rounds := rounds - 1) > 0 and abs(changes).max(initial=0) > NETWORK.moved_far:
            continue
        if not is_thorough:
            return Solution(moved, network, linearised, posterior, notes)
        snooper = Snooper(network, posterior, int(weights.argmax()))
        if len(notes) == BLUNDERS.most or not (blunders := snooper.likeliest(parts)):
            return Solution(
                moved,
                network,
                linearised,
                posterior,
                [*notes, *contradictions(network, posterior, estimate, survey)],
            )
        notes.append(blunder_note(network, blunders))
        blunder = blunders[0]
        for face in np.flatnonzero(network.face_rows == blunder.row).tolist():
            corrections.faces[face] = blunder.size
        for door in network.doors[network.door_rows == blunder.row].tolist():
            corrections.doors[door] = blunder.size
        rounds = 1


def _blocks(network: Network, rooms: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """The unknowns of some rooms in compact blocks, by halving as a k-d tree does."""
    frame, shapes = network.frame, network.shapes
    rooms = np.arange(len(frame.placed)) if rooms is None else rooms
    errors = network.errors[np.isin(shapes.corner_pieces, rooms)]
    members = np.unique(
        np.r_[np.arange(len(Usual) - 1), frame.unknowns[:, frame.bodies[rooms]].ravel(), errors]
    )
    if len(members) <= NETWORK.block or len(rooms) == 1:
        yield members[members >= 0]
        return
    centres = shapes.centres[rooms]
    for half in np.array_split(rooms[max(centres.real, centres.imag, key=np.ptp).argsort()], 2):
        yield from _blocks(network, half)
