"""The plan as a PNG or a PDF, on A3 paper at a usual scale."""

import math

import numpy as np
import shapely
import shapely.plotting
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pf_cad.errors import one_line
from pf_cad.geometry import heart_of, polygon
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Survey
from pf_cad.overlay.compose import compose
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text, letter_height
from pf_cad.pictures import OPENING_COLOURS, picture_bytes

PAPER = np.array([0.42, 0.297])  # metres
SCALES = (10, 20, 25, 50, 75)  # times any power of ten
MARGIN = 1.5  # metres, for the outer wall and the notes
INCH = 0.0254


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    rooms, items = arrangement.placed(survey), compose(survey, arrangement, options).items
    places = [point for room in rooms for point in room.outline]
    places += [item.position for item in items if isinstance(item, Text)]
    low, high = np.min(places, 0) - MARGIN, np.max(places, 0) + MARGIN
    paper = PAPER if (high - low).argmax() == 0 else PAPER[::-1]
    least = ((high - low) / paper).max() / 0.94
    power = 10 ** max(math.floor(math.log10(least)) - 1, 0)
    scale = next(each * power for each in (*SCALES, 100) if each * power >= least)

    figure = Figure(figsize=tuple(paper / INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    for room in rooms:
        shape = polygon(room)
        shapely.plotting.plot_polygon(shape, axes, False, facecolor="0.97", edgecolor="k", lw=0.6)
        if not options["walls"]:
            (x, y, radius), caption = heart_of(shape), f"{room.name} {shape.area:.2f} m²".strip()
            items.append(Text("", caption, (x, y), letter_height(radius)))
            for opening in room.openings:
                colour = OPENING_COLOURS[opening.kind]
                axes.plot(
                    *np.transpose([opening.start, opening.end]), c=colour, solid_capstyle="butt"
                )
    for item in items:
        _draw(axes, item, scale)
    left, bottom = (low + high - paper * scale) / 2
    axes.set(xlim=(left, left + paper[0] * scale), ylim=(bottom, bottom + paper[1] * scale))
    _draw_scale(axes, left + 0.012 * scale, bottom + 0.012 * scale, scale)
    axes.set_axis_off()
    return picture_bytes(figure, kind, dpi=150)


def _draw(axes: Axes, item: Item, scale: int) -> None:
    colour = COLOURS.get(item.layer, "k")
    match item:
        case Line(_, points, closed):
            axes.plot(*np.transpose([*points, *points[:closed]]), color=colour, linewidth=0.7)
        case Fill(_, (outline, *holes)):
            shape = shapely.Polygon(outline, holes)
            shapely.plotting.plot_polygon(shape, axes, False, facecolor=colour, edgecolor="none")
        case Text(_, text, (x, y), height):
            size = max(1.35 * height / scale / INCH * 72, 1)
            axes.text(
                x,
                y,
                one_line(text),
                size=size,
                c=colour,
                ha="center",
                va="center",
                parse_math=False,
            )


def _draw_scale(axes: Axes, x: float, y: float, scale: int) -> None:
    metres = 10 ** math.floor(math.log10(0.1 * scale))
    axes.plot([x, x + metres], [y, y], "k|-", linewidth=0.8)
    axes.text(x + metres + 0.003 * scale, y, f"{metres} m;  1:{scale} on A3", size=8, va="center")
