"""A room of a generated plan, furnished and lit."""

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_shapes, main_directions, polygon, ring_of, unit
from pf_cad.model import Piece, Pose
from pf_cad_training.data.generator import generate_plan
from pf_cad_training.data.renders import furniture
from pf_cad_training.data.renders.furniture import Item
from pf_cad_training.data.renders.raycast import (
    BOX,
    CEILING,
    CEILING_MATERIAL,
    CENTRE,
    COSINE,
    CYLINDER,
    ELLIPSOID,
    FLOOR,
    HALF,
    SINE,
    WALL,
    Scene,
)

SMALLEST_ROOM = 7.0  # square metres
MAX_CORNERS, MAX_FURNITURE = 13, 36


def draw_room(rng: np.random.Generator, is_box: bool) -> Piece:
    """A room of a generated plan, along the axes and often enlarged, as offices and halls are."""
    rooms: list[Piece] = []
    while not rooms:
        plan = generate_plan(f"photos/{rng.integers(2**40)}")
        rooms = [
            room
            for room in plan
            if polygon(room).area > SMALLEST_ROOM and len(room.outline) <= MAX_CORNERS
        ]
    room = rooms[rng.integers(len(rooms))]
    corners = as_complex(room.outline)
    heading = main_directions(np.roll(corners, -1) - corners, np.zeros(1, int))[0]
    room = room.moved(Pose(angle=-float(np.angle(heading)))).scaled(1 + rng.exponential(0.3))
    return Piece(
        "", ring_of(polygon(room).envelope.exterior) if is_box else room.outline, room.openings
    )


