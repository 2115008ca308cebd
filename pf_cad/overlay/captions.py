"""Captions: the few lines in a room that give its name and its area."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from pf_cad.errors import one_line
from pf_cad.geometry import as_point, inscribed_circle
from pf_cad.model import Piece
from pf_cad.overlay.items import Text
from pf_cad.overlay.lettering import Clearance, boxes_at, size_of, width_of, wrapped

__all__ = ["name_of"]

PITCH = 1.6  # letter heights from one line to the next
SIZES = (1.0, 0.85, 0.7, 0.6)  # at which a caption is tried
SMALLEST_FIGURE = 0.75  # of their full size, under which the lines below a name do not shrink
PLACES = 13  # that are tried across a room, each way
LONGEST_NAME = 80  # letters
# A caption costs the lines that it crosses, and also:
SHRINKING, WRAPPING, DROPPING, OFF_CENTRE = 5.0, 0.4, 2.5, 1.0
MOST_CROSSINGS = 3.0  # more make it no worse


def name_of(room: Piece) -> str:
    """What a room is called on a drawing: its name with any number, or else its use."""
    name = room.name or (room.type.title() if room.type != "other" else "")
    is_apart = room.number not in name
    return " ".join(one_line(f"{room.number} {name}" if is_apart else name).split())


def caption_in(
    shape: shapely.Polygon,
    name: Text | None,
    figures: Sequence[Text],
    clearance: Clearance,
    near: complex | None = None,
    may_wrap: bool = True,
) -> list[Text]:
    """A name with figures under it, at the best clear place in a shape; or nothing, if none fits.

    The texts may shrink, the name may wrap, and the last figures may be left out.
    """
    x, y, radius = inscribed_circle(shape)
    middle = shape.centroid
    is_central = shape.contains(middle) and shape.boundary.distance(middle) > 0.85 * radius
    ideal = near or (complex(middle.x, middle.y) if is_central else complex(x, y))
    left, bottom, right, top = shape.bounds
    grid = (
        np.linspace(left, right, PLACES + 2)[1:-1]
        + 1j * np.linspace(bottom, top, PLACES + 2)[1:-1, None]
    )
    close = ideal + radius * (np.linspace(-1, 1, 9) * np.array([[1], [1j]])).ravel()
    places = np.r_[ideal, close, grid.ravel()]
    places = places[shapely.contains_xy(shape, places.real, places.imag)]
    penalties = OFF_CENTRE * abs(places - ideal) / shape.area**0.5

    best, least = list[Text](), math.inf
    for cost, lines in sorted(_forms(name, figures, may_wrap), key=lambda form: form[0]):
        if cost >= least or not len(places):
            break
        width, pitches = max(size_of(line)[0] for line in lines), [PITCH * t.height for t in lines]
        if width > right - left or sum(pitches) > top - bottom:
            continue
        costs = clearance.costs(boxes_at(places[:1], width, sum(pitches)), shape)
        if costs[0] or penalties[0]:
            costs = clearance.costs(boxes_at(places, width, sum(pitches)), shape)
        costs = np.where(
            np.isfinite(costs), np.minimum(costs, MOST_CROSSINGS) + costs.clip(max=50) / 50, np.inf
        )
        costs = cost + costs + penalties[: len(costs)]
        if costs.min() < least:
            least, levels = (
                costs.min(),
                sum(pitches) / 2 - np.cumsum(pitches) + np.divide(pitches, 2),
            )
            positions = places[costs.argmin()] + 1j * levels
            best = [t._replace(position=as_point(z)) for t, z in zip(lines, positions, strict=True)]
    return best


def _forms(
    name: Text | None, figures: Sequence[Text], may_wrap: bool
) -> Iterator[tuple[float, list[Text]]]:
    """Each way to set a caption, with its cost."""
    wrappings: list[list[str]] = [[]]
    if name and name.text:
        text = name.text[:LONGEST_NAME]
        longest = max(width_of(word, name.is_bold) for word in text.split())
        widths = (
            max(longest, share * width_of(text, name.is_bold)) for share in (0.62, 0.4) if may_wrap
        )
        wrappings = [[text], *(wrapped(text, width, name.is_bold) for width in widths)]
    for size in SIZES:
        for lines in map(list, dict.fromkeys(map(tuple, wrappings))):
            names = [name._replace(text=each, height=size * name.height) for each in lines if name]
            for count in range(not names, len(figures) + 1):
                shrunk = [
                    t._replace(height=max(size, SMALLEST_FIGURE) * t.height)
                    for t in figures[:count]
                ]
                dropped = sum(DROPPING / 3**n for n in range(count, len(figures)))
                yield SHRINKING * (1 - size) + WRAPPING * len(lines) + dropped, names + shrunk


def tag_at(
    text: Text, places: np.ndarray, clearance: Clearance, within: shapely.Geometry | None = None
) -> Text | None:
    """A short text at the first of these places that crosses least, or None if none is clear."""
    costs = clearance.costs(boxes_at(places, *size_of(text)), within)
    if not np.isfinite(costs.min()):
        return None
    tag = text._replace(position=as_point(places[costs.argmin()]))
    clearance.take([tag])
    return tag
