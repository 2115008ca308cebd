"""Reading a mesh as a survey. A door reaches the floor and has a lintel, which shows the way up."""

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
from pf_cad_plugins.formats.meshes.openings import WallHole, wall_holes
from pf_cad_plugins.formats.meshes.orientation import Orientation, likely_orientations
from pf_cad_plugins.formats.meshes.outline import is_ragged, straightened
from pf_cad_plugins.formats.meshes.regions import ABOVE_DOORS, WIDEST_DOOR, find_regions
from pf_cad_plugins.formats.meshes.storey import STEP, Storey

# In metres:
THICKEST_WALL = 0.9  # anything narrower with no opening is not a room
STOREY_HEIGHTS = 1.0, 15.0
WIDEST_PROOF = 1.9  # of a door that shows the way up
SCAN_ERROR = 0.02
EYE_LEVEL = 1.5  # above most furniture
MAX_SPARE_WALL = 4.0  # that may stand outside the rooms; a further room would have more
BEHIND_GAP = 0.3  # where a room on a gap's other side is looked for
# In log-odds:
DOOR_BONUS, WINDOW_BONUS, CLEAR_MARGIN = 4.5, 2.0, 1.0

SAME_UP = 0.9  # the cosine between two directions that are not rivals

logging.getLogger("trimesh").addHandler(logging.NullHandler())  # its remarks are not for our users


class Room(NamedTuple):
    """A region of a storey with straight walls, before its holes become openings."""

    piece: Piece
    holes: list[WallHole]

    @property
    def is_cavity(self) -> bool:
        """Whether it is only the inside of a wall, or a shaft."""
        return not self.holes and widths_of(np.array([polygon(self.piece)]))[0] <= THICKEST_WALL


class Trial(NamedTuple):
    """The rooms that a mesh has in one orientation, by storey."""

    cost: float  # the orientation's, less what its doors and windows earn
    orientation: Orientation
    storeys: list[list[Room]]
    has_door: bool


def read_mesh(path: Path, up: str, given_units: str | None) -> Survey:
    """The survey of a mesh. `up` is an axis such as "-y", or "auto"."""
    with naming(path):
        mesh, is_gltf = _load_mesh(path), path.suffix.lower() in (".glb", ".gltf")
        usual = "y" if is_gltf or path.suffix.lower() == ".obj" else "z"
        possible = [
            each
            for each in likely_orientations(mesh, up, usual, given_units, "m" if is_gltf else None)
            if STOREY_HEIGHTS[0] < each.storeys[0].top < STOREY_HEIGHTS[1]
        ]
        if possible and possible[0].storeys[0].width > WIDEST_MESH:
            raise InputError(f"is over {WIDEST_MESH} m across; crop it, or set --units")
        orientation, rooms, is_proven = _best_orientation(
            [each for each in possible if each.storeys[0].width <= WIDEST_MESH]
        )
        ledger = Ledger("parts of the mesh")
        pieces = _pieces(orientation, rooms, ledger)
        fits_best = orientation.misfit <= min(each.misfit for each in possible)
        is_doubted = up == "auto" and not (is_proven or (orientation.name == usual and fits_best))
        message = f"{orientation.name} was taken to be up"
        if is_doubted:
            message += "; no door proves it, and a wrong guess may mirror the plan; set --up"
        return survey_of(
            [path],
            pieces,
            notes=[Note("up", message, review=is_doubted), *marked_notes(read_bytes(path))],
            units=orientation.units,
            one_frame=True,
            account=ledger.entries(),
        )


def _pieces(orientation: Orientation, by_storey: list[list[Room]], ledger: Ledger) -> list[Piece]:
    """The rooms of the storeys, and of the low ones too, numbered from the bottom up."""
    found = list(zip(orientation.storeys, by_storey, strict=True))
    found += [(storey, _rooms(storey, split_at_necks=False)) for storey in orientation.low_storeys]
    are_several = sum(_has_rooms(regions) for _, regions in found) > 1
    pieces = list[Piece]()
    for number, (storey, regions) in enumerate(sorted(found, key=lambda pair: pair[0].floor)):
        name = str(number) if are_several else None
        rooms = [room for room in regions if not room.is_cavity]
        own = [
            replace(piece, id=str(n), storey=name, elevation=storey.elevation)
            for n, piece in enumerate(_with_openings(rooms, storey), len(pieces) + 1)
        ]
        _account_for_storey(storey, own, [room.piece for room in regions if room.is_cavity], ledger)
        pieces += own
    return pieces


