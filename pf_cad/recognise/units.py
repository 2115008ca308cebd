"""Choosing the units. Headers are often wrong, so doors and rooms must come out a sensible size."""

import math
from collections.abc import Sequence

import numpy as np

from pf_cad.model import METRES_PER_UNIT, Note

DOOR_WIDTH, ROOM_SIDE = 0.85, 4.2  # metres; the side is that of the largest room
HEADER_TRUST, CLEAR_MARGIN = 5.0, 2.5  # log-odds


def choose_units(
    declared: str | None, door_widths: Sequence[float], areas: Sequence[float]
) -> tuple[str, list[Note]]:
    door = float(np.quantile(door_widths, 0.35, method="lower")) if len(door_widths) else None
    side = math.sqrt(max(areas))

    def misfit(units: str) -> float:
        scale = METRES_PER_UNIT[units]
        size = math.log(side * scale / ROOM_SIDE)
        cost = (size / (0.8 if size > 0 else 0.55)) ** 2 / 2
        if door:
            cost += 4 * math.log1p((math.log(door * scale / DOOR_WIDTH) / 0.25) ** 2 / 3)
        return cost - HEADER_TRUST * (units == declared) + 0.7 * (units in ("in", "ft"))

    best, second = sorted(METRES_PER_UNIT, key=misfit)[:2]
    scale = METRES_PER_UNIT[best]
    doubtful = misfit(second) - misfit(best) < CLEAR_MARGIN or misfit(best) > 8
    if best == declared and not doubtful:
        return best, []
    said = f"the file says {declared}" if declared else "the file gives no units"
    sizes = f"the largest room is {(side * scale) ** 2:.1f} m2"
    if door:
        sizes += f" and a door is {door * scale:.2f} m wide"
    cure = f"; {second} is possible too, so set --units" if doubtful else ""
    return best, [Note("units", f"{said}; read as {best}, in which {sizes}{cure}", doubtful)]
