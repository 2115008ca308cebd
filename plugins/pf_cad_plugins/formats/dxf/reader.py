"""A DXF file's model space as strokes and labels."""

from collections.abc import Iterator
from pathlib import Path

from ezdxf.document import Drawing as Document

from pf_cad.account import Ledger
from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, describe, naming
from pf_cad.hints import hint_layer
from pf_cad.limits import MOST_ENTITIES
from pf_cad.model import Note
from pf_cad_plugins.formats.dxf.annotative import moves_whole
from pf_cad_plugins.formats.dxf.document import UNITS, open_document
from pf_cad_plugins.formats.dxf.entities import can_move, layer_of, name_of
from pf_cad_plugins.formats.dxf.overlay import erase, is_overlay
from pf_cad_plugins.formats.dxf.records import memo_on, read_owner, read_record
from pf_cad_plugins.formats.dxf.sheets import dimensions, viewports
from pf_cad_plugins.formats.dxf.tracing import Context, Tracer


def read_drawing(path: Path) -> Drawing:
    document, notes = open_document(path)
    space, tracer, ledger = document.modelspace(), Tracer(document), Ledger("entities")
    overlay = [each for each in space if is_overlay(each) and not hint_layer(layer_of(each))]
    overlay_layers = frozenset(layer_of(each).upper() for each in overlay)
    erase(document, overlay)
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
            reason = "have no place that pfcad can read, and stay"
            ledger.question([name_of(entity)], reason, code="unseen")
    for handle, file in tracer.attached.items():
        cause = f"the XREF {handle} shows {file}, which is not read"
        notes.append(Note("xref", f"{cause}; bind it, or give that file in its place", True))
    marked = [entity for entity in space if entity.xdata]
    with naming(path):
        memos = tuple((entity.dxf.handle, memo) for entity in marked if (memo := memo_on(entity)))
    units, size = UNITS.get(document.units, (None, None))
    return Drawing(
        tuple(tracer.strokes),
        tuple(tracer.labels),
        units=units,
        unit_size=size,
        records=tuple(record for entity in marked if (record := read_record(entity, path))),
        owners=tuple((each.dxf.handle, owner) for each in marked if (owner := read_owner(each))),
        memos=memos,
        overlay_layers=overlay_layers,
        # An XREF's insertion point says nothing of where its content lies.
        immovable=frozenset([*(e.dxf.handle for e in space if not can_move(e)), *tracer.attached]),
        awkward=frozenset(entity.dxf.handle for entity in space if not moves_whole(entity)),
        bonds=tuple(_bonds(document)),
        extras=tuple(
            f"layout {layout.name}"
            for layout in document.layouts
            if not layout.is_modelspace and any(e.dxftype() != "VIEWPORT" for e in layout)
        ),
        depictions=tuple(tracer.depictions),
        dimensions=tuple(dimensions(document)),
        viewports=tuple(viewports(document)),
        notes=tuple(notes),
        account=ledger.entries(),
    )


def _bonds(document: Document) -> Iterator[tuple[str, ...]]:
    for _, group in document.groups:
        yield tuple(group.handles())
    for leader in document.modelspace().query("LEADER"):
        yield leader.dxf.handle, leader.dxf.annotation_handle
