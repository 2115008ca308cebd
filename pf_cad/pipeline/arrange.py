"""From a survey to a checked arrangement, through a solver."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pf_cad.errors import HintError, InputError
from pf_cad.hooks import Budget, Solver
from pf_cad.model import SURE_CONFIDENCE, Arrangement, Note, Survey, note_on
from pf_cad.pipeline.doubts import accepted, with_layout_doubts
from pf_cad.pipeline.registry import blaming, installed

DEFAULT_SOLVER = "diffusion"

TIMED_OUT = Note("time-out", "the deadline ended the search; this is the best plan so far", True)
INTERRUPTED = Note("interrupted", "the search was stopped; this is the best plan so far", True)
ALTERNATIVE = Note("alternative", "this is an alternative, and not the likeliest plan", True)
UNLIKELY = Note("close-second", "each piece is likely in its place, but perhaps not all are", True)


def arrange(
    survey: Survey,
    *,
    solver: str | None = None,
    seed: int = 0,
    effort: float = 1.0,
    alternatives: int = 0,
    deadline: float | None = None,
    north: float | None = None,
    control: Sequence[tuple[str, float, float]] = (),
    only: Sequence[str] = (),
    should_stop: Callable[[], bool] = lambda: False,
    on_progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> Arrangement:
    """The best arrangement, with the survey's notes and up to so many alternatives.

    The same seed gives the same result, unless `deadline` (in seconds from now) or `should_stop`
    ends the search early. `north`, `control` and `only` are as on the command line.
    """
    import numpy as np

    from pf_cad.checks import check_arrangement
    from pf_cad.hints.checking import hint_notes
    from pf_cad.hints.conflicts import check_hints
    from pf_cad.pipeline.georeference import check_site, sited
    from pf_cad.pipeline.selection import among_the_rest, selected

    chosen = installed().named(Solver, solver) if solver else _solver_for(survey)
    own_options = installed().options_for(chosen, options)
    subject = survey.sources[0].path.name if survey.sources else "the survey"
    if any(piece.kind != survey.kind for piece in survey.pieces):
        raise InputError(f"{subject}: holds both rooms and fragments; make two jobs")
    if survey.kind not in chosen.kinds:
        cause = f"the solver {chosen.name} cannot arrange {survey.kind}s"
        raise InputError(f"{subject}: {cause}; choose another --solver or --kind")
    whole, survey = survey, selected(survey, only)
    check_hints(survey)
    check_site(survey, north, control)
    end = math.inf if deadline is None else time.monotonic() + deadline
    stops = list[Note]()

    def is_over() -> bool:
        if not stops and ((stopped := should_stop()) or time.monotonic() > end):
            stops.append(INTERRUPTED if stopped else TIMED_OUT)
        return bool(stops)

    on_progress(0.0)
    budget = Budget(effort, 1 + alternatives, is_over, on_progress)
    with blaming(chosen, subject):
        try:
            ranked = chosen.solve(survey, own_options, np.random.default_rng(seed), budget)
        except InputError as error:
            raise InputError(f"{subject}: {error}") from error
        if not ranked:
            raise ValueError("it returned no arrangement")
        best, *others = ranked[: 1 + alternatives]
        for each in (best, *others):
            check_arrangement(survey, each)
    on_progress(1.0)

    def finished(each: Arrangement, *notes: Note) -> Arrangement:
        missed = hint_notes(survey, each)
        each = sited(survey, each, north, control)
        each = replace(each, notes=(*each.notes, *missed, *stops, *notes))
        return reviewed(whole, among_the_rest(whole, each), [piece.id for piece in survey.pieces])

    best, allowed = finished(best), []
    for other in others:
        with suppress(HintError):  # one that breaks a hint is no alternative
            allowed.append(finished(other, ALTERNATIVE))
    return replace(best, alternatives=tuple(allowed))


def _solver_for(survey: Survey) -> Solver:
    for solver in installed().all(Solver):
        with suppress(Exception):  # a plugin that cannot judge a job must not stop it
            if survey.kind in solver.kinds and solver.claims(survey):
                return solver
    return installed().named(Solver, DEFAULT_SOLVER)


def reviewed(survey: Survey, arrangement: Arrangement, solved: Collection[str] = ()) -> Arrangement:
    """With every note that its reader should see, and one on each piece that is in doubt.

    `solved` holds the ids of the pieces that a solver was given.
    """
    from pf_cad.checks import overlap_notes
    from pf_cad.pipeline.layouts import sheet_notes

    notes = list(arrangement.notes)
    if solved:
        notes += [*overlap_notes(arrangement.placed(survey)), *sheet_notes(survey, arrangement)]
    elif arranged := [piece for piece in survey.pieces if piece.earlier]:
        notes += overlap_notes(arranged)  # loose rooms may lie on each other, but a plan's may not
    arrangement = replace(arrangement, notes=accepted(notes, survey.checked))
    arrangement = with_layout_doubts(survey, arrangement, solved)
    notes = list(arrangement.notes)
    explained = {p for n in notes if n.review and n.code != "overlap" for p in n.pieces}
    unexplained = [
        piece
        for piece, placement in zip(survey.pieces, arrangement.placements, strict=True)
        if placement.confidence < SURE_CONFIDENCE and piece.id not in explained
    ]
    if unexplained:
        notes.append(note_on(unexplained, "close-second", "another place fits nearly as well"))
    elif arrangement.confidence < SURE_CONFIDENCE and not any(note.review for note in notes):
        notes.append(UNLIKELY)
    return replace(arrangement, notes=(*survey.notes, *notes))
