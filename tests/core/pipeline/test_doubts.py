"""Doubts, storeys and names last through every output, until their cause is settled."""

import json
from dataclasses import replace

import ezdxf
import pytest

import pf_cad
from flats import codes, drawing, flat, inside, room, saved, scatter, summary
from pf_cad.meetings import find_joints
from pf_cad.model import as_drawn
from pf_cad.overlay.compose import compose
from pf_cad.overlay.items import WALL_LAYER
from pf_cad.pipeline.arrange import reviewed

SUFFIXES = [".dxf", ".svg", ".geojson"]
SEARCH = "--solver", "search"


@pytest.fixture
def chain(pfcad, tmp_path):
    """Gives each step the last one's output. Returns the exit codes and the last file."""

    def run(path, *steps):
        exits = []
        for number, (command, suffix, *options) in enumerate(steps):
            output = tmp_path / f"{path.stem}{number}{suffix}"
            solver = SEARCH if command == "arrange" else ()
            exits.append(pfcad(command, path, "-o", output, *solver, *options).exit_code)
            path = output
        return exits, path

    return run


@pytest.fixture
def unheaded(tmp_path):
    (tmp_path / "shots.csv").write_text("1,0,0,0,COR\n2,0,4,0,COR\n3,3,4,0,COR\n4,3,0,0,COR\n")
    return tmp_path / "shots.csv"


