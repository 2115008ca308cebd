"""Loading the features of a GeoJSON file, and deciding which files are read together."""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import shapely
from shapely.geometry import shape

from pf_cad.errors import InputError, expecting
from pf_cad.files import decoded, read_bytes
from pf_cad.profile import Profile
from pf_cad.recognise.known import finite
from pf_cad.recognise.vocabulary import Vocabulary
from pf_cad_plugins.formats.geojson.features import NAME_KEYS, Feature
from pf_cad_plugins.formats.geojson.roles import PIECE_ROLES, with_role

SIMPLE = shapely.Point, shapely.LineString, shapely.Polygon
LONGEST_NAME = 40  # characters of a feature's name in the account


class FeatureFile(NamedTuple):
    """What one GeoJSON file holds."""

    features: list[Feature]
    crs: str  # its name, or ""
    own: dict[str, Any] | None  # what pfcad says of it, if pfcad wrote it


def load(path: Path, vocabulary: Vocabulary, encoding: str | None = None) -> FeatureFile:
    """The features of a file in its own coordinates, each with the role that its words give it."""
    with expecting(path, "GeoJSON"):
        document = json.loads(decoded(read_bytes(path), encoding))
        if "coordinates" in document or "geometries" in document:
            listed = [{"geometry": document}]
        elif path.name == "manifest.json" and "type" not in document:
            listed = []
        else:
            listed = document.get("features", [document])
        parts = [part for number, each in enumerate(listed, 1) for part in _parts(number, each)]
        finite(shapely.get_coordinates([part.shape for part in parts]))
        features = [with_role(part, path.stem, vocabulary) for part in parts]
        crs = (document.get("crs") or {}).get("properties", {}).get("name", "")
        return FeatureFile(features, crs, document.get("pfcad"))


def _parts(number: int, entry: dict[str, Any]) -> Iterator[Feature]:
    """A Feature for each simple part of an entry's geometry, or an empty one if it has none."""
    properties = {key.lower(): value for key, value in (entry.get("properties") or {}).items()}
    properties.setdefault("id", entry.get("id"))
    if "feature_type" in entry:
        properties["imdf"] = entry["feature_type"]
    try:
        whole = shape(entry["geometry"]) if entry["geometry"] else shapely.Point()
    except shapely.errors.ShapelyError as error:
        raise ValueError(error) from error
    parts = [whole]
    while not all(isinstance(part, SIMPLE) for part in parts):
        parts = list(shapely.get_parts(parts))
    for index, part in enumerate(parts or [shapely.Point()], 1):
        found = Feature(f"feature {number}", part, properties)
        if len(parts) > 1:
            found = found._replace(item=f"part {index} of {found.item}")
        if name := found.text(*NAME_KEYS):
            found = found._replace(item=f"{found.item} ({name[:LONGEST_NAME]})")
        if part.has_z:
            z = finite(shapely.get_coordinates(part, include_z=True))[:, 2].min()
            found = found._replace(shape=shapely.force_2d(part), z=float(z))
        yield found


def files_read_together(paths: Sequence[Path]) -> list[list[Path]]:
    """The files in groups: each without rooms joins the file of rooms most like it in name."""
    if len(paths) == 1:
        return [list(paths)]
    groups = {path: [path] for path in paths if _may_hold_rooms(path)}
    if not groups:
        return [[path] for path in paths]
    for path in (path for path in paths if path not in groups):
        similarity = {each: SequenceMatcher(a=path.stem, b=each.stem).ratio() for each in groups}
        groups[max(groups, key=similarity.__getitem__)].append(path)
    return list(groups.values())


def _may_hold_rooms(path: Path) -> bool:
    try:
        features = load(path, Vocabulary(Profile())).features
    except InputError:
        return True  # reading it will say what is wrong
    return any(feature.role in PIECE_ROLES for feature in features)
