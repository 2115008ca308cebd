"""The solver `doors`: hang each room on a free door of the same width."""

import cmath
from collections.abc import Iterator

from pf_cad import Arrangement, Piece, Placement, Pose, Survey
from pf_cad.hooks import Budget, Option, Options, Solver, hookimpl

WALL = Option("door_wall", "The solver doors' wall, in metres.", float, 0.12, minimum=0)


def doors(piece: Piece) -> Iterator[tuple[complex, complex]]:
    """Each door's middle, and its span with the room on the left."""
    from pf_cad.geometry import as_shapes, polygon  # on use: every plugin loads for --help

    for door in (each for each in piece.openings if each.kind != "window"):
        start, end = complex(*door.start), complex(*door.end)
        middle, span = (start + end) / 2, end - start
        yield middle, span if polygon(piece).contains(as_shapes(middle + 0.1j * span)) else -span


def solve(survey: Survey, options: Options, rng: object, budget: Budget) -> list[Arrangement]:
    from pf_cad.checks import overlap_notes
    from pf_cad.meetings import find_joints

    pieces = survey.pieces
    fixed = [piece for piece in pieces if piece.id in survey.pinned or piece.group]
    placed = fixed or [max(pieces, key=lambda piece: len(piece.openings))]
    poses = {piece.id: Pose() for piece in placed}
    for host in placed:  # which grows as rooms are hung
        for middle, span in doors(host):
            target = middle - 1j * span / abs(span) * options["door_wall"]
            for guest in (piece for piece in pieces if piece.storey == host.storey):
                for own_middle, own_span in doors(guest):
                    turn = cmath.phase(-span / own_span)
                    shift = target - own_middle * cmath.exp(1j * turn)
                    moved = guest.moved(pose := Pose(shift.real, shift.imag, turn))
                    fits = guest.id not in poses and abs(abs(span) - abs(own_span)) < 0.03
                    if fits and not budget.is_over() and not overlap_notes([*placed, moved]):
                        placed.append(moved)
                        poses[guest.id] = pose
    # It takes the first door that fits, so it never claims to be sure.
    found = [Placement(p.id, poses.get(p.id, Pose()), 0.7 * (p.id in poses)) for p in pieces]
    return [Arrangement(tuple(found), find_joints(pieces, [each.pose for each in found]))]


@hookimpl
def pfcad_solvers() -> list[Solver]:
    return [Solver(name="doors", api_version=1, solve=solve, options=(WALL,))]
