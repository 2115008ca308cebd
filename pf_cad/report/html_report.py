"""The HTML pages: a job's report, and a batch's index. Each is one file, with no script."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
import numpy as np
import shapely

from pf_cad.building.measures import Measures
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import ROOM_SIZE
from pf_cad.model import Pose, area_in_words, grade_of, percent
from pf_cad.report.json_report import Report

STATUS_ORDER = ("failed", "review", "sure")
BETWEEN_FILES = 2.0  # metres
MARGIN = 60  # centimetres
MIN_FONT_SIZE = 14  # centimetres
LETTERS_ACROSS = 48  # the longer side of a large plan, in font sizes
ID_INSET = 1.1  # font sizes from a door to its id


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pf_cad.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals |= {
        "drawn_view": drawn_view,
        "arranged_view": arranged_view,
        "alternative_view": alternative_view,
        "grade": _grade,
        "seal": BLANK_SEAL,
    }
    environment.filters |= {
        "percent": percent,
        "area": area_in_words,
        "mm": lambda metres: "" if metres is None else round(1000 * metres),
        "degrees": lambda angle: f"{abs(math.degrees(angle)):.2f}",
        "link": lambda name: quote(name, errors="surrogateescape"),
    }
    return environment


def _page(template: str, **values: Any) -> bytes:
    return _templates().get_template(template).render(values).encode(errors="replace")


def report_page(report: Report, hints_file: str) -> bytes:
    """The HTML page of a job's report. `hints_file` is where its reader should put hints."""
    rooms = {piece["id"]: (number, piece) for number, piece in enumerate(report["pieces"])}
    return _page("report.html", report=report, rooms=rooms, hints_file=hints_file)


def index_page(jobs: Iterable[tuple[str, Report]], inputs: str, measures: Measures) -> bytes:
    """The HTML index of a batch, from each job's name and report, and the inputs' folder.

    The jobs that most need a person come first.
    """
    # Each plan is drawn as it comes, so that a long batch keeps only a little text of each.
    draw = vars(_templates().get_template("plan.html").module)["plan"]
    cards = [
        {
            "name": name,
            "status": report["status"],
            "confidence": report.get("confidence", 0),
            "outputs": report.get("outputs") or [report.get("output")],
            "areas": report.get("areas_m2"),
            "command": report.get("review_command"),
            "rooms": len(report["pieces"]),
            "kind": report.get("kind", "room"),
            "reasons": [note["message"] for note in report["notes"] if note["review"]],
            "plan": draw(arranged_view(report), name, 0) if report["pieces"] else None,
        }
        for name, report in jobs
    ]
    cards.sort(
        key=lambda card: (STATUS_ORDER.index(card["status"]), card["confidence"], card["name"])
    )
    return _page("index.html", cards=cards, order=STATUS_ORDER, inputs=inputs, measures=measures)


class RoomView(NamedTuple):
    """A room as the template draws it."""

    number: int
    piece: Report
    path: str  # SVG path data
    middle: tuple[int, int]
    openings: list[dict[str, Any]]
    grade: str  # its CSS class


class PlanView(NamedTuple):
    """A plan as the template draws it: in centimetres, with y down, near the origin."""

    view_box: str
    font_size: int  # that suits the plan's size
    rooms: list[RoomView]
    assumed_walls: tuple[str, ...] = ()  # SVG path data
    titles: tuple[tuple[str, int, int], ...] = ()  # of the storeys, each with its place


def _grade(piece: Report) -> str:
    """The CSS class that colours a piece by how sure its place is."""
    return grade_of(piece["confidence"], bool(piece["doubts"]))


def arranged_view(report: Report) -> PlanView:
    """The plan as it was arranged."""
    return _plan_view(
        report, [Pose(**piece["pose"]) for piece in report["pieces"]], is_arranged=True
    )


