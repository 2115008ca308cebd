"""The stages of `pfcad fit-score`: the curves and the reranker in rounds, then confidence."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pf_cad.assemble import SETTINGS, Clues, Scorer, ScoreWeights
from pf_cad.assemble.rooms.clues.doors import PRECISION
from pf_cad.assemble.rooms.weights import GEOMETRIC_FILE, VERSION
from pf_cad.files import make_folder, write_atomically
from pf_cad_plugins.solvers.diffusion.config import SAMPLES
from pf_cad_plugins.solvers.diffusion.proposals import propose, sample_rooms
from pf_cad_plugins.solvers.diffusion.reranker import RerankerNetwork
from pf_cad_plugins.solvers.diffusion.scores import (
    GUIDED_FILE,
    RERANKER_FILE,
    SHIPPED_GUIDED,
    load_room_scores,
    save_reranker,
)
from pf_cad_plugins.solvers.diffusion.solver import guided_scorer
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.plans import split
from pf_cad_training.tasks.calibration import Trial, calibrate
from pf_cad_training.tasks.ranking.curves import fit_curves
from pf_cad_training.tasks.ranking.pipeline import (
    RankingRun,
    Shard,
    Stage,
    number_ranges,
    read_shards,
    run_stages,
)
from pf_cad_training.tasks.ranking.released_lists import load_released_lists
from pf_cad_training.tasks.ranking.reranker import train_reranker
from pf_cad_training.tasks.ranking.room_examples import (
    RankingList,
    RankingLists,
    RoomExample,
    load_ranking_lists,
    save_ranking_lists,
)

LISTS_FOLDER = f"lists-{VERSION}"  # they hold the features of one version of the score
RELEASED_LISTS_FOLDER = "contests"
EARLY_ROUNDS = (1500, 4000)  # puzzles so far, at the end of each
SHARD, TRIAL_SHARD = 100, 20  # puzzles
HELD_OUT_EVERY = 4  # one puzzle in so many may use the held-out plans
MOST_FOR_CURVES = 5000  # ranking lists of one setting


class RoomModel(NamedTuple):
    """All that scores layouts of rooms."""

    geometric: ScoreWeights  # for the search alone
    guided: ScoreWeights  # with the diffusion model's beliefs
    reranker: RerankerNetwork | None  # there is none in the first round

    def save(self, folder: Path) -> None:
        """Write the model's files. The reranker's comes last, and so marks a finished round."""
        make_folder(folder)
        write_atomically(folder / GEOMETRIC_FILE, self.geometric.as_json().encode())
        write_atomically(folder / GUIDED_FILE, self.guided.as_json().encode())
        if self.reranker:
            save_reranker(folder / RERANKER_FILE, self.reranker)


class OwnPlans(NamedTuple):
    """The user's plans, split as `pfcad train` splits them."""

    learned: Sequence[Plan]  # by the diffusion model, whose beliefs about them are too good
    held_out: Sequence[Plan]  # from it, and from the reranker


def learn_room_scores(
    run: RankingRun,
    plans: list[Plan],
    count: int,
    trials: int,
    jobs: int,
    on_progress: Callable[[int, int], None],
) -> list[Path]:
    """Learn from `count` puzzles, calibrate on `trials` more, and return the files written."""
    own = OwnPlans(*split(plans))
    stages = [*_ranking_stages(run, own, count), _calibration_stage(run, own, count, trials)]
    shipped = RoomModel(ScoreWeights.load(), ScoreWeights.load(SHIPPED_GUIDED), None)
    shipped.save(_round_folder(run, 0))
    run_stages(run, stages, shipped, jobs, on_progress).save(run.folder)
    return [run.folder / name for name in (GEOMETRIC_FILE, GUIDED_FILE, RERANKER_FILE)]


def _round_folder(run: RankingRun, puzzles: int) -> Path:
    """The folder of the model that was fitted after so many puzzles."""
    return run.folder / f"after-{puzzles}"


def _ranking_stages(run: RankingRun, own: OwnPlans, count: int) -> list[Stage[RoomModel]]:
    """A stage for each round, which fits to its own ranking lists and to all earlier ones."""

    def shard(numbers: range) -> Shard:
        name = f"{run.seed}-{numbers.start}-{numbers.stop}"
        if (released := run.folder / RELEASED_LISTS_FOLDER / f"{name}.npy").exists():
            return Shard(numbers, released, load=load_released_lists)
        path = run.folder / LISTS_FOLDER / f"{name}.pickle"
        return Shard(numbers, path, save_ranking_lists, load_ranking_lists)

    stages, so_far = [], list[Shard]()
    for first, end in pairwise([0, *(end for end in EARLY_ROUNDS if end < count), count]):
        shards = list(map(shard, number_ranges(first, end, SHARD)))
        so_far = so_far + shards
        stages.append(
            Stage(
                shards,
                draw=partial(_draw_for_ranking, run.seed, own),
                record=partial(_ranking_lists, run),
                fit=partial(_fit_round, so_far, _round_folder(run, end), run.seed),
            )
        )
    return stages


