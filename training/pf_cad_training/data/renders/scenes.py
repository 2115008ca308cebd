"""A room of a generated plan, furnished and lit."""

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_shapes, main_directions, polygon, ring_of, unit
from pf_cad.model import Piece, Pose
from pf_cad_training.data.generator import generate_plan
from pf_cad_training.data.renders import furniture
from pf_cad_training.data.renders.furniture import Thing
from pf_cad_training.data.renders.raycast import (
    BALL,
    CEILING,
    CENTRE,
    COSINE,
    DRUM,
    FLOOR,
    HALF,
    SINE,
    WALL,
    Scene,
)

SMALLEST_ROOM = 7.0


def draw_room(rng: np.random.Generator, is_box: bool) -> Piece:
    """Along the axes, and often larger than in its plan, as offices and halls are."""
    while not (
        rooms := [
            p
            for p in generate_plan(f"photos/{rng.integers(2**40)}")
            if polygon(p).area > SMALLEST_ROOM and len(p.outline) < 14
        ]
    ):
        pass
    room = rooms[rng.integers(len(rooms))]
    corners = as_complex(room.outline)
    heading = main_directions(np.roll(corners, -1) - corners, np.zeros(1, int))[0]
    room = room.moved(Pose(angle=-float(np.angle(heading)))).scaled(1 + rng.exponential(0.3))
    return Piece(
        "", ring_of(polygon(room).envelope.exterior) if is_box else room.outline, room.openings
    )


