"""Sheets as layouts. Each has a viewport on the walls and dimensions in the model space.

Names and fittings are drawn on the paper, since the user's own may be turned any way, or may share
their layer with outlines.
"""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
import shapely
from ezdxf.document import Drawing
from ezdxf.layouts import Layout, Paperspace
from ezdxf.lldxf.const import VSF_LOCK_ZOOM
from ezdxf.lldxf.validator import is_valid_layer_name

from pf_cad.building.measures import Measures
from pf_cad.errors import one_line
from pf_cad.geometry import as_point
from pf_cad.overlay.items import PLAN_LAYERS, VIEWPORT_LAYER, Dimension
from pf_cad.overlay.lettering import shapes_of
from pf_cad.sheets.compose import Sheet
from pf_cad_plugins.formats.dxf.dimensions import add_style
from pf_cad_plugins.formats.dxf.entities import layer_of
from pf_cad_plugins.formats.dxf.new_entities import (
    add_layer,
    draw_overlay,
    erase,
    is_overlay,
    mark_as_overlay,
    text_style,
)

PREFIX = "PFCAD "


def is_own(layout: Layout) -> bool:
    """Whether a layout holds one of pfcad's sheets, and nothing of the user's."""
    entities = [e for e in layout if not (e.dxftype() == "VIEWPORT" and e.dxf.id == 1)]
    return bool(entities) and all(map(is_overlay, entities))


def erase_sheets(document: Drawing, kept_layers: Collection[str]) -> None:
    """Delete what pfcad drew on layouts, but for these layers, and any that is then empty."""
    for layout in [each for each in document.layouts if not each.is_modelspace]:
        own = [e for e in layout if is_overlay(e) and layer_of(e).upper() not in kept_layers]
        is_spent = not kept_layers and is_own(layout)
        if own:
            erase(document, own)
        if is_spent:
            if len(document.layouts) == 2:  # a drawing must keep one
                document.layouts.new("Layout1")
            document.layouts.delete(layout.name)


def add_sheets(document: Drawing, sheets: Sequence[Sheet], unit: float, measures: Measures) -> None:
    """Add a layout for each sheet, once the model space has its overlay.

    A storey that lies over another in the model space, or too near it, is drawn wholly on paper.
    """
    drawn = [
        shapely.multipoints(shapely.get_coordinates(shapes_of(each.plan))).convex_hull
        for each in sheets
    ]
    for number, sheet in enumerate(sheets):
        name = PREFIX + re.sub(r'[<>/\\":;?*|=`,^%]+', "-", one_line(sheet.title))[:60]
        while name in document.layouts:
            name += "_"
        layout = document.layouts.new(name)
        layout.page_setup(sheet.paper.size, margins=(0, 0, 0, 0), units="mm", name=sheet.paper.name)
        items = [*map(sheet.on_paper, sheet.plan), *sheet.margin]
        window = shapely.box(*shapely.total_bounds(shapes_of(items[: len(sheet.plan)]))).buffer(
            1, join_style="mitre"
        )
        back, metres = sheet.pose.inverse(), sheet.paper.metres
        shown = shapely.Polygon(
            [back.apply((x * metres, y * metres)) for x, y in window.exterior.coords]
        )
        style = ""
        if shapely.intersects(shown, np.delete(np.array(drawn), number)).any():
            height = next(each.height for each in items if isinstance(each, Dimension))
            style = add_style(
                document, height * metres, metres, measures, text_style(document), "PAPER"
            )
        else:
            _add_viewport(layout, sheet, window.bounds, unit)
            items = [item for item in items if item.layer not in PLAN_LAYERS]
        draw_overlay(layout, items, 1.0, style)


def _add_viewport(layout: Paperspace, sheet: Sheet, bounds: tuple[float, ...], unit: float) -> None:
    """Add a viewport with these bounds on the paper, in which the user's layers are frozen."""
    document, (left, bottom, right, top) = layout.doc, bounds
    for name in sorted({*map(layer_of, document.modelspace())}):  # only a listed one freezes
        if is_valid_layer_name(name) and name not in document.layers:
            document.layers.add(name)
    add_layer(document, VIEWPORT_LAYER)
    document.layers.get(VIEWPORT_LAYER).dxf.plot = 0
    middle, metres = complex(left + right, bottom + top) / 2, sheet.paper.metres
    centre = (middle * metres - complex(sheet.pose.x, sheet.pose.y)) / unit  # in the twisted view
    viewport = layout.add_viewport(
        as_point(middle),
        (right - left, top - bottom),
        as_point(centre),
        (top - bottom) * metres / unit,
    )
    viewport.dxf.view_twist_angle = math.degrees(sheet.pose.angle) % 360
    viewport.dxf.flags |= VSF_LOCK_ZOOM
    layers = (layer.dxf.name for layer in document.layers)
    viewport.frozen_layers = [each for each in layers if each not in (*PLAN_LAYERS, VIEWPORT_LAYER)]
    mark_as_overlay(viewport, VIEWPORT_LAYER)
