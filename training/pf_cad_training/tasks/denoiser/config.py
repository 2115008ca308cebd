"""The settings of a run, its presets, and the kinds of puzzle. This imports no torch."""

from dataclasses import dataclass, field

from pf_cad_plugins.solvers.diffusion.config import NetworkConfig
from pf_cad_training.tasks.paper.config import PaperConfig

# For each, the share of the puzzle within which two edges count as lying together.
PUZZLE_FAMILIES = {"crosscut": 0.04, "voronoi": 0.1, "cracks": 0.04, "frescoes": 0.1}
FAMILIES = ("rooms", "fragments", *PUZZLE_FAMILIES)  # "fragments" mixes every break and damage


@dataclass(frozen=True)
class TrainConfig:
    """Everything that decides the result of a run. Checkpoints store these fields by name."""

    seed: int = 0
    steps: int = 16_000
    batch_tokens: int = 1200  # for each process
    learning_rate: float = 3e-3
    family: str = "rooms"  # of the generated puzzles: one of FAMILIES
    generated: int = 48_000  # plans, made a shard at a time as training goes
    shard_plans: int = 2000  # in each shard
    shard_steps: int = 200  # for each shard, after which their number doubles
    own_share: float = 0.1  # of the samples that come from the user's plans, if there are any
    network: NetworkConfig | PaperConfig = field(default_factory=NetworkConfig)


PRESETS = {
    "laptop": TrainConfig(network=NetworkConfig(clues=True, corner_joints=True)),
    "gpu": TrainConfig(
        steps=24_000,
        batch_tokens=32_000,
        learning_rate=3.5e-3,
        generated=400_000,
        shard_plans=25_000,
        shard_steps=400,
        own_share=0.02,
        network=NetworkConfig(
            width=192, heads=8, stages=4, layers=2, pair_width=32, clues=True, corner_joints=True
        ),
    ),
    "fragments": TrainConfig(
        steps=18_000,
        batch_tokens=800,
        family="fragments",
        generated=40_000,
        shard_plans=4000,
        shard_steps=500,
        network=NetworkConfig(width=64, pair_width=16, kind="fragment"),
    ),
    # The paper gives its batch of 512 and its 24 hours on two GPUs, but not its steps.
    "paper": TrainConfig(
        steps=300_000,
        batch_tokens=21_500,
        learning_rate=5e-4,
        generated=100_000,
        shard_plans=4000,
        shard_steps=100,
        network=PaperConfig(),
    ),
    "tiny": TrainConfig(
        steps=200,
        batch_tokens=500,
        generated=200,
        shard_plans=100,
        shard_steps=20,
        network=NetworkConfig(
            width=32, stages=2, layers=1, pair_width=8, clues=True, corner_joints=True
        ),
    ),
}
