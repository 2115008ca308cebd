"""Memos: the names, storeys and doubts that an output stores, for when it is read again.

A writer stores the text from `memos_of` with each piece. Its reader passes that text to
`read_memo`, and sets `Piece.memo`, or lists the memo with its entity in `Drawing.memos`.
"""

import base64
import json
import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any, get_args

from pf_cad.errors import InputError
from pf_cad.files import checksum_of
from pf_cad.model import (
    ROOM_TYPES,
    Arrangement,
    Hinge,
    Memo,
    Note,
    Opening,
    OpeningKind,
    Piece,
    Pose,
    Survey,
    Swing,
    Wall,
)
from pf_cad.pieces import Doubt, PlanMemo
from pf_cad.pipeline.doubts import LASTING, RECURRING, first_points, hint_checksums, perimeter_of
from pf_cad.strokes import Point

__all__ = ["knows_north", "marked_notes", "memos_of", "read_memo", "review_mark"]

MEMO_VERSION = 1
REVIEW_MARK = "pfcad-review-1:"
PLAN_COPIES = 8  # so that deleting a room does not settle the doubts of the whole plan
MAX_MEMO_BYTES = 10**6  # once decompressed
# These keep a memo within the 16 kB that a DXF entity holds of other programs' data.
MAX_DOUBTS_PER_CODE = 6
MAX_TEXT_LENGTH = 300
MAX_PLACES = 24
MAX_HINTS = 300
MAX_OPENINGS = 150
LONGEST_NUMBER = 24


def memos_of(
    survey: Survey,
    arrangement: Arrangement,
    edited: Collection[int] = (),
    walls: tuple[float, ...] = (),
) -> dict[str, str]:
    """The ASCII text to store with each piece, by its id.

    `edited` holds the indices of the sources that the writer edits in place, and so keeps every
    entity of. `walls` is the outer and inner thickness in metres, if the output has walls.
    """
    doubts = defaultdict[str, list[Doubt]](list)
    for piece_id, doubt in _doubts_to_store(survey, arrangement, edited):
        doubts[piece_id].append(doubt)
    names = {number: source.path.name for number, source in enumerate(survey.sources)}
    hints = tuple(sorted(hint_checksums(survey)))[:MAX_HINTS]
    plan = PlanMemo(
        arrangement.confidence,
        len(survey.pieces),
        _capped(doubts[""]),
        hints,
        walls,
        knows_north(survey, arrangement),
    )
    texts = {}
    pairs = zip(survey.pieces, arrangement.placements, strict=True)
    for number, (piece, placement) in enumerate(pairs):
        memo = Memo(
            name=piece.name[:MAX_TEXT_LENGTH],
            type=piece.type,
            storey=piece.storey,
            origin=piece.memo.origin if piece.memo else checksum_of(names.get(piece.source, "")),
            confidence=placement.confidence,
            group=piece.group and checksum_of(piece.group),
            corner=placement.pose.apply(piece.outline[0]),
            perimeter=perimeter_of(piece),
            holes=len(piece.holes),
            openings=len(piece.openings),
            doubts=_capped(doubts[piece.id]),
            plan=plan if number < PLAN_COPIES else None,
            details=_details_to_store(piece, is_kept=piece.source in edited),
            accuracy=placement.accuracy,
            elevation=piece.elevation,
            height=piece.height,
            walls=piece.moved(piece.own_frame).walls[:MAX_OPENINGS]
            if piece.source not in edited or (piece.memo and piece.memo.walls)
            else (),
        )
        texts[piece.id] = _encoded(memo)
    return texts