def _account_for_storey(
    storey: Storey, rooms: list[Piece], cavities: list[Piece], ledger: Ledger
) -> None:
    """Account for a storey, its regions, and the walls that stand outside them."""

    def item(what: str, place: shapely.Geometry) -> str:
        return f"the {what} at ({place.x:.2f}, {place.y:.2f}, {storey.elevation:.2f})"

    for room in rooms:
        region = [item("region", polygon(room).point_on_surface())]
        if is_ragged(room.outline):
            reason = "have a ragged outline, which follows the scan's flaws and not its walls"
            ledger.question(region, reason, room.id, "unclosed")
        else:
            ledger.use(region, room.id)
    places = (polygon(cavity).point_on_surface() for cavity in cavities)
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
    if len(spare) * STEP > MAX_SPARE_WALL:
        reason = "stand outside every room, so one may be missing"
        place = shapely.Point(np.median(spare, 0))
        ledger.question([item("walls", place)], reason, code="not-a-room")


def _has_rooms(regions: list[Room]) -> bool:
    return not all(room.is_cavity for room in regions)


def _load_mesh(path: Path) -> trimesh.Trimesh:
    """All the triangles of a file's scene, as one mesh."""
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


def _best_orientation(possible: list[Orientation]) -> tuple[Orientation, list[list[Room]], bool]:
    """The orientation that explains most, its rooms by storey, and whether a door proves it.

    A window near a corner is a door to a room that lies on its side, so one door is not enough.
    """
    trials = list[Trial]()
    for orientation in possible:
        least_cost = orientation.cost - DOOR_BONUS - WINDOW_BONUS
        if trials and least_cost >= trials[0].cost + CLEAR_MARGIN:
            break
        storeys = [_rooms(storey, split_at_necks=False) for storey in orientation.storeys]
        holes = [hole for rooms in storeys for room in rooms for hole in room.holes]
        has_door = any(h.kind == "door" and abs(h.end - h.start) < WIDEST_PROOF for h in holes)
        has_window = any(hole.kind == "window" for hole in holes)
        if any(map(_has_rooms, storeys)):
            cost = orientation.cost
            if has_door:
                cost -= DOOR_BONUS
            if has_window:
                cost -= WINDOW_BONUS
            trials.append(Trial(cost, orientation, storeys, has_door))
            trials.sort(key=lambda trial: trial.cost)
    if not trials:
        raise InputError("its walls enclose no room; scan them all, or set --up or --units")
    cost, orientation, storeys, has_door = trials[0]
    if not has_door:
        return (
            orientation,
            [_rooms(storey, split_at_necks=True) for storey in orientation.storeys],
            False,
        )
    up = orientation.storeys[0].axes[2]
    rivals = (each for each in trials if each.orientation.storeys[0].axes[2] @ up < SAME_UP)
    return orientation, storeys, all(each.cost >= cost + CLEAR_MARGIN for each in rivals)


def _rooms(storey: Storey, split_at_necks: bool) -> list[Room]:
    """The regions of a storey, each with straight walls and the holes in them."""
    rooms, trees = [], {}
    for region in find_regions(storey, split_at_necks):
        if region.is_outdoors not in trees:
            trees[region.is_outdoors] = KDTree(as_pairs(region.walls))
        outer, *inner = (straightened(ring, trees[region.is_outdoors]) for ring in region.rings)
        shape = shapely.Polygon(outer, inner)
        has_ceiling = storey.top > ABOVE_DOORS and not region.is_outdoors
        piece = piece_of(
            "",
            shape if shape.is_valid else shapely.Polygon(outer),
            type="balcony" if region.is_outdoors else "other",
            height=round(storey.top, 3) if has_ceiling else None,
            measured_on="inner face",
            error=SCAN_ERROR,
        )
        holes = list(wall_holes(piece.outline, storey))
        if region.is_outdoors:
            holes = [hole for hole in holes if hole.kind != "gap"]
        rooms.append(Room(piece, holes))
    return rooms


def _with_openings(rooms: list[Room], storey: Storey) -> list[Piece]:
    """The rooms' pieces, with their holes as openings or as edges that were not measured.

    A gap with a room behind it is a door or, if it is wide, an open-plan boundary. With nothing
    behind it, it may be a wall that was not scanned, unless the mesh is too low to show lintels.
    """
    indoors = shapely.GeometryCollection([polygon(room.piece) for room in rooms])
    pieces = []
    for piece, holes in rooms:
        openings, unmeasured = [], set()
        for kind, edge, start, end, sill, head in holes:
            ends = as_point(start), as_point(end)
            if kind != "gap":
                openings.append(Opening(kind, *ends, sill=sill, head=head))
                continue
            behind = as_shapes((start + end) / 2 - 1j * BEHIND_GAP * unit(end - start))
            is_doubted = storey.top >= ABOVE_DOORS and not indoors.intersects(behind)
            if is_doubted:
                unmeasured.add(edge)
            if abs(end - start) <= WIDEST_DOOR:
                openings.append(Opening("door", *ends))
            elif not is_doubted:
                openings.append(Opening("opening", *ends))
        pieces.append(
            replace(piece, openings=tuple(openings), unmeasured_edges=tuple(sorted(unmeasured)))
        )
    return pieces
