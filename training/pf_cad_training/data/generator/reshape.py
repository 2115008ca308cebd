"""What turns a tiling of rectangles into a building: passages, closets, steps, skews, balconies."""

import cmath
import math
from random import Random

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs
from pf_cad_training.data.generator.layout import Room
from pf_cad_training.data.generator.style import Style, log_uniform

BALCONY_COUNT_WEIGHTS = (22, 45, 26, 7)  # of a home with none, one, two and three
BUILT_IN_SHARE = 0.4  # of closets, which are a shallow strip along a whole wall


def reshape(rooms: list[Room], style: Style, rng: Random) -> list[Room]:
    """The rooms after random changes that make them less regular. The list is changed in place."""
    if style.raggedness and style.plan != "perimeter":
        _step_facade(rooms, style, rng)
    if style.plan == "sliced" and style.living_is_hub:
        _merge_into_hub(rooms, rng)
    for room in rooms[1:] if style.plan in ("sliced", "grown") else ():
        if rng.random() < 0.75 and not borders(room, rooms[0]):
            _add_passage(rooms, room, rng)
    for room in rooms[:]:
        if room.shape.area > 7 and rng.random() < style.closets:
            _carve_closet(rooms, room, rng)
    is_tidy = style.plan in ("grown", "perimeter")
    corners_taken = int(rng.random() < 0.4) if is_tidy else rng.choice([0, 0, 1, 2])
    for _ in range(corners_taken):
        _take_corner(rooms, rng)
    if len(rooms) > 4 and rng.random() < (0.05 if is_tidy else 0.15):
        # A shaft, a stairwell, or a room that nobody entered.
        rooms.remove(min(rng.sample(rooms[1:], 2), key=lambda room: room.shape.area))
    if style.plan != "grown" and rng.random() < (0.06 if is_tidy else 0.15):
        _cut_facade(rooms, rng)
    if style.plan != "office":
        recessed = sum(room.type == "balcony" for room in rooms)
        for _ in range(rng.choices(range(4), BALCONY_COUNT_WEIGHTS)[0] - recessed):
            _add_balcony(rooms, style, rng)
    return rooms


def corners_of(shape: shapely.Polygon) -> list[complex]:
    """A polygon's corners, counter-clockwise."""
    ring = shape.exterior
    corners = as_complex(shapely.get_coordinates(ring)[:-1]).tolist()
    return corners if ring.is_ccw else corners[::-1]


def _polygon(*corners: complex) -> shapely.Polygon:
    return shapely.polygons(as_pairs(np.array(corners)).round(6))


def _rectangle(corner: complex, along: complex, across: complex) -> shapely.Polygon:
    return _polygon(corner, corner + along, corner + along + across, corner + across)


def usable(shape: shapely.Geometry) -> shapely.Polygon | None:
    """The shape without needless corners, if it is one room with no sliver in it."""
    if shape.geom_type != "Polygon" or shape.is_empty or shapely.get_num_interior_rings(shape):
        return None
    shape = shape.simplify(1e-5)
    if shapely.minimum_clearance(shape) < 0.19:
        return None
    core = shape.buffer(-0.28, join_style="mitre").buffer(0.28, join_style="mitre")
    return shape if core.area > shape.area - 0.05 else None


def _transfer_patch(rooms: list[Room], taker: Room, patch: shapely.Polygon) -> bool:
    """Add the patch to one room at its neighbours' cost, unless that would ruin any of them."""
    changes = [(taker, usable(taker.shape.union(patch)))]
    for room in rooms:
        if room is not taker and room.shape.intersects(patch):
            rest = room.shape.difference(patch)
            if rest.area < room.shape.area - 1e-6:
                roomy = rest.area > max(0.6 * room.shape.area, 0.22 * rest.length)
                changes.append((room, usable(rest) if roomy else None))
    if any(shape is None for _, shape in changes):
        return False
    for room, shape in changes:
        room.shape = shape
    return True


def borders(room: Room, other: Room) -> bool:
    """Whether two rooms share enough wall for a door."""
    return room.shape.intersection(other.shape).length > 0.95