def read_memo(text: str) -> Memo:
    """The memo that `memos_of` wrote as this text. Raises InputError if it is damaged or newer."""
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text), MAX_MEMO_BYTES)
        fields = json.loads(content)
        if fields["version"] > MEMO_VERSION:
            raise InputError("was written by a newer pfcad; upgrade pfcad to read it")
        plan = fields["plan"] and PlanMemo(
            float(fields["plan"]["confidence"]),
            int(fields["plan"]["rooms"]),
            _read_doubts(fields["plan"]["doubts"]),
            tuple(map(str, fields["plan"]["hints"])),
            tuple(map(float, fields["plan"]["walls"])),
            bool(fields["plan"].get("is_north_up")),
        )
        return Memo(
            str(fields["name"]),
            ROOM_TYPES[ROOM_TYPES.index(fields["type"])],
            fields["storey"] and str(fields["storey"]),
            str(fields["origin"]),
            float(fields["confidence"]),
            fields["group"] and str(fields["group"]),
            (float(fields["corner"][0]), float(fields["corner"][1])),
            float(fields["perimeter"]),
            int(fields["holes"]),
            int(fields["openings"]),
            _read_doubts(fields["doubts"]),
            plan,
            tuple(map(_read_opening, fields.get("details", ()))),
            **{key: _read_length(fields.get(key)) for key in ("accuracy", "elevation", "height")},
            walls=tuple(map(_read_wall, fields.get("walls", ()))),
        )
    except (ValueError, LookupError, TypeError, zlib.error) as error:
        raise InputError("what pfcad stored in it is damaged; arrange its rooms again") from error


def knows_north(survey: Survey, arrangement: Arrangement) -> bool:
    """Whether the top of a plan is north: as it was sited, or as its inputs were and still lie."""
    pairs = zip(survey.pieces, arrangement.placements, strict=True)
    unturned = [piece for piece, each in pairs if abs(each.pose.angle) < 1e-3]
    was_sited = any(p.memo and p.memo.plan and p.memo.plan.is_north_up for p in survey.pieces)
    is_mapped = any(survey.sources[piece.source].crs for piece in unturned if survey.sources)
    return (
        arrangement.is_north_up
        or is_mapped
        or (was_sited and 2 * len(unturned) > len(survey.pieces))
    )


def review_mark(arrangement: Arrangement) -> str:
    """A short text with the codes of the doubts, for a format that has no place for memos.

    It is empty if there are none. Put it anywhere in the file, such as in a comment.
    """
    codes = sorted({re.sub(r"[^\w-]", "", note.code) for note in arrangement.notes if note.review})
    return f"{REVIEW_MARK}{','.join(codes)};" if codes else ""


def marked_notes(content: bytes) -> list[Note]:
    """A note that asks for review, for each code of a `review_mark` in a file's content."""
    found = re.search(REVIEW_MARK.encode() + rb"([\w,-]+);", content)
    if not found:
        return []
    return [
        Note(code, f"an earlier run was in doubt; see its report, or give --checked {code}", True)
        for code in found[1].decode().split(",")
    ]


def _details_to_store(piece: Piece, is_kept: bool) -> tuple[Opening, ...]:
    """The openings whose details the output would lose. `is_kept` says that its entities stay."""
    if is_kept and not (piece.memo and piece.memo.details):
        return ()
    return tuple(
        replace(
            each,
            start=(round(each.start[0], 3), round(each.start[1], 3)),
            end=(round(each.end[0], 3), round(each.end[1], 3)),
            number=each.number[:LONGEST_NUMBER],
        )
        for each in piece.moved(piece.own_frame).openings
        if any(value is not None for value in each.details.values())
    )[:MAX_OPENINGS]


def _read_opening(fields: dict[str, Any]) -> Opening:
    """An opening of a memo. Raises ValueError if a field holds what it cannot."""
    for key, allowed in (("kind", OpeningKind), ("hinge", Hinge), ("swing", Swing)):
        if fields[key] not in (*get_args(allowed), None):
            raise ValueError(key)

    start, end = ((float(x), float(y)) for x, y in (fields["start"], fields["end"]))
    return Opening(
        fields["kind"],
        start,
        end,
        hinge=fields["hinge"],
        swing=fields["swing"],
        reveal=_read_length(fields["reveal"]),
        sill=_read_length(fields["sill"]),
        head=_read_length(fields["head"]),
        number=str(fields["number"]),
    )


