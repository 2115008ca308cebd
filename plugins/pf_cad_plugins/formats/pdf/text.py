"""The text of a PDF page as whole lines, however its producer divided it."""

import cmath
import ctypes
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import shapely

from pf_cad.account import Ledger
from pf_cad.strokes import Label
from pf_cad_plugins.formats.pdf.paths import mapped, product
from pf_cad_plugins.formats.pdf.structure import Annotation
from pf_cad_plugins.formats.pdf.tracing import TextPlace, Tracer, address_of
from pf_cad_plugins.formats.pdf.visibility import Masks

SHX_AUTHOR = "AutoCAD SHX Text"
SHORTEST_TURNED = 3  # letters; a shorter text is taller than it is wide even when it is upright
LINE_END_HYPHEN = "\x02"  # as PDFium gives it
UNKNOWN = "\N{REPLACEMENT CHARACTER}"
# In sizes of the font:
CAPITAL_HEIGHT = 0.72
WORD_GAP = 0.18  # a wider gap between letters is a space
WIDEST_GAP = 0.8  # a wider gap parts two labels
WIDEST_SPACE = 1.2  # the same, where the file itself has a space
DEEPEST_OVERLAP = 0.35  # of two letters that follow each other
BASELINE_SLACK = 0.15
HIGHEST_RISE = 0.6  # of smaller letters, such as the 2 of a square metre
SMALLER = 0.9  # the size of such letters, at most


@dataclass(slots=True)
class _Run:
    """Letters on one baseline. Lengths are measured along and across it, from the origin."""

    text: str
    degrees: float
    start: float
    end: float
    baseline: float
    size: float
    place: TextPlace

    def take(self, other: "_Run") -> bool:
        """Append another run if it goes on from this one, and say whether it did."""
        size, rise = max(self.size, other.size), abs(other.baseline - self.baseline)
        is_raised = other.size < SMALLER * self.size
        gap = max(other.start - self.end, self.start - other.end) / size  # in either direction
        is_spaced = self.text.endswith(" ")
        if (
            round(other.degrees - self.degrees) % 360
            or other.place.layer != self.place.layer
            or rise > size * (HIGHEST_RISE if is_raised else BASELINE_SLACK)
            or not -DEEPEST_OVERLAP <= gap <= (WIDEST_SPACE if is_spaced else WIDEST_GAP)
        ):
            return False
        self.text += " " + other.text if gap > WORD_GAP and not is_spaced else other.text
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.size = size
        return True

    @property
    def middle(self) -> tuple[float, float]:
        """The middle of its capital letters, on the page."""
        own = complex((self.start + self.end) / 2, self.baseline + CAPITAL_HEIGHT * self.size / 2)
        point = own * cmath.rect(1, math.radians(self.degrees))
        return point.real, point.imag


def labels_of(
    page: pdfium.PdfPage, tracer: Tracer, masks: Masks, prefix: str, ledger: Ledger
) -> list[Label]:
    """A label for each line of text that shows. The ledger gets those that cannot be read.

    The names of their entities start with the prefix.
    """
    shown = [
        run
        for run in _joined(_letters(page, tracer))
        if shapely.intersects_xy(run.place.clip, *run.middle)
        and not masks.hide(run.middle, run.place.order)
    ]
    # A producer may also write the words of a line in any order.
    rows = defaultdict(list)
    for run in shown:
        rows[run.degrees, round(run.baseline, 1)].append(run)
    lines = [line for row in rows.values() for line in _joined(sorted(row, key=lambda r: r.start))]
    labels = [
        Label(
            f"{prefix}{number}",
            line.text.strip(),
            line.middle,
            *line.place.layer,
            height=CAPITAL_HEIGHT * line.size,
            angle=math.radians(line.degrees),
        )
        for number, line in enumerate(lines, 1)
    ]
    unknown = {label.entity: None for label in labels if not label.text.strip(f"{UNKNOWN} ")}
    ledger.ignore(unknown, "are texts in a font that does not say which letters it draws")
    return [label for label in labels if label.entity not in unknown]


def _joined(runs: Iterable[_Run]) -> list[_Run]:
    lines = list[_Run]()
    for run in runs:
        if run.text.isspace():
            if lines and not lines[-1].text.endswith(" "):
                lines[-1].text += " "
        elif not (lines and lines[-1].take(run)):
            lines.append(run)
    return lines


def _letters(page: pdfium.PdfPage, tracer: Tracer) -> Iterator[_Run]:
    """A run for each letter and space of the page, in reading order."""
    x, y, own, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    with closing(page.get_textpage()) as text:
        for index in range(text.count_chars()):
            letter = chr(raw.FPDFText_GetUnicode(text, index)).replace(LINE_END_HYPHEN, "-")
            if raw.FPDFText_HasUnicodeMapError(text, index):
                letter = UNKNOWN  # PDFium gives the glyph's number, which may look like a digit
            item = raw.FPDFText_GetTextObject(text, index)
            is_text = letter.isprintable() or letter.isspace()
            if not (item and is_text) or raw.FPDFText_IsGenerated(text, index):
                continue
            raw.FPDFText_GetMatrix(text, index, own)
            a, b, c, d, _, _ = product((own.a, own.b, own.c, own.d, 0, 0), tracer.matrix)
            font_size = raw.FPDFText_GetFontSize(text, index)
            along = complex(a, b) * font_size
            if not (area := abs(a * d - b * c) * font_size**2):
                continue
            degrees = round(math.degrees(cmath.phase(along)), 2)
            unturn = cmath.rect(1, -math.radians(degrees))
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            origin = complex(*mapped(x.value, y.value, tracer.matrix)) * unturn
            # The box of a turned letter is too large, but its middle is right.
            raw.FPDFText_GetLooseCharBox(text, index, box)
            middle = mapped((box.left + box.right) / 2, (box.bottom + box.top) / 2, tracer.matrix)
            start, end = sorted((origin.real, 2 * (complex(*middle) * unturn).real - origin.real))
            place = tracer.texts[address_of(item)]
            yield _Run(letter, degrees, start, end, origin.imag, area / abs(along), place)


def shx_label(annotation: Annotation, tracer: Tracer, entity: str) -> Label:
    """The label of a text that AutoCAD drew as strokes, from the comment that it laid over them.

    The comment has only an upright box, and no line breaks. So the text is taken to run along the
    box's longer side, and to fill it with square letters.
    """
    x0, y0, x1, y1 = annotation.box
    (x0, y0), (x1, y1) = mapped(x0, y0, tracer.matrix), mapped(x1, y1, tracer.matrix)
    text, width, height = " ".join(annotation.text.split()), abs(x1 - x0), abs(y1 - y0)
    is_turned = height > width and len(text) >= SHORTEST_TURNED
    return Label(
        entity,
        text,
        ((x0 + x1) / 2, (y0 + y1) / 2),
        *annotation.layer,
        height=min(width if is_turned else height, math.sqrt(width * height / len(text))),
        angle=math.pi / 2 if is_turned else 0.0,
    )
