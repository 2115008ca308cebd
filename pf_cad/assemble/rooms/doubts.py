"""Why a room of a layout needs a person's eye, in words."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pf_cad.assemble.common.confidence import Verdict
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.common.result import PARKED
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW
from pf_cad.model import SURE_CONFIDENCE, Note, note_on

WIDTH_MISMATCH = 0.35  # metres between the two sides of a door, past which it is suspect
NEAR_RIVAL = 6.0  # log-odds


def doubts(scorer: Scorer, layout: Layout, verdict: Verdict) -> list[Note]:
    puzzle, pieces = scorer.puzzle, scorer.puzzle.survey.pieces
    found = defaultdict[tuple[str, str], list[int]](list)
    for numbers, code, cause in _flaws(scorer, layout):
        found[code, cause] += numbers.tolist()
    unsure = verdict.rooms < SURE_CONFIDENCE
    if verdict.plan < SURE_CONFIDENCE:  # small doubts can add up
        unsure |= verdict.rooms <= verdict.rooms.min() + 0.005
    hosts, main = _hosts(scorer, layout), puzzle.main_component(layout)
    lowest = scorer.candidates([layout])[0].score - NEAR_RIVAL
    for body in np.flatnonzero(unsure & main).tolist():
        rival, cause = verdict.rivals[body], "the walls and doors do not fix its place closely"
        if rival and rival.score > lowest:
            cause = _elsewhere(scorer, rival.layout, body, hosts[body])
        found["close-second", cause] += np.flatnonzero(puzzle.piece_bodies == body).tolist()
    return [
        note_on([pieces[number] for number in sorted(numbers)], code, cause)
        for (code, cause), numbers in found.items()
        if numbers
    ]


def _flaws(scorer: Scorer, layout: Layout) -> Iterator[tuple[np.ndarray, str, str]]:
    """Signs that even a clear winner may be wrong: the pieces, a code and a cause."""
    puzzle, contacts = scorer.puzzle, scorer.contacts(layout)
    mates = scorer.mates(contacts)
    owners = puzzle.shapes.opening_pieces[puzzle.openings]
    main, parts = puzzle.main_component(layout), scorer.parts(mates)
    parked = np.flatnonzero(~main[puzzle.piece_bodies])
    yield parked, "parked", PARKED
    blocked = contacts[contacts[:, TERM] == Term.BLOCKED_JAMB][:, [FIRST, SECOND]].astype(int)
    blocked = blocked[mates[blocked[:, 0]] == blocked[:, 0]]
    sides = np.c_[owners[blocked[:, 0]], scorer.binding.wall_pieces[blocked[:, 1]]]
    # The surveyor's word that two rooms adjoin makes up for the door between them.
    for pieces, hint in scorer.binding.neighbours:
        if hint.kind != "not next to":
            one, other = parts[puzzle.piece_bodies[pieces]]
            parts[parts == one] = other
            sides = sides[(np.sort(sides, 1) != sorted(pieces)).any(1)]
    core = parts[puzzle.root] if puzzle.root_stays else np.bincount(parts, main).argmax()
    by_walls = np.flatnonzero((main & (parts != core))[puzzle.piece_bodies])
    yield by_walls, "by-walls", "placed by its walls, with no door to go by"
    yield np.unique(sides[:, 0]), "blocked-door", "a door opens on another room's blank wall"
    widths = puzzle.bodies.opening_width
    unlike = (abs(widths - widths[mates]) > WIDTH_MISMATCH) & (puzzle.bodies.opening_kind != WINDOW)
    unlike &= ~scorer.binding.forbidden.diagonal()  # a hint says that they meet
    yield np.unique(owners[unlike]), "unlike-doors", "joined by doors of very different widths"


def _elsewhere(scorer: Scorer, rival: Layout, body: int, host: int) -> str:
    puzzle, other_host = scorer.puzzle, _hosts(scorer, rival)[body]
    if other_host < 0 or not puzzle.main_component(rival)[body]:
        return "it may not belong to this plan"
    label = puzzle.survey.pieces[other_host].label
    return f"it also fits {'another way ' * int(other_host == host)}against {label}"


def _hosts(scorer: Scorer, layout: Layout) -> np.ndarray:
    """For each body, the piece that it leans on most: by a door, or else by wall. -1 if none."""
    puzzle, contacts = scorer.puzzle, scorer.contacts(layout)
    bodies, pieces = puzzle.bodies, scorer.binding.wall_pieces
    faces = contacts[np.isin(contacts[:, TERM], (Term.FACING, Term.FACING_OUTDOOR))]
    weights = np.zeros((puzzle.size, len(puzzle.piece_bodies)))
    walls = faces[:, [FIRST, SECOND]].astype(int)
    np.add.at(weights, (bodies.wall_body[walls], pieces[walls[:, ::-1]]), faces[:, [AMOUNT]])
    mates = scorer.mates(contacts)
    doors = np.flatnonzero((mates != np.arange(len(mates))) & (bodies.opening_kind != WINDOW))
    behind = pieces[bodies.opening_wall[mates[doors]]]
    weights[puzzle.opening_bodies[doors], behind] += 100 * puzzle.shapes.door_counts[behind]
    return np.where(weights.any(1), weights.argmax(1), -1)
