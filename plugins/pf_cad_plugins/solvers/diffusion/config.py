"""The denoiser's size, and how it is sampled. This module imports no torch."""

from dataclasses import dataclass

from pf_cad.model import PieceKind


@dataclass(frozen=True)
class NetworkConfig:
    """The size of a denoiser, and the kind of piece that it arranges."""

    width: int = 96
    heads: int = 4  # a multiple of 4: one head of each kind
    stages: int = 3  # each sees the poses that the one before predicted
    layers: int = 2  # in each stage
    pair_width: int = 24
    kind: PieceKind = "room"  # fragments have no walls, so their network has no wall head
    clues: bool = False  # whether it reads what was recorded of doors, and how rooms were drawn
    # Whether every stage joins rooms by their walls too, and a head finds where lone doors lead.
    corner_joints: bool = False


STAGES = ("sample", "snap", "search")  # of the solver, after any of which it may stop
SAMPLES = 4
DENOISING_STEPS = 6
# A whole sample of a large jigsaw is never right, so only its first step is taken.
LARGEST_SAMPLED_JIGSAW = 20  # pieces
# A search of rooms needs only beliefs, so it takes only the first step, of a share of the samples.
FIRST_STEP_SHARES = {"home": 0.5, "once": 0.5, "doorless": 0.5, "large": 0.25}
RERANKER_SHARE = 0.6  # of the final score; the rest is the curves, which hold the model's beliefs
INPAINTING_DOUBT = 0.25  # a room is inpainted if so large a share of its rivals has it elsewhere
