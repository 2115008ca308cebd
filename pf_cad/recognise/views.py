"""The views on a sheet: its plans, and the elevations, sections, details and tables beside them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import shapely
from scipy.spatial import KDTree

from pf_cad.geometry import as_complex, as_pairs, as_point, as_shapes, evenly_spaced
from pf_cad.model import View
from pf_cad.recognise.rooms.findings import Doubted, Findings, Room
from pf_cad.recognise.segmentation.layers import ANNOTATION
from pf_cad.recognise.segmentation.raster import VIEW_KINDS
from pf_cad.recognise.segments import Segments, connected_labels
from pf_cad.recognise.sheet import Sheet
from pf_cad.recognise.vocabulary import storey_in_title, view_in
from pf_cad.sheet_reading import ViewKind

# In metres:
CELL = 0.5  # ink in cells that touch, or have one between them, is of one view
SMALLEST_VIEW, LEAST_INK = 2.5, 20.0  # its diagonal, and the length of its lines
TITLE_REACH, LONGEST_VOTE = 6.0, 5.0  # the second is the most that one line counts for
FRAME_SIDE, LONGEST_LINE = 12.0, 2000.0
SAME_SIZE = 0.05  # between the boxes round a room and its copy

TITLE_WORTH, SWING_WORTH = 0.3, 0.15  # added to the share of a view's ink that looks its kind
LONGEST_TITLE = 50  # characters
FEWEST_TABLE_TEXTS = 3


class Views(NamedTuple):
    """A sheet's views, and which of them each room is in."""

    views: list[View]
    of_rooms: np.ndarray  # an index into `views`


def find_views(sheet: Sheet, found: Findings) -> Views:
    """The views of a sheet in metres, plans first. A sheet of loose rooms is one plan."""
    shapes = np.array([room.shape for room in found.rooms], object)
    if not found.maps:
        only = (
            [replace(_view("plan", shapely.total_bounds(shapes), "", len(shapes)), number=1)]
            if len(shapes)
            else []
        )
        return Views(only, np.zeros(len(shapes), int))
    parts = [(m.ink.starts, m.ink.ends, m.ink.strokes, m.roles, m.views) for m in found.maps]
    *ends, roles, kinds = map(np.concatenate, zip(*parts, strict=True))
    lines = Segments(*ends)
    is_note = (roles[:, ANNOTATION] > 0.5) | (sheet.roles[lines.strokes] == "annotation")
    is_drawn = ~is_note & (lines.lengths < LONGEST_LINE)
    rings = shapely.segmentize(shapely.get_exterior_ring(shapes), CELL)
    points, owners = shapely.get_coordinates(rings, return_index=True)
    labels, of_rooms, boxes = _clusters(
        lines.where(is_drawn), as_complex(points), owners, len(shapes)
    )

    weights = kinds[is_drawn] * lines.lengths[is_drawn, None].clip(max=LONGEST_VOTE)
    votes = np.stack([np.bincount(labels, column, len(boxes)) for column in weights.T], 1)
    is_view = np.bincount(labels, lines.lengths[is_drawn], len(boxes)) > LEAST_INK
    is_view &= np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T) > SMALLEST_VIEW
    is_view[of_rooms] = True
    views = _classified(sheet, found, np.flatnonzero(is_view), boxes, votes, of_rooms)

    lone = [n for n, view in views.items() if view.kind == "plan" and view.rooms == 1]
    if len(lone) > max(1, len(shapes) / 2):
        views = {n: view for n, view in views.items() if n not in lone}
        views[lone[0]] = _view(
            "plan", shapely.total_bounds(shapely.box(*boxes[lone].T)), "", len(lone)
        )
        of_rooms[np.isin(of_rooms, lone)] = lone[0]
    notes = lines.where(is_note & (lines.lengths < LONGEST_LINE))
    views |= dict(enumerate(_tables_and_frames(sheet, notes, boxes[is_view]), len(boxes)))

    def place(key: int) -> tuple[bool, int, float]:
        (left, _), (_, top) = views[key].corners
        return views[key].kind != "plan", -round(top / 10), left

    order = sorted(views, key=place)
    of_rooms = np.array([order.index(number) for number in of_rooms.tolist()], int)
    numbered = [replace(views[key], number=number) for number, key in enumerate(order, 1)]
    return Views(_with_repeats(numbered, of_rooms, found.rooms), of_rooms)


