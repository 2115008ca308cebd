"""What the names of layers and rooms mean."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

PIN_LAYER, JOIN_LAYER = "PFCAD-PIN", "PFCAD-JOIN"


@cache
def _patterns(table: str) -> dict[str, re.Pattern[str]]:
    text = Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8")
    return {
        meaning: re.compile("|".join(w if len(w) > 4 else rf"\b{w}(e?[sn]?)\b" for w in words))
        for meaning, words in tomllib.loads(text)[table].items()
    }


def _meaning(table: str, name: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode()
    words = re.sub(r"[^a-z]+", " ", plain)
    return next((key for key, pattern in _patterns(table).items() if pattern.search(words)), None)


@lru_cache(maxsize=4096)
def layer_role(layer: str) -> str | None:
    """A key of the vocabulary's [layers], or "hint"."""
    if layer.upper() in (PIN_LAYER, JOIN_LAYER):
        return "hint"
    own_name = re.split(r"\$\d+\$|\|", layer)[-1]  # without the prefix of an external reference
    return _meaning("layers", own_name)


def room_type(name: str) -> str | None:
    return _meaning("rooms", name)
