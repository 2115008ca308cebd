"""Iterative closest point (ICP) between two curved contours, and measures of the seam it finds.

The variant is point-to-plane with robust weights. The host's signed distance field stands in for
the search for closest points (Fitzgibbon, 2003). The host stays, and the guest moves.
"""

import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.fragments.coarse_alignment import Seeds
from pf_cad.assemble.fragments.config import CONTOURS, ICP, Grip
from pf_cad.assemble.fragments.distance_fields import DistanceFields, cell_at, gap_at
from pf_cad.assemble.fragments.problem import Contours

# These give the shape of the features that the perceptron of pairings was fitted to.
GAP_LIMITS = (0.012, 0.025, 0.05, 0.1, 0.2, 0.4)
BANDS = 3
PAST_END = (4, 9)  # points past a seam's end, at which the gap is read
HOST, GUEST = range(2)


class IcpContext(NamedTuple):
    """All that the fits of one jigsaw share."""

    contours: Contours
    fields: DistanceFields
    detail: np.ndarray  # (points, BANDS) how far each point stands out, from fine scales to coarse
    bends: np.ndarray  # (points,) the angle through which the contour turns about each
    grip: Grip
    gaps: np.ndarray  # scratch for the gap from each of the guest's points to the host
    partners: np.ndarray  # scratch for the host's point that faces each, or -1


class Fits(NamedTuple):
    """The seam that each seed leads to, and its measures. The first axis is the seeds."""

    found: np.ndarray  # whether there is a seam, and a new one
    starts: np.ndarray  # (seeds, 2) its first point on the HOST and on the GUEST
    steps: np.ndarray  # (seeds, 2) how many points further it ends
    length: np.ndarray
    mean_square_gap: np.ndarray
    mean_root_gap: np.ndarray
    mean_square_bow: np.ndarray  # of the seam from its chord
    depth: np.ndarray  # of the deepest overlap
    overlap: np.ndarray  # its area
    within: np.ndarray  # (seeds, GAP_LIMITS) the length of contour that lies so near the host
    detail: np.ndarray  # (seeds, BANDS, 3) sums of the two sides' product, and of each one's square
    # (seeds, 2 ends, features) the sharper and the blunter corner near each end, the distance
    # between those two, and the gaps past the end
    ends: np.ndarray

    @classmethod
    def empty(cls, seeds: int) -> "Fits":
        """Rows of zeros for so many seeds."""
        spans = [np.zeros((seeds, 2), int) for _ in range(2)]
        shapes = [*[()] * 6, (len(GAP_LIMITS),), (BANDS, 3), (2, 3 + len(PAST_END))]
        measures = [np.zeros((seeds, *shape)) for shape in shapes]
        return cls._make([np.zeros(seeds, bool), *spans, *measures])


@kernel
def fit_seeds(context: IcpContext, host: int, seeds: Seeds, fits: Fits) -> None:
    """Move each seed's pose to where its guest fits the host, and fill in its row of `fits`."""
    contours, partners = context.contours, context.partners
    for row in range(len(seeds.guests)):
        if not _align(context, host, seeds, row) or _repeats(contours, seeds, fits, row):
            continue
        guest = seeds.guests[row]
        count = _point_count(contours, guest)
        fits.depth[row] = _find_partners(context, host, guest, seeds.turns[row], seeds.shifts[row])
        start, steps = _best_run(context, count)
        if steps < ICP.shortest_seam or fits.depth[row] > ICP.max_depth:
            continue
        host_start = partners[(start + steps) % count]  # the two contours run opposite ways
        host_steps = (partners[start] - host_start) % _point_count(contours, host)
        if not steps / 2 <= host_steps <= 2 * steps:
            continue
        fits.found[row] = True
        fits.starts[row, HOST], fits.steps[row, HOST] = host_start, host_steps
        fits.starts[row, GUEST], fits.steps[row, GUEST] = start, steps
        _measure_seam(context, host, guest, fits, row)
        _measure_ends(context, host, guest, fits, row)


@inlined
def _point_count(contours: Contours, piece: int) -> int:
    return contours.first[piece + 1] - contours.first[piece]


