"""Doors that make every room reachable, a few more that close loops, and windows."""

import math
from random import Random

from pf_cad.model import OpeningKind
from pf_cad_training.data.generator.layout import CIRCULATION, NEEDS_DAYLIGHT, Room
from pf_cad_training.data.generator.style import Style, log_uniform
from pf_cad_training.data.generator.walls import DAY_ROOMS, Face

# How readily two types of room share a door, where the general rule of `_affinity` is wrong.
AFFINITIES = {
    frozenset(pair): affinity
    for pair, affinity in {
        ("bedroom", "closet"): 8,
        ("bedroom", "storage"): 2.5,
        ("bedroom", "bathroom"): 0.6,
        ("bedroom", "balcony"): 2,
        ("living", "balcony"): 8,
        ("hall", "balcony"): 14,
        ("living", "kitchen"): 7,
        ("living", "bathroom"): 0.7,
        ("kitchen", "dining"): 10,
        ("kitchen", "laundry"): 4,
        ("kitchen", "bathroom"): 0.3,
        ("bathroom", "laundry"): 12,
        ("bathroom", "other"): 5,
        ("toilet", "laundry"): 3,
        ("garage", "storage"): 5,
    }.items()
}


def add_openings(rooms: list[Room], faces: list[list[Face]], style: Style, rng: Random) -> bool:
    """Add doors and windows to the faces, and return whether every room could be reached."""
    every_face = [face for ring in faces for face in ring]
    if not _connect(rooms, every_face, style, rng):
        return False
    _add_entrances(rooms, every_face, style, rng)
    both_sides = rng.random() < 0.8  # whether a window is also recorded from the balcony
    for face in _lit_faces(rooms, every_face, rng) if style.has_party_walls else every_face:
        _add_windows(rooms, face, both_sides, style, rng)
    return True


def _lit_faces(rooms: list[Room], faces: list[Face], rng: Random) -> list[Face]:
    """The faces that may have windows, if each side that no room needs for light is blind."""

    def lit_rooms(some: list[Face]) -> set[int]:
        outer = (f for f in some if not f.twin or rooms[f.twin.room].type == "balcony")
        return {f.room for f in outer if f.length > 1.5 and rooms[f.room].type in NEEDS_DAYLIGHT}

    for side in rng.sample([1, 1j, -1, -1j], 4):
        rest = [face for face in faces if face.twin or abs(face.along - side) > 0.5]
        if lit_rooms(rest) == lit_rooms(faces) and rng.random() < 0.85:
            faces = rest
    return faces


def _affinity(first: str, second: str) -> float:
    pair = frozenset((first, second))
    if pair in AFFINITIES:
        return AFFINITIES[pair]
    if pair & CIRCULATION:
        return 10
    if "living" in pair:
        return 2.5
    return 1 if pair & (DAY_ROOMS | {"other"}) else 0.2


def _connect(rooms: list[Room], faces: list[Face], style: Style, rng: Random) -> bool:
    """Add doors along a random spanning tree, as Kruskal's algorithm does, and a few more.

    Return whether they join all the rooms.
    """
    shared = [(face, face.twin.room) for face in faces if face.twin and face.room < face.twin.room]
    components = list(range(len(rooms)))
    joined = set()

    def affinity(face: Face, other: int) -> float:
        return _affinity(rooms[face.room].type, rooms[other].type)

    def priority(wall: tuple[Face, int]) -> tuple[bool, float]:
        hub = 3.0 if wall[0].room == 0 else 1
        if style.plan == "grown":  # doors open off passages, whose walls are short
            low, high = _free_stretch(wall[0])
            if high - low > 0.75:
                hub *= 1 + 4 * math.exp(1 - max(high - low, 1))
        return wall[0].is_open, hub * affinity(*wall) * rng.lognormvariate(0, 0.8)

    for face, other in sorted(shared, key=priority, reverse=True):
        kinds = {rooms[face.room].type, rooms[other].type}
        if face.is_open:
            made = _add_boundary(face, rng)
        else:
            chance = style.loops * min(1.5, affinity(face, other) / 2)
            if "balcony" in kinds and affinity(face, other) > 1:
                chance += 0.15
            if (face.room, other) in joined:
                chance *= 0.15
            wanted = components[face.room] != components[other] or rng.random() < chance
            made = wanted and _add_opening(face, "door", _door_width(kinds, style, rng), rng)
        if made:
            joined.add((face.room, other))
            old, new = components[other], components[face.room]
            components = [new if member == old else member for member in components]
    return len(set(components)) == 1


