"""magicplan's Plan Exchange XML, bare or inside a reply of its API."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import Options, Reader, hookimpl, mentions
from pf_cad.model import Survey


def _claims(path: Path, head: bytes) -> bool:
    return mentions(head, "<plan", "<floor") or mentions(head, "magicplan_format_xml")


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.magicplan.reader import read_plan

    return read_plan(paths[0], options["profile"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of magicplan's exports."""
    suffixes = ".xml", ".json"
    return [
        Reader(
            name="magicplan",
            api_version=1,
            suffixes=suffixes,
            title="a magicplan export",
            read=_read,
            claims=_claims,
        )
    ]
