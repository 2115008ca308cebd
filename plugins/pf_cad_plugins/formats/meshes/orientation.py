"""Which ways might be up in a mesh, and the storeys that it then has."""

from typing import NamedTuple

import numpy as np
from trimesh import Trimesh

from pf_cad.recognise.units import Clue, Units, likeliest_units
from pf_cad_plugins.formats.meshes.levels import storey_spans
from pf_cad_plugins.formats.meshes.storey import Storey
from pf_cad_plugins.formats.meshes.walls import WORKTOP

AXES = {
    sign + name: axis * (-1 if sign else 1)
    for sign in ("", "-")
    for name, axis in zip("xyz", np.eye(3), strict=True)
}
SAMPLED_NORMALS, MAIN_DIRECTIONS = 1500, 4
SLANT = np.radians(15)
# Cosines:
SAME_AXIS = np.cos(np.radians(2))
SAME_NORMAL, NEAR_NORMAL, OTHER_NORMAL = 0.97, 0.94, 0.9
# The normals of a rough scan can lean away from the true axis, so the usual axes get leeway.
MAX_SKEW, MAX_USUAL_SKEW = 0.15, 0.5
# In log-odds:
Y_OR_Z_BONUS, USUAL_AXIS_BONUS, BOTTOM_HEAVY_BONUS = 3.0, 1.0, 3.0
FURNITURE_BONUS = 4.0
SKEW_COST, IMPERIAL_COST = 6.0, 3.0
# In metres:
USUAL_HEIGHT, LOWEST_STOREY, TALLEST_HOME = 2.6, 1.9, 3.5
SEAT = 0.3  # the height of the lowest
SLAB = 0.2  # by which a floor or a ceiling may lie outside its storey

SOME_FURNITURE = 1.0  # square metres, which speak half as loudly as a roomful


class Orientation(NamedTuple):
    """One way to stand the mesh up."""

    name: str  # of the direction that is up
    storeys: list[Storey]
    low_storeys: list[Storey]  # as a cellar under a hall; they have no say in the way up
    units: Units
    misfit: float  # of its height, in log-odds
    cost: float = 0.0  # of all that speaks against it before its walls are looked at


def likely_orientations(
    mesh: Trimesh, up: str, usual: str, given: str | None, stated: str | None
) -> list[Orientation]:
    """The ways to stand a mesh up, the likeliest first.

    `up` is the user's axis or "auto", and `usual` the one that is up by the format's custom.
    `given` and `stated` are the user's units and the format's.
    """
    candidates = {up: (AXES[up], 0.0)} if up in AXES else _candidates(mesh)
    found = []
    for name, (direction, skew) in candidates.items():
        if np.ptp(mesh.vertices @ direction) > 0:
            orientation = _orientation(mesh, name, direction, given, stated)
            cost = orientation.misfit + SKEW_COST * skew - _custom_bonus(name, direction, usual)
            cost -= _bottom_heaviness(orientation.storeys[0])
            cost -= min(furnishing(orientation.storeys[0]), 0)
            found.append(orientation._replace(cost=cost))
    return sorted(found, key=lambda orientation: orientation.cost)


def _custom_bonus(name: str, direction: np.ndarray, usual: str) -> float:
    """How far custom favours this direction for up, in log-odds. Near an axis, it counts half."""
    near = [axis for axis in "yz" if direction @ AXES[axis] > np.cos(SLANT)]
    bonus = Y_OR_Z_BONUS if near else 0.0
    if usual in near:
        bonus += USUAL_AXIS_BONUS
    return bonus if name in AXES else bonus / 2


def _bottom_heaviness(storey: Storey) -> float:
    """The log-odds that a storey is upright, by how much more level area its lower half has.

    Furniture gives the lower half more, and so does a ceiling that was cut away.
    """
    low = storey.flat_area(-SLAB, storey.top / 2)
    high = storey.flat_area(storey.top / 2, storey.top + SLAB)
    return BOTTOM_HEAVY_BONUS * (low - high) / (low + high + 1e-9)


