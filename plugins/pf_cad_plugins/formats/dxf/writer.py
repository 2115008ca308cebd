"""Writing an arrangement as DXF: the user's own drawings, with their entities moved."""

import cmath
import re
from collections.abc import Sequence
from typing import cast

import numpy as np
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic
from ezdxf.entities.dxfgroups import DXFGroup
from ezdxf.lldxf.const import DXF2000
from ezdxf.math import Matrix44

from pf_cad.building.measures import Measures
from pf_cad.drawing import Record
from pf_cad.files import check_unchanged
from pf_cad.geometry import length_scale_of
from pf_cad.hooks import Options
from pf_cad.model import METRES_PER_UNIT, Arrangement, Piece, Pose, Source, Survey
from pf_cad.overlay.compose import Overlay, compose, hint_entities, join_moves
from pf_cad.overlay.items import REVIEW_LAYER, Dimension
from pf_cad.redraw import bare, figures
from pf_cad.sheets.compose import sheets_of
from pf_cad_plugins.formats.dxf.dimensions import add_style
from pf_cad_plugins.formats.dxf.document import (
    is_binary,
    new_document,
    open_document,
    to_bytes,
    unit_code,
)
from pf_cad_plugins.formats.dxf.entities import layer_of
from pf_cad_plugins.formats.dxf.layouts import add_sheets, erase_sheets
from pf_cad_plugins.formats.dxf.merging import keep_visibility, merge, rescale
from pf_cad_plugins.formats.dxf.moving import Mover, is_level_name, matrix_of, turn_back
from pf_cad_plugins.formats.dxf.new_entities import (
    OVERLAY_APPLICATION,
    draw_item,
    draw_overlay,
    erase,
    is_overlay,
    text_style,
)
from pf_cad_plugins.formats.dxf.records import (
    APPLICATION,
    MEMO_APPLICATION,
    read_owner,
    write_memo,
    write_owner,
    write_record,
)

GROUP_PREFIX = "PFCAD-ROOM-"
VIEW_SIZE = 1.2  # of the stored view, in lengths of the plan


def render(survey: Survey, arrangement: Arrangement, options: Options, own_format: str) -> bytes:
    """The arranged plan as the content of a DXF file.

    The first DXF source is edited in place. Other DXF sources are merged into it, and sources of
    other formats are drawn into it afresh. `own_format` is the name of this plugin's reader.
    """
    survey = bare(survey) if options["clean"] else survey
    drawings = {n: source for n, source in enumerate(survey.sources) if source.format == own_format}
    first = next(iter(drawings.values()), None)
    documents = [_opened(source) for source in drawings.values()]
    is_r12 = bool(documents) and all(each.acad_release == "R12" for each in documents)
    wanted = options["walls"] and not is_r12 if options["sheets"] is None else options["sheets"]
    options = {**options, "walls": options["walls"] or wanted}
    sheets = sheets_of(survey, arrangement, options) if wanted else []
    dimensions = [item for sheet in sheets for item in sheet.plan if isinstance(item, Dimension)]
    overlay = compose(survey, arrangement, options, drawings, dimensions)
    units = survey.sources[0].units if survey.sources else "m"
    scale = first.metres_per_unit if first else METRES_PER_UNIT.get(units, 1.0)
    length_scale = length_scale_of(survey.pieces)
    for document, number in zip(documents, drawings, strict=True):
        _edit_source(document, survey, arrangement, number, overlay, scale)
    result = documents[0] if documents else new_document("R2018", scale)
    result.dxfversion = max(document.dxfversion for document in [result, *documents])
    if sheets:
        result.dxfversion = max(result.dxfversion, DXF2000)  # R12 has no layouts
    if len(documents) > 1:
        keep_visibility(documents)
    for document, source in list(zip(documents, drawings.values(), strict=True))[1:]:
        merge(document, result, source.path)
    for piece, placement, origin, items in figures(
        survey, arrangement, set(drawings), overlay.names
    ):
        entities = [draw_item(result, item, scale, length_scale) for item in items]
        if piece and placement:
            file = origin.path.name if origin else ""
            record = Record.of(piece, placement, file, scale, overlay.final)
            _store_record(result, entities, record, overlay.memos[piece.id])
    if len(survey.sources) > 1 or not first:
        if not any(note.code == "units" and note.review for note in survey.notes):
            result.header["$INSUNITS"] = unit_code(scale)  # the others were converted to it
        _zoom_to(result, arrangement.placed(survey), scale)
    if options["walls"] and result.acad_release != "R12":  # which has no groups
        _group_rooms(result, survey)
    if not overlay.keeps_records:
        for entity in result.modelspace():
            entity.discard_xdata(APPLICATION)
    measures, style = Measures.of(survey, options), ""
    if dimensions:
        style = add_style(result, dimensions[0].height, scale, measures, text_style(result))
    draw_overlay(result.modelspace(), overlay.items, scale, style)
    if sheets:
        add_sheets(result, sheets, scale, measures)
    return to_bytes(result, binary=first is not None and is_binary(first.path))


