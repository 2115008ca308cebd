"""Kernels that add one fragment to a partial layout: by one match, and any more that then close."""

import math
from typing import NamedTuple

import numpy as np

from pf_cad.assemble.common.jit import inlined, kernel
from pf_cad.assemble.fragments.distance_fields import DistanceFields, cell_at
from pf_cad.assemble.fragments.matching import HINT_WORTH, Ways
from pf_cad.assemble.fragments.problem import Contours

NEVER = -1e9
OUTRUN = 24.0  # log-odds behind the best move of a step, past which a move is dropped
SEAMS_A_PIECE = 4  # room for them; a plane layout has under 3


class BeamWeights(NamedTuple):
    """How a beam weighs what its matches' odds do not cover."""

    closing: float  # log-odds for a further seam that closes with a squared miss of 1
    sharpness: float  # more for each e-fold less
    floor: float  # the squared miss below which nothing is gained
    reach: float  # squared misses of the two anchors, past which a seam is not tried
    overlap: float  # for a probe's squared depth
    forgiven: float  # depth
    snugness: float  # for each grain of a seam's length
    detour: float  # for a move that could as well follow the best one, so adds no variety
    tries: int  # offers of each placed piece


class States(NamedTuple):
    turns: np.ndarray  # (states, pieces)
    shifts: np.ndarray
    placed: np.ndarray
    taken: np.ndarray  # the arcs of each rim that are in a seam
    seams: np.ndarray  # (states, most seams, 2) the piece and its way
    seam_count: np.ndarray
    score: np.ndarray
    key: np.ndarray

    @classmethod
    def empty(cls, count: int, pieces: int) -> "States":
        grids = [np.zeros((count, pieces), kind) for kind in (complex, complex, bool, np.int64)]
        seams = np.zeros((count, SEAMS_A_PIECE * pieces, 2), int)
        return cls._make(
            [*grids, seams, *(np.zeros(count, kind) for kind in (int, float, np.int64))]
        )


class Moves(NamedTuple):
    """A few slots for each state."""

    score: np.ndarray  # (states, slots) of the state that would result
    rank: np.ndarray  # by which the moves are chosen
    host: np.ndarray
    way: np.ndarray


class Sums(NamedTuple):
    """All that a rigid fit of some points to their targets needs."""

    number: float
    source: complex
    target: complex
    product: complex
    squares: float


@inlined
def _square(z: complex) -> float:
    return z.real**2 + z.imag**2


@inlined
def _adding(sums: Sums, ways: Ways, way: int, turn: complex, shift: complex) -> Sums:
    """With the two anchors of a way from a host that has this pose."""
    a, b = ways.there[way, 0], ways.there[way, 1]
    c, d = ways.here[way, 0] * turn + shift, ways.here[way, 1] * turn + shift
    return Sums(
        sums.number + 2,
        sums.source + a + b,
        sums.target + c + d,
        sums.product + a.conjugate() * c + b.conjugate() * d,
        sums.squares + _square(a) + _square(b) + _square(c) + _square(d),
    )


@inlined
def _fit(sums: Sums) -> tuple[complex, complex, float]:
    """The turn, the shift, and the squared misses that are left."""
    share = 1 / sums.number
    product = sums.product - sums.source.conjugate() * sums.target * share
    size = _square(product) ** 0.5 + 1e-15
    turn = product * (1 / size)
    left = sums.squares - (_square(sums.source) + _square(sums.target)) * share - 2 * size
    return turn, (sums.target - sums.source * turn) * share, left


@inlined
def closing_worth(taste: BeamWeights, odds: float, span: float, miss: float) -> float:
    """`span` is the seam's length, and `miss` what it adds to the misses; both are squared."""
    return (
        odds
        + taste.closing
        + taste.snugness * span**0.5
        - taste.sharpness * math.log(max(miss, 0.0) + taste.floor)
    )


@inlined
def _sunk(
    contours: Contours,
    fields: DistanceFields,
    taste: BeamWeights,
    piece: int,
    other: int,
    turn: complex,
    shift: complex,
) -> float:
    """How deep one piece's probes lie in another, given its pose in the other's frame."""
    total = 0.0
    for probe in range(contours.first_probe[piece], contours.first_probe[piece + 1]):
        cell = cell_at(fields, other, contours.probes[probe] * turn + shift + (0.025 + 0.025j))
        if cell >= 0 and fields.distances[cell] < -taste.forgiven:
            total += (fields.distances[cell] + taste.forgiven) ** 2
    return total


