"""The reasons for which a room of a layout needs a person's eye, in words."""

from collections.abc import Iterator

import numpy as np

from pf_cad.assemble.common.confidence import Confidence
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.common.result import Concern
from pf_cad.assemble.rooms.config import REVIEW
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry.packed import WINDOW

DOOR_SUPPORT = 100  # metres of wall that a door is worth, so that any door outweighs all walls


def flaws(scorer: Scorer, layout: Layout) -> Iterator[Concern]:
    """Signs that even a clear winner may be wrong: rooms without doors, and suspect doors."""
    puzzle, contacts = scorer.puzzle, scorer.contacts(layout)
    mates = scorer.mates(contacts)
    owners = puzzle.shapes.opening_pieces[puzzle.openings]
    main, labels = puzzle.main_component(layout), scorer.door_components(mates)
    blocked = with_terms(contacts, Term.BLOCKED_JAMB)
    blocked = blocked[mates[blocked["first"]] == blocked["first"]]
    sides = np.c_[owners[blocked["first"]], puzzle.wall_pieces[blocked["second"]]]
    if puzzle.setting == "once":  # a door with one side is what this survey has in place of two
        labels, sides = scorer.reached_components(contacts), sides[:0]
    # The surveyor's word that two rooms adjoin makes up for the door between them.
    for pieces, hint in scorer.constraints.neighbours:
        if hint.kind != "not next to":
            one, other = labels[puzzle.piece_bodies[pieces]]
            labels[labels == one] = other
            sides = sides[(np.sort(sides, 1) != sorted(pieces)).any(1)]
    core = labels[puzzle.root] if puzzle.root_stays else np.bincount(labels, main).argmax()
    by_walls = np.flatnonzero((main & (labels != core))[puzzle.piece_bodies])
    yield by_walls, "by-walls", "placed by its walls, with no door to go by"
    yield np.unique(sides[:, 0]), "blocked-door", "a door leads into a room that does not record it"
    widths, is_door = puzzle.bodies.opening_width, puzzle.bodies.opening_kind != WINDOW
    unlike = is_door & (abs(widths - widths[mates]) > REVIEW.width_mismatch)
    unlike &= ~scorer.constraints.forbidden.diagonal()  # a hint says that they meet
    yield np.unique(owners[unlike]), "unlike-doors", "joined by doors of very different widths"


def close_seconds(scorer: Scorer, layout: Layout, confidence: Confidence) -> Iterator[Concern]:
    """The rooms of low confidence, each with where a near rival would put it."""
    puzzle, hosts = scorer.puzzle, _hosts(scorer, layout)
    lowest = scorer.candidates([layout])[0].score - REVIEW.near_rival
    for body in np.flatnonzero(confidence.unsure & puzzle.main_component(layout)).tolist():
        rival, cause = confidence.rivals[body], "the walls and doors do not fix its place closely"
        if rival and rival.score > lowest:
            cause = _other_place(scorer, rival.layout, body, hosts[body])
        yield np.flatnonzero(puzzle.piece_bodies == body), "close-second", cause


def _other_place(scorer: Scorer, rival: Layout, body: int, host: int) -> str:
    puzzle, other_host = scorer.puzzle, _hosts(scorer, rival)[body]
    if other_host < 0 or not puzzle.main_component(rival)[body]:
        return "it may not belong to this plan"
    label = puzzle.survey.pieces[other_host].label
    if other_host == host:
        return f"it also fits another way against {label}"
    return f"it also fits against {label}"


def _hosts(scorer: Scorer, layout: Layout) -> np.ndarray:
    """For each body, the piece that it leans on most, by a door or else by a wall; or -1."""
    puzzle, contacts = scorer.puzzle, scorer.contacts(layout)
    bodies, pieces = puzzle.bodies, puzzle.wall_pieces
    facing = with_terms(contacts, Term.FACING, Term.FACING_OUTDOOR)
    support, walls = np.zeros((puzzle.size, len(puzzle.piece_bodies))), ends_of(facing)
    np.add.at(support, (bodies.wall_body[walls], pieces[walls[:, ::-1]]), facing["amount"][:, None])
    mates = scorer.mates(contacts)
    doors = np.flatnonzero((mates != np.arange(len(mates))) & (bodies.opening_kind != WINDOW))
    behind = pieces[bodies.opening_wall[mates[doors]]]
    hub_sizes = puzzle.shapes.door_counts[behind]
    support[puzzle.opening_bodies[doors], behind] += DOOR_SUPPORT * hub_sizes
    return np.where(support.any(1), support.argmax(1), -1)
