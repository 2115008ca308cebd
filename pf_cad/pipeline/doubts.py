"""How long a doubt lasts: it is carried from an output to the next until its cause is settled."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from pf_cad.files import checksum_of
from pf_cad.hints.notation import as_lines
from pf_cad.model import Arrangement, Doubt, Note, Piece, PlanMemo, Source, Survey, note_on
from pf_cad.strokes import Point

# Codes of notes. These are found again in a drawing for as long as their cause is in it.
RECURRING = ("unclosed", "plain-room", "one-entity", "unseen", "xref", "hidden-rooms", "absurd")
# Arranging causes these, but arranging again does not mend them.
LASTING = ("split-dimension", "viewport", "control", "not-redrawn")
UNFINISHED = ("time-out", "interrupted")
OF_OUTLINES = ("unclosed", "unexplained", "absurd")  # settled by correcting the room's outline
EDITED = 0.002  # the share by which a perimeter must have changed
SAME_PLACE = 1e-4  # of a perimeter


def accepted(notes: Iterable[Note], checked: Collection[str]) -> tuple[Note, ...]:
    """The notes, of which those that the user has checked no longer ask for review."""
    return tuple(replace(note, review=False) if note.code in checked else note for note in notes)


def with_reading_doubts(survey: Survey) -> Survey:
    """With the stored doubts about what was read, unless they are settled or found anew."""
    found = {entity for note in survey.notes if note.review for entity in note.entities}
    notes = []
    for (number, doubt), pieces in _stored(survey, "reading").items():
        entities = _unmended(survey, number, doubt)
        is_found = any(_is_repeat(note, doubt, pieces) for note in survey.notes)
        if is_found or (doubt.places and found.issuperset(entities)):
            continue
        if doubt.code == "units" and survey.sources[number].units_given:
            continue
        if doubt.code == "duplicate" and len(pieces) == 1:  # the other has been deleted
            continue
        left = [piece for piece in pieces if not _is_settled(doubt, piece)]
        if left or not pieces:
            notes.append(replace(_carried(doubt, left), entities=entities))
    return replace(survey, notes=accepted((*survey.notes, *notes), survey.checked))


def with_layout_doubts(
    survey: Survey, arrangement: Arrangement, solved: Collection[str]
) -> Arrangement:
    """With the doubts and confidences that an earlier output stored.

    Solving a plan again is no new evidence. The solver's word replaces what was stored only if
    there is some: a new hint, a room that was added, deleted or edited, or time to finish.
    """
    settled = set(solved) if solved and _has_new_evidence(survey) else set()
    is_all_settled = len(settled) == len(survey.pieces)
    notes, unchecked, checked = list(arrangement.notes), set[str](), set[str]()
    for (_, doubt), pieces in _stored(survey, "layout").items():
        ids = {piece.id for piece in pieces} or {""}
        (checked if doubt.code in survey.checked else unchecked).update(ids)
        said = {p for n in arrangement.notes if n.code == doubt.code for p in n.pieces or [""]}
        left = [piece for piece in pieces if piece.id not in settled and piece.id not in said]
        if left or not (pieces or is_all_settled or "" in said):
            notes += accepted([_carried(doubt, left)], survey.checked)
    settled |= checked - unchecked
    placements = tuple(
        placement
        if piece.id in settled
        else replace(placement, confidence=min(placement.confidence, _confidence_of(piece)))
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
    )
    plans = [] if is_all_settled or (checked and not unchecked) else _plans(survey).values()
    confidence = min([arrangement.confidence, *(plan.confidence for plan in plans)])
    return replace(arrangement, placements=placements, notes=tuple(notes), confidence=confidence)


def hint_checksums(survey: Survey) -> set[str]:
    return {checksum_of(" ".join(as_lines(hint, survey))) for hint in survey.constraints}


def perimeter_of(piece: Piece) -> float:
    return sum(map(math.dist, piece.outline, (*piece.outline[1:], piece.outline[0])))


def first_points(source: Source) -> dict[str, Point]:
    """Where each entity begins, in metres."""
    points = {label.entity: label.position for label in reversed(source.labels)}
    points |= {stroke.entity: stroke.points[0] for stroke in reversed(source.strokes)}
    unit = source.metres_per_unit
    return {entity: (x * unit, y * unit) for entity, (x, y) in points.items()}


def _plans(survey: Survey) -> dict[int, PlanMemo]:
    return {p.source: p.memo.plan for p in survey.pieces if p.memo and p.memo.plan}


def _stored(survey: Survey, about: str) -> dict[tuple[int, Doubt], list[Piece]]:
    """Each doubt, by its source, with the pieces that it names."""
    stored = defaultdict[tuple[int, Doubt], list[Piece]](list)
    for number, plan in _plans(survey).items():
        stored |= {(number, doubt): [] for doubt in plan.doubts}
    for piece in survey.pieces:
        for doubt in piece.memo.doubts if piece.memo else ():
            stored[piece.source, doubt].append(piece)
    return {key: pieces for key, pieces in stored.items() if key[1].about == about}


def _carried(doubt: Doubt, pieces: list[Piece]) -> Note:
    note = note_on(pieces, doubt.code, doubt.cause)
    message = note.message if pieces else doubt.cause
    return replace(note, message=f"{message} (from an earlier run; or give --checked {doubt.code})")


def _is_repeat(note: Note, doubt: Doubt, pieces: list[Piece]) -> bool:
    if not note.review or note.code != doubt.code:
        return False
    is_alike = doubt.code == "units" or (note.cause or note.message) == doubt.cause
    return is_alike and {piece.id for piece in pieces} <= set(note.pieces)


def _is_settled(doubt: Doubt, piece: Piece) -> bool:
    if doubt.code == "guessed-storey":
        return piece.memo is not None and piece.storey != piece.memo.storey
    return doubt.code in OF_OUTLINES and _is_redrawn(piece)


def _is_redrawn(piece: Piece) -> bool:
    return piece.memo is not None and not math.isclose(
        perimeter_of(piece), piece.memo.perimeter, rel_tol=EDITED
    )


def _unmended(survey: Survey, number: int, doubt: Doubt) -> tuple[tuple[int, str], ...]:
    """The entities of a doubt that still lie where they were left, and in no new room."""
    if not doubt.places:
        return ()
    pieces = [piece for piece in survey.pieces if piece.source == number]
    housed = {entity for piece in pieces if not piece.memo for entity in piece.entities}
    reach = SAME_PLACE * perimeter_of(pieces[0])
    return tuple(
        (number, entity)
        for entity, point in first_points(survey.sources[number]).items()
        if entity not in housed and any(math.dist(point, place) < reach for place in doubt.places)
    )


def _confidence_of(piece: Piece) -> float:
    return min((each.confidence for each in (piece.memo, piece.earlier) if each), default=1.0)


def _has_new_evidence(survey: Survey) -> bool:
    plans = list(_plans(survey).values())
    if hint_checksums(survey) - {hint for plan in plans for hint in plan.hints}:
        return True
    if not plans:
        return False
    if any(doubt.code in UNFINISHED for plan in plans for doubt in plan.doubts):
        return True
    return any(plan.rooms != len(survey.pieces) for plan in plans) or any(
        not piece.memo or _is_redrawn(piece) or len(piece.openings) != piece.memo.openings
        for piece in survey.pieces
    )
