"""The fabric of a building in plan: its walls, with their doorways and windows."""

from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_shapes, polygon, unit
from pf_cad_training.data.corpus import Plan
from pf_cad_training.data.sheets.canvas import (
    Canvas,
    corners_of,
    grown,
    heading,
    polygons_of,
    rings_of,
    shape_of,
)
from pf_cad_training.data.sheets.symbols import SymbolStyle, draw_door, draw_window

# In metres. True floors are painted smaller, so that even a single line keeps two rooms apart.
FLOOR_INSET, SINGLE_LINE_INSET = 0.035, 0.08
DEEPEST_REVEAL, THICKEST_WALL = 1.1, 1.3
LARGEST_VOID = 80.0  # square metres; a larger one is a courtyard


class Gap(NamedTuple):
    """An opening through a wall, with its room on the right of its direction."""

    kind: str
    start: complex
    along: complex
    width: float
    depth: float
    is_closet: bool = False

    def shape(self, margin: float) -> shapely.Polygon:
        """The opening in plan, reaching past both faces by a margin."""
        corners = corners_of(-1j * margin, complex(self.width, self.depth + margin))
        return shape_of(self.start + self.along * corners)


@dataclass(frozen=True)
class Building:
    """One storey, ready to be drawn."""

    rooms: list[shapely.Polygon]
    types: list[str]
    envelope: shapely.Geometry  # to the outer faces
    walls: shapely.Geometry  # uncut; empty if they are single lines
    gaps: list[Gap]


def build(plan: Plan, rng: Random, single_lines: bool = False) -> Building:
    """A plan with walls round its rooms. Single lines are kept only if the rooms share them."""
    stretch = complex(1, 1)
    if (
        rng.random() < (0.3 if single_lines else 0.17) and sum(polygon(p).area for p in plan) < 300
    ):  # halls
        stretch = complex(rng.uniform(1.2, 3.5), rng.uniform(1.2, 3.5)) * rng.choice([1, 1, 1.6])
    shapes = [
        shapely.transform(polygon(p), lambda xy: xy * [stretch.real, stretch.imag]) for p in plan
    ]
    rooms = [max(polygons_of(each.buffer(0)), key=shapely.area) for each in shapes]
    whole = shapely.union_all(grown(np.array(rooms), 0.01))
    share_lines = len(polygons_of(whole)) <= max(1, len(rooms) / 3)
    single_lines &= share_lines
    if share_lines and not single_lines:
        half = rng.choice([0.012, 0.025, 0.04, 0.05, 0.06, 0.06, 0.075, 0.1, 0.12, 0.15])
        halves = [half + rng.choice([0, 0, 0, 0.05]) for _ in rooms]
        rooms = [
            max(polygons_of(grown(r, -h)) or [r], key=shapely.area)
            for r, h in zip(rooms, halves, strict=True)
        ]
    outer = rng.choices(
        [rng.uniform(0.08, 0.2), rng.uniform(0.2, 0.42), rng.uniform(0.42, 0.9)], [4, 6, 1]
    )[0]
    reach = 0.42 * (1 if share_lines else min(abs(stretch) / 1.4, 1.8))
    types = [piece.type for piece in plan]
    indoors = [r for r, kind in zip(rooms, types, strict=True) if kind != "balcony"] or rooms
    envelope = grown(shapely.union_all(grown(np.array(indoors), reach)), outer - reach)
    parapet = rng.choice([0.04, 0.06, 0.12, outer])
    envelope = shapely.union_all([envelope, *grown(np.array(rooms), min(parapet, outer))]).simplify(
        0.005
    )
    # A space that rooms enclose is one too, though the plan leaves it out.
    voids = [shape_of(ring) for part in polygons_of(envelope) for ring in rings_of(part)[1:]]
    voids = [void for void in voids if void.area < LARGEST_VOID and not single_lines]
    envelope = shapely.union_all([envelope, *voids])
    voids = [
        void for void in voids if void.area > 1.5 and not shapely.intersects(rooms, void).any()
    ]
    walls = (
        shapely.Polygon() if single_lines else envelope.difference(shapely.union_all(rooms + voids))
    )
    masses = polygons_of(grown(grown(walls, -THICKEST_WALL / 2), THICKEST_WALL / 2 - 0.15))
    voids, walls = voids + masses, walls.difference(shapely.union_all(masses))
    gaps = _gaps(plan, rooms, stretch, walls, whole, rng)
    return Building(
        rooms + voids,
        types + ["other"] * len(voids),
        whole if single_lines else envelope,
        walls,
        gaps,
    )


