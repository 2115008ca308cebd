"""The steps that every solver of fragments shares."""

from collections.abc import Callable

from pf_cad.assemble.fragments.duplicates import setting_copies_aside
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.errors import InputError
from pf_cad.hints.notation import in_words
from pf_cad.limits import MOST_FRAGMENTS
from pf_cad.model import Arrangement, Survey, as_drawn

HINTS = ("pin", "next to", "not next to")


def solve_fragments(
    survey: Survey, solve: Callable[[Jigsaw], list[Arrangement]]
) -> list[Arrangement]:
    if len(survey.pieces) > MOST_FRAGMENTS:
        count = len(survey.pieces)
        raise InputError(f"has {count} fragments, and the limit is {MOST_FRAGMENTS}; split the job")
    if grouped := [piece for piece in survey.pieces if piece.group]:
        raise InputError(f"{grouped[0].label} is in a rigid group, as only rooms can be; pin it")
    for hint in survey.constraints:
        if hint.kind not in HINTS:
            cure = f"for fragments, use {', '.join(HINTS)}"
            raise InputError(f"{in_words(hint, survey)} is a hint for rooms; {cure}")

    def solve_or_keep(part: Survey) -> list[Arrangement]:
        is_loose = len(part.pieces) > max(len(part.pinned), 1)
        return solve(Jigsaw.of(part)) if is_loose else [as_drawn(part)]

    return setting_copies_aside(survey, solve_or_keep)
