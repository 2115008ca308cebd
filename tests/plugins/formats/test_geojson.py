"""GeoJSON as GIS programs, OpenStreetMap and IMDF have it, and as pfcad writes it."""

import json
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely

import pf_cad
from flats import flat, scatter, twins
from pf_cad import InputError, Pose
from pf_cad.geometry import polygon
from pf_cad.model import as_drawn
from surveys import (
    areas,
    assert_alike,
    doubts,
    ell,
    features,
    written,
)

HAMBURG = "+proj=tmerc +lon_0=10.003 +lat_0=53.504 +datum=WGS84"
KITCHEN, NEXT_DOOR = shapely.box(0, 0, 4, 3), shapely.box(4.1, 0, 7.1, 3)
DOORWAY = shapely.LineString([(4.05, 1), (4.05, 1.9)])


def on_earth(crs="OGC:CRS84", site=HAMBURG):
    transformer = pyproj.Transformer.from_crs(site, crs, always_xy=True)
    return lambda points: np.column_stack(transformer.transform(*points.T))


def feature(shape, **properties):
    geometry = None if shape is None else shapely.geometry.mapping(shape)
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def collection(*listed):
    return {"type": "FeatureCollection", "features": list(listed)}


@pytest.fixture
def read(tmp_path):
    def read(*listed, name="a.geojson", **options):
        return pf_cad.read(written(tmp_path / name, collection(*listed)), **options)

    return read


@pytest.mark.parametrize(
    "kind",
    ["Equipment room", "Electrical", "Fitting room", "Porter's lodge", "Window display area"],
)
def test_a_room_whose_use_sounds_like_a_thing(read, kind):
    survey = read(feature(KITCHEN), feature(NEXT_DOOR, type=kind), feature(DOORWAY, type="door"))
    assert (areas(survey), doubts(survey)) == ([12, 9], set())


@pytest.mark.parametrize("kind", ["table", "Electrical", "room furniture"])
def test_a_thing_in_a_room_moves_with_it(read, kind):
    survey = read(feature(KITCHEN), feature(shapely.box(1, 1, 3, 2.2), type=kind))
    assert (areas(survey), len(survey.pieces[0].entities), doubts(survey)) == ([12], 1, set())


@pytest.mark.parametrize(
    ("other", "code"),
    [
        (feature(NEXT_DOOR, type="Roof"), "not-a-room"),
        (feature(NEXT_DOOR, layer="walls"), "not-a-room"),
        (feature(NEXT_DOOR.exterior), "not-a-room"),
        (feature(shapely.LineString(NEXT_DOOR.exterior.coords[:-1]), type="room"), "not-a-room"),
        (feature(shapely.Polygon([(5, 0), (8, 3), (8, 0), (5, 3)])), "not-a-room"),
        (feature(shapely.Point(6, 1), type="room"), "not-a-room"),
        (feature(None, name="Store"), "not-a-room"),
        (feature(DOORWAY, type="D1"), "stray-door"),
        (feature(shapely.LineString([(9, 0), (9, 1)]), type="window"), "stray-door"),
        (feature(shapely.Point(4, 1), type="door"), "point-doors"),
    ],
)
def test_what_may_be_part_of_a_room_is_questioned_and_the_rest_is_read(read, other, code):
    survey = read(feature(KITCHEN), other)
    assert (areas(survey), doubts(survey)) == ([12], {code})
    assert any("feature 2" in note.message for note in survey.notes)


def test_the_outline_of_a_building_is_no_room(read):
    whole = feature(shapely.box(-0.3, -0.3, 4.3, 3.3), type="building_outline")
    survey = read(whole, feature(KITCHEN))
    assert (areas(survey), doubts(survey)) == ([12], set())


@pytest.mark.parametrize("name", ["12 Wall Street", "Wall Street 12", "Porta Romana", "Great Wall"])
def test_an_address_is_no_kind_of_feature(read, name):
    assert areas(read(feature(KITCHEN), name=f"{name}.geojson")) == [12]


@pytest.mark.parametrize("name", ["doors", "site_door", "doors_level0", "Türen EG"])
def test_a_file_of_doors_in_thick_walls(tmp_path, name):
    written(tmp_path / "rooms.geojson", collection(feature(KITCHEN)))
    written(tmp_path / f"{name}.geojson", collection(feature(shapely.box(4, 1, 4.3, 1.9))))
    assert [len(piece.openings) for piece in pf_cad.read(tmp_path).pieces] == [1]


def test_an_empty_file_beside_the_rooms_needs_review(tmp_path):
    written(tmp_path / "Kitchen.geojson", collection(feature(KITCHEN)))
    written(tmp_path / "Study.geojson", collection())
    assert doubts(pf_cad.read(tmp_path)) == {"skipped-file"}


