"""A small ray caster. The world's x and y lie in the plan, and its z is up."""

import math
from typing import NamedTuple

import numpy as np

from pf_cad_training.data.renders.materials import BUMP, GLOSS, GLOW, albedo, compiled, value_noise

BOX, ELLIPSOID, CYLINDER = range(3)
# Columns of a solid. It is turned about z, and `ROUNDING` only bends its normals.
SHAPE, CENTRE, HALF, COSINE, SINE, ROUNDING, MATERIAL, LABEL = 0, 1, 4, 7, 8, 9, 10, 11
FLOOR, CEILING, WALL, CLUTTER, DOOR = range(5)
# The channels that `cast` gives. From LAMPS on, each lamp has its light and whether it is unshaded.
COLOUR, REFLECTION, EMISSION, OPENNESS, DISTANCE, LAMPS = 0, 3, 6, 7, 8, 9
FLOOR_FACE, CEILING_FACE = -1, -2  # faces from 0 are the walls
FLOOR_MATERIAL, CEILING_MATERIAL, NEXT_ROOM_MATERIAL = range(3)
FAR = 1e9


class Scene(NamedTuple):
    """A furnished room, as arrays that compiled code can read."""

    walls: np.ndarray  # x, y, far x, far y, material; counter-clockwise
    doorways: np.ndarray  # wall, from, to, height, and how far the next room's wall lies behind
    height: float
    solids: np.ndarray
    groups: np.ndarray  # first solid, end, and their bounds: three least and three most
    materials: np.ndarray  # those of the floor, the ceiling and the next room come first
    lamps: np.ndarray  # x, y, z


@compiled
def _hit_room(scene: Scene, origin: tuple, ray: tuple) -> tuple[float, int, float]:
    """Where a ray meets the empty room: the distance, the face, and how far along that wall."""
    best = -origin[2] / ray[2] if ray[2] < 0 else (scene.height - origin[2]) / (ray[2] + 1e-12)
    face, along = FLOOR_FACE if ray[2] < 0 else CEILING_FACE, 0.0
    for number in range(len(scene.walls)):
        x, y = scene.walls[number, 0] - origin[0], scene.walls[number, 1] - origin[1]
        u = scene.walls[number, 2] - scene.walls[number, 0]
        v = scene.walls[number, 3] - scene.walls[number, 1]
        facing = ray[0] * v - ray[1] * u
        if facing > 1e-9:
            distance, share = (x * v - y * u) / facing, (x * ray[1] - y * ray[0]) / facing
            if 0 < distance < best and -1e-6 <= share <= 1 + 1e-6:
                best, face, along = distance, number, share * math.hypot(u, v)
    return best, face, along


@compiled
def _slab(origin: float, step: float, low: float, high: float) -> tuple[float, float]:
    """The distances at which a ray enters and leaves the space between two parallel planes."""
    inverse = 1 / (step if abs(step) > 1e-9 else 1e-9)
    one, other = (low - origin) * inverse, (high - origin) * inverse
    return min(one, other), max(one, other)


@compiled
def _to_local(
    solids: np.ndarray, n: int, x: float, y: float, z: float
) -> tuple[float, float, float]:
    """A vector in the axes of solid `n`."""
    cosine, sine = solids[n, COSINE], solids[n, SINE]
    return x * cosine + y * sine, y * cosine - x * sine, z


@compiled
def _hit_solid(solids: np.ndarray, n: int, origin: tuple, ray: tuple) -> float:
    """The distance at which a ray enters solid `n`, or FAR."""
    x, y, z = _to_local(
        solids,
        n,
        origin[0] - solids[n, CENTRE],
        origin[1] - solids[n, CENTRE + 1],
        origin[2] - solids[n, CENTRE + 2],
    )
    u, v, w = _to_local(solids, n, ray[0], ray[1], ray[2])
    a, b, c = solids[n, HALF], solids[n, HALF + 1], solids[n, HALF + 2]
    enter, leave = _slab(z, w, -c, c)
    if solids[n, SHAPE] == BOX:
        (x_in, x_out), (y_in, y_out) = _slab(x, u, -a, a), _slab(y, v, -b, b)
        enter, leave = max(enter, x_in, y_in), min(leave, x_out, y_out)
    else:
        c = c if solids[n, SHAPE] == ELLIPSOID else FAR
        x, y, z, u, v, w = x / a, y / b, z / c, u / a, v / b, w / c
        square, half = u * u + v * v + w * w, x * u + y * v + z * w
        gap = half * half - square * (x * x + y * y + z * z - 1)
        if gap < 0:
            return FAR
        enter = max(enter, (-half - gap**0.5) / square)
        leave = min(leave, (gap**0.5 - half) / square)
    return enter if 1e-4 < enter < leave else FAR


