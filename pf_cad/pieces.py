"""One room or fragment as a value: its shape, openings and pose, and what outputs store of it.

Plugins import these from `pf_cad.model`, which holds the values of a whole job.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

from pf_cad.strokes import Point

Ring = tuple[Point, ...]  # a closed outline, whose first point is not repeated

OpeningKind = Literal["door", "opening", "window"]  # an "opening" is an open-plan boundary
Hinge = Literal["start", "end", "both"]  # of an opening; a double door has "both"
Swing = Literal["in", "out", "both", "slides", "folds"]  # how a door opens
PieceKind = Literal["room", "fragment"]  # what a job assembles

ROOM_TYPES = (  # weights index this tuple, so a change needs a new tokeniser version
    "other",
    "living",
    "bedroom",
    "kitchen",
    "bathroom",
    "toilet",
    "hall",
    "corridor",
    "balcony",
    "storage",
    "closet",
    "laundry",
    "office",
    "dining",
    "stair",
    "garage",
)


@dataclass(frozen=True)
class Pose:
    """A rigid motion: a rotation about the origin, then a shift. It cannot scale or mirror."""

    x: float = 0.0  # metres
    y: float = 0.0
    angle: float = 0.0  # radians, counter-clockwise

    def apply(self, point: Point) -> Point:
        """The point, moved by this pose."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return cos * point[0] - sin * point[1] + self.x, sin * point[0] + cos * point[1] + self.y

    def then(self, later: "Pose") -> "Pose":
        """The composition that applies this pose first, and `later` after it."""
        x, y = later.apply((self.x, self.y))
        return Pose(x, y, math.remainder(self.angle + later.angle, math.tau))

    def inverse(self) -> "Pose":
        """The pose that undoes this one."""
        x, y = Pose(angle=-self.angle).apply((-self.x, -self.y))
        return Pose(x, y, -self.angle)


@dataclass(frozen=True)
class Opening:
    """A door, window or open-plan boundary, as a stretch of its piece's outline.

    The fields after `end` hold what the survey recorded of it, and are empty if it recorded none.
    """

    kind: OpeningKind
    start: Point  # on the outline; the two ends may come in either order
    end: Point
    _: KW_ONLY
    hinge: Hinge | None = None  # the end at which a leaf is hung
    swing: Swing | None = None  # "in" is into this piece
    reveal: float | None = None  # the depth of its jambs, and so the thickness of its wall
    sill: float | None = None  # the height of its bottom above the floor
    head: float | None = None  # the height of its top above the floor
    number: str = ""  # the surveyor's mark for it, such as "D03"

    @property
    def details(self) -> dict[str, str | float | None]:
        """What the survey recorded of it, under the names that reports and GeoJSON use."""
        lengths = {"reveal_m": self.reveal, "sill_m": self.sill, "head_m": self.head}
        return {
            "number": self.number or None,
            "hinge": self.hinge,
            "swing": self.swing,
            **{key: None if each is None else round(each, 4) for key, each in lengths.items()},
        }


@dataclass(frozen=True)
class Wall:
    """A stretch of a piece's outline, behind which the far face of the wall was drawn."""

    start: Point
    end: Point
    thickness: float


@dataclass(frozen=True)
class Earlier:
    """What an earlier output recorded about the placing of a piece."""

    source: str  # the name of the file that it first came from
    confidence: float
    moved_since: bool  # whether the user has moved it since, to about where it belongs


@dataclass(frozen=True)
class Doubt:
    """A reason for review, as an output stores it."""

    code: str
    cause: str
    about: Literal["reading", "layout"]  # a solver can settle only a doubt about the layout
    places: tuple[Point, ...] = ()  # where the entities that it is about were left


@dataclass(frozen=True)
class PlanMemo:
    """What an output stores about the whole plan."""

    confidence: float
    rooms: int  # how many the plan had
    doubts: tuple[Doubt, ...]  # those that name no room
    hints: tuple[str, ...]  # a checksum of each
    walls: tuple[float, ...]  # the outer and inner thickness, if walls were drawn; 0 if not given
    is_north_up: bool = False


