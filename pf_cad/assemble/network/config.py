"""The priors of the network adjustment. Lengths are metres, and each sigma a standard deviation.

They were set by hand, from how buildings are made and measured. Nothing here was fitted.
"""

from enum import IntEnum
from typing import NamedTuple


class Noise(IntEnum):
    """A variance component: a kind of measuring error, whose size each survey shows for itself."""

    NONE = 0
    WIDTH = 1  # of an opening
    DOOR = 2  # in an opening's place along its wall
    WALL = 3  # in a face's place
    CORNER = 4  # in a corner's place, beyond its faces' errors, which tilts them
    STATED = 5  # a factor on the errors that a room's source states


class Usual(IntEnum):
    """A thickness that many walls of a building share, and which is an unknown itself."""

    NONE = 0
    INNER = 1
    OUTER = 2  # also that of bearing walls, and of those that were outer walls once


class Case(NamedTuple):
    """One thing that may be true of an observed value: it is normal about `mean`, plus a `usual`.

    With a `noise`, its sigma is a multiple of that error.
    """

    chance: float
    sigma: float
    mean: float = 0.0
    usual: Usual = Usual.NONE
    noise: Noise = Noise.NONE


class Prior(NamedTuple):
    """A mixture of cases for one kind of observation. The first case is the expected one."""

    name: str
    cases: tuple[Case, ...]
    firmness: float = 12.0  # how many observations its chances are worth, beside the survey's own
    start: int = -1  # the case that is taken to hold at first; the last one commits to least


def _wall(name: str, same: float, near: float, thicker: float, outer: float, odd: float) -> Prior:
    cases = (
        Case(same, 0.008, usual=Usual.INNER),
        Case(near, 0.025, usual=Usual.INNER),
        Case(thicker, 0.05, 0.06, Usual.INNER),
        Case(outer, 0.015, usual=Usual.OUTER),
        Case(odd, 0.2, 0.3),
    )
    return Prior(name, cases)


def _in_line(name: str, flush: float, nearly: float, apart: float) -> Prior:
    return Prior(name, (Case(flush, 0.006), Case(nearly, 0.06), Case(apart, 0.22)), firmness=40)


def _measured(name: str, sigma: float, noise: Noise, slip: float, blunder: Case) -> Prior:
    good = Case(1 - slip - blunder.chance, sigma, noise=noise)
    return Prior(name, (good, Case(slip, 3 * sigma, noise=noise), blunder), firmness=60, start=0)


def known_to(sigma: float, name: str = "", mean: float = 0.0) -> Prior:
    """The prior of an observation that is simply normal."""
    return Prior(name, (Case(1.0, sigma, mean),))


# The gap between two faces.
WALL_WITH_DOOR = _wall("wall with a door", 0.64, 0.2, 0.12, 0.025, 0.015)
BLANK_WALL = _wall("blank wall", 0.55, 0.18, 0.12, 0.04, 0.11)
ONCE_OUTER_WALL = _wall(
    "once outer wall", 0.2, 0.05, 0.15, 0.5, 0.1
)  # glazed, or of a finished plan
OUTER_WALL = _wall("outer wall", 0.01, 0.01, 0.02, 0.94, 0.02)  # with a door to a balcony
BALCONY_WALL = Prior(  # beside a balcony, where it may end a party wall
    "balcony wall",
    (Case(0.55, 0.015, usual=Usual.OUTER), Case(0.35, 0.1, 0.03, Usual.OUTER), Case(0.1, 0.2, 0.3)),
)
OPEN_BOUNDARY = Prior(
    "open boundary",
    (Case(0.93, 0.006), Case(0.05, 0.03, usual=Usual.INNER), Case(0.02, 0.2, 0.2)),
    firmness=4,
)
PERHAPS_OPEN = Prior(  # one of the faces is open somewhere, or was not measured
    "wall or boundary",
    (Case(0.5, 0.01, usual=Usual.INNER), Case(0.25, 0.01), Case(0.25, 0.15, 0.15)),
)
ON_CENTRE_LINES = Prior(
    "centre line",
    (
        Case(0.9, 0.002, usual=Usual.INNER),
        Case(0.06, 0.04, usual=Usual.INNER),
        Case(0.04, 0.25, 0.2),
    ),
)

