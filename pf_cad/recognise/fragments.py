"""The order in which recognition goes, for fragments."""

from collections import Counter
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.geometry import ROOM_SIZE
from pf_cad.limits import MOST_ROOMS
from pf_cad.model import METRES_PER_UNIT, Note, Source, Survey
from pf_cad.recognise.buildings import Buildings
from pf_cad.recognise.drawn_hints import drawn_hints
from pf_cad.recognise.findings import Room
from pf_cad.recognise.leftovers import entity_account
from pf_cad.recognise.names import with_names
from pf_cad.recognise.notes import earlier_review_notes
from pf_cad.recognise.ownership import assign_owners, with_entities, with_the_rest
from pf_cad.recognise.records import identified
from pf_cad.recognise.shards import Shard, find_shards, possible_strokes
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.units import Scale, Setting, described, given_scale, stated_scale

UNCLOSED = 0.5  # of a usual fragment's perimeter; an open line this long may have been one


def recognise_fragments(sheet: Sheet, source: Source, setting: Setting) -> Survey:
    drawing, shards = sheet.drawing, find_shards(sheet)
    _check(sheet, shards)
    scale, note = given_scale(drawing, setting.units) or _stated_scale(drawing)
    # What belongs to a room is judged in metres, so the sheet is brought to the size of rooms.
    factor = ROOM_SIZE / np.mean([shard.shape.area for shard in shards]) ** 0.5
    sheet = sheet.scaled(factor)
    shapes = shapely.transform([shard.shape for shard in shards], lambda points: points * factor)
    rooms = [
        Room(shape, s.strokes, is_outline=False) for shape, s in zip(shapes, shards, strict=True)
    ]
    pieces = identified(rooms, sheet)
    numbers = {piece.id: number for number, piece in enumerate(pieces)}
    recorded = {entity: numbers[owner] for entity, owner in drawing.owners if owner in numbers}
    rims = {drawing.strokes[s].entity: n for n, shard in enumerate(shards) for s in shard.strokes}
    ownership = assign_owners(sheet, pieces, Buildings(np.arange(len(pieces)), {}), recorded, rims)
    pieces = with_names(pieces, rooms, sheet, ownership.owners, setting.title)
    hints = tuple(drawn_hints(sheet, pieces, ownership.owners, source.path.name))
    notes = [*drawing.notes, *earlier_review_notes(drawing)]
    lengths = np.bincount(sheet.segments.strokes, sheet.segments.lengths, len(sheet.roles))
    long = (
        possible_strokes(sheet)
        & ~sheet.closed
        & (lengths > UNCLOSED * np.median(shapely.length(shapes)))
    )
    for stroke in np.flatnonzero(long).tolist():
        if drawing.strokes[stroke].entity not in ownership.owners:
            cause = f"{sheet.describe(stroke)} is open, so is not taken for a fragment; close it"
            notes.append(Note("unclosed", cause, review=True))
    if setting.has_siblings and len(pieces) == 1:
        ownership = with_the_rest(ownership, sheet)
    pieces = with_entities(pieces, ownership)
    may_move = setting.has_siblings or len(pieces) > 1
    scaled = (piece.scaled(scale.metres / factor) for piece in pieces)
    return Survey(
        tuple(
            replace(p, kind="fragment", type="other", storey=None, elevation=None) for p in scaled
        ),
        (described(source, drawing, scale, note),),
        hints,
        tuple(notes),
        account=entity_account(sheet, pieces, ownership, (), may_move, "fragment"),
    )


def _check(sheet: Sheet, shards: list[Shard]) -> None:
    if not shards:
        raise InputError("no fragments found; draw each as a closed line")
    if len(shards) > MOST_ROOMS:
        raise InputError(f"has over {MOST_ROOMS} fragments; split the drawing")
    for shard in shards:
        if shard.crossing is not None:
            name = sheet.describe(shard.strokes[0])
            where = sheet.locate(shard.crossing)
            raise InputError(f"{name} crosses itself at {where}; put its corners in order")
    owned = Counter(e for s in shards for e in {sheet.drawing.strokes[n].entity for n in s.strokes})
    ((entity, count),) = owned.most_common(1)
    if count > 1:
        raise InputError(
            f"entity {entity} holds {count} fragments, which cannot move apart; break it up"
        )


def _stated_scale(drawing: Drawing) -> tuple[Scale, Note]:
    """A fragment's size says nothing of its units, and does not matter to the solver."""
    if drawing.paper_unit:
        return Scale("1:1", drawing.paper_unit, "mm"), Note(
            "units", "taken to be drawn at full size"
        )
    scale = stated_scale(drawing) or Scale("mm", METRES_PER_UNIT["mm"], "mm")
    why = f"the file says {scale.words}" if drawing.units else "the file gives no units; read as mm"
    return scale, Note("units", why)
