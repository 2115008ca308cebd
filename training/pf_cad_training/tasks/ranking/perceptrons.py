"""Training the two perceptrons that score fragments: that of pairings, and the reranker."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pf_cad.assemble.fragments.matching import BELIEF_COLUMNS
from pf_cad.assemble.fragments.score import ODDS, SCORE, WEAR
from pf_cad.assemble.fragments.weights import Perceptron
from pf_cad_training.engine.optimisers import one_cycle
from pf_cad_training.engine.trainer import Batch, Task, train
from pf_cad_training.tasks.ranking.fragment_examples import LabelledPairings, RankingList

WITHOUT_BELIEFS_SHARE = 0.3  # of the examples, since the solver `search` has no diffusion model
WEAR_UNIT = 0.05  # length scales
LEARNING_RATE, MAX_GRADIENT_NORM = 5e-3, 2.0
EXTRA_STEPS = 20  # so that even a few examples are learned
IMPOSSIBLE = -1e4  # a log-probability

PAIRING_WEAR_WEIGHT = 0.3  # of that loss, against 1 for whether a pairing is right
# The log-weight of a candidate as a target: for its share of right pieces, and for having all.
SHARE_RIGHT_LOG_WEIGHT, ALL_RIGHT_LOG_WEIGHT = 16, 3
LISTNET_WEIGHT, PIECE_ODDS_WEIGHT = 0.1, 2  # of those losses, against 1 for the winner's
LEAST_ODDS_WEIGHT = 0.02  # of a candidate that has no chance of winning


class Design(NamedTuple):
    """The shape of a perceptron, and how it is trained."""

    name: str
    hidden_widths: tuple[int, ...]
    output_units: tuple[float, ...]  # by which each output is multiplied once it is trained
    batch_size: int
    epochs: int
    weight_decay: float


PAIRINGS = Design("pairings", (96, 48), (1, WEAR_UNIT), 1024, epochs=20, weight_decay=0.02)
RERANKER = Design("reranker", (64, 32), (1, 1, WEAR_UNIT), 16, epochs=16, weight_decay=0.3)


class PairingBatch(NamedTuple):
    """The fields of `LabelledPairings`, as tensors."""

    features: Tensor
    right: Tensor
    weights: Tensor
    wear: Tensor


class ListBatch(NamedTuple):
    """Ranking lists, padded to (lists, candidates, pieces)."""

    features: Tensor  # (pieces that are present, features)
    present: Tensor
    right: Tensor
    base_scores: Tensor  # (lists, candidates)
    piece_counts: Tensor  # (lists, 1)
    wear: Tensor  # (lists,) in WEAR_UNIT


def train_pairing_perceptron(pairings: LabelledPairings) -> Perceptron:
    """A perceptron that gives a pairing's log-odds of being right, and the wear on its seam."""
    columns = PairingBatch(*map(torch.tensor, pairings))
    count = len(columns.right)

    def draw() -> PairingBatch:
        rows = torch.randint(count, (PAIRINGS.batch_size,))
        batch = PairingBatch(*(column[rows] for column in columns))
        batch.features[: round(WITHOUT_BELIEFS_SHARE * len(rows)), -BELIEF_COLUMNS:] = 0
        return batch

    return _train_perceptron(PAIRINGS, columns.features, count, draw, _pairing_loss)


def _pairing_loss(network: nn.Module, batch: PairingBatch) -> Tensor:
    log_odds, wear = network(batch.features).T
    odds_loss = functional.binary_cross_entropy_with_logits(log_odds, batch.right, batch.weights)
    wear_losses = functional.huber_loss(wear, batch.wear / WEAR_UNIT, reduction="none")
    return odds_loss + PAIRING_WEAR_WEIGHT * (wear_losses * batch.right).mean()


