"""Details of DXF files that are easily changed, lost or left behind."""

import math
from collections import Counter

import ezdxf
import pytest
import shapely
from ezdxf.entities import DXFTagStorage
from ezdxf.lldxf.extendedtags import ExtendedTags
from lxml import etree

import pf_cad
from flats import codes, drawing, flat, inside, room, saved, scatter, summary, wall_masses
from pf_cad.geometry import polygon

SEARCH = "--solver", "search"
BATH = scatter(flat())[3]


def beside_the_bath(distance):
    (x, y), (far_x, far_y) = inside(BATH), BATH.outline[0]
    reach = 1 + distance / math.dist((x, y), (far_x, far_y))
    return x + (far_x - x) * reach, y + (far_y - y) * reach


@pytest.fixture
def arranged(pfcad, plan, out):
    """Arranges a document. Gives the exit code, the output, and its bathroom."""

    def run(document):
        code = pfcad("arrange", saved(document, plan), "-o", out, *SEARCH).exit_code
        bath = next(piece for piece in pf_cad.read(out).pieces if piece.name == "Bath")
        return code, ezdxf.readfile(out), polygon(bath)

    return run


@pytest.fixture
def rooms(tmp_path):
    """A document for each room, and a function that saves them as a job."""
    documents = {p.name: drawing(scatter([p], n)) for n, p in enumerate(flat())}

    def save():
        (tmp_path / "job").mkdir(exist_ok=True)
        for name, document in documents.items():
            saved(document, tmp_path / "job" / f"{name}.dxf")
        return tmp_path / "job"

    return documents, save


@pytest.mark.parametrize(("bond", "distance"), [("group", 5), ("leader", 1.5)])
def test_a_text_goes_with_its_group_or_its_leader(arranged, bond, distance):
    document = drawing(scatter(flat()))
    space = document.modelspace()
    text = space.add_mtext("h=2.40", dxfattribs={"insert": beside_the_bath(distance)})
    if bond == "group":
        document.groups.new("BATH").set_data([space.query("LWPOLYLINE")[3], text])
    else:
        space.add_leader([inside(BATH), beside_the_bath(distance - 0.1)])
    code, result, bath = arranged(document)
    place = shapely.Point(result.entitydb[text.dxf.handle].dxf.insert.vec2)
    assert code == 0 and bath.distance(place) == pytest.approx(distance, abs=0.2)


def test_a_text_that_only_lies_beside_a_room_asks_for_review(read):
    document = drawing(scatter(flat()))
    document.modelspace().add_text("h=2.40").set_placement(beside_the_bath(1.5))
    assert [note.code for note in read(document).notes if note.review] == ["left-behind"]


def test_all_that_a_one_room_file_holds_moves_with_its_room(pfcad, rooms, out, tmp_path):
    documents, save = rooms
    face = polygon(scatter([flat()[3]], 3)[0]).buffer(0.6, join_style="mitre").exterior.coords
    space = documents["Bath"].modelspace()
    space.add_lwpolyline(face, close=True, dxfattribs={"layer": "WALLS"})
    space.add_circle((15, 15), 0.2)
    # Walls so thick do not suit the other rooms, so the plan itself needs review.
    result = pfcad("arrange", save(), "-o", out, *SEARCH)
    assert result.exit_code == 3 and "left-behind" not in result.output
    again = tmp_path / "b.dxf"
    assert pfcad("arrange", out, "-o", again, "--north", 90, *SEARCH).exit_code == 3
    bath = polygon(next(piece for piece in pf_cad.read(again).pieces if piece.name == "Bath"))
    space = ezdxf.readfile(again).modelspace()
    outer = shapely.Polygon(space.query("LWPOLYLINE[layer=='WALLS']")[0].get_points("xy"))
    centre = shapely.Point(space.query("CIRCLE")[0].dxf.center.vec2)
    assert outer.centroid.distance(bath.centroid) < 1e-6
    assert centre.distance(bath.centroid) == pytest.approx(15 * 2**0.5)


def test_a_merge_keeps_groups_and_what_each_file_showed(pfcad, rooms, out):
    documents, save = rooms
    for name in ("Bath", "Bedroom", "Hall"):
        document = documents[name]
        note = document.modelspace().add_text(f"damp {name[:2]}", dxfattribs={"layer": "NOTES"})
        document.groups.new("MINE").set_data([document.modelspace()[0], note])
        if name != "Bedroom":
            document.layers.add("NOTES").freeze()
    pfcad("arrange", save(), "-o", out, *SEARCH)
    result = ezdxf.readfile(out)
    notes = result.modelspace().query("TEXT[text ? 'damp.*']")
    hidden = {each.dxf.text: result.layers.get(each.dxf.layer).is_frozen() for each in notes}
    assert hidden == {"damp Ba": True, "damp Be": False, "damp Ha": True}
    groups = {name: sorted(each.dxftype() for each in group) for name, group in result.groups}
    assert groups == {name: ["LWPOLYLINE", "TEXT"] for name in ("MINE", "MINE-2", "MINE-3")}


