"""One run writes a whole set, with options from the profile."""

import json

import pytest

import pf_cad


def test_a_repeated_output_gives_what_single_runs_do(pfcad, plan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = pfcad("arrange", plan, "-o", "a.dxf", "-o", "a.csv", "-o", "a.glb")
    assert result.exit_code == 0 and "a.glb" in result.output
    report = json.loads((tmp_path / "a.json").read_text())
    assert report["outputs"] == ["a.dxf", "a.csv", "a.glb"]
    assert report["areas_m2"]["net"] == pytest.approx(66.62)
    pfcad("arrange", plan, "-o", "b.csv")
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


@pytest.mark.parametrize("other", ["a.dxf", "A.DXF", "a.docx", "mine.csv", "plan.dxf"])
def test_if_one_output_is_refused_none_is_written(pfcad, plan, tmp_path, other):
    (tmp_path / "mine.csv").write_text("my own work")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert pfcad("arrange", plan, "-o", tmp_path / "a.dxf", "-o", tmp_path / other).exit_code == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_folder_does_not_take_its_own_set_for_input(pfcad, plan, tmp_path):
    outputs = [
        word
        for s in ("pdf", "dxf", "ifc", "glb", "xlsx", "csv")
        for word in ("-o", tmp_path / f"set.{s}")
    ]
    for _ in range(2):
        result = pfcad("arrange", tmp_path, *outputs, "--final", "--solver", "search")
        assert result.exit_code == 0 and "5 rooms" in result.output


def test_a_batch_writes_each_suffix_and_its_index_gives_areas(pfcad, plan, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    words = "batch", plan.parent, "-o", out, "--suffix", ".dxf,csv", "--suffix", ".glb", "--jobs", 1
    assert pfcad(*words).exit_code == 0
    (out / "plan.csv").unlink()
    assert pfcad(*words).exit_code == 0
    index = (out / "index.html").read_text("utf-8")
    assert "66.62" in index
    assert all((out / n).exists() and n in index for n in ("plan.dxf", "plan.csv", "plan.glb"))


def test_the_command_line_wins_over_the_profile(pfcad, plan, out, tmp_path):
    (tmp_path / "office.toml").write_text("[options]\nwalls = true\nouter-wall = 0.5\nseed = 3")
    words = "arrange", plan, "--profile", tmp_path / "office.toml", "--solver", "search"
    pfcad(*words, "-o", out, "--outer-wall", 0.25)
    assert "assumed to be 250 mm thick" in out.read_text("utf-8")
    survey = pf_cad.read(plan, profile=tmp_path / "office.toml")
    pf_cad.write(survey, pf_cad.arrange(survey, solver="search"), out)
    assert "assumed to be 500 mm thick" in out.read_text("utf-8")


@pytest.mark.parametrize(
    "line", ["wals = true", "force = true", "output = 'a.dxf'", "effort = 'lots'", "paper = [1]"]
)
def test_a_bad_option_in_a_profile_gets_one_line(pfcad, plan, tmp_path, line):
    (tmp_path / "office.toml").write_text(f"[options]\n{line}")
    result = pfcad("arrange", plan, "-o", tmp_path / "a.pdf", "--profile", tmp_path / "office.toml")
    assert result.exit_code == 1 and len(result.output.splitlines()) == 1
    assert line.split()[0] in result.output


def test_help_is_grouped_by_subject(pfcad):
    text = pfcad("arrange", "--help").output
    headings = [text.index(f"\n{each}:\n") for each in ("Reading", "Arranging", "Sheets")]
    assert headings[0] < text.index("--units") < headings[1] < headings[2] < text.index("--paper")
