"""Fragments in drawings: telling them from rooms, reading them, and writing them back."""

import csv
import json
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
import shapely

import pf_cad
from flats import codes, drawing, flat, saved, scatter, without_doors
from pf_cad import InputError, Pose
from pf_cad.geometry import as_complex, polygon
from shards import case_of, emptiness, puzzle, svg_of, tiles, traced


@pytest.fixture
def loose():
    """About 40 mm each."""
    return case_of(puzzle(size=40)).survey.pieces


@pytest.fixture
def shards(tmp_path, loose):
    (tmp_path / "a.svg").write_text(svg_of(loose))
    return tmp_path / "a.svg"


def areas(pieces):
    return sorted(polygon(piece).area for piece in pieces)


def test_an_svg_of_shards_becomes_a_whole_dxf_at_full_size(pfcad, shards, loose, out):
    result = pfcad("arrange", shards, "-o", out)
    assert result.exit_code == 0 and f"{len(loose)} fragments, sure" in result.output
    whole = pf_cad.read(out)
    assert whole.kind == "fragment" and emptiness(whole.pieces) < 1e-4
    assert np.array(areas(whole.pieces)) * 1e6 == pytest.approx(areas(loose), rel=1e-6)
    report = json.loads(out.with_suffix(".json").read_text())
    assert report["kind"] == "fragment" and "cm²" in out.with_suffix(".html").read_text("utf-8")
    again = pf_cad.arrange(whole)
    assert {placement.pose for placement in again.placements} == {Pose()}


def test_inspect_says_why(pfcad, shards, plan):
    described = json.loads(pfcad("inspect", shards, "--json").stdout)
    assert described["kind"] == "fragments" and "right angles" in described["why"]
    assert "read as fragments: there are no doors" in pfcad("inspect", shards).stdout
    assert "read as rooms: doors or windows are drawn" in pfcad("inspect", plan).stdout
    assert "read as fragments: as given" in pfcad("inspect", plan, "--kind", "fragments").stdout


def test_words_count_before_shapes(read, loose):
    square = case_of(tiles()).survey.pieces
    assert read(traced(square, "Scherben")).kind == "fragment"
    assert read(traced(loose, "Pieces")).kind == "fragment"
    assert read(traced([piece.scaled(100) for piece in loose], "ROOMS")).kind == "room"
    bare = [replace(without_doors(piece), name="") for piece in scatter(flat())]
    assert read(drawing(bare, layers={"ROOMS": "Outlines"})).kind == "room"


def test_one_file_for_each_fragment_is_one_job(tmp_path, loose):
    for piece in (*loose, tiles()[0].scaled(30)):
        (tmp_path / f"{piece.id}.svg").write_text(svg_of([piece]))
    survey = pf_cad.read(tmp_path)
    assert survey.kind == "fragment" and len(survey.pieces) == len(loose) + 1


def test_what_is_drawn_on_a_fragment_moves_with_it_and_a_frame_stays(pfcad, tmp_path, loose, out):
    document = traced(loose)
    space = document.modelspace()
    heart = polygon(max(loose, key=lambda p: polygon(p).area)).centroid
    motif = space.add_circle((heart.x, heart.y), 3)
    space.add_text("A7", height=2).set_placement(polygon(loose[0]).centroid.coords[0])
    box = shapely.box(*shapely.total_bounds([*map(polygon, loose)])).buffer(200, join_style="mitre")
    frame = space.add_lwpolyline(box.exterior.coords[:-1], close=True)
    assert pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", out).exit_code == 0
    after, whole = ezdxf.readfile(out).entitydb, pf_cad.read(out)
    assert after[frame.dxf.handle].get_points() == frame.get_points()
    (host,) = [piece for piece in whole.pieces if motif.dxf.handle in piece.entities]
    centre = after[motif.dxf.handle].dxf.center / 1000
    assert polygon(host).centroid.distance(shapely.Point(centre.x, centre.y)) < 1e-9
    assert len(whole.pieces) == len(loose) and "A7" in [piece.name for piece in whole.pieces]


def test_loose_lines_and_piled_outlines_are_read_alike(read, loose):
    document, rng = ezdxf.new(units=4), np.random.default_rng(0)
    for piece in loose:
        corners = np.array(piece.outline)
        for ends in zip(corners, np.roll(corners, -1, 0), strict=True):
            document.modelspace().add_line(*rng.permutation(ends) + rng.normal(0, 0.002, (2, 2)))
    piled = [p.moved(Pose(*-np.mean(p.outline, 0))) for p in loose]
    for survey in (read(document), read(traced(piled))):
        assert survey.kind == "fragment"
        assert np.array(areas(survey.pieces)) * 1e6 == pytest.approx(areas(loose), rel=2e-3)


def test_an_open_outline_needs_review(read, loose):
    document = traced(loose[1:])
    document.modelspace().add_lwpolyline(
        max(loose, key=lambda p: polygon(p).length).moved(Pose(0, 900)).outline
    )
    survey = read(document)
    assert len(survey.pieces) == len(loose) - 1 and "unclosed" in codes(survey)


def test_drawings_that_cannot_be_arranged_name_the_cause(read, tmp_path, loose):
    (tmp_path / "one.svg").write_text(svg_of(loose).replace('" fill="tan"/><path id="s1" d="', " "))
    with pytest.raises(InputError, match="holds 2 fragments, which cannot move apart"):
        pf_cad.read(tmp_path / "one.svg")
    with pytest.raises(InputError, match="no fragments found"):
        read(ezdxf.new(), kind="fragment")
    bow = replace(loose[0], outline=((0, 0), (40, 30), (40, 0), (0, 30)))
    with pytest.raises(InputError, match="crosses itself"):
        read(traced([bow, *loose[1:]], "shards"))


def test_review_marks_are_of_the_fragments_size(pfcad, tmp_path, out):
    source = saved(
        traced(case_of([p.scaled(20) for p in tiles()]).survey.pieces, "shards"), tmp_path / "a.dxf"
    )
    assert pfcad("arrange", source, "-o", out).exit_code == 3
    marks = ezdxf.readfile(out).modelspace().query("*[layer=='PFCAD-REVIEW']")
    heights = [text.dxf.height for text in marks.query("TEXT")]
    assert heights and 0.1 < min(heights) <= max(heights) < 2
    frames = [as_complex(each.get_points("xy")) for each in marks.query("LWPOLYLINE")]
    assert len(frames) == 6 and all(18 < abs(frame[1] - frame[0]) < 20 for frame in frames)


def test_flat_formats_keep_small_areas_and_walls_are_refused(pfcad, shards, loose, tmp_path):
    for suffix in ("csv", "geojson", "svg", "pdf", "png"):
        assert pfcad("convert", shards, "-o", tmp_path / f"b.{suffix}").exit_code == 0
    *rows, _ = csv.DictReader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines())
    features = json.loads((tmp_path / "b.geojson").read_text())["features"]
    for found in (rows, [each["properties"] for each in features]):
        assert sorted(1e6 * float(each["area_m2"]) for each in found) == pytest.approx(
            areas(loose), rel=1e-3
        )
    for words in (("b.glb",), ("b.dxf", "--walls")):
        result = pfcad("convert", shards, "-o", tmp_path / words[0], *words[1:])
        assert result.exit_code == 1 and "fragments have no walls" in result.output
