"""The network's size, and how it is sampled. Naming these imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 96
    heads: int = 4  # a multiple of 4: one head of each kind
    stages: int = 3  # each sees the poses that the one before predicted
    layers: int = 2  # in each stage
    pair_width: int = 24


STAGES = ("sample", "snap", "search")
SAMPLES, DENOISING_STEPS = 4, 6
