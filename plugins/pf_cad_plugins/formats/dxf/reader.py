"""Reading a DXF file's model space as a `Drawing`."""

import cmath
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ezdxf.document import Drawing as Document
from ezdxf.entities import Dimension

from pf_cad.account import Ledger
from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, describe, naming
from pf_cad.hints import hint_layer
from pf_cad.limits import MOST_ENTITIES
from pf_cad.model import Note
from pf_cad.strokes import Label, Stroke
from pf_cad_plugins.formats.dxf.document import UNITS, open_document
from pf_cad_plugins.formats.dxf.entities import can_move, layer_of, name_of
from pf_cad_plugins.formats.dxf.moving import can_move_contexts
from pf_cad_plugins.formats.dxf.new_entities import erase, is_overlay
from pf_cad_plugins.formats.dxf.records import read_memo_on, read_owner, read_record
from pf_cad_plugins.formats.dxf.tracing import Context, Tracer

DIMENSION_TYPE_BITS = 15  # the higher bits of `dimtype` are flags


def read_drawing(path: Path) -> Drawing:
    """The strokes and labels of a DXF or DWG file, with what an earlier run stored in it."""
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
        memos = tuple(
            (entity.dxf.handle, memo) for entity in marked if (memo := read_memo_on(entity))
        )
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
        awkward=frozenset(entity.dxf.handle for entity in space if not can_move_contexts(entity)),
        bonds=tuple(_bonds(document)),
        extras=tuple(
            f"layout {layout.name}"
            for layout in document.layouts
            if not layout.is_modelspace
            and any(e.dxftype() != "VIEWPORT" and not is_overlay(e) for e in layout)
        ),
        depictions=tuple(tracer.depictions),
        dimensions=tuple(_dimensions(document)),
        dimension_texts=tuple(_dimension_texts(document, tracer.depictions)),
        viewports=tuple(_viewports(document)),
        notes=tuple(notes),
        account=ledger.entries(),
    )


def _bonds(document: Document) -> Iterator[tuple[str, ...]]:
    """The handles of entities that belong together: each group, and each leader with its text."""
    for _, group in document.groups:
        yield tuple(group.handles())
    for leader in document.modelspace().query("LEADER"):
        yield leader.dxf.handle, leader.dxf.annotation_handle


def _dimensions(document: Document) -> Iterator[Stroke]:
    """The two measured points of each linear or aligned dimension."""
    for entity in document.modelspace().query("DIMENSION"):
        if entity.dxf.dimtype & DIMENSION_TYPE_BITS in (Dimension.LINEAR, Dimension.ALIGNED):
            ends = tuple(
                (point.x, point.y) for point in (entity.dxf.defpoint2, entity.dxf.defpoint3)
            )
            if all(math.isfinite(value) for end in ends for value in end):
                yield Stroke(entity.dxf.handle, ends)


def _dimension_texts(
    document: Document, depictions: Iterable[Stroke | Label]
) -> Iterator[tuple[float, str]]:
    """The length that each linear or aligned dimension spans, and the text that it shows.

    One that was saved without its picture shows that length times its scale factor.
    """
    shown = {each.entity: each.text for each in depictions if isinstance(each, Label)}
    for stroke in _dimensions(document):
        entity: Any = document.entitydb[stroke.entity]
        run = complex(*stroke.points[1]) - complex(*stroke.points[0])
        if entity.dxf.dimtype & DIMENSION_TYPE_BITS == Dimension.LINEAR:
            run = (run / cmath.exp(1j * math.radians(entity.dxf.angle))).real
        text = shown.get(stroke.entity) or entity.dxf.text
        if text in ("", "<>") and entity.dxf.dimstyle in document.dimstyles:
            text = f"{abs(run * entity.override().get('dimlfac', 1)):.2f}"
        yield abs(run), text


def _viewports(document: Document) -> Iterator[Stroke]:
    """Each viewport's window on the model, with the name of its layout as the layer."""
    for layout in document.layouts:
        if layout.is_modelspace:
            continue
        for entity in layout.query("VIEWPORT"):
            view = entity.dxf
            if (
                view.id == 1 or not view.height > 0 or is_overlay(entity)
            ):  # the first shows the paper itself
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
