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


def scatter(pieces, seed=0, origin=(0, 0)):
    rng, loose = random.Random(seed), []
    for number, piece in enumerate(pieces):
        centre = polygon(piece).centroid
        place = Pose(origin[0] + 20 * number, origin[1], rng.uniform(0, math.tau))
        loose.append(piece.moved(Pose(-centre.x, -centre.y).then(place)))
    return tuple(loose)


def without_doors(piece):
    return replace(piece, openings=())


def drawing(pieces, per_metre=1.0, units=6, version="R2010", layers=None):
    document = ezdxf.new(version, units=units)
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


def saved(document, path, **options):
    document.saveas(path, **options)
    return path


def inside(piece):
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
    return {note.code for note in holder.notes}
