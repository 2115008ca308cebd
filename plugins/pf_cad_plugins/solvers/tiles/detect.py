"""Telling square tiles from other fragments."""

from pf_cad.model import Piece, Survey


def are_tiles(survey: Survey) -> bool:
    def side(piece: Piece) -> float:
        xs, ys = (
            sorted({round(value, 9) for value in axis}) for axis in zip(*piece.outline, strict=True)
        )
        is_square = len(xs) == len(ys) == 2 and abs(xs[1] - xs[0] - ys[1] + ys[0]) < 1e-8
        return xs[1] - xs[0] if piece.picture and is_square else 0.0

    sides = list(map(side, survey.pieces))
    return len(sides) > 1 and min(sides) > 0.999 * max(sides)
