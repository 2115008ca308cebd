"""Writing the plan as a PNG or a PDF, on A3 paper at a usual scale."""

import math

import numpy as np
import shapely
import shapely.plotting
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pf_cad.errors import one_line
from pf_cad.geometry import inscribed_circle, length_scale_of, polygon
from pf_cad.hooks import Options
from pf_cad.imaging.files import OPENING_COLOURS, picture_bytes
from pf_cad.model import Arrangement, PieceKind, Survey
from pf_cad.overlay.compose import compose
from pf_cad.overlay.items import COLOURS, Fill, Item, Line, Text, caption_of, letter_height
from pf_cad_plugins.formats.exports.mosaic import mosaic, mosaic_png

PAPER = np.array([0.42, 0.297])  # metres
SCALES = (10, 20, 25, 50, 75)  # times any power of ten
MARGIN = 1.5  # metres, for the outer wall and the notes
INCH = 0.0254  # metres
POINTS_PER_INCH = 72
FONT_SIZE = 1.35  # in heights of a capital letter
USABLE_SHARE = 0.94  # of the paper's width and height
# In metres of paper: the scale bar's distance from the corner, its greatest length, and its gap.
BAR_INSET, BAR_LENGTH, BAR_GAP = 0.012, 0.1, 0.003


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a "png" or "pdf" file. A PNG of pieces with pictures is their mosaic."""
    rooms = arrangement.placed(survey)
    overlay = compose(survey, arrangement, options)
    items = overlay.items
    length_scale = length_scale_of(rooms)
    has_pictures = any(piece.picture for piece in rooms)
    if has_pictures and kind == "png":
        return mosaic_png(survey, arrangement, items)
    places = [point for room in rooms for point in room.outline]
    places += [item.position for item in items if isinstance(item, Text)]
    low, high = np.min(places, 0) - MARGIN * length_scale, np.max(places, 0) + MARGIN * length_scale
    paper = PAPER if (high - low).argmax() == 0 else PAPER[::-1]
    scale = _usual_scale(((high - low) / paper).max() / USABLE_SHARE, survey.kind)

    figure = Figure(figsize=tuple(paper / INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    if has_pictures:
        image, (left, bottom, right, top) = mosaic(survey, arrangement)
        axes.imshow(image, extent=(left, right, bottom, top))
    for room in (room for room in rooms if not room.picture):
        shape = polygon(room)
        shapely.plotting.plot_polygon(shape, axes, False, facecolor="0.97", edgecolor="k", lw=0.6)
        if not overlay.has_walls:
            x, y, radius = inscribed_circle(shape)
            height = letter_height(radius / length_scale) * length_scale
            items.append(Text("", caption_of(room), (x, y), height))
            for opening in room.openings:
                colour = OPENING_COLOURS[opening.kind]
                axes.plot(
                    *np.transpose([opening.start, opening.end]), c=colour, solid_capstyle="butt"
                )
    for item in items:
        _draw_item(axes, item, scale)
    left, bottom = (low + high - paper * scale) / 2
    axes.set(xlim=(left, left + paper[0] * scale), ylim=(bottom, bottom + paper[1] * scale))
    _draw_scale_bar(axes, left + BAR_INSET * scale, bottom + BAR_INSET * scale, scale)
    axes.set_axis_off()
    return picture_bytes(figure, kind, dpi=150)


def _usual_scale(least: float, kind: PieceKind) -> float:
    """The smallest usual n of 1:n that is at least this. Only fragments are drawn above 1:10."""
    power = 10.0 ** max(math.floor(math.log10(least)) - 1, 0 if kind == "room" else -9)
    return next(each * power for each in (*SCALES, 100) if each * power >= least)


def _draw_item(axes: Axes, item: Item, scale: float) -> None:
    colour = COLOURS.get(item.layer, "k")
    match item:
        case Line(_, points, closed):
            path = [*points, points[0]] if closed else points
            axes.plot(*np.transpose(path), color=colour, linewidth=0.7)
        case Fill(_, (outline, *holes)):
            shape = shapely.Polygon(outline, holes)
            shapely.plotting.plot_polygon(shape, axes, False, facecolor=colour, edgecolor="none")
        case Text(_, text, (x, y), height):
            size = max(FONT_SIZE * height / scale / INCH * POINTS_PER_INCH, 1)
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


def _draw_scale_bar(axes: Axes, x: float, y: float, scale: float) -> None:
    metres = 10 ** math.floor(math.log10(BAR_LENGTH * scale))
    axes.plot([x, x + metres], [y, y], "k|-", linewidth=0.8)
    ratio = f"1:{scale:g}" if scale >= 1 else f"{1 / scale:.3g}:1"
    axes.text(x + metres + BAR_GAP * scale, y, f"{metres:g} m;  {ratio} on A3", size=8, va="center")
