"""Generated inputs of every kind, for timing. `scale` is the size as a multiple of a usual one."""

import json
import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

import ezdxf
import numpy as np
import shapely
import trimesh
from PIL import Image

import pf_cad
from pf_cad.geometry import as_pairs, polygon
from pf_cad.model import Piece, Pose, Survey, as_drawn
from pf_cad_training.data import instruments
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments import cuts, wear
from pf_cad_training.data.fragments.paint import painted
from pf_cad_training.data.fragments.puzzles import as_fragments
from pf_cad_training.data.generator import generate_plan
from pf_cad_training.data.pictures.scenery import scenery
from pf_cad_training.data.tiles import as_jpeg
from pf_cad_training.evaluation.timing import surveys

HOMES, ROOMS, FRAGMENTS, POINTS = 2, 10, 15, 400  # in a usual input
TILE, TILE_GRID, PHOTO_WIDTH = 28, (6, 9), 1280
STREET = 3.0  # metres between two homes


@cache
def estate(scale: int) -> Survey:
    """Finished homes on a grid. A larger estate repeats the same ones."""
    homes = [generate_plan(f"speed/{number}") for number in range(HOMES)]
    boxes = np.array([shapely.total_bounds([*map(polygon, home)]) for home in homes])
    pitch, columns = (
        (boxes[:, 2:] - boxes[:, :2]).max(0) + STREET,
        math.ceil((HOMES * scale) ** 0.5),
    )
    pieces: list[Piece] = []
    for number in range(HOMES * scale):
        x, y = pitch * divmod(number, columns) - boxes[number % HOMES, :2]
        for room in homes[number % HOMES]:
            name = f"{room.type.title()} {len(pieces) + 1}"
            pieces.append(replace(room.moved(Pose(x, y)), id=str(len(pieces) + 1), name=name))
    return Survey(tuple(pieces))


def written(survey: Survey, path: Path) -> Path:
    """The path, once the pieces have been written there as they lie."""
    pf_cad.write(survey, as_drawn(survey), path, final=True, force=True)
    return path


def finished(suffix: str, folder: Path, scale: int) -> Path:
    """An estate in a format that pfcad writes."""
    return written(estate(scale), folder / f"estate{suffix}")


def sheet(folder: Path, scale: int) -> Path:
    """An estate as an office draws it: walls as pairs of lines, gaps for doors, and names."""
    document, rooms = ezdxf.new(units=6), estate(scale).pieces
    floors = [polygon(room) for room in rooms]
    doors = [
        shapely.LineString([each.start, each.end]).buffer(0.3, cap_style="flat")
        for room in rooms
        for each in room.openings
        if each.kind != "window"
    ]
    walls = shapely.union_all(shapely.buffer(floors, 0.25, join_style="mitre"))
    for ring in shapely.get_rings(shapely.get_parts(walls - shapely.union_all(floors + doors))):
        document.modelspace().add_lwpolyline(ring.coords, dxfattribs={"layer": "Walls"})
    for room, floor in zip(rooms, floors, strict=True):
        place = floor.representative_point().coords[0]
        document.modelspace().add_text(room.name, height=0.2).set_placement(place)
    document.saveas(path := folder / "sheet.dxf")
    return path


def roomplan(folder: Path, scale: int) -> Path:
    """An estate as one capture of Apple's RoomPlan."""
    rooms = estate(scale).pieces
    capture = instruments.roomplan(*rooms, labels=[room.type for room in rooms])
    return _with_text(folder / "capture.json", json.dumps(capture))


def magicplan(folder: Path, scale: int) -> Path:
    """An estate as magicplan's XML."""
    return _with_text(folder / "plan.xml", instruments.magicplan(estate(scale).pieces))


