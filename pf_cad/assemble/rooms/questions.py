"""For each doubtful room, the one thing to ask the surveyor that would settle most."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.problem import Candidate
from pf_cad.assemble.rooms.confidence import RoomConfidence
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM, VALUE
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW
from pf_cad.hints.names import id_of
from pf_cad.model import Answer, Constraint, Piece, Question, Span

MOST_WEIGHED = 40  # candidates
MOST_ANSWERS = 4
SOFTNESS = 2.5  # of the scores; a question should also rule out rivals that seem unlikely
WALL_QUESTION = 0.7  # its worth beside a door's, whose answer fixes a pose
LEAST_WORTH = 0.01


class Reading(NamedTuple):
    """What one candidate says."""

    doors: dict[int, Constraint]  # where each leads
    touching: set[tuple[int, int]]  # pieces


class Offer(NamedTuple):
    worth: float
    question: Question
    confirming: tuple[bool, ...] = ()  # which candidates answer it as the plan does


def questions(field: RoomConfidence, chosen: int, doubtful: np.ndarray) -> tuple[Question, ...]:
    """Best first. `doubtful` says which bodies need one."""
    if not doubtful.any():
        return ()
    scorer, puzzle = field.scorer, field.scorer.puzzle
    numbers = list(dict.fromkeys([chosen, *range(len(field.candidates))]))[:MOST_WEIGHED]
    chances = np.exp(field.scores[numbers] / SOFTNESS)
    readings = [_read(scorer, field.candidates[number]) for number in numbers]
    offers = [*_on_doors(scorer, readings, chances), *_on_walls(scorer, readings, chances)]
    offers.sort(key=lambda offer: -offer.worth)
    agreed = field.agreement(chosen)[numbers]
    asked = defaultdict[Offer, list[str]](list)
    for number in np.flatnonzero(doubtful[puzzle.piece_bodies]).tolist():
        room, stays = puzzle.survey.pieces[number].id, agreed[:, puzzle.piece_bodies[number]]
        own = [offer for offer in asked if _settles(offer, stays, chances)]
        own += [o for o in offers if room in o.question.pieces and o.worth > LEAST_WORTH]
        if not own:
            last_resort = _to_confirm(scorer, field.candidates[chosen], readings[0], number)
            own = sorted(last_resort, key=lambda offer: -offer.worth)
        for offer in own[:1]:
            asked[offer].append(room)
    ranked = sorted(asked, key=lambda offer: -offer.worth)
    return tuple(replace(offer.question, pieces=tuple(asked[offer])) for offer in ranked)


def _settles(offer: Offer, stays: np.ndarray, chances: np.ndarray) -> bool:
    """Whether confirming the plan's answer would end the doubt about a room."""
    if not offer.confirming:
        return False
    left = chances * offer.confirming
    return bool(left @ ~stays / left.sum() < 0.1 * chances @ ~stays / chances.sum())


def _door(scorer: Scorer, door: int) -> Span:
    puzzle, owners = scorer.puzzle, scorer.puzzle.shapes.opening_pieces
    opening = puzzle.openings[door]
    index = int(opening - np.searchsorted(owners, owners[opening]))
    piece = puzzle.survey.pieces[owners[opening]]
    return Span(piece.id, piece.openings[index].start, piece.openings[index].end, index)


def _read(scorer: Scorer, candidate: Candidate) -> Reading:
    contacts = scorer.contacts(candidate.layout)
    owners = scorer.binding.wall_pieces
    pieces, doors = scorer.puzzle.survey.pieces, {}
    rows = contacts[contacts[:, TERM] == Term.BLOCKED_JAMB][:, [FIRST, SECOND]]
    blocked = dict(rows.astype(int).tolist())
    for door in np.flatnonzero(scorer.world.opening_kind != WINDOW).tolist():
        own, mate = _door(scorer, door), candidate.mates[door]
        if mate != door:
            other = _door(scorer, mate)
            doors[door] = Constraint("join", (own.piece, other.piece), (own, other))
        elif door in blocked:
            doors[door] = Constraint("next to", (own.piece, pieces[owners[blocked[door]]].id))
        else:
            doors[door] = Constraint("outside", (own.piece,), (own,))
    rows = contacts[(contacts[:, TERM] == Term.TOUCH) & (contacts[:, VALUE] > 0.6)]
    pairs = np.sort(owners[rows[:, [FIRST, SECOND]].astype(int)], 1).tolist()
    return Reading(doors, {(one, other) for one, other in pairs})


