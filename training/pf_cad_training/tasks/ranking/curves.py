"""From contests to the heights of the score's curves."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from pf_cad.assemble.rooms.problem import Setting
from pf_cad.assemble.rooms.terms import (
    ALL_KNOTS,
    KNOTS,
    MODEL_TERMS,
    WHOLE_PLAN_TERMS,
    Term,
    knots_of,
)
from pf_cad.assemble.rooms.weights import SETTINGS, Curves
from pf_cad_training.tasks.ranking.lists import RankingList

STIFFNESS, SMOOTHNESS = 4.0, 1.5  # penalties on leaving the first guess, and on bends
FIRMNESS = 40.0  # the penalty on a curve that slopes the wrong way

# Curves whose sense is not in doubt. Rare values would otherwise be fitted to noise.
FALLING = (
    *(Term.OVERLAP, Term.MEETING, Term.BOX_SLACK, Term.ON_BOX),
    *(Term.SAME_SPAN, Term.SAME_SPAN_OUTDOOR),
    *(Term.IN_LINE, Term.IN_LINE_GLAZED, Term.IN_LINE_OUTDOOR, Term.IN_LINE_FAR),
    *(Term.DOOR_WIDTHS, Term.OPEN_PLAN_WIDTHS, Term.WINDOW_WIDTHS),
)
RISING = (*MODEL_TERMS, Term.DOOR_OUTLOOK, Term.WINDOW_OUTLOOK)
PEAKED_AT_ZERO = (Term.FACING, Term.FACING_ONCE, Term.NESTED, Term.DOOR_GAP, Term.OPEN_PLAN_GAP)

# Only enough for the first search to find near misses. Each is a height for a term's value.
FIRST_GUESS: dict[Term, Callable[[np.ndarray], np.ndarray | float]] = {
    Term.OVERLAP: lambda size: -12 * np.sqrt(size),
    Term.FACING: lambda excess: 0.5 * (abs(excess) < 0.1),
    Term.IN_LINE: lambda step: 1.0 * (step < 0.1),
    Term.MEETING: lambda offset: -8 * offset,
    Term.SAME_SPAN: lambda miss: 1 - 2 * miss,
    Term.BLOCKED_JAMB: lambda jamb: 8 * np.minimum(jamb, 0),
    Term.BLOCKED_WINDOW: lambda _: -3,
    Term.DOOR_WIDTHS: lambda difference: -7 * np.log1p((difference / 0.12) ** 2) / 4,
    Term.OPEN_PLAN_WIDTHS: lambda difference: -7 * np.log1p((difference / 0.12) ** 2) / 4,
    Term.WINDOW_WIDTHS: lambda difference: 1 - 4 * difference,
    Term.MIXED_KINDS: lambda _: -2,
    Term.LONE_DOOR: lambda _: -3,
    Term.LONE_OPEN_PLAN: lambda _: -4,
    Term.LONE_OUTDOOR_DOOR: lambda _: -4,
    Term.MODEL_PRIOR: lambda log_chance: 0.25 * log_chance,
    Term.MODEL_WALL: lambda log_odds: 0.1 * (log_odds + 3),
    Term.COMPONENT: lambda _: -4,
    Term.CUT_OFF: lambda _: -2,
}


def first_guess(with_model: bool) -> dict[Setting, Curves]:
    heights = np.zeros(len(ALL_KNOTS))
    for term, curve in FIRST_GUESS.items():
        if with_model or term not in MODEL_TERMS:
            heights[knots_of(term)] = curve(np.array(KNOTS[term], float))
    return dict.fromkeys(SETTINGS, Curves(heights, heights, heights))


def fit(contests: Sequence[RankingList], with_model: bool) -> dict[Setting, Curves]:
    """Each setting's curves start from those that suit all settings, and stray as data allow."""
    contests = [contest for contest in contests if contest.handicaps.any()]
    unused = () if with_model else MODEL_TERMS

    def for_beam(some: list[RankingList], guess: np.ndarray) -> np.ndarray:
        tables, handicaps = [c.shaken for c in some], [c.handicaps for c in some]
        return _fit_stage(tables, handicaps, (*unused, *WHOLE_PLAN_TERMS), guess)

    def for_final(some: list[RankingList], guess: np.ndarray) -> np.ndarray:
        return _fit_stage([c.adjusted for c in some], [c.handicaps for c in some], unused, guess)

    guess = first_guess(with_model)["home"].final
    beam = for_beam(contests, guess)
    final = for_final(contests, guess)
    curves = {}
    for setting in SETTINGS:
        own = [contest for contest in contests if contest.setting == setting]
        either = for_beam(own, beam)
        curves[setting] = Curves(
            for_beam([contest for contest in own if contest.doors_suffice], either),
            for_beam([contest for contest in own if not contest.doors_suffice], either),
            for_final(own, final),
        )
    return curves


