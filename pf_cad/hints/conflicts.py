"""Hints that cannot all be true, whatever the rooms look like."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pf_cad.errors import HintError
from pf_cad.hints.notation import in_words
from pf_cad.model import Constraint, Survey

SAME_LENGTH = 0.05  # metres


def check_hints(survey: Survey) -> None:
    claims = defaultdict[Any, list[tuple[Any, Constraint]]](list)
    for hint in survey.constraints:
        _check_alone(hint, survey)
        for subject, claim in _claims(hint):
            for earlier, other in claims[subject]:
                if abs(claim - earlier) > SAME_LENGTH if type(claim) is float else claim != earlier:
                    both = f"{in_words(other, survey)} and {in_words(hint, survey)}"
                    raise HintError(f"{both} conflict; take one out")
            claims[subject].append((claim, hint))


def _check_alone(hint: Constraint, survey: Survey) -> None:
    if unknown := set(hint.pieces) - {piece.id for piece in survey.pieces}:
        raise HintError(f"a {hint.kind} hint names {min(unknown)}, which is no room; correct it")
    storeys = {survey.piece(name).storey for name in hint.pieces}
    if len(hint.pieces) == 2 and len(set(hint.pieces)) == 1 and hint.kind != "distance":
        cause = "names one room twice; name two rooms"
    elif len(storeys) > 1 and hint.kind != "pin":
        cause = "names rooms on two storeys, which are never joined; correct it"
    elif hint.kind == "perimeter" and not storeys and len({p.storey for p in survey.pieces}) > 1:
        cause = 'could be of any storey; add around = "ROOM"'
    else:
        return
    raise HintError(f"{in_words(hint, survey)} {cause}")


def _claims(hint: Constraint) -> Iterator[tuple[Any, Any]]:
    """What a hint speaks of, and what it says of that."""
    rooms = frozenset(hint.pieces)
    if hint.kind in ("join", "outside"):
        yield from ((door, frozenset(hint.spans)) for door in hint.spans)
    if hint.kind in ("join", "next to", "not next to", "thickness") and len(rooms) == 2:
        yield rooms, hint.kind != "not next to"
    if hint.length is not None:
        yield (hint.kind, rooms, frozenset(hint.spans), hint.outer_wall), float(hint.length)