# The step from one face to another that continues it, or that stands on it.
FACADE = _in_line("facade", 0.5, 0.28, 0.22)
IN_LINE = _in_line("in line", 0.36, 0.3, 0.34)
FAR_IN_LINE = _in_line("far in line", 0.25, 0.2, 0.55)
BALCONY_IN_LINE = _in_line("balcony in line", 0.15, 0.15, 0.7)
FACADE_ABOVE = _in_line("facade above", 0.6, 0.25, 0.15)
WALL_ABOVE = _in_line("wall above", 0.35, 0.2, 0.45)

# Measurements.
FACE = _measured("face", 1.0, Noise.WALL, 0.01, Case(0.0002, 0.3))
STATED_FACE = _measured("stated face", 1.0, Noise.STATED, 0.01, Case(0.0002, 0.3))
DOOR_OFFSET = Prior(  # a jamb may have been taken at its frame, or read wrongly
    "door", (Case(0.955, 2**0.5, noise=Noise.DOOR), Case(0.04, 0.07), Case(0.005, 0.25)), 60, 0
)
REVEAL = _measured("reveal", 1.0, Noise.WALL, 0.03, Case(0.02, 0.15))
PARALLEL = _measured("parallel", 1.0, Noise.CORNER, 0.08, Case(0.04, 0.03))
WIDTHS = Prior(  # one side may have been measured over its frame
    "widths", (Case(0.7, 2**0.5, noise=Noise.WIDTH), Case(0.2, 0.03, 0.14), Case(0.1, 0.2)), 4
)
TAPE = Prior("tape", (Case(0.9995, 0.003), Case(0.0005, 2.0)), firmness=1000, start=0)
PERIMETER = Prior("perimeter", (Case(0.98, 0.06), Case(0.02, 3.0)), firmness=1000, start=0)
PLUMB = Prior("plumb", (Case(0.9, 0.01), Case(0.1, 0.2)), firmness=1000, start=0)
CORNER_DOOR = Prior(  # on one side the corner may have cut its frame short
    "door in a corner", (Case(0.55, 2**0.5, noise=Noise.DOOR), Case(0.43, 0.04), Case(0.02, 0.2))
)
UNLIKE_DOORS = Prior(  # either side may have been measured to another line at one jamb
    "unlike doors", (Case(0.5, 2**0.5, noise=Noise.DOOR), Case(0.5, 0.12))
)
OUTER_REVEAL = Prior(  # it may reach only to the frame
    "outer reveal", (Case(0.6, 0.015, usual=Usual.OUTER), Case(0.4, 0.15, 0.2))
)
SLIDE = known_to(1.0, "slide")  # along a wall, so that a room with no door stays about there
CORRECTED = known_to(0.03, "corrected")  # a blunder, about the size that its test gave
DAMPING = known_to(10.0, "damping")

# The usual thicknesses themselves.
INNER_WALLS = Prior(
    "inner walls", (Case(0.72, 0.028, 0.12), Case(0.18, 0.07, 0.22), Case(0.1, 0.16, 0.48)), 1000
)
OUTER_WALLS = Prior("outer walls", (Case(0.98, 0.062, 0.285), Case(0.02, 0.18, 0.5)), 1000)
PERHAPS_NO_WALLS = Prior("no walls", (Case(0.8, 0.001), Case(0.2, 0.05, 0.09)), 1000)


class NoisePrior(NamedTuple):
    """A scaled inverse chi-squared prior on a variance component."""

    sigma: float  # in metres, or as a multiple of the component that it `follows`
    freedom: float  # how many residuals that guess is worth
    least: float
    follows: Noise = Noise.NONE


NOISE_PRIORS = {
    Noise.WIDTH: NoisePrior(0.012, 1.0, 0.003),
    Noise.DOOR: NoisePrior(1.0, 8.0, 0.003, Noise.WIDTH),
    Noise.WALL: NoisePrior(0.55, 8.0, 0.002, Noise.DOOR),
    Noise.CORNER: NoisePrior(0.5, 2.0, 0.0005, Noise.WALL),
    Noise.STATED: NoisePrior(1.0, 20.0, 0.5),
}


