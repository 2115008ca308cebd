"""What a surveyor knows about the answer: how it is written, read and checked."""

from functools import lru_cache

PIN_LAYER, JOIN_LAYER, TEXT_LAYER = HINT_LAYERS = "PFCAD-PIN", "PFCAD-JOIN", "PFCAD-HINT"


@lru_cache(maxsize=4096)
def hint_layer(layer: str) -> str | None:
    """Which layer of hints this is, or lies inside."""
    names = layer.upper().replace(">", " ").split()
    return next((name for name in HINT_LAYERS if name in names), None)
