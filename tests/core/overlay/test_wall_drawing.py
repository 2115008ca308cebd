"""A finished drawing: its walls, the client's copy, and what moving the rooms spoils."""

import json

import ezdxf
import pytest

import pf_cad
from flats import codes, drawing, flat, saved, scatter, summary, twins


def on(path, layer):
    return ezdxf.readfile(path).modelspace().query(f'*[layer=="PFCAD-{layer}"]')


@pytest.mark.parametrize("version", ["R12", "R2010"])
def test_walls_are_drawn_on_our_layers_and_not_read_back(pfcad, tmp_path, out, version):
    source = saved(drawing(scatter(flat()), 1000, 4, version), tmp_path / "a.dxf")
    assert pfcad("arrange", source, "-o", out, "--walls", "--outer-wall", 0.25).exit_code == 0
    document = ezdxf.readfile(out)
    assert not document.audit().has_errors
    assert len(on(out, "DOOR-SYMBOLS")) == 5 and len(on(out, "WALL-FILL")) and len(on(out, "WALLS"))
    captions = [ezdxf.decode_dxf_unicode(text.dxf.text) for text in on(out, "AREAS")]
    assert "18.93 m²" in captions and "Areas are measured to inner faces" in captions
    assert sum("Living" in text.dxf.text for text in document.modelspace().query("TEXT")) == 1
    again = pf_cad.read(out).pieces
    assert summary(again) == summary(flat())
    if version != "R12":
        groups = {frozenset(group.handles()) for _, group in document.groups}
        assert groups == {frozenset(piece.entities) for piece in again}
    pfcad("arrange", out, "-o", tmp_path / "b.dxf", "--walls")
    assert len(on(tmp_path / "b.dxf", "DOOR-SYMBOLS")) == 5


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_final_keeps_the_walls_and_strips_hints_marks_and_records(pfcad, tmp_path, suffix):
    document = drawing(scatter(twins()))
    out = tmp_path / f"o{suffix}"
    final = tmp_path / f"f{suffix}"
    document.modelspace().add_point((0, 0), dxfattribs={"layer": "PFCAD-PIN"})
    (tmp_path / "a.hints.toml").write_text('[[hint]]\nnext_to = ["Bed A", "Bed B"]')
    pfcad("arrange", saved(document, tmp_path / "a.dxf"), "-o", out, "--walls")
    assert all(word in out.read_text("latin-1") for word in ("CHECK ", "next_to", "a.dxf"))
    assert pfcad("convert", out, "-o", final, "--final").exit_code == 3  # the doubt still stands
    text = final.read_text("latin-1")
    assert not any(word in text for word in ("CHECK ", "next_to", "a.dxf", "a.hints"))
    assert "inner faces" in text
    delivered = pf_cad.read(final)
    assert not delivered.constraints and summary(delivered.pieces) == summary(twins())


def test_a_wall_size_in_millimetres_is_refused(pfcad, plan, out):
    result = pfcad("arrange", plan, "-o", out, "--walls", "--outer-wall", 300)
    assert result.exit_code == 2 and "--outer-wall" in result.output and not out.exists()


def test_a_dimension_between_two_rooms_and_an_emptied_viewport_are_flagged(read):
    loose = scatter(flat())
    document = drawing(loose)
    space, sheet = document.modelspace(), document.layout("Layout1")
    across = space.add_aligned_dim(loose[0].outline[0], loose[1].outline[0], 0.3).render().dimension
    space.add_aligned_dim(*loose[2].outline[:2], 0.3).render()
    sheet.reset_viewports()
    sheet.add_viewport((100, 100), (50, 50), (80, 0), 10)
    sheet.add_viewport((200, 100), (50, 50), (40, 0), 200)
    arrangement = pf_cad.arrange(read(document), solver="search")
    (split,), (emptied,) = (
        [note.message for note in arrangement.notes if note.code == code]
        for code in ("split-dimension", "viewport")
    )
    assert f"dimension {across.dxf.handle} " in split and "Living" in split
    assert "Layout1 no longer shows Bedroom" in emptied
    assert not codes(pf_cad.arrange(read(drawing(flat())))) & {"viewport", "split-dimension"}


def test_the_report_says_what_was_measured(pfcad, tmp_path, out):
    for wall, expected in ((0, "centre line"), (0.12, "inner face")):
        pfcad("arrange", saved(drawing(scatter(flat(wall))), tmp_path / "a.dxf"), "-o", out)
        pieces = json.loads(out.with_suffix(".json").read_text())["pieces"]
        assert {piece["measured_on"] for piece in pieces} == {expected}
