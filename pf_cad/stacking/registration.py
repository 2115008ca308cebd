"""The poses in which one storey may lie on another, and the probability of each.

The walls' directions give a few turns. For each, corners that point the same way vote for a shift,
as in a generalised Hough transform. The best poses are refined by point-to-line ICP, and scored by
the faces that stand on each other, the shafts that go on down, and the rooms that overhang.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from pf_cad.geometry import as_complex, as_pose, polygon, unit
from pf_cad.model import Constraint, Pose
from pf_cad.stacking.config import STACKING
from pf_cad.stacking.floor import Faces, Floor, directed, holds, points_within

DEGREES = 360
SHAFT_SAMPLES = 24
TRIED_SHAFTS = 6  # of each kind, whose centres give poses


class Registration(NamedTuple):
    """One way in which the upper storey may lie on the lower."""

    pose: Pose  # takes the upper storey, as it is placed, onto the lower
    score: float  # log-odds
    chance: float


def register(
    upper: Floor, lower: Floor, hints: Sequence[Constraint] = (), is_upright: bool = False
) -> list[Registration]:
    """The likeliest poses of a storey on the one below, best first.

    The `hints` are of the kind "above", in the placed rooms' coordinates. `is_upright` says that
    the two are probably drawn the same way up.
    """
    judge = _Judge(upper, lower, hints, is_upright)
    turns, shifts = _hypotheses(upper, lower, hints)
    best = _distinct(upper, turns, shifts, judge.scores(turns, shifts, STACKING.coarse_samples))
    turns, shifts = _refined(
        upper.faces.thinned(STACKING.most_samples), lower, turns[best], shifts[best]
    )
    scores = judge.scores(turns, shifts, STACKING.most_samples)
    best = _distinct(upper, turns, shifts, scores)
    chances = softmax(np.r_[scores[best], STACKING.unseen_score])
    if _has_shifted_stair(upper, lower, turns[best[0]], shifts[best[0]]):
        chances[0] = min(chances[0], STACKING.shifted_stair_chance)
    return [
        Registration(as_pose(turns[n], shifts[n]), float(scores[n]), float(chance))
        for n, chance in zip(best, chances, strict=False)
    ]


def _has_shifted_stair(upper: Floor, lower: Floor, turn: complex, shift: complex) -> bool:
    """Whether a pose lays every stair a little beside a stair of its size, and none on one."""
    own, below = upper.shafts["stair"], lower.shafts["stair"]
    apart = abs(_centres(own)[:, None] * turn + shift - _centres(below))
    ratios = shapely.area(own)[:, None] / shapely.area(below) if apart.size else apart
    nearest = apart[abs(np.log(ratios)) < STACKING.same_size].min(initial=np.inf)
    return bool(STACKING.plumb < nearest < STACKING.beside)


def _centres(shapes: Sequence[shapely.Polygon]) -> np.ndarray:
    return as_complex(shapely.get_coordinates(shapely.centroid(shapes)))


def _turns(upper: Floor, lower: Floor) -> np.ndarray:
    """The turns that make most of the two storeys' walls parallel."""
    spectra = []
    for edges in (upper.shapes.edges, lower.shapes.edges):
        degrees = np.rint(np.angle(edges, deg=True)).astype(int) % DEGREES
        spectra.append(np.fft.fft(np.bincount(degrees, abs(edges), DEGREES)))
    matches = gaussian_filter1d(np.fft.ifft(spectra[1] * spectra[0].conj()).real, 1, mode="wrap")
    peaks = np.flatnonzero(
        (matches > np.roll(matches, 1))
        & (matches >= np.roll(matches, -1))
        & (matches > matches.max() / 5)
    )
    peaks = peaks[np.argsort(-matches[peaks], kind="stable")[: STACKING.most_turns]]
    before, at, after = (np.log(matches[(peaks + step) % DEGREES]) for step in (-1, 0, 1))
    return np.exp(
        1j
        * np.radians(
            np.r_[peaks + (before - after) / (2 * (before - 2 * at + after)), 0][
                : max(len(peaks), 1)
            ]
        )
    )


