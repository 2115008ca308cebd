"""Writing an arrangement as DXF: the user's own drawings, with their entities moved."""

import cmath
import re
from collections.abc import Sequence

import numpy as np
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic
from ezdxf.math import Matrix44

from pf_cad.drawing import Record
from pf_cad.files import check_unchanged
from pf_cad.geometry import length_scale_of
from pf_cad.hooks import Options
from pf_cad.model import METRES_PER_UNIT, Arrangement, Piece, Pose, Survey
from pf_cad.overlay.compose import Overlay, compose, hint_entities, join_moves
from pf_cad.redraw import bare, figures
from pf_cad_plugins.formats.dxf.document import (
    is_binary,
    new_document,
    open_document,
    to_bytes,
    unit_code,
)
from pf_cad_plugins.formats.dxf.entities import layer_of
from pf_cad_plugins.formats.dxf.fresh import draw
from pf_cad_plugins.formats.dxf.merging import keep_visibility, merge, rescale
from pf_cad_plugins.formats.dxf.moving import Mover, is_level_name, matrix_of, turn_back
from pf_cad_plugins.formats.dxf.overlay import APPLICATION as OVERLAY_APPLICATION
from pf_cad_plugins.formats.dxf.overlay import draw_overlay, erase, is_overlay
from pf_cad_plugins.formats.dxf.records import (
    APPLICATION,
    MEMO_APPLICATION,
    read_owner,
    write_memo,
    write_owner,
    write_record,
)

GROUP_PREFIX = "PFCAD-ROOM-"


def render(survey: Survey, arrangement: Arrangement, options: Options, own_format: str) -> bytes:
    """The first DXF source is edited in place, and everything else is brought into it."""
    survey = bare(survey) if options["clean"] else survey
    drawings = {n: source for n, source in enumerate(survey.sources) if source.format == own_format}
    first = next(iter(drawings.values()), None)
    overlay = compose(survey, arrangement, options, drawings)
    units = survey.sources[0].units if survey.sources else "m"
    scale = first.metres_per_unit if first else METRES_PER_UNIT.get(units, 1.0)
    grain = length_scale_of(survey.pieces)
    documents = [_edited(survey, arrangement, number, overlay, scale) for number in drawings]
    result = documents[0] if documents else new_document("R2018", scale)
    result.dxfversion = max(document.dxfversion for document in [result, *documents])
    if len(documents) > 1:
        keep_visibility(documents)
    for document, source in list(zip(documents, drawings.values(), strict=True))[1:]:
        merge(document, result, source.path)
    for piece, placement, origin, items in figures(survey, arrangement, skip=set(drawings)):
        entities = [draw(result, item, scale, grain) for item in items]
        if piece and placement:
            record = Record.of(
                piece, placement, origin.path.name if origin else "", scale, overlay.final
            )
            _record(result, entities, record, overlay.memos[piece.id])
    if len(survey.sources) > 1 or not first:
        if not any(note.code == "units" and note.review for note in survey.notes):
            result.header["$INSUNITS"] = unit_code(scale)  # the others were converted to it
        _look_at(result, arrangement.placed(survey), scale)
    if options["walls"] and result.acad_release != "R12":  # which has no groups
        _group_rooms(result, survey)
    for entity in result.modelspace() if not overlay.keeps_records else ():
        entity.discard_xdata(APPLICATION)
    draw_overlay(result, overlay.items, scale)
    return to_bytes(result, binary=first is not None and is_binary(first.path))


def _edited(
    survey: Survey, arrangement: Arrangement, number: int, overlay: Overlay, scale: float
) -> Drawing:
    source = survey.sources[number]
    check_unchanged(source.path, source.sha256)
    document, _ = open_document(source.path)
    unit = source.metres_per_unit
    mover = Mover(document)
    by_handle = {e.dxf.handle: e for e in document.modelspace()}
    for entity in by_handle.values():
        entity.discard_xdata(MEMO_APPLICATION)
        if not is_overlay(entity):
            entity.discard_xdata(OVERLAY_APPLICATION)  # the user has made it their own
    for piece, placement in zip(survey.pieces, arrangement.placements, strict=True):
        if piece.source != number:
            continue
        entities = [by_handle[handle] for handle in piece.entities]
        for entity in entities if placement.pose != Pose() else ():
            level = is_level_name(entity, piece.name)
            mover.move(entity, matrix_of(placement.pose, unit))
            if level:
                turn_back(entity, placement.pose.angle)
        record = Record.of(piece, placement, source.path.name, scale, overlay.final)
        _record(document, entities, record, overlay.memos[piece.id])
    for handle, (stretch, shift) in join_moves(survey, arrangement, number).items():
        motion = matrix_of(Pose(shift.real, shift.imag, cmath.phase(stretch)), unit)
        mover.move(by_handle[handle], Matrix44.scale(abs(stretch)) @ motion)
    gone = hint_entities(source) if overlay.final else set()
    gone |= {
        h
        for h, e in by_handle.items()
        if is_overlay(e) and layer_of(e).upper() not in overlay.kept_layers
    }
    erase(document, (entity for handle, entity in by_handle.items() if handle in gone))
    if unit != scale:
        rescale(document, unit / scale, source.path)
    return document


def _group_rooms(document: Drawing, survey: Survey) -> None:
    """So that one click picks up a room with all that it owns."""
    members: dict[str | None, list[DXFGraphic]] = {}
    for entity in document.modelspace():
        members.setdefault(read_owner(entity), []).append(entity)
    for name in [name for name, _ in document.groups if name.upper().startswith(GROUP_PREFIX)]:
        document.groups.delete(name)
    for piece in survey.pieces:
        name = GROUP_PREFIX + re.sub(r"[^A-Z0-9]+", "_", piece.id.upper())
        while name in document.groups:
            name += "_"
        if piece.id in members:
            document.groups.new(name).set_data(members[piece.id])


def _look_at(document: Drawing, pieces: Sequence[Piece], scale: float) -> None:
    """Store a view that shows the whole plan, in a window of any usual shape."""
    corners = np.array([corner for piece in pieces for corner in piece.outline]) / scale
    low, high = corners.min(0), corners.max(0)
    document.set_modelspace_vport(1.2 * float((high - low).max()), ((low + high) / 2).tolist())


def _record(document: Drawing, entities: Sequence[DXFGraphic], record: Record, memo: str) -> None:
    for name in (APPLICATION, MEMO_APPLICATION):
        if name not in document.appids:
            document.appids.add(name)
    for entity in entities[:1]:
        write_record(entity, record)
        write_memo(entity, memo)
    for entity in entities[1:]:
        write_owner(entity, record.piece)
