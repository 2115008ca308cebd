"""SVG files are read, and their rooms moved, as a browser draws them."""

import cssselect2
import numpy as np
import pytest
from lxml import etree

import pf_cad
from pf_cad import Arrangement, Placement, Pose
from pf_cad.geometry import polygon

PAGE = """<svg xmlns="http://www.w3.org/2000/svg" width="200mm" height="100mm"
viewBox="0 0 200 100">{}</svg>"""
A = '<rect id="a" class="rooms" x="10" y="10" width="40" height="30"/>'
A += '<line class="doors" x1="50" x2="50" y1="15" y2="24"/>'
B = '<rect id="b" class="rooms" x="100" y="20" width="32" height="30" {0}/>'
B += '<line class="doors" x1="132" x2="132" y1="36" y2="45" {0}/>'
CLIP = '<clipPath id="{}"><rect x="{}" y="5" width="{}" height="50"/></clipPath>'
PLAIN, TURNED = B.format(""), B.format('transform="rotate(20)"')
PAGES = {
    "percentages": A + PLAIN.replace('x="100" y="20" width="32"', 'x="50%" y="20%" width="16%"'),
    "a nested page": f'{A}<svg x="25%" width="70%" height="70%" viewBox="0 0 140 70">{PLAIN}</svg>',
    "an origin": A + B.format('transform="rotate(90)" transform-origin="116 35"'),
    "an origin in words": f"<style>g > * {{transform-origin: top}}</style>{A}<g>{TURNED}</g>",
    "a clip each": f"""{CLIP.format("p", 5, 50)}<g clip-path="url(#p)">{A}</g>
    {CLIP.format("q", 95, 40)}<g clip-path="url(#q)" transform="translate(3 4)">{PLAIN}</g>""",
    "one clip": CLIP.format("p", 9, 124) + f'<g style="clip-path: url(#p)">{A}{PLAIN}</g>',
    "small pages": f'<svg width="55" height="45">{A}</svg><svg height="55">{PLAIN}</svg>',
}
# Where each room's middle is in user units, and whether the browser draws the room there.
SHOWN = """() => ["a", "b"].map(id => {
    const room = document.getElementById(id), box = room.getBoundingClientRect();
    const x = box.x + box.width / 2, y = box.y + box.height / 2;
    const toUser = document.documentElement.getScreenCTM().inverse();
    const place = new DOMPoint(x, y).matrixTransform(toUser);
    return [place.x, place.y, document.elementsFromPoint(x, y).includes(room)];
})"""


@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page(viewport={"width": 1600, "height": 1200})


def middles(pieces):
    return np.array([polygon(piece).centroid.coords[0] for piece in pieces]) * (10, -10)


@pytest.mark.parametrize("case", PAGES)
def test_rooms_are_where_a_browser_draws_them_before_and_after(page, tmp_path, case):
    (path := tmp_path / "a.svg").write_text(PAGE.format(PAGES[case]))
    survey = pf_cad.read(path, scale="1:100")
    arrangement = pf_cad.arrange(survey, solver="search", north=40)
    pf_cad.write(survey, arrangement, out := tmp_path / "out.svg")
    for file, pieces in ((path, survey.pieces), (out, arrangement.placed(survey))):
        page.goto(file.as_uri())
        shown = np.array(page.evaluate(SHOWN))
        assert shown[:, 2].all() and shown[:, :2] == pytest.approx(middles(pieces), abs=0.02)
    assert middles(pf_cad.read(out).pieces) == pytest.approx(middles(arrangement.placed(survey)))


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        ("/* earlier survey */ .old {display: none}", 1),
        ("#was {display: none}", 1),
        ("svg > g.old rect, .old line {visibility: hidden}", 1),
        ("#was {display: inline} .old {display: none}", 2),
        ("#was {display: inline} .old {display: none !important}", 1),
        ("@media print {.old {display: none}}", 2),
    ],
)
def test_style_sheets_cascade(tmp_path, rules, count):
    content = f'<style>{rules}</style>{A}<g id="was" class="old">{PLAIN}</g>'
    (tmp_path / "a.svg").write_text(PAGE.format(content))
    assert len(pf_cad.read(tmp_path / "a.svg", scale="1:100").pieces) == count


def test_style_sheets_are_compiled_once_and_still_reach_the_copies_of_clones(tmp_path, monkeypatch):
    table = '<rect id="t" class="furniture" x="15" y="15" height="5"/><use href="#t" y="10"/>'
    content = f"<style>.furniture {{width: 5%}}</style>{A}{table}"
    (tmp_path / "a.svg").write_text(PAGE.format(content))
    survey = pf_cad.read(tmp_path / "a.svg", scale="1:100")
    off_the_page = Arrangement(tuple(Placement(p.id, Pose(50, 0), 1.0) for p in survey.pieces))
    compiled, compile_selectors = [], cssselect2.compile_selector_list
    monkeypatch.setattr(
        cssselect2,
        "compile_selector_list",
        lambda selectors: compiled.append(selectors) or compile_selectors(selectors),
    )
    pf_cad.write(survey, off_the_page, out := tmp_path / "out.svg")
    tables = etree.parse(out).xpath("//*[@class='furniture']")
    assert len(compiled) == 1
    assert [each.get("style") for each in tables] == ["width:10.0px"] * 2  # of the old page


def test_a_size_in_ems_is_refused(tmp_path):
    (tmp_path / "a.svg").write_text(PAGE.format(A.replace('"40"', '"4em"')))
    with pytest.raises(pf_cad.InputError, match="width is 4em"):
        pf_cad.read(tmp_path / "a.svg")


def test_a_label_that_the_user_retyped_stays(pfcad, plan, tmp_path):
    pfcad("arrange", plan, "-o", first := tmp_path / "a.svg", "--walls", "--solver", "search")
    tree = etree.parse(first)
    tree.xpath("//*[@class='PFCAD-AREAS']/*")[0].text = "Damp here"
    tree.write(first)
    pfcad("convert", first, "-o", second := tmp_path / "b.svg", "--walls")
    assert "Damp here" in second.read_text("utf-8")
