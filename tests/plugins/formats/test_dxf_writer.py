"""What survives in a drawing when its rooms move."""

import math
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
from ezdxf import disassemble

import pf_cad
from flats import drawing, flat, misfit, room, saved, scatter
from pf_cad import Arrangement, Placement, Pose, Survey
from pf_cad.model import Earlier, as_drawn

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))
POSE = Pose(10, 20, 0.7)


def moved(document, folder):
    """The model space before and after its one room takes POSE."""
    survey = pf_cad.read(saved(document, folder / "in.dxf"))
    pf_cad.write(
        survey, Arrangement((Placement(survey.pieces[0].id, POSE, 1),)), folder / "out.dxf"
    )
    return [ezdxf.readfile(folder / name).modelspace() for name in ("in.dxf", "out.dxf")]


def line_ends(entity):
    parts = disassemble.recursive_decompose([entity])
    return [(v.x, v.y) for e in parts if e.dxftype() == "LINE" for v in (e.dxf.start, e.dxf.end)]


def test_a_rooms_contents_move_with_it_and_the_rest_stays(tmp_path):
    document = drawing([STUDY])
    space = document.modelspace()
    document.blocks.new("LEG").add_line((0, 0), (0.3, 0.1))
    document.blocks.new("DESK").add_blockref("LEG", (0.2, 0.2), {"rotation": 90})
    space.add_blockref("DESK", (2, 2), {"xscale": -1}).add_attrib("TAG", "D7", (2, 2.2))
    space.add_hatch().paths.add_polyline_path([(1, 1), (2, 1), (2, 2)])
    space.add_text("4.00", dxfattribs={"insert": (2, 3.2)})
    space.add_circle((30, 30), 1)
    before, after = moved(document, tmp_path)

    def both(kind):
        return before.query(kind)[-1], after.query(kind)[-1]

    old, new = both("INSERT")
    assert np.allclose(line_ends(new), [POSE.apply(end) for end in line_ends(old)])
    assert np.allclose(tuple(new.attribs[0].dxf.insert.vec2), POSE.apply((2, 2.2)))
    assert np.allclose(both("HATCH")[1].paths[0].vertices[0][:2], POSE.apply((1, 1)))
    assert both("CIRCLE")[1].dxf.center == (30, 30)
    name, length = after.query("TEXT")
    assert math.remainder(name.dxf.rotation, 360) == pytest.approx(0, abs=1e-9)
    assert length.dxf.rotation == pytest.approx(math.degrees(POSE.angle))


@pytest.mark.parametrize("offset", [None, (0, 0), (0.1, 0.2)])
def test_a_dimension_moves_with_its_picture_and_still_measures_the_same(tmp_path, offset):
    document = drawing([STUDY])
    dimension = document.modelspace().add_linear_dim((2, -0.6), (0, 0), (4, 0))
    dimension.render()
    if offset:
        dimension.dimension.dxf.insert = offset
    old, new = (space.query("DIMENSION")[0] for space in moved(document, tmp_path))
    assert np.allclose(line_ends(new), [POSE.apply(end) for end in line_ends(old)])
    assert new.get_measurement() == pytest.approx(4)


@pytest.mark.parametrize("version", ["R12", "R2000", "R2018"])
@pytest.mark.parametrize("form", ["asc", "bin"])
def test_version_form_text_and_layouts_survive(pfcad, tmp_path, out, version, form):
    true = [replace(piece, name=f"{piece.name} é") for piece in flat()]
    document = drawing(scatter(true), 1000, 0 if version == "R12" else 4, version)
    document.paperspace().add_text("Title")
    source = saved(document, tmp_path / "plan é.dxf", fmt=form)
    for _ in range(2):  # the second run must know the first one's file
        assert pfcad("arrange", source, "-o", out, "--solver", "search").exit_code == 0
    result = ezdxf.readfile(out)
    assert (result.acad_release, len(result.paperspace().query("TEXT"))) == (version, 1)
    assert out.read_bytes().startswith(b"AutoCAD Binary") == (form == "bin")
    pieces = pf_cad.read(out).pieces
    assert misfit(pieces, true) < 0.01 and pieces[0].earlier.source == "plan é.dxf"


