"""`pfcad arrange`, from file to file."""

import json
import math
import pickle
from dataclasses import replace

import ezdxf
import numpy as np
import pytest

import pf_cad
from checkout import ROOT
from flats import drawing, flat, inside, misfit, saved, scatter, twins, without_doors
from pf_cad import Pose

EXAMPLE = ROOT / "examples" / "plan.dxf"


def inventory(path):
    return {e.dxf.handle: (e.dxftype(), e.dxf.layer) for e in ezdxf.readfile(path).modelspace()}


def outlines(path):
    return {piece.name: piece.outline for piece in pf_cad.read(path).pieces}


def test_the_example_is_assembled_and_sure(pfcad, out):
    report = out.with_suffix(".json")
    assert pfcad("arrange", EXAMPLE, "-o", out, "--report", report).exit_code == 0
    content = json.loads(report.read_text())
    names = {piece["id"]: piece["name"] for piece in content["pieces"]}
    joined = {
        frozenset(names[each] for each in joint["pieces"])
        for joint in content["joints"]
        if joint["kind"] != "wall"
    }
    off_hall = ("Living room", "Bathroom", "Store", "Bedroom", "Study")
    assert joined == {frozenset(("Hall", name)) for name in off_hall} | {
        frozenset(("Living room", name)) for name in ("Kitchen", "Balcony")
    }
    assert content["status"] == "sure"
    assert inventory(out) == inventory(EXAMPLE)
    assert not ezdxf.readfile(out).audit().has_errors


@pytest.mark.parametrize("solver", ["diffusion", "search"])
def test_rooms_are_assembled_square_and_unchanged(pfcad, plan, out, solver):
    assert pfcad("arrange", plan, "-o", out, "--solver", solver).exit_code == 0
    pieces = pf_cad.read(out).pieces
    assert misfit(pieces, flat()) < 0.01
    for piece, true in zip(pieces, flat(), strict=True):
        assert misfit([piece], [true]) < 1e-9
        assert abs(np.diff(piece.outline, axis=0)).min(1).max() < 1e-9


def test_reported_poses_are_the_moves_that_were_made(pfcad, plan, out):
    pfcad("arrange", plan, "-o", out, "--report", out.with_suffix(".json"))
    before, after = outlines(plan), outlines(out)
    for piece in json.loads(out.with_suffix(".json").read_text())["pieces"]:
        moved = [Pose(**piece["pose"]).apply(corner) for corner in before[piece["name"]]]
        assert np.allclose(moved, after[piece["name"]], atol=1e-9)


def test_the_same_seed_gives_the_same_bytes(python, plan, tmp_path):
    for number, hashing in enumerate("12"):
        words = "-m", "pf_cad", "arrange", plan, "-o", tmp_path / f"{number}.dxf", "--seed", 3
        assert python(*words, PYTHONHASHSEED=hashing, OMP_NUM_THREADS=hashing).returncode == 0
    assert (tmp_path / "0.dxf").read_bytes() == (tmp_path / "1.dxf").read_bytes()


def test_a_single_room_comes_back_where_it_was(pfcad, tmp_path, out):
    single = saved(drawing(scatter(flat()[:1])), tmp_path / "one.dxf")
    assert pfcad("arrange", single, "-o", out).exit_code == 0
    assert outlines(out) == outlines(single)


@pytest.mark.parametrize("wall", [0, 0.12, 0.4])
@pytest.mark.parametrize("doors_drawn_once", [False, True])
def test_a_finished_plan_is_left_alone(pfcad, tmp_path, out, wall, doors_drawn_once):
    hall, living, *rest = (piece.moved(Pose(3, 4, 0.3)) for piece in flat(wall))
    if doors_drawn_once:
        living = replace(living, openings=living.openings[1:])
        rest = map(without_doors, rest)
    finished = saved(drawing([hall, living, *rest]), tmp_path / "finished.dxf")
    assert pfcad("arrange", finished, "-o", out).exit_code == 0
    assert outlines(out) == outlines(finished)
    assert len({piece.group for piece in pf_cad.read(out).pieces} - {None}) == 1


