"""Lists of points from laser instruments, in the order in which they were shot."""

import re
from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import Options, Reader, hookimpl
from pf_cad.model import Survey
from pf_cad_plugins.points.table import holds_points, same_points

# What Leica iCON adds to a room's name, for its drawings, its photos and its field report.
COMPANION = re.compile(
    r"[_ -]+([23]d\.d(xf|wg)|panorama|(fukoku|report|rapor|rapport|bericht|informe)\.csv)",
    re.IGNORECASE,
)


def _is_companion(claimed: Path, other: Path) -> bool:
    if COMPANION.fullmatch(other.name[len(claimed.stem) :]):
        return True
    return (
        other.stem != claimed.stem
        and other.suffix.lower() == ".csv"
        and same_points(claimed, other)
    )


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.points.reader import read_points

    return read_points(paths[0], options["units"], options["profile"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    return [
        Reader(
            name="points",
            api_version=1,
            suffixes=(".csv", ".tsv", ".txt"),
            title="a list of points under the headers X and Y",
            read=_read,
            claims=holds_points,
            companion=_is_companion,
        )
    ]
