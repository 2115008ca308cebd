"""Writing an arrangement as DXF: the user's own drawings, with their entities moved."""

import hashlib
from collections.abc import Sequence

from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic

from pf_cad.errors import InputError
from pf_cad.files import read_bytes
from pf_cad.model import METRES_PER_UNIT, Arrangement, Piece, Placement, Pose, Source, Survey
from pf_cad_plugins.dxf.document import is_binary, new_document, open_document, to_bytes
from pf_cad_plugins.dxf.fresh import draw_piece
from pf_cad_plugins.dxf.merging import merge, rescale
from pf_cad_plugins.dxf.moving import Mover, is_level_name, matrix_of, turn_back
from pf_cad_plugins.dxf.records import APPLICATION, write_owner, write_record


def render(survey: Survey, arrangement: Arrangement, own_format: str) -> bytes:
    """The first DXF source is edited in place, and everything else is brought into it."""
    placed = list(zip(survey.pieces, arrangement.placements, strict=True))
    drawings = {n: source for n, source in enumerate(survey.sources) if source.format == own_format}
    first = next(iter(drawings.values()), None)
    units = first.units if first else "m"
    documents = [
        _edited(source, [(p, place) for p, place in placed if p.source == number], units)
        for number, source in drawings.items()
    ]
    result = documents[0] if documents else new_document("R2018", units)
    result.dxfversion = max(document.dxfversion for document in [result, *documents])
    for document, source in list(zip(documents, drawings.values(), strict=True))[1:]:
        merge(document, result, source.path)
    for piece, placement in placed:
        if piece.source not in drawings:
            entities = draw_piece(result, piece.moved(placement.pose), METRES_PER_UNIT[units])
            name = survey.sources[piece.source].path.name if survey.sources else ""
            _record(result, entities, piece, placement, name, units)
    return to_bytes(result, binary=first is not None and is_binary(first.path))


def _edited(source: Source, placed: Sequence[tuple[Piece, Placement]], units: str) -> Drawing:
    if hashlib.sha256(read_bytes(source.path)).hexdigest() != source.sha256:
        raise InputError(f"{source.path}: has changed since it was read; run pfcad again")
    document = open_document(source.path)
    mover, by_handle = (
        Mover(document),
        {entity.dxf.handle: entity for entity in document.modelspace()},
    )
    for piece, placement in placed:
        entities = [by_handle[handle] for handle in piece.entities]
        matrix = matrix_of(placement.pose, METRES_PER_UNIT[source.units])
        for entity in entities if placement.pose != Pose() else ():
            level = is_level_name(entity, piece.name)
            mover.move(entity, matrix)
            if level:
                turn_back(entity, placement.pose.angle)
        _record(document, entities, piece, placement, source.path.name, units)
    if source.units != units:
        rescale(document, METRES_PER_UNIT[source.units] / METRES_PER_UNIT[units], source.path)
    return document


def _record(
    document: Drawing,
    entities: Sequence[DXFGraphic],
    piece: Piece,
    placement: Placement,
    source: str,
    units: str,
) -> None:
    if APPLICATION not in document.appids:
        document.appids.add(APPLICATION)
    scale = METRES_PER_UNIT[units]
    corners = [(x / scale, y / scale) for x, y in map(placement.pose.apply, piece.outline)]
    write_record(
        entities[0], piece, placement, piece.earlier.source if piece.earlier else source, corners
    )
    for entity in entities[1:]:
        write_owner(entity, piece)
