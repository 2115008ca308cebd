"""A report's rooms as shapes for a page to draw: in centimetres, with y down, near the origin."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from pf_cad.geometry import ROOM_SIZE
from pf_cad.model import SURE_CONFIDENCE, Pose
from pf_cad.report.document import Report

MARGIN = 60  # centimetres
BETWEEN_FILES = 2.0  # metres


class Room(NamedTuple):
    number: int
    piece: Report
    path: str
    middle: tuple[int, int]
    openings: list[dict[str, Any]]
    grade: str


class View(NamedTuple):
    box: str
    letter: int  # a height for text that suits the plan's size
    rooms: list[Room]


def grade(piece: Report) -> str:
    if piece["confidence"] < 0.5:
        return "poor"
    return "fair" if piece["confidence"] < SURE_CONFIDENCE or piece["doubts"] else "good"


def after(report: Report) -> View:
    return view(report, [Pose(**piece["pose"]) for piece in report["pieces"]])


def alternative(report: Report, other: Report) -> View:
    shown = view(report, [Pose(**pose) for pose in other["poses"]])
    graded = [r._replace(grade="moved" * (r.piece["id"] in other["moved"])) for r in shown.rooms]
    return shown._replace(rooms=graded)


def before(report: Report) -> View:
    """As drawn. Separate files often share an origin, so they are set in rows."""
    files = list(dict.fromkeys(piece["source"] for piece in report["pieces"]))
    boxes = [
        shapely.total_bounds(
            [shapely.Polygon(p["outline"]) for p in report["pieces"] if p["source"] == file]
        )
        for file in files
    ]
    pitch = np.max([box[2:] - box[:2] for box in boxes], 0) + BETWEEN_FILES * _grain(report)
    columns, shifts = int(np.ceil(np.sqrt(len(files)))), {}
    for number, (file, box) in enumerate(zip(files, boxes, strict=True)):
        shifts[file] = Pose(*(pitch * (number % columns, -(number // columns)) - box[:2]))
    return view(report, [shifts[piece["source"]] for piece in report["pieces"]])


def view(report: Report, poses: list[Pose]) -> View:
    pairs = list(zip(report["pieces"], poses, strict=True))
    zoom = 100 / _grain(report)
    corners = np.array([pose.apply(point) for piece, pose in pairs for point in piece["outline"]])
    origin = (corners[:, 0].min(), corners[:, 1].max())
    size = np.ptp(corners, axis=0) * zoom
    letter = max(round(size.max() / 48), 14)

    def shown(points: list[Any], pose: Pose) -> np.ndarray:
        return (np.array([pose.apply(point) for point in points]) - origin) * (zoom, -zoom)

    rooms = []
    for number, (piece, pose) in enumerate(pairs):
        outline, *holes = (shown(ring, pose) for ring in (piece["outline"], *piece["holes"]))
        shape, openings = shapely.Polygon(outline, holes), []
        inner = shape.buffer(-1.1 * letter)
        for opening in piece["openings"]:
            ends = shown(opening["ends"], pose)
            middle = shapely.Point(ends.mean(0))
            place = middle if inner.is_empty else shapely.shortest_line(inner, middle)
            x, y = np.rint(place.coords[0]).astype(int)
            name = (opening["id"] or "").rpartition("/")[2]
            openings.append(
                {"kind": opening["kind"], "path": _path(ends), "id": name, "x": x, "y": y}
            )
        x, y = map(round, shape.point_on_surface().coords[0])
        path = "".join(_path(ring) + "Z" for ring in (outline, *holes))
        rooms.append(Room(number, piece, path, (x, y), openings, grade(piece)))
    width, height = np.rint(size).astype(int) + 2 * MARGIN
    return View(f"{-MARGIN} {-MARGIN} {width} {height}", letter, rooms)


def _grain(report: Report) -> float:
    """Fragments are drawn at the size of rooms."""
    if report.get("kind") != "fragment":
        return 1.0
    return np.mean([piece["area_m2"] for piece in report["pieces"]]) ** 0.5 / ROOM_SIZE


def _path(points: np.ndarray) -> str:
    return "M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
