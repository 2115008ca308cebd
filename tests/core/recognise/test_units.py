"""Choosing the units of a drawing, and of a list of measurements."""

import math
from dataclasses import replace

import pytest

from flats import codes, drawing, flat, room, scatter, summary, without_doors
from pf_cad.model import METRES_PER_UNIT
from pf_cad.recognise.units import Clue, likeliest_units

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


@pytest.mark.parametrize("units", METRES_PER_UNIT)
@pytest.mark.parametrize("header", [0, 4, 6])
def test_units_come_from_the_sizes_whatever_the_header_says(read, units, header):
    survey = read(drawing(scatter(flat()), 1 / METRES_PER_UNIT[units], header))
    assert survey.sources[0].units == units
    assert summary(survey.pieces) == summary(flat())
    assert ("units" in codes(survey)) == (units != {4: "mm", 6: "m"}.get(header))


def test_doubtful_units_need_review_until_they_are_given(read):
    document = drawing([without_doors(STUDY)], per_metre=60, units=0)
    (note,) = read(document).notes
    assert note.review and "--units" in note.message
    assert not read(document, units="cm").notes


@pytest.mark.parametrize("header", [1, 4, 0])
def test_a_door_arc_shows_that_a_room_is_in_metres(read, header):
    document = drawing(
        [replace(without_doors(STUDY), name="")], units=header, layers={"ROOMS": "0"}
    )
    document.modelspace().add_arc((1, 0), 0.9, 0, 90, dxfattribs={"layer": "DOORS"})
    survey = read(document)
    assert survey.sources[0].units == "m" and len(survey.pieces[0].openings) == 1
    assert "a door is 0.90 m wide" in survey.notes[0].message


@pytest.mark.parametrize("layer", ["ROOMS", "0"])
def test_a_fan_shaped_hall_is_not_taken_for_a_door_when_choosing_units(read, layer):
    document = drawing(scatter(flat(), origin=(60, 0)), layers={"ROOMS": layer})
    fan = [(0, 0, 0), (32, 0, math.tan(math.pi / 8)), (0, 32, 0)]
    document.modelspace().add_lwpolyline(fan, "xyb", close=True, dxfattribs={"layer": layer})
    document.modelspace().add_line((3, 0), (4, 0), {"layer": "DOORS"})
    survey = read(document)
    assert (survey.sources[0].units, len(survey.pieces)) == ("m", 6)


def door(width):
    return Clue("a door is {} wide", width, usual=0.85, spread=0.2)


@pytest.mark.parametrize(
    ("given", "stated", "width", "name", "message", "review"),
    [
        (None, None, 900, "mm", "read as mm, so that a door is 0.90 m wide", False),
        (None, "cm", 90, "cm", "as the file says", False),
        (None, "m", 900, "mm", "but the file says m; set --units", True),
        (None, None, 52, "cm", "but in is possible; set --units", True),
        (None, None, 1e6, "mm", "1000.00 m wide, but cm is possible", True),
        ("ft", "m", 900, "ft", "ft was given", False),
    ],
)
def test_a_reader_s_units_follow_its_clues(given, stated, width, name, message, review):
    units = likeliest_units(given, stated, door(width))
    assert (units.name, units.metres, units.note.review) == (name, METRES_PER_UNIT[name], review)
    assert message in units.note.message


def test_one_wrong_clue_is_outvoted():
    assert likeliest_units(None, None, door(80), door(90), door(0.9)).name == "cm"
