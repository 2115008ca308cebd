"""The names of a job's rooms, with the numbers and the flats that a surveyor writes in them."""

from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
from scipy.sparse.csgraph import connected_components

from pf_cad.geometry.packed import WINDOW
from pf_cad.model import ROOM_TYPES
from pf_cad_training.data.corpus import Corpus
from pf_cad_training.data.survey.clues import Clues
from pf_cad_training.data.survey.draft import Surveyed, along_edges

PASSAGES = [ROOM_TYPES.index(kind) for kind in ("hall", "corridor", "stair")]
LIVING = ROOM_TYPES.index("living")
FEWEST_CORRIDOR_DOORS = 5  # a room with so many is numbered along, whatever its type
FIRST_NUMBERS = (1, 1, 101, 201)


def room_names(true: Corpus, job: Surveyed, clues: Clues, rng: np.random.Generator) -> list[str]:
    """A name for each room of one job, such as "07 Flat 2 Bedroom", from the job's true plans.

    The names are empty if the job has neither numbers nor flats.
    """
    (numbered,), (flat_names,) = clues.numbered, clues.flat_names
    count = len(job.origins)
    numbers, flats = [""] * count, np.zeros(count, int)
    if flat_names != "none":
        flats = flats_of(true)[job.origins]
    if flat_names == "meaningless":
        flats = rng.permutation(flats)
    if numbered == "odd-even":
        plates = _Walk(true, rng).door_plates(rng.choice(FIRST_NUMBERS))
        numbers = [plates[room] for room in job.origins]
    elif numbered != "none":
        turns = rng.random(count)
        if numbered == "walk":  # a room that was locked is left until the end
            order = np.argsort([room for room, _, _ in _Walk(true, rng).visits])
            turns += order[job.origins] + len(order) * (rng.random(count) < clues.strays[0])
        numbers = [f"{n:02}" for n in turns.argsort().argsort() + rng.choice(FIRST_NUMBERS)]
    elif not flats.any():
        return numbers
    kinds = [ROOM_TYPES[kind].title() if kind else "Room" for kind in job.shapes.room_types]
    words = zip(numbers, (f"Flat {flat}" if flat else "" for flat in flats), kinds, strict=True)
    return [" ".join(filter(None, each)) for each in words]


def flats_of(true: Corpus) -> np.ndarray:
    """The flat of each room of a job, from 1. A shared landing has 0, and so has a home on its own.

    A landing is a passage without which the plan falls into parts that each have a living room.
    """
    shapes, count = true.shapes, len(true.piece_plans)
    inner = np.flatnonzero((true.mates != 0) & (shapes.opening_kinds != WINDOW))
    doors = np.zeros((count, count), bool)
    doors[shapes.opening_pieces[inner], shapes.opening_pieces[inner + true.mates[inner]]] = True

    def without(landing: int) -> np.ndarray:
        others = np.arange(count) != landing
        parts = connected_components(doors & others & others[:, None], directed=False)[1]
        homes = np.unique(parts[shapes.room_types == LIVING])
        homes = homes[np.bincount(parts)[homes] > 1]
        return np.where(np.isin(parts, homes), np.searchsorted(homes, parts) + 1, 0)

    if len(true) > 1:
        return true.piece_plans + 1
    splits = map(without, np.flatnonzero(np.isin(shapes.room_types, PASSAGES)).tolist())
    return max(
        (flats for flats in splits if flats.max() > 1),
        key=lambda flats: (flats.max(), np.count_nonzero(flats)),
        default=np.zeros(count, int),
    )


class _Walk:
    """A depth-first walk through true plans from their entrances, with one hand on the wall."""

    def __init__(self, true: Corpus, rng: np.random.Generator) -> None:
        self.shapes = shapes = true.shapes
        self.mates = np.arange(len(true.mates)) + true.mates
        self.is_inner = (true.mates != 0) & (shapes.opening_kinds != WINDOW)
        self.hand = rng.choice([-1, 1])
        lengths = abs(shapes.edges)
        self.perimeters = np.add.reduceat(lengths, shapes.first_corners)
        self.corner_places = np.cumsum(lengths) - lengths  # along the outlines, one after another
        self.places = self.corner_places[shapes.opening_edges] + along_edges(shapes)

        # Each visit has a room, the room that it is entered from, and the door on that side.
        self.visits: list[tuple[int, int, int]] = []
        outer = np.flatnonzero((true.mates == 0) & (shapes.opening_kinds != WINDOW))
        starts = [(shapes.opening_pieces[door], self.places[door]) for door in outer]
        starts += [(room, rng.random() * length) for room, length in enumerate(self.perimeters)]
        seen: set[int] = set()
        for room, place in sorted(starts, key=lambda start: -shapes.door_counts[start[0]]):
            stack = [(room, place, -1, -1)]
            while stack:
                room, place, *way = stack.pop()
                if room not in seen:
                    seen.add(room)
                    self.visits.append((room, way[0], way[1]))
                    stack += reversed(list(self._exits(room, place)))

    def _exits(self, room: int, place: float) -> Iterator[tuple[int, float, int, int]]:
        doors = np.flatnonzero(self.is_inner & (self.shapes.opening_pieces == room))
        ahead = self.hand * (self.places[doors] - place) % self.perimeters[room]
        for door in doors[ahead.argsort()]:
            mate = self.mates[door]
            yield self.shapes.opening_pieces[mate], self.places[mate], room, door

    def door_plates(self, first: int) -> dict[int, str]:
        """Each room's number, odd on one side of a corridor and even on the other.

        A corridor has none, and a room beyond another has that one's number and a letter.
        """
        counts = self.shapes.door_counts
        is_corridor = np.isin(self.shapes.room_types, PASSAGES) & (counts > 2)
        is_corridor |= counts >= min(FEWEST_CORRIDOR_DOORS, counts.max())
        plates = dict.fromkeys(range(len(counts)), "")
        for corridor in (room for room, _, _ in self.visits if is_corridor[room]):
            doors = np.flatnonzero(self.is_inner & (self.shapes.opening_pieces == corridor))
            upcoming = [first, first + 1]
            for _, side, door in sorted(self._from_end(corridor, doors)):
                room = self.shapes.opening_pieces[self.mates[door]]
                if not is_corridor[room] and not plates[room]:
                    plates[room] = str(upcoming[side])
                    upcoming[side] += 2
            first = max(upcoming) // 2 * 2 + 1
        for room, before, _ in self.visits:
            if not is_corridor[room] and not plates[room] and plates.get(before):
                number = plates[before].rstrip(ascii_lowercase)
                free = (number + c for c in ascii_lowercase if number + c not in plates.values())
                plates[room] = next(free, number)
        return plates

    def _from_end(self, room: int, doors: np.ndarray) -> Iterator[tuple[float, int, int]]:
        """For each door: how far it is from one end of the corridor, its side, and its index."""
        own = np.flatnonzero(self.shapes.corner_pieces == room)
        corners, perimeter = self.shapes.corners[own], self.perimeters[room]
        ends = np.unravel_index(abs(corners - corners[:, None]).argmax(), (len(own), len(own)))
        start, end = self.corner_places[own[list(ends)]][:: self.hand]
        for door in doors:
            ahead = (self.places[door] - start) % perimeter
            is_far_side = bool(ahead > (end - start) % perimeter)
            yield perimeter - ahead if is_far_side else ahead, is_far_side, door
