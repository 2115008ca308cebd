"""Keeping a finished sheet as it is: nothing on it is a loose room to be dragged into place."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pf_cad.geometry import polygon
from pf_cad.hints import hint_layer
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.buildings import Buildings
from pf_cad.recognise.readings import Reading

FEWEST_ROOMS = 2  # that share their walls, in a building
SURVEYED = 0.8  # the share of a sheet's floor in single rooms, past which it is a survey
DRAWN_BESIDE = ("elevation", "section", "roof")  # views that only a finished set has


def with_finished_plans_kept(
    pieces: Sequence[Piece], reading: Reading, buildings: Buildings
) -> tuple[list[Piece], list[Note]]:
    """The pieces, in one group a storey if the sheet is finished; and a note if that joins plans.

    A sheet is finished if its rooms are mostly built with shared walls. Whatever else was found on
    it is then another plan, an outbuilding or a misreading. Only an outline on a layer for rooms,
    with a door and no walls round it, can still be a room that was measured later.
    """
    sheet, rooms = reading.sheet, reading.found.rooms
    bodies = np.array([piece.group or piece.id for piece in pieces])
    sizes, walled = Counter(buildings.of_rooms.tolist()), set(buildings.of_strokes.values())
    is_built = np.array(
        [sizes[n] >= FEWEST_ROOMS and n in walled for n in buildings.of_rooms.tolist()]
    )
    is_built = np.isin(bodies, bodies[is_built])
    areas = np.array([polygon(piece).area for piece in pieces])
    is_a_set = any(
        view.kind in DRAWN_BESIDE
        for view in reading.views
        if not view.rooms and _is_large(view.corners)
    )
    is_a_set &= not any(room.is_outline for room in rooms)
    is_hinted = any(hint_layer(layer) for layer in set(sheet.drawing.layers.values()))
    if is_hinted or (areas[~is_built].sum() > SURVEYED * areas.sum() and not is_a_set):
        return list(pieces), []

    in_a_plan = np.isin(reading.of_rooms, reading.of_rooms[is_built])
    stands_clear = ~in_a_plan & ~np.isin(buildings.of_rooms, list(walled))
    has_door = np.array([any(o.kind != "window" for o in piece.openings) for piece in pieces])
    is_loose = stands_clear & has_door & [r.is_outline and r.is_vouched_for for r in rooms]
    is_loose |= [piece.earlier is not None for piece in pieces]
    is_kept = ~np.isin(bodies, bodies[is_loose])
    result, apart = list(pieces), list[Piece]()
    for storey in dict.fromkeys(piece.storey for piece in pieces):
        own = [n for n in np.flatnonzero(is_kept).tolist() if pieces[n].storey == storey]
        if not own:
            continue
        main = max(own, key=lambda n: areas[bodies == bodies[n]].sum())
        apart += [
            pieces[n]
            for n in own
            if reading.of_rooms[n] != reading.of_rooms[main] and bodies[n] != bodies[main]
        ]
        for number in own:
            result[number] = replace(pieces[number], group=str(bodies[main]))
    cause = "kept apart from the largest plan, as drawn; name the storeys, or pick one with --view"
    return result, [note_on(apart, "taken-as-joined", cause)] if apart else []


def _is_large(corners: tuple[tuple[float, float], tuple[float, float]]) -> bool:
    return bool(np.subtract(*corners[::-1]).min() > 2.5)
