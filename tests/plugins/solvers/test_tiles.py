"""Pictures in shuffled square tiles."""

import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import pf_cad
from pf_cad import InputError
from pf_cad_plugins.solvers.tiles.methods import _fit_better_turned
from pf_cad_plugins.solvers.tiles.network import SHIPPED, load_networks
from pf_cad_plugins.solvers.tiles.pictures import cut
from pf_cad_plugins.solvers.tiles.tree_search import Game
from pf_cad_training.data.fragments.paint import painting
from pf_cad_training.data.pictures.scenery import scenery
from pf_cad_training.data.tiles import as_jpeg, without_edges
from shards import folder_of_tiles

STROKES = {
    "7": [(8, 9), (20, 9), (13, 24)],
    "2": [(9, 9), (13, 6), (18, 9), (16, 14), (8, 21), (21, 21)],
    "0": [(15, 5), (9, 11), (8, 19), (13, 23), (19, 17), (20, 9), (15, 5)],
}


def digit(name):
    large = Image.new("L", (108, 108))
    ImageDraw.Draw(large).line([(4 * x, 4 * y) for x, y in STROKES[name]], 255, 10, "curve")
    return large.reduce(4)


def shuffled(image, tile, seed=0):
    tiles, rows = cut(np.asarray(image), tile), image.height // tile
    tiles = tiles[np.random.default_rng(seed).permutation(len(tiles))]
    pixels = tiles.reshape(rows, -1, *tiles.shape[1:]).swapaxes(1, 2)
    return Image.fromarray(pixels.reshape(np.shape(image)))


def solved(pfcad, tmp_path, image, tile, *words):
    image.save(tmp_path / "a.png")
    result = pfcad("tiles", tmp_path / "a.png", "--tile", tile, "-o", tmp_path / "out", *words)
    assert result.exit_code in (0, 3), result.output
    record = json.loads((tmp_path / "out" / "a.json").read_text())
    return Image.open(tmp_path / "out" / "a.png"), record


@pytest.mark.parametrize("method", ["auto", "policy"])
@pytest.mark.parametrize("name", STROKES)
def test_a_digit_is_solved_in_few_swaps(pfcad, tmp_path, name, method):
    given = shuffled(digit(name), 9)
    image, record = solved(pfcad, tmp_path, given, 9, "--method", method, "--animate")
    assert np.array_equal(image, digit(name)) and record["method"] == method.replace("auto", "tree")
    order = list(range(9))
    for one, other in record["swaps"]:
        order[one], order[other] = order[other], order[one]
    assert order == record["permutation"] and len(record["swaps"]) <= 8
    assert np.array_equal(cut(np.asarray(given), 9)[order], cut(np.asarray(image), 9))
    assert Image.open(tmp_path / "out" / "a.gif").n_frames == len(record["swaps"]) + 1


def test_a_large_dark_digit_on_white_is_a_digit_too(pfcad, tmp_path):
    whole = (
        digit("2")
        .resize((162, 162), Image.Resampling.NEAREST)
        .point(lambda value: 255 - value)
        .convert("RGB")
    )
    image, record = solved(pfcad, tmp_path, shuffled(whole, 54), 54)
    assert np.array_equal(image, whole) and record["method"] == "tree"


def test_the_game_stops_at_once_if_nothing_is_to_do_and_cannot_see_the_order():
    tiles = cut(np.asarray(digit("0")), 9)
    order = np.random.default_rng(0).permutation(9)
    whole, mixed = Game(load_networks(SHIPPED), tiles), Game(load_networks(SHIPPED), tiles[order])
    assert whole.play(24)[0] == [] and Game(load_networks(SHIPPED), 0 * tiles).play(24)[0] == []
    assert torch.allclose(whole.predictions.place[0, order], mixed.predictions.place[0], atol=1e-3)


def test_a_picture_of_many_tiles_is_solved_by_its_edges(pfcad, tmp_path):
    whole = painting(np.random.default_rng(0), 336).crop((0, 0, 336, 224))
    image, record = solved(pfcad, tmp_path, shuffled(whole, 28), 28)
    assert np.array_equal(image, whole)
    assert (record["method"], record["status"]) == ("edges", "sure")
    assert solved(pfcad, tmp_path, whole, 28)[1]["swaps"] == []


