"""A list of points as a survey."""

from pathlib import Path

import numpy as np
import shapely

from pf_cad.errors import naming
from pf_cad.geometry import as_complex, as_pairs, as_shapes
from pf_cad.model import METRES_PER_UNIT, Note, Opening, Piece, Survey, note_on
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import DOT, finite, piece_of, stray_notes, survey_of, with_openings
from pf_cad.recognise.units import Clue, likeliest_units
from pf_cad_plugins.points.cells import words_in
from pf_cad_plugins.points.room import OPENING_TAGS, Shots, room_of
from pf_cad_plugins.points.table import Shot, load

# Beside the words for doors and windows that drawings use; in lower case and without accents.
TAGS = {
    "no shot": "tool station stn standpunkt setup vtarget total sum summe gesamt totale toplam",
    "door": "kapi",
    "window": "pencere",
    "corner": "floor corner outline zemin boden ecke sol suelo esquina pavimento vloer hoek",
    "other": "socket switch outlet plumbing pipe kontak tesisat steckdose schalter prise enchufe",
}
OUTSIDE = 0.7  # metres beyond the outline, where no shot of the room can lie


def read_points(path: Path, given_units: str | None, profile: Profile) -> Survey:
    with naming(path):
        table, vocabulary = load(path), Vocabulary(profile)
        rooms: dict[str, list[tuple[Shot, str]]] = {}
        for shot in table.shots:
            if (tag := _tag(shot, vocabulary)) != "no shot":
                rooms.setdefault(shot.room, []).append((shot, tag))
        measured = {name: _arrays(shots) for name, shots in rooms.items()}
        units = likeliest_units(given_units, table.units, *_clues(list(measured.values())))
        scale = METRES_PER_UNIT[units[0]]
        notes = [Note("axes", table.doubt, True)] * bool(table.doubt)
        pieces = list[Piece]()
        strays = list[Opening]()
        contents = list[np.ndarray]()
        for number, (name, shots) in enumerate(measured.items(), 1):
            room = room_of(
                shots._replace(places=shots.places * scale, heights=shots.heights * scale)
            )
            shape = shapely.Polygon(as_pairs(room.corners))
            piece = piece_of(
                str(number), shape, name=name, height=room.height, measured_on="inner face"
            )
            seated, lost = with_openings([piece], room.openings)
            pieces += seated
            strays += lost
            contents += [*(place + DOT for place in room.others)]
            if outside := int((shape.distance(as_shapes(room.others)) > OUTSIDE).sum()):
                cause = f"{outside} other shots lie outside it, so a corner may be missing"
                notes.append(note_on(seated, "unclosed", cause))
        contents += [as_complex([each.start, each.end]) for each in strays]
        return survey_of(
            [path],
            pieces,
            notes=[*notes, *stray_notes(strays)],
            contents=contents,
            units=units,
        )


def _tag(shot: Shot, vocabulary: Vocabulary) -> str:
    """A jamb on the floor's layer is a jamb."""
    words = {word for label in shot.labels for word in words_in(label)}
    roles = {vocabulary.role(label) for label in shot.labels}
    found = {tag for tag, names in TAGS.items() if words.intersection(names.split())}
    found |= {
        "corner" if role == "room" else role for role in roles if role in (*OPENING_TAGS, "room")
    }
    return next((tag for tag in ("no shot", *OPENING_TAGS, "other", "corner") if tag in found), "")


def _arrays(tagged: list[tuple[Shot, str]]) -> Shots:
    x, y, z, lines = finite([(s.place.real, s.place.imag, s.z, s.line) for s, _ in tagged]).T
    return Shots(x + 1j * y, z, np.array([tag for _, tag in tagged], object), lines.astype(int))


def _clues(rooms: list[Shots]) -> list[Clue]:
    hulls = [shapely.multipoints(as_pairs(shots.places)).convex_hull for shots in rooms]
    size = float(np.median(shapely.area(hulls) ** 0.5)) if rooms else 0.0
    height = max((float(np.ptp(shots.heights)) for shots in rooms), default=0.0)
    clues = [Clue("the room is {} across", size or 1.0, 3.3, 0.45)]
    return clues + [Clue("is {} high", height, 2.5, 0.2)] * (height > 0.1 * size > 0)
