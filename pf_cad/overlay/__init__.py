"""The overlay: walls, review marks and ids, which pfcad draws over a plan on its own layers.

This module holds the options that writers of an overlay declare, and imports nothing heavy.
`pf_cad.overlay.compose` gives the overlay itself.
"""

from pf_cad.hooks import Option

__all__ = ["CLEAN", "FINAL", "MEASURES", "OVERLAY_OPTIONS", "WALL_SIZES"]


MIN_WALL, MAX_WALL = 0.01, 2  # metres; the maximum catches a size meant in mm or cm

WALL_SIZES = (  # `outer_wall` and `inner_wall`, for a writer that builds walls
    Option(
        "outer_wall",
        "The outer wall's thickness in metres, where it was not measured.  [default: as it is "
        "elsewhere, or 0.3]",
        float,
        minimum=MIN_WALL,
        maximum=MAX_WALL,
        subject="Walls",
    ),
    Option(
        "inner_wall",
        "The thickness of walls between rooms that were measured to centre lines, in metres.",
        float,
        0.1,
        minimum=MIN_WALL,
        maximum=MAX_WALL,
        subject="Walls",
    ),
)
# `final`, for a writer that shows ids or doubts
FINAL = Option("final", "For the client: leave out hints, review marks and ids.", bool, False)
MEASURES = Option(  # for a writer that gives lengths or areas; see `pf_cad.building.measures`
    "measures",
    "Of dimensions and areas. By default they are imperial if the first input is.",
    default="auto",
    choices=("auto", "metric", "imperial"),
)
OVERLAY_OPTIONS = (  # `walls` and all the above, for a writer that calls `compose`
    Option(
        "walls",
        "In DXF and SVG, also draw walls, door symbols and areas.",
        bool,
        False,
        subject="Walls",
    ),
    *WALL_SIZES,
    FINAL,
    MEASURES,
)
CLEAN = Option(  # if it is set, the writer passes the survey through `pf_cad.redraw.bare`
    "clean", "Draw only the outlines, openings and names, afresh.", bool, False
)
