"""Writing floors and walls in 3D, as GLB or OBJ: in metres, with y up, as both expect."""

import re
from dataclasses import replace

import numpy as np
import shapely
import trimesh

from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import polygon
from pf_cad.geometry.walls import build_walls
from pf_cad.hooks import Options
from pf_cad.memos import review_mark
from pf_cad.model import Arrangement, Survey

SILL_HEIGHT, HEAD_HEIGHT = 0.9, 2.1  # metres; a plan has no heights, so these are the usual ones
FLOOR_THICKNESS = 0.05  # metres
# Far from the origin a viewer's single precision blurs a plan, so it is shifted by whole steps.
ORIGIN_STEP = 1000.0  # metres
Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def render(survey: Survey, arrangement: Arrangement, options: Options, kind: str) -> bytes:
    """The content of a "glb" or "obj" file, with a mesh for each storey's walls and each floor.

    The storeys stand on each other, at their elevations.
    """
    places = {storey.name: storey for storey in arrangement.storeys}
    placements = (
        replace(each, pose=each.pose.then(places[room.storey].pose)) if places else each
        for room, each in zip(survey.pieces, arrangement.placements, strict=True)
    )
    arrangement = replace(arrangement, placements=tuple(placements))
    storeys = list(build_walls(survey, arrangement, options["outer_wall"], options["inner_wall"]))
    origin = np.round(np.array(storeys[0].rooms[0].outline[0]) / ORIGIN_STEP) * ORIGIN_STEP
    scene = trimesh.Scene()

    def add(name: str, floor: float, bands: list[tuple[shapely.Geometry, float, float]]) -> None:
        """Add one mesh, made of shapes that are each extruded between two heights above a floor."""
        prisms = []
        for shape, bottom, top in bands:
            shifted = shapely.transform(shape, lambda points: points - origin)
            if top > bottom and shifted.area:
                prisms.append(_prism(shifted, floor + bottom, floor + top))
        if prisms:
            scene.add_geometry(trimesh.util.concatenate(prisms).apply_transform(Y_UP), name, name)

    for number, storey in enumerate(storeys, 1):
        top = max(room.height or 0 for room in storey.rooms) or options["wall_height"]
        floor = places[storey.rooms[0].storey].elevation if len(places) > 1 else 0.0
        sill, head = min(SILL_HEIGHT, top), min(HEAD_HEIGHT, top)
        bands = [
            (storey.without("door", "opening"), 0.0, sill),
            (storey.at_knee_height(), sill, head),
            (storey.without("opening"), head, top),
        ]
        add(f"walls_{number}", floor, bands)
        for room in storey.rooms:
            name = re.sub(r"\W+", "_", f"floor {room.id} {room.name}".strip())
            add(name, floor, [(polygon(room), -FLOOR_THICKNESS, 0)])

    about = f"{BLANK_SEAL}; x = 0 and z = 0 lie at ({origin[0]:.0f}, {origin[1]:.0f}) in the plan"
    about = f"{review_mark(arrangement)} {about}".strip()
    if kind == "obj":
        return trimesh.exchange.obj.export_obj(scene, header=about, include_texture=False).encode()
    scene.metadata["pfcad"] = about
    return trimesh.exchange.gltf.export_glb(scene)


def _prism(shape: shapely.Geometry, bottom: float, top: float) -> trimesh.Trimesh:
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shape))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
    prism = trimesh.creation.extrude_triangulation(vertices, faces.reshape(-1, 3), top - bottom)
    return prism.apply_translation((0, 0, bottom))
