"""Sheets as layouts. Each has a viewport on the walls and dimensions in the model space.

Names and fittings are drawn on the paper, since the user's own may be turned any way, or may share
their layer with outlines.
"""

import math
import re
from collections.abc import Collection, Sequence

from ezdxf.document import Drawing
from ezdxf.layouts import Layout
from ezdxf.lldxf.const import VSF_LOCK_ZOOM
from ezdxf.lldxf.validator import is_valid_layer_name

from pf_cad.overlay.items import PLAN_LAYERS, VIEWPORT_LAYER
from pf_cad.sheets.compose import Sheet
from pf_cad_plugins.formats.dxf.entities import layer_of
from pf_cad_plugins.formats.dxf.new_entities import (
    add_layer,
    draw_overlay,
    is_overlay,
    mark_as_overlay,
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
        if own and not kept_layers and is_own(layout):
            if len(document.layouts) == 2:  # a drawing must keep one
                document.layouts.new("Layout1")
            document.layouts.delete(layout.name)
            continue
        for entity in own:
            layout.delete_entity(entity)


def add_sheets(document: Drawing, sheets: Sequence[Sheet], unit: float) -> None:
    """Add a layout for each sheet, once the model space has its overlay."""
    for name in sorted({*map(layer_of, document.modelspace())}):  # only a listed one freezes
        if is_valid_layer_name(name) and name not in document.layers:
            document.layers.add(name)
    layers = [layer.dxf.name for layer in document.layers]
    add_layer(document, VIEWPORT_LAYER)
    document.layers.get(VIEWPORT_LAYER).dxf.plot = 0
    for sheet in sheets:
        name = PREFIX + re.sub(r'[<>/\\":;?*|=`,^%]+', "-", sheet.title)[:60]
        while name in document.layouts:
            name += "_"
        layout = document.layouts.new(name)
        layout.page_setup(sheet.paper.size, margins=(0, 0, 0, 0), units="mm", name=sheet.paper.name)
        left, bottom, right, top = sheet.plan_bounds
        middle, metres = complex(left + right, bottom + top) / 2, sheet.paper.metres
        centre = (
            middle * metres - complex(sheet.pose.x, sheet.pose.y)
        ) / unit  # turned, as DXF has it
        viewport = layout.add_viewport(
            (middle.real, middle.imag),
            (right - left, top - bottom),
            (centre.real, centre.imag),
            (top - bottom) * metres / unit,
        )
        viewport.dxf.view_twist_angle = math.degrees(sheet.pose.angle) % 360
        viewport.dxf.flags |= VSF_LOCK_ZOOM
        viewport.frozen_layers = sorted(
            each for each in layers if each not in (*PLAN_LAYERS, VIEWPORT_LAYER)
        )
        mark_as_overlay(viewport, VIEWPORT_LAYER)
        own = [sheet.on_paper(item) for item in sheet.plan if item.layer not in PLAN_LAYERS]
        draw_overlay(layout, [*own, *sheet.margin], 1.0)
