"""Pictures, GeoJSON and 3D; and that names stay text in every output."""

import csv
import json
import re
import zipfile
from dataclasses import replace

import ezdxf
import ifcopenshell
import pypdf
import pytest
import shapely
import trimesh
from lxml import etree, html
from matplotlib.image import imread
from python_calamine import CalamineWorkbook

import pf_cad
from flats import drawing, flat, saved, scatter, twins
from houses import typed_house
from pf_cad import Survey
from pf_cad.geometry import polygon

HOSTILE = "<script>alert(1)</script>", "=1+1", r"\P{ $\frac{ %%u"


def test_geojson_holds_the_rooms_and_where_doors_lead(pfcad, tmp_path):
    pfcad("convert", saved(drawing(flat()), tmp_path / "a.dxf"), "-o", tmp_path / "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    for feature, piece in zip(features, flat(), strict=False):
        assert shapely.geometry.shape(feature["geometry"]).equals(polygon(piece))
        assert feature["properties"]["name"] == piece.name
    doors = [each["properties"]["to"] for each in features if each["properties"]["kind"] == "door"]
    assert len(doors) == 9 and doors.count(None) == 1


def test_pictures_show_the_walls_and_the_doubts(pfcad, tmp_path):
    source = saved(drawing(scatter(twins())), tmp_path / "a.dxf")
    pfcad("arrange", source, "-o", tmp_path / "a.png", "--walls")
    pixels = imread(tmp_path / "a.png")[..., :3]
    assert (abs(pixels - 0x5B / 255).max(2) < 0.01).mean() > 0.01
    assert ((pixels[..., 0] > 0.8) & (pixels[..., 1] < 0.2)).any()
    pfcad("arrange", source, "-o", tmp_path / "a.pdf")
    box = re.search(rb"/MediaBox \[ ?0 0 (\S+) (\S+)", (tmp_path / "a.pdf").read_bytes())
    sides = sorted(float(points) / 72 * 25.4 for points in box.groups())
    assert sides == pytest.approx([297, 420])  # A3


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_walls_in_3d_have_their_openings(pfcad, tmp_path, suffix):
    far = [piece.moved(pf_cad.Pose(5e5, 5.7e6)) for piece in flat()]
    out = tmp_path / f"a{suffix}"
    pfcad("convert", saved(drawing(far), tmp_path / "a.dxf"), "-o", out, "--wall-height", 2.6)
    mesh = trimesh.load_mesh(out)
    floor = sum(polygon(piece).area for piece in flat())
    assert mesh.bounds.ravel() == pytest.approx([-0.24, -0.05, -7.74, 9.74, 2.6, 0.24], abs=1e-4)
    doors, windows = (0.12 * (1.4 + 0.65 + 0.85 + 1.8) + 0.3 * 1.0) * 2.1, 0.3 * 4 * 1.2
    walls = (9.98 * 7.98 - floor) * 2.6 - doors - windows
    assert mesh.volume == pytest.approx(walls + 0.05 * floor, rel=1e-3)


@pytest.mark.parametrize(
    "suffix", [".csv", ".xlsx", ".png", ".pdf", ".geojson", ".glb", ".obj", ".ifc"]
)
def test_each_format_replaces_only_its_own_untouched_file(pfcad, plan, tmp_path, suffix):
    out = tmp_path / f"out{suffix}"
    assert [pfcad("convert", plan, "-o", out).exit_code for _ in range(2)] == [0, 0]
    out.write_bytes(out.read_bytes() + b" ")
    assert pfcad("convert", plan, "-o", out).exit_code == 1


def test_names_stay_plain_text_in_every_output(tmp_path):
    named = [
        replace(p, name=name, id=f"{name}\n") for p, name in zip(twins(), HOSTILE, strict=True)
    ]
    survey = Survey(scatter(named))
    arrangement = pf_cad.arrange(survey, alternatives=1)

    def written(suffix):
        out = tmp_path / f"out{suffix}"
        pf_cad.write(survey, arrangement, out, report=tmp_path / "out.json", walls=True)
        return out

    rows = list(csv.DictReader(written(".csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows[:3]] == [HOSTILE[0], "'=1+1", HOSTILE[2]]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    texts = [
        ezdxf.decode_dxf_unicode(t.dxf.text) for t in ezdxf.readfile(written(".dxf")).query("TEXT")
    ]
    raw = written(".dxf").read_text()
    assert (
        all(name in texts for name in HOSTILE)
        and "%%u" not in raw.split("ENTITIES")[1].split("1001")[0]
    )
    svg = etree.parse(written(".svg"))
    page = html.parse(tmp_path / "out.html")
    for tree in (svg, page):
        assert not tree.xpath("//*[local-name()='script']")
        assert all(name in "".join(tree.getroot().itertext()) for name in HOSTILE)
    features = json.loads(written(".geojson").read_text())["features"]
    assert tuple(each["properties"]["name"] for each in features[:3]) == HOSTILE
    assert "<" not in written(".obj").read_text()
    assert all(written(suffix).stat().st_size for suffix in (".png", ".glb"))
    printed = "".join(pypdf.PdfReader(written(".pdf")).pages[0].extract_text().split())
    assert all("".join(name.split()) in printed for name in HOSTILE)
    spaces = ifcopenshell.open(written(".ifc")).by_type("IfcSpace")
    assert tuple(space.LongName for space in spaces) == HOSTILE
    workbook = CalamineWorkbook.from_path(written(".xlsx"))
    cells = workbook.get_sheet_by_name("Rooms", load_merged_cells=False).to_python()
    assert {*HOSTILE} <= {cell for row in cells for cell in row}
    assert b"<f>" not in zipfile.ZipFile(written(".xlsx")).read("xl/worksheets/sheet2.xml")


def test_storeys_stand_on_each_other_with_their_measured_heights(tmp_path):
    pf_cad.write(*typed_house(), tmp_path / "a.glb")
    meshes = trimesh.load_scene(tmp_path / "a.glb").geometry
    below, above = meshes["walls_1"], meshes["walls_2"]
    assert below.bounds[:, ::2] == pytest.approx(above.bounds[:, ::2], abs=0.01)
    assert below.bounds[1, 1] == pytest.approx(above.bounds[0, 1])
    assert {0.75, 1.05, 2.03, 2.15} <= set(below.vertices[:, 1].round(3))
    ceilings = {round(m.bounds[0, 1], 3) for name, m in meshes.items() if "ceiling" in name}
    assert sorted(ceilings) == pytest.approx([2.55, above.bounds[0, 1] + 2.4])
