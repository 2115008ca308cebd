"""DIMENSION entities, which a CAD program measures and redraws as it does the user's own."""

import math
from typing import Any

from ezdxf.document import Drawing
from ezdxf.entities import DimStyleOverride, DXFGraphic
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Layout

from pf_cad.building.measures import Measures
from pf_cad.model import METRES_PER_UNIT
from pf_cad.overlay.items import OVERSHOOT, TEXT_GAP, TICK, Dimension

HAS_OWN_BLOCK, TEXT_IS_PLACED = 32, 128  # the bits of `dimtype`
DECIMAL, ARCHITECTURAL = 2, 4  # values of `dimlunit`
FREE_TEXT = 2  # of `dimtmove`
NOT_STACKED = 2  # of `dimfrac`
KEEP_ZEROS = 1  # of `dimzin`, so that 12'-0" keeps its inches


def add_style(
    document: Drawing,
    height: float,
    unit: float,
    measures: Measures,
    text_style: str,
    space: str = "MODEL",
) -> str:
    """Add a dimension style with letters so many metres high, and return its name."""
    size, shown = height / unit, "in" if measures.is_imperial else "mm"
    name = f"PFCAD-{space}-{shown.upper()}-{height * 1000:.0f}"
    style = (
        document.dimstyles.get(name) if name in document.dimstyles else document.dimstyles.add(name)
    )
    style.update_dxf_attribs(
        {
            **{
                "dimtxt": size,
                "dimtsz": TICK * size,
                "dimasz": TICK * size,
                "dimgap": TEXT_GAP * size,
            },
            **{"dimexe": OVERSHOOT * size, "dimexo": OVERSHOOT * size, "dimdle": 0, "dimscale": 1},
            **{
                "dimtad": 1,
                "dimtih": 0,
                "dimtoh": 0,
                "dimtmove": FREE_TEXT,
                "dimtxsty": text_style,
            },
            "dimlfac": unit / METRES_PER_UNIT[shown],
            "dimlunit": ARCHITECTURAL if measures.is_imperial else DECIMAL,
            "dimdec": 3 if measures.is_imperial else 0,
            "dimfrac": NOT_STACKED,
            "dimzin": KEEP_ZEROS,
        }
    )
    return name


def add_dimension(space: Layout, item: Dimension, style: str) -> DXFGraphic:
    """Add a dimension that is in the space's own units, with the picture that sheets give it.

    Its text is not typed over, so a CAD program works it out afresh when the dimension is edited.
    """
    document, label, lines = space.doc, item.label, list(item.lines())
    block = document.blocks.new_anonymous_block("D")
    look = {"color": 0, "lineweight": -2}  # by block
    for line in lines:
        block.add_line(line.points[0], line.points[1], dxfattribs=look)
    font = {"style": document.dimstyles.get(style).dxf.dimtxsty}
    text = block.add_text(
        label.text, height=label.height, rotation=math.degrees(label.angle), dxfattribs=look | font
    )
    text.set_placement(label.position, align=TextEntityAlignment.MIDDLE_CENTER)
    entity: Any = space.new_entity(
        "DIMENSION",
        {
            "dimtype": HAS_OWN_BLOCK | TEXT_IS_PLACED,
            "dimstyle": style,
            "geometry": block.name,
            "defpoint": lines[0].points[1],
            "defpoint2": item.start,
            "defpoint3": item.end,
            "angle": math.degrees(label.angle),
            "text_midpoint": label.position,
            "text": "<>",
            "actual_measurement": math.dist(item.start, item.end),
        },
    )
    if not item.has_extensions:
        DimStyleOverride(entity, {"dimse1": 1, "dimse2": 1}).commit()
    return entity
