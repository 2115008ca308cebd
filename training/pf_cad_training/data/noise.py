"""Survey noise and augmentation, for all the plans of a corpus at once.

A simulated survey has errors in its lengths, and loses some doors, windows and names. Its other
troubles are in the package `survey`, and `simulate_survey` applies them all.
"""

from dataclasses import replace

import numpy as np

from pf_cad.geometry import unit
from pf_cad.geometry.packed import DOOR, OPEN_PLAN, WINDOW, Shapes
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.data.survey.buildings import out_of_square, side_by_side
from pf_cad_training.data.survey.captures import rooms_entered, with_rooms_split
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.data.survey.doors import hang_doors, with_door_mistakes
from pf_cad_training.data.survey.draft import GUESSED, Draft, Stretches, Surveyed

LARGEST_ERROR_FACTOR = 1.6  # by which one room may be measured worse than its survey
LARGEST_SCALE_SHIFT = 0.1  # metres; the deviation of a long room's ends from its scale error
GUESS_ERROR = 0.1  # metres, across an edge that is mostly a guess
GUESSED_SHARE = 0.7  # of its length, for an edge to count as one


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
    chosen = np.bincount(corpus.opening_plans, met & (gaps > 0.03), len(corpus)) == 0
    chosen &= rng.random(len(corpus)) < 0.65
    insets = (chosen * rng.uniform(0.035, 0.12, len(corpus)))[plans]
    moves = np.minimum(insets * rng.uniform(0.8, 1.2, len(plans)), 2 * _move_limits(shapes))
    moves[shapes.opening_edges[met & (shapes.opening_kinds == OPEN_PLAN)]] = 0  # it has no wall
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


def simulate_survey(corpus: Corpus, conditions: Conditions, rng: np.random.Generator) -> Surveyed:
    """The plans as they would be measured room by room, each room still in its true place."""
    # Troubles have a stream of their own, so a new one changes no survey that does not have it.
    (troubles,) = rng.spawn(1)
    plans = corpus.piece_plans
    draft = Draft(corpus.shapes, plans, np.arange(len(plans)), hang_doors(corpus, troubles))
    entered = rooms_entered(corpus, conditions.rooms_not_entered, troubles)
    draft = with_rooms_split(draft.with_pieces(entered * 1), conditions.rooms_split, troubles)
    draft = with_door_mistakes(draft, conditions, troubles)
    draft = out_of_square(draft, conditions.out_of_square, troubles)
    draft = side_by_side(draft, conditions.homes, troubles)
    draft = _with_scale_errors(draft, conditions.scale_error, troubles)

    plans = draft.piece_plans
    factors = troubles.lognormal(0, conditions.error_spread[plans]).clip(max=LARGEST_ERROR_FACTOR)
    draft = _add_errors(
        draft, conditions, factors, troubles.normal(0, conditions.face_error[plans]), rng
    )
    draft = _drop_details(draft, conditions, rng)

    shapes = draft.shapes
    is_guess = shapes.opening_kinds == GUESSED
    marked = is_guess & (conditions.guesses_marked[draft.opening_plans] > 0)
    stretches = shapes.opening_edges, shapes.opening_centres, shapes.opening_widths
    draft = draft.with_openings(np.flatnonzero(~is_guess))
    return Surveyed(
        draft.shapes,
        piece_counts=np.bincount(plans // conditions.homes),
        mates=draft.mates(),
        origins=draft.origins,
        homes=plans % conditions.homes,
        wall_errors=conditions.wall_error[plans] * factors,
        doors=draft.doors,
        guessed=Stretches(*(each[marked] for each in stretches)),
    )


def _with_scale_errors(draft: Draft, errors: np.ndarray, rng: np.random.Generator) -> Draft:
    """The draft with each room a little too large or too small, about its own centre."""
    shapes = draft.shapes
    owners, holders = shapes.corner_pieces, shapes.opening_pieces
    spokes = shapes.corners - shapes.centres[owners]
    radii = np.maximum.reduceat(abs(spokes), shapes.first_corners)
    growth = rng.normal(0, np.minimum(errors[draft.piece_plans], LARGEST_SCALE_SHIFT / radii))
    centres = shapes.opening_centres
    return draft.reshaped(
        corners=shapes.corners + spokes * growth[owners],
        opening_centres=centres + (centres - shapes.centres[holders]) * growth[holders],
        opening_widths=shapes.opening_widths * (1 + growth[holders]),
    )


def _add_errors(
    draft: Draft,
    conditions: Conditions,
    factors: np.ndarray,
    insets: np.ndarray,
    rng: np.random.Generator,
) -> Draft:
    """The draft with errors on walls and openings. Each room has a factor on them, and a bias."""
    true, plans, owners = draft.shapes, draft.corner_plans, draft.shapes.corner_pieces
    lengths, limits = abs(true.edges), _move_limits(true)
    guessed = true.opening_widths * (true.opening_kinds == GUESSED)
    is_guess = np.bincount(true.opening_edges, guessed, len(lengths)) > GUESSED_SHARE * lengths
    errors = np.where(is_guess, GUESS_ERROR, conditions.wall_error[plans] * factors[owners])
    moves = rng.normal(insets[owners].clip(-limits, limits), np.minimum(errors, limits))
    shifts = _corner_shifts(true, moves)
    corner_errors = np.minimum(conditions.corner_error[plans], np.minimum(limits, lengths / 6))
    shifts += rng.normal(0, corner_errors) + 1j * rng.normal(0, corner_errors)
    shapes = replace(true, corners=true.corners + shifts)

    error = conditions.door_error[draft.opening_plans] * factors[true.opening_pieces]
    start, along = shapes.corners[true.opening_edges], shapes.opening_directions
    centre = rng.normal(((true.opening_centres - start) * along.conj()).real, error)
    half = np.maximum(rng.normal(true.opening_widths, error), 0.2) / 2
    low, high = np.clip([centre - half, centre + half], 0, abs(shapes.edges[true.opening_edges]))
    return draft.reshaped(
        corners=shapes.corners,
        opening_centres=start + along * (low + high) / 2,
        opening_widths=np.maximum(high - low, 0.05),
    )


def _drop_details(draft: Draft, conditions: Conditions, rng: np.random.Generator) -> Draft:
    shapes, plans = draft.shapes, draft.opening_plans
    kinds = shapes.opening_kinds
    loss = np.where(kinds == WINDOW, conditions.windows_lost[plans], conditions.doors_lost[plans])
    kept = (rng.random(len(plans)) >= loss) | (kinds == GUESSED)
    unnamed = rng.random(len(draft.piece_plans)) < conditions.names_lost[draft.piece_plans]
    as_door = (kinds == OPEN_PLAN) & (conditions.boundaries_as_doors[plans] > 0)
    return draft.reshaped(
        room_types=np.where(unnamed, 0, shapes.room_types),
        opening_kinds=np.where(as_door, DOOR, kinds),
    ).with_openings(np.flatnonzero(kept))
