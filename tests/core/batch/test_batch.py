"""`pfcad batch`"""

import json
import shutil
import subprocess
import sys
import time

import pytest

import pf_cad
from flats import drawing, flat, misfit, saved, scatter, twins


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "jobs").mkdir()
    return tmp_path / "jobs"


def statuses(folder):
    return {path.stem: json.loads(path.read_text())["status"] for path in folder.glob("*.json")}


def test_every_job_runs_past_a_bad_one(pfcad, folder):
    saved(drawing(scatter(flat())), folder / "a.b.dxf")
    (folder / "broken.dxf").write_text("0\nSECTION\n")
    saved(drawing(scatter(twins())), folder / "doubtful.DXF")
    (folder / "readme.txt").write_text("")
    (folder / "house").mkdir()
    for piece in flat():
        saved(drawing(scatter([piece])), folder / "house" / f"{piece.name}.dxf")

    outputs = folder / "arranged"
    result = pfcad("batch", folder, "-o", outputs)
    assert result.exit_code == 1
    assert statuses(outputs) == {
        "a.b": "sure",
        "broken": "failed",
        "doubtful": "review",
        "house": "sure",
    }
    assert not (outputs / "broken.dxf").exists()
    for name in ("a.b.dxf", "house.dxf"):
        assert misfit(pf_cad.read(outputs / name).pieces, flat()) < 0.01
    assert "readme.txt" in result.output and "broken.dxf" in result.stderr
    assert result.stdout.endswith("2 sure, 1 to review, 1 failed\n")

    pfcad("arrange", folder / "a.b.dxf", "-o", folder.parent / "alone.dxf")
    assert (folder.parent / "alone.dxf").read_bytes() == (outputs / "a.b.dxf").read_bytes()

    index = (outputs / "index.html").read_text()
    assert sorted(statuses(outputs), key=lambda name: index.index(f"<h3>{name} "))[:2] == [
        "broken",
        "doubtful",
    ]
    assert index.count("<svg") == 3

    (folder / "broken.dxf").unlink()
    assert pfcad("batch", folder, "-o", outputs, "--solver", "search").exit_code == 3


def test_clashing_names_are_refused_before_anything_is_written(pfcad, folder, tmp_path):
    saved(drawing(flat()), folder / "a.dxf")
    (folder / "A").mkdir()
    result = pfcad("batch", folder, "-o", tmp_path / "out")
    assert result.exit_code == 1 and "same output" in result.output
    assert not (tmp_path / "out").exists()


def test_the_output_folder_is_not_the_input_folder(pfcad, folder):
    saved(drawing(flat()), folder / "a.dxf")
    result = pfcad("batch", folder, "-o", folder, "--force")
    assert result.exit_code == 1 and "is the input folder" in result.output


def test_single_rooms_suggest_arrange_and_a_persons_file_is_kept(pfcad, folder, tmp_path):
    for piece in flat()[:3]:
        saved(drawing([piece]), folder / f"{piece.name}.dxf")
    (outputs := tmp_path / "out").mkdir()
    (outputs / "Hall.json").write_text("mine")
    result = pfcad("batch", folder, "-o", outputs, "--solver", "search", "--jobs", 1)
    assert f"pfcad arrange {folder}" in result.output
    assert (outputs / "Hall.json").read_text() == "mine" and result.exit_code == 1


def fill(folder, count):
    for number in range(count):
        saved(drawing(scatter(twins() if number % 2 else flat(), number)), folder / f"{number}.dxf")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_does_only_what_has_changed(pfcad, folder, tmp_path):
    fill(folder, 4)
    outputs = tmp_path / "out"

    def done(*options):
        result = pfcad("batch", folder, "-o", outputs, "--solver", "search", "--jobs", 1, *options)
        lines = [line for line in result.output.splitlines() if line.startswith("[")]
        assert len(lines) == 4 and "failed:" not in result.output
        return sorted(line.split(".dxf")[0][-1] for line in lines if "unchanged" not in line)

    assert done() == ["0", "1", "2", "3"]
    edited = (outputs / "3.dxf").read_text().replace("Bed A", "Nursery")
    (outputs / "3.dxf").write_text(edited)
    assert done() == []
    saved(drawing(scatter(flat(), 9)), folder / "0.dxf")
    (folder / "1.hints.toml").write_text('[[hint]]\njoin = ["Bed A/d1", "Hall/d1"]')
    (outputs / "2.html").unlink()
    assert done() == ["0", "1", "2"]
    assert statuses(outputs)["1"] == "sure" and (outputs / "3.dxf").read_text() == edited
    (outputs / "3.dxf").unlink()
    assert done("--seed", 1) == ["0", "1", "2", "3"]


def test_a_killed_batch_run_again_gives_what_an_unbroken_one_does(pfcad, folder, tmp_path):
    fill(folder, 16)
    whole, broken, options = tmp_path / "whole", tmp_path / "broken", ("--solver", "search")
    pfcad("batch", folder, "-o", whole, *options)
    command = [
        sys.executable,
        "-m",
        "pf_cad",
        "batch",
        folder,
        "-o",
        broken,
        "--jobs",
        "1",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None and len(list(broken.glob("*.json"))) < 3:
            time.sleep(0.005)
        run.kill()
    (broken / ".pfcad-0123.tmp").write_text("half")
    time.sleep(0.5)
    finished = len(statuses(broken))
    result = pfcad("batch", folder, "-o", broken, *options)
    assert 3 <= result.output.count("unchanged") == finished < 16
    assert contents(broken) == contents(whole)


def test_a_cluster_gives_the_same_plans(pfcad, folder, tmp_path):
    from distributed import LocalCluster

    fill(folder, 4)
    (folder / "broken.dxf").write_text("0\nSECTION\n")
    here, there, options = tmp_path / "here", tmp_path / "there", ("--solver", "search")
    pfcad("batch", folder, "-o", here, *options)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
    ) as cluster:
        result = pfcad(
            "batch", folder, "-o", there, *options, "--scheduler", cluster.scheduler_address
        )
    assert result.exit_code == 1 and result.stdout.endswith("2 sure, 2 to review, 1 failed\n")
    assert contents(there) == contents(here)


def test_a_job_may_not_take_the_name_of_the_index_or_of_an_alternative(pfcad, folder, tmp_path):
    fill(folder, 1)
    for name in ("index.dxf", "0.alternative-1.dxf"):
        (folder / name).write_text("")
        result = pfcad("batch", folder, "-o", tmp_path / "out")
        assert result.exit_code == 1 and f"{name}: " in result.output and "rename" in result.output
        (folder / name).unlink()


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
