"""The network's input: lines and text, splatted on a grid. Training uses the same code."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array

from pf_cad.geometry import as_pairs, evenly_spaced, unit
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import Sheet

# The weights depend on all of these.
PIXEL = 0.1  # metres
REGIONS = ("outside", "floor", "wall", "door", "window")  # what lies at a point
# How much each counts in training. Doorways are small, and decide where rooms end.
REGION_WEIGHTS = np.array([0.8, 1.0, 1.2, 2.0, 1.6], "f4")
LINE_ROLES = ("wall", "door", "window", "room", "contents", "annotation")  # what a line draws
VIEW_KINDS = ("plan", "elevation", "section", "detail", "table", "roof")  # what a line is part of
LINE_FEATURES = 11 + len(LINE_ROLES)
CHANNELS = LINE_FEATURES + 7  # with loose ends, names, other text, and four of finer ink
SHORT_LINE, LONG_LINE = 0.25, 4.0  # metres
SATURATION = 0.3  # by which each further line in a pixel counts less

NO_HINT = -1
FINEST_CHORD, WIDEST_SYMBOL = 0.04, 4.0  # metres
SAME_POINT = 0.002  # metres; of the ends of a line that was drawn twice


@dataclass(frozen=True)
class Ink:
    """Segments and labels in metres, with all that the network is told of them."""

    starts: np.ndarray
    ends: np.ndarray
    strokes: np.ndarray  # which stroke each segment is part of
    traits: np.ndarray  # (segments, 4): dashed, fill, in a symbol, and the rank of its pen
    hints: np.ndarray  # an index into LINE_ROLES for what each seems to draw, or NO_HINT
    labels: np.ndarray  # the position of each
    are_names: np.ndarray  # whether each label names a type of room

    @classmethod
    def of(cls, sheet: Sheet, chosen: np.ndarray) -> "Ink":
        """The ink of the strokes in a mask, and of every label that is shown. It has no hints."""
        lines, styles = _coarsened(sheet.segments_of(chosen)), sheet.styles
        pens = _pen_ranks(sheet, chosen)
        traits = np.c_[styles == "dashed", styles == "fill", _in_symbols(sheet), pens].astype("f4")
        shown = np.array([not label.hidden for label in sheet.drawing.labels], bool)
        return cls(
            lines.starts,
            lines.ends,
            lines.strokes,
            traits[lines.strokes],
            np.full(len(lines), NO_HINT),
            sheet.label_points[shown],
            sheet.are_names[shown],
        )

    def where(self, chosen: np.ndarray) -> "Ink":
        """The ink of the segments that a mask or an array of indices picks, with all labels."""
        arrays = (self.starts, self.ends, self.strokes, self.traits, self.hints)
        return Ink(*(array[chosen] for array in arrays), self.labels, self.are_names)  # type: ignore[call-arg]

    def moved(self, origin: complex, turn: complex) -> "Ink":
        """The ink with each point z taken to `(z - origin) * turn`."""
        starts, ends, labels = ((z - origin) * turn for z in (self.starts, self.ends, self.labels))
        return replace(self, starts=starts, ends=ends, labels=labels)

    def features(self) -> np.ndarray:
        """What is known of each segment by itself: (segments, LINE_FEATURES)."""
        lengths, twice = abs(self.ends - self.starts), unit(self.ends - self.starts) ** 2
        shape = np.c_[
            np.ones(len(lengths)),
            twice.real,
            twice.imag,
            (twice**2).real,
            (twice**2).imag,
            np.exp(-lengths / SHORT_LINE),
            np.tanh(lengths / LONG_LINE),
            self.traits,
        ]
        # What seems to be furniture or a note shows only in its own channel, and so hides no wall.
        shape[self.hints >= LINE_ROLES.index("contents")] = 0
        return np.c_[shape, self.hints[:, None] == np.arange(len(LINE_ROLES))].astype("f4")


def _coarsened(lines: Segments) -> Segments:
    """The segments, with each run of tiny ones as fewer. Furniture has them by the million."""
    if not len(lines):
        return lines
    steps, is_tiny = np.cumsum(lines.lengths) // FINEST_CHORD, lines.lengths < FINEST_CHORD
    goes_on = is_tiny[:-1] & is_tiny[1:] & (np.diff(steps) == 0) & (np.diff(lines.strokes) == 0)
    firsts, lasts = np.r_[True, ~goes_on], np.r_[~goes_on, True]
    coarse = Segments(lines.starts[firsts], lines.ends[lasts], lines.strokes[firsts])
    return coarse.where(coarse.lengths > SAME_POINT)


def _in_symbols(sheet: Sheet) -> np.ndarray:
    """Whether each stroke is in a block that is too small to be a whole plan."""
    own = np.flatnonzero(sheet.in_block)
    names, block = np.unique([sheet.drawing.strokes[n].entity for n in own], return_inverse=True)
    pairs = as_pairs(sheet.points[sheet.firsts[own]])
    bounds = np.full((len(names), 4), -np.inf)
    np.maximum.at(bounds, block, np.c_[pairs, -pairs])
    sides = bounds[:, :2] + bounds[:, 2:]
    return np.isin(np.arange(len(sheet.roles)), own[sides.min(1)[block] < WIDEST_SYMBOL])


def _pen_ranks(sheet: Sheet, chosen: np.ndarray) -> np.ndarray:
    """For each stroke the share of all ink that is lighter, less the share that is heavier."""
    _, pen = np.unique(sheet.pens, return_inverse=True)
    lengths = np.bincount(pen, sheet.stroke_lengths * chosen)
    shares = lengths / max(lengths.sum(), 1e-12)
    return (2 * np.cumsum(shares) - shares - 1)[pen]


def samples_of(ink: Ink, size: complex, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points along the ink in the box from 0 to `size`: each one's segment, place and length."""
    runs = ink.ends - ink.starts
    first, last = np.zeros(len(runs)), np.ones(len(runs))
    for part in (np.real, np.imag):  # Liang and Barsky's clipping
        run = np.where(part(runs) == 0, 1e-30, part(runs))
        one, other = -part(ink.starts) / run, (part(size) - part(ink.starts)) / run
        first = np.maximum(first, np.minimum(one, other))
        last = np.minimum(last, np.maximum(one, other))
    lengths = (last - first).clip(0) * abs(runs)
    segment, share = evenly_spaced(lengths, step)
    points = ink.starts[segment] + runs[segment] * (
        first[segment] + share * (last - first)[segment]
    )
    return segment, points, lengths[segment] / np.ceil(lengths[segment] / step)


