"""One part of a GeoJSON feature."""

from typing import Any, NamedTuple

import shapely

from pf_cad.errors import one_line

KIND_KEYS = ("kind", "feature_type", "type", "category", "class", "layer", "indoor")
NAME_KEYS = ("name", "label", "room_name", "title")


class Feature(NamedTuple):
    item: str  # in the account
    shape: shapely.Geometry  # which is empty if the feature has none
    properties: dict[str, Any]  # with keys in lower case
    z: float | None = None  # its lowest, if its coordinates have heights
    role: str = ""  # see `roles.role_of`
    storeys: tuple[str, ...] = ()

    def text(self, *keys: str) -> str:
        """The first of these properties that it has. IMDF gives a name in each language."""
        for key in keys:
            value = self.properties.get(key)
            if isinstance(value, dict):
                value = next(iter(value.values()), None)
            if isinstance(value, str | int | float) and (text := one_line(str(value))):
                return text
        return ""

    @property
    def kinds(self) -> list[str]:
        """All that its properties call it."""
        return [text for key in KIND_KEYS if key in self.properties and (text := self.text(key))]

    @property
    def is_area(self) -> bool:
        return isinstance(self.shape, shapely.Polygon)