def test_control_characters_do_not_reach_an_output(tmp_path, pfcad):
    content = collection(feature(KITCHEN, id="a\x1bb", name="Kit\x00chen", level="x\x07y"))
    written(tmp_path / "a.geojson", content)
    for output in (tmp_path / "b.dxf", tmp_path / "b.svg"):
        assert pfcad("convert", tmp_path / "a.geojson", "-o", output).exit_code == 0
        assert [piece.id for piece in pf_cad.read(output).pieces] == ["a b"]


def test_windows_1252(tmp_path):
    text = json.dumps(collection(feature(KITCHEN, name="Büro")), ensure_ascii=False)
    (tmp_path / "a.geojson").write_text(text, "cp1252")
    assert pf_cad.read(tmp_path / "a.geojson").pieces[0].name == "Büro"


@pytest.mark.parametrize("width", [0.8, "0,8", "80 cm", 800])
def test_the_width_of_a_door_that_is_a_point(read, width):
    survey = read(feature(KITCHEN), feature(shapely.Point(4, 1), door="hinged", width=width))
    (door,) = survey.pieces[0].openings
    assert sorted([door.start[1], door.end[1]]) == pytest.approx([0.6, 1.4]) and not doubts(survey)


@pytest.mark.parametrize(
    "levels",
    [{"level": "-1-0"}, {"level": "-1;0"}, {"level": [-1, 0]}, {"level": -1, "repeat_on": 0}],
)
def test_a_stair_on_two_levels_is_on_both(read, levels):
    survey = read(
        *(feature(KITCHEN, level=level) for level in (-1, "0")),
        feature(NEXT_DOOR, name="Stairs", **levels),
        feature(DOORWAY, indoor="door", **levels),
    )
    assert [(p.storey, len(p.openings)) for p in survey.pieces] == [("-1", 1), ("0", 1)] * 2
    assert not doubts(survey)


def test_heights_part_storeys_and_their_doors(read):
    rooms = [
        feature(shapely.force_3d(each, z)) for z in (10, 12.9) for each in (KITCHEN, NEXT_DOOR)
    ]
    survey = read(*rooms, feature(shapely.force_3d(DOORWAY, 12.9), type="door"))
    found = [(p.storey, p.elevation, len(p.openings)) for p in survey.pieces]
    assert found == [("0", 10, 0)] * 2 + [("1", 12.9, 1)] * 2


def test_a_door_of_no_storey_and_a_floor_that_is_a_finish_are_guesses(read):
    stacked = [feature(KITCHEN, level=level) for level in (0, 1)]
    assert doubts(read(*stacked, feature(DOORWAY, type="door"))) == {"guessed-storey"}
    finished = feature(KITCHEN, floor="tiles"), feature(NEXT_DOOR, floor="carpet")
    assert doubts(read(*finished)) == {"guessed-storey"}


def test_imdf(tmp_path):
    def entry(kind, shape, name_id, **properties):
        placed = shape and shapely.transform(shape, on_earth())
        return feature(placed, **properties) | {"id": name_id, "feature_type": kind}

    site = shapely.box(-1, -1, 9, 4)
    entries = [
        entry("address", None, "a"),
        entry("venue", site, "v"),
        entry("footprint", site, "f"),
        *(entry("level", site, f"level {n}", ordinal=n) for n in (0, 1)),
        entry("unit", KITCHEN, "u1", name={"de": "Küche"}, level_id="level 0"),
        entry("unit", NEXT_DOOR, "u2", category="restroom.male", name=None, level_id="level 0"),
        entry("unit", KITCHEN, "u3", name={"en": "Loft"}, level_id="level 1"),
        entry("unit", NEXT_DOOR, "u4", category="opentobelow", level_id="level 1"),
        entry("opening", DOORWAY, "o", category="pedestrian", level_id="level 0"),
        entry("fixture", shapely.box(1, 1, 3, 2), "x", category="desk", level_id="level 0"),
    ]
    for kind in {"kiosk", *(each["feature_type"] for each in entries)}:
        own = (each for each in entries if each["feature_type"] == kind)
        written(tmp_path / f"{kind}.geojson", collection(*own))
    written(tmp_path / "manifest.json", {"version": "1.0.0", "language": "de"})
    survey = pf_cad.read(tmp_path)
    found = [(p.name, p.storey, len(p.openings)) for p in survey.pieces]
    assert found == [("Küche", "0", 1), ("", "0", 1), ("Loft", "1", 0)]
    assert (areas(survey), survey.pieces[1].type, doubts(survey)) == ([12, 9, 12], "toilet", set())


def test_rooms_on_the_earth_stay_unless_they_are_scattered(tmp_path):
    for rooms, groups in (
        ([*flat(), ell().moved(Pose(14, 0, 0.3))], {"1"}),
        (scatter(flat()), {None}),
    ):
        survey = pf_cad.read(written(tmp_path / "a.geojson", features(rooms, place=on_earth())))
        assert {piece.group for piece in survey.pieces} == groups


