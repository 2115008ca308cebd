"""What the pictures on fragments say: which seams they propose, and how they weigh every seam.

There are three cues: how the picture continues along a seam, whether straight bands line up across
it, and whether the lines of the two pieces are parallel.
"""

from collections.abc import Callable

import numpy as np

from pf_cad.assemble.fragments.config import BAND_GRIP, PICTURES, RUN_GRIP
from pf_cad.assemble.fragments.curved import curved_pairings, with_proposed
from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.pictures.bands import Bands
from pf_cad.assemble.fragments.pictures.runs import PIXEL, Runs
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.imaging.bands import HARMONICS, line_directions
from pf_cad.imaging.painting import Painting

ORDERS = np.arange(1, HARMONICS + 1)
PARALLEL_OR_SQUARE = np.where(ORDERS % 2, 1 - 2 * PICTURES.square_share, 1)


class Pictures:
    """The pictures of one jigsaw, whose neighbours lie about `gap` apart. It has two at least."""

    def __init__(self, jigsaw: Jigsaw, gap: float) -> None:
        paintings = {
            number: Painting(piece, PIXEL * jigsaw.length_scale)
            for number, piece in enumerate(jigsaw.survey.pieces)
            if piece.picture
        }
        self.jigsaw, self.runs = jigsaw, Runs(jigsaw, paintings, gap)
        # Fresh edges show all that there is to see, and their shapes propose their own seams.
        self.is_worn = jigsaw.setting == "curved" and gap > PICTURES.worn_gap
        lined = paintings if self.is_worn else {}
        self.bands = Bands(jigsaw, lined, gap)
        self.directions = np.zeros((jigsaw.size, HARMONICS), complex)
        for number, painting in lined.items():
            self.directions[number] = line_directions(painting.colours, painting.is_inside)

    def with_proposals(self, pairings: Pairings, is_over: Callable[[], bool]) -> Pairings:
        """The pairings that shape has found, and after them those that the pictures propose."""
        if not self.is_worn:
            return pairings
        proposers = (self.runs.seeds, RUN_GRIP), (self.bands.seeds, BAND_GRIP)
        proposed = [curved_pairings(self.jigsaw, *each, is_over) for each in proposers]
        return with_proposed(pairings, proposed)

    def cues(self, pairings: Pairings, wear: np.ndarray) -> np.ndarray:
        """The three cues for each pairing, which `PICTURES.weights` turn into log-odds."""
        by_runs, by_bands = self.runs.odds(pairings), self.bands.odds(pairings, wear)
        return np.c_[by_runs, by_bands, self.direction_odds(pairings.pieces, pairings.poses[0])]

    def direction_odds(self, pairs: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """The log-odds by their lines that the second of each pair is turned so from the first."""
        one, other = self.directions[pairs.T]
        agreement = (one.conj() * other * turns[:, None] ** (2 * ORDERS)).real @ PARALLEL_OR_SQUARE
        return np.log(np.maximum(1 + 2 * agreement, PICTURES.least_direction_ratio))
