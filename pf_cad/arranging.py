"""From a survey to a checked arrangement, through a solver."""

from dataclasses import replace
from typing import Any

from pf_cad.errors import InputError
from pf_cad.hooks import Budget, Solver
from pf_cad.model import SURE_CONFIDENCE, Arrangement, Note, Survey, note_on
from pf_cad.registry import blaming, installed

DEFAULT_SOLVER = "diffusion"


def arrange(
    survey: Survey,
    *,
    solver: str = DEFAULT_SOLVER,
    seed: int = 0,
    effort: float = 1.0,
    **options: Any,
) -> Arrangement:
    """The best arrangement, with the survey's notes. The same seed gives the same result."""
    import numpy as np

    from pf_cad.checks import check_arrangement, overlap_notes

    chosen = installed().named(Solver, solver)
    own_options = installed().options_for(chosen, options)
    subject = survey.sources[0].path.name if survey.sources else "the survey"
    if strange := {piece.kind for piece in survey.pieces} - set(chosen.kinds):
        cause = f"the solver {solver} cannot arrange {min(strange)}s"
        raise InputError(f"{subject}: {cause}; choose another --solver or --kind")
    with blaming(chosen, subject):
        try:
            ranked = chosen.solve(survey, own_options, np.random.default_rng(seed), Budget(effort))
        except InputError as error:
            raise InputError(f"{subject}: {error}") from error
        if not ranked:
            raise ValueError("it returned no arrangement")
        check_arrangement(survey, ranked[0])
    best = keeping_doubt(survey, ranked[0])
    notes = (*survey.notes, *best.notes, *overlap_notes(best.placed(survey)), *_doubt(survey, best))
    return replace(best, notes=notes)


def keeping_doubt(survey: Survey, arrangement: Arrangement) -> Arrangement:
    """Running again on our own output is no new evidence, unless the user has added some."""
    if survey.constraints:
        return arrangement
    placements = (
        replace(placement, confidence=min(placement.confidence, piece.earlier.confidence))
        if piece.earlier
        else placement
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
    )
    return replace(arrangement, placements=tuple(placements))


def _doubt(survey: Survey, arrangement: Arrangement) -> list[Note]:
    explained = {piece for note in arrangement.notes if note.review for piece in note.pieces}
    doubted = [
        piece
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        if placement.confidence < SURE_CONFIDENCE and piece.id not in explained
    ]
    return (
        [note_on(doubted, "close-second", "another place fits nearly as well")] if doubted else []
    )
