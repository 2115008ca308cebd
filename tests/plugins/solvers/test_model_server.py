"""One process that runs the model for all the workers of a batch, here on the CPU."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import pf_cad
from flats import codes, drawing, flat, saved, scatter, twins
from pf_cad import PfcadError, Survey
from pf_cad.assemble import Puzzle
from pf_cad_plugins.solvers import diffusion
from pf_cad_plugins.solvers.diffusion import batching, device, proposals, server
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, load_weights
from pf_cad_training.data.generator import generate_plan


@pytest.fixture(scope="module")
def variables():
    with server.serving(["cpu"]) as found:
        yield found


@pytest.fixture
def requests(monkeypatch):
    made, network = [], load_weights(SHIPPED["room"])

    def noted(network, given):
        made.extend(given)
        return batching.denoise(network, given)

    monkeypatch.setattr(proposals, "denoise", noted)
    for number in range(4):
        puzzle = Puzzle.of(Survey(scatter(generate_plan(f"served/{number}"))))
        proposals.propose(network, puzzle, np.random.default_rng(0), 2, 1 + number // 3)
    return made


def assert_alike(found, wanted):
    for samples, others in zip(found, wanted, strict=True):
        for one, other in zip(samples, others, strict=True):
            for own, its in zip(one, other, strict=True):
                assert np.allclose(own.clip(-20), its.clip(-20), atol=0.02)


def test_plans_of_unlike_sizes_share_a_pass_and_come_out_as_alone(requests):
    network = load_weights(SHIPPED["room"])
    assert len({each.tokens for each in requests}) > 2
    assert [len(rows) for rows in batching._passes(requests, 10**9)] == [6, 2]
    alone = [batching.denoise(network, [each])[0] for each in requests]
    assert_alike(batching.denoise(network, requests), alone)


def test_a_server_answers_many_workers_at_once(variables, requests, monkeypatch):
    monkeypatch.setenv(server.ADDRESSES, variables[server.ADDRESSES])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(server.Served.find(SHIPPED["room"], "room").denoise, requests))
    assert_alike(found, batching.denoise(load_weights(SHIPPED["room"]), requests))


def test_a_bad_request_fails_alone(variables, requests, monkeypatch):
    monkeypatch.setenv(server.ADDRESSES, variables[server.ADDRESSES])
    served = server.Served.find(SHIPPED["room"], "room")
    with pytest.raises(device.ServerError):
        served.denoise(requests[0]._replace(held=np.zeros(99, bool)))
    assert len(served.denoise(requests[0])) == 2


def test_the_cpu_takes_over_from_a_server_that_has_stopped(monkeypatch, tmp_path):
    survey = Survey(scatter(flat()))
    expected = pf_cad.arrange(survey)
    monkeypatch.setenv(server.ADDRESSES, str(tmp_path / "gone"))
    found = pf_cad.arrange(survey)
    assert found.placements == expected.placements and "cpu-fallback" in codes(found)
    with pytest.raises(PfcadError, match="server has stopped"):
        pf_cad.arrange(survey, device="cpu")


def test_a_batch_gives_the_same_plans_through_a_server(pfcad, tmp_path):
    (folder := tmp_path / "in").mkdir()
    paths = [
        saved(drawing(scatter(make())), folder / f"{make.__name__}.dxf") for make in (flat, twins)
    ]
    words = "batch", folder, "-o", tmp_path / "out", "--jobs", 2, "--model-server", "always"
    assert pfcad(*words).exit_code == 3
    for path in paths:
        report = json.loads((tmp_path / "out" / f"{path.stem}.json").read_text())
        alone = pf_cad.arrange(pf_cad.read(path))
        assert report["confidence"] == pytest.approx(alone.confidence, abs=0.01)
        assert "cpu-fallback" not in {note["code"] for note in report["notes"]}


def test_each_card_gets_a_server_and_a_cpu_gets_none(monkeypatch):
    options = {"device": "auto", "model_server": "auto"}
    monkeypatch.setattr(server, "serving", lambda devices: devices)
    monkeypatch.setattr(diffusion.shutil, "which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with diffusion._for_batch(options) as found:
        assert found == {}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert diffusion._for_batch(options) == ["cuda:0", "cuda:1"]
    assert diffusion._for_batch(options | {"device": "cuda:1"}) == ["cuda:1"]
