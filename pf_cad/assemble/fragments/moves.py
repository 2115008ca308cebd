"""The beam's kernels, which add a fragment to a partial layout by one match and any that close.

A state is a partial layout. A move starts from one match with a placed piece, its host. Further
matches with other neighbours then close loops, and the pose is fitted to all of them together.
"""

import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import BufferFullError, inlined, kernel
from pf_cad.assemble.fragments.config import BEAM, CONTOURS, MATCHING, BeamWeights
from pf_cad.assemble.fragments.distance_fields import DistanceFields, cell_at
from pf_cad.assemble.fragments.matching import DirectedMatches
from pf_cad.assemble.fragments.problem import Contours

EMPTY = -1e9  # the score of a slot that holds no move
UNSEARCHED, SKIPPED = -1, -2  # pairs of pieces, for `find_loop_closures`
HALF_CELL = CONTOURS.field_cell / 2 * (1 + 1j)


class SearchContext(NamedTuple):
    """All that the kernels of one beam share."""

    contours: Contours
    fields: DistanceFields
    matches: DirectedMatches
    weights: BeamWeights
    new_seams: np.ndarray  # (pieces,) scratch for the matches of the move that is being tried


class States(NamedTuple):
    """The partial layouts of one step."""

    turns: np.ndarray  # (states, pieces)
    shifts: np.ndarray
    placed: np.ndarray
    taken: np.ndarray  # as bits, the arcs of each contour that are in a seam
    seams: np.ndarray  # (states, pairs of pieces) directed matches; the first `seam_counts` hold
    seam_counts: np.ndarray  # (states,)
    scores: np.ndarray
    keys: np.ndarray  # a Zobrist hash of the seams

    @classmethod
    def empty(cls, count: int, pieces: int) -> "States":
        """So many states, in which nothing is placed."""
        grids = [np.zeros((count, pieces), kind) for kind in (complex, complex, bool, np.int64)]
        seams = np.empty((count, math.comb(pieces, 2)), int)
        totals = [np.zeros(count, kind) for kind in (int, float, np.int64)]
        return cls._make([*grids, seams, *totals])


class Moves(NamedTuple):
    """Each state's best few moves. The arrays are (states, slots)."""

    scores: np.ndarray  # of the state that would result, or EMPTY
    priorities: np.ndarray  # by which the moves are chosen
    matches: np.ndarray  # the directed match that each starts from

    @classmethod
    def empty(cls, states: int) -> "Moves":
        """Slots for so many states."""
        return cls(*(np.zeros((states, BEAM.moves_per_state), t) for t in (float, float, int)))


class _Moments(NamedTuple):
    """The sums that a rigid least-squares fit (Procrustes) of points to their targets needs."""

    number: float
    source: complex
    target: complex
    product: complex
    squares: float


class _Trial(NamedTuple):
    """The outcome of trying a move."""

    gain: float
    turn: complex
    shift: complex
    seam_count: int  # how many of the context's `new_seams` it makes


@inlined
def _square(z: complex) -> float:
    return z.real**2 + z.imag**2


@inlined
def _no_moments() -> _Moments:
    return _Moments(0.0, 0j, 0j, 0j, 0.0)


@inlined
def _with_match(
    moments: _Moments, matches: DirectedMatches, match: int, states: States, state: int
) -> _Moments:
    """The moments with the two anchors of a match, whose host is placed in a state."""
    host = matches.host[match]
    turn, shift = states.turns[state, host], states.shifts[state, host]
    a, b = matches.guest_anchors[match, 0], matches.guest_anchors[match, 1]
    c = matches.host_anchors[match, 0] * turn + shift
    d = matches.host_anchors[match, 1] * turn + shift
    return _Moments(
        moments.number + 2,
        moments.source + a + b,
        moments.target + c + d,
        moments.product + a.conjugate() * c + b.conjugate() * d,
        moments.squares + _square(a) + _square(b) + _square(c) + _square(d),
    )


