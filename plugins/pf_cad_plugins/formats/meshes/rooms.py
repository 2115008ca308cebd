"""The rooms of one storey of a mesh: their outlines, openings and guessed edges."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pairs, as_point, as_shapes, polygon, unit
from pf_cad.model import Opening, Piece
from pf_cad.recognise.known import is_sound, piece_of
from pf_cad.recognise.polygonise import NARROWEST_ROOM, widths_of
from pf_cad_plugins.formats.meshes.openings import WallHole, wall_holes
from pf_cad_plugins.formats.meshes.outline import MIN_FITTED, fit_outlines
from pf_cad_plugins.formats.meshes.overhead import WIDEST_LEAVES
from pf_cad_plugins.formats.meshes.regions import WIDEST_DOOR, Region, find_regions
from pf_cad_plugins.formats.meshes.storey import ABOVE_DOORS, Storey
from pf_cad_plugins.formats.meshes.walls import find_walls, row_weights, tolerance_for

# In metres:
THICKEST_WALL = 0.9  # anything narrower with no opening is not a room
USUAL_WALL = 0.45  # the most, on average
SCAN_ERROR = 0.02  # of a wall, at the least
BEHIND_GAP = 0.3  # where a room on a gap's other side is looked for
SHORTEST_STUB = 0.2  # of a wall beside a gap, which keeps an edge of its own

# The share of an outline along which walls were seen: for any room, and for a closed one.
MIN_MEASURED, CLOSED = 0.35, 0.75
ERROR_PER_ROUGHNESS = 2.0


class Room(NamedTuple):
    """A region of a storey with straight walls, before its holes become openings."""

    piece: Piece
    holes: list[WallHole]

    @property
    def is_cavity(self) -> bool:
        """Whether it is only the inside of a wall, or a shaft."""
        shape, kinds = polygon(self.piece), {hole.kind for hole in self.holes}
        if kinds & {"door", "passage"}:
            return False
        return _is_thin(shape) if "window" in kinds else not _is_roomy(shape)

    @property
    def is_closed(self) -> bool:
        """Whether it is a room with walls nearly all round."""
        return self.piece.type != "balcony" and self.measured_share > CLOSED

    @property
    def measured_share(self) -> float:
        """The share of its outline along which a wall or a lintel was seen."""
        gaps = sum(abs(h.end - h.start) for h in self.holes if h.kind in ("gap", "passage"))
        return 1 - gaps / polygon(self.piece).exterior.length


class Plan(NamedTuple):
    """What was made of one storey's regions."""

    rooms: list[Room]
    cavities: list[Piece]
    unfitted: list[shapely.Polygon]  # regions as wide as a room, with too few walls for one


def find_rooms(storey: Storey, split_at_necks: bool) -> Plan:
    """The regions of a storey that have walls enough, each with the holes in them."""
    regions, plan = find_regions(storey, split_at_necks), Plan([], [], [])
    tree = shapely.STRtree([region.shape for region in regions])
    for number, region in enumerate(regions):
        others = tree.query(region.shape, "dwithin", region.margin)
        neighbours = shapely.union_all(tree.geometries[others[others != number]])
        rooms = [
            e for e in _rooms_in(region, neighbours, storey) if e.measured_share >= MIN_MEASURED
        ]
        plan.rooms.extend(room for room in rooms if not room.is_cavity)
        plan.cavities.extend(room.piece for room in rooms if room.is_cavity)
        is_lost = sum(polygon(room.piece).area for room in rooms) < MIN_FITTED * region.shape.area
        if is_lost and _is_roomy(region.shape):
            plan.unfitted.append(region.shape)
    return plan


