"""Parting captures into storeys, by their `story` and by the heights of their walls."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pf_cad.recognise.levels import storeys_by_height
from pf_cad_plugins.formats.roomplan.surfaces import Fields, foot_of, middle_height

LISTS = ("walls", "floors", "objects", "sections", "doors", "openings", "windows")
FEWEST_WALLS = 3  # fewer on a level of their own are bulkheads
BELOW_FLOOR = 0.3  # metres


class Part(NamedTuple):
    """What one capture holds on one storey."""

    lists: dict[str, dict[str, Fields]]  # by the keys of LISTS, and then by item of the account
    story: int
    floor: float


def listed(capture: Fields, whose: str) -> dict[str, dict[str, Fields]]:
    return {
        key: {f"{key[:-1]} {n}{whose}": each for n, each in enumerate(capture.get(key) or (), 1)}
        for key in LISTS
    }


def parts_of(capture: Fields, whose: str) -> Iterator[Part]:
    """Whatever is on a story without walls is in no part."""

    def story_of(item: Fields) -> int:
        return int((item if "story" in item else capture).get("story", 0))

    lists = listed(capture, whose)
    for story in sorted(set(map(story_of, capture["walls"]))):
        floors = _floors([foot_of(wall) for wall in capture["walls"] if story_of(wall) == story])
        parts = [Part({key: {} for key in LISTS}, story, floor) for floor in floors]
        for key, own in lists.items():
            for item, each in own.items():
                if story_of(each) == story:
                    below = np.searchsorted(floors[1:], middle_height(each) + BELOW_FLOOR)
                    parts[below].lists[key][item] = each
        yield from (part for part in parts if part.lists["walls"])


def storey_names(parts: Sequence[Part]) -> list[str | None]:
    """Every capture counts its own floor as story 0, so only a difference says anything."""
    levels = {}
    for story in {part.story for part in parts}:
        floors = [part.floor for part in parts if part.story == story]
        for floor, level in zip(floors, storeys_by_height(floors), strict=True):
            levels[story, floor] = story, int(level or 0)
    keys = [levels[part.story, part.floor] for part in parts]
    ranked = sorted(set(keys))
    if len(ranked) == 1:
        return [None] * len(parts)
    if not any(level for _, level in keys):
        return [str(story) for story, _ in keys]
    return [str(ranked.index(key)) for key in keys]


def _floors(feet: list[float]) -> list[float]:
    levels = defaultdict(list)
    for foot, level in sorted(zip(feet, storeys_by_height(feet), strict=True)):
        levels[level].append(foot)
    floors = [float(np.median(own)) for own in levels.values() if len(own) >= FEWEST_WALLS]
    return floors or [min(feet)]
