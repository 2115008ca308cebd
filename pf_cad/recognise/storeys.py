"""Which storey each room is on, from its layer, from labels, or from the file's name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import as_shapes, polygon
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import storey_in

LONGEST_TITLE = 40  # longer text only mentions a storey
CLEARLY_NEARER = 1.5


def with_storeys(
    pieces: Sequence[Piece], sheet: Sheet, file_name: str
) -> tuple[list[Piece], list[Note]]:
    """A room that its layer gave no storey takes that of the nearest title, with its group."""
    titles = [
        (storey, point)
        for label, point in zip(sheet.drawing.labels, sheet.label_points, strict=True)
        if len(label.text) <= LONGEST_TITLE
        and not label.hidden
        and (storey := storey_in(label.text))
        if sheet.vocabulary.room_type(label.text) != "stair"  # "stairs to first floor"
    ]
    storeys = np.array([storey for storey, _ in titles])
    if len(set(storeys)) < 2:
        only = str(storeys[0]) if titles else storey_in(file_name)
        return [replace(piece, storey=piece.storey or only) for piece in pieces], []

    points = as_shapes(np.array([point for _, point in titles]))
    bodies = defaultdict(list)
    for piece in pieces:
        if piece.storey is None:
            bodies[piece.group or piece.id].append(piece)
    chosen, guessed = dict[str, str](), []
    for members in bodies.values():
        distances = shapely.distance(
            shapely.GeometryCollection([polygon(p) for p in members]), points
        )
        storey = storeys[distances.argmin()]
        chosen |= dict.fromkeys((piece.id for piece in members), str(storey))
        if distances[storeys != storey].min() <= CLEARLY_NEARER * distances.min():
            guessed += members
    cause = "between two storeys' titles, and given the nearer; put each storey on its own layers"
    notes = [note_on(guessed, "guessed-storey", cause)] if guessed else []
    return [replace(piece, storey=chosen.get(piece.id, piece.storey)) for piece in pieces], notes
