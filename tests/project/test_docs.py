"""The examples in the docs work, their links lead somewhere, and they leave no option out."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import pf_cad
from checkout import ROOT
from fake_plugins import install
from flats import flat, scatter
from pf_cad import testing
from pf_cad.cli import main
from pf_cad.profile import Profile
from pf_cad_training.data.plans import load_plans

DOCS = ROOT / "docs"
README = ROOT / "README.md"


def example(page, language, number=0):
    """One of a page's code blocks in this language, by default the first."""
    text = (DOCS / page).read_text("utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)[number]


def test_the_readme_quotes_the_last_line_of_its_example(pfcad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = pfcad("arrange", ROOT / "examples" / "plan.dxf", "-o", "out.dxf")
    assert f"`{result.stdout.splitlines()[-1]}`" in README.read_text("utf-8")
    assert Path("out.html").exists()


def test_the_python_example(plan, monkeypatch, capsys):
    monkeypatch.chdir(plan.parent)
    exec(example("python.md", "python"), {})
    assert capsys.readouterr().out.startswith("sure []\nHall")
    assert Path("out.dxf").exists() and Path("out.json").exists()


def test_the_example_of_ones_own_rooms(capsys):
    exec(example("python.md", "python", number=1), {})
    assert [line[:7] for line in capsys.readouterr().out.splitlines()] == ["A Pose(", "B Pose("]


def commands_in(text):
    """The arguments of each `pfcad` command in a page's shell blocks."""
    blocks = re.findall("```sh\n(.*?)```", text, re.DOTALL)
    lines = (line for block in blocks for line in block.splitlines() if line.startswith("pfcad "))
    return [shlex.split(line.replace("$PLANS", ""), comments=True)[1:] for line in lines]


def test_the_examples_of_fragments_photos_and_tiles(pfcad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / "make_samples.py")["make_samples"](tmp_path)
    pages = "".join(
        (DOCS / f"{name}.md").read_text("utf-8") for name in ("fragments", "photos", "tiles")
    )
    results = {" ".join(words): pfcad(*words) for words in commands_in(pages)}
    assert len(results) > 6
    assert {line: r.output for line, r in results.items() if r.exit_code not in (0, 3)} == {}


def test_every_command_in_the_docs_has_such_options(monkeypatch):
    monkeypatch.chdir(ROOT / "examples" / "house")  # a profile is read with the command line
    # The plugins' pages use options of their own, and are run with those installed.
    pages = [README, *{*DOCS.glob("*.md")} - {*DOCS.glob("plugin*.md")}]
    for name, *words in (words for page in pages for words in commands_in(page.read_text("utf-8"))):
        assert main.get_command(None, name).make_context(name, words), words


@pytest.mark.parametrize("name", ["arrange", "batch"])
def test_the_page_of_commands_gives_every_option(name):
    options = {word for each in main.get_command(None, name).params for word in each.opts}
    documented = re.findall(r"--[a-z-]+", (DOCS / "commands.md").read_text("utf-8"))
    assert {word for word in options if word.startswith("--")} - {*documented} == {"--output"}


def test_the_walk_through(pfcad, python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, codes = (DOCS / "walkthrough.md").read_text("utf-8"), []
    for language, block in re.findall("```(\\w+)\n(.*?)```", page, re.DOTALL):
        if language == "toml":
            Path("rooms", "hints.toml").write_text(block)
        for program, *words in map(str.split, block.splitlines()) if language == "sh" else ():
            if program == "python":
                codes.append(python(ROOT / words[0], *words[1:]).returncode)
            elif words[0] == "review":  # which waits for a person, and has tests of its own
                continue
            else:
                codes.append(pfcad(*words).exit_code)
    assert codes == [0, 0, 3, 0, 0, 0] and len(pf_cad.read("client.dxf").pieces) == 5


def test_the_walk_through_of_the_house(pfcad, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples" / "house", tmp_path / "house"))
    page = (DOCS / "house.md").read_text("utf-8")
    results = [pfcad(*words) for words in commands_in(page)]
    assert [each.exit_code for each in results] == [0, 0]
    assert f"`{results[1].stdout.splitlines()[-1]}`" in page and "Kitchen 1 mm" in results[0].output
    assert all(Path(name).stat().st_size for name in re.findall(r"`(house\.\w+)`", page))
    assert [len(pf_cad.read(f"house.{each}").pieces) for each in ("dxf", "ifc")] == [12, 12]


def test_the_field_book_example(tmp_path):
    (tmp_path / "book.txt").write_text(example("field-book.md", "text"))
    survey = pf_cad.read(tmp_path / "book.txt")
    assert [(room.name, len(room.openings)) for room in survey.pieces] == [
        ("Kitchen", 2),
        ("Hall", 1),
    ]
    assert pf_cad.arrange(survey).status == "sure"


def test_the_hints_example_is_met_by_the_flat_that_it_describes(pfcad, plan, out):
    plan.with_suffix(".hints.toml").write_text(example("hints.md", "toml"))
    assert pfcad("arrange", plan, "-o", out).exit_code == 0
    hints = json.loads(out.with_suffix(".json").read_text())["hints"]
    assert [hint["met"] for hint in hints] == [True] * 9


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)\)", README.read_text("utf-8"))
    assert {*linked} == {page.name for page in DOCS.glob("*.md")}


def test_links_between_pages_lead_somewhere():
    for page in [README, *DOCS.glob("*.md")]:
        for target, anchor in re.findall(
            r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = (
                re.findall("^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
            )
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)


def test_the_plugin_tutorial(python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / "plugin-tutorial.md").read_text("utf-8")
    site = tmp_path / "site"
    for name, content in re.findall(r"`([\w.]+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(content)
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--target", site
    modules = {"pip": ("pip", *offline), "pfcad": ("pf_cad",), "pytest": ("pytest",)}
    results = [
        python("-m", modules[program][0], *words, *modules[program][1:], site=site)
        for block in re.findall("```sh\n(.*?)```", page, re.DOTALL)
        for program, *words in map(str.split, block.splitlines())
    ]
    assert [each.returncode in (0, 3) for each in results] == [True] * 4, results
    assert "pfcad-box" in results[1].stdout and len(pf_cad.read("two.dxf").pieces) == 2


def test_the_point_list_example(tmp_path):
    (tmp_path / "a.csv").write_text(example("formats.md", "csv"))
    (room,) = pf_cad.read(tmp_path / "a.csv").pieces
    assert (len(room.outline), [each.kind for each in room.openings]) == (4, ["door"])


def test_the_profile_example(tmp_path):
    (tmp_path / "office.toml").write_text(example("drawings.md", "toml"))
    assert Profile.load(tmp_path / "office.toml").units_of(Path("Kitchen 2.dxf")) == "mm"


def test_the_training_plan_example(tmp_path):
    (tmp_path / "plans.jsonl").write_text(example("training.md", "json"))
    ((kitchen,),) = load_plans([tmp_path])
    assert (kitchen.type, len(kitchen.openings)) == ("kitchen", 1)


def test_the_reader_of_lines(python, tmp_path):
    (tmp_path / "plugin.py").write_text(example("plugins.md", "python"))
    install(tmp_path, "lines", "from plugin import pfcad_readers")
    rows = []
    for room in scatter(flat()):
        sides = zip(room.outline, room.outline[1:] + room.outline[:1], strict=True)
        lines = [("wall", *side) for side in sides]
        lines += [(each.kind, each.start, each.end) for each in room.openings]
        rows += [" ".join(map(str, (layer, *start, *end))) for layer, start, end in lines]
        rows.append("text {} {} {}".format(*np.mean(room.outline, 0), room.name))
    (tmp_path / "a.lines").write_text("\n".join(rows))
    words = "arrange", tmp_path / "a.lines", "-o", tmp_path / "a.dxf", "--solver", "search"
    result = python("-m", "pf_cad", *words, site=tmp_path)
    assert result.returncode == 0, result
    found = {room.name: room for room in pf_cad.read(tmp_path / "a.dxf").pieces}
    centres = [np.mean(room.outline, 0) for room in flat()]
    placed = [np.mean(found[room.name].outline, 0) for room in flat()]
    assert pdist(placed) == pytest.approx(pdist(centres), abs=0.02)


def test_the_learned_solver():
    exec(example("plugins.md", "python", number=2), plugin := {})
    testing.check_solver(*plugin["pfcad_solvers"](), pf_cad.Survey(scatter(flat())))


def test_the_paths_that_the_docs_name_exist():
    pages = "".join(page.read_text("utf-8") for page in [README, *DOCS.glob("*.md")])
    paths = set(re.findall(r"`((?:pf_cad|plugins|training|tests|examples)/[\w./-]*)`", pages))
    assert len(paths) > 10 and [path for path in paths if not (ROOT / path).exists()] == []
