"""The repair operators that meet a user's drags: lift the room alone, or carry its wing along."""

from collections.abc import Iterator

import numpy as np

from pf_cad.assemble.common.earlier import EarlierPlan
from pf_cad.assemble.common.frames import DRAG_SIGMA
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.builder import Builder
from pf_cad.assemble.rooms.clues.kernels import PoseGuide
from pf_cad.assemble.rooms.config import CLUES, DRAGS, SEARCH
from pf_cad.assemble.rooms.removal import still_connected
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.wings import Wings

STAYS, MOVES = 1, 2  # the sides of a cut between wings


def lifted(scorer: Scorer, earlier: EarlierPlan, thickness: float) -> Iterator[Layout]:
    """Partial layouts of the earlier plan, from which a beam can meet the unmet drags.

    The first has the dragged bodies where they were dropped, so that some layout always meets them.
    """
    wanted, unmet = earlier.wanted._replace(thickness=thickness), earlier.unmet
    kept = (wanted.components == 0) & ~earlier.displaced()
    yield wanted.only(kept)
    if (kept := kept & ~unmet).any():
        yield wanted.only(kept)
        mates = scorer.mates_in(earlier.start._replace(thickness=thickness))
        connected = still_connected(scorer, mates, kept) | (scorer.puzzle.pinned & kept)
        if (connected != kept).any():  # what hung on the lifted rooms may go with them
            yield wanted.only(connected)


def carried(builder: Builder, earlier: EarlierPlan, layout: Layout, count: int) -> list[Layout]:
    """Ways to join about so many wings of a layout afresh, so that the drags are met.

    The layout must be in the earlier plan's frame. It is cut at its weakest joints between the
    rooms that must move and one that is taken to stay.
    """
    scorer, rng, whole = builder.scorer, builder.rng, builder.puzzle
    wanted, frame = earlier.wanted, earlier.frame(layout)
    moves = earlier.dragged & (abs(layout.shifts - wanted.shifts) > 2 * DRAG_SIGMA)
    moves |= earlier.dragged & (frame.costs > CLUES.unmet_drag)
    sides = np.where(moves, MOVES, STAYS * (earlier.dragged | whole.pinned))
    if not (sides == STAYS).any():
        chances = (frame.stayed & ~moves) * (earlier.confidence + DRAGS.least_anchor_chance)
        if not chances.any():
            return []
        sides[rng.choice(whole.size, p=chances / chances.sum())] = STAYS
    wings = Wings.of(scorer, layout, count, rng, sides)
    puzzle = wings.scorer.puzzle
    turns, places = puzzle.headings.copy(), puzzle.centres.copy()
    variances = np.full(puzzle.size, np.inf)
    for body in np.flatnonzero(sides):
        wing = wings.labels[body]
        variances[wing] = DRAG_SIGMA**2
        if moves[body]:
            turn = wanted.turns[body] / layout.turns[body]
            lever = puzzle.centres[wing] - layout.shifts[body]
            turns[wing] = turn * puzzle.headings[wing]
            places[wing] = wanted.shifts[body] + lever * turn
            variances[wing] += abs(lever * DRAGS.turn_sigma) ** 2
    poses = PoseGuide(turns, np.cos(np.pi / 4), places, variances, CLUES.drag_reward)
    guidance = wings.guidance(builder.guidance(layout))._replace(poses=poses)
    side = MOVES if moves.any() and rng.random() < DRAGS.from_drop_chance else STAYS
    first = max(wings.labels[sides == side], key=lambda wing: puzzle.bodies.radius[wing])
    start = Layout(
        turns, places, np.where(np.arange(puzzle.size) == first, 0, -1), layout.thickness
    )
    beam = Beam(wings.scorer, layout.thickness, whole.setting != "large", guidance.pairs)
    builder.work += SEARCH.wing_work * whole.size
    joined = builder.run(beam, start, guidance, builder.width, SEARCH.noise_scale)
    return list(map(wings.expanded, joined))
