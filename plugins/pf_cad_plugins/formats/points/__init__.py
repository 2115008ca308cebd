"""Lists of points from laser instruments, in the order in which they were shot.

`table` and `cells` parse the text, and `labels` sorts the shots into rooms. `room` finds each
room's corners and openings, which `checks` tests against the other shots.
"""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import ENCODING, Options, Reader, hookimpl
from pf_cad.model import Survey
from pf_cad_plugins.formats.points.companions import is_companion
from pf_cad_plugins.formats.points.table import holds_points


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.points.reader import read_points

    return read_points(paths[0], options["units"], options["encoding"], options["profile"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of point lists."""
    return [
        Reader(
            name="points",
            api_version=1,
            suffixes=(".csv", ".tsv", ".txt"),
            title="a list of points under the headers X and Y",
            read=_read,
            options=(ENCODING,),
            claims=holds_points,
            companion=is_companion,
        )
    ]
