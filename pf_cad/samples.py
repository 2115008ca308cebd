"""Small surveys with a known answer."""

from typing import Any

from pf_cad.model import Opening, Piece, PieceKind, Pose, Survey


def sample_survey(kind: PieceKind = "room") -> Survey:
    """Three rooms, or three fragments, that are scattered and fit together in only one way."""
    if kind == "fragment":
        outlines = (
            ((0, 0), (9, 0), (4, 2.5), (0, 4)),
            ((9, 0), (9, 7), (5.5, 7), (4, 2.5)),
            ((0, 4), (4, 2.5), (5.5, 7), (0, 7)),
        )
        pieces = [Piece(str(n), outline, kind=kind) for n, outline in enumerate(outlines, 1)]
    else:
        pieces = [
            _box_room("Hall", 0, 0, 2, 5, ((0, 3), (0, 4.2)), ((2, 1), (2, 1.7))),
            _box_room("Living", -4.12, 0, -0.12, 5, ((-0.12, 3), (-0.12, 4.2))),
            _box_room("Bath", 2.12, 0, 4.5, 2.2, ((2.12, 1), (2.12, 1.7))),
        ]
    return Survey(tuple(p.moved(Pose(20 * n, 0, 1 + n)) for n, p in enumerate(pieces)))


def _box_room(
    name: str, left: float, bottom: float, right: float, top: float, *doors: Any
) -> Piece:
    outline = (left, bottom), (right, bottom), (right, top), (left, top)
    return Piece(name, outline, tuple(Opening("door", *ends) for ends in doors), name=name)