def _gaps(
    plan: Plan,
    rooms: list[shapely.Polygon],
    stretch: complex,
    walls: shapely.Geometry,
    whole: shapely.Geometry,
    rng: Random,
) -> list[Gap]:
    """The plan's openings, each once, and some more in its outer walls."""
    spans: list[tuple[Any, ...]] = []  # the kind, both ends, the room, and if that is a closet
    has_windows = any(o.kind == "window" for piece in plan for o in piece.openings)
    window_share = rng.choice([0, 0, 0.3, 0.9]) if has_windows else rng.choice([0, 0.9, 0.9, 0.9])
    for piece, room in zip(plan, rooms, strict=True):
        for opening in piece.openings:
            ends = as_complex([opening.start, opening.end])
            width = abs(ends[1] - ends[0])
            ends = ends.real * stretch.real + 1j * ends.imag * stretch.imag
            if opening.kind == "door" and rng.random() < 0.85:
                ends = ends.mean() + heading(ends[1] - ends[0]) * width * np.array([-0.5, 0.5])
            spans.append((opening.kind, *ends, room, piece.type == "closet"))
    for room in rooms if window_share else ():
        ring = rings_of(shapely.orient_polygons(room))[0]
        for start, end in zip(ring, np.roll(ring, -1), strict=True):
            along, length = heading(end - start), abs(end - start)
            if (
                length < 1.8
                or rng.random() > window_share
                or whole.intersects(as_shapes((start + end) / 2 - 1.2j * along))
            ):
                continue
            count = max(1, round(length / rng.choice([2, 3, 4, 9])))
            half = along * length / count * rng.uniform(0.2, 0.47)
            kind = "door" if count == 1 and abs(half) < 2 and rng.random() < 0.15 else "window"
            for middle in start + (np.arange(count) + 0.5) / count * (end - start):
                spans.append((kind, middle - half, middle + half, room, False))

    gaps, taken = list[Gap](), np.zeros((0, 3), complex)
    for kind, start, end, room, is_closet in spans:
        along, width, middle = heading(end - start), abs(end - start), (start + end) / 2
        local = (middle - taken[:, 0]) / taken[:, 1]
        is_taken = (abs(local.imag) < taken[:, 2].imag + 0.2) & (
            abs(local.real) < taken[:, 2].real + width / 2
        )
        if width < 0.3 or (is_taken & (abs((along / taken[:, 1]).real) > 0.7)).any():
            continue
        foot = complex(*shapely.shortest_line(room.boundary, as_shapes(middle)).coords[0])
        if room.intersects(as_shapes(foot + 0.05j * along)):
            along = -along
        depth = 0.0
        if not walls.is_empty:
            steps = np.arange(0.005, DEEPEST_REVEAL, 0.01)
            probes = foot + 1j * along * steps
            free = ~shapely.contains_xy(walls, probes.real, probes.imag)
            if not free.any() or free[0]:
                continue
            depth = steps[free.argmax()] - 0.005
        gaps.append(Gap(kind, foot - along * width / 2, along, width, depth, is_closet))
        taken = np.r_[taken, [[foot + 0.5j * along * depth, along, complex(width, depth) / 2]]]
    return gaps


