"""Fitting the two perceptrons that score fragments: that of pairings, and the judge."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.assemble.fragments.matching import BELIEF_COLUMNS
from pf_cad.assemble.fragments.score import ODDS, SCORE, WEAR
from pf_cad.assemble.fragments.weights import Perceptron
from pf_cad_training.tasks.ranking.fragment_examples import Examples, RankingList

UNAIDED = 0.3  # the share of examples that go without the model's beliefs, as `search` does
WEAR_UNIT = 0.05  # grains
PAIRINGS_A_STEP, CONTESTS_A_STEP = 1024, 16
PAIRING_EPOCHS, CONTEST_EPOCHS = 20, 16


def fit_pairs(examples: Examples) -> Perceptron:
    features, right, weights, wear = map(torch.tensor, examples)

    def loss(network: nn.Module) -> Tensor:
        rows = torch.randint(len(right), (PAIRINGS_A_STEP,))
        given = features[rows]
        given[: round(UNAIDED * len(rows)), -BELIEF_COLUMNS:] = 0
        odds, worn = network(given).T
        surprise = functional.binary_cross_entropy_with_logits(odds, right[rows], weights[rows])
        misses = functional.huber_loss(worn, wear[rows] / WEAR_UNIT, reduction="none")
        return surprise + 0.3 * (misses * right[rows]).mean()

    steps = PAIRING_EPOCHS * len(right) // PAIRINGS_A_STEP + 20
    return _fitted(features, (96, 48), [1, WEAR_UNIT], loss, steps, decay=0.02)


def fit_reranker(contests: Sequence[RankingList]) -> Perceptron:
    """The layouts with most pieces right should win each contest."""
    sizes = np.array([contest.present.shape for contest in contests])
    features = [torch.tensor(contest.features[contest.present]) for contest in contests]

    def loss(network: nn.Module) -> Tensor:
        numbers = torch.randint(len(contests), (CONTESTS_A_STEP,)).tolist()
        present, right = np.zeros((2, len(numbers), *sizes[numbers].max(0)), bool)
        given = np.full(present.shape[:2], -1e4, np.float32)
        for row, number in enumerate(numbers):
            contest, own = contests[number], np.s_[row, : sizes[number, 0], : sizes[number, 1]]
            present[own], right[own], given[own[:2]] = contest.present, contest.right, contest.given
        there, is_right, scores = map(torch.tensor, (present, right, given))
        outputs = torch.zeros(*there.shape, 3)
        outputs[there] = network(torch.cat([features[number] for number in numbers]))
        shares = is_right.sum(2) / torch.tensor(sizes[numbers, 1:])
        wanted = (16 * shares + 3 * (shares == 1) - 1e4 * ~there.any(2)).softmax(1)
        chances = (scores + outputs[..., SCORE].sum(2)).log_softmax(1)
        # A search needs one good layout to win, not all of them.
        ranking = -(chances + (wanted / wanted.amax(1, True) + 1e-4).log()).logsumexp(1).mean()
        ranking += -0.1 * (wanted * chances).sum(1).mean()
        # Confidence is only ever asked of the leaders.
        counted = there * (chances.detach().exp() + 0.02)[..., None]
        odds = functional.binary_cross_entropy_with_logits(
            outputs[..., ODDS], is_right.float(), counted, reduction="sum"
        )
        wear = torch.tensor([contests[number].wear / WEAR_UNIT for number in numbers])
        worn = outputs[..., WEAR].sum(2) / there.sum(2).clamp(min=1)
        misses = functional.huber_loss(worn, wear[:, None].expand_as(worn), reduction="none")
        return ranking + 2 * odds / counted.sum() + (misses * wanted).sum(1).mean()

    steps = CONTEST_EPOCHS * len(contests) // CONTESTS_A_STEP + 20
    return _fitted(torch.cat(features), (64, 32), [1, 1, WEAR_UNIT], loss, steps, decay=0.3)


class _Standardise(nn.Module):
    def __init__(self, samples: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = samples.mean(0), samples.std(0) + 0.1

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


def _fitted(
    samples: Tensor,
    hidden: tuple[int, ...],
    units: list[float],
    loss: Callable[[nn.Module], Tensor],
    steps: int,
    decay: float,
) -> Perceptron:
    torch.manual_seed(0)
    widths = [samples.shape[1], *hidden, len(units)]
    standardise = _Standardise(samples)
    layers = list(map(nn.Linear, widths, widths[1:]))
    nn.init.zeros_(layers[-1].weight)
    network = nn.Sequential(
        standardise, *[part for each in layers for part in (each, nn.ReLU())][:-1]
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps, pct_start=0.1)
    for _ in range(steps):
        loss(network).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    arrays = [torch.cat([layer.weight.T, layer.bias[None]]).detach() for layer in layers]
    arrays[0][:-1] /= standardise.spread[:, None]
    arrays[0][-1] -= standardise.mean @ arrays[0][:-1]
    arrays[-1] *= torch.tensor(units)
    return tuple(array.numpy() for array in arrays)
