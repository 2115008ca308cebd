"""Reading a mesh as a survey. A door reaches the floor and has a lintel, which shows the way up."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import trimesh

from pf_cad.account import Ledger
from pf_cad.errors import InputError, describe, naming
from pf_cad.files import read_bytes
from pf_cad.limits import MOST_TRIANGLES, WIDEST_MESH
from pf_cad.memos import marked_notes
from pf_cad.model import Note, Piece, Survey
from pf_cad.recognise.known import finite, survey_of
from pf_cad_plugins.formats.meshes.account import account_for_storey
from pf_cad_plugins.formats.meshes.openings import WallHole
from pf_cad_plugins.formats.meshes.orientation import Orientation, furnishing, likely_orientations
from pf_cad_plugins.formats.meshes.rooms import Plan, find_rooms, with_openings
from pf_cad_plugins.formats.meshes.walls import is_rough

# In metres:
STOREY_HEIGHTS = 1.0, 15.0
WIDEST_PROOF, TALLEST_PROOF = 1.9, 2.6  # of a door that shows the way up
# In log-odds:
DOOR_BONUS, WINDOW_BONUS, CLEAR_MARGIN = 4.5, 2.0, 1.0
NO_ROOM_COST, FURNISHED = 3.0, 2.0

SCAN_TRUST = 0.5  # on the bonuses in a raw scan, whose holes and clutter mimic doors from any side
SAME_UP = 0.9  # the cosine between two directions that are not rivals

logging.getLogger("trimesh").addHandler(logging.NullHandler())  # its remarks are not for our users


class Trial(NamedTuple):
    """The rooms that a mesh has in one orientation, by storey."""

    cost: float  # the orientation's, less what its doors and windows earn
    orientation: Orientation
    storeys: list[Plan]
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
        is_usual = orientation.name == usual and _is_plausible(orientation, possible)
        is_doubted = up == "auto" and not (is_proven or is_usual)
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


def _is_plausible(orientation: Orientation, possible: list[Orientation]) -> bool:
    """Whether furniture stands on its floor, or no other axis gives a likelier height."""
    up = orientation.storeys[0].axes[2]
    rivals = (each for each in possible if abs(each.storeys[0].axes[2] @ up) < SAME_UP)
    fits_best = all(orientation.misfit <= each.misfit for each in rivals)
    return fits_best or furnishing(orientation.storeys[0]) > FURNISHED


def _pieces(orientation: Orientation, plans: list[Plan], ledger: Ledger) -> list[Piece]:
    """The rooms of the storeys, and of the low ones too, numbered from the bottom up."""
    found = list(zip(orientation.storeys, plans, strict=True))
    found += [(each, find_rooms(each, split_at_necks=False)) for each in orientation.low_storeys]
    are_several = sum(bool(plan.rooms) for _, plan in found) > 1
    pieces = list[Piece]()
    for number, (storey, plan) in enumerate(sorted(found, key=lambda pair: pair[0].floor)):
        name = str(number) if are_several else None
        own = [
            replace(piece, id=str(n), storey=name, elevation=storey.elevation)
            for n, piece in enumerate(with_openings(plan.rooms, storey), len(pieces) + 1)
        ]
        account_for_storey(storey, own, plan, ledger)
        pieces += own
    return pieces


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


def _shows_up(hole: WallHole) -> bool:
    """Whether a hole is a door of a usual size."""
    is_usual = abs(hole.end - hole.start) < WIDEST_PROOF and (hole.head or 0) < TALLEST_PROOF
    return hole.kind == "door" and is_usual


def _best_orientation(possible: list[Orientation]) -> tuple[Orientation, list[Plan], bool]:
    """The orientation that explains most, its rooms by storey, and whether a door proves it.

    A window near a corner is a door to a room that lies on its side, so one door is not enough.
    """
    trials = list[Trial]()
    is_scan = bool(possible) and is_rough(possible[0].storeys[0].roughness)
    trust = SCAN_TRUST if is_scan else 1.0
    if is_scan:  # in a model, what looks like furniture is as often the wall of an alcove
        costs = (each.cost - max(furnishing(each.storeys[0]), 0) for each in possible)
        possible = [each._replace(cost=cost) for each, cost in zip(possible, costs, strict=True)]
        possible.sort(key=lambda each: each.cost)
    for orientation in possible:
        least_cost = orientation.cost - trust * (DOOR_BONUS + WINDOW_BONUS)
        if trials and least_cost >= trials[0].cost + CLEAR_MARGIN:
            break
        storeys = [find_rooms(storey, split_at_necks=False) for storey in orientation.storeys]
        closed = [room for plan in storeys for room in plan.rooms if room.is_closed]
        holes = [hole for room in closed for hole in room.holes]
        has_door = any(map(_shows_up, holes))
        has_window = any(hole.kind == "window" for hole in holes)
        evidence = DOOR_BONUS * has_door + WINDOW_BONUS * has_window
        if not closed and not is_scan:  # a part scan on its side has floor and ceiling for walls
            evidence -= NO_ROOM_COST
        cost = orientation.cost - trust * evidence
        trials.append(Trial(cost, orientation, storeys, has_door))
        trials.sort(key=lambda trial: trial.cost)
    if not trials or not any(plan.rooms for plan in trials[0].storeys):
        raise InputError("its walls enclose no room; scan them all, or set --up or --units")
    cost, orientation, storeys, has_door = trials[0]
    if not has_door:
        return (
            orientation,
            [find_rooms(storey, split_at_necks=True) for storey in orientation.storeys],
            False,
        )
    up = orientation.storeys[0].axes[2]
    rivals = (each for each in trials if each.orientation.storeys[0].axes[2] @ up < SAME_UP)
    return orientation, storeys, all(each.cost >= cost + CLEAR_MARGIN for each in rivals)