def _hypotheses(
    upper: Floor, lower: Floor, hints: Sequence[Constraint]
) -> tuple[np.ndarray, np.ndarray]:
    """Poses to try, as turns and shifts: by the corners' votes, by shafts, and by hints."""
    (corners, bisectors), (below, below_bisectors) = upper.corners, lower.corners
    anchors = [
        (upper.centre, lower.centre),
        *(_hinted_points(hint, upper, lower) for hint in hints),
    ]
    for kind in ("stair", "lift"):
        own, other = (_centres(each.shafts[kind][:TRIED_SHAFTS]) for each in (upper, lower))
        anchors += [(one, two) for one in own for two in other]
    here, there = np.array(anchors).T
    turns, shifts = [], []
    for turn in _turns(upper, lower):
        one, other = np.nonzero(
            abs(bisectors[:, None] * turn - below_bisectors) < STACKING.same_bisector
        )
        votes = below[other] - corners[one] * turn
        found = [there - here * turn]
        for offset in (0, 0.5 + 0.5j):  # two grids, since one may part a cluster
            cells, counts = np.unique(
                np.round(votes / STACKING.vote_pitch + offset),
                return_inverse=True,
                return_counts=True,
            )[1:]
            sums = np.bincount(cells, votes.real) + 1j * np.bincount(cells, votes.imag)
            found.append(
                (sums / counts)[np.argsort(-counts, kind="stable")[: STACKING.shifts_per_turn]]
            )
        shifts.append(np.concatenate(found))
        turns.append(np.full(len(shifts[-1]), turn))
    return np.concatenate(turns), np.concatenate(shifts)


def _hinted_points(hint: Constraint, upper: Floor, lower: Floor) -> tuple[complex, complex]:
    """The two corners of a hint, or else the middles of its two rooms."""
    rooms = upper.rooms[hint.pieces[0]], lower.rooms[hint.pieces[1]]
    points = [span.start for span in hint.spans] or [
        polygon(room).centroid.coords[0] for room in rooms
    ]
    return complex(*points[0]), complex(*points[1])


def _distinct(upper: Floor, turns: np.ndarray, shifts: np.ndarray, scores: np.ndarray) -> list[int]:
    """The best few poses that really differ, by non-maximum suppression."""
    centres, kept, left = upper.centre * turns + shifts, list[int](), scores.copy()
    while len(kept) < STACKING.finalists and np.isfinite(left.max()):
        kept.append(best := int(left.argmax()))
        left[
            abs(centres - centres[best]) + abs(turns - turns[best]) * upper.radius
            < STACKING.same_pose
        ] = -np.inf
    return kept


