"""The account of a drawing's entities, and which of those in no room could be part of one."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import shapely

from pf_cad.account import Ledger
from pf_cad.geometry import as_pairs, as_shapes, polygon
from pf_cad.hints import PIN_LAYER, hint_layer
from pf_cad.model import AccountEntry, Piece
from pf_cad.recognise.doors.symbols import Symbol
from pf_cad.recognise.names import LONGEST_NAME
from pf_cad.recognise.ownership import Ownership
from pf_cad.recognise.polygonise import polygonise, widths_of
from pf_cad.recognise.rooms.findings import Doubt
from pf_cad.recognise.segments import TOUCH
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import OPENING_ROLES, storey_in_title

# In metres: the sizes between which lines that enclose something may be a room.
NARROWEST_SPACE, WIDEST_SPACE = 0.8, 12.0
SMALLEST_AREA, LARGEST_AREA = 1.5, 200.0
DOOR_WIDTHS = 0.55, 2.5
SNAP_GRID = 0.02  # on which leftover lines are polygonised
ON_OUTLINE = 0.05  # a name this near to a room is in it

EXPECTED_ON_WALLS = (*OPENING_ROLES, "hint")  # roles of lines that need no doubt there
MAX_LINES, MAX_NAMES = 20_000, 200  # that are judged

EntityDoubt = tuple[str, Doubt]


def entity_account(
    sheet: Sheet,
    pieces: Sequence[Piece],
    ownership: Ownership,
    doubts: Iterable[EntityDoubt],
    may_move: bool,
    noun: str = "room",
) -> tuple[AccountEntry, ...]:
    """What became of every entity. Unless a piece `may_move`, none can be left behind."""
    drawing, ledger = sheet.drawing, Ledger("entities")
    layers = drawing.layers
    ledger.ignore(layers, f"belong to no {noun}, and stay")
    ledger.use(entity for entity, layer in layers.items() if hint_layer(layer))
    for piece in pieces:
        ledger.use(piece.entities, piece.id)
    if may_move:
        shown = {stroke.entity for stroke in drawing.strokes if not stroke.hidden}
        shown |= {e.entity for e in drawing.labels if not e.hidden and not storey_in_title(e.text)}
        beside = [e for e in ownership.beside if e in shown and not hint_layer(layers[e])]
        awkward = sorted(drawing.awkward & ownership.owners.keys())
        for entities, reason, code in (
            (beside, f"lie beside a {noun} but do not move with it", "left-behind"),
            (ownership.straddling, f"reach into a {noun} but cannot move with it", "left-behind"),
            (awkward, "have places for other scales, which do not move with them", "left-behind"),
            (ownership.contested, f"lie in two {noun}s, and go with the smaller", "contested"),
        ):
            ledger.question(entities, reason, code=code)
    pins = (e for e in layers if hint_layer(layers[e]) == PIN_LAYER and e not in ownership.owners)
    ledger.question(pins, f"are pins in no {noun}", code="stray-pin")
    lost = (entity for entity, _ in drawing.memos if entity not in ownership.owners)
    ledger.question(lost, f"were a {noun} in an earlier run, and are none now", code="not-a-room")
    for entity, (code, reason) in doubts:
        ledger.question([entity], reason, code=code)
    return (*ledger.entries(), *drawing.account)


def missed_rooms(
    sheet: Sheet, pieces: Sequence[Piece], ownership: Ownership, are_loose: bool
) -> Iterator[EntityDoubt]:
    """The entities that look like a room which was not read.

    `are_loose` says that the rooms are not all joined, so that stray walls count too.
    """
    rooms = shapely.STRtree([polygon(piece) for piece in pieces])
    strokes = sheet.drawing.strokes
    owned = np.array(
        [s.entity in ownership.owners or s.entity in ownership.straddling for s in strokes]
    )
    loose = ~owned & ~sheet.hidden & (sheet.styles != "mark")
    # Round a finished plan, walls that bound no room are the neighbours' or the garden's.
    roles = ("room", "wall", "window") if are_loose else ("room",)
    for stroke in np.flatnonzero(loose & np.isin(sheet.roles, roles)).tolist():
        reason = "are on a layer for rooms, walls or windows, but part of no room"
        yield strokes[stroke].entity, Doubt("not-a-room", reason)
    if are_loose:
        for stroke in _strokes_round_spaces(
            sheet, loose & (sheet.roles == "") & ~sheet.in_block, rooms
        ):
            reason = "enclose a space of a room's size, which has neither door nor name"
            yield strokes[stroke].entity, Doubt("not-a-room", reason)
    yield from _names_of_no_room(sheet, pieces, rooms, ownership)


def stray_doors(
    sheet: Sheet, unseated: Iterable[Symbol], ownership: Ownership
) -> Iterator[EntityDoubt]:
    """The doors that are shown, but are in no wall and move with no room."""
    for symbol in unseated:
        is_shown = symbol.strokes and not sheet.hidden[symbol.strokes[0]]
        if symbol.is_door and is_shown and symbol.entity not in ownership.owners:
            yield symbol.entity, Doubt("stray-door", "are doors at no room's wall")


def missed_openings(sheet: Sheet, pieces: Sequence[Piece]) -> Iterator[EntityDoubt]:
    """Lone lines of a door's width along an outline, on a layer that is not for openings."""
    strokes, every = sheet.drawing.strokes, sheet.segments_of(~sheet.hidden)
    plain = (sheet.point_counts == 2) & ~sheet.in_block & ~np.isin(sheet.roles, EXPECTED_ON_WALLS)
    lines = every.where(plain[every.strokes])
    lines = lines.where((lines.lengths > DOOR_WIDTHS[0]) & (lines.lengths < DOOR_WIDTHS[1]))
    rings = shapely.STRtree([polygon(piece).boundary for piece in pieces])
    line, room = rings.query(lines.lines, "dwithin", TOUCH)
    for number, piece in zip(line.tolist(), (pieces[n] for n in room.tolist()), strict=True):
        shape, stroke = lines.lines[number], strokes[lines.strokes[number]]
        ends = np.array([lines.starts[number], lines.ends[number]])
        # A wall's line goes on into another, or ends at a corner.
        is_lone = len(every.tip_tree.query_ball_point(as_pairs(ends), TOUCH).sum()) == 2
        if not is_lone or stroke.layer.startswith("PFCAD-"):
            continue
        openings = [shapely.LineString([each.start, each.end]) for each in piece.openings]
        is_known = shapely.dwithin(openings, shape.centroid, TOUCH).any()
        if not is_known and polygon(piece).boundary.buffer(TOUCH).covers(shape):
            reason = "lie along a wall as doors do, but are on no layer for doors or windows"
            yield stroke.entity, Doubt("stray-door", reason)


