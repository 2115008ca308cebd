"""The terms of the score of rooms, and the contacts that are their evidence.

The score is a generalised additive model. Each contact adds its `amount` times the height of its
term's curve at its `value`. A curve is piecewise linear, with fixed knots and learned heights.
"""

from enum import IntEnum, auto

import numpy as np

from pf_cad.assemble.common.jit import inlined

__all__ = [
    "ALL_KNOTS",
    "CLUE_TERMS",
    "CONTACT",
    "FIRST_KNOT",
    "FROM_OPENING",
    "KNOTS",
    "LATER_TERMS",
    "MODEL_TERMS",
    "TO_OPENING",
    "UNFITTED_CLUE_WEIGHT",
    "Term",
    "knots_of",
]

# One piece of evidence. `first` and `second` are walls or openings of `Puzzle.bodies`. They are
# equal if it is about one thing. Evidence about a whole body or plan names one of its walls.
CONTACT = np.dtype(
    [("term", int), ("value", float), ("amount", float), ("first", int), ("second", int)]
)


class Term(IntEnum):
    """A kind of contact. The comment on each says what its `value` measures, in metres.

    An excess is a gap less the wall thickness that is expected there. A contact between walls has
    their shared length as its `amount`, but at most 1 unless the comment says "by length". Other
    amounts are 1.
    """

    # Between two bodies, recorded once for each pair of walls or openings.
    OVERLAP = 0  # the root of the common area
    OVERLAP_OF_CAPTURES = auto()  # the same, in its place, if both have an unmeasured edge
    SAME_WALL = auto()  # the step between two such bodies' walls that coincide, by length
    CROSSED_WALL = auto()  # 0, by length, where one has floor just behind the other's real wall
    FACING_UNMEASURED = auto()  # how many of two facing walls were not measured, by length
    FACING = auto()  # excess, by length; the metres of a long wall count for less
    FACING_ONCE = auto()  # excess
    FACING_OUTDOOR = auto()  # excess, by length, in place of those two beside a balcony
    FACING_SKEWED = auto()  # excess, if neither wall is square to its body
    FACING_OPEN = auto()  # gap, where one of the two is an open-plan boundary
    TOUCH = auto()  # the longest stretch of wall that two bodies share
    SAME_SPAN = auto()  # the larger distance between the ends of two facing walls
    SAME_SPAN_OUTDOOR = auto()  # the same, beside a balcony
    MODEL_WALL = auto()  # the log-odds in `Beliefs.walls` that two walls face in this way
    NESTED = auto()  # excess between an inward corner and the corner that fills it
    IN_LINE = auto()  # the step between walls that continue each other; the amount is the shorter
    IN_LINE_GLAZED = auto()  # the same, if one holds a window
    IN_LINE_OUTDOOR = auto()  # the same, if one is a balcony's
    IN_LINE_SKEWED = auto()  # the same, if neither is square to its body
    IN_LINE_FAR = auto()  # the same, if more than a wall's thickness lies between their ends
    MEETING = auto()  # the offset along the wall between two openings that meet
    DOOR_GAP = auto()  # excess at openings that meet
    OPEN_PLAN_GAP = auto()  # gap, if both are open-plan boundaries
    OUTDOOR_GAP = auto()  # excess, if one is a balcony's
    SAME_DOOR = auto()  # the distance between two captures of one side of an opening
    BLOCKED_DOOR = auto()  # the distance from a door to a blank wall just outside
    BLOCKED_OPEN_PLAN = auto()  # the same, from an open-plan boundary
    BLOCKED_JAMB = auto()  # how far that blank wall reaches past the opening
    BLOCKED_ONLY_DOOR = auto()  # 0, for such a door whose body has no other
    BLOCKED_BY_DOORLESS = auto()  # 0, for such a door if the wall's body has none
    MODEL_THROUGH = auto()  # the log-odds in `Beliefs.through` that such a door leads there
    MODEL_WINDOW_THROUGH = auto()  # the same, for a window
    BLOCKED_WINDOW = auto()  # the distance from a window to a blank wall just outside
    WINDOW_ON_BALCONY = auto()  # the same, if that wall is a balcony's
    # Of each opening with its mate, so twice for each pair. A lone opening is its own mate.
    DOOR_WIDTHS = auto()  # the difference in width from its mate
    OPEN_PLAN_WIDTHS = auto()  # the same, for an open-plan boundary
    WINDOW_WIDTHS = auto()  # the same, for a window
    MIXED_KINDS = auto()  # the same, if its mate is of another kind
    HUB = auto()  # the number of doors of the body that has more
    LONE_DOOR = auto()  # the width of one that meets none, as in the next four
    LONE_OPEN_PLAN = auto()
    LONE_WINDOW = auto()
    LONE_OUTDOOR_DOOR = auto()
    LONE_OUTDOOR_WINDOW = auto()
    MODEL_PRIOR = auto()  # the log-probability in `Beliefs.mates` of a door's mate, or of none
    MODEL_WINDOWS = auto()  # the same, for a window
    # Of a whole plan. The beam, which sees only parts, leaves these out.
    COMPONENT = auto()  # 0, for each component that is joined to nothing
    THICKNESS = auto()  # of the usual wall
    LONE_DOOR_COUNT = auto()  # how many doors meet none
    CUT_OFF = auto()  # 0, for each part to which no door leads that was recorded on both sides
    UNREACHED = auto()  # the same, even counting doors that were recorded on one side
    DOOR_CLEARANCE = auto()  # the clear distance in front of a lone door
    WINDOW_CLEARANCE = auto()  # the same, for a lone window
    WALL_CLEARANCE = auto()  # the same, by length, for any wall
    OUTDOOR_CLEARANCE = auto()  # the same, by length, for a balcony's
    EXPOSED_GUESS = auto()  # 0, by length, for an unmeasured edge that has no room behind it
    BOX_SLACK = auto()  # how far the walls' bounding box exceeds the rooms, as a length
    ON_BOX = auto()  # the distance of an outer wall from that box, by length
    # 0. The amount is the log-odds from clues that a model may have seen too.
    HEADING_CLUE = auto()
    PLACE_CLUE = auto()
    DOOR_CLUES = auto()


