"""Rooms as phones, laser instruments and scanners record them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
import trimesh

from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad.model import Piece

HEIGHT = 2.6
SPANS = {"door": (0, 2.05), "window": (0.9, 2.1), "opening": (0, HEIGHT)}


def edges(piece: Piece) -> list[tuple[complex, complex]]:
    """The edges of a piece's outline, as pairs of complex points."""
    return list(pairwise(as_complex([*piece.outline, piece.outline[0]])))


def on_edge(piece: Piece, start: complex, end: complex) -> Iterator[tuple[str, float, float]]:
    """The kind of each opening on an edge, with the shares of it at which it begins and ends."""
    for each in piece.openings:
        local = (as_complex([each.start, each.end]) - start) / (end - start)
        if abs(local.imag).max() < 1e-6 and 0 <= local.real.mean() <= 1:
            yield each.kind, local.real.min(), local.real.max()


def surface(
    start: complex, end: complex, height: float = HEIGHT, middle_height: float = -0.2
) -> dict[str, Any]:
    """A RoomPlan wall, door or window between two complex points."""
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    columns = [along.real, 0, -along.imag, 0, 0, 1, 0, 0, along.imag, 0, along.real, 0]
    transform = [*columns, middle.real, middle_height, -middle.imag, 1]
    return {"dimensions": [abs(end - start), height, 0], "transform": transform, "curve": None}


def roomplan(*pieces: Piece, labels: Sequence[str] = ("kitchen",)) -> dict[str, Any]:
    """A RoomPlan capture of these rooms, with a section for each label."""
    whole = shapely.union_all([polygon(piece) for piece in pieces])
    points = [polygon(piece).representative_point() for piece in pieces]
    level = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1.5, 0, 1]
    capture = {
        "coreModel": "A" * 70_000,
        "walls": [surface(*edge) for piece in pieces for edge in edges(piece)],
        "floors": [
            {"transform": level, "polygonCorners": [[*p, 0] for p in part.exterior.coords[:-1]]}
            for part in shapely.get_parts(whole)
        ],
        "sections": [
            {"label": label, "center": [point.x, 0, -point.y]}
            for point, label in zip(points, labels, strict=False)
        ],
        "story": 0,
    }
    for kind in SPANS:
        spans = dict.fromkeys(
            (o.start, o.end) for p in pieces for o in p.openings if o.kind == kind
        )
        capture[f"{kind}s"] = [surface(*as_complex(span)) for span in spans]
    return capture


def magicplan(pieces: Sequence[Piece], wall: float = 0.12, inner: bool = True) -> str:
    """magicplan's XML: clockwise on centre lines, with y down. `inner` adds the inner faces."""

    def room(piece: Piece, grown: float) -> str:
        ring = (
            polygon(piece).buffer(grown, join_style="mitre").exterior
            if grown
            else polygon(piece).exterior
        )
        corners = as_complex(ring.coords[:-1])[:: -1 if ring.is_ccw else 1]
        origin, parts = corners.mean(), [f"<label>{piece.name}</label>"]
        for point in (corners - origin).conj():
            parts.append(f'<point snappedX="{point.real}" snappedY="{point.imag}" height="2.6"/>')
        for number, (start, end) in enumerate(pairwise([*corners, corners[0]])):
            for each in piece.openings if grown else ():
                local = (as_complex([each.start, each.end]) - start) / (end - start)
                if abs(local.imag).max() * abs(end - start) < wall and 0 < local.real.mean() < 1:
                    width = np.ptp(local.real) * abs(end - start)
                    place = f'point="{number}" snappedPosition="{local.real.mean()}"'
                    place += f' snappedWidth="{width}"'
                    parts.append(f'<{each.kind} {place} symbolInstance="{each.kind}"/>')
        if grown:  # a radiator
            parts += ['<door point="0" snappedPosition=".5" snappedWidth="1" symbolInstance="R"/>']
        place = f'x="{origin.real}" y="{-origin.imag}" rotation="1.57"'
        return (
            f'<floorRoom type="{piece.type}" uid="{piece.id}" {place}>{"".join(parts)}</floorRoom>'
        )

    symbols = {"door": "doorhinged", "window": "windowfixed", "R": "radiator"}
    listed = "".join(f'<symbolInstance id="{k}" symbol="{v}"/>' for k, v in symbols.items())
    floor = f'<floor floorType="0">{listed}{"".join(room(p, wall / 2) for p in pieces)}</floor>'
    faces = "".join(room(piece, 0) for piece in pieces)
    faces = f"<interiorRoomPoints><floor>{faces}</floor></interiorRoomPoints>" if inner else ""
    return f'<plan interiorWallWidth="{wall}">{floor}{faces}</plan>'


def shots(piece: Piece, verticals: bool = False, ceiling: bool = True) -> np.ndarray:
    """Points (x, y, z) in metres: round the floor and ceiling, or up each corner; then jambs."""
    floor, top = ([(x, y, z) for x, y in piece.outline] for z in (0, HEIGHT))
    points = floor + top[::-1] if ceiling else floor
    if verticals:
        points = [
            p for n, pair in enumerate(zip(floor, top, strict=True)) for p in pair[:: (-1) ** n]
        ]
    for each in piece.openings:
        low, high = SPANS[each.kind]
        points += [(*each.start, high), (*each.start, low), (*each.end, low), (*each.end, high)]
    return np.array(points)


def point_list(
    points: np.ndarray,
    header: str = "Point;X (cm);Y (cm);Z (cm)",
    per_metre: float = 100,
    separator: str = ";",
) -> str:
    """The text of a CSV file of these points."""
    rows = (
        separator.join([f"P_{n:03}", *(f"{v * per_metre:.4f}" for v in p)])
        for n, p in enumerate(points, 1)
    )
    return "\n".join([header.replace(";", separator), *rows]).strip() + "\n"


def shell(piece: Piece, ceiling: bool = True) -> trimesh.Trimesh:
    """A mesh of what a scanner sees of a room from inside, with z up."""
    triangles = []
    for start, end in edges(piece):
        holes = [
            shapely.box(a, SPANS[k][0], b, SPANS[k][1]) for k, a, b in on_edge(piece, start, end)
        ]
        wall = shapely.box(0, 0, 1, HEIGHT).difference(shapely.GeometryCollection(holes).buffer(0))
        along, up = _triangles(wall).T
        triangles.append(np.c_[as_pairs(start + (end - start) * along), up])
    for height in (0, HEIGHT) if ceiling else (0,):
        corners = _triangles(polygon(piece))
        triangles.append(np.c_[corners, np.full(len(corners), height)])
    vertices = np.concatenate(triangles)
    return trimesh.Trimesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _triangles(shape: shapely.Geometry) -> np.ndarray:
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape))
    return corners.reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
