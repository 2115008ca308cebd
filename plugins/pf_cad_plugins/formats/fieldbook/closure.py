"""Whether a room closes, and if it does not, which measurement to check."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pf_cad.errors import InputError
from pf_cad_plugins.formats.fieldbook.traverse import (
    LENGTH_ERROR,
    Measure,
    Shape,
    shapes_of,
    turns_of,
)

# In metres:
MOST_MISCLOSURE = 0.05
MOST_SKEW = 0.1  # by which the end of a wall may lie off square, where nothing fixes its corner
MOST_ADJUSTMENT = 0.3  # of a length; past this the outline would be an invention
SPLAY_SKEW = 0.03  # of the other corners of a room with a splay

ANGLE_ALLOWANCE = 0.003  # of the perimeter, if the angles were measured and not just square
LEAST_SPLAY = math.radians(12)
RIVAL_COST = 3.0  # within which two shapes, or two blunders, are about as likely
MOST_SUSPECTS = 3
MOST_SPLAYED_WALLS = 12


class Closure(NamedTuple):
    """A room's outline, and how far it can be trusted."""

    corners: np.ndarray
    misclosure: float  # metres
    doubt: str = ""  # completes the room's name
    remark: str = ""


def closed(names: Sequence[str], measures: Sequence[Measure]) -> Closure:
    """The outline of a room whose corners have these names. Raises InputError if it has none."""
    count = len(names)
    best, *rivals = shapes_of(count, measures)
    misclosure, is_closed = _misclosure(best, measures)
    if is_closed:
        return Closure(best.corners, misclosure, _rival_doubt(names, best, rivals))

    if any(each.is_angle for each in measures):
        shifted = [
            m._replace(corners=((m.corners[0] + 1) % count,)) if m.is_angle else m for m in measures
        ]
        other, *rivals = shapes_of(count, shifted)
        if (found := _misclosure(other, shifted))[1]:
            remark = "each angle was taken at the end of its wall, as the room closes only so"
            return Closure(other.corners, found[0], _rival_doubt(names, other, rivals), remark)

    if splays := _splays(count, measures, best):
        wall, shape = splays[0]
        words = f"wall {names[wall]}-{names[(wall + 1) % count]} was taken for a splay"
        if count % 2 and len(splays) == 1:  # an odd number of corners cannot all be square
            return Closure(shape.corners, 0.0, remark=words)
        return Closure(
            shape.corners, 0.0, f"{words}; check its length, and give an angle or a diagonal"
        )

    cause = f"does not close, by {misclosure:.3f} m; {_advice(names, measures, best)}"
    lengths = best.residuals[:-count]
    if (
        best.cost > 1e11
        or abs(lengths).max() * LENGTH_ERROR > MOST_ADJUSTMENT
        or turns_of(best.corners).max() > 3.1
    ):
        raise InputError(cause)
    return Closure(best.corners, misclosure, cause)


def _free_corners(shape: Shape) -> np.ndarray:
    """Whether each corner could turn without changing any measurement."""
    measured = shape.jacobian[shape.is_measured]
    turning = shape.jacobian[-len(shape.turns) :]
    left = turning - turning @ np.linalg.pinv(measured, 1e-7) @ measured
    return shape.is_assumed & (np.linalg.norm(left, axis=1) > 1e-3)


def _offsets(shape: Shape) -> np.ndarray:
    """How far off square the shorter wall ends, at each corner that nothing fixes."""
    walls = abs(np.roll(shape.corners, -1) - shape.corners)
    return shape.skews * np.minimum(walls, np.roll(walls, 1)) * _free_corners(shape)