@inlined
def _rigid_fit(moments: _Moments) -> tuple[complex, complex, float]:
    """The best turn and shift, and the sum of the squared residuals that are left."""
    share = 1 / moments.number
    product = moments.product - moments.source.conjugate() * moments.target * share
    size = _square(product) ** 0.5 + 1e-15
    turn = product * (1 / size)
    left = moments.squares - (_square(moments.source) + _square(moments.target)) * share - 2 * size
    return turn, (moments.target - moments.source * turn) * share, left


@inlined
def _squared_length(matches: DirectedMatches, match: int) -> float:
    return _square(matches.host_anchors[match, 1] - matches.host_anchors[match, 0])


@inlined
def _anchor_residual(
    matches: DirectedMatches, match: int, turn: complex, shift: complex, limit: float
) -> float:
    """The squared residual of a match's anchors, given the guest's pose in the host's frame.

    It is infinite if it is past the limit, or if the two sides of the seam are far from parallel.
    """
    start = matches.guest_anchors[match, 0] * turn + shift - matches.host_anchors[match, 0]
    if _square(start) > limit:
        return np.inf
    end = matches.guest_anchors[match, 1] * turn + shift - matches.host_anchors[match, 1]
    residual = _square(start) + _square(end)
    if residual > limit or _square(end - start) > _squared_length(matches, match):
        return np.inf
    return residual


@inlined
def _closure_gain(context: SearchContext, match: int, residual: float) -> float:
    """What a match gains by closing a loop, if it adds so much to the squared residuals."""
    weights = context.weights
    return (
        context.matches.odds[match]
        + weights.loop_bonus
        + weights.length_bonus * _squared_length(context.matches, match) ** 0.5
        - weights.residual_penalty * math.log(max(residual, 0.0) + weights.residual_floor)
    )


@inlined
def _penetration(
    context: SearchContext, piece: int, other: int, turn: complex, shift: complex
) -> float:
    """The squared depths of one piece's probes in another, given its pose in the other's frame."""
    contours, fields, total = context.contours, context.fields, 0.0
    tolerance = context.weights.overlap_tolerance
    for probe in range(contours.first_probe[piece], contours.first_probe[piece + 1]):
        cell = cell_at(fields, other, contours.probes[probe] * turn + shift + HALF_CELL)
        if cell >= 0 and fields.distances[cell] < -tolerance:
            total += (fields.distances[cell] + tolerance) ** 2
    return total


@inlined
def _try_move(
    context: SearchContext, states: States, state: int, match: int, least: float
) -> _Trial:
    """Place a match's guest, and close what loops it can. A gain under `least` is not exact."""
    matches, radius, size = context.matches, context.contours.radius, len(context.new_seams)
    turns, shifts, piece = states.turns, states.shifts, matches.guest[match]
    moments = _with_match(_no_moments(), matches, match, states, state)
    turn, shift, residual = _rigid_fit(moments)
    length = _squared_length(matches, match) ** 0.5
    gain = matches.odds[match] + context.weights.length_bonus * length
    context.new_seams[0], taken, count = match, matches.guest_arc[match], 1
    for other in range(size):
        reach = radius[other] + radius[piece] + BEAM.neighbour_reach
        if other == matches.host[match] or not states.placed[state, other]:
            continue
        if _square(shifts[state, other] - shift) > reach**2:
            continue
        back = turns[state, other].conjugate()
        seen_turn, seen_shift = turn * back, (shift - shifts[state, other]) * back
        best, chosen, pair = 0.0, -1, other * size + piece
        for closure in range(matches.first[pair], matches.first[pair + 1]):
            if matches.host_arc[closure] & states.taken[state, other]:
                continue
            if matches.guest_arc[closure] & taken:
                continue
            limit = context.weights.max_residual
            if _anchor_residual(matches, closure, seen_turn, seen_shift, limit) == np.inf:
                continue
            refitted = _rigid_fit(_with_match(moments, matches, closure, states, state))[2]
            worth = _closure_gain(context, closure, refitted - residual - matches.slack[closure])
            if worth > best:
                best, chosen = worth, closure
        if chosen >= 0:
            moments = _with_match(moments, matches, chosen, states, state)
            turn, shift, residual = _rigid_fit(moments)
            gain += -MATCHING.hint_worth if matches.forbidden[other, piece] else best
            context.new_seams[count] = chosen
            taken, count = taken | matches.guest_arc[chosen], count + 1
    for other in range(size):
        if gain <= least:
            break
        apart = shift - shifts[state, other]
        if states.placed[state, other] and _square(apart) < (radius[other] + radius[piece]) ** 2:
            back, forth = turns[state, other].conjugate(), turn.conjugate()
            depth = _penetration(context, piece, other, turn * back, apart * back)
            depth += _penetration(
                context, other, piece, forth * turns[state, other], -apart * forth
            )
            gain -= context.weights.overlap_penalty * depth
    return _Trial(gain, turn, shift, count)


