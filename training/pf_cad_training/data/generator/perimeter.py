"""Homes whose closed rooms stand in rows along the outer walls, round a space that they share.

What the rows leave free is cut into the hall, the living room and the kitchen.
"""

import math
from collections.abc import Mapping
from random import Random
from typing import cast

import shapely

from pf_cad_training.data.generator.layout import AREAS, Box, Programme, Room, contact
from pf_cad_training.data.generator.reshape import borders, usable
from pf_cad_training.data.generator.style import Style, log_uniform

Cell = tuple[str, Box]

SERVICE_ROOMS = {"bathroom": 4, "toilet": 2, "storage": 4, "laundry": 2, "other": 3, "hall": 2}
DEEP_ROOMS = {"bedroom": 12, "office": 1, "kitchen": 1.2, "other": 1.5, "garage": 0.4}
OUTSIDE = {"void": 1, "balcony": 1}  # a corner or a recess that the house leaves out
DEEP_ROW, SHALLOW_ROW = (2.8, 4.5), (1.4, 2.9)  # metres
NARROWEST = 1.05  # of a room or a passage, on centre lines
NARROWEST_BEDROOM, LONGEST_ASPECT = 2.2, 2.7
TRIES = 40  # at one programme


def line_perimeter(style: Style, rng: Random) -> list[Room]:
    """The rooms of a home. The first is the hub, which is most often the hall."""
    while True:
        day_count = min(rng.choice([2, 2, 3, 3, 3, 4, 4]), style.room_count - 1)
        rows = _rows(style.room_count - day_count, style, rng)
        closed = sum(area for _, row in rows for _, area in row)
        shared = (log_uniform(rng, 15, 28) + closed * rng.uniform(0.15, 0.4)) * style.roominess
        for _ in range(TRIES):
            width = math.sqrt((closed + shared) * log_uniform(rng, 1, 2.5))
            size = round(width, 2), round((closed + shared) / width, 2)
            cells: list[Cell] = []
            for depth, row in rows:
                cells, size = _reflected(cells, size, rng)
                cells += _lay_row(row, depth, cells, size, style, rng)
            if not _are_well_shaped(cells, closed):
                continue
            taken = shapely.union_all([shapely.box(*box) for _, box in cells])
            common = usable(shapely.box(0, 0, *size).difference(taken))
            rooms = [Room(kind, shapely.box(*box)) for kind, box in cells if kind != "void"]
            if common and rooms and _is_livable(common, rooms, cells):
                return [*_day_rooms(common, day_count, rooms, size, rng), *rooms]


def _rows(count: int, style: Style, rng: Random) -> list[tuple[float, Programme]]:
    """So many closed rooms in rows, each with its depth. Wet rooms gather in a row of their own."""

    def draw(kinds: Mapping[str, float]) -> str:
        return rng.choices(list(kinds), list(kinds.values()))[0]

    rows: list[Programme] = [[] for _ in range(1 + (count > 1) + (count > rng.randint(3, 9)))]
    kinds = [
        "bathroom",
        *(draw(DEEP_ROOMS if rng.random() < 0.5 else SERVICE_ROOMS) for _ in range(count - 1)),
    ]
    kinds += [draw(OUTSIDE) for _ in range(rng.choice([0, 0, 0, 1, 1, 2]) * (count > 2))]
    for kind in kinds:
        least, most = {"hall": (1.8, 5), "other": (2, 10)}.get(kind) or AREAS.get(kind, (3, 14))
        area = log_uniform(rng, least, most) * style.roominess + 4 * style.partition
        usual = rows[0] if area < 7 else rng.choice(rows[1:] or rows)
        (usual if rng.random() < 0.7 else rng.choice(rows)).append((kind, area))
    rng.shuffle(rows)
    return [
        (rng.uniform(*DEEP_ROW if max(area for _, area in row) > 7.5 else SHALLOW_ROW), row)
        for row in rows
        if row
    ]


def _reflected(
    cells: list[Cell], size: tuple[float, float], rng: Random
) -> tuple[list[Cell], tuple[float, float]]:
    """The plan under a random symmetry of the square, so that any corner may be the origin."""
    for _ in range(2):
        if rng.random() < 0.5:
            cells = [(k, _box(size[0] - b[2], b[1], size[0] - b[0], b[3])) for k, b in cells]
        cells, size = [(k, (b[1], b[0], b[3], b[2])) for k, b in cells], (size[1], size[0])
    if rng.random() < 0.5:
        return [(k, (b[1], b[0], b[3], b[2])) for k, b in cells], (size[1], size[0])
    return cells, size


