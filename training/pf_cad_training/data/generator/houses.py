"""The storeys of a house on centre lines: one footprint and one stair, with other rooms on each."""

from random import Random

import shapely

from pf_cad_training.data.generator.layout import AREAS, Box, Room, area, sliced
from pf_cad_training.data.generator.style import Style, log_uniform

DOWNSTAIRS = ("living", "kitchen", "dining", "toilet", "laundry", "office", "storage", "bedroom")
UPSTAIRS = ("bedroom", "bathroom", "bedroom", "bedroom", "storage", "office", "bedroom", "bathroom")
CARRIED_SHARE = 0.65  # of upper storeys, whose main walls stand on those below
SET_BACK_SHARE = 0.35  # of upper storeys, which leave a part of the one below with a roof
STAIR_ROOM_SHARE = 0.5  # of houses; in the others the stair is part of the hall, and unnamed
NARROWEST_ROOM = 2.0  # metres, beside the hall


def lay_out_house(storeys: int, style: Style, rng: Random) -> list[list[Room]]:
    """The rooms of each storey, from the ground up. The first of each is its hall."""
    width, depth = (
        round(rng.uniform(*span) * style.roominess**0.5, 2) for span in ((6, 12), (6.5, 10.5))
    )
    hall = round(rng.uniform(1.9, 2.8), 2)
    left = round(
        rng.choice(
            [
                0,
                *[rng.uniform(NARROWEST_ROOM, max(width - hall - NARROWEST_ROOM, NARROWEST_ROOM))]
                * 2,
            ]
        ),
        2,
    )
    width = width if width - left - hall > NARROWEST_ROOM else left + hall
    foot = round(rng.choice([0, rng.uniform(1.6, 2.5)]), 2)
    stair, has_stair_room = (left, foot, left + hall, foot + 2.4), rng.random() < STAIR_ROOM_SHARE
    footprint, floors = (0.0, 0.0, width, depth), []
    for storey in range(storeys):
        if storey and rng.random() < SET_BACK_SHARE:
            footprint = _set_back(footprint, stair, rng)
        kinds = UPSTAIRS if storey else DOWNSTAIRS
        is_carried = not storey or rng.random() < CARRIED_SHARE
        cells = _storey(footprint, stair, has_stair_room, is_carried, kinds, style, rng)
        floors.append(
            [Room(kind, shapely.box(*(round(side, 3) for side in box))) for kind, box in cells]
        )
    return floors


def _set_back(footprint: Box, stair: Box, rng: Random) -> Box:
    """The footprint less a strip at its back, or on one side, if there is room for that."""
    left, bottom, right, top = footprint
    strip = round(rng.uniform(1.5, 3), 2)
    if top - strip > stair[3] + 1.2 and rng.random() < 0.6:
        return left, bottom, right, top - strip
    return (
        (left, bottom, right - strip, top)
        if right - strip > stair[2] + NARROWEST_ROOM
        else footprint
    )


def _storey(
    footprint: Box,
    stair: Box,
    has_stair_room: bool,
    is_carried: bool,
    kinds: tuple[str, ...],
    style: Style,
    rng: Random,
) -> list[tuple[str, Box]]:
    """A hall with the stair, and rooms in the parts of the footprint round them."""
    left, bottom, right, top = footprint
    end = round(stair[3] + rng.uniform(1.2, 2.5), 2)
    end = top if top - end < 1.6 else end
    hall = (stair[0], stair[3] if has_stair_room else stair[1], stair[2], end)
    cells = [("hall", hall), *([("stair", stair)] if has_stair_room else [])]
    if is_carried:  # the hall's side walls run from front to back
        parts = [
            (left, bottom, stair[0], top),
            (stair[2], bottom, right, top),
            (stair[0], end, stair[2], top),
        ]
    else:
        parts = [
            (left, bottom, stair[0], end),
            (stair[2], bottom, right, end),
            (left, end, right, top),
        ]
    parts.append((stair[0], bottom, stair[2], stair[1]))
    wanted = list(kinds) * 2
    for box in sorted((box for box in parts if area(box) > 1), key=area, reverse=True):
        count = min(max(round(area(box) / rng.uniform(9, 16)), 1), 4)
        own = (
            [wanted.pop(0) for _ in range(count)]
            if area(box) > 7
            else [rng.choice(["bathroom", "storage"])]
        )
        programme = [(kind, log_uniform(rng, *AREAS[kind])) for kind in own]
        cells += sliced(programme, box, style, rng) or [(own[0], box)]
    return cells
