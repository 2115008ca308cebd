"""Large floors on several cores, large normal equations, and jobs with nothing to solve."""

import threading

import numpy as np
import pytest

import pf_cad
from flats import codes, drawing, flat, saved, scatter
from pf_cad import Survey
from pf_cad.assemble.common import cholesky
from pf_cad.assemble.common.lanes import Lanes
from pf_cad.hooks import Budget
from pf_cad_training.data.generator import generate_floor


def test_a_large_floor_comes_out_the_same_on_any_number_of_cores(monkeypatch):
    survey, plans = Survey(scatter(generate_floor("lanes", 30))), []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        plans.append(pf_cad.arrange(survey, effort=0.5, alternatives=1))
    assert plans[0] == plans[1] == plans[2]


def test_only_the_callers_thread_is_asked_whether_to_stop(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    askers = []

    def should_stop():
        askers.append(threading.current_thread())
        return threading.active_count() > before

    before, survey = threading.active_count(), Survey(scatter(generate_floor("lanes", 30)))
    plan = pf_cad.arrange(survey, solver="search", should_stop=should_stop)
    assert set(askers) == {threading.current_thread()} and "interrupted" in codes(plan)


def test_lanes_really_run_side_by_side_and_pass_on_an_error(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    meeting = threading.Barrier(2, timeout=20)
    Lanes(Budget()).run([meeting.wait, meeting.wait])
    with pytest.raises(ZeroDivisionError):
        Lanes(Budget()).run([lambda: None, lambda: 1 / 0])


@pytest.mark.parametrize("largest_dense", [0, 100])
def test_draws_have_the_covariance_of_the_normal_equations(monkeypatch, largest_dense):
    monkeypatch.setattr(cholesky, "LARGEST_DENSE", largest_dense)
    rng = np.random.default_rng(0)
    design = rng.normal(size=(60, 30)) * (rng.random((60, 30)) < 0.1)
    matrix, rhs = design.T @ design + np.eye(30), rng.normal(size=30)
    solution, draws = cholesky.drawn(matrix, rhs, np.eye(30))
    assert np.allclose(matrix @ solution, rhs) and np.allclose(
        cholesky.solved(matrix, rhs), solution
    )
    assert np.allclose((draws - solution).T @ (draws - solution), np.linalg.inv(matrix))


@pytest.mark.parametrize("rooms", [1, 5])
def test_nothing_loose_needs_neither_torch_nor_numba(python, tmp_path, rooms):
    path = saved(drawing(flat()[:rooms]), tmp_path / "finished.dxf")
    blocked = "import sys; sys.modules.update(torch=None, numba=None)\n"
    script = blocked + "from pf_cad.__main__ import run; run()"
    result = python("-c", script, "arrange", path, "-o", tmp_path / "out.dxf")
    assert result.returncode == 0 and "sure" in result.stdout, result.stderr
