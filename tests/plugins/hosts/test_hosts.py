"""The add-ons, inside the real programs."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import pf_cad
from flats import drawing, flat, misfit, saved, scatter, twins
from pf_cad import Pose
from pf_cad.geometry import as_complex, polygon
from pf_cad_plugins.hosts.pfcad_runner import doubts_in
from pf_cad_plugins.solvers.tiles import solver as tile_solver
from shards import folder_of_tiles
from surveys import ell, written

FREECADS = {  # each one on the PATH, since the versions differ
    Path(found).resolve(): None
    for folder in os.get_exec_path()
    for name in ("freecadcmd", "FreeCADCmd")
    if (found := shutil.which(name, path=folder))
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="these are the folders of Linux")
# Inkscape loads extensions only with a window, which a virtual screen keeps out of sight.
needs_inkscape = pytest.mark.skipif(
    not (shutil.which("inkscape") and shutil.which("xvfb-run")),
    reason="Inkscape or xvfb-run is not installed",
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A new user's, with the system's own Python first, as a desktop has it."""
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "Jörg K" / name))
        Path(os.environ[name]).mkdir(parents=True)
    monkeypatch.setenv("PATH", os.defpath + os.pathsep + os.environ["PATH"])


@pytest.fixture(params=list(FREECADS), ids=str)
def in_freecad(request, home):
    def run(**job):
        written(Path("job.json"), job)
        command = [request.param, Path(__file__).with_name("inside_freecad.py")]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert Path("seen.json").exists(), result.stdout + result.stderr
        return json.loads(Path("seen.json").read_text())

    return run


def as_job(pieces):
    doors = [[[o.start, o.end] for o in piece.openings if o.kind == "door"] for piece in pieces]
    return [
        {"name": p.name, "outline": p.outline, "doors": d}
        for p, d in zip(pieces, doors, strict=True)
    ]


def test_freecad_moves_the_selection_with_its_doors_in_one_step(in_freecad, pfcad):
    assert pfcad("host", "install", "freecad").exit_code == 0
    other = replace(ell(), name="Other").moved(Pose(0, -40))
    seen = in_freecad(rooms=as_job([*scatter(flat()), other]), selected=5)
    before, after = seen["before"], seen["after"]
    assert misfit([replace(p, outline=after["rooms"][p.name]) for p in flat()], flat()) < 0.01
    assert after["rooms"]["Other"] == before["rooms"]["Other"]
    middles = np.array(after["doors"]).mean(1) @ [1, 1j]
    assert (np.sort(abs(middles[:, None] - middles))[:, 1] < 0.2).sum() == 8  # four pairs meet
    assert (seen["steps"], seen["doubts"], after["marks"]) == (["Arrange rooms"], [], [])
    for name, outline in before["rooms"].items():
        assert np.allclose(seen["undone"]["rooms"][name], outline)


def test_freecad_marks_doubtful_rooms(in_freecad, pfcad):
    pfcad("host", "install", "FreeCAD")
    seen = in_freecad(rooms=as_job(scatter(twins())), selected=3)
    assert seen["after"]["marks"] == ["Check Bed A", "Check Bed B"] and seen["doubts"]
    assert seen["undone"]["marks"] == []


def test_freecad_moves_bodies_in_a_part_with_all_that_is_on_their_storey(in_freecad, pfcad):
    pfcad("host", "install", "freecad")
    seen = in_freecad(task="bodies", rooms=as_job(scatter(flat())))
    assert misfit([replace(p, outline=seen["rooms"][p.name]) for p in flat()], flat()) < 0.01
    assert seen["travel"] > 1000 and seen["doubts"] == []
    assert seen["misses"] == pytest.approx({"dimension": 0, "lamp": 0, "cellar": 0}, abs=0.01)


def test_freecad_names_what_could_not_move_with_its_room(in_freecad, pfcad):
    pfcad("host", "install", "freecad")
    rooms = as_job(scatter(flat()))
    seen = in_freecad(task="bodies", rooms=rooms, extras=["mesh", "hidden", "expression"])
    name = rooms[-1]["name"]
    assert [doubt.split()[:2] for doubt in seen["doubts"]] == [
        [f"{name}:", label] for label in ("Sofa", "Safe", "Lamp")
    ]
    assert seen["marks"] == [f"Check {name}"]


