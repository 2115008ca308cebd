"""`pfcad batch`"""

import json

import pytest

import pf_cad
from flats import drawing, flat, misfit, saved, scatter, without_doors


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "jobs").mkdir()
    return tmp_path / "jobs"


def statuses(folder):
    return {path.stem: json.loads(path.read_text())["status"] for path in folder.glob("*.json")}


def test_every_job_runs_past_a_bad_one(pfcad, folder):
    saved(drawing(scatter(flat())), folder / "a.b.dxf")
    (folder / "broken.dxf").write_text("0\nSECTION\n")
    saved(drawing(scatter(map(without_doors, flat()))), folder / "doubtful.DXF")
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
