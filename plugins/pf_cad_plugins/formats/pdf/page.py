"""Reading one page of a PDF as strokes and labels, with an account of the rest."""

from contextlib import closing
from typing import NamedTuple

import shapely

from pf_cad.account import Ledger
from pf_cad.strokes import Label, Stroke
from pf_cad_plugins.formats.pdf.document import Document
from pf_cad_plugins.formats.pdf.solids import with_whole_solids
from pf_cad_plugins.formats.pdf.structure import PageFacts
from pf_cad_plugins.formats.pdf.text import SHX_AUTHOR, labels_of, shx_label
from pf_cad_plugins.formats.pdf.tracing import Shape, Tracer
from pf_cad_plugins.formats.pdf.visibility import Masks, visible_parts

LARGE_PICTURES = 0.15  # of a page's area; pictures that cover so much may show a plan
FEWEST_SIDES = 3  # that can enclose anything
FRAME_SHARE = 0.9  # of the pictures' area, which a rectangle holds if it is their frame
DRAWN_MARKUPS = ("Line", "Square", "Circle", "Polygon", "PolyLine", "Ink")
UNSEEN_ANNOTATIONS = ("Link", "Popup")


class Page(NamedTuple):
    """What shows on one page, in millimetres of paper."""

    facts: PageFacts
    paper: shapely.Polygon
    strokes: list[Stroke]
    labels: list[Label]
    has_line_work: bool
    picture_share: float  # of its area

    @property
    def has_large_pictures(self) -> bool:
        """Whether its pictures are more than a logo or a stamp."""
        return self.picture_share >= LARGE_PICTURES


def read_page(document: Document, facts: PageFacts, left: float, ledger: Ledger) -> Page:
    """A page with its lower left corner at (`left`, 0). The ledger gets what is left out."""
    prefix = f"p{facts.number}-"
    with closing(document.pdf[facts.number - 1]) as page:
        tracer = Tracer(page, facts.mm_per_unit, left, document.layers)
        shapes = list(with_whole_solids(shape for shape in tracer.shapes if shape.subpaths))
        masks = Masks(shapes)
        labels = labels_of(page, tracer, masks, f"{prefix}t", ledger)
    strokes = _strokes(shapes, masks, prefix, ledger)
    for number, annotation in enumerate(facts.annotations, 1):
        entity = f"{prefix}a{number}"
        if annotation.author == SHX_AUTHOR:
            if annotation.text.strip():
                labels.append(shx_label(annotation, tracer, entity))
        elif annotation.kind in DRAWN_MARKUPS and not annotation.layer.hidden:
            ledger.question([entity], "are markups, which pfcad reads only once they are flattened")
        elif annotation.kind not in UNSEEN_ANNOTATIONS:
            ledger.ignore([entity], "are comments, stamps or form fields")
    shown = [stroke for stroke in strokes if not stroke.hidden]
    frames = [shapely.Polygon(s.points) for s in shown if s.style == "mark" and s.closed]
    pictures = shapely.union_all(shapely.make_valid(frames))
    share = pictures.area / tracer.paper.area
    return Page(facts, tracer.paper, strokes, labels, _has_line_work(shown, pictures), share)


def _strokes(shapes: list[Shape], masks: Masks, prefix: str, ledger: Ledger) -> list[Stroke]:
    strokes = list[Stroke]()
    ledger.ignore((f"{prefix}{s.name}" for s in shapes if s.is_mask), "are white masks")
    shapes = [shape for shape in shapes if not shape.is_mask]
    unseen = []
    for shape, parts in zip(shapes, visible_parts(shapes, masks), strict=True):
        entity, (layer, hidden) = f"{prefix}{shape.name}", shape.layer
        if not parts:
            unseen.append(entity)
        # Producers gather unrelated lines in one path, but the rings of a fill belong together.
        is_divided = len(parts) > 1 and shape.style in ("line", "dashed")
        strokes += [
            Stroke(
                f"{entity}.{number}" if is_divided else entity,
                points,
                layer,
                closed,
                style=shape.style,
                width=shape.width,
                hidden=hidden,
                weight=shape.width,
                colour=shape.colour,
            )
            for number, (points, closed) in enumerate(parts, 1)
        ]
    ledger.ignore(unseen, "are clipped away or masked")
    return strokes


def _has_line_work(strokes: list[Stroke], pictures: shapely.Geometry) -> bool:
    """Whether a page has lines of its own, besides any frame or background of its pictures."""
    sides = 0
    for stroke in (stroke for stroke in strokes if stroke.style != "mark"):
        if stroke.closed and len(stroke.points) == 4 and pictures.area:
            held = shapely.MultiPoint(stroke.points).envelope.intersection(pictures)
            if held.area >= FRAME_SHARE * pictures.area:
                continue
        sides += len(stroke.points) - (not stroke.closed)
        if sides >= FEWEST_SIDES:
            return True
    return False
