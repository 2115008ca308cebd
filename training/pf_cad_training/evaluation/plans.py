"""Measuring a solver on plans whose answer is known, with or without true hints.

Where the whole plan lies, and how it faces, is free.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

import pf_cad
from pf_cad.errors import HintError
from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.geometry.packed import WINDOW, Shapes, shapes_of
from pf_cad.hints.checking import room_beyond
from pf_cad.meetings import find_joints
from pf_cad.model import Constraint, Joint, Question, Span, Survey, as_drawn
from pf_cad_training.data.blunders import with_blunder
from pf_cad_training.data.cases import Case, make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.conditions import Conditions

TOLERANCE = 0.35  # metres, at every corner
PIXELS = 256  # along the plan's longer side
DOOR_PIXELS = 5  # two rooms are connected if they have doors this close, besides the wall

HINT_ROUNDS = 2  # of one suggested hint each


class PlanFigures(NamedTuple):
    """The measures of one arranged plan. The last two are PuzzleFusion's."""

    rooms_right: float
    mpe_px: float  # mean position error
    ged: int  # graph edit distance: connections missing, plus connections made up


class Matching(NamedTuple):
    """Which rooms of an arranged plan are right, once it is aligned with the truth."""

    turn: complex  # with the shift, this takes the plan to the truth
    shift: complex
    places: np.ndarray  # (rooms,) the true room whose place each has, or would have
    right: np.ndarray  # (rooms,)
    errors: np.ndarray  # (rooms,) of their centres


def match(arranged: Plan, truth: Plan) -> Matching:
    """The matching of rooms to places. Those of one type, shape and doors may have swapped."""
    placed, true = ([as_complex(room.outline) for room in plan] for plan in (arranged, truth))
    turn, shift = align(placed, true)
    placed = [outline * turn + shift for outline in placed]
    found, wanted = shapes_of(arranged), shapes_of(truth)
    centres = [np.array([outline.mean() for outline in plan]) for plan in (placed, true)]
    apart = abs(centres[0][:, None] - centres[1])
    fits = np.zeros(apart.shape, bool)
    for room, place in np.argwhere(apart < 3 * TOLERANCE):
        doors = _doors(found, room) * turn + shift
        fits[room, place] = (
            arranged[room].type == truth[place].type
            and _hausdorff(placed[room], true[place]) <= TOLERANCE
            and _hausdorff(doors, _doors(wanted, place)) <= 2 * TOLERANCE
        )
    rooms, places = linear_sum_assignment(2.0 * ~fits - 1e-3 * np.eye(len(fits)))
    right = fits[rooms, places]
    errors = np.where(right, apart[rooms, places], apart.diagonal())
    return Matching(turn, shift, places, right, errors)


def measure(arranged: Plan, truth: Plan) -> PlanFigures:
    """The measures of an arranged plan, against the same rooms in their true places."""
    corners = as_complex([corner for room in truth for corner in room.outline])
    pixel = max(np.ptp(corners.real), np.ptp(corners.imag)) / PIXELS
    _, _, places, right, errors = match(arranged, truth)
    found, wanted = shapes_of(arranged), shapes_of(truth)
    reach = DOOR_PIXELS * pixel
    made = {frozenset(places[list(pair)]) for pair in _connections(found, reach)}
    edits = made ^ {frozenset(pair) for pair in _connections(wanted, reach)}
    return PlanFigures(right.mean(), np.minimum(errors / pixel, PIXELS).mean(), len(edits))


def measure_homes(arranged: Plan, case: Case) -> PlanFigures:
    """The measures of a job, in which each home is aligned and measured on its own."""
    figures, sizes = [], []
    for home in set(case.homes):
        own = [each == home for each in case.homes]
        figures.append(measure(tuple(compress(arranged, own)), tuple(compress(case.truth, own))))
        sizes.append(sum(own))
    if len(figures) == 1:
        return figures[0]
    rooms_right, mpe_px, _ = np.average(figures, 0, sizes)
    return PlanFigures(rooms_right, mpe_px, sum(each.ged for each in figures))


