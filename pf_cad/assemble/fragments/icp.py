"""Kernels that settle one curved rim against another, and measure the seam between them."""

import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.fragments.coarse_alignment import Seeds
from pf_cad.assemble.fragments.distance_fields import REACH, DistanceFields, cell_at, gap_at
from pf_cad.assemble.fragments.problem import Contours

DEEPEST = 0.35  # overlap, in grains, past which two pieces do not fit
SEAM_GAP = 0.18  # up to which two rims are taken to run together
SHORTEST_SEAM = 6  # points
SAME_FIT = 0.15
GAPS = (0.012, 0.025, 0.05, 0.1, 0.2, 0.4)
BANDS = 3
BEYOND = (4, 9)  # points past a seam's end, at which the gap is read

# Columns of Fits.measures
LENGTH, SQUARED, ABSOLUTE, DEPTH, SUNK, BOW, WITHIN = range(7)
DETAIL = WITHIN + len(GAPS)  # for each band: the two sides' product, and each one's square
ENDS = DETAIL + 3 * BANDS  # for each end: two bends, their offset, and the gaps beyond
END_COLUMNS = 3 + len(BEYOND)
MEASURES = ENDS + 2 * END_COLUMNS


class Relief(NamedTuple):
    """For every point of every rim."""

    detail: np.ndarray  # (points, BANDS) how far it stands out, from fine to coarse
    bends: np.ndarray  # radians, over half a grain


class Fits(NamedTuple):
    """One row for each seed."""

    found: np.ndarray
    seams: np.ndarray  # (seeds, 2, 2) the first point of each rim, and the number of steps on
    measures: np.ndarray


@kernel
def fit_seeds(
    contours: Contours,
    fields: DistanceFields,
    relief: Relief,
    piece: int,
    seeds: Seeds,
    fits: Fits,
    gaps: np.ndarray,
    partners: np.ndarray,
) -> None:
    """Moves the seeds' poses to where they fit. `gaps` and `partners` are scratch."""
    for row in range(len(seeds.others)):
        other = seeds.others[row]
        if not _settle(contours, fields, piece, seeds, row) or _is_known(
            contours, seeds, fits, row
        ):
            continue
        first, count = contours.first[other], contours.first[other + 1] - contours.first[other]
        for n in range(count):
            point = contours.points[first + n] * seeds.turns[row] + seeds.shifts[row]
            gaps[n], slope = gap_at(fields, piece, point)
            opposed = (
                contours.normals[first + n] * seeds.turns[row] * slope.conjugate()
            ).real < -0.5
            partners[n] = fields.nearest[cell_at(fields, piece, point)] if opposed else -1
            fits.measures[row, DEPTH] = max(fits.measures[row, DEPTH], -gaps[n])
        start, steps = _longest_run(gaps, partners, count)
        if steps < SHORTEST_SEAM or fits.measures[row, DEPTH] > DEEPEST:
            continue
        own_start = partners[(start + steps) % count]
        own_steps = (partners[start] - own_start) % (
            contours.first[piece + 1] - contours.first[piece]
        )
        if not steps / 2 <= own_steps <= 2 * steps:
            continue
        fits.found[row] = True
        fits.seams[row, 0, 0], fits.seams[row, 0, 1] = own_start, own_steps
        fits.seams[row, 1, 0], fits.seams[row, 1, 1] = start, steps
        _measure_seam(contours, relief, piece, other, gaps, partners, fits, row)
        _measure_ends(contours, relief, piece, other, gaps, fits, row)


@inlined
def _settle(contours: Contours, fields: DistanceFields, piece: int, seeds: Seeds, row: int) -> bool:
    """Robust Gauss-Newton steps on the gap. False if the two pieces lie well inside each other."""
    other = seeds.others[row]
    turn = seeds.turns[row]
    shift = seeds.shifts[row]
    pivot = seeds.pivots[row]
    scale = 0.16
    for step in range(7):
        total = xx = xy = xt = yy = yt = tt = bx = by = bt = squared = 0.0
        for n in range(contours.first[other], contours.first[other + 1], 2 if step < 4 else 1):
            point = contours.points[n] * turn + shift
            gap, slope = gap_at(fields, piece, point)
            if gap < -(REACH - 0.05 if step < 3 else DEEPEST + 0.1):
                return False
            if gap > 3 * scale:
                continue
            opposed = (contours.normals[n] * turn * slope.conjugate()).real < -0.5
            weight = opposed / (1 + (gap / scale) ** 2) ** 2
            if gap < -scale:
                weight = max(weight, -0.2 * scale / gap)
            x, y, t = slope.real, slope.imag, ((point - pivot).conjugate() * slope).imag
            total, squared = total + weight, squared + weight * gap**2
            xx, xy, xt = xx + weight * x * x, xy + weight * x * y, xt + weight * x * t
            yy, yt, tt = yy + weight * y * y, yt + weight * y * t, tt + weight * t * t
            bx, by, bt = bx - weight * x * gap, by - weight * y * gap, bt - weight * t * gap
        if total < 1:
            return False
        # Damped, since nothing stops two straight stretches from sliding.
        xx, yy, tt = xx + 0.02 * total, yy + 0.02 * total, tt + 0.01 * total
        xx, xy, yy = xx - xt * xt / tt, xy - xt * yt / tt, yy - yt * yt / tt
        bx, by = bx - xt * bt / tt, by - yt * bt / tt
        move = complex(yy * bx - xy * by, xx * by - xy * bx) / (xx * yy - xy * xy)
        angle = (bt - xt * move.real - yt * move.imag) / tt
        spin = complex(math.cos(angle), math.sin(angle))
        turn, shift = turn * spin, (shift - pivot) * spin + pivot + move
        scale = min(scale, max(3 * (squared / total) ** 0.5, 0.025))
    seeds.turns[row], seeds.shifts[row] = turn, shift
    return True


