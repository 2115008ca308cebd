"""The stream of training batches: which plans go into each, and making them ahead of the steps.

A batch depends only on the seed, the step and the process, so a run can resume exactly. Only the
training process holds the corpus. A worker is sent the few plans of one batch, and returns the
batch through a pipe, so no shared memory is needed.
"""

import math
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from pf_cad.cores import usable_cores
from pf_cad.files import make_folder
from pf_cad_training.data.corpus import Corpus, concatenate, generate_corpus
from pf_cad_training.data.noise import augment, mirrored_and_resized, simulate_survey
from pf_cad_training.data.survey.conditions import Conditions, draw_home_count
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.engine.pools import worker_pool
from pf_cad_training.tasks.denoiser.batches import BatchMaker
from pf_cad_training.tasks.denoiser.config import TrainConfig

BAND_RATIO = 1.08  # by which the plans of one batch may be longer or shorter than the first
USUAL_LENGTH = 110  # tokens; a batch of longer plans has fewer, since pairs cost their square
LONGEST_PAIRED = 90  # tokens; longer plans are never put two in a job, which would be slow
MOST_WORKERS = 8  # that make batches for one GPU
BATCHES_AHEAD = 3  # for each worker

Order = Callable[[], Any]  # makes one batch, in any process


class OwnCorpus(NamedTuple):
    """The user's plans to learn from."""

    corpus: Corpus
    chances: np.ndarray  # (plans,) that each is drawn, if one of them is


class Sampler:
    """Draws each step's plans: about `batch_tokens` tokens of like length, by their `weights`."""

    def __init__(self, corpus: Corpus, weights: np.ndarray, config: TrainConfig) -> None:
        self.corpus, self.config = corpus, config
        self.lengths = (
            corpus.token_counts if config.network.kind == "room" else corpus.corner_counts
        )
        self.by_length = np.argsort(self.lengths, kind="stable")
        self.sorted_lengths = self.lengths[self.by_length]
        self.cumulative = np.cumsum(weights[self.by_length]) / weights.sum()

    def order(self, step: int, rank: int, make: BatchMaker) -> Order:
        """The order for one process's batch, which `make` turns into the network's own kind."""
        seed, tokens = self.config.seed, self.config.batch_tokens
        # Every process takes the same band of lengths, so that none waits for another.
        length = self.lengths[self._plans_at(np.random.default_rng([seed, step]).random(1))][0]
        band = np.searchsorted(self.sorted_lengths, [length / BAND_RATIO, length * BAND_RATIO])
        low, high = (self.cumulative[end - 1] if end else 0 for end in band)
        count = int(tokens / length * min(USUAL_LENGTH / length, 1) ** 0.7)
        rng = np.random.default_rng([seed, step, rank + 1])
        chosen = self._plans_at(rng.uniform(low, min(high, 1 - 1e-9), max(count, 1)))
        prepare = partial(_surveyed, may_pair=length <= LONGEST_PAIRED)
        is_damaged = self.config.network.kind == "fragment"  # as they were made
        return partial(
            _made,
            make,
            mirrored_and_resized if is_damaged else prepare,
            self.corpus.select(chosen),
            rng,
        )

    def _plans_at(self, quantiles: np.ndarray) -> np.ndarray:
        return self.by_length[np.searchsorted(self.cumulative, quantiles)]


def _surveyed(plans: Corpus, rng: np.random.Generator, may_pair: bool) -> Corpus:
    # All the jobs of a batch hold as many homes, or most of it would be padding.
    homes = draw_home_count(rng) if may_pair else 1
    plans = augment(plans, rng)
    return simulate_survey(plans, Conditions.varied(len(plans), rng, homes), rng)


def _made(make: BatchMaker, prepare: BatchMaker, plans: Corpus, rng: np.random.Generator) -> Any:
    return make(prepare(plans, rng), rng)


def workers_for(group: ProcessGroup) -> int:
    """How many processes make a training process's batches. On a CPU, no core is spare."""
    spare_cores = usable_cores() // group.local_size - 1
    return 0 if group.device.type == "cpu" else min(max(spare_cores // 2, 1), MOST_WORKERS)


def training_batches(
    config: TrainConfig,
    make: BatchMaker,
    own: OwnCorpus | None,
    cache: Path,
    group: ProcessGroup,
    steps: range,
) -> Iterator[Any]:
    """The batches of these steps, drawn from generated plans and the user's own."""
    workers = workers_for(group)
    orders = (
        sampler.order(step, group.rank, make)
        for sampler, stage in _stages(config, own, cache, steps, is_ahead=workers > 0)
        for step in stage
    )
    if not workers:
        yield from (order() for order in orders)
        return
    with worker_pool(workers) as pool:
        futures = (pool.submit(_pickled, order) for order in orders)
        waiting = deque(islice(futures, BATCHES_AHEAD * workers))
        while waiting:
            waiting.extend(islice(futures, 1))
            yield pickle.loads(waiting.popleft().result())


def _pickled(order: Order) -> bytes:
    """A batch by value, since a pool would pass its tensors through shared memory."""
    return pickle.dumps(order())


def _stages(
    config: TrainConfig,
    own: OwnCorpus | None,
    cache: Path,
    steps: range,
    is_ahead: bool,
) -> Iterator[tuple[Sampler, range]]:
    """The samplers of a run, each with its steps. If `is_ahead`, the next is made meanwhile.

    So that training starts at once, it begins on one shard of plans. Their number doubles whenever
    each has had `shard_steps`.
    """
    make_folder(cache)
    shard_count, first, stages = math.ceil(config.generated / config.shard_plans), steps.start, []
    while first < steps.stop:
        doubled, end = 2 ** int(math.log2(first // config.shard_steps + 1)), steps.stop
        if doubled < shard_count:
            end = min((2 * doubled - 1) * config.shard_steps, end)
        stages.append((min(doubled, shard_count), range(first, end)))
        first = end

    def sampler_of(count: int) -> Sampler:
        shards = [_shard(config, number, cache, stop) for number in range(count)]
        return Sampler(*_mixed(shards, own, config.own_share), config)

    background, stop = ThreadPoolExecutor(1), threading.Event()
    coming: Future[Sampler] | None = None
    try:
        for number, (count, stage) in enumerate(stages):
            sampler, coming = coming.result() if coming else sampler_of(count), None
            if is_ahead and number + 1 < len(stages):
                coming = background.submit(sampler_of, stages[number + 1][0])
            yield sampler, stage
    finally:
        stop.set()
        background.shutdown(wait=False)


def _shard(config: TrainConfig, number: int, cache: Path, stop: threading.Event) -> Corpus:
    """A shard of plans. If its file is missing, the first process that wants it makes it."""
    count = min(config.shard_plans, config.generated - number * config.shard_plans)
    path = cache / f"{config.family}-{config.seed}-{number}-{count}.npz"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            generate_corpus(f"{config.seed}/{number}", count, config.family, stop).save(path)
    return Corpus.load(path)


def _mixed(
    shards: list[Corpus], own: OwnCorpus | None, own_share: float
) -> tuple[Corpus, np.ndarray]:
    """All the plans in one corpus, and weights that give the user's own their share."""
    generated = sum(map(len, shards))
    if own is None:
        return concatenate(shards), np.ones(generated)
    weights = np.full(generated, (1 - own_share) / max(generated, 1))
    own_weights = own.chances * (own_share if shards else 1.0)
    return concatenate([*shards, own.corpus]), np.r_[weights, own_weights]