def _matches(
    faces: Faces, lower: Floor, turns: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pose and sample: its place, the nearest sample below, and how far inside that it is.

    Where no face is near, that distance is large.
    """
    points = faces.points * turns[:, None] + shifts[:, None]
    reach = 2 * STACKING.near_wall
    distances, nearest = lower.tree.query(
        directed(points, faces.directions * turns[:, None]), distance_upper_bound=reach
    )
    nearest = np.where(np.isfinite(distances), nearest, 0)
    seen = (points - lower.faces.points[nearest]) / lower.faces.directions[nearest]
    return (
        points,
        nearest,
        np.where(np.isfinite(distances) & (abs(seen.real) < STACKING.pitch), seen.imag, 10 * reach),
    )


def _refined(
    faces: Faces, lower: Floor, turns: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The poses after a few steps of ICP."""
    for width in STACKING.icp_widths:
        points, nearest, misses = _matches(faces, lower, turns, shifts)
        normals, centres = 1j * lower.faces.directions[nearest], points.mean(1)
        leverage = (1j * (points - centres[:, None]) * normals.conj()).real
        jacobian = np.stack([normals.real, normals.imag, leverage], -1)
        weights = np.exp(-((misses / width) ** 2)) * np.where(
            faces.is_outer, STACKING.outer_gain, STACKING.inner_gain
        )
        weighted = (jacobian * weights[..., None]).mT
        x, y, angles = np.linalg.solve(
            weighted @ jacobian + 0.01 * np.eye(3), -weighted @ misses[..., None]
        )[..., 0].T
        spin = np.exp(1j * angles)
        turns, shifts = turns * spin, (shifts - centres) * spin + centres + x + 1j * y
    return turns, shifts


class _Judge(NamedTuple):
    """The score of poses of one storey on another."""

    upper: Floor
    lower: Floor
    hints: Sequence[Constraint]
    is_upright: bool

    def scores(self, turns: np.ndarray, shifts: np.ndarray, samples: int) -> np.ndarray:
        """The log-odds of each pose, from so many samples."""
        upper, lower = self.upper, self.lower
        faces = upper.faces.thinned(samples)
        _, nearest, misses = _matches(faces, lower, turns, shifts)
        on, near = (
            np.exp(-((misses / width) ** 2)) for width in (STACKING.on_wall, STACKING.near_wall)
        )
        gains = np.where(
            faces.is_outer & lower.faces.is_outer[nearest], STACKING.outer_gain, STACKING.inner_gain
        )
        gains += STACKING.window_gain * (faces.is_glazed & lower.faces.is_glazed[nearest])
        scores = (gains * (on + STACKING.near_share * (near - on))).sum(1) * faces.length
        floor = points_within(upper.footprint, samples) * turns[:, None] + shifts[:, None]
        scores /= (
            STACKING.temperature
            * max(min(upper.length, lower.length) / STACKING.usual_length, 1) ** 0.5
        )
        # A large overhang is more likely a part that was not surveyed below, so it saturates.
        overhang = upper.footprint.area * (~holds(lower.bearing, floor)).mean(1)
        overhang -= max(upper.footprint.area - lower.bearing.area, 0)
        scores -= STACKING.overhang_cost * np.log1p(overhang.clip(min=0) / STACKING.small_overhang)
        for kind, gain in STACKING.shaft_gains:
            shafts, below = upper.shafts[kind], lower.shafts[kind]
            if shafts and below:
                covers = np.minimum(_covers(shafts, below, turns, shifts), 1)
                scores += gain * covers.sum(0) / min(len(shafts), len(below)) ** 0.5
        scores += STACKING.same_way_up * self.is_upright * (turns.real > 0.999)
        return scores + sum(self._hint_scores(hint, turns, shifts) for hint in self.hints)

    def _hint_scores(self, hint: Constraint, turns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        room, below = self.upper.rooms[hint.pieces[0]], self.lower.rooms[hint.pieces[1]]
        if not hint.spans:
            covers = _covers([polygon(room)], [polygon(below)], turns, shifts)[0]
            return -STACKING.broken_hint * (covers < STACKING.least_cover)
        here, there = _hinted_points(hint, self.upper, self.lower)
        one, other = (
            _bisector(as_complex(room.outline), here),
            _bisector(as_complex(below.outline), there),
        )
        is_alike = abs(one * turns - other) < STACKING.same_bisector
        is_plumb = abs(here * turns + shifts - there) < STACKING.plumb
        return np.where(is_plumb, STACKING.same_corner_gain * is_alike, -STACKING.broken_hint)


def _bisector(outline: np.ndarray, corner: complex) -> complex:
    before, at, after = np.roll(outline, 1 - abs(outline - corner).argmin())[:3]
    return complex(unit(unit(at - before) + unit(after - at)))


def _covers(
    shapes: Sequence[shapely.Polygon],
    below: Sequence[shapely.Polygon],
    turns: np.ndarray,
    shifts: np.ndarray,
) -> np.ndarray:
    """In each pose, how much of each shape lies on those below, as a share of the smaller."""
    union, smallest = shapely.union_all(below), float(np.median(shapely.area(below)))
    return np.array(
        [
            holds(
                union, points_within(shape, SHAFT_SAMPLES) * turns[:, None] + shifts[:, None]
            ).mean(1)
            * max(shape.area / smallest, 1)
            for shape in shapes
        ]
    )