def test_a_merge_survives_a_stale_handle_and_an_r12_file(pfcad, rooms, out):
    documents, save = rooms
    documents["Bath"] = drawing(scatter([flat()[3]]), version="R12")
    space = documents["Hall"].modelspace()
    space[0].dxf.material_handle = space[1].dxf.handle
    assert pfcad("arrange", save(), "-o", out, *SEARCH).exit_code == 0
    lines = [line.strip() for line in out.read_text("latin-1").splitlines()]
    records = "\n".join(
        f"{code}={value}" for code, value in zip(lines[::2], lines[1::2], strict=True)
    )
    linetypes = [each for each in records.split("\n0=") if each.startswith("LTYPE")]
    assert Counter(each.count("\n5=") for each in linetypes).keys() == {1}


def test_a_fresh_drawing_opens_on_its_plan(pfcad, tmp_path, out):
    saved(drawing(flat(), per_metre=1000, units=4), tmp_path / "a.dxf")
    pfcad("convert", tmp_path / "a.dxf", "-o", out, "--clean")
    (view,) = ezdxf.readfile(out).viewports.get("*Active")
    assert tuple(view.dxf.center)[:2] == pytest.approx((4750, 3750)) and view.dxf.height > 7500


def test_an_svg_shows_dimensions_and_says_what_it_cannot(pfcad, plan, tmp_path):
    document = drawing(flat())
    space, out = document.modelspace(), tmp_path / "a.svg"
    style = {"dimlfac": 1000, "dimtxt": 0.1, "dimasz": 0.1}
    space.add_linear_dim((1, 1), (0.06, 0.06), (3.94, 0.06), override=style).render()
    assert pfcad("convert", saved(document, plan), "-o", out).exit_code == 0
    assert "3880" in [
        text.text.split(",")[0].split(".")[0] for text in etree.parse(out).iter("{*}text")
    ]
    space.add_image(document.add_image_def("site.jpg", (640, 480)), (1, 2), (1, 1))
    result = pfcad("convert", saved(document, plan), "-o", out)
    assert result.exit_code == 3 and "cannot be drawn in this format" in result.output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_changes_nothing(pfcad, plan, out, encoding):
    plan.write_text(plan.read_text("utf-8"), encoding, newline="\r\n")
    assert pfcad("arrange", plan, "-o", out, *SEARCH).exit_code == 0
    assert summary(pf_cad.read(out).pieces) == summary(flat()) and ezdxf.readfile(out).units == 6


def with_door(*parts):
    document = drawing([room("Study", "office", (0, 0, 3, 4))])
    for add, *arguments in parts:
        getattr(document.modelspace(), add)(*arguments, dxfattribs={"layer": "DOORS"})
    return document


def widths(survey):
    return [round(math.dist(o.start, o.end), 3) for piece in survey.pieces for o in piece.openings]


def test_what_cad_does_not_show_is_not_read(read):
    document = with_door(("add_blockref", "DYNAMIC", (1, 0)))
    block = document.blocks.new("DYNAMIC")
    for hinge, angle, invisible in [(0, 0, 0), (1.6, 90, 1)]:
        block.add_arc((hinge, 0), 0.8, angle, angle + 90, dxfattribs={"invisible": invisible})
        block.add_line((hinge, 0), (hinge, 0.8), dxfattribs={"invisible": invisible})
    assert widths(read(document)) == [0.8]


@pytest.mark.parametrize("face", [0, -0.2])
@pytest.mark.parametrize("is_shut_too", [False, True])
@pytest.mark.parametrize("thickness", [0, 0.044])
def test_a_leaf_that_stands_open_beside_a_wall_is_no_second_door(
    read, face, is_shut_too, thickness
):
    hinge, tip = (0.1, face), (0.1, face + 0.762)
    leaf = [hinge, tip, (0.1 + thickness, tip[1]), (0.1 + thickness, face), hinge]
    parts = [("add_arc", hinge, 0.762, 0, 90), ("add_lwpolyline", leaf if thickness else leaf[:2])]
    if is_shut_too:
        parts.append(("add_line", hinge, (0.862, face)))
    (door,) = read(with_door(*parts)).pieces[0].openings
    assert (door.start[1], door.end[1]) == pytest.approx((0, 0))


def add_context(document, entity, kind, tags):
    scales = entity.new_extension_dict().add_dictionary("AcDbContextDataManager")
    text = f"0\n{kind}\n5\n{document.entitydb.next_handle()}\n100\nAcDbObjectContextData\n{tags}"
    context = DXFTagStorage.load(ExtendedTags.from_text(text), document)
    document.entitydb.add(context)
    document.objects.add_object(context)
    scales.add_new_dict("ACDB_ANNOTATIONSCALES")["*A1"] = context
    return context


def test_an_annotative_text_moves_at_every_scale(arranged):
    document = drawing(scatter(flat()))
    text = document.modelspace().add_mtext("h=2.40", dxfattribs={"insert": inside(BATH)})
    tags = "10\n1\n20\n0\n30\n0\n11\n{}\n21\n{}\n31\n0\n".format(*inside(BATH))
    context = add_context(document, text, "ACDB_MTEXTOBJECTCONTEXTDATA_CLASS", tags)
    code, result, _ = arranged(document)
    moved, stored = (result.entitydb[each.dxf.handle] for each in (text, context))
    points = dict(stored.xtags.subclasses[1])
    assert code == 0 and not moved.dxf.insert.isclose(text.dxf.insert)
    assert moved.dxf.insert.isclose(points[11]) and moved.get_text_direction().isclose(points[10])


