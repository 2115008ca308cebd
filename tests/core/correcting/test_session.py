"""A session saves what `arrange` would write, and loses no work."""

import os

import ezdxf
import pytest

import pf_cad
from flats import drawing, flat, misfit, room, saved, scatter, twins, without_doors
from gestures import moved, onto, places
from pf_cad import InputError, OutputError, PfcadError
from pf_cad.commands import Job, Settings
from pf_cad.correcting import Session, journal


def session_of(source, out, **settings):
    return Session(Job((source,), out, out.with_suffix(".json")), Settings(**settings))


def swap(session):
    session.apply(session.editor.dragged, ["Bed A"], onto(session.draft, "Bed A", "Bed B"))


def hint(session, *tables):
    session.apply(session.editor.hinted, tables)


def handles(path):
    return {each.dxf.handle: each.dxf.layer for each in ezdxf.readfile(path).modelspace()}


def test_save_writes_what_arrange_then_writes(pfcad, doubtful, out, tmp_path):
    before = doubtful.read_bytes()
    with session_of(doubtful, out) as session:
        swap(session)
        assert session.save().status == "sure"
        shown = places(session.draft)
    names = {"twins.dxf", "twins.review.hints.toml", "out.dxf", "out.html", "out.json"}
    written = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert {path.name for path in written} == names and written[doubtful] == before
    assert pfcad("arrange", doubtful, "-o", out).exit_code == 0
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == written
    for piece in pf_cad.read(out).pieces:
        assert piece.outline[0] == pytest.approx(shown[piece.name].outline[0], abs=1e-6)


def test_unsaved_work_is_taken_up_again_with_its_history(doubtful, out):
    with session_of(doubtful, out) as session:
        first = session.draft
        swap(session)
        second = session.draft
        hint(session, {"aside": "Bed B"})
        session.undo()
    assert not out.exists()
    with session_of(doubtful, out) as session:
        assert session.notices and not moved(second, session.draft, by=1e-9)
        assert (session.undoable, session.redoable) == ("You placed Bed A", "You set Bed B aside")
        session.undo()
        assert not moved(first, session.draft, by=1e-9) and not session.has_unsaved_work


def test_saved_corrections_can_be_taken_back_later_even_from_the_output(doubtful, out, tmp_path):
    with session_of(doubtful, out) as session:
        hint(session, {"aside": "Bed B"})
        session.save()
    for source in (out, doubtful):
        with session_of(source, tmp_path / "again.dxf") as session:
            assert len(session.draft.survey.aside) == 1
            session.apply(session.editor.without, [0])
            session.save()
        assert not pf_cad.read(tmp_path / "again.dxf").aside


def test_a_failed_gesture_changes_nothing(plan, out, tmp_path):
    with session_of(plan, out) as session:
        first = session.draft
        with pytest.raises(InputError):
            hint(session, {"distance": 40, "between": ["Hall/c1", "Bath/c1"]})
        assert session.draft is first and session.undoable is None
    assert list(tmp_path.iterdir()) == [plan]


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
def test_amendments_lose_no_entity_and_hold_in_the_output(pfcad, tmp_path, suffix):
    hall, living, kitchen, bath, bedroom = flat()
    false = room("Rug", "other", (20, 20, 22, 22), ("door", (20.5, 20), (21.3, 20)))
    source = saved(
        drawing(scatter((hall, living, kitchen, without_doors(bath), bedroom, false))),
        tmp_path / "a.dxf",
    )
    out = tmp_path / f"out{suffix}"
    with session_of(source, out) as session:
        hint(session, {"not_a_room": "Rug"}, {"not_a_door": "Hall/d1"})
        hint(session, {"door": "Bath/c4", "from": 0.79, "width": 0.65})
        assert session.save().status == "sure"
    assert suffix != ".dxf" or handles(source).items() <= handles(out).items()
    again = tmp_path / f"again{suffix}"
    assert pfcad("arrange", out, "-o", again).exit_code == 0
    rooms = pf_cad.read(again).pieces
    doors = {each.name: sum(o.kind == "door" for o in each.openings) for each in rooms}
    assert misfit(rooms, flat()) < 0.02 and (doors["Hall"], doors["Bath"]) == (3, 1)


def test_nobodys_work_is_replaced(doubtful, plan, out):
    with session_of(doubtful, out) as session:
        with pytest.raises(OutputError, match="another `pfcad review`"):
            session_of(doubtful, out)
        swap(session)
        out.write_text("mine")
        with pytest.raises(OutputError, match="not written by pfcad"):
            session.save()
        assert out.read_text() == "mine" and not session.corrections.exists()
    out.unlink()
    with pytest.raises(OutputError, match=r"has unsaved corrections of twins\.dxf"):
        session_of(plan, out)


def test_a_drawing_that_was_edited_keeps_the_hints_that_still_apply(doubtful, out):
    with session_of(doubtful, out) as session:
        swap(session)
        hint(session, {"aside": "Bed B"})
        saved(drawing(scatter(twins())[:2]), doubtful)
        with pytest.raises(InputError, match="has changed since it was read"):
            session.save()
    with session_of(doubtful, out) as session:
        assert [*session.draft.step.hints[0]] == ["place", "at"] and "1 hint" in session.notices[1]
        assert session.save().piece_count == 2


def test_corrections_of_a_read_only_folder_are_saved_beside_the_output(
    doubtful, tmp_path, monkeypatch
):
    (folder := tmp_path / "out").mkdir()
    doubtful.with_suffix(".hints.toml").write_text('[[hint]]\npin = "Hall"')
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)
    for gesture in (swap, Session.redo):
        with session_of(doubtful, folder / "a.dxf") as session:
            gesture(session)
            assert session.save().status == "sure"
    kinds = [
        each.kind
        for each in pf_cad.read(doubtful, hints=folder / "a.review.hints.toml").constraints
    ]
    assert kinds == ["pin", "place"] and not list(tmp_path.glob("*review*"))


def test_the_corrections_of_several_files_are_not_those_of_the_first(pfcad, tmp_path, out):
    files = [saved(drawing([each]), tmp_path / f"{each.id}.dxf") for each in scatter(twins())]
    with Session(Job(tuple(files), out), Settings()) as session:
        swap(session)
        session.save()
    assert len(pf_cad.read(*files).constraints) == 1 and not pf_cad.read(files[0]).constraints


def test_a_journal_keeps_its_last_steps_and_refuses_a_later_version(doubtful, out, monkeypatch):
    monkeypatch.setattr(journal, "MOST_STEPS", 2)
    with session_of(doubtful, out) as session:
        swap(session)
        swap(session)
        session.undo()
        assert session.undoable is None and session.has_unsaved_work
    monkeypatch.setattr(journal, "JOURNAL_VERSION", 0)
    with pytest.raises(PfcadError, match="later pfcad"):
        session_of(doubtful, out)
