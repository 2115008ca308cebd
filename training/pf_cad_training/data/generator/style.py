"""The building habits that hold across one plan."""

import math
from dataclasses import dataclass
from random import Random
from typing import Literal


@dataclass(frozen=True)
class Style:
    """The random parameters that all of one plan shares."""

    plan: Literal["sliced", "grown", "perimeter", "office"]
    room_count: int  # before closets and balconies
    roominess: float  # scales every room's area
    module: float  # walls fall on a grid of this pitch
    partition: float  # wall thickness; 0 when rooms are measured to centre lines
    outer_wall: float
    unevenness: float  # metres by which one room's face of a wall strays from the line
    bearing_share: float  # of inner walls that are as thick as a bearing wall
    living_is_hub: bool  # the living room does a hall's work
    raggedness: float  # chance that a room steps in or out of the facade
    open_plan: float  # chance that two day rooms have no wall between them
    closets: float  # chance that a room gives up a corner to a closet
    loops: float  # chance of a door that is not needed to reach a room
    sliding: float  # chance that a door is a wide one
    door_widths: tuple[float, ...]
    door_spread: float  # how far widths stray from the standard ones
    windows: float  # chance of a window in a room's outer wall
    bearing_extra: tuple[float, float] = (0.04, 0.16)  # by which a bearing wall is thicker
    thickest_bearing: float = 0.42
    recesses: float = 0  # chance that an outline follows a thick wall's face into its openings
    suites: float = 0  # chance that a bay of an office floor is divided into several rooms
    has_party_walls: bool = False  # windows are then in as few sides as will light every room


def log_uniform(rng: Random, low: float, high: float) -> float:
    """A random number whose logarithm is uniform."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def draw_style(rng: Random) -> Style:
    """A random style: mostly a sliced home, often a grown flat, and rarely an office floor."""
    draw = rng.random()
    office, grown = draw < 0.04, draw > 0.67
    partitions = [0.0, rng.uniform(0.07, 0.16), rng.uniform(0.16, 0.38)]
    partition = rng.choices(partitions, [0.04, 0.24, 0.72] if grown else [0.12, 0.68, 0.2])[0]
    variety = 0.3 if grown else 1  # a ragged outline leaves little to vary
    door = rng.uniform(0.7, 0.95)
    steps = rng.choice([(0,), (0, 0, -0.1), (0, 0, -0.1, -0.2, 0.1)])
    most_rooms = 9 if grown else 14
    room_count = rng.randint(7, 22) if office else round(rng.triangular(2, most_rooms, 5.5))
    return Style(
        plan="office" if office else "grown" if grown else "sliced",
        room_count=room_count,
        roominess=log_uniform(rng, 0.75, 1.4),
        module=rng.choices([0.01, 0.1, 0.3, 0.455], [0.65, 0.15, 0.1, 0.1])[0],
        partition=partition,
        outer_wall=partition and max(partition, rng.uniform(0.15, 0.3 if grown else 0.45)),
        unevenness=rng.choice([0, 0, 0.015, 0.035]) * (partition > 0),
        bearing_share=rng.choice([0, 0.1, 0.2, 0.4]) * (0.5 if grown else 1),
        living_is_hub=grown or rng.random() < 0.25,
        raggedness=0 if grown else rng.choice([0, 0, 0.08, 0.2, 0.55]),
        open_plan=rng.choice([0, 0, 0.6, 0.9, 1]) * (rng.random() < variety),
        closets=rng.choice([0, 0, 0.1, 0.2, 0.45]) * variety,
        loops=rng.choice([0, 0, 0.05, 0.12, 0.3]) * variety,
        sliding=rng.choice([0, 0, 0.06, 0.35]),
        door_widths=tuple(door + step for step in steps),
        door_spread=rng.choice([0, 0.02, 0.05, 0.08]),
        windows=rng.uniform(0.55, 0.95) * (rng.random() < 0.15 + variety),
    )