def train_fragment_reranker(lists: Sequence[RankingList]) -> Perceptron:
    """A perceptron under whose scores the layouts with most pieces right win their lists."""
    shapes = np.array([each.present.shape for each in lists])
    features = [torch.tensor(each.features[each.present]) for each in lists]

    def draw() -> ListBatch:
        numbers = torch.randint(len(lists), (RERANKER.batch_size,)).tolist()
        present, right = np.zeros((2, len(numbers), *shapes[numbers].max(0)), bool)
        base_scores = np.full(present.shape[:2], IMPOSSIBLE, np.float32)
        for row, number in enumerate(numbers):
            candidates, pieces = shapes[number]
            present[row, :candidates, :pieces] = lists[number].present
            right[row, :candidates, :pieces] = lists[number].right
            base_scores[row, :candidates] = lists[number].base_scores
        return ListBatch(
            torch.cat([features[number] for number in numbers]),
            torch.tensor(present),
            torch.tensor(right),
            torch.tensor(base_scores),
            piece_counts=torch.tensor(shapes[numbers, 1:]),
            wear=torch.tensor([lists[number].wear / WEAR_UNIT for number in numbers]),
        )

    return _train_perceptron(RERANKER, torch.cat(features), len(lists), draw, _reranker_loss)


def _reranker_loss(network: nn.Module, batch: ListBatch) -> Tensor:
    """A listwise ranking loss, plus losses on each piece's odds of being right and on the wear."""
    present = batch.present
    outputs = torch.zeros(*present.shape, len(RERANKER.output_units))
    outputs[present] = network(batch.features)

    shares = batch.right.sum(2) / batch.piece_counts
    relevance = SHARE_RIGHT_LOG_WEIGHT * shares + ALL_RIGHT_LOG_WEIGHT * (shares == 1)
    targets = (relevance + IMPOSSIBLE * ~present.any(2)).softmax(1)
    log_chances = (batch.base_scores + outputs[..., SCORE].sum(2)).log_softmax(1)
    # A search needs one good layout to win, not all of them as ListNet (Cao et al., 2007) asks.
    log_worths = (targets / targets.amax(1, keepdim=True) + 1e-4).log()
    ranking_loss = -(log_chances + log_worths).logsumexp(1).mean()
    ranking_loss -= LISTNET_WEIGHT * (targets * log_chances).sum(1).mean()

    # Confidence is only ever asked of the leaders.
    weights = present * (log_chances.detach().exp() + LEAST_ODDS_WEIGHT)[..., None]
    odds_loss = functional.binary_cross_entropy_with_logits(
        outputs[..., ODDS], batch.right.float(), weights, reduction="sum"
    )

    wear = outputs[..., WEAR].sum(2) / present.sum(2).clamp(min=1)
    wear_losses = functional.huber_loss(wear, batch.wear[:, None].expand_as(wear), reduction="none")
    wear_loss = (wear_losses * targets).sum(1).mean()
    return ranking_loss + PIECE_ODDS_WEIGHT * odds_loss / weights.sum() + wear_loss


class _Standardise(nn.Module):
    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.mean, self.spread = features.mean(0), features.std(0) + 0.1

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


def _train_perceptron(
    design: Design,
    features: Tensor,
    example_count: int,
    draw: Callable[[], Batch],
    loss: Callable[[nn.Module, Batch], Tensor],
) -> Perceptron:
    """Train on standardised features, and return plain arrays that take the raw features."""
    torch.manual_seed(0)
    widths = [features.shape[1], *design.hidden_widths, len(design.output_units)]
    standardise, layers = _Standardise(features), list(map(nn.Linear, widths, widths[1:]))
    nn.init.zeros_(layers[-1].weight)
    hidden = (part for layer in layers[:-1] for part in (layer, nn.ReLU()))
    network = nn.Sequential(standardise, *hidden, layers[-1])
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=design.weight_decay, fused=True
    )
    train(
        Task(
            name=design.name,
            network=network,
            steps=design.epochs * example_count // design.batch_size + EXTRA_STEPS,
            batches=lambda steps: (draw() for _ in steps),
            loss=loss,
            optimisers=[optimiser],
            schedule=one_cycle(LEARNING_RATE),
            max_gradient_norm=MAX_GRADIENT_NORM,
            averaged=False,
        )
    )
    arrays = [torch.cat([layer.weight.T, layer.bias[None]]).detach() for layer in layers]
    arrays[0][:-1] /= standardise.spread[:, None]
    arrays[0][-1] -= standardise.mean @ arrays[0][:-1]
    arrays[-1] *= torch.tensor(design.output_units)
    return tuple(array.numpy() for array in arrays)
