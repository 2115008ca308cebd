"""What a field book puts on a wall: doors, windows, open boundaries, stairs and fittings."""

from typing import NamedTuple, cast

import numpy as np

from pf_cad.errors import InputError
from pf_cad.geometry import as_point
from pf_cad.model import Hinge, Opening, OpeningKind, Swing
from pf_cad_plugins.formats.fieldbook.entries import Fields, Lengths
from pf_cad_plugins.formats.fieldbook.words import SWINGS, meaning_in

# In metres:
OVERRUN = 0.02  # by which a feature may pass the end of its wall
USUAL_GOING = 0.24  # of a stair whose steps were not counted
THICKEST_WALL, HIGHEST_ROOM = 2.0, 30.0
ARROW_HEAD = 0.12
MOST_STEPS = 60


class Side(NamedTuple):
    """A wall, as an entry names it."""

    start: complex  # from which offsets are measured
    end: complex
    inwards: complex  # a unit vector
    names: tuple[str, str]  # of those two corners

    @property
    def is_forward(self) -> bool:
        """Whether it runs counter-clockwise round its room."""
        return (self.inwards / (self.end - self.start)).imag > 0

    def at(self, along: float | np.ndarray, out: float | np.ndarray = 0.0) -> np.ndarray:
        """The points so far along the wall, and so far into the room."""
        direction = (self.end - self.start) / abs(self.end - self.start)
        return np.asarray(self.start + along * direction + out * self.inwards)


def size_of(fields: Fields, key: str, lengths: Lengths, most: float) -> float | None:
    """The metres under a key. Raises InputError if they are more than such a thing can be."""
    if (metres := lengths.of(fields, key)) and metres > most:
        raise InputError(f"give a {key} of {metres:.4g} m; check its unit")
    return metres


def _extent(fields: Fields, side: Side, lengths: Lengths) -> tuple[float, float]:
    """How far along its wall a feature starts and ends. Raises InputError if it is not on it."""
    offset, width, kind = (
        lengths.of(fields, "offset"),
        lengths.of(fields, "width"),
        fields["kind"].text,
    )
    if offset is None or not width:
        raise InputError(f"give a {kind} with no offset or no width")
    if (over := offset + width - abs(side.end - side.start)) > min(OVERRUN, width / 2):
        raise InputError(f"give a {kind} that ends {over:.3f} m past the end of its wall")
    return offset, offset + width - max(over, 0)


def opening_of(fields: Fields, side: Side, lengths: Lengths) -> Opening:
    """A door, window or open boundary. An InputError's message completes "rows that ..."."""
    kind = cast(OpeningKind, fields["kind"].text)
    sill, head, height = (
        size_of(fields, k, lengths, HIGHEST_ROOM) for k in ("sill", "head", "height")
    )
    if height and head is None and (sill is not None or kind != "window"):
        head = (sill or 0) + height
    elif height and head and sill is None and kind == "window":
        sill = head - height
    if head is not None and not 0 <= (sill or 0) < head:
        raise InputError(f"give a {kind} whose head is not above its sill")
    swing = meaning_in(fields["swing"].text, SWINGS) if "swing" in fields else None
    if "swing" in fields and swing in (None, "up", "down"):
        raise InputError("give a swing other than in, out, both, slides or folds")
    return Opening(
        kind,
        *(as_point(complex(side.at(along))) for along in _extent(fields, side, lengths)),
        hinge=_hinge(fields["hinge"].text, side) if "hinge" in fields else None,
        swing=cast(Swing | None, swing),
        reveal=size_of(fields, "reveal", lengths, THICKEST_WALL) or None,
        sill=sill,
        head=head,
        number=fields["mark"].text if "mark" in fields else "",
    )


def _hinge(text: str, side: Side) -> Hinge:
    """The end that a word names. Left and right are as seen from inside the room."""
    right, left = cast(tuple[Hinge, Hinge], ("start", "end")[:: 1 if side.is_forward else -1])
    words: dict[str, Hinge] = {"l": left, "left": left, "r": right, "right": right}
    words |= {"start": "start", "near": "start", "end": "end", "far": "end"}
    words |= {"both": "both", "double": "both"}
    words |= {side.names[0].lower(): "start", side.names[1].lower(): "end"}
    if text.lower() not in words:
        raise InputError(f"give a hinge other than {', '.join(side.names)}, left, right or both")
    return words[text.lower()]


def lines_of(fields: Fields, side: Side, lengths: Lengths) -> list[np.ndarray]:
    """The lines that draw a stair or a fitting, with its outline first."""
    (low, high), depth = (
        _extent(fields, side, lengths),
        size_of(fields, "depth", lengths, HIGHEST_ROOM),
    )
    if not depth:
        raise InputError(f"give a {fields['kind'].text} with no depth")
    lines = [side.at(np.array([low, high, high, low, low]), np.array([0, 0, depth, depth, 0]))]
    if fields["kind"].text != "stair":
        return lines
    # The flight runs the longer way: along the wall, or away from it.
    first, run, across = lines[0][0], lines[0][1] - lines[0][0], lines[0][3] - lines[0][0]
    run, across = (run, across) if abs(run) >= abs(across) else (across, run)
    counted = fields["steps"].text if "steps" in fields else ""
    steps = int(counted[:3]) if counted.isdecimal() else round(abs(run) / USUAL_GOING)
    steps = min(max(steps, 2), MOST_STEPS)
    lines += [first + run * n / steps + np.array([0, across]) for n in range(1, steps)]
    if (way := meaning_in(fields["swing"].text, SWINGS) if "swing" in fields else None) in (
        "up",
        "down",
    ):
        ends = first + across / 2 + run * np.array([0.5, steps - 0.5]) / steps
        foot, top = ends if way == "up" else ends[::-1]
        back = ARROW_HEAD * (foot - top) / abs(foot - top)
        lines.append(np.array([foot, top, top + back * (1 + 0.5j), top + back * (1 - 0.5j), top]))
    return lines
