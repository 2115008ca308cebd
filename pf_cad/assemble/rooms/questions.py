"""For each doubtful room, the one thing to ask the surveyor that would settle most.

This is query by committee: the best question is the one on which the likely candidates disagree.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.confidence import QUESTION_TEMPERATURE
from pf_cad.assemble.common.problem import Candidate
from pf_cad.assemble.common.result import Review
from pf_cad.assemble.rooms.config import REVIEW
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry.packed import WINDOW
from pf_cad.hints.ids import id_of
from pf_cad.model import Answer, Constraint, Piece, Question, Span


class _Neighbours(NamedTuple):
    """Who is next to whom, according to one candidate."""

    doors: dict[int, Constraint]  # where each opening that is not a window leads
    touching: set[tuple[int, int]]  # the pairs of pieces that share a wall


class _RatedQuestion(NamedTuple):
    worth: float
    question: Question
    confirming: tuple[bool, ...] = ()  # which candidates answer it as the chosen one does
    witnesses: tuple[int, ...] = ()  # for each answer, the first candidate that gives it


def questions(
    scorer: Scorer, model: Review, chosen: int, doubted: np.ndarray
) -> tuple[Question, ...]:
    """A question for each doubted body of the chosen candidate, best first. Rooms may share one."""
    if not doubted.any():
        return ()
    puzzle = scorer.puzzle
    numbers = list(dict.fromkeys([chosen, *range(len(model.candidates))]))
    numbers = numbers[: REVIEW.question_candidates]
    chances = np.exp(model.scores[numbers] / QUESTION_TEMPERATURE)
    doors = np.flatnonzero(puzzle.bodies.opening_kind != WINDOW).tolist()
    spans = {door: _door_span(scorer, door) for door in doors}
    readings = [_neighbours(scorer, model.candidates[number], spans) for number in numbers]
    rated = [*_on_doors(scorer, readings, chances, spans), *_on_walls(scorer, readings, chances)]
    rated = [each for each in rated if each.worth > REVIEW.min_question_worth]
    rated.sort(key=lambda each: -each.worth)
    agreed = model.agreement(chosen)[numbers]
    asked = defaultdict[_RatedQuestion, list[str]](list)
    for number in np.flatnonzero(doubted[puzzle.piece_bodies]).tolist():
        room, stays = puzzle.survey.pieces[number].id, agreed[:, puzzle.piece_bodies[number]]
        suitable = [each for each in asked if _settles(each, stays, chances)]
        suitable += [each for each in rated if room in each.question.pieces]
        if not suitable:
            last_resort = _to_confirm(scorer, model.candidates[chosen], readings[0], number)
            suitable = sorted(last_resort, key=lambda each: -each.worth)
        if suitable:
            asked[suitable[0]].append(room)
    ranked = sorted(asked, key=lambda each: -each.worth)

    def finished(rated: _RatedQuestion) -> Question:
        answers = list(rated.question.answers)
        for n, witness in enumerate(rated.witnesses):
            moves = model.moves(chosen, numbers[witness], rated.question.pieces)
            answers[n] = replace(answers[n], moves=moves)
        return replace(rated.question, pieces=tuple(asked[rated]), answers=tuple(answers))

    return tuple(map(finished, ranked))


def _settles(rated: _RatedQuestion, stays: np.ndarray, chances: np.ndarray) -> bool:
    """Whether confirming the plan's answer would end the doubt about a room."""
    if not rated.confirming:
        return False
    left = chances * rated.confirming
    return bool(
        left @ ~stays / left.sum() < REVIEW.settled_share * chances @ ~stays / chances.sum()
    )


def _door_span(scorer: Scorer, door: int) -> Span:
    puzzle, owners = scorer.puzzle, scorer.puzzle.shapes.opening_pieces
    opening = puzzle.openings[door]
    index = int(opening - np.searchsorted(owners, owners[opening]))
    piece = puzzle.survey.pieces[owners[opening]]
    return Span(piece.id, piece.openings[index].start, piece.openings[index].end, index)


def _neighbours(scorer: Scorer, candidate: Candidate, spans: dict[int, Span]) -> _Neighbours:
    contacts = scorer.contacts(candidate.layout)
    owners = scorer.puzzle.wall_pieces
    pieces, doors = scorer.puzzle.survey.pieces, {}
    blocked = dict(ends_of(with_terms(contacts, Term.BLOCKED_JAMB)).tolist())
    for door, own in spans.items():
        if (mate := candidate.mates[door]) != door:
            other = spans.get(mate) or _door_span(scorer, mate)
            doors[door] = Constraint("join", (own.piece, other.piece), (own, other))
        elif door in blocked:
            doors[door] = Constraint("next to", (own.piece, pieces[owners[blocked[door]]].id))
        else:
            doors[door] = Constraint("outside", (own.piece,), (own,))
    touches = with_terms(contacts, Term.TOUCH)
    touches = touches[touches["value"] > REVIEW.question_wall]
    pairs = np.sort(owners[ends_of(touches)], 1).tolist()
    return _Neighbours(doors, {(one, other) for one, other in pairs})


