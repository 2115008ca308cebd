"""Knowing again the rooms of an earlier output."""

from collections.abc import Sequence
from dataclasses import replace

from pf_cad.drawing import Record
from pf_cad.geometry import as_complex
from pf_cad.model import Earlier, Piece

UNMOVED = 1e-4  # metres


def with_records(pieces: Sequence[Piece], records: Sequence[Record], scale: float) -> list[Piece]:
    """Each piece, whose id is still its outline's entity, with its earlier id and history."""
    by_entity = {record.entity: record for record in records}
    taken = {piece.id for piece in pieces}
    result = []
    for piece in pieces:
        if record := by_entity.get(piece.id):
            misses = abs(as_complex(record.corners)[:, None] * scale - as_complex(piece.outline))
            # Two corners fix a pose, so a room whose other corners were edited has not moved.
            moved = (misses.min(1) < UNMOVED).sum() < 2 or record.state == "pinned"
            if record.state != "joined":
                piece = replace(
                    piece, earlier=Earlier(record.source, record.confidence, bool(moved))
                )
            if record.piece not in taken:  # a copied room carries its original's record
                taken.add(record.piece)
                piece = replace(piece, id=record.piece)
        result.append(piece)
    return result