def draw_fabric(canvas: Canvas, building: Building) -> None:
    """Draw a building's walls, doors and windows in a random style, and record its regions."""
    rng, gaps = canvas.rng, building.gaps
    style, is_single = SymbolStyle.draw(rng), building.walls.is_empty
    inset = SINGLE_LINE_INSET if is_single else FLOOR_INSET
    is_divided = rng.random() < 0.15  # whether a dashed line parts the zones of an open plan
    if not is_divided:  # a narrow opening is a doorway with no door
        gaps = [
            g._replace(kind="door") if g.kind == "opening" and g.width < 1.3 else g for g in gaps
        ]
    if rng.random() < 0.05:  # only the shell was measured
        gaps = [gap for gap in gaps if gap.kind == "opening"]
    passages = [] if is_divided else [g.shape(0.02) for g in gaps if g.kind == "opening"]
    rooms = grown(np.array(building.rooms), -0.01 * is_single)  # so that only passages join them
    floors = polygons_of(shapely.union_all([*rooms, *passages]))
    floors.sort(key=lambda floor: -shape_of(rings_of(floor)[0]).area)
    columns = _columns(building, rng)
    canvas.paint(grown(building.envelope, inset), "wall", "outside")
    for floor in floors:
        canvas.paint(grown(floor, 0.01 * is_single - inset), "floor", "wall")
    canvas.rooms += [rings_of(floor)[0] for floor in floors]
    for gap in (gap for gap in gaps if is_divided or gap.kind != "opening"):
        canvas.paint(gap.shape(inset), "window" if gap.kind == "window" else "door", "wall")
    for column in columns:
        canvas.paint(column, "wall", "wall")

    # Some offices draw a symbol over a wall that they never cut.
    cut = {"opening"} | (
        {"door"} if style.door == "gap" or rng.random() < (0.5 if is_single else 0.86) else set()
    )
    cut |= {"window"} if style.window in ("gap", "sill") or rng.random() < 0.7 else set()
    holes = shapely.union_all([gap.shape(0.03) for gap in gaps if gap.kind in cut])
    if is_single:
        lines = shapely.union_all(shapely.boundary(building.rooms), grid_size=0.01)
        lines = (
            lines
            if rng.random() < 0.6
            else shapely.GeometryCollection(list(shapely.boundary(building.rooms)))
        )
        for part in shapely.get_parts(lines):
            canvas.pen("wall").outline(part.difference(holes))
    else:
        _draw_walls(canvas, building, holes, columns)
    for gap in gaps:
        pen = canvas.pen("window" if gap.kind == "window" else "door", gap.start, gap.along)
        if gap.kind == "window":
            draw_window(pen, gap.width, gap.depth, style)
        elif gap.kind == "door":
            draw_door(pen, gap.width, gap.depth, style, gap.is_closet)
        elif is_divided:
            pen.styled("dashed").line(np.array([0, gap.width]) + 0.5j * gap.depth)


