"""How sure the best layout is, body by body, from its margin over those that really differ."""

import numpy as np

from pf_cad.assemble.puzzle import Layout, Puzzle
from pf_cad.assemble.score import Candidate

SAME_PLACE = 0.45  # metres, at the body's farthest corner
# The score is learned mostly on generated plans; on real ones its margins mean less.
TEMPERATURE = 1.6
MOST_RIVALS = 60


def agreement(puzzle: Puzzle, layout: Layout, other: Layout) -> np.ndarray:
    """Which bodies two layouts place alike, when they are lined up as well as they can be."""
    radii = abs(puzzle.bodies.box).max(1)
    # Row i lines them up on body i.
    turns = layout.turns / other.turns
    shifts = (other.shifts - other.shifts[:, None]) * turns[:, None] + layout.shifts[:, None]
    misses = abs(shifts - layout.shifts) + radii * abs(other.turns * turns[:, None] - layout.turns)
    together = (other.islands == other.islands[:, None]) & (
        layout.islands == layout.islands[:, None]
    )
    alike = (misses < SAME_PLACE) & together
    main = layout.islands == layout.islands[puzzle.root]
    return alike[puzzle.root if puzzle.root_stays else np.argmax(alike.sum(1) * main)]


def distinct(puzzle: Puzzle, ranked: list[Candidate]) -> list[Candidate]:
    """The plausible candidates, without those that only repeat a better one."""
    kept: list[Candidate] = []
    for candidate in ranked[:MOST_RIVALS]:
        if candidate.score < ranked[0].score - 10 * TEMPERATURE:
            break
        if not any(agreement(puzzle, k.layout, candidate.layout).all() for k in kept):
            kept.append(candidate)
    return kept


def confidences(puzzle: Puzzle, chosen: Layout, rivals: list[Candidate]) -> np.ndarray:
    """For each body, the share of the probability that lies with layouts which agree on it."""
    scores = np.array([rival.score for rival in rivals])
    chances = np.exp((scores - scores.max()) / TEMPERATURE)
    agreed = np.array([agreement(puzzle, chosen, rival.layout) for rival in rivals])
    return np.minimum(chances @ agreed / chances.sum(), 1.0)
