"""Users' own assembled plans, from JSON Lines or from finished drawings."""

import gzip
import heapq
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order
from shapely.affinity import rotate

import pf_cad
from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, as_shapes, polygon, ring_of
from pf_cad.geometry.packed import OPENING_KINDS, facing_openings, shapes_of
from pf_cad.meetings import find_joints
from pf_cad.model import ROOM_TYPES, Opening, Piece, PieceKind
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.fragments.cuts import largest_part

MAX_ROOMS = 22  # in a training plan, since attention costs the square of its length
HELD_OUT_EVERY = 8
WING_MARGIN = 1.5  # metres of a corridor that are kept beyond the last door of a wing
ON_OUTLINE = 0.15  # metres, within which an opening is still on an outline that was cut
SUFFIXES = (".jsonl", ".gz", ".dxf")  # of the files that are read from a folder
NO_PLANS = "holds no plans; give JSON Lines or finished drawings"

Cut = Callable[[Plan, int, int], Plan]  # a part of a plan, from its first piece and its size


def load_plans(paths: Iterable[Path], kind: PieceKind | None = "room") -> list[Plan]:
    """The plans in these files, which must all be of this kind or, for None, of any one kind.

    A folder stands for the JSON Lines files and drawings in it. The `source` of each piece is the
    number of its set: each JSON Lines file is a set, and all the drawings together are another.
    """
    plans: list[Plan] = []
    for number, path in enumerate(_plan_files(paths), 1):
        is_lines = path.suffix.lower() in (".jsonl", ".gz")
        read = _read_lines(path) if is_lines else [(_read_drawing(path), {})]
        source = number if is_lines else 0
        plans += [tuple(replace(piece, source=source) for piece in plan) for plan, _ in read]
        if not plans:
            raise InputError(f"{path}: {NO_PLANS}")
        kind = kind or plans[0][0].kind
        if other := {plan[0].kind for plan in plans} - {kind}:
            raise InputError(f"{path}: holds {min(other)}s, where {kind}s are wanted; leave it out")
    return plans


def load_storeys(paths: Iterable[Path]) -> Iterator[tuple[str, float, Plan]]:
    """The building, the storey's number and the rooms of each line of JSON that gives all three."""
    for path in _plan_files(paths):
        for plan, record in _read_lines(path) if path.suffix.lower() != ".dxf" else ():
            if "building" in record and isinstance(record.get("storey"), int | float):
                yield f"{path}: {record['building']}", record["storey"], plan


def _plan_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif inside := sorted(p for p in path.iterdir() if p.suffix.lower() in SUFFIXES):
            yield from _plan_files(inside)
        else:
            raise InputError(f"{path}: {NO_PLANS}")


def balanced_chances(plans: Sequence[Plan]) -> np.ndarray:
    """The chance of drawing each plan, which gives each set a share by the root of its size.

    A large set then does not swamp the others, and a small one is not learned by heart.
    """
    sets = np.array([plan[0].source for plan in plans])
    weights = np.bincount(sets)[sets] ** -0.5
    return weights / weights.sum()