def _rated(question: Question, hints: list[Constraint], chances: np.ndarray) -> _RatedQuestion:
    """The question with the candidates' answers. Its worth is their Gini impurity."""
    totals = defaultdict[Constraint, float](float)
    for hint, chance in zip(hints, (chances / chances.sum()).tolist(), strict=True):
        totals[hint] += chance
    order = sorted(totals, key=lambda hint: (hint != hints[0], -totals[hint]))
    order = order[: REVIEW.max_answers]
    rooms = tuple(sorted({room for hint in order for room in hint.pieces}))
    answers = tuple(Answer(hint, totals[hint]) for hint in order)
    worth = 1 - sum(total**2 for total in totals.values())
    if not question.door:
        worth *= REVIEW.wall_question_worth
    confirming = tuple(hint == hints[0] for hint in hints)
    return _RatedQuestion(
        worth,
        replace(question, pieces=rooms, answers=answers),
        confirming,
        tuple(map(hints.index, order)),
    )


def _on_doors(
    scorer: Scorer, readings: list[_Neighbours], chances: np.ndarray, spans: dict[int, Span]
) -> Iterator[_RatedQuestion]:
    survey = scorer.puzzle.survey
    for door, span in spans.items():
        if all(each.doors[door] == readings[0].doors[door] for each in readings):
            continue
        name = survey.piece(span.piece).name
        text = f"Where does door {id_of(span, survey)}{f' of {name}' if name else ''} lead?"
        yield _rated(Question((), text, (), span), [r.doors[door] for r in readings], chances)


def _on_walls(
    scorer: Scorer, readings: list[_Neighbours], chances: np.ndarray
) -> Iterator[_RatedQuestion]:
    touching = [reading.touching for reading in readings]
    for pair in sorted(set.union(*touching) - set.intersection(*touching)):
        one, other = (scorer.puzzle.survey.pieces[number] for number in pair)
        rooms = one.id, other.id
        hints = [Constraint("next to" if pair in t else "not next to", rooms) for t in touching]
        yield _rated(Question((), _shared_wall_question(one, other), ()), hints, chances)


def _to_confirm(
    scorer: Scorer, chosen: Candidate, reading: _Neighbours, piece: int
) -> Iterator[_RatedQuestion]:
    """Questions about a room that has no rival place in sight.

    They ask whether it has a neighbour that no door vouches for, or else how far away that lies.
    """
    pieces, constraints = scorer.puzzle.survey.pieces, scorer.constraints
    least = REVIEW.min_question_worth
    contacts = scorer.contacts(chosen.layout)
    labels = scorer.door_components(chosen.mates)[scorer.puzzle.piece_bodies]
    one_sided = [set(hint.pieces) for hint in reading.doors.values() if hint.kind == "next to"]
    for pair in sorted(pair for pair in reading.touching if piece in pair):
        walls = constraints.shared_walls(contacts, chosen.layout.thickness, list(pair))
        one, other = pieces[pair[0]], pieces[pair[1]]
        hint = Constraint("next to", (one.id, other.id))
        if not len(walls) or any(set(pair) == set(p) for p, _ in constraints.neighbours):
            continue
        has_door, apart = set(hint.pieces) in one_sided, labels[pair[0]] != labels[pair[1]]
        worth = least * (2 * has_door + apart + np.tanh(walls["amount"].sum() / 10)) / 4
        if has_door or apart:
            answers = (
                Answer(hint, 1 - least),
                Answer(replace(hint, kind="not next to"), least),
            )
            yield _RatedQuestion(
                worth, Question(hint.pieces, _shared_wall_question(one, other), answers)
            )
        else:
            length = max(round(float(walls[0]["value"]) + chosen.layout.thickness, 2), 0.0)
            answer = Answer(replace(hint, kind="thickness", length=length), 1.0)
            text = f"How thick is the wall between {one.label} and {other.label}?"
            yield _RatedQuestion(worth, Question(hint.pieces, text, (answer,)))


def _shared_wall_question(one: Piece, other: Piece) -> str:
    return f"Does {one.label} share a wall with {other.label}?"