def bilinear(points: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The four cells round each point, in cells from the corner of a grid, and their weights.

    Both are (4, points), and cells are counted row by row.
    """
    x, y = (
        (points.real - 0.5).clip(0, shape[1] - 1.001),
        (points.imag - 0.5).clip(0, shape[0] - 1.001),
    )
    column, row = x.astype(np.int32), y.astype(np.int32)
    right, up = (x - column).astype("f4"), (y - row).astype("f4")
    cells = row * shape[1] + column + np.array([[0], [1], [shape[1]], [shape[1] + 1]], np.int32)
    return cells, np.stack([(1 - right) * (1 - up), right * (1 - up), (1 - right) * up, right * up])


def rasterise(ink: Ink, shape: tuple[int, int]) -> np.ndarray:
    """The ink on a grid of so many rows and columns from the origin: (rows, columns, CHANNELS)."""
    size, count = complex(shape[1], shape[0]) * PIXEL, shape[0] * shape[1]
    features = np.zeros((len(ink.starts) + 3, CHANNELS), "f4")
    features[:-3, :LINE_FEATURES] = ink.features()
    features[-3:, LINE_FEATURES : LINE_FEATURES + 3] = np.eye(3)
    once = _drawn_once(ink)
    segment, points, lengths = samples_of(ink.where(once), size, PIXEL / 2)
    segment = once[segment]
    is_plain = features[:, 0] > 0
    long = once[is_plain[once] & (abs(ink.ends - ink.starts)[once] > SHORT_LINE)]
    dots = np.r_[ink.starts[long], ink.ends[long], ink.labels]
    kinds = np.r_[np.zeros(2 * len(long), int), 2 - ink.are_names]
    inside = (dots.real > 0) & (dots.imag > 0) & (dots.real < size.real) & (dots.imag < size.imag)

    cells, weights = bilinear(np.r_[points, dots[inside]] / PIXEL, shape)
    weights *= np.r_[lengths / PIXEL, np.where(kinds[inside], 3, 0.5)].astype("f4")
    rows = np.tile(np.r_[segment, len(ink.starts) + kinds[inside]].astype(np.int32), 4)
    cells, weights = cells.ravel(), weights.ravel()
    weights /= 1 + SATURATION * np.bincount(cells, weights, count).astype("f4")[cells]
    image = coo_array((weights, (cells, rows)), shape=(count, len(features))) @ features
    image = image.reshape(*shape, CHANNELS)

    # At half a pixel, the two faces of a thin wall are two lines.
    fine = 2 * points[is_plain[segment]] / PIXEL
    x, y = fine.real.astype(int) % (2 * shape[1]), fine.imag.astype(int) % (2 * shape[0])
    image[y // 2, x // 2, -1 - 2 * (y % 2) - x % 2] = 0.7
    return image


def _drawn_once(ink: Ink) -> np.ndarray:
    """The indices of the segments that are no copy of an earlier one."""
    middles = np.round((ink.starts + ink.ends) / SAME_POINT)
    runs = np.round(abs((ink.ends - ink.starts).real) / SAME_POINT) + 0.1 * ink.traits[:, 1]
    keys = middles.real * np.pi + middles.imag * 7919 * np.e + runs * 104729 * np.sqrt(2)
    return np.unique(keys + 0.013 * ink.hints, return_index=True)[1]
