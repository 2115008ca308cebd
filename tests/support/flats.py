"""A small flat whose answer is known, and ways to scatter it, draw it and compare with it."""

import math
import random
from dataclasses import replace

import ezdxf
import numpy as np
import shapely

from pf_cad import Opening, Piece, Pose
from pf_cad.geometry import as_complex, fit_rigid, polygon


def room(name, kind, box, *openings):
    """A rectangular room, whose id is its name. Each opening is (kind, start, end)."""
    left, bottom, right, top = box
    outline = (left, bottom), (right, bottom), (right, top), (left, top)
    return Piece(name, outline, tuple(Opening(*each) for each in openings), name=name, type=kind)


def flat(wall=0.12):
    """Five rooms on fixed centre lines, with walls of this thickness."""
    h = wall / 2
    return (
        room(
            "Hall", "hall", (4 + h, h, 6 - h, 5 - h),
            ("door", (4.4, h), (5.4, h)),
            ("door", (4 + h, 3.2), (4 + h, 4.6)),
            ("door", (6 - h, 0.5), (6 - h, 1.15)),
            ("door", (6 - h, 2.6), (6 - h, 3.45)),
        ),
        room(
            "Living", "living", (h, h, 4 - h, 5 - h),
            ("door", (4 - h, 3.2), (4 - h, 4.6)),
            ("door", (0.6, 5 - h), (2.4, 5 - h)),
            ("window", (h, 1), (h, 3)),
        ),
        room(
            "Kitchen", "kitchen", (h, 5 + h, 6 - h, 7.5 - h),
            ("door", (0.6, 5 + h), (2.4, 5 + h)),
        ),
        room("Bath", "bathroom", (6 + h, h, 9.5 - h, 2 - h), ("door", (6 + h, 0.5), (6 + h, 1.15))),
        room(
            "Bedroom", "bedroom", (6 + h, 2 + h, 9.5 - h, 7.5 - h),
            ("door", (6 + h, 2.6), (6 + h, 3.45)),
            ("window", (9.5 - h, 3), (9.5 - h, 5)),
        ),
    )  # fmt: skip


def twins():
    """A hall with two bedrooms, which nothing tells apart."""
    doors = [("door", (x, 2), (x + 0.8, 2)) for x in (0.5, 3.6)]
    bedrooms = [
        room(name, "bedroom", (x, 2.1, x + 3, 6), ("door", (x + 0.5, 2.1), (x + 1.3, 2.1)))
        for name, x in (("Bed A", 0), ("Bed B", 3.1))
    ]
    return room("Hall", "hall", (0, 0, 6.1, 2), *doors), *bedrooms


def scatter(pieces, seed=0, origin=(0, 0)):
    """The pieces in a row 20 m apart, each turned at random."""
    rng, loose = random.Random(seed), []
    for number, piece in enumerate(pieces):
        centre = polygon(piece).centroid
        place = Pose(origin[0] + 20 * number, origin[1], rng.uniform(0, math.tau))
        loose.append(piece.moved(Pose(-centre.x, -centre.y).then(place)))
    return tuple(loose)


def without_doors(piece):
    """The piece with no openings of any kind."""
    return replace(piece, openings=())


def drawing(pieces, per_metre=1.0, units=6, version="R2010", layers=None, document=None):
    """A DXF document of the pieces, with outlines, openings and names on their usual layers."""
    document = document or ezdxf.new(version, units=units)
    space, layers = document.modelspace(), layers or {}

    def on(layer):
        return {"layer": layers.get(layer, layer)}

    for piece in pieces:
        add = space.add_polyline2d if version == "R12" else space.add_lwpolyline
        add((np.array(piece.outline) * per_metre).tolist(), close=True, dxfattribs=on("ROOMS"))
        for o in piece.openings:
            ends = (np.array([o.start, o.end]) * per_metre).tolist()
            space.add_line(*ends, dxfattribs=on(f"{o.kind.upper()}S"))
        if piece.name:
            where = {"insert": tuple(np.array(inside(piece)) * per_metre), **on("NAMES")}
            space.add_text(piece.name, height=0.2 * per_metre, dxfattribs=where)
    return document


def line_drawing(pieces, rng, miss=0.004, swings=True, per_metre=1.0):
    """A DXF document all on layer 0, of lines that miss their corners and break at the doors."""
    document = ezdxf.new(units=4)
    space = document.modelspace()

    def xy(point):
        return point.real * per_metre, point.imag * per_metre

    for piece in pieces:
        corners = as_complex(piece.outline)
        doors = [as_complex([o.start, o.end]) for o in piece.openings if o.kind != "window"]
        for start, end in zip(corners, np.roll(corners, -1), strict=True):
            along = (end - start) / abs(end - start)
            seen = [(door - start) / along for door in doors]
            gaps = sorted(sorted(each.real) for each in seen if abs(each.imag).max() < 1e-6)
            stops = [0, *(stop for gap in gaps for stop in gap), abs(end - start)]
            for pair in np.reshape(stops, (-1, 2)):
                space.add_line(*map(xy, start + along * (pair + rng.uniform(-miss, miss, 2))))
            for low, high in gaps:
                if swings and high - low < 1.1:
                    hinge, angle = start + along * low, np.angle(along, deg=True)
                    space.add_line(xy(hinge), xy(hinge + 1j * along * (high - low)))
                    space.add_arc(xy(hinge), (high - low) * per_metre, angle, angle + 90)
        if piece.name:
            space.add_text(piece.name).set_placement(xy(complex(*inside(piece))))
    return document


def wall_masses(pieces, wall):
    """The outlines of the solid between and round the rooms, cut through at every opening."""
    rooms = shapely.union_all([polygon(piece) for piece in pieces])
    spans = [shapely.LineString([o.start, o.end]) for piece in pieces for o in piece.openings]
    cuts = shapely.union_all(shapely.buffer(spans, wall + 0.01, cap_style="flat"))
    solid = rooms.buffer(wall, join_style="mitre").difference(rooms).difference(cuts)
    return shapely.get_rings(shapely.get_parts(solid.simplify(1e-6)))


def summary(pieces, digits=4):
    """What recognition found, in terms that no rigid move changes."""

    def opening(piece, each):
        middle = np.mean([each.start, each.end], 0)
        centre = polygon(piece).centroid.coords[0]
        lengths = math.dist(each.start, each.end), math.dist(middle, centre)
        return each.kind, *(round(length, digits) for length in lengths)

    return sorted(
        (p.name, p.type, round(polygon(p).area, digits), sorted(opening(p, o) for o in p.openings))
        for p in pieces
    )


def saved(document, path, **options):
    """Saves a DXF document, and gives its path."""
    document.saveas(path, **options)
    return path


def inside(piece):
    """A point inside a piece."""
    return shapely.point_on_surface(polygon(piece)).coords[0]


def misfit(pieces, truth):
    """The worst corner's distance from the truth, after the best rigid fit. Names pair rooms."""
    by_name = {piece.name: piece for piece in pieces}
    assert by_name.keys() == {piece.name for piece in truth}
    found = as_complex([corner for piece in truth for corner in by_name[piece.name].outline])
    wanted = as_complex([corner for piece in truth for corner in piece.outline])
    turn, shift = fit_rigid(found, wanted)
    return abs(found * turn + shift - wanted).max()


def codes(holder):
    """The codes of the notes of a survey or an arrangement."""
    return {note.code for note in holder.notes}