def test_freecad_does_not_join_rooms_of_two_storeys(in_freecad, pfcad):
    pfcad("host", "install", "freecad")
    seen = in_freecad(task="bodies", rooms=as_job(scatter(flat())), extras=["upstairs"])
    assert seen == {"error": "The rooms' floors lie 2.9 m apart; select one storey at a time"}


def test_freecad_finds_the_rooms_of_our_dxf_where_we_put_them(in_freecad, pfcad, out):
    plan = saved(drawing(scatter(flat()), 1000, units=4), Path("plan.dxf"))
    pfcad("arrange", plan, "-o", out, "--solver", "search")
    survey, seen = pf_cad.read(plan), as_complex(in_freecad(task="imported", dxf=str(out)))
    report = json.loads(out.with_suffix(".json").read_text())
    for piece, entry in zip(survey.pieces, report["pieces"], strict=True):
        corners = as_complex(piece.moved(Pose(**entry["pose"])).outline)
        assert abs(corners[:, None] - seen).min(1).max() < 1e-5


def svg_of(pieces):
    def points(ring):
        return " ".join(f"{x * 10},{-y * 10}" for x, y in ring)

    def area(piece):  # which confirms the scale; a doubt would open a dialog
        x, y = polygon(piece).point_on_surface().coords[0]
        return f'<text x="{x * 10}" y="{-y * 10}" font-size="1">{polygon(piece).area:.2f} m2</text>'

    rooms = "".join(
        f'<g id="{p.name}"><polygon id="{p.name}-outline" points="{points(p.outline)}"/>'
        f"{area(p)}</g>"
        for p in pieces
    )
    openings = "".join(
        f'<polyline class="{o.kind}" points="{points([o.start, o.end])}" stroke="red"/>'
        for p in pieces
        for o in p.openings
    )
    page = 'width="900mm" height="500mm" viewBox="-50 -50 900 500"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{rooms}{openings}</svg>'


def in_inkscape(content, selection):
    written(Path("in.svg"), content)
    actions = (
        f"select-by-id:{selection};org.pfcad.arrange.noprefs;export-filename:out.svg;export-do"
    )
    subprocess.run(
        ["xvfb-run", "-a", "inkscape", "--batch-process", "in.svg", f"--actions={actions}"],
        capture_output=True,
        text=True,
        timeout=300,
    )
    return etree.parse("out.svg")


@needs_inkscape
def test_inkscape_arranges_the_selection(home, pfcad):
    assert pfcad("host", "install", "inkscape").exit_code == 0
    other = replace(ell(), name="Other").moved(Pose(0, -30))
    names = "Hall,Living,Kitchen-outline,Bath,Bedroom"
    document = in_inkscape(svg_of([*scatter(flat()), other]), names)
    rooms = {p.id.removesuffix("-outline"): p for p in pf_cad.read("out.svg").pieces}
    assert misfit([replace(rooms[p.name], name=p.name) for p in flat()], flat()) < 0.01
    assert document.find(".//*[@id='Other-outline']").get("transform") is None


def test_a_failure_gives_inkscape_one_line_and_no_drawing(pfcad, python, tmp_path):
    pfcad("host", "install", "inkscape", "--folder", tmp_path)
    line = written(tmp_path / "a.svg", '<svg><path id="a" d="M0 0H9"/></svg>')
    result = python(tmp_path / "pfcad" / "pfcad_arrange.py", "--id=a", "--kind=rooms", line)
    assert (result.returncode, result.stdout) == (1, "")
    assert (
        result.stderr.startswith("The drawing: no rooms found") and result.stderr.count("\n") == 1
    )


def test_a_folder_that_is_not_ours_is_left_alone(pfcad, tmp_path):
    words = "inkscape", "--folder", tmp_path
    for verb in ("install", "install", "uninstall"):
        assert pfcad("host", verb, *words).exit_code == 0
    (tmp_path / "pfcad").mkdir()
    for verb in ("install", "uninstall"):
        assert "was not made by pfcad" in pfcad("host", verb, *words).output


