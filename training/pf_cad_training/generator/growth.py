"""Flats that grow outwards from a living room and its passages, and so have ragged outlines."""

import math
from random import Random

import shapely

from pf_cad_training.generator.layout import AREAS, Box, Room, contact
from pf_cad_training.generator.style import Style, log_uniform

FURTHER_ROOMS = {"bedroom": 10, "bathroom": 2.5, "office": 1.5, "storage": 0.7, "other": 0.7}
TRIALS = 70  # places that are compared for each room
DOORWAY = 1.05  # metres of wall, on centre lines


def grow(style: Style, rng: Random) -> list[Room]:
    """The first room is the hub, which every other adjoins."""
    kinds = ["bedroom", "bathroom", "kitchen"]
    kinds += rng.choices(list(FURTHER_ROOMS), list(FURTHER_ROOMS.values()), k=style.room_count)
    kinds = kinds[: min(max(style.room_count - 1, 3), 7)]
    while True:
        hub = _hub(style, rng)
        living = shapely.union_all([shapely.box(*box) for box in hub]).simplify(1e-5)
        for _ in range(0 if living.interiors else 3):
            cells = _surround(hub, rng.sample(kinds, len(kinds)), style, rng)
            boxes = hub + [box for _, box in cells]
            # A passage is there to lead somewhere, though one may lead to the front door.
            idle = sum(_covered(part, boxes) < 0.7 for part in hub[1:])
            if len(cells) > 1 and idle <= (rng.random() < 0.8):
                return [Room("living", living), *(Room(k, shapely.box(*box)) for k, box in cells)]


def _surround(hub: list[Box], kinds: list[str], style: Style, rng: Random) -> list[tuple[str, Box]]:
    cells: list[tuple[str, Box]] = []
    tidiness = rng.uniform(1, 3)
    for kind in kinds:
        boxes = hub + [box for _, box in cells]
        trials = (_trial(kind, boxes, style, rng) for _ in range(TRIALS))
        rated = [
            (tidiness * _merit(kind, box, hub, boxes) + rng.gauss(0, 1), box)
            for box in trials
            if any(contact(box, part) >= DOORWAY for part in hub) and _is_clear(box, boxes)
        ]
        if rated:
            cells.append((kind, max(rated)[1]))
    return cells


def _hub(style: Style, rng: Random) -> list[Box]:
    """A sitting room, and passages and nooks that open off it or off each other."""
    width, length = rng.uniform(3.2, 5), rng.uniform(4.6, 9) * style.roominess
    boxes: list[Box] = [(0, 0, round(width, 2), round(length, 2))]
    for _ in range(rng.choice([1, 2, 2, 3, 3, 4, 4, 5])):
        host = boxes[0] if rng.random() < 0.75 else rng.choice(boxes)
        axis = int(rng.random() < 0.25)
        passage = rng.random() < 0.6
        across = rng.uniform(1.0, 1.45) + style.partition if passage else rng.uniform(1.6, 3.6)
        depth = rng.uniform(0.9, 4) if passage else rng.uniform(0.5, 2.8)
        low, high = host[1 - axis], host[3 - axis]
        if high - low < across + 0.3:
            continue
        middle = low + (high - low - across) * rng.betavariate(3, 3)
        begin = rng.choice([low, high - across, middle, *[middle] * 2 * passage])
        start = rng.choice([host[axis] - depth, host[axis + 2]])
        if axis and host == boxes[0]:
            start = host[3]
        spans = [(start, start + depth), (begin, begin + across)][:: -1 if axis else 1]
        box = _box(*spans)
        if _is_clear(box, boxes):
            boxes.append(box)
    return boxes


def _trial(kind: str, boxes: list[Box], style: Style, rng: Random) -> Box:
    """A room with one corner on a corner that is there, and far walls that tend to line up."""
    area = log_uniform(rng, *AREAS[kind]) * style.roominess + 8 * style.partition
    area *= {"kitchen": 0.7, "bathroom": 1.1}.get(kind, 1)
    width = math.sqrt(area) * math.exp(rng.gauss(0, 0.16 if kind == "bedroom" else 0.22))
    host, spans = rng.choice(boxes), []
    for axis, size in enumerate((width, area / width)):
        start = host[axis + rng.choice([0, 2])]
        end = start + rng.choice([size, -size])
        lines = (box[side] for box in boxes for side in (axis, axis + 2))
        miss, line = min((abs(line - end), line) for line in lines)
        if miss < 0.3 or (miss < 0.22 * size and rng.random() < 0.7):
            end = line
        spans.append((min(start, end), max(start, end)))
    return _box(*spans)


def _box(across: tuple[float, float], up: tuple[float, float]) -> Box:
    return round(across[0], 2), round(up[0], 2), round(across[1], 2), round(up[1], 2)


def _is_clear(box: Box, boxes: list[Box]) -> bool:
    """Whether it neither overlaps another box nor leaves a slit beside one."""
    for other in boxes:
        across = min(box[2], other[2]) - max(box[0], other[0])
        up = min(box[3], other[3]) - max(box[1], other[1])
        if max(across, up) > 0 and min(across, up) > -0.6 and min(across, up) != 0:
            return False
    return True


def _covered(box: Box, boxes: list[Box]) -> float:
    """The share of its outline that it has in common with the others."""
    shared = sum(contact(box, other) for other in boxes if other != box)
    return shared / (box[2] - box[0] + box[3] - box[1]) / 2


def _merit(kind: str, box: Box, hub: list[Box], boxes: list[Box]) -> float:
    """Rooms huddle round the passages, and leave the sitting room its light from the south."""
    served = sum(min(contact(box, part), 2) for part in hub[1:])
    shading = box[3] <= hub[0][1] and contact(box, hub[0]) > 0
    left, bottom, right, top = (
        choose(each[side] for each in boxes) for side, choose in enumerate((min, min, max, max))
    )
    jutting = max(left - box[0], box[2] - right, 0) + max(bottom - box[1], box[3] - top, 0)
    buried = kind == "bedroom" and box[1] > bottom + 1.5 and box[3] < top - 1.5
    return 5 * _covered(box, boxes) + 0.6 * served - 2 * shading - 0.15 * jutting - 0.5 * buried
