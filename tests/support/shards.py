"""Broken things for the tests, and ways to draw and to photograph them."""

import ezdxf
import numpy as np
import shapely
from PIL import Image

from pf_cad.geometry import as_complex, as_pairs, polygon, ring_of
from pf_cad.model import Piece
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import cut_from, painting
from pf_cad_training.data.fragments.puzzles import named_puzzle
from pf_cad_training.evaluation.fragments import in_place


def puzzle(family="voronoi", size=1.0, seed="tests/3", **damage):
    """A generated puzzle, with its pieces in their true places."""
    return tuple(piece.scaled(size) for piece in named_puzzle(seed, family, **damage))


def case_of(pieces, seed=0):
    """The pieces scattered, with their truth."""
    return scattered(pieces, np.random.default_rng(seed))


def fragments(*shapes):
    """Shapely polygons as fragments."""
    return tuple(Piece(str(n), ring_of(s.exterior), kind="fragment") for n, s in enumerate(shapes))


def tiles(columns=3, rows=2):
    """A grid of unit squares, as fragments with no pictures."""
    return fragments(
        *(shapely.box(x, y, x + 1, y + 1) for x in range(columns) for y in range(rows))
    )


def right(found, truth):
    """Which pieces are in place. Their corners must correspond."""
    return in_place(*([as_complex(piece.outline) for piece in each] for each in (found, truth)))


def emptiness(pieces):
    """The share of their convex hull that the pieces leave bare."""
    whole = shapely.union_all([polygon(piece) for piece in pieces])
    return 1 - whole.area / whole.convex_hull.area


def traced(pieces, layer="0", units=4):
    """A DXF document with each piece as a closed polyline."""
    document = ezdxf.new(units=units)
    for piece in pieces:
        document.modelspace().add_lwpolyline(piece.outline, close=True, dxfattribs={"layer": layer})
    return document


def svg_of(pieces, extra=""):
    """An SVG of the pieces, in millimetres and at full size."""
    paths = (" ".join(f"{x!r},{-y!r}" for x, y in piece.outline) for piece in pieces)
    shapes = "".join(f'<path id="s{n}" d="M {d} Z" fill="tan"/>' for n, d in enumerate(paths))
    page = 'width="900mm" height="600mm" viewBox="0 0 900 600"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{shapes}{extra}</svg>'


def cutouts(pieces, side=360, seed=0):
    """A painting, and each piece of it as a PNG, turned by any angle."""
    rng = np.random.default_rng(seed)
    bounds = shapely.total_bounds([*map(polygon, pieces)])
    picture, zoom = painting(rng, side), side / max(bounds[2:] - bounds[:2])
    corner = complex(bounds[0], bounds[3])
    size = np.rint((bounds[2:] - bounds[:2]) * zoom)
    points = [as_pairs((as_complex(piece.outline) - corner).conj() * zoom) for piece in pieces]
    turns = np.exp(2j * np.pi * rng.random(len(pieces)))
    return picture.crop((0, 0, *size)), [*map(cut_from, [picture] * len(pieces), points, turns)]


def difference(path, picture):
    """The mean difference in colour between a file and a picture, in the best quarter turn."""
    found = Image.open(path)
    return min(
        abs(
            np.asarray(found.rotate(angle, expand=True).resize(picture.size).convert("RGB"), float)
            - picture
        ).mean()
        for angle in (0, 90, 180, 270)
    )


def folder_of_tiles(folder, rows, columns, tile=40):
    """A painting, and a new folder that holds its tiles in shuffled order."""
    picture = painting(np.random.default_rng(1), tile * max(rows, columns)).crop(
        (0, 0, tile * columns, tile * rows)
    )
    (folder := folder / "tiles").mkdir()
    for name, place in enumerate(np.random.default_rng(0).permutation(rows * columns)):
        top, left = np.multiply(divmod(place, columns), tile).tolist()
        picture.crop((left, top, left + tile, top + tile)).save(folder / f"{name}.png")
    return picture, folder
