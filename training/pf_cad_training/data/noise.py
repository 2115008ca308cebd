"""Survey noise and augmentation, for all the plans of a corpus at once.

A simulated survey has errors in its lengths, and loses some doors, windows and names.
"""

from dataclasses import dataclass, replace

import numpy as np

from pf_cad.geometry import unit
from pf_cad.geometry.packed import DOOR, OPEN_PLAN, WINDOW, Shapes
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.tasks.denoiser.config import NAMED_CONDITIONS


@dataclass(frozen=True)
class Conditions:
    """How badly each plan is surveyed. Every field has one value for each plan."""

    wall_error: np.ndarray  # metres, across each wall
    corner_error: np.ndarray  # metres; unlike wall error, it bends angles
    door_error: np.ndarray  # metres, on position and on width
    doors_lost: np.ndarray  # chance for each side of a door
    windows_lost: np.ndarray  # chance for each window
    names_lost: np.ndarray  # chance for each room's type
    boundaries_as_doors: np.ndarray  # whether open-plan boundaries were drawn as doors

    @classmethod
    def named(cls, name: str, count: int) -> "Conditions":
        """One of the fixed conditions that solvers are measured under, for so many plans."""
        walls, doors, doors_lost, names_lost = np.outer(NAMED_CONDITIONS[name], np.ones(count))
        none = np.zeros(count)
        return cls(
            wall_error=walls,
            corner_error=none,
            door_error=doors,
            doors_lost=doors_lost,
            windows_lost=none,
            names_lost=names_lost,
            boundaries_as_doors=np.zeros(count, bool),
        )

    @classmethod
    def varied(cls, count: int, rng: np.random.Generator) -> "Conditions":
        """Random conditions for training: a mix of careful, hurried and doorless surveys."""

        def sometimes(chance: float, low: float, high: float) -> np.ndarray:
            return (rng.random(count) < chance) * rng.uniform(low, high, count)

        draw = rng.random(count)
        doorless, hurried = draw < 0.24, draw > 0.58
        wall_error = np.minimum(np.where(hurried, 0.04, 0.02) * rng.lognormal(0, 0.5, count), 0.075)
        some_lost = hurried * rng.uniform(0.02, 0.2, count)
        return cls(
            wall_error=wall_error,
            corner_error=wall_error * sometimes(0.15, 0, 0.7),
            door_error=wall_error * rng.uniform(1.1, 1.9, count),
            doors_lost=np.where(doorless, 1 - sometimes(0.1, 0, 0.4), some_lost),
            windows_lost=sometimes(0.2, 1, 1) + sometimes(0.1, 0, 0.5),
            names_lost=(rng.random(count) < 0.12 + 0.5 * hurried) + sometimes(0.4, 0, 0.35),
            boundaries_as_doors=rng.random(count) < 0.12,
        )


