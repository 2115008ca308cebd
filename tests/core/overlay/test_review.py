"""Review marks, alternatives, and searches that are cut short."""

import json
import signal

import ezdxf
import pytest
from lxml import etree

import pf_cad
from flats import codes, drawing, flat, misfit, saved, scatter, summary, twins
from pf_cad import Pose, Survey
from pf_cad.assemble import Search
from pf_cad.geometry import polygon


@pytest.fixture
def doubtful(tmp_path):
    return saved(drawing(scatter(twins())), tmp_path / "twins.dxf")


def marks(path):
    return ezdxf.readfile(path).modelspace().query('*[layer=="PFCAD-REVIEW"]')


def test_doubtful_rooms_are_marked_with_the_reason_and_sure_ones_are_not(
    pfcad, plan, doubtful, out
):
    pfcad("arrange", doubtful, "-o", out)
    frames = [polygon(p) for p in pf_cad.read(out).pieces[1:]]
    found = [list(each.get_points("xy")) for each in marks(out).query("LWPOLYLINE")]
    assert [[room.contains(polygon(pf_cad.Piece("", f))) for room in frames] for f in found] == [
        [True, False],
        [False, True],
    ]
    assert "against Hall" in " ".join(text.dxf.text for text in marks(out).query("TEXT"))
    pfcad("arrange", plan, "-o", out)
    assert not len(marks(out))


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_old_marks_are_replaced_and_never_read_as_rooms(pfcad, doubtful, tmp_path, suffix):
    first, second = tmp_path / f"1{suffix}", tmp_path / f"2{suffix}"
    pfcad("arrange", doubtful, "-o", first)
    assert pfcad("arrange", first, "-o", second).exit_code == 3
    assert summary(pf_cad.read(second).pieces) == summary(twins())
    assert first.read_text().count("CHECK ") == second.read_text().count("CHECK ") == 2
    assert suffix == ".dxf" or etree.parse(second).xpath("count(//*[@class='PFCAD-REVIEW'])") == 1


def test_a_users_own_note_on_the_review_layer_is_kept(pfcad, doubtful, out, tmp_path):
    pfcad("arrange", doubtful, "-o", out)
    document = ezdxf.readfile(out)
    document.modelspace().add_text("ask Jo", dxfattribs={"layer": "PFCAD-REVIEW"})
    pfcad("arrange", saved(document, tmp_path / "noted.dxf"), "-o", out)
    assert "ask Jo" in [text.dxf.text for text in marks(out).query("TEXT")]


def test_a_group_that_was_moved_keeps_its_doubt(pfcad, tmp_path, out):
    hall, living, kitchen, *rest = flat()
    moved = [piece.moved(Pose(40, 0, 1)) for piece in (living, kitchen)]
    pfcad("arrange", saved(drawing([hall, *moved, *rest]), tmp_path / "two.dxf"), "-o", out)
    again = pf_cad.read(out).pieces
    assert misfit(again, flat()) < 0.01
    assert [piece.name for piece in again if piece.earlier] == ["Living", "Kitchen"]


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
    arrangement = pf_cad.arrange(Survey(scatter(flat())), on_progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1) and len(shares) > 3
    assert not codes(arrangement)
