"""The polygoniser, as a third party's reader of wall lines uses it."""

import numpy as np
import pytest
import shapely

from pf_cad.recognise.polygonise import (
    NARROWEST_ROOM,
    contains_any,
    near_miss_links,
    polygonise,
    widths_of,
)


def walls(*partitions):
    """A box of 7 by 3 m whose sides run on past its corners, with these lines in it."""
    sides = [[(-1, y), (8, y)] for y in (0, 3)] + [[(x, -1), (x, 4)] for x in (0, 7)]
    return shapely.linestrings([*sides, *partitions])


def areas(faces):
    return sorted(shapely.area(faces))


def test_lines_that_cross_and_repeat_enclose_each_face_once():
    partition = (4, -1), (4, 4)
    assert areas(polygonise(walls(partition, partition))) == pytest.approx([9, 12])


@pytest.mark.parametrize(("reach", "wanted"), [(0.1, [9, 12]), (0.04, [21])])
def test_a_wall_that_stops_short_is_linked_only_within_reach(reach, wanted):
    lines = walls([(4, 0.05), (4, 2.95)])
    links = near_miss_links(lines, lines, reach)
    assert areas(polygonise(np.r_[lines, links])) == pytest.approx(wanted)


def test_a_grid_closes_a_hairline_gap():
    lines = walls([(4, 0.004), (4, 3)])
    assert areas(polygonise(lines)) == pytest.approx([21])
    assert areas(polygonise(lines, grid_size=0.02)) == pytest.approx([9, 12])


def test_rooms_are_told_from_a_wall_by_width_and_found_by_their_labels():
    faces = polygonise(walls([(4, 0), (4, 3)], [(4.2, 0), (4.2, 3)]))
    assert areas(faces[widths_of(faces) >= NARROWEST_ROOM]) == pytest.approx([8.4, 12])
    assert areas(faces[contains_any(faces, shapely.points([(1, 1), (20, 1)]))]) == [12]


def test_no_lines_enclose_nothing():
    lines = np.zeros(0, object)
    assert len(polygonise(np.r_[lines, near_miss_links(lines, lines, 0.1)])) == 0
