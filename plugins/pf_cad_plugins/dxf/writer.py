"""Writing an arrangement as DXF: the user's own drawings, with their entities moved."""

import cmath
import re
from collections.abc import Sequence

from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic
from ezdxf.math import Matrix44

from pf_cad.drawing import Record
from pf_cad.files import check_unchanged
from pf_cad.geometry import grain_of
from pf_cad.hooks import Options
from pf_cad.model import METRES_PER_UNIT, Arrangement, Pose, Survey
from pf_cad.overlay.compose import Overlay, compose, hint_entities, join_moves
from pf_cad.redraw import bare, figures
from pf_cad_plugins.dxf.document import is_binary, new_document, open_document, to_bytes
from pf_cad_plugins.dxf.entities import layer_of
from pf_cad_plugins.dxf.fresh import draw
from pf_cad_plugins.dxf.merging import merge, rescale
from pf_cad_plugins.dxf.moving import Mover, is_level_name, matrix_of, turn_back
from pf_cad_plugins.dxf.overlay import draw_overlay, erase, is_overlay
from pf_cad_plugins.dxf.records import APPLICATION, read_owner, write_owner, write_record

GROUP_PREFIX = "PFCAD-ROOM-"


def render(survey: Survey, arrangement: Arrangement, options: Options, own_format: str) -> bytes:
    """The first DXF source is edited in place, and everything else is brought into it."""
    survey = bare(survey) if options["clean"] else survey
    drawings = {n: source for n, source in enumerate(survey.sources) if source.format == own_format}
    first = next(iter(drawings.values()), None)
    overlay = compose(survey, arrangement, options, drawings)
    units = (first or survey.sources[0]).units if survey.sources else "m"
    scale, grain = METRES_PER_UNIT[units], grain_of(survey.pieces)
    documents = [_edited(survey, arrangement, number, overlay, scale) for number in drawings]
    result = documents[0] if documents else new_document("R2018", units)
    result.dxfversion = max(document.dxfversion for document in [result, *documents])
    for document, source in list(zip(documents, drawings.values(), strict=True))[1:]:
        merge(document, result, source.path)
    for piece, placement, origin, items in figures(survey, arrangement, skip=set(drawings)):
        entities = [draw(result, item, scale, grain) for item in items]
        if piece and placement:
            record = Record.of(piece, placement, origin.path.name if origin else "", scale)
            _record(result, entities, record)
    if options["walls"] and result.acad_release != "R12":  # which has no groups
        _group_rooms(result, survey)
    for entity in result.modelspace() if overlay.final else ():
        entity.discard_xdata(APPLICATION)
    draw_overlay(result, overlay.items, scale)
    return to_bytes(result, binary=first is not None and is_binary(first.path))


def _edited(
    survey: Survey, arrangement: Arrangement, number: int, overlay: Overlay, scale: float
) -> Drawing:
    source = survey.sources[number]
    check_unchanged(source.path, source.sha256)
    document, unit = open_document(source.path), source.metres_per_unit
    mover = Mover(document)
    by_handle = {e.dxf.handle: e for e in document.modelspace()}
    for piece, placement in zip(survey.pieces, arrangement.placements, strict=True):
        if piece.source != number:
            continue
        entities = [by_handle[handle] for handle in piece.entities]
        for entity in entities if placement.pose != Pose() else ():
            level = is_level_name(entity, piece.name)
            mover.move(entity, matrix_of(placement.pose, unit))
            if level:
                turn_back(entity, placement.pose.angle)
        _record(document, entities, Record.of(piece, placement, source.path.name, scale))
    for handle, (stretch, shift) in join_moves(survey, arrangement, number).items():
        motion = matrix_of(Pose(shift.real, shift.imag, cmath.phase(stretch)), unit)
        mover.move(by_handle[handle], Matrix44.scale(abs(stretch)) @ motion)
    gone = hint_entities(source) if overlay.final else set()
    gone |= {
        h for h, e in by_handle.items() if is_overlay(e) and layer_of(e) not in overlay.kept_layers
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


def _record(document: Drawing, entities: Sequence[DXFGraphic], record: Record) -> None:
    if APPLICATION not in document.appids:
        document.appids.add(APPLICATION)
    for entity in entities[:1]:
        write_record(entity, record)
    for entity in entities[1:]:
        write_owner(entity, record.piece)