def test_a_shuffled_picture_that_was_saved_as_jpeg_is_solved(pfcad, tmp_path):
    whole = painting(np.random.default_rng(0), 336).crop((0, 0, 224, 168))
    shuffled(whole, 28).save(tmp_path / "a.jpg", quality=92)
    image, _ = solved(pfcad, tmp_path, Image.open(tmp_path / "a.jpg"), 28)
    assert abs(np.asarray(image, int) - whole).mean() < 6


@pytest.mark.parametrize("damage", ["lost", "blanked", "compressed", "large"])
def test_tiles_whose_edges_say_nothing_are_solved_from_further_in(pfcad, tmp_path, damage):
    tiles = cut(np.asarray(scenery(np.random.default_rng(2), 336)), 28)
    if damage != "compressed":
        tiles = without_edges(tiles, 2)
    if damage == "blanked":
        tiles = np.pad(tiles, ((0, 0), (2, 2), (2, 2), (0, 0)))
    if damage == "large":
        tiles = tiles.repeat(3, 1).repeat(3, 2)
    side, order = tiles.shape[1], np.random.default_rng(0).permutation(144)
    sheet = tiles[order].reshape(12, 12, side, side, 3).swapaxes(1, 2).reshape(12 * side, -1, 3)
    sheet = as_jpeg(sheet, 75) if damage == "compressed" else sheet
    image, record = solved(pfcad, tmp_path, Image.fromarray(sheet), side)
    grid = order[record["permutation"]].reshape(12, 12)
    assert np.mean([np.diff(grid) == 1, np.diff(grid.T) == 12]) > 0.8
    assert record["status"] == "review" or (grid.ravel() == np.arange(144)).all()
    assert np.array_equal(cut(np.asarray(image), side), cut(sheet, side)[record["permutation"]])


def test_parts_that_only_blank_tiles_join_are_not_sure(pfcad, tmp_path):
    whole = digit("2").resize((270, 270), Image.Resampling.NEAREST)
    _, record = solved(pfcad, tmp_path, shuffled(whole, 90), 90, "--method", "edges")
    assert record["status"] == "review"


def test_blank_tiles_are_sure_only_if_their_order_cannot_matter(pfcad, tmp_path):
    pixels = np.array(painting(np.random.default_rng(1), 224))
    y, x = np.mgrid[:224, :224]
    detail = ((np.maximum(abs(x - 111.5), abs(y - 111.5)) - 30) / 15).clip(0, 1)[..., None]
    pixels = np.rint(200 + detail * (pixels - 200.0)).astype(np.uint8)
    assert solved(pfcad, tmp_path, shuffled(Image.fromarray(pixels), 28), 28)[1]["status"] == "sure"
    pixels[95:100, 95:100] = 203  # a faint mark in one of the four, away from its edges
    assert (
        solved(pfcad, tmp_path, shuffled(Image.fromarray(pixels), 28), 28)[1]["status"] == "review"
    )


def test_a_tile_that_was_turned_is_not_sure(pfcad, tmp_path):
    y, x = np.mgrid[:168, :168]
    pixels = np.dstack([x + 40, y + 40, 100 + (x * y) // 300]).astype(np.uint8)
    assert solved(pfcad, tmp_path, shuffled(Image.fromarray(pixels), 28), 28)[1]["status"] == "sure"
    laid = cut(pixels, 28).reshape(6, 6, 28, 28, 3).copy()
    laid[2, 3] = np.rot90(laid[2, 3]).copy()
    assert np.argwhere(_fit_better_turned(laid)).tolist() == [[2, 3]]
    turned = Image.fromarray(laid.swapaxes(1, 2).reshape(pixels.shape))
    assert solved(pfcad, tmp_path, shuffled(turned, 28), 28)[1]["status"] == "review"


def test_a_missing_tile_is_not_sure(pfcad, tmp_path):
    _, folder = folder_of_tiles(tmp_path, 3, 7)
    (folder / "0.png").unlink()
    assert pfcad("arrange", folder, "-o", tmp_path / "whole.png").exit_code == 3


def test_pictures_that_are_passed_over_are_named(pfcad, tmp_path):
    (folder := tmp_path / "in" / "more").mkdir(parents=True)
    given, words = shuffled(digit("7"), 9), ("--tile", 9, "-o", tmp_path / "out")
    given.save(tmp_path / "in" / "a.png")
    (tmp_path / "in" / "._a.png").write_text("what macOS leaves")
    assert pfcad("tiles", tmp_path / "in", *words).exit_code == 0
    given.save(folder / "b.png")
    given.save(tmp_path / "in" / "c.tif", save_all=True, append_images=[given])
    (tmp_path / "in" / "d.HEIC").write_text("")
    result = pfcad("tiles", tmp_path / "in", *words)
    doubts = [line for line in result.stdout.splitlines() if line.startswith("review: ")]
    assert result.exit_code == 3 and len(doubts) == 3
    assert all(name in "".join(doubts) for name in ("b.png", "page 2 of c.tif", "d.HEIC"))


def test_noise_is_not_sure(pfcad, tmp_path):
    noise = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(80, 80, 3), dtype=np.uint8)
    )
    assert solved(pfcad, tmp_path, noise, 16)[1]["status"] == "review"


