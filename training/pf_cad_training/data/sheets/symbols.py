"""Symbols for doors and windows in plan, in the many ways that offices draw them.

Each is drawn in the frame of its opening: x runs from jamb to jamb, and y through the wall.
"""

from dataclasses import dataclass
from random import Random

import numpy as np

from pf_cad_training.data.sheets.canvas import Pen

DOOR_STYLES = {"swing": 62, "gap": 13, "leaf": 5, "chord": 4, "box": 6, "line": 4, "tick": 4}
WINDOW_STYLES = {"lines": 60, "frame": 22, "box": 10, "line": 5, "gap": 3, "sill": 6, "crossed": 2}


@dataclass(frozen=True)
class SymbolStyle:
    """How one office draws its doors and windows."""

    door: str
    angle: float  # by which leaves stand open
    leaf: float  # the thickness of a leaf
    lining: float  # the width of a door's frame
    hinge_depth: float  # as a share of the wall's thickness
    thresholds: tuple[float, ...]  # the depths of lines across a doorway, as such shares
    sliding_share: float
    window: str
    panes: tuple[float, ...]  # the depths of a window's lines, as such shares
    sill: float  # by which it stands out
    shade: float  # the depth of a sunshade over it
    has_casements: bool
    has_blocks: bool

    @classmethod
    def draw(cls, rng: Random) -> "SymbolStyle":
        """A random style."""
        glass = rng.uniform(0.3, 0.75)
        panes = [
            (0, 0.5, 1),
            (0, 0.33, 0.67, 1),
            (0, glass, glass + 0.12, 1),
            (glass, glass + 0.15),
        ]
        panes += [(0, 1), (glass, glass + 0.1, glass + 0.2, 1), (0, 0.35, 0.5, 0.65, 1), (0, glass)]
        return cls(
            door=rng.choices(list(DOOR_STYLES), list(DOOR_STYLES.values()))[0],
            angle=np.radians(rng.choices([90, 80, 60, 45, 30, 15], [66, 3, 3, 10, 9, 9])[0]),
            leaf=rng.choice([0, 0.04, 0.04]),
            lining=rng.choice([0, 0, 0.03, 0.05, 0.08]),
            hinge_depth=rng.choice([0, 0, 0, 0.5]),
            thresholds=rng.choice([(), (), (), (), (0, 1), (0, 1), (0,), (0.5,), (0, 0.3, 1)]),
            sliding_share=rng.choice([0, 0, 0.1, 0.3]),
            window=rng.choices(list(WINDOW_STYLES), list(WINDOW_STYLES.values()))[0],
            panes=rng.choice(panes),
            sill=rng.choice([0, 0, 0.04, 0.1]),
            shade=rng.choice([0] * 9 + [rng.uniform(0.3, 0.7)]),
            has_casements=rng.random() < 0.08,
            has_blocks=rng.random() < 0.45,
        )


def draw_door(pen: Pen, width: float, depth: float, style: SymbolStyle, is_closet: bool) -> None:
    """Draw a door, or leave its gap bare."""
    rng = pen.canvas.rng
    if style.door == "gap" or rng.random() < 0.07:
        return
    pen = pen.as_symbol() if style.has_blocks else pen
    if style.door == "line":
        return pen.line(np.array([0, width]) + 1j * depth * style.hinge_depth)
    if style.door == "box":
        return pen.box(0, complex(width, max(depth, 0.08)), crossed=style.leaf == 0)
    if style.door == "tick":
        return pen.line([width / 2 - 0.45j, complex(width / 2, depth + 0.45)])
    for share in style.thresholds:
        kind = "dashed" if style.sill > 0.05 else "line"
        pen.styled(kind).line(np.array([0, width]) + 1j * share * depth)  # type: ignore[arg-type]
    if lining := style.lining:
        pen.box(-0.01j, complex(lining, min(depth, 0.15) + 0.01))
        pen.box(width - lining - 0.01j, complex(width, min(depth, 0.15) + 0.01))
    pen, width = pen.at(lining), width - 2 * lining
    if rng.random() < 0.5:
        pen = pen.at(1j * depth, flip=True)
    if rng.random() < 0.5:
        pen = pen.at(width, -1, flip=True)
    chance = style.sliding_share + 0.5 * (width > 1.3) + 0.35 * is_closet
    if width > 2.2 or rng.random() < chance:
        return rng.choice([_slide, _slide, _fold, _roll if width > 2 else _slide])(
            pen, width, depth
        )
    pen = pen.at(1j * depth * style.hinge_depth)
    if width < 1.15:
        if style.has_casements:  # both ways
            _swing(pen.at(0, flip=True), width, style)
        return _swing(pen, width, style)
    share = 0.5 if width > 1.4 or rng.random() < 0.6 else 0.7
    _swing(pen, width * share, style)
    _swing(pen.at(width, -1, flip=True), width * (1 - share), style)