def stand_in(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    written(path, f"#!/bin/sh\n{script}\n").chmod(0o755)
    return path


@pytest.fixture
def commands(home, tmp_path, monkeypatch):
    """The only folder on the PATH, which is empty."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


def add_ons():
    return {path.parents[1] for path in Path.cwd().rglob("pfcad_command.json")}


@linux
def test_every_version_of_freecad_gets_the_add_on(commands, pfcad):
    profile = Path(os.environ["XDG_DATA_HOME"], "FreeCAD")
    for version in ("v1-1", "v1-2"):
        (profile / version).mkdir(parents=True)
    pfcad("host", "install", "freecad")
    assert add_ons() == {profile / each / "Mod" for each in ("", "v1-1", "v1-2")}
    assert pfcad("host", "uninstall", "freecad").exit_code == 0 and add_ons() == set()


@linux
def test_a_snap_is_not_said_to_have_the_add_on(commands, pfcad, tmp_path, monkeypatch):
    (commands / "inkscape").symlink_to(stand_in(commands / "snap"))
    result = pfcad("host", "install", "inkscape")
    assert result.exit_code == 1 and "Snap of inkscape is not allowed" in result.stderr
    assert add_ons() == set()
    native = stand_in(tmp_path / "native" / "inkscape")
    monkeypatch.setenv("PATH", f"{commands}{os.pathsep}{native.parent}")
    assert "Snap of inkscape is not allowed" in pfcad("host", "install", "inkscape").stdout
    assert add_ons() == {Path(os.environ["XDG_CONFIG_HOME"], "inkscape", "extensions")}


@linux
def test_a_flatpak_gets_the_add_on_and_starts_pfcad_outside_its_sandbox(commands, pfcad, python):
    flatpak = "org.inkscape.Inkscape"
    (sandbox := Path.home() / ".var" / "app" / flatpak).mkdir(parents=True)
    permission = f"flatpak override --user --talk-name=org.freedesktop.Flatpak {flatpak}"
    assert permission in pfcad("host", "install", "inkscape").stdout
    folder = sandbox / "config" / "inkscape" / "extensions"
    assert add_ons() == {folder}
    drawn = written(Path("in.svg"), svg_of(scatter(flat())))
    words = folder / "pfcad" / "pfcad_arrange.py", drawn
    stand_in(commands / "flatpak-spawn", "echo 'Portal call failed: ServiceUnknown' >&2; exit 1")
    assert permission in python(*words, FLATPAK_ID=flatpak).stderr
    shared = '[ "$1" = --host ] && cd "$XDG_CACHE_HOME/${2##*/}" && shift 3 && exec "$@"'
    stand_in(commands / "flatpak-spawn", shared)
    result = python(*words, FLATPAK_ID=flatpak)
    rooms = pf_cad.read(written(Path("out.svg"), result.stdout)).pieces
    named = [replace(room, name=room.id.removesuffix("-outline")) for room in rooms]
    assert misfit(named, flat()) < 0.01


def test_a_host_is_told_when_only_the_whole_plan_is_in_doubt(pfcad, tmp_path, monkeypatch):
    _, folder = folder_of_tiles(tmp_path, 3, 4)

    def doubts():
        pfcad("arrange", folder, "-o", tmp_path / "whole.png")
        return doubts_in(json.loads((tmp_path / "whole.json").read_text()))

    assert doubts() == []
    solve = tile_solver.solve
    monkeypatch.setattr(tile_solver, "solve", lambda *a: [replace(solve(*a)[0], confidence=0.5)])
    (doubt,) = doubts()
    assert "perhaps not all" in doubt


def test_only_the_named_rooms_move(pfcad, plan, out):
    written(plan.with_name("rooms.txt"), "Hall\nbath\n")
    words = "arrange", plan, "-o", out, "--solver", "search", "--only"
    pfcad(*words, f"@{plan.with_name('rooms.txt')}")
    report = json.loads(out.with_suffix(".json").read_text())
    assert {p["name"] for p in report["pieces"] if any(p["pose"].values())} == {"Hall", "Bath"}
    assert "no room is called Attic" in pfcad(*words, "Attic").output
