"""The dimensions and viewports of a DXF file, for the core to see whether moving spoils them."""

import cmath
import math
from collections.abc import Iterator

from ezdxf.document import Drawing
from ezdxf.entities import Dimension

from pf_cad.strokes import Stroke


def dimensions(document: Drawing) -> Iterator[Stroke]:
    for entity in document.modelspace().query("DIMENSION"):
        if entity.dxf.dimtype & 15 in (Dimension.LINEAR, Dimension.ALIGNED):
            ends = tuple(
                (point.x, point.y) for point in (entity.dxf.defpoint2, entity.dxf.defpoint3)
            )
            if all(math.isfinite(value) for end in ends for value in end):
                yield Stroke(entity.dxf.handle, ends)


def viewports(document: Drawing) -> Iterator[Stroke]:
    """Each one's window on the model, with its layout's name for a layer."""
    for layout in document.layouts:
        for entity in () if layout.is_modelspace else layout.query("VIEWPORT"):
            view = entity.dxf
            if view.id == 1 or not view.height > 0:  # the first shows the paper itself
                continue
            half = complex(view.width / view.height, 1) * view.view_height / 2
            centre = complex(view.view_center_point[0], view.view_center_point[1])
            target = complex(view.view_target_point.x, view.view_target_point.y)
            turn = cmath.exp(-1j * math.radians(view.view_twist_angle))
            corners = (-half, half.conjugate(), half, -half.conjugate())
            window = [target + (centre + corner) * turn for corner in corners]
            if all(map(cmath.isfinite, window)):
                points = tuple((corner.real, corner.imag) for corner in window)
                yield Stroke(view.handle, points, layout.name, closed=True)
