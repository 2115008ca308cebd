"""Carrying doubts from one output to the next, until their cause is settled.

A doubt is a note that asks for review. `pf_cad.memos` stores them in an output.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from pf_cad.files import checksum_of
from pf_cad.model import (
    Arrangement,
    Note,
    Piece,
    Placement,
    Pose,
    Source,
    Survey,
    note_on,
)
from pf_cad.pieces import Doubt, PlanMemo
from pf_cad.strokes import Point

# Codes of notes. These are found again in a drawing for as long as their cause is in it.
RECURRING = ("unclosed", "plain-room", "one-entity", "unseen", "xref", "hidden-rooms", "absurd")
# Arranging causes these, but arranging again does not mend them.
LASTING = ("split-dimension", "viewport", "control", "not-redrawn")
UNFINISHED = ("time-out", "interrupted")  # of a search that was cut short
INACCURATE = "inaccurate"  # arranging judges this anew, by its own tolerance
OF_OUTLINES = ("unclosed", "unexplained", "absurd", "misclosure")  # settled by a new outline
EDITED_SHARE = 0.002  # the share by which a perimeter must have changed
SAME_PLACE = 1e-4  # of a perimeter


def accepted(notes: Iterable[Note], checked: Collection[str]) -> tuple[Note, ...]:
    """The notes, with those whose codes the user has checked no longer asking for review."""
    return tuple(replace(note, review=False) if note.code in checked else note for note in notes)


def with_reading_doubts(survey: Survey) -> Survey:
    """The survey with the stored doubts about its reading that are not settled or found anew."""
    found = {entity for note in survey.notes if note.review for entity in note.entities}
    notes = []
    for (number, doubt), pieces in _stored_doubts(survey, "reading").items():
        entities = _unmended_entities(survey, number, doubt)
        is_found = any(_is_repeat(note, doubt, pieces) for note in survey.notes)
        if is_found or (doubt.places and found.issuperset(entities)):
            continue
        if doubt.code == "units" and survey.sources[number].units_given:
            continue
        if doubt.code == "duplicate" and len(pieces) == 1:  # the other has been deleted
            continue
        left = [piece for piece in pieces if not _is_settled(doubt, piece, survey)]
        if left or not pieces:
            notes.append(replace(_carried_note(doubt, left), entities=entities))
    return replace(survey, notes=accepted((*survey.notes, *notes), survey.checked))


def with_layout_doubts(
    survey: Survey, arrangement: Arrangement, solved: Collection[str]
) -> Arrangement:
    """The arrangement with the doubts and confidences that an earlier output stored.

    Solving a plan again is no new evidence. The solver's word replaces what was stored only if
    there is some: a new hint, a room that was added, deleted or edited, or time to finish.
    """
    settled = set(solved) if solved and _has_new_evidence(survey) else set()
    is_all_settled = len(settled) == len(survey.pieces)
    notes, unchecked, checked = list(arrangement.notes), set[str](), set[str]()
    for (_, doubt), pieces in _stored_doubts(survey, "layout").items():
        if solved and doubt.code == INACCURATE:
            continue
        ids = {piece.id for piece in pieces} or {""}  # "" stands for the whole plan
        if doubt.code in survey.checked:
            checked |= ids
        else:
            unchecked |= ids
        noted_again = {
            p for n in arrangement.notes if n.code == doubt.code for p in n.pieces or [""]
        }
        left = [
            piece for piece in pieces if piece.id not in settled and piece.id not in noted_again
        ]
        if left or not (pieces or is_all_settled or "" in noted_again):
            notes += accepted([_carried_note(doubt, left)], survey.checked)
    placements = []
    for piece, placement in zip(survey.pieces, arrangement.placements, strict=True):
        if piece.id not in settled and (accuracy := _stored_accuracy(piece, placement)):
            placement = replace(placement, accuracy=accuracy)
        if piece.id not in settled and piece.id not in checked - unchecked:
            placement = replace(
                placement, confidence=min(placement.confidence, _stored_confidence(piece))
            )
        placements.append(placement)
    plans = [] if is_all_settled or (checked and not unchecked) else _plan_memos(survey).values()
    confidence = min([arrangement.confidence, *(plan.confidence for plan in plans)])
    return replace(
        arrangement, placements=tuple(placements), notes=tuple(notes), confidence=confidence
    )


def hint_checksums(survey: Survey) -> set[str]:
    """A checksum of each hint and dragged room, by which a later run knows which are new."""
    from pf_cad.hints.notation import as_lines

    texts = [" ".join(as_lines(hint, survey)) for hint in survey.constraints]
    texts += [f"{each.kind} {each.piece}" for each in survey.amendments]
    texts += [f"drag {p.id}" for p in survey.pieces if p.earlier and p.earlier.moved_since]
    return set(map(checksum_of, texts))


def perimeter_of(piece: Piece) -> float:
    """The length of a piece's outline."""
    return sum(map(math.dist, piece.outline, (*piece.outline[1:], piece.outline[0])))


