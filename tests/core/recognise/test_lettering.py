"""Areas, lengths and scales in a drawing's texts."""

import pytest

from pf_cad.recognise.lettering import noted_ratios, scale_of_dimensions, stated_area, stated_length
from pf_cad.strokes import Label


@pytest.mark.parametrize(
    ("text", "area"),
    [
        ("12,5 m²", 12.5),
        ("BF: 7.25 qm", 7.25),
        ("1,000 sq ft", 92.903),
        ("30 kg/m2", None),
        ("0 m2", None),
    ],
)
def test_areas(text, area):
    assert stated_area(text) == (area and pytest.approx(area, abs=1e-3))


@pytest.mark.parametrize(
    ("text", "length", "is_in_metres"),
    [
        ("3,45", 3.45, False),
        ("12 500", 12500, False),
        ("90 cm", 0.9, True),
        ("10'-6 1/2\"", 3.2131, True),
        ("W2", 0, False),
    ],
)
def test_lengths(text, length, is_in_metres):
    assert stated_length(text) == (pytest.approx(length), is_in_metres)


def test_notes_of_scale_are_told_from_dates():
    texts = "M 1:50", 'SCALE 1/4" = 1\'-0"', "11/12/2020"
    assert noted_ratios(Label("", text, (0, 0), "0") for text in texts) == {50, 48}


def test_a_retyped_dimension_is_outvoted():
    found = scale_of_dimensions([(40, "4000"), (25, "2500"), (9, "900"), (31, "3500"), (5, "var.")])
    assert (found.ratio, found.agreeing, found.total) == (100, 3, 4)
