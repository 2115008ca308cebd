"""The conditions of a survey: how large its errors are, and how often each trouble occurs."""

from dataclasses import dataclass, fields

import numpy as np

from pf_cad_training.data.survey.choices import NAMED_CONDITIONS

# The share of each manner of surveying in training. A tidy survey has only small errors.
MANNERS = {
    "tidy": 0.14,
    "hurried": 0.16,
    "doorless": 0.15,
    "laser": 0.1,
    "scan": 0.16,
    "phone": 0.16,
    "once": 0.13,
}
USUAL_WALL_ERRORS = {"hurried": 0.04, "laser": 0.007, "scan": 0.04, "phone": 0.035}  # metres
OTHER_WALL_ERROR, LARGEST_WALL_ERROR, LARGEST_DOOR_ERROR = 0.02, 0.075, 0.14
SEVERAL_HOMES_SHARE = 0.06  # of the jobs in training, which hold two unrelated homes


@dataclass(frozen=True)
class Conditions:
    """How badly each plan is surveyed. Every array has one value for each plan.

    Errors are standard deviations.
    """

    wall_error: np.ndarray  # metres, across each wall
    corner_error: np.ndarray  # metres; unlike wall error, it bends angles
    door_error: np.ndarray  # metres, on position and on width
    face_error: np.ndarray  # metres, by which all of a room's walls are out alike
    scale_error: np.ndarray  # of each room, as a share of its size
    error_spread: np.ndarray  # of the logarithm of the factor on each room's errors
    out_of_square: np.ndarray  # radians by which the building's own right angles are out
    doors_lost: np.ndarray  # chance for each side of a door
    doors_once: np.ndarray  # chance that a door is recorded only in the room that it swings into
    doors_over_frame: np.ndarray  # chance for each side of a door
    false_doors: np.ndarray  # about how many a room has, such as wardrobes and mirrors
    kinds_mistaken: np.ndarray  # chance that an opening is recorded as one of another kind
    windows_lost: np.ndarray  # chance for each window
    names_lost: np.ndarray  # chance for each room's type
    rooms_not_entered: np.ndarray  # chance for a dead end, which is greater for a cupboard
    rooms_split: np.ndarray  # chance that a passage is captured in two parts; less for other rooms
    boundaries_unrecorded: np.ndarray  # chance that both sides draw an open boundary as a wall
    boundaries_as_doors: np.ndarray  # whether open-plan boundaries were drawn as doors
    guesses_marked: np.ndarray  # whether the survey says which of its edges it did not measure
    homes: int = 1  # so many consecutive plans make one job, as separate buildings

    @classmethod
    def named(cls, name: str, count: int) -> "Conditions":
        """One of the fixed conditions that solvers are measured under, for so many plans."""
        values = NAMED_CONDITIONS[name]
        arrays = {
            field.name: np.full(count, values.get(field.name, 0), float)
            for field in fields(cls)
            if field.name != "homes"
        }
        return cls(**arrays, homes=int(values.get("homes", 1)))

    @classmethod
    def varied(cls, count: int, rng: np.random.Generator, homes: int = 1) -> "Conditions":
        """Random conditions for training, for so many plans in jobs of `homes` plans.

        Each job has one of the `MANNERS`, with the troubles that go with it. All but the tidy ones
        may have any other trouble too, so that no trouble is learned only in company with another.
        """
        jobs = -(-count // homes)
        drawn = rng.choice(list(MANNERS), jobs, p=list(MANNERS.values()))
        tidy, hurried, doorless, laser, scan, phone, once = (drawn == name for name in MANNERS)
        scanned = scan | phone

        def sometimes(chance: np.ndarray | float, low: float, high: float) -> np.ndarray:
            return (rng.random(jobs) < chance) * rng.uniform(low, high, jobs)

        def trouble(usual: np.ndarray, elsewhere: float, low: float, high: float) -> np.ndarray:
            return sometimes(np.where(usual, 0.85, elsewhere * ~tidy), low, high)

        usual_errors = np.select(
            [drawn == name for name in USUAL_WALL_ERRORS],
            list(USUAL_WALL_ERRORS.values()),
            OTHER_WALL_ERROR,
        )
        wall_error = np.minimum(usual_errors * rng.lognormal(0, 0.5, jobs), LARGEST_WALL_ERROR)
        door_error = wall_error * rng.uniform(1.1, np.where(scanned | laser, 2.4, 1.9))
        some_lost = sometimes(hurried, 0.02, 0.2) + sometimes(scanned, 0.02, 0.28)
        some_lost += sometimes(0.15 * (laser | once), 0, 0.1)
        arrays = {
            "wall_error": wall_error,
            "corner_error": wall_error * sometimes(0.15, 0, 0.7),
            "door_error": np.minimum(door_error, LARGEST_DOOR_ERROR),
            "face_error": trouble(phone, 0.05, 0, 0.04),
            "scale_error": trouble(scanned, 0.08, 0.002, 0.02),
            "error_spread": sometimes(0.25 * ~tidy, 0.1, 0.5),
            "out_of_square": trouble(laser, 0.12, 0.05, 0.22) ** 2,
            "doors_lost": np.where(doorless, 1 - sometimes(0.1, 0, 0.4), some_lost),
            "doors_once": np.minimum(sometimes(once, 0.5, 2.5), 1),
            "doors_over_frame": trouble(laser, 0.15, 0.05, 0.7),
            "false_doors": trouble(scanned, 0.08, 0.02, 0.4),
            "kinds_mistaken": trouble(phone, 0.1, 0, 0.2),
            "windows_lost": sometimes(0.2, 1, 1) + sometimes(0.1 + 0.7 * scanned, 0, 0.5),
            "names_lost": sometimes(0.12 + 0.5 * hurried, 1, 1) + sometimes(0.4, 0, 0.35),
            "rooms_not_entered": trouble(scanned | laser, 0.15, 0, 0.35),
            "rooms_split": trouble(phone, 0.03 * ~doorless, 0.3, 1),
            "boundaries_unrecorded": trouble(phone, 0.08 * ~doorless, 0.3, 1),
            "boundaries_as_doors": rng.random(jobs) < 0.12,
            "guesses_marked": rng.random(jobs) < np.where(phone, 0.85, 0.3),
        }
        return cls(**{k: np.repeat(v, homes)[:count] for k, v in arrays.items()}, homes=homes)


def draw_home_count(rng: np.random.Generator) -> int:
    """How many unrelated homes a job holds in training."""
    return 2 if rng.random() < SEVERAL_HOMES_SHARE else 1