def _offer(question: Question, hints: list[Constraint], chances: np.ndarray) -> Offer:
    """From each candidate's answer. Its worth is the chance that two of them differ."""
    totals = defaultdict[Constraint, float](float)
    for hint, chance in zip(hints, (chances / chances.sum()).tolist(), strict=True):
        totals[hint] += chance
    order = sorted(totals, key=lambda hint: (hint != hints[0], -totals[hint]))[:MOST_ANSWERS]
    rooms = tuple(sorted({room for hint in order for room in hint.pieces}))
    answers = tuple(Answer(hint, totals[hint]) for hint in order)
    worth = (1 - sum(total**2 for total in totals.values())) * (
        1 if question.door else WALL_QUESTION
    )
    confirming = tuple(hint == hints[0] for hint in hints)
    return Offer(worth, replace(question, pieces=rooms, answers=answers), confirming)


def _on_doors(scorer: Scorer, readings: list[Reading], chances: np.ndarray) -> Iterator[Offer]:
    survey = scorer.puzzle.survey
    for door in readings[0].doors:
        span = _door(scorer, door)
        name = survey.piece(span.piece).name
        text = f"Where does door {id_of(span, survey)}{f' of {name}' if name else ''} lead?"
        yield _offer(Question((), text, (), span), [r.doors[door] for r in readings], chances)


def _on_walls(scorer: Scorer, readings: list[Reading], chances: np.ndarray) -> Iterator[Offer]:
    touching = [reading.touching for reading in readings]
    for pair in sorted(set.union(*touching) - set.intersection(*touching)):
        one, other = (scorer.puzzle.survey.pieces[number] for number in pair)
        rooms = one.id, other.id
        hints = [Constraint("next to" if pair in t else "not next to", rooms) for t in touching]
        yield _offer(Question((), _adjoin(one, other), ()), hints, chances)


def _to_confirm(scorer: Scorer, chosen: Candidate, reading: Reading, piece: int) -> Iterator[Offer]:
    """With no rival in sight: whether the room has the neighbour that no door vouches for, or
    else how far from its neighbour it lies."""
    pieces = scorer.puzzle.survey.pieces
    contacts = scorer.contacts(chosen.layout)
    parts = scorer.parts(chosen.mates)[scorer.puzzle.piece_bodies]
    one_sided = [set(hint.pieces) for hint in reading.doors.values() if hint.kind == "next to"]
    for pair in sorted(pair for pair in reading.touching if piece in pair):
        walls = scorer.binding.shared_walls(contacts, chosen.layout.thickness, list(pair))
        one, other = pieces[pair[0]], pieces[pair[1]]
        hint = Constraint("next to", (one.id, other.id))
        if not len(walls) or any(set(pair) == set(p) for p, _ in scorer.binding.neighbours):
            continue
        has_door, apart = set(hint.pieces) in one_sided, parts[pair[0]] != parts[pair[1]]
        worth = LEAST_WORTH * (2 * has_door + apart + np.tanh(walls[:, AMOUNT].sum() / 10)) / 4
        if has_door or apart:
            answers = (
                Answer(hint, 1 - LEAST_WORTH),
                Answer(replace(hint, kind="not next to"), LEAST_WORTH),
            )
            yield Offer(worth, Question(hint.pieces, _adjoin(one, other), answers))
        else:
            length = max(round(float(walls[0, VALUE]) + chosen.layout.thickness, 2), 0.0)
            answer = Answer(replace(hint, kind="thickness", length=length), 1.0)
            text = f"How thick is the wall between {one.label} and {other.label}?"
            yield Offer(worth, Question(hint.pieces, text, (answer,)))


def _adjoin(one: Piece, other: Piece) -> str:
    return f"Does {one.label} share a wall with {other.label}?"
