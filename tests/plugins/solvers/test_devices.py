"""GPUs, as far as they can be imitated on a CPU."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

import pf_cad
from flats import codes, flat, scatter
from pf_cad import PfcadError, Survey
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion import batching, device, proposals, solver
from pf_cad_training.engine import distributed, trainer
from pf_cad_training.tasks.denoiser import stream
from pf_cad_training.tasks.denoiser.config import PRESETS
from pf_cad_training.tasks.denoiser.recipes import recipe_for

TINY = "train", "--preset", "tiny"
# A device that differs from the plain CPU in name only, so that work on it really runs.
CARD = torch.device("cpu", 0)
FAILURES = {
    "old": torch.AcceleratorError("CUDA error: no kernel image is available for execution\nmore"),
    "full": torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB. GPU 0 has"),
    "cublas": RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`"),
}


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(device, "choose_device", lambda name: device.CPU if name == "cpu" else CARD)


def fail_once(monkeypatch, module, name, error, after=0):
    original, calls = getattr(module, name), []

    def failing(*arguments, **keywords):
        calls.append(None)
        if len(calls) == after + 1:
            raise error
        return original(*arguments, **keywords)

    monkeypatch.setattr(module, name, failing)


@pytest.mark.parametrize(
    ("failure", "step"), [("old", "kept_network"), ("full", "sample_rooms"), ("cublas", "conclude")]
)
def test_auto_gives_the_cpus_plan_when_the_card_fails(card, monkeypatch, failure, step):
    survey = Survey(scatter(flat()))
    expected = pf_cad.arrange(survey, device="cpu")
    fail_once(monkeypatch, solver, step, FAILURES[failure])
    found = pf_cad.arrange(survey)
    assert found.placements == expected.placements and found.status == "sure"
    assert codes(found) - codes(expected) == {"cpu-fallback"}


def test_auto_tries_a_card_that_torch_reports(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    tried, notes = [], []

    def work(place):
        tried.append(place.type)
        if place.type == "cuda":
            raise FAILURES["full"]

    device.run_on("auto", work, notes.append)
    assert tried == ["cuda", "cpu"]
    assert [note.message for note in notes] == [
        "the GPU failed (CUDA out of memory), so the CPU took over"
    ]


def test_a_named_card_that_fails_gets_one_line(card, monkeypatch):
    fail_once(monkeypatch, batching, "sample", FAILURES["full"])
    with pytest.raises(PfcadError, match=r"^device cuda failed \(CUDA out of memory\); .*cpu$"):
        pf_cad.arrange(Survey(scatter(flat())), device="cuda")


def test_a_bug_is_not_blamed_on_the_card(card, monkeypatch):
    fail_once(monkeypatch, batching, "sample", RuntimeError("shapes cannot be multiplied"))
    with pytest.raises(PfcadError, match="shapes cannot be multiplied"):
        pf_cad.arrange(Survey(scatter(flat())))


def test_training_goes_on_from_its_checkpoint_when_the_card_fills(
    card, pfcad, monkeypatch, tmp_path
):
    words = *TINY, "--steps", 12, "--save-every", 0, "-o"
    pfcad(*words, tmp_path / "whole", "--device", "cpu")
    fail_once(monkeypatch, trainer, "mixed_precision", FAILURES["full"], after=7)
    result = pfcad(*words, tmp_path / "broken")
    assert result.exit_code == 0 and "so the CPU took over" in result.stderr
    whole, broken = (
        load_tensors(tmp_path / name / trainer.WEIGHTS, "weights", 2)[0]
        for name in ("whole", "broken")
    )
    assert all(torch.equal(whole[name], broken[name]) for name in whole)


def test_torch_compile_is_used_only_if_asked_for_and_fails_in_one_line(
    pfcad, monkeypatch, tmp_path
):
    def no_triton(graph, inputs):
        raise RuntimeError("Cannot find a working triton installation")

    compile_ = torch.compile
    monkeypatch.setattr(torch, "compile", lambda net, **_: compile_(net, backend=no_triton))
    result = pfcad(*TINY, "--steps", 1, "-o", tmp_path, "--compile")
    assert result.exit_code == 1 and result.stderr.endswith("; leave out --compile\n")

    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        "pf_cad_training.tasks.denoiser.training.train_denoiser",
        lambda config, plans, run, _: asked.append((run.group.device.type, run.compiled)) or 1,
    )
    pfcad(*TINY, "-o", tmp_path)
    assert asked == [("cuda", False)]


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "nccl"), (False, "gloo")])
def test_cards_work_together_without_nccl(monkeypatch, has_nccl, backend):
    started = []
    for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr(torch.cuda, "set_device", lambda place: None)
    monkeypatch.setattr(distributed.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(distributed.distributed, "init_process_group", started.append)
    monkeypatch.setattr(distributed.distributed, "destroy_process_group", lambda: None)
    with distributed.join_process_group(torch.device("cuda")) as joined:
        assert (started, joined.device) == ([backend], torch.device("cuda", 1))


@pytest.mark.parametrize("workers", [1, 2])
def test_batches_made_ahead_are_the_same_and_need_no_shared_memory(monkeypatch, tmp_path, workers):
    config = replace(PRESETS["tiny"], generated=12, shard_plans=4, shard_steps=2)
    arguments = (
        config,
        recipe_for(config).batch,
        None,
        tmp_path,
        distributed.ProcessGroup(device.CPU),
    )
    monkeypatch.setattr(stream, "workers_for", lambda group: workers)
    ahead = list(stream.training_batches(*arguments, range(1, 9)))
    monkeypatch.setattr(stream, "workers_for", lambda group: 0)
    for one, other in zip(ahead, stream.training_batches(*arguments, range(1, 9)), strict=True):
        assert torch.equal(one.poses, other.poses) and not one.poses.is_shared()
    assert len(ahead) == 8 and len(list(tmp_path.glob("*.npz"))) == 3


class WithoutFloat64(TorchFunctionMode):
    """As on MPS: only what `cpu()` has fetched may become float64."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        if function is torch.Tensor.cpu or any(hasattr(each, "fetched") for each in arguments):
            if isinstance(result, torch.Tensor):
                result = result.clone()
                result.fetched = True
        elif getattr(result, "dtype", None) in (torch.float64, torch.complex128):
            raise TypeError(f"{function.__name__}: MPS does not support float64")
        return result