def _read_wall(fields: dict[str, Any]) -> Wall:
    start, end = ((float(x), float(y)) for x, y in (fields["start"], fields["end"]))
    return Wall(start, end, _read_length(fields["thickness"]) or 0.0)


def _read_length(value: Any) -> float | None:
    if value is not None and not math.isfinite(value):
        raise ValueError(value)
    return None if value is None else float(value)


def _read_doubts(listed: list[dict[str, Any]]) -> tuple[Doubt, ...]:
    return tuple(
        Doubt(
            str(each["code"]),
            str(each["cause"]),
            each["about"],
            tuple((float(x), float(y)) for x, y in each["places"]),
        )
        for each in listed
    )


def _encoded(memo: Memo) -> str:
    """The memo as compressed JSON in base 64, which no CAD program trims or recodes."""
    content = json.dumps({"version": MEMO_VERSION, **asdict(memo)}, separators=(",", ":"))
    return base64.b64encode(zlib.compress(content.encode())).decode()


def _capped(doubts: Iterable[Doubt]) -> tuple[Doubt, ...]:
    """The first few doubts of each code, and the last.

    If some are dropped, the last stands for them. It then loses its places, so that mending only
    its own entities does not settle it.
    """
    unique = list(dict.fromkeys(doubts))
    totals, counts, kept = Counter(doubt.code for doubt in unique), Counter[str](), []
    for doubt in unique:
        counts[doubt.code] += 1
        if counts[doubt.code] < MAX_DOUBTS_PER_CODE or counts[doubt.code] == totals[doubt.code]:
            is_one_of_many = counts[doubt.code] > MAX_DOUBTS_PER_CODE
            kept.append(Doubt(doubt.code, doubt.cause, doubt.about) if is_one_of_many else doubt)
    return tuple(kept)


def _doubts_to_store(
    survey: Survey, arrangement: Arrangement, edited: Collection[int]
) -> Iterator[tuple[str, Doubt]]:
    """Each doubt with the id of its piece, or with "" if it is about the whole plan."""
    memos = [piece.memo for piece in survey.pieces if piece.memo]
    carried = {doubt.cause for memo in memos for doubt in memo.doubts}
    carried |= {doubt.cause for memo in memos if memo.plan for doubt in memo.plan.doubts}
    of_reading = set(survey.notes)
    doubted = [note for note in arrangement.notes if note.review]
    places = _entity_places(
        survey, arrangement, [note for note in doubted if note.entities], edited
    )
    for note in doubted:
        cause = (note.cause or note.message)[:MAX_TEXT_LENGTH]
        sources = {survey.piece(p).source for p in note.pieces} or {p.source for p in survey.pieces}
        if note.code in RECURRING and cause not in carried and sources <= set(edited):
            continue  # the next reading will find it again
        own = tuple(places[entity] for entity in note.entities if entity in places)
        doubt = Doubt(
            note.code,
            cause,
            "reading" if note in of_reading or note.code in LASTING else "layout",
            own if len(own) == len(note.entities) <= MAX_PLACES else (),
        )
        yield from ((piece, doubt) for piece in note.pieces or [""])


def _entity_places(
    survey: Survey, arrangement: Arrangement, notes: list[Note], edited: Collection[int]
) -> dict[tuple[int, str], Point]:
    """Where the entities of these notes begin in the output, if it keeps them."""
    wanted = {entity for note in notes for entity in note.entities}
    if not wanted:
        return {}
    poses = {
        (piece.source, entity): placement.pose
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        for entity in piece.entities
    }
    return {
        (number, entity): poses.get((number, entity), Pose()).apply(point)
        for number in {number for number, _ in wanted if number in edited}
        for entity, point in first_points(survey.sources[number]).items()
        if (number, entity) in wanted
    }
