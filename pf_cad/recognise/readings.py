"""Whole readings of a sheet, each at one scale, and the choice of the best."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pf_cad.errors import InputError
from pf_cad.geometry import as_shapes
from pf_cad.model import LayerRole, Note, View
from pf_cad.profile import ROLES
from pf_cad.recognise.doors.glazing import with_windows_told_apart
from pf_cad.recognise.doors.leaves import with_sliding_and_folding
from pf_cad.recognise.doors.swings import find_swings
from pf_cad.recognise.doors.symbols import find_symbols
from pf_cad.recognise.rooms.detect import find_rooms
from pf_cad.recognise.rooms.findings import Findings
from pf_cad.recognise.scale import (
    USUAL_DOOR,
    WALL_LENGTH,
    Evidence,
    choose_scale,
    scales_by_size,
    stamp_clues,
)
from pf_cad.recognise.segmentation.layers import CONTENTS, pooled
from pf_cad.recognise.segmentation.raster import LINE_ROLES
from pf_cad.recognise.sheet import Sheet, with_wall_faces
from pf_cad.recognise.units import Clue, Scale
from pf_cad.recognise.views import find_views

SWING_RADII = 0.15, 1.6  # metres
USUAL_ROOM = 3.8  # metres square
MORE_READINGS = 2
SAME_SCALE = 0.005  # in the logarithm
POOR_READING_COST = 2.5  # in log-odds, for each factor of e by which a reading explains less
LEAST_EXPLAINED = 0.1  # of what the best reading does; one with no rooms counts as this
OF_ONE_KIND = 0.8  # of a layer's ink, for the layer to have that role


@dataclass(frozen=True)
class Reading:
    """A sheet's rooms at one scale."""

    scale: Scale
    sheet: Sheet  # in metres
    found: Findings
    views: list[View]
    of_rooms: np.ndarray  # the view of each room, as an index
    error: InputError | None = None  # why it could not be read at this scale

    @property
    def explained(self) -> float:
        """The length of the outlines that the reading stands by, in the file's units."""
        rooms = self.found.rooms
        worths = (
            room.chance
            * (1 if room.has_door_or_name else 0.3)
            * max(1 - 3 * room.raggedness / room.shape.length, 0)
            for room in rooms
        )
        return (
            sum(room.shape.length * worth for room, worth in zip(rooms, worths, strict=True))
            / self.sheet.scale
        )


def read_at(sheet: Sheet, scale: Scale, evidence: Evidence | None) -> Reading:
    """The rooms in the plans of a sheet, which is in its own units, if it is at this scale."""
    faced = with_wall_faces(sheet, scale.metres)
    swings = evidence.swings if evidence and faced is sheet else find_swings(faced)
    swings = [swing.scaled(scale.metres) for swing in swings]
    swings = [swing for swing in swings if SWING_RADII[0] < swing.radius < SWING_RADII[1]]
    sheet = faced.scaled(scale.metres)
    symbols = with_sliding_and_folding(sheet, find_symbols(sheet, swings), swings)
    try:
        found = find_rooms(sheet, with_windows_told_apart(sheet, symbols))
    except InputError as error:
        return Reading(scale, sheet, Findings(), [], np.zeros(0, int), error)
    views, of_rooms = find_views(sheet, found)
    return _only(
        Reading(scale, sheet, found, views, of_rooms), [view.kind == "plan" for view in views]
    )


def _only(reading: Reading, wanted: list[bool]) -> Reading:
    """The reading with only the rooms of the `wanted` views."""
    kept = np.array(wanted, bool)[reading.of_rooms]
    rooms = [room for room, is_kept in zip(reading.found.rooms, kept, strict=True) if is_kept]
    return replace(
        reading, found=replace(reading.found, rooms=rooms), of_rooms=reading.of_rooms[kept]
    )


def with_view(reading: Reading, number: int) -> Reading:
    """The reading with only the rooms of one view. Raises InputError unless that is a plan."""
    plans = [view.number for view in reading.views if view.rooms]
    if number not in plans:
        cure = f"give --view {' or '.join(map(str, plans))}"
        raise InputError(f"has no plan with rooms as view {number}; {cure}")
    return _only(reading, [view.number == number for view in reading.views])