def points(folder: Path, scale: int) -> Path:
    """A round hall, shot closely at its floor and then at its ceiling."""
    ring = as_pairs(6 * scale * np.exp(2j * np.pi * np.linspace(0, 1, POINTS * scale // 2, False)))
    hall = Piece("1", tuple(map(tuple, ring.tolist())))
    return _with_text(folder / "hall.csv", instruments.point_list(instruments.shots(hall)))


def field_book(folder: Path, scale: int) -> Path:
    """Rectangular rooms, each with a diagonal and a door."""
    rows = ["Room,Wall,Length (m),Diagonal (m),Item,Offset (m),Width (m)"]
    sizes = np.random.default_rng(0).uniform(2, 6, (len(estate(scale).pieces), 2)).round(2)
    for number, (length, width) in enumerate(sizes.tolist(), 1):
        rows.append(f"Room {number},AB,{length},{math.hypot(length, width):.3f},door,0.4,0.8")
        rows += [f",BC,{width},,,,", f",CD,{length},,,,", f",DA,{width},,,,"]
    return _with_text(folder / "book.csv", "\n".join(rows))


def mesh(folder: Path, scale: int) -> Path:
    """An estate as a scanner's mesh."""
    whole = cast(
        trimesh.Trimesh, trimesh.util.concatenate([*map(instruments.shell, estate(scale).pieces)])
    )
    trimesh.Trimesh(*trimesh.remesh.subdivide_to_size(whole.vertices, whole.faces, 0.5)).export(
        path := folder / "scan.ply"
    )
    return path


def loose_rooms(folder: Path, scale: int) -> Path:
    """The rooms of one floor, surveyed and scattered."""
    return written(next(surveys(ROOMS * scale, 1)), folder / "rooms.dxf")


def fragments(is_curved: bool, is_painted: bool, folder: Path, scale: int) -> Path:
    """The scattered pieces of a slab: as outlines, or as a folder of pictures."""
    rng = np.random.default_rng(0)
    cells = cuts.voronoi(rng, FRAGMENTS * scale, 0.7)
    if is_curved:
        cells = [
            wear.eroded(each, rng, 0.002, 0.001) for each in cuts.cracked(cells, rng, 0.4, 0.3)
        ]
    case = scattered(as_fragments(cells), rng)
    if not is_painted:
        return written(case.survey, folder / "shards.dxf")
    (path := folder / "shards").mkdir(exist_ok=True)
    for piece in painted(case, rng, is_mural=True):
        (path / f"{piece.id}.png").write_bytes(piece.picture or b"")
    return path


def tiles(quality: int | None, folder: Path, scale: int) -> Path:
    """A picture in shuffled tiles, which is compressed if it has a `quality`."""
    rng, (rows, columns) = (
        np.random.default_rng(0),
        np.rint(np.array(TILE_GRID) * scale**0.5).astype(int),
    )
    pixels = np.asarray(scenery(rng, TILE * columns))[: TILE * rows]
    squares = pixels.reshape(rows, TILE, columns, TILE, 3).swapaxes(1, 2)
    squares = rng.permutation(squares.reshape(-1, TILE, TILE, 3)).reshape(squares.shape)
    pixels = squares.swapaxes(1, 2).reshape(pixels.shape)
    Image.fromarray(as_jpeg(pixels, quality) if quality else pixels).save(path := folder / "a.png")
    return path


def photo(is_panorama: bool, folder: Path, scale: int) -> Path:
    """A rendered room, enlarged to a camera's size."""
    from pf_cad_plugins.photos.panorama import sphere
    from pf_cad_training.data.renders.rendering import SIZE, draw_camera, draw_stage, render

    stage = draw_stage(rng := np.random.default_rng(0), is_box=True)
    rays = sphere(1024, 512) if is_panorama else draw_camera(rng).grid(*SIZE)
    picture = Image.fromarray(render(stage, rays, rng).pixels)
    width = 2 * round(PHOTO_WIDTH * scale**0.5 / 2)
    picture.resize((width, width * picture.height // picture.width)).save(
        path := folder / "room.jpg"
    )
    return path


def _with_text(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8")
    return path
