"""Floor plans made up from a seed: rooms on centre lines, then walls, then doors and windows."""

import random
from dataclasses import replace

from pf_cad.model import Piece
from pf_cad_training.data.generator.growth import grow
from pf_cad_training.data.generator.layout import lay_out
from pf_cad_training.data.generator.openings import add_openings
from pf_cad_training.data.generator.reshape import reshape
from pf_cad_training.data.generator.style import Style, draw_style
from pf_cad_training.data.generator.walls import build_walls, finish_rooms


def generate_plan(seed: str) -> tuple[Piece, ...]:
    """A random assembled plan, in which every room can be reached through doors."""
    rng = random.Random(seed)
    return _generate(draw_style(rng), rng)


def generate_floor(seed: str, rooms: int) -> tuple[Piece, ...]:
    """A school or office floor of about so many rooms."""
    rng = random.Random(seed)
    style = draw_style(rng)
    return _generate(replace(style, plan="office", room_count=rooms, raggedness=0.05), rng)


def _generate(style: Style, rng: random.Random) -> tuple[Piece, ...]:
    while True:
        rooms = grow(style, rng) if style.plan == "grown" else lay_out(style, rng)
        rooms = reshape(rooms, style, rng)
        faces = build_walls(rooms, style, rng)
        if add_openings(rooms, faces, style, rng) and (pieces := finish_rooms(rooms, faces, rng)):
            return pieces
