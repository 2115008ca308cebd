"""Plugins, good and broken, as their users meet them."""

import json
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

import pf_cad
from checkout import ROOT
from fake_plugins import install
from flats import drawing, flat, misfit, saved, scatter
from pf_cad import Constraint, Piece, Pose, Survey, testing
from pf_cad.hooks import Budget, Solver
from pf_cad.model import as_drawn
from pf_cad.pipeline.registry import PluginEntry, installed

EXAMPLES = [ROOT / "examples" / name for name in ("rooms-format", "door-solver")]
READER = "@hookimpl\ndef pfcad_readers(): return [Reader(suffixes=('.x',), {})]"
COMMAND = "@hookimpl\ndef pfcad_commands(): return [Command(name={!r}, api_version=1, command={})]"
BROKEN = {
    "unimportable": ("import no_such_module", "no_such_module"),
    "quitter": ("raise SystemExit(7)", "SystemExit"),
    "misspelt": ("@hookimpl\ndef pfcad_raeders(): return []", "pfcad_raeders"),
    "raiser": ("@hookimpl\ndef pfcad_readers(): return 1 / 0", "ZeroDivisionError"),
    "muddled": ("@hookimpl\ndef pfcad_readers(): return ['dxf']", "list of Reader"),
    "future": (READER.format("name='future', api_version=99, read=print"), "API 99"),
    "dxf": (READER.format("name='dxf', api_version=1, read=print"), "already a reader"),
    "greedy": (
        READER.format("name='greedy', api_version=1, read=print, options=(Option('seed', ''),)"),
        "already an option",
    ),
    "squatter": (
        READER.replace(".x", ".dxf").format("name='s', api_version=1, read=print"),
        "taken by dxf",
    ),
    "dotless": (
        READER.replace(".x", "x").format("name='d', api_version=1, read=print"),
        "suffixes",
    ),
    "lister": (
        READER.format("name='l', api_version=1, read=print, options=(Option('many', '', list),)"),
        "must be a str",
    ),
    "careless": (
        READER.format("name='c', api_version=1, read=print, options=(Option('n', '', int, 'x'),)"),
        "its own default",
    ),
    "chatty": ("print('hello')", "offers nothing"),
    "mute": (COMMAND.format("mute", "print"), "click.Command"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The example plugins, really installed, among broken ones."""
    site = tmp_path_factory.mktemp("site")
    offline = "--no-index", "--no-deps", "--no-build-isolation"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "-t", site, *EXAMPLES], check=True
    )
    for name, (source, _) in BROKEN.items():
        install(site, name, source)
    install(
        site, "crasher", READER.format("name='crasher', api_version=1, read=lambda *_: os._exit(9)")
    )
    sleep = "read=lambda *_: __import__('time').sleep(600)"
    install(site, "sleeper", READER.replace(".x", ".z").format(f"name='z', api_version=1, {sleep}"))
    install(site, "bomb", COMMAND.format("bomb", "click.Command('bomb', callback=lambda: 1 / 0)"))
    judge = "name='judge', api_version=1, read=print, claims=lambda *_: 1 / 0"
    install(site, "judge", READER.replace(".x", ".dxf").format(judge))
    return site


def test_each_broken_plugin_is_listed_with_its_fault(python, site):
    rows = json.loads(python("-m", "pf_cad", "plugins", "--json", site=site).stdout)
    errors = {row["package"]: row["error"] for row in rows if row["error"]}
    assert errors.keys() == {f"a-{name}" for name in BROKEN}
    assert all(fault in errors[f"a-{name}"] for name, (_, fault) in BROKEN.items())
    example = {"name": "rooms", "kind": "reader", "suffixes": [".rooms"], "error": None}
    assert {**example, "package": "pfcad-rooms-format"} in rows
    alone = json.loads(
        python("-m", "pf_cad", "--no-plugins", "plugins", "--json", site=site).stdout
    )
    assert {(row["package"], row["error"]) for row in alone} == {("pfcad", None)}


def test_the_example_format_works_through_the_command(python, site, plan, out, tmp_path):
    rooms = tmp_path / "flat.rooms"
    quick = "--solver", "search"
    assert (
        python(
            "-m", "pf_cad", "arrange", plan, "-o", rooms, "--indent", 2, *quick, site=site
        ).returncode
        == 0
    )
    assert rooms.read_text().startswith('{\n  "rooms"')
    written = [
        Piece("", r["outline"], name=r["name"]) for r in json.loads(rooms.read_text())["rooms"]
    ]
    assert misfit(written, flat()) < 0.01

    loose = [
        {
            "name": p.name,
            "outline": p.outline,
            "doors": [[o.start, o.end] for o in p.openings if o.kind == "door"],
        }
        for p in scatter(flat())
    ]
    rooms.write_text(json.dumps({"rooms": loose}))
    assert python("-m", "pf_cad", "arrange", rooms, "-o", out, *quick, site=site).returncode == 0
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def test_the_example_solver_works_through_the_command(python, site, plan, out):
    result = python(
        "-m",
        "pf_cad",
        "arrange",
        plan,
        "-o",
        out,
        "--solver",
        "doors",
        "--door-wall",
        0.12,
        site=site,
    )
    assert result.returncode == 3 and misfit(pf_cad.read(out).pieces, flat()) < 0.001
    assert "the reader judge failed (ZeroDivisionError" in result.stdout  # and harmed nothing


def door_ends(piece):
    return np.array(sorted(sorted((door.start, door.end)) for door in piece.openings))


def test_the_example_format_keeps_the_contract_and_gives_back_its_rooms(
    site, monkeypatch, tmp_path
):
    monkeypatch.syspath_prepend(site)
    module = import_module("pfcad_rooms_format")
    testing.check_plugin(module)
    (tmp_path / "a.rooms").write_bytes(testing.check_writer(*module.pfcad_writers()))
    survey = testing.check_reader(*module.pfcad_readers(), tmp_path / "a.rooms")
    sample = testing.sample_survey().pieces
    assert [(p.name, p.outline) for p in survey.pieces] == [(p.name, p.outline) for p in sample]
    for found, given in zip(survey.pieces, sample, strict=True):
        assert door_ends(found) == pytest.approx(door_ends(given))


@pytest.mark.parametrize("wall", [0.12, 0.3])
def test_the_example_solver_keeps_the_contract_and_hangs_rooms_across_its_wall(
    site, monkeypatch, wall
):
    monkeypatch.syspath_prepend(site)
    module = import_module("pfcad_door_solver")
    testing.check_plugin(module)
    (solver,) = module.pfcad_solvers()
    testing.check_solver(solver)
    survey = Survey(scatter(flat(wall)))
    (plan,) = solver.solve(survey, {"door_wall": wall}, None, Budget())
    assert misfit(plan.placed(survey), flat(wall)) < 1e-6 and plan.status == "review"
    doors = [joint.thickness for joint in plan.joints if joint.kind == "door"]
    assert doors == pytest.approx([wall] * 4)


def test_a_command_that_raises_is_named(python, site):
    result = python("-m", "pf_cad", "bomb", site=site)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "the command bomb of a-bomb failed (ZeroDivisionError" in result.stderr


def test_a_plugin_that_kills_its_worker_fails_only_its_own_job(python, site, tmp_path):
    (folder := tmp_path / "jobs").mkdir()
    (folder / "a.x").write_text("")
    for name in "bc":
        saved(drawing(flat()), folder / f"{name}.dxf")
    result = python(
        "-m", "pf_cad", "batch", folder, "-o", tmp_path / "out", "--solver", "search", site=site
    )
    assert result.stdout.endswith("2 sure, 0 to review, 1 failed\n")
    assert "a.x: its worker process died" in result.stderr


def test_a_job_that_hangs_is_stopped_at_its_time_limit(python, site, tmp_path):
    (folder := tmp_path / "jobs").mkdir()
    (folder / "a.z").write_text("")
    saved(drawing(flat()), folder / "b.dxf")
    options = "--solver", "search", "--time-limit", 15
    result = python("-m", "pf_cad", "batch", folder, "-o", tmp_path / "out", *options, site=site)
    assert result.stdout.endswith("1 sure, 0 to review, 1 failed\n")
    assert "a.z: was stopped after 15 s" in result.stderr


@pytest.mark.parametrize("words", ["--help", "plugins", "arrange --help", "train --help"])
def test_help_imports_nothing_heavy(python, words):
    result = python("-X", "importtime", "-m", "pf_cad", *words.split())
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "click" in imported
    assert not imported & {"torch", "numba", "numpy", "ezdxf", "shapely"}


def changed(arrangement, **changes):
    first, *rest = arrangement.placements
    return [replace(arrangement, placements=(replace(first, **changes), *rest))]


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (lambda good: 1 / 0, "ZeroDivisionError"),
        (lambda good: [], "no arrangement"),
        (lambda good: [replace(good, placements=good.placements[1:])], "every piece"),
        (lambda good: changed(good, pose=Pose(float("nan"))), "not finite"),
        (lambda good: changed(good, confidence=2), "between 0 and 1"),
        (lambda good: changed(good, pose=Pose(1)), "pinned"),
    ],
)
def test_a_solver_that_breaks_the_contract_is_named(monkeypatch, answer, fault):
    solver = Solver(name="rogue", api_version=1, solve=lambda survey, *_: answer(as_drawn(survey)))
    monkeypatch.setattr(installed(), "entries", [PluginEntry("rogue", "solver", "test", solver)])
    with pytest.raises(pf_cad.PluginError, match=f"solver rogue failed.*{fault}"):
        pf_cad.arrange(Survey(flat(), constraints=(Constraint("pin", ("Hall",)),)), solver="rogue")
