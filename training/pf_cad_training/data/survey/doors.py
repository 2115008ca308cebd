"""How doors are truly hung, and the mistakes that a survey makes about them."""

import numpy as np

from pf_cad.geometry import unit
from pf_cad.geometry.packed import DOOR, OPEN_PLAN, WINDOW
from pf_cad.geometry.records import AT_BOTH, AT_END, AT_START, BOTH_WAYS, FOLDS, IN, OUT, SLIDES
from pf_cad.model import ROOM_TYPES
from pf_cad_training.data.corpus import Corpus, concatenated_ranges, starts_of
from pf_cad_training.data.survey.conditions import Conditions
from pf_cad_training.data.survey.draft import (
    DOOR_SIDE,
    GUESSED,
    Draft,
    Stretches,
    along_edges,
    greatest_in_runs,
)


def by_room_type(usual: float, **others: float) -> np.ndarray:
    """A value for each of `ROOM_TYPES`."""
    return np.array([others.get(kind, usual) for kind in ROOM_TYPES])


# A leaf opens into whichever of its rooms has more of this, after noise of deviation 1 is added.
LEAF_PULLS = by_room_type(
    1, living=0, toilet=0, balcony=-0.5, storage=-0.5, hall=-1.5, corridor=-1.5, closet=-3
)
INWARD_SHARE = 0.7  # of outer doors
HINGED_AT_CORNER_SHARE = 0.8  # of leaves, which open against the nearer side wall
WIDEST_LEAF = 1.25  # metres; a wider door that is hinged has two leaves
# The cumulative chances that a door slides, folds and swings both ways: if narrow, and if wide.
UNUSUAL_SWINGS = np.array([[0.05, 0.07, 0.08], [0.45, 0.58, 0.6]])
THINNEST_REVEAL, OUTER_REVEALS = 0.03, (0.08, 0.5)  # metres

FRAME_WIDTHS = (0.06, 0.24)  # metres that both architraves add to a door
FALSE_DOOR_TRIES = 3  # in each room, of which some find no free wall
FALSE_DOOR_RATES = by_room_type(1, bedroom=2, hall=1.5, balcony=0.2, closet=0.2, toilet=0.5)
FALSE_DOOR_WIDTHS, WARDROBE_WIDTHS, WARDROBE_SHARE = (0.45, 1.05), (1.0, 2.6), 0.3


