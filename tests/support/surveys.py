"""Rooms as phones, instruments and other programs write them."""

import json
from itertools import pairwise

import numpy as np
import shapely
import trimesh

from flats import flat, inside
from pf_cad import Opening, Piece
from pf_cad.geometry import as_complex, as_pairs, as_pose, fit_rigid, polygon

HEIGHT = 2.6
SPANS = {"door": (0, 2.05), "window": (0.9, 2.1), "opening": (0, HEIGHT)}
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


def edges(piece):
    """The edges of a piece's outline, as pairs of complex points."""
    return list(pairwise(as_complex([*piece.outline, piece.outline[0]])))


def on_edge(piece, start, end):
    """The kind of each opening on an edge, with the shares of it at which it begins and ends."""
    for each in piece.openings:
        local = (as_complex([each.start, each.end]) - start) / (end - start)
        if abs(local.imag).max() < 1e-6 and 0 <= local.real.mean() <= 1:
            yield each.kind, *sorted(local.real)


def surface(start, end, height=HEIGHT, middle_height=-0.2):
    """A RoomPlan wall, door or window between two complex points."""
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    columns = [along.real, 0, -along.imag, 0, 0, 1, 0, 0, along.imag, 0, along.real, 0]
    transform = [*columns, middle.real, middle_height, -middle.imag, 1]
    return {"dimensions": [abs(end - start), height, 0], "transform": transform, "curve": None}


def roomplan(*pieces, labels=("kitchen",)):
    """A RoomPlan capture of these rooms, with a section for each label."""
    whole = shapely.union_all([polygon(piece) for piece in pieces])
    level = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1.5, 0, 1]
    capture = {
        "coreModel": "A" * 70_000,
        "walls": [surface(*edge) for piece in pieces for edge in edges(piece)],
        "floors": [
            {"transform": level, "polygonCorners": [[*p, 0] for p in whole.exterior.coords[:-1]]}
        ],
        "sections": [
            {"label": label, "center": [inside(piece)[0], 0, -inside(piece)[1]]}
            for piece, label in zip(pieces, labels, strict=False)
        ],
        "story": 0,
    }
    for kind in SPANS:
        spans = dict.fromkeys(
            (o.start, o.end) for p in pieces for o in p.openings if o.kind == kind
        )
        capture[f"{kind}s"] = [surface(*as_complex(span)) for span in spans]
    return capture


def magicplan(pieces, wall=0.12, inner=True):
    """magicplan's XML: clockwise on centre lines, with y down. `inner` adds the inner faces."""

    def room(piece, grown):
        ring = (
            polygon(piece).buffer(grown, join_style="mitre").exterior
            if grown
            else polygon(piece).exterior
        )
        corners = as_complex(ring.coords[:-1])[:: -1 if ring.is_ccw else 1]
        origin, parts = corners.mean(), [f"<label>{piece.name}</label>"]
        for point in (corners - origin).conj():
            parts.append(f'<point snappedX="{point.real}" snappedY="{point.imag}" height="2.6"/>')
        for number, (start, end) in enumerate(pairwise([*corners, corners[0]])):
            for each in piece.openings if grown else ():
                local = (as_complex([each.start, each.end]) - start) / (end - start)
                if abs(local.imag).max() * abs(end - start) < wall and 0 < local.real.mean() < 1:
                    width = np.ptp(local.real) * abs(end - start)
                    place = f'point="{number}" snappedPosition="{local.real.mean()}"'
                    place += f' snappedWidth="{width}"'
                    parts.append(f'<{each.kind} {place} symbolInstance="{each.kind}"/>')
        if grown:  # a radiator
            parts += ['<door point="0" snappedPosition=".5" snappedWidth="1" symbolInstance="R"/>']
        place = f'x="{origin.real}" y="{-origin.imag}" rotation="1.57"'
        return (
            f'<floorRoom type="{piece.type}" uid="{piece.id}" {place}>{"".join(parts)}</floorRoom>'
        )

    symbols = {"door": "doorhinged", "window": "windowfixed", "R": "radiator"}
    listed = "".join(f'<symbolInstance id="{k}" symbol="{v}"/>' for k, v in symbols.items())
    floor = f'<floor floorType="0">{listed}{"".join(room(p, wall / 2) for p in pieces)}</floor>'
    faces = "".join(room(piece, 0) for piece in pieces)
    faces = f"<interiorRoomPoints><floor>{faces}</floor></interiorRoomPoints>" if inner else ""
    return f'<plan interiorWallWidth="{wall}">{floor}{faces}</plan>'


def shots(piece, verticals=False, ceiling=True):
    """Points (x, y, z) in metres: round the floor and ceiling, or up each corner; then jambs."""
    floor, top = ([(x, y, z) for x, y in piece.outline] for z in (0, HEIGHT))
    points = floor + top[::-1] if ceiling else floor
    if verticals:
        points = [
            p for n, pair in enumerate(zip(floor, top, strict=True)) for p in pair[:: (-1) ** n]
        ]
    for each in piece.openings:
        low, high = SPANS[each.kind]
        points += [(*each.start, high), (*each.start, low), (*each.end, low), (*each.end, high)]
    return np.array(points)


def point_list(points, header="Point;X (cm);Y (cm);Z (cm)", per_metre=100, separator=";"):
    """The text of a CSV file of these points."""
    rows = (
        separator.join([f"P_{n:03}", *(f"{v * per_metre:.4f}" for v in p)])
        for n, p in enumerate(points, 1)
    )
    return "\n".join([header.replace(";", separator), *rows]).strip() + "\n"


def features(pieces, kinds=("room", "door", "window"), place=lambda points: points, **members):
    """The text of a GeoJSON file of rooms and openings, whose points go through `place`."""

    def feature(shape, **properties):
        geometry = shapely.geometry.mapping(shapely.transform(shape, place))
        return {"type": "Feature", "properties": properties, "geometry": geometry}

    found = [feature(polygon(piece), Name=piece.name) for piece in pieces if "room" in kinds]
    lines = [(o.kind, shapely.LineString([o.start, o.end])) for p in pieces for o in p.openings]
    found += [feature(line, category=kind) for kind, line in lines if kind in kinds]
    return json.dumps({"type": "FeatureCollection", **members, "features": found})


def shell(piece, ceiling=True):
    """A mesh of what a scanner sees of a room from inside, with z up."""
    triangles = []
    for start, end in edges(piece):
        holes = [
            shapely.box(a, SPANS[k][0], b, SPANS[k][1]) for k, a, b in on_edge(piece, start, end)
        ]
        wall = shapely.box(0, 0, 1, HEIGHT).difference(shapely.GeometryCollection(holes).buffer(0))
        along, up = _triangles(wall).T
        triangles.append(np.c_[as_pairs(start + (end - start) * along), up])
    for height in (0, HEIGHT) if ceiling else (0,):
        corners = _triangles(polygon(piece))
        triangles.append(np.c_[corners, np.full(len(corners), height)])
    vertices = np.concatenate(triangles)
    return trimesh.Trimesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _triangles(shape):
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape))
    return corners.reshape(-1, 4, 2)[:, :3].reshape(-1, 2)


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