def align(
    placed: list[np.ndarray], true: list[np.ndarray], tolerance: float = TOLERANCE
) -> tuple[complex, complex]:
    """The rotation and shift that best fit the largest set of rooms that agree with the truth.

    As in RANSAC, each room proposes a motion, and the one with most inliers is refitted on them.
    """
    members: list[int] = []
    for source, target in zip(placed, true, strict=True):
        turn, shift = fit_rigid(source, target)
        errors = [abs(a * turn + shift - b).max() for a, b in zip(placed, true, strict=True)]
        members = max(members, np.flatnonzero(np.array(errors) < 2 * tolerance).tolist(), key=len)
    return fit_rigid(*(np.concatenate([plan[room] for room in members]) for plan in (placed, true)))


def _doors(shapes: Shapes, room: int) -> np.ndarray:
    return shapes.opening_centres[
        (shapes.opening_pieces == room) & (shapes.opening_kinds != WINDOW)
    ]


def _hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    if not len(first) or not len(second):
        return 0.0 if len(first) == len(second) else np.inf
    distances = abs(first[:, None] - second)
    return max(distances.min(0).max(), distances.min(1).max())


def _connections(shapes: Shapes, reach: float) -> set[tuple[int, int]]:
    """The pairs of rooms that have doors within `reach` of each other, besides the wall."""
    doors = shapes.opening_kinds != WINDOW
    centres, rooms = shapes.opening_centres[doors], shapes.opening_pieces[doors]
    seen = (centres - centres[:, None]) / shapes.opening_directions[doors][:, None]
    near = (abs(seen.real) <= reach) & (abs(seen.imag) <= reach + TOLERANCE)
    return {(rooms[a], rooms[b]) for a, b in np.argwhere(near) if rooms[a] < rooms[b]}


class PlanResult(NamedTuple):
    """How a solver did on one plan."""

    figures: PlanFigures
    sure: bool
    hints: int
    found: Plan
    truth: Plan
    errors: np.ndarray  # of each room's worst corner, if the layout is right; else empty
    accuracies: np.ndarray  # that the solver stated for those rooms
    blundered: str  # the id of the room that was given a blunder, if others check that
    named: tuple[str, ...]  # the ids of those that a note on a blunder names


def evaluate_plan(
    plan: Plan,
    number: int,
    seed: int,
    condition: str,
    hints: str,
    options: dict[str, Any],
    clues: Clues | None = None,
    others: Sequence[Plan] = (),
    blunder: float = 0.0,
) -> PlanResult:
    """Survey a plan, solve it with these options of `pf_cad.arrange`, and measure the result.

    For `hints`, "joins" gives every true join, and "suggested" answers the solver's own questions.
    "measured" answers only those that ask for a length. A condition with several homes needs the
    `others`. With a `blunder`, one length is out by so many metres.
    """
    rng = np.random.default_rng([seed, number])
    plans = pack([plan, *others])
    case = make_case(plans, Conditions.named(condition, len(plans)), rng, clues)
    case, blundered = with_blunder(case, blunder, rng) if blunder else (case, "")
    survey = _with_every_join(case) if hints == "joins" else case.survey
    try:
        arrangement = pf_cad.arrange(survey, seed=seed, **options)
        for _ in range(HINT_ROUNDS if hints in ("suggested", "measured") else 0):
            asked = [
                q
                for q in arrangement.questions
                if hints == "suggested" or q.answers[0].hint.length is not None
            ]
            if not asked or not (hint := _true_answer(asked[0], case)):
                break
            survey = replace(survey, constraints=(*survey.constraints, hint))
            arrangement = pf_cad.arrange(survey, seed=seed, **options)
    except HintError:  # they are true, so it is the solver that failed
        arrangement = replace(as_drawn(survey), confidence=0.0)
    found, sure = arrangement.placed(survey), arrangement.status == "sure"
    figures, errors, accuracies = measure_homes(found, case), np.zeros(0), np.zeros(0)
    if figures.rooms_right == 1 and len(set(case.homes)) == 1:
        errors = _corner_errors(found, case.truth)
        accuracies = np.array([each.accuracy for each in arrangement.placements], float)
    named = tuple(
        room for note in arrangement.notes if note.code == "blunder" for room in note.pieces
    )
    return PlanResult(
        figures,
        sure,
        len(survey.constraints),
        found,
        case.truth,
        errors,
        accuracies,
        blundered,
        named,
    )


