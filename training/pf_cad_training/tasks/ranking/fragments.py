"""Learning the score of fragments: pairings first, then the judge in two rounds, then confidence.

Each step's result is kept in the run's folder, and is not made again.
"""

import pickle
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.fragments import scorer_for
from pf_cad.assemble.fragments.problem import Setting
from pf_cad.assemble.fragments.weights import ScoreModel
from pf_cad.files import write_atomically
from pf_cad_plugins.solvers.diffusion.config import SAMPLES
from pf_cad_plugins.solvers.diffusion.fragments import ask_of_jigsaw
from pf_cad_plugins.solvers.diffusion.weights import load_weights
from pf_cad_training.tasks.calibration import calibrate
from pf_cad_training.tasks.ranking.fragment_examples import Example, Examples
from pf_cad_training.tasks.ranking.perceptrons import UNAIDED, fit_pairs, fit_reranker

SHARD = 50  # puzzles
# How many puzzles each step takes, as shares of the run's count.
STEPS = {"pilot": 0.05, "pairings": 2.0, "contests": 0.4, "rematches": 0.6, "trials": 0.25}
CURVED_SHARE = 0.6  # they take longer
CONTEST_EFFORT = 0.3

Result = TypeVar("Result")
_network = cache(load_weights)


@dataclass(frozen=True)
class Course:
    folder: Path
    weights: Path
    setting: Setting
    count: int
    seed: int

    def puzzles(self, step: str) -> int:
        share = STEPS[step] * (CURVED_SHARE if self.setting == "curved" else 1)
        return max(round(share * self.count), 4)

    def kept(self, name: str, make: Callable[[], Result]) -> Result:
        path = self.folder / f"{self.setting}-{self.seed}-{name}.pickle"
        if not path.exists():
            write_atomically(path, pickle.dumps(make()))
        return pickle.loads(path.read_bytes())


def learn_score_models(
    course: Course, pool: Executor, on_puzzles: Callable[[int], object]
) -> ScoreModel:
    score_model = ScoreModel((), (), Calibration(np.zeros(0), np.zeros(0)))

    def gather(step: str) -> list[Any]:
        count, results = course.puzzles(step), []
        shards = [range(first, min(first + SHARD, count)) for first in range(0, count, SHARD)]
        tasks = [pool.submit(_shard, course, step, shard, score_model) for shard in shards]
        for shard, task in zip(shards, tasks, strict=True):
            results += task.result()
            on_puzzles(len(shard))
        return results

    def fitted(step: str, fit: Callable[[list[Any]], Result], results: list[Any]) -> Result:
        return course.kept(f"{step}-{course.count}-fit", lambda: fit(results))

    def pairs(results: list[Examples]) -> tuple[np.ndarray, ...]:
        return fit_pairs(Examples(*map(np.concatenate, zip(*results, strict=True))))

    for step in ("pilot", "pairings"):
        score_model = score_model._replace(pairs=fitted(step, pairs, gather(step)))
    contests = []
    for step in ("contests", "rematches"):
        contests += gather(step)
        score_model = score_model._replace(reranker=fitted(step, fit_reranker, contests))
    return score_model._replace(calibration=calibrate(gather("trials")))


def _shard(course: Course, step: str, numbers: range, score_model: ScoreModel) -> list[Any]:
    def results() -> list[Any]:
        lessons = (Example.draw(f"{step}/{course.seed}/{n}", course.setting) for n in numbers)
        return [_result(course, step, each, score_model) for each in lessons]

    return course.kept(f"{step}-{numbers.start}-{numbers.stop}", results)


def _result(course: Course, step: str, lesson: Example, score_model: ScoreModel) -> Any:
    for_pairs, beliefs = step in ("pilot", "pairings"), None
    if for_pairs or lesson.rng.random() > UNAIDED:
        draws = ask_of_jigsaw(_network(course.weights), lesson.jigsaw, lesson.rng, SAMPLES, False)
        beliefs = draws.beliefs.mates if draws else None
    if for_pairs:
        return lesson.examples(beliefs, score_model.pairs)
    scorer = scorer_for(lesson.jigsaw, beliefs, lambda: False, score_model)
    return lesson.trial(scorer) if step == "trials" else lesson.contest(scorer, CONTEST_EFFORT)
