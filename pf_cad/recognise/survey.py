"""The order in which recognition goes, for rooms."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from pf_cad.errors import InputError
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Piece, Source, Survey
from pf_cad.recognise.buildings import find_buildings
from pf_cad.recognise.drawn_hints import drawn_hints
from pf_cad.recognise.groups import join_groups, with_repeats_joined
from pf_cad.recognise.leftovers import entity_account, missed_openings, missed_rooms
from pf_cad.recognise.names import with_names
from pf_cad.recognise.notes import earlier_review_notes, gap_notes, mixed_layer_notes, no_rooms
from pf_cad.recognise.openings import Seat, merged, seat_symbols
from pf_cad.recognise.ownership import assign_owners, with_entities, with_the_rest
from pf_cad.recognise.records import identified, with_openings_in_order
from pf_cad.recognise.rooms import find_rooms
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.storeys import with_storeys
from pf_cad.recognise.swings import find_swings
from pf_cad.recognise.symbols import find_symbols
from pf_cad.recognise.units import Evidence, Setting, choose_scale, described, given_scale
from pf_cad.recognise.wide_walls import with_wall_faces

SWING_RADII = 0.15, 1.6  # metres


def recognise_rooms(sheet: Sheet, source: Source, setting: Setting) -> Survey:
    drawing, evidence = sheet.drawing, setting.evidence
    swings = evidence.swings if evidence else find_swings(sheet)
    given = given_scale(drawing, setting.units)
    scale, scale_note = given or choose_scale(drawing, cast(Evidence, evidence))
    if (faced := with_wall_faces(sheet, scale.metres)) is not sheet:
        sheet, swings = faced, find_swings(faced)
    sheet = sheet.scaled(scale.metres)
    swings = [swing.scaled(scale.metres) for swing in swings]
    swings = [swing for swing in swings if SWING_RADII[0] < swing.radius < SWING_RADII[1]]
    found = find_rooms(sheet, find_symbols(sheet, swings))
    if not found.rooms:
        raise InputError(no_rooms(sheet, found, scale.words))
    if len(found.rooms) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} rooms; split the drawing")

    pieces = identified(found.rooms, sheet)
    numbers = {piece.id: number for number, piece in enumerate(pieces)}
    recorded = {entity: numbers[owner] for entity, owner in drawing.owners if owner in numbers}
    symbols, seats = seat_symbols(found.symbols, pieces, recorded, sheet.storeys)
    pieces = _with_openings(pieces, seats)
    eligible = np.array([piece.earlier is None for piece in pieces])
    buildings = find_buildings(sheet, found, eligible, [piece.storey for piece in pieces])
    pieces, group_notes = join_groups(pieces, seats, eligible, buildings.of_rooms)
    pieces = [with_openings_in_order(piece) for piece in pieces]
    pieces, storey_notes = with_storeys(pieces, sheet)
    if not any(room.is_outline for room in found.rooms):
        pieces, repeat_notes = with_repeats_joined(pieces)
        group_notes += repeat_notes

    seated = list(zip(symbols, seats, strict=True))
    settled = {entity: own[0].room for symbol, own in seated if own for entity in symbol.entities}
    ownership = assign_owners(sheet, pieces, buildings, recorded, settled)
    pieces = with_names(pieces, found.rooms, sheet, ownership.owners, setting.title)

    is_one_body = len({piece.group or piece.id for piece in pieces}) == 1
    may_move = setting.has_siblings or not is_one_body
    queries = list(missed_rooms(sheet, pieces, ownership, are_loose=not is_one_body))
    for symbol in (s for s, own in seated if not own and s.is_door and s.strokes):
        if not sheet.hidden[symbol.strokes[0]] and symbol.entity not in ownership.owners:
            queries.append((symbol.entity, "stray-door", "are doors at no room's wall"))
    queries += [(sheet.drawing.strokes[n].entity, *why) for n, why in found.unread.items()]
    if may_move:
        outlined = [p for p, room in zip(pieces, found.rooms, strict=True) if room.is_outline]
        queries += missed_openings(sheet, outlined)
    if may_move and is_one_body:
        ownership = with_the_rest(ownership, sheet)
    pieces = with_entities(pieces, ownership)

    notes = [scale_note] if scale_note.review or not (given or scale.words == drawing.units) else []
    notes += [*drawing.notes, *found.notes, *group_notes, *storey_notes]
    notes += [*gap_notes(sheet, found.rooms, pieces), *earlier_review_notes(drawing)]
    if may_move:
        notes += mixed_layer_notes(sheet, (symbol for symbol, own in seated if own))
    return Survey(
        tuple(pieces),
        (described(source, drawing, scale, scale_note),),
        tuple(drawn_hints(sheet, pieces, ownership.owners, source.path.name)),
        tuple(notes),
        account=entity_account(sheet, pieces, ownership, queries, may_move),
    )


def _with_openings(pieces: list[Piece], seats: Sequence[Sequence[Seat]]) -> list[Piece]:
    openings = defaultdict(list)
    for best, *_ in filter(None, seats):
        openings[best.room].append(best.opening)
    return [
        replace(piece, openings=merged(openings[number])) for number, piece in enumerate(pieces)
    ]