@compiled
def _hit_nearest(
    solids: np.ndarray, groups: np.ndarray, origin: tuple, ray: tuple, best: float
) -> tuple[float, int]:
    """The distance and index of the nearest solid within `best`, or that distance and -1."""
    found = -1
    for group in range(len(groups)):
        x_in, x_out = _slab(origin[0], ray[0], groups[group, 2], groups[group, 5])
        y_in, y_out = _slab(origin[1], ray[1], groups[group, 3], groups[group, 6])
        z_in, z_out = _slab(origin[2], ray[2], groups[group, 4], groups[group, 7])
        if max(x_in, y_in, z_in, 0.0) < min(x_out, y_out, z_out, best):
            for number in range(int(groups[group, 0]), int(groups[group, 1])):
                distance = _hit_solid(solids, number, origin, ray)
                if distance < best:
                    best, found = distance, number
    return best, found


@compiled
def _surface(solids: np.ndarray, n: int, point: tuple) -> tuple[tuple, float, float]:
    """A solid's normal and texture coordinates."""
    x, y, z = _to_local(
        solids,
        n,
        point[0] - solids[n, CENTRE],
        point[1] - solids[n, CENTRE + 1],
        point[2] - solids[n, CENTRE + 2],
    )
    a, b, c = solids[n, HALF], solids[n, HALF + 1], solids[n, HALF + 2]
    if solids[n, SHAPE] == BOX:
        edge = min(solids[n, ROUNDING], a, b, c) + 1e-4
        i = max(abs(x) - a + edge, 0.0)
        j = max(abs(y) - b + edge, 0.0)
        k = max(abs(z) - c + edge, 0.0)
    elif solids[n, SHAPE] == CYLINDER and abs(z) > c - 1e-5:
        i, j, k = 0.0, 0.0, 1.0
    else:
        i, j, k = abs(x) / a**2, abs(y) / b**2, abs(z) / c**2 * (solids[n, SHAPE] == ELLIPSOID)
    u, v = (x + a, y + b) if k > max(i, j) else (y + b if i > j else x + a, z + c)
    length, cosine, sine = (
        (i * i + j * j + k * k) ** 0.5 + 1e-12,
        solids[n, COSINE],
        solids[n, SINE],
    )
    i = math.copysign(i, x) / length
    j = math.copysign(j, y) / length
    k = math.copysign(k, z) / length
    return (i * cosine - j * sine, j * cosine + i * sine, k), u, v


