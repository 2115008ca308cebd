"""The pages of a picture file, of which every reader of pictures takes only the first."""

import warnings
from pathlib import Path

from PIL import Image

from pf_cad.account import Ledger, account_notes
from pf_cad.errors import InputError, describe
from pf_cad.model import AccountEntry, Note, Source, Survey


def page_account(path: Path, source: int = 0) -> tuple[AccountEntry, ...]:
    """The account's entries for the pages after the first, which ask for review."""
    ledger = Ledger("pages")
    reason = "were not read, and each need a file of their own"
    ledger.question(_later_pages(path), reason, code="unread-page")
    return ledger.entries(source)


def page_notes(path: Path) -> list[Note]:
    """The notes on the pages after the first, for a command that reads no survey."""
    source = Source(path, sha256="", format="")
    return list(account_notes(Survey((), (source,), account=page_account(path))))


def _later_pages(path: Path) -> list[str]:
    """The names of the pages after the first, in a TIFF or an animation.

    The further pictures in a JPEG (MPO) are only previews of its first, and do not count.
    """
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        cause = f"has a page that cannot be read ({describe(error)})"
        raise InputError(f"{path}: {cause}; save it again") from error
    return [f"page {number} of {path.name}" for number in range(2, count + 1)]
