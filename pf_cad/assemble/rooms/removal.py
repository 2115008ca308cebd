"""The destroy operators of the search for rooms. Each says which bodies of a layout are kept."""

import numpy as np

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.config import SEARCH
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import Term, ends_of, with_terms
from pf_cad.geometry.packed import WINDOW


def related_removal(
    scorer: Scorer, layout: Layout, body: int, rng: np.random.Generator
) -> np.ndarray:
    """Which bodies are kept by related removal (Shaw, 1998).

    It removes one body, a few near it, and at times a few of its size, whose place it may want.
    """
    kept, radius = scorer.puzzle.main_component(layout), scorer.puzzle.bodies.radius
    noise = rng.lognormal(0, SEARCH.removal_noise, len(kept))
    nearest = np.argsort(abs(layout.shifts - layout.shifts[body]) * noise)
    kept[nearest[: rng.integers(1, SEARCH.max_removed + 1)]] = False
    if rng.random() < SEARCH.similar_chance:
        unlikeness = abs(np.log(radius / radius[body])) + 0.1 * rng.random(len(kept))
        kept[np.argsort(unlikeness)[: SEARCH.similar_removed]] = False
    return kept


def worst_removal(scorer: Scorer, layout: Layout, rng: np.random.Generator) -> np.ndarray:
    """Which bodies are kept by worst removal (Ropke and Pisinger, 2006).

    It removes those that fit worst. On a large floor they hold each other's places, far apart.
    """
    puzzle, bodies, contacts = scorer.puzzle, scorer.puzzle.bodies, scorer.contacts(layout)
    kept, mates = puzzle.main_component(layout), scorer.mates(contacts)
    is_lone = (mates == np.arange(len(mates))) & (bodies.opening_kind != WINDOW)
    lone_doors = np.bincount(puzzle.opening_bodies, is_lone, puzzle.size)
    fit = alignment(puzzle, contacts)
    fit -= SEARCH.lone_door_cost * lone_doors / np.maximum(bodies.door_count, 1)
    fit += scorer.room_odds(layout)
    fit += SEARCH.hub_bonus * bodies.door_count + rng.normal(0, SEARCH.worst_noise, puzzle.size)
    kept[np.argsort(fit)[: round(puzzle.size * rng.uniform(*SEARCH.worst_shares))]] = False
    return kept


def alignment(puzzle: Puzzle, contacts: np.ndarray) -> np.ndarray:
    """How much of each body lines up with others by these contacts, for its number of walls."""
    aligned = with_terms(contacts, Term.IN_LINE, Term.SAME_SPAN, Term.NESTED)
    owners = puzzle.bodies.wall_body[ends_of(aligned)].ravel()
    lengths = np.bincount(owners, np.repeat(aligned["amount"], 2), puzzle.size)
    return lengths / np.diff(puzzle.bodies.first_wall) ** 0.5


def still_connected(scorer: Scorer, mates: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Of each set of bodies that doors connected, the largest kept part that they still connect."""
    stays, before = kept[scorer.puzzle.opening_bodies], scorer.door_components(mates)
    after = scorer.door_components(np.where(stays & stays[mates], mates, np.arange(len(mates))))
    tie_breaks = scorer.puzzle.bodies.radius / 100
    sizes = np.bincount(after, kept * (1 + tie_breaks))[after]
    largest = np.zeros(len(kept))
    np.maximum.at(largest, before, sizes)
    return kept & (sizes == largest[before])
