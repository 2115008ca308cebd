"""From ranked layouts to arrangements: poses in the drawing's frame, joints, and doubts."""

import numpy as np
import shapely

from pf_cad.assemble.adjust import adjust, straighten
from pf_cad.assemble.confidence import confidences, distinct
from pf_cad.assemble.contacts import FIRST, TERM
from pf_cad.assemble.puzzle import Layout, Puzzle
from pf_cad.assemble.score import Candidate, Scorer
from pf_cad.assemble.terms import Term
from pf_cad.geometry import as_pose, main_directions, polygon
from pf_cad.model import Arrangement, Joint, Note, Piece, Placement, Pose, Span, note_on
from pf_cad.shapes import WINDOW, facing_openings, shapes_of

PARKING_GAP = 2.0  # metres between the plan and what could not be joined to it
PARKING_COST = 3.0  # log-odds; a doubtful place, marked as such, helps more than none
WIDTH_MISMATCH = 0.35  # metres between the two sides of a door, past which it is suspect
SAME_CORNER = 0.2  # metres
MOST_ARRANGEMENTS = 3


def conclude(scorer: Scorer, ranked: list[Candidate], polish: bool = True) -> list[Arrangement]:
    rivals = distinct(scorer.puzzle, ranked)
    arrangements = []
    useful = sorted(rivals, key=lambda c: PARKING_COST * c.layout.islands.max() - c.score)
    for candidate in useful[:MOST_ARRANGEMENTS]:
        layout = candidate.layout
        confidence = confidences(scorer.puzzle, layout, rivals)
        if polish:
            layout = adjust(scorer, straighten(scorer, layout))
        arrangements.append(_arrangement(scorer, layout, confidence))
    return arrangements


def _arrangement(scorer: Scorer, layout: Layout, confidence: np.ndarray) -> Arrangement:
    puzzle, pieces = scorer.puzzle, scorer.puzzle.survey.pieces
    body_poses = _body_poses(puzzle, layout)
    poses = [body_poses[body] for body in puzzle.piece_bodies]
    placements = tuple(
        Placement(piece.id, pose, float(confidence[body]))
        for piece, pose, body in zip(pieces, poses, puzzle.piece_bodies, strict=True)
    )
    return Arrangement(placements, find_joints(pieces, poses), tuple(_doubts(scorer, layout)))


def _body_poses(puzzle: Puzzle, layout: Layout) -> list[Pose]:
    """The root stays where it was drawn, and other islands are parked to the right of its own."""
    bodies, root = puzzle.bodies, puzzle.root
    turns, shifts = layout.turns.copy(), layout.shifts.copy()
    edge = 0j
    for island in dict.fromkeys([layout.islands[root], *layout.islands]):
        members = layout.islands == island
        walls, owners = members[bodies.wall_body], bodies.wall_body[members[bodies.wall_body]]
        edges = bodies.wall_direction[walls] * bodies.wall_length[walls] * turns[owners]
        turn = main_directions(edges, np.zeros(1, int))[0].conjugate()
        if members[root]:
            as_drawn = puzzle.headings[root] / turns[root]
            quarters = round(np.angle(as_drawn / turn) / (np.pi / 2))
            turn = as_drawn if puzzle.root_stays else turn * 1j**quarters
        corners = (bodies.wall_start[walls] * turns[owners] + shifts[owners]) * turn
        shift = edge - complex(corners.real.min(), corners.imag.min())
        if members[root]:
            shift = puzzle.centres[root] - shifts[root] * turn
        edge = shift + complex(corners.real.max() + PARKING_GAP, corners.imag.min())
        turns[members], shifts[members] = turns[members] * turn, shifts[members] * turn + shift
    turns /= puzzle.headings
    poses = [as_pose(*pose) for pose in zip(turns, shifts - puzzle.centres * turns, strict=True)]
    if puzzle.root_stays:
        poses[root] = Pose()  # exactly, not to within rounding
        for body in _out_of_the_way(puzzle, layout, poses):
            poses[body] = Pose()
    return poses


def _out_of_the_way(puzzle: Puzzle, layout: Layout, poses: list[Pose]) -> list[int]:
    """Bodies that join nothing and, where they were drawn, lie on nothing."""
    drawn = np.array([polygon(piece) for piece in puzzle.survey.pieces])
    pairs = zip(puzzle.survey.pieces, puzzle.piece_bodies, strict=True)
    placed = [polygon(piece.moved(poses[body])) for piece, body in pairs]
    piece, other = shapely.STRtree([*placed, *drawn]).query(
        shapely.buffer(drawn, -0.1), "intersects"
    )
    bodies, alone = puzzle.piece_bodies, np.bincount(layout.islands)[layout.islands] == 1
    others = bodies[other % len(drawn)]
    clashing = (bodies[piece] != others) & ((other < len(drawn)) | alone[others])
    return sorted(set(np.flatnonzero(alone).tolist()) - set(bodies[piece[clashing]].tolist()))


def find_joints(pieces: tuple[Piece, ...], poses: list[Pose]) -> tuple[Joint, ...]:
    """The openings that meet when the pieces have these poses."""
    shapes = shapes_of([piece.moved(pose) for piece, pose in zip(pieces, poses, strict=True)])
    spans = [
        (opening.kind, Span(piece.id, opening.start, opening.end, index))
        for piece in pieces
        for index, opening in enumerate(piece.openings)
    ]
    behind = abs(shapes.opening_centres - shapes.corners[shapes.opening_edges])
    ahead, joints = abs(shapes.edges[shapes.opening_edges]) - behind, []
    for one, other in enumerate(facing_openings(shapes, slack=0.45)):
        if other > one:
            along = shapes.opening_directions[one]
            apart = (shapes.opening_centres[other] - shapes.opening_centres[one]) / along
            angle = float(np.angle(-shapes.opening_directions[other] / along))
            (kind, first), (_, second) = spans[one], spans[other]
            miss = min(abs(behind[one] - ahead[other]), abs(ahead[one] - behind[other]))
            residuals = float(apart.real), angle, float(miss) if miss < SAME_CORNER else None
            joints.append(Joint(kind, first, second, -float(apart.imag), *residuals))
    return tuple(joints)


def _doubts(scorer: Scorer, layout: Layout) -> list[Note]:
    """Signs that even the best layout may be wrong."""
    puzzle, pieces = scorer.puzzle, scorer.puzzle.survey.pieces
    contacts = scorer.contacts(layout)
    blocked = contacts[contacts[:, TERM] == Term.BLOCKED_DOOR, FIRST].astype(int)
    mates, widths = scorer.mates(contacts), puzzle.shapes.opening_widths[puzzle.openings]
    blocked = blocked[mates[blocked] == blocked]
    unlike = (abs(widths - widths[mates]) > WIDTH_MISMATCH) & (puzzle.bodies.opening_kind != WINDOW)
    parked = layout.islands[puzzle.piece_bodies] != layout.islands[puzzle.root]
    owners = puzzle.shapes.opening_pieces[puzzle.openings]
    findings = [
        (np.flatnonzero(parked), "parked", "no door leads to the rest, so left beside the plan"),
        (np.unique(owners[blocked]), "blocked-door", "a door opens on another room's blank wall"),
        (np.unique(owners[unlike]), "unlike-doors", "joined by doors of very different widths"),
    ]
    return [
        note_on([pieces[number] for number in numbers], code, cause)
        for numbers, code, cause in findings
        if len(numbers)
    ]
