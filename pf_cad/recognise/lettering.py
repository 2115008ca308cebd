"""What a drawing's texts say of its size: area stamps, dimension texts and notes of scale."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pf_cad.geometry import as_pairs
from pf_cad.model import METRES_PER_UNIT
from pf_cad.recognise.segments import Segments
from pf_cad.strokes import Label

SQUARE_FOOT = METRES_PER_UNIT["ft"] ** 2
AREA_SHARE, AREA_ROUNDING = 0.04, 0.3  # by which a stamp may differ: a share, or square metres
AGREEMENT = 0.015  # in the logarithm, within which two dimensions give one scale
FEWEST_LOOSE = 4  # texts that must agree, where nothing says that they are dimensions
MOST_LOOSE = 1500  # that are looked at
# In heights of a text:
LINE_REACH = 1.6  # to its dimension line
IN_A_ROW = 0.3

_NUMBER = r"(\d{1,5}(?:[.,]\d{1,3})?)"
_METRIC = r"(?:m2\^?|m\^2|м2|mq|qm|kvm|sq\.? ?m\b|平方米|平米)"
_IMPERIAL = r"(?:sq\.? ?f(?:ee)?t|s\.?f\b|ft2)"
_AREA = re.compile(
    rf"{_METRIC} ?[=:] ?{_NUMBER}|{_NUMBER} ?{_METRIC}(?!/)"
    rf"|(?:使用)?面积 ?: ?{_NUMBER}|(\d[\d,]{{0,6}}(?:\.\d\d?)?) ?{_IMPERIAL}",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"(\d{1,6}|\d{0,4}[.,]\d{1,4}|\d{1,3} \d{3}) ?(mm|cm|m)?")
_FEET_AND_INCHES = re.compile(
    r"(?:(\d{1,3}) ?')? ?-? ?(?:(\d{1,4}(?:\.\d+)?)(?: (\d\d?)/([1-9]\d?))? ?(\"|'')?)?"
)
_RATIO = re.compile(r"(?<![\d.,/])1 ?[:/] ?(\d{2,3})(?![\d/\"])")
_INCHES_TO_A_FOOT = re.compile(r"([13])/([1-9]\d?) ?\" ?= ?1 ?'")


class DimensionScale(NamedTuple):
    """What most of a drawing's dimension texts say that one of its units is."""

    ratio: float  # of a text's number to the length that is drawn
    is_in_metres: bool  # whether the texts give their unit, so that the numbers are metres
    usual_length: float  # that is dimensioned, in the file's units
    agreeing: int
    total: int


def _plain(text: str) -> str:
    """The text with superscripts, wide characters and curly quotes as ordinary ones."""
    quotes = str.maketrans("\u2019\u2032\u201d\u2033", "''\"\"")
    return unicodedata.normalize("NFKC", text.translate(quotes)).strip()


@lru_cache(maxsize=4096)
def stated_area(text: str) -> float | None:
    """The square metres that a label such as "12.5 m2" or "140 sq ft" states, if not zero."""
    if not (found := _AREA.search(_plain(text))):
        return None
    if found[4]:
        return float(found[4].replace(",", "")) * SQUARE_FOOT or None
    return float((found[1] or found[2] or found[3]).replace(",", ".")) or None


def agrees(area: np.ndarray | float, stamp: np.ndarray | float) -> np.ndarray:
    """Whether a room's area is the one that a stamp states, allowing for rounding and plaster."""
    return np.abs(area - stamp) <= np.maximum(AREA_SHARE * np.asarray(stamp), AREA_ROUNDING)


@lru_cache(maxsize=4096)
def stated_length(text: str) -> tuple[float, bool]:
    """The number in a dimension's text, or 0; and whether it has a unit, and so is metres."""
    text = _plain(text)
    if found := _PLAIN.fullmatch(text):
        number = float(found[1].replace(",", ".").replace(" ", ""))
        return number * METRES_PER_UNIT.get(found[2], 1), bool(found[2])
    if (found := _FEET_AND_INCHES.fullmatch(text)) and (found[1] or found[5]):
        feet, inches, over, under = (float(each or 0) for each in found.groups()[:4])
        return (12 * feet + inches + over / (under or 1)) * METRES_PER_UNIT["in"], True
    return 0.0, False


