"""Finished plans and the sheets that they stand on, as DXF documents."""

from itertools import pairwise

import ezdxf
import numpy as np

from flats import flat, inside, wall_masses
from pf_cad.geometry import as_complex, polygon

WALL = 0.2


def finished(document=None, shift=0j, per_metre=1.0, layers=None, stamps=None, pieces=None):
    """A document with a flat in double walls, with swings and names. `stamps` scales its areas."""
    document, pieces = document or ezdxf.new(units=6), pieces or flat(WALL)
    space, layers = document.modelspace(), layers or {}

    def xy(point):
        point = (point + shift) * per_metre
        return point.real, point.imag

    def on(role):
        return {"layer": layers.get(role, "0")}

    for ring in wall_masses(pieces, WALL):
        space.add_lwpolyline(
            map(xy, as_complex(ring.coords[:-1])), close=True, dxfattribs=on("wall")
        )
    for piece in pieces:
        at = complex(*inside(piece))
        space.add_text(piece.name, height=0.2 * per_metre, dxfattribs=on("text")).set_placement(
            xy(at)
        )
        if stamps:
            area = f"{polygon(piece).area * stamps:.2f} m2"
            space.add_text(area, height=0.15 * per_metre, dxfattribs=on("text")).set_placement(
                xy(at - 0.3j)
            )
        for opening in piece.openings:
            start, end = as_complex([opening.start, opening.end])
            if opening.kind == "window":
                outwards = WALL if start.real > 5 else -WALL
                for share in (0, 0.5, 1):
                    space.add_line(
                        xy(start + share * outwards), xy(end + share * outwards), on("window")
                    )
            elif abs(end - start) < 1.1 and (piece.name != "Hall" or start.imag < WALL):
                leaf = (end - start) * (1j if piece.name == "Hall" else -1j)
                first = np.angle(end - start if piece.name == "Hall" else leaf, deg=True)
                space.add_line(xy(start), xy(start + leaf), on("door"))
                space.add_arc(
                    xy(start), abs(leaf) * per_metre, first, first + 90, dxfattribs=on("door")
                )
    return document


def box(document, left, bottom, right, top, layer="0"):
    """Adds a rectangle."""
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})


def add_elevation(document, x):
    """Adds the front of a house with two storeys, and its title."""
    space = document.modelspace()
    box(document, x, 0, x + 10, 5.6)
    space.add_line((x - 2, 0), (x + 12, 0))
    space.add_lwpolyline([(x - 0.5, 5.6), (x + 5, 8.5), (x + 10.5, 5.6)], close=True)
    for left in (1, 4.2, 7.4):
        for sill in (0.9, 3.6):
            box(document, x + left, sill, x + left + 1.5, sill + 1.3)
            for pane in (0.06, 0.78):
                box(document, x + left + pane, sill + 0.06, x + left + pane + 0.66, sill + 1.24)
    space.add_text("South elevation", height=0.4).set_placement((x + 3, -1.5))


def add_dimensions(document, per_metre, factor):
    """Adds a chain of dimensions under the flat, which show its length times `factor`."""
    stops = np.array([0, 4, 6, 9.5]) * per_metre
    for start, end in [*pairwise(stops), stops[[0, -1]]]:
        style = {"dimlfac": factor, "dimtxt": 0.2 * per_metre, "dimasz": 0.1 * per_metre}
        place = (0, -1.5 * per_metre), (start, -per_metre), (end, -per_metre)
        document.modelspace().add_linear_dim(*place, override=style).render()
