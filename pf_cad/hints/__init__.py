"""Hints: what a surveyor knows about the answer, and the layers on which it is drawn."""

from functools import lru_cache

__all__ = ["TEXT_LAYER", "hint_layer"]

PIN_LAYER = "PFCAD-PIN"  # a mark on it pins the room that it lies in
JOIN_LAYER = "PFCAD-JOIN"  # a line on it joins two doors
TEXT_LAYER = "PFCAD-HINT"  # a text on it is a hint, written as in a file of hints
HINT_LAYERS = PIN_LAYER, JOIN_LAYER, TEXT_LAYER


@lru_cache(maxsize=4096)
def hint_layer(layer: str) -> str | None:
    """The layer of hints that this layer is, or is nested in; None for any other layer."""
    names = layer.upper().replace(">", " ").split()
    return next((name for name in HINT_LAYERS if name in names), None)
