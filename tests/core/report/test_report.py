"""The QA report, as JSON and in a browser."""

import json
import re
import shlex
from dataclasses import replace

import pytest

import pf_cad
from flats import drawing, flat, saved, scatter, twins
from pf_cad import Opening, Survey
from pf_cad.cli import main
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn
from pf_cad.report.json_report import loop_misclosures


@pytest.fixture
def page(browser):
    return browser.new_page()


def test_the_report_is_written_beside_the_plan_unless_told_not_to(pfcad, plan, out, tmp_path):
    pfcad("arrange", plan, "-o", out, "--no-report")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.dxf", "plan.dxf"]
    assert "out.html" in pfcad("arrange", plan, "-o", out).output
    pfcad("arrange", plan, "-o", out, "--report", tmp_path / "qa.html")
    assert all(
        (tmp_path / name).exists() for name in ("out.json", "out.html", "qa.json", "qa.html")
    )


def test_a_persons_page_is_not_replaced(pfcad, plan, out):
    out.with_suffix(".html").write_text("mine")
    result = pfcad("arrange", plan, "-o", out)
    assert result.exit_code == 1 and "out.html" in result.output and not out.exists()


def test_a_loop_misses_by_the_error_in_its_doors():
    hall, living, kitchen, *rest = flat()
    hall = replace(hall, openings=(*hall.openings, Opening("door", (4.5, 4.94), (5.3, 4.94))))
    slipped = Opening("door", (4.57, 5.06), (5.37, 5.06))
    survey = Survey((hall, living, replace(kitchen, openings=(*kitchen.openings, slipped)), *rest))
    ((rooms, miss),) = loop_misclosures(
        survey, replace(as_drawn(survey), joints=find_joints(survey.pieces))
    )
    assert sorted(rooms) == ["Hall", "Kitchen", "Living"] and miss == pytest.approx(0.07)
    adjusted = pf_cad.arrange(loose := Survey(scatter(survey.pieces)))
    assert next(loop_misclosures(loose, adjusted))[1] == pytest.approx(0.07, abs=0.015)


def test_the_page_links_rooms_to_rows_and_its_hint_works(pfcad, page, tmp_path, out):
    document = drawing(scatter(twins()))
    document.modelspace().add_circle((50, 50), 0.1, {"layer": "NORTH"})
    source = saved(document, tmp_path / "a.dxf")
    assert "rooms to check: Bed A" in pfcad("arrange", source, "-o", out).output
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(out.with_suffix(".html").as_uri())
    assert len(fetched) == 1 and "NORTH" in page.inner_text("#notes")
    fills = page.eval_on_selector_all(
        "#after .room", "all => all.map(e => getComputedStyle(e).fill)"
    )
    assert fills[0] not in fills[1:]
    page.click("#shape-1 path")
    assert "Bed A" in page.inner_text("tr:target")
    assert (
        page.locator("#alternatives svg").count() >= 2 and page.locator("#joints tr").count() == 4
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.pdf().count(b"/Type /Page\n") <= 3

    assert "a.hints.toml" in page.inner_text("body")
    (tmp_path / "a.hints.toml").write_text(page.locator(".question pre").first.inner_text())
    assert pfcad("arrange", source, "-o", out).exit_code == 0
    assert json.loads(out.with_suffix(".json").read_text())["hints"][0]["met"]


def test_the_report_gives_the_command_that_opens_the_job(pfcad, page, tmp_path, monkeypatch):
    (folder := tmp_path / "plans").mkdir()
    source = saved(drawing(scatter(twins())), tmp_path / "-a $(b)'s <i>.dxf")
    options = "--units", "m", "--walls", "--checked", "axes", "--seed", 3, "--force"
    pfcad("arrange", source, "-o", folder / "out.dxf", *options)
    page.goto((folder / "out.html").as_uri())
    program, name, *words = shlex.split(page.inner_text("#command"))
    monkeypatch.chdir(folder)
    given = main.get_command(None, name).make_context(name, words).params
    assert (program, name, given["output"][0].name) == ("pfcad", "review", "out.dxf")
    assert given["inputs"][0].samefile(source) and not given["force"]
    assert [given[key] for key in ("units", "walls", "checked", "seed")] == [
        "m",
        True,
        ("axes",),
        3,
    ]


def test_the_index_gives_the_command_of_each_doubtful_job(pfcad, doubtful, plan, tmp_path):
    pfcad("batch", tmp_path, "-o", tmp_path / "out", "--jobs", 1, "--solver", "search")
    commands = re.findall("<pre>(.*)</pre>", (tmp_path / "out" / "index.html").read_text())
    assert commands == ["pfcad review ../twins.dxf -o twins.dxf --solver search"]
