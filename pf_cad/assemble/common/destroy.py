"""Choosing which bodies of a layout to keep, so that the rest can be built again."""

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.contacts import AMOUNT, FIRST, SECOND, TERM
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term
from pf_cad.geometry.packed import WINDOW


def without_region(
    scorer: Scorer, layout: Layout, body: int, rng: np.random.Generator
) -> np.ndarray:
    """All but one body, a few near it, and at times a few of its size, whose place it may want."""
    kept = scorer.puzzle.main_component(layout)
    distances = abs(layout.shifts - layout.shifts[body]) * rng.lognormal(0, 0.6, len(kept))
    kept[np.argsort(distances)[: rng.integers(1, 5)]] = False
    if rng.random() < 0.5:
        sizes = abs(np.log(scorer.world.radius / scorer.world.radius[body]))
        kept[np.argsort(sizes + 0.1 * rng.random(len(kept)))[:3]] = False
    return kept


def without_misfits(scorer: Scorer, layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """All but those that fit worst. On a large floor they hold each other's places, far apart."""
    bodies, contacts = scorer.puzzle.bodies, scorer.contacts(layout)
    kept, mates = scorer.puzzle.main_component(layout), scorer.mates(contacts)
    lone = (mates == np.arange(len(mates))) & (bodies.opening_kind != WINDOW)
    level = contacts[np.isin(contacts[:, TERM], (Term.IN_LINE, Term.SAME_SPAN, Term.NESTED))]
    owners = bodies.wall_body[level[:, [FIRST, SECOND]].astype(int)].ravel()
    fit = (
        np.bincount(owners, np.repeat(level[:, AMOUNT], 2), len(kept))
        / np.diff(bodies.first_wall) ** 0.5
    )
    fit -= (
        2
        * np.bincount(scorer.puzzle.opening_bodies, lone, len(kept))
        / np.maximum(bodies.door_count, 1)
    )
    if scorer.reranker:
        fit += scorer.reranker.rooms(scorer.evidence(layout))
    fit += 0.4 * bodies.door_count + rng.normal(0, 0.7, len(kept))  # a hub takes much with it
    kept[np.argsort(fit)[: round(len(kept) * rng.uniform(0.1, 0.45))]] = False
    return kept


def hanging_together(scorer: Scorer, mates: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Of each set of bodies that doors joined, the largest part that they still join."""
    stays, before = kept[scorer.puzzle.opening_bodies], scorer.parts(mates)
    after = scorer.parts(np.where(stays & stays[mates], mates, np.arange(len(mates))))
    sizes = np.bincount(after, kept * (1 + scorer.puzzle.bodies.radius / 100))[after]
    largest = np.zeros(len(kept))
    np.maximum.at(largest, before, sizes)
    return kept & (sizes == largest[before])
