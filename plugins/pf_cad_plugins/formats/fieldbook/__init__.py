"""Field books: rooms that are typed as lengths, in a table or as plain text.

pages      a text file or a workbook, as rows of cells
words      what headers and keywords mean
table      the entries of rows under a header
lines      the entries of lines of text
entries    what both give, and its lengths in metres
book       entries, gathered into rooms
measures   the corners of one room, and the measurements between them
traverse   a room's corners, by least squares
closure    whether those can be trusted, and which measurement to check
features   doors, windows, stairs and fittings on a wall
room       one room, with all that is on its walls
reader     the survey
"""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import ENCODING, Option, Options, Reader, hookimpl
from pf_cad.model import Survey
from pf_cad_plugins.formats.fieldbook.pages import WORKBOOKS, holds_book

WALL_ORDER = Option(
    "wall_order",
    "The way round that a field book lists its walls, seen from above, unless it says so itself.",
    choices=("anticlockwise", "clockwise"),
)


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.fieldbook.reader import read_book

    return read_book(paths[0], options)


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of field books."""
    return [
        Reader(
            name="fieldbook",
            api_version=1,
            suffixes=(".csv", ".tsv", ".txt", *WORKBOOKS),
            title="a field book with lengths under the header Length",
            read=_read,
            options=(ENCODING, WALL_ORDER),
            claims=holds_book,
        )
    ]