def hang_doors(corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """A `DOOR_SIDE` for each opening of true plans. The two sides of a door agree."""
    shapes, own = corpus.shapes, np.arange(len(corpus.mates))
    mates, is_outer = own + corpus.mates, corpus.mates == 0
    doorways = np.minimum(own, mates)
    pulls = rng.normal(LEAF_PULLS[shapes.room_types[shapes.opening_pieces]])
    holds_leaf = np.where(is_outer, rng.random(len(own)) < INWARD_SHARE, pulls > pulls[mates])

    # The room that holds the leaf decides. Its mate's edge runs the other way.
    is_near_start = 2 * along_edges(shapes) < abs(shapes.edges[shapes.opening_edges])
    at_start = is_near_start == (rng.random(len(own)) < HINGED_AT_CORNER_SHARE)
    at_start = np.where(holds_leaf, at_start, ~at_start[mates])
    is_wide = shapes.opening_widths[doorways] > WIDEST_LEAF
    unusual = rng.random(len(own))[doorways] < UNUSUAL_SWINGS.T[:, is_wide.astype(int)]
    swings = np.select(list(unusual), [SLIDES, FOLDS, BOTH_WAYS], np.where(holds_leaf, IN, OUT))
    hinges = np.select([swings >= SLIDES, is_wide, at_start], [0, AT_BOTH, AT_START], AT_END)

    across = shapes.opening_centres[mates] - shapes.opening_centres
    gaps = -(across * shapes.opening_directions.conj()).imag[doorways]
    reveals = np.where(is_outer, rng.uniform(*OUTER_REVEALS, len(own)), gaps)

    doors, is_door = np.zeros(len(own), DOOR_SIDE), shapes.opening_kinds == DOOR
    doors["doorway"], doors["side"], doors["holds_leaf"] = doorways, own > mates, holds_leaf
    doors["swing"], doors["hinge"] = swings * is_door, hinges * is_door
    doors["reveal"] = np.where(reveals < THINNEST_REVEAL, np.nan, reveals)
    return doors


def with_door_mistakes(draft: Draft, conditions: Conditions, rng: np.random.Generator) -> Draft:
    """The draft with doors that are false, too wide, of the wrong kind, or recorded only once."""
    draft = _with_false_doors(draft, conditions.false_doors, rng)
    shapes, plans, doors = draft.shapes, draft.opening_plans, draft.doors
    kinds, count = shapes.opening_kinds, len(doors)
    has_two_sides = np.isin(doors["doorway"], doors["doorway"][doors["side"] == 1])
    doorway_draws = rng.random((2, doors["doorway"].max(initial=0) + 1))[:, doors["doorway"]]

    over_frame = (kinds == DOOR) & (rng.random(count) < conditions.doors_over_frame[plans])
    frames = rng.uniform(*FRAME_WIDTHS, len(conditions.doors_over_frame))[plans]

    # An open door passes for a boundary and the reverse, and an outer window for a glazed door.
    is_mistaken = rng.random(count) < conditions.kinds_mistaken[plans]
    is_mistaken &= (kinds != GUESSED) & ~((kinds == WINDOW) & has_two_sides)
    recorded = np.where(is_mistaken, np.where(kinds == DOOR, OPEN_PLAN, DOOR), kinds)
    is_unrecorded = doorway_draws[0] < conditions.boundaries_unrecorded[plans]
    recorded = np.where((kinds == OPEN_PLAN) & is_unrecorded, GUESSED, recorded)

    is_once = (kinds == DOOR) & (doorway_draws[1] < conditions.doors_once[plans])
    draft = draft.reshaped(
        opening_widths=shapes.opening_widths + over_frame * frames, opening_kinds=recorded
    )
    return draft.with_openings(np.flatnonzero(~is_once | doors["holds_leaf"]))


def _with_false_doors(draft: Draft, rates: np.ndarray, rng: np.random.Generator) -> Draft:
    """The draft with doors that lead nowhere, each on a wall of its own and clear of openings."""
    shapes = draft.shapes
    chances = rates[draft.piece_plans] * FALSE_DOOR_RATES[shapes.room_types] / FALSE_DOOR_TRIES
    tries = np.repeat(np.arange(len(chances)), rng.binomial(FALSE_DOOR_TRIES, chances.clip(0, 1)))
    if not len(tries):
        return draft
    # An exponential race picks each edge in proportion to its length.
    counts, lengths = shapes.corner_counts[tries], abs(shapes.edges)
    entries = concatenated_ranges(shapes.first_corners[tries], counts)
    speeds = lengths[entries] / rng.exponential(size=len(entries))
    edges = np.unique(entries[greatest_in_runs(speeds, starts_of(counts))])

    count = len(edges)
    is_wardrobe = rng.random(count) < WARDROBE_SHARE
    widths = np.where(
        is_wardrobe, rng.uniform(*WARDROBE_WIDTHS, count), rng.uniform(*FALSE_DOOR_WIDTHS, count)
    )
    along = widths / 2 + rng.random(count) * (lengths[edges] - widths)
    rivals = np.flatnonzero(np.isin(shapes.opening_edges, edges))
    beside = np.searchsorted(edges, shapes.opening_edges[rivals])
    apart = abs(along_edges(shapes)[rivals] - along[beside])
    fits = widths < lengths[edges]
    fits[beside[2 * apart < shapes.opening_widths[rivals] + widths[beside]]] = False

    doors = np.zeros(count, DOOR_SIDE)
    doors["holds_leaf"], doors["reveal"] = True, rng.uniform(*OUTER_REVEALS, count)
    doors["swing"] = np.where(is_wardrobe, SLIDES, IN)
    doors["hinge"] = np.where(is_wardrobe, 0, rng.choice([AT_START, AT_END], count))
    centres = shapes.corners[edges] + unit(shapes.edges[edges]) * along
    return draft.adding(Stretches(edges[fits], centres[fits], widths[fits]), DOOR, doors[fits])
