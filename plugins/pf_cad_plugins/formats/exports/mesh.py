"""Writing the building in 3D, as GLB or OBJ: in metres, with y up, as both expect."""

import re
from collections.abc import Iterator

import numpy as np
import shapely
import trimesh

from pf_cad.building.storeys import Storey, build_storeys
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon
from pf_cad.hooks import Options
from pf_cad.memos import review_mark
from pf_cad.model import Arrangement, Survey

Prism = tuple[shapely.Geometry, float, float]  # a shape, with the elevations of its bottom and top

FLOOR_THICKNESS = 0.05  # metres
# Far from the origin a viewer's single precision blurs a plan, so it is shifted by whole steps.
ORIGIN_STEP = 1000.0  # metres
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
COLOURS = {"walls": (235, 232, 225), "floor": (196, 170, 135), "ceiling": (255, 255, 255)}


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a "glb" or "obj" file, with the storeys on each other.

    It has a mesh for each storey's walls, for each room's floor, and for each measured ceiling.
    """
    storeys = build_storeys(survey, arrangement, options)
    origin = np.round(np.array(storeys[0].rooms[0].outline[0]) / ORIGIN_STEP) * ORIGIN_STEP
    datum = storeys[0].place.elevation if len(storeys) == 1 else 0.0
    scene = trimesh.Scene()

    def add(name: str, parts: list[trimesh.Trimesh]) -> None:
        mesh = trimesh.util.concatenate(parts).apply_translation((*-origin, -datum))
        if kind == "glb":
            colour = COLOURS[name.partition("_")[0]]
            paint = trimesh.visual.material.PBRMaterial(baseColorFactor=colour, metallicFactor=0.0)
            mesh.visual = trimesh.visual.TextureVisuals(material=paint)
        scene.add_geometry(mesh.apply_transform(Y_UP), name, name)

    for number, storey in enumerate(storeys, 1):
        above = storeys[number].place.elevation if number < len(storeys) else None
        prisms = _walls(storey, options["wall_height"], above)
        add(
            f"walls_{number}",
            [_prism(*each) for each in prisms if each[0].area and each[2] > each[1]],
        )
        for place, room in enumerate(storey.rooms, 1):
            name = f"{number} {place}" if options["final"] else room.id
            name, floor = re.sub(r"\W+", "_", f"{name} {room.name}".strip()), storey.floor_of(room)
            add(f"floor_{name}", [_prism(polygon(room), floor - FLOOR_THICKNESS, floor)])
            if room.height and room.type != "balcony":
                add(f"ceiling_{name}", [_underside(polygon(room), floor + room.height)])

    about = f"{BLANK_SEAL}; x = 0 and z = 0 lie at ({origin[0]:.0f}, {origin[1]:.0f}) in the plan"
    about = f"{review_mark(arrangement)} {about}".strip()
    if kind == "obj":
        return trimesh.exchange.obj.export_obj(scene, header=about, include_texture=False).encode()
    scene.metadata["pfcad"] = about
    return trimesh.exchange.gltf.export_glb(scene)


def _walls(storey: Storey, usual_height: float, above: float | None) -> Iterator[Prism]:
    """A storey's walls, up to the floor `above` if any, with the parts round each opening."""
    bottom = min(map(storey.floor_of, storey.rooms))
    top = (
        max(storey.ceiling_of(room, usual_height) for room in storey.rooms)
        if above is None
        else above
    )
    yield storey.at_knee_height, bottom, top
    cuts = np.array([cut.shape for cut in storey.cuts], object)
    for cut, shape in zip(storey.cuts, shapely.intersection(cuts, storey.solid), strict=True):
        room = cut.sides[0][0]
        floor, ceiling = storey.floor_of(room), min(storey.ceiling_of(room, usual_height), top)
        sill, head = cut.heights(ceiling - floor)
        yield from ((shape, bottom, floor + sill), (shape, floor + head, top))


def _triangles(shape: shapely.Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The corners and faces of a shape, which look up."""
    areas = [part for part in shapely.get_parts(shape) if part.area]
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(areas))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)


def _prism(shape: shapely.Geometry, bottom: float, top: float) -> trimesh.Trimesh:
    vertices, faces = _triangles(shape)
    count, edges = len(vertices), faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    one, other = edges[~np.isin(edges @ (count, 1), edges @ (1, count))].T  # those of its rings
    sides = np.c_[one, other, other + count, one, other + count, one + count].reshape(-1, 3)
    points = np.c_[np.tile(vertices, (2, 1)), np.repeat([bottom, top], count)]
    return trimesh.Trimesh(points, np.r_[faces[:, ::-1], faces + count, sides], process=False)


def _underside(shape: shapely.Polygon, level: float) -> trimesh.Trimesh:
    """A surface that looks down, so that a viewer shows the room through it from above."""
    vertices, faces = _triangles(shape)
    return trimesh.Trimesh(
        np.c_[vertices, np.full(len(vertices), level)], faces[:, ::-1], process=False
    )