def best_reading(sheet: Sheet, evidence: Evidence) -> tuple[Reading, Note]:
    """The reading at the likeliest scale, and a note on that scale.

    A reading measures doors, rooms and stamps that were no clue before it. If they speak for
    another scale, or leave a rival close, the sheet is read at that one too.
    """
    choice = choose_scale(sheet.drawing, evidence)
    readings = [read_at(sheet, choice.best, evidence)]
    is_by_outlines = readings[0].found.rooms and not readings[0].found.maps
    if evidence.remembered or evidence.agreed or is_by_outlines:
        return readings[0], choice.note

    def other_reading(scale: Scale) -> Reading:
        """At a wrong scale any box is a room, so a second choice needs a door or a name."""
        reading = read_at(sheet, scale, evidence)
        is_lived_in = any(room.has_door_or_name for room in reading.found.rooms)
        return _only(reading, [is_lived_in or bool(readings[0].found.rooms)] * len(reading.views))

    if sheet.drawing.paper_unit and not (evidence.swing_count or evidence.dimensions):
        # Lines alone say little of a picture's scale, so it is tried at the sizes that plans have.
        readings += map(other_reading, scales_by_size(sheet))
    most = len(readings) + MORE_READINGS

    def done(scale: Scale) -> Reading | None:
        return next(
            (r for r in readings if abs(math.log(r.scale.metres / scale.metres)) < SAME_SCALE), None
        )

    while True:
        best = max(readings, key=lambda reading: reading.explained)
        shares = {r.scale.metres: r.explained / (best.explained or 1) for r in readings}
        costs = {
            metres: -POOR_READING_COST * math.log(max(share, LEAST_EXPLAINED))
            for metres, share in shares.items()
        }
        clues = _clues(best, evidence)
        choice = choose_scale(sheet.drawing, evidence._replace(clues=clues, costs=costs))
        wanted = [choice.best, *([choice.rival] if choice.is_close else [])]
        wanted = [scale for scale in wanted if not done(scale)]
        if not wanted or len(readings) == most:
            break
        readings.append(other_reading(wanted[0]))
    if not best.found.rooms:
        return readings[0], choice.note
    reading = done(choice.best) or read_at(sheet, choice.best, evidence)
    if reading.explained < LEAST_EXPLAINED * best.explained:
        cause = f"read as {best.scale.name}, at which it has rooms; set --scale or --units"
        return best, Note("units", cause, review=True)
    return reading, choice.note


def _clues(reading: Reading, evidence: Evidence) -> list[Clue]:
    """The clues to a sheet's scale, with those that a reading gives in place of weaker ones."""
    rooms, unit = reading.found.rooms, reading.sheet.scale
    if not rooms:
        return evidence.clues
    shapes = np.array([room.shape for room in rooms])
    clues = stamp_clues(reading.sheet, shapes, unit)
    widths = [
        math.dist(o.start, o.end) / unit
        for room in rooms
        for o in room.openings
        if o.kind == "door"
    ]
    if widths and not evidence.swing_count:
        width = float(np.quantile(widths, 0.4, method="lower"))
        clues.append(
            Clue("a door is {} wide", width, USUAL_DOOR, 0.22, min(0.4 + 0.1 * len(widths), 1.2))
        )
    side = float(np.quantile(shapely.area(shapes), 0.7)) ** 0.5 / unit
    clues.append(
        Clue("a usual room is {} square", side, USUAL_ROOM, 0.5, min(0.3 + 0.1 * len(rooms), 1))
    )
    words = {clue.words for clue in clues} | ({WALL_LENGTH} if widths else set())
    return sorted(
        clues + [c for c in evidence.clues if c.words not in words], key=lambda clue: clue.spread
    )


def layer_roles(reading: Reading) -> list[LayerRole]:
    """What each layer that has lines was taken to hold."""
    sheet, strokes = reading.sheet, reading.sheet.drawing.strokes
    drawn = [
        s.layer
        for s in strokes
        if s.style != "mark" and s.layer and not s.layer.startswith("PFCAD-")
    ]
    numbers = {layer: number for number, layer in enumerate(dict.fromkeys(drawn))}
    of_strokes = np.array([numbers.get(stroke.layer, len(numbers)) for stroke in strokes], int)
    chances = np.zeros((len(numbers) + 1, len(LINE_ROLES)))
    plans = shapely.STRtree(
        [shapely.box(*v.corners[0], *v.corners[1]) for v in reading.views if v.rooms]
    )
    for maps in reading.found.maps:
        lengths = abs(maps.ink.ends - maps.ink.starts)
        long = np.flatnonzero(lengths > 0.2)
        own = long[np.unique(plans.query(as_shapes(maps.ink.starts[long]), "within")[0])]
        means, totals = pooled(
            maps.roles[own], of_strokes[maps.ink.strokes[own]], lengths[own], len(chances)
        )
        chances += means * totals[:, None]
    outlined = {
        strokes[room.strokes[0]].layer
        for room in reading.found.rooms
        if room.is_outline and room.is_stamped
    }
    roles = []
    for layer, own in zip(
        numbers, chances / chances.sum(1, keepdims=True).clip(1e-9), strict=False
    ):
        named = sheet.vocabulary.role(layer)
        best = int(own.argmax())
        share = own[CONTENTS:].sum() if best >= CONTENTS else own[best]
        seen = "room" if layer in outlined else LINE_ROLES[best] if share > OF_ONE_KIND else None
        if sheet.vocabulary.is_in_profile(layer):
            roles.append(LayerRole(layer, named, "profile"))
        elif named in ROLES and (
            not seen or (seen in LINE_ROLES[CONTENTS:]) == (named in LINE_ROLES[CONTENTS:])
        ):
            roles.append(LayerRole(layer, named, "name"))
        else:
            roles.append(LayerRole(layer, seen, "geometry"))
    return roles
