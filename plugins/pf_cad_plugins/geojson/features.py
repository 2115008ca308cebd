"""The features of a file, and what each one is."""

import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

import shapely
from shapely.geometry import shape

from pf_cad.errors import InputError, expecting
from pf_cad.files import read_bytes
from pf_cad.profile import Profile
from pf_cad.recognise import Vocabulary
from pf_cad.recognise.known import finite
from pf_cad.recognise.sheet import OPENING_ROLES

KIND_KEYS = ("kind", "feature_type", "type", "category", "class", "layer", "indoor")
ROLES = (*OPENING_ROLES, "room", "wall", "contents", "annotation")


class Feature(NamedTuple):
    shape: shapely.Geometry  # of one part
    role: str  # one of ROLES, or "fragment"
    properties: dict[str, Any]  # with keys in lower case

    def text(self, *keys: str) -> str:
        values = (self.properties.get(key) for key in keys)
        return next(
            (str(v).strip() for v in values if isinstance(v, str | int | float) and v != ""), ""
        )


class Collection(NamedTuple):
    features: list[Feature]
    crs: str
    is_own: bool  # written by pfcad


def load(path: Path, vocabulary: Vocabulary) -> Collection:
    with expecting(path, "GeoJSON"):
        document, features = json.loads(read_bytes(path)), []
        is_bare = "coordinates" in document or "geometries" in document
        for item in [{"geometry": document}] if is_bare else document.get("features", [document]):
            given = {"id": item.get("id"), **(item.get("properties") or {})}
            properties = {key.lower(): value for key, value in given.items()}
            try:
                whole = shapely.force_2d(shape(item["geometry"])) if item["geometry"] else None
            except shapely.errors.ShapelyError as error:
                raise ValueError(error) from error
            finite(shapely.get_coordinates(whole))
            for part in shapely.get_parts(shapely.get_parts(whole)):
                feature = Feature(part, "", properties)
                features += [feature._replace(role=_role(feature, path, vocabulary))] * (
                    not part.is_empty
                )
        crs = (document.get("crs") or {}).get("properties", {}).get("name", "")
        return Collection(features, crs, "pfcad" in document)


def with_their_openings(paths: Sequence[Path]) -> list[list[Path]]:
    """A file without rooms goes with the file of rooms whose name is most like its own."""
    if len(paths) == 1:
        return [list(paths)]
    groups = {path: [path] for path in paths if _may_hold_rooms(path)}
    for path in (path for path in paths if groups and path not in groups):
        likeness = {each: SequenceMatcher(a=path.stem, b=each.stem).ratio() for each in groups}
        groups[max(groups, key=likeness.__getitem__)].append(path)
    return list(groups.values()) or [[path] for path in paths]


def _may_hold_rooms(path: Path) -> bool:
    try:
        features = load(path, Vocabulary(Profile())).features
    except InputError:
        return True  # reading it will say what is wrong
    return any(feature.role in ("room", "fragment") for feature in features)


def _role(feature: Feature, path: Path, vocabulary: Vocabulary) -> str:
    """By its properties, then by its file's name, and last by its geometry."""
    is_area = isinstance(feature.shape, shapely.Polygon)
    if feature.text("kind") == "fragment" and is_area:
        return "fragment"
    said = (vocabulary.role(feature.text(key)) for key in KIND_KEYS if feature.text(key))
    role = next((role for role in said if role in ROLES), None)
    if role == "contents" and any(vocabulary.room_type(feature.text(key)) for key in KIND_KEYS):
        role = "room"  # a stair
    if role is None and (named := vocabulary.role(path.stem)) in (*OPENING_ROLES, "wall"):
        # "rooms and doors.geojson" does not make a door of a room.
        words = path.stem.replace("_", " ").replace("-", " ").split()
        role = (
            None
            if is_area and "room" in map(vocabulary.role, words) and not _is_slim(feature)
            else named
        )
    if role in (None, "room"):
        return "room" if is_area else "contents"
    return role


def _is_slim(feature: Feature) -> bool:
    """Whatever its unit: as a door in a wall is, at over 5 to 1."""
    return bool(
        feature.shape.length**2 > 29 * feature.shape.area and len(feature.shape.exterior.coords) < 7
    )
