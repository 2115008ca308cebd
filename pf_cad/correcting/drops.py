"""What a drop means: how far it is squared to the plan, and which rooms it covers."""

import math
from collections.abc import Sequence

import numpy as np

from pf_cad.geometry import as_complex, as_pose, covered_by, direction_of
from pf_cad.model import Piece, Pose

SQUARED_WITHIN = math.radians(12)  # of the plan's walls, for a drop to be set parallel to them
COVERED_SHARE = 0.6  # of the smaller of two pieces


def squaring(dropped: Sequence[Piece], others: Sequence[Piece]) -> Pose:
    """The small turn about their middle that sets dropped rooms square to the others, if any."""
    if not others or dropped[0].kind != "room":
        return Pose()
    angle = np.angle((direction_of(others) / direction_of(dropped)) ** 4) / 4
    turn = np.exp(1j * angle * (abs(angle) < SQUARED_WITHIN))
    middle = as_complex([corner for room in dropped for corner in room.outline]).mean()
    return as_pose(turn, middle * (1 - turn))


def covered(dropped: Sequence[Piece], others: Sequence[Piece]) -> list[Piece]:
    """Those of the others on which a dropped piece lies so far that both cannot be meant."""
    return [others[number] for number in covered_by(dropped, others, COVERED_SHARE)]
