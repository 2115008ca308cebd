"""The pages of a picture file, of which every reader of pictures takes only the first."""

import warnings
from pathlib import Path

from PIL import Image

from pf_cad.account import Ledger
from pf_cad.errors import InputError, describe
from pf_cad.model import Entry, Note

UNREAD = "were not read, and each need a file of their own"


def page_account(path: Path, source: int = 0) -> tuple[Entry, ...]:
    ledger = Ledger("pages")
    ledger.question(_later_pages(path), UNREAD, code="unread-page")
    return ledger.entries(source)


def page_notes(path: Path) -> list[Note]:
    """The same, for a command that keeps no account."""
    return [
        Note("unread-page", f"pages that {UNREAD}: {', '.join(e.items)}", True)
        for e in page_account(path)
    ]


def _later_pages(path: Path) -> list[str]:
    """Those of a TIFF or an animation. A JPEG's further pictures are only previews of its first."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        cause = f"has a page that cannot be read ({describe(error)})"
        raise InputError(f"{path}: {cause}; save it again") from error
    return [f"page {number} of {path.name}" for number in range(2, count + 1)]
