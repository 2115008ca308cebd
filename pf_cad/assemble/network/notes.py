"""The notes that name a blunder, or lengths that contradict each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from pf_cad.assemble.network.blunders import Blunder, Snooper
from pf_cad.assemble.network.config import BLUNDERS
from pf_cad.assemble.network.observations import Network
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
    responses = snooper.responses(rows[is_dropped])[:, rows]
    for row, miss, response in zip(rows[is_dropped], misses[is_dropped], responses, strict=True):
        others = rows[~is_dropped & (abs(response) > BLUNDERS.involved)][: BLUNDERS.most_named]
        if len(others):
            texts, rooms = zip(*(named[each] for each in (row, *others)), strict=True)
            against = " and ".join(dict.fromkeys(texts[1:]))
            message = f"{texts[0]} is {abs(miss) * 1000:.0f} mm at odds with {against}; check them"
            yield Note("contradiction", message, True, tuple(dict.fromkeys(sum(rooms, ()))))