# The terms whose values are a model's beliefs, and not measurements.
MODEL_TERMS = tuple(term for term in Term if term.name.startswith("MODEL_"))
# The terms whose amounts are the log-odds from clues.
CLUE_TERMS = (Term.HEADING_CLUE, Term.PLACE_CLUE, Term.DOOR_CLUES)
UNFITTED_CLUE_WEIGHT = 1.3  # their height in a file that was fitted without them
# The terms that version 2 of the score's file, and version 1 of the reranker's, do not have.
LATER_TERMS = (
    *(Term.OVERLAP_OF_CAPTURES, Term.SAME_WALL, Term.FACING_UNMEASURED, Term.SAME_DOOR),
    *(Term.CROSSED_WALL, Term.EXPOSED_GUESS),
    *(Term.MODEL_THROUGH, Term.MODEL_WINDOW_THROUGH, *CLUE_TERMS),
)
WHOLE_PLAN_TERMS = tuple(term for term in Term if term >= Term.THICKNESS)
# The terms whose contacts have an opening as `first`. The others have a wall.
FROM_OPENING = tuple(term for term in Term if Term.MEETING <= term <= Term.MODEL_WINDOWS)
# The terms whose contacts have an opening as `second`.
TO_OPENING = tuple(t for t in FROM_OPENING if not Term.BLOCKED_DOOR <= t <= Term.WINDOW_ON_BALCONY)

_EXCESS = (-0.3, -0.14, -0.06, 0, 0.06, 0.14, 0.3, 0.6)
_STEP = (0, 0.04, 0.09, 0.17, 0.3)
_WIDTHS = (0, 0.05, 0.1, 0.16, 0.25, 0.45, 1.0)
_CLEARANCE = (0.3, 0.7, 1.2, 2, 4, 8)
_LOG_CHANCE = (-12, -6, -3, -1, 0)