def furnishing(storey: Storey) -> float:
    """The log-odds that a storey is upright, by the level faces between its floor and ceiling.

    Seats, beds and tables stand on the floor, and nothing like them hangs from the ceiling. A very
    tall storey is more often a room on its side, whose walls' bumps only look like furniture.
    """
    reach = min(WORKTOP, storey.top / 2)
    low = storey.flat_area(SEAT, reach)
    high = storey.flat_area(storey.top - reach, storey.top - SEAT)
    odds = FURNITURE_BONUS * (low - high) / (low + high + SOME_FURNITURE)
    return odds if storey.top < TALLEST_HOME else min(odds, 0)


def _candidates(mesh: Trimesh) -> dict[str, tuple[np.ndarray, float]]:
    """The directions that may be up, by name, each with its skew.

    Up is square to nearly every face, or along it. The skew is the share by which a direction
    falls short of the best in that.
    """
    chances = mesh.area_faces / mesh.area
    sample = np.random.default_rng(0).choice(len(chances), SAMPLED_NORMALS, p=chances)
    normals, directions = mesh.face_normals[sample], dict(AXES)
    for main in _main_normals(normals):
        if max(main @ each for each in directions.values()) < SAME_AXIS:
            directions |= {"({:.2f}, {:.2f}, {:.2f})".format(*each): each for each in (main, -main)}
    squareness = {}
    for name, direction in directions.items():
        cosines = abs(normals @ direction)
        misses = np.minimum(cosines, np.sqrt((1 - cosines**2).clip(0)))
        squareness[name] = (1 - misses / SLANT).clip(0).mean()
    skews = {name: 1 - each / max(squareness.values()) for name, each in squareness.items()}
    return {
        name: (direction, skews[name])
        for name, direction in directions.items()
        if skews[name] < (MAX_USUAL_SKEW if name in ("y", "z") else MAX_SKEW)
    }


def _main_normals(normals: np.ndarray) -> list[np.ndarray]:
    """The axes that most normals lie along, each the principal axis of a cluster of them."""
    left, mains = normals, list[np.ndarray]()
    while len(left) > SAMPLED_NORMALS / 20 and len(mains) < MAIN_DIRECTIONS:
        main = left[(abs(left @ left.T) > SAME_NORMAL).sum(1).argmax()]
        for _ in range(3):
            near = left[abs(left @ main) > NEAR_NORMAL]
            main = np.linalg.eigh(near.T @ near)[1][:, -1]
        mains.append(main)
        left = left[abs(left @ main) < OTHER_NORMAL]
    if len(mains) > 1:  # with neither floor nor ceiling, no face looks up
        across = np.cross(mains[0], mains[1])
        mains.append(across / np.linalg.norm(across))
    return mains


def _orientation(
    mesh: Trimesh, name: str, up: np.ndarray, given: str | None, stated: str | None
) -> Orientation:
    """The storeys and the units that a mesh has if this direction is up."""
    east = AXES["x" if abs(up[0]) < 0.9 else "y"]
    east = (east - up * (east @ up)) / np.linalg.norm(east - up * (east @ up))
    axes = np.array([east, np.cross(up, east), up])  # right-handed, so that no plan is mirrored
    spans, gaps = storey_spans(mesh, axes)
    height = Clue("rooms are {} high", float(np.median(np.diff(spans))), USUAL_HEIGHT, spread=0.25)
    units = likeliest_units(given, stated, height)
    scale = units.metres
    low = [(floor, top) for floor, top in gaps if (top - floor) * scale > LOWEST_STOREY]
    storeys, low_storeys = (
        [Storey(mesh, axes, scale, floor, (top - floor) * scale) for floor, top in each]
        for each in (spans, low)
    )
    misfit = height.misfit(scale)
    if units.name in ("in", "ft"):
        misfit += IMPERIAL_COST
    return Orientation(name, storeys, low_storeys, units, misfit)