def every_way(suffix):
    final = ("--final",)
    return [
        ("arrange", suffix),
        ("convert", suffix, *final),
        ("arrange", ".dxf", *final),
        ("convert", ".svg"),
        ("arrange", suffix),
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_doubt_about_the_reading_lasts_until_it_is_checked(chain, unheaded, suffix):
    exits, last = chain(unheaded, *every_way(suffix))
    (note,) = [note for note in pf_cad.read(last).notes if note.review]
    assert exits == [3] * 5 and note.code == "axes" and note.message.count("earlier run") == 1
    assert chain(last, ("convert", suffix, "--checked", "axes"), ("arrange", suffix))[0] == [0, 0]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_doubt_about_the_layout_lasts_until_a_hint_settles_it(chain, doubtful, suffix):
    exits, last = chain(doubtful, *every_way(suffix))
    last.with_suffix(".hints.toml").write_text('[[hint]]\njoin = ["Bed A/d1", "Hall/d1"]')
    assert exits == [3] * 5
    assert chain(last, ("arrange", suffix), ("convert", ".dxf", "--final"))[0] == [0, 0]


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_a_3d_model_keeps_the_codes_of_its_doubts(chain, doubtful, suffix):
    _, model = chain(doubtful, ("arrange", suffix))
    assert "duplicate" in {note.code for note in pf_cad.read(model).notes if note.review}


def test_a_schedule_shows_a_doubt_about_the_whole_plan(chain, unheaded):
    _, schedule = chain(unheaded, ("convert", ".dxf"), ("convert", ".csv"))
    assert "has no headers" in schedule.read_text("utf-8-sig")


def test_a_hint_that_was_already_used_is_no_new_evidence(chain, doubtful):
    doubtful.with_suffix(".hints.toml").write_text('[[hint]]\nnext_to = ["Bed A", "Bed B"]')
    survey = pf_cad.read(chain(doubtful, ("arrange", ".dxf"))[1])
    ids = [piece.id for piece in survey.pieces]
    assert survey.constraints and reviewed(survey, as_drawn(survey), ids).status == "review"
    pinned = replace(survey, constraints=(pf_cad.Constraint("pin", (ids[1],)),))
    assert reviewed(pinned, as_drawn(survey), ids).status == "sure"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_hint_about_something_else_settles_nothing(chain, doubtful, suffix):
    _, last = chain(doubtful, ("arrange", suffix), ("convert", suffix, "--final"))
    last.with_suffix(".hints.toml").write_text('[[hint]]\npin = "Hall"')
    assert chain(last, ("arrange", suffix), ("convert", ".dxf"))[0] == [3, 3]


def test_a_room_that_was_dragged_onto_another_is_not_issued_as_sure(chain, plan):
    _, last = chain(plan, ("arrange", ".dxf"))
    rooms = {piece.name: piece for piece in pf_cad.read(last).pieces}
    document = ezdxf.readfile(last)
    (x, y), (to_x, to_y) = inside(rooms["Bath"]), inside(rooms["Bedroom"])
    for handle in rooms["Bath"].entities:
        document.entitydb[handle].translate(to_x - x, to_y - y, 0)
    assert chain(saved(document, last), ("convert", ".dxf", "--final"))[0] == [3]


def test_a_layout_that_the_user_has_checked_is_sure(chain, doubtful):
    _, last = chain(doubtful, ("arrange", ".dxf"))
    found = {note["code"] for note in json.loads(last.with_suffix(".json").read_text())["notes"]}
    checked = [word for code in found for word in ("--checked", code)]
    assert chain(last, ("convert", ".dxf", "--final", *checked), ("arrange", ".dxf"))[0] == [0, 0]


def test_a_doubt_about_units_lasts_until_they_are_given(chain, tmp_path):
    (tmp_path / "a.csv").write_text("X,Y\n0,0\n6,0\n6,5\n0,5\n")
    exits, last = chain(tmp_path / "a.csv", ("arrange", ".dxf"), ("convert", ".dxf"))
    assert exits == [3, 3] and "units" in codes(pf_cad.read(last))
    assert chain(last, ("convert", ".dxf", "--units", "m"))[0] == [0]


def test_a_doubt_about_an_entity_lasts_until_it_is_deleted(chain, plan):
    document = drawing(scatter(flat()))
    line = document.modelspace().add_line((20, 0), (20, 30))
    exits, last = chain(saved(document, plan), ("arrange", ".dxf"), ("arrange", ".dxf", "--final"))
    assert exits == [3, 3]
    document = ezdxf.readfile(last)
    document.modelspace().delete_entity(document.entitydb[line.dxf.handle])
    assert chain(saved(document, last), ("convert", ".dxf"))[0] == [0]


def test_closing_an_outline_settles_it_but_redrawing_it_elsewhere_does_not(chain, plan):
    document = drawing(scatter(flat()))
    outline = document.modelspace().query("LWPOLYLINE")[3]
    outline.closed = False
    exits, last = chain(saved(document, plan), ("arrange", ".dxf"))
    assert exits == [3] and chain(last, ("convert", ".svg"), ("convert", ".dxf"))[0] == [3, 3]
    document = ezdxf.readfile(last)
    document.entitydb[outline.dxf.handle].closed = True
    assert chain(saved(document, last), ("arrange", ".dxf"))[0] == [0]


def test_a_file_that_was_skipped_is_remembered_though_a_room_is_deleted(chain, plan, tmp_path):
    (tmp_path / "job").mkdir()
    plan.rename(tmp_path / "job" / "plan.dxf")
    (tmp_path / "job" / "Study.json").touch()
    _, last = chain(tmp_path / "job", ("arrange", ".dxf"))
    document = ezdxf.readfile(last)
    document.modelspace().delete_entity(document.modelspace()[0])
    assert "skipped-file" in codes(pf_cad.read(saved(document, last)))


def test_an_unfinished_search_is_settled_by_finishing_it(chain, plan):
    steps = ("arrange", ".dxf", "--deadline", 0), ("convert", ".dxf"), ("arrange", ".dxf")
    assert chain(plan, *steps)[0] == [3, 3, 0]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_storeys_and_names_from_files_last(chain, tmp_path, suffix):
    (job := tmp_path / "job").mkdir()
    for mark in ("GF", "FF"):
        for seed, piece in enumerate(flat()):
            unnamed = replace(scatter([piece], seed)[0], name="")
            saved(drawing([unnamed]), job / f"{mark}_{piece.name}.dxf")

    def facts(path):
        return sorted((p.storey, p.name, p.type) for p in pf_cad.read(path).pieces)

    exits, last = chain(job, *every_way(suffix))
    assert exits == [0] * 5 and facts(last) == facts(job)
    assert {storey for storey, *_ in facts(last)} == {"0", "1"}


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_rooms_their_size_and_their_group_are_read_as_they_were_written(tmp_path, suffix):
    """Though they lie apart, in each other, and at a size that would suggest other units."""
    boxes = (0, 0, 16, 15), (2, 2, 14, 14), (30, 0, 46, 14), (30, 20, 30.5, 20.5)
    pieces = tuple(
        replace(room(f"R{n}", "other", b), name="", group="all") for n, b in enumerate(boxes)
    )
    survey = pf_cad.Survey(pieces)
    pf_cad.write(survey, as_drawn(survey), tmp_path / f"a{suffix}", final=True)
    again = pf_cad.read(tmp_path / f"a{suffix}")
    assert summary(again.pieces) == summary(pieces) and not any(n.review for n in again.notes)
    assert len({piece.group for piece in again.pieces} - {None}) == 1


def test_a_name_that_the_user_types_in_an_output_wins(chain, plan):
    _, last = chain(plan, ("arrange", ".dxf"))
    document = ezdxf.readfile(last)
    document.modelspace().query("TEXT[text=='Bedroom']")[0].dxf.text = "Study"
    assert ("Study", "office") in [
        (p.name, p.type) for p in pf_cad.read(saved(document, last)).pieces
    ]


def test_a_picture_of_a_finished_drawing_shows_its_walls(chain, plan):
    _, last = chain(
        plan, ("arrange", ".dxf", "--walls", "--outer-wall", 0.5), ("convert", ".dxf", "--final")
    )
    survey = pf_cad.read(last)
    arrangement = as_drawn(survey)
    arrangement = replace(arrangement, joints=find_joints(survey.pieces))
    shown = [item for item in compose(survey, arrangement, {}).items if item.layer == WALL_LAYER]
    drawn = ezdxf.readfile(last).modelspace().query(f"LWPOLYLINE[layer=='{WALL_LAYER}']")
    widest = max(x for line in drawn for x, _ in line.get_points("xy"))
    assert max(x for line in shown for x, _ in line.points) == pytest.approx(widest)


def test_a_memo_of_a_newer_pfcad_is_refused(pfcad, chain, plan, out, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr("pf_cad.memos.MEMO_VERSION", 2)
        _, last = chain(plan, ("arrange", ".dxf"))
    result = pfcad("convert", last, "-o", out)
    assert result.exit_code == 1 and "newer pfcad" in result.output
