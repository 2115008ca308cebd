"""A DXF file's model space as strokes and labels."""

from pathlib import Path

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, describe
from pf_cad.hints import hint_layer
from pf_cad.limits import MOST_ENTITIES
from pf_cad.model import Note
from pf_cad_plugins.dxf.document import UNIT_CODES, open_document
from pf_cad_plugins.dxf.dwg import conversion_note, is_dwg
from pf_cad_plugins.dxf.entities import can_move, layer_of, name_of
from pf_cad_plugins.dxf.overlay import erase, is_overlay
from pf_cad_plugins.dxf.records import read_owner, read_record
from pf_cad_plugins.dxf.sheets import dimensions, viewports
from pf_cad_plugins.dxf.tracing import Context, Tracer


def read_drawing(path: Path) -> Drawing:
    document = open_document(path)
    space, tracer, unseen = document.modelspace(), Tracer(document), []
    erase(document, (each for each in space if is_overlay(each) and not hint_layer(layer_of(each))))
    if len(space) > MOST_ENTITIES:
        raise InputError(f"{path}: has over {MOST_ENTITIES} entities; delete what is not the plan")
    for entity in space:
        before = len(tracer.strokes) + len(tracer.labels)
        try:
            tracer.trace(entity, Context(entity.dxf.handle, layer_of(entity)))
        except InputError as error:
            raise InputError(f"{path}: {name_of(entity)} {error}") from error
        except Exception as error:  # ezdxf has no one error for geometry that makes no sense
            cause = f"has geometry that cannot be read ({describe(error)})"
            raise InputError(f"{path}: {name_of(entity)} {cause}; redraw or delete it") from error
        if before == len(tracer.strokes) + len(tracer.labels):
            unseen.append(name_of(entity))
    notes = [
        Note("unseen", f"{name} has no place that pfcad can read, and stays", True)
        for name in unseen
    ]
    return Drawing(
        tuple(tracer.strokes),
        tuple(tracer.labels),
        units=UNIT_CODES.get(document.units),
        records=tuple(record for entity in space if (record := read_record(entity, path))),
        owners=tuple(
            (entity.dxf.handle, owner) for entity in space if (owner := read_owner(entity))
        ),
        immovable=frozenset(entity.dxf.handle for entity in space if not can_move(entity)),
        extras=tuple(
            f"layout {layout.name}"
            for layout in document.layouts
            if not layout.is_modelspace and any(e.dxftype() != "VIEWPORT" for e in layout)
        ),
        dimensions=tuple(dimensions(document)),
        viewports=tuple(viewports(document)),
        notes=(conversion_note(), *notes) if is_dwg(path) else tuple(notes),
    )
