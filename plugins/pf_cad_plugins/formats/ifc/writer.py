"""Writing the building as an IFC4 model. Each product says which of its values were assumed."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np
import shapely

from pf_cad.building.areas import flats_of, storey_areas
from pf_cad.building.cuts import Cut
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey, build_storeys
from pf_cad.building.walls import BuiltWall, walls_of
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon
from pf_cad.hooks import Options
from pf_cad.memos import knows_north, review_mark
from pf_cad.model import Arrangement, Opening, Piece, Survey
from pf_cad.sheets.margin import title_fields
from pf_cad_plugins.formats.ifc.entities import BASIS, VERSION, Entity, Model, label
from pf_cad_plugins.formats.ifc.siting import georeference

# In metres:
USUAL_SLAB, THINNEST_SLAB, THICKEST_SLAB = 0.2, 0.05, 0.6
LEAF = 0.05  # the thickness of a door or a pane
ORIGIN_STEP = 100.0  # a plan far from the origin is stored about a point near it, in such steps
LEAST_CUT = 0.05  # the share of an opening that must lie in a wall to be cut from it
SPACE_TYPES = {"balcony": "EXTERNAL", "garage": "PARKING"}


def _basis(is_measured: object) -> str:
    return "measured" if is_measured else "assumed"


def render(survey: Survey, arrangement: Arrangement, options: Options) -> bytes:
    """The content of an IFC file."""
    storeys, fields = build_storeys(survey, arrangement, options), title_fields(options)
    x, y = (np.round(np.array(storeys[0].rooms[0].outline[0]) / ORIGIN_STEP) * ORIGIN_STEP).tolist()
    # The same job keeps its GlobalIds when it is written again, and no other job has them.
    model = Model(repr([(p.name, p.outline) for p in survey.pieces]), (x, y))
    project = model.rooted(
        "IfcProject",
        fields.get("project", "Survey"),
        RepresentationContexts=[model.context],
        UnitsInContext=model.units,
    )
    crs = options["crs"] or (survey.sources[0].crs if survey.sources else "")
    placement = model.new("IfcLocalPlacement", None, model.axes() if crs else model.axes(x, y))
    site = model.rooted("IfcSite", "Site", ObjectPlacement=placement, CompositionType="ELEMENT")
    if crs:
        georeference(model, site, crs)
    name = fields.get("address", "Building")
    building = model.rooted(
        "IfcBuilding", name, ObjectPlacement=model.placement(site), CompositionType="ELEMENT"
    )
    about = {"Version": VERSION, "NorthFrom": _basis(crs or knows_north(survey, arrangement))}
    model.describe(building, BASIS, about | {key.title(): value for key, value in fields.items()})
    model.aggregate(project, [site])
    model.aggregate(site, [building])

    doubts, flats = arrangement.doubts, flats_of(survey)
    working = {
        each.piece: {}
        if options["final"]
        else {
            "Id": each.piece,
            "Confidence": round(each.confidence, 3),
            "Review": "; ".join(doubts.get(each.piece, [])),
        }
        for each in arrangement.placements
    }
    builders = [StoreyBuilder(model, building, each, options["wall_height"]) for each in storeys]
    for below, own, above in zip([None, *builders], builders, [*builders[1:], None], strict=False):
        own.add_spaces(
            {room.id: working[room.id] | {"Flat": flats.get(room.id)} for room in own.storey.rooms}
        )
        own.add_elements(below, above)
    model.aggregate(building, [each.entity for each in builders])

    header = model.file.header.file_name
    header.time_stamp, header.originating_system = (
        "2000-01-01T00:00:00",
        f"pfcad {version('pfcad')}",
    )
    model.file.header.file_description.description = ("ViewDefinition [DesignTransferView]",)
    mark = f"/* {BLANK_SEAL} {review_mark(arrangement)} */"
    return model.file.to_string().replace("\nDATA;", f"\nDATA;\n{mark}", 1).encode()


class StoreyBuilder:
    """Adds one storey to a model, with all that is in it."""

    def __init__(self, model: Model, building: Entity, storey: Storey, usual_height: float) -> None:
        self.model, self.storey, self._usual_height = model, storey, usual_height
        self.bottom = min(map(storey.floor_of, storey.rooms))
        self.ceiling = max(storey.ceiling_of(room, usual_height) for room in storey.rooms)
        self._spaces: dict[str, Entity] = {}
        place = storey.place
        self.entity = model.rooted(
            "IfcBuildingStorey",
            storey.title,
            ObjectPlacement=model.placement(building, z=place.elevation),
            CompositionType="ELEMENT",
            Elevation=float(place.elevation),
        )
        model.describe(
            self.entity,
            BASIS,
            {"Storey": place.name, "ElevationFrom": _basis(place.is_elevation_measured)},
        )
        areas = storey_areas(storey, Measures())
        model.measure(
            self.entity,
            "Qto_BuildingStoreyBaseQuantities",
            {"NetFloorArea": areas.net, "GrossFloorArea": areas.gross},
        )

    def _prism(
        self,
        kind: str,
        name: str,
        shape: shapely.Geometry,
        bottom: float,
        top: float,
        **named: object,
    ) -> Entity:
        placement = self.model.placement(self.entity, z=bottom - self.storey.place.elevation)
        body = self.model.prism(shape, top - bottom)
        return self.model.rooted(
            kind, name, ObjectPlacement=placement, Representation=body, **named
        )

    def add_spaces(self, properties: dict[str, dict[str, object]]) -> None:
        """Add a space for each room, with these further properties, by the room's id."""
        model, storey = self.model, self.storey
        for number, room in enumerate(storey.rooms, 1):
            shape, floor = polygon(room), storey.floor_of(room)
            height = storey.ceiling_of(room, self._usual_height) - floor
            name = room.number or (
                f"{storey.place.name}.{number:02}" if storey.place.name else f"{number:02}"
            )
            self._spaces[room.id] = space = self._prism(
                "IfcSpace",
                name,
                shape,
                floor,
                floor + height,
                LongName=label(room.name),
                ObjectType=room.type,
                CompositionType="ELEMENT",
                PredefinedType=SPACE_TYPES.get(room.type, "INTERNAL"),
            )
            sizes = {
                "Height": height,
                "GrossPerimeter": shape.exterior.length,
                "NetFloorArea": shape.area,
            }
            sizes |= {
                "GrossFloorArea": shapely.Polygon(shape.exterior).area,
                "NetVolume": shape.area * height,
            }
            model.measure(space, "Qto_SpaceBaseQuantities", sizes)
            model.describe(space, "Pset_SpaceCommon", {"IsExternal": room.type == "balcony"})
            basis = {
                "OutlineFrom": _basis(not room.unmeasured_edges),
                "HeightFrom": _basis(room.height),
                "MeasuredOn": storey.measured_on,
            }
            model.describe(space, BASIS, basis | properties[room.id])
        model.aggregate(self.entity, list(self._spaces.values()))

    def slab_thickness(self, below: "StoreyBuilder | None") -> float:
        """The thickness of the floor, which fills any likely gap to the ceilings below."""
        gap = self.bottom - below.ceiling if below else USUAL_SLAB
        return max(gap, THINNEST_SLAB) if gap <= THICKEST_SLAB else USUAL_SLAB

    def add_elements(self, below: "StoreyBuilder | None", above: "StoreyBuilder | None") -> None:
        """Add the slab, the walls, and the doors and windows with their openings."""
        model, storey = self.model, self.storey
        top = above.bottom - above.slab_thickness(self) if above else self.ceiling
        top = max(top, self.bottom + 1)
        shape = shapely.union_all(
            [storey.footprint, storey.solid, *map(polygon, storey.rooms)], grid_size=1e-4
        )
        shape, thickness = (
            shape.buffer(0.005, join_style="mitre")
            .buffer(-0.005, join_style="mitre")
            .simplify(1e-3),
            self.slab_thickness(below),
        )
        slab = self._prism(
            "IfcSlab",
            f"{storey.title} slab",
            shape,
            self.bottom - thickness,
            self.bottom,
            PredefinedType="FLOOR",
        )
        model.measure(slab, "Qto_SlabBaseQuantities", {"Width": thickness, "GrossArea": shape.area})
        is_derived = (
            below
            and storey.place.is_elevation_measured
            and all(r.height for r in below.storey.rooms)
        )
        model.describe(
            slab,
            BASIS,
            {"ThicknessFrom": "derived" if is_derived and thickness != USUAL_SLAB else "assumed"},
        )

        built = walls_of(storey)
        walls = [self._wall(each, top) for each in built]
        tree, elements = shapely.STRtree([each.shape for each in built]), [slab, *walls]
        for cut in storey.cuts:
            near = tree.query(cut.shape, "intersects")
            shares = shapely.area(shapely.intersection(tree.geometries[near], cut.shape))
            hosts = [
                walls[near[n]] for n in np.argsort(-shares) if shares[n] > LEAST_CUT * shares.sum()
            ]
            elements += self._opening(cut, hosts, top)
        model.rooted(
            "IfcRelContainedInSpatialStructure",
            RelatedElements=elements,
            RelatingStructure=self.entity,
        )

    def _wall(self, wall: BuiltWall, top: float) -> Entity:
        model, name, height = (
            self.model,
            "Outer wall" if wall.is_outer else "Inner wall",
            top - self.bottom,
        )
        entity = self._prism(
            "IfcWall", name, wall.shape, self.bottom, top, PredefinedType="SOLIDWALL"
        )
        sizes = {
            "Length": wall.shape.area / wall.thickness,
            "Width": wall.thickness,
            "Height": height,
        }
        model.measure(
            entity,
            "Qto_WallBaseQuantities",
            sizes
            | {"GrossFootprintArea": wall.shape.area, "GrossVolume": wall.shape.area * height},
        )
        model.describe(entity, "Pset_WallCommon", {"IsExternal": wall.is_outer})
        has_heights = bool(self.storey.measured_height)
        model.describe(
            entity,
            BASIS,
            {
                "ThicknessFrom": wall.thickness_from,
                "HeightFrom": "derived" if has_heights else "assumed",
            },
        )
        return entity

    def _opening(self, cut: Cut, hosts: list[Entity], top: float) -> Iterator[Entity]:
        """Cut an opening through its walls, and give any door or window that fills it."""
        model, room = self.model, cut.sides[0][0]
        floor = self.storey.floor_of(room)
        sill, head = cut.heights(self.storey.ceiling_of(room, self._usual_height) - floor)
        voids = []
        for host in hosts:
            voids.append(
                self._prism(
                    "IfcOpeningElement",
                    cut.mark,
                    cut.shape,
                    floor + sill,
                    floor + head,
                    PredefinedType="OPENING",
                )
            )
            model.rooted(
                "IfcRelVoidsElement", RelatingBuildingElement=host, RelatedOpeningElement=voids[-1]
            )
        if cut.kind == "opening":
            element = voids[0] if voids else model.rooted("IfcVirtualElement", cut.mark)
        else:
            yield (element := self._filling(cut, floor + sill, head - sill))
            for void in voids[:1]:
                model.rooted(
                    "IfcRelFillsElement",
                    RelatingOpeningElement=void,
                    RelatedBuildingElement=element,
                )
        basis = {
            f"{key.title()}From": _basis(cut.measured(key) is not None) for key in ("sill", "head")
        }
        model.describe(element, BASIS, basis | {"Reveal": cut.measured("reveal")})
        for side in cut.sides:
            self._boundary(*side, element, is_inner=len(cut.sides) > 1)

    def _filling(self, cut: Cut, level: float, height: float) -> Entity:
        """A door or window. A leaf opens towards its y axis, and is hung left or right of that."""
        is_turned = cut.swing == "out"
        along = (cut.end - cut.start) / cut.width * (-1 if is_turned else 1)
        start = complex(cut.at(cut.width * is_turned, cut.depth / 2))
        model, kind = self.model, cut.kind.title()
        element = model.rooted(
            f"Ifc{kind}",
            cut.mark,
            ObjectPlacement=model.placement(
                self.entity, start, level - self.storey.place.elevation, along
            ),
            Representation=model.prism(
                shapely.box(0, -LEAF / 2, cut.width, LEAF / 2), height, origin=(0, 0)
            ),
            Tag=label(cut.mark),
            OverallHeight=float(height),
            OverallWidth=float(cut.width),
            PredefinedType=kind.upper(),
        )
        if cut.kind == "door":
            element.OperationType = _operation(cut, is_left=(cut.hinge == "start") != is_turned)
            if element.OperationType == "USERDEFINED":
                element.UserDefinedOperationType = cut.swing
        model.measure(
            element,
            f"Qto_{kind}BaseQuantities",
            {"Width": cut.width, "Height": height, "Area": cut.width * height},
        )
        return element

    def _boundary(self, room: Piece, opening: Opening, element: Entity, is_inner: bool) -> None:
        """Record an opening just as one room has it, which its other side may not quite match."""
        self.model.rooted(
            "IfcRelSpaceBoundary",
            "1stLevel",
            Description=opening.kind,
            RelatingSpace=self._spaces[room.id],
            RelatedBuildingElement=element,
            ConnectionGeometry=self.model.new(
                "IfcConnectionCurveGeometry", self.model.polyline([opening.start, opening.end])
            ),
            PhysicalOrVirtualBoundary="PHYSICAL"
            if element.is_a("IfcBuildingElement")
            else "VIRTUAL",
            InternalOrExternalBoundary="INTERNAL" if is_inner else "NOTDEFINED",
        )


def _operation(cut: Cut, is_left: bool) -> str:
    if cut.swing in (
        "slides",
        "folds",
    ):  # the standard types also say which way, which is not known
        return "USERDEFINED"
    if not (cut.swing and cut.hinge):
        return "NOTDEFINED"
    swing = "DOUBLE_SWING" if cut.swing == "both" else "SINGLE_SWING"
    return (
        f"DOUBLE_DOOR_{swing}"
        if cut.hinge == "both"
        else f"{swing}_{'LEFT' if is_left else 'RIGHT'}"
    )
