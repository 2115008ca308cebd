"""How well the pictures of fragments continue from one run of an edge to another.

`pf_cad.imaging.continuation` scores single points, here called stations. They are summed in runs,
as in its training, and a run's score is set against those that it gets from the other pieces.
"""

from collections.abc import Mapping

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.special import logsumexp

from pf_cad.assemble.fragments.coarse_alignment import Seeds, best_seeds
from pf_cad.assemble.fragments.config import CONTOURS, PICTURES
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw, outward_normals, smoothed, windows
from pf_cad.geometry import unit
from pf_cad.imaging import continuation
from pf_cad.imaging.continuation import RUN, Damage, continuation_scores
from pf_cad.imaging.painting import Painting

STRIDE = 2  # points of a contour, from one station to the next
PIXEL = STRIDE * CONTOURS.step / continuation.SPACING  # of a patch
SEAM_SAMPLES = 16


class Runs:
    """The runs about every station of the painted pieces. Piece i's begin at `first[i]`."""

    def __init__(self, jigsaw: Jigsaw, paintings: Mapping[int, Painting], gap: float) -> None:
        self.jigsaw, self.painted = jigsaw, list(paintings)
        points, described = [], []
        damage = Damage(min(gap / PIXEL, continuation.WIDEST_BREAK), is_broken=True)
        for number, painting in paintings.items():
            contour = jigsaw.contour(number)
            inwards = -outward_normals(smoothed(contour, PICTURES.smoothing))[::STRIDE]
            points.append(contour[::STRIDE])
            drawn = (points[-1] + jigsaw.centres[number]) * jigsaw.length_scale
            described.append(continuation.describe(painting.patches(drawn, inwards), damage))
        self.points, self.descriptors = np.concatenate(points), continuation.joined(described)
        self.owners = np.repeat(self.painted, list(map(len, points)))
        self.first = np.searchsorted(self.owners, np.arange(jigsaw.size + 1))
        self.members = windows(self.first, np.arange(RUN) - RUN // 2)  # the stations of each run
        self.usual = np.concatenate(list(map(self._usual_scores, self.painted)), dtype=np.float32)

    def seeds(self, host: int) -> Seeds:
        """The poses of later pieces in which their pictures run on best from this one's."""
        odds, start = self._odds_from(host), self.first[host + 1]
        is_peak = odds == maximum_filter(odds, PICTURES.peak_width, mode="wrap")
        rows, columns = np.nonzero(is_peak & (odds > PICTURES.least_run_odds))
        guests = self.owners[start + columns]
        best = best_seeds(self.jigsaw, host, guests, odds[rows, columns], PICTURES.run_seeds)
        own = self.points[self.members[self.first[host] + rows[best]]]
        its = self.points[self.members[start + columns[best], ::-1]]
        pivots, centres = own.mean(1), its.mean(1)
        turns = unit(((own - pivots[:, None]) * (its - centres[:, None]).conj()).sum(1))
        return Seeds(guests[best], turns, pivots - centres * turns, pivots)

    def odds(self, pairings: Pairings) -> np.ndarray:
        """The sum of the runs' log-odds along each seam, or 0 if a piece has no picture."""
        contours, first, counts = self.jigsaw.bodies, self.first, np.diff(self.first)
        odds, share = np.zeros(len(pairings.pieces)), PICTURES.outlier_share
        samples = (np.arange(SEAM_SAMPLES) + 0.5) / SEAM_SAMPLES
        hosts = np.where(counts[pairings.pieces].all(1), pairings.pieces.min(1), -1)
        for host in self.painted[:-1]:
            rows = np.flatnonzero(hosts == host)
            host_first = rows[:, None], np.argsort(pairings.pieces[rows])
            pieces, arcs = pairings.pieces[host_first][..., None], pairings.arcs[host_first]
            along = arcs[..., :1] + np.diff(arcs) * np.stack([samples, samples[::-1]])
            # A run's middle lies half a step before its station.
            places = along % 1 * np.diff(contours.first)[pieces] / STRIDE + 0.5
            own = np.rint(places[:, 0]).astype(int)
            its = np.rint(places.sum(1) - own).astype(int) % counts[pieces[:, 1]]
            its += first[pieces[:, 1]] - first[host + 1]
            found = self._odds_from(host)[own % counts[host], its]
            found = np.logaddexp(found + np.log1p(-share), np.log(share))
            lengths = (np.diff(arcs) * contours.perimeter[pieces]).min((1, 2))
            odds[rows] = found.mean(1) * lengths / (RUN * STRIDE * CONTOURS.step)
        return odds

    def _odds_from(self, host: int) -> np.ndarray:
        """The log-odds of each of a piece's runs lying opposite each of those of later pieces."""
        start, end = self.first[host : host + 2]
        scores = self._scores(host, slice(end, None), self.members[end:] - end)
        return scores - (self.usual[start:end, None] + self.usual[end:]) / 2

    def _usual_scores(self, host: int) -> np.ndarray:
        """For each of a piece's runs, the log of its mean likelihood against other pieces'."""
        others = self.members[self.owners != host]
        others = others[:: len(others) // PICTURES.most_usual_runs + 1]
        scores = self._scores(host, *np.unique(others, return_inverse=True))
        return logsumexp(scores, 1) - np.log(len(others))

    def _scores(self, host: int, stations: slice | np.ndarray, runs: np.ndarray) -> np.ndarray:
        """The scores of a piece's runs against some (runs, RUN) among the chosen stations."""
        own = self.descriptors.at(slice(*self.first[host : host + 2]))
        scores = continuation_scores(own, self.descriptors.at(stations))
        total = np.zeros((len(scores), len(runs)), np.float32)
        for n in range(RUN):
            total += np.roll(scores.take(runs[:, -1 - n], 1), RUN // 2 - n, 0)
        return total
