"""Which storey each room is on: by its layer, titles, its file's and folders' names, or height."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from pf_cad.geometry import as_shapes, polygon
from pf_cad.model import Note, Piece, Source, Survey, note_on
from pf_cad.recognise.known import storeys_by_height
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import storey_in, storey_in_title, storey_mark_in

LONGEST_TITLE = 40  # longer text only mentions a storey
CLEARLY_NEARER = 1.5  # the ratio between the distances to two titles
HIGHEST_STOREY = 12.0  # metres; floors further apart were measured from different datums
GUESSED = "guessed-storey"  # the code of the notes


def with_storeys(pieces: Sequence[Piece], sheet: Sheet) -> tuple[list[Piece], list[Note]]:
    """The pieces of a sheet with storeys from its titles, and a note on those that are guessed.

    A room that its layer gave no storey takes that of the nearest title, with its group.
    """
    titles = [
        (storey, point)
        for label, point in zip(sheet.drawing.labels, sheet.label_points, strict=True)
        if len(label.text) <= LONGEST_TITLE and not label.hidden
        if (storey := _storey_of_label(label.text, sheet))
    ]
    storeys = np.array([storey for storey, _ in titles])
    unknown = [piece for piece in pieces if piece.storey is None]
    if len(set(storeys)) < 2:
        chosen = {piece.id: str(storeys[0]) for piece in unknown if titles}
        return [replace(p, storey=chosen.get(p.id, p.storey)) for p in pieces], []

    points = as_shapes(np.array([point for _, point in titles]))
    chosen, guessed = {}, []
    for members in _bodies(unknown):
        distances = shapely.distance(
            shapely.GeometryCollection([polygon(p) for p in members]), points
        )
        storey = storeys[distances.argmin()]
        chosen |= dict.fromkeys((piece.id for piece in members), str(storey))
        if distances[storeys != storey].min() <= CLEARLY_NEARER * distances.min():
            guessed += members
    cause = "between two storeys' titles, and given the nearer; put each storey on its own layers"
    notes = [note_on(guessed, GUESSED, cause)] if guessed else []
    return [replace(piece, storey=chosen.get(piece.id, piece.storey)) for piece in pieces], notes


def _storey_of_label(text: str, sheet: Sheet) -> str | None:
    """The storey that a label gives: as a title, or as a short form in a room's name."""
    kind = sheet.vocabulary.room_type(text)
    if kind == "stair":  # "first floor stairs" may be those that lead there
        return None
    return storey_in_title(text) or (storey_mark_in(text) if kind else None)


def _bodies(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces by rigid body: each group, and each loose piece by itself."""
    bodies = defaultdict(list)
    for piece in pieces:
        bodies[piece.group or piece.id].append(piece)
    return list(bodies.values())


def with_job_storeys(survey: Survey) -> Survey:
    """A job's survey with storeys from the names of its files and folders, or from heights.

    If any room has a storey, the rest get a guess, which asks for review.
    """
    if survey.kind != "room":
        return survey
    sources_with_storeys = {piece.source for piece in survey.pieces if piece.storey}
    by_name = {
        n: _storey_of_file(s) for n, s in enumerate(survey.sources) if n not in sources_with_storeys
    }
    pieces = tuple(replace(p, storey=p.storey or by_name.get(p.source)) for p in survey.pieces)
    return _with_guessed_storeys(_with_storeys_by_height(replace(survey, pieces=pieces)))


def _storey_of_file(source: Source) -> str | None:
    return _storey_in_names((source.path.stem, *reversed(source.folders)))


def _storey_in_names(names: Sequence[str]) -> str | None:
    return next(filter(None, (storey_in(name) or storey_mark_in(name) for name in names)), None)


def _with_storeys_by_height(survey: Survey) -> Survey:
    """The survey with storeys guessed from the floors' heights, if nothing names a storey.

    Formats are judged apart, and names come first, since a flat drawing's heights are often an
    accident.
    """
    if any(piece.storey for piece in survey.pieces):
        return survey
    formats = defaultdict(list)
    for members in _bodies([p for p in survey.pieces if p.elevation is not None and not p.memo]):
        formats[survey.sources[members[0].source].format].append(members)
    for bodies in formats.values():
        heights = [float(np.median([p.elevation or 0 for p in members])) for members in bodies]
        storeys = storeys_by_height(heights)
        if any(storeys) and np.diff(np.sort(heights)).max() < HIGHEST_STOREY:
            chosen = {p.id: s for members, s in zip(bodies, storeys, strict=True) for p in members}
            pieces = tuple(replace(piece, storey=chosen.get(piece.id)) for piece in survey.pieces)
            above = [piece for piece in pieces if piece.storey not in (None, "0")]
            cause = "so much higher than the others that it is taken for another storey"
            notes = (*survey.notes, note_on(above, GUESSED, f"{cause}; name the storeys"))
            return replace(survey, pieces=pieces, notes=notes)
    return survey


def _with_guessed_storeys(survey: Survey) -> Survey:
    """The survey with its rooms of no known storey on the only named one, or else apart.

    A storey that has a folder to itself takes no room from outside it.
    """
    named = {piece.storey for piece in survey.pieces if piece.storey}
    unknown = [piece for piece in survey.pieces if not piece.storey]
    if not named or not unknown:
        return survey
    folders = {survey.sources[piece.source].folders for piece in survey.pieces if piece.storey}
    storey = None
    if all(map(_storey_in_names, folders)):
        storey = None if "0" in named else "0"
    elif len(named) == 1 and not all(piece.memo for piece in unknown):
        (storey,) = named
    guess = f"taken to be on storey {storey}" if storey else "kept apart from the others"
    cause = f"on no named storey, so {guess}; name it in their files or layers"
    return replace(
        survey,
        pieces=tuple(replace(piece, storey=piece.storey or storey) for piece in survey.pieces),
        notes=(*survey.notes, note_on(unknown, GUESSED, cause)),
    )