def _classified(
    sheet: Sheet,
    found: Findings,
    chosen: np.ndarray,
    boxes: np.ndarray,
    votes: np.ndarray,
    of_rooms: np.ndarray,
) -> dict[int, View]:
    """A view for each chosen cluster, by its votes on VIEW_KINDS, its title and its doors."""
    swings = as_pairs(np.array([s.spans[0][0] for s in found.doors_with_swings], complex))
    shares, titles = votes / votes.sum(1, keepdims=True).clip(1e-9), {}
    counts = np.bincount(of_rooms, None, len(boxes))
    # Beside a plan of walls, a box with a door or a name may well be part of a section or a table.
    is_settled = np.array([room.is_outline or room.is_plain for room in found.rooms], bool)
    on_layer = np.array([room.is_outline and room.is_vouched_for for room in found.rooms], bool)
    shares[of_rooms[is_settled], 0] += TITLE_WORTH
    shares[of_rooms[on_layer | (is_settled & ((~is_settled).sum() < 2))], 0] += 1
    for number in chosen.tolist():
        box = boxes[number]
        titles[number] = _title(sheet, box, boxes[chosen])
        shares[number, 0] += SWING_WORTH * min(
            ((swings >= box[:2]) & (swings <= box[2:])).all(1).sum(), 4
        )
        shares[number] += TITLE_WORTH * (np.array(VIEW_KINDS) == titles[number][1])
    kinds = np.where(shares.any(1), np.array(VIEW_KINDS)[shares.argmax(1)], "table")
    if (
        len(chosen) == 1
        and counts.any()
        and kinds[chosen[0]] != "plan"
        and not titles[chosen[0]][1]
    ):
        # A drawing that someone wants arranged, and that shows only one thing, is likely a plan.
        kinds[chosen[0]] = "plan"
        found.doubted.append(Doubted("room", complex(*boxes[chosen[0]].reshape(2, 2).mean(0)), 0.9))
    views = {}
    for number, (title, titled) in titles.items():
        kind = (
            "detail"
            if kinds[number] == "plan" != titled and not counts[number]
            else str(kinds[number])
        )
        views[number] = _view(
            cast(ViewKind, kind), boxes[number], title, int(counts[number]) * (kind == "plan")
        )
    return views


def _view(kind: ViewKind, box: np.ndarray, title: str = "", rooms: int = 0) -> View:
    return View(0, kind, (as_point(complex(*box[:2])), as_point(complex(*box[2:]))), title, rooms)


