"""Generated sheets, the network that learns from them, and the fit of a reading's confidence."""

import json

import numpy as np
import pytest
import torch

from pf_cad.recognise.segmentation.network import FORMAT, VERSION, encode, region_chances
from pf_cad.recognise.segmentation.raster import REGIONS
from pf_cad.weights import read_arrays
from pf_cad_training.data.sheets import generate_sheet
from pf_cad_training.tasks.reading.calibration import Trial, figures, fit_confidence, read_generated
from pf_cad_training.tasks.reading.crops import Example, crop_of
from pf_cad_training.tasks.reading.network import Segmenter


@pytest.mark.parametrize("seed", "abcd")
def test_a_sheet_depends_only_on_its_seed_and_shows_floor_beside_walls(seed):
    sheet = generate_sheet(seed)
    assert sheet.drawing == generate_sheet(seed).drawing and sheet.rooms
    example, rng = Example.of(sheet), np.random.default_rng(0)
    regions = {each for _ in range(4) for each in np.unique(crop_of(example, 96, rng).regions)}
    assert {REGIONS.index("floor"), REGIONS.index("wall")} <= regions


def test_the_network_in_numpy_is_the_one_that_was_trained():
    torch.manual_seed(0)
    crop = crop_of(Example.of(generate_sheet("a")), 64, np.random.default_rng(0))
    inputs = [
        torch.from_numpy(each)
        for each in (crop.image[None], crop.corners.astype(int), crop.shares, crop.features)
    ]
    network = Segmenter()
    with torch.no_grad():
        for _ in range(20):  # so that there is some normalisation to fold in
            network(*inputs)
        wanted = network.eval()(*inputs)[0][0].softmax(-1).numpy()
    weights = {name: array.T.astype("f4") for name, array in network.arrays().items()}
    assert region_chances(weights, encode(weights, crop.image)) == pytest.approx(wanted, abs=0.005)


def test_the_preset_writes_weights_that_the_product_reads(pfcad, tmp_path, monkeypatch):
    monkeypatch.setattr("pf_cad_training.tasks.reading.training.VALIDATION_SHEETS", 2)
    assert pfcad("train", "--preset", "reading", "--steps", 2, "-o", tmp_path).exit_code == 0
    arrays, header = read_arrays(tmp_path / "weights.safetensors", FORMAT, VERSION, "")
    assert "regions.weight" in arrays and int(header["step"]) == 2
    assert "door" in json.loads((tmp_path / "validation.jsonl").read_text())


def test_the_reader_finds_most_rooms_of_generated_sheets():
    trials = [read_generated(f"test/{number}") for number in range(6)]
    assert sum(trial.missed for trial in trials) < 0.3 * sum(trial.true for trial in trials)


def test_confidence_falls_with_a_true_sign_and_never_rises_with_a_false_one():
    rng = np.random.default_rng(0)
    signs = rng.random((400, 2))
    trials = [
        Trial("named", {"true": true, "false": false}, 5, int(rng.random() < true - false / 3), 0)
        for true, false in signs.tolist()
    ]
    weights = fit_confidence(trials)
    assert weights["true"] < -2 and weights["false"] == 0
    low = figures(trials, weights)["confidence from 0"]
    assert low["right"] == pytest.approx(low["expected"], rel=0.3)
