"""Deciding what a writer draws over a plan, and what it takes away."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import shapely

from pf_cad.building.storeys import storeys_of
from pf_cad.errors import one_line
from pf_cad.geometry import length_scale_of, polygon
from pf_cad.hints import TEXT_LAYER, hint_layer
from pf_cad.hints.keeping import as_kept, kept_texts
from pf_cad.hooks import Options
from pf_cad.memos import memos_of
from pf_cad.model import Arrangement, Pose, Source, Survey
from pf_cad.overlay import OVERLAY_OPTIONS
from pf_cad.overlay.finish import finish
from pf_cad.overlay.items import (
    ADDED_LAYER,
    FINISH_LAYERS,
    TITLE_LAYER,
    WALL_LAYER,
    Item,
    Line,
    Text,
    moved,
)
from pf_cad.overlay.review_marks import id_labels, review_marks
from pf_cad.stacking.order import storeys_in_order, title_of

__all__ = ["Overlay", "compose", "hint_entities", "join_moves"]

HINT_HEIGHT = 0.15  # metres
HINT_RISE = 1.3  # metres above the plan
HINT_SPACING = 1.6  # letter heights
TITLE_HEIGHT, TITLE_RISE = 0.3, 0.7  # metres; the rise is above its storey
UNLABELLED = ("pin", "place", "lock")  # hints that can be read without the ids of a room's parts
INSIDE_DOOR = 0.3  # metres from a door to the end of its join


class Overlay(NamedTuple):
    """What a writer draws over a plan, erases from it and stores in it."""

    items: list[Item]  # to draw, each on its layer
    kept_layers: tuple[str, ...]  # of an earlier overlay; the writer erases its other layers
    final: bool  # whether the writer must erase the user's `hint_entities` too
    has_walls: bool  # whether the output has walls, drawn now or kept
    keeps_records: bool  # whether to store a `pf_cad.drawing.Record` with each room
    memos: dict[str, str]  # to store with each piece, by its id; see `pf_cad.memos`
    names: dict[str, Text]  # where the rooms that are drawn afresh have room for their names


def compose(
    survey: Survey,
    arrangement: Arrangement,
    options: Options,
    edited: Collection[int] = (),
    dimensions: Sequence[Item] = (),
) -> Overlay:
    """The overlay of an arranged plan: walls, titles, review marks, ids, and hints to keep.

    `options` holds values of `pf_cad.overlay.OVERLAY_OPTIONS`; any that is missing has its default.
    `edited` holds the indices of the sources that the writer edits in place, whose drawn hints and
    walls therefore survive. `dimensions` are those of any sheets, to be drawn with the walls.

    A final drawing keeps records only while it has doubts, so that these can be settled.
    """
    options = {option.name: option.default for option in OVERLAY_OPTIONS} | dict(options)
    survey = as_kept(survey, edited)
    # Walls that a source has already stay true, unless a room moves or new ones are asked for.
    is_unmoved = all(each.pose == Pose() for each in arrangement.placements)
    keeps_walls = is_unmoved and not options["walls"]
    sizes: tuple[float, ...] = options["outer_wall"] or 0.0, options["inner_wall"]
    with_walls = {
        n for n, source in enumerate(survey.sources) if WALL_LAYER in source.overlay_layers
    }
    if keeps_walls and with_walls:
        plans = (piece.memo.plan for piece in survey.pieces if piece.memo and piece.memo.plan)
        sizes = next((plan.walls for plan in plans if len(plan.walls) == 2), sizes)
    draws_walls = options["walls"] or (keeps_walls and not with_walls <= set(edited))
    has_walls = draws_walls or (keeps_walls and bool(with_walls))
    memos = memos_of(survey, arrangement, edited, sizes if has_walls else ())
    hints = kept_texts(survey, arrangement, edited)

    # Marks are sized for rooms, so fragments are scaled to that size and back.
    length_scale = length_scale_of(survey.pieces)
    survey, arrangement = _scaled(survey, arrangement, 1 / length_scale)
    items: list[Item] = [
        *_storey_titles(survey, arrangement, dimensions),
        *_added_doors(survey, arrangement),
    ]
    if not options["final"]:
        items += review_marks(survey, arrangement)
        items += _hint_texts(survey, arrangement, hints)
        if arrangement.doubts or any(hint.kind not in UNLABELLED for hint in survey.constraints):
            items += id_labels(arrangement.placed(survey))
    names: dict[str, Text] = {}
    if draws_walls:
        options |= {"outer_wall": sizes[0], "inner_wall": sizes[1]}
        finished, names = finish(survey, arrangement, options, edited, dimensions, items)
        items = [*finished, *items]
    return Overlay(
        items=[moved(item, Pose(), length_scale) for item in items] if length_scale != 1 else items,
        kept_layers=FINISH_LAYERS if keeps_walls and not draws_walls else (),
        final=options["final"],
        has_walls=has_walls,
        keeps_records=not options["final"] or arrangement.status == "review",
        memos=memos,
        names=names,
    )


def _scaled(survey: Survey, arrangement: Arrangement, factor: float) -> tuple[Survey, Arrangement]:
    placements = (
        replace(each, pose=Pose(each.pose.x * factor, each.pose.y * factor, each.pose.angle))
        for each in arrangement.placements
    )
    pieces = tuple(piece.scaled(factor) for piece in survey.pieces)
    return replace(survey, pieces=pieces), replace(arrangement, placements=tuple(placements))


def _storey_titles(
    survey: Survey, arrangement: Arrangement, dimensions: Sequence[Item]
) -> Iterator[Text]:
    """A title over each storey, if there are several. Those that lie on each other get a column."""
    storeys = {rooms[0].storey: rooms for rooms in storeys_of(survey, arrangement)}
    if len(storeys) < 2:
        return
    boxes = {name: shapely.total_bounds([*map(polygon, rooms)]) for name, rooms in storeys.items()}
    taken: list[tuple[float, float]] = []
    for storey in arrangement.storeys or storeys_in_order(survey.pieces):
        left, _, right, top = boxes[storey.name].tolist()
        x, y, pitch = (
            (left + right) / 2,
            top + TITLE_RISE * (1 + bool(dimensions)),
            HINT_SPACING * TITLE_HEIGHT,
        )
        while any(
            abs(x - other) < (right - left) / 2 and abs(y - level) < 0.99 * pitch
            for other, level in taken
        ):
            y += pitch
        taken.append((x, y))
        yield Text(TITLE_LAYER, one_line(title_of(storey.name)), (x, y), TITLE_HEIGHT)


def _added_doors(survey: Survey, arrangement: Arrangement) -> Iterator[Line]:
    """A line for each door that a hint added to a drawing which lacks it."""
    poses = {each.piece: each.pose for each in arrangement.placements}
    for each in survey.amendments:
        if each.kind == "door":
            yield Line(ADDED_LAYER, tuple(map(poses[each.piece].apply, each.points)))


def _hint_texts(survey: Survey, arrangement: Arrangement, lines: list[str]) -> Iterator[Text]:
    """These hints in a column above the plan."""
    if lines:
        left, _, right, top = shapely.total_bounds([*map(polygon, arrangement.placed(survey))])
        for number, line in enumerate(reversed(lines)):
            y = float(top) + HINT_RISE + HINT_SPACING * HINT_HEIGHT * number
            yield Text(TEXT_LAYER, line, (float(left + right) / 2, y), HINT_HEIGHT)


def hint_entities(source: Source) -> set[str]:
    """The entities of a source that lie on the layers of hints."""
    drawn = {stroke.entity for stroke in source.strokes if hint_layer(stroke.layer)}
    return drawn | {label.entity for label in source.labels if hint_layer(label.layer)}


def join_moves(
    survey: Survey, arrangement: Arrangement, source: int
) -> dict[str, tuple[complex, complex]]:
    """How each join line drawn in a source must move to follow its two doors, by its entity.

    With the pair (a, b), the complex point z in metres goes to z * a + b. The line's ends come to
    lie just inside the two rooms, so that it is read the same way again.
    """
    poses = {placement.piece: placement.pose for placement in arrangement.placements}
    strokes, moves = survey.sources[source].strokes, {}
    for hint in survey.constraints:
        if hint.kind != "join" or not hint.drawn or hint.drawn[0] != source:
            continue
        line = next((stroke for stroke in strokes if stroke.entity == hint.drawn[1]), None)
        if line is None or all(poses[room] == Pose() for room in hint.pieces):
            continue
        old = [complex(*line.points[n]) * survey.sources[source].metres_per_unit for n in (0, -1)]
        new = []
        for door in hint.spans:
            pose, room = poses[door.piece], polygon(survey.piece(door.piece))
            start, end = complex(*door.start), complex(*door.end)
            sides = [
                (start + end) / 2 + side * INSIDE_DOOR * (end - start) / abs(end - start)
                for side in (1j, -1j)
            ]
            inside = min(sides, key=lambda z: room.distance(shapely.Point(z.real, z.imag)))
            new.append(complex(*pose.apply((inside.real, inside.imag))))
        stretch = (new[1] - new[0]) / (old[1] - old[0])
        moves[line.entity] = stretch, new[0] - old[0] * stretch
    return moves