def noted_ratios(labels: Iterable[Label]) -> set[float]:
    """The n of every note of scale, such as "1:50" or 1/4" = 1'-0"."""
    texts = " \n".join(_plain(label.text) for label in labels if "1" in label.text)
    ratios = {float(number) for number in _RATIO.findall(texts)}
    return ratios | {
        12 * int(under) / int(over) for over, under in _INCHES_TO_A_FOOT.findall(texts)
    }


def scale_of_dimensions(measured: Iterable[tuple[float, str]]) -> DimensionScale | None:
    """The scale by dimensions, each given as the length that it spans and its text."""
    rows = [(length, *stated_length(text)) for length, text in measured if length > 0]
    lengths, numbers, has_unit = np.array([row for row in rows if row[1]], float).reshape(-1, 3).T
    return _consensus(np.arange(len(lengths)), numbers, lengths, has_unit > 0, len(lengths))


def scale_of_loose_texts(labels: Iterable[Label], lines: Segments) -> DimensionScale | None:
    """The scale by dimensions that are only lines and numbers, as in a PDF or an exploded drawing.

    A number stands at the middle of its line, and next to the following one of its chain. Either
    gives a ratio, and chance gives many more, so several unlike numbers must agree.
    """
    own = [
        each for each in labels if each.height and not each.hidden and stated_length(each.text)[0]
    ][:MOST_LOOSE]
    if len(own) < FEWEST_LOOSE or not len(lines):
        return None
    numbers, has_unit = np.array([stated_length(each.text) for each in own], float).T
    points = np.array([complex(*each.position) for each in own])
    heights, along = (
        np.array([each.height for each in own]),
        np.exp(1j * np.array([each.angle for each in own])),
    )

    lines = lines.where(lines.lengths > 2 * np.median(heights))
    near = KDTree(as_pairs(lines.middles)).query_ball_point(as_pairs(points), 3 * heights)
    text, line = np.repeat(np.arange(len(own)), [*map(len, near)]), np.concatenate(near).astype(int)
    local = (lines.middles[line] - points[text]) / along[text] / heights[text]
    fits = (abs(local.imag) < LINE_REACH) & (
        abs((lines.directions[line] / along[text]).imag) < 0.02
    )
    text, line = text[fits], line[fits]

    apart = (points - points[:, None]) / along[:, None]
    in_a_row = (abs(apart.imag) < IN_A_ROW * heights[:, None]) & (apart.real > heights[:, None])
    gaps = np.where(in_a_row & (abs(along - along[:, None]) < 0.02), apart.real, np.inf)
    first = np.flatnonzero(np.isfinite(gaps.min(1)))
    halves = (numbers[first] + numbers[gaps.argmin(1)[first]]) / 2

    texts = np.r_[text, first]
    lengths = np.r_[lines.lengths[line], gaps.min(1)[first]]
    found = _consensus(texts, np.r_[numbers[text], halves], lengths, has_unit[texts] > 0, 0)
    if not found or found.agreeing < max(FEWEST_LOOSE, len(own) / 8):
        return None
    return found._replace(total=found.agreeing)


def _consensus(
    texts: np.ndarray, numbers: np.ndarray, lengths: np.ndarray, has_unit: np.ndarray, total: int
) -> DimensionScale | None:
    """The ratio of number to length on which most different numbers agree."""
    if not len(texts):
        return None
    logs = np.log(numbers / lengths) + 100 * has_unit  # so that the two kinds never agree
    _, distinct = np.unique(
        np.c_[np.log(numbers) // 0.05, logs // (AGREEMENT / 2)], axis=0, return_index=True
    )
    votes = np.sort(logs[distinct])
    counts = np.searchsorted(votes, votes + AGREEMENT) - np.searchsorted(votes, votes - AGREEMENT)
    agree = abs(logs - votes[counts.argmax()]) < 2 * AGREEMENT
    if not total and len(np.unique(np.log(numbers[agree]) // 0.2)) < 3:  # a row of seats or steps
        return None
    order = np.argsort((numbers / lengths)[agree])
    weights = np.cumsum(lengths[agree][order])  # rounding matters less in a long dimension
    ratio = (numbers / lengths)[agree][order][np.searchsorted(weights, weights[-1] / 2)]
    usual, count = float(np.median(lengths[agree])), len(np.unique(texts[agree]))
    return DimensionScale(float(ratio), bool(has_unit[agree][0]), usual, count, total)