def with_openings(rooms: list[Room], storey: Storey) -> list[Piece]:
    """The rooms' pieces, with their holes as openings or as edges that were not measured.

    A passage with a room behind it is a door or, if it is wide, an open-plan boundary. With nothing
    behind it, it may be a wall that was not scanned, unless the mesh is too low to show lintels.
    """
    indoors = shapely.GeometryCollection([polygon(room.piece) for room in rooms])
    inner = shapely.GeometryCollection(
        [polygon(e.piece) for e in rooms if e.piece.type != "balcony"]
    )
    panes = np.array([(h.start + h.end) / 2 for e in rooms for h in e.holes if h.kind == "window"])
    pieces = []
    for piece, holes in rooms:
        openings, guesses = [], []
        for hole in holes:
            ends, width = (as_point(hole.start), as_point(hole.end)), abs(hole.end - hole.start)
            behind = (hole.start + hole.end) / 2 - 1j * BEHIND_GAP * unit(hole.end - hole.start)
            leads_on = storey.top < ABOVE_DOORS or indoors.intersects(as_shapes(behind))
            if hole.kind == "window":
                # Between two rooms, a hole in one face of the wall alone is missing data.
                is_paired = (abs(panes - behind) < BEHIND_GAP + width / 2).sum() > 1
                if is_paired or piece.type == "balcony" or not inner.intersects(as_shapes(behind)):
                    openings.append(Opening("window", *ends, sill=hole.sill, head=hole.head))
            elif piece.type == "balcony" and not leads_on:
                continue  # it is open to the air
            elif hole.kind == "door":
                is_door = width <= WIDEST_LEAVES
                openings.append(
                    Opening("door" if is_door else "opening", *ends, sill=hole.sill, head=hole.head)
                )
            elif hole.kind == "passage" and leads_on:
                openings.append(Opening("door" if width <= WIDEST_DOOR else "opening", *ends))
            else:
                guesses.append(hole)
        pieces.append(_with_guesses(replace(piece, openings=tuple(openings)), guesses))
    return pieces


def _rooms_in(region: Region, neighbours: shapely.Geometry, storey: Storey) -> Iterator[Room]:
    """The rooms that the walls round a region make of it."""
    reach = region.shape.buffer(region.margin, 2)
    sections = storey.sections_within(reach.bounds)
    sections = sections.where(shapely.intersects_xy(reach, as_pairs(sections.points)))
    walls = find_walls(sections, row_weights(storey.heights, region.clear_height), storey.roughness)
    shapes = np.array(fit_outlines(region, neighbours, walls, tolerance_for(storey.roughness)))
    is_balcony = region.kind == "balcony"
    for shape in filter(is_sound, shapes):
        if widths_of(np.array([shape]))[0] < NARROWEST_ROOM:
            continue
        piece = piece_of(
            "",
            shape,
            type="balcony" if is_balcony else "other",
            height=round(storey.top, 3) if storey.top > ABOVE_DOORS and not is_balcony else None,
            measured_on="inner face",
            error=max(SCAN_ERROR, round(ERROR_PER_ROUGHNESS * storey.roughness, 3)),
        )
        holes = list(wall_holes(piece.outline, storey))
        yield Room(piece, [h for h in holes if h.kind in ("door", "window") or not is_balcony])


def _is_thin(shape: shapely.Polygon) -> bool:
    """Whether a shape's mean width is that of a wall, although it may be wide at a junction."""
    return bool(2 * shape.area / shape.length < USUAL_WALL)


def _is_roomy(shape: shapely.Polygon) -> bool:
    return not _is_thin(shape) and bool(widths_of(np.array([shape]))[0] > THICKEST_WALL)


def _with_guesses(piece: Piece, guesses: list[WallHole]) -> Piece:
    """The piece with each of these stretches as an unmeasured edge of its own."""
    corners, outline, unmeasured = as_complex(piece.outline), list[complex](), set[int]()
    for edge, (start, end) in enumerate(zip(corners, np.roll(corners, -1), strict=True)):
        outline.append(start)
        own = (hole for hole in guesses if hole.edge == edge)
        for hole in sorted(own, key=lambda hole: abs(hole.start - start)):
            if abs(hole.start - outline[-1]) > SHORTEST_STUB:
                outline.append(hole.start)
            unmeasured.add(len(outline) - 1)
            if abs(end - hole.end) > SHORTEST_STUB:
                outline.append(hole.end)
    return replace(
        piece, outline=tuple(map(as_point, outline)), unmeasured_edges=tuple(sorted(unmeasured))
    )
