"""The account of a job: what became of every file, feature, shot, entity and label in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from pf_cad.model import AccountEntry, Fate, Note, Survey, note_on
from pf_cad.strokes import layers_of

__all__ = ["Ledger", "account_notes"]

MAX_LISTED = 8  # items that one note names
NO_REASON = "were passed over for no known reason"


class _Verdict(NamedTuple):
    fate: Fate
    reason: str = ""
    piece: str = ""
    code: str = ""


class Ledger:
    """A reader's record of what became of each item in its file.

    List every item first, and then call `use`, `ignore` or `question` on each. The last call on an
    item counts, and one that gets none asks for review.

    `noun` is plural, such as "shots". An item is text by which the user can find the thing, such as
    "line 7". A reason completes "shots that ...". A `code` is that of the note which tells the
    user.
    """

    def __init__(self, noun: str, items: Iterable[str] = ()) -> None:
        self._noun = noun
        self._verdicts: dict[str, _Verdict] = {}
        self.question(items, NO_REASON)

    def use(self, items: Iterable[str], piece: str = "") -> None:
        """Record that the items are part of the piece with this id, or else of the whole plan."""
        self._verdicts |= dict.fromkeys(items, _Verdict("used", piece=piece))

    def ignore(self, items: Iterable[str], reason: str, code: str = "ignored") -> None:
        """Record that the items cannot be part of a room."""
        self._verdicts |= dict.fromkeys(items, _Verdict("ignored", reason, code=code))

    def question(
        self, items: Iterable[str], reason: str, piece: str = "", code: str = "unexplained"
    ) -> None:
        """Record that the items may be part of a room, such as `piece`, and need review."""
        self._verdicts |= dict.fromkeys(items, _Verdict("unexplained", reason, piece, code))

    def entries(self, source: int | None = 0) -> tuple[AccountEntry, ...]:
        """The account, for `Survey.account` or `Drawing.account`.

        `source` is the index of the items' file among the reader's sources.
        """
        by_verdict = defaultdict(list)
        for item, verdict in self._verdicts.items():
            by_verdict[verdict].append(item)
        return tuple(
            AccountEntry(fate, self._noun, tuple(items), reason, piece, code, source)
            for (fate, reason, piece, code), items in by_verdict.items()
        )


def account_notes(survey: Survey) -> Iterator[Note]:
    """A note for each entry of a survey's account that was not used.

    Those that are unexplained ask for review. pfcad adds these notes to a reader's survey itself,
    so only a command that reads files on its own needs this.
    """

    @cache
    def layers_in(number: int) -> dict[str, str]:
        return layers_of(survey.sources[number].strokes, survey.sources[number].labels)

    for entry in (entry for entry in survey.account if entry.fate != "used"):
        is_doubt = entry.fate == "unexplained"
        if entry.source is None:
            for item in entry.items:
                yield Note(entry.code, f"{item}: skipped, as {entry.reason}", is_doubt)
            continue
        layers = layers_in(entry.source)
        shown = [f"{e} on {layers[e]}" if layers.get(e) else e for e in entry.items[:MAX_LISTED]]
        cause = f"{entry.noun} that {entry.reason}: {', '.join(shown)}"
        if len(entry.items) > MAX_LISTED:
            cause += f" and {len(entry.items) - MAX_LISTED} more"
        note = Note(entry.code, cause, is_doubt)
        if entry.piece:
            note = note_on([survey.piece(entry.piece)], entry.code, cause, is_doubt)
        if is_doubt and layers.keys() >= set(entry.items):
            note = replace(note, entities=tuple((entry.source, item) for item in entry.items))
        yield note


def describe_account(survey: Survey) -> list[dict[str, Any]]:
    """The account as JSON values, for reports."""
    return [
        {
            "source": None if entry.source is None else survey.sources[entry.source].name,
            "noun": entry.noun,
            "fate": entry.fate,
            "piece": entry.piece or None,
            "reason": entry.reason,
            "items": entry.items,
        }
        for entry in survey.account
    ]


def check_account(survey: Survey) -> None:
    """Raises ValueError unless each item has one fate, with its piece or its reason."""
    ids, seen = {piece.id for piece in survey.pieces}, set[tuple[int | None, str, str]]()
    for entry in survey.account:
        if entry.piece and entry.piece not in ids:
            raise ValueError(f"its account names {entry.piece}, which is no piece")
        if entry.fate != "used" and not entry.reason:
            raise ValueError(f"its account gives no reason for leaving out {entry.noun}")
        for item in entry.items:
            if (entry.source, entry.noun, item) in seen:
                raise ValueError(f"its account has {item} twice")
            seen.add((entry.source, entry.noun, item))
