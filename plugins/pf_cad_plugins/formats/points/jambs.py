"""Doors and windows among a room's shots."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

# In metres:
BAND = 0.06  # shots of one floor or ceiling differ in height by about this
PLUMB = 0.1  # the two shots of a jamb, in plan
NARROWEST, LOWEST = 0.3, 0.3


def frames(places: np.ndarray, rises: np.ndarray, allowed: np.ndarray) -> Iterator[np.ndarray]:
    """Four shots in a row that are the corners of an upright rectangle, in any order."""
    fours = np.arange(len(places) - 3)[:, None] + np.arange(4)
    if not len(fours := fours[allowed[fours].all(1)]):
        return
    by_height = np.take_along_axis(fours, np.argsort(rises[fours], 1, kind="stable"), 1)
    low, high = by_height[:, :2], by_height[:, 2:]
    straight, crossed = (abs(places[top] - places[low]) for top in (high, high[:, ::-1]))
    high = np.where((straight.sum(1) <= crossed.sum(1))[:, None], high, high[:, ::-1])
    is_frame = (
        (abs(places[high] - places[low]).max(1) < PLUMB)
        & (abs(places[low[:, 0]] - places[low[:, 1]]) > NARROWEST)
        & ((rises[high] - rises[low]).min(1) > LOWEST)
        & (np.maximum(np.ptp(rises[low], axis=1), np.ptp(rises[high], axis=1)) < 2 * BAND)
    )
    free = 0
    for frame in fours[is_frame]:
        if frame[0] >= free:
            yield frame
            free = frame[-1] + 1


def pairs(places: np.ndarray, tagged: np.ndarray) -> Iterator[np.ndarray]:
    """The shots of each opening that was shot as two jambs, or across a diagonal.

    A jamb may be shot twice. Only shots in a row are paired, so that an odd one shifts no others.
    """
    for _, own in groupby(enumerate(tagged), lambda pair: pair[1] - pair[0]):
        run, start = np.array([shot for _, shot in own]), 0
        for end in range(1, len(run)):
            if end > start and abs(places[run[end]] - places[run[start]]) > NARROWEST:
                # The next opening may begin just beyond a mullion.
                reach = PLUMB if end == len(run) - 2 else PLUMB / 2
                is_twice = (
                    end + 1 < len(run) and abs(places[run[end + 1]] - places[run[end]]) < reach
                )
                yield run[start : end + 1 + is_twice]
                start = end + 1 + is_twice


def jambs_of(places: np.ndarray) -> np.ndarray:
    """The two ends of an opening, from its shots."""
    near = abs(places - places[0]) < NARROWEST
    return np.array([places[near].mean(), places[~near].mean() if not near.all() else places[-1]])
