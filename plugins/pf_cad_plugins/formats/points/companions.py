"""Files beside a list of points that add nothing to it, and change nothing."""

import math
import re
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.model import METRES_PER_UNIT
from pf_cad_plugins.formats.points.table import Table, load

# What Leica iCON adds to a room's name, for its drawings and photos, and for its field report.
VIEWS = re.compile(r"[_ -]+([23]d\.d(xf|wg)|panorama)", re.IGNORECASE)
REPORT = re.compile(r"[_ -]+(fukoku|report|rapor|rapport|bericht|informe)\.csv", re.IGNORECASE)
ROUNDING = 0.001  # metres, by which a report's points may differ


def is_companion(claimed: Path, other: Path) -> bool:
    """Whether `other` only repeats the `claimed` list: as a drawing, a report or a copy."""
    ending = other.name[len(claimed.stem) :]
    if VIEWS.fullmatch(ending):
        return True
    if other.stem == claimed.stem or other.suffix.lower() != ".csv":
        return False
    is_report = bool(REPORT.fullmatch(ending))
    try:
        original, copy = load(claimed), load(other)
    except InputError:
        return is_report
    if is_report:  # which words its points in its own way
        return _same_places(original, copy, ROUNDING)
    return _same_places(original, copy, 1e-9) and all(
        (one.room, one.storey, one.labels) == (two.room, two.storey, two.labels)
        for one, two in zip(original.shots, copy.shots, strict=True)
    )


def _same_places(original: Table, copy: Table, tolerance: float) -> bool:
    """Whether two tables list the same points in the same order, to so many metres."""

    def places(table: Table) -> list[tuple[float, float, float]]:
        scale = METRES_PER_UNIT[table.units or original.units or copy.units or "m"]
        return [(s.place.real * scale, s.place.imag * scale, s.z * scale) for s in table.shots]

    return len(original.shots) == len(copy.shots) and all(
        math.dist(*pair) <= tolerance for pair in zip(places(original), places(copy), strict=True)
    )
