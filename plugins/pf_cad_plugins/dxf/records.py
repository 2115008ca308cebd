"""The XDATA by which pfcad knows its own output again. docs/drawings.md gives the layout."""

from pathlib import Path
from typing import Any

from ezdxf.entities import DXFEntity
from ezdxf.lldxf.encoding import decode_dxf_unicode

from pf_cad.drawing import Record
from pf_cad.errors import InputError
from pf_cad.model import Piece, Placement, Point

APPLICATION, VERSION = "PFCAD", 1
TEXT, REAL, INTEGER = 1000, 1040, 1070
CORNERS = 6


def write_owner(entity: DXFEntity, piece: Piece) -> None:
    entity.set_xdata(APPLICATION, [(INTEGER, VERSION), (TEXT, _text(piece.id))])


def write_record(
    outline: DXFEntity, piece: Piece, placement: Placement, source: str, corners: list[Point]
) -> None:
    """Corners are plain numbers, which CAD programs leave alone when the room is moved."""
    pinned = piece.earlier and piece.earlier.moved_since
    state = "pinned" if pinned else "joined" if piece.group else "placed"
    pose, chosen = placement.pose, corners[:: -(-len(corners) // CORNERS)]
    numbers = [
        pose.x,
        pose.y,
        pose.angle,
        round(placement.confidence, 3),
        *(v for c in chosen for v in c),
    ]
    texts = [(TEXT, _text(text)) for text in (piece.id, source, state)]
    outline.set_xdata(
        APPLICATION, [(INTEGER, VERSION), *texts, *((REAL, float(n)) for n in numbers)]
    )


def read_owner(entity: DXFEntity) -> str | None:
    values = _values(entity)
    return decode_dxf_unicode(str(values[1])) if len(values) > 1 else None


def read_record(entity: DXFEntity, path: Path) -> Record | None:
    values = _values(entity)
    if values and isinstance(values[0], int) and values[0] > VERSION:
        raise InputError(f"{path}: was written by a newer pfcad; upgrade pfcad to read it")
    match values:
        case [1, str(piece), str(source), "placed" | "joined" | "pinned" as state, *numbers]:
            if len(numbers) >= 10 and all(isinstance(number, float) for number in numbers):
                corners = tuple(zip(numbers[4::2], numbers[5::2], strict=False))
                piece, source = decode_dxf_unicode(piece), decode_dxf_unicode(source)
                return Record(entity.dxf.handle, piece, source, numbers[3], state, corners)
    return None


def _values(entity: DXFEntity) -> list[Any]:
    return (
        [tag.value for tag in entity.get_xdata(APPLICATION)]
        if entity.has_xdata(APPLICATION)
        else []
    )


def _text(text: str) -> str:
    return " ".join(text.splitlines())[:250]
