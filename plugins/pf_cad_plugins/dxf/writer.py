"""Writing an arrangement as DXF: the user's own drawings, with their entities moved."""

from collections.abc import Sequence

from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic

from pf_cad.drawing import Record
from pf_cad.files import check_unchanged
from pf_cad.model import METRES_PER_UNIT, Arrangement, Piece, Placement, Pose, Source, Survey
from pf_cad.overlay.review import review_marks
from pf_cad.redraw import figures
from pf_cad_plugins.dxf.document import is_binary, new_document, open_document, to_bytes
from pf_cad_plugins.dxf.fresh import draw
from pf_cad_plugins.dxf.merging import merge, rescale
from pf_cad_plugins.dxf.moving import Mover, is_level_name, matrix_of, turn_back
from pf_cad_plugins.dxf.overlay import draw_overlay, erase, is_overlay
from pf_cad_plugins.dxf.records import APPLICATION, write_owner, write_record


def render(survey: Survey, arrangement: Arrangement, own_format: str) -> bytes:
    """The first DXF source is edited in place, and everything else is brought into it."""
    placed = list(zip(survey.pieces, arrangement.placements, strict=True))
    drawings = {n: source for n, source in enumerate(survey.sources) if source.format == own_format}
    first = next(iter(drawings.values()), None)
    units = (first or survey.sources[0]).units if survey.sources else "m"
    scale = METRES_PER_UNIT[units]
    documents = [
        _edited(source, [(p, place) for p, place in placed if p.source == number], scale)
        for number, source in drawings.items()
    ]
    result = documents[0] if documents else new_document("R2018", units)
    result.dxfversion = max(document.dxfversion for document in [result, *documents])
    for document, source in list(zip(documents, drawings.values(), strict=True))[1:]:
        merge(document, result, source.path)
    for piece, placement, origin, items in figures(survey, arrangement, skip=set(drawings)):
        entities = [draw(result, item, scale) for item in items]
        if piece and placement:
            record = Record.of(piece, placement, origin.path.name if origin else "", scale)
            _record(result, entities, record)
    draw_overlay(result, review_marks(survey, arrangement), scale)
    return to_bytes(result, binary=first is not None and is_binary(first.path))


def _edited(source: Source, placed: Sequence[tuple[Piece, Placement]], scale: float) -> Drawing:
    check_unchanged(source.path, source.sha256)
    document = open_document(source.path)
    erase(document, filter(is_overlay, document.modelspace()))
    mover, by_handle = Mover(document), {e.dxf.handle: e for e in document.modelspace()}
    for piece, placement in placed:
        entities = [by_handle[handle] for handle in piece.entities]
        matrix = matrix_of(placement.pose, source.metres_per_unit)
        for entity in entities if placement.pose != Pose() else ():
            level = is_level_name(entity, piece.name)
            mover.move(entity, matrix)
            if level:
                turn_back(entity, placement.pose.angle)
        _record(document, entities, Record.of(piece, placement, source.path.name, scale))
    if source.metres_per_unit != scale:
        rescale(document, source.metres_per_unit / scale, source.path)
    return document


def _record(document: Drawing, entities: Sequence[DXFGraphic], record: Record) -> None:
    if APPLICATION not in document.appids:
        document.appids.add(APPLICATION)
    for entity in entities[:1]:
        write_record(entity, record)
    for entity in entities[1:]:
        write_owner(entity, record.piece)