def _columns(building: Building, rng: Random) -> list[shapely.Polygon]:
    """Columns at the corners of rooms or on a grid, piers along walls, and stubs of partitions."""
    if building.walls.is_empty:
        return []
    half, places = complex(rng.uniform(0.1, 0.33), rng.uniform(0.1, 0.33)), list[complex]()
    outline = rings_of(polygons_of(building.envelope)[0])[0]
    along = heading(max(np.diff(outline), key=abs))
    if rng.random() < 0.25:
        corners = as_complex(shapely.get_coordinates(grown(np.array(building.rooms), 0.07)))
        for corner in rng.sample(list(corners), min(len(corners) // 2, 80)):
            if all(abs(corner - other) > 2.6 for other in places):
                places.append(corner)
    if rng.random() < 0.25:
        local, bay = outline / along, rng.uniform(3.5, 8)
        xs, ys = (
            np.arange(part(local).min() + 0.15, part(local).max() + 0.3, bay)
            for part in (np.real, np.imag)
        )
        grid = ((xs[:, None] + 1j * ys) * along).ravel()
        places += list(grid[shapely.dwithin(building.envelope, as_shapes(grid), 0.2)])
    is_round = rng.random() < 0.2
    shapes = [
        shapely.buffer(as_shapes(at), half.real, quad_segs=3)
        if is_round
        else shape_of(at + along * corners_of(-half, half))
        for at in places
    ]
    for room in building.rooms if rng.random() < 0.3 else ():
        ring = rings_of(shapely.orient_polygons(room))[0]
        if room.area > 8 and abs(run := ring[1] - ring[0]) > 2 and rng.random() < 0.4:
            size = complex(rng.uniform(0.08, 0.2), rng.uniform(0.3, 1.2))
            size = (
                size
                if rng.random() < 0.6
                else complex(rng.uniform(0.4, 1.5), rng.uniform(0.2, 0.6))
            )
            start = ring[0] + run * rng.uniform(0.2, 0.7)
            shapes.append(shape_of(start + heading(run) * corners_of(-0.02j, size)))
    doors = shapely.union_all([gap.shape(0.3) for gap in building.gaps])
    return [shape for shape in shapes if not shape.intersects(doors)]


def _draw_walls(
    canvas: Canvas, building: Building, holes: shapely.Geometry, columns: list[shapely.Polygon]
) -> None:
    rng, pen = canvas.rng, canvas.pen("wall")
    walls = building.walls
    if columns and rng.random() < 0.4:
        walls = shapely.union_all([walls, *columns])
    else:
        is_filled = rng.random() < 0.5
        for column in columns:
            for style in ("line", "fill") if is_filled else ("line",):
                canvas.pen("column").styled(style).outline(column)
    solid = shapely.MultiPolygon(polygons_of(walls.difference(holes)))
    way = rng.choices(["whole", "two kinds", "uncapped", "pieces", "filled"], [50, 22, 8, 14, 6])[0]
    if way == "two kinds":
        core = grown(shapely.union_all(grown(np.array(building.rooms), 0.4)), -0.4)
        pen.outline(solid.difference(core))
        canvas.pen("partition").outline(solid.intersection(core))
    elif way == "uncapped":
        pen.outline(walls.boundary.difference(holes))
    elif way != "filled":
        pen.outline(solid)
    if way == "pieces":  # each stretch of wall is an object of its own
        for ring in (ring for room in building.rooms for ring in rings_of(room)):
            runs = unit(ring - np.roll(ring, 1)) * (1j if rng.random() < 0.3 else 1)
            ticks = shapely.linestrings(
                np.stack([np.c_[z.real, z.imag] for z in (ring, ring + 0.6 * runs)], 1)
            )
            pen.outline(shapely.intersection(shapely.multilinestrings(ticks), solid))

    poche = canvas.pen("poche")
    if way == "filled" or rng.random() < 0.3:
        is_meshed = rng.random() < 0.25  # as a print to PDF fills shapes
        poche.styled("fill").outline(
            shapely.constrained_delaunay_triangles(solid) if is_meshed else solid
        )
    elif rng.random() < 0.15:
        for turn in rng.choice([(1 + 1j,), (1 + 1j,), (1 + 1j, 1 - 1j)]):
            canvas.pen("hatch").hatch(solid, rng.uniform(0.05, 0.2), heading(turn), 250)
    if rng.random() < 0.06:  # insulation, or a pattern of dots
        specks = shapely.get_coordinates(shapely.segmentize(grown(solid, -0.04), 0.07)) @ [1, 1j]
        canvas.pen("hatch").segments(
            specks[:1500], specks[:1500] + 0.04 * np.exp(1j * np.arange(len(specks[:1500])))
        )
    if rng.random() < 0.2:  # plaster or lining
        canvas.pen("partition").outline(grown(solid, -rng.uniform(0.012, 0.03)))
    for _ in range(rng.choice([0, 0, 0, 0, 1, 2, 3])):  # the leaves of a cavity wall
        leaf = grown(building.envelope, -rng.uniform(0.05, 0.25)).boundary
        pen.outline(leaf.intersection(solid))
