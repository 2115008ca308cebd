"""Alternative plans, progress, and searches that a deadline or Ctrl-C cuts short."""

import json
import signal

import pf_cad
from flats import codes, flat, misfit, scatter, summary, twins
from pf_cad import Survey
from pf_cad.assemble import Search


def test_alternatives_really_differ_and_none_is_sure(pfcad, doubtful, out):
    report = out.with_suffix(".json")
    pfcad("arrange", doubtful, "-o", out, "--alternatives", 2, "--report", report)
    plans = [pf_cad.read(p).pieces for p in [out, *sorted(out.parent.glob("out.alternative-*"))]]
    assert len(plans) >= 2
    assert all(misfit(one, other) > 0.5 for n, one in enumerate(plans) for other in plans[:n])
    assert min(misfit(plan, twins()) for plan in plans[:2]) < 0.02
    assert "an alternative" in (out.parent / "out.alternative-1.dxf").read_text()
    assert json.loads(report.read_text())["confidence"] < 0.7


def test_an_alternative_does_not_replace_a_persons_file(pfcad, doubtful, out):
    (out.parent / "out.alternative-1.dxf").write_text("mine")
    assert pfcad("arrange", doubtful, "-o", out, "--alternatives", 1).exit_code == 1
    assert not out.exists()


def test_a_deadline_gives_a_whole_plan_that_needs_review(pfcad, plan, out):
    result = pfcad("arrange", plan, "-o", out, "--deadline", 0)
    assert result.exit_code == 3 and "the deadline ended the search" in result.output
    assert summary(pf_cad.read(out).pieces) == summary(flat())
    assert pfcad("arrange", plan, "-o", out, "--deadline", 600).exit_code == 0


def test_ctrl_c_keeps_the_best_so_far_and_a_second_abandons_it(pfcad, plan, out, monkeypatch):
    usual = Search.run
    presses = []
    handler = signal.getsignal(signal.SIGINT)

    def run(search):
        for _ in presses:
            signal.raise_signal(signal.SIGINT)
        return usual(search)

    monkeypatch.setattr(Search, "run", run)
    presses[:] = 1, 2
    assert pfcad("arrange", plan, "-o", out).exit_code == 1 and not out.exists()
    presses[:] = (1,)
    result = pfcad("arrange", plan, "-o", out)
    assert result.exit_code == 3 and "the search was stopped" in result.output
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01
    assert signal.getsignal(signal.SIGINT) is handler


def test_progress_runs_from_nothing_to_all():
    shares = []
    arrangement = pf_cad.arrange(Survey(scatter(flat())), effort=2, on_progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1) and len(shares) > 3
    assert not codes(arrangement)
