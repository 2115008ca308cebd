"""GeoJSON: polygons as rooms, with their doors and windows in the same file or beside it."""

from collections.abc import Sequence
from pathlib import Path

from pf_cad.hooks import ENCODING, Options, Reader, hookimpl, mentions
from pf_cad.model import Survey


def _claims(path: Path, head: bytes) -> bool:
    if path.suffix.lower() == ".geojson":
        return True
    if path.name == "manifest.json" and path.with_name("unit.geojson").exists():  # of IMDF
        return True
    return mentions(head, '"FeatureCollection"') or mentions(head, '"coordinates"', '"type"')


def _group(paths: Sequence[Path]) -> list[list[Path]]:
    from pf_cad_plugins.formats.geojson.loading import files_read_together

    return files_read_together(paths)


def _read(paths: Sequence[Path], options: Options) -> Survey:
    from pf_cad_plugins.formats.geojson.reader import read_features

    return read_features(paths, options["units"], options["encoding"], options["profile"])


@hookimpl
def pfcad_readers() -> list[Reader]:
    """The reader of GeoJSON, which also takes a folder of IMDF."""
    return [
        Reader(
            name="geojson",
            api_version=1,
            suffixes=(".geojson", ".json"),
            title="GeoJSON",
            read=_read,
            options=(ENCODING,),
            claims=_claims,
            group=_group,
        )
    ]
