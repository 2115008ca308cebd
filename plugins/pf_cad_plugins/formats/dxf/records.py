"""Records, owners and memos, stored as XDATA. docs/drawings.md gives the layout."""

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
MAX_TEXT_LENGTH = 250  # of one XDATA string
MIN_RECORD_NUMBERS = 10  # a pose, a confidence and three corners
TEXT, REAL, INTEGER = 1000, 1040, 1070  # group codes


def write_owner(entity: DXFEntity, piece: str) -> None:
    """Store on an entity the id of the piece that owns it."""
    entity.set_xdata(APPLICATION, [(INTEGER, RECORD_VERSION), (TEXT, _text(piece))])


def write_record(entity: DXFEntity, record: Record) -> None:
    """Store a room's record on an entity.

    Its corners are plain numbers, not points, so that CAD programs leave them alone when the user
    moves the room.
    """
    texts = [(TEXT, _text(text)) for text in (record.piece, record.source, record.state)]
    numbers = [*astuple(record.pose), record.confidence, *chain(*record.corners)]
    reals = [(REAL, float(number)) for number in numbers]
    entity.set_xdata(APPLICATION, [(INTEGER, RECORD_VERSION), *texts, *reals])


def write_memo(entity: DXFEntity, memo: str) -> None:
    """Store a room's memo on an entity, in as many strings as it needs."""
    parts = [
        memo[start : start + MAX_TEXT_LENGTH] for start in range(0, len(memo), MAX_TEXT_LENGTH)
    ]
    entity.set_xdata(MEMO_APPLICATION, [(TEXT, part) for part in parts])


def read_memo_on(entity: DXFEntity) -> Memo | None:
    """The memo that is stored on an entity, if any."""
    if not entity.has_xdata(MEMO_APPLICATION):
        return None
    return read_memo("".join(str(tag.value) for tag in entity.get_xdata(MEMO_APPLICATION)))


def read_owner(entity: DXFEntity) -> str | None:
    """The id of the piece that an entity was given to, if any."""
    values = _values(entity)
    return decode_dxf_unicode(str(values[1])) if len(values) > 1 else None


def read_record(entity: DXFEntity, path: Path) -> Record | None:
    """The record that is stored on an entity, if there is a whole one."""
    values = _values(entity)
    if values and isinstance(values[0], int) and values[0] > RECORD_VERSION:
        raise InputError(f"{path}: was written by a newer pfcad; upgrade pfcad to read it")
    match values:
        case [1, str(piece), str(source), "placed" | "kept" | "pinned" as state, *numbers]:
            if len(numbers) >= MIN_RECORD_NUMBERS and all(isinstance(n, float) for n in numbers):
                x, y, angle, confidence, *coordinates = numbers
                return Record(
                    entity=entity.dxf.handle,
                    piece=decode_dxf_unicode(piece),
                    source=decode_dxf_unicode(source),
                    state=state,
                    pose=Pose(x, y, angle),
                    confidence=confidence,
                    corners=tuple(zip(coordinates[::2], coordinates[1::2], strict=False)),
                )
    return None


def _values(entity: DXFEntity) -> list[Any]:
    if not entity.has_xdata(APPLICATION):
        return []
    return [tag.value for tag in entity.get_xdata(APPLICATION)]


def _text(text: str) -> str:
    return " ".join(text.splitlines())[:MAX_TEXT_LENGTH]
