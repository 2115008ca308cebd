"""Timing the solvers beside the paper's sampler, and the command beside Python's own start."""

import itertools
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

import pf_cad
from pf_cad.assemble import Puzzle
from pf_cad.commands import EXIT_CODES
from pf_cad.geometry.packed import WINDOW, shapes_of
from pf_cad.limits import MOST_LOOSE_ROOMS
from pf_cad.model import Survey, as_drawn
from pf_cad_plugins.solvers.diffusion.batching import Request, denoise
from pf_cad_plugins.solvers.diffusion.clues import blank_clues
from pf_cad_plugins.solvers.diffusion.config import FIRST_STEP_SHARES, SAMPLES
from pf_cad_plugins.solvers.diffusion.device import choose_device
from pf_cad_plugins.solvers.diffusion.inputs import Inputs
from pf_cad_plugins.solvers.diffusion.proposals import sample_rooms
from pf_cad_plugins.solvers.diffusion.solver import one_thread
from pf_cad_plugins.solvers.diffusion.tokeniser import tokenise
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, load_weights
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import pack
from pf_cad_training.data.generator import generate_floor, generate_plan
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.tasks.paper import diffusion as paper
from pf_cad_training.tasks.paper.config import STEPS, PaperConfig
from pf_cad_training.tasks.paper.inputs import MOST_INDICES, Corners
from pf_cad_training.tasks.paper.network import PaperNetwork

LARGEST_HOME = 12  # rooms; on a larger plan, a twentieth of the paper's steps are timed
BATCH_PLANS = 100


def seconds(work: Callable[[], object]) -> float:
    """How long a call takes, by the wall clock."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def surveys(rooms: int, count: int) -> Iterator[Survey]:
    """Generated plans of about so many rooms, surveyed with care and scattered."""
    rng = np.random.default_rng(0)
    seeds = (f"timing/{number}" for number in itertools.count())
    if 4 < rooms <= LARGEST_HOME:
        plans, tolerance = (generate_plan(seed) for seed in seeds), 0.0
    else:
        plans, tolerance = (generate_floor(seed, rooms) for seed in seeds), 2 + 0.05 * rooms
    fitting = (
        plan
        for plan in plans
        if abs(len(plan) - rooms) <= tolerance and len(plan) <= MOST_LOOSE_ROOMS
    )
    return (
        make_case(pack([plan]), Conditions.named("survey", 1), rng).survey
        for plan in itertools.islice(fitting, count)
    )


def time_solvers(rooms: int, count: int, device: str) -> dict[str, float]:
    """The mean seconds for a plan of so many rooms, by solver and by stage, once all is loaded."""
    network = load_weights(SHIPPED["room"]).to(choose_device(device))
    with tempfile.TemporaryDirectory() as folder:
        plan, out = Path(folder, "plan.dxf"), Path(folder, "out.dxf")

        def stages(drawn: Survey) -> dict[str, float]:
            pf_cad.write(drawn, as_drawn(drawn), plan, final=True)
            marks, survey = [time.perf_counter()], pf_cad.read(plan)
            marks.append(time.perf_counter())
            arrangement = pf_cad.arrange(survey, device=device)
            marks.append(time.perf_counter())
            pf_cad.write(survey, arrangement, out, report=out.with_suffix(".json"))
            reading, default, writing = np.diff([*marks, time.perf_counter()]).tolist()
            with one_thread():
                sampling = seconds(
                    lambda: sample_rooms(
                        network, Puzzle.of(survey), np.random.default_rng(0), SAMPLES
                    )
                )
            alone = seconds(lambda: pf_cad.arrange(survey, solver="search"))
            split = {
                "reading": reading,
                "sampling": sampling,
                "searching": default - sampling,
                "writing": writing,
            }
            return {"default": default, "search_alone": alone, **split}

        stages(next(surveys(7, 1)))
        rows = list(map(stages, chosen := list(surveys(rooms, count))))
    figures = {name: statistics.mean(row[name] for row in rows) for name in rows[0]}
    slow = _paper_seconds(sorted(chosen, key=_corner_count)[count // 2], device)
    return {"rooms": rooms, "paper": slow, **figures, "times_faster": slow / figures["default"]}


def _corner_count(survey: Survey) -> int:
    shapes = shapes_of(survey.pieces)
    return len(shapes.corners) + 2 * int((shapes.opening_kinds != WINDOW).sum())


def _paper_seconds(survey: Survey, device: str) -> float:
    """The seconds that PuzzleFusion's sampler takes for a plan of this size.

    That depends only on the number of corners, so neither they nor the weights are real.
    """
    count, place = _corner_count(survey), choose_device(device)
    nodes = torch.arange(count)[None]
    pieces = nodes * len(survey.pieces) // count % MOST_INDICES
    corners = Corners(nodes >= 0, torch.randn(1, count, 2), pieces, nodes % 4, 0 * nodes, nodes)
    corners = Corners(*(each.to(place) for each in corners))
    network = PaperNetwork(PaperConfig()).to(place).eval()

    def sample_with(steps: int) -> None:
        paper.sample(network, corners, None, steps, torch.Generator()).cpu()

    sample_with(2)
    steps = STEPS if len(survey.pieces) <= LARGEST_HOME else STEPS // 20
    return seconds(lambda: sample_with(steps)) * STEPS / steps


def plans_a_second(device: str) -> float:
    """How many plans of 7 rooms are sampled a second together, as by the server of a batch."""
    network, requests = load_weights(SHIPPED["room"]).to(choose_device(device)), []
    for survey in surveys(7, BATCH_PLANS):
        packed = shapes_of(survey.pieces), np.array([7])
        inputs = Inputs.of(tokenise(*packed), clues=blank_clues(*packed))
        count = math.ceil(SAMPLES * FIRST_STEP_SHARES["home"])
        noise = np.random.default_rng(0).standard_normal((count, 7, 4), np.float32)
        known = np.broadcast_to(np.eye(4, dtype=np.float32)[2], noise.shape)
        requests.append(
            Request([each[0].numpy() for each in inputs], known, np.arange(7) == 0, noise, 1)
        )
    denoise(network, requests)
    return BATCH_PLANS / seconds(lambda: denoise(network, requests))


def time_commands(jobs: int, repeats: int) -> dict[str, float]:
    """The seconds that whole commands take, from the start of each process to its end."""
    with tempfile.TemporaryDirectory() as folder:

        def timed(*words: str) -> float:
            started = time.perf_counter()
            run = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True)
            if run.returncode != EXIT_CODES["review"]:
                run.check_returncode()
            return time.perf_counter() - started

        Path(folder, "jobs").mkdir()
        for number, survey in enumerate(surveys(7, jobs)):
            pf_cad.write(
                survey, as_drawn(survey), Path(folder, "jobs", f"{number}.dxf"), final=True
            )
        room = Survey(survey.pieces[:1])
        pf_cad.write(room, as_drawn(room), Path(folder, "room.dxf"), final=True)
        starts = {
            "import_torch": ("-c", "import torch"),
            "help": ("-m", "pf_cad", "--help"),
            "nothing_to_solve": ("-m", "pf_cad", "arrange", "room.dxf", "-o", "out.dxf"),
            "arrange": ("-m", "pf_cad", "arrange", "jobs/0.dxf", "-o", "out.dxf"),
        }
        figures = {
            name: statistics.median(timed(*words) for _ in range(repeats))
            for name, words in starts.items()
        }
        return figures | {
            f"batch_{n}": timed("-m", "pf_cad", "batch", "jobs", "-o", f"out-{n}", "--jobs", n)
            for n in "12"
        }
