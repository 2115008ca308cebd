"""SVG in and out."""

import json

import numpy as np
import pytest
from lxml import etree

import pf_cad
from flats import codes, drawing, flat, inside, misfit, saved, scatter, summary
from pf_cad import Pose
from pf_cad.geometry import polygon
from pf_cad_plugins.formats.svg.reader import read_drawing

NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
PAGE = 'width="100mm" height="100mm" viewBox="0 0 100 100"'


def body(pieces, per_metre=10):
    """Inkscape layers, in a group whose transform must be undone to get the plan."""

    def xy(point):
        x, y = Pose(1, 2, 0.5).inverse().apply((point[0] * per_metre, -point[1] * per_metre))
        return x / 2, y / 2

    def path(points):
        return "M" + " L".join("{!r},{!r}".format(*xy(point)) for point in points)

    layers = {"Rooms": [f'<path d="{path(p.outline)} Z"/>' for p in pieces]}
    for kind in ("door", "window"):
        spans = [(o.start, o.end) for p in pieces for o in p.openings if o.kind == kind]
        layers[f"{kind}s"] = [f'<path d="{path(span)}"/>' for span in spans]
    layers["Layer 1"] = [
        '<text><tspan x="{}" y="{}">{}</tspan></text>'.format(*xy(inside(p)), p.name)
        for p in pieces
    ]
    groups = "".join(
        f'<g inkscape:label="{name}">{"".join(parts)}</g>' for name, parts in layers.items()
    )
    transform = f"translate(1 2) rotate({np.degrees(0.5)}) scale(2)"
    return f'<!-- mine --><g transform="{transform}">{groups}</g>'


@pytest.fixture
def svg(tmp_path):
    def write(content, page=PAGE, name="plan.svg", prologue=""):
        (tmp_path / name).write_text(
            f"{prologue}<svg {NAMESPACES} {page}>{content}</svg>", encoding="utf-8"
        )
        return tmp_path / name

    return write


@pytest.mark.parametrize("scale", ["1:100", "100", "1/100"])
def test_a_rectangle_at_a_given_scale(svg, scale):
    (piece,) = pf_cad.read(svg('<rect x="10" y="20" width="40" height="30"/>'), scale=scale).pieces
    assert polygon(piece).bounds == pytest.approx((1, -5, 5, -2))


def test_transforms_layers_and_the_flip_give_the_same_rooms(svg):
    survey = pf_cad.read(svg(body(scatter(flat()))), scale="1:100")
    assert summary(survey.pieces) == summary(flat()) and not survey.notes
    assert all(
        misfit([found], [true]) < 1e-9 for found, true in zip(survey.pieces, flat(), strict=True)
    )


@pytest.mark.parametrize(
    ("per_metre", "page", "words", "error"),
    [(20, PAGE, "1:50", 1e-6), (100, "", "cm", 1e-6), (7, "", "1:", 0.1)],
)
def test_a_scale_that_only_the_doors_suggest_needs_review(svg, per_metre, page, words, error):
    survey = pf_cad.read(svg(body(scatter(flat()), per_metre), page))
    (note,) = [note for note in survey.notes if note.code == "units"]
    assert f"read as {words}" in note.message and "a door is" in note.message
    assert note.review and "--scale" in note.message
    assert polygon(survey.pieces[0]).area == pytest.approx(polygon(flat()[0]).area, rel=error)


def test_use_curves_classes_and_thick_pens(svg):
    content = """
        <style>.st0 { stroke: black; stroke-width: 2 }
        .st1 { stroke: black; stroke-width: .2 }</style>
        <defs><path id="swing" class="st1" d="M0,0 v-9 a9,9 0 0 1 9,9"/></defs>
        <path class="st0" d="M20,50 H10 V20"/><path class="st0" d="M10,20 H50"/>
        <path class="st0" d="M50,20 C70,20 70,50 50,50 H29"/>
        <path class="st1" d="M10,26 H50"/><use href="#swing" x="20" y="50"/>"""
    (piece,) = pf_cad.read(svg(content), scale=100).pieces
    assert polygon(piece).area == pytest.approx(12 + 3.6, rel=0.01)
    (door,) = piece.openings
    assert np.allclose(sorted([door.start, door.end]), [(2, -5), (2.9, -5)], atol=0.01)
    assert len(piece.entities) == 5


def test_a_hidden_floor_is_left_out_with_a_note(svg):
    hidden = f'<g style="display: none" class="Floor-2">{body(flat()[:3])}</g>'
    survey = pf_cad.read(svg(f'<g class="Floor-1">{body(flat())}</g>{hidden}'), scale=100)
    assert summary(survey.pieces) == summary(flat()) and "hidden-rooms" in codes(survey)


def test_svg_to_svg_edits_the_original(pfcad, svg, tmp_path):
    source, out = svg(body(scatter(flat()))), tmp_path / "out.svg"
    for _ in range(2):
        assert pfcad("arrange", source, "-o", out, "--scale", "1:100").exit_code == 0
    before, after = (list(etree.parse(path).iter())[1:] for path in (source, out))
    for old, new in zip(before, after, strict=True):
        kept = {
            k: v
            for k, v in new.attrib.items()
            if k in old.attrib or not k.startswith(("transform", "data-pfcad"))
        }
        assert (old.tag, old.text, dict(old.attrib)) == (new.tag, new.text, kept)
    again = pf_cad.read(out)
    assert (
        misfit(again.pieces, flat()) < 0.01
        and not again.pinned
        and all(p.earlier for p in again.pieces)
    )
    left, top, width, height = (
        float(n) / 10 for n in etree.parse(out).getroot().get("viewBox").split()
    )
    assert all(
        left <= x <= left + width and top <= -y <= top + height
        for p in again.pieces
        for x, y in p.outline
    )