def _corner_errors(found: Plan, truth: Plan) -> np.ndarray:
    """How far each room's worst corner is from the truth, in a right layout. Twins may swap."""
    placed, true = ([as_complex(room.outline) for room in plan] for plan in (found, truth))
    turn, shift = align(placed, true)
    return np.array(
        [min(_hausdorff(outline * turn + shift, other) for other in true) for outline in placed]
    )


def evaluate_job(homes: Sequence[Plan], number: int, **settings: Any) -> PlanResult:
    """`evaluate_plan` for a job of one or more homes."""
    return evaluate_plan(homes[0], number, others=homes[1:], **settings)


def summarise_plans(results: Sequence[PlanResult]) -> dict[str, float]:
    """The number of plans, and the mean of each measure."""
    rooms_right, mpe_px, ged = np.array([result.figures for result in results]).T
    solved = rooms_right == 1
    sure = np.array([result.sure for result in results])
    worst = np.array([result.errors.max() if len(result.errors) else np.inf for result in results])
    errors, stated = (
        np.concatenate([getattr(each, name) for each in results])
        for name in ("errors", "accuracies")
    )
    columns = {
        "solved": solved,
        "within_10cm": worst <= 0.1,
        "within_5cm": worst <= 0.05,
        "rooms_right": rooms_right,
        "mpe_px": mpe_px,
        "ged": ged,
        "sure": sure,
        "sure_and_wrong": sure & ~solved,
        "sure_and_15cm_out": sure & np.where(np.isfinite(worst), worst > 0.15, ~solved),
        "within_accuracy": (errors <= stated)[~np.isnan(stated)],
        "blunder_notes": np.array([bool(result.named) for result in results]),
        "blunders_named": np.array(
            [each.blundered in each.named for each in results if each.blundered]
        ),
        "hints": np.array([result.hints for result in results]),
    }
    means = {
        name: round(float(column.mean()), 3) for name, column in columns.items() if len(column)
    }
    return {"plans": len(results)} | means


def _with_every_join(case: Case) -> Survey:
    """The survey, with a hint that joins each pair of doors that truly meet."""
    doors = [joint for joint in find_joints(case.truth) if joint.kind in ("door", "opening")]
    return replace(case.survey, constraints=tuple(_join(joint, case) for joint in doors))


def _true_answer(question: Question, case: Case) -> Constraint | None:
    """The true answer to a solver's question as a hint, or None if no hint can give it."""
    joints, asked = find_joints(case.truth), question.answers[0].hint
    if door := question.door:
        for joint in joints:
            if (door.piece, door.opening) in (
                (s.piece, s.opening) for s in (joint.first, joint.second)
            ):
                return _join(joint, case)
        beyond = _room_beyond(door, case)
        if beyond is None:
            return Constraint("outside", (door.piece,), (door,))
        asked = Constraint("next to", (door.piece, beyond))
    if asked.kind == "distance":
        truth = Survey(case.truth)
        ends = (
            truth.piece(span.piece).outline[case.survey.piece(span.piece).outline.index(span.start)]
            for span in asked.spans
        )
        return replace(asked, length=math.dist(*ends))
    between = [j for j in joints if {j.first.piece, j.second.piece} == set(asked.pieces)]
    if asked.kind == "thickness" and between:
        return replace(asked, length=max(between[0].thickness, 0.0))
    if door and not between:
        return None
    return Constraint("next to" if between else "not next to", asked.pieces)


def _join(joint: Joint, case: Case) -> Constraint:
    spans = []
    for side in (joint.first, joint.second):
        opening = case.survey.piece(side.piece).openings[side.opening or 0]
        spans.append(Span(side.piece, opening.start, opening.end, side.opening))
    return Constraint("join", (joint.first.piece, joint.second.piece), tuple(spans))


def _room_beyond(door: Span, case: Case) -> str | None:
    """The id of the room that truly lies beyond a door whose other side was not recorded."""
    room = Survey(case.truth).piece(door.piece)
    opening = room.openings[door.opening or 0]
    return room_beyond(opening.start, opening.end, room, case.truth)
