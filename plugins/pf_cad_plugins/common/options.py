"""Options that more than one built-in solver takes."""

from pathlib import Path

from pf_cad.hooks import Option

SCORE = Option(
    "score",
    "A folder from `pfcad fit-score` or `fit-fragments`, in place of the shipped scores.",
    Path,
)
