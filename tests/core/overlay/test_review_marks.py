"""Review marks: where they are drawn, and that they are replaced and never read as rooms."""

import ezdxf
import pytest
from lxml import etree

import pf_cad
from flats import drawing, flat, misfit, saved, summary, twins
from pf_cad import Pose
from pf_cad.geometry import polygon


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