def test_an_annotative_entity_of_another_kind_asks_for_review(read):
    document = drawing(scatter(flat()))
    leader = document.modelspace().add_leader([inside(BATH), beside_the_bath(0.2)])
    add_context(document, leader, "ACDB_LEADEROBJECTCONTEXTDATA_CLASS", "70\n0\n")
    assert "left-behind" in codes(read(document))


def two_rooms(document):
    """The door and names of a 4 x 3 m and a 3 x 3 m room, with 200 mm between them."""
    space = document.modelspace()
    space.add_arc((4.2, 0.3), 0.9, 0, 90)
    space.add_line((4.2, 0.3), (5.1, 0.3))
    space.add_text("Bedroom").set_placement((1.4, 1.5))
    space.add_text("Office").set_placement((5.3, 1.8))
    return document


def test_a_plan_that_is_drawn_twice_is_not_joined_to_itself(read):
    document = ezdxf.new()
    for ring in wall_masses(flat(), 0.12):
        for shift in (0, 20):
            corners = [(x, y + shift) for x, y in ring.coords]
            document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": "WALLS"})
    survey = read(document, units="m")
    assert len(survey.pieces) == 10 and len({piece.group for piece in survey.pieces}) == 1
    assert "taken-as-joined" in codes(survey)


def areas(survey):
    return sorted(round(polygon(piece).area, 3) for piece in survey.pieces)


@pytest.mark.parametrize("layer", ["WALLS", "0"])
def test_rooms_end_at_the_faces_of_wide_polylines(read, layer):
    document = two_rooms(ezdxf.new())
    wide = {"layer": layer, "const_width": 0.2}
    space = document.modelspace()
    space.add_lwpolyline(room("", "", (-0.1, -0.1, 7.3, 3.1)).outline, close=True, dxfattribs=wide)
    for low, high in [(-0.1, 0.3), (1.2, 3.1)]:
        space.add_lwpolyline([(4.1, low), (4.1, high)], dxfattribs=wide)
    assert areas(read(document)) == [9, 12]


@pytest.mark.parametrize(
    ("inset", "is_mitred"), [(0.4, True), (0.4, False), (0.15, True), (0.06, False)]
)
def test_a_finish_line_does_not_shrink_its_room(read, inset, is_mitred):
    document = two_rooms(ezdxf.new())
    space = document.modelspace()
    floor = shapely.union_all(shapely.box([0, 4, 4.2], [0, 0.3, 0], [4, 4.2, 7.2], [3, 1.2, 3]))
    for ring in shapely.get_rings(shapely.box(-0.2, -0.2, 7.4, 3.2).difference(floor)):
        for start, end in zip(ring.coords, ring.coords[1:], strict=False):
            space.add_line(start, end)
    finish = room("", "", (inset, inset, 4 - inset, 3 - inset)).outline
    space.add_lwpolyline(finish, close=True)
    if is_mitred:
        for pair in zip(finish, room("", "", (0, 0, 4, 3)).outline, strict=True):
            space.add_line(*pair)
    assert areas(read(document)) == [9, 12]


@pytest.mark.parametrize(("layer", "text"), [("MY NOTES", None), ("PFCAD-AREAS", "Damp here")])
def test_a_label_that_the_user_copied_and_made_their_own_stays(
    pfcad, plan, out, tmp_path, layer, text
):
    pfcad("arrange", plan, "-o", out, "--walls", *SEARCH)
    document = ezdxf.readfile(out)
    copy = document.modelspace().query("TEXT[layer=='PFCAD-AREAS']")[0].copy()
    copy.dxf.layer, copy.dxf.text = layer, text or copy.dxf.text
    document.modelspace().add_entity(copy)
    pfcad("arrange", saved(document, out), "-o", tmp_path / "b.dxf", "--walls", "--final", *SEARCH)
    texts = ezdxf.readfile(tmp_path / "b.dxf").modelspace().query("TEXT")
    assert copy.dxf.handle in [each.dxf.handle for each in texts] and len(texts) == 5 + 6 + 1


@pytest.mark.parametrize("weights", [None, [1.0] * 9])
def test_a_spline_with_corners_keeps_them(read, weights):
    document = ezdxf.new(units=6)
    spline = document.modelspace().add_spline(degree=2, dxfattribs={"layer": "ROOMS"})
    spline.control_points = [(0, 0), (2, 0), (4, 0), (4, 1), (4, 3), (2, 3), (0, 3), (0, 1), (0, 0)]
    spline.knots, spline.weights = [0, 0, 0, 90, 90, 91, 91, 300, 300, 301, 301, 301], weights or []
    (piece,) = read(document).pieces
    assert shapely.Polygon(piece.outline).equals(shapely.box(0, 0, 4, 3))
