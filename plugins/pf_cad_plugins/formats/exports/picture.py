"""Printing sheets as a PDF, or as a PNG with one under another."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import degrees
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from pf_cad.errors import one_line
from pf_cad.hooks import Options
from pf_cad.imaging.files import picture_bytes, with_seal
from pf_cad.memos import review_mark
from pf_cad.model import Arrangement, Note, Survey
from pf_cad.overlay.compose import compose
from pf_cad.overlay.items import COLOURS, PENS, Dimension, Fill, Item, Line, Text
from pf_cad.overlay.lettering import CAPITAL_HEIGHT
from pf_cad.sheets.compose import Sheet, sheets_of
from pf_cad.sheets.margin import title_fields
from pf_cad_plugins.formats.exports.mosaic import mosaic, mosaic_png

FONT = "DejaVu Sans"
INCH, POINT = 25.4, 25.4 / 72  # millimetres
DASHES = 1.2, 0.8  # millimetres
DPI, MOST_PNG_PIXELS = 150, 60e6
STYLE: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "path.simplify": False,
    "path.snap": False,
    "text.usetex": False,
    "text.hinting": "no_hinting",
}


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a "png" or "pdf" file. A PNG of pieces with pictures is their mosaic."""
    has_pictures = any(piece.picture for piece in survey.pieces)
    if has_pictures and kind == "png":
        return mosaic_png(survey, arrangement, compose(survey, arrangement, options).items)
    sheets = sheets_of(survey, arrangement, options)
    fonts, (width, height) = _fonts_for(_own_letters(survey, options))[0], sheets[0].paper.size

    def figure_of(own: Sequence[Sheet]) -> Figure:
        figure = Figure(figsize=(width / INCH, len(own) * height / INCH))
        for number, sheet in enumerate(reversed(own)):
            axes = figure.add_axes((0, number / len(own), 1, 1 / len(own)))
            if has_pictures:
                image, (left, bottom, right, top) = mosaic(survey, arrangement)
                place = (
                    Affine2D().translate(sheet.pose.x, sheet.pose.y).scale(1 / sheet.paper.metres)
                )
                axes.imshow(
                    image, extent=(left, right, bottom, top), transform=place + axes.transData
                )
            _draw(axes, [*map(sheet.on_paper, sheet.plan), *sheet.margin], fonts)
            axes.set(xlim=(0, width), ylim=(0, height))
            axes.set_axis_off()
        return figure

    with matplotlib.rc_context(), warnings.catch_warnings(action="ignore"):
        matplotlib.rcdefaults()  # a user's own settings could crop the page, and so its scale
        matplotlib.rcParams.update(STYLE)
        if kind == "png":
            dpi = min(DPI, int(INCH * (MOST_PNG_PIXELS / width / height / len(sheets)) ** 0.5))
            return picture_bytes(figure_of(sheets), kind, dpi)
        content, fields = io.BytesIO(), title_fields(options)
        about = {
            "CreationDate": None,
            "Creator": "pfcad",
            "Title": fields.get("project", "Floor plans"),
        }
        with PdfPages(content, metadata=about) as pages:
            for sheet in sheets:
                pages.savefig(figure_of([sheet]), dpi=DPI)
    return with_seal(content.getvalue() + f"%{review_mark(arrangement)}\n".encode())


def cautions(survey: Survey, options: Options) -> Iterator[Note]:
    """A note on the letters that no font on this computer has."""
    if missing := _fonts_for(_own_letters(survey, options))[1]:
        cause = f"no font on this computer has the letters {missing[:12]}, so they print as boxes"
        yield Note("font", f"{cause}; install one, such as Noto Sans CJK", review=True)


def _own_letters(survey: Survey, options: Options) -> frozenset[str]:
    texts = [text for piece in survey.pieces for text in (piece.name, piece.storey or "")]
    return frozenset(one_line("".join([*texts, *title_fields(options).values()])))


@cache
def _fonts_for(letters: frozenset[str]) -> tuple[list[str], str]:
    """The families that have these letters between them, and the letters that none has."""
    families, missing = list[str](), {ord(letter) for letter in letters}
    others = sorted(
        (each.name, each.fname) for each in fontManager.ttflist if "Last Resort" not in each.name
    )
    for name, path in [(FONT, findfont(FONT)), *others]:
        if not families or missing & get_font(path).get_charmap().keys():
            families.append(name)
            missing -= get_font(path).get_charmap().keys()
        if not missing:
            break
    return families, "".join(map(chr, sorted(missing)))


def _parts_of(items: Iterable[Item]) -> Iterator[Line | Fill | Text]:
    for item in items:
        if isinstance(item, Dimension):
            yield from item.lines()
            yield item.label
        else:
            yield item


def _draw(axes: Axes, items: Iterable[Item], fonts: list[str]) -> None:
    """Draw items that are in millimetres of paper."""
    lines, rings = defaultdict(list), defaultdict[str, list[Path]](list)
    for item in _parts_of(items):
        if isinstance(item, Line):
            lines[item.layer, item.is_dashed].append(item.points + item.points[: item.closed])
        elif isinstance(item, Fill):
            rings[item.layer] += [Path([*ring, ring[0]], closed=True) for ring in item.rings]
        else:
            base = complex(*item.position) - 0.5j * item.height * np.exp(1j * item.angle)
            size = item.height / CAPITAL_HEIGHT / POINT
            font = FontProperties(fonts, weight="bold" if item.is_bold else "normal", size=size)
            axes.text(
                base.real,
                base.imag,
                one_line(item.text),
                fontproperties=font,
                color=COLOURS[item.layer],
                horizontalalignment=item.align,
                rotation=round(degrees(item.angle), 6),
                rotation_mode="anchor",
                parse_math=False,
            )
    for layer, own in rings.items():
        axes.add_artist(PathPatch(Path.make_compound_path(*own), color=COLOURS[layer], linewidth=0))
    for (layer, is_dashed), paths in lines.items():
        style = (0, [each / PENS[layer] for each in DASHES]) if is_dashed else "solid"
        pens = LineCollection(
            paths, colors=COLOURS[layer], linewidths=PENS[layer] / POINT, linestyles=[style]
        )
        pens.set(capstyle="butt" if is_dashed else "round", joinstyle="round")
        axes.add_collection(pens, autolim=False)
