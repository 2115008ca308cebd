"""Writing touches no input, and leaves nothing stale."""

import stat

import pytest
from filelock import FileLock

from pf_cad.batch.running import LOCK

SEARCH = "--solver", "search"


def test_an_alternative_that_is_the_input_is_not_removed_as_stale(
    pfcad, plan, tmp_path, monkeypatch
):
    alternative = tmp_path / "a.alternative-1.dxf"
    pfcad("convert", plan, "-o", alternative)
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    assert pfcad("convert", f"../{alternative.name}", "-o", tmp_path / "a.dxf").exit_code == 0
    assert alternative.exists()


@pytest.mark.parametrize(
    ("option", "content"),
    [("--hints", '[[hint]]\npin = "Hall"'), ("--profile", "version = 1"), ("--only", "Hall")],
)
def test_no_file_that_is_read_is_overwritten(pfcad, plan, out, tmp_path, option, content):
    (path := tmp_path / "h.toml").write_text(content)
    named = f"@{path}" if option == "--only" else path
    result = pfcad("arrange", plan, "-o", out, option, named, "--report", path, "--force", *SEARCH)
    assert result.exit_code == 1 and "is an input" in result.output and path.read_text() == content


def test_a_replaced_output_keeps_its_mode_and_its_link(pfcad, plan, out, tmp_path):
    pfcad("convert", plan, "-o", target := tmp_path / "issued.dxf")
    before = target.read_bytes()
    target.chmod(0o640)
    out.symlink_to(target)
    pfcad("arrange", plan, "-o", out, *SEARCH)
    assert out.is_symlink() and target.read_bytes() != before
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_report_goes_with_the_plan_that_it_tells_of(pfcad, plan, out, tmp_path):
    pfcad("arrange", plan, "-o", out, *SEARCH)
    pfcad("convert", out, "-o", out.with_suffix(".csv"))
    assert out.with_suffix(".json").exists()
    pfcad("arrange", plan, "-o", out, "--no-report", *SEARCH)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "out.dxf", "plan.dxf"]


def test_a_second_batch_in_one_folder_is_refused(pfcad, plan, tmp_path):
    def batch(name, *options):
        return pfcad(
            "batch", tmp_path / name, "-o", tmp_path / "out", "--jobs", 1, *SEARCH, *options
        )

    for name in ("may", "june", "out"):
        (tmp_path / name).mkdir()
    for name in ("may", "june"):
        (tmp_path / name / "a.dxf").write_bytes(plan.read_bytes())
    with FileLock(tmp_path / "out" / LOCK):
        assert "another batch is writing here" in batch("may").output
    assert batch("may").exit_code == 0 and not (tmp_path / "out" / LOCK).exists()
    refused = batch("june")
    assert refused.exit_code == 1 and "holds the batch of" in refused.output
    (tmp_path / "may").rename(tmp_path / "May 2026")
    assert "unchanged" in batch("May 2026").output
