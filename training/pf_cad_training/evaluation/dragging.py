"""A simulated user of `pfcad review`, who drags the worst room to about its place."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import pf_cad
from pf_cad.correcting import Draft, Editor, Step
from pf_cad.errors import HintError
from pf_cad.geometry import as_complex, as_pose, fit_rigid
from pf_cad.model import Pose
from pf_cad.pipeline.read import Reading
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.evaluation.plans import Matching, PlanFigures, match, measure

DROP_RADIUS = 0.5  # metres; a drop is uniform within this of the room's place
DROP_TURN = math.radians(10)
ROOMS_FOR_A_DRAG = 10
HOME_DRAGS = 4


class DragResult(NamedTuple):
    """How one plan came right under the simulated user's drags."""

    rooms_right: list[float]  # before any drag, and after each
    figures: PlanFigures  # this and the next are of the last plan
    sure: bool
    seconds: list[float]  # of the full solve, and of each drag
    found: Plan
    truth: Plan

    def after(self, drags: int) -> float:
        """The share of the rooms that were right after so many drags."""
        return self.rooms_right[min(drags, len(self.rooms_right) - 1)]


def evaluate_drags(
    homes: Sequence[Plan],
    number: int,
    seed: int,
    condition: str,
    clues: Clues | None,
    options: dict[str, Any],
) -> DragResult:
    """Survey and solve a plan, and then drag its worst room until all are right.

    The user stops after four drags, or after one for every ten rooms if that is more.
    """
    rng = np.random.default_rng([seed, number])
    case = make_case(pack(homes), Conditions.named(condition, 1), rng, clues)
    editor = Editor(Reading(case.survey, [], []), partial(pf_cad.arrange, seed=seed, **options))
    started = time.perf_counter()
    draft = editor.draft_of(Step())
    seconds, shares = [time.perf_counter() - started], []
    while True:
        found = draft.arrangement.placed(draft.survey)
        matching = match(found, case.truth)
        shares.append(float(matching.right.mean()))
        if matching.right.all() or len(shares) > max(HOME_DRAGS, _tenth(case.truth)):
            figures, is_sure = measure(found, case.truth), draft.arrangement.status == "sure"
            return DragResult(shares, figures, is_sure, seconds, found, case.truth)
        room, motion = _worst_drag(draft, case.truth, matching, rng)
        started = time.perf_counter()
        try:
            draft = editor.dragged(draft, [room], motion)
        except HintError:  # the drag still counts
            continue
        seconds.append(time.perf_counter() - started)


def _worst_drag(
    draft: Draft, truth: Plan, matching: Matching, rng: np.random.Generator
) -> tuple[str, Pose]:
    """The wrong room that is furthest out, and a rough motion to its place beside the right ones.

    A room's own place may be taken by its twin. It then goes to one that its twins have left.
    """
    options, found = [], draft.arrangement.placed(draft.survey)
    taken_by = dict(
        zip(matching.places[matching.right], np.flatnonzero(matching.right), strict=True)
    )
    for room in np.flatnonzero(~matching.right):
        place, onwards = room, Pose()
        while place in taken_by:
            place = taken_by[place]
            twin = as_complex(found[place].outline) * matching.turn + matching.shift
            onwards = onwards.then(as_pose(*fit_rigid(twin, as_complex(truth[place].outline))))
        outline = as_complex([onwards.apply(corner) for corner in truth[room].outline])
        wanted = (outline - matching.shift) / matching.turn
        now = as_complex(found[room].outline)
        options.append((abs(wanted - now).max(), found[room].id, now, wanted))
    _, name, now, wanted = max(options, key=lambda each: each[0])
    miss = DROP_RADIUS * rng.random() ** 0.5 * np.exp(1j * rng.uniform(0, math.tau))
    turn = np.exp(1j * rng.uniform(-DROP_TURN, DROP_TURN))
    return name, as_pose(*fit_rigid(now, (wanted - wanted.mean()) * turn + wanted.mean() + miss))


def _tenth(plan: Plan) -> int:
    return max(round(len(plan) / ROOMS_FOR_A_DRAG), 1)


def summarise_drags(results: Sequence[DragResult]) -> dict[str, float]:
    """The share of plans that are right after each drag, the rooms right, and the median times."""
    needed = [len(r.rooms_right) - 1 if r.rooms_right[-1] == 1 else math.inf for r in results]
    drags = [each for result in results for each in result.seconds[1:]]
    figures = {
        "median_drags": min(float(np.quantile(needed, 0.5, method="higher")), 99),
        **{f"solved_after_{n}": np.mean(np.array(needed) <= n) for n in range(HOME_DRAGS + 1)},
        "rooms_right_at_first": np.mean([each.after(0) for each in results]),
        "rooms_right_after_a_tenth": np.mean([each.after(_tenth(each.truth)) for each in results]),
        "sure": np.mean([each.sure for each in results]),
        "sure_and_wrong": np.mean([r.sure and r.rooms_right[-1] < 1 for r in results]),
        "solve_seconds": np.median([each.seconds[0] for each in results]),
        "drag_seconds": np.median(drags) if drags else 0.0,
    }
    return {"plans": len(results)} | {name: round(float(x), 3) for name, x in figures.items()}