def test_a_clone_does_not_follow_its_original(pfcad, svg, tmp_path):
    loose = scatter(flat())
    (x, y), (far_x, far_y) = (np.array(inside(piece)) * [10, -10] for piece in loose[1:3])
    chairs = f'<g class="furniture"><rect id="chair" x="{x}" y="{y}" width="4" height="4"/>'
    chairs += f'<use href="#chair" x="{far_x - x}" y="{far_y - y}"/></g>'
    pfcad("arrange", svg(body(loose) + chairs), "-o", tmp_path / "out.svg", "--scale", 100)
    again = pf_cad.read(tmp_path / "out.svg")
    starts = [
        np.array(s.points[0]) / 10 for s in again.sources[0].strokes if "furniture" in s.layer
    ]
    assert np.allclose(starts, [polygon(piece).centroid.coords[0] for piece in again.pieces[1:3]])


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_a_job_of_mixed_formats_keeps_every_rooms_contents(pfcad, svg, tmp_path, suffix):
    loose = [scatter([piece], number)[0] for number, piece in enumerate(flat())]
    inputs = [
        svg(body([p]) + '<circle r="2" class="table"/>', name=f"{p.name}.svg") for p in loose[:2]
    ]
    for piece in loose[2:]:
        document = drawing([piece], 1000, 4)
        document.modelspace().add_circle((0, 0), 200, {"layer": "FURNITURE"})
        inputs.append(saved(document, tmp_path / f"{piece.name}.dxf"))
    out = tmp_path / f"out{suffix}"
    assert pfcad("arrange", *inputs, "-o", out, "--scale", 100, "--solver", "search").exit_code == 0
    again = pf_cad.read(out)
    assert misfit(again.pieces, flat()) < 0.01
    tables = [s for s in again.sources[0].strokes if len(s.points) > 12]
    assert sorted(p.name for p in again.pieces for s in tables if s.entity in p.entities) == sorted(
        p.name for p in flat()
    )


def test_a_name_stays_text(pfcad, tmp_path):
    document = drawing(flat()[:1])
    document.modelspace().query("TEXT")[0].dxf.text = "<script>&hall;"
    pfcad("convert", saved(document, tmp_path / "a.dxf"), "-o", tmp_path / "a.svg")
    assert b"<script" not in (tmp_path / "a.svg").read_bytes()
    assert (
        json.loads(pfcad("inspect", tmp_path / "a.svg", "--json").stdout)["pieces"][0]["name"]
        == "<script>&hall;"
    )


def test_bad_svg_gets_one_line(pfcad, svg, out, tmp_path):
    laughs = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    clones = "".join(
        f'<g id="g{n}">' + f'<use href="#g{n - 1}"/>' * 10 + "</g>" for n in range(1, 12)
    )
    (secret := tmp_path / "secret.txt").write_text("Kitchen")
    cases = [
        ("<rect", "", "cut off"),
        ('<polygon id="p7" points="0,0 NaN,0 40,40"/>', "", "p7"),
        ('<path id="p8" d="M0,0 L4"/>', "", "p8"),
        ('<rect id="p9" style="transform: scale(2)"/>', "", "CSS transform"),
        ('<g id="g"><use href="#g"/></g>', "", "endlessly"),
        ('<rect id="g0"/>' + clones, "", "expands"),
        ("<text>&e11;</text>", f'<!DOCTYPE svg [<!ENTITY e0 "ha">{laughs}]>', "is not SVG"),
        (
            "<text>&x;</text>",
            f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{secret.as_uri()}">]>',
            "is not SVG",
        ),
    ]
    for content, prologue, cause in cases:
        result = pfcad("arrange", svg(content, prologue=prologue), "-o", out)
        (line,) = result.output.splitlines()
        assert result.exit_code == 1 and "plan.svg" in line and cause in line
    assert "write it as 1:100" in pfcad("inspect", svg(""), "--scale", "big").output


def test_pens_fills_and_lettering(svg):
    content = (
        '<g color="red" font-size="2" transform="scale(2)">'
        '<rect width="9" height="9" stroke="currentColor" stroke-width=".25"/>'
        '<rect width="9" height="9" fill="#00f"/><rect width="9" height="9" fill="none"/>'
        '<text transform="rotate(-90)"><tspan x="-20" y="10" font-size="2em">Hall</tspan></text>'
        '<text x="5" y="5" text-anchor="middle" dominant-baseline="central">WC</text></g>'
    )
    read = read_drawing(svg(content), None)
    assert [(each.style, each.colour, round(each.weight, 3)) for each in read.strokes] == [
        ("line", "#ff0000", 0.5),
        ("fill", "#0000ff", 0),
        ("line", "", 0),
    ]
    turned, centred = ((*each.position, each.height, each.angle) for each in read.labels)
    assert turned == pytest.approx((17.12, -32, 5.76, np.pi / 2))
    assert centred == pytest.approx((10, -10, 2.88, 0))