def _read_lines(path: Path) -> Iterator[tuple[Plan, dict[str, Any]]]:
    """Each plan of a file, with the record that it was read from."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            lines = file.read().splitlines()
    except (OSError, EOFError) as error:
        raise InputError(f"{path}: cannot be read ({error}); check the file") from error
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if (record := json.loads(line)).get("pieces"):
                pieces = enumerate(record["pieces"], 1)
                yield tuple(_parse_fragment(str(n), each) for n, each in pieces), record
                continue
            if not (rooms := record["rooms"]):
                raise ValueError("no rooms")
            plan = tuple(_parse_room(str(index + 1), room) for index, room in enumerate(rooms))
            if len(plan) > 1 and not _door_graph(plan).nnz:
                raise ValueError("its rooms do not meet at their doors")
            yield plan, record
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path}: line {number} is not a plan ({cause}); docs/training.md gives the format"
            ) from error


def _parse_fragment(name: str, record: dict[str, Any]) -> Piece:
    outline = np.array(record["outline"], float)
    if not (np.isfinite(outline).all() and (shape := shapely.Polygon(outline).buffer(0)).area):
        raise ValueError(f"piece {name} has no area")
    return Piece(name, ring_of(largest_part(shape).exterior), kind="fragment")


def _parse_room(name: str, record: dict[str, Any]) -> Piece:
    outline = np.array(record["outline"], float)
    spans = [np.array([o["a"], o["b"]], float) for o in record.get("openings", [])]
    if not all(
        np.isfinite(points).all() and points.shape[1:] == (2,) for points in [outline, *spans]
    ):
        raise ValueError(f"room {name} has a point that is not two numbers")
    shape = shapely.Polygon(outline)
    if not 0.01 < shape.area < 1e5:
        raise ValueError(f"room {name} has an area of {shape.area:g}, and lengths must be metres")
    openings = []
    for opening, (start, end) in zip(record.get("openings", []), spans, strict=True):
        kind: Any = opening["kind"].strip().lower()
        if kind not in OPENING_KINDS:
            raise ValueError(f"room {name} has an opening of the unknown kind {kind!r}")
        openings.append(Opening(kind, (start[0], start[1]), (end[0], end[1])))
    kind = (record.get("type") or "").strip().lower()
    return Piece(
        name, ring_of(shape.exterior), tuple(openings), type=kind if kind in ROOM_TYPES else "other"
    )


def _read_drawing(path: Path) -> Plan:
    plan = pf_cad.read(path).pieces
    if plan[0].kind == "fragment":
        if len(find_joints(plan)) < len(plan) / 2:
            raise InputError(f"{path}: its fragments do not touch; give them put together")
    elif 2 * len(breadth_first_order(_door_graph(plan), 0)[0]) <= len(plan):
        raise InputError(f"{path}: its rooms do not meet at their doors; give a finished plan")
    return plan


def _door_graph(plan: Plan) -> csr_array:
    """The adjacency matrix of rooms whose openings face each other."""
    shapes = shapes_of(plan)
    facing = facing_openings(shapes)
    meets = np.zeros((len(plan), len(plan)))
    meets[shapes.opening_pieces[facing >= 0], shapes.opening_pieces[facing[facing >= 0]]] = 1
    return csr_array(meets)


def split(plans: list[Plan]) -> tuple[list[Plan], list[Plan]]:
    """The plans to learn from, and those that are held out for validation."""
    learned = [plan for number, plan in enumerate(plans, 1) if number % HELD_OUT_EVERY]
    return learned, plans[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]


def split_large_plans(plans: list[Plan], cut: Cut | None = None) -> list[Plan]:
    """The plans, with each large floor as several that the network can take: by default, wings."""
    parts = []
    for plan in plans:
        if len(plan) > MAX_ROOMS:
            starts = range(0, len(plan), MAX_ROOMS // 2)
            parts += [(cut or wing_of)(plan, start, MAX_ROOMS) for start in starts]
        else:
            parts.append(plan)
    return [part for part in parts if len(part) > 1]


def part_of(plan: Plan, start: int, size: int) -> Plan:
    """Up to `size` pieces about the one at `start`: those fewest doors away, or the nearest."""
    if plan[0].kind == "fragment":
        centres = np.array([np.mean(piece.outline, 0) for piece in plan])
        return tuple(
            plan[n] for n in np.linalg.norm(centres - centres[start], axis=1).argsort()[:size]
        )
    return tuple(plan[room] for room in breadth_first_order(_door_graph(plan), start)[0][:size])


def wing_of(plan: Plan, start: int, size: int) -> Plan:
    """Up to `size` connected rooms, whose doors are nearest to a door of the room at `start`.

    A corridor that runs on to other rooms is cut short, so that the wing is a floor in itself.
    """
    if plan[0].kind == "fragment":
        return part_of(plan, start, size)
    shapes = shapes_of(plan)
    mates, owners, centres = facing_openings(shapes), shapes.opening_pieces, shapes.opening_centres
    doors = np.flatnonzero(mates >= 0)
    origin = centres[doors[owners[doors] == start]][:1].sum()
    rooms: list[int] = []
    frontier = [(0.0, start)]
    while frontier and len(rooms) < size:
        if (room := heapq.heappop(frontier)[1]) not in rooms:
            rooms.append(room)
            for door in doors[owners[doors] == room]:
                heapq.heappush(frontier, (abs(centres[door] - origin), int(owners[mates[door]])))

    stays = np.isin(owners[mates[doors]], rooms)
    return tuple(
        _cut_short(plan[room], centres[doors[own & stays]], shapes.headings[room])
        if ((own := owners[doors] == room) & ~stays).sum() > 1
        else plan[room]
        for room in rooms
    )


def _cut_short(room: Piece, doors: np.ndarray, heading: complex) -> Piece:
    """The part of a room about some of its doors, or all of it if no one part holds them."""
    whole, squared = polygon(room).buffer(0), as_pairs(doors / heading)
    margin = WING_MARGIN + 2 * whole.area / whole.length  # which adds a corridor's width
    window = shapely.box(*squared.min(0) - margin, *squared.max(0) + margin)
    part = largest_part(whole & rotate(window, np.angle(heading), (0, 0), use_radians=True))
    if not shapely.dwithin(part.exterior, as_shapes(doors), ON_OUTLINE).all():
        return room
    openings = (
        opening
        for opening in room.openings
        if shapely.dwithin(
            part.exterior, shapely.points([opening.start, opening.end]), ON_OUTLINE
        ).all()
    )
    return replace(room, outline=ring_of(part.exterior), holes=(), openings=tuple(openings))
