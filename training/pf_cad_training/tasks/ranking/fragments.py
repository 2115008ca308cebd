"""The stages of `pfcad fit-fragments`: pairings twice, the reranker twice, then confidence.

Straight and curved breaks have a model each, and go through all the stages in turn.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pf_cad.assemble.common.confidence import Calibration
from pf_cad.assemble.fragments import scorer_for
from pf_cad.assemble.fragments.problem import SETTINGS, Setting
from pf_cad.assemble.fragments.score import Scorer
from pf_cad.assemble.fragments.weights import (
    SCORE_FILE,
    Perceptron,
    ScoreModel,
    score_model_bytes,
)
from pf_cad.files import write_atomically
from pf_cad_plugins.solvers.diffusion.config import SAMPLES
from pf_cad_plugins.solvers.diffusion.proposals import sample_jigsaw
from pf_cad_training.tasks.calibration import Trial, calibrate
from pf_cad_training.tasks.ranking.fragment_examples import (
    FragmentExample,
    LabelledPairings,
    RankingList,
)
from pf_cad_training.tasks.ranking.perceptrons import (
    WITHOUT_BELIEFS_SHARE,
    train_fragment_reranker,
    train_pairing_perceptron,
)
from pf_cad_training.tasks.ranking.pipeline import (
    RankingRun,
    Shard,
    Stage,
    load_pickle,
    number_ranges,
    read_shards,
    run_stages,
    save_pickle,
)

SHARD = 50  # puzzles
# The stages' names, which seed their puzzles and name their files.
PILOT, PAIRINGS, TRIALS = "pilot", "pairings", "trials"
FIRST_LISTS, SECOND_LISTS = "contests", "rematches"
# How many puzzles each takes, as shares of the run's count.
SHARES = {PILOT: 0.05, PAIRINGS: 2.0, FIRST_LISTS: 0.4, SECOND_LISTS: 0.6, TRIALS: 0.25}
SETTING_SHARES = {"straight": 1, "curved": 0.6}  # curved ones take longer
PAINTED_SHARES = {"straight": 0.0, "curved": 0.35}  # of the puzzles that are searched
FEWEST_PUZZLES = 4  # of a stage

Models = dict[Setting, ScoreModel]
UNTRAINED = ScoreModel((), (), Calibration(np.zeros(0), np.zeros(0)))


def learn_fragment_scores(
    run: RankingRun, count: int, jobs: int, on_progress: Callable[[int, int], None]
) -> list[Path]:
    """Learn from puzzles in proportion to `count`, and return the file written."""
    stages = [stage for setting in SETTINGS for stage in _stages(run, setting, count)]
    models = run_stages(run, stages, dict.fromkeys(SETTINGS, UNTRAINED), jobs, on_progress)
    write_atomically(path := run.folder / SCORE_FILE, score_model_bytes(models))
    return [path]


def _stages(run: RankingRun, setting: Setting, count: int) -> list[Stage[Models]]:
    """The stages of one setting."""

    def path(name: str) -> Path:
        return run.folder / f"{setting}-{run.seed}-{name}.pickle"

    def shards(name: str) -> list[Shard]:
        puzzles = max(round(SHARES[name] * SETTING_SHARES[setting] * count), FEWEST_PUZZLES)
        ranges = number_ranges(0, puzzles, SHARD)
        stem = f"{name}-{count}" if name == TRIALS else name  # trials hold for one model only
        return [Shard(each, path(f"{stem}-{each.start}-{each.stop}")) for each in ranges]

    def records(*names: str) -> list[Any]:
        return [record for name in names for _, record in read_shards(shards(name))]

    def cached(name: str, train: Callable[[], Perceptron]) -> Perceptron:
        if not (file := path(f"{name}-{count}-fit")).exists():
            save_pickle(file, train())
        return load_pickle(file)

    def with_pairs(model: ScoreModel, name: str) -> ScoreModel:
        def train() -> Perceptron:
            columns = map(np.concatenate, zip(*records(name), strict=True))
            return train_pairing_perceptron(LabelledPairings(*columns))

        return model._replace(pairs=cached(name, train))

    def with_reranker(model: ScoreModel, name: str) -> ScoreModel:
        def train() -> Perceptron:
            sources = [FIRST_LISTS] if name == FIRST_LISTS else [FIRST_LISTS, SECOND_LISTS]
            return train_fragment_reranker(list(map(RankingList._make, records(*sources))))

        return model._replace(reranker=cached(name, train))

    def with_calibration(model: ScoreModel, name: str) -> ScoreModel:
        return model._replace(calibration=calibrate(list(map(Trial._make, records(name)))))

    def stage(
        name: str, record: Callable[..., Any], fit: Callable[[ScoreModel, str], ScoreModel]
    ) -> Stage[Models]:
        painted_share = 0.0 if record is _pairings else PAINTED_SHARES[setting]
        return Stage(
            shards(name),
            draw=partial(_draw, f"{name}/{run.seed}", setting, painted_share),
            record=partial(record, run),
            fit=lambda models: {**models, setting: fit(models[setting], name)},
        )

    return [
        stage(PILOT, _pairings, with_pairs),
        stage(PAIRINGS, _pairings, with_pairs),
        stage(FIRST_LISTS, _ranking_list, with_reranker),
        stage(SECOND_LISTS, _ranking_list, with_reranker),
        stage(TRIALS, _trial, with_calibration),
    ]


def _draw(seed: str, setting: Setting, painted_share: float, number: int) -> FragmentExample:
    return FragmentExample.draw(f"{seed}/{number}", setting, painted_share)


def _pairings(run: RankingRun, example: FragmentExample, models: Models) -> LabelledPairings:
    return example.sample_pairings(_beliefs(run, example), models[example.problem.setting].pairs)


def _ranking_list(run: RankingRun, example: FragmentExample, models: Models) -> RankingList:
    return example.ranking_list(_scorer(run, example, models))


def _trial(run: RankingRun, example: FragmentExample, models: Models) -> Trial:
    return example.trial(_scorer(run, example, models))


def _scorer(run: RankingRun, example: FragmentExample, models: Models) -> Scorer:
    """A scorer that has the diffusion model's beliefs for most examples, but not for all."""
    beliefs = _beliefs(run, example) if example.rng.random() > WITHOUT_BELIEFS_SHARE else None
    return scorer_for(example.problem, beliefs, lambda: False, models[example.problem.setting])


def _beliefs(run: RankingRun, example: FragmentExample) -> np.ndarray | None:
    """The diffusion model's beliefs about which edges meet, unless the jigsaw is too large."""
    samples = sample_jigsaw(run.denoiser, example.problem, example.rng, SAMPLES, in_full=False)
    return samples.beliefs.mates if samples else None
