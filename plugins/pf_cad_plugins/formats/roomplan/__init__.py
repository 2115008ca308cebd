"""Apple RoomPlan's JSON: a CapturedRoom, or a CapturedStructure of several."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import Options, Reader, hookimpl, mentions
from pf_cad.model import Survey


def _claims(path: Path, head: bytes) -> bool:
    """Whether a file is a capture. Keys come in any order, and `coreModel` can fill the head."""
    return mentions(head, '"coreModel"') or mentions(head, '"transform"', '"dimensions"')


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.roomplan.reader import read_capture

    return read_capture(paths[0])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of RoomPlan's JSON."""
    return [
        Reader(
            name="roomplan",
            api_version=1,
            suffixes=(".json",),
            title="a RoomPlan capture",
            read=_read,
            claims=_claims,
        )
    ]
