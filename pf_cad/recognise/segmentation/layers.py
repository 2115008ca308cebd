"""What a sheet's layers and blocks hold, judged by their lines. Their names are only a prior.

An office draws one kind of thing with one pen. So the network's verdicts on lines are pooled by
layer, colour and block, and it then looks again, with those pooled roles as its hints.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pf_cad.recognise.segmentation.maps import Maps, segment
from pf_cad.recognise.segmentation.raster import LINE_ROLES, NO_HINT, Ink
from pf_cad.recognise.sheet import Sheet
from pf_cad.strokes import NESTING

WALL, DOOR, WINDOW, ROOM, CONTENTS, ANNOTATION = range(len(LINE_ROLES))
HINTS = {role: number for number, role in enumerate(LINE_ROLES)} | {"opening": DOOR}
# As shares of a pen's ink:
CLEARLY_CLUTTER, CLEARLY_FABRIC = 0.86, 0.6  # that give it a role
CONTRADICTED = 0.25  # below which the role that its name gives it is dropped
MOST_OF_THE_WALLS = 0.15  # of all the wall on a sheet; a pen that has more is never clutter
# As a share of all ink:
WORTH_ANOTHER_LOOK = 0.04  # whose hints must have changed
LONGEST_LEAF = 1.6  # metres
POOLED_SHARE = 0.35  # of a line's chances, that come from its pen


def segment_sheet(sheet: Sheet, chosen: np.ndarray, swinging: Collection[int]) -> Maps:
    """The maps of the strokes in a mask, with each line's role pooled over its stroke and pen.

    The `swinging` strokes have the shape of a door's leaf and arc, which is a hint of its own.
    """
    ink, strokes = Ink.of(sheet, chosen), sheet.drawing.strokes
    # A small block is one thing wherever it stands, but a large one may be a whole plan.
    keys = [(s.layer, s.colour, s.weight, s.style == "fill", s.block) for s in strokes]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    pens = np.array([numbers[key] for key in keys], int)[ink.strokes]
    layers = [key[0] for key in numbers]
    is_stated = np.array([sheet.vocabulary.is_in_profile(layer) for layer in layers], bool)
    named = np.full(len(numbers), NO_HINT)
    hinted = np.array([HINTS.get(role, NO_HINT) for role in sheet.roles.tolist()], int)
    named[pens] = hinted[ink.strokes]
    named[[_is_disputed(layer, sheet) for layer in layers] & ~is_stated] = NO_HINT

    lengths = abs(ink.ends - ink.starts)
    is_swing = np.isin(ink.strokes, list(swinging))
    # Where doors have swings, a long line on their layer may as well be a partition.
    is_long = (lengths > LONGEST_LEAF) & is_swing.any() & ~is_stated[pens]

    def hinted_by(roles: np.ndarray) -> Ink:
        own = np.where(is_long & (roles[pens] == DOOR), NO_HINT, roles[pens])
        return replace(ink, hints=np.where(is_swing & (own < ROOM), DOOR, own))

    maps = segment(hinted_by(named), is_final=False)
    hints = np.where(
        is_stated, named, _hints(named, *pooled(maps.roles, pens, lengths, len(named)))
    )
    has_changed = lengths[(hints != named)[pens]].sum() > WORTH_ANOTHER_LOOK * lengths.sum()
    if has_changed or maps.is_small:
        maps = segment(hinted_by(hints))

    by_stroke, _ = pooled(maps.roles, ink.strokes, lengths, len(strokes))
    by_pen, _ = pooled(maps.roles, pens, lengths, len(named))
    trust = POOLED_SHARE * by_pen.max(1, initial=0)[pens, None]  # a mixed pen says little
    roles = trust * by_pen[pens] + (1 - trust) * (maps.roles + by_stroke[ink.strokes]) / 2
    is_ruled = (is_stated & (named != NO_HINT))[pens]
    roles[is_ruled] = np.eye(len(LINE_ROLES))[named[pens[is_ruled]]]
    return replace(maps, roles=roles)


def _is_disputed(layer: str, sheet: Sheet) -> bool:
    """Whether a block on a layer for contents has lines on one for walls, as a whole plan may."""
    inner = sheet.vocabulary.role(layer.rpartition(NESTING)[2])
    return inner == "wall" and sheet.vocabulary.role(layer) in ("contents", "annotation")


def pooled(
    chances: np.ndarray, groups: np.ndarray, lengths: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean chances over the length of its ink that was mapped, and that length."""
    sums = np.stack([np.bincount(groups, column * lengths, count) for column in chances.T], 1)
    totals = sums.sum(1)
    return sums / np.maximum(totals, 1e-9)[:, None], totals


def _hints(named: np.ndarray, chances: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The role of each pen: what it clearly holds, or else what its name says, or none."""
    clutter, best = chances[:, CONTENTS:].sum(1), chances.argmax(1)
    walls = chances[:, WALL] * lengths
    is_clutter = (clutter > CLEARLY_CLUTTER) & (walls < MOST_OF_THE_WALLS * walls.sum())
    is_fabric = (best < ROOM) & (chances.max(1) > CLEARLY_FABRIC)
    found = np.where(is_clutter | is_fabric, best, NO_HINT)
    support = np.where(named >= CONTENTS, clutter, 1 - clutter)
    return np.where((named != NO_HINT) & ((support > CONTRADICTED) | (lengths == 0)), named, found)
