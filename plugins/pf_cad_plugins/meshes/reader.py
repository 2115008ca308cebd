"""A mesh as a survey. A door reaches the floor and has a lintel, which shows the way up."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
import trimesh
from scipy.spatial import KDTree

from pf_cad.errors import InputError, describe, naming
from pf_cad.geometry import as_pairs, as_point, as_shapes, polygon, unit
from pf_cad.limits import MOST_TRIANGLES, WIDEST_MESH
from pf_cad.model import Note, Opening, Piece, Survey
from pf_cad.recognise.faces import widths_of
from pf_cad.recognise.known import finite, piece_of, survey_of
from pf_cad_plugins.meshes.elevation import Hole, holes_in
from pf_cad_plugins.meshes.outline import straightened
from pf_cad_plugins.meshes.regions import ABOVE_DOORS, WIDEST_DOOR, find_regions
from pf_cad_plugins.meshes.storey import Storey
from pf_cad_plugins.meshes.upright import Stance, stances

THICKEST_WALL = 0.9  # metres; anything narrower with no opening is not a room
TALLEST_STOREY = 15.0
WIDEST_PROOF = 1.9  # of a door that shows the way up
ERROR = 0.02
DOOR_WORTH, WINDOW_WORTH, CLEAR = 4.5, 2.0, 1.0  # log-odds

logging.getLogger("trimesh").addHandler(logging.NullHandler())  # its remarks are not for our users


class Room(NamedTuple):
    piece: Piece
    holes: list[Hole]


class Trial(NamedTuple):
    cost: float
    stance: Stance
    storeys: list[list[Room]]
    has_door: bool


def read_mesh(path: Path, up: str, given_units: str | None) -> Survey:
    with naming(path):
        mesh, is_gltf = _loaded(path), path.suffix.lower() in (".glb", ".gltf")
        usual = "y" if is_gltf or path.suffix.lower() == ".obj" else "z"
        possible = stances(mesh, up, usual, given_units, "m" if is_gltf else None)
        possible = [each for each in possible if 1 < each.storeys[0].top < TALLEST_STOREY]
        if possible and possible[0].storeys[0].width > WIDEST_MESH:
            raise InputError(f"is over {WIDEST_MESH} m across; crop it, or set --units")
        stance, storeys, is_proven = _standing(
            [s for s in possible if s.storeys[0].width <= WIDEST_MESH]
        )
        pieces: list[Piece] = []
        for number, (storey, rooms) in enumerate(zip(stance.storeys, storeys, strict=True)):
            name = str(number) if sum(map(bool, storeys)) > 1 else None
            for piece in _with_openings(rooms, storey):
                pieces.append(replace(piece, id=str(len(pieces) + 1), storey=name))
        is_plain = stance.name == usual and stance.misfit <= min(each.misfit for each in possible)
        doubt = "; no door proves it, and a wrong guess may mirror the plan; set --up"
        is_doubted = up == "auto" and not (is_proven or is_plain)
        notes = [Note("up", f"{stance.name} was taken to be up{doubt * is_doubted}", is_doubted)]
        return survey_of([path], pieces, notes=notes, units=stance.units, one_frame=True)


def _loaded(path: Path) -> trimesh.Trimesh:
    try:
        scene = trimesh.load_scene(path, skip_materials=True, process=False)
        placed = [(*scene.graph[node],) for node in scene.graph.nodes_geometry]
        parts = [(scene.geometry[name], frame) for frame, name in placed]
        parts = [(part, frame) for part, frame in parts if isinstance(part, trimesh.Trimesh)]
        if (count := sum(len(part.faces) for part, _ in parts)) > MOST_TRIANGLES:
            raise InputError(f"has over {MOST_TRIANGLES} triangles; export it with fewer")
        if not count:
            raise InputError("has no triangles; export a mesh, and not a cloud of points")
        vertices, faces = trimesh.util.append_faces(
            [trimesh.transform_points(part.vertices, frame) for part, frame in parts],
            [part.faces for part, _ in parts],
        )
        mesh = trimesh.Trimesh(finite(vertices), faces, process=False)
        if not mesh.area > 0:
            raise InputError("has triangles of no size; export it without Draco compression")
    except InputError:
        raise
    except Exception as error:  # on damaged input, trimesh raises errors of many kinds
        cause = f"is cut off, or is not a mesh ({describe(error)[:80]})"
        raise InputError(f"{cause}; export it again") from error
    return mesh


def _standing(possible: list[Stance]) -> tuple[Stance, list[list[Room]], bool]:
    """The stance that explains most, and whether a door proves it.

    A window near a corner is a door to a room that lies on its side, so one door is not enough.
    """
    trials = list[Trial]()
    for stance in possible:
        if trials and stance.cost - DOOR_WORTH - WINDOW_WORTH >= trials[0].cost + CLEAR:
            break
        storeys = [_rooms(storey, at_necks=False) for storey in stance.storeys]
        holes = [hole for rooms in storeys for room in rooms for hole in room.holes]
        has_door = any(h.kind == "door" and abs(h.end - h.start) < WIDEST_PROOF for h in holes)
        has_window = any(hole.kind == "window" for hole in holes)
        if any(storeys):
            cost = stance.cost - DOOR_WORTH * has_door - WINDOW_WORTH * has_window
            trials.append(Trial(cost, stance, storeys, has_door))
            trials.sort(key=lambda trial: trial.cost)
    if not trials:
        raise InputError("its walls enclose no room; scan them all, or set --up or --units")
    cost, stance, storeys, has_door = trials[0]
    if not has_door:
        return stance, [_rooms(storey, at_necks=True) for storey in stance.storeys], False
    up = stance.storeys[0].axes[2]
    rivals = (each for each in trials if each.stance.storeys[0].axes[2] @ up < 0.9)
    return stance, storeys, all(each.cost >= cost + CLEAR for each in rivals)


def _rooms(storey: Storey, at_necks: bool) -> list[Room]:
    rooms, trees = [], {}
    for region in find_regions(storey, at_necks):
        if region.is_outdoors not in trees:
            trees[region.is_outdoors] = KDTree(as_pairs(region.walls))
        outer, *inner = (straightened(ring, trees[region.is_outdoors]) for ring in region.rings)
        shape = shapely.Polygon(outer, inner)
        piece = piece_of(
            "",
            shape if shape.is_valid else shapely.Polygon(outer),
            type="balcony" if region.is_outdoors else "other",
            height=round(storey.top, 3)
            if storey.top > ABOVE_DOORS and not region.is_outdoors
            else None,
            measured_on="inner face",
            error=ERROR,
        )
        holes = [
            h
            for h in holes_in(piece.outline, storey)
            if not (region.is_outdoors and h.kind == "gap")
        ]
        if holes or widths_of(np.array([shape]))[0] > THICKEST_WALL:
            rooms.append(Room(piece, holes))
    return rooms


def _with_openings(rooms: list[Room], storey: Storey) -> list[Piece]:
    """A wide gap is an open-plan boundary if a room lies behind it, and else a wall not scanned."""
    indoors = shapely.GeometryCollection([polygon(room.piece) for room in rooms])
    pieces = []
    for piece, holes in rooms:
        openings, unmeasured = [], set()
        for kind, edge, start, end in holes:
            behind = as_shapes((start + end) / 2 - 0.3j * unit(end - start))
            if kind != "gap" or abs(end - start) <= WIDEST_DOOR:
                openings.append(
                    Opening("door" if kind == "gap" else kind, as_point(start), as_point(end))
                )
            elif indoors.intersects(behind) or storey.top < ABOVE_DOORS:
                openings.append(Opening("opening", as_point(start), as_point(end)))
            else:
                unmeasured.add(edge)
        pieces.append(
            replace(piece, openings=tuple(openings), unmeasured_edges=tuple(sorted(unmeasured)))
        )
    return pieces