def alternative_view(report: Report, other: Report) -> PlanView:
    """One of the report's alternatives, with the rooms that it moves marked."""
    shown = _plan_view(report, [Pose(**pose) for pose in other["poses"]])
    graded = [
        room._replace(grade="moved" if room.piece["id"] in other["moved"] else "")
        for room in shown.rooms
    ]
    return shown._replace(rooms=graded)


def drawn_view(report: Report) -> PlanView:
    """The rooms as they were drawn. Files often share an origin, so they are set out in rows."""
    files = list(dict.fromkeys(piece["source"] for piece in report["pieces"]))
    all_bounds = [
        shapely.total_bounds(
            [shapely.Polygon(p["outline"]) for p in report["pieces"] if p["source"] == file]
        )
        for file in files
    ]
    pitch = np.max(
        [bounds[2:] - bounds[:2] for bounds in all_bounds], 0
    ) + BETWEEN_FILES * _length_scale(report)
    columns, shifts = int(np.ceil(np.sqrt(len(files)))), {}
    for number, (file, bounds) in enumerate(zip(files, all_bounds, strict=True)):
        shifts[file] = Pose(*(pitch * (number % columns, -(number // columns)) - bounds[:2]))
    return _plan_view(report, [shifts[piece["source"]] for piece in report["pieces"]])


def _plan_view(report: Report, poses: list[Pose], is_arranged: bool = False) -> PlanView:
    pairs = list(zip(report["pieces"], poses, strict=True))
    zoom = 100 / _length_scale(report)  # to centimetres
    corners = np.array([pose.apply(point) for piece, pose in pairs for point in piece["outline"]])
    origin = (corners[:, 0].min(), corners[:, 1].max())
    size = np.ptp(corners, axis=0) * zoom
    font_size = max(round(size.max() / LETTERS_ACROSS), MIN_FONT_SIZE)

    def shown(points: list[Any], pose: Pose) -> np.ndarray:
        return (np.array([pose.apply(point) for point in points]) - origin) * (zoom, -zoom)

    rooms = []
    for number, (piece, pose) in enumerate(pairs):
        outline, *holes = (shown(ring, pose) for ring in (piece["outline"], *piece["holes"]))
        shape, openings = shapely.Polygon(outline, holes), []
        inner = shape.buffer(-ID_INSET * font_size)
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
        rooms.append(RoomView(number, piece, path, (x, y), openings, _grade(piece)))
    width, height = np.rint(size).astype(int) + 2 * MARGIN
    if not is_arranged:
        return PlanView(f"{-MARGIN} {-MARGIN} {width} {height}", font_size, rooms)

    pose_of, walls = {piece["id"]: pose for piece, pose in pairs}, []
    for joint in report["joints"]:
        if joint.get("thickness_from") == "assumed":
            sides = zip(joint["spans"], joint["pieces"], strict=True)
            ends = np.vstack([shown(span, pose_of[room]) for span, room in sides])
            walls.append(
                _path(shapely.get_coordinates(shapely.multipoints(ends).convex_hull)) + "Z"
            )
    titles, storeys = [], report.get("storeys", ())
    for storey in storeys if len(storeys) > 1 else ():
        own = np.vstack(
            [shown(p["outline"], pose) for p, pose in pairs if p["storey"] == storey["name"]]
        )
        titles.append(
            (
                storey["title"],
                round((own[:, 0].min() + own[:, 0].max()) / 2),
                round(own[:, 1].min()) - font_size,
            )
        )
    top = MARGIN + 2 * font_size * bool(titles)
    view_box = f"{-MARGIN} {-top} {width} {height + top - MARGIN}"
    return PlanView(view_box, font_size, rooms, tuple(walls), tuple(titles))


def _length_scale(report: Report) -> float:
    """The `length_scale_of` a report's pieces, by which fragments are drawn as large as rooms."""
    if report.get("kind") != "fragment":
        return 1.0
    return np.mean([piece["area_m2"] for piece in report["pieces"]]) ** 0.5 / ROOM_SIZE


def _path(points: np.ndarray) -> str:
    return "M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
