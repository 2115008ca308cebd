"""Plans that the first release wrote still open whole, with their doubts."""

import shutil
from pathlib import Path

import pytest

import pf_cad
from checkout import ROOT
from flats import flat, misfit, summary, twins
from pf_cad.batch.planning import done_before, own_report
from pf_cad.files import is_untouched
from pf_cad.pipeline.job import Job

PLANS = ROOT / "tests" / "released" / "plans"
SUFFIXES = ".dxf", ".svg", ".geojson"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sure_plan_is_whole_and_stays_as_it_is(suffix):
    survey = pf_cad.read(PLANS / f"sure{suffix}")
    arrangement = pf_cad.arrange(survey, solver="search")
    assert summary(survey.pieces) == summary(flat()) and misfit(survey.pieces, flat()) < 0.05
    assert len(survey.constraints) == (suffix != ".geojson") and is_untouched(
        survey.sources[0].path
    )
    assert {each.pose for each in arrangement.placements} == {pf_cad.Pose()}
    assert arrangement.status == "sure"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["twins", "mirrored"])
def test_a_doubt_is_kept(pfcad, tmp_path, name, suffix):
    first, second = tmp_path / f"a{suffix}", tmp_path / "b.dxf"
    assert pfcad("convert", PLANS / f"{name}{suffix}", "-o", first, "--final").exit_code == 3
    assert pfcad("arrange", first, "-o", second, "--solver", "search").exit_code == 3
    assert name != "twins" or summary(pf_cad.read(second).pieces) == summary(twins())


def test_a_batch_reads_a_report(tmp_path):
    job = Job((), tmp_path / "twins.dxf", Path(shutil.copy(PLANS / "report.json", tmp_path)))
    for name in ("twins.dxf", "report.html"):
        (tmp_path / name).touch()
    outcome = done_before(Job((), job.output, job.report, own_report(job)["fingerprint"]))
    assert (outcome.status, outcome.piece_count) == ("review", 3)
