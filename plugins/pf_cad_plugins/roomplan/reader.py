"""A capture's surfaces as rooms. Its y is up, so a plan's (x, y) is its (x, -z)."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from pf_cad.errors import InputError, expecting
from pf_cad.files import read_bytes
from pf_cad.geometry import as_pairs, as_point, as_shapes
from pf_cad.limits import MOST_SURFACES
from pf_cad.model import Note, Opening, OpeningKind, Piece, Survey
from pf_cad.recognise.known import finite, piece_of, stray_notes, survey_of, with_openings
from pf_cad_plugins.roomplan.floors import rooms_within, with_guesses_marked

Fields = dict[str, Any]

OPENINGS: dict[str, OpeningKind] = {"doors": "door", "openings": "opening", "windows": "window"}
LISTS = ("walls", "floors", "objects", "sections", *OPENINGS)
CURVE_POINTS = 13
CURVED = Note("curved-wall", "a curved wall was drawn from its centre and angles; check it", True)


def read_capture(path: Path) -> Survey:
    with expecting(path, "a RoomPlan capture"):
        document = json.loads(read_bytes(path))
        captures = document.get("rooms") or [document]
        if sum(len(each.get(key) or ()) for each in captures for key in LISTS) > MOST_SURFACES:
            raise InputError(f"has over {MOST_SURFACES} surfaces; export its rooms one by one")
        parts = [
            (story, _on_story(capture, story))
            for capture in captures
            for story in sorted({_story(wall, capture) for wall in capture["walls"]})
        ]
        # Every capture counts its own floor as story 0, so only a difference says anything.
        several = len({story for story, _ in parts}) > 1
        pieces = list[Piece]()
        strays = list[Opening]()
        contents = list[np.ndarray]()
        for story, part in parts:
            rooms, lines = _rooms(part, len(pieces))
            rooms, lost = with_openings(rooms, _openings(part))
            pieces += [replace(room, storey=str(story) if several else None) for room in rooms]
            strays += lost
            contents += lines
        if not pieces:
            raise InputError("its walls enclose no room; scan the room again")
        is_curved = any(wall.get("curve") for _, part in parts for wall in part["walls"])
        notes = [*stray_notes(strays), *[CURVED] * is_curved]
        return survey_of(
            [path], pieces, notes=notes, contents=contents, one_frame=len(captures) == 1
        )


def _story(item: Fields, capture: Fields) -> int:
    return int((item if "story" in item else capture).get("story", 0))


def _on_story(capture: Fields, story: int) -> Fields:
    return {
        key: [item for item in capture.get(key) or () if _story(item, capture) == story]
        for key in LISTS
    }


def _rooms(part: Fields, first: int) -> tuple[list[Piece], list[np.ndarray]]:
    """Also the furniture, and the walls that bound no room."""
    walls = [_wall(surface) for surface in part["walls"]]
    lines = np.array([shapely.LineString(as_pairs(wall)) for wall in walls])
    floors = [
        shapely.Polygon(as_pairs(_placed(floor, floor["polygonCorners"]))).buffer(0)
        for floor in part["floors"]
        if len(floor.get("polygonCorners") or ()) > 2
    ]
    centres = finite([section["center"] for section in part["sections"]]).reshape(-1, 3)
    marks = as_shapes(centres @ np.array([1, 0, -1j]))
    shapes, rooms = rooms_within(lines, floors, marks), []
    for number, shape in enumerate(shapes, first + 1):
        inside = zip(part["sections"], shapely.contains(shape, marks), strict=True)
        labels = [section["label"] for section, is_inside in inside if is_inside]
        names = (re.sub("(?<=[a-z])(?=[A-Z])", " ", each).capitalize() for each in labels)
        room = piece_of(
            str(number),
            shape,
            name=", ".join(dict.fromkeys(name for name in names if name != "Unidentified")),
            height=float(np.median([wall["dimensions"][1] for wall in part["walls"]])),
            # Two rooms of one capture share a wall that has no thickness.
            measured_on="centre line" if len(shapes) > 1 else "inner face",
        )
        rooms.append(with_guesses_marked(room, lines))
    outlines = shapely.union_all(shapely.boundary(shapes)).buffer(0.05) if shapes else None
    stubs = [wall for wall, line in zip(walls, lines, strict=True) if not line.within(outlines)]
    return rooms, stubs + [_footprint(each) for each in part["objects"]]


def _openings(part: Fields) -> list[Opening]:
    return [
        Opening(kind, *map(as_point, _ends(surface)))
        for key, kind in OPENINGS.items()
        for surface in part[key]
    ]


def _placed(item: Fields, points: Any) -> np.ndarray:
    """The transform is a list of columns."""
    matrix = finite(item["transform"]).reshape(4, 4)
    return (finite(points) @ matrix[:3, :3] + matrix[3, :3]) @ np.array([1, 0, -1j])


def _ends(surface: Fields) -> np.ndarray:
    return _placed(surface, np.outer([-0.5, 0.5], [surface["dimensions"][0], 0, 0]))


def _footprint(item: Fields) -> np.ndarray:
    corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (-1, 0, -1)]) / 2
    return _placed(item, corners * item["dimensions"])


def _wall(surface: Fields) -> np.ndarray:
    if not (curve := surface.get("curve")):
        return _ends(surface)
    angles = np.linspace(_radians(curve["startAngle"]), _radians(curve["endAngle"]), CURVE_POINTS)
    # Apple does not say which way the angles run, but the arc must pass the surface's own origin.
    arcs = complex(*curve["center"]) + curve["radius"] * np.exp(np.outer([1j, -1j], angles))
    arc = arcs[abs(arcs).mean(1).argmin()]
    return _placed(surface, np.c_[arc.real, np.zeros(len(arc)), arc.imag])


def _radians(angle: Fields | float) -> float:
    if not isinstance(angle, dict):
        return angle
    return angle["value"] * (1 if angle["unit"]["symbol"] == "rad" else np.pi / 180)
