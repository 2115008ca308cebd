"""Copying the model space of one drawing into another, for jobs of several files."""

from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any
from zlib import crc32

from ezdxf import xref
from ezdxf.document import Drawing
from ezdxf.entities import Dimension, DXFGraphic, Insert
from ezdxf.lldxf.validator import is_valid_layer_name
from ezdxf.math import Matrix44

from pf_cad.errors import OutputError, describe
from pf_cad_plugins.formats.dxf.entities import can_move, is_hidden, name_of
from pf_cad_plugins.formats.dxf.moving import Mover

HANDLE_TARGETS = {"material_handle": "MATERIAL", "visualstyle_handle": "VISUALSTYLE"}
HANDLE_CODE = 5  # the group code of a handle


def rescale(document: Drawing, factor: float, path: Path) -> None:
    """Scale a model space to other units. Dimensions go on showing their old numbers."""
    mover = Mover(document)
    for entity in document.modelspace():
        if not can_move(entity):
            name = name_of(entity)
            raise OutputError(
                f"{path}: {name} cannot be converted to other units; explode or delete it"
            )
        mover.move(entity, Matrix44.scale(factor))
        if isinstance(entity, Dimension):
            _override_scale(entity, factor)


def _override_scale(dimension: Dimension, factor: float) -> None:
    """Write into the dimension itself what decides its number and size, whatever its style."""
    style = dimension.override()
    style["dimlfac"] = style.get("dimlfac", 1) / factor
    style["dimscale"] = (style.get("dimscale", 1) or 1) * factor
    style.commit()


def merge(document: Drawing, into: Drawing, path: Path) -> None:
    """Copy a document's model space and groups into another. Raises OutputError if any is lost.

    Layers of one name become one layer, but blocks of one name stay two blocks.
    """
    _rename_clashing_blocks(document, into)
    _drop_stale_handles(document)
    for linetype in (*document.linetypes, *into.linetypes):
        # From an R12 file, ezdxf keeps the handle among the dashes, and would write it twice.
        linetype.pattern_tags.tags.remove_tags((HANDLE_CODE,))
    for entity in document.modelspace():
        if isinstance(entity, Dimension):
            _override_scale(entity, 1)  # its style gives way to any of the same name
            if entity.get_geometry_block() is None:  # ezdxf copies none without a picture
                entity.dxf.geometry = document.blocks.new_anonymous_block("D").name
                entity.dxf.text_midpoint = entity.dxf.get("text_midpoint", entity.dxf.defpoint)
    stand_ins = {name: f"PFCAD-{crc32(name.encode()):x}" for name in _illegal_layers(document)}
    _rename_layers(document, stand_ins)
    before = len(into.modelspace())
    cure = "arrange it alone, or purge and audit it in your CAD program"
    try:
        xref.load_modelspace(document, into, conflict_policy=xref.ConflictPolicy.KEEP)
    except Exception as error:  # ezdxf raises errors of many kinds on untidy drawings
        raise OutputError(f"{path}: cannot be merged ({describe(error)}); {cure}") from error
    _rename_layers(into, {stand_in: name for name, stand_in in stand_ins.items()})
    copies = dict(zip(document.modelspace(), list(into.modelspace())[before:], strict=False))
    if lost := len(document.modelspace()) + before - len(into.modelspace()):
        raise OutputError(f"{path}: {lost} of its entities cannot be copied; {cure}")
    for name, group in document.groups:
        if members := [copies[entity] for entity in group if entity in copies]:
            free = None if group.dxf.unnamed else _free_name(name, into.groups)
            into.groups.new(free).set_data(members)


def _free_name(name: str, *tables: Any) -> str:
    """The first of `name`, `name-2`, `name-3` and so on that none of the tables has."""
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in names if not any(each in table for table in tables))


def keep_visibility(documents: Sequence[Drawing]) -> None:
    """Prepare documents for merging, so that no layer hides or shows another file's entities.

    A layer on which any file shows something is shown. What other files hide on it moves to a
    hidden layer of its own.
    """
    hidden = [
        {layer.dxf.name.lower(): layer for layer in each.layers if is_hidden(layer)}
        for each in documents
    ]
    if not any(hidden):
        return
    used = [[e for e in each.entitydb.values() if isinstance(e, DXFGraphic)] for each in documents]
    names = [{entity.dxf.layer.lower() for entity in entities} for entities in used]
    shown, concealed = set[str](), set[str]()  # layers on which any file shows, or hides, something
    for in_use, off in zip(names, hidden, strict=True):
        shown |= in_use - off.keys()
        concealed |= in_use & off.keys()
    for document, entities, in_use, off in zip(documents, used, names, hidden, strict=True):
        for name in sorted(shown & off.keys() & in_use):
            copy = document.layers.duplicate_entry(name, f"{off[name].dxf.name}-HIDDEN")
            for entity in entities:
                if entity.dxf.layer.lower() == name:
                    entity.dxf.layer = copy.dxf.name
        for name in shown & off.keys():
            off[name].on()
            off[name].thaw()
    # A layer that the first file has and does not use takes its state from a file that does.
    for name in concealed - shown:
        if name in documents[0].layers:
            documents[0].layers.get(name).off()


def _drop_stale_handles(document: Drawing) -> None:
    """Discard the handles that converters leave pointing at nothing, or at the wrong object."""
    for entity in document.entitydb.values():
        for name, kind in HANDLE_TARGETS.items():
            if entity.dxf.hasattr(name):
                target = document.entitydb.get(entity.dxf.get(name))
                if target is None or target.dxftype() != kind:
                    entity.dxf.discard(name)


def _illegal_layers(document: Drawing) -> set[str]:
    """The layer names, such as "Doors/Windows", that ezdxf reads but will not copy."""
    names = {
        entity.dxf.layer for entity in document.entitydb.values() if isinstance(entity, DXFGraphic)
    }
    return {name for name in names if not is_valid_layer_name(name)}


def _rename_layers(document: Drawing, names: dict[str, str]) -> None:
    if not names:
        return
    for entity in document.entitydb.values():
        if isinstance(entity, DXFGraphic) and entity.dxf.layer in names:
            entity.dxf.unprotected_set("layer", names[entity.dxf.layer])
    for old, new in names.items():
        if old in document.layers:
            layer = document.layers.get(old)
            document.layers.discard(old)
            layer.dxf.unprotected_set("name", new)
            if new not in document.layers:
                document.layers.entries[document.layers.key(new)] = layer


def _rename_clashing_blocks(document: Drawing, into: Drawing) -> None:
    inserts = [entity for entity in document.entitydb.values() if isinstance(entity, Insert)]
    for name in sorted({insert.dxf.name for insert in inserts}):
        if name in into.blocks and name in document.blocks and name[0] not in "*_":
            new = _free_name(name, into.blocks, document.blocks)
            document.blocks.rename_block(name, new)
            for insert in inserts:
                if insert.dxf.name.lower() == name.lower():
                    insert.dxf.name = new
