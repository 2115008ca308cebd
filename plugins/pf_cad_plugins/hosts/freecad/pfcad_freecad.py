"""Arranging a FreeCAD document's objects by their Placement. It needs no window."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import FreeCAD
import pfcad_runner
from pfcad_leftovers import floor_of, in_rooms, is_dimension, stands_on
from pfcad_tracing import as_svg, box_of, frame_of, is_drawn

Object = Any
Piece = Any  # as the report gives it

REVIEW = "PFCAD_REVIEW"  # the group of marks
REACH = 1000.0  # millimetres round the selection, in which doors and furniture are looked for
PLACEMENT_TOLERANCE = 0.1  # millimetres by which a recompute may shift what was moved
RED = (0.85, 0.1, 0.1)


def arrange(selection: Sequence[Object]) -> list[str]:
    """Move the selected rooms, with what lies in them, in one undo step. Return the doubts."""
    selected = list(dict.fromkeys(member for each in selection for member in _members(each)))
    if not selected:
        raise pfcad_runner.ArrangeError("Select the rooms' outlines, or a group that holds them")
    document = selected[0].Document
    traced = [*selected, *_objects_near(selected)]
    names = [each.Name for each in selected]
    _, report = pfcad_runner.arrange(as_svg(traced), names, ["--units=mm"])
    moved = [piece for piece in report["pieces"] if any(piece["pose"].values())]
    _check_storeys(document, [p for p in report["pieces"] if set(names) & set(p["entities"])])
    owners = {name: piece for piece in moved for name in piece["entities"]}
    others = [each for each in document.Objects if each not in traced and _is_independent(each)]
    for item, rooms, is_within in list(in_rooms(document, others, report["pieces"])):
        if is_within and is_dimension(item) and rooms[0] in moved:
            owners[item.Name] = rooms[0]
        elif left := [piece for piece in rooms if piece in moved]:
            _add_doubt(report, left, f"{item.Label} lay in it, and did not move with it")
    document.openTransaction("Arrange rooms")
    try:
        wanted = {
            name: _move(document.getObject(name), _placement(piece["pose"]))
            for name, piece in owners.items()
        }
        document.recompute()
        for name, placement in wanted.items():
            item = document.getObject(name)
            if placement is not None and not _keeps_placement(item, placement):
                cause = f"{item.Label} is held by an expression or a link, which puts it back"
                _add_doubt(report, [owners[name]], cause)
        _mark_doubts(document, report)
        document.recompute()
    except Exception:
        document.abortTransaction()
        raise
    document.commitTransaction()
    return pfcad_runner.doubts_in(report)


def _objects_near(selected: Sequence[Object]) -> Iterator[Object]:
    """The visible objects round the selection, on its own storey."""
    rooms = [box_of(each) for each in selected]
    for item in selected[0].Document.Objects:
        if item not in selected and is_drawn(item) and item.Visibility and not _is_feature(item):
            box = box_of(item)
            if any(stands_on(room.ZMin, box.ZMin) and _gap(room, box) <= REACH for room in rooms):
                yield item


def _gap(one: Object, other: Object) -> float:
    """The gap between two bounding boxes, seen from above."""
    return max(
        one.XMin - other.XMax, other.XMin - one.XMax, one.YMin - other.YMax, other.YMin - one.YMax
    )


def _check_storeys(document: Object, pieces: Sequence[Piece]) -> None:
    """Refuse rooms whose floors lie far apart, unless labels put them on different storeys.

    From above, such rooms would look like neighbours.
    """
    for storey in {piece["storey"] for piece in pieces}:
        floors = [floor_of(document, piece) for piece in pieces if piece["storey"] == storey]
        if not stands_on(min(floors), max(floors)):
            cause = f"The rooms' floors lie {(max(floors) - min(floors)) / 1000:.1f} m apart"
            raise pfcad_runner.ArrangeError(f"{cause}; select one storey at a time")


def _add_doubt(report: Any, pieces: Sequence[Piece], cause: str) -> None:
    for piece in pieces:
        piece["doubts"].append(cause)
    names = ", ".join(piece["name"] or piece["id"] for piece in pieces)
    report["notes"].append({"message": f"{names}: {cause}", "review": True})


def _members(item: Object) -> Iterator[Object]:
    """The object itself if it is drawn, or else the visible objects that it holds."""
    if is_drawn(item):
        yield item
    else:  # a layer, a group, a part or a storey
        for child in filter(lambda child: child.Visibility, getattr(item, "Group", ())):
            yield from _members(child)


def _is_feature(item: Object) -> bool:
    """Whether it is only a part of another object, as a body's features and a pad's sketch are."""
    return any(
        is_drawn(user)
        and (item in getattr(user, "Group", ()) or item == getattr(user, "Base", None))
        for user in item.InList
    )


def _is_independent(item: Object) -> bool:
    """Whether it is neither one of our marks, nor a part or hidden source of another object."""
    if any(user.Name == REVIEW for user in item.InList) or _is_feature(item):
        return False
    return item.Visibility or not any(map(is_drawn, item.InList))


def _placement(pose: dict[str, float]) -> Object:
    turn = FreeCAD.Rotation(FreeCAD.Vector(0, 0, 1), math.degrees(pose["angle"]))
    return FreeCAD.Placement(FreeCAD.Vector(pose["x"], pose["y"], 0) * 1000, turn)


def _move(item: Object, motion: Object) -> Object | None:
    """Move an object, and return the Placement that it should keep, if it has one."""
    frame = frame_of(item)
    step = frame.inverse() * motion * frame
    if is_dimension(item):
        for name in ("Start", "End", "Dimline"):
            setattr(item, name, step.multVec(getattr(item, name)))
        item.Direction = step.Rotation.multVec(item.Direction)
        return None
    if hasattr(item, "TargetPoint"):  # the arrow of a Draft label
        item.TargetPoint = step.multVec(item.TargetPoint)
    wanted = step * item.Placement
    if getattr(item, "MapMode", "Deactivated") != "Deactivated":  # a recompute would put it back
        item.AttachmentOffset = item.AttachmentOffset * item.Placement.inverse() * wanted
    item.Placement = wanted
    return wanted


def _keeps_placement(item: Object, placement: Object) -> bool:
    """Whether it has this Placement, and no expression that may later put it back."""
    if any(path.lstrip(".").startswith("Placement") for path, _ in item.ExpressionEngine):
        return False
    corners = [FreeCAD.Vector(*each) for each in ((0, 0, 0), (REACH, 0, 0), (0, REACH, 0))]
    return all(
        (item.Placement.multVec(c) - placement.multVec(c)).Length < PLACEMENT_TOLERANCE
        for c in corners
    )


def _mark_doubts(document: Object, report: Any) -> None:
    """Put a label in each doubtful room, in place of any that the last run left there."""
    group = document.getObject(REVIEW)
    arranged = {name for piece in report["pieces"] for name in piece["entities"]}
    for mark in group.Group if group else ():
        if getattr(mark, "Room", None) in arranged:
            document.removeObject(mark.Name)
    for piece in (piece for piece in report["pieces"] if piece["doubts"]):
        group = group or document.addObject("App::DocumentObjectGroup", REVIEW)
        mark = group.newObject("App::Annotation", "Review")
        mark.addProperty("App::PropertyString", "Room").Room = [*piece["entities"], ""][0]
        mark.Label = f"Check {piece['name'] or piece['id']}"
        mark.LabelText = [mark.Label, f"{int(100 * piece['confidence'])}%"]
        mark.Label2 = "; ".join(piece["doubts"])  # the tree shows it as a description
        middle = FreeCAD.Vector(*(1000 * sum(v) / len(v) for v in zip(*piece["outline"])))  # noqa: B905
        mark.Position = _placement(piece["pose"]).multVec(middle)
        if FreeCAD.GuiUp:
            mark.ViewObject.TextColor, mark.ViewObject.Justification = RED, "Center"
    if group and not group.Group:
        document.removeObject(group.Name)
