"""The pages of a field book, which is one text file or the worksheets of a workbook."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError, describe
from pf_cad.files import decoded, read_bytes
from pf_cad.limits import MOST_CONTENT_BYTES, MOST_ROWS
from pf_cad_plugins.common.cells import number_in, values_of
from pf_cad_plugins.common.rows import JUDGED_LINES, Row, rows_by, text_of_head
from pf_cad_plugins.formats.fieldbook.entries import Entry, degrees_in
from pf_cad_plugins.formats.fieldbook.lines import entry_in
from pf_cad_plugins.formats.fieldbook.table import columns_under, columns_with_units, entry_of

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
ANGLE_SLACK = 12.0  # degrees by which the angles of a list with no words may miss their sum
MOST_COLUMNS = 200
_COMMAS_PART = re.compile(r"\d\.\d|[^\d\s],\S|\d,\d+,\d")  # else they are decimal marks


class Page(NamedTuple):
    """A text file, or one worksheet."""

    name: str  # of the worksheet
    entries: list[Entry]
    has_header: bool


def holds_book(path: Path, head: bytes) -> bool:
    """Whether a file that begins with `head` is a field book."""
    if path.suffix.lower() not in WORKBOOKS:
        return is_book(_text_page(text_of_head(path, head), JUDGED_LINES))
    try:
        return any(map(is_book, _worksheets(path, JUDGED_LINES)))
    except InputError:
        return False


def pages_of(path: Path, encoding: str | None) -> list[Page]:
    """The pages of a file. Raises InputError if it is damaged or too long."""
    if path.suffix.lower() in WORKBOOKS:
        pages = list(_worksheets(path, MOST_ROWS + 1))
    else:
        pages = [_text_page(decoded(read_bytes(path), encoding), MOST_ROWS + 1)]
    if sum(len(page.entries) for page in pages) > MOST_ROWS:
        raise InputError(f"has over {MOST_ROWS} rows; split it")
    return pages


def is_book(page: Page) -> bool:
    """Whether a page lists walls or rooms, and is neither a list of points nor a letter."""
    measured = [each for each in page.entries if "length" in each.fields or each.features]
    if page.has_header:
        return bool(measured)
    others = [e for e in page.entries if not e.fields and re.search(r"\d[.,]\d|\d{3}", e.remark)]
    others = [each for each in others if not each.remark.startswith("#")]
    if not measured or sum(bool(each.unread) for each in measured) > len(measured) / 2:
        return False
    if any(each.features or "width" in each.fields for each in measured):
        return len(others) <= len(measured)
    if len(measured) < 3 or len(others) > len(measured):
        return False
    if all(re.fullmatch(r"[^\W\d]{2}|\w+[-\u2013]\w+", each.text("wall")) for each in measured):
        return True
    if all("angle" in each.fields for each in measured):
        return _turn_fully(measured)
    numbers = (number_in(each.text("length")) for each in measured)
    is_positive = all(number and values_of([number], 1)[0] > 0 for number in numbers)
    return is_positive and sum("angle" in each.fields for each in measured) <= len(measured) / 2


def _turn_fully(walls: list[Entry]) -> bool:
    """Whether the angles of the first few walls are those of a closed figure."""
    turned = 0.0
    for count, wall in enumerate(walls, 1):
        try:
            turned += 180 - degrees_in(wall.fields["angle"])
        except InputError:
            return False
        if count > 2 and abs(turned - 360) < ANGLE_SLACK:
            return True
    return False


def _text_page(text: str, most: int) -> Page:
    def rows(separator: str) -> Iterator[Row]:
        return islice(rows_by(text, separator), most)

    def headed(separator: str) -> int:
        """How many known columns the first header has, with this separator."""
        headers = (columns_under(cells) for _, cells in islice(rows(separator), JUDGED_LINES))
        return sum(bool(column.key) for column in next(filter(None, headers), ()))

    if headed(separator := max(";\t|,", key=headed)):
        return _page("", "line", rows(separator))
    separator = next((each for each in ";\t|" if text.count(each) > 2), "")
    separator = separator or ("," if _COMMAS_PART.search(text) else ";")
    page = _page("", "line", rows(separator))
    if not is_book(page) and headed(" "):  # columns that are lined up with spaces
        return _page("", "line", rows(" "))
    return page


def _worksheets(path: Path, most: int) -> Iterator[Page]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text_of(value: object) -> str:
        return f"{value:.12g}" if isinstance(value, float) else str(value).strip()

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts = (each for each in archive.infolist() if each.filename.endswith(".xml"))
                if sum(each.file_size for each in parts) > MOST_CONTENT_BYTES:
                    raise InputError("is too large for a field book; delete what is not the survey")
        with CalamineWorkbook.from_path(path) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False)
                filled = ((n, row) for n, row in enumerate(rows, 1) if row.count("") < len(row))
                texts = ((n, [*map(text_of, row[:MOST_COLUMNS])]) for n, row in filled)
                noun = f"{name} row" if len(workbook.sheet_names) > 1 else "row"
                yield _page(name, noun, islice((row for row in texts if any(row[1])), most))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read ({describe(error)}); save it again") from error


def _page(name: str, noun: str, rows: Iterable[Row]) -> Page:
    """The page of these rows. Each is read by the last header above it, or else as plain text."""
    entries, columns, has_header = [], None, False
    for number, cells in rows:
        place, text = f"{noun} {number}", " ".join(filter(None, cells))
        if header := columns_under(cells):
            columns, has_header = header, True
            entries.append(Entry(place, remark=f"# {text}"))
        elif columns and (with_units := columns_with_units(columns, cells)):
            columns = with_units
            entries.append(Entry(place, remark=f"# {text}"))
        else:
            entries.append(entry_of(place, cells, columns) if columns else entry_in(place, text))
    return Page(name, entries, has_header)
