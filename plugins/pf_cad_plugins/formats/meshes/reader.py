"""A mesh as a survey. A door reaches the floor and has a lintel, which shows the way up."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
import trimesh
from scipy.spatial import KDTree

from pf_cad.account import Ledger
from pf_cad.errors import InputError, describe, naming
from pf_cad.files import read_bytes
from pf_cad.geometry import as_pairs, as_point, as_shapes, polygon, unit
from pf_cad.limits import MOST_TRIANGLES, WIDEST_MESH
from pf_cad.memos import marked_notes
from pf_cad.model import Note, Opening, Piece, Survey
from pf_cad.recognise.known import finite, piece_of, survey_of
from pf_cad.recognise.polygonise import widths_of
from pf_cad_plugins.formats.meshes.elevation import Hole, holes_in
from pf_cad_plugins.formats.meshes.outline import is_ragged, straightened
from pf_cad_plugins.formats.meshes.regions import ABOVE_DOORS, WIDEST_DOOR, find_regions
from pf_cad_plugins.formats.meshes.storey import STEP, Storey
from pf_cad_plugins.formats.meshes.upright import Stance, stances

THICKEST_WALL = 0.9  # metres; anything narrower with no opening is not a room
TALLEST_STOREY = 15.0
WIDEST_PROOF = 1.9  # of a door that shows the way up
ERROR = 0.02
EYE_LEVEL = 1.5  # above most furniture
MOST_SPARE_WALL = 4.0  # that may stand outside the rooms; a further room would have more
DOOR_WORTH, WINDOW_WORTH, CLEAR = 4.5, 2.0, 1.0  # log-odds

logging.getLogger("trimesh").addHandler(logging.NullHandler())  # its remarks are not for our users


class Room(NamedTuple):
    piece: Piece
    holes: list[Hole]

    @property
    def is_hollow(self) -> bool:
        """Whether it is only the inside of a wall, or a shaft."""
        return not self.holes and widths_of(np.array([polygon(self.piece)]))[0] <= THICKEST_WALL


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
        pieces, ledger = list[Piece](), Ledger("parts of the mesh")
        found = list(zip(stance.storeys, storeys, strict=True))
        found += [(storey, _rooms(storey, at_necks=False)) for storey in stance.low_storeys]
        are_several = sum(_has_rooms(regions) for _, regions in found) > 1
        for number, (storey, regions) in enumerate(sorted(found, key=lambda pair: pair[0].floor)):
            name = str(number) if are_several else None
            rooms = [room for room in regions if not room.is_hollow]
            own = [
                replace(piece, id=str(n), storey=name, elevation=storey.elevation)
                for n, piece in enumerate(_with_openings(rooms, storey), len(pieces) + 1)
            ]
            _settle(storey, own, [room.piece for room in regions if room.is_hollow], ledger)
            pieces += own
        is_plain = stance.name == usual and stance.misfit <= min(each.misfit for each in possible)
        doubt = "; no door proves it, and a wrong guess may mirror the plan; set --up"
        is_doubted = up == "auto" and not (is_proven or is_plain)
        notes = [Note("up", f"{stance.name} was taken to be up{doubt * is_doubted}", is_doubted)]
        return survey_of(
            [path],
            pieces,
            notes=[*notes, *marked_notes(read_bytes(path))],
            units=stance.units,
            one_frame=True,
            account=ledger.entries(),
        )


def _settle(storey: Storey, rooms: list[Piece], hollows: list[Piece], ledger: Ledger) -> None:
    """Accounts for a storey, its regions, and the walls that stand outside them."""

    def item(what: str, place: shapely.Geometry) -> str:
        return f"the {what} at ({place.x:.2f}, {place.y:.2f}, {storey.elevation:.2f})"

    for room in rooms:
        region = [item("region", polygon(room).point_on_surface())]
        if is_ragged(room.outline):
            reason = "have a ragged outline, which follows the scan's flaws and not its walls"
            ledger.question(region, reason, room.id, "unclosed")
        else:
            ledger.use(region, room.id)
    places = (polygon(hollow).point_on_surface() for hollow in hollows)
    ledger.ignore([item("region", each) for each in places], "are narrow and have no opening")
    level = [f"the storey at a height of {storey.elevation:.2f} m"]
    if not rooms:
        ledger.question(level, "have no closed room", code="not-a-room")
        return
    if storey.top < ABOVE_DOORS:
        reason = "end below the lintels, so rooms with a wide gap between them may be read as one"
        ledger.question(level, reason, code="not-a-room")
    else:
        ledger.use(level)
    walls = as_pairs(storey.slice(min(EYE_LEVEL, storey.top - 0.1)))
    indoors = shapely.union_all([polygon(each) for each in rooms]).buffer(THICKEST_WALL)
    spare = walls[~shapely.intersects_xy(indoors, walls)]
    if len(spare) * STEP > MOST_SPARE_WALL:
        reason = "stand outside every room, so one may be missing"
        place = shapely.Point(np.median(spare, 0))
        ledger.question([item("walls", place)], reason, code="not-a-room")


def _has_rooms(regions: list[Room]) -> bool:
    return not all(room.is_hollow for room in regions)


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
        if any(map(_has_rooms, storeys)):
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
                if kind == "gap" and storey.top >= ABOVE_DOORS and not indoors.intersects(behind):
                    unmeasured.add(edge)  # without a lintel, it may be no door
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
