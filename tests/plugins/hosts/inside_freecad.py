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


def bodies():
    """Each room as a padded body with a datum plane, all in a part, with `job["extras"]`."""
    import Draft
    import Mesh
    import pfcad_freecad
    import pfcad_runner

    document, rooms = FreeCAD.newDocument(), []
    part = document.addObject("App::Part")
    doors = document.addObject("App::DocumentObjectGroup", "Doors")
    for room in job["rooms"]:
        body = part.newObject("PartDesign::Body", "Body")
        sketch = body.newObject("Sketcher::SketchObject", "Sketch")
        edges = line([*room["outline"], room["outline"][0]]).Edges
        sketch.addGeometry([Part.LineSegment(*(v.Point for v in e.Vertexes)) for e in edges])
        pad = body.newObject("PartDesign::Pad", "Pad")
        pad.Profile, pad.Length, body.Label = sketch, 2500, room["name"]
        body.newObject("PartDesign::Plane", "Datum")
        rooms.append(body)
        for ends in room["doors"]:
            doors.newObject("Part::Feature", "Line").Shape = line(ends)
    document.recompute()
    last, extras = rooms[-1], job.get("extras", ())
    first, second = (FreeCAD.Vector(x, y, 0) * 1000 for x, y in job["rooms"][-1]["outline"][:2])
    middle = last.Shape.BoundBox.Center - FreeCAD.Vector(0, 0, 1250)
    dimension = Draft.make_linear_dimension(first, second, middle)
    lamp, cellar = (document.addObject("Part::Box", name) for name in ("Lamp", "Boiler"))
    lamp.Placement.Base = middle + FreeCAD.Vector(0, 0, 2000)
    cellar.Height, cellar.Placement.Base = 2500, middle - FreeCAD.Vector(0, 0, 2800)
    if "mesh" in extras:
        sofa = document.addObject("Mesh::Feature", "Sofa")
        sofa.Mesh, sofa.Placement.Base = Mesh.createBox(500, 500, 500), middle
    if "hidden" in extras:
        safe = document.addObject("Part::Box", "Safe")
        safe.Placement.Base, safe.Visibility = middle, False
    if "expression" in extras:
        lamp.setExpression("Placement.Base.x", str(middle.x))
    if "upstairs" in extras:
        last.Placement.Base = FreeCAD.Vector(0, 0, 2900)
    document.recompute()
    try:
        doubts = pfcad_freecad.arrange([part])
    except pfcad_runner.ArrangeError as error:
        return {"error": str(error)}
    motion = last.Placement
    return {
        "rooms": {
            body.Label: [
                list(body.Placement.multVec(FreeCAD.Vector(x, y, 0) * 1000) / 1000)[:2]
                for x, y in room["outline"]
            ]
            for body, room in zip(rooms, job["rooms"])  # noqa: B905
        },
        "travel": (motion.multVec(middle) - middle).Length,
        "misses": {
            "dimension": (dimension.End - motion.multVec(second)).Length,
            "lamp": abs(lamp.Placement.Base.x - motion.multVec(middle).x),
            "cellar": abs(cellar.Placement.Base.x - middle.x),
        },
        "doubts": doubts,
        "marks": [each.Label for each in document.Objects if each.TypeId == "App::Annotation"],
    }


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


Path("seen.json").write_text(json.dumps(globals()[job.get("task", "arranged")]()))