@kernel
def offer_moves(context: SearchContext, states: States, count: int, moves: Moves) -> int:
    """Fill the slots of the first `count` states with their best moves. Returns the tries."""
    matches, slots = context.matches, moves.scores.shape[1]
    work, leader = 0, EMPTY
    for state in range(count):
        scores, worst = moves.scores[state], 0
        for slot in range(slots):
            scores[slot] = EMPTY
        for host in range(states.placed.shape[1]):
            tries = context.weights.offers_per_piece if states.placed[state, host] else 0
            for offer in range(matches.first_offer[host], matches.first_offer[host + 1]):
                if not tries:
                    break
                match = matches.offers[offer]
                if states.placed[state, matches.guest[match]]:
                    continue
                if matches.host_arc[match] & states.taken[state, host]:
                    continue
                tries, work = tries - 1, work + 1
                floor = max(scores[worst], leader - BEAM.prune_margin)
                least = max(floor - states.scores[state], BEAM.worst_move)
                gain = _try_move(context, states, state, match, least).gain
                if gain > least:
                    scores[worst], moves.matches[state, worst] = states.scores[state] + gain, match
                    leader = max(leader, scores[worst])
                    for slot in range(slots):
                        if scores[slot] < scores[worst]:
                            worst = slot
        _set_priorities(context, moves, state)
    return work


@inlined
def _set_priorities(context: SearchContext, moves: Moves, state: int) -> None:
    """Favour a state's moves that exclude its best one, since the others can still follow that."""
    matches, scores, best = context.matches, moves.scores[state], 0
    for slot in range(len(scores)):
        if scores[slot] > scores[best]:
            best = slot
    for slot in range(len(scores)):
        moves.priorities[state, slot] = scores[slot]
        if scores[slot] == EMPTY:
            continue
        match, best_match = moves.matches[state, slot], moves.matches[state, best]
        same_host = matches.host[match] == matches.host[best_match]
        same_arc = same_host and matches.host_arc[match] & matches.host_arc[best_match] != 0
        if not same_arc and matches.guest[match] != matches.guest[best_match]:
            moves.priorities[state, slot] -= context.weights.diversity_penalty


@kernel
def apply_moves(
    context: SearchContext, states: States, moves: Moves, ranked: np.ndarray, children: States
) -> int:
    """Fill `children` from the `ranked` slots of `moves`, without repeats. Returns how many."""
    matches, child = context.matches, 0
    for flat_slot in ranked:
        state, slot = divmod(flat_slot, moves.scores.shape[1])
        if child == len(children.scores) or moves.scores[state, slot] == EMPTY:
            break
        trial = _try_move(context, states, state, moves.matches[state, slot], np.inf)
        seams, key = context.new_seams[: trial.seam_count], states.keys[state]
        for match in seams:
            key ^= matches.key[match]
        is_new = True
        for earlier in children.keys[:child]:
            is_new &= earlier != key
        if not is_new:
            continue
        _copy_state(states, state, children, child)
        piece = matches.guest[seams[0]]
        children.turns[child, piece], children.shifts[child, piece] = trial.turn, trial.shift
        children.placed[child, piece] = True
        children.scores[child], children.keys[child] = moves.scores[state, slot], key
        add_seams(matches, seams, children, child)
        child += 1
    return child