class Builder:
    def __init__(self, rng: np.random.Generator, room: Piece, eye: complex) -> None:
        self.rng, self.room, self.shape = rng, room, polygon(room)
        self.height = 2.35 + rng.gamma(2.5, 0.17)
        self.starts = as_complex(room.outline)
        self.edges = np.roll(self.starts, -1) - self.starts
        self.materials: list[list[float]] = []
        self.things: list[np.ndarray] = []
        self.taken = [shapely.buffer(as_shapes(eye), 0.35)]
        self.hung = list[shapely.Geometry]()
        self.doorways: list[list[float]] = []
        for use in ("floor", "ceiling", "wall"):
            self.thing().paint(use)

    def thing(self, label: int = furniture.CLUTTER) -> Thing:
        return Thing(self.rng, self.materials, label)

    def build(self) -> Scene:
        rng, usual = self.rng, self.thing().paint("wall")
        paints = [self.thing().paint("wall") if rng.random() < 0.12 else usual for _ in self.edges]
        self._trim(usual)
        self._openings()
        makers = list(furniture.STANDING)
        weights, at_walls = np.transpose(list(furniture.STANDING.values()))
        weights = weights * rng.gamma(1.2, 1, len(weights))
        for kind in rng.choice(
            len(makers),
            min(round(self.shape.area * rng.uniform(0.3, 1.3)), 36),
            p=weights / weights.sum(),
        ):
            makers[kind](thing := self.thing())
            self._stand(thing, rng.random() < at_walls[kind])
        for _ in range(rng.integers(round(self.shape.length / 2))):
            furniture.picture(thing := self.thing())
            self._hang(thing, *self._wall_place())
        self._overhead_and_underfoot()
        ends = np.cumsum([len(each) for each in self.things])
        groups = [
            [end - len(each), end, *_bounds(each).ravel()]
            for end, each in zip(ends, self.things, strict=True)
        ]
        lamps = [
            [*as_pairs(self._anywhere()), self.height - rng.uniform(0.35, 1.2)] for _ in range(2)
        ]
        walls = np.c_[as_pairs(self.starts), as_pairs(self.starts + self.edges), paints]
        return Scene(
            walls,
            np.reshape(self.doorways, (-1, 5)).astype(float),
            self.height,
            np.concatenate(self.things),
            np.array(groups),
            np.array(self.materials),
            np.array(lamps),
        )

    def _trim(self, usual: int) -> None:
        """Skirting, and sometimes a cornice, a dado, a bulkhead or a pillar."""
        rng, top = self.rng, self.height
        trim = self.thing().paint(str(rng.choice(["white", "wood", "dark"])))
        bands = [(0.012, (0.0, rng.uniform(0.05, 0.16)), trim)]
        bands += [(0.05, (top - rng.uniform(0.05, 0.15), top), 1)] * (rng.random() < 0.35)
        bands += [(0.008, (0, rng.uniform(0.8, 1.2)), self.thing().paint("wall"))] * (
            rng.random() < 0.1
        )
        for start, edge in zip(self.starts, self.edges, strict=True):
            thing = self.thing(WALL)
            for depth, heights, paint in bands:
                thing.add((0, abs(edge)), (0, depth), heights, paint)
            if rng.random() < 0.07:
                thing.add((0, abs(edge)), (0, rng.uniform(0.1, 0.4)), (top - 0.3, top), usual)
            if rng.random() < 0.12:
                left = rng.choice([0, rng.random() * abs(edge)])
                thing.add(
                    (left, left + rng.uniform(0.2, 0.6)),
                    (0, rng.uniform(0.08, 0.25)),
                    (0, top),
                    usual,
                )
            self.things.append(_placed(thing, start, unit(edge)))

    def _openings(self) -> None:
        """The plan's own, each on its nearest wall, and a further window."""
        middles = [(o.kind, as_complex([o.start, o.end])) for o in self.room.openings]
        for kind, ends in [
            *middles,
            ("window", self._wall_place()[0] + np.array([0, self.rng.uniform(0.8, 2.5)])),
        ]:
            seen = (ends.mean() - self.starts) / self.edges
            wall = abs((seen - seen.real.clip(0, 1)) * self.edges).argmin()
            width = (
                min(abs(ends[1] - ends[0]), 3)
                if kind == "window"
                else self.rng.choice([0.75, 0.85, 0.95, 1.4], p=[0.3, 0.35, 0.28, 0.07])
            )
            if abs(self.edges[wall]) < width + 0.2:
                continue
            left = np.clip(
                seen[wall].real * abs(self.edges[wall]) - width / 2,
                0.1,
                abs(self.edges[wall]) - width - 0.1,
            )
            thing = self.thing()
            along = complex(unit(self.edges[wall]))
            is_open = self.rng.random() < 0.5
            if kind == "window":
                furniture.window(thing, width, self.height)
            else:
                furniture.door(thing, width, is_open)
            if self._hang(thing, self.starts[wall] + along * left, along) and kind != "window":
                self.taken.append(self.hung[-1].buffer(0.25))
                self.doorways += [
                    [wall, left, left + width, 2.03, self.rng.uniform(1, 3)]
                ] * is_open

    def _overhead_and_underfoot(self) -> None:
        rng, top, (left, low, right, high) = self.rng, self.height, self.shape.bounds
        fittings, kind = self.thing(CEILING), rng.integers(4)
        glow, beams = fittings.paint("white", 3), fittings.paint("wood")
        for x in np.arange(left + 1, right - 0.5, 2.2) if kind < 2 else ():
            for y in np.arange(low + 1, high - 0.5, 2.2):
                size = (1.2, 0.3) if kind else (0.14, 0.14)
                fittings.add(
                    (x, x + size[0]),
                    (y, y + size[1]),
                    (top - 0.03, top),
                    glow,
                    shape=0 if kind else DRUM,
                )
        for x in np.arange(left, right, rng.uniform(0.6, 2)) if rng.random() < 0.1 else ():
            fittings.add((x, x + 0.12), (low, high), (top - 0.14, top), beams)
        x, y, drop = (left + right) / 2, (low + high) / 2, rng.uniform(0.1, 0.6)
        fittings.add(
            (x - 0.01, x + 0.01), (y - 0.01, y + 0.01), (top - drop * (kind > 1), top), beams
        )
        if kind > 1:
            fittings.add(
                (x - 0.22, x + 0.22),
                (y - 0.22, y + 0.22),
                (top - drop - 0.1, top - drop + 0.1),
                glow,
                shape=BALL,
            )
        self.things.append(_placed(fittings, 0, 1))
        if rng.random() < 0.4:
            rug, (across, along) = self.thing(FLOOR), rng.uniform(0.4, 1.4, 2)
            rug.add((-across, across), (-along, along), (0, 0.01), rug.paint("rug"))
            self.things.append(_placed(rug, self._anywhere(), 1))

    def _stand(self, thing: Thing, at_wall: bool) -> None:
        for _ in range(6):
            turn = 1j ** self.rng.integers(4) * np.exp(
                1j * self.rng.normal(0, 0.5) * (self.rng.random() < 0.3)
            )
            place, along = self._wall_place() if at_wall else (self._anywhere(), turn)
            solids = _placed(thing, place + 0.03j * along, along)
            footprint = shapely.box(*_bounds(solids)[:, :2].ravel()).buffer(-0.08)
            if (
                self.shape.contains(footprint)
                and not shapely.intersects(footprint, self.taken).any()
            ):
                self.taken.append(footprint)
                self.things.append(solids)
                return

    def _hang(self, thing: Thing, place: complex, along: complex) -> bool:
        solids = _placed(thing, place, along)
        footprint = shapely.box(*_bounds(solids)[:, :2].ravel())
        if is_free := not shapely.intersects(footprint, self.hung).any():
            self.hung.append(footprint)
            self.things.append(solids)
        return is_free

    def _wall_place(self) -> tuple[complex, complex]:
        wall = self.rng.choice(len(self.edges), p=abs(self.edges) / abs(self.edges).sum())
        return self.starts[wall] + self.edges[wall] * self.rng.random() * 0.85, complex(
            unit(self.edges[wall])
        )

    def _anywhere(self) -> complex:
        return point_in(self.shape, self.rng, 0.4)


def point_in(shape: shapely.Polygon, rng: np.random.Generator, margin: float) -> complex:
    points = rng.uniform(shape.bounds[:2], shape.bounds[2:], (30, 2))
    clear = shapely.distance(shape.exterior, shapely.points(points)) * shapely.contains_xy(
        shape, *points.T
    )
    return complex(*points[clear.clip(max=margin).argmax()])


def _placed(thing: Thing, place: complex, along: complex | np.ndarray) -> np.ndarray:
    solids = np.array(thing.solids, float)
    solids[:, CENTRE : CENTRE + 2] = as_pairs(
        place + along * as_complex(solids[:, CENTRE : CENTRE + 2])
    )
    solids[:, [COSINE, SINE]] = as_pairs(along * as_complex(solids[:, [COSINE, SINE]]))
    return solids


def _bounds(solids: np.ndarray) -> np.ndarray:
    a, b, c = solids[:, HALF : HALF + 3].T
    cosine = abs(solids[:, COSINE])
    sine = abs(solids[:, SINE])
    centres = solids[:, CENTRE : CENTRE + 3]
    reach = np.c_[a * cosine + b * sine, a * sine + b * cosine, c]
    return np.array([(centres - reach).min(0), (centres + reach).max(0)])
