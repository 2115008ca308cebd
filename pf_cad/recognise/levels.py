"""Storeys from the heights of floors."""

from collections.abc import Sequence

import numpy as np

__all__ = ["storeys_by_height"]

MIN_RISE = 1.9  # metres; nearer floors are split levels of one storey, which steps may join


def storeys_by_height(elevations: Sequence[float | None]) -> list[str | None]:
    """The storey of each floor, counted from "0" upwards, given its elevation in metres.

    An unknown elevation gives None, and so does every floor if all are on one storey.
    """
    measured = np.unique([each for each in elevations if each is not None]).tolist()
    lowest = list[float]()  # the floor at which each storey begins
    for elevation in measured:
        if not lowest or elevation - lowest[-1] >= MIN_RISE:
            lowest.append(elevation)
    return [
        None
        if each is None or len(lowest) < 2
        else str(np.searchsorted(lowest, each, side="right") - 1)
        for each in elevations
    ]
