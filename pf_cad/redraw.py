"""An arranged plan as plain strokes and labels, in metres, for writers that draw it afresh."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import shapely

from pf_cad.account import MAX_LISTED
from pf_cad.geometry import polygon
from pf_cad.hints import hint_layer
from pf_cad.model import Arrangement, Note, Piece, Placement, Pose, Source, Survey
from pf_cad.overlay.items import Text
from pf_cad.strokes import Label, Point, Stroke

__all__ = ["TEXT_HEIGHT", "Figure", "bare", "figures", "undrawn_notes"]

TEXT_HEIGHT = 0.2  # metres; a good height for a label that has none


class Figure(NamedTuple):
    """A room with all that it owns or, with no piece, what one file holds besides its rooms."""

    piece: Piece | None  # as it was drawn, before its placement
    placement: Placement | None
    source: Source | None  # None if the survey was made by a program
    items: list[Stroke | Label]  # in place, on `PFCAD-` layers; a room's outline comes first


def bare(survey: Survey) -> Survey:
    """The survey without its sources' formats and contents, so that only the rooms are drawn."""
    sources = (
        replace(source, format="", overlay_layers=frozenset(), strokes=(), labels=(), depictions=())
        for source in survey.sources
    )
    return replace(survey, sources=tuple(sources))


def figures(
    survey: Survey,
    arrangement: Arrangement,
    skip: set[int],
    names: Mapping[str, Text] | None = None,
) -> Iterator[Figure]:
    """A figure for each placed piece, and then one for the rest of each source.

    `skip` holds the indices of the sources to leave out: those that the writer edits in place.
    `names` gives the places of rooms' names, as an `Overlay` has them. A name stands with its
    middle there.
    """
    sources = dict(enumerate(survey.sources))
    drawn = {n: _items_by_entity(source) for n, source in sources.items() if n not in skip}
    for piece, placement in zip(survey.pieces, arrangement.placements, strict=True):
        if piece.source in skip:
            continue
        source = sources.get(piece.source)
        items = _room_items(piece.moved(placement.pose), (names or {}).get(piece.id))
        for entity in piece.entities if source else ():
            own = drawn[piece.source].pop(entity, [])
            items += [
                _placed(item, sources[piece.source], placement.pose)
                for item in own
                if getattr(item, "text", None) != piece.name
            ]
        yield Figure(piece, placement, source, items)
    for number, rest in drawn.items():
        items = [_placed(item, sources[number], Pose()) for own in rest.values() for item in own]
        if items:
            yield Figure(None, None, sources[number], items)


def undrawn_notes(survey: Survey, skip: Collection[int]) -> Iterator[Note]:
    """Notes on the entities that `figures` cannot draw, such as pictures. For `Writer.cautions`."""
    for number, source in enumerate(survey.sources):
        marks = [s for s in source.strokes if number not in skip and s.style == "mark"]
        drawn = _items_by_entity(source) if marks else {}
        lost = [s for s in marks if _is_shown(s) and s.entity not in drawn and not s.block]
        if lost:
            names = (f"{s.entity} on {s.layer}" if s.layer else s.entity for s in lost[:MAX_LISTED])
            listed = ", ".join(names)
            cause = f"{len(lost)} of its entities cannot be drawn in this format ({listed})"
            yield Note("not-redrawn", f"{source.name}: {cause}", review=True)


def _items_by_entity(source: Source) -> dict[str, list[Stroke | Label]]:
    items = defaultdict[str, list[Stroke | Label]](list)
    for stroke in source.strokes:
        if stroke.style != "mark" and _is_shown(stroke):
            items[stroke.entity].append(stroke)
    for item in (*source.labels, *source.depictions):
        if _is_shown(item):
            items[item.entity].append(item)
    return items


def _is_shown(item: Stroke | Label) -> bool:
    """Whether an item is drawn again. Hints are not, as the overlay keeps them."""
    return not item.hidden and not hint_layer(item.layer)


def _room_items(piece: Piece, place: Text | None) -> list[Stroke | Label]:
    """A piece's outline, holes, openings and name."""
    storey = "-STOREY-" + re.sub(r"[^\w.-]+", "_", piece.storey) if piece.storey else ""
    items: list[Stroke | Label] = [
        *(
            Stroke("", ring, f"PFCAD-{piece.kind.upper()}S{storey}", closed=True)
            for ring in (piece.outline, *piece.holes)
        ),
        *(Stroke("", (o.start, o.end), f"PFCAD-{o.kind.upper()}S{storey}") for o in piece.openings),
    ]
    if name := piece.name or (piece.type != "other" and piece.type.title()):
        inside = shapely.point_on_surface(polygon(piece))
        position, height = (place.position, place.height) if place else ((inside.x, inside.y), 0.0)
        items.append(Label("", name, position, f"PFCAD-LABELS{storey}", height=height))
    return items


def _placed(item: Stroke | Label, source: Source, pose: Pose) -> Stroke | Label:
    """An item of a source, in metres and moved by the pose."""

    def place(point: Point) -> Point:
        return pose.apply((point[0] * source.metres_per_unit, point[1] * source.metres_per_unit))

    layer = "PFCAD-CONTENTS"
    if isinstance(item, Label):
        return replace(
            item,
            position=place(item.position),
            layer=layer,
            height=item.height * source.metres_per_unit,
        )
    return replace(item, points=tuple(map(place, item.points)), layer=layer)
