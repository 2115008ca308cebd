"""Measuring how storeys are stacked: whole houses that are surveyed, or floors that are right."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

import pf_cad
from pf_cad.geometry import as_complex, as_pose, fit_rigid, polygon
from pf_cad.model import SURE_CONFIDENCE, Arrangement, Piece, Survey
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.plans import load_storeys
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.evaluation.plans import TOLERANCE, align, measure

LEAST_COMMON = 0.5  # of the smaller floor, for one to count as standing on another
FLOORS_APART = 1000.0  # metres, as they are handed to the solver


class StackResult(NamedTuple):
    """How a solver did on the storeys of one building."""

    rooms_right: float  # within their own storeys
    stacked: list[bool]  # for each storey but the lowest, whether it lies rightly on the one below
    believed: list[bool]  # and whether the solver was sure of that
    sure: bool


def floor_pairs(paths: Iterable[Path]) -> Iterator[tuple[Plan, Plan]]:
    """Each two floors of these files that stand on each other, the lower first."""
    buildings = defaultdict[Any, dict[float, list[Plan]]](lambda: defaultdict(list))
    for building, storey, plan in load_storeys(paths):
        buildings[building][storey].append(plan)
    for storeys in buildings.values():
        for below, above in pairwise(sorted(storeys)):
            for pair in product(storeys[below], storeys[above] if above - below <= 1 else []):
                one, other = (
                    shapely.union_all(shapely.make_valid([*map(polygon, plan)])) for plan in pair
                )
                if one.intersection(other).area > LEAST_COMMON * min(one.area, other.area):
                    yield pair


def evaluate_floors(
    floors: Sequence[Plan], number: int, seed: int, options: dict[str, Any]
) -> StackResult:
    """Move each right floor as a whole to any place and angle, and measure how they are stacked."""
    rng, loose, truth = np.random.default_rng([seed, number]), list[Piece](), list[Piece]()
    for storey, floor in enumerate(floors):
        pose = as_pose(np.exp(2j * np.pi * rng.random()), 0j)
        middle = as_complex([pose.apply(room.outline[0]) for room in floor]).mean()
        pose = pose.then(as_pose(1 + 0j, FLOORS_APART * storey - middle))
        truth += _on_storey(floor, storey)
        loose += (
            replace(room.moved(pose), group=str(storey)) for room in _on_storey(floor, storey)
        )
    survey = Survey(tuple(loose))
    return _result(survey, pf_cad.arrange(survey, seed=seed, **options), truth)


def evaluate_house(
    floors: Sequence[Plan],
    number: int,
    seed: int,
    options: dict[str, Any],
    condition: str,
    clues: Clues | None = None,
) -> StackResult:
    """Survey each room of a house, arrange it, and measure the result."""
    rng, loose, truth = np.random.default_rng([seed, number]), list[Piece](), list[Piece]()
    # Each floor would be put out of square in a way of its own, and then none could stack.
    conditions = replace(Conditions.named(condition, 1), out_of_square=np.zeros(1), homes=1)
    for storey, floor in enumerate(floors):
        case = make_case(pack([floor]), conditions, rng, clues)
        loose += _on_storey(case.survey.pieces, storey)
        truth += _on_storey(case.truth, storey)
    survey = Survey(tuple(loose))
    return _result(survey, pf_cad.arrange(survey, seed=seed, **options), truth)


def summarise_stacks(results: Sequence[StackResult]) -> dict[str, float]:
    """The figures of buildings, and of their pairs of storeys."""
    rooms_right = np.array([result.rooms_right for result in results])
    stacked, believed = (np.concatenate([result[field] for result in results]) for field in (1, 2))
    whole = (rooms_right == 1) & [all(result.stacked) for result in results]
    sure = np.array([result.sure for result in results])
    columns = {
        "rooms_right": rooms_right,
        "floors_solved": rooms_right == 1,
        "solved": whole,
        "sure": sure,
        "sure_and_wrong": sure & ~whole,
        "pairs_stacked": stacked,
        "pairs_sure": believed,
        "pairs_sure_and_wrong": believed & ~stacked,
    }
    counts = {"buildings": len(results), "pairs": len(stacked)}
    return counts | {name: round(float(column.mean()), 3) for name, column in columns.items()}


def _on_storey(rooms: Sequence[Piece], storey: int) -> list[Piece]:
    return [replace(room, id=f"{storey}.{room.id}", storey=str(storey), source=0) for room in rooms]


def _result(survey: Survey, arrangement: Arrangement, truth: Sequence[Piece]) -> StackResult:
    """A pair is stacked if the rooms of the two that are right need about the same alignment."""
    placed, right, floors = arrangement.placed(survey), 0.0, []
    for storey in arrangement.storeys:
        found = tuple(room.moved(storey.pose) for room in placed if room.storey == storey.name)
        true = tuple(room for room in truth if room.storey == storey.name)
        right += measure(found, true).rooms_right * len(true)
        outlines = [[as_complex(room.outline) for room in plan] for plan in (found, true)]
        floors.append((np.concatenate(outlines[1]), *align(outlines[0], outlines[1])))
    stacked = []
    for pair in pairwise(floors):
        true_corners = np.concatenate([corners for corners, _, _ in pair])
        corners = np.concatenate([(corners - shift) / turn for corners, turn, shift in pair])
        turn, shift = fit_rigid(corners, true_corners)
        stacked.append(bool(abs(corners * turn + shift - true_corners).max() <= TOLERANCE))
    believed = [storey.confidence >= SURE_CONFIDENCE for storey in arrangement.storeys[1:]]
    return StackResult(
        round(right / len(truth), 9), stacked, believed, arrangement.status == "sure"
    )