@inlined
def _align(context: IcpContext, host: int, seeds: Seeds, row: int) -> bool:
    """Run ICP on one seed by Gauss-Newton steps. False if the pieces lie deep inside each other."""
    contours, guest, pivot = context.contours, seeds.guests[row], seeds.pivots[row]
    turn, shift, scale = seeds.turns[row], seeds.shifts[row], ICP.first_scale
    grip = context.grip
    for iteration in range(ICP.iterations):
        stride = 2 if iteration < ICP.sparse_iterations else 1
        is_early = iteration < ICP.lenient_iterations
        deepest = CONTOURS.field_reach - 0.05 if is_early else ICP.max_depth + 0.1
        # The normal equations in x, y and the angle t: their matrix, and right-hand side b.
        xx = xy = xt = yy = yt = tt = bx = by = bt = total = squared = 0.0
        for n in range(contours.first[guest], contours.first[guest + 1], stride):
            point = contours.points[n] * turn + shift
            gap, gradient = gap_at(context.fields, host, point)
            if gap < -deepest:
                return False
            if gap > 3 * scale:
                continue
            cosine = (contours.normals[n] * turn * gradient.conjugate()).real
            opposed = cosine < -grip.opposed_cosine
            weight = 1 / (1 + (gap / scale) ** 2) ** 2 if opposed else 0.0  # Geman-McClure
            if gap < -scale:  # overlap always pushes back
                weight = max(weight, -0.2 * scale / gap)
            x, y, t = gradient.real, gradient.imag, ((point - pivot).conjugate() * gradient).imag
            total, squared = total + weight, squared + weight * gap**2
            xx, xy, xt = xx + weight * x * x, xy + weight * x * y, xt + weight * x * t
            yy, yt, tt = yy + weight * y * y, yt + weight * y * t, tt + weight * t * t
            bx, by, bt = bx - weight * x * gap, by - weight * y * gap, bt - weight * t * gap
        if total < 1:
            return False
        xx, yy = xx + grip.shift_damping * total, yy + grip.shift_damping * total
        tt += grip.turn_damping * total
        # The angle is eliminated first, by its Schur complement.
        xx, xy, yy = xx - xt * xt / tt, xy - xt * yt / tt, yy - yt * yt / tt
        bx, by = bx - xt * bt / tt, by - yt * bt / tt
        move = complex(yy * bx - xy * by, xx * by - xy * bx) / (xx * yy - xy * xy)
        angle = (bt - xt * move.real - yt * move.imag) / tt
        spin = complex(math.cos(angle), math.sin(angle))
        turn, shift = turn * spin, (shift - pivot) * spin + pivot + move
        scale = min(scale, max(3 * (squared / total) ** 0.5, grip.last_scale))
    seeds.turns[row], seeds.shifts[row] = turn, shift
    return True


@inlined
def _repeats(contours: Contours, seeds: Seeds, fits: Fits, row: int) -> bool:
    """Whether an earlier seed of the same guest has led to this pose."""
    guest = seeds.guests[row]
    for earlier in range(row - 1, -1, -1):
        if seeds.guests[earlier] != guest:
            break
        apart = seeds.shifts[earlier] - seeds.shifts[row]
        spin = seeds.turns[earlier] - seeds.turns[row]
        swept = (spin.real**2 + spin.imag**2) * contours.area[guest] / 4
        if fits.found[earlier] and apart.real**2 + apart.imag**2 + swept < ICP.same_fit**2:
            return True
    return False


@inlined
def _find_partners(
    context: IcpContext, host: int, guest: int, turn: complex, shift: complex
) -> float:
    """Fill the context's `gaps` and `partners` for this pose, and return the deepest overlap."""
    contours, fields, depth = context.contours, context.fields, 0.0
    for n in range(_point_count(contours, guest)):
        point = contours.points[contours.first[guest] + n] * turn + shift
        normal = contours.normals[contours.first[guest] + n] * turn
        context.gaps[n], gradient = gap_at(fields, host, point)
        opposed = (normal * gradient.conjugate()).real < -ICP.opposed_cosine
        context.partners[n] = fields.nearest[cell_at(fields, host, point)] if opposed else -1
        depth = max(depth, -context.gaps[n])
    return depth