class SceneBuilder:
    """Furnishes one room at random, and keeps clear the place from which it is seen."""

    def __init__(self, rng: np.random.Generator, room: Piece, eye: complex) -> None:
        self.rng, self.room, self.shape = rng, room, polygon(room)
        self.height = 2.35 + rng.gamma(2.5, 0.17)
        self.starts = as_complex(room.outline)
        self.edges = np.roll(self.starts, -1) - self.starts
        self.materials: list[list[float]] = []
        self.items: list[np.ndarray] = []
        self.taken = [shapely.buffer(as_shapes(eye), 0.35)]  # the floor that is in use
        self.hung = list[shapely.Geometry]()  # the footprints of what is on the walls
        self.doorways: list[list[float]] = []
        for use in ("floor", "ceiling", "wall"):
            self.item().paint(use)

    def item(self, label: int = furniture.CLUTTER) -> Item:
        """A new, empty item that shares the scene's materials."""
        return Item(self.rng, self.materials, label)

    def build(self) -> Scene:
        """The finished scene."""
        rng, usual = self.rng, self.item().paint("wall")
        paints = [self.item().paint("wall") if rng.random() < 0.12 else usual for _ in self.edges]
        self._add_trim(usual)
        self._add_openings()
        self._add_furniture()
        for _ in range(rng.integers(round(self.shape.length / 2))):
            furniture.picture(item := self.item())
            self._hang(item, *self._wall_place())
        self._add_ceiling_fittings()
        if rng.random() < 0.4:
            self._add_rug()
        ends = np.cumsum([len(each) for each in self.items])
        groups = [
            [end - len(each), end, *_bounds(each).ravel()]
            for end, each in zip(ends, self.items, strict=True)
        ]
        lamps = [
            [*as_pairs(self._anywhere()), self.height - rng.uniform(0.35, 1.2)] for _ in range(2)
        ]
        walls = np.c_[as_pairs(self.starts), as_pairs(self.starts + self.edges), paints]
        return Scene(
            walls,
            np.reshape(self.doorways, (-1, 5)).astype(float),
            self.height,
            np.concatenate(self.items),
            np.array(groups),
            np.array(self.materials),
            np.array(lamps),
        )

    def _add_furniture(self) -> None:
        rng, makers = self.rng, list(furniture.STANDING)
        weights, at_walls = np.transpose(list(furniture.STANDING.values()))
        weights = weights * rng.gamma(1.2, 1, len(weights))
        count = min(round(self.shape.area * rng.uniform(0.3, 1.3)), MAX_FURNITURE)
        for kind in rng.choice(len(makers), count, p=weights / weights.sum()):
            makers[kind](item := self.item())
            self._stand(item, rng.random() < at_walls[kind])

    def _add_trim(self, usual: int) -> None:
        """Add skirting, and sometimes a cornice, a dado, a bulkhead or a pillar."""
        rng, top = self.rng, self.height
        trim = self.item().paint(str(rng.choice(["white", "wood", "dark"])))
        bands = [(0.012, (0.0, rng.uniform(0.05, 0.16)), trim)]  # depth, heights and material
        cornice = 0.05, (top - rng.uniform(0.05, 0.15), top), CEILING_MATERIAL
        if rng.random() < 0.35:
            bands.append(cornice)
        dado = 0.008, (0.0, rng.uniform(0.8, 1.2)), self.item().paint("wall")
        if rng.random() < 0.1:
            bands.append(dado)
        for start, edge in zip(self.starts, self.edges, strict=True):
            item = self.item(WALL)
            for depth, heights, paint in bands:
                item.add((0, abs(edge)), (0, depth), heights, paint)
            if rng.random() < 0.07:
                item.add((0, abs(edge)), (0, rng.uniform(0.1, 0.4)), (top - 0.3, top), usual)
            if rng.random() < 0.12:
                left = rng.choice([0, rng.random() * abs(edge)])
                width, depth = rng.uniform(0.2, 0.6), rng.uniform(0.08, 0.25)
                item.add((left, left + width), (0, depth), (0, top), usual)
            self.items.append(_placed(item, start, unit(edge)))

    def _add_openings(self) -> None:
        """Add the room's own doors and windows, and a further window."""
        further = self._wall_place()[0] + np.array([0, self.rng.uniform(0.8, 2.5)])
        for opening in self.room.openings:
            self._add_opening(as_complex([opening.start, opening.end]), opening.kind == "window")
        self._add_opening(further, is_window=True)

    def _add_opening(self, ends: np.ndarray, is_window: bool) -> None:
        """Add a window or a door on the wall that is nearest to these ends, if it fits there."""
        rng = self.rng
        shares = (ends.mean() - self.starts) / self.edges
        wall = abs((shares - shares.real.clip(0, 1)) * self.edges).argmin()
        length, along = abs(self.edges[wall]), complex(unit(self.edges[wall]))
        if is_window:
            width = min(abs(ends[1] - ends[0]), 3)
        else:
            width = rng.choice([0.75, 0.85, 0.95, 1.4], p=[0.3, 0.35, 0.28, 0.07])
        if length < width + 0.2:
            return
        left = np.clip(shares[wall].real * length - width / 2, 0.1, length - width - 0.1)
        item, is_open = self.item(), rng.random() < 0.5
        if is_window:
            furniture.window(item, width, self.height)
        else:
            furniture.door(item, width, is_open)
        if self._hang(item, self.starts[wall] + along * left, along) and not is_window:
            self.taken.append(self.hung[-1].buffer(0.25))
            next_room_depth = rng.uniform(1, 3)
            if is_open:
                self.doorways.append([wall, left, left + width, 2.03, next_room_depth])

    def _add_ceiling_fittings(self) -> None:
        """Add spotlights, panels of light or a pendant lamp, and sometimes beams."""
        rng, top, (left, low, right, high) = self.rng, self.height, self.shape.bounds
        fittings = self.item(CEILING)
        kind = ("spots", "panels", "pendant", "pendant")[rng.integers(4)]
        glow, wood = fittings.paint("white", 3), fittings.paint("wood")
        if kind != "pendant":
            width, depth, shape = (1.2, 0.3, BOX) if kind == "panels" else (0.14, 0.14, CYLINDER)
            for x in np.arange(left + 1, right - 0.5, 2.2):
                for y in np.arange(low + 1, high - 0.5, 2.2):
                    fittings.add(
                        (x, x + width), (y, y + depth), (top - 0.03, top), glow, shape=shape
                    )
        if rng.random() < 0.1:
            for x in np.arange(left, right, rng.uniform(0.6, 2)):
                fittings.add((x, x + 0.12), (low, high), (top - 0.14, top), wood)
        x, y, drop = (left + right) / 2, (low + high) / 2, rng.uniform(0.1, 0.6)
        # Without a pendant the cord has no length, but the item still needs one solid.
        cord_end = top - drop if kind == "pendant" else top
        fittings.add((x - 0.01, x + 0.01), (y - 0.01, y + 0.01), (cord_end, top), wood)
        if kind == "pendant":
            heights = cord_end - 0.1, cord_end + 0.1
            fittings.add((x - 0.22, x + 0.22), (y - 0.22, y + 0.22), heights, glow, shape=ELLIPSOID)
        self.items.append(_placed(fittings, 0, 1))

    def _add_rug(self) -> None:
        rug, (across, along) = self.item(FLOOR), self.rng.uniform(0.4, 1.4, 2)
        rug.add((-across, across), (-along, along), (0, 0.01), rug.paint("rug"))
        self.items.append(_placed(rug, self._anywhere(), 1))

    def _stand(self, item: Item, at_wall: bool) -> None:
        """Stand an item on free floor, or leave it out if a few tries find none."""
        for _ in range(6):
            turn, skew = 1j ** self.rng.integers(4), self.rng.normal(0, 0.5)
            if self.rng.random() < 0.3:
                turn = turn * np.exp(1j * skew)
            place, along = self._wall_place() if at_wall else (self._anywhere(), turn)
            solids = _placed(item, place + 0.03j * along, along)
            footprint = shapely.box(*_bounds(solids)[:, :2].ravel()).buffer(-0.08)
            if (
                self.shape.contains(footprint)
                and not shapely.intersects(footprint, self.taken).any()
            ):
                self.taken.append(footprint)
                self.items.append(solids)
                return

    def _hang(self, item: Item, place: complex, along: complex) -> bool:
        """Hang an item on a wall unless another is there, and return whether it was hung."""
        solids = _placed(item, place, along)
        footprint = shapely.box(*_bounds(solids)[:, :2].ravel())
        if is_free := not shapely.intersects(footprint, self.hung).any():
            self.hung.append(footprint)
            self.items.append(solids)
        return is_free

    def _wall_place(self) -> tuple[complex, complex]:
        """A random point on a wall, and that wall's direction."""
        wall = self.rng.choice(len(self.edges), p=abs(self.edges) / abs(self.edges).sum())
        place = self.starts[wall] + self.edges[wall] * self.rng.random() * 0.85
        return place, complex(unit(self.edges[wall]))

    def _anywhere(self) -> complex:
        return point_in(self.shape, self.rng, 0.4)