@inlined
def _try(
    contours: Contours,
    fields: DistanceFields,
    ways: Ways,
    taste: BeamWeights,
    states: States,
    state: int,
    host: int,
    way: int,
    least: float,
    seams: np.ndarray,
) -> tuple[float, complex, complex, int]:
    """The gain, unless it is under `least`; the pose; and how many `seams` were written."""
    piece = ways.other[way]
    size = len(contours.area)
    turns = states.turns
    shifts = states.shifts
    sums = _adding(Sums(0.0, 0j, 0j, 0j, 0.0), ways, way, turns[state, host], shifts[state, host])
    turn, shift, left = _fit(sums)
    gain = ways.odds[way] + taste.snugness * _square(ways.here[way, 1] - ways.here[way, 0]) ** 0.5
    taken, count = ways.its_arc[way], 1
    seams[0, 0], seams[0, 1] = host, way
    for other in range(size):
        reach = contours.radius[other] + contours.radius[piece] + 0.5
        if other == host or not states.placed[state, other]:
            continue
        if _square(shifts[state, other] - shift) > reach**2:
            continue
        back = turns[state, other].conjugate()
        seen_turn = turn * back
        seen_shift = (shift - shifts[state, other]) * back
        best = 0.0
        chosen = -1
        for closer in range(ways.first[other * size + piece], ways.first[other * size + piece + 1]):
            if ways.own_arc[closer] & states.taken[state, other] or ways.its_arc[closer] & taken:
                continue
            start = ways.there[closer, 0] * seen_turn + seen_shift - ways.here[closer, 0]
            if _square(start) > taste.reach:
                continue
            end = ways.there[closer, 1] * seen_turn + seen_shift - ways.here[closer, 1]
            span = _square(ways.here[closer, 1] - ways.here[closer, 0])
            if _square(start) + _square(end) > taste.reach or _square(end - start) > span:
                continue
            more = _adding(sums, ways, closer, turns[state, other], shifts[state, other])
            worth = closing_worth(
                taste, ways.odds[closer], span, _fit(more)[2] - left - ways.slack[closer]
            )
            if worth > best:
                best, chosen = worth, closer
        if chosen >= 0:
            sums = _adding(sums, ways, chosen, turns[state, other], shifts[state, other])
            turn, shift, left = _fit(sums)
            gain += -HINT_WORTH if ways.shunned[other, piece] else best
            seams[count, 0], seams[count, 1] = other, chosen
            taken, count = taken | ways.its_arc[chosen], count + 1
    for other in range(size):
        if gain <= least:
            break
        apart = shift - shifts[state, other]
        if (
            states.placed[state, other]
            and _square(apart) < (contours.radius[other] + contours.radius[piece]) ** 2
        ):
            back = turns[state, other].conjugate()
            sunk = _sunk(contours, fields, taste, piece, other, turn * back, apart * back)
            forth = turn.conjugate()
            sunk += _sunk(
                contours, fields, taste, other, piece, forth * turns[state, other], -apart * forth
            )
            gain -= taste.overlap * sunk
    return gain, turn, shift, count


@kernel
def offer_moves(
    contours: Contours,
    fields: DistanceFields,
    ways: Ways,
    taste: BeamWeights,
    states: States,
    count: int,
    least: float,
    moves: Moves,
    seams: np.ndarray,
) -> int:
    """Fills each state's slots with its best moves that gain over `least`. Returns the work."""
    work, slots, leader = 0, moves.score.shape[1], NEVER
    for state in range(count):
        for slot in range(slots):
            moves.score[state, slot] = NEVER
        worst = 0
        for host in range(len(contours.area)):
            tries = taste.tries if states.placed[state, host] else 0
            for offer in range(ways.first_offer[host], ways.first_offer[host + 1]):
                if not tries:
                    break
                way = ways.offers[offer]
                if (
                    states.placed[state, ways.other[way]]
                    or ways.own_arc[way] & states.taken[state, host]
                ):
                    continue
                tries, work = tries - 1, work + 1
                bar = max(
                    max(moves.score[state, worst], leader - OUTRUN) - states.score[state], least
                )
                gain = _try(contours, fields, ways, taste, states, state, host, way, bar, seams)[0]
                if gain > bar:
                    moves.score[state, worst] = states.score[state] + gain
                    leader = max(leader, moves.score[state, worst])
                    moves.host[state, worst], moves.way[state, worst] = host, way
                    for slot in range(slots):
                        if moves.score[state, slot] < moves.score[state, worst]:
                            worst = slot
        _rank(ways, taste, moves, state)
    return work


