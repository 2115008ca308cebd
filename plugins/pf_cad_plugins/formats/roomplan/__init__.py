"""Apple RoomPlan's JSON: a CapturedRoom, or a CapturedStructure of several."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import Options, Reader, hookimpl, mentions
from pf_cad.model import Survey


def _claims(path: Path, head: bytes) -> bool:
    """The keys come in any order, and the opaque `coreModel` alone can fill the head."""
    return mentions(head, '"coreModel"') or mentions(head, '"transform"', '"dimensions"')


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.roomplan.reader import read_capture

    return read_capture(paths[0])


@hookimpl
def pfcad_readers() -> list[Reader]:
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
