"""The one optimisation loop, on a task that is small enough to check by eye."""

import ast
import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch import nn

from pf_cad import InputError
from pf_cad_training.engine import trainer
from pf_cad_training.engine.optimisers import (
    constant,
    muon_and_adamw,
    one_cycle,
    warmup_stable_decay,
)
from pf_cad_training.engine.trainer import OutOfTime, Run, Task, seeded_batches, train

POINTS = torch.linspace(-1, 1, 16)[:, None]


def squared_error(network, points):
    return (network(points) - (3 * points).sin()).square().mean()


def sine_task(**changes):
    torch.manual_seed(0)
    layers = nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
    network = nn.Sequential(*layers)
    task = Task(
        name="sine",
        network=network,
        steps=12,
        batches=seeded_batches(0, "sine", lambda: POINTS[torch.randint(16, (8,))]),
        loss=squared_error,
        optimisers=muon_and_adamw(network),
        schedule=warmup_stable_decay(0.02),
    )
    return replace(task, **changes)


def weights_of(task):
    return nn.utils.parameters_to_vector(task.network.parameters())


@pytest.mark.parametrize("averaged", [True, False])
def test_a_tiny_network_overfits_sixteen_points(averaged):
    task = sine_task(steps=300, averaged=averaged)
    before = squared_error(task.network, POINTS)
    assert train(task) == 300 and not task.network.training
    assert squared_error(task.network, POINTS) < 0.01 * before


@pytest.mark.parametrize("averaged", [True, False])
def test_a_run_that_is_out_of_time_resumes_exactly(tmp_path, averaged):
    train(whole := sine_task(averaged=averaged))
    for step in (5, 10):
        with pytest.raises(OutOfTime) as stop:
            train(sine_task(averaged=averaged), Run(tmp_path, deadline=0))
        assert stop.value.step == step
    assert train(resumed := sine_task(averaged=averaged), Run(tmp_path, deadline=0)) == 12
    assert torch.equal(weights_of(whole), weights_of(resumed))


def test_the_result_is_the_moving_average_only_if_one_is_asked_for():
    def result(averaged):
        network = nn.Linear(1, 1, bias=False)
        nn.init.zeros_(network.weight)
        task = sine_task(
            network=network,
            steps=2,
            loss=lambda network, _: -5 * network.weight.sum(),  # which is clipped to a slope of 1
            optimisers=[torch.optim.SGD(network.parameters())],
            schedule=constant(1.0),
            averaged=averaged,
        )
        train(task)
        return network.weight.item()

    assert (result(False), result(True)) == pytest.approx((2, 1 + 10 / 11))


def test_only_the_length_of_a_run_may_change(tmp_path):
    train(sine_task(), Run(tmp_path, {"seed": 0, "steps": 12}))
    assert train(sine_task(steps=14), Run(tmp_path, {"seed": 0, "steps": 14})) == 14
    with pytest.raises(InputError, match="was started with seed = 0, not 1"):
        train(sine_task(), Run(tmp_path, {"seed": 1, "steps": 12}))


def test_validation_is_logged_and_exported_at_intervals_and_at_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "VALIDATION_STEPS", 10)
    exported, shown = [], []
    task = sine_task(
        validate=lambda network: {"error": squared_error(network, POINTS).item()},
        export=lambda network, record: exported.append(record["step"]),
    )
    train(task, Run(tmp_path, on_validation=shown.append))
    assert list(map(json.loads, (tmp_path / trainer.LOG).read_text().splitlines())) == shown
    assert [record["step"] for record in shown] == exported == [10, 12]
    assert shown[-1]["error"] == pytest.approx(squared_error(task.network, POINTS).item())


def test_a_task_inside_another_leaves_denormals_flushed():
    def is_flushing():
        return sys.float_info.min / 2 == 0

    with trainer.flushing_denormals():
        before = is_flushing()  # false on a processor that cannot
        train(sine_task())
        assert is_flushing() == before
    assert not is_flushing()


def test_one_cycle_is_torchs_schedule():
    optimiser = torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
    reference = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, 37, pct_start=0.1)
    for step in range(37):
        options, (expected,) = one_cycle(5e-3)(step, 37), optimiser.param_groups
        assert options["lr"] == pytest.approx(expected["lr"])
        assert options["betas"] == pytest.approx(expected["betas"])
        optimiser.step()
        reference.step()


def test_the_engine_knows_no_task_and_holds_the_only_backward_pass():
    package = Path(trainer.__file__).parents[1]
    sources = {path: path.read_text("utf-8") for path in package.rglob("*.py")}
    assert [path.name for path, text in sources.items() if ".backward(" in text] == ["trainer.py"]
    imported = {
        node.module.split(".")[1]
        for path in (package / "engine").glob("*.py")
        for node in ast.walk(ast.parse(sources[path]))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pf_cad_training.")
    }
    assert imported == {"engine"}
