"""GeoJSON features, and their storeys: by a property, by IMDF's levels, or by their heights."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import shapely

from pf_cad.errors import one_line
from pf_cad.geometry import polygon
from pf_cad.model import Note, Piece, note_on
from pf_cad.recognise.known import storeys_by_height
from pf_cad.recognise.vocabulary import storey_in

# The properties that may say what a feature is, what it is called, and where.
KIND_KEYS = ("kind", "feature_type", "type", "category", "class", "layer", "indoor")
NAME_KEYS = ("name", "label", "room_name", "title")
STOREY_KEYS = ("storey", "story", "level", "floor", "level_id")

RANGE = re.compile(r"(-?\d{1,2}) ?[-\u2013] ?(-?\d{1,2})")
BELOW_FLOOR = 0.5  # metres by which the foot of a door may lie
STACKED = 0.9  # rooms that cover less than this share of their total area lie on each other


class Feature(NamedTuple):
    """One point, line or polygon of a GeoJSON feature, with the feature's properties."""

    item: str  # in the account
    shape: shapely.Geometry  # which is empty if the feature has none
    properties: dict[str, Any]  # with keys in lower case
    z: float | None = None  # its lowest, if its coordinates have heights
    role: str = ""  # see `roles`
    storeys: tuple[str, ...] = ()

    def text(self, *keys: str) -> str:
        """The first of these properties that it has, or "". Of IMDF's languages, the first."""
        for key in keys:
            value = self.properties.get(key)
            if isinstance(value, dict):
                value = next(iter(value.values()), None)
            if isinstance(value, str | int | float) and (text := one_line(str(value))):
                return text
        return ""

    @property
    def kinds(self) -> list[str]:
        """The values of all its properties that say what it is."""
        return [text for key in KIND_KEYS if key in self.properties and (text := self.text(key))]

    @property
    def is_area(self) -> bool:
        """Whether it is a polygon."""
        return isinstance(self.shape, shapely.Polygon)


def with_storeys(features: Sequence[Feature], is_own: bool) -> list[Feature]:
    """The features with the storeys that they state, or else that their heights show.

    If the file `is_own`, pfcad wrote it, and only the property `storey` counts.
    """
    if is_own:
        return [f._replace(storeys=(s,) if (s := f.text("storey")) else ()) for f in features]
    ordinals = _imdf_ordinals(features)
    features = [each._replace(storeys=_stated_storeys(each, ordinals)) for each in features]
    rooms = [each for each in features if each.role == "room"]
    heights = [room.z for room in rooms]
    if not any(room.storeys for room in rooms):
        names = storeys_by_height(heights)
    else:
        names = [room.storeys[0] if len(room.storeys) == 1 else None for room in rooms]
    floors = sorted(
        {(z, name) for z, name in zip(heights, names, strict=True) if z is not None and name}
    )
    if len({z for z, _ in floors}) < 2:
        return features

    def by_height(feature: Feature) -> Feature:
        if feature.storeys or feature.z is None:
            return feature
        reach = feature.z + (0 if feature.role == "room" else BELOW_FLOOR)
        below = [name for z, name in floors if z <= reach] or [floors[0][1]]
        return feature._replace(storeys=(below[-1],))

    return list(map(by_height, features))


def storey_notes(rooms: Sequence[Feature], pieces: Sequence[Piece]) -> list[Note]:
    """A note if the property `floor` seems to hold what floors are made of, and not storeys."""
    words = {
        word
        for room in rooms
        if not room.text("storey", "story", "level")
        if len(word := room.text("floor")) > 3 and word.isalpha() and not storey_in(word)
    }
    if len(words) < 2:
        return []
    shapes = [polygon(piece) for piece in pieces]
    if shapely.union_all(shapes).area < STACKED * shapely.area(shapes).sum():
        return []
    cause = f"`floor` was taken for the storey, but holds {', '.join(sorted(words)[:4])}"
    return [note_on(pieces, "guessed-storey", f"{cause}; give each room a `storey`")]


def _imdf_ordinals(features: Sequence[Feature]) -> dict[str, str]:
    """The ordinal of each IMDF level, by its id."""
    levels = {f.text("id"): f.text("ordinal") for f in features if f.text("imdf") == "level"}
    wanted = {each.text("level_id") for each in features} - {""}
    if len(levels) == len(wanted) == 1:
        return dict(zip(wanted, levels.values(), strict=True))
    return levels


def _stated_storeys(feature: Feature, ordinals: dict[str, str]) -> tuple[str, ...]:
    """The storeys that a feature's properties name.

    OpenStreetMap writes several as "0;1" or "0-2", and more under `repeat_on`.
    """
    lists = (feature.properties.get(key) for key in STOREY_KEYS)
    listed = next((";".join(map(str, each)) for each in lists if isinstance(each, list)), "")
    text = feature.text(*STOREY_KEYS) or listed
    if not text:
        return ()
    names = []
    for part in f"{ordinals.get(text) or text};{feature.text('repeat_on')}".split(";"):
        if span := RANGE.fullmatch(part := part.strip()):
            low, high = sorted(map(int, span.groups()))
            names += [str(level) for level in range(low, high + 1)]
        elif re.fullmatch(r"[-+]?\d+(\.0+)?", part):
            names.append(str(int(float(part))))
        elif part:
            names.append(storey_in(part) or part)
    return tuple(dict.fromkeys(names))
