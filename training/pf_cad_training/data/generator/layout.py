"""Rectangular rooms on wall centre lines: a home as a slicing floor plan, or an office floor."""

import math
from dataclasses import dataclass
from random import Random

import shapely

from pf_cad_training.data.generator.style import Style, log_uniform

Box = tuple[float, float, float, float]  # left, bottom, right, top
Programme = list[tuple[str, float]]  # room types and areas

AREAS = {  # the least and the most, in square metres
    "living": (13, 34),
    "bedroom": (7.5, 17),
    "kitchen": (5, 17),
    "bathroom": (2.2, 7.5),
    "toilet": (1.3, 3),
    "hall": (3, 12),
    "storage": (1.5, 6.5),
    "closet": (1, 3.5),
    "laundry": (2.2, 8),
    "office": (6, 13),
    "dining": (7, 15),
    "stair": (2.5, 7),
    "garage": (14, 32),
    "other": (2, 14),
}
FURTHER_ROOMS = {  # relative frequencies, after the rooms that nearly every home has
    "bedroom": 9,
    "bathroom": 3,
    "toilet": 1.5,
    "hall": 1.5,
    "storage": 2.5,
    "closet": 1,
    "laundry": 1.5,
    "office": 0.8,
    "dining": 0.8,
    "stair": 0.4,
    "garage": 0.2,
    "other": 3,
}
NEEDS_DAYLIGHT = {"living", "bedroom", "kitchen", "office", "dining", "garage"}
CIRCULATION = {"hall", "corridor"}
NARROW_COST, DARK_COST, REMOTE_COST = 30, 2, 0.7  # for each such room, in choosing a slicing


@dataclass
class Room:
    """A room on wall centre lines, whose shape changes as the plan is generated."""

    type: str
    shape: shapely.Polygon


def lay_out(style: Style, rng: Random) -> list[Room]:
    """Rooms that tile a footprint. The first is the hub, from which most others are entered."""
    cells = _office(style, rng) if style.plan == "office" else _home(style, rng)
    return [Room(kind, shapely.box(*(round(side, 3) for side in box))) for kind, box in cells]


def _home(style: Style, rng: Random) -> list[tuple[str, Box]]:
    kinds = ["living"] if style.living_is_hub else ["hall", "living"]
    kinds += [kind for kind in ("bathroom", "kitchen", "bedroom") if rng.random() < 0.85]
    kinds += rng.choices(list(FURTHER_ROOMS), list(FURTHER_ROOMS.values()), k=style.room_count)
    programme = [
        (kind, log_uniform(rng, *AREAS[kind]) * style.roominess + 4 * style.partition)
        for kind in kinds[: style.room_count]
    ]
    total = sum(size for _, size in programme)
    width = math.sqrt(total * log_uniform(rng, 1, 2.4))
    footprint = (0, 0, _snap(width, style.module), _snap(total / width, style.module))
    trials = [_slice(programme, footprint, style.module, ([], []), rng) for _ in range(20)]
    best = min(trials, key=lambda cells: _layout_cost(cells, footprint))
    return sorted(best, key=lambda cell: (cell[0] != kinds[0], -area(cell[1])))


def _slice(
    programme: Programme,
    box: Box,
    module: float,
    lines: tuple[list[float], list[float]],
    rng: Random,
) -> list[tuple[str, Box]]:
    """The programme's rooms in a box, by recursive bisection.

    `lines` holds the earlier cuts along each axis, which a cut near one of them tends to continue.
    """
    if len(programme) == 1:
        return [(programme[0][0], box)]
    # Small rooms gather, as wet rooms do, and so avoid becoming slivers beside large ones.
    rooms = sorted(programme, key=lambda room: math.log(room[1]) + rng.gauss(0, 1.2))
    total = sum(area for _, area in rooms)
    wanted, count, share = rng.uniform(0.25, 0.6) * total, 1, rooms[0][1]
    while count < len(rooms) - 1 and share + rooms[count][1] / 2 < wanted:
        share += rooms[count][1]
        count += 1
    parts = [rooms[:count], rooms[count:]]
    if rng.random() < 0.5:
        parts, share = parts[::-1], total - share
    axis = int((box[3] - box[1]) * math.exp(rng.gauss(0, 0.35)) > box[2] - box[0])
    low, high = box[axis], box[axis + 2]
    cut = _snap(low + (high - low) * share / total, module)
    near = [line for line in lines[axis] if abs(line - cut) < 0.4]
    if near and (abs(near[0] - cut) < 0.2 or rng.random() < 0.7):
        cut = near[0]
    lines[axis].append(cut)
    left, bottom, right, top = box
    if axis:
        halves = (left, bottom, right, cut), (left, cut, right, top)
    else:
        halves = (left, bottom, cut, top), (cut, bottom, right, top)
    first = _slice(parts[0], halves[0], module, lines, rng)
    return first + _slice(parts[1], halves[1], module, lines, rng)


