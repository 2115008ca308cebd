"""Rooms and sizes that are implausible ask for review."""

import json
from dataclasses import replace

import pytest

import pf_cad
from flats import drawing, flat, room
from pf_cad import Opening


def with_doors(piece, count, width):
    (left, bottom), *_ = piece.outline
    starts = [left + 0.1 + (width + 0.05) * n for n in range(count)]
    return replace(
        piece, openings=tuple(Opening("door", (x, bottom), (x + width, bottom)) for x in starts)
    )


@pytest.mark.parametrize(
    ("pieces", "says"),
    [
        ([room("Hall", "hall", (0, 0, 1400, 3))], "a wall of 1400 m"),
        ([room("Hall", "hall", (0, 0, 0.3, 0.33))], "only 0.099 m²"),
        ([room("Bedroom", "bedroom", (0, 0, 40, 30))], "a bedroom of 1200 m²"),
        ([with_doors(room("Bedroom", "bedroom", (0, 0, 15, 3)), 22, 0.6)], "with 22 doors"),
        ([with_doors(room("Hall", "hall", (0, 0, 9, 3)), 4, 1.6)], "usual door is 1.60 m"),
    ],
)
def test_what_is_absurd_asks_for_review(read, pieces, says):
    (note,) = [note for note in read(drawing(pieces), units="m").notes if note.review]
    assert note.code == "absurd" and says in note.message


def test_a_room_that_holds_all_the_others_is_absurd(tmp_path):
    rooms = (*flat(), room("Site", "", (-9, -9, 30, 30)))
    features = [
        {
            "type": "Feature",
            "properties": {"name": piece.name},
            "geometry": {"type": "Polygon", "coordinates": [[*piece.outline, piece.outline[0]]]},
        }
        for piece in rooms
    ]
    path = tmp_path / "a.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (note,) = [note for note in pf_cad.read(path, units="m").notes if note.code == "absurd"]
    assert note.message.startswith("Site") and note.review