def _clusters(
    lines: Segments, points: np.ndarray, owners: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cluster of each line, and of each of `count` owners of further points; and their boxes.

    A cluster that lies wholly within another's box is part of it, as a table in a hall is.
    """
    line, share = evenly_spaced(lines.lengths, CELL)
    points = np.r_[lines.starts[line] + share * (lines.ends - lines.starts)[line], points]
    items, total = np.r_[line, owners + len(lines)], len(lines) + count
    cells, cell = np.unique(
        np.floor(points.real / CELL) + 1j * np.floor(points.imag / CELL), return_inverse=True
    )
    near = KDTree(as_pairs(cells)).query_pairs(2.1, output_type="ndarray") + total
    labels = connected_labels(
        total + len(cells), np.r_[items, near[:, 0]], np.r_[cell + total, near[:, 1]]
    )

    def boxes_of(labels: np.ndarray) -> np.ndarray:
        boxes = np.full((labels.max(initial=-1) + 1, 4), np.inf)
        np.minimum.at(boxes, labels[total:], np.c_[as_pairs(cells), -as_pairs(cells) - 1] * CELL)
        return boxes * [1, 1, -1, -1]

    shapes = shapely.box(*boxes_of(labels).T)
    outer, inner = shapely.STRtree(shapes).query(shapes, "contains_properly")
    holds_rooms = np.bincount(labels[len(lines) : total], None, len(shapes)) > 0
    is_large = shapely.area(shapes) > 40
    is_held = ~holds_rooms[inner] & (holds_rooms[outer] | ~is_large[inner])
    labels = connected_labels(len(shapes), outer[is_held], inner[is_held])[labels]
    return labels[: len(lines)], labels[len(lines) : total], boxes_of(labels)


def _title(sheet: Sheet, box: np.ndarray, boxes: np.ndarray) -> tuple[str, str | None]:
    """The largest text near a view that names a kind of view or a storey, and that kind."""
    points, own = as_shapes(sheet.label_points), shapely.box(*box)
    others, best = shapely.box(*boxes.T), (-1.0, "", cast(str | None, None))
    for number in np.flatnonzero(shapely.dwithin(points, own, TITLE_REACH)).tolist():
        label = sheet.drawing.labels[number]
        if label.hidden or len(label.text) > LONGEST_TITLE or label.height <= best[0]:
            continue
        kind = view_in(label.text) or ("plan" if storey_in_title(label.text) else None)
        distance = own.distance(points[number])
        is_inside = own.exterior.distance(points[number]) > 2 and not distance
        if kind and not is_inside and distance <= shapely.distance(others, points[number]).min():
            best = label.height, " ".join(label.text.split()), kind
    return best[1:]


def _tables_and_frames(sheet: Sheet, notes: Segments, boxes: np.ndarray) -> list[View]:
    """The views that are all annotation: frames round other views, and ruled text beside them."""
    views, drawn = [], shapely.box(*boxes.T)
    is_square = abs((notes.directions**2).imag) < 0.01
    long = notes.where(is_square & (notes.lengths > FRAME_SIDE))
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(long.lines, grid_size=0.05)]))
    frames = shapely.get_parts(
        shapely.union_all(
            shapely.envelope(faces[shapely.STRtree(drawn).query(faces, "contains")[0]])
        )
    )
    views += [_view("frame", box) for box in shapely.bounds(frames)]
    ruled = notes.where(is_square & (notes.lengths < 2 * FRAME_SIDE))
    is_near = np.isin(
        np.arange(len(ruled)), shapely.STRtree(drawn).query(ruled.lines, "dwithin", CELL)[0]
    )
    labels, _, tables = _clusters(ruled.where(~is_near), np.zeros(0), np.zeros(0, int), 0)
    texts = np.bincount(
        shapely.STRtree(as_shapes(sheet.label_points)).query(shapely.box(*tables.T), "contains")[0],
        None,
        len(tables),
    )
    across = np.bincount(
        labels, (ruled.lengths * abs(ruled.directions.real))[~is_near], len(tables)
    )
    sizes = tables[:, 2:] - tables[:, :2]
    is_table = (
        (texts >= FEWEST_TABLE_TEXTS)
        & (across > 2.5 * sizes[:, 0])
        & (sizes.min(1) > 1.5)
        & (sizes.max(1) < 6 * sizes.min(1))
    )
    return [*(_view("table", box) for box in tables[is_table]), *views]


def _with_repeats(views: list[View], of_rooms: np.ndarray, rooms: Sequence[Room]) -> list[View]:
    """The views, with each plan marked that has most of its rooms where an earlier one has them."""
    bounds = shapely.bounds([room.shape for room in rooms]).reshape(-1, 4)
    pairs = KDTree(bounds[:, 2:] - bounds[:, :2]).query_pairs(SAME_SIZE, output_type="ndarray")
    pairs = np.where(np.diff(of_rooms[pairs]) > 0, pairs, pairs[:, ::-1])
    shifts = np.round((bounds[pairs[:, 1], :2] - bounds[pairs[:, 0], :2]) / (4 * SAME_SIZE))
    keys, counts = np.unique(np.c_[of_rooms[pairs], shifts].astype(int), axis=0, return_counts=True)
    for (first, second, *_), count in zip(keys.tolist(), counts.tolist(), strict=True):
        fewest = min(views[first].rooms, views[second].rooms)
        if (
            first != second
            and count >= max(2, 0.4 * fewest)
            and fewest
            and not views[second].repeats
        ):
            views[second] = replace(views[second], repeats=views[first].number)
    return views
