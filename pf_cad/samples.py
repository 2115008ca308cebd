"""Small surveys whose answer is plain."""

from typing import Any

from pf_cad.model import Opening, Piece, PieceKind, Pose, Survey


def sample_survey(kind: PieceKind = "room") -> Survey:
    """Three pieces, scattered, that go together in one way."""
    if kind == "fragment":
        outlines = (
            ((0, 0), (9, 0), (4, 2.5), (0, 4)),
            ((9, 0), (9, 7), (5.5, 7), (4, 2.5)),
            ((0, 4), (4, 2.5), (5.5, 7), (0, 7)),
        )
        pieces = [Piece(str(n), outline, kind=kind) for n, outline in enumerate(outlines, 1)]
    else:
        pieces = [
            _room("Hall", 0, 0, 2, 5, ((0, 3), (0, 4.2)), ((2, 1), (2, 1.7))),
            _room("Living", -4.12, 0, -0.12, 5, ((-0.12, 3), (-0.12, 4.2))),
            _room("Bath", 2.12, 0, 4.5, 2.2, ((2.12, 1), (2.12, 1.7))),
        ]
    return Survey(tuple(p.moved(Pose(20 * n, 0, 1 + n)) for n, p in enumerate(pieces)))


def _room(name: str, left: float, low: float, right: float, high: float, *doors: Any) -> Piece:
    outline = (left, low), (right, low), (right, high), (left, high)
    return Piece(name, outline, tuple(Opening("door", *ends) for ends in doors), name=name)
