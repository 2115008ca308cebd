"""The IFC model that pfcad writes."""

from dataclasses import replace

import ifcopenshell
import ifcopenshell.validate
import numpy as np
import pytest
from ifcopenshell.util.element import get_pset
from ifcopenshell.util.geolocation import auto_xyz2enh

import pf_cad
from flats import flat
from houses import typed_house
from pf_cad import PfcadError, Pose, Survey
from pf_cad.geometry import polygon
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn
from surveys import features, written


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    path = tmp_path_factory.mktemp("ifc") / "house.ifc"
    pf_cad.write(*typed_house(north=20), path)
    return path


def assert_valid(path, **checks):
    ifcopenshell.validate.validate(str(path), log := ifcopenshell.validate.json_logger(), **checks)
    assert log.statements == []


def in_order(room):
    return sorted(room.openings, key=lambda each: round(each.start[0] + each.end[0], 2))


def test_the_model_is_valid_and_whole(house):
    assert_valid(house, express_rules=True)
    model = ifcopenshell.open(house)
    counts = [len(model.by_type(f"Ifc{k}")) for k in ("BuildingStorey", "Space", "Slab", "Window")]
    assert (model.schema, counts) == ("IFC4", [2, 12, 2, 11])
    assert all(each.FillsVoids for each in model.by_type("IfcDoor") + model.by_type("IfcWindow"))
    study = next(each for each in model.by_type("IfcSpace") if each.LongName == "Study")
    assert get_pset(study, "Qto_SpaceBaseQuantities", "NetFloorArea") == pytest.approx(2.8 * 3.58)


def test_it_reads_back_with_the_same_rooms_doors_and_storeys(house):
    survey, arrangement = typed_house(north=20)
    poses = {each.name: each.pose for each in arrangement.storeys}
    again = pf_cad.read(house)
    assert not any(note.review for note in again.notes)
    found = {room.name: room for room in again.pieces}
    for room in (each.moved(poses[each.storey]) for each in arrangement.placed(survey)):
        other = found.pop(room.name)
        assert (other.storey, other.type) == (room.storey, room.type)
        assert other.height == pytest.approx(room.height)
        assert polygon(other).hausdorff_distance(polygon(room)) < 0.001
        for one, two in zip(*map(in_order, (room, other)), strict=True):
            ends = (np.array(sorted([each.start, each.end])) for each in (one, two))
            assert np.allclose(*ends, atol=0.001) and one.kind == two.kind
            assert (two.sill, two.head) == pytest.approx((one.sill, one.head))
            assert one.swing in (None, two.swing)
    assert not found


def test_what_was_not_measured_is_marked_as_assumed(house, tmp_path):
    def bases(path, kind, key):
        model = ifcopenshell.open(path)
        return {get_pset(each, "Pfcad_Basis", key) for each in model.by_type(kind)}

    survey = Survey(flat())
    pf_cad.write(survey, replace(as_drawn(survey), joints=find_joints(flat())), tmp_path / "a.ifc")
    for kind, key in (("IfcSpace", "HeightFrom"), ("IfcWindow", "SillFrom")):
        assert bases(house, kind, key) == {"measured"}
        assert bases(tmp_path / "a.ifc", kind, key) == {"assumed"}
    assert "assumed" in bases(tmp_path / "a.ifc", "IfcWall", "ThicknessFrom")
    assert {room.height for room in pf_cad.read(tmp_path / "a.ifc").pieces} == {None}


def test_a_plan_on_a_grid_is_georeferenced(pfcad, tmp_path):
    far = [piece.moved(Pose(530_123.4, 180_456.7, 0.3)) for piece in flat()]
    grid = {"type": "name", "properties": {"name": "EPSG:27700"}}
    source, out = written(tmp_path / "a.geojson", features(far, crs=grid)), tmp_path / "a.ifc"
    assert pfcad("convert", source, "-o", out).exit_code == 0
    assert_valid(out)
    model = ifcopenshell.open(out)
    assert model.by_type("IfcProjectedCRS")[0].Name == "EPSG:27700"
    assert auto_xyz2enh(model, 0, 0, 0)[:2] == pytest.approx((530_100, 180_500))
    assert model.by_type("IfcSite")[0].RefLatitude[:2] == (51, 30)
    again = pf_cad.read(out)
    assert again.sources[0].crs == "EPSG:27700"
    assert polygon(again.pieces[0]).hausdorff_distance(polygon(far[0])) < 0.001


def test_a_plan_in_degrees_is_put_on_its_utm_zone(pfcad, tmp_path):
    def place(points):
        return (np.array(points) / (67_800, 111_270) + (13.4, 52.5)).tolist()

    source = written(tmp_path / "a.geojson", features(flat(), place=place))
    pfcad("convert", source, "-o", tmp_path / "a.ifc")
    model = ifcopenshell.open(tmp_path / "a.ifc")
    assert model.by_type("IfcProjectedCRS")[0].Name == "EPSG:32633"
    assert model.by_type("IfcMapConversion")[0].Eastings == pytest.approx(391_390, abs=100)


@pytest.mark.parametrize(("crs", "words"), [("Mars", "no known grid"), ("EPSG:4326", "degrees")])
def test_a_bad_grid_gets_one_line(tmp_path, crs, words):
    with pytest.raises(PfcadError, match=words):
        pf_cad.write(*typed_house(), tmp_path / "a.ifc", crs=crs)
