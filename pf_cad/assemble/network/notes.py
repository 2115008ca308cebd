"""The notes that name a blunder, or lengths that contradict each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from pf_cad.assemble.network.blunders import Blunder
from pf_cad.assemble.network.config import BLUNDERS, Noise
from pf_cad.assemble.network.observations import Network
from pf_cad.assemble.network.sampler import Posterior, inverse, normal_equations
from pf_cad.geometry import as_complex
from pf_cad.hints.ids import corners_of, door_ids
from pf_cad.hints.notation import in_words
from pf_cad.model import Note, Piece, Survey, note_on


def blunder_note(network: Network, blunders: Sequence[Blunder]) -> Note:
    """The note that names a blunder, and the likeliest rival in another room."""
    (rooms, cause), *rivals = (_described(network, each) for each in blunders)
    for others, instead in rivals:
        if not {room.id for room in others} & {room.id for room in rooms}:
            cause = f"{cause}, or else {instead.replace(' probably', '')}"
            return note_on([*rooms, *others], "blunder", f"{cause}; measure them again")
    return note_on(rooms, "blunder", f"{cause}; measure it again")


def _described(network: Network, blunder: Blunder) -> tuple[list[Piece], str]:
    """The rooms of a blunder, and what is wrong in the terms in which they were measured."""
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
        return pieces, cause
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
    return [piece], cause


def contradictions(
    network: Network, posterior: Posterior, estimate: np.ndarray, survey: Survey
) -> Iterator[Note]:
    """A note for each set of measured lengths that cannot all be met, which names them."""
    model, owners = network.model, network.shapes.corner_pieces
    named: dict[int, tuple[str, tuple[str, ...]]] = {}
    for length in network.lengths:
        hint = survey.constraints[length.number]
        named |= dict.fromkeys(length.rows.tolist(), (in_words(hint, survey), hint.pieces))
    for row, face, depth in zip(network.reveal_rows.tolist(), *network.reveals, strict=True):
        piece = network.frame.placed[owners[face]]
        named[row] = f"the wall of {depth:.2f} m that {piece.label} shows", (piece.id,)
    # The lengths are judged as drawn, and by the doors' errors, which a conflict cannot inflate.
    rows, poses = np.array(list(named), int), estimate.copy()
    poses[network.errors[network.errors >= 0]] = 0
    misses = abs(model.values + model.matrix @ poses)[rows]
    left = misses > BLUNDERS.contradiction + BLUNDERS.width_errors * posterior.sigma(Noise.WIDTH)
    if not left.any():
        return
    state = normal_equations(model, model.starts, np.median(posterior.sigmas, 0), model.counts)
    shared = model.matrix[rows] @ inverse(state.matrix) @ model.matrix[rows].T
    responses = abs(shared) / np.maximum(shared.diagonal()[:, None], 1e-12)
    while left.any():
        worst = int((misses * left).argmax())
        others = [
            n
            for n in np.argsort(-responses[worst], kind="stable")
            if n != worst and responses[worst, n] > BLUNDERS.involved
        ]
        left[[worst, *others]] = False
        texts, rooms = zip(*(named[rows[n]] for n in (worst, *others)), strict=True)
        if against := " and ".join([*dict.fromkeys(texts)][1 : 1 + BLUNDERS.most_named]):
            message = f"{texts[0]} is at odds with {against}; check them"
            yield Note("contradiction", message, True, tuple(dict.fromkeys(sum(rooms, ()))))