@inlined
def _is_known(contours: Contours, seeds: Seeds, fits: Fits, row: int) -> bool:
    other = seeds.others[row]
    for earlier in range(row - 1, -1, -1):
        if seeds.others[earlier] != other:
            break
        apart = seeds.shifts[earlier] - seeds.shifts[row]
        spin = seeds.turns[earlier] - seeds.turns[row]
        squared = (
            apart.real**2 + apart.imag**2 + (spin.real**2 + spin.imag**2) * contours.area[other] / 4
        )
        if fits.found[earlier] and squared < SAME_FIT**2:
            return True
    return False


@inlined
def _longest_run(gaps: np.ndarray, partners: np.ndarray, count: int) -> tuple[int, int]:
    """The stretch of a rim that lies best along the other. It may bridge a chip."""
    best = total = 0.0
    start = best_start = best_steps = 0
    for n in range(count + count // 2):
        worth = (
            max(1 - (gaps[n % count] / SEAM_GAP) ** 2, -0.6) if partners[n % count] >= 0 else -0.8
        )
        if total <= 0 or n - start > 0.7 * count:
            total, start = 0.0, n
        total += worth
        if total > best:
            best, best_start, best_steps = total, start % count, n - start
    return best_start, best_steps if partners[best_start] >= 0 else 0


@inlined
def _measure_seam(
    contours: Contours,
    relief: Relief,
    piece: int,
    other: int,
    gaps: np.ndarray,
    partners: np.ndarray,
    fits: Fits,
    row: int,
) -> None:
    first, count, out = (
        contours.first[other],
        contours.first[other + 1] - contours.first[other],
        fits.measures,
    )
    start, steps, step = (
        fits.seams[row, 1, 0],
        fits.seams[row, 1, 1],
        contours.perimeter[other] / count,
    )
    origin = contours.points[first + start]
    chord = contours.points[first + (start + steps) % count] - origin
    chord = chord.conjugate() / (abs(chord) + 1e-9)
    out[row, LENGTH] = steps * step
    for n in range(count):
        out[row, SUNK] += step * max(-gaps[n] - 0.05, 0.0)
        for column in range(len(GAPS)):
            out[row, WITHIN + column] += step * (partners[n] >= 0 and abs(gaps[n]) < GAPS[column])
    for walked in range(steps + 1):
        n = (start + walked) % count
        out[row, SQUARED] += gaps[n] ** 2 / (steps + 1)
        out[row, ABSOLUTE] += abs(gaps[n]) ** 0.5 / (steps + 1)
        out[row, BOW] += ((contours.points[first + n] - origin) * chord).imag ** 2 / (steps + 1)
        for band in range(BANDS):
            # Near an end, both pieces stand out towards their corners.
            if partners[n] >= 0 and min(walked, steps - walked) >= 1 + 2 * band:
                own = relief.detail[contours.first[piece] + partners[n], band]
                its = -relief.detail[first + n, band]
                out[row, DETAIL + 3 * band] += step * own * its
                out[row, DETAIL + 3 * band + 1] += step * own * own
                out[row, DETAIL + 3 * band + 2] += step * its * its


@inlined
def _measure_ends(
    contours: Contours,
    relief: Relief,
    piece: int,
    other: int,
    gaps: np.ndarray,
    fits: Fits,
    row: int,
) -> None:
    count, seams = contours.first[other + 1] - contours.first[other], fits.seams
    for end in range(2):
        way, column = 2 * end - 1, ENDS + END_COLUMNS * end
        its_end = seams[row, 1, 0] + end * seams[row, 1, 1]
        own_end = seams[row, 0, 0] + (1 - end) * seams[row, 0, 1]
        own_bend, own_steps = _corner_near(contours, relief, piece, own_end, -way)
        its_bend, its_steps = _corner_near(contours, relief, other, its_end, way)
        fits.measures[row, column] = max(own_bend, its_bend)
        fits.measures[row, column + 1] = min(own_bend, its_bend)
        fits.measures[row, column + 2] = abs(own_steps - its_steps) / 5
        for n in range(len(BEYOND)):
            fits.measures[row, column + 3 + n] = 3 * gaps[(its_end + way * BEYOND[n]) % count]


@inlined
def _corner_near(
    contours: Contours, relief: Relief, piece: int, point: int, way: int
) -> tuple[float, int]:
    first, count = contours.first[piece], contours.first[piece + 1] - contours.first[piece]
    best, bend, place = -9.0, 0.0, 0
    for steps in range(-3, 13):
        here = relief.bends[first + (point + way * steps) % count]
        if here - 0.04 * abs(steps - 1) > best:
            best, bend, place = here - 0.04 * abs(steps - 1), here, steps
    return bend, place
