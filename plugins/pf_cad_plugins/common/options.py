"""Options that more than one built-in plugin takes."""

from pathlib import Path

from pf_cad.errors import PfcadError
from pf_cad.hooks import Option, Options

WALL_HEIGHT = Option(
    "wall_height",
    "The height of a ceiling that was not measured, in metres.",
    float,
    2.5,
    minimum=0.5,
    maximum=30,
    subject="Walls",
)
SCORE = Option(
    "score",
    "A folder from `pfcad fit-score` or `fit-fragments`, in place of the shipped scores.",
    Path,
)
CLUE_NAMES = (
    *("headings", "places", "numbers", "marks", "flats"),
    *("swings", "hinges", "reveals", "heights", "once"),
)
CLUE_OPTIONS = (
    Option("force_clues", f"Take these for true, parted by commas: {', '.join(CLUE_NAMES)}."),
    Option("ignore_clues", "Take these for meaningless, or `all`. By default the job decides."),
)


def clue_choices(options: Options) -> tuple[set[str], set[str]]:
    """The names of the clues that the user forces, and of those that are to be ignored."""
    forced, ignored = (
        set((options[option.name] or "").casefold().replace(",", " ").split())
        for option in CLUE_OPTIONS
    )
    if "all" in ignored:
        ignored = (ignored - {"all"}) | (set(CLUE_NAMES) - forced)
    if unknown := sorted((forced | ignored) - set(CLUE_NAMES)):
        raise PfcadError(f"{unknown[0]} is not a clue; choose from {', '.join(CLUE_NAMES)}")
    if both := sorted(forced & ignored):
        raise PfcadError(f"the clue {both[0]} is both forced and ignored; name it only once")
    return forced, ignored
