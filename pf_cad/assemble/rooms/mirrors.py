"""Finding a room that was probably drawn mirrored. It is only flagged: a pose cannot mirror."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.clues.hypothesis import Guidance, PairGains
from pf_cad.assemble.rooms.config import REVIEW
from pf_cad.assemble.rooms.door_moves import RULED_OUT
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.removal import alignment
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.assemble.rooms.weights import geometric_weights
from pf_cad.model import Note, Piece, note_on

MIRRORED = "it fits clearly better mirrored; check which way round it was drawn"


def mirror_notes(scorer: Scorer, layout: Layout) -> Iterator[Note]:
    """A note on the room that gains most by being mirrored and placed anew, if that is clear."""
    puzzle = scorer.puzzle
    weights = geometric_weights()  # a model has no beliefs about the mirrored room
    plain = Scorer(puzzle, weights)
    present, gains = plain.fast_score(layout), {}
    for number in _suspects(scorer, layout):
        pieces = list(puzzle.survey.pieces)
        pieces[number] = _mirrored(pieces[number])
        other = Puzzle.of(replace(puzzle.survey, pieces=tuple(pieces)))
        gain = _best_score(Scorer(other, weights), layout, puzzle.piece_bodies[number]) - present
        if gain > REVIEW.mirror_gain:  # it must also beat the room's own best place
            gains[number] = min(
                gain, gain + present - _best_score(plain, layout, puzzle.piece_bodies[number])
            )
    if gains and max(gains.values()) > REVIEW.mirror_gain:
        yield note_on(
            [puzzle.survey.pieces[max(gains, key=gains.__getitem__)]], "mirrored", MIRRORED
        )


def _suspects(scorer: Scorer, layout: Layout) -> list[int]:
    """The few loose rooms that fit worst: a door is blocked, or few walls are in line."""
    puzzle, bodies, contacts = scorer.puzzle, scorer.puzzle.bodies, scorer.contacts(layout)
    fit = alignment(puzzle, contacts[abs(contacts["value"]) < REVIEW.aligned])
    fit[bodies.wall_body[ends_of(with_terms(contacts, Term.OVERLAP))]] -= 1
    fit[puzzle.opening_bodies[with_terms(contacts, Term.BLOCKED_JAMB)["first"]]] -= (
        REVIEW.blocked_misfit
    )
    is_loose = (np.bincount(puzzle.piece_bodies) == 1) & ~puzzle.pinned & ~scorer.constraints.hinted
    is_loose &= (bodies.door_count > 0) & ~bodies.is_partial
    is_indoors = [piece.type != "balcony" for piece in puzzle.survey.pieces]
    pieces = np.flatnonzero(is_loose[puzzle.piece_bodies] & is_indoors)
    return pieces[np.argsort(fit[puzzle.piece_bodies[pieces]], kind="stable")][
        : REVIEW.mirror_suspects
    ].tolist()


def _mirrored(piece: Piece) -> Piece:
    def ring(points: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        return tuple((-x, y) for x, y in reversed(points))

    openings = (
        replace(each, start=(-each.start[0], each.start[1]), end=(-each.end[0], each.end[1]))
        for each in piece.openings
    )
    return replace(
        piece,
        outline=ring(piece.outline),
        holes=tuple(map(ring, piece.holes)),
        openings=tuple(openings),
    )


def _best_score(scorer: Scorer, layout: Layout, body: int) -> float:
    """The score of the best way to put one body back into a layout, with any that were parked."""
    kept = scorer.puzzle.main_component(layout) & (np.arange(scorer.puzzle.size) != body)
    if not kept.any():
        return -np.inf
    stays = kept[scorer.puzzle.opening_bodies]
    settled = PairGains(RULED_OUT * (np.outer(stays, stays) & ~np.eye(len(stays), dtype=bool)))
    beam, rng = Beam(scorer, layout.thickness, False, (settled,)), np.random.default_rng(0)
    layouts = beam.complete(
        layout.only(kept), REVIEW.mirror_width, rng, 0, lambda: False, Guidance()
    )
    return max(map(scorer.fast_score, layouts))
