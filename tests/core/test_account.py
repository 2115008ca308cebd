"""Nothing in a job is skipped in silence."""

import json
from dataclasses import replace

import ezdxf
import pytest

import pf_cad
from flats import codes, drawing, flat, room, saved, scatter, summary, without_doors
from pf_cad import Survey
from pf_cad.account import Ledger
from pf_cad.hooks import Reader
from pf_cad.testing import check_reader

STUDY = room("Study", "office", (100, 30, 103, 34))


def doubts(survey):
    return {note.code for note in survey.notes if note.review}


def add_lines(document, piece, layer):
    corners = piece.outline
    for start, end in zip(corners, (*corners[1:], corners[0]), strict=True):
        document.modelspace().add_line(start, end, dxfattribs={"layer": layer})


def test_the_report_gives_every_entity_one_fate(pfcad, plan, out):
    document = drawing(scatter(flat()))
    far = document.modelspace().add_text("Sheet 1 of 1").set_placement((0, 50))
    assert pfcad("arrange", saved(document, plan), "-o", out).exit_code == 0
    account = json.loads(out.with_suffix(".json").read_text())["account"]
    fates = [(item, entry["fate"]) for entry in account for item in entry["items"]]
    expected = {entity.dxf.handle: "used" for entity in document.modelspace()}
    assert sorted(fates) == sorted(
        (expected | {far.dxf.handle: "ignored", "plan.dxf": "used"}).items()
    )


def reader_that(settle):
    def read(paths, options):
        if paths[0].read_bytes() != b"hall, ghost":
            raise pf_cad.InputError(f"{paths[0]}: is damaged")
        ledger = Ledger("rows", ["row 1", "row 2"])
        settle(ledger)
        return Survey(flat()[:1], account=ledger.entries())

    return Reader(name="rows", api_version=1, suffixes=(".rows",), read=read)


@pytest.mark.parametrize(
    ("settle", "rule"),
    [
        (lambda ledger: ledger.use(["row 1"], "Hall"), "what became of rows row 2"),
        (lambda ledger: ledger.use(["row 1", "row 2"], "Ghost"), "Ghost, which is no piece"),
        (lambda ledger: ledger.ignore(["row 1", "row 2"], ""), "no reason"),
        (lambda ledger: ledger.ignore(["row 1", "row 2"], "are dull"), "Hall.* is made of"),
    ],
)
def test_the_contract_checks_an_account(tmp_path, settle, rule):
    (tmp_path / "a.rows").write_bytes(b"hall, ghost")
    with pytest.raises(AssertionError, match=rule):
        check_reader(reader_that(settle), tmp_path / "a.rows")


def test_what_a_reader_questions_asks_for_review(tmp_path):
    def settle(ledger):
        ledger.use(["row 1"], "Hall")
        ledger.question(["row 2"], "may be a corner", "Hall")

    (tmp_path / "a.rows").write_bytes(b"hall, ghost")
    (note,) = check_reader(reader_that(settle), tmp_path / "a.rows").notes
    assert (note.review, note.pieces) == (True, ("Hall",))
    assert note.cause == "rows that may be a corner: row 2"


@pytest.mark.parametrize(
    ("layer", "name", "code"),
    [("WALLS", "", "not-a-room"), ("0", "", "not-a-room"), ("FURNITURE", "Study", "open-room")],
)
def test_a_doorless_room_of_lines_is_not_left_in_silence(read, layer, name, code):
    document = drawing(scatter(flat()))
    add_lines(document, STUDY, layer)
    if name:
        document.modelspace().add_text(name).set_placement((101, 32))
    assert code in doubts(read(document))


def test_a_frame_a_title_block_and_a_schedule_are_no_alarm(read):
    document = drawing(scatter(flat()))
    add_lines(document, room("", "", (-15, -20, 100, 15)), "0")
    add_lines(document, room("", "", (90, -20, 100, -16)), "0")
    space = document.modelspace()
    for number, text in enumerate(["Survey of 3 High Street", "Scale 1:100", "Drawn 2024"]):
        space.add_text(text).set_placement((91, -19 + number))
    for number, piece in enumerate(flat()):
        add_lines(document, room("", "", (60, -18 + 0.5 * number, 64, -17.5 + 0.5 * number)), "0")
        space.add_text(piece.name).set_placement((60.2, -17.9 + 0.5 * number))
    assert doubts(read(document)) == set()


def test_a_hidden_room_asks_for_review_unless_it_lies_under_its_newer_self(read):
    def hiding(piece):
        document = drawing(scatter(flat()))
        document.layers.add("ROOMS-OLD").freeze()
        return read(
            drawing([replace(piece, name="")], layers={"ROOMS": "ROOMS-OLD"}, document=document)
        )

    assert doubts(hiding(STUDY)) == {"hidden-rooms"}
    assert doubts(hiding(without_doors(scatter(flat())[0]))) == set()


@pytest.mark.parametrize("layer", ["ROOMS", "0"])
def test_an_outline_that_crosses_itself_is_reported_and_the_rest_is_read(read, layer):
    document = drawing(flat(), layers={"ROOMS": layer})
    corners = [(20, 0), (24, 4), (24, 0), (20, 4)]
    bad = document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
    survey = read(document)
    (note,) = [note for note in survey.notes if note.review]
    assert "(22.00, 2.00)" in note.message and bad.dxf.handle in note.message
    assert summary(survey.pieces) == summary(flat())


def test_a_door_that_is_on_the_wrong_layer_asks_for_review(read):
    document = drawing(scatter(flat()))
    document.modelspace().query("LINE")[0].dxf.layer = "0"
    assert doubts(read(document)) == {"stray-door"}


def test_windows_on_the_doors_layer_ask_for_review(read):
    shared = dict.fromkeys(("DOORS", "WINDOWS"), "Doors and windows")
    assert doubts(read(drawing(scatter(flat()), layers=shared))) == {"door-or-window"}


def test_an_xref_is_named_and_stays(pfcad, plan, out):
    document = drawing(scatter(flat()))
    document.add_xref_def("stairwell.dwg", "stairwell")
    insert = document.modelspace().add_blockref("stairwell", (20, 0))
    result = pfcad("arrange", saved(document, plan), "-o", out)
    assert result.exit_code == 3 and "stairwell.dwg" in result.output
    assert ezdxf.readfile(out).entitydb[insert.dxf.handle].dxf.insert == (20, 0)
    assert "xref" in codes(pf_cad.read(out))
