"""Run inside FreeCAD by test_hosts.py. It reads job.json, and writes what it saw to seen.json."""

import json
from pathlib import Path

import FreeCAD
import Part

job = json.loads(Path("job.json").read_text())


def corners(item):
    shape = item.Shape.copy()
    shape.Placement = item.getGlobalPlacement()
    return [[v.X / 1000, v.Y / 1000] for v in shape.Vertexes]


def line(points):
    return Part.makePolygon([FreeCAD.Vector(x * 1000, y * 1000, 0) for x, y in points])


def arranged():
    """Rooms as wires, as a sketch attached to a plane, and inside a part that is itself placed."""
    import pfcad_freecad

    document, rooms = FreeCAD.newDocument(), []
    part = document.addObject("App::Part")
    doors = document.addObject("App::DocumentObjectGroup", "Doors")
    part.Placement = FreeCAD.Placement(FreeCAD.Vector(500, 900, 0), FreeCAD.Rotation(30, 0, 0))
    for number, room in enumerate(job["rooms"]):
        shape = line([*room["outline"], room["outline"][0]])
        item = document.addObject(
            "Sketcher::SketchObject" if number == 2 else "Part::Feature", "Outline"
        )
        if number == 2:
            item.addGeometry(
                [Part.LineSegment(*(v.Point for v in e.Vertexes)) for e in shape.Edges]
            )
            plane = document.addObject("Part::Plane", "Plane")
            plane.Visibility = False
            setattr(
                item,
                "AttachmentSupport" if hasattr(item, "AttachmentSupport") else "Support",
                [(plane, "Face1")],
            )
            item.MapMode = "FlatFace"
        else:
            item.Shape = shape
        if number == 1:
            part.addObject(item)
            item.Placement = part.Placement.inverse()
        item.Label = room["name"]
        rooms.append(item)
        for ends in room["doors"]:
            doors.newObject("Part::Feature", "Line").Shape = line(ends)
    document.recompute()
    document.UndoMode = 1

    def state():
        marks = [each.Label for each in document.Objects if each.TypeId == "App::Annotation"]
        lines = [corners(door) for door in doors.Group]
        return {
            "rooms": {room.Label: corners(room) for room in rooms},
            "doors": lines,
            "marks": marks,
        }

    before = state()
    doubts = pfcad_freecad.arrange([part, rooms[0], *rooms[2 : job["selected"]]])
    after, steps = state(), document.UndoNames
    document.undo()
    document.recompute()
    return {"before": before, "after": after, "undone": state(), "steps": steps, "doubts": doubts}


def imported():
    import Import

    document = FreeCAD.newDocument()
    Import.readDXF(job["dxf"], document.Name)
    return [
        [v.X / 1000, v.Y / 1000]
        for each in document.Objects
        if hasattr(each, "Shape")
        for v in each.Shape.Vertexes
    ]


Path("seen.json").write_text(json.dumps(imported() if "dxf" in job else arranged()))
