"""Runs that release 0.1.0 left, which every later one must resume. Never write them again."""

import shutil
import tarfile
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from checkout import ROOT
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.fragments.weights import score_models
from pf_cad.assemble.rooms.terms import LATER_TERMS, Term, knots_of
from pf_cad_plugins.solvers.tiles import network as tile_network
from pf_cad_plugins.solvers.tiles.network import load_networks
from pf_cad_training.tasks.denoiser.config import PRESETS
from pf_cad_training.tasks.paper.training import load_paper
from pf_cad_training.tasks.ranking.pipeline import load_pickle

RUNS = ROOT / "tests" / "released" / "training"
# Each network had taken 20 steps. A run that began again would be stopped at its fifth.
ONE_MORE_STEP = "--steps", 21, "--minutes", 1e-6


def largest_change(load, folder, other):
    before, after = (load(each / "weights.safetensors").parameters() for each in (folder, other))
    return max((one - two).abs().max().item() for one, two in zip(before, after, strict=True))


def unpack(name, folder):
    """Returns the content of each file, by its path."""
    with tarfile.open(RUNS / name) as archive:
        members = (each for each in archive if each.isfile())
        files = {folder / each.name: archive.extractfile(each).read() for each in members}
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return files


def test_the_papers_network_resumes(pfcad, tmp_path, monkeypatch):
    network = replace(PRESETS["paper"].network, width=8, blocks=1)
    monkeypatch.setitem(PRESETS, "paper", replace(PRESETS["paper"], network=network))
    shutil.copy(RUNS / "paper" / "checkpoint.safetensors", tmp_path)
    words = "--preset", "paper", "--generated", 8, "--batch-tokens", 60, "--device", "cpu"
    assert "21 of 21 steps" in pfcad("train", *words, *ONE_MORE_STEP, "-o", tmp_path).stdout
    assert 0 < largest_change(load_paper, RUNS / "paper", tmp_path) < 1e-3


def test_each_phase_of_the_tile_networks_resumes(pfcad, tmp_path, monkeypatch):
    small = partial(tile_network.TileConfig, width=16, layers=1, pixels=4)
    monkeypatch.setattr(tile_network, "TileConfig", small)
    np.save(tmp_path / "a.npy", (np.arange(640).reshape(10, 8, 8) * 7 % 256).astype(np.uint8))
    for phase in ("trunk", "heads", "reinforce"):
        shutil.copy(RUNS / "tiles" / f"{phase}.safetensors", tmp_path)
    words = "--preset", "tiles", "--pictures", tmp_path / "a.npy", "--grid", 2, *ONE_MORE_STEP
    assert pfcad("train", *words, "-o", tmp_path).stdout.endswith(": done\n")
    assert 0 < largest_change(load_networks, RUNS / "tiles", tmp_path) < 1e-3


def test_fit_score_gets_the_same_curves_from_the_same_ranking_lists(pfcad, tmp_path):
    files = unpack("fit-score.tar.xz", tmp_path)
    released = (tmp_path / "geometric.json").rename(tmp_path / "released.json")
    assert (
        pfcad("fit-score", "--count", 8, "--trials", 8, "--jobs", 1, "-o", tmp_path).exit_code == 0
    )
    (shard,) = (tmp_path / "contests").iterdir()
    assert shard.read_bytes() == files[shard]
    before, after = map(ScoreWeights.load, (released, tmp_path / "geometric.json"))
    for term in set(Term) - set(LATER_TERMS):
        old, new = (np.array(each.curves["home"])[:, knots_of(term)] for each in (before, after))
        assert new == pytest.approx(old, abs=0.05), term


def test_fit_fragments_reads_pickles_of_classes_that_have_moved(pfcad, tmp_path):
    files = unpack("fit-fragments.tar.xz", tmp_path)
    assert pfcad("fit-fragments", "--count", 1, "--jobs", 1, "-o", tmp_path).exit_code == 0
    assert all(path.read_bytes() == content for path, content in files.items())
    released = load_pickle(tmp_path / "straight-0-pairings-1-fit.pickle")
    pairs = score_models(tmp_path)["straight"].pairs
    assert all(np.array_equal(*layers) for layers in zip(released, pairs, strict=True))
