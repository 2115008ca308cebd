"""Splitting a text table into rows of cells, whatever its separator."""

import csv
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.files import decoded
from pf_cad_plugins.common.cells import number_in

SEPARATORS = ";\t|, "
JUDGED_LINES = 200  # from which the separator and the columns are found
LONGEST_LINE = 2000  # characters
UNITS_TITLE = re.compile(
    r"\b(units?|einheit(en)?|unit[ée]s?|unidad(es)?|unità|eenheid)\b", re.IGNORECASE
)
# A cell in quotes may hold line breaks. It is bounded, so that a stray quote swallows no rows.
QUOTED = re.compile(r'(?<![^;,\t\n])"[^"\n]{0,200}(?:\n[^";\t\n\d]{0,200}){0,9}"(?![^;,\t\n])')

Row = tuple[int, list[str]]  # its line, and its cells


def text_of_head(path: Path, head: bytes) -> str:
    """The whole lines at the start of a file, for a reader to judge it by."""
    # The head may end inside a letter, and its encoding may be one that only --encoding names.
    whole_lines = head[: head.rfind(b"\n")] if len(head) < path.stat().st_size else head
    try:
        return decoded(whole_lines)
    except InputError:
        return decoded(whole_lines, "latin_1")


def rows_of(text: str) -> Iterator[Row]:
    """The rows that are not blank, split by the separator that leaves most numbers whole."""

    def numbers(separator: str) -> int:
        rows = islice(rows_by(text, separator), JUDGED_LINES)
        return sum(bool(number_in(cell)) for _, cells in rows for cell in cells)

    return rows_by(text, max(SEPARATORS, key=numbers))


def rows_by(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not blank, split by this separator."""
    text = re.sub(r"\r\n?", "\n", text.replace("\0", ""))
    lines = QUOTED.sub(lambda cell: cell[0].replace("\n", "\v"), text).split("\n")
    numbers = accumulate((1 + line.count("\v") for line in lines), initial=1)
    for number, line in zip(numbers, lines, strict=False):
        line = line[:LONGEST_LINE].strip(" \ufeff")
        if separator == " ":  # a header's "(cm)" is no cell of its own, nor are inches
            line = re.sub(r" +(?=[(\[])|(?<=\d') +(?=[\d.]+\")", "", line)
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield number, cells
