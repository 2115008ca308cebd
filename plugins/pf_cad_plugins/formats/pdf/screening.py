"""Telling a PDF of a plan from a letter or an invoice that lies in the same folder."""

import ctypes
import math
import re
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pf_cad.account import Ledger
from pf_cad.errors import InputError
from pf_cad_plugins.formats.pdf.document import opened
from pf_cad_plugins.formats.pdf.page import FEWEST_SIDES, LARGE_PICTURES, read_page

PAGES_SEEN = 5  # at the start of a file
SHORTEST_PATH = 8.0  # mm; outlined letters are smaller
LONGEST_LETTER_PAPER = 360.0  # mm; A4, US letter and US legal paper are shorter
LETTERS_PER_SIDE = 2  # a page with more letters than this for each side of its lines is text
_SCALE_NOTE = re.compile(
    r"(?<![\d:.])1\s?:\s?(?:20|25|50|75|100|125|200|250|500)(?![\d:]|\s?[apAP])"
)


def holds_plan(path: Path) -> bool:
    """Whether one of a PDF's first pages is a drawing. Raises InputError for a scan."""
    is_scan = False
    with opened(path, slice(PAGES_SEEN)) as document:
        for facts in document.pages:
            with closing(document.pdf[facts.number - 1]) as page:
                is_drawing = _is_drawing(page, facts.mm_per_unit)
                is_picture = _picture_share(page) >= LARGE_PICTURES
            if is_picture and not read_page(document, facts, 0, Ledger("")).has_line_work:
                is_scan = True
            elif is_drawing:
                return True
        if is_scan:
            raise InputError("is a scan or a picture; export a vector PDF or a DXF")
    return False


def _is_drawing(page: pdfium.PdfPage, mm_per_unit: float) -> bool:
    """Whether a page's lines outweigh its text. A large sheet or a scale note needs few."""
    with closing(page.get_textpage()) as text_page:
        text = text_page.get_text_range()
    is_sheet = max(page.get_size()) * mm_per_unit > LONGEST_LETTER_PAPER or _SCALE_NOTE.search(text)
    letters = 0 if is_sheet else sum(map(str.isalpha, text))
    sides, needed = 0, max(FEWEST_SIDES, letters / LETTERS_PER_SIDE)
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        if max(_size_of(path)) * mm_per_unit >= SHORTEST_PATH:
            sides += _sides_of(path)
        if sides >= needed:
            return True
    return False


def _sides_of(path: pdfium.PdfObject) -> int:
    """How many sides a path has. A box that is only filled, as in a table, counts as one."""
    rule, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, rule, is_stroked)
    sides = raw.FPDFPath_CountSegments(path) - 1
    return sides if is_stroked.value or sides > 4 else 1


def _picture_share(page: pdfium.PdfPage) -> float:
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
    return sum(math.prod(_size_of(each)) for each in pictures) / math.prod(page.get_size())


def _size_of(item: pdfium.PdfObject) -> tuple[float, float]:
    """The width and height of an object on its page."""
    box = item.get_bounds()
    while item := item.container:
        box = item.get_matrix().on_rect(*box)
    return box[2] - box[0], box[3] - box[1]