def _layout_cost(cells: list[tuple[str, Box]], footprint: Box) -> float:
    """A penalty for rooms that are narrow, long, without daylight or away from every hub."""
    cost = 0.0
    halls = [box for kind, box in cells if kind in CIRCULATION]
    hubs = halls or [box for kind, box in cells if kind == "living"]
    for kind, box in cells:
        narrow, long = sorted((box[2] - box[0], box[3] - box[1]))
        if narrow < 0.9:
            cost += NARROW_COST
        cost += max(0, long / max(narrow, 0.1) - (4 if kind in CIRCULATION else 1.7)) * 1.5
        dark = all(side != outer for side, outer in zip(box, footprint, strict=True))
        if dark and kind in NEEDS_DAYLIGHT:
            cost += DARK_COST
        if all(contact(box, hub) < 0.9 for hub in hubs):
            cost += REMOTE_COST
    return cost


def contact(first: Box, second: Box) -> float:
    """The length of wall that two boxes share, if they do not overlap."""
    across = min(first[2], second[2]) - max(first[0], second[0])
    up = min(first[3], second[3]) - max(first[1], second[1])
    return max(across, up) if min(across, up) >= 0 else 0


def _office(style: Style, rng: Random) -> list[tuple[str, Box]]:
    """Rows of rooms along a corridor, in bays that repeat."""
    size = rng.choice([1, 1, 1.8])  # classrooms are larger than offices
    bay, corridor = size * rng.uniform(2.4, 4.5), rng.uniform(1.3, 3)
    sides = rng.choice([1, 2, 2, 2])
    length = bay * 1.25 * style.room_count / sides / (1 + 3 * style.suites)
    kinds = {"office": 6, "other": 4, "bathroom": 1.5, "storage": 1, "stair": 0.7, "hall": 0.5}
    split = length * rng.choice([1, rng.uniform(0.3, 0.7)])
    cells: list[tuple[str, Box]] = [("corridor", (0, 0, split, corridor))]
    if split < length:
        cells.append(("corridor", (split, 0, length, corridor)))
    for side in range(sides):
        depth, left = size**0.5 * rng.uniform(3.2, 7.5), 0.0
        bottom, top = (-depth, 0.0) if side else (corridor, corridor + depth)
        while left < length:
            right = left + bay * rng.choice([1, 1, 2, rng.uniform(0.55, 2.4)])
            right = length if right > length - 1.5 else right
            kind = rng.choices(list(kinds), list(kinds.values()))[0]
            box = left, bottom, right, top
            cells += _suite(box, style, rng) if rng.random() < style.suites else [(kind, box)]
            left = right
    return cells


def _suite(box: Box, style: Style, rng: Random) -> list[tuple[str, Box]]:
    """A bay as a few rooms, such as an office with its lobby and stores, or a core of toilets."""
    count = min(rng.randint(2, 6), 1 + int(area(box) / 7))
    kinds = rng.choices(["hall", "office", "other", "storage", "toilet"], k=count)
    programme = [(kind, log_uniform(rng, *AREAS[kind])) for kind in kinds]
    return sliced(programme, box, style, rng) or [("other", box)]


def sliced(programme: Programme, box: Box, style: Style, rng: Random) -> list[tuple[str, Box]]:
    """The best of a few slicings of a box, or nothing if each has a room that is too narrow."""
    trials = [_slice(programme, box, style.module, ([], []), rng) for _ in range(5)]
    best = min(trials, key=lambda cells: _layout_cost(cells, box))
    return best if _layout_cost(best, box) < NARROW_COST else []


def _snap(value: float, module: float) -> float:
    return round(round(value / module) * module, 3)


def area(box: Box) -> float:
    """A box's area."""
    return (box[2] - box[0]) * (box[3] - box[1])
