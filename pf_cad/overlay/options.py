"""The options of every writer that draws an overlay. Naming them imports nothing heavy."""

from pf_cad.hooks import Option

# The maximum catches a size that was meant in millimetres or centimetres.
WALL_SIZES = (
    Option(
        "outer_wall", "The outer wall's thickness, in metres.", float, 0.3, minimum=0.01, maximum=2
    ),
    Option(
        "inner_wall",
        "The thickness of walls between rooms that were measured to centre lines, in metres.",
        float,
        0.1,
        minimum=0.01,
        maximum=2,
    ),
)
OVERLAY_OPTIONS = (
    Option("walls", "Also draw walls, door symbols, names and areas.", bool, False),
    *WALL_SIZES,
    Option("final", "For the client: leave out hints, review marks and ids.", bool, False),
)
CLEAN = Option("clean", "Draw only the outlines, openings and names, afresh.", bool, False)
