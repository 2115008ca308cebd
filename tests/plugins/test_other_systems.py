"""DWG converters, Dask, the model hub, and plugins that share an option's name."""

import http.server
import json
import os
import shutil
import sys
import threading

import pytest
import safetensors.numpy

import pf_cad
from fake_plugins import install
from flats import drawing, flat, misfit, saved
from pf_cad import InputError
from pf_cad.assemble import ScoreWeights
from pf_cad.assemble.fragments.weights import SHIPPED_SCORE, VERSION_KEY, load_score_models
from pf_cad.assemble.rooms.weights import GEOMETRIC_WEIGHTS
from pf_cad_plugins.formats.dxf import dwg
from pf_cad_plugins.photos.backbone import REVISION
from renders import photo, stage

scripts = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in converters are scripts")


@pytest.fixture
def converter(tmp_path, monkeypatch):
    """Puts a stand-in on the PATH. In its script, $PLAN is a DXF."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PLAN", str(saved(drawing(flat()), folder / "plan.dxf")))
    monkeypatch.delenv("DISPLAY", raising=False)
    (tmp_path / "a.dwg").write_text("AC1032")

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def converted(path):
    survey = pf_cad.read(path)
    assert misfit(survey.pieces, flat()) < 1e-6
    return next(note for note in survey.notes if note.code == "converted")


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_odas_converter_is_given_a_screen(converter, tmp_path):
    converter("ODAFileConverter", '[ -S "/tmp/.X11-unix/X${DISPLAY#:}" ] && cp "$PLAN" "$2"')
    note = converted(tmp_path / "a.dwg")
    assert note.message.endswith("ODA File Converter") and not note.review


@scripts
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'qt.qpa.xcb: could not connect to display' >&2; exit 134", "it needs a display"),
        ('echo 0 > "$2/plan.dxf"; exec sleep 60', "it took too long"),
    ],
)
def test_libredwg_is_tried_after_oda(converter, tmp_path, monkeypatch, script, cause):
    monkeypatch.setattr(dwg, "TIME_LIMIT", 3)
    converter("ODAFileConverter", script)
    converter("dwg2dxf", 'cp "$PLAN" "$2"')
    note = converted(tmp_path / "a.dwg")
    assert note.review and cause in note.message and "by LibreDWG" in note.message


@scripts
def test_each_converter_says_why_it_failed(converter, tmp_path):
    converter("ODAFileConverter", "echo damaged >&2")
    converter("dwg2dxf", "echo too new >&2")
    with pytest.raises(InputError, match=r"ODAFileConverter .*\(damaged\), and dwg2dxf .*too new"):
        pf_cad.read(tmp_path / "a.dwg")


def test_a_cluster_may_start_with_no_workers(pfcad, plan, tmp_path):
    from distributed import LocalCluster

    (jobs := tmp_path / "jobs").mkdir()
    shutil.move(plan, jobs)
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        words = "batch", jobs, "-o", tmp_path / "out", "--solver", "search"
        words += "--scheduler", cluster.scheduler_address
        result = pfcad(*words, "--time-limit", 0.5)
        assert result.exit_code == 1 and "no worker came in 0.5 s" in result.stderr
        cluster.adapt(minimum=0, maximum=1)
        assert pfcad(*words).stdout.endswith("1 sure, 0 to review, 0 failed\n")


def test_a_hub_that_is_down_is_asked_once_and_for_the_pinned_revision(python, tmp_path):
    asked = []

    class Down(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)  # and the connection closes with no answer

    for name in "abc":
        photo(stage())[0].save(tmp_path / f"{name}.png")
    with http.server.HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        result = python(
            *("-m", "pf_cad", "layout", tmp_path, "-o", tmp_path / "out"),
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HUB_CACHE=str(tmp_path / "hub"),
            HF_HUB_OFFLINE="",
            no_proxy="127.0.0.1",
        )
        hub.shutdown()
    assert result.returncode == 3 and result.stdout.count("only the lines were used") == 3
    assert asked == [f"/facebook/dinov2-small/resolve/{REVISION}/model.safetensors"]


OWN_SOLVER = """
from pf_cad.model import Note, as_drawn
from dataclasses import replace
OPTIONS = (
    Option("weights", "A model's name.", default="base"),
    Option("device", "Its number.", int, 0),
    Option("samples", "How many.", int, 500, minimum=100),
)
def solve(survey, options, rng, budget):
    return [replace(as_drawn(survey), notes=(Note("options", repr(dict(options))),))]
@hookimpl
def pfcad_solvers(): return [Solver(name="own", api_version=1, solve=solve, options=OPTIONS)]
"""


def test_solvers_may_each_have_their_own_option_of_one_name(python, plan, out, tmp_path):
    install(tmp_path, "own", OWN_SOLVER)

    def arranged(*words):
        result = python("-m", "pf_cad", "arrange", plan, "-o", out, *words, site=tmp_path)
        return (
            result.stderr
            if result.returncode == 1
            else json.loads(out.with_suffix(".json").read_text())
        )

    def options(*words):
        notes = arranged("--solver", "own", *words)["notes"]
        return next(note["message"] for note in notes if note["code"] == "options")

    assert options() == repr({"weights": "base", "device": 0, "samples": 500})
    given = options("--weights", plan, "--device", 2, "--samples", 100)
    assert given == repr({"weights": str(plan), "device": 2, "samples": 100})
    refusal = arranged("--solver", "own", "--samples", 2)
    assert refusal == "Error: --samples of own: 2 is not in the range x>=100.\n"
    assert arranged("--samples", 2, "--device", "cpu")["status"] == "sure"
    assert "--samples of diffusion: 0 is not in the range" in arranged("--samples", 0)


@pytest.mark.parametrize("option", ["Option('dpi', '', int)", "Option('samples', '', bool)"])
def test_an_option_that_could_be_taken_for_another_is_still_refused(python, tmp_path, option):
    install(tmp_path, "own", OWN_SOLVER.replace("options=OPTIONS", f"options=({option},)"))
    rows = json.loads(python("-m", "pf_cad", "plugins", "--json", site=tmp_path).stdout)
    assert "already an option" in next(row["error"] for row in rows if row["name"] == "own")


@pytest.mark.parametrize(
    ("version", "cause"), [(1, "version 1"), (3, "version 3"), (None, "not a")]
)
def test_a_score_file_of_another_version_is_refused(tmp_path, version, cause):
    numbers = {**json.loads(GEOMETRIC_WEIGHTS.read_text()), "version": version}
    (tmp_path / "score.json").write_text(json.dumps(numbers))
    with pytest.raises(InputError, match=f"{cause}.* reads version 2"):
        ScoreWeights.load(tmp_path / "score.json")


def test_a_fragment_score_of_another_version_is_refused(tmp_path):
    arrays, path = safetensors.numpy.load_file(SHIPPED_SCORE), tmp_path / "score.safetensors"
    safetensors.numpy.save_file(arrays, path, {VERSION_KEY: "2"})
    with pytest.raises(InputError, match=r"version 2.* reads version 1"):
        load_score_models(path)
    assert load_score_models()
