"""The XDATA by which pfcad knows its own output again. docs/drawings.md gives the layout."""

from dataclasses import astuple
from itertools import chain
from pathlib import Path
from typing import Any

from ezdxf.entities import DXFEntity
from ezdxf.lldxf.encoding import decode_dxf_unicode

from pf_cad.drawing import RECORD_VERSION, Record
from pf_cad.errors import InputError
from pf_cad.memos import read_memo
from pf_cad.model import Memo, Pose

APPLICATION, MEMO_APPLICATION = "PFCAD", "PFCAD_MEMO"
LONGEST_TEXT = 250
TEXT, REAL, INTEGER = 1000, 1040, 1070


def write_owner(entity: DXFEntity, piece: str) -> None:
    entity.set_xdata(APPLICATION, [(INTEGER, RECORD_VERSION), (TEXT, _text(piece))])


def write_record(entity: DXFEntity, record: Record) -> None:
    """Corners are plain numbers, which CAD programs leave alone when the room is moved."""
    texts = [(TEXT, _text(text)) for text in (record.piece, record.source, record.state)]
    numbers = [*astuple(record.pose), record.confidence, *chain(*record.corners)]
    reals = [(REAL, float(number)) for number in numbers]
    entity.set_xdata(APPLICATION, [(INTEGER, RECORD_VERSION), *texts, *reals])


def write_memo(entity: DXFEntity, memo: str) -> None:
    parts = [memo[start : start + LONGEST_TEXT] for start in range(0, len(memo), LONGEST_TEXT)]
    entity.set_xdata(MEMO_APPLICATION, [(TEXT, part) for part in parts])


def memo_on(entity: DXFEntity) -> Memo | None:
    if not entity.has_xdata(MEMO_APPLICATION):
        return None
    return read_memo("".join(str(tag.value) for tag in entity.get_xdata(MEMO_APPLICATION)))


def read_owner(entity: DXFEntity) -> str | None:
    values = _values(entity)
    return decode_dxf_unicode(str(values[1])) if len(values) > 1 else None


def read_record(entity: DXFEntity, path: Path) -> Record | None:
    values = _values(entity)
    if values and isinstance(values[0], int) and values[0] > RECORD_VERSION:
        raise InputError(f"{path}: was written by a newer pfcad; upgrade pfcad to read it")
    match values:
        case [1, str(piece), str(source), "placed" | "kept" | "pinned" as state, *numbers]:
            if len(numbers) >= 10 and all(isinstance(number, float) for number in numbers):
                corners = tuple(zip(numbers[4::2], numbers[5::2], strict=False))
                piece, source = decode_dxf_unicode(piece), decode_dxf_unicode(source)
                return Record(
                    entity.dxf.handle, piece, source, state, Pose(*numbers[:3]), numbers[3], corners
                )
    return None


def _values(entity: DXFEntity) -> list[Any]:
    return (
        [tag.value for tag in entity.get_xdata(APPLICATION)]
        if entity.has_xdata(APPLICATION)
        else []
    )


def _text(text: str) -> str:
    return " ".join(text.splitlines())[:LONGEST_TEXT]
