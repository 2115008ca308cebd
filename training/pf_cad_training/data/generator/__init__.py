"""Floor plans made up from a seed: rooms on centre lines, then walls, then doors and windows."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import shapely

from pf_cad.geometry import polygon
from pf_cad.model import Piece
from pf_cad_training.data.generator.blocks import build_block
from pf_cad_training.data.generator.growth import grow
from pf_cad_training.data.generator.houses import lay_out_house
from pf_cad_training.data.generator.layout import Room, lay_out
from pf_cad_training.data.generator.openings import add_openings
from pf_cad_training.data.generator.perimeter import line_perimeter
from pf_cad_training.data.generator.reshape import reshape
from pf_cad_training.data.generator.style import Style, draw_style
from pf_cad_training.data.generator.walls import THICKEST, build_walls, finish_rooms

# In training.
BUILDING_SHARES = {"usual": 0.5, "perimeter": 0.38, "masonry": 0.05, "flats": 0.05, "floor": 0.02}
MOST_BLOCK_ROOMS, USUAL_FLOOR_ROOMS = 24, (21, 60)
MASONRY_FLOOR_SHARE = 0.5  # of the floors, whose bearing walls are much thicker than the rest


def generate_building(seed: str, kind: str | None = None) -> tuple[Piece, ...]:
    """A random plan of one of the kinds in `BUILDINGS`, or else of a kind drawn for training."""
    rng = random.Random(f"{seed}/building")
    kind = kind or rng.choices(list(BUILDING_SHARES), list(BUILDING_SHARES.values()))[0]
    if kind == "masonry":
        return _generate(_in_masonry(draw_style(rng), rng), rng)
    if kind == "perimeter":
        return _generate(_round_shared_space(draw_style(rng), rng), rng)
    if kind == "flats":
        return _generate_block(rng)
    if kind == "floor":
        return generate_floor(seed, rng.randint(*USUAL_FLOOR_ROOMS))
    return generate_plan(seed)


def generate_plan(seed: str) -> tuple[Piece, ...]:
    """A random assembled plan, in which every room can be reached through doors."""
    rng = random.Random(seed)
    return _generate(draw_style(rng), rng)


def generate_floor(seed: str, rooms: int) -> tuple[Piece, ...]:
    """A school or office floor of about so many rooms."""
    rng = random.Random(seed)
    style = replace(
        draw_style(rng),
        plan="office",
        room_count=rooms,
        raggedness=0.05,
        closets=rng.choice([0, 0.06]),
        windows=rng.choice([0, 0.8, 1.2, 1.3]),
        loops=rng.choice([0, 0.1, 0.4, 1.5]),
        suites=rng.choice([0, 0.1, 0.25, 0.5]),
    )
    if style.partition and rng.random() < MASONRY_FLOOR_SHARE:
        style = replace(
            style,
            partition=rng.uniform(0.08, 0.2),
            bearing_share=rng.uniform(0.1, 0.35),
            bearing_extra=(0.15, 0.45),
            thickest_bearing=THICKEST,
            recesses=rng.choice([0, 0.5, 1]),
        )
    return _generate(style, rng)


def generate_house(seed: str) -> list[tuple[Piece, ...]]:
    """The two or three floors of a random house, from the ground up, each in its true place."""
    rng = random.Random(f"{seed}/house")
    while True:
        style = replace(
            draw_style(rng), plan="sliced", raggedness=0, living_is_hub=False, windows=0.9
        )
        floors = [
            _built(rooms, style, rng) for rooms in lay_out_house(rng.choice([2, 2, 3]), style, rng)
        ]
        stairs = [polygon(room) for floor in floors for room in floor if room.type == "stair"]
        # Each floor is reshaped on its own, which must leave the stair as it was.
        is_whole = not stairs or (len(stairs) == len(floors) and np.ptp(shapely.area(stairs)) < 1)
        if all(floors) and is_whole:
            return floors


def _round_shared_space(style: Style, rng: random.Random) -> Style:
    """The style of a modern home, whose closed rooms line its outer walls."""
    room_count = round(rng.triangular(2, 17, 5))
    partition = rng.choices([0, rng.uniform(0.06, 0.17), rng.uniform(0.17, 0.3)], [1, 16, 2])[0]
    return replace(
        style,
        plan="perimeter",
        room_count=room_count,
        roominess=style.roominess**0.7,
        partition=partition,
        outer_wall=partition and max(partition, rng.uniform(0.18, 0.48)),
        unevenness=style.unevenness * (partition > 0),
        raggedness=rng.choice([0, 0, 0, 0.1, 0.25]),
        open_plan=rng.choice([0, 0.6, 0.9, 1.1, 1.1]),
        closets=rng.choice([0, 0, 0.05, 0.12]),
        loops=rng.choice([0, 0, 0.04, 0.1]),
        sliding=rng.choice([0, 0, 0, 0.06, 0.2]),
        windows=rng.uniform(0.6, 0.95),
        has_party_walls=rng.random() < (0.8 if room_count < 8 else 0.35),
    )


def _in_masonry(style: Style, rng: random.Random) -> Style:
    """The style with the walls of an old house: all thick, or thick ones among thin partitions."""
    thick = rng.uniform(0.38, THICKEST)
    partition = rng.choice([thick, rng.uniform(0.08, 0.2)])
    return replace(
        style,
        plan="sliced",
        room_count=min(style.room_count, rng.randint(3, 10)),
        roominess=style.roominess * (1 + partition),
        partition=partition,
        outer_wall=thick,
        unevenness=0,
        bearing_share=rng.uniform(0.25, 0.6),
        bearing_extra=(0.6 * (thick - partition), thick - partition + 0.05),
        thickest_bearing=THICKEST,
        closets=style.closets * (partition < thick),
    )


def _generate_block(rng: random.Random) -> tuple[Piece, ...]:
    """Two to four small flats of one style, off a landing."""
    while True:
        style, count = draw_style(rng), rng.choice([2, 2, 3, 4])
        rooms = rng.randint(3, (MOST_BLOCK_ROOMS - 4) // count - 1)
        style = replace(style, plan="sliced", room_count=min(rooms, 7), raggedness=0)
        block = build_block(partial(_generate, style, rng), count, rng)
        if len(block) <= MOST_BLOCK_ROOMS:
            return block


def _generate(style: Style, rng: random.Random) -> tuple[Piece, ...]:
    while True:
        method = {"grown": grow, "perimeter": line_perimeter}.get(style.plan, lay_out)
        if pieces := _built(method(style, rng), style, rng):
            return pieces


def _built(rooms: list[Room], style: Style, rng: random.Random) -> tuple[Piece, ...]:
    """The rooms with their irregularities, walls and openings; or nothing, if one is spoilt."""
    rooms = reshape(rooms, style, rng)
    faces = build_walls(rooms, style, rng)
    return finish_rooms(rooms, faces, style, rng) if add_openings(rooms, faces, style, rng) else ()