def test_a_folder_of_tiles_works_through_arrange(pfcad, tmp_path):
    picture, folder = folder_of_tiles(tmp_path, 4, 6)
    result = pfcad("arrange", folder, "-o", tmp_path / "whole.png")
    assert result.exit_code == 0 and "4 x 6 tiles, solved by edges" in result.output
    whole = Image.open(tmp_path / "whole.png").convert("RGB")
    assert np.array_equal(whole, picture)
    (folder / "0.png").unlink()
    with pytest.raises(InputError, match="23 tiles fill no usual picture"):
        pf_cad.arrange(pf_cad.read(folder))


@pytest.mark.parametrize(
    ("size", "words", "cause"),
    [
        ((28, 28), ("--tile", 9), "use --tile 2, 4, 7, 14"),
        ((29, 28), ("--tile", 7), "no size does"),
        ((400, 400), ("--tile", 2), "the limit is 3500"),
        ((40, 20), ("--tile", 10, "--method", "tree"), "is not 3 x 3 tiles"),
    ],
)
def test_a_wrong_size_gets_one_line(pfcad, tmp_path, size, words, cause):
    Image.new("L", size).save(tmp_path / "a.png")
    result = pfcad("tiles", tmp_path / "a.png", "-o", tmp_path / "out", *words)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1


def test_an_input_is_never_overwritten(pfcad, tmp_path):
    digit("7").save(tmp_path / "a.png")
    assert "is an input" in pfcad("tiles", tmp_path, "--tile", 9, "-o", tmp_path, "--force").stderr


def test_training_on_digits_learns_them_and_resumes_exactly(pfcad, tmp_path, monkeypatch):
    monkeypatch.setattr("pf_cad_training.tasks.tiles.BATCH", 32)
    digits = np.stack([np.pad(digit(name), (0, 1)) for name in STROKES] * 10)
    np.savez(tmp_path / "a.npz", x_train=digits, x_test=digits[:3])
    words = "train", "--preset", "tiles", "--pictures", tmp_path / "a.npz", "--steps", 60, "-o"
    assert "not finished" in pfcad(*words, tmp_path / "parts", "--minutes", 1e-6).output
    for folder in ("parts", "whole"):
        assert pfcad(*words, tmp_path / folder).exit_code == 0
    weights = tmp_path / "whole" / "weights.safetensors"
    assert weights.read_bytes() == (tmp_path / "parts" / "weights.safetensors").read_bytes()
    words = (
        "evaluate",
        tmp_path / "a.npz",
        "--family",
        "tiles",
        "--tile",
        9,
        "--json",
        "--weights",
        weights,
    )
    assert json.loads(pfcad(*words, "--count", 1, "--method", "every-order").stdout)["perfect"] == 1


def test_training_on_a_folder_of_pictures(pfcad, tmp_path):
    _, folder = folder_of_tiles(tmp_path, 3, 4)
    words = "--preset", "tiles", "--pictures", folder, "--grid", 2, "--steps", 2
    assert pfcad("train", *words, "-o", tmp_path / "run").exit_code == 0
    config = load_networks(weights := tmp_path / "run" / "weights.safetensors").config
    assert (config.side, config.channels) == (2, 3)
    assert (
        solved(pfcad, tmp_path, Image.open(folder / "0.png"), 20, "--weights", weights)[1]["method"]
        == "tree"
    )
