"""Worn fragments, joined by their pictures, and jigsaws too large to try every pair of edges."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

import pf_cad
from pf_cad import Survey
from pf_cad.assemble.fragments import Jigsaw, coarse_alignment, straight
from pf_cad.assemble.fragments.matching import find_pairings
from pf_cad.assemble.fragments.pictures import Pictures
from pf_cad.geometry import as_complex, fit_rigid
from pf_cad.imaging.bands import find_bands, line_directions
from pf_cad_training.data.fragments import cuts, wear
from pf_cad_training.data.fragments.paint import cut_from, painted
from shards import case_of, fragments, puzzle, right


def striped(angle, side=400):
    """A pale wall with a band of three unlike stripes through its middle."""
    wall = Image.new("RGB", (2 * side, 2 * side), (205, 200, 190))
    for top, width, colour in ((-40, 7, "brown"), (-15, 26, "goldenrod"), (35, 12, "teal")):
        ImageDraw.Draw(wall).rectangle((0, side + top, 2 * side, side + top + width), colour)
    wall = wall.rotate(np.degrees(angle), Image.Resampling.BILINEAR)
    return wall.crop((side // 2, side // 2, side * 3 // 2, side * 3 // 2))


def worn_pair(seed):
    """Two pieces whose straight break says nothing of how far along it they meet."""
    rng = np.random.default_rng(seed)
    cells = [(0.2, 0.9), (2, 0.3), (2, 3.8), (0.6, 3.1)], [(2, 1.1), (3.7, 0.7), (3.3, 3), (2, 2.9)]
    worn = (wear.weathered(shapely.Polygon(each), rng, 0.1, 0.015) for each in cells)
    case, wall, pieces = case_of(fragments(*worn)), striped(0.2), []
    for piece, true in zip(case.survey.pieces, case.truth, strict=True):
        turn, _ = fit_rigid(as_complex(true.outline), as_complex(piece.outline))
        points = (np.array(true.outline) - (0, 4)) * (100, -100)
        pieces.append(replace(piece, picture=cut_from(wall, points, turn)))
    return case, Survey(tuple(pieces))


@pytest.mark.parametrize("angle", [0.0, 0.5, 2.0])
def test_a_band_and_its_direction_are_found(angle):
    colours = np.asarray(striped(angle).reduce(5), np.float32)
    inside = np.hypot(*np.ogrid[-40:40, -40:40]) < 36
    across = 1j * np.exp(1j * angle)
    assert abs(np.angle((find_bands(colours, inside)[0].across / across) ** 2)) < 0.05
    assert abs(np.angle(line_directions(colours, inside)[0] / across**2)) < 0.1


def test_blank_paint_has_no_bands_and_no_direction():
    colours = np.random.default_rng(0).normal(200, 1, (60, 60, 3)).astype(np.float32)
    inside = np.ones((60, 60), bool)
    assert find_bands(colours, inside) == find_bands(colours, ~inside) == []
    assert abs(line_directions(colours, inside)).max() < 0.1


def test_a_band_joins_what_shape_cannot():
    by_picture, by_shape = [], []
    for case, survey in map(worn_pair, range(6)):
        for results, given in ((by_picture, survey), (by_shape, case.survey)):
            arrangement = pf_cad.arrange(given, solver="search")
            results.append(right(arrangement.placed(given), case.truth).all())
            assert results[-1] or arrangement.status == "review"
    assert sum(by_picture) >= 4 and sum(by_shape) <= 1


def test_pictures_propose_seams_only_across_worn_edges():
    jigsaw = Jigsaw.of(worn_pair(0)[1])
    found = find_pairings(jigsaw)
    fresh, worn = (Pictures(jigsaw, gap).with_proposals(found, lambda: False) for gap in (0, 0.2))
    assert len(fresh.pieces) == len(found.pieces) < len(worn.pieces)


def test_some_pieces_may_lack_a_picture_or_be_specks():
    case = case_of(puzzle("frescoes", noise=1))
    first, *pieces = painted(case, np.random.default_rng(0), is_mural=True)
    speck = replace(pieces[0].scaled(1e-3), id="speck")
    for chosen in ((replace(first, picture=None), *pieces), (first, speck), (speck, *pieces)):
        assert len(pf_cad.arrange(Survey(chosen), solver="search").placements) == len(chosen)


def test_worn_frescoes_are_never_sure_and_wrong_and_gain_by_their_pictures(pfcad):
    words = "evaluate", "--family", "frescoes", "--noise", 1, "--count", 5, "--solver", "search"
    plain, pictured = (
        dict(line.split() for line in pfcad(*words, *more).stdout.splitlines())
        for more in ((), ("--painted",))
    )
    assert float(pictured["pieces_right"]) > float(plain["pieces_right"])
    assert float(pictured["sure_and_wrong"]) == float(plain["sure_and_wrong"]) == 0


@pytest.mark.parametrize("is_curved", [False, True])
def test_a_crowd_is_mended_from_a_bounded_number_of_pairings(monkeypatch, is_curved):
    rng = np.random.default_rng(0)
    cells = cuts.voronoi(rng, 30, 0.7)
    case = case_of(fragments(*(cuts.cracked(cells, rng, 0.4, 0.3) if is_curved else cells)))
    every = len(find_pairings(Jigsaw.of(case.survey)).pieces)
    coarse = coarse_alignment.COARSE._replace(most_seeds=400)
    monkeypatch.setattr(coarse_alignment, "COARSE", coarse)
    monkeypatch.setattr(straight, "STRAIGHT", straight.STRAIGHT._replace(most_pairings=1000))
    assert len(find_pairings(Jigsaw.of(case.survey)).pieces) < every / 4
    placed = pf_cad.arrange(case.survey, solver="search").placed(case.survey)
    assert right(placed, case.truth).mean() > 0.9
