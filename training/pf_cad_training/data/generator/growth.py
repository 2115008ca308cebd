"""Flats that grow outwards from a living room and its passages, and so have ragged outlines."""

from random import Random
from typing import cast

import shapely

from pf_cad_training.data.generator.layout import Box, Room, area, contact
from pf_cad_training.data.generator.style import Style

FURTHER_ROOMS = {"bedroom": 10, "bathroom": 2.5, "office": 1.5, "storage": 0.7, "other": 0.7}
SIDES = {  # the usual width and length, in metres
    "bedroom": (3.05, 3.8),
    "kitchen": (1.85, 2.9),
    "bathroom": (1.65, 2.1),
    "office": (2.6, 3.2),
    "storage": (1.3, 1.8),
    "other": (2.0, 2.8),
}
TRIALS = 110  # places that are compared for each room
DOORWAY = 1.05  # metres of wall, on centre lines


def grow(style: Style, rng: Random) -> list[Room]:
    """The rooms of a flat. The first is the hub, a living room that every other adjoins."""
    kinds = ["bedroom", "bathroom", "kitchen"]
    kinds += rng.choices(list(FURTHER_ROOMS), list(FURTHER_ROOMS.values()), k=style.room_count)
    kinds = kinds[: min(max(style.room_count - 1, 3), 7)]
    while True:
        hub = _hub(style, rng)
        living = shapely.union_all([shapely.box(*box) for box in hub]).simplify(1e-5)
        if living.interiors:
            continue
        for _ in range(3):
            order = sorted(kinds, key=lambda kind: rng.gauss(-SIDES[kind][0], 1.5))
            cells = _surround(hub, order, style, rng)
            boxes = hub + [box for _, box in cells]
            # A passage is there to lead somewhere, though one may lead to the front door.
            idle = sum(_covered(part, boxes) < 0.7 for part in hub[1:])
            if len(cells) > 1 and idle <= (1 if rng.random() < 0.8 else 0):
                return [Room("living", living), *(Room(k, shapely.box(*box)) for k, box in cells)]


def _surround(hub: list[Box], kinds: list[str], style: Style, rng: Random) -> list[tuple[str, Box]]:
    """Rooms of these types round the hub, each at the best of many random places."""
    cells: list[tuple[str, Box]] = []
    tidiness = rng.uniform(1.2, 4)
    for kind in kinds:
        boxes = hub + [box for _, box in cells]
        trials = (_random_box(kind, boxes, style, rng) for _ in range(TRIALS))
        rated = [
            (tidiness * _placement_score(kind, box, hub, boxes) + rng.gauss(0, 1), box)
            for box in trials
            if any(contact(box, part) >= DOORWAY for part in hub) and _is_clear(box, boxes)
        ]
        if rated:
            cells.append((kind, max(rated)[1]))
    for number in rng.sample(range(len(cells)), len(cells)):
        kind, box = cells[number]
        others = hub + [other for _, other in cells if other != box]
        cells[number] = kind, _widened(box, others, rng)
    return cells


def _widened(box: Box, others: list[Box], rng: Random) -> Box:
    """The box, widened at random to close narrow gaps and to line up with other walls."""
    for side in rng.sample(range(4), 4):
        outwards = 1 if side > 1 else -1
        lines = {other[end] for other in others for end in (side % 2, side % 2 + 2)}
        for line in sorted(line for line in lines if 0 < (line - box[side]) * outwards < 1.1):
            wider = cast(Box, (*box[:side], line, *box[side + 1 :]))
            closes = any(contact(wider, other) > 0 == contact(box, other) for other in others)
            if _is_clear(wider, others) and rng.random() < (0.85 if closes else 0.15):
                box = wider
                break
    return box


def _hub(style: Style, rng: Random) -> list[Box]:
    """A sitting room, and passages and nooks that open off it or off each other."""
    width = rng.uniform(3.2, 5)
    length = rng.uniform(4.6, 9) * style.roominess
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
        begin = rng.choice([low, high - across, *[middle] * (3 if passage else 1)])
        start = rng.choice([host[axis] - depth, host[axis + 2]])
        if axis and host == boxes[0]:
            start = host[3]
        outwards, sideways = (start, start + depth), (begin, begin + across)
        box = _box(sideways, outwards) if axis else _box(outwards, sideways)
        if _is_clear(box, boxes):
            boxes.append(box)
    return boxes


def _random_box(kind: str, boxes: list[Box], style: Style, rng: Random) -> Box:
    """A room with one corner on a corner that is there, and far walls that tend to line up."""
    sizes = [
        side * rng.lognormvariate(0, 0.14) * style.roominess**0.5 + style.partition
        for side in SIDES[kind]
    ]
    # Most rooms have their window in a short wall, to the north or the south.
    sizes = sizes if rng.random() < 0.7 else sizes[::-1]
    host, spans = rng.choice(boxes), []
    for axis, size in enumerate(sizes):
        start = host[axis + rng.choice([0, 2])]
        end = start + rng.choice([size, -size])
        lines = (box[side] for box in boxes for side in (axis, axis + 2))
        gap, line = min((abs(line - end), line) for line in lines)
        if gap < 0.3 or (gap < 0.18 * size and rng.random() < 0.7):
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


def _placement_score(kind: str, box: Box, hub: list[Box], boxes: list[Box]) -> float:
    """How well a room lies: close to the passages, and out of the sitting room's south light."""
    served = sum(min(contact(box, part), 2) for part in hub[1:])
    shading = box[3] <= hub[0][1] and contact(box, hub[0]) > 0
    left, bottom, right, top = (
        choose(each[side] for each in boxes) for side, choose in enumerate((min, min, max, max))
    )
    wider, taller = max(left - box[0], box[2] - right, 0), max(bottom - box[1], box[3] - top, 0)
    jutting = (wider * (top - bottom) + taller * (right - left + wider)) / area(box)
    buried = kind == "bedroom" and box[1] > bottom + 1.5 and box[3] < top - 1.5
    neighbours = sum(contact(box, other) > 0.8 for other in boxes[len(hub) :])
    snugness = (7 if kind == "bathroom" else 4) * _covered(box, boxes) + 0.9 * neighbours
    return snugness + 0.6 * served - 2.5 * shading - 0.6 * jutting - 0.5 * buried
