"""Search, fit, and search again, so that the near misses are those of the score being learned."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import torch

from pf_cad.assemble import ScoreWeights
from pf_cad.batching import usable_cores, use_one_thread
from pf_cad_plugins.diffusion.config import DENOISING_STEPS, SAMPLES
from pf_cad_plugins.diffusion.proposals import propose
from pf_cad_plugins.diffusion.weights import load_weights
from pf_cad_training.cases import make_case
from pf_cad_training.corpus import Plan, pack
from pf_cad_training.generator import generate_plan
from pf_cad_training.noise import Conditions, vary
from pf_cad_training.score.contests import Contest, Lesson
from pf_cad_training.score.fitting import first_guess, fit

ROUND_ENDS = (0.15, 0.45, 1.0)  # as shares of the puzzles
OWN_EVERY = 5
# These puzzles are like those that the model learned from, and it knows other countries' plans
# less well. So it steers the beam in full, but has only part of its fitted say in the final choice.
MODEL_TRUST = 0.35

_network = cache(load_weights)


def learn_scores(
    own: Sequence[Plan], weights: Path, count: int, seed: int, on_puzzle: Callable[[], object]
) -> tuple[ScoreWeights, ScoreWeights]:
    """The score without the model, and the score with it. They take turns at searching."""
    load_weights(weights)  # a bad file is reported here, not from a worker
    scores, contests = (
        (first_guess(with_model=False), first_guess(with_model=True)),
        list[Contest](),
    )
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(usable_cores(), context, initializer=_start_worker) as pool:
        for end in ROUND_ENDS:
            futures = []
            for number in range(len(contests), round(end * count)):
                plan = (
                    own[number // OWN_EVERY % len(own)] if own and not number % OWN_EVERY else None
                )
                futures.append(
                    pool.submit(_contest, plan, weights, scores[number % 2], seed, number)
                )
            for future in futures:
                contests.append(future.result())
                on_puzzle()
            geometric, guided = fit(contests, with_model=False), fit(contests, with_model=True)
            tempered = geometric.final + MODEL_TRUST * (guided.final - geometric.final)
            scores = geometric, ScoreWeights(guided.beam, tempered)
    return scores


def _start_worker() -> None:
    use_one_thread()
    torch.set_num_threads(1)


def _contest(
    plan: Plan | None, weights: Path, score: ScoreWeights, seed: int, number: int
) -> Contest:
    rng = np.random.default_rng([seed, number])
    corpus = vary(pack([plan or generate_plan(f"score/{seed}/{number}")]), rng)
    case = make_case(corpus, Conditions.varied(1, rng), rng)
    network = _network(weights)
    lesson = Lesson.of(case, lambda p: propose(network, p, rng, SAMPLES, DENOISING_STEPS).beliefs)
    return lesson.contest(score, rng)