# The values at which each curve has a height. It is level beyond the first and the last.
KNOTS: dict[Term, tuple[float, ...]] = dict.fromkeys(Term, (0,)) | {
    Term.OVERLAP: (0, 0.15, 0.35, 0.7, 1.4, 4),
    Term.OVERLAP_OF_CAPTURES: (0, 0.15, 0.35, 0.7, 1.4, 4),
    Term.SAME_WALL: (0, 0.08, 0.2),
    Term.FACING_UNMEASURED: (1, 2),
    Term.SAME_DOOR: (0, 0.15, 0.45),
    Term.MODEL_THROUGH: (-12, -8, -5, -2.5, 0, 3, 7),
    Term.MODEL_WINDOW_THROUGH: (-12, -6, -2.5, 0, 4),
    Term.FACING: _EXCESS,
    Term.FACING_ONCE: _EXCESS,
    Term.FACING_OUTDOOR: (-0.3, 0, 0.25, 0.6),
    Term.FACING_OPEN: (-0.25, -0.06, 0, 0.1),
    Term.TOUCH: (0, 0.3, 0.7, 1.0, 1.5, 2.5, 4, 8),
    Term.SAME_SPAN: (0, 0.08, 0.18, 0.33, 0.5),
    Term.SAME_SPAN_OUTDOOR: (0, 0.12, 0.33, 0.5),
    Term.BLOCKED_OPEN_PLAN: (-0.2, 0, 0.15, 0.4),
    Term.BLOCKED_JAMB: (-0.5, -0.2, -0.08, 0, 0.15, 0.5, 1.5),
    Term.NESTED: (-0.25, -0.08, 0, 0.08, 0.25, 0.5),
    Term.IN_LINE: _STEP,
    Term.IN_LINE_GLAZED: (0, 0.1, 0.3),
    Term.IN_LINE_OUTDOOR: (0, 0.1, 0.3),
    Term.IN_LINE_FAR: (0, 0.1, 0.3),
    Term.MEETING: (0, 0.04, 0.1, 0.2, 0.45),
    Term.DOOR_GAP: _EXCESS,
    Term.OPEN_PLAN_GAP: (-0.25, -0.06, 0, 0.06, 0.2, 0.6),
    Term.OUTDOOR_GAP: (-0.3, 0, 0.25, 0.6),
    Term.DOOR_WIDTHS: _WIDTHS,
    Term.OPEN_PLAN_WIDTHS: _WIDTHS,
    Term.WINDOW_WIDTHS: (0, 0.1, 0.25, 1.0),
    Term.HUB: (1, 2, 3, 5, 10),
    Term.LONE_DOOR: (0.5, 0.75, 1.0, 1.5),
    Term.MODEL_PRIOR: _LOG_CHANCE,
    Term.MODEL_WALL: (-10, -6, -4, -2.5, -1, 1, 4),
    Term.MODEL_WINDOWS: _LOG_CHANCE,
    Term.THICKNESS: (0, 0.05, 0.12, 0.25, 0.45),
    Term.LONE_DOOR_COUNT: (0, 1, 2, 3, 6),
    Term.DOOR_CLEARANCE: _CLEARANCE,
    Term.WINDOW_CLEARANCE: _CLEARANCE,
    Term.WALL_CLEARANCE: _CLEARANCE,
    Term.OUTDOOR_CLEARANCE: (0.3, 1.2, 8),
    Term.BOX_SLACK: (0, 0.2, 0.5, 1, 2, 4, 10),
    Term.ON_BOX: (0, 0.1, 0.3, 1, 3),
}

# The knots of all terms, one term after another.
ALL_KNOTS = np.array([knot for term in Term for knot in KNOTS[term]], float)
# A term's knots lie from FIRST_KNOT[term] up to FIRST_KNOT[term + 1].
FIRST_KNOT = np.cumsum([0, *(len(KNOTS[term]) for term in Term)])


def knots_of(term: Term) -> slice:
    """Where a term's knots lie in `ALL_KNOTS`, and so in any row of heights or features."""
    return slice(FIRST_KNOT[term], FIRST_KNOT[term + 1])


def with_terms(contacts: np.ndarray, *terms: Term) -> np.ndarray:
    """The contacts of any of these terms."""
    is_chosen = np.zeros(len(Term), bool)
    is_chosen[list(terms)] = True
    return contacts.compress(is_chosen[contacts["term"]])


def ends_of(contacts: np.ndarray) -> np.ndarray:
    """The `first` and `second` of each contact, as (contacts, 2)."""
    return np.column_stack([contacts["first"], contacts["second"]])


@inlined
def between_knots(term: int, value: float) -> tuple[int, int, float]:
    """The knots on either side of a value, and the share of it that belongs to the upper one."""
    low, last = FIRST_KNOT[term], FIRST_KNOT[term + 1] - 1
    if value <= ALL_KNOTS[low]:
        return low, low, 0.0
    while low < last and value > ALL_KNOTS[low + 1]:
        low += 1
    if low == last:
        return last, last, 0.0
    return low, low + 1, (value - ALL_KNOTS[low]) / (ALL_KNOTS[low + 1] - ALL_KNOTS[low])


@inlined
def height_at(heights: np.ndarray, term: int, value: float) -> float:
    """The height of a term's curve at a value."""
    low, high, share = between_knots(term, value)
    return heights[low] * (1 - share) + heights[high] * share