def point_in(shape: shapely.Polygon, rng: np.random.Generator, margin: float) -> complex:
    """A random point in a shape, `margin` from its edge or else as far from it as was found."""
    points = rng.uniform(shape.bounds[:2], shape.bounds[2:], (30, 2))
    clear = shapely.distance(shape.exterior, shapely.points(points)) * shapely.contains_xy(
        shape, *points.T
    )
    return complex(*points[clear.clip(max=margin).argmax()])


def _placed(item: Item, place: complex, along: complex | np.ndarray) -> np.ndarray:
    """An item's solids in the room, with its origin at `place` and its x towards `along`."""
    solids = np.array(item.solids, float)
    solids[:, CENTRE : CENTRE + 2] = as_pairs(
        place + along * as_complex(solids[:, CENTRE : CENTRE + 2])
    )
    solids[:, [COSINE, SINE]] = as_pairs(along * as_complex(solids[:, [COSINE, SINE]]))
    return solids


def _bounds(solids: np.ndarray) -> np.ndarray:
    """The least and the greatest x, y and z of the solids."""
    a, b, c = solids[:, HALF : HALF + 3].T
    cosine = abs(solids[:, COSINE])
    sine = abs(solids[:, SINE])
    centres = solids[:, CENTRE : CENTRE + 3]
    reach = np.c_[a * cosine + b * sine, a * sine + b * cosine, c]
    return np.array([(centres - reach).min(0), (centres + reach).max(0)])