def _strokes_round_spaces(sheet: Sheet, loose: np.ndarray, rooms: shapely.STRtree) -> list[int]:
    """The `loose` strokes that enclose an empty space of a room's size.

    A frame is not empty, since it holds rooms, and nor is a title block, which holds text.
    """
    lines = sheet.segments_of(loose)
    if not 3 <= len(lines) <= MAX_LINES:
        return []
    faces = polygonise(lines.lines, grid_size=SNAP_GRID)
    faces = faces[(shapely.area(faces) > SMALLEST_AREA) & (shapely.area(faces) < LARGEST_AREA)]
    labels = shapely.STRtree(as_shapes(sheet.label_points)).query(faces, "contains")[0]
    empty = (np.bincount(labels, minlength=len(faces)) < 2) & (widths_of(faces) > NARROWEST_SPACE)
    empty[rooms.query(faces, "intersects")[0]] = False
    bounding = lines.tree.query(shapely.boundary(faces[empty]), "dwithin", SNAP_GRID)[1]
    return np.unique(lines.strokes[bounding]).tolist()


def _names_of_no_room(
    sheet: Sheet, pieces: Sequence[Piece], rooms: shapely.STRtree, ownership: Ownership
) -> Iterator[EntityDoubt]:
    """Names of rooms that stand in none, near loose ends or with lines on three sides."""
    outside = np.ones(len(sheet.drawing.labels), bool)
    outside[rooms.query(as_shapes(sheet.label_points), "dwithin", ON_OUTLINE)[0]] = False
    names = [
        (label, point)
        for label, point, is_outside in zip(
            sheet.drawing.labels, sheet.label_points, outside, strict=True
        )
        if is_outside and len(label.text) <= LONGEST_NAME and sheet.may_name(label)
        if sheet.vocabulary.room_type(label.text) not in (None, "balcony", "stair")
    ]
    if not names:
        return
    lines = sheet.segments_of(~sheet.hidden & (sheet.roles != "annotation"))
    if not len(lines):
        return
    strokes = sheet.drawing.strokes
    unowned = np.array(
        [strokes[n].entity not in ownership.owners for n in sheet.walls.strokes], bool
    )
    walls = sheet.walls.where(unowned)
    ends = walls.tips[walls.loose_tips()] if len(walls) else np.zeros(0)
    for label, point in names[:MAX_NAMES]:
        owner = ownership.owners.get(label.entity)
        if owner is not None and pieces[owner].name in label.text.splitlines():
            continue  # it stands beside a room that is too small to hold it
        near = ends[np.argsort(abs(ends - point))[:2]]
        along = lines.directions[lines.tree.query_nearest(as_shapes(point))[0]]
        reaches = lines.cast(np.full(4, point), along * 1j ** np.arange(4), WIDEST_SPACE)
        if owner is None and len(near) == 2 and abs(near - point).max() < WIDEST_SPACE:
            where = " and ".join(map(sheet.locate, near))
            reason = f"name a {label.text} whose walls end in the open at {where}"
            yield label.entity, Doubt("open-room", reason)
        elif (
            np.isfinite(reaches).sum() >= 3 and (reaches[:2] + reaches[2:]).min() > NARROWEST_SPACE
        ):
            reason = f"name a {label.text} that was not read as a room"
            yield label.entity, Doubt("open-room", reason)
