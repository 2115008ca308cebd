"""Arranging a FreeCAD document's objects by their Placement. It needs no window."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import FreeCAD
import pfcad_runner
from pfcad_tracing import as_svg, box_of, frame_of, is_drawn

Object = Any

REVIEW = "PFCAD_REVIEW"  # the group of marks
REACH = 1000.0  # millimetres round the selection, in which doors and furniture are looked for
RED = (0.85, 0.1, 0.1)


def arrange(selection: Sequence[Object]) -> list[str]:
    """Move the selected rooms, with what lies in them, in one undo step. Gives the doubts."""
    selected = list(dict.fromkeys(member for each in selection for member in _members(each)))
    if not selected:
        raise pfcad_runner.ArrangeError("Select the rooms' outlines, or a group that holds them")
    document = selected[0].Document
    boxes = [box_of(each) for each in selected]
    for box in boxes:
        box.enlarge(REACH)
    others = (each for each in document.Objects if each not in selected and _is_shown(each))
    near = [each for each in others if any(map(box_of(each).intersect, boxes))]
    names, options = [each.Name for each in selected], ["--units=mm"]
    _, report = pfcad_runner.arrange(as_svg([*selected, *near]), names, options)
    document.openTransaction("Arrange rooms")
    try:
        for piece in report["pieces"]:
            motion = _placement(piece["pose"])
            for name in piece["entities"] if any(piece["pose"].values()) else ():
                _move(document.getObject(name), motion)
        _mark(document, report)
        document.recompute()
    except Exception:
        document.abortTransaction()
        raise
    document.commitTransaction()
    return pfcad_runner.doubts_in(report)


def _members(item: Object) -> Iterator[Object]:
    if is_drawn(item):
        yield item
    else:  # a layer, a group, a part or a storey
        for child in filter(lambda child: child.Visibility, getattr(item, "Group", ())):
            yield from _members(child)


def _is_shown(item: Object) -> bool:
    """The features of a body, and the sketch under a pad, are not things of their own."""
    return (
        is_drawn(item)
        and item.Visibility
        and not any(
            is_drawn(user)
            and (item in getattr(user, "Group", ()) or item == getattr(user, "Base", None))
            for user in item.InList
        )
    )


def _placement(pose: dict[str, float]) -> Object:
    turn = FreeCAD.Rotation(FreeCAD.Vector(0, 0, 1), math.degrees(pose["angle"]))
    return FreeCAD.Placement(FreeCAD.Vector(pose["x"], pose["y"], 0) * 1000, turn)


def _move(item: Object, motion: Object) -> None:
    frame = frame_of(item)
    wanted = frame.inverse() * motion * frame * item.Placement
    if getattr(item, "MapMode", "Deactivated") != "Deactivated":  # a recompute would put it back
        item.AttachmentOffset = item.AttachmentOffset * item.Placement.inverse() * wanted
    item.Placement = wanted


def _mark(document: Object, report: Any) -> None:
    """A label in each doubtful room, in place of any that the last run left there."""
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