@inlined
def _best_run(context: IcpContext, count: int) -> tuple[int, int]:
    """The start and steps of the stretch of the guest that lies best along the host.

    This is a maximum subarray (Kadane's algorithm) round the contour, so it may bridge a chip.
    """
    gaps, partners, seam_gap = context.gaps, context.partners, context.grip.seam_gap
    best = total = 0.0
    start = best_start = best_steps = 0
    for n in range(count + count // 2):
        worth = -ICP.unmatched_cost
        if partners[n % count] >= 0:
            worth = max(1 - (gaps[n % count] / seam_gap) ** 2, -ICP.wide_gap_cost)
        if total <= 0 or n - start > ICP.longest_seam * count:
            total, start = 0.0, n
        total += worth
        if total > best:
            best, best_start, best_steps = total, start % count, n - start
    return best_start, best_steps if partners[best_start] >= 0 else 0


@inlined
def _measure_seam(context: IcpContext, host: int, guest: int, fits: Fits, row: int) -> None:
    contours, gaps, partners = context.contours, context.gaps, context.partners
    first, count = contours.first[guest], _point_count(contours, guest)
    start, steps = fits.starts[row, GUEST], fits.steps[row, GUEST]
    step, origin = contours.perimeter[guest] / count, contours.points[first + start]
    chord = contours.points[first + (start + steps) % count] - origin
    back = chord.conjugate() / (abs(chord) + 1e-9)
    fits.length[row] = steps * step
    for n in range(count):
        fits.overlap[row] += step * max(-gaps[n] - 0.05, 0.0)
        for column in range(len(GAP_LIMITS)):
            if partners[n] >= 0 and abs(gaps[n]) < GAP_LIMITS[column]:
                fits.within[row, column] += step
    for walked in range(steps + 1):
        n = (start + walked) % count
        bow = ((contours.points[first + n] - origin) * back).imag
        fits.mean_square_gap[row] += gaps[n] ** 2 / (steps + 1)
        fits.mean_root_gap[row] += abs(gaps[n]) ** 0.5 / (steps + 1)
        fits.mean_square_bow[row] += bow**2 / (steps + 1)
        for band in range(BANDS):
            # Near an end, both pieces stand out towards their corners.
            if partners[n] >= 0 and min(walked, steps - walked) >= 1 + 2 * band:
                of_host = context.detail[contours.first[host] + partners[n], band]
                of_guest = -context.detail[first + n, band]
                fits.detail[row, band, 0] += step * of_host * of_guest
                fits.detail[row, band, 1] += step * of_host * of_host
                fits.detail[row, band, 2] += step * of_guest * of_guest


@inlined
def _measure_ends(context: IcpContext, host: int, guest: int, fits: Fits, row: int) -> None:
    count = _point_count(context.contours, guest)
    for end in range(2):
        outwards, out = 2 * end - 1, fits.ends[row, end]
        guest_end = fits.starts[row, GUEST] + end * fits.steps[row, GUEST]
        host_end = fits.starts[row, HOST] + (1 - end) * fits.steps[row, HOST]
        host_bend, host_steps = _corner_near(context, host, host_end, -outwards)
        guest_bend, guest_steps = _corner_near(context, guest, guest_end, outwards)
        out[0], out[1] = max(host_bend, guest_bend), min(host_bend, guest_bend)
        out[2] = abs(host_steps - guest_steps) / 5
        for n in range(len(PAST_END)):
            out[3 + n] = 3 * context.gaps[(guest_end + outwards * PAST_END[n]) % count]


@inlined
def _corner_near(context: IcpContext, piece: int, point: int, outwards: int) -> tuple[float, int]:
    """The bend of the sharpest corner near a seam's end, and how many points past it that is."""
    first, count = context.contours.first[piece], _point_count(context.contours, piece)
    best, best_bend, best_steps = -np.inf, 0.0, 0
    for steps in range(-3, 13):
        bend = context.bends[first + (point + outwards * steps) % count]
        merit = bend - 0.04 * abs(steps - 1)
        if merit > best:
            best, best_bend, best_steps = merit, bend, steps
    return best_bend, best_steps
