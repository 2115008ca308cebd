"""Telling windows from doors on a layer that holds both, by the lines of their sills and glass."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pf_cad.recognise.doors.symbols import NARROWEST_SYMBOL, Symbol, spans_of
from pf_cad.recognise.segments import Segments
from pf_cad.recognise.sheet import THINNEST_WALL, Sheet
from pf_cad.recognise.vocabulary import holds_doors_and_windows
from pf_cad.strokes import NESTING

# In metres:
DEEPEST_WINDOW = 0.65  # from its first line to its last
SAME_LINE = 0.004
LONE_DOOR_WIDTHS = 0.55, 1.3  # of a single line that may well be a door

MIN_SHARED = 0.75  # of the longer of two lines, that they run side by side in one window


def with_windows_told_apart(sheet: Sheet, symbols: Sequence[Symbol]) -> list[Symbol]:
    """The symbols, with those that are glazed made windows, on layers that may hold either kind.

    A window is three or more lines side by side, as deep as a wall. On a layer for openings that
    counts only if its doors are drawn with leaves, since a doorway with a step looks the same.
    If the layer is named for both kinds and its doors have leaves, all the rest are windows, but
    for a single line of a door's width.
    """
    strokes = sheet.drawing.strokes
    doors = [symbol for symbol in symbols if symbol.details]
    with_leaves = {strokes[stroke].layer for door in doors for stroke in door.strokes}
    owners, is_likely = np.full(len(strokes), -1), np.zeros(len(strokes), bool)
    for number, symbol in enumerate(symbols):
        first = strokes[symbol.strokes[0]]
        if symbol.details or sheet.vocabulary.role(first.block) in ("door", "window"):
            continue
        holds_both = holds_doors_and_windows(first.layer.split(NESTING)[-1])
        if holds_both or (symbol.kind == "opening" and first.layer in with_leaves):
            owners[list(symbol.strokes)] = number
            is_likely[list(symbol.strokes)] = holds_both and first.layer in with_leaves
    lines = sheet.segments_of(owners >= 0)
    lines = lines.where(lines.lengths > NARROWEST_SYMBOL)
    # A door's threshold and lintel are drawn in the same way.
    lines = lines.where(~spans_of(doors).runs_along(lines.starts, lines.ends, DEEPEST_WINDOW / 2))
    counts, depths = _side_by_side(lines, sheet.stroke_owners[lines.strokes])
    has_door_width = (lines.lengths > LONE_DOOR_WIDTHS[0]) & (lines.lengths < LONE_DOOR_WIDTHS[1])
    is_glazed = (counts >= 3) & (depths > THINNEST_WALL)
    is_lone = ~np.isin(np.arange(len(lines)), lines.parallel_pairs(THINNEST_WALL)[0])
    is_glazed |= is_likely[lines.strokes] & ~(is_lone & has_door_width & (counts == 1))
    glazed = set(owners[lines.strokes[is_glazed]].tolist())
    return [replace(s, kind="window") if n in glazed else s for n, s in enumerate(symbols)]


def _side_by_side(lines: Segments, rooms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each line, how many run side by side with it, itself included; and how deep they lie.

    Lines count only if they came with the same one of `rooms`.
    """
    one, other, local = lines.parallel_pairs(DEEPEST_WINDOW)
    shared = np.minimum(local.real.max(0), lines.lengths[one]) - local.real.min(0).clip(0)
    beside = shared > MIN_SHARED * np.maximum(lines.lengths[one], lines.lengths[other])
    beside &= rooms[one] == rooms[other]
    one, across = one[beside], local.imag.mean(0)[beside]
    counts, depths = np.ones(len(lines), int), np.zeros(len(lines))
    for line in np.unique(one).tolist():
        offsets = np.sort(np.r_[0, across[one == line]])
        counts[line], depths[line] = 1 + (np.diff(offsets) > SAME_LINE).sum(), np.ptp(offsets)
    return counts, depths
