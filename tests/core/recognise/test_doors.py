"""Door and window symbols, and the walls that they are put in."""

import math
from itertools import pairwise

import numpy as np
import pytest

import pf_cad
from flats import drawing, room, without_doors
from pf_cad import Arrangement, Placement, Pose

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


@pytest.mark.parametrize("hand", [1, -1])
def test_a_door_block_beside_a_corner_is_on_the_wall_that_it_closes(read, hand):
    document = drawing([without_doors(STUDY)])
    block = document.blocks.new("X1")
    block.add_line((0, 0), (0, 1))
    block.add_arc((0, 0), 1, 0, 90)
    hinge = 0 if hand > 0 else 4
    placing = {"layer": "A-DOOR", "xscale": 0.9 * hand, "yscale": 0.9}
    document.modelspace().add_blockref("X1", (hinge, 0), placing)
    (door,) = read(document).pieces[0].openings
    assert np.allclose(
        sorted([door.start, door.end]), sorted([(hinge, 0), (hinge + 0.9 * hand, 0)])
    )


def test_a_window_of_three_lines_is_one_window(read):
    document = drawing([without_doors(STUDY)])
    for y in (3, 3.1, 3.2):
        document.modelspace().add_line((1, y), (2.5, y), {"layer": "WINDOWS"})
    (piece,) = read(document).pieces
    assert [o.kind for o in piece.openings] == ["window"] and len(piece.entities) == 5


@pytest.mark.parametrize("how", ["mirrored", "flipped", "nested", "flattened"])
def test_a_door_block_is_right_before_and_after_the_move(read, tmp_path, how):
    document = drawing([without_doors(STUDY)])
    space, block = document.modelspace(), document.blocks.new("Gruppe-7")
    block.add_line((0, 0), (0, 0.9))
    if how == "flattened":
        for start, end in pairwise(0.9 * np.exp(1j * np.linspace(0, math.pi / 2, 20))):
            block.add_line((start.real, start.imag), (end.real, end.imag))
    else:
        block.add_arc((0, 0), 0.9, 0, 90)
    document.blocks.new("OUTER").add_blockref(
        "Gruppe-7", (0, 0), {"rotation": 90, "xscale": 0.5, "yscale": 0.5}
    )
    name, where, placing = {
        "mirrored": ("Gruppe-7", (1.9, 0), {"xscale": -1}),
        "flipped": ("Gruppe-7", (-1.9, 0), {"extrusion": (0, 0, -1)}),
        "nested": ("OUTER", (1.9, 0), {"xscale": 2, "yscale": -2, "rotation": 270}),
        "flattened": ("Gruppe-7", (1, 0), {}),
    }[how]
    space.add_blockref(name, where, placing)
    survey, pose = read(document), Pose(5, 6, 1)
    pf_cad.write(
        survey, Arrangement((Placement(survey.pieces[0].id, pose, 1),)), tmp_path / "out.dxf"
    )
    after = pf_cad.read(tmp_path / "out.dxf").pieces[0].moved(pose.inverse())
    for (door,) in (survey.pieces[0].openings, after.openings):
        assert np.allclose(sorted([door.start, door.end]), [(1, 0), (1.9, 0)], atol=2e-3)


def test_two_door_blocks_whose_swings_cross_in_a_corner_are_two_doors(read):
    document = drawing([without_doors(STUDY)])
    block = document.blocks.new("D")
    block.add_line((0, 0), (0, 0.8))
    block.add_arc((0, 0), 0.8, 0, 90)
    document.modelspace().add_blockref("D", (0.8, 0), {"layer": "DOORS", "xscale": -1})
    document.modelspace().add_blockref("D", (0, 0.8), {"layer": "DOORS", "rotation": 270})
    ends = sorted(
        sorted(np.round([o.start, o.end], 6).tolist()) for o in read(document).pieces[0].openings
    )
    assert np.allclose(ends, [[(0, 0), (0, 0.8)], [(0, 0), (0.8, 0)]], atol=1e-6)