def test_several_files_in_mixed_units_become_one_drawing(pfcad, tmp_path, out):
    (folder := tmp_path / "rooms").mkdir()
    forms = [(1000, 4, "R2000"), (1, 6, "R2018"), (100, 5, "R2010"), (1, 6, "R2010"), (1, 6, "R12")]
    for number, (piece, form) in enumerate(zip(flat(), forms, strict=True)):
        document = drawing(scatter([piece], number), *form)
        document.blocks.new("MARK").add_line((0, 0), (form[0] * (number + 1) / 10, 0))
        document.modelspace().add_blockref("MARK", (0, 0))
        if number == 1:
            document.modelspace().add_linear_dim((0, 0.2), (0, 0), (0.75, 0)).render()
            document.paperspace().add_text("Title")
        saved(document, folder / f"{number}.dxf")
    (folder / "notes.txt").write_text("tape broke")

    result = pfcad("arrange", folder, "-o", out, "--solver", "search")
    assert result.exit_code == 0
    assert "notes.txt: skipped" in result.output and "1.dxf: its layout Layout1" in result.output
    merged, pieces = ezdxf.readfile(out), pf_cad.read(out).pieces
    assert (merged.acad_release, merged.units) == ("R2018", 4)
    assert misfit(pieces, flat()) < 0.01
    assert [piece.earlier.source for piece in pieces] == [f"{number}.dxf" for number in range(5)]
    marks = [math.dist(*line_ends(insert)) for insert in merged.modelspace().query("INSERT")]
    assert marks == pytest.approx([100, 200, 300, 400, 500])
    (dimension,) = merged.modelspace().query("DIMENSION")
    assert dimension.get_measurement() == pytest.approx(750)
    assert dimension.override()["dimlfac"] * 750 == pytest.approx(0.75)
    assert (
        max(math.dist(end, tuple(dimension.dxf.defpoint2.vec2)) for end in line_ends(dimension))
        < 2000
    )


def test_pieces_from_no_drawing_are_drawn_afresh_with_their_names_as_text(out):
    survey = Survey((replace(STUDY, name="50%%d \\P ^J\nstudy"),))
    pf_cad.write(survey, as_drawn(survey), out)
    assert all(e.dxf.layer.startswith("PFCAD-") for e in ezdxf.readfile(out).modelspace())
    (piece,) = pf_cad.read(out).pieces
    assert (piece.name, piece.outline) == ("50%%d \\P ^J study", STUDY.outline)
    assert len(piece.openings) == 1


def test_a_source_that_changed_since_reading_is_refused(plan, out):
    survey = pf_cad.read(plan)
    saved(drawing([STUDY]), plan)
    with pytest.raises(pf_cad.InputError, match="has changed"):
        pf_cad.write(survey, as_drawn(survey), out)


def test_records_of_a_newer_version_are_refused(tmp_path):
    document = drawing([STUDY])
    document.appids.add("PFCAD")
    document.modelspace()[0].set_xdata("PFCAD", [(1070, 2), (1000, "7")])
    with pytest.raises(pf_cad.InputError, match="newer pfcad"):
        pf_cad.read(saved(document, tmp_path / "future.dxf"))


def test_a_hatch_pattern_turns_with_its_room_and_no_more(tmp_path):
    document = drawing([STUDY])
    hatch = document.modelspace().add_hatch()
    hatch.set_pattern_fill("ANSI31", angle=30)
    hatch.paths.add_polyline_path([(1, 1), (2, 1), (2, 2)])
    old, new = (space.query("HATCH")[0] for space in moved(document, tmp_path))
    turn = math.degrees(POSE.angle)
    assert new.dxf.pattern_angle == pytest.approx(30 + turn)
    assert new.pattern.lines[0].angle == pytest.approx(old.pattern.lines[0].angle + turn)


def test_a_dimension_without_its_block_survives_a_merge(pfcad, tmp_path, out):
    (folder := tmp_path / "rooms").mkdir()
    for number, piece in enumerate(flat()):
        document = drawing(scatter([piece]))
        dimension = document.modelspace().add_linear_dim((0, 0.2), (0.1, 0), (0.6, 0))
        dimension.dimension.dxf.geometry = "*D99"
        saved(document, folder / f"{number}.dxf")
    assert pfcad("arrange", folder, "-o", out, "--solver", "search").exit_code == 0
    lengths = [
        each.get_measurement() for each in ezdxf.readfile(out).modelspace().query("DIMENSION")
    ]
    assert lengths == pytest.approx([0.5] * 5)


def test_an_illegal_layer_name_survives_a_merge(pfcad, tmp_path, out):
    (folder := tmp_path / "rooms").mkdir()
    for number, piece in enumerate(flat()):
        document = drawing(scatter([piece]), layers={"DOORS": "Doors_Gates"})
        document.layers.add("Doors_Gates", color=3)
        path = saved(document, folder / f"{number}.dxf")
        if number:
            path.write_bytes(path.read_bytes().replace(b"Doors_Gates", b"Doors/Gates"))
    assert pfcad("arrange", folder, "-o", out, "--solver", "search").exit_code == 0
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01
    assert len(ezdxf.readfile(out).modelspace().query('LINE[layer=="Doors/Gates"]')) == 5


def test_a_record_of_version_one_is_read(read):
    document = drawing([STUDY])
    document.appids.add("PFCAD")
    texts = [(1000, text) for text in ("study:2F", "study.dxf", "placed")]
    numbers = [(1040, float(n)) for n in (1, 2, 0.5, 0.75, 0, 0, 4, 0, 4, 3, 0, 3)]
    document.modelspace()[0].set_xdata("PFCAD", [(1070, 1), *texts, *numbers])
    (piece,) = read(document).pieces
    assert (piece.id, piece.earlier) == ("study:2F", Earlier("study.dxf", 0.75, moved_since=False))