@inlined
def _rank(ways: Ways, taste: BeamWeights, moves: Moves, state: int) -> None:
    best = 0
    for slot in range(moves.score.shape[1]):
        if moves.score[state, slot] > moves.score[state, best]:
            best = slot
    for slot in range(moves.score.shape[1]):
        way, best_way = moves.way[state, slot], moves.way[state, best]
        clashes = moves.score[state, slot] == NEVER or ways.other[way] == ways.other[best_way]
        if not clashes and moves.host[state, slot] == moves.host[state, best]:
            clashes = ways.own_arc[way] & ways.own_arc[best_way] != 0
        moves.rank[state, slot] = moves.score[state, slot] - (0 if clashes else taste.detour)


@kernel
def make_moves(
    contours: Contours,
    fields: DistanceFields,
    ways: Ways,
    taste: BeamWeights,
    states: States,
    moves: Moves,
    order: np.ndarray,
    out: States,
    seams: np.ndarray,
) -> int:
    """Fills `out` with the distinct results of the moves in this order. Returns how many."""
    made, slots = 0, moves.score.shape[1]
    for move in order:
        state, slot = move // slots, move % slots
        if made == len(out.score) or moves.score[state, slot] == NEVER:
            break
        host, way = moves.host[state, slot], moves.way[state, slot]
        _, turn, shift, count = _try(
            contours, fields, ways, taste, states, state, host, way, np.inf, seams
        )
        key, piece, before = states.key[state], ways.other[way], states.seam_count[state]
        for seam in range(count):
            key ^= ways.key[seams[seam, 1]]
        is_new = before + count <= out.seams.shape[1]
        for earlier in range(made):
            is_new &= out.key[earlier] != key
        if not is_new:
            continue
        _copy(states, state, out, made)
        out.turns[made, piece], out.shifts[made, piece], out.placed[made, piece] = turn, shift, True
        out.score[made] = moves.score[state, slot]
        out.key[made] = key
        out.seam_count[made] = before + count
        for seam in range(count):
            out.seams[made, before + seam, 0] = seams[seam, 0]
            out.seams[made, before + seam, 1] = seams[seam, 1]
            out.taken[made, seams[seam, 0]] |= ways.own_arc[seams[seam, 1]]
            out.taken[made, piece] |= ways.its_arc[seams[seam, 1]]
        made += 1
    return made


@inlined
def _copy(states: States, state: int, out: States, place: int) -> None:
    for piece in range(states.turns.shape[1]):
        out.turns[place, piece] = states.turns[state, piece]
        out.shifts[place, piece] = states.shifts[state, piece]
        out.placed[place, piece] = states.placed[state, piece]
        out.taken[place, piece] = states.taken[state, piece]
    for seam in range(states.seam_count[state]):
        out.seams[place, seam, 0] = states.seams[state, seam, 0]
        out.seams[place, seam, 1] = states.seams[state, seam, 1]


@kernel
def relax(ways: Ways, states: States, count: int, fixed: np.ndarray) -> None:
    """Shares the misses of closed loops out, by refitting each piece to its neighbours in turn."""
    size = len(fixed)
    for state in range(count):
        for step in range(2 * size):
            piece, sums = step % size, Sums(0.0, 0j, 0j, 0j, 0.0)
            if fixed[piece] or not states.placed[state, piece]:
                continue
            for seam in range(states.seam_count[state]):
                host, way = states.seams[state, seam, 0], states.seams[state, seam, 1]
                if host == piece:
                    host, way = ways.other[way], ways.reverse[way]
                if ways.other[way] == piece:
                    sums = _adding(
                        sums, ways, way, states.turns[state, host], states.shifts[state, host]
                    )
            if sums.number > 2:
                states.turns[state, piece], states.shifts[state, piece], _ = _fit(sums)


@kernel
def find_closers(
    contours: Contours,
    ways: Ways,
    taste: BeamWeights,
    turns: np.ndarray,
    shifts: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out[a, b]` comes in as -1 for the pairs to look at, and leaves as the match that closes."""
    size = len(turns)
    for piece in range(size):
        for other in range(piece + 1, size):
            apart, best = shifts[other] - shifts[piece], 0.0
            if (
                out[piece, other] != -1
                or _square(apart) > (contours.radius[piece] + contours.radius[other] + 0.5) ** 2
            ):
                continue
            turn, shift = turns[other] * turns[piece].conjugate(), apart * turns[piece].conjugate()
            for way in range(
                ways.first[piece * size + other], ways.first[piece * size + other + 1]
            ):
                start = ways.there[way, 0] * turn + shift - ways.here[way, 0]
                end = ways.there[way, 1] * turn + shift - ways.here[way, 1]
                miss = _square(start) + _square(end)
                span = _square(ways.here[way, 1] - ways.here[way, 0])
                if miss < taste.reach / 2 and _square(end - start) < span:
                    worth = closing_worth(taste, ways.odds[way], span, (miss - ways.slack[way]) / 2)
                    if worth > best:
                        best, out[piece, other] = worth, ways.row[way]
