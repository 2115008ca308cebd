"""The size of the paper's network, and the switches for its ablations. This imports no torch."""

from dataclasses import dataclass

from pf_cad.model import PieceKind

STEPS = 1000  # of diffusion
MATCHED_BELOW = 500  # the match loss counts at the steps below this

SWITCHES = {
    "no-piece-attention": "leave out the attention inside each piece",
    "no-global-attention": "leave out the attention across pieces",
    "no-match-loss": "leave out the match loss",
    "match-all-corners": "for rooms, match corners as well as doors",
    "no-room-types": "hide the rooms' types",
    "noisy-room-types": "give each room a random type",
    "no-doors": "hide the doors",
    "compact": "one node for each piece, not for each corner",
    "clean-pose": "predict the clean pose, not the noise",
    "transvector": "the baseline: predict poses at once, without diffusion",
    "pictorial": "add an auto-encoder's 128 features of each piece's picture",
}


@dataclass(frozen=True)
class PaperConfig:
    """The design of the paper's network. Weights files store these fields by name."""

    width: int = 256
    heads: int = 4
    blocks: int = 6
    kind: PieceKind = "room"
    switches: tuple[str, ...] = ()
    encoder_steps: int = 2000  # of pretraining, for the pictorial model

    def has(self, switch: str) -> bool:
        """Whether one of the `SWITCHES` is on."""
        return switch in self.switches
