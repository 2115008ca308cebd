"""Copying the model space of one drawing into another, for jobs of several files."""

from pathlib import Path

from ezdxf import xref
from ezdxf.document import Drawing
from ezdxf.entities import Dimension, Insert
from ezdxf.math import Matrix44

from pf_cad.errors import OutputError, describe
from pf_cad_plugins.dxf.entities import can_move, name_of
from pf_cad_plugins.dxf.moving import Mover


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
    for entity in document.modelspace():
        if isinstance(entity, Dimension):
            _fix_scale(entity, 1)  # its style gives way to any of the same name
    before = len(into.modelspace())
    cure = "arrange it alone, or purge and audit it in your CAD program"
    try:
        xref.load_modelspace(document, into, conflict_policy=xref.ConflictPolicy.KEEP)
    except Exception as error:  # ezdxf raises errors of many kinds on untidy drawings
        raise OutputError(f"{path}: cannot be merged ({describe(error)}); {cure}") from error
    if lost := len(document.modelspace()) + before - len(into.modelspace()):
        raise OutputError(f"{path}: {lost} of its entities cannot be copied; {cure}")


def _rename_clashing_blocks(document: Drawing, into: Drawing) -> None:
    inserts = [entity for entity in document.entitydb.values() if isinstance(entity, Insert)]
    for name in sorted({insert.dxf.name for insert in inserts}):
        if name in into.blocks and name in document.blocks and name[0] not in "*_":
            number = 2
            while (new := f"{name}-{number}") in into.blocks or new in document.blocks:
                number += 1
            document.blocks.rename_block(name, new)
            for insert in inserts:
                if insert.dxf.name.lower() == name.lower():
                    insert.dxf.name = new
