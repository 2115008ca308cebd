"""The network's size, and how it is sampled. Naming these imports no torch."""

from dataclasses import dataclass

from pf_cad.model import PieceKind


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 96
    heads: int = 4  # a multiple of 4: one head of each kind
    stages: int = 3  # each sees the poses that the one before predicted
    layers: int = 2  # in each stage
    pair_width: int = 24
    kind: PieceKind = "room"  # fragments have no walls, so their network has no wall head


STAGES = ("sample", "snap", "search")
SAMPLES, DENOISING_STEPS = 4, 6
