"""Sheets, as PDF pages and as DXF layouts."""

import math
from dataclasses import replace
from itertools import combinations

import ezdxf
import numpy as np
import pypdf
import pypdfium2
import pytest
import shapely

import pf_cad
from flats import drawing, flat, scatter, summary
from houses import typed_house
from pf_cad import PfcadError, Pose
from pf_cad.building.measures import Measures
from pf_cad.geometry import polygon
from pf_cad.overlay.items import DOOR_LAYER, NAME_LAYER, Dimension, Line, Text
from pf_cad.overlay.lettering import box_of
from pf_cad.sheets.compose import sheets_of


def texts_of(path):
    return [page.extract_text() for page in pypdf.PdfReader(path).pages]


def test_each_storey_has_a_page_with_the_title_block_of_the_profile(pfcad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pf_cad.write(*typed_house(), "a.dxf")
    profile = '[title]\nclient = "Zoë & Co"\nnumber = 17\n[options]\npaper = "A2"\nfinal = true'
    (tmp_path / "office.toml").write_text(profile, "utf-8")
    words = "--profile", "office.toml", "--title-number", "B-52"
    assert pfcad("convert", "a.dxf", "-o", "a.pdf", *words).exit_code == 0
    ground, first = texts_of("a.pdf")
    assert all(each in ground for each in ("Ground floor", "Zoë & Co", "B-52", "at A2", "1 of 2"))
    assert ground.count("Kitchen") == 1 and "Kitchen" not in first and "Not entered" in first
    assert "North is assumed" in ground


@pytest.mark.parametrize(("scale", "ratio"), [("1:50", 50), ("1/8in", 96)])
def test_measured_on_the_page_a_wall_is_true_to_scale(tmp_path, scale, ratio):
    pf_cad.write(*typed_house(north=20), tmp_path / "a.pdf", plot_scale=scale, final=True)
    pixels_per_mm = 12
    page = pypdfium2.PdfDocument(tmp_path / "a.pdf")[0]
    grey = page.render(pixels_per_mm * 25.4 / 72, grayscale=True).to_numpy().squeeze()
    is_wall = abs(grey.astype(int) - 0x5B) < 2
    for axis in (0, 1):  # text has such pixels too, but not so many in a line
        lines = np.flatnonzero(is_wall.sum(axis) > 2000 / ratio * pixels_per_mm)
        measured = (np.ptp(lines) + 1) / pixels_per_mm + 0.25  # half a pen on each side
        assert min(abs(measured - true * 1000 / ratio) for true in (9.98, 9.46)) < 0.2


def test_names_stand_upright_once_and_no_text_overprints():
    survey, arrangement = typed_house(north=20)
    names = []
    for sheet in sheets_of(survey, arrangement, {}):
        items = [*map(sheet.on_paper, sheet.plan), *sheet.margin]
        texts = [i.label if isinstance(i, Dimension) else i for i in items]
        texts = [each for each in texts if isinstance(each, Text)]
        assert not [
            (one.text, other.text)
            for one, other in combinations(texts, 2)
            if box_of(one).intersection(box_of(other)).area > 0.01
        ]
        own = [each for each in texts if each.layer == NAME_LAYER]
        assert all(abs(math.remainder(each.angle, math.tau)) < 1e-9 for each in own)
        names += [each.text for each in own]
    assert all(" ".join(names).count(piece.name) == 1 for piece in survey.pieces)


def test_a_door_swings_into_the_room_and_from_the_jamb_that_were_measured():
    survey, arrangement = typed_house()
    study = next(room for room in arrangement.placed(survey) if room.name == "Study")
    doors = (i for i in sheets_of(survey, arrangement, {})[0].plan if i.layer == DOOR_LAYER)
    arcs = (shapely.LineString(i.points) for i in doors if isinstance(i, Line) and not i.closed)
    (arc,) = (each for each in arcs if polygon(study).contains(each.centroid))
    assert arc.length == pytest.approx(0.76 * math.pi / 2, rel=0.01)
    corner = shapely.Point(study.outline[1])  # the leaf is hung at the jamb nearer to this
    assert shapely.Point(arc.coords[0]).distance(corner) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize("measures", ["metric", "imperial"])
def test_a_dxf_has_layouts_and_dimensions_whose_texts_equal_the_geometry(tmp_path, measures):
    pf_cad.write(*typed_house(north=20), tmp_path / "a.dxf", walls=True, measures=measures)
    document = ezdxf.readfile(tmp_path / "a.dxf")
    audit = document.audit()
    assert not audit.has_errors and not audit.has_fixes
    assert {"PFCAD Ground floor", "PFCAD Floor 1"} < set(document.layouts.names())
    dimensions = document.modelspace().query("DIMENSION")
    assert len(dimensions) > 24
    for each in dimensions:
        (text,) = (e.dxf.text for e in each.virtual_entities() if e.dxftype() == "TEXT")
        assert text == Measures(measures == "imperial").length(each.get_measurement())
        assert each.dxf.text == "<>"


def test_a_viewport_shows_the_model_where_the_sheet_has_it(tmp_path):
    survey, arrangement = typed_house(north=20)
    pf_cad.write(survey, arrangement, tmp_path / "a.dxf", walls=True)
    document = ezdxf.readfile(tmp_path / "a.dxf")
    for sheet in sheets_of(survey, arrangement, {}):
        *_, viewport = document.layout(f"PFCAD {sheet.title}").viewports()
        wall = next(each for each in sheet.plan if isinstance(each, Line))
        shown = viewport.get_transformation_matrix().transform_vertices(wall.points)
        assert np.array([*shown])[:, :2] == pytest.approx(np.array(sheet.on_paper(wall).points))


def test_sheets_are_replaced_kept_or_dropped_with_the_walls(pfcad, plan, out, tmp_path):
    def own(path):
        document = ezdxf.readfile(path)
        assert not document.audit().has_errors
        layouts = [name for name in document.layouts.names() if name.startswith("PFCAD")]
        blocks = [block for block in document.blocks if block.name.startswith("*D")]
        return len(layouts), len(document.modelspace().query("DIMENSION")), len(blocks)

    pfcad("arrange", plan, "-o", out, "--walls", "--solver", "search")
    assert own(out)[0] == 1 and summary(pf_cad.read(out).pieces) == summary(flat())
    cases = {"--walls": own(out), "--final": own(out), "--walls --no-sheets": (0, 0, 0)}
    for words, expected in cases.items():
        assert pfcad("convert", out, "-o", tmp_path / "b.dxf", *words.split()).exit_code == 0
        assert own(tmp_path / "b.dxf") == expected


def test_the_users_fittings_move_onto_the_sheet_with_their_room(read):
    document = drawing(loose := scatter(flat()))
    middle = polygon(loose[1]).centroid
    document.modelspace().add_circle((middle.x, middle.y), 0.45, dxfattribs={"layer": "FURNITURE"})
    survey = read(document)
    arrangement = pf_cad.arrange(survey, solver="search")
    (sheet,) = sheets_of(survey, arrangement, {})
    (table,) = (shapely.LineString(i.points) for i in sheet.plan if i.layer == "PFCAD-FITTINGS")
    assert table.centroid.distance(polygon(arrangement.placed(survey)[1]).centroid) < 0.01


def test_storeys_that_overlap_in_the_model_are_drawn_on_paper(tmp_path):
    survey, arrangement = typed_house()
    poses = {each.name: each.pose for each in arrangement.storeys}
    stacked = replace(
        arrangement,
        placements=tuple(
            replace(each, pose=each.pose.then(poses[piece.storey]))
            for piece, each in zip(survey.pieces, arrangement.placements, strict=True)
        ),
        storeys=tuple(replace(each, pose=Pose()) for each in arrangement.storeys),
    )
    pf_cad.write(survey, stacked, tmp_path / "a.dxf", walls=True)
    layout = ezdxf.readfile(tmp_path / "a.dxf").layout("PFCAD Floor 1")
    assert len(layout.viewports()) == 1 and layout.query("DIMENSION") and layout.query("HATCH")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"paper": "A4", "plot_scale": "1:20"}, "does not fit on A4 at 1:20; .*1:75"),
        ({"paper": "foolscap"}, "is no paper"),
        ({"plot_scale": "big"}, "is no scale"),
    ],
)
def test_a_sheet_that_cannot_be_made_writes_nothing(tmp_path, options, words):
    with pytest.raises(PfcadError, match=words):
        pf_cad.write(*typed_house(), [tmp_path / "a.glb", tmp_path / "a.pdf"], **options)
    assert not list(tmp_path.iterdir())
