"""What `pfcad layout` writes: the faces as a picture, the geometry as JSON, and an overlay."""

import io
import json
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import maximum_filter, minimum_filter

from pf_cad.errors import counted
from pf_cad.files import BLANK_SEAL
from pf_cad.geometry import as_complex, as_pairs
from pf_cad.imaging.files import with_seal
from pf_cad.model import Note
from pf_cad_plugins.common.pages import page_notes
from pf_cad_plugins.common.picture_commands import Result
from pf_cad_plugins.photos.panorama import PanoramaLayout, on_sphere, sphere
from pf_cad_plugins.photos.photo import PhotoLayout
from pf_cad_plugins.photos.reader import ESTIMATED, RoomEstimate, what_is_missing

LAYOUT_VERSION = 1
WALL_TINTS = [(255, 60, 60), (60, 255, 60), (120, 90, 255), (255, 90, 255)]
TINTS = np.array([(255, 200, 0), (0, 220, 255), *WALL_TINTS * 64])  # floor, ceiling, walls
DOOR_HEIGHT = 2.0  # metres, as drawn


def layout_result(found: RoomEstimate, path: Path) -> Result:
    """The files that `pfcad layout` writes for one picture, with its summary and doubts."""
    labels, room = _face_labels(found), found.room
    notes = [*found.notes, *page_notes(path), Note("estimated", ESTIMATED, True)]
    notes += [Note("ignored", f"doors that {reason}: {place}") for place, reason in room.left_out]
    described = (
        _describe_photo(found, found.layout)
        if isinstance(found.layout, PhotoLayout)
        else {"kind": "panorama"}
    )
    document = {
        "version": LAYOUT_VERSION,
        "status": "review",
        "size": found.picture.size,
        **described,
        "camera_height": found.camera_height,
        "floor_xy": None if room.corners is None else _rounded(as_pairs(room.corners)),
        "ceiling_height": room.height and round(room.height, 3),
        "unseen_edges": room.unseen,
        "doors": [_rounded([door.start, door.end]) for door in room.doors],
        "missing": room.missing,
        "notes": [asdict(note) for note in notes],
        "seal": BLANK_SEAL,
    }
    taken = labels[found.picture.coverage.rows(len(labels))]
    faces = Image.fromarray(taken).resize(found.picture.size, Image.Resampling.NEAREST)
    contents = (
        _saved(faces, "png"),
        json.dumps(document, indent=1).encode() + b"\n",
        _saved(_overlay(found, labels), "jpeg"),
    )
    summary = (
        what_is_missing(found, path)
        if room.corners is None
        else f"{len(room.corners)} walls and {counted(len(room.doors), 'door')}"
    )
    return Result(contents, summary, [note.message for note in notes if note.review])


def _face_labels(found: RoomEstimate) -> np.ndarray:
    """The face at each pixel of the reduced picture."""
    layout, size = found.layout, found.picture.image.size
    if isinstance(layout, PanoramaLayout):
        return layout.outline.labels(sphere(*size) @ layout.axes.T)
    return layout.box.labels(layout.scored.view.camera.grid(*size))


def _overlay(found: RoomEstimate, labels: np.ndarray) -> Image.Image:
    """The picture with its faces tinted, and its edges, doors and furniture drawn in."""
    pixels = 0.8 * np.asarray(found.picture.image) + 0.2 * TINTS[labels]
    pen = labels.shape[1] // 500 + 1
    pixels[maximum_filter(labels, pen + 1) != minimum_filter(labels, pen + 1)] = 255, 0, 0
    image, layout = Image.fromarray(pixels.astype(np.uint8)), found.layout

    def line(start: np.ndarray, end: np.ndarray, colour: str) -> None:
        points = np.linspace(start, end, 400)
        if isinstance(layout, PanoramaLayout):
            seen = np.stack(on_sphere(points, *image.size), 1)
        else:
            camera = layout.scored.view.camera
            seen = camera.pixels(points) / camera.size * image.size
        for one, other in pairwise(seen):
            if abs(one - other).max() < image.width / 4:
                ImageDraw.Draw(image).line([*one, *other], colour, pen + 1)

    for door in found.room.doors:
        ends = as_complex([door.start, door.end])
        low, high = (
            np.c_[ends.real, np.full(2, up - found.camera_height), ends.imag]
            for up in (0, DOOR_HEIGHT)
        )
        for start, end in (*zip(low, high, strict=True), high):
            line(start, end, "blue")
    if isinstance(layout, PhotoLayout) and layout.furniture:
        corners = layout.furniture.corners()
        for level, number in np.ndindex(2, 4):
            line(corners[level, number], corners[level, number - 1], "white")
            line(corners[0, number], corners[1, number], "white")
    return image


def _describe_photo(found: RoomEstimate, layout: PhotoLayout) -> dict[str, Any]:
    camera = layout.scored.view.camera
    height = found.camera_height
    left, right, front, rise = layout.box.distances
    camera = camera._replace(
        size=found.picture.size, focal=camera.focal * found.picture.size[0] / camera.size[0]
    )
    corners = np.array(
        [(-left, -1, front), (right, -1, front), (right, rise, front), (-left, rise, front)]
    )
    furniture = [layout.furniture] if layout.furniture else []
    return {
        "kind": "photo",
        "camera": {
            "focal_px": round(camera.focal, 2),
            "focal_from": "exif" if found.picture.focal else "lines",
            "vanishing_directions": _rounded(camera.axes, 5),
        },
        "box": {
            "rays": {
                name: round(float(np.exp(ray)), 4) for name, ray in layout.box._asdict().items()
            },
            "front_wall_px": _rounded(camera.pixels(corners), 1),
        },
        "walls": [
            {
                "name": wall.name,
                "xy": _rounded(as_pairs(np.array(wall[1:])) * height)
                if layout.shows_floor
                else None,
            }
            for wall in layout.walls()
        ],
        "objects": [
            {
                "floor_xy": _rounded(each.corners()[0, :, ::2] * height),
                "height": round(each.height * height, 3),
                "corners_px": _rounded(camera.pixels(each.corners()), 1),
            }
            for each in furniture
        ],
    }


def _rounded(values: Any, decimals: int = 3) -> Any:
    """The values as rounded lists for JSON, with null for what lies behind the camera."""
    array = np.round(values, decimals)
    return np.ma.masked_invalid(array).tolist()


def _saved(image: Image.Image, kind: str) -> bytes:
    content = io.BytesIO()
    image.save(content, kind, compress_level=1, quality=88)
    return with_seal(content.getvalue())