def _step_facade(rooms: list[Room], style: Style, rng: Random) -> None:
    """Move some of the rooms' outer walls in or out."""
    outer = shapely.total_bounds([room.shape for room in rooms])
    for room in rooms:
        box = list(room.shape.bounds)
        for side in range(4):
            if box[side] == outer[side] and rng.random() < style.raggedness:
                size = box[side % 2 + 2] - box[side % 2]
                step = rng.choice([1, -1]) * rng.uniform(0.25, 1.5)
                if size + step > max(1.2, 0.65 * size):
                    box[side] = round(box[side] + (step if side > 1 else -step), 3)
        room.shape = shapely.box(*box)


def _merge_into_hub(rooms: list[Room], rng: Random) -> None:
    """Merge halls and dining rooms into a living room that does a hall's work."""
    for room in rooms[1:]:
        wanted = room.type in ("hall", "dining") or rng.random() < 0.1
        if wanted and len(rooms) > 3 and borders(room, rooms[0]):
            merged = usable(rooms[0].shape.union(room.shape))
            if merged:
                rooms[0].shape = merged
                rooms.remove(room)


def _add_passage(rooms: list[Room], room: Room, rng: Random) -> None:
    """Run a passage from the hub to a room that it does not touch."""
    hub = rooms[0]
    start, end = as_complex(shapely.get_coordinates(shapely.shortest_line(hub.shape, room.shape)))
    if abs(end - start) > 4.5:
        return
    footprint = shapely.union_all([other.shape for other in rooms])
    for _ in range(4):
        width = round(rng.uniform(1.0, 1.5), 2)
        low = [min(start.real, end.real), min(start.imag, end.imag)]
        high = [max(start.real, end.real), max(start.imag, end.imag)]
        thin = int(high[1] - low[1] < high[0] - low[0] + rng.uniform(-0.01, 0.01))
        if rng.random() < 0.5:
            high[thin] = max(high[thin], low[thin] + width)
        else:
            low[thin] = min(low[thin], high[thin] - width)
        low[1 - thin] -= rng.choice([0, width])
        high[1 - thin] += rng.choice([0, width])
        patch = _polygon(*corners_of(shapely.box(*low, *high)))
        if patch.area < 0.1 or not footprint.covers(patch):
            continue
        if _transfer_patch(rooms, hub, patch) and borders(room, hub):
            return


def _square_corner(room: Room, rng: Random) -> tuple[complex, complex, complex] | None:
    """A convex right-angled corner, and the two walls that leave it."""
    corners = corners_of(room.shape)
    index = rng.randrange(len(corners))
    corner = corners[index - 1]
    walls = [corners[index] - corner, corners[index - 2] - corner]
    if abs(cmath.phase(walls[1] / walls[0]) - math.pi / 2) > 1e-6:
        return None
    rng.shuffle(walls)
    return corner, walls[0], walls[1]


def _wall_part(wall: complex, length: float) -> complex:
    """So much of a wall, or all of it if little would be left."""
    return wall if abs(wall) < length + 0.6 else wall / abs(wall) * round(length, 2)


def _carve_closet(rooms: list[Room], room: Room, rng: Random) -> None:
    if not (found := _square_corner(room, rng)):
        return
    corner, along, across = found
    kind = rng.choice(["closet", "closet", "storage", "bathroom", "toilet", "other"])
    depth = rng.uniform(0.6, 1.3) if kind == "closet" else rng.uniform(1.0, 2.0)
    length = rng.uniform(1, 2.6)
    if kind == "closet" and rng.random() < BUILT_IN_SHARE:
        length, depth = abs(along), rng.uniform(0.6, 0.85)
    patch = _rectangle(corner, _wall_part(along, length), _wall_part(across, depth))
    closet = Room(kind, patch)
    if room.shape.covers(patch) and _transfer_patch(rooms, closet, patch):
        rooms.append(closet)


