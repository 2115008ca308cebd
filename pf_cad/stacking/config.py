"""The numbers of stacking, which were set by hand. Lengths are metres, and gains log-odds."""

from typing import NamedTuple


class StackingConfig(NamedTuple):
    """How storeys are sampled, which poses are tried, and how they are scored."""

    pitch: float = 0.25  # between the samples of a face
    most_samples: int = 1500  # of the upper storey's faces, and of its floor
    coarse_samples: int = 160  # by which all poses are judged first
    beyond_wall: float = 0.9  # a face is an outer one if there is no room so far behind it
    smallest_corner: float = 0.5  # radians; a slighter bend casts no vote
    most_corners: int = 500
    most_turns: int = 8
    same_bisector: float = 0.25  # radians, between two corners that vote for a shift
    vote_pitch: float = 0.5
    shifts_per_turn: int = 30
    finalists: int = 10
    icp_widths: tuple[float, ...] = (0.4, 0.25, 0.12)  # of the kernel in each step of refinement
    same_pose: float = 0.6  # by which the farthest corner differs, at most
    on_wall: float = 0.1  # the width of the kernel by which a face stands on another
    near_wall: float = 0.3  # and of a wider one, since walls get thinner upwards
    near_share: float = 0.35
    # For each metre of face that stands on another.
    outer_gain: float = 0.6
    inner_gain: float = 0.2
    window_gain: float = 0.35  # more, if both have a window there
    overhang_cost: float = 4.0  # for the logarithm of the area that has no room below it
    small_overhang: float = 6.0  # square metres, up to which that cost is about linear
    overhang_margin: float = 0.3
    # For what goes on down. Where no stair is drawn, the landing is still over the hall.
    shaft_gains: tuple[tuple[str, float], ...] = (
        ("stair", 8),
        ("lift", 8),
        ("duct", 3),
        ("hall", 3),
    )
    least_cover: float = 0.5  # of the smaller, for one room to be above another
    same_way_up: float = 2.5  # if two finished storeys are drawn so
    broken_hint: float = 60.0
    plumb: float = 0.35  # by which a corner may miss the one that a hint puts it above
    same_corner_gain: float = 8.0  # if those two also point the same way
    same_size: float = 0.25  # the logarithm of the ratio of two stairs' areas
    beside: float = 1.0  # within which those were meant to be on each other
    shifted_stair_chance: float = 0.8  # at most, for a pose whose walls say otherwise
    usual_length: float = 90.0  # of a storey's faces; more of them repeat each other's evidence
    temperature: float = 1.2
    unseen_score: float = 7.0  # of all the poses that were not tried, together
    support_weight: float = 0.7  # of a registration's score, in choosing the upper storey's layout
    supported_layouts: int = 16  # that are registered for that
    least_support: float = 0.5  # the mean confidence in the rooms of the storey below
    usual_rise: float = 2.8  # from floor to floor
    floor_depth: float = 0.3  # from a ceiling to the floor above it
    in_one_frame: float = 0.5  # of the smaller storey, if two are drawn on each other


STACKING = StackingConfig()
