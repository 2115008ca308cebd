"""Rooms as phones, instruments and other programs write them."""

import json
from itertools import pairwise

import numpy as np
import shapely
import trimesh

from flats import inside
from pf_cad import Opening, Piece
from pf_cad.geometry import as_complex, as_pairs, as_pose, fit_rigid, polygon

HEIGHT = 2.6
SPANS = {"door": (0, 2.05), "window": (0.9, 2.1), "opening": (0, HEIGHT)}
Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))


def ell():
    """A room that no turn makes into its mirror image."""
    outline = (0, 0), (5, 0), (5, 2.5), (3, 2.5), (3, 4), (0, 4)
    openings = Opening("door", (0.6, 0), (1.5, 0)), Opening("window", (0, 1.6), (0, 3.2))
    return Piece("1", outline, openings, name="Kitchen", type="kitchen")


def assert_alike(found, wanted, tolerance=0.005, in_place=True):
    """The same outline and openings, and so not mirrored."""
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


def doubts(survey):
    """The codes of the notes that ask for review."""
    return {note.code for note in survey.notes if note.review}


def areas(survey):
    return [round(polygon(piece).area, 2) for piece in survey.pieces]


def edges(piece):
    return list(pairwise(as_complex([*piece.outline, piece.outline[0]])))


def on_edge(piece, start, end):
    """Each opening there, with where it begins and ends along the edge."""
    for each in piece.openings:
        seen = (as_complex([each.start, each.end]) - start) / (end - start)
        if abs(seen.imag).max() < 1e-6 and 0 <= seen.real.mean() <= 1:
            yield each.kind, *sorted(seen.real)


def surface(start, end, height=HEIGHT, middle_height=-0.2):
    along, middle = (end - start) / abs(end - start), (start + end) / 2
    columns = [along.real, 0, -along.imag, 0, 0, 1, 0, 0, along.imag, 0, along.real, 0]
    transform = [*columns, middle.real, middle_height, -middle.imag, 1]
    return {"dimensions": [abs(end - start), height, 0], "transform": transform, "curve": None}


def roomplan(*pieces, labels=("kitchen",)):
    whole = shapely.union_all([polygon(piece) for piece in pieces])
    flat = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1.5, 0, 1]
    capture = {
        "coreModel": "A" * 70_000,
        "walls": [surface(*edge) for piece in pieces for edge in edges(piece)],
        "floors": [
            {"transform": flat, "polygonCorners": [[*p, 0] for p in whole.exterior.coords[:-1]]}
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
    """On centre lines and clockwise, with y down; `inner` adds the inner faces."""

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
                seen = (as_complex([each.start, each.end]) - start) / (end - start)
                if abs(seen.imag).max() * abs(end - start) < wall and 0 < seen.real.mean() < 1:
                    width = np.ptp(seen.real) * abs(end - start)
                    place = f'point="{number}" snappedPosition="{seen.real.mean()}"'
                    place += f' snappedWidth="{width}"'
                    parts.append(f'<{each.kind} {place} symbolInstance="{each.kind}"/>')
        parts += [
            '<door point="0" snappedPosition=".5" snappedWidth="1" symbolInstance="R"/>'
        ] * bool(grown)
        place = f'x="{origin.real}" y="{-origin.imag}" rotation="1.57"'
        return (
            f'<floorRoom type="{piece.type}" uid="{piece.id}" {place}>{"".join(parts)}</floorRoom>'
        )

    symbols = {"door": "doorhinged", "window": "windowfixed", "R": "radiator"}
    listed = "".join(f'<symbolInstance id="{k}" symbol="{v}"/>' for k, v in symbols.items())
    floor = f'<floor floorType="0">{listed}{"".join(room(p, wall / 2) for p in pieces)}</floor>'
    faces = "".join(room(piece, 0) for piece in pieces)
    faces = f"<interiorRoomPoints><floor>{faces}</floor></interiorRoomPoints>"
    return f'<plan interiorWallWidth="{wall}">{floor}{faces * inner}</plan>'


def shots(piece, verticals=False, ceiling=True):
    """(x, y, z) in metres: round the floor and the ceiling, or up each corner; then the jambs."""
    floor, top = ([(x, y, z) for x, y in piece.outline] for z in (0, HEIGHT))
    points = floor + top[::-1] * ceiling
    if verticals:
        points = [
            p for n, pair in enumerate(zip(floor, top, strict=True)) for p in pair[:: (-1) ** n]
        ]
    for each in piece.openings:
        low, high = SPANS[each.kind]
        points += [(*each.start, high), (*each.start, low), (*each.end, low), (*each.end, high)]
    return np.array(points)


def point_list(points, header="Point;X (cm);Y (cm);Z (cm)", per_metre=100, separator=";"):
    rows = (
        separator.join([f"P_{n:03}", *(f"{v * per_metre:.4f}" for v in p)])
        for n, p in enumerate(points, 1)
    )
    return "\n".join([header.replace(";", separator), *rows]).strip() + "\n"


def features(pieces, kinds=("room", "door", "window"), place=lambda points: points, **members):
    def feature(shape, **properties):
        geometry = shapely.geometry.mapping(shapely.transform(shape, place))
        return {"type": "Feature", "properties": properties, "geometry": geometry}

    found = [feature(polygon(piece), Name=piece.name) for piece in pieces if "room" in kinds]
    lines = [(o.kind, shapely.LineString([o.start, o.end])) for p in pieces for o in p.openings]
    found += [feature(line, category=kind) for kind, line in lines if kind in kinds]
    return json.dumps({"type": "FeatureCollection", **members, "features": found})


def shell(piece, ceiling=True):
    """What a scanner sees of a room from inside, with z up."""
    triangles = []
    for start, end in edges(piece):
        holes = [
            shapely.box(a, SPANS[k][0], b, SPANS[k][1]) for k, a, b in on_edge(piece, start, end)
        ]
        wall = shapely.box(0, 0, 1, HEIGHT).difference(shapely.GeometryCollection(holes).buffer(0))
        along, up = _triangles(wall).T
        triangles.append(np.c_[as_pairs(start + (end - start) * along), up])
    for height in (0, HEIGHT)[: 1 + ceiling]:
        flat = _triangles(polygon(piece))
        triangles.append(np.c_[flat, np.full(len(flat), height)])
    vertices = np.concatenate(triangles)
    return trimesh.Trimesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _triangles(shape):
    corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(shape))
    return corners.reshape(-1, 4, 2)[:, :3].reshape(-1, 2)


def ifc_model(storeys, path):
    """In millimetres, with each door and window in the middle of its wall."""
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
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path