def test_a_loose_room_is_fitted_to_a_finished_part(pfcad, tmp_path, out):
    true = [piece.moved(Pose(angle=0.3)) for piece in flat()]
    mixed = saved(drawing([*true[:4], *scatter(true[4:], origin=(40, 0))]), tmp_path / "mixed.dxf")
    pfcad("arrange", mixed, "-o", out)
    assert outlines(out)["Hall"] == true[0].outline
    assert np.allclose(outlines(out)["Bedroom"], true[4].outline, atol=0.01)


def test_a_pinned_room_on_a_national_grid_stays_exactly(pfcad, tmp_path, out):
    loose = scatter(flat(), origin=(500_000.123, 5_700_000.456))
    document = drawing(loose)
    document.modelspace().add_point(inside(loose[3]), dxfattribs={"layer": "PFCAD-PIN"})
    pfcad("arrange", saved(document, tmp_path / "pinned.dxf"), "-o", out)
    assert outlines(out)["Bath"] == loose[3].outline
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def test_a_room_that_is_moved_far_from_an_output_stays_there_for_review(pfcad, plan, out, tmp_path):
    pfcad("arrange", plan, "-o", out)
    again = pf_cad.read(out)
    assert [p.id for p in again.pieces] == [p.id for p in pf_cad.read(plan).pieces]
    assert {(p.group, p.earlier.source) for p in again.pieces} == {(None, "plan.dxf")}
    assert not again.pinned

    document, bath = ezdxf.readfile(out), again.pieces[3]
    for handle in bath.entities:
        document.entitydb[handle].translate(50, 0, 0)
    edited = saved(document, tmp_path / "edited.dxf")
    second = tmp_path / "second.dxf"
    assert pfcad("arrange", edited, "-o", second).exit_code == 3
    assert outlines(second) == outlines(edited) and not pf_cad.read(second).pinned


def test_centre_line_rooms_keep_their_own_doors_when_read_again(pfcad, tmp_path, out):
    pfcad("arrange", saved(drawing(scatter(flat(0))), tmp_path / "lines.dxf"), "-o", out)
    assert [len(p.openings) for p in pf_cad.read(out).pieces] == [len(p.openings) for p in flat()]


def test_twins_need_review_and_keep_their_doubt(pfcad, tmp_path, out):
    pieces = scatter(twins())
    result = pfcad("arrange", saved(drawing(pieces), tmp_path / "twins.dxf"), "-o", out)
    assert result.exit_code == 3
    assert "Bed A" in result.output and "Bed B" in result.output
    assert pf_cad.read(out).pieces[1].earlier.confidence == pytest.approx(0.5, abs=0.15)
    assert pfcad("arrange", out, "-o", tmp_path / "again.dxf").exit_code == 3


def test_the_python_api_passes_plain_values(plan, out):
    survey = pickle.loads(pickle.dumps(pf_cad.read(str(plan))))
    arrangement = pickle.loads(pickle.dumps(pf_cad.arrange(survey, seed=1, samples=2)))
    pf_cad.write(survey, arrangement, str(out))
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01
    with pytest.raises(pf_cad.PfcadError, match="no plugin has the option sampels"):
        pf_cad.arrange(survey, sampels=2)


def test_poses_compose_and_invert():
    first, second = Pose(1, 2, 0.4), Pose(-3, 5, math.pi - 0.1)
    assert first.then(second).apply((7, 8)) == pytest.approx(second.apply(first.apply((7, 8))))
    assert first.inverse().apply(first.apply((7, 8))) == pytest.approx((7, 8))


def test_paths_with_spaces_and_accents_on_a_console_that_lacks_their_letters(python, tmp_path):
    (folder := tmp_path / "Łódź, piętro 1").mkdir()
    plan = saved(drawing(scatter(flat())), folder / "mój plan.dxf")
    result = python(
        "-m",
        "pf_cad",
        "arrange",
        plan,
        "-o",
        folder / "wyjście.dxf",
        PYTHONIOENCODING="ascii:strict",
    )
    assert result.returncode == 0 and len(pf_cad.read(folder / "wyjście.dxf").pieces) == 5
