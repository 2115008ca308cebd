"""Making the entities of a new IFC4 model, in metres. Equal plans give equal files."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import ifcopenshell
import ifcopenshell.guid
import shapely

from pf_cad.errors import one_line
from pf_cad.geometry import ring_of
from pf_cad.model import Point

Entity = Any  # IfcOpenShell's objects, which have no static types

BASIS = "Pfcad_Basis"  # the property set that says which values were measured
VERSION = 1  # of that set, and of the boundaries from which pfcad reads its own model again
LONGEST_LABEL = 255
UNITS = {
    "LENGTHUNIT": "METRE",
    "AREAUNIT": "SQUARE_METRE",
    "VOLUMEUNIT": "CUBIC_METRE",
    "PLANEANGLEUNIT": "RADIAN",
}


def label(text: str | None) -> str | None:
    """A text as an IfcLabel, or None if it is empty."""
    return one_line(text or "")[:LONGEST_LABEL] or None


class Model:
    """A model under construction. Shapes are given in the plan, and stored about its `origin`."""

    def __init__(self, seed: str, origin: Point) -> None:
        self.file: Entity = ifcopenshell.file(schema="IFC4")
        self.origin = origin
        self._seed, self._numbers = hashlib.sha256(seed.encode()), count()
        self._up = self.new("IfcDirection", (0.0, 0.0, 1.0))
        self.context = self.new(
            "IfcGeometricRepresentationContext", None, "Model", 3, 1e-5, self.axes()
        )
        self._body = self.new(
            "IfcGeometricRepresentationSubContext",
            ContextIdentifier="Body",
            ContextType="Model",
            ParentContext=self.context,
            TargetView="MODEL_VIEW",
        )
        units = [self.new("IfcSIUnit", UnitType=kind, Name=name) for kind, name in UNITS.items()]
        self.units = self.new("IfcUnitAssignment", units)

    def new(self, kind: str, *values: Any, **named: Any) -> Entity:
        """A new entity."""
        return self.file.create_entity(kind, *values, **named)

    def rooted(self, kind: str, name: str | None = None, **named: Any) -> Entity:
        """A new entity that has a GlobalId."""
        (digest := self._seed.copy()).update(f" {next(self._numbers)}".encode())
        guid = ifcopenshell.guid.compress(digest.hexdigest()[:32])
        return self.new(kind, guid, None, label(name), **named)

    def axes(self, x: float = 0.0, y: float = 0.0, z: float = 0.0, along: complex = 1) -> Entity:
        """Axes at a point, with x in this direction."""
        point = self.new("IfcCartesianPoint", (float(x), float(y), float(z)))
        if along == 1:
            return self.new("IfcAxis2Placement3D", point)
        direction = self.new("IfcDirection", (float(along.real), float(along.imag), 0.0))
        return self.new("IfcAxis2Placement3D", point, self._up, direction)

    def placement(
        self, parent: Entity, at: complex | None = None, z: float = 0.0, along: complex = 1
    ) -> Entity:
        """A placement within a product's, at a point of the plan or else at the origin."""
        shift = 0j if at is None else at - complex(*self.origin)
        return self.new(
            "IfcLocalPlacement", parent.ObjectPlacement, self.axes(shift.real, shift.imag, z, along)
        )

    def polyline(
        self, points: Sequence[Point], closed: bool = False, origin: Point | None = None
    ) -> Entity:
        """A polyline in plan."""
        x, y = origin or self.origin
        own = [self.new("IfcCartesianPoint", (round(a - x, 6), round(b - y, 6))) for a, b in points]
        return self.new("IfcPolyline", own + own[:closed])

    def prism(self, shape: shapely.Geometry, height: float, origin: Point | None = None) -> Entity:
        """The body that a shape of one or more polygons sweeps out, upwards from its placement."""
        solids = []
        for part in shapely.get_parts(shapely.remove_repeated_points(shape, 2e-5)):
            outer = self.polyline(ring_of(part.exterior), True, origin)
            holes = [self.polyline(ring_of(hole, False), True, origin) for hole in part.interiors]
            kind = "IfcArbitraryProfileDefWithVoids" if holes else "IfcArbitraryClosedProfileDef"
            profile = self.new(kind, "AREA", None, outer, *[holes] * bool(holes))
            solids.append(
                self.new("IfcExtrudedAreaSolid", profile, self.axes(), self._up, float(height))
            )
        body = self.new("IfcShapeRepresentation", self._body, "Body", "SweptSolid", solids)
        return self.new("IfcProductDefinitionShape", None, None, [body])

    def describe(self, product: Entity, name: str, values: Mapping[str, Any]) -> None:
        """Give a product a set of properties, which are truth values, numbers or texts."""

        def wrapped(value: Any) -> Entity:
            kinds = {bool: "IfcBoolean", float: "IfcReal", int: "IfcInteger"}
            return self.new(
                kinds.get(type(value), "IfcText"),
                one_line(value) if isinstance(value, str) else value,
            )

        own = [
            self.new("IfcPropertySingleValue", key, None, wrapped(v))
            for key, v in values.items()
            if v not in (None, "")
        ]
        self._define(product, self.rooted("IfcPropertySet", name, HasProperties=own))

    def measure(self, product: Entity, name: str, values: Mapping[str, float]) -> None:
        """Give a product a set of quantities. The end of each name says what kind it is."""

        def quantity(key: str, value: float) -> Entity:
            kind = next((each for each in ("Area", "Volume") if key.endswith(each)), "Length")
            return self.new(f"IfcQuantity{kind}", key, None, None, round(float(value), 6))

        own = [quantity(key, value) for key, value in values.items()]
        self._define(product, self.rooted("IfcElementQuantity", name, Quantities=own))

    def _define(self, product: Entity, definition: Entity) -> None:
        self.rooted(
            "IfcRelDefinesByProperties",
            RelatedObjects=[product],
            RelatingPropertyDefinition=definition,
        )

    def aggregate(self, whole: Entity, parts: Sequence[Entity]) -> None:
        """Make some products the parts of another."""
        self.rooted("IfcRelAggregates", RelatingObject=whole, RelatedObjects=list(parts))
