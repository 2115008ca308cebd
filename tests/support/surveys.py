"""Rooms as phones, instruments and other programs write them."""

import json

import numpy as np
import shapely
import trimesh

from flats import flat
from pf_cad import Opening, Piece
from pf_cad.geometry import as_complex, as_pose, fit_rigid, polygon
from pf_cad_training.data.instruments import HEIGHT, SPANS

Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))


def ell():
    """An L-shaped kitchen, which no turn makes into its mirror image."""
    outline = (0, 0), (5, 0), (5, 2.5), (3, 2.5), (3, 4), (0, 4)
    openings = Opening("door", (0.6, 0), (1.5, 0)), Opening("window", (0, 1.6), (0, 3.2))
    return Piece("1", outline, openings, name="Kitchen", type="kitchen")


def assert_alike(found, wanted, tolerance=0.005, in_place=True):
    """Assert that two rooms have the same outline and openings, and so neither is mirrored."""
    if not in_place:
        corners, true = as_complex(found.outline), as_complex(wanted.outline)
        assert len(corners) == len(true)
        fits = [(fit_rigid(c, true), c) for c in (np.roll(corners, n) for n in range(len(true)))]
        (turn, shift), _ = min(fits, key=lambda f: abs(f[1] * f[0][0] + f[0][1] - true).max())
        found = found.moved(as_pose(turn, shift))
    assert polygon(found).hausdorff_distance(polygon(wanted)) < tolerance
    assert sorted(o.kind for o in found.openings) == sorted(o.kind for o in wanted.openings)
    for each in wanted.openings:
        line = shapely.LineString([each.start, each.end])
        alike = [
            shapely.LineString([o.start, o.end]) for o in found.openings if o.kind == each.kind
        ]
        assert shapely.hausdorff_distance(line, alike).min() < 2 * tolerance


def assert_heights(piece, tolerance=0.001):
    """Assert that a room has openings, each with the sill and head that SPANS gives its kind."""
    assert piece.openings
    for each in piece.openings:
        assert np.allclose((each.sill, each.head), SPANS[each.kind], atol=tolerance)


def doubts(survey):
    """The codes of the notes that ask for review."""
    return {note.code for note in survey.notes if note.review}


def areas(survey):
    """The area of each piece, to a hundredth of a square metre."""
    return [round(polygon(piece).area, 2) for piece in survey.pieces]


def misfit_to_flat(pieces):
    """The most by which the distance between two rooms' centres differs from that in `flat`."""
    centres = {p.name: polygon(p).centroid for p in pieces}
    true = {p.name: polygon(p).centroid for p in flat()}
    return max(
        abs(centres[a].distance(centres[b]) - true[a].distance(true[b])) for a in true for b in true
    )


def features(pieces, kinds=("room", "door", "window"), place=lambda points: points, **members):
    """The text of a GeoJSON file of rooms and openings, whose points go through `place`."""

    def feature(shape, **properties):
        geometry = shapely.geometry.mapping(shapely.transform(shape, place))
        return {"type": "Feature", "properties": properties, "geometry": geometry}

    found = [feature(polygon(piece), Name=piece.name) for piece in pieces if "room" in kinds]
    lines = [(o.kind, shapely.LineString([o.start, o.end])) for p in pieces for o in p.openings]
    found += [feature(line, category=kind) for kind, line in lines if kind in kinds]
    return json.dumps({"type": "FeatureCollection", **members, "features": found})


def ifc_model(storeys, path):
    """Write an IFC model, in millimetres, of rooms by the names of their storeys."""
    from ifcopenshell.api import run
    from ifcopenshell.util.shape_builder import ShapeBuilder

    model = run("project.create_file")
    project = run("root.create_entity", model, ifc_class="IfcProject")
    run("unit.assign_unit", model)
    parent = run("context.add_context", model, context_type="Model")
    body = run(
        "context.add_context",
        model,
        context_type="Model",
        context_identifier="Body",
        target_view="MODEL_VIEW",
        parent=parent,
    )
    builder = ShapeBuilder(model)

    def solid(kind, outline, height, frame):
        product = run("root.create_entity", model, ifc_class=kind)
        profile = builder.polyline((np.array(outline) * 1000.0).tolist(), closed=True)
        shape = builder.get_representation(
            body, builder.extrude(builder.profile(profile), height * 1000.0)
        )
        run("geometry.assign_representation", model, product=product, representation=shape)
        run("geometry.edit_object_placement", model, product=product, matrix=frame)
        return product

    for number, (name, pieces) in enumerate(storeys.items()):
        storey = run("root.create_entity", model, ifc_class="IfcBuildingStorey", name=name)
        run("aggregate.assign_object", model, products=[storey], relating_object=project)
        lift = trimesh.transformations.translation_matrix((0, 0, 3 * number))
        for piece in pieces:
            space = solid("IfcSpace", piece.outline, HEIGHT, lift)
            space.LongName = piece.name
            run("aggregate.assign_object", model, products=[space], relating_object=storey)
            for each in (each for each in piece.openings if each.kind != "opening"):
                span = complex(*each.end) - complex(*each.start)
                (low, high) = SPANS[each.kind]
                frame = trimesh.transformations.rotation_matrix(np.angle(span), (0, 0, 1))
                frame[:3, 3] = (*each.start, low + 3 * number)
                leaf = shapely.box(0, -0.03, abs(span), 0.03).exterior.coords[:-1]
                solid(f"Ifc{each.kind.title()}", leaf, high - low, frame)
    model.write(str(path))
    return path


def written(path, content):
    """The path, once text or JSON has been written to it."""
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path
