"""The role of each feature: by its words, and then by where it lies among the rooms.

There are more roles than a layer has. An "extent" is the outline of a site, a building or a storey.
"data" describes other features, and a "label" is a point that names a room. What is "unknown" has
no word, and what is "doubtful" may be a room.
"""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from pf_cad.recognise.vocabulary import OPENING_ROLES, Vocabulary
from pf_cad_plugins.formats.geojson.features import NAME_KEYS, Feature

PIECE_ROLES = ("room", "fragment")
WORD_ROLES = (*OPENING_ROLES, "room", "wall", "contents", "annotation")
IMDF_ROLES = {"unit": "room", "opening": "door"}
IMDF_ROLES |= dict.fromkeys(("fixture", "kiosk", "detail", "amenity", "anchor"), "contents")
IMDF_ROLES |= dict.fromkeys(("venue", "footprint", "level", "section", "geofence"), "extent")
IMDF_ROLES |= dict.fromkeys(("address", "building", "occupant", "relationship"), "data")
# The categories of IMDF's units that are solid, or have no floor.
IMDF_NO_ROOMS = (
    "brick",
    "column",
    "concrete",
    "drywall",
    "glass",
    "opentobelow",
    "structure",
    "wood",
)
EXTENT = re.compile(
    r"(building|footprint|level|floor|storey|venue|site|plot)([ _:-]?(outline|footprint|part))?",
    re.IGNORECASE,
)
# Words for things that are also what a room is used for.
USES = re.compile(
    r"electric|equipment|fitting|stable|porter|infrastructure|landscap|steps", re.IGNORECASE
)
WIDEST_THING = {"wall": 1.2, "contents": 0.6, "annotation": 0.6, "unknown": 0.6}  # metres
WIDEST_THING |= dict.fromkeys(OPENING_ROLES, 1.5)
SLIM = 29  # the perimeter squared over the area, of a rectangle of 5 to 1
ADJOINING = 0.55  # metres; shapes this near are a wall apart
SMALLEST_ROOM = 1.0  # square metres
IN_ROOMS = 0.3  # the share of a thing that lies in rooms, if it is their contents


def with_role(feature: Feature, file_name: str, vocabulary: Vocabulary) -> Feature:
    """The feature with its role: by its properties, then its file's name, and last its geometry."""
    if imdf := IMDF_ROLES.get(feature.text("imdf")):
        role: str | None = imdf
        if imdf == "room" and feature.text("category") in IMDF_NO_ROOMS:
            role = "contents"
    elif feature.text("kind") == "fragment" and feature.is_area:
        role = "fragment"
    else:
        role = _role_by_properties(feature, vocabulary) or _role_by_file(
            feature, file_name, vocabulary
        )
    if role == "room" and _is_ring(feature.shape):
        return feature._replace(role=role, shape=shapely.Polygon(feature.shape))
    if feature.is_area:
        return feature._replace(role=role or "room")
    if role == "room":  # a point is its label
        role = "label" if isinstance(feature.shape, shapely.Point) else "doubtful"
    return feature._replace(role=role or "unknown")


def _role_by_properties(feature: Feature, vocabulary: Vocabulary) -> str | None:
    if not feature.is_area and feature.text("door") not in ("", "no"):  # as OpenStreetMap has it
        return "door"
    for kind in feature.kinds:
        if (role := vocabulary.role(kind)) not in WORD_ROLES:
            continue
        if role == "contents" and any(map(vocabulary.room_type, feature.kinds)):
            return "room" if feature.is_area else role  # a stair
        # The last word says what a thing is: an "equipment room", but a "room door".
        last = re.split(r"[\W_]+", kind.strip())[-1]
        is_vague = last.casefold() in ("outline", "surface")
        is_plain_room = vocabulary.role(last) == "room" and not is_vague
        return "room" if is_plain_room and " " in kind and feature.is_area else role
    return None


