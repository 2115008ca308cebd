"""The tokeniser, the network and the shipped weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import pf_cad
from flats import codes, flat, misfit, scatter
from pf_cad import Pose, Survey
from pf_cad.assemble import Clues, Layout, Puzzle, Scorer, ScoreWeights
from pf_cad.geometry import fit_rigid, polygon
from pf_cad.geometry.packed import facing_openings, shapes_of
from pf_cad_plugins.common.tensors import load_tensors, save_tensors
from pf_cad_plugins.solvers.diffusion import proposals
from pf_cad_plugins.solvers.diffusion.clues import blank_clues
from pf_cad_plugins.solvers.diffusion.inputs import Inputs
from pf_cad_plugins.solvers.diffusion.reranker import GraphReranker
from pf_cad_plugins.solvers.diffusion.scores import SHIPPED_RERANKER, load_reranker
from pf_cad_plugins.solvers.diffusion.tokeniser import WALL_AHEAD, WALL_BEHIND, WIDTH, tokenise
from pf_cad_plugins.solvers.diffusion.weights import SHIPPED, WEIGHTS_VERSION, load_weights
from pf_cad_training.data.corpus import generate_corpus
from pf_cad_training.tasks.denoiser.batches import make_batch
from pf_cad_training.tasks.denoiser.loss import training_loss


def tokens_of(pieces):
    return tokenise(shapes_of(pieces), np.array([len(pieces)]))


def inputs_of(shapes, counts):
    return Inputs.of(tokenise(shapes, counts), clues=blank_clues(shapes, counts))


def test_a_door_token_knows_its_width_and_the_wall_on_either_side():
    door = tokens_of(flat()[3:4]).lengths[0, 0]
    assert door[[WIDTH, WALL_BEHIND, WALL_AHEAD]] == pytest.approx([0.65, 1.115, 0.765])


def test_tokens_do_not_tell_where_a_room_was_drawn():
    true, loose = tokens_of(flat()), tokens_of(scatter(flat(), origin=(5e5, 5.7e6)))
    assert np.allclose(true.lengths, loose.lengths, atol=1e-5)
    assert np.allclose(true.traits, loose.traits, atol=1e-5)


def test_the_network_sees_neither_the_drawn_angle_nor_any_order():
    network = load_weights(SHIPPED["room"])
    noisy = torch.randn(1, 5, 4, generator=torch.manual_seed(0))

    def predict(pieces, poses):
        inputs = inputs_of(shapes_of(pieces), np.array([len(pieces)]))
        held = torch.zeros(1, 5, dtype=torch.bool)
        return network(inputs, poses, held, torch.tensor([0.6]))[-1].poses

    def quarter_back(poses):
        return torch.cat([poses[..., :2], poses[..., 3:], -poses[..., 2:3]], -1)

    turned = [piece.moved(pf_cad.Pose(9, 9, np.pi / 2)) for piece in flat()]
    shuffled = [
        replace(p, outline=p.outline[1:] + p.outline[:1], openings=p.openings[::-1])
        for p in turned[::-1]
    ]
    expected = quarter_back(predict(flat(), noisy)).flip(1)
    assert torch.allclose(predict(shuffled, quarter_back(noisy).flip(1)), expected, atol=2e-3)


def test_padding_changes_no_prediction():
    network = load_weights(SHIPPED["room"])
    corpus = generate_corpus("padding", 6)
    shortest = corpus.token_counts.argmin()
    results = []
    for chosen in ([shortest], [shortest, corpus.token_counts.argmax()]):
        part = corpus.select(np.array(chosen))
        inputs = inputs_of(part.shapes, part.piece_counts)
        poses = torch.ones(len(chosen), part.piece_counts.max(), 4)
        prediction = network(inputs, poses, poses[..., 0] < 0, torch.ones(len(chosen)) / 2)[-1]
        results.append(prediction.poses[0, : part.piece_counts[0]])
    assert torch.allclose(*results, atol=2e-3)


def test_the_shipped_model_alone_pairs_the_doors_and_places_the_rooms():
    survey = Survey(scatter(flat()))
    proposed = proposals.propose(
        load_weights(SHIPPED["room"]), Puzzle.of(survey), np.random.default_rng(0), 4, 6
    )
    facing = facing_openings(shapes_of(flat()))
    assert np.array_equal(
        proposed.beliefs.mates.argmax(1), np.where(facing < 0, np.arange(len(facing)), facing)
    )
    for stage, tolerance in (("sample", 0.8), ("snap", 0.02)):
        arrangement = pf_cad.arrange(survey, stop_after=stage)
        assert misfit(arrangement.placed(survey), flat()) < tolerance
        assert arrangement.status == "review"


def test_the_shipped_model_knows_which_walls_face_each_other():
    puzzle = Puzzle.of(Survey(scatter(flat())))
    network = load_weights(SHIPPED["room"])
    odds = proposals.propose(network, puzzle, np.random.default_rng(0), 4, 1).beliefs.walls
    hall_west, living_east, both_ends_level = 3, 5, 3
    assert np.unravel_index(odds[living_east].argmax(), odds.shape[1:]) == (
        hall_west,
        both_ends_level,
    )
    assert np.allclose(odds, odds.transpose(1, 0, 2)[..., [0, 2, 1, 3]], atol=1e-4)


def test_the_reranker_scores_a_layout_the_same_wherever_it_lies_and_in_any_batch():
    puzzle = Puzzle.of(Survey(flat()))
    reranker = GraphReranker(load_reranker(SHIPPED_RERANKER), puzzle)
    scorer = Scorer(puzzle, ScoreWeights.load(), reranker=reranker)
    true = Layout(puzzle.headings, puzzle.centres, np.zeros(5, int), 0.12)
    moved = true._replace(turns=true.turns * 1j, shifts=true.shifts * 1j + 30)
    wrong = true._replace(shifts=true.shifts - 2j * (np.arange(5) == 3))
    first, second, third = (each.score for each in scorer.candidates([true, moved, wrong]))
    assert first == pytest.approx(second, abs=1e-2) and first > third + 5
    assert scorer.candidates([wrong])[0].score == pytest.approx(third, abs=1e-3)
    assert reranker.rooms(scorer.evidence(wrong)).argmin() == 3


def test_a_plan_too_large_for_the_model_is_searched_and_says_so(monkeypatch):
    monkeypatch.setattr(proposals, "MOST_TOKENS", 10)
    survey = Survey(scatter(flat()))
    arrangement = pf_cad.arrange(survey)
    assert (
        "model-skipped" in codes(arrangement) and misfit(arrangement.placed(survey), flat()) < 0.01
    )


def test_bf16_gives_nearly_the_same_loss_and_finite_gradients():
    network = load_weights(SHIPPED["room"])
    batch = make_batch(generate_corpus("bf16", 8), np.random.default_rng(0))
    with torch.autocast("cpu", torch.bfloat16):
        loss = training_loss(network, batch)
    loss.backward()
    assert loss.item() == pytest.approx(training_loss(network, batch).item(), rel=0.05)
    assert all(p.grad.isfinite().all() for p in network.parameters() if p.grad is not None)


def test_the_shipped_weights_are_small_and_newer_ones_are_refused(tmp_path):
    assert SHIPPED["room"].stat().st_size < 15e6
    tensors, header = load_tensors(SHIPPED["room"], "weights", WEIGHTS_VERSION)
    save_tensors(
        tmp_path / "future.safetensors", tensors, {**header, "version": WEIGHTS_VERSION + 1}
    )
    with pytest.raises(pf_cad.InputError, match="newer pfcad"):
        load_weights(tmp_path / "future.safetensors")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_solves_and_trains(pfcad, tmp_path):
    survey = Survey(scatter(flat()))
    assert misfit(pf_cad.arrange(survey, device="cuda").placed(survey), flat()) < 0.01
    assert (
        pfcad(
            "train", "--preset", "tiny", "--steps", 10, "-o", tmp_path, "--device", "cuda"
        ).exit_code
        == 0
    )


def doorless_sketch():
    """The flat without openings, pulled apart, as a puzzle."""
    rooms = (replace(p, openings=()).moved(Pose(*polygon(p).centroid.coords[0])) for p in flat())
    return Puzzle.of(Survey(tuple(rooms)))


def test_the_shipped_model_follows_a_sketch_unless_it_is_ignored():
    network, puzzle = load_weights(SHIPPED["room"]), doorless_sketch()
    true = Puzzle.of(Survey(flat())).centres

    def error(clues):
        rng = np.random.default_rng(0)
        (layout,) = proposals.propose(network, puzzle, rng, 1, 4, clues).layouts
        turn, shift = fit_rigid(layout.shifts, true)
        return abs(layout.shifts * turn + shift - true).mean()

    assert error(Clues(puzzle)) < 0.5
    assert error(Clues(puzzle, ignored=("headings", "places"))) == error(None)


def test_inpainting_keeps_the_held_rooms_and_places_the_other():
    puzzle = Puzzle.of(Survey(flat()))
    true = Layout(puzzle.headings * 1j, puzzle.centres * 1j + 7, np.zeros(5, int), 0.12)
    network, rng = load_weights(SHIPPED["room"]), np.random.default_rng(0)
    start = true.only(np.arange(5) != 3)
    for layout in proposals.propose(network, puzzle, rng, 2, 3, start=start).layouts:
        errors = abs(layout.shifts - true.shifts)
        assert np.delete(errors, 3).max() < 1e-4 and errors[3] < 0.5


def test_the_shipped_model_knows_where_a_door_with_one_side_leads():
    hall, *rest = flat()
    puzzle = Puzzle.of(Survey((replace(hall, openings=hall.openings[:3]), *rest)))
    true = Layout(puzzle.headings, puzzle.centres, np.zeros(5, int), 0.12)
    network, rng = load_weights(SHIPPED["room"]), np.random.default_rng(0)
    through = proposals.propose(network, puzzle, rng, 1, 1, start=true).beliefs.through
    front_door, bedroom_door, hall_east = 0, 8, 1
    assert through[bedroom_door].argmax() == hall_east and through[bedroom_door].max() > 0
    assert through[front_door].max() < 0