class NetworkConfig(NamedTuple):
    """Which observations are formed, how long they are sampled, and what is then reported."""

    reach: float = 1.2  # between two faces that may be in line
    shortest_wall: float = 0.25  # that two faces must share
    max_overlap: float = 0.45  # by which two faces may pass each other, and still be one wall
    most_missed: float = 4.0  # no walls could make up more of a taped length, so it moves nothing
    max_step: float = 0.45  # between two faces that may be in line
    adjacent: float = 0.75  # along them, within which only a wall parts two such faces
    short_face: float = 0.6  # a shorter one is a pier or a duct, and in line only by chance
    guess_error: float = 0.1  # of a face that was not measured
    least_error: float = 0.002  # that a source is believed to have
    unlike: float = 0.25  # by which the two sides of a door differ, if they are of different things
    in_corner: float = 0.01  # from a jamb to the end of its wall
    usual_inner: float = 0.12
    square: float = 1e-4  # radians; rooms that are usually this square were drawn so, and keep it
    no_wall: float = 0.04  # rooms that usually lie closer were measured to centre lines
    outer_share: float = 0.2  # by which outer walls differ from inner ones that are as thick
    largest_group: int = 30  # rooms; of a larger finished plan, only a part is observed
    context: float = 6.0  # a finished plan's rooms count if they lie this near to a loose one
    sweeps: int = 100
    fewest_sweeps: int = 25
    sweep_work: float = 16_000  # sweeps times unknowns, past which there are fewer sweeps
    burn_in: float = 0.15  # of the sweeps
    temperature: float = 1.15  # of the cases, since neighbouring observations repeat each other
    draws: int = 10  # from each sweep
    climbs: int = 3  # sweeps without noise, that lead to a mode
    block: int = 160  # unknowns that are integrated out together
    mode_widths: tuple[float, float] = (0.03, 0.3)  # of the kernel that finds the likeliest plan
    mode_spread: float = 3.0  # its width between those, in the sweeps' usual distances
    moved_far: float = (
        0.25  # after two neighbours move so far apart, the observations are formed anew
    )
    rounds: int = 3
    own_errors: float = 2.0  # of a face, by which a corner may be out within its own room
    unmodelled: float = 0.018  # added in quadrature to an accuracy, for what no prior foresees
    level: float = 0.95  # of an accuracy
    met: float = 0.01  # within which an earlier plan meets a length, and so need not move
    clearly_better: float = 0.1  # gain in accuracy, for which it moves all the same
    believed: float = 0.65  # the probability from which faces in line derive a thickness
    derived_sigma: float = 0.09  # of a thickness that other observations fix
    taped_share: float = 0.85  # of its variance, under which a tape is what fixes it
    same_wall: float = 0.02  # from a hinted usual thickness, for a wall to be one of those


class BlunderConfig(NamedTuple):
    """The test for blunders. A cost is the log-likelihood that one must gain."""

    smallest: float = 0.19
    largest: float = 0.8
    usual: float = 0.3  # the size by which suspects are ranked
    sharpness: float = 1.4  # a power of the cases' chances, which the priors keep vague
    face_cost: float = 4.3
    door_cost: float = 5.3
    overlap_cost: float = 6.0  # at most, for a wall that is thinner than nothing
    shortest_face: float = 0.8
    suspects: int = 14  # that are tested
    boxing_cost: float = 2.5  # more, if one of these rooms is too short: its pipes may be boxed in
    boxed_rooms: tuple[str, ...] = ("bathroom", "toilet", "laundry", "kitchen")
    rival: float = 3.0  # log-odds behind the best, within which another is named too
    same_size: float = 0.08
    most: int = 3  # that are named
    usual_count: int = 60  # measurements; among more, some look wrong by chance, and so cost more
    contradiction: float = 0.06  # by which a measured length must be missed
    width_errors: float = 4.0  # and so many errors of a door's width more
    involved: float = 0.05  # the response of another length that holds it back
    most_named: int = 6  # of those


class AdviceConfig(NamedTuple):
    """The choice of the next measurement."""

    sigma: float = 0.005  # with which it would be measured
    power: float = 2.0  # of the corners' variances, so that the worst count most
    draws: int = 270  # at least, of those that there are
    most_corners: int = 44  # between which tapes are tried
    shortest_tape: float = 1.0
    wall_preference: float = 0.9  # the share of the best tape's gain that a wall must bring
    least_gain: float = 0.02
    urgent: float = 0.4  # the accuracy past which it is asked first, in a plan this likely:
    likely: float = 0.5


NETWORK = NetworkConfig()
BLUNDERS = BlunderConfig()
ADVICE = AdviceConfig()
