"""A small ray caster. The world's x and y lie in the plan, and its z is up."""

import math
from typing import NamedTuple

import numpy as np

from pf_cad_training.data.renders.textures import albedo, compiled, noise

BOX, BALL, DRUM = range(3)
# Columns of a solid. It is turned about z, and `ROUNDING` only bends its normals.
SHAPE, CENTRE, HALF, COSINE, SINE, ROUNDING, MATERIAL, LABEL = 0, 1, 4, 7, 8, 9, 10, 11
GLOSS, GLOW, BUMP = 8, 9, 10  # of a material, after the columns of its texture
FLOOR, CEILING, WALL, CLUTTER, DOOR = range(5)
FAR = 1e9


class Scene(NamedTuple):
    walls: np.ndarray  # x, y, far x, far y, material; counter-clockwise
    doorways: np.ndarray  # wall, from, to, height, and how far the next room's wall lies behind
    height: float
    solids: np.ndarray
    groups: np.ndarray  # first solid, end, and their bounds: three least and three most
    materials: np.ndarray  # those of the floor, the ceiling and the next room come first
    lamps: np.ndarray


@compiled
def _shell(scene: Scene, o: tuple, d: tuple) -> tuple[float, int, float]:
    """The distance; the wall, or -1 for the floor and -2 for the ceiling; and how far along it."""
    best = -o[2] / d[2] if d[2] < 0 else (scene.height - o[2]) / (d[2] + 1e-12)
    face, along = -1 if d[2] < 0 else -2, 0.0
    for number in range(len(scene.walls)):
        x, y = scene.walls[number, 0] - o[0], scene.walls[number, 1] - o[1]
        u = scene.walls[number, 2] - scene.walls[number, 0]
        v = scene.walls[number, 3] - scene.walls[number, 1]
        facing = d[0] * v - d[1] * u
        if facing > 1e-9:
            distance, share = (x * v - y * u) / facing, (x * d[1] - y * d[0]) / facing
            if 0 < distance < best and -1e-6 <= share <= 1 + 1e-6:
                best, face, along = distance, number, share * math.hypot(u, v)
    return best, face, along


@compiled
def _slab(origin: float, step: float, low: float, high: float) -> tuple[float, float]:
    inverse = 1 / (step if abs(step) > 1e-9 else 1e-9)
    one, other = (low - origin) * inverse, (high - origin) * inverse
    return min(one, other), max(one, other)


@compiled
def _own(solids: np.ndarray, n: int, x: float, y: float, z: float) -> tuple[float, float, float]:
    cosine, sine = solids[n, COSINE], solids[n, SINE]
    return x * cosine + y * sine, y * cosine - x * sine, z


@compiled
def _solid(s: np.ndarray, n: int, o: tuple, d: tuple) -> float:
    x, y, z = _own(s, n, o[0] - s[n, CENTRE], o[1] - s[n, CENTRE + 1], o[2] - s[n, CENTRE + 2])
    u, v, w = _own(s, n, d[0], d[1], d[2])
    a, b, c = s[n, HALF], s[n, HALF + 1], s[n, HALF + 2]
    enter, leave = _slab(z, w, -c, c)
    if s[n, SHAPE] == BOX:
        (x_in, x_out), (y_in, y_out) = _slab(x, u, -a, a), _slab(y, v, -b, b)
        enter, leave = max(enter, x_in, y_in), min(leave, x_out, y_out)
    else:
        c = c if s[n, SHAPE] == BALL else FAR
        x, y, z, u, v, w = x / a, y / b, z / c, u / a, v / b, w / c
        square, half = u * u + v * v + w * w, x * u + y * v + z * w
        gap = half * half - square * (x * x + y * y + z * z - 1)
        if gap < 0:
            return FAR
        enter = max(enter, (-half - gap**0.5) / square)
        leave = min(leave, (gap**0.5 - half) / square)
    return enter if 1e-4 < enter < leave else FAR


@compiled
def _nearest(
    solids: np.ndarray, groups: np.ndarray, o: tuple, d: tuple, best: float
) -> tuple[float, int]:
    found = -1
    for group in range(len(groups)):
        x_in, x_out = _slab(o[0], d[0], groups[group, 2], groups[group, 5])
        y_in, y_out = _slab(o[1], d[1], groups[group, 3], groups[group, 6])
        z_in, z_out = _slab(o[2], d[2], groups[group, 4], groups[group, 7])
        if max(x_in, y_in, z_in, 0.0) < min(x_out, y_out, z_out, best):
            for number in range(int(groups[group, 0]), int(groups[group, 1])):
                distance = _solid(solids, number, o, d)
                if distance < best:
                    best, found = distance, number
    return best, found