@dataclass(frozen=True)
class Memo:
    """What an output stores about a piece, beyond what its lines and text show.

    Plugins only pass these on: see `pf_cad.memos`.
    """

    name: str
    type: str
    storey: str | None
    origin: str  # a checksum of the name of the file that it first came from
    confidence: float
    group: str | None
    corner: Point  # its first corner, as placed; this and the next three reveal an edit
    perimeter: float
    holes: int
    openings: int
    doubts: tuple[Doubt, ...]
    plan: PlanMemo | None  # on the first few pieces only
    details: tuple[Opening, ...] = ()  # those with more than a line shows, in `Piece.own_frame`
    accuracy: float | None = None
    elevation: float | None = None
    height: float | None = None
    walls: tuple[Wall, ...] = ()  # those whose thickness no line shows, in `Piece.own_frame`


@dataclass(frozen=True)
class Piece:
    """A room or a fragment, in metres, at the place where its source drew it."""

    id: str  # unique in a survey, and the same each time that the source is read
    outline: Ring  # counter-clockwise
    openings: tuple[Opening, ...] = ()
    holes: tuple[Ring, ...] = ()  # clockwise
    name: str = ""  # as the user wrote it
    type: str = "other"  # one of ROOM_TYPES
    kind: PieceKind = "room"
    storey: str | None = None  # pieces on different storeys never meet
    group: str | None = None  # pieces of one group move as one rigid body
    measured_on: Literal["inner face", "centre line"] | None = None  # what the outline follows
    error: float | None = None  # standard deviation of a wall's position, if known
    unmeasured_edges: tuple[int, ...] = ()  # guessed edges; edge i starts at corner i
    height: float | None = None  # from floor to ceiling
    picture: bytes | None = None  # a PNG that spans the outline's bounding box
    source: int = 0  # index into Survey.sources
    entities: tuple[str, ...] = ()  # the items of its file that move with it
    earlier: Earlier | None = None  # set if pfcad has placed it before
    elevation: float | None = None  # of its floor, in its source's frame, if that was measured
    memo: Memo | None = field(default=None, repr=False)  # set if it comes from an output
    walls: tuple[Wall, ...] = ()  # those whose thickness was measured
    stairs: tuple[Ring, ...] = ()  # the outline of each flight that was drawn in it
    struck_doors: tuple[int, ...] = ()  # the numbers of those that hints struck out, which ids skip
    number: str = ""  # the room's number, where the drawing writes one apart from its name

    @property
    def label(self) -> str:
        """The piece's name and id, by which messages name it."""
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def own_frame(self) -> Pose:
        """The pose that takes its first corner to the origin, and its first edge along x."""
        (x, y), (next_x, next_y) = self.outline[:2]
        return Pose(x, y, math.atan2(next_y - y, next_x - x)).inverse()

    def moved(self, pose: Pose) -> "Piece":
        """A copy whose outline, holes and openings are moved by the pose."""
        return self._mapped(pose.apply)

    def scaled(self, factor: float) -> "Piece":
        """A copy whose outline, holes and openings are scaled about the origin.

        Reveals and walls are lengths in plan, and scale too. Heights do not.
        """
        piece = self._mapped(lambda point: (point[0] * factor, point[1] * factor))
        openings = (replace(o, reveal=o.reveal and o.reveal * factor) for o in piece.openings)
        walls = (replace(wall, thickness=wall.thickness * factor) for wall in piece.walls)
        return replace(piece, openings=tuple(openings), walls=tuple(walls))

    def _mapped(self, change: Callable[[Point], Point]) -> "Piece":
        return replace(
            self,
            outline=tuple(map(change, self.outline)),
            holes=tuple(tuple(map(change, hole)) for hole in self.holes),
            openings=tuple(
                replace(o, start=change(o.start), end=change(o.end)) for o in self.openings
            ),
            walls=tuple(Wall(change(w.start), change(w.end), w.thickness) for w in self.walls),
            stairs=tuple(tuple(map(change, flight)) for flight in self.stairs),
        )


@dataclass(frozen=True)
class Span:
    """A stretch of one piece's boundary, in that piece's own coordinates."""

    piece: str  # its id
    start: Point
    end: Point  # the same as `start`, for a corner
    opening: int | None = None  # index into Piece.openings
