"""Search, fit, and search again, so that the near misses are those of the score being learned.

Everything is saved in the run's folder as it is made, and is not made again.
"""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from pf_cad.assemble import Scorer, ScoreWeights
from pf_cad.assemble.rooms.weights import GEOMETRIC_WEIGHTS, SETTINGS
from pf_cad.files import make_folder, write_atomically
from pf_cad_plugins.solvers.diffusion.config import SAMPLES
from pf_cad_plugins.solvers.diffusion.proposals import ask, propose
from pf_cad_plugins.solvers.diffusion.reranker import load_reranker, save_reranker
from pf_cad_plugins.solvers.diffusion.solver import GUIDED_SCORE, guided_scorer
from pf_cad_plugins.solvers.diffusion.weights import load_weights
from pf_cad_training.data.corpus import Plan
from pf_cad_training.engine.pools import worker_pool
from pf_cad_training.tasks.calibration import Trial, calibrate, hold_trial
from pf_cad_training.tasks.ranking.curves import fit
from pf_cad_training.tasks.ranking.lists import (
    RankingList,
    hold_contests,
    load_contests,
    save_contests,
)
from pf_cad_training.tasks.ranking.reranker import train_reranker
from pf_cad_training.tasks.ranking.room_examples import Example

GEOMETRIC, GUIDED, JUDGE = "geometric.json", "guided.json", "judge.safetensors"
EARLY_ROUNDS = (1500, 4000)  # puzzles so far, at the end of each
SHARD = 100  # puzzles
HELD_OUT_EVERY = 4  # puzzles
MOST_FOR_CURVES = 5000  # contests of one setting

_network, _reranker = cache(load_weights), cache(load_reranker)


@dataclass(frozen=True)
class Course:
    """What one run learns from, and where it keeps its work."""

    folder: Path
    weights: Path
    learned: Sequence[Plan]  # by the diffusion model, whose beliefs about them are too good
    held_out: Sequence[Plan]  # from it, and from the judge
    seed: int

    def after(self, puzzles: int) -> Path:
        return self.folder / f"after-{puzzles}"


def learn_scores(
    course: Course, count: int, trials: int, jobs: int, on_puzzles: Callable[[int], object]
) -> list[Path]:
    load_weights(course.weights, "room")  # a bad file is reported here, not from a worker
    make_folder(course.folder / "contests")
    make_folder(course.after(0))
    shutil.copyfile(GEOMETRIC_WEIGHTS, course.after(0) / GEOMETRIC)
    shutil.copyfile(GUIDED_SCORE, course.after(0) / GUIDED)
    done = 0
    with worker_pool(jobs) as pool:
        for end in (*(end for end in EARLY_ROUNDS if end < count), count):
            shards = [range(first, min(first + SHARD, end)) for first in range(done, end, SHARD)]
            tasks = [pool.submit(_hold_contests, course, done, shard) for shard in shards]
            for task in as_completed(tasks):
                on_puzzles(task.result())
            if not (course.after(end) / JUDGE).exists():
                _fit_round(course, done, end)
            done = end
        return _calibrate(course, count, trials, pool, on_puzzles)


def _shard_path(course: Course, numbers: range) -> Path:
    return course.folder / "contests" / f"{course.seed}-{numbers.start}-{numbers.stop}.npy"


def _hold_contests(course: Course, after: int, numbers: range) -> int:
    path = _shard_path(course, numbers)
    state = course.after(after)
    contests = []
    if path.exists():
        return len(numbers)
    reranker = _reranker(state / JUDGE) if after else None
    for number in numbers:
        rng = np.random.default_rng([course.seed, number])
        own = course.learned if number % HELD_OUT_EVERY else course.held_out
        lesson = Example.draw(own, f"score/{course.seed}/{number}", rng)
        proposals = propose(_network(course.weights), lesson.puzzle, rng, 1, 1)
        scorer = guided_scorer(
            lesson.puzzle, proposals, ScoreWeights.load(state / GUIDED), reranker
        )
        contests += hold_contests(lesson, scorer, rng)
    save_contests(path, contests)
    return len(numbers)


def _fit_round(course: Course, before: int, end: int) -> None:
    for_judge: list[RankingList] = []
    for_curves: dict[str, list[RankingList]] = {setting: [] for setting in SETTINGS}
    for first in reversed(range(0, end, SHARD)):
        numbers = range(first, min(first + SHARD, end))
        pairs = zip(np.repeat(numbers, 2), load_contests(_shard_path(course, numbers)), strict=True)
        for number, contest in pairs:
            held_out, kept = number % HELD_OUT_EVERY == 0, for_curves[contest.setting]
            if (contest.generated or held_out) and len(kept) < MOST_FOR_CURVES:
                kept.append(contest)
            if contest.generated or not held_out:
                for_judge.append(contest.for_judge())
    contests = [c for each in for_curves.values() for c in each]
    folder = course.after(end)
    make_folder(folder)
    for name in (GEOMETRIC, GUIDED):
        earlier = ScoreWeights.load(course.after(before) / name)
        weights = replace(earlier, curves=fit(contests, with_model=name == GUIDED))
        write_atomically(folder / name, weights.as_json().encode())
    reranker = train_reranker(for_judge, ScoreWeights.load(folder / GEOMETRIC), course.seed)
    save_reranker(folder / JUDGE, reranker)


def _calibrate(
    course: Course, after: int, count: int, pool: Executor, on_puzzles: Callable[[int], object]
) -> list[Path]:
    state, trials = course.after(after), list[tuple[Trial, Trial]]()
    shards = [range(first, min(first + SHARD // 5, count)) for first in range(0, count, SHARD // 5)]
    for task in [pool.submit(_hold_trials, course, after, shard) for shard in shards]:
        trials += task.result()
        on_puzzles(len(task.result()))
    for name, own in zip((GEOMETRIC, GUIDED), zip(*trials, strict=True), strict=True):
        weights = replace(ScoreWeights.load(state / name), calibration=calibrate(own))
        write_atomically(course.folder / name, weights.as_json().encode())
    write_atomically(course.folder / JUDGE, (state / JUDGE).read_bytes())
    return [course.folder / name for name in (GEOMETRIC, GUIDED, JUDGE)]


def _hold_trials(course: Course, after: int, numbers: range) -> list[tuple[Trial, Trial]]:
    """Each puzzle is solved as a user's would be: without the models, and with them."""
    state, trials = course.after(after), []
    geometric, guided = (ScoreWeights.load(state / name) for name in (GEOMETRIC, GUIDED))
    for number in numbers:
        rng = np.random.default_rng([course.seed, number, 1])
        lesson = Example.draw(course.held_out, f"confidence/{course.seed}/{number}", rng)
        proposals = ask(_network(course.weights), lesson.puzzle, rng, SAMPLES)
        plain = Scorer(lesson.puzzle, geometric)
        full = guided_scorer(lesson.puzzle, proposals, guided, _reranker(state / JUDGE))
        trials.append((hold_trial(lesson, plain, rng), hold_trial(lesson, full, rng)))
    return trials