def _swing(pen: Pen, width: float, style: SymbolStyle) -> None:
    leaf = pen.at(0, np.exp(-1j * style.angle))
    if style.leaf:
        leaf.box(0, complex(width, style.leaf))
    else:
        leaf.line([0, width])
    if style.door == "swing":
        if style.sill == 0.04:  # the shut leaf too
            pen.line([0, width])
        pen.styled("dashed" if style.panes == (0, 1) else "line").arc(0, width, 0, -style.angle)
    elif style.door == "chord":
        pen.line([width, width * np.exp(-1j * style.angle)])


def _slide(pen: Pen, width: float, depth: float) -> None:
    rng, track = pen.canvas.rng, 1j * depth / 2
    if width < 1.1 and rng.random() < 0.6:  # into a pocket, or along the wall
        start = rng.choice([track, -0.07j]) - width * rng.uniform(0, 0.8)
        return pen.box(start, start + width + 0.04j)
    count = max(2, round(width / rng.uniform(0.8, 1.3)))
    for number in range(count):
        start = number * width / count + track - 0.045j * (number % 2)
        pen.box(start - 0.04 * (number > 0), start + width / count + 0.04j)
    if rng.random() < 0.3:
        pen.line(np.array([0.1, 0.6, 0.5 + 0.05j]) - 0.15j)


def _fold(pen: Pen, width: float, depth: float) -> None:
    rng = pen.canvas.rng
    pairs, shut = max(1, round(width / 1.6)), rng.uniform(0.35, 0.92)
    sides = [pen] if width < 1 else [pen, pen.at(width, -1, flip=True)]
    leaf, steps = width / len(sides) / pairs / 2, np.arange(2 * pairs + 1)
    zigzag = leaf * (steps * shut - 1j * (steps % 2) * np.sqrt(1 - shut**2)) + 0.3j * depth
    for offset in rng.choice([(0,), (0, 0.035j)]):
        for side in sides:
            side.line(zigzag + offset)


def _roll(pen: Pen, width: float, depth: float) -> None:
    pen.box(0, width + 0.05j)
    if pen.canvas.rng.random() < 0.5:
        pen.styled(pen.canvas.rng.choice(["dashed", "line"])).box(0, width - 2.1j)


def draw_window(pen: Pen, width: float, depth: float, style: SymbolStyle) -> None:
    """Draw a window. The outside is at the far face."""
    pen = pen.as_symbol() if style.has_blocks else pen
    if style.shade:
        pen.box(complex(-0.15, depth), complex(width + 0.15, depth + style.shade))
    if style.window == "sill":
        pen.box(complex(-0.03, depth * style.hinge_depth * 2), complex(width + 0.03, depth + 0.08))
    if style.window in ("gap", "sill"):
        return
    if depth < 0.05:
        pen, depth = pen.at(-0.05j), 0.1
    if style.window == "line":
        return pen.line(np.array([0, width]) + 1j * depth * style.hinge_depth)
    if style.window in ("box", "crossed"):
        return pen.box(0, complex(width, depth), crossed=style.window == "crossed")
    rows = 1j * depth * np.array(style.panes)
    pen.segments(rows, rows + width)
    if style.window == "frame":
        for post in np.linspace(0, width - 0.06, 2 + int(width / 0.9)):
            pen.box(post + rows[1] - 0.03j, post + rows[1] + 0.06 + 0.05j)
    if style.sill:
        pen.box(complex(-0.05, depth - 0.02), complex(width + 0.05, depth + style.sill))
        if style.lining:
            pen.box(-0.03 - 0.04j, width + 0.03)
    if style.has_casements and width < 1.8:
        side = pen.at(rows[1], flip=style.leaf == 0)
        _swing(side, width / 2, style)
        _swing(side.at(width, -1, flip=True), width / 2, style)
