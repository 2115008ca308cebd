"""Cuts a made-up painting into equal squares, which only their pictures can put in order.

python examples/torn_picture.py docs/shape-and-pictures.png
"""

import sys
from dataclasses import replace

import numpy as np
import shapely
from matplotlib.figure import Figure

import pf_cad
from pf_cad.geometry import ring_of
from pf_cad.model import percent
from pf_cad_plugins.formats.exports.mosaic import mosaic
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import painted


def picture(path: str) -> None:
    """Save an image of the squares as arranged by shape alone, and with their pictures."""
    rng = np.random.default_rng(0)
    squares = [shapely.box(x, y, x + 1, y + 1) for x in range(4) for y in range(3)]
    whole = [
        pf_cad.Piece(str(n), ring_of(s.exterior), kind="fragment") for n, s in enumerate(squares)
    ]
    case = scattered(tuple(whole), rng)
    survey = replace(case.survey, pieces=painted(case, rng))
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for number, (title, seen) in enumerate(
        {"By shape": case.survey, "With pictures": survey}.items()
    ):
        arrangement = pf_cad.arrange(seen)
        axes = figure.add_subplot(1, 2, number + 1, xticks=[], yticks=[], frame_on=False)
        axes.set_title(f"{title}: confidence {percent(arrangement.confidence)}")
        axes.imshow(mosaic(survey, arrangement)[0])
    figure.savefig(path, dpi=80)


if __name__ == "__main__":
    picture(sys.argv[1])