def _opened(source: Source) -> Drawing:
    check_unchanged(source.path, source.sha256)
    return open_document(source.path)[0]


def _edit_source(
    document: Drawing,
    survey: Survey,
    arrangement: Arrangement,
    number: int,
    overlay: Overlay,
    scale: float,
) -> None:
    """Move a source's rooms, erase its old overlay, and bring it to units of `scale` metres."""
    source = survey.sources[number]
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
        if placement.pose != Pose():
            for entity in entities:
                was_level = is_level_name(entity, piece.name)
                mover.move(entity, matrix_of(placement.pose, unit))
                if was_level:
                    turn_back(entity, placement.pose.angle)
        record = Record.of(piece, placement, source.path.name, scale, overlay.final)
        _store_record(document, entities, record, overlay.memos[piece.id])
    for handle, (stretch, shift) in join_moves(survey, arrangement, number).items():
        motion = matrix_of(Pose(shift.real, shift.imag, cmath.phase(stretch)), unit)
        mover.move(by_handle[handle], Matrix44.scale(abs(stretch)) @ motion)
    to_erase = hint_entities(source) if overlay.final else set()
    to_erase |= {
        handle
        for handle, e in by_handle.items()
        if is_overlay(e) and layer_of(e).upper() not in overlay.kept_layers
    }
    erase(document, (entity for handle, entity in by_handle.items() if handle in to_erase))
    is_doubted = arrangement.status == "review" and not overlay.final
    erase_sheets(
        document, overlay.kept_layers and (*overlay.kept_layers, *[REVIEW_LAYER] * is_doubted)
    )
    if unit != scale:
        rescale(document, unit / scale, source.path)


def _group_rooms(document: Drawing, survey: Survey) -> None:
    """Make a group of each room's entities, so that one click picks them all up."""
    members: dict[str | None, list[DXFGraphic]] = {}
    for entity in document.modelspace():
        members.setdefault(read_owner(entity), []).append(entity)
    for name in [name for name, _ in document.groups if name.upper().startswith(GROUP_PREFIX)]:
        document.groups.delete(name)
    # `groups.new` compares each name with every other, which is slow for thousands of rooms.
    table = document.groups.object_dict
    for piece in survey.pieces:
        name = GROUP_PREFIX + re.sub(r"[^A-Z0-9]+", "_", piece.id.upper())
        while name in table:
            name += "_"
        if piece.id in members:
            attributes = {"owner": table.dxf.handle, "unnamed": 0, "selectable": 1}
            group = document.objects.add_dxf_object_with_reactor("GROUP", attributes)
            table.add(name, group)
            cast(DXFGroup, group).set_data(members[piece.id])


def _zoom_to(document: Drawing, pieces: Sequence[Piece], scale: float) -> None:
    """Store a view that shows the whole plan, in a window of any usual shape."""
    corners = np.array([corner for piece in pieces for corner in piece.outline]) / scale
    low, high = corners.min(0), corners.max(0)
    document.set_modelspace_vport(
        VIEW_SIZE * float((high - low).max()), ((low + high) / 2).tolist()
    )


def _store_record(
    document: Drawing, entities: Sequence[DXFGraphic], record: Record, memo: str
) -> None:
    """Store a room's record and memo on its first entity, and its id on the others."""
    for name in (APPLICATION, MEMO_APPLICATION):
        if name not in document.appids:
            document.appids.add(name)
    if entities:
        write_record(entities[0], record)
        write_memo(entities[0], memo)
    for entity in entities[1:]:
        write_owner(entity, record.piece)
