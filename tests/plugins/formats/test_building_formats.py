"""GeoJSON, IFC and DWG; and one job in many formats."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, twins
from pf_cad import InputError, Survey
from pf_cad.geometry import polygon
from pf_cad.model import as_drawn
from surveys import (
    Y_UP,
    assert_alike,
    ell,
    features,
    ifc_model,
    point_list,
    roomplan,
    shell,
    shots,
    written,
)


def crs(name):
    return {"type": "name", "properties": {"name": name}}


def test_one_job_in_five_formats_is_assembled(tmp_path, pfcad):
    hall, living, kitchen, bath, bedroom = scatter(flat())
    (job := tmp_path / "job").mkdir()
    saved(drawing([hall], 1000, units=4), job / "Hall.dxf")
    pf_cad.write(Survey((living,)), as_drawn(Survey((living,))), tmp_path / "a.svg", final=True)
    written(job / "Living.svg", (tmp_path / "a.svg").read_text().replace("pfcad-seal", ""))
    written(job / "scan.json", roomplan(kitchen))
    written(job / "Bath.csv", point_list(shots(bath)))
    shell(bedroom).apply_transform(Y_UP).export(job / "Bedroom.glb")
    assert pfcad("arrange", job, "-o", tmp_path / "out.dxf").exit_code == 0
    found = {p.name: polygon(p).centroid for p in pf_cad.read(tmp_path / "out.dxf").pieces}
    dots = [replace(p, outline=(found[p.name].coords[0],)) for p in flat()]
    assert (
        misfit(dots, [replace(p, outline=(polygon(p).centroid.coords[0],)) for p in flat()]) < 0.06
    )


@pytest.mark.parametrize("name", ["", "EPSG:3857", "EPSG:25832", "urn:ogc:def:crs:EPSG::2263"])
def test_geojson_is_true_to_scale_in_any_crs(tmp_path, name):
    place = "+lon_0=-73.9 +lat_0=40.7" if "2263" in name else "+lon_0=9.01 +lat_0=53.54"
    earth = pyproj.Transformer.from_crs(
        f"+proj=tmerc {place} +datum=WGS84", name or "OGC:CRS84", always_xy=True
    )
    content = features(
        [ell()],
        place=lambda p: np.column_stack(earth.transform(*p.T)),
        **({"crs": crs(name)} if name else {}),
    )
    survey = pf_cad.read(written(tmp_path / "a.geojson", content))
    assert_alike(*survey.pieces, ell(), in_place=False)
    assert survey.pieces[0].name == "Kitchen" and not survey.notes


def test_doors_in_a_second_file_lead_into_both_rooms(tmp_path, pfcad):
    (job := tmp_path / "job").mkdir()
    written(job / "site_rooms.geojson", features(flat(), ["room"], crs=crs("EPSG:25832")))
    spans = {
        shapely.LineString([o.start, o.end])
        for p in flat(0)
        for o in p.openings
        if o.kind == "door"
    }
    slabs = [
        {"geometry": shapely.geometry.mapping(s.buffer(0.05, cap_style="flat"))} for s in spans
    ]
    written(job / "site_doors.json", {"type": "FeatureCollection", "features": slabs})
    survey = pf_cad.read(job)
    assert [(len(p.openings), p.group) for p in survey.pieces] == [
        (n, "1") for n in (4, 2, 1, 1, 1)
    ]
    result = pfcad(
        "batch",
        job,
        "-o",
        tmp_path / "out",
        "--suffix",
        "geojson",
        "--jobs",
        1,
        "--solver",
        "search",
    )
    output = json.loads((tmp_path / "out" / "site_rooms.geojson").read_text())
    assert "1 sure, 0 to review, 0 failed" in result.output and output["crs"] == crs("EPSG:25832")
    with pytest.raises(InputError, match="give the file of rooms with it"):
        pf_cad.read(job / "site_doors.json")


def test_loose_geojson_is_arranged_and_its_doubt_survives(tmp_path, pfcad):
    written(tmp_path / "a.geojson", features(scatter(twins()), place=lambda points: points * 1000))
    for source, target in ("ab", "bc"):
        words = tmp_path / f"{source}.geojson", "-o", tmp_path / f"{target}.geojson"
        assert pfcad("arrange", *words, "--solver", "search").exit_code == 3
    areas = [polygon(piece).area for piece in pf_cad.read(tmp_path / "c.geojson").pieces]
    assert areas == pytest.approx([polygon(piece).area for piece in twins()])


def test_doors_that_are_points_and_storeys(tmp_path):
    content = json.loads(features([ell(), ell()], ["room"]))
    for level, feature in zip((-1, "Roof/A"), content["features"], strict=True):
        feature["properties"]["level"] = level
    door = {"type": "Point", "coordinates": [1.05, 0]}
    content["features"].append({"geometry": door, "properties": {"indoor": "door", "level": -1}})
    survey = pf_cad.read(written(tmp_path / "a.geojson", content))
    assert_alike(survey.pieces[0], replace(ell(), openings=ell().openings[:1]))
    pf_cad.write(survey, as_drawn(survey), tmp_path / "a.dxf")
    again = pf_cad.read(tmp_path / "a.dxf").pieces
    assert [(piece.storey, len(piece.openings)) for piece in again] == [("-1", 1), ("Roof/A", 0)]


def test_ifc_spaces_doors_storeys_and_open_plan(tmp_path):
    door, edge = ((3, 1), (3, 1.9)), ((0, 3), (3, 3))
    upper = [
        room("Study", "office", (0, 0, 3, 3), ("door", *door), ("opening", *edge)),
        room("Dining", "dining", (0, 3, 3, 7), ("opening", *edge)),
        room("Store", "storage", (3.1, 0, 5, 3), ("door", (3.1, 1), (3.1, 1.9))),
    ]
    survey = pf_cad.read(ifc_model({"Erdgeschoss": flat(), "1. OG": upper}, tmp_path / "a.ifc"))
    for found, wanted in zip(survey.pieces, [*flat(), *upper], strict=True):
        assert_alike(found, wanted, 0.01)
        assert (found.name, found.type) == (wanted.name, wanted.type)
    assert [piece.storey for piece in survey.pieces] == ["0"] * 5 + ["1"] * 3
    assert pf_cad.arrange(survey, solver="search").placed(survey) == survey.pieces


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ifcopenshell", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ifc\]"'):
        pf_cad.read(written(tmp_path / "a.ifc", "ISO-10303-21;"))


def test_dwg_without_a_converter_says_how_and_one_beside_its_dxf_is_skipped(plan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    written(plan.with_suffix(".dwg"), "AC1032")
    assert len((survey := pf_cad.read(plan.parent)).pieces) == 5 and "skipped-file" in codes(survey)
    with pytest.raises(InputError, match="ODA File Converter or LibreDWG"):
        pf_cad.read(plan.with_suffix(".dwg"))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in converters are scripts")
@pytest.mark.parametrize(
    ("name", "target", "code"), [("ODAFileConverter", "$2/plan.dxf", 0), ("dwg2dxf", "$2", 3)]
)
def test_dwg_goes_through_a_converter(plan, out, pfcad, monkeypatch, name, target, code):
    script = written(plan.with_name(name), f'#!/bin/sh\n{shutil.which("cp")} "{plan}" "{target}"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(plan.parent))
    dwg = written(plan.with_name("-a b.dwg"), "AC1032")
    assert pfcad("arrange", dwg, "-o", out, "--solver", "search").exit_code == code
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01
    written(script, "#!/bin/sh\necho too new >&2\n")
    with pytest.raises(InputError, match=f"{name} cannot convert this DWG .too new"):
        pf_cad.read(dwg)


@pytest.mark.skipif(not shutil.which("dxf2dwg"), reason="LibreDWG is not installed")
def test_a_real_dwg(tmp_path):
    saved(drawing(flat(), version="R2000"), tmp_path / "a.dxf")
    subprocess.run(["dxf2dwg", "a.dxf"], cwd=tmp_path, capture_output=True)
    assert misfit(pf_cad.read(tmp_path / "a.dwg").pieces, flat()) < 1e-6
