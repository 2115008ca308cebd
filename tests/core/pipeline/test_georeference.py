"""Putting a plan in its place, by north or by two control points."""

import math

import numpy as np
import pytest

import pf_cad
from flats import drawing, flat, misfit, saved, scatter


def test_north_turns_the_plan_so_that_north_is_up(pfcad, plan, out, tmp_path):
    def bearing(path):
        (x, y), (far_x, far_y) = pf_cad.read(path).pieces[0].outline[:2]
        return math.degrees(math.atan2(far_x - x, far_y - y))

    pfcad("arrange", plan, "-o", out)
    pfcad("arrange", plan, "-o", tmp_path / "b.dxf", "--north", bearing(out))
    assert bearing(tmp_path / "b.dxf") == pytest.approx(0, abs=1e-6)


def test_two_control_points_place_the_plan_without_scaling_it(pfcad, tmp_path, out):
    source = saved(drawing(scatter(flat()), 1000, 4), tmp_path / "a.dxf")

    def with_base(length):
        first, second = ("Living/c1", 5e8, 5.7e9), ("Bath/c2", 5e8, 5.7e9 + length)
        return pfcad("arrange", source, "-o", out, "--control", *first, "--control", *second)

    assert with_base(9380).exit_code == 0
    pieces = pf_cad.read(out).pieces
    assert np.allclose(pieces[1].outline[0], (5e5, 5.7e6), atol=0.01, rtol=0)
    assert np.allclose(pieces[3].outline[1], (5e5, 5.7e6 + 9.38), atol=0.01, rtol=0)
    result = with_base(9900)
    misclosure = float(result.output.partition(" m closer")[0].split()[-1])
    assert result.exit_code == 3 and misclosure == pytest.approx(0.52, abs=0.003)
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01


def test_georeferencing_is_refused_with_a_pin_or_one_control_point(pfcad, plan, out):
    assert "twice" in pfcad("arrange", plan, "-o", out, "--control", "Hall/c1", 0, 0).output
    plan.with_suffix(".hints.toml").write_text('[[hint]]\npin = "Hall"')
    assert "is pinned" in pfcad("arrange", plan, "-o", out, "--north", 30).output
