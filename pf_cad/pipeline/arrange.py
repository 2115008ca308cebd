"""Arranging a survey: choose a solver, run it, check its answer and add the notes."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pf_cad.errors import HintError, InputError
from pf_cad.hints.ids import find_room
from pf_cad.hooks import Budget, Solver
from pf_cad.limits import MOST_SURVEY_ERROR, MOST_TOLERANCE
from pf_cad.model import (
    SURE_CONFIDENCE,
    USUAL_TOLERANCE,
    Arrangement,
    Note,
    Survey,
    as_drawn,
    note_on,
)
from pf_cad.pipeline import keywords
from pf_cad.pipeline.doubts import accepted, with_layout_doubts
from pf_cad.pipeline.registry import blaming, installed

DEFAULT_SOLVER = "diffusion"

TIMED_OUT = Note("time-out", "the deadline ended the search; this is the best plan so far", True)
INTERRUPTED = Note("interrupted", "the search was stopped; this is the best plan so far", True)
IS_ALTERNATIVE = Note("alternative", "this is an alternative, and not the likeliest plan", True)
UNLIKELY = Note("close-second", "each piece is likely in its place, but perhaps not all are", True)


def arrange(
    survey: Survey,
    *,
    solver: str | None = None,
    seed: int = 0,
    effort: float = 1.0,
    alternatives: int = 0,
    deadline: float | None = None,
    tolerance: float = USUAL_TOLERANCE,
    survey_error: float | None = None,
    north: float | None = None,
    control: Sequence[keywords.Control] = (),
    only: Sequence[str] = (),
    should_stop: Callable[[], bool] = lambda: False,
    on_progress: Callable[[float], None] = lambda share: None,
    **options: Any,
) -> Arrangement:
    """Find the best arrangement of a survey's pieces, with its notes and any alternatives.

    The same seed gives the same result, unless `deadline` (in seconds from now) or `should_stop`
    ends the search early. `tolerance`, `survey_error`, `north`, `control` and `only` are as on the
    command line. Other keywords are the options of plugins.
    """
    import numpy as np

    from pf_cad.checks import check_arrangement
    from pf_cad.hints.checking import check_hints, hint_notes
    from pf_cad.parking import with_rest_aside
    from pf_cad.pipeline.georeference import check_georeference, georeferenced

    keywords.check_type("survey", survey, Survey, "what `pf_cad.read` returns")
    keywords.check_type("solver", solver, str | None, "a solver's name")
    keywords.check_effort(effort)
    keywords.check_count("alternatives", alternatives)
    keywords.check_optional_number("deadline", deadline, "seconds")
    keywords.check_length("tolerance", tolerance, MOST_TOLERANCE)
    if survey_error is not None:
        keywords.check_length("survey_error", survey_error, MOST_SURVEY_ERROR)
    keywords.check_optional_number("north", north, "degrees")
    keywords.check_type("should_stop", should_stop, Callable, "a function")
    keywords.check_type("on_progress", on_progress, Callable, "a function")
    control, only = keywords.as_control_points(control), keywords.as_texts("only", only)
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError):
        keywords.refuse("seed", seed, "a whole number, 0 or more")

    chosen = installed().named(Solver, solver) if solver else _solver_for(survey)
    own_options = installed().options_for(chosen, {**survey.options, **options})
    subject = survey.sources[0].path.name if survey.sources else "the survey"
    if any(piece.kind != survey.kind for piece in survey.pieces):
        raise InputError(f"{subject}: holds both rooms and fragments; make two jobs")
    if survey.kind not in chosen.kinds:
        cause = f"the solver {chosen.name} cannot arrange {survey.kind}s"
        raise InputError(f"{subject}: {cause}; choose another --solver or --kind")
    whole, selected = survey, selection(survey, only)
    check_hints(selected)
    survey = selected.part([piece for piece in selected.pieces if piece.id not in whole.aside])
    if not survey.pieces:
        raise InputError(f"{subject}: hints set aside all that was selected; select more")
    check_georeference(survey, north, control)
    end = math.inf if deadline is None else time.monotonic() + deadline
    stops = list[Note]()  # why the search was cut short, once it has been

    def is_over() -> bool:
        if not stops:
            if should_stop():
                stops.append(INTERRUPTED)
            elif time.monotonic() > end:
                stops.append(TIMED_OUT)
        return bool(stops)

    on_progress(0.0)
    budget = Budget(effort, 1 + alternatives, is_over, on_progress, tolerance)
    stated = tuple(replace(piece, error=piece.error or survey_error) for piece in survey.pieces)
    with blaming(chosen, subject):
        try:
            ranked = chosen.solve(replace(survey, pieces=stated), own_options, rng, budget)
        except InputError as error:
            raise InputError(f"{subject}: {error}") from error
        if not ranked:
            raise ValueError("it returned no arrangement")
        best, *others = ranked[: 1 + alternatives]
        for each in (best, *others):
            check_arrangement(survey, each)
    on_progress(1.0)

    def finished(each: Arrangement, *notes: Note) -> Arrangement:
        each = with_storeys(survey, each)
        missed = hint_notes(survey, each)
        each = georeferenced(survey, each, north, control)
        each = replace(each, notes=(*each.notes, *missed, *stops, *notes))
        each = with_rest_aside(each, survey, selected)
        each = with_storeys(whole, _with_the_rest(whole, each), may_doubt=False)
        return reviewed(whole, each, [piece.id for piece in survey.pieces], tolerance)

    best, allowed = finished(best), []
    for other in others:
        with suppress(HintError):  # one that breaks a hint is no alternative
            allowed.append(finished(other, IS_ALTERNATIVE))
    return replace(best, alternatives=tuple(allowed))


def _solver_for(survey: Survey) -> Solver:
    """The first solver that claims the survey, or else the default one."""
    for solver in installed().all(Solver):
        with suppress(Exception):  # a plugin that cannot judge a job must not stop it
            if survey.kind in solver.kinds and solver.claims(survey):
                return solver
    return installed().named(Solver, DEFAULT_SOLVER)


def with_storeys(survey: Survey, arrangement: Arrangement, may_doubt: bool = True) -> Arrangement:
    """The arrangement with its storeys stacked as they lie, unless it has all of them already."""
    from pf_cad.stacking.building import stacked

    has_all = {each.name for each in arrangement.storeys} == {p.storey for p in survey.pieces}
    return (
        arrangement if has_all or survey.kind != "room" else stacked(survey, arrangement, may_doubt)
    )


def reviewed(
    survey: Survey,
    arrangement: Arrangement,
    solved: Collection[str] = (),
    tolerance: float = USUAL_TOLERANCE,
) -> Arrangement:
    """The arrangement with the survey's notes, stored doubts, and a note on each unsure piece.

    `solved` holds the ids of the pieces that a solver was given, and which must meet the
    `tolerance`.
    """
    from pf_cad.checks import accuracy_notes, annotation_notes, overlap_notes

    notes = list(arrangement.notes)
    if solved:
        notes += [
            *overlap_notes(arrangement.placed(survey)),
            *annotation_notes(survey, arrangement),
        ]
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
    if solved:
        notes += accepted(accuracy_notes(survey, arrangement, tolerance), survey.checked)
    return replace(arrangement, notes=(*survey.notes, *notes))


def selection(survey: Survey, names: Sequence[str]) -> Survey:
    """The survey of the pieces that `--only` names, by name, id or entity, and of their groups.

    No names mean the whole survey.
    """
    if not names:
        return survey
    wanted = set(names)
    chosen = {p.id for p in survey.pieces if p.id in wanted or wanted.intersection(p.entities)}
    drawn = {stroke.entity for each in survey.sources for stroke in each.strokes}
    drawn |= {label.entity for each in survey.sources for label in each.labels}
    if not wanted & drawn:  # a host's selection also holds groups and the like, which name nothing
        chosen |= {find_room(name, survey).id for name in sorted(wanted - chosen)}
    if not chosen:
        raise InputError(f"nothing that was selected belongs to a {survey.kind}; select outlines")
    groups = {survey.piece(name).group for name in chosen} - {None}
    return survey.part([p for p in survey.pieces if p.id in chosen or p.group in groups])


def _with_the_rest(survey: Survey, part: Arrangement) -> Arrangement:
    """An arrangement of some pieces, extended to the whole survey. The rest stay as drawn."""
    moved = {placement.piece: placement for placement in part.placements}
    placements = (moved.get(each.piece, each) for each in as_drawn(survey).placements)
    return replace(part, placements=tuple(placements))