def _wrong_ways() -> np.ndarray:
    """Rows that, applied to the heights, are positive where a curve goes against its sense."""
    knots = np.eye(len(ALL_KNOTS))
    rows = [knots[knots_of(Term.OVERLAP)][:1]]  # the least overlap earns nothing
    for term in (*FALLING, *RISING, *PEAKED_AT_ZERO):
        rises = np.diff(knots[knots_of(term)], axis=0)
        should_rise = np.array(KNOTS[term][1:]) <= 0 if term in PEAKED_AT_ZERO else term in RISING
        rows.append(rises * np.where(should_rise, -1, 1).reshape(-1, 1))
    return np.concatenate(rows)


def _fit_stage(
    tables: list[np.ndarray], handicaps: list[np.ndarray], unused: Sequence[Term], guess: np.ndarray
) -> np.ndarray:
    """Maximise the probability of the rightest candidates, under a softmax over each contest."""
    if not tables:
        return guess
    used, bends = np.ones(len(ALL_KNOTS)), []
    for term in Term:
        used[knots_of(term)] = term not in unused
        bends.append(np.diff(np.eye(len(used))[knots_of(term)], 2, axis=0))
    bend, wrong_ways = np.concatenate(bends), _wrong_ways() * used
    penalty = STIFFNESS * np.eye(len(used)) + SMOOTHNESS * bend.T @ bend
    features = np.concatenate([table.astype(float) - table[0] for table in tables]) * used
    handicap = np.concatenate(handicaps)
    sizes = [len(table) for table in tables]
    firsts, guess = np.cumsum(sizes) - sizes, guess * used

    def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals = np.logaddexp.reduceat(scores, firsts)
        return totals, np.exp(scores - np.repeat(totals, sizes))

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        scores = features @ (guess + change)
        everyone, chances = softmax(scores)
        winners, shares = softmax(scores + handicap)
        # A few truths are absurd, so the loss flattens for those that lose by a wide margin.
        surprise = everyone - winners
        slopes = np.repeat(1 / (1 + surprise / 6), sizes)
        wrong = np.maximum(wrong_ways @ (guess + change), 0)
        value = 6 * np.log1p(surprise / 6).sum() + change @ penalty @ change / 2
        gradient = ((chances - shares) * slopes) @ features + penalty @ change
        return value + FIRMNESS * wrong @ wrong / 2, gradient + FIRMNESS * wrong @ wrong_ways

    # Features differ in size by orders of magnitude; whitening them makes this converge quickly.
    spread = features.T @ features / len(features) * len(tables) / 50 + penalty
    whiten = np.linalg.inv(np.linalg.cholesky(spread)).T

    def whitened_loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(whiten @ point)
        return value, gradient @ whiten

    result = minimize(
        whitened_loss, 0 * guess, jac=True, method="L-BFGS-B", options={"maxiter": 300}
    )
    return (guess + whiten @ result.x) * used