def first_points(source: Source) -> dict[str, Point]:
    """The point at which each entity of a source begins, in metres."""
    points = {label.entity: label.position for label in reversed(source.labels)}
    points |= {stroke.entity: stroke.points[0] for stroke in reversed(source.strokes)}
    unit = source.metres_per_unit
    return {entity: (x * unit, y * unit) for entity, (x, y) in points.items()}


def _plan_memos(survey: Survey) -> dict[int, PlanMemo]:
    """The memo of the whole plan, by the index of each source that has one."""
    return {p.source: p.memo.plan for p in survey.pieces if p.memo and p.memo.plan}


def _stored_doubts(survey: Survey, about: str) -> dict[tuple[int, Doubt], list[Piece]]:
    """The pieces that each stored doubt names, by its source's index and the doubt."""
    stored = defaultdict[tuple[int, Doubt], list[Piece]](list)
    for number, plan in _plan_memos(survey).items():
        stored |= {(number, doubt): [] for doubt in plan.doubts}
    for piece in survey.pieces:
        if not piece.memo:
            continue
        for doubt in piece.memo.doubts:
            stored[piece.source, doubt].append(piece)
    return {key: pieces for key, pieces in stored.items() if key[1].about == about}


def _carried_note(doubt: Doubt, pieces: list[Piece]) -> Note:
    note = note_on(pieces, doubt.code, doubt.cause)
    message = note.message if pieces else doubt.cause
    return replace(note, message=f"{message} (from an earlier run; or give --checked {doubt.code})")


def _is_repeat(note: Note, doubt: Doubt, pieces: list[Piece]) -> bool:
    """Whether a note of this run says what a stored doubt says, of all its pieces."""
    if not note.review or note.code != doubt.code:
        return False
    is_alike = doubt.code == "units" or (note.cause or note.message) == doubt.cause
    return is_alike and {piece.id for piece in pieces} <= set(note.pieces)


def _is_settled(doubt: Doubt, piece: Piece, survey: Survey) -> bool:
    """Whether the user's edits to a piece settle a doubt about it."""
    if doubt.code == "guessed-storey":
        is_given = any((a.kind, a.piece) == ("storey", piece.id) for a in survey.amendments)
        return is_given or (piece.memo is not None and piece.storey != piece.memo.storey)
    return doubt.code in OF_OUTLINES and _is_redrawn(piece)


def _is_redrawn(piece: Piece) -> bool:
    return piece.memo is not None and not math.isclose(
        perimeter_of(piece), piece.memo.perimeter, rel_tol=EDITED_SHARE
    )


def _unmended_entities(survey: Survey, number: int, doubt: Doubt) -> tuple[tuple[int, str], ...]:
    """The entities of a doubt that still lie where they were left, and in no new room."""
    if not doubt.places:
        return ()
    pieces = [piece for piece in survey.pieces if piece.source == number]
    in_new_rooms = {entity for piece in pieces if not piece.memo for entity in piece.entities}
    reach = SAME_PLACE * perimeter_of(pieces[0])
    return tuple(
        (number, entity)
        for entity, point in first_points(survey.sources[number]).items()
        if entity not in in_new_rooms
        and any(math.dist(point, place) < reach for place in doubt.places)
    )


def _stored_confidence(piece: Piece) -> float:
    return min((each.confidence for each in (piece.memo, piece.earlier) if each), default=1.0)


def _stored_accuracy(piece: Piece, placement: Placement) -> float | None:
    """The accuracy that an output stored, if the piece is still where that put it."""
    is_dragged = piece.earlier is not None and piece.earlier.moved_since
    has_stayed = placement.pose == Pose() and not is_dragged
    return piece.memo.accuracy if piece.memo and has_stayed else None


def _has_new_evidence(survey: Survey) -> bool:
    plans = list(_plan_memos(survey).values())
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
