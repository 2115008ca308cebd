"""What a survey gives away besides shapes: how its rooms are laid out, and details of its doors.

Each clue may be absent, true or meaningless. The functions take many jobs at once.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from pf_cad.geometry.packed import DOOR, WINDOW
from pf_cad.geometry.records import AT_END, AT_START, IN, OUT
from pf_cad_training.data.corpus import Corpus, starts_of
from pf_cad_training.data.survey.choices import LAYOUTS, NUMBERINGS, RECORDS, USUAL_SPREAD
from pf_cad_training.data.survey.doors import OUTER_REVEALS
from pf_cad_training.data.survey.draft import Surveyed, greatest_in_runs

LAYOUT_SHARES = (0.36, 0.12, 0.13, 0.14, 0.25)  # in training, in the order of LAYOUTS
NUMBERING_SHARES = (0.55, 0.25, 0.08, 0.12)
UNSPREAD_SHARE = 0.2  # of sketches in training, whose rooms are not pulled apart at all

GRID_MARGIN = 1.0  # metres between rooms that are laid out on a grid
MOST_SQUARED = np.radians(12)  # a room nearer than this to the axes is drawn square to them
SKETCH_TURN_A_METRE = np.radians(8)  # the deviation of its angles, for each metre of its places
# A room that would lie on another is put where there is space. This is its further deviation in
# metres, and the chance of that for a room of no size, which halves at CROWDED_AREA.
CROWDED_ERROR, CROWDED_SHARE, CROWDED_AREA = 1.3, 0.45, 8.0
REVEAL_ERROR = 0.008  # metres


@dataclass(frozen=True)
class Clues:
    """The clues in each job. Every field has one value for each job, and errors are deviations."""

    layout: np.ndarray  # one of LAYOUTS
    spread: np.ndarray  # the factor by which a sketch pulls the rooms' centres apart
    place_error: np.ndarray  # metres, in a sketch
    heading_error: np.ndarray  # radians, of a compass
    strays: np.ndarray  # chance that a room does not follow the layout, or the order of a walk
    numbered: np.ndarray  # one of NUMBERINGS
    swings: np.ndarray  # one of RECORDS, as are the next three; this one covers hinges too
    reveals: np.ndarray
    door_numbers: np.ndarray
    flat_names: np.ndarray
    details_lost: np.ndarray  # chance for each swing, reveal and number of each side of a door
    errors_stated: np.ndarray  # whether each room says how well it was measured

    @classmethod
    def named(cls, count: int = 1, **choices: str | float) -> "Clues":
        """The same clues for so many jobs: none, but for the fields that are given."""
        usual = {
            "layout": "scattered",
            "spread": USUAL_SPREAD,
            "place_error": 0.5,
            "heading_error": np.radians(10),
            "strays": 0.05,
            "details_lost": 0.0,
            "errors_stated": False,
        }
        values = {field.name: "none" for field in fields(cls)} | usual | choices
        return cls(**{name: np.full(count, value) for name, value in values.items()})

    @classmethod
    def varied(cls, count: int, rng: np.random.Generator) -> "Clues":
        """Random clues for training."""

        def recorded(true: float, meaningless: float) -> np.ndarray:
            return rng.choice(RECORDS, count, p=[1 - true - meaningless, true, meaningless])

        is_spread = rng.random(count) > UNSPREAD_SHARE
        return cls(
            layout=rng.choice(LAYOUTS, count, p=LAYOUT_SHARES),
            spread=np.where(is_spread, rng.uniform(1, 1.6, count) ** 2, 1),
            place_error=rng.uniform(0.25, 0.95, count) ** 2,
            heading_error=np.radians(rng.uniform(1, 20, count)),
            strays=np.maximum(rng.uniform(-0.1, 0.2, count), 0),
            numbered=rng.choice(NUMBERINGS, count, p=NUMBERING_SHARES),
            swings=recorded(0.35, 0.15),
            reveals=recorded(0.2, 0.08),
            door_numbers=recorded(0.08, 0.05),
            flat_names=recorded(0.5, 0.05),
            details_lost=np.maximum(rng.uniform(-0.5, 0.6, count), 0),
            errors_stated=rng.random(count) < 0.25,
        )


def drawn_poses(
    jobs: Corpus, clues: Clues, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """How each room is drawn: its turn from the truth, and the place of its centre, both complex.

    A sketch keeps the rooms about in their places. Every other layout puts them on a grid, in a
    random order.
    """
    shapes, owners, count = jobs.shapes, jobs.piece_plans, len(jobs.piece_plans)
    firsts = starts_of(jobs.piece_counts)
    is_stray = rng.random(count) < clues.strays[owners]
    any_turns = np.exp(2j * np.pi * rng.random(count))
    quarters = 1j ** rng.integers(4, size=count)

    norths = np.exp(2j * np.pi * rng.random(len(jobs)))[owners]
    compass = norths * np.exp(1j * rng.normal(0, clues.heading_error[owners]))
    largest = greatest_in_runs(shapes.areas, firsts)
    ups = (1j ** rng.integers(4, size=len(jobs)) / shapes.headings[largest])[owners]
    skews = np.angle((shapes.headings * ups) ** 4) / 4
    upright = ups * np.exp(-1j * skews * (abs(skews) < MOST_SQUARED))
    errors = clues.place_error[owners]
    sketch = ups * np.exp(1j * rng.normal(0, SKETCH_TURN_A_METRE * errors))
    slips = np.where(is_stray, 1j ** rng.integers(1, 4, count), 1)
    turns = {
        "scattered": any_turns,
        "squared": quarters / shapes.headings,
        "upright": upright * slips,
        "compass": np.where(is_stray, any_turns, compass),
        "sketch": sketch * slips,
    }

    middles = np.add.reduceat(shapes.centres, firsts) / jobs.piece_counts
    spreads = clues.spread[owners]
    is_crowded = rng.random(count) * (1 + shapes.areas / CROWDED_AREA) < CROWDED_SHARE * errors * 2
    deviations = np.hypot(errors * spreads, CROWDED_ERROR * is_crowded * (spreads > 1))
    places = (shapes.centres - middles[owners]) * ups * spreads
    places += deviations * rng.standard_normal(2 * count).view(complex)
    layouts = clues.layout[owners]
    return (
        np.select([layouts == name for name in turns], list(turns.values())),
        np.where(layouts == "sketch", places, _grid_places(jobs, rng)),
    )


def _grid_places(jobs: Corpus, rng: np.random.Generator) -> np.ndarray:
    """Places in rows: on a grid in half of the jobs, and else as close as each room allows."""
    shapes, owners, firsts = jobs.shapes, jobs.piece_plans, starts_of(jobs.piece_counts)
    reaches = abs(shapes.corners - shapes.centres[shapes.corner_pieces])
    widths = 2 * np.maximum.reduceat(reaches, shapes.first_corners) + GRID_MARGIN
    pitches = np.maximum.reduceat(widths, firsts) * rng.uniform(1, 1.3, len(jobs))
    order = np.argsort(owners + rng.random(len(owners)))
    steps = np.where((rng.random(len(jobs)) < 0.5)[owners], pitches[owners], widths[order])
    along = np.cumsum(steps) - steps / 2
    along -= (along - steps / 2)[firsts][owners]
    columns = np.ceil(np.sqrt(np.add.reduceat(steps, firsts) / pitches))
    rows, across = np.divmod(along, (columns * pitches)[owners])
    return (across + 1j * rows * pitches[owners])[np.argsort(order)]


class DoorRecords(NamedTuple):
    """What a survey wrote down about each opening."""

    swings: np.ndarray  # an index into SWINGS
    hinges: np.ndarray  # an index into HINGES
    reveals: np.ndarray  # metres, or NaN
    numbers: np.ndarray  # from 1, or 0


def door_records(jobs: Surveyed, clues: Clues, rng: np.random.Generator) -> DoorRecords:
    """The swings, hinges, reveals and numbers that each job records.

    Meaningless swings are random, or all inwards, as a symbol that is dropped into each room gives.
    Meaningless reveals are one depth for the whole job, and meaningless numbers start again in each
    room.
    """
    shapes, plans, true = jobs.shapes, jobs.opening_plans, jobs.doors
    count = len(true)

    def recorded(clue: np.ndarray, truth: np.ndarray, noise: np.ndarray, none: float) -> np.ndarray:
        is_given = (clue != "none")[plans] & (shapes.opening_kinds == DOOR)
        is_given &= rng.random(count) >= clues.details_lost[plans]
        return np.where(is_given, np.where((clue == "true")[plans], truth, noise), none)

    inward_shares = rng.choice([0.5, 1], len(jobs))[plans]
    any_swings = np.where(rng.random(count) < inward_shares, IN, OUT)
    any_hinges = rng.choice([AT_START, AT_END], count)
    leaves = np.array([true["swing"], true["hinge"]]), np.array([any_swings, any_hinges])
    reveals = (
        rng.normal(true["reveal"], REVEAL_ERROR),
        rng.uniform(*OUTER_REVEALS, len(jobs))[plans],
    )

    is_door, draws = shapes.opening_kinds != WINDOW, rng.random(count)
    _, firsts, doorways = np.unique(true["doorway"], return_index=True, return_inverse=True)
    numbers = _ranks(plans[firsts], draws[firsts], is_door[firsts])[doorways]
    swings, hinges = recorded(clues.swings, *leaves, 0)
    return DoorRecords(
        swings,
        hinges,
        recorded(clues.reveals, *reveals, np.nan),
        recorded(clues.door_numbers, numbers, _ranks(shapes.opening_pieces, draws, is_door), 0),
    )


def _ranks(groups: np.ndarray, keys: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each item's place in its group, from 1, by its key. Those not counted come last."""
    order = np.lexsort((keys, ~counted, groups))
    return np.argsort(order) - np.searchsorted(groups[order], groups) + 1
