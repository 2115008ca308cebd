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

POINTERS = {"material_handle": "MATERIAL", "visualstyle_handle": "VISUALSTYLE"}


def rescale(document: Drawing, factor: float, path: Path) -> None:
    """Convert to other units. Dimensions go on showing what they showed, in the old units."""
    mover = Mover(document)
    for entity in document.modelspace():
        if not can_move(entity):
            name = name_of(entity)
            raise OutputError(
                f"{path}: {name} cannot be converted to other units; explode or delete it"
            )
        mover.move(entity, Matrix44.scale(factor))
        if isinstance(entity, Dimension):
            _fix_scale(entity, factor)


def _fix_scale(dimension: Dimension, factor: float) -> None:
    """Write into the dimension itself what decides its number and size, whatever its style."""
    style = dimension.override()
    style["dimlfac"] = style.get("dimlfac", 1) / factor
    style["dimscale"] = (style.get("dimscale", 1) or 1) * factor
    style.commit()


def merge(document: Drawing, into: Drawing, path: Path) -> None:
    """Layers of one name become one. Blocks of one name stay two."""
    _rename_clashing_blocks(document, into)
    _drop_stale_handles(document)
    for linetype in (*document.linetypes, *into.linetypes):
        # From an R12 file, ezdxf keeps the handle among the dashes, and would write it twice.
        linetype.pattern_tags.tags.remove_tags((5,))
    for entity in document.modelspace():
        if isinstance(entity, Dimension):
            _fix_scale(entity, 1)  # its style gives way to any of the same name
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
    """Before a merge: let nothing be hidden, or shown, by another file's layer of the same name.

    A layer on which any file shows something is shown. What others hide on it gets its own.
    """
    hidden = [
        {layer.dxf.name.lower(): layer for layer in each.layers if is_hidden(layer)}
        for each in documents
    ]
    if not any(hidden):
        return
    used = [[e for e in each.entitydb.values() if isinstance(e, DXFGraphic)] for each in documents]
    names = [{entity.dxf.layer.lower() for entity in entities} for entities in used]
    shown = {name for own, off in zip(names, hidden, strict=True) for name in own - off.keys()}
    for document, entities, own, off in zip(documents, used, names, hidden, strict=True):
        for name in sorted(shown & off.keys() & own):
            copy = document.layers.duplicate_entry(name, f"{off[name].dxf.name}-HIDDEN")
            for entity in (e for e in entities if e.dxf.layer.lower() == name):
                entity.dxf.layer = copy.dxf.name
        for name in shown & off.keys():
            off[name].on()
            off[name].thaw()
    # A layer that the first file has and does not use takes its state from a file that does.
    for name in {name for own, off in zip(names, hidden, strict=True) for name in own & off.keys()}:
        if name not in shown and name in documents[0].layers:
            documents[0].layers.get(name).off()


def _drop_stale_handles(document: Drawing) -> None:
    """Converters leave handles that point at nothing, or at whatever has that number now."""
    for entity in document.entitydb.values():
        for name, kind in POINTERS.items():
            if entity.dxf.hasattr(name):
                target = document.entitydb.get(entity.dxf.get(name))
                if target is None or target.dxftype() != kind:
                    entity.dxf.discard(name)


def _illegal_layers(document: Drawing) -> set[str]:
    """Some programs write names such as "Doors/Windows", which ezdxf reads but will not copy."""
    names = {
        entity.dxf.layer for entity in document.entitydb.values() if isinstance(entity, DXFGraphic)
    }
    return {name for name in names if not is_valid_layer_name(name)}


def _rename_layers(document: Drawing, names: dict[str, str]) -> None:
    for entity in document.entitydb.values() if names else ():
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