def _door_width(kinds: set[str], style: Style, rng: Random) -> float:
    wide = style.sliding * (2.5 if kinds & {"balcony", "closet"} else 1)
    if style.plan == "grown" and kinds & {"balcony", "kitchen"}:
        if "kitchen" not in kinds and rng.random() < 0.75:
            return rng.uniform(1.4, 3.1)
        wide = 0.25 if "living" in kinds else 0
    elif style.plan == "grown":
        wide /= 4
    if kinds <= DAY_ROOMS:
        wide += 0.1
    if not kinds & {"bathroom", "toilet"} and rng.random() < wide:
        return log_uniform(rng, 1.1, 3 if "balcony" in kinds else 2.2)
    widths = [rng.choice(style.door_widths) for _ in range(2)]
    small = kinds & {"bathroom", "toilet", "closet", "storage"}
    return (min(widths) if small else widths[0]) + rng.gauss(0, style.door_spread)


def _free_stretch(face: Face) -> tuple[float, float]:
    """The longest part of a face that is clear of openings and that its twin also covers."""
    low, high = 0.0, face.length
    if face.twin:
        low = max(low, face.position(face.twin.end))
        high = min(high, face.position(face.twin.start))
    taken = sorted((face.position(start), face.position(end)) for _, start, end in face.openings)
    stops = [low, *(stop for span in taken for stop in span), high]
    return max(zip(stops[::2], stops[1::2], strict=True), key=lambda span: span[1] - span[0])


def _record_opening(
    face: Face, kind: OpeningKind, low: float, high: float, both_sides: bool = True
) -> None:
    start, end = face.start + face.along * low, face.start + face.along * high
    face.openings.append((kind, start, end))
    if face.twin and both_sides:
        face.twin.openings.append((kind, face.twin.project(end), face.twin.project(start)))


def _add_boundary(face: Face, rng: Random) -> bool:
    low, high = _free_stretch(face)
    if high - low < 0.5:
        return False
    if high - low > 2 and rng.random() < 0.25:
        walled = rng.uniform(0.1, 0.6) * (high - low)
        low, high = rng.choice([(low + walled, high), (low, high - walled)])
    _record_opening(face, "opening", low, high)
    return True


def _add_opening(
    face: Face, kind: OpeningKind, width: float, rng: Random, both_sides: bool = True
) -> bool:
    """Add an opening near a corner, in the middle or anywhere, and return whether it fitted."""
    low, high = _free_stretch(face)
    if high - low < 0.55 or (high - low < 0.75 * min(width, 1) and rng.random() < 0.7):
        return False
    width = min(width, high - low - rng.uniform(0, 0.12))
    slack = high - low - width
    jamb = min(slack / 2, rng.choice([0.01, *[log_uniform(rng, 0.03, 0.3)] * 3]))
    weights = [2, 2, 1.2, 3] if kind == "door" and width < 1.2 else [0.5, 0.5, 3, 2.5]
    low += rng.choices([jamb, slack - jamb, slack / 2, rng.uniform(0, slack)], weights)[0]
    _record_opening(face, kind, low, low + width, both_sides)
    return True


def _add_entrances(rooms: list[Room], faces: list[Face], style: Style, rng: Random) -> None:
    likely = {"hall": 20, "corridor": 20, "garage": 10, "living": 2, "laundry": 2, "other": 1.5}
    outer = [
        face
        for face in faces
        if not face.twin and rooms[face.room].type != "balcony" and face.length > 0.9
    ]
    weights = [likely.get(rooms[f.room].type, 0.2) * (5 if f.room == 0 else 1) for f in outer]
    if style.plan == "grown":  # the front door is the hub's, often at the end of a nook
        weights = [(1 if f.room == 0 else 0.01) * (6 if f.length < 2.4 else 1) for f in outer]
    porch = any(
        face.twin and face.openings and rooms[face.twin.room].type == "balcony"
        for face in faces
        if rooms[face.room].type in CIRCULATION
    )
    count = rng.choices(range(4), [7, 2.5, 0.5, 0.1] if porch else [0.4, 9, 0.7, 0.2])[0]
    if not outer:
        return
    for face in rng.choices(outer, weights, k=count):
        _add_opening(
            face, "door", max(style.door_widths) + rng.choice([0, rng.uniform(0, 0.2)]), rng
        )


def _add_windows(
    rooms: list[Room], face: Face, both_sides: bool, style: Style, rng: Random
) -> None:
    kind = rooms[face.room].type
    if kind == "balcony" or (face.twin and rooms[face.twin.room].type != "balcony"):
        return
    lit = kind in NEEDS_DAYLIGHT
    chance = (
        style.windows
        * (0.75 if lit else 0.3)
        * (1.6 if face.twin or (lit and style.has_party_walls) else 1)
    )
    for _ in range(3):
        if rng.random() > chance:
            return
        width = rng.uniform(0.8, 2.6) if lit else log_uniform(rng, 0.4, 1.3)
        low, high = _free_stretch(face)
        if high - low > 0.6 * width:
            _add_opening(face, "window", width, rng, both_sides)
        chance *= 0.45
