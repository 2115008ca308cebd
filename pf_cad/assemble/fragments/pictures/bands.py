"""Straight bands that run on from one fragment to the next, however much of the edge is lost.

Lining two bands up fixes the turn between their pieces, and their offset across the band. Only the
slide along it is left, and that goes as far as the pieces let it.
"""

from collections.abc import Mapping

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d

from pf_cad.assemble.fragments.coarse_alignment import Seeds, best_seeds
from pf_cad.assemble.fragments.config import CONTOURS, PICTURES
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.pictures.runs import PIXEL
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.imaging.bands import MOST_BANDS, find_bands
from pf_cad.imaging.painting import Painting

SLACK_STEPS = np.arange(-5, 6)  # pixels, about a pairing's own offset


class Bands:
    """The profiles of each piece's bands about its centroid, each both ways round."""

    def __init__(self, jigsaw: Jigsaw, paintings: Mapping[int, Painting], gap: float) -> None:
        self.jigsaw, self.gap = jigsaw, gap
        self.length = next_fast_len(int(4 * jigsaw.bodies.radius.max() / PIXEL) + 8, real=True)
        self.across = np.ones((jigsaw.size, 2 * MOST_BANDS), complex)
        # The slopes of three channels, their square and the cover. Negative places wrap round.
        profiles = np.zeros((*self.across.shape, 5, self.length), np.float32)
        for number, painting in paintings.items():
            corner = (painting.corner / jigsaw.length_scale - jigsaw.centres[number]) / PIXEL
            for slot, band in enumerate(find_bands(painting.colours, painting.is_inside)):
                start = round(band.start + (corner / band.across).real)
                for sign, row in ((1, slot), (-1, slot + MOST_BANDS)):
                    columns = np.c_[sign * band.slopes, (band.slopes**2).sum(1), band.cover]
                    profiles[number, row, :, sign * (start + np.arange(len(columns)))] = columns
                    self.across[number, row] = sign * band.across
        self.spectra, self.hosts = rfft(profiles), list(paintings)

    def seeds(self, host: int) -> Seeds:
        """The poses in which the bands of later pieces line up with this one's, on either side."""
        matches = self._matches(host)
        is_peak = matches == maximum_filter1d(matches, 5, mode="wrap")
        peaks = np.argwhere(is_peak & (matches > PICTURES.least_band_match))
        guests = host + 1 + peaks[:, 0]
        best = best_seeds(self.jigsaw, host, guests, matches[*peaks.T], PICTURES.band_seeds)
        rows = []
        for guest, (_, own_slot, its_slot, step) in zip(guests[best], peaks[best], strict=True):
            own, its = self.across[host, own_slot], self.across[guest, its_slot]
            offset = PIXEL * (step - self.length * (step > self.length // 2))
            one, other = self.jigsaw.contour(host) / own, self.jigsaw.contour(guest) / its + offset
            mine, theirs = np.nonzero(abs(one.real[:, None] - other.real) < CONTOURS.step)
            for side in (1, -1) if len(mine) else ():
                slides = side * (one[mine] - other[theirs]).imag
                meets = slides > slides.max() - PICTURES.band_contact
                shift = offset + 1j * side * (np.median(slides[meets]) + self.gap)
                rows.append((guest, own / its, shift * own, one[mine[meets]].mean() * own))
        owners, *poses = np.array(rows, complex).reshape(-1, 4).T.copy()
        return Seeds(owners.real.astype(int), *poses)

    def odds(self, pairings: Pairings, wear: np.ndarray) -> np.ndarray:
        """For each pairing of curved edges, the log of how much of two bands it lines up."""
        odds, turns = np.zeros(len(wear)), pairings.poses[0]
        middles = (pairings.anchors + pairings.outwards * wear[:, None, None]).mean(2)
        for host in self.hosts:
            rows = np.flatnonzero(pairings.pieces[:, 0] == host)
            own, its = self.across[host, :MOST_BANDS], self.across[pairings.pieces[rows, 1]]
            twists = np.angle(turns[rows, None, None] * its[:, None] / own[:, None])
            found, own_slot, its_slot = np.nonzero(abs(twists) < 3 * PICTURES.band_twist)
            rows, own, its = rows[found], own[own_slot], its[found, its_slot]
            offsets = (middles[rows, 0] / own - middles[rows, 1] / its).real
            steps = np.rint(offsets / PIXEL).astype(int)[:, None] + SLACK_STEPS
            slots = np.c_[pairings.pieces[rows, 1] - host - 1, own_slot, its_slot].T[..., None]
            matches = self._matches(host)[*slots, steps % self.length].clip(0)
            costs = (SLACK_STEPS * PIXEL / PICTURES.band_slack) ** 2
            costs = costs + (twists[found, own_slot, its_slot, None] / PICTURES.band_twist) ** 2
            np.maximum.at(odds, rows, (np.log1p(matches) * np.exp(-costs / 2)).max(1))
        return odds

    def _matches(self, host: int) -> np.ndarray:
        """How well bands agree at each offset, as (later pieces, its slots, theirs, offsets).

        A pixel at which both have a clear line counts 1, and a line of only one counts against.
        """
        cost = PICTURES.lone_line_cost
        weights = np.array([1, 1, 1, -cost, -cost], np.float32)[:, None] / (1 - 2 * cost)
        own = self.spectra[host, :MOST_BANDS][:, [0, 1, 2, 4, 3]] * weights
        return irfft(np.einsum("acf,gbcf->gabf", own, self.spectra[host + 1 :].conj()), self.length)