def test_degrees_are_no_business_of_units(tmp_path):
    path = written(tmp_path / "a.geojson", features([ell()], place=on_earth()))
    assert areas(pf_cad.read(path, units="mm")) == [17]


def geometries(path):
    return [shapely.geometry.shape(f["geometry"]) for f in json.loads(path.read_text())["features"]]


def assert_same_rooms(found, wanted):
    for one, other in zip(found.pieces, wanted.pieces, strict=True):
        assert (one.id, one.name, one.type) == (other.id, other.name, other.type)
        assert polygon(one).hausdorff_distance(polygon(other)) < 1e-4
        ends = ([(*o.start, *o.end) for o in each.openings] for each in (one, other))
        assert np.array(next(ends)) == pytest.approx(np.array(next(ends)), abs=1e-4, rel=0)


def test_degrees_that_went_in_come_out(tmp_path, pfcad):
    source = written(tmp_path / "a.geojson", features(flat(), place=on_earth()))
    assert (
        pfcad("arrange", source, "-o", tmp_path / "b.geojson", "--solver", "search").exit_code == 0
    )
    assert "crs" not in json.loads((tmp_path / "b.geojson").read_text())
    for room, found in zip(
        geometries(source)[:5], geometries(tmp_path / "b.geojson"), strict=False
    ):
        assert found.exterior.is_ccw and found.hausdorff_distance(room) < 1e-10


@pytest.mark.parametrize("coordinates", ["auto", "degrees", "metres"])
@pytest.mark.parametrize("crs", ["OGC:CRS84", "EPSG:3857", "EPSG:25832", "EPSG:2263", "EPSG:4087"])
def test_an_output_reads_back_whole_and_in_its_place(tmp_path, pfcad, crs, coordinates):
    site = "+proj=tmerc +lon_0=-73.9 +lat_0=40.7 +datum=WGS84" if "2263" in crs else HAMBURG
    member = {"type": "name", "properties": {"name": crs}}
    source = written(
        tmp_path / "a.geojson", features(flat(), place=on_earth(crs, site), crs=member)
    )
    output, survey = tmp_path / "b.geojson", pf_cad.read(source)
    assert areas(survey) == pytest.approx([polygon(room).area for room in flat()], rel=0.002)
    assert pfcad("convert", source, "-o", output, "--coordinates", coordinates).exit_code == 0
    assert_same_rooms(pf_cad.read(output), survey)
    named = json.loads(output.read_text()).get("crs", {}).get("properties", {}).get("name")
    is_grid = crs in ("EPSG:25832", "EPSG:2263")
    assert bool(named) == (coordinates == "metres" or (coordinates == "auto" and is_grid))
    back = shapely.transform(geometries(output)[0], on_earth(site, named or "OGC:CRS84"))
    assert back.hausdorff_distance(polygon(flat()[0])) < 1e-4


def test_an_output_in_metres_of_the_first_release(tmp_path):
    name = "+proj=tmerc +lon_0=10.0 +lat_0=53.5 +k=1 +datum=WGS84 +units=m"
    long_id = "Kitchen of the first flat:2F"
    content = collection(
        feature(
            KITCHEN, kind="room", id=long_id, name="", type="storage", storey="0-1", confidence=1
        ),
        feature(
            shapely.LineString([(4, 1), (4, 1.9)]), kind="door", id="D1", room=long_id, to=None
        ),
    )
    content |= {"pfcad": {"units": "m"}, "crs": {"type": "name", "properties": {"name": name}}}
    (piece,) = pf_cad.read(written(tmp_path / "a.geojson", content)).pieces
    assert (piece.id, piece.type, piece.storey) == (long_id, "storage", "0-1")
    assert polygon(piece).equals(KITCHEN) and piece.openings[0].end == (4, 1.9)


def test_degrees_need_a_place_on_the_earth(tmp_path, pfcad):
    source = written(tmp_path / "a.geojson", features([ell()]))
    result = pfcad("convert", source, "-o", tmp_path / "b.geojson", "--coordinates", "degrees")
    assert result.exit_code == 1 and "not georeferenced" in result.output


def crs(name):
    return {"type": "name", "properties": {"name": name}}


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


def test_a_door_keeps_its_properties_in_both_rooms(read):
    door = feature(DOORWAY, kind="door", door="sliding", ref="1.04", head_m=2.1, sill_m="low")
    pieces = read(feature(KITCHEN), feature(NEXT_DOOR), door).pieces
    found = [(o.swing, o.number, o.sill, o.head) for piece in pieces for o in piece.openings]
    assert found == [("slides", "1.04", None, 2.1)] * 2