@compiled
def _surface(s: np.ndarray, n: int, p: tuple) -> tuple[tuple, float, float]:
    """A solid's normal and texture coordinates."""
    x, y, z = _own(s, n, p[0] - s[n, CENTRE], p[1] - s[n, CENTRE + 1], p[2] - s[n, CENTRE + 2])
    a, b, c = s[n, HALF], s[n, HALF + 1], s[n, HALF + 2]
    if s[n, SHAPE] == BOX:
        edge = min(s[n, ROUNDING], a, b, c) + 1e-4
        i = max(abs(x) - a + edge, 0.0)
        j = max(abs(y) - b + edge, 0.0)
        k = max(abs(z) - c + edge, 0.0)
    elif s[n, SHAPE] == DRUM and abs(z) > c - 1e-5:
        i, j, k = 0.0, 0.0, 1.0
    else:
        i, j, k = abs(x) / a**2, abs(y) / b**2, abs(z) / c**2 * (s[n, SHAPE] == BALL)
    u, v = (x + a, y + b) if k > max(i, j) else (y + b if i > j else x + a, z + c)
    length, cosine, sine = (i * i + j * j + k * k) ** 0.5 + 1e-12, s[n, COSINE], s[n, SINE]
    i = math.copysign(i, x) / length
    j = math.copysign(j, y) / length
    k = math.copysign(k, z) / length
    return (i * cosine - j * sine, j * cosine + i * sine, k), u, v


@compiled
def _trace(scene: Scene, o: tuple, d: tuple) -> tuple[tuple, tuple, tuple, int, int, int, float]:
    """The point, its normal, colour, material and label; the empty room's face; the distance."""
    limit, face, along = _shell(scene, o, d)
    distance, solid = _nearest(scene.solids, scene.groups, o, d, limit)
    p = o[0] + d[0] * distance, o[1] + d[1] * distance, o[2] + d[2] * distance
    if solid >= 0:
        normal, u, v = _surface(scene.solids, solid, p)
        material, label = int(scene.solids[solid, MATERIAL]), int(scene.solids[solid, LABEL])
    elif face < 0:
        normal, u, v, material, label = (0.0, 0.0, 2.0 * face + 3), p[0], p[1], -1 - face, -1 - face
    else:
        x = scene.walls[face, 2] - scene.walls[face, 0]
        y = scene.walls[face, 3] - scene.walls[face, 1]
        normal = -y / math.hypot(x, y), x / math.hypot(x, y), 0.0
        u, v, material, label = along, p[2], int(scene.walls[face, 4]), WALL
        for n in range(len(scene.doorways)):
            if (
                scene.doorways[n, 0] == face
                and scene.doorways[n, 1] < u < scene.doorways[n, 2]
                and v < scene.doorways[n, 3]
            ):
                beyond = -scene.doorways[n, 4] / (d[0] * normal[0] + d[1] * normal[1])
                u = u + beyond * (d[0] * normal[1] - d[1] * normal[0])
                v = v + beyond * d[2]
                material = 2
                label = DOOR
                if v < 0:
                    u, v, material = p[0] - d[0] * p[2] / d[2], p[1] - d[1] * p[2] / d[2], 0
                break
    return p, normal, albedo(scene.materials, material, u, v), material, label, face, distance


@compiled
def cast(scene: Scene, eye: tuple, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each ray: colour, mirrored colour, glow, openness, distance, then each lamp's light and
    whether it is unshaded. Also the label of what it sees, and the empty room's face.
    """
    lamps, materials = scene.lamps, scene.materials
    seen = np.zeros((len(rays), 9 + 2 * len(lamps)), np.float32)
    labels = np.zeros((len(rays), 2), np.int8)
    for ray in range(len(rays)):
        d = rays[ray, 0], rays[ray, 1], rays[ray, 2]
        p, (i, j, k), colour, material, labels[ray, 0], labels[ray, 1], distance = _trace(
            scene, eye, d
        )
        bump = materials[material, BUMP]
        if bump > 0:
            i += bump * (noise(5 * p[0] + 3 * p[2], 9 * p[1]) - 0.5)
            j += bump * (noise(9 * p[0], 5 * p[1] + 3 * p[2]) - 0.5)
        p = p[0] + 2e-3 * i, p[1] + 2e-3 * j, p[2] + 2e-3 * k
        seen[ray, 0], seen[ray, 1], seen[ray, 2] = colour
        facing = d[0] * i + d[1] * j + d[2] * k
        gloss = materials[material, GLOSS]
        if gloss > 0 and facing < 0:
            mirrored = _trace(
                scene, p, (d[0] - 2 * facing * i, d[1] - 2 * facing * j, d[2] - 2 * facing * k)
            )
            share = gloss * (0.3 + (1 + facing) ** 3) * (1 + 2 * materials[mirrored[3], GLOW])
            for channel in range(3):
                seen[ray, 3 + channel] = mirrored[2][channel] * share
        sky = _nearest(
            scene.solids, scene.groups, p, (0.5 * i + 0.01, 0.5 * j + 0.01, 0.6 + 0.4 * k), 0.9
        )[0]
        seen[ray, 6] = materials[material, GLOW]
        seen[ray, 7] = min(0.3 + sky * 0.78, 1.0)
        seen[ray, 8] = distance
        for lamp in range(len(lamps)):
            x, y, z = lamps[lamp, 0] - p[0], lamps[lamp, 1] - p[1], lamps[lamp, 2] - p[2]
            reach = (x * x + y * y + z * z) ** 0.5
            towards = x / reach, y / reach, z / reach
            slant = towards[0] * i + towards[1] * j + towards[2] * k
            seen[ray, 9 + 2 * lamp] = max(0.8 * slant + 0.2, 0.0) / (0.5 + 0.25 * reach**1.4)
            seen[ray, 10 + 2 * lamp] = (
                slant < 0 or _nearest(scene.solids, scene.groups, p, towards, reach - 0.3)[1] < 0
            )
    return seen, labels