def _is_held_out(number: int) -> bool:
    return number % HELD_OUT_EVERY == 0


def _draw_for_ranking(seed: int, own: OwnPlans, number: int) -> RoomExample:
    plans = own.held_out if _is_held_out(number) else own.learned
    return RoomExample.draw(plans, f"score/{seed}/{number}", np.random.default_rng([seed, number]))


def _ranking_lists(run: RankingRun, example: RoomExample, model: RoomModel) -> RankingLists:
    # A clue of fixed weight would steer the search, and the curves would then learn to undo it.
    puzzle, clues = example.problem, Clues(example.problem, ignored=[PRECISION, "once"])
    proposals = propose(run.denoiser, puzzle, example.rng, samples=1, steps=1, clues=clues)
    scorer = guided_scorer(puzzle, proposals, model.guided, model.reranker, clues=clues)
    return example.ranking_lists(scorer)


def _fit_round(shards: list[Shard], folder: Path, seed: int, model: RoomModel) -> RoomModel:
    """The model in a round's folder, which is fitted first if it is not there."""
    if not (folder / RERANKER_FILE).exists():
        for_curves, for_reranker = _training_lists(shards)
        RoomModel(
            replace(model.geometric, curves=fit_curves(for_curves, with_model=False)),
            replace(model.guided, curves=fit_curves(for_curves, with_model=True)),
            None,
        ).save(folder)
        reranker = train_reranker(for_reranker, load_room_scores().reranker, seed)
        save_reranker(folder / RERANKER_FILE, reranker)
    # The files round the curves. Reading them back makes a resumed run the same as a whole one.
    return RoomModel(*load_room_scores(folder))


def _training_lists(shards: list[Shard]) -> tuple[list[RankingList], list[RankingList]]:
    """The lists for the curves, which take only the latest, and those for the reranker.

    Of the user's plans, the curves get the held-out ones, and the reranker gets the others.
    """
    for_curves: dict[str, list[RankingList]] = {setting: [] for setting in SETTINGS}
    for_reranker = []
    for number, lists in read_shards(reversed(shards)):
        for each in lists:
            kept = for_curves[each.setting]
            if (each.generated or _is_held_out(number)) and len(kept) < MOST_FOR_CURVES:
                kept.append(each)
            if each.generated or not _is_held_out(number):
                for_reranker.append(each.without_features())
    return [each for kept in for_curves.values() for each in kept], for_reranker


def _calibration_stage(run: RankingRun, own: OwnPlans, count: int, trials: int) -> Stage[RoomModel]:
    folder = _round_folder(run, count)
    shards = [
        Shard(
            numbers, folder / f"trials-{VERSION}-{run.seed}-{numbers.start}-{numbers.stop}.pickle"
        )
        for numbers in number_ranges(0, trials, TRIAL_SHARD)
    ]

    def fit(model: RoomModel) -> RoomModel:
        pairs = (pair for _, pair in read_shards(shards))
        geometric, guided = (
            calibrate(list(map(Trial._make, each))) for each in zip(*pairs, strict=True)
        )
        return model._replace(
            geometric=replace(model.geometric, calibration=geometric),
            guided=replace(model.guided, calibration=guided),
        )

    return Stage(shards, partial(_draw_for_trial, run.seed, own), partial(_trials, run), fit)


def _draw_for_trial(seed: int, own: OwnPlans, number: int) -> RoomExample:
    rng = np.random.default_rng([seed, number, 1])
    return RoomExample.draw(own.held_out, f"confidence/{seed}/{number}", rng, with_names=True)


def _trials(run: RankingRun, example: RoomExample, model: RoomModel) -> tuple[Trial, Trial]:
    """Solve a puzzle in both of the ways that a user can: without the networks, and with them."""
    puzzle, clues = example.problem, Clues(example.problem)
    proposals = sample_rooms(run.denoiser, puzzle, example.rng, SAMPLES, clues=clues)
    geometric = Scorer(puzzle, model.geometric, clues=clues)
    guided = guided_scorer(puzzle, proposals, model.guided, model.reranker, clues=clues)
    return example.trial(geometric), example.trial(guided)