def _take_corner(rooms: list[Room], rng: Random) -> None:
    """Hand a corner of one room to a neighbour, squarely or across a diagonal wall."""
    room = rng.choice(rooms)
    if not (found := _square_corner(room, rng)):
        return
    corner, along, across = found
    if rng.random() < 0.2:
        side = min(rng.uniform(0.6, 1.3), 0.6 * abs(along), 0.6 * abs(across))
        legs = [wall / abs(wall) * side for wall in (along, across)]
        patch = _polygon(corner, corner + legs[0], corner + legs[1])
    else:
        patch = _rectangle(
            corner,
            _wall_part(along, rng.uniform(0.8, 2.2)),
            _wall_part(across, rng.uniform(0.4, 1.3)),
        )
    for taker in rooms:
        if taker is not room and taker.shape.intersection(patch).length > 0.5:
            _transfer_patch(rooms, taker, patch)
            return


def _cut_facade(rooms: list[Room], rng: Random) -> None:
    """Skew one side of the building, or bevel or round one of its corners."""
    bounds = shapely.total_bounds([room.shape for room in rooms])
    corners = corners_of(shapely.box(*bounds))
    index = rng.randrange(4)
    corner = corners[index - 1]
    along, across = corners[index] - corner, corners[index - 2] - corner
    size = rng.uniform(0.7, 2.6)
    x, y = along / abs(along) * size, across / abs(across) * size
    arc = [x * (1 - math.sin(a)) + y * (1 - math.cos(a)) for a in np.linspace(0, math.pi / 2, 7)]
    cut = rng.choice([[along, y], [along, y], [x, y], arc])
    waste = _polygon(corner, *(corner + point for point in cut))
    shapes = [usable(room.shape.difference(waste)) for room in rooms]
    if all(shape is not None and shape.area > 0.7 for shape in shapes):
        for room, shape in zip(rooms, shapes, strict=True):
            room.shape = shape


def _add_balcony(rooms: list[Room], style: Style, rng: Random) -> None:
    """Add a balcony, terrace or porch: on one room's wall, part of it, or running on past it."""
    indoors = [room for room in rooms if room.type != "balcony"]
    likely = {"living": 8, "hall": 7, "bedroom": 2, "kitchen": 3, "dining": 3, "bathroom": 0.2}
    if style.plan == "grown" and len(indoors) == len(rooms):
        likely["living"] = 60
    elif style.plan == "grown":
        likely |= {"living": 3, "kitchen": 8}
    weights = [likely.get(room.type, 1) for room in indoors]
    footprint = shapely.union_all([room.shape for room in rooms])
    flush, deepest = (35, 1.9) if style.plan == "grown" else (5, 3.4)
    for _ in range(24):
        host = rng.choices(indoors, weights)[0]
        corners = corners_of(host.shape)
        index = rng.randrange(len(corners))
        start, wall = corners[index - 1], corners[index] - corners[index - 1]
        if abs(wall) < 1.3 or wall.real * wall.imag or (abs(wall) > 5 and rng.random() < 0.75):
            continue
        if style.plan == "grown" and wall.real <= 0 and rng.random() < (0.4 if wall.real else 0.85):
            continue  # most face south
        along = wall / abs(wall)
        reach = [((corner - start) / along).real for r in indoors for corner in corners_of(r.shape)]
        low = rng.choices(
            [0, rng.uniform(-1.5, 1.5), rng.choice(reach), min(reach)], [flush, 3, 1, 1]
        )
        high = rng.choices(
            [abs(wall), abs(wall) + rng.uniform(-1.5, 1.5), rng.choice(reach), max(reach)],
            [flush, 3, 1, 1],
        )
        begin, end = round(low[0], 3), round(high[0], 3)
        if min(end, abs(wall)) - max(begin, 0) < 1.25:
            continue
        depth = round(log_uniform(rng, 1.15, deepest), 2)
        patch = _rectangle(start + along * begin, along * (end - begin), -1j * along * depth)
        shape = usable(patch.difference(footprint))
        whole = shape and shape.area > rng.choice([0.5, 0.99]) * patch.area
        if whole and borders(Room("balcony", shape), host):
            rooms.append(Room("balcony", shape))
            return