def test_sampling_needs_no_float64_on_the_device(monkeypatch):
    draw = proposals.sample_shapes

    def on_mps(*arguments):
        with WithoutFloat64():
            return draw(*arguments)

    monkeypatch.setattr(proposals, "sample_shapes", on_mps)
    assert pf_cad.arrange(Survey(scatter(flat()))).status == "sure"


@pytest.mark.parametrize("preset", ["tiny", "paper"])
def test_training_needs_no_float64_on_the_device(pfcad, tmp_path, preset):
    with WithoutFloat64():
        result = pfcad(
            "train",
            "--preset",
            preset,
            "--steps",
            1,
            "--generated",
            4,
            "--batch-tokens",
            60,
            "-o",
            tmp_path,
        )
    assert result.exit_code == 0 and json.loads((tmp_path / trainer.LOG).read_text())["step"] == 1


def test_training_leaves_the_processors_arithmetic_as_it_was(pfcad, tmp_path):
    pfcad(*TINY, "--steps", 1, "--generated", 4, "-o", tmp_path)
    assert np.nextafter(0.0, 1.0) > 0


def test_loaded_tensors_let_go_of_their_file(tmp_path):
    path = tmp_path / "checkpoint.safetensors"
    save_tensors(path, {"a": torch.ones(4096)}, {"format": "checkpoint", "version": 1})
    tensors, _ = load_tensors(path, "checkpoint", 1)
    with path.open("r+b") as file:  # which a tensor that still mapped it would show
        file.write(bytes(path.stat().st_size))
    assert tensors["a"].sum() == 4096
