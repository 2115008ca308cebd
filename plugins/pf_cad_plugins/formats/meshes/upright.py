"""Which ways might be up in a mesh, and the storeys that it then has."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks
from trimesh import Trimesh

from pf_cad.model import METRES_PER_UNIT, Note
from pf_cad.recognise.units import Clue, likeliest_units
from pf_cad_plugins.formats.meshes.storey import FLAT, Storey

AXES = {
    sign + name: axis * (-1 if sign else 1)
    for sign in ("", "-")
    for name, axis in zip("xyz", np.eye(3), strict=True)
}
SAMPLED_NORMALS, MAIN_DIRECTIONS, BINS = 1500, 4, 200
SAME_AXIS = np.cos(np.radians(2))
SLANT = np.radians(15)
LOWEST_STOREY = 1.9  # metres
Y_OR_Z, USUAL, SKEW_COST = 3.0, 1.0, 6.0  # log-odds


class Stance(NamedTuple):
    """One way to stand the mesh up."""

    name: str
    storeys: list[Storey]
    low_storeys: list[Storey]  # as a cellar under a hall; they have no say in the way up
    units: tuple[str, Note]
    misfit: float  # of its height, in log-odds
    cost: float = 0.0  # of all that speaks against it before its walls are looked at


def stances(
    mesh: Trimesh, up: str, usual: str, given: str | None, stated: str | None
) -> list[Stance]:
    """The likeliest first. `usual` is the axis that is up by the format's custom."""
    ways = {up: (AXES[up], 0.0)} if up in AXES else _candidates(mesh)
    found = []
    for name, (way, skew) in ways.items():
        if np.ptp(mesh.vertices @ way) > 0:
            stance = _stance(mesh, name, way, given, stated)
            is_near = {axis: way @ AXES[axis] > np.cos(SLANT) for axis in "yz"}
            custom = Y_OR_Z * any(is_near.values()) + USUAL * is_near[usual]
            custom /= 1 if name in AXES else 2
            cost = stance.misfit + SKEW_COST * skew - custom - _bottom_heaviness(stance.storeys[0])
            found.append(stance._replace(cost=cost))
    return sorted(found, key=lambda stance: stance.cost)


def _bottom_heaviness(storey: Storey) -> float:
    """Furniture gives the lower half more level faces, and so does a ceiling that was cut away."""
    low = storey.flat_area(-0.2, storey.top / 2)
    high = storey.flat_area(storey.top / 2, storey.top + 0.2)
    return 3 * (low - high) / (low + high + 1e-9)


def _candidates(mesh: Trimesh) -> dict[str, tuple[np.ndarray, float]]:
    """Up is square to nearly every face, or along it. Each comes with how far it falls short."""
    chances = mesh.area_faces / mesh.area
    normals = mesh.face_normals[
        np.random.default_rng(0).choice(len(chances), SAMPLED_NORMALS, p=chances)
    ]
    left, mains = normals, list[np.ndarray]()
    while len(left) > SAMPLED_NORMALS / 20 and len(mains) < MAIN_DIRECTIONS:
        main = left[(abs(left @ left.T) > 0.97).sum(1).argmax()]
        for _ in range(3):
            near = left[abs(left @ main) > 0.94]
            main = np.linalg.eigh(near.T @ near)[1][:, -1]
        mains.append(main)
        left = left[abs(left @ main) < 0.9]
    if len(mains) > 1:  # with neither floor nor ceiling, no face looks up
        mains.append((across := np.cross(mains[0], mains[1])) / np.linalg.norm(across))
    ways = dict(AXES)
    for main in mains:
        if max(main @ way for way in ways.values()) < SAME_AXIS:
            ways |= {"({:.2f}, {:.2f}, {:.2f})".format(*way): way for way in (main, -main)}
    misses = {
        name: np.minimum(dots := abs(normals @ way), np.sqrt((1 - dots**2).clip(0)))
        for name, way in ways.items()
    }
    squareness = {name: (1 - miss / SLANT).clip(0).mean() for name, miss in misses.items()}
    skews = {name: 1 - each / max(squareness.values()) for name, each in squareness.items()}
    # The normals of a rough scan can lean away from the true axis, so the usual ones get leeway.
    return {
        name: (way, skews[name])
        for name, way in ways.items()
        if skews[name] < (0.5 if name in "yz" else 0.15)
    }


def _stance(
    mesh: Trimesh, name: str, up: np.ndarray, given: str | None, stated: str | None
) -> Stance:
    east = AXES["x" if abs(up[0]) < 0.9 else "y"]
    east = (east - up * (east @ up)) / np.linalg.norm(east - up * (east @ up))
    axes = np.array([east, np.cross(up, east), up])  # right-handed, so that no plan is mirrored
    gaps = _level_gaps(mesh, up)
    tallest = max(top - floor for floor, top in gaps)
    spans = [(floor, top) for floor, top in gaps if top - floor >= 0.7 * tallest]
    height = Clue("rooms are {} high", float(np.median(np.diff(spans))), 2.6, 0.25)
    units = likeliest_units(given, stated, height)
    scale = METRES_PER_UNIT[units[0]]
    low = [gap for gap in gaps if gap not in spans and (gap[1] - gap[0]) * scale > LOWEST_STOREY]
    storeys, low_storeys = (
        [Storey(mesh, axes, scale, floor, (top - floor) * scale) for floor, top in each]
        for each in (spans, low)
    )
    misfit = height.misfit(scale) + 3 * (units[0] in ("in", "ft"))
    return Stance(name, storeys, low_storeys, units, misfit)


def _level_gaps(mesh: Trimesh, up: np.ndarray) -> list[tuple[float, float]]:
    """The gaps between floors, ceilings and the ends of the walls."""
    heights, areas = (mesh.vertices @ up)[mesh.faces], mesh.area_faces
    flat = abs(mesh.face_normals @ up) > FLAT
    weights = areas * ~flat + 1e-9 * areas
    low, high = (
        np.quantile(ends, share, weights=weights, method="inverted_cdf")
        for ends, share in ((heights.min(1), 0.01), (heights.max(1), 0.97))
    )
    middles, size = heights.mean(1), max(high - low, 1e-9)
    bins = np.linspace(low - 0.05 * size, high + 0.05 * size, BINS + 1)
    profile = uniform_filter1d(np.histogram(middles, bins, weights=areas * flat)[0], 3)
    levels = [low, high]
    for peak in find_peaks(profile, height=0.45 * profile.max() + 1e-12, distance=5)[0]:
        near = flat & (abs(middles - bins[peak : peak + 2].mean()) < 2 * (bins[1] - bins[0]))
        levels += [np.average(middles[near], weights=areas[near])] if near.any() else []
    return list(pairwise(sorted(map(float, levels))))
