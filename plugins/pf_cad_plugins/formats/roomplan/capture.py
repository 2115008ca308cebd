"""The items of a RoomPlan capture: their places in plan, and the storeys that they are on.

A capture's y is up, so a plan's (x, y) is its (x, -z).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pf_cad.recognise.known import finite, storeys_by_height

Fields = dict[str, Any]  # an object of the JSON

ITEM_LISTS = ("walls", "floors", "objects", "sections", "doors", "openings", "windows")
IN_PLAN = np.array([1, 0, -1j])  # a point (x, y, z) times this is its complex point in plan
CURVE_POINTS = 13
MIN_WALLS = 3  # fewer on a level of their own are bulkheads
BELOW_FLOOR = 0.3  # metres by which the middle of something may lie under its floor


def to_plan(item: Fields, points: Any) -> np.ndarray:
    """Points in an item's own frame, as complex points in plan. Its transform lists columns."""
    matrix = finite(item["transform"]).reshape(4, 4)
    return (finite(points) @ matrix[:3, :3] + matrix[3, :3]) @ IN_PLAN


def ends_of(surface: Fields) -> np.ndarray:
    """The two ends of a wall, door or window, in plan."""
    return to_plan(surface, np.outer([-0.5, 0.5], [surface["dimensions"][0], 0, 0]))


def middle_height(item: Fields) -> float:
    """The elevation of the middle of a surface, an object or a section."""
    return float(finite(item["center"][1] if "center" in item else item["transform"][13]))


def bottom_of(surface: Fields) -> float:
    """The elevation of a surface's lower edge."""
    return middle_height(surface) - float(finite(surface["dimensions"][1])) / 2


def footprint(item: Fields) -> np.ndarray:
    """The closed rectangle that an object covers in plan."""
    corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (-1, 0, -1)]) / 2
    return to_plan(item, corners * item["dimensions"])


def wall_line(surface: Fields) -> np.ndarray:
    """The points of a wall in plan: its two ends, or a flattened arc."""
    if not (curve := surface.get("curve")):
        return ends_of(surface)
    angles = np.linspace(_radians(curve["startAngle"]), _radians(curve["endAngle"]), CURVE_POINTS)
    arcs = curve["radius"] * np.exp(np.outer([1j, -1j], angles))
    if curve.get("center"):
        # Apple does not say which way the angles run, but the arc must pass the surface's origin.
        arcs += complex(*curve["center"])
        arc = arcs[abs(arcs).mean(1).argmin()]
    else:  # before iOS 17; the arc must then span the surface
        chord = arcs[0, -1] - arcs[0, 0]
        width = surface["dimensions"][0] * (1 if chord.real > 0 else -1)
        arc = (arcs[0] - arcs[0, [0, -1]].mean()) * width / chord
    return to_plan(surface, np.c_[arc.real, np.zeros(len(arc)), arc.imag])


def _radians(angle: Fields | float) -> float:
    if not isinstance(angle, dict):
        return angle
    return angle["value"] * (1 if angle["unit"]["symbol"] == "rad" else np.pi / 180)


class Level(NamedTuple):
    """What one capture holds on one storey."""

    lists: dict[str, dict[str, Fields]]  # by the keys of LISTS, and then by item of the account
    story: int  # as RoomPlan numbers it
    floor: float  # its elevation


def items_of(capture: Fields, suffix: str) -> dict[str, dict[str, Fields]]:
    """A capture's lists, each by its items' names in the account, which end in `suffix`."""
    return {
        key: {f"{key[:-1]} {n}{suffix}": each for n, each in enumerate(capture.get(key) or (), 1)}
        for key in ITEM_LISTS
    }


def levels_of(capture: Fields, suffix: str) -> Iterator[Level]:
    """A capture split by `story`, and then by the heights of its walls.

    Whatever is on a story without walls is in no level.
    """

    def story_of(item: Fields) -> int:
        return int((item if "story" in item else capture).get("story", 0))

    lists = items_of(capture, suffix)
    for story in sorted(set(map(story_of, capture["walls"]))):
        floors = _floor_heights(
            [bottom_of(wall) for wall in capture["walls"] if story_of(wall) == story]
        )
        levels = [Level({key: {} for key in ITEM_LISTS}, story, floor) for floor in floors]
        for key, own in lists.items():
            for item, each in own.items():
                if story_of(each) == story:
                    below = np.searchsorted(floors[1:], middle_height(each) + BELOW_FLOOR)
                    levels[below].lists[key][item] = each
        yield from (level for level in levels if level.lists["walls"])


def storey_names(levels: Sequence[Level]) -> list[str | None]:
    """The storey of each level, or None for all if they are on one.

    Every capture counts its own floor as story 0, so only a difference says anything.
    """
    ranks = {}  # of each floor by height, within its story
    for story in {level.story for level in levels}:
        floors = [level.floor for level in levels if level.story == story]
        for floor, name in zip(floors, storeys_by_height(floors), strict=True):
            ranks[story, floor] = int(name or 0)
    keys = [(level.story, ranks[level.story, level.floor]) for level in levels]
    ordered = sorted(set(keys))
    if len(ordered) == 1:
        return [None] * len(levels)
    if not any(ranks.values()):
        return [str(story) for story, _ in keys]
    return [str(ordered.index(key)) for key in keys]


def _floor_heights(bottoms: list[float]) -> list[float]:
    """The elevation of each floor on which enough walls stand, lowest first."""
    levels = defaultdict(list)
    for bottom, level in sorted(zip(bottoms, storeys_by_height(bottoms), strict=True)):
        levels[level].append(bottom)
    floors = [float(np.median(own)) for own in levels.values() if len(own) >= MIN_WALLS]
    return floors or [min(bottoms)]