@compiled
def _trace(
    scene: Scene, origin: tuple, ray: tuple
) -> tuple[tuple, tuple, tuple, int, int, int, float]:
    """What a ray sees: the point, its normal, colour, material and label; face; and distance.

    The face is that of the empty room, behind any furniture.
    """
    limit, face, along = _hit_room(scene, origin, ray)
    distance, solid = _hit_nearest(scene.solids, scene.groups, origin, ray, limit)
    point = (
        origin[0] + ray[0] * distance,
        origin[1] + ray[1] * distance,
        origin[2] + ray[2] * distance,
    )
    if solid >= 0:
        normal, u, v = _surface(scene.solids, solid, point)
        material, label = int(scene.solids[solid, MATERIAL]), int(scene.solids[solid, LABEL])
    elif face == FLOOR_FACE:
        normal, u, v = (0.0, 0.0, 1.0), point[0], point[1]
        material, label = FLOOR_MATERIAL, FLOOR
    elif face == CEILING_FACE:
        normal, u, v = (0.0, 0.0, -1.0), point[0], point[1]
        material, label = CEILING_MATERIAL, CEILING
    else:
        x = scene.walls[face, 2] - scene.walls[face, 0]
        y = scene.walls[face, 3] - scene.walls[face, 1]
        normal = -y / math.hypot(x, y), x / math.hypot(x, y), 0.0
        u, v, material, label = along, point[2], int(scene.walls[face, 4]), WALL
        for n in range(len(scene.doorways)):
            if (
                scene.doorways[n, 0] == face
                and scene.doorways[n, 1] < u < scene.doorways[n, 2]
                and v < scene.doorways[n, 3]
            ):
                beyond = -scene.doorways[n, 4] / (ray[0] * normal[0] + ray[1] * normal[1])
                u = u + beyond * (ray[0] * normal[1] - ray[1] * normal[0])
                v = v + beyond * ray[2]
                material = NEXT_ROOM_MATERIAL
                label = DOOR
                if v < 0:
                    u = point[0] - ray[0] * point[2] / ray[2]
                    v = point[1] - ray[1] * point[2] / ray[2]
                    material = FLOOR_MATERIAL
                break
    return point, normal, albedo(scene.materials, material, u, v), material, label, face, distance


@compiled
def cast(scene: Scene, eye: tuple, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each ray, the channels from which it is shaded, and its label and face.

    The label is of what the ray sees, and the face is that of the empty room.
    """
    lamps, materials = scene.lamps, scene.materials
    channels = np.zeros((len(rays), LAMPS + 2 * len(lamps)), np.float32)
    labels = np.zeros((len(rays), 2), np.int8)
    for n in range(len(rays)):
        ray = rays[n, 0], rays[n, 1], rays[n, 2]
        point, (i, j, k), colour, material, label, face, distance = _trace(scene, eye, ray)
        labels[n, 0], labels[n, 1] = label, face
        bump = materials[material, BUMP]
        if bump > 0:
            i += bump * (value_noise(5 * point[0] + 3 * point[2], 9 * point[1]) - 0.5)
            j += bump * (value_noise(9 * point[0], 5 * point[1] + 3 * point[2]) - 0.5)
        point = point[0] + 2e-3 * i, point[1] + 2e-3 * j, point[2] + 2e-3 * k
        channels[n, COLOUR], channels[n, COLOUR + 1], channels[n, COLOUR + 2] = colour
        facing = ray[0] * i + ray[1] * j + ray[2] * k
        gloss = materials[material, GLOSS]
        if gloss > 0 and facing < 0:
            mirrored = ray[0] - 2 * facing * i, ray[1] - 2 * facing * j, ray[2] - 2 * facing * k
            _, _, reflection, reflected, _, _, _ = _trace(scene, point, mirrored)
            share = gloss * (0.3 + (1 + facing) ** 3) * (1 + 2 * materials[reflected, GLOW])
            for channel in range(3):
                channels[n, REFLECTION + channel] = reflection[channel] * share
        upwards = 0.5 * i + 0.01, 0.5 * j + 0.01, 0.6 + 0.4 * k  # one ray for ambient occlusion
        headroom = _hit_nearest(scene.solids, scene.groups, point, upwards, 0.9)[0]
        channels[n, EMISSION] = materials[material, GLOW]
        channels[n, OPENNESS] = min(0.3 + headroom * 0.78, 1.0)
        channels[n, DISTANCE] = distance
        for lamp in range(len(lamps)):
            x = lamps[lamp, 0] - point[0]
            y = lamps[lamp, 1] - point[1]
            z = lamps[lamp, 2] - point[2]
            reach = (x * x + y * y + z * z) ** 0.5
            towards = x / reach, y / reach, z / reach
            slant = towards[0] * i + towards[1] * j + towards[2] * k
            channels[n, LAMPS + 2 * lamp] = max(0.8 * slant + 0.2, 0.0) / (0.5 + 0.25 * reach**1.4)
            channels[n, LAMPS + 2 * lamp + 1] = (
                slant < 0
                or _hit_nearest(scene.solids, scene.groups, point, towards, reach - 0.3)[1] < 0
            )
    return channels, labels