@kernel
def add_seams(matches: DirectedMatches, seams: np.ndarray, states: States, state: int) -> None:
    """Record these directed matches as seams of a state, and mark the arcs that they take."""
    for match in seams:
        if states.seam_counts[state] == states.seams.shape[1]:
            raise BufferFullError("a layout has more seams than pairs of pieces; report this")
        states.seams[state, states.seam_counts[state]] = match
        states.seam_counts[state] += 1
        states.taken[state, matches.host[match]] |= matches.host_arc[match]
        states.taken[state, matches.guest[match]] |= matches.guest_arc[match]


@inlined
def _copy_state(states: States, state: int, out: States, place: int) -> None:
    for piece in range(states.turns.shape[1]):
        out.turns[place, piece] = states.turns[state, piece]
        out.shifts[place, piece] = states.shifts[state, piece]
        out.placed[place, piece] = states.placed[state, piece]
        out.taken[place, piece] = states.taken[state, piece]
    out.seam_counts[place] = states.seam_counts[state]
    for seam in range(states.seam_counts[state]):
        out.seams[place, seam] = states.seams[state, seam]


@kernel
def relax(
    matches: DirectedMatches, states: States, count: int, pinned: np.ndarray, links: np.ndarray
) -> None:
    """Spread the misclosure of loops, by two Gauss-Seidel sweeps that refit each piece in turn.

    `links` is scratch for a list of each piece's seams: its head, and then two nodes for each seam.
    """
    size = len(pinned)
    for state in range(count):
        for piece in range(size):
            links[piece] = -1
        for node in range(2 * states.seam_counts[state]):
            piece = matches.guest[_seam_at(matches, states, state, node)]
            links[size + node], links[piece] = links[piece], node
        for step in range(2 * size):
            piece, moments = step % size, _no_moments()
            node = -1 if pinned[piece] else links[piece]
            while node >= 0:
                match = _seam_at(matches, states, state, node)
                moments = _with_match(moments, matches, match, states, state)
                node = links[size + node]
            if moments.number > 2:
                states.turns[state, piece], states.shifts[state, piece], _ = _rigid_fit(moments)


@inlined
def _seam_at(matches: DirectedMatches, states: States, state: int, node: int) -> int:
    """A state's seams, each first as it was made and then reversed."""
    match = states.seams[state, node // 2]
    return matches.reverse[match] if node % 2 else match


@kernel
def find_loop_closures(
    context: SearchContext, turns: np.ndarray, shifts: np.ndarray, found: np.ndarray
) -> None:
    """Set each UNSEARCHED `found[a, b]` to the pairing that best fits these poses, if any does."""
    matches, radius, size = context.matches, context.contours.radius, len(turns)
    limit = context.weights.max_residual / 2
    for piece in range(size):
        for other in range(piece + 1, size):
            apart, reach = shifts[other] - shifts[piece], radius[piece] + radius[other]
            is_far = _square(apart) > (reach + BEAM.neighbour_reach) ** 2
            if found[piece, other] != UNSEARCHED or is_far:
                continue
            back, best, pair = turns[piece].conjugate(), 0.0, piece * size + other
            for match in range(matches.first[pair], matches.first[pair + 1]):
                residual = _anchor_residual(
                    matches, match, turns[other] * back, apart * back, limit
                )
                if residual < limit:
                    worth = _closure_gain(context, match, (residual - matches.slack[match]) / 2)
                    if worth > best:
                        best, found[piece, other] = worth, matches.pairing[match]