def _role_by_file(feature: Feature, file_name: str, vocabulary: Vocabulary) -> str | None:
    """The role that a file's name gives a feature, if the name is about doors, windows or walls.

    The name of a file of doors says so, but "12 Wall Street" is an address.
    """
    role = vocabulary.role(file_name)
    if role not in (*OPENING_ROLES, "wall"):
        return None
    if not feature.is_area:
        return role
    words = re.findall(r"[^\W\d_]+", file_name) or [""]
    roles = [vocabulary.role(word) for word in words]
    is_slim = feature.shape.length**2 > SLIM * feature.shape.area
    if not is_slim and vocabulary.role(feature.text(*NAME_KEYS)) == "room":
        return None
    are_plural = [word.casefold().endswith(("s", "en", "er")) for word in words]
    is_subject = len(words) == 1 or (roles[-1] == role and role != "wall")
    is_subject |= any(plural and own == role for plural, own in zip(are_plural, roles, strict=True))
    if "room" in roles:  # "rooms and doors"
        return role if is_slim and len(feature.shape.exterior.coords) < 7 else None
    return role if is_subject or (is_slim and roles[-1] == role) else None


def with_roles_by_place(features: Sequence[Feature]) -> list[Feature]:
    """The features, in metres, with the roles that their places among the rooms bear out.

    Whatever its word, a shape that is as wide as a room and lies in none may be one. It is one
    if it adjoins a room and its word can name a use, as "Electrical" does.
    """
    features = _without_extents(features)
    rooms = [each for each in features if each.role == "room"]
    shapes = shapely.make_valid(np.array([room.shape for room in rooms], object))
    tree = shapely.STRtree(shapes)
    found = list(features)
    wide = _room_sized(features) if rooms else []
    # Most are furniture, which one query settles.
    wide_shapes = np.array([features[n].shape for n in wide], object)
    inner, holder = tree.query(wide_shapes, "within").tolist()
    held = {
        wide[n]
        for n, room in zip(inner, holder, strict=True)
        if _on_one_storey(features[wide[n]], rooms[room])
    }
    for number in (number for number in wide if number not in held):
        feature = features[number]
        shape = shapely.make_valid(
            feature.shape if feature.is_area else shapely.Polygon(feature.shape)
        )
        adjoining = tree.query(shape, "dwithin", ADJOINING)
        near = [n for n in adjoining if _on_one_storey(feature, rooms[n])]
        if shapely.area(shapely.intersection(shapes[near], shape)).sum() > IN_ROOMS * shape.area:
            continue
        is_use = feature.is_area and any(map(USES.search, feature.kinds))
        found[number] = feature._replace(role="room" if near and is_use else "doubtful")
    return found


def _without_extents(features: Sequence[Feature]) -> list[Feature]:
    """The features, where a "floor" or a "building" with rooms in it is an extent and no room."""
    rooms = {n: each for n, each in enumerate(features) if each.role == "room"}
    named = {
        number
        for number, each in rooms.items()
        if any(map(EXTENT.fullmatch, each.kinds)) or (each.text("building") and not each.kinds)
    }
    if not named:
        return list(features)
    inner = shapely.point_on_surface([each.shape for n, each in rooms.items() if n not in named])
    return [
        each._replace(role="extent") if n in named and each.shape.intersects(inner).any() else each
        for n, each in enumerate(features)
    ]


def _room_sized(features: Sequence[Feature]) -> list[int]:
    """The indices of the closed shapes that are no rooms by their words, but as wide as one."""
    numbers = [
        number
        for number, each in enumerate(features)
        if each.role in WIDEST_THING and "imdf" not in each.properties
        if each.is_area or (each.role == "unknown" and _is_ring(each.shape))
    ]
    shapes = np.array([shapely.Polygon(features[n].shape) for n in numbers], object)
    limits = np.array([WIDEST_THING[features[n].role] for n in numbers])
    # A square of side w has an area of w / 4 for each metre of outline, and any wider shape more.
    is_wide = shapely.area(shapes) > np.maximum(shapely.length(shapes) * limits / 4, SMALLEST_ROOM)
    is_wide[is_wide] = ~shapely.is_empty(shapely.buffer(shapes[is_wide], -limits[is_wide] / 2))
    return [number for number, wide in zip(numbers, is_wide, strict=True) if wide]


def _on_one_storey(one: Feature, other: Feature) -> bool:
    return not (one.storeys and other.storeys and set(one.storeys).isdisjoint(other.storeys))


def _is_ring(shape: shapely.Geometry) -> bool:
    return isinstance(shape, shapely.LineString) and shape.is_closed and len(shape.coords) > 3
