"""Reading a PDF as a `Drawing`: its pages of line work side by side, in millimetres of paper."""

from collections.abc import Iterator
from pathlib import Path

from pf_cad.account import Ledger
from pf_cad.drawing import Drawing
from pf_cad.errors import InputError
from pf_cad.files import read_bytes
from pf_cad.memos import marked_notes
from pf_cad.model import METRES_PER_UNIT, AccountEntry, Note
from pf_cad_plugins.common.paper import scale_ratio
from pf_cad_plugins.formats.pdf.document import opened
from pf_cad_plugins.formats.pdf.page import Page, read_page

PAPER_UNIT = METRES_PER_UNIT["mm"]
PAGE_GAP = 0.25  # of the width of the page before it
SCAN_CURE = "export a vector PDF or a DXF from the CAD program, or trace the plan in one"
REPAIRED = "the file is damaged and was repaired, so lines may be missing; export it again"


def read_drawing(
    path: Path, only: int | None, scale: str | float | None, has_units: bool
) -> Drawing:
    """The strokes and labels of a PDF, or `only` of the page with that number.

    `scale` is the user's word on the scale that it is drawn to, such as "1:100". That, or the
    user's units, overrides a scale that the file states.
    """
    ratio = scale_ratio(scale, path) if scale else None
    pages, entities, left = list[Page](), Ledger("entities"), 0.0
    with opened(path, slice(only - 1, only) if only else slice(None)) as document:
        count = len(document.pdf)
        for facts in document.pages:
            pages.append(page := read_page(document, facts, left, entities))
            if page.has_line_work:
                right = page.paper.bounds[2]
                left = right + PAGE_GAP * (right - left)
        if not (drawn := [page for page in pages if page.has_line_work]):
            raise InputError(_refusal(pages, only))
    notes = [*_picture_notes(drawn), *marked_notes(read_bytes(path))]
    if document.is_repaired:
        notes.append(Note("repaired", REPAIRED, review=True))
    if not ratio and not has_units and (ratio := _stated_ratio(drawn)):
        notes.append(Note("units", f"the file states its scale, 1:{ratio:g}"))
    return Drawing(
        tuple(stroke for page in drawn for stroke in page.strokes),
        tuple(label for page in drawn for label in page.labels),
        paper_unit=PAPER_UNIT,
        on_paper=True,
        scale=ratio * PAPER_UNIT if ratio else None,
        notes=tuple(notes),
        account=(*_account_of_pages(pages, count), *entities.entries()),
    )


def _refusal(pages: list[Page], only: int | None) -> str:
    """Why pages with no line work cannot be read, and the cure."""
    subject = f"page {only} " if only else ""
    if any(page.has_large_pictures for page in pages):
        return f"{subject}is a scan or a picture, with no vector lines to measure; {SCAN_CURE}"
    return f"{subject}holds no lines; give a PDF, or a page, that shows the plan"


def _account_of_pages(pages: list[Page], count: int) -> tuple[AccountEntry, ...]:
    ledger = Ledger("pages")
    ledger.ignore((f"page {n}" for n in range(1, count + 1)), "--page leaves out")
    for page in pages:
        name = [f"page {page.facts.number}"]
        if page.has_line_work:
            ledger.use(name)
        elif page.has_large_pictures:
            ledger.question(name, "are scans or pictures, which pfcad cannot measure")
        else:
            ledger.ignore(name, "hold no lines")
    return ledger.entries()


def _picture_notes(pages: list[Page]) -> Iterator[Note]:
    for page in (page for page in pages if page.has_large_pictures):
        cause = f"pictures cover {page.picture_share:.0%} of page {page.facts.number}"
        yield Note("unexplained", f"{cause}, and any rooms in them are not read", review=True)


def _stated_ratio(pages: list[Page]) -> float | None:
    """The n of 1:n, if every page states that scale and no other, besides the paper's own 1:1."""
    stated = {page.facts.ratios - {1.0} for page in pages}
    ratios = stated.pop() if len(stated) == 1 else frozenset()
    return next(iter(ratios)) if len(ratios) == 1 else None
