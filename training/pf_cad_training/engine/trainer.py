"""The one optimisation loop, which every network in pfcad is trained by.

A `Task` says what is learned. A `Run` says where the work is kept, on which devices it is done and
for how long. `train` puts the two together.
"""

import json
import math
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from pf_cad.files import make_folder
from pf_cad_plugins.solvers.diffusion.device import CPU, mixed_precision
from pf_cad_training.engine.checkpoints import TrainState, read_checkpoint
from pf_cad_training.engine.distributed import ProcessGroup
from pf_cad_training.engine.optimisers import Schedule

WEIGHTS, LOG = "weights.safetensors", "validation.jsonl"  # in a run's folder
VALIDATION_STEPS = 1000  # between validations
CLOCK_STEPS = 5  # between looks at the clock, each of which makes the processes wait

Batch = TypeVar("Batch")
Record = dict[str, Any]  # a line of the log: the step, the minutes so far, and any figures


@dataclass(frozen=True, kw_only=True)
class Task(Generic[Batch]):
    """A network, with all that decides how it is optimised.

    A run resumes exactly if each batch, and any noise in its loss, depends only on the step.
    """

    name: str  # of its checkpoint file, and on the progress bar
    network: nn.Module  # on the run's device
    steps: int
    batches: Callable[[range], Iterable[Batch]]  # one for each of these steps, on that device
    loss: Callable[[Any, Batch], Tensor]  # of the network and a batch
    optimisers: list[torch.optim.Optimizer]
    schedule: Schedule
    max_gradient_norm: float | None = 1.0
    averaged: bool = True  # whether the result is a moving average of the weights
    bf16_on_cpu: bool = False  # it pays only for wide layers; on a GPU, every task uses bf16
    validate: Callable[[Any], Record] | None = None  # figures of the result so far, for the log
    export: Callable[[Any, Record], None] | None = None  # writes the result at each checkpoint


class OutOfTime(Exception):
    """The run's time is up. Its state is saved, and the same command goes on from there."""

    def __init__(self, step: int = 0) -> None:
        super().__init__(step)
        self.step = step


@dataclass(frozen=True)
class Run:
    """Where and for how long tasks are trained. By default: on the CPU, to the end, unsaved."""

    folder: Path | None = None  # for checkpoints and the log
    settings: dict[str, Any] = field(default_factory=dict)  # which a checkpoint must share
    group: ProcessGroup = field(default_factory=lambda: ProcessGroup(CPU))
    deadline: float = math.inf  # by `time.monotonic`
    save_seconds: float = 60  # between checkpoints
    compiled: bool = False  # whether to use `torch.compile`
    on_progress: Callable[[str, int, int], None] = lambda name, done, total: None
    on_loss: Callable[[float], None] = lambda loss: None
    on_validation: Callable[[Record], None] = lambda record: None

    def path(self, name: str) -> Path:
        """The path of a file in the run's folder, which is made if need be."""
        if self.folder is None:
            raise ValueError("this run has no folder")
        make_folder(self.folder)
        return self.folder / name

    def checkpoint_path(self, task_name: str) -> Path:
        """The file that holds the state of a task."""
        return self.path(f"{task_name}.safetensors")

    def is_out_of_time(self) -> bool:
        """Whether the deadline has passed, by the leader's clock. Every process must ask."""
        return self.group.broadcast(time.monotonic() > self.deadline)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Treat denormal floats as zero for a while. Sharp attention makes many, and they stall a CPU.

    The earlier mode is put back, since flushing can crash SciPy's KDTree.
    """
    was_flushing = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def has_bf16() -> bool:
    """Whether the processor has instructions for bf16."""
    return torch.cpu._is_avx512_bf16_supported()


def cpu_bf16() -> torch.autocast:
    """Autocast to bf16 if the processor has instructions for it, which nearly halves a step."""
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bf16())


def seeded_batches(
    seed: int, name: str, draw: Callable[[], Batch]
) -> Callable[[range], Iterator[Batch]]:
    """`Task.batches` for a task that draws with torch's generator, which is seeded at each step."""

    def batches(steps: range) -> Iterator[Batch]:
        for step in steps:
            torch.manual_seed(zlib.crc32(f"{seed}/{name}/{step}".encode()))
            yield draw()

    return batches


@flushing_denormals()
def train(task: Task[Batch], run: Run | None = None) -> int:
    """Train a task to its end, from its checkpoint if it has one, and return the steps taken.

    The task's network is left with the resulting weights, in evaluation mode. If the run's deadline
    comes first, a checkpoint is saved and `OutOfTime` is raised.
    """
    run = run or Run()
    state = TrainState(task.network.train(), task.optimisers, task.averaged)
    _resume(task, run, state)
    network = torch.compile(task.network, dynamic=True) if run.compiled else task.network
    saved_at = time.monotonic()

    for batch in task.batches(range(state.step, task.steps)):
        with cpu_bf16() if task.bf16_on_cpu else mixed_precision(run.group.device):
            loss = task.loss(network, batch)
        _take_step(task, run.group, state, loss)
        if state.step % CLOCK_STEPS or state.step == task.steps:
            continue
        run.on_loss(loss.item())
        run.on_progress(task.name, state.step, task.steps)
        if run.is_out_of_time():
            break
        validation_is_due = state.step % VALIDATION_STEPS == 0
        if validation_is_due or time.monotonic() - saved_at > run.save_seconds:
            _save(task, run, state, validate=validation_is_due)
            saved_at = time.monotonic()

    _save(task, run, state, validate=True)
    run.on_progress(task.name, state.step, task.steps)
    if state.step < task.steps:
        raise OutOfTime(state.step)
    task.network.eval().load_state_dict(state.result.state_dict())
    return state.step


def _take_step(task: Task[Batch], group: ProcessGroup, state: TrainState, loss: Tensor) -> None:
    loss.backward()
    group.average_gradients(state.parameters)
    if task.max_gradient_norm is not None:
        nn.utils.clip_grad_norm_(state.parameters, task.max_gradient_norm)
    options = task.schedule(state.step, task.steps)
    for optimiser in task.optimisers:
        for parameter_group in optimiser.param_groups:
            parameter_group.update(options)
        optimiser.step()
        optimiser.zero_grad()
    state.count_step()


def _resume(task: Task[Batch], run: Run, state: TrainState) -> None:
    """Restore the task's checkpoint, if there is one. Only the leader's disk need hold it."""
    checkpoint = None
    if run.folder is not None and run.group.is_leader:
        checkpoint = read_checkpoint(run.checkpoint_path(task.name), run.settings)
    if checkpoint := run.group.broadcast(checkpoint):
        state.restore(checkpoint)


def _save(task: Task[Batch], run: Run, state: TrainState, validate: bool) -> None:
    """Write the checkpoint, the task's own files and, with `validate`, a line of the log."""
    if run.folder is None or not run.group.is_leader:
        return
    record: Record = {"step": state.step, "minutes": round(state.seconds / 60, 1)}
    state.save(run.checkpoint_path(task.name), run.settings)
    if task.export:
        task.export(state.result, record)
    if validate and task.validate:
        record |= task.validate(state.result)
        with run.path(LOG).open("a", encoding="utf-8") as log:
            log.write(json.dumps(record) + "\n")
        run.on_validation(record)
