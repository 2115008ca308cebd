"""How well the pictures on two fragments agree across a seam."""

import numpy as np

from pf_cad.assemble.fragments.pairings import Pairings
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.imaging.colour import agreement, colours_at, commonness

LOOKS = 32  # along each seam
LOOK_LENGTH = 0.4  # grains; looks closer than this tell the same story
ROWS_A_PASS = 20_000


def colour_odds(jigsaw: Jigsaw, pairings: Pairings, wear: np.ndarray) -> np.ndarray:
    """Log-odds for each pairing, which are 0 unless both pieces have a picture."""
    contours, pieces = jigsaw.bodies, jigsaw.survey.pieces
    odds = np.zeros(len(wear))
    painted = np.array([bool(piece.picture) for piece in pieces])
    if painted.sum() < 2:
        return odds
    colours = np.zeros((len(contours.points), 3), np.float32)
    owners = jigsaw.point_pieces
    for number in np.flatnonzero(painted).tolist():
        points = (jigsaw.contour(number) + jigsaw.centres[number]) * jigsaw.length_scale
        colours[owners == number] = colours_at(pieces[number], points)
    common = commonness(colours, colours[painted[owners]])
    counts = np.diff(contours.first)
    shares = (np.arange(LOOKS) + 0.5) / LOOKS
    rows = np.flatnonzero(painted[pairings.pieces].all(1))
    for part in np.array_split(rows, len(rows) // ROWS_A_PASS + 1):
        arcs, own = pairings.arcs[part], pairings.pieces[part, :, None]
        along = arcs[..., :1] + np.diff(arcs) * np.stack([shares, shares[::-1]])
        points = contours.first[own] + np.rint(along * counts[own]).astype(int) % counts[own]
        one, other = points.swapaxes(0, 1)
        looks = agreement(colours[one], colours[other], np.sqrt(common[one] * common[other]))
        lengths = (np.diff(arcs) * contours.perimeter[own]).min((1, 2))
        odds[part] = looks.mean(1) * lengths / (LOOK_LENGTH + 6 * wear[part])
    return odds