def augment(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Augmented plans that are just as true: mirrored, resized a little, or with thicker walls."""
    return _with_wall_thickness(mirrored_and_resized(corpus, rng), rng)


def mirrored_and_resized(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """The plans with half of them mirrored, and each scaled by a few per cent."""
    shapes, plans = corpus.shapes, corpus.corner_plans
    mirrored = rng.random(len(corpus)) < 0.5
    size = rng.lognormal(0, 0.06, len(corpus))
    numbers = np.arange(len(plans))
    opposite = (2 * shapes.first_corners + shapes.corner_counts - 1)[shapes.corner_pieces] - numbers
    flip = mirrored[corpus.opening_plans]
    edges = shapes.opening_edges
    centres = shapes.opening_centres
    varied = replace(
        shapes,
        corners=np.where(mirrored[plans], shapes.corners[opposite].conj(), shapes.corners)
        * size[plans],
        opening_edges=np.where(flip, opposite[shapes.following[edges]], edges),
        opening_centres=np.where(flip, centres.conj(), centres) * size[corpus.opening_plans],
        opening_widths=shapes.opening_widths * size[corpus.opening_plans],
    )
    return replace(corpus, shapes=varied)


def _with_wall_thickness(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """The plans, with walls given to some that are on centre lines, as most real ones are."""
    shapes, plans = corpus.shapes, corpus.corner_plans
    centres, met = shapes.opening_centres, corpus.mates != 0
    gaps = abs(centres[np.arange(len(centres)) + corpus.mates] - centres)
    unfit = met & ((gaps > 0.03) | (shapes.opening_kinds == OPEN_PLAN))
    chosen = np.bincount(corpus.opening_plans, unfit, len(corpus)) == 0
    chosen &= rng.random(len(corpus)) < 0.65
    insets = (chosen * rng.uniform(0.035, 0.12, len(corpus)))[plans]
    moves = np.minimum(insets * rng.uniform(0.8, 1.2, len(plans)), 2 * _move_limits(shapes))
    moved = centres + 1j * shapes.opening_directions * moves[shapes.opening_edges]
    corners = shapes.corners + _corner_shifts(shapes, moves)
    return replace(corpus, shapes=replace(shapes, corners=corners, opening_centres=moved))


def _move_limits(shapes: Shapes) -> np.ndarray:
    """How far each wall may move, without turning a short wall beside it inside out."""
    lengths = abs(shapes.edges)
    return np.minimum(lengths[shapes.preceding], lengths[shapes.following]) / 6


def _corner_shifts(shapes: Shapes, moves: np.ndarray) -> np.ndarray:
    """The shifts of the corners that move each wall so far inwards, and keep its direction."""
    walls = unit(shapes.edges)
    earlier, earlier_moves = walls[shapes.preceding], moves[shapes.preceding]
    sine = (walls * earlier.conj()).imag
    is_corner = abs(sine) > 0.25
    crossing = (earlier_moves * walls - moves * earlier) / np.where(is_corner, sine, 1)
    return np.where(is_corner, crossing, 0.5j * (earlier_moves * earlier + moves * walls))


def simulate_survey(corpus: Corpus, conditions: Conditions, rng: np.random.Generator) -> Corpus:
    """The plans as they would be measured room by room, each room still in its true place."""
    return _drop_details(_add_errors(corpus, conditions, rng), conditions, rng)


def _add_errors(corpus: Corpus, conditions: Conditions, rng: np.random.Generator) -> Corpus:
    true, plans = corpus.shapes, corpus.corner_plans
    lengths, limits = abs(true.edges), _move_limits(true)
    shifts = _corner_shifts(true, rng.normal(0, np.minimum(conditions.wall_error[plans], limits)))
    corner_errors = np.minimum(conditions.corner_error[plans], np.minimum(limits, lengths / 6))
    shifts += rng.normal(0, corner_errors) + 1j * rng.normal(0, corner_errors)
    shapes = replace(true, corners=true.corners + shifts)

    error = conditions.door_error[corpus.opening_plans]
    start, along = shapes.corners[true.opening_edges], shapes.opening_directions
    centre = rng.normal(((true.opening_centres - start) * along.conj()).real, error)
    half = np.maximum(rng.normal(true.opening_widths, error), 0.2) / 2
    low, high = np.clip([centre - half, centre + half], 0, abs(shapes.edges[true.opening_edges]))
    centres = start + along * (low + high) / 2
    widths = np.maximum(high - low, 0.05)
    return replace(corpus, shapes=replace(shapes, opening_centres=centres, opening_widths=widths))


def _drop_details(corpus: Corpus, conditions: Conditions, rng: np.random.Generator) -> Corpus:
    shapes, plans = corpus.shapes, corpus.opening_plans
    kinds = shapes.opening_kinds
    loss = np.where(kinds == WINDOW, conditions.windows_lost[plans], conditions.doors_lost[plans])
    kept = rng.random(len(plans)) >= loss
    mates = np.arange(len(plans)) + corpus.mates
    renumbered = np.cumsum(kept)
    unnamed = rng.random(len(corpus.piece_plans)) < conditions.names_lost[corpus.piece_plans]
    as_door = (kinds == OPEN_PLAN) & conditions.boundaries_as_doors[plans]
    remaining = replace(
        shapes,
        room_types=np.where(unnamed, 0, shapes.room_types),
        opening_edges=shapes.opening_edges[kept],
        opening_centres=shapes.opening_centres[kept],
        opening_widths=shapes.opening_widths[kept],
        opening_kinds=np.where(as_door, DOOR, kinds)[kept],
    )
    steps = np.where(kept[mates], renumbered[mates] - renumbered, 0)
    return Corpus(remaining, corpus.piece_counts, steps[kept])
