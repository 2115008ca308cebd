"""The pipeline that makes ranking data and learns from it, for rooms and fragments alike.

A run is a list of stages. In each, worker processes draw examples, search them with the model so
far, and label what they find; then a better model is fitted. The next stage therefore meets that
model's own near misses (hard negative mining). The last stage calibrates confidence.

Everything is saved in the run's folder as it is made, and is not made again.
"""

import io
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from pf_cad.assemble.common.confidence import ConfidenceModel
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Layout, Problem
from pf_cad.files import make_folder, write_atomically
from pf_cad.model import PieceKind
from pf_cad_plugins.solvers.diffusion.denoiser import Denoiser
from pf_cad_plugins.solvers.diffusion.weights import load_weights
from pf_cad_training.engine.pools import worker_pool
from pf_cad_training.tasks.calibration import Trial

Model = TypeVar("Model")  # all that a run learns, of one kind of piece
Scorer = TypeVar("Scorer")

_load_denoiser = cache(load_weights)  # once in each process


@dataclass(frozen=True)
class RankingRun:
    """What one run learns from, and where it keeps its work."""

    folder: Path
    weights: Path  # of the diffusion model, whose beliefs are scored
    kind: PieceKind
    seed: int

    @property
    def denoiser(self) -> Denoiser:
        """The diffusion model."""
        return _load_denoiser(self.weights, self.kind)


class Example(ABC, Generic[Scorer]):
    """A puzzle with a known answer. Each kind of piece says how it is solved and judged."""

    problem: Problem

    @abstractmethod
    def solve(self, scorer: Scorer) -> ConfidenceModel:
        """Search in full, as for a user, and weigh the candidates against each other."""

    @abstractmethod
    def check_answer(self, scorer: Scorer, answer: Candidate) -> tuple[Layout, np.ndarray]:
        """The layout that a user would get from this candidate, and which bodies are right."""

    def label(
        self, layouts: Sequence[Layout], truth: Layout, tolerance: float | None = None
    ) -> np.ndarray:
        """Which bodies each layout places as the truth does, as (layouts, bodies)."""
        return LayoutSet(self.problem, [truth, *layouts]).agreement(0, tolerance)[1:]

    def trial(self, scorer: Scorer) -> Trial:
        """Solve the puzzle, and pair the features of the answer's confidence with the outcome."""
        confidence = self.solve(scorer)
        (number,) = confidence.choose(1)
        layout, right = self.check_answer(scorer, confidence.candidates[number])
        main = self.problem.main_component(layout)
        return Trial(confidence.body_features(number)[main], right[main], bool(main.all()))


def save_pickle(path: Path, value: Any) -> None:
    """Write a value for `load_pickle`."""
    write_atomically(path, pickle.dumps(value))


def load_pickle(path: Path) -> Any:
    """The value in a file, with plain tuples in place of this package's named tuples.

    A run's files thus stay readable when those classes are renamed or moved.
    """
    return _Unpickler(io.BytesIO(path.read_bytes())).load()


class _Fields(tuple[Any, ...]):
    def __new__(cls, *fields: Any) -> "_Fields":
        return super().__new__(cls, fields)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("pf_cad_training."):
            return _Fields
        return super().find_class(module, name)


class Shard(NamedTuple):
    """Some consecutive puzzles, and the file that holds a record of each."""

    numbers: range
    path: Path
    save: Callable[[Path, list[Any]], None] = save_pickle
    load: Callable[[Path], list[Any]] = load_pickle


def number_ranges(first: int, end: int, size: int) -> list[range]:
    """The numbers from `first` up to `end`, cut into ranges of at most `size`."""
    return [range(start, min(start + size, end)) for start in range(first, end, size)]


def read_shards(shards: Iterable[Shard]) -> Iterator[tuple[int, Any]]:
    """The number and the record of each puzzle, with one shard in memory at a time."""
    for shard in shards:
        yield from zip(shard.numbers, shard.load(shard.path), strict=True)


@dataclass(frozen=True)
class Stage(Generic[Model]):
    """One round of collecting records and fitting. `draw` and `record` run in the workers."""

    shards: list[Shard]
    draw: Callable[[int], Any]  # the example of a number, which alone decides it
    record: Callable[[Any, Model], Any]  # what an example teaches, given the model so far
    fit: Callable[[Model], Model]  # a better model, from the shards of this and earlier stages

    @property
    def puzzle_count(self) -> int:
        """How many examples the stage draws."""
        return sum(len(shard.numbers) for shard in self.shards)


def run_stages(
    run: RankingRun,
    stages: Sequence[Stage[Model]],
    model: Model,
    jobs: int,
    on_progress: Callable[[int, int], None],
) -> Model:
    """Improve a model stage by stage. `on_progress` gets the puzzles done, and their total."""
    load_weights(run.weights, run.kind)  # a bad file is reported here, not from a worker
    make_folder(run.folder)
    done, total = 0, sum(stage.puzzle_count for stage in stages)
    on_progress(done, total)
    with worker_pool(jobs) as pool:
        for stage in stages:
            # By value, since a process pool would pass each tensor through shared memory.
            pickled_model = pickle.dumps(model)
            futures = [
                pool.submit(_make_shard, shard, stage.draw, stage.record, pickled_model)
                for shard in stage.shards
            ]
            for future in as_completed(futures):
                done += future.result()
                on_progress(done, total)
            model = stage.fit(model)
    return model


def _make_shard(
    shard: Shard,
    draw: Callable[[int], Any],
    record: Callable[[Any, Any], Any],
    pickled_model: bytes,
) -> int:
    """Write a shard's file unless it exists, and return how many puzzles it holds."""
    if not shard.path.exists():
        model = pickle.loads(pickled_model)
        make_folder(shard.path.parent)
        shard.save(shard.path, [record(draw(number), model) for number in shard.numbers])
    return len(shard.numbers)