def _misclosure(shape: Shape, measures: Sequence[Measure]) -> tuple[float, bool]:
    """The metres by which a room's measurements disagree, and whether that is little enough.

    Without diagonals, that is the gap between the two ends of the traverse. With them, it is the
    difference between a length and what all the others make it.
    """
    count, lengths = len(shape.corners), [each for each in measures if not each.is_angle]
    walls = {m.corners[0]: m.value for m in lengths if (m.corners[1] - m.corners[0]) % count == 1}
    excess, limit = shape.turns.sum() - math.tau, MOST_MISCLOSURE
    if any(m.is_angle and abs(math.remainder(m.value, math.pi / 2)) > 1e-6 for m in measures):
        limit += ANGLE_ALLOWANCE * sum(walls.values())
    is_sound = shape.cost < 1e11
    is_traverse = len(walls) == len(lengths) == count and (
        not shape.is_assumed.any() or (_free_corners(shape).any() and abs(excess) < 0.03)
    )
    if is_traverse:
        headings = np.exp(1j * (shape.turns - excess / count).cumsum())
        gap = abs(sum(walls[n] * headings[n] for n in range(count)))
        gap = max(gap, abs(excess) * max(walls.values()))
        return float(gap), is_sound and gap <= limit
    measured = shape.jacobian[shape.is_measured]
    redundancies = 1 - np.einsum("ij,ji->i", measured, np.linalg.pinv(measured, 1e-7))
    residuals = abs(shape.residuals[shape.is_measured])
    checked = np.flatnonzero(redundancies[: len(lengths)] > 1e-4)
    gap = 0.0
    if len(checked):
        scores = (residuals[checked] / redundancies[checked] ** 0.5).round(2) + redundancies[
            checked
        ] / 1e3
        worst = checked[scores.argmax()]
        gap = LENGTH_ERROR * residuals[worst] / redundancies[worst]
    offset = float(_offsets(shape).max())
    if offset > MOST_SKEW:
        return max(float(gap), offset), False
    is_consistent = residuals.max() < 4 and (gap <= limit or residuals.max() < 2)
    return float(gap), is_sound and bool(is_consistent)


def _rival_doubt(names: Sequence[str], best: Shape, rivals: Sequence[Shape]) -> str:
    """Words on the corners that may point either way, if another shape closes as well."""
    own = turns_of(best.corners) < 0
    for rival in rivals:
        if (
            rival.cost < best.cost + RIVAL_COST
            and (own != (other := turns_of(rival.corners) < 0)).any()
        ):
            taken, instead = (
                " and ".join(names[n] for n in np.flatnonzero(each).tolist()) or "none"
                for each in (own & ~other, other & ~own)
            )
            cause = (
                f"corners that point into the room were taken to be {taken}, but may be {instead}"
            )
            return f"{cause}; give those the angle 270"
    return ""


def _splays(count: int, measures: Sequence[Measure], best: Shape) -> list[tuple[int, Shape]]:
    """Each wall that lets the room close if it alone is well off square, with that shape."""
    is_free, found = _free_corners(best), []
    is_whole = sum(not each.is_angle for each in measures) >= count
    for wall in range(count if is_whole and 3 < count <= MOST_SPLAYED_WALLS else 0):
        if is_free[wall] and is_free[(wall + 1) % count]:
            shape = shapes_of(count, measures, splay=wall)[0]
            off = abs(math.remainder(turns_of(shape.corners)[wall], math.pi / 2))
            is_square = (shape.skews * max(m.value for m in measures)).max() < SPLAY_SKEW
            if off > LEAST_SPLAY and is_square and shape.cost < 20:
                found.append((wall, shape))
    return sorted(found, key=lambda each: each[1].cost)


def _advice(names: Sequence[str], measures: Sequence[Measure], best: Shape) -> str:
    """What to check: the measurements without each of which the others agree best."""
    count, trials = len(names), []
    for number, each in enumerate(measures):
        rest = [*measures[:number], *measures[number + 1 :]]
        if sum(not m.is_angle for m in rest) >= count - 1:
            shape = shapes_of(count, rest)[0]
            trials.append((shape.cost, each, each.on(shape.corners)))
    least = min((cost for cost, *_ in trials), default=0.0)
    likely = [trial for trial in trials if trial[0] < least + RIVAL_COST]
    likely.sort(key=lambda trial: (round(trial[0]), -trial[1].value))

    def words(each: Measure, other: float) -> str:
        name, sizes = each.name, [f"{value:.3f} m" for value in (each.value, other)]
        if each.is_angle:
            name = f"the angle at {name}"
            sizes = [f"{math.degrees(value):.1f}°" for value in (each.value, other)]
        return f"{name} on {each.place} ({sizes[0]}, where the rest give {sizes[1]})"

    suspects = " or ".join(words(each, other) for _, each, other in likely[:MOST_SUSPECTS])
    advice = f"check {suspects or 'its lengths'}"
    if (offsets := _offsets(best)).any():
        corner = int(offsets.argmax())
        diagonal = f"{names[corner - 1]}-{names[(corner + 1) % count]}"
        advice += f", or if it is out of square, add the diagonal {diagonal}"
    return advice
