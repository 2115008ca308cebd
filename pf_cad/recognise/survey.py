"""From a sheet to a survey: the steps of recognition in order, for rooms and for fragments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import ROOM_SIZE
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import Piece, SheetReading, Source, Survey
from pf_cad.recognise.buildings import Buildings, find_buildings, join_groups
from pf_cad.recognise.checks import run_checks
from pf_cad.recognise.confidence import confidence_of, reading_notes, signs_of
from pf_cad.recognise.doors.details import with_both_sides_alike, with_stored_details
from pf_cad.recognise.doors.marks import with_marks
from pf_cad.recognise.doors.reveals import with_reveals
from pf_cad.recognise.doors.seats import seat_symbols, with_openings_in_order, with_seated_openings
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.drawn_hints import drawn_hints
from pf_cad.recognise.entity_account import (
    EntityDoubt,
    entity_account,
    missed_openings,
    missed_rooms,
    stray_doors,
)
from pf_cad.recognise.finished import with_finished_plans_kept
from pf_cad.recognise.fragments import check_fragments, find_fragments, unclosed_notes
from pf_cad.recognise.names import pieces_with_ids, with_names
from pf_cad.recognise.ownership import assign_owners, with_all_owned, with_entities
from pf_cad.recognise.readings import best_reading, layer_roles, read_at, with_view
from pf_cad.recognise.rooms.findings import (
    Room,
    earlier_review_notes,
    gap_notes,
    mixed_layer_notes,
    no_rooms_message,
)
from pf_cad.recognise.scale import (
    Evidence,
    dimensions_of,
    fragment_scale,
    given_scale,
    source_with_scale,
)
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.stairs import with_stairs
from pf_cad.recognise.storeys import with_storeys
from pf_cad.recognise.vocabulary import OPENING_ROLES


class JobContext(NamedTuple):
    """What the job tells recognition about one of its drawings."""

    title: str  # the name of a room that is alone in it and has no other
    units: str | None = None  # as the user gave them
    evidence: Evidence | None = None  # unless its scale is known
    has_siblings: bool = False  # whether the job has other files
    view: int | None = None  # the only one to read, by its number


def recognise_rooms(sheet: Sheet, source: Source, context: JobContext) -> Survey:
    """The rooms of a sheet, in metres. Raises InputError if it has none, or too many."""
    drawing, evidence = sheet.drawing, context.evidence
    if given := given_scale(drawing, context.units):
        reading, scale_note = read_at(sheet, given[0], evidence), given[1]
    else:
        reading, scale_note = best_reading(sheet, cast(Evidence, evidence))
    dimensions = evidence.dimensions if evidence else dimensions_of(sheet)
    if not reading.found.rooms:
        raise reading.error or InputError(
            no_rooms_message(reading.sheet, reading.found, reading.scale.name)
        )
    reading = with_view(reading, context.view) if context.view is not None else reading
    scale, sheet, found = reading.scale, reading.sheet, reading.found
    if len(found.rooms) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} rooms; split the drawing")

    # Doors and windows, groups, and storeys.
    pieces = pieces_with_ids(found.rooms, sheet)
    recorded = _recorded_owners(drawing, pieces)
    symbols, seats = seat_symbols(found.symbols, pieces, recorded, sheet.storeys)
    pieces = with_seated_openings(
        pieces, symbols, seats, [room.is_outline or room.is_plain for room in found.rooms]
    )
    unplaced = np.array([piece.earlier is None for piece in pieces])
    buildings = find_buildings(sheet, found, unplaced, [piece.storey for piece in pieces])
    pieces, group_notes = join_groups(pieces, seats, unplaced, buildings.of_rooms)
    pieces = [with_openings_in_order(piece) for piece in pieces]
    pieces, storey_notes = with_storeys(pieces, sheet)
    pieces, finished_notes = with_finished_plans_kept(pieces, reading, buildings)

    # What moves with each room, and what it is called.
    seated = [(s, own[0].room) for s, own in zip(symbols, seats, strict=True) if own]
    settled = {entity: room for symbol, room in seated for entity in symbol.entities}
    ownership = assign_owners(sheet, pieces, buildings, recorded, settled)
    pieces = with_reveals(pieces, sheet, symbols, found.wall_strokes, ownership)
    pieces = with_stairs(pieces, sheet, ownership.owners)
    pieces, marks = with_marks(pieces, sheet, symbols, ownership.owners)
    pieces = with_both_sides_alike([with_stored_details(piece) for piece in pieces])
    pieces = with_names(pieces, found.rooms, sheet, ownership.owners, context.title, marks)

    # What is left over.
    is_one_body = len({piece.group or piece.id for piece in pieces}) == 1
    bodies, storeys = {(p.storey, p.group) for p in pieces}, {p.storey for p in pieces}
    is_finished = all(piece.group for piece in pieces) and len(bodies) == len(storeys)
    may_move = context.has_siblings or not (is_one_body or is_finished)
    doubts = list[EntityDoubt]()
    if may_move or not found.maps:  # else the checks on the whole reading say all this
        unseated = [symbol for symbol, own in zip(symbols, seats, strict=True) if not own]
        doubts += missed_rooms(sheet, pieces, ownership, are_loose=not is_one_body)
        doubts += stray_doors(sheet, unseated, ownership)
    doubts += [
        (sheet.drawing.strokes[n].entity, doubt)
        for n, doubt in found.unread.items()
        if may_move or not found.maps or doubt.code == "crossing"
    ]
    if may_move:
        outlined = [p for p, room in zip(pieces, found.rooms, strict=True) if room.is_outline]
        doubts += missed_openings(sheet, outlined)
    if may_move and is_one_body:
        ownership = with_all_owned(ownership, sheet)
    pieces = with_entities(pieces, ownership)

    plans = [reading.views[number] for number in np.unique(reading.of_rooms)]
    checks = run_checks(sheet, pieces, found, plans, dimensions)
    signs = signs_of(found, checks, plans)
    summary = SheetReading(
        scale.name,
        tuple(reading.views),
        tuple(layer_roles(reading)),
        tuple(checks),
        confidence_of(signs, checks),
        signs,
    )
    notes = [scale_note] if scale_note.review or not (given or scale.name == drawing.units) else []
    notes += [*drawing.notes, *found.notes, *group_notes, *finished_notes, *storey_notes]
    notes += reading_notes(sheet, found, checks, plans, summary.confidence)
    notes += [*gap_notes(sheet, found.rooms, pieces), *earlier_review_notes(drawing)]
    if may_move:
        notes += mixed_layer_notes(sheet, (symbol for symbol, _ in seated))
    source = replace(
        source, reading=summary, not_fittings=_not_fittings(sheet, found.rooms, seated)
    )
    return Survey(
        tuple(pieces),
        (source_with_scale(source, drawing, scale, scale_note),),
        tuple(drawn_hints(sheet, pieces, ownership.owners, source.path.name)),
        tuple(notes),
        account=entity_account(sheet, pieces, ownership, doubts, may_move),
    )


def recognise_fragments(sheet: Sheet, source: Source, context: JobContext) -> Survey:
    """The fragments of a sheet, in metres. Raises InputError if they cannot be arranged."""
    drawing, fragments = sheet.drawing, find_fragments(sheet)
    check_fragments(sheet, fragments)
    scale, scale_note = given_scale(drawing, context.units) or fragment_scale(drawing)
    # What belongs to a room is judged in metres, so the sheet is brought to the size of rooms.
    factor = ROOM_SIZE / np.mean([each.shape.area for each in fragments]) ** 0.5
    sheet = sheet.scaled(factor)
    shapes = shapely.transform([each.shape for each in fragments], lambda points: points * factor)
    rooms = [
        Room(shape, fragment.strokes, is_outline=False)
        for shape, fragment in zip(shapes, fragments, strict=True)
    ]

    pieces = pieces_with_ids(rooms, sheet)
    outlines = {drawing.strokes[s].entity: n for n, room in enumerate(rooms) for s in room.strokes}
    apart = Buildings(np.arange(len(pieces)), {})
    ownership = assign_owners(sheet, pieces, apart, _recorded_owners(drawing, pieces), outlines)
    pieces = with_names(pieces, rooms, sheet, ownership.owners, context.title)
    hints = tuple(drawn_hints(sheet, pieces, ownership.owners, source.path.name))
    notes = [*drawing.notes, *earlier_review_notes(drawing)]
    notes += unclosed_notes(sheet, shapes, ownership.owners)
    if context.has_siblings and len(pieces) == 1:
        ownership = with_all_owned(ownership, sheet)
    pieces = with_entities(pieces, ownership)

    may_move = context.has_siblings or len(pieces) > 1
    scaled = (piece.scaled(scale.metres / factor) for piece in pieces)
    return Survey(
        tuple(
            replace(p, kind="fragment", type="other", storey=None, elevation=None) for p in scaled
        ),
        (source_with_scale(source, drawing, scale, scale_note),),
        hints,
        tuple(notes),
        account=entity_account(sheet, pieces, ownership, (), may_move, "fragment"),
    )


RECOGNISERS = {"room": recognise_rooms, "fragment": recognise_fragments}


def _not_fittings(
    sheet: Sheet, rooms: Sequence[Room], seated: Sequence[tuple[Symbol, int]]
) -> frozenset[int]:
    """The indices of the strokes that a finished sheet draws in its own way, or leaves out."""
    drawn = {stroke for room in rooms if room.is_outline for stroke in room.strokes}
    drawn |= {stroke for symbol, _ in seated for stroke in (*symbol.strokes, *symbol.leaves)}
    return frozenset(
        drawn.union(np.flatnonzero(np.isin(sheet.roles, (*OPENING_ROLES, "annotation"))).tolist())
    )


def _recorded_owners(drawing: Drawing, pieces: Sequence[Piece]) -> dict[str, int]:
    """The entities that an earlier output gave to these pieces, each with its piece's index."""
    numbers = {piece.id: number for number, piece in enumerate(pieces)}
    return {entity: numbers[owner] for entity, owner in drawing.owners if owner in numbers}
