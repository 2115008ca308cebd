"""Fitting the curves of the rooms' score to ranking lists.

The score is an additive model, with a piecewise linear curve for each term, so it is linear in the
heights of the knots. They are fitted by L-BFGS, under a listwise softmax loss.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize

from pf_cad.assemble.rooms.problem import Setting
from pf_cad.assemble.rooms.terms import (
    ALL_KNOTS,
    CLUE_TERMS,
    KNOTS,
    MODEL_TERMS,
    WHOLE_PLAN_TERMS,
    Term,
    knots_of,
)
from pf_cad.assemble.rooms.weights import SETTINGS, Curves
from pf_cad_training.tasks.ranking.room_examples import RankingList

RIDGE_PENALTY = 4.0  # on leaving the guess
CURVATURE_PENALTY = 1.5  # on second differences
MONOTONICITY_PENALTY = 40.0  # on a curve that slopes the wrong way
# A few truths are absurd, so beyond about this the loss of a list grows only as its logarithm.
ROBUST_SCALE = 6
MOST_ITERATIONS, LEAST_GAIN = 300, 1e-6  # the gain is a share of the loss

# Curves whose direction is not in doubt. Rare values would otherwise be fitted to noise.
FALLING = (
    *(Term.OVERLAP, Term.MEETING, Term.BOX_SLACK, Term.ON_BOX),
    *(Term.SAME_SPAN, Term.SAME_SPAN_OUTDOOR, Term.SAME_WALL, Term.SAME_DOOR),
    Term.OVERLAP_OF_CAPTURES,
    *(Term.IN_LINE, Term.IN_LINE_GLAZED, Term.IN_LINE_OUTDOOR, Term.IN_LINE_FAR),
    *(Term.DOOR_WIDTHS, Term.OPEN_PLAN_WIDTHS, Term.WINDOW_WIDTHS),
)
RISING = (*MODEL_TERMS, Term.DOOR_CLEARANCE, Term.WINDOW_CLEARANCE)
PEAKED_AT_ZERO = (Term.FACING, Term.FACING_ONCE, Term.NESTED, Term.DOOR_GAP, Term.OPEN_PLAN_GAP)

OVERLAPS = (Term.OVERLAP, Term.OVERLAP_OF_CAPTURES)

# Rough curves, which the fit is drawn towards. Each gives a height for a term's value.
FIRST_GUESS: dict[Term, Callable[[np.ndarray], np.ndarray | float]] = {
    Term.OVERLAP: lambda size: -12 * np.sqrt(size),
    Term.OVERLAP_OF_CAPTURES: lambda size: -8 * np.sqrt(size),
    Term.SAME_WALL: lambda step: 1 - 4 * step,
    Term.CROSSED_WALL: lambda _: -5,
    Term.EXPOSED_GUESS: lambda _: -1,
    Term.FACING_UNMEASURED: lambda guesses: 0.5 * guesses,
    Term.SAME_DOOR: lambda offset: 4 - 6 * offset,
    Term.MODEL_THROUGH: lambda log_odds: 0.3 * log_odds,
    **dict.fromkeys(CLUE_TERMS, lambda _: 1),
    Term.FACING: lambda excess: 0.5 * (abs(excess) < 0.1),
    Term.IN_LINE: lambda step: 1.0 * (step < 0.1),
    Term.MEETING: lambda offset: -8 * offset,
    Term.SAME_SPAN: lambda error: 1 - 2 * error,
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


def fit_curves(lists: Sequence[RankingList], with_model: bool) -> dict[Setting, Curves]:
    """The curves of each setting, with or without the terms of the diffusion model.

    They are shrunk towards curves that suit all settings, and stray from those as the data allow.
    """
    lists = [each for each in lists if each.relevance.any()]
    unused = () if with_model else MODEL_TERMS

    def for_beam(some: list[RankingList], guess: np.ndarray) -> np.ndarray:
        tables, relevance = [each.beam_features for each in some], [each.relevance for each in some]
        return _fit_heights(tables, relevance, (*unused, *WHOLE_PLAN_TERMS), guess)

    def for_final(some: list[RankingList], guess: np.ndarray) -> np.ndarray:
        tables = [each.final_features for each in some]
        return _fit_heights(tables, [each.relevance for each in some], unused, guess)

    guess = np.zeros(len(ALL_KNOTS))
    for term, curve in FIRST_GUESS.items():
        if term not in unused:
            guess[knots_of(term)] = curve(np.array(KNOTS[term], float))
    shared_beam, shared_final = for_beam(lists, guess), for_final(lists, guess)
    curves = {}
    for setting in SETTINGS:
        own = [each for each in lists if each.setting == setting]
        own_beam = for_beam(own, shared_beam)
        curves[setting] = Curves(
            doors=for_beam([each for each in own if each.doors_suffice], own_beam),
            walls=for_beam([each for each in own if not each.doors_suffice], own_beam),
            final=for_final(own, shared_final),
        )
    return curves


def _monotonicity_constraints() -> np.ndarray:
    """Rows that, applied to the heights, are positive where a curve slopes the wrong way."""
    knots = np.eye(len(ALL_KNOTS))
    rows = [knots[knots_of(term)][:1] for term in OVERLAPS]  # the least of these earns nothing
    for term in (*FALLING, *RISING, *PEAKED_AT_ZERO):
        rises = np.diff(knots[knots_of(term)], axis=0)
        should_rise = np.array(KNOTS[term][1:]) <= 0 if term in PEAKED_AT_ZERO else term in RISING
        rows.append(rises * np.where(should_rise, -1, 1).reshape(-1, 1))
    return np.concatenate(rows)


def _quadratic_penalty() -> np.ndarray:
    """The matrix of the ridge and curvature penalties on a change of the heights."""
    knots = np.eye(len(ALL_KNOTS))
    bends = np.concatenate([np.diff(knots[knots_of(term)], 2, axis=0) for term in Term])
    return RIDGE_PENALTY * knots + CURVATURE_PENALTY * bends.T @ bends


def _fit_heights(
    tables: list[np.ndarray], relevance: list[np.ndarray], unused: Sequence[Term], guess: np.ndarray
) -> np.ndarray:
    """The heights that give the best candidates most probability, under a softmax over each list.

    Each table has the features of one list, as (candidates, knots). `unused` terms get zeros.
    """
    if not tables:
        return guess
    used = np.ones(len(ALL_KNOTS))
    for term in unused:
        used[knots_of(term)] = 0
    penalty, constraints = _quadratic_penalty(), _monotonicity_constraints() * used
    features = np.concatenate([table.astype(np.float32) - table[0] for table in tables])
    features *= used
    log_weights = np.concatenate(relevance)
    sizes = [len(table) for table in tables]
    firsts, guess = np.cumsum(sizes) - sizes, guess * used

    def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-sum-exp of each list, and the probability of each candidate."""
        totals = np.logaddexp.reduceat(scores, firsts)
        return totals, np.exp(scores - np.repeat(totals, sizes))

    def loss_and_gradient(change: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (features @ (guess + change).astype(np.float32)).astype(float)
        totals, chances = softmax(scores)
        weighted_totals, targets = softmax(scores + log_weights)
        scaled_losses = (totals - weighted_totals) / ROBUST_SCALE
        robust_weights = np.repeat(1 / (1 + scaled_losses), sizes)
        violations = np.maximum(constraints @ (guess + change), 0)
        loss = ROBUST_SCALE * np.log1p(scaled_losses).sum() + change @ penalty @ change / 2
        loss += MONOTONICITY_PENALTY * violations @ violations / 2
        slopes = ((chances - targets) * robust_weights).astype(np.float32)
        gradient = slopes @ features + penalty @ change
        return loss, gradient + MONOTONICITY_PENALTY * violations @ constraints

    # Features differ in size by orders of magnitude; preconditioning makes this converge quickly.
    rough_hessian = (features.T @ features).astype(float) / len(features) * len(
        tables
    ) / 50 + penalty
    preconditioner = np.linalg.inv(np.linalg.cholesky(rough_hessian)).T

    def preconditioned(point: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = loss_and_gradient(preconditioner @ point)
        return loss, gradient @ preconditioner

    options = {"maxiter": MOST_ITERATIONS, "ftol": LEAST_GAIN}
    result = minimize(preconditioned, 0 * guess, jac=True, method="L-BFGS-B", options=options)
    return (guess + preconditioner @ result.x) * used
