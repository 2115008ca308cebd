"""Memos: the names, storeys and doubts that an output stores, for when it is read again."""

import base64
import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from typing import Any

from pf_cad.errors import InputError
from pf_cad.files import checksum_of
from pf_cad.model import ROOM_TYPES, Arrangement, Doubt, Memo, Note, PlanMemo, Pose, Survey
from pf_cad.pipeline.doubts import LASTING, RECURRING, first_points, hint_checksums, perimeter_of
from pf_cad.strokes import Point

MEMO_VERSION = 1
REVIEW_MARK = "pfcad-review-1:"
PLAN_COPIES = 8  # so that deleting a room does not settle the doubts of the whole plan
# A DXF entity holds at most 16 kB of other programs' data.
MOST_OF_A_CODE, LONGEST_CAUSE, MOST_PLACES, MOST_HINTS = 6, 300, 24, 300


def memos_of(
    survey: Survey,
    arrangement: Arrangement,
    edited: Collection[int] = (),
    walls: tuple[float, ...] = (),
) -> dict[str, str]:
    """The text to store with each piece, by its id.

    `edited` numbers the sources that the writer edits in place, and so keeps every entity of.
    """
    doubts = defaultdict[str, list[Doubt]](list)
    for piece, doubt in _doubts(survey, arrangement, edited):
        doubts[piece].append(doubt)
    names = {number: source.path.name for number, source in enumerate(survey.sources)}
    hints = tuple(sorted(hint_checksums(survey)))[:MOST_HINTS]
    plan = PlanMemo(arrangement.confidence, len(survey.pieces), _few(doubts[""]), hints, walls)
    return {
        piece.id: _as_text(
            Memo(
                piece.name[:LONGEST_CAUSE],
                piece.type,
                piece.storey,
                piece.memo.origin if piece.memo else checksum_of(names.get(piece.source, "")),
                placement.confidence,
                piece.group and checksum_of(piece.group),
                placement.pose.apply(piece.outline[0]),
                perimeter_of(piece),
                len(piece.holes),
                len(piece.openings),
                _few(doubts[piece.id]),
                plan if number < PLAN_COPIES else None,
            )
        )
        for number, (piece, placement) in enumerate(
            zip(survey.pieces, arrangement.placements, strict=True)
        )
    }


def read_memo(text: str) -> Memo:
    """The memo that `memos_of` wrote as this text."""
    try:
        fields = json.loads(zlib.decompressobj().decompress(base64.b64decode(text), 10**6))
        if fields["version"] > MEMO_VERSION:
            raise InputError("was written by a newer pfcad; upgrade pfcad to read it")
        plan = fields["plan"] and PlanMemo(
            float(fields["plan"]["confidence"]),
            int(fields["plan"]["rooms"]),
            _read_doubts(fields["plan"]["doubts"]),
            tuple(map(str, fields["plan"]["hints"])),
            tuple(map(float, fields["plan"]["walls"])),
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
        )
    except (ValueError, LookupError, TypeError, zlib.error) as error:
        raise InputError("what pfcad stored in it is damaged; arrange its rooms again") from error


def review_mark(arrangement: Arrangement) -> str:
    """For a format that has no place for memos: a few words that hold the codes of the doubts."""
    codes = sorted({re.sub(r"[^\w-]", "", note.code) for note in arrangement.notes if note.review})
    return f"{REVIEW_MARK}{','.join(codes)};" if codes else ""


def marked_notes(content: bytes) -> list[Note]:
    """The doubts that a `review_mark` anywhere in a file stands for."""
    found = re.search(REVIEW_MARK.encode() + rb"([\w,-]+);", content)
    return [
        Note(code, f"an earlier run was in doubt; see its report, or give --checked {code}", True)
        for code in (found[1].decode().split(",") if found else ())
    ]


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


def _as_text(memo: Memo) -> str:
    """In base 64, which no CAD program trims, recodes or takes for control codes."""
    content = json.dumps({"version": MEMO_VERSION, **asdict(memo)}, separators=(",", ":"))
    return base64.b64encode(zlib.compress(content.encode())).decode()


def _few(doubts: Iterable[Doubt]) -> tuple[Doubt, ...]:
    """The first of each code. One that stands for others has no places, so that it lasts."""
    unique = list(dict.fromkeys(doubts))
    totals, counts, kept = Counter(doubt.code for doubt in unique), Counter[str](), []
    for doubt in unique:
        counts[doubt.code] += 1
        if counts[doubt.code] < MOST_OF_A_CODE or counts[doubt.code] == totals[doubt.code]:
            is_one_of_many = counts[doubt.code] > MOST_OF_A_CODE
            kept.append(Doubt(doubt.code, doubt.cause, doubt.about) if is_one_of_many else doubt)
    return tuple(kept)


def _doubts(
    survey: Survey, arrangement: Arrangement, edited: Collection[int]
) -> Iterator[tuple[str, Doubt]]:
    """Each with its piece, or with "" if it is the whole plan's."""
    memos = [piece.memo for piece in survey.pieces if piece.memo]
    carried = {doubt.cause for memo in memos for doubt in memo.doubts}
    carried |= {doubt.cause for memo in memos if memo.plan for doubt in memo.plan.doubts}
    of_reading = set(survey.notes)
    doubted = [note for note in arrangement.notes if note.review]
    places = _places(survey, arrangement, [note for note in doubted if note.entities], edited)
    for note in doubted:
        cause = (note.cause or note.message)[:LONGEST_CAUSE]
        sources = {survey.piece(p).source for p in note.pieces} or {p.source for p in survey.pieces}
        if note.code in RECURRING and cause not in carried and sources <= set(edited):
            continue
        own = tuple(places[entity] for entity in note.entities if entity in places)
        doubt = Doubt(
            note.code,
            cause,
            "reading" if note in of_reading or note.code in LASTING else "layout",
            own if len(own) == len(note.entities) <= MOST_PLACES else (),
        )
        yield from ((piece, doubt) for piece in note.pieces or [""])


def _places(
    survey: Survey, arrangement: Arrangement, notes: list[Note], edited: Collection[int]
) -> dict[tuple[int, str], Point]:
    """Where the entities of these notes begin in the output, if it keeps them."""
    wanted = {entity for note in notes for entity in note.entities}
    poses = {
        (piece.source, entity): placement.pose
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        for entity in (piece.entities if wanted else ())
    }
    return {
        (number, entity): poses.get((number, entity), Pose()).apply(point)
        for number in {number for number, _ in wanted if number in edited}
        for entity, point in first_points(survey.sources[number]).items()
        if (number, entity) in wanted
    }
