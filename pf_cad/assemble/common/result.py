"""From a layout to poses in the drawing's frame, with what is not in the plan parked beside it."""

from dataclasses import replace

import numpy as np
import shapely

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.geometry import as_pose, main_directions, polygon
from pf_cad.model import Arrangement, Placement, Pose, Survey, note_on

PARKING_GAP = 2.0  # metres between the plan and what could not be joined to it
PARKED = "nothing shows where it belongs, so it is left beside the plan"


def body_poses(puzzle: Puzzle, layout: Layout, held: np.ndarray) -> list[Pose]:
    """If any body is `held`, the plan is in the drawing's frame already. Otherwise it is squared
    to the axes, round its root. Other islands are parked to its right."""
    bodies, main = puzzle.bodies, puzzle.main_component(layout)
    root = puzzle.root if main[puzzle.root] else int(main.argmax())
    turns, shifts = layout.turns.copy(), layout.shifts.copy()
    edge = 0j
    for component in dict.fromkeys([layout.components[root], *layout.components]):
        members = layout.components == component
        walls, owners = members[bodies.wall_body], bodies.wall_body[members[bodies.wall_body]]
        edges = bodies.wall_direction[walls] * bodies.wall_length[walls] * turns[owners]
        turn = main_directions(edges, np.zeros(1, int))[0].conjugate()
        if members[root]:
            quarters = round(np.angle(puzzle.headings[root] / turns[root] / turn) / (np.pi / 2))
            turn = 1 if held.any() else turn * 1j**quarters
        corners = (bodies.wall_start[walls] * turns[owners] + shifts[owners]) * turn
        shift = edge - complex(corners.real.min(), corners.imag.min())
        if members[root]:
            shift = 0 if held.any() else puzzle.centres[root] - shifts[root] * turn
        edge = shift + complex(corners.real.max() + PARKING_GAP, corners.imag.min())
        turns[members], shifts[members] = turns[members] * turn, shifts[members] * turn + shift
    turns /= puzzle.headings
    poses = [as_pose(*pose) for pose in zip(turns, shifts - puzzle.centres * turns, strict=True)]
    if held.any():
        for body in (*np.flatnonzero(held), *_out_of_the_way(puzzle, layout, poses)):
            poses[body] = Pose()  # exactly, not to within rounding
    return poses


def with_rest_parked(arrangement: Arrangement, part: Survey, whole: Survey) -> Arrangement:
    """An arrangement of part of a survey, with the other pieces in a row to its right."""
    placements = {placement.piece: placement for placement in arrangement.placements}
    _, bottom, right, _ = shapely.total_bounds([polygon(p) for p in arrangement.placed(part)])
    rest = [piece for piece in whole.pieces if piece.id not in placements]
    for piece in rest:
        left, low, far, _ = polygon(piece).bounds
        pose = Pose(float(right + PARKING_GAP - left), float(bottom - low))
        placements[piece.id] = Placement(piece.id, pose, 0.0)
        right = far + pose.x
    return replace(
        arrangement,
        placements=tuple(placements[piece.id] for piece in whole.pieces),
        notes=(*arrangement.notes, note_on(rest, "parked", PARKED)),
    )


def _out_of_the_way(puzzle: Puzzle, layout: Layout, poses: list[Pose]) -> list[int]:
    """Bodies that join nothing and, where they were drawn, lie on nothing."""
    drawn = np.array([polygon(piece) for piece in puzzle.survey.pieces])
    pairs = zip(puzzle.survey.pieces, puzzle.piece_bodies, strict=True)
    placed = [polygon(piece.moved(poses[body])) for piece, body in pairs]
    piece, other = shapely.STRtree([*placed, *drawn]).query(
        shapely.buffer(drawn, -0.1), "intersects"
    )
    bodies = puzzle.piece_bodies
    alone = np.bincount(layout.components)[layout.components] == 1
    others = bodies[other % len(drawn)]
    clashing = (bodies[piece] != others) & ((other < len(drawn)) | alone[others])
    return sorted(set(np.flatnonzero(alone).tolist()) - set(bodies[piece[clashing]].tolist()))