def _lay_row(
    row: Programme,
    depth: float,
    cells: list[Cell],
    size: tuple[float, float],
    style: Style,
    rng: Random,
) -> list[Cell]:
    """As many of a row's rooms as fit along the bottom wall, from its first free place."""
    boxes = sorted(box for _, box in cells)
    left, limit = 0.0, size[0]
    for box in (box for box in boxes if box[1] < depth - NARROWEST):
        if box[0] < left + NARROWEST:
            left = max(left, box[2])
        else:
            limit = min(limit, box[0])
    waiting, laid = rng.sample(row, len(row)), list[Cell]()
    if rng.random() < 0.15:
        left += rng.uniform(1.2, 4)
    while waiting and limit - left > NARROWEST:
        stack = [waiting.pop()]
        small = [room for room in waiting if room[1] < 1.6 * depth]
        if stack[0][1] < 2 * depth and depth > 2.5 and small and rng.random() < 0.7:
            waiting.remove(small[0])  # two small rooms, one behind the other
            stack.insert(rng.randrange(2), small[0])
        area = sum(area for _, area in stack)
        top = depth + (rng.random() < 0.25) * rng.choice([-1, 1]) * rng.uniform(0.25, 1)
        top = max(min(top, math.sqrt(area * rng.uniform(1.6, 3))), NARROWEST * len(stack))
        right = left + max(area / top, NARROWEST + 0.1)
        right = _near(right, [side for box in boxes for side in box[::2]], 0.45)
        right = limit if right > limit - NARROWEST else max(right, left + NARROWEST)
        ceiling = min([size[1], *(box[1] for box in boxes if box[0] < right and box[2] > left)])
        top = _near(top, [depth, *(side for box in boxes for side in box[1::2])], 0.4)
        if top > ceiling - NARROWEST:
            top = rng.choice([ceiling, ceiling - rng.uniform(1.1, 1.5)])
        if top < NARROWEST * len(stack):
            break
        bottom = -rng.uniform(0.3, 1.5) * (rng.random() < style.raggedness)
        middle = min(max(top * stack[0][1] / area, NARROWEST), top - NARROWEST)
        levels = [bottom, middle, top] if len(stack) > 1 else [bottom, top]
        for (kind, _), low, high in zip(stack, levels, levels[1:], strict=False):
            laid.append((kind, _box(left, low, right, high)))
        left = right
    return laid


def _box(*sides: float) -> Box:
    return cast(Box, tuple(round(side, 2) for side in sides))


def _near(value: float, lines: list[float], reach: float) -> float:
    """The nearest of these lines if it is within reach, since walls tend to line up."""
    nearest = min(lines, key=lambda line: abs(line - value), default=value)
    return nearest if abs(nearest - value) < reach else value


def _are_well_shaped(cells: list[Cell], wanted_area: float) -> bool:
    """Whether the rooms have about the area that was wanted, and none is too narrow."""
    sides = [sorted((box[2] - box[0], box[3] - box[1])) for _, box in cells]
    return 0.85 < sum(short * long for short, long in sides) / wanted_area < 1.25 and all(
        long < LONGEST_ASPECT * short and (kind != "bedroom" or short > NARROWEST_BEDROOM)
        for (kind, _), (short, long) in zip(cells, sides, strict=True)
    )


def _is_livable(common: shapely.Polygon, rooms: list[Room], cells: list[Cell]) -> bool:
    """Whether no passage is too narrow, and every room can have a door that makes sense."""
    if common.buffer(-0.48, join_style="mitre").buffer(0.49, join_style="mitre").area < common.area:
        return False
    reached = [room.shape.bounds for room in rooms if borders(room, Room("hall", common))]
    return all(
        box in reached or (kind != "bedroom" and any(contact(box, each) > 1 for each in reached))
        for kind, box in cells
        if kind != "void"
    )


def _day_rooms(
    common: shapely.Polygon, count: int, closed: list[Room], size: tuple[float, float], rng: Random
) -> list[Room]:
    """The shared space in up to so many parts, the one that serves most rooms first."""
    parts = [common]
    for _ in range(count - 1):
        cuts = [cut for _ in range(6) if (cut := _cut(parts[0], rng))]
        if cuts:  # rooms part where the space narrows
            cut = min(cuts, key=lambda cut: (cut[0] & cut[1]).length * rng.uniform(1, 2))
            if (cut[0] & cut[1]).length < rng.uniform(3.5, 7):
                parts[:1] = cut
        parts.sort(key=lambda part: -part.area)
    parts.sort(key=lambda part: -part.area / part.length)
    rooms, outer = [Room("living", parts[0])], shapely.box(0, 0, *size).exterior
    kinds = ["kitchen", "dining", "other", "other"]
    if any(room.type == "kitchen" for room in closed):
        kinds.remove("kitchen")
    for part in parts[1:]:
        room = Room("hall", part)
        served = sum(borders(room, other) for other in closed)
        is_room = part.area > 0.4 * part.length and (part & outer).length > 1.5 and served < 3
        if is_room and (part is not parts[-1] or rng.random() < 0.3):
            room.type = kinds.pop(0)
        rooms.append(room)
    return sorted(
        rooms, key=lambda room: (room.type != "hall", -sum(borders(room, r) for r in closed))
    )


def _cut(shape: shapely.Polygon, rng: Random) -> list[shapely.Polygon]:
    """The shape cut in two, mostly in line with one of its walls; or nothing."""
    axis, box = rng.randrange(2), list(shape.bounds)
    inner = {x for x in shapely.get_coordinates(shape)[:, axis] if box[axis] < x < box[axis + 2]}
    line = round(rng.uniform(box[axis], box[axis + 2]), 2)
    line = rng.choice(sorted(inner)) if inner and rng.random() < 0.85 else line
    box[axis + rng.choice([0, 2])] = line
    beyond = [part for part in shapely.get_parts(shape & shapely.box(*box)) if part.area > 2]
    if not beyond:
        return []
    part = rng.choice(beyond)
    halves = [half for half in map(usable, (part, shape - part)) if half and half.area > 2]
    return halves if len(halves) == 2 else []
