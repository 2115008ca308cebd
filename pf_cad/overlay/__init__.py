"""The overlay: walls, review marks and ids, which pfcad draws over a plan on its own layers.

This module holds the options that writers of an overlay declare, and imports nothing heavy.
`pf_cad.overlay.compose` gives the overlay itself.
"""

from pf_cad.hooks import Option

__all__ = ["CLEAN", "OVERLAY_OPTIONS", "WALL_SIZES"]


MIN_WALL, MAX_WALL = 0.01, 2  # metres; the maximum catches a size meant in mm or cm

WALL_SIZES = (  # `outer_wall` and `inner_wall`, for a writer that builds walls
    Option(
        "outer_wall",
        "The outer wall's thickness, in metres.",
        float,
        0.3,
        minimum=MIN_WALL,
        maximum=MAX_WALL,
    ),
    Option(
        "inner_wall",
        "The thickness of walls between rooms that were measured to centre lines, in metres.",
        float,
        0.1,
        minimum=MIN_WALL,
        maximum=MAX_WALL,
    ),
)
OVERLAY_OPTIONS = (  # `walls`, the wall sizes and `final`, for a writer that calls `compose`
    Option("walls", "Also draw walls, door symbols, names and areas.", bool, False),
    *WALL_SIZES,
    Option("final", "For the client: leave out hints, review marks and ids.", bool, False),
)
CLEAN = Option(  # if it is set, the writer passes the survey through `pf_cad.redraw.bare`
    "clean", "Draw only the outlines, openings and names, afresh.", bool, False
)
