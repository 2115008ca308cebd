"""The ids of rooms, doors and corners, drawn where they are, for writing hints by."""

from collections.abc import Iterator, Sequence

import shapely

from pf_cad.geometry import as_point, heart_of, polygon
from pf_cad.hints.names import corners_of, doors_of
from pf_cad.model import Piece
from pf_cad.overlay.items import ID_LAYER, Text, letter_height

HEIGHT = 0.08  # metres
INSET = 0.2
MOST_CORNERS = 24  # past which a room is round, and its corners mean nothing


def id_labels(pieces: Sequence[Piece]) -> Iterator[Text]:
    for piece in pieces:
        shape = polygon(piece)
        inner = shape.buffer(-INSET, join_style="mitre")
        inner = shape if inner.is_empty else inner
        x, y, radius = heart_of(shape)
        yield Text(ID_LAYER, piece.id, (x, y + 2.2 * letter_height(radius)), letter_height(radius))
        is_plain = piece.kind == "room" and len(piece.outline) <= MOST_CORNERS
        corners = corners_of(piece) if is_plain else {}
        for name, span in (doors_of(piece) | corners).items():
            place = shapely.Point(as_point((complex(*span.start) + complex(*span.end)) / 2))
            x, y = shapely.shortest_line(inner, place).coords[0]
            yield Text(ID_LAYER, name.rpartition("/")[2], (x, y), HEIGHT)
