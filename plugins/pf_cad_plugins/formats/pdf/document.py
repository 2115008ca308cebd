"""Opening a PDF, with one line for each way in which that fails.

PDFium interprets the pages. It shows nothing of their dictionaries, so pypdf reads those.
"""

import io
import logging
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pypdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from pf_cad.errors import InputError, counted, expecting
from pf_cad.files import read_bytes
from pf_cad_plugins.formats.pdf.structure import Layer, PageFacts, Structure

DAMAGED = "is damaged, or is not a PDF; export it again"
LOCKED = "is protected by a password; save a copy that has none"

_IN_USE = threading.Lock()  # PDFium is not thread-safe
logging.getLogger("pypdf").addHandler(logging.NullHandler())  # or its warnings are printed


class Document(NamedTuple):
    """An open PDF."""

    pdf: pdfium.PdfDocument
    pages: list[PageFacts]  # those that were asked for
    layers: list[Layer]  # by the number that `structure.LAYER_KEY` holds in marked content
    is_repaired: bool  # whether its index of objects had to be rebuilt


@contextmanager
def opened(path: Path, pages: slice) -> Iterator[Document]:
    """A context for reading these pages of a PDF, in which any InputError names the file."""
    data = read_bytes(path)
    with _IN_USE, expecting(path, "a PDF"), ExitStack() as stack:
        if not data:
            raise InputError("is empty; export it again")
        if b"%%EOF" not in data.rpartition(b"endobj")[2]:
            raise InputError("is cut off, or is not a PDF; export it again")
        try:
            pdf = stack.enter_context(pdfium.PdfDocument(data))
            is_repaired = not raw.FPDF_DocumentHasValidCrossReferenceTable(pdf)
            if not (indices := range(len(pdf))[pages]):
                raise InputError(f"has only {counted(len(pdf), 'page')}; correct --page")
            structure = Structure(_as_dictionaries(pdf))
            facts = [structure.page(index) for index in indices]
            if structure.is_tagged:
                pdf = stack.enter_context(pdfium.PdfDocument(structure.tagged()))
            yield Document(pdf, facts, structure.layers, is_repaired)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise InputError(LOCKED if is_locked else DAMAGED) from error
        except (pypdf.errors.PyPdfError, NotImplementedError, zlib.error) as error:
            raise InputError(DAMAGED) from error


def _as_dictionaries(pdf: pdfium.PdfDocument) -> pypdf.PdfReader:
    """The document as PDFium has decrypted and repaired it, so that both libraries see the same."""
    copy = io.BytesIO()
    pdf.save(copy, flags=raw.FPDF_REMOVE_SECURITY)
    return pypdf.PdfReader(copy)
