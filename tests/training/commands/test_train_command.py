"""`pfcad train`, for the denoiser."""

import json
import subprocess
import sys
import time

import torch

from flats import drawing, flat, saved
from pf_cad_plugins.common.tensors import load_tensors
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED
from pf_cad_training.engine.checkpoints import CHECKPOINT_VERSION
from shards import puzzle

TINY = "train", "--preset", "tiny", "--device", "cpu"


def checkpoint(folder):
    return load_tensors(folder / "checkpoint.safetensors", "checkpoint", CHECKPOINT_VERSION)


def assert_same_run(folder, other):
    (tensors, header), (other_tensors, other_header) = checkpoint(folder), checkpoint(other)
    assert header["step"] == other_header["step"] and tensors.keys() == other_tensors.keys()
    assert all(torch.equal(tensors[name], other_tensors[name]) for name in tensors)


def test_a_killed_run_resumes_exactly(python, tmp_path):
    def command(name):
        return "-m", "pf_cad", *TINY, "--steps", "30", "--save-every", "0", "-o", tmp_path / name

    assert python(*command("whole")).returncode == 0
    with subprocess.Popen([sys.executable, *command("killed")], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not (tmp_path / "killed" / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        run.kill()
    assert checkpoint(tmp_path / "killed")[1]["step"] < 30
    assert python(*command("killed")).returncode == 0
    assert_same_run(tmp_path / "whole", tmp_path / "killed")


def test_two_processes_train_together_and_resume_exactly(python, tmp_path):
    launch = "-m", "torch.distributed.run", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"
    launch += "--local-addr=127.0.0.1", "--nproc-per-node=2", "-m", "pf_cad", *TINY, "--steps", 15
    assert python(*launch, "-o", tmp_path / "whole").returncode == 0
    first = python(*launch, "-o", tmp_path / "parts", "--minutes", 1e-6)
    assert first.stdout.count("5 of 15 steps; run the same command again") == 1
    assert python(*launch, "-o", tmp_path / "parts").returncode == 0
    assert_same_run(tmp_path / "whole", tmp_path / "parts")
    assert checkpoint(tmp_path / "whole")[1]["settings"]["processes"] == 2


def test_training_needs_neither_numba_nor_ezdxf(python, tmp_path):
    blocked = "import sys; sys.modules.update(numba=None, ezdxf=None)\n"
    blocked += "from pf_cad.cli import main; main()"
    assert python("-c", blocked, *TINY, "--steps", 2, "-o", tmp_path).returncode == 0


def test_weights_from_own_plans_arrange_and_evaluate(pfcad, plan, out, tmp_path):
    own = saved(drawing(flat()), tmp_path / "own.dxf")
    run = tmp_path / "run"
    result = pfcad(*TINY, "--steps", 20, "--generated", 0, "--plans", own, "-o", run)
    assert result.exit_code == 0 and "of openings paired right" in result.output
    assert json.loads((run / "validation.jsonl").read_text())["step"] == 20
    weights = "--weights", run / "weights.safetensors"
    assert pfcad("arrange", plan, "-o", out, *weights).exit_code in (0, 3)

    def raw_error(*options):
        result = pfcad("evaluate", own, "--stop-after", "sample", "--json", *options)
        return json.loads(result.stdout)["mpe_px"]

    assert raw_error(*weights) > 2 * raw_error()

    again = tmp_path / "again"
    pfcad(*TINY, "--steps", 1, "--generated", 8, "--start-from", SHIPPED["room"], "-o", again)
    assert raw_error("--weights", again / "weights.safetensors") < raw_error(*weights) / 2

    changed = pfcad(*TINY, "--generated", 0, "--plans", own, "--seed", 1, "-o", run)
    assert changed.exit_code == 1 and "was started with seed = 0" in changed.output
    mistaken = pfcad("arrange", plan, "-o", out, "--weights", run / "checkpoint.safetensors")
    assert mistaken.exit_code == 1 and "is a checkpoint" in mistaken.output


def test_fragment_weights_are_learned_from_generated_and_own_puzzles(pfcad, tmp_path):
    own = tmp_path / "own.jsonl"
    own.write_text(json.dumps({"pieces": [{"outline": piece.outline} for piece in puzzle()]}))
    words = "--family", "voronoi", "--steps", 10, "--generated", 20, "--plans", own, "-o", tmp_path
    assert pfcad(*TINY, *words).exit_code == 0
    weights = "--weights", tmp_path / "weights.safetensors"
    assert json.loads(pfcad("evaluate", own, *weights, "--json").stdout)["solved"] == 1
    assert "holds fragments, where rooms are wanted" in pfcad(*TINY, "--plans", own).output
