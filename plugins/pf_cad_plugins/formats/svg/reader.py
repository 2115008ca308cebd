"""An SVG file as strokes and labels."""

import re
from pathlib import Path

from pf_cad.drawing import Drawing
from pf_cad.errors import InputError, describe, naming
from pf_cad.memos import read_memo
from pf_cad_plugins.formats.svg.document import open_document, paper_unit, pixels
from pf_cad_plugins.formats.svg.overlay import overlay_in
from pf_cad_plugins.formats.svg.records import MEMO, OWNER, RECORD, SCALE, read_record
from pf_cad_plugins.formats.svg.tracing import Tracer


def read_drawing(path: Path, scale: str | float | None) -> Drawing:
    root = open_document(path)
    tracer = Tracer(root)
    try:
        unit = paper_unit(root)
        tracer.run()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:  # svgelements has no one error for geometry that makes no sense
        name = f"element {tracer.names[tracer.current]} on line {tracer.current.sourceline}"
        raise InputError(
            f"{path}: {name} cannot be read ({describe(error)}); redraw or delete it"
        ) from error
    named = tracer.names.items()
    with naming(path):
        memos = tuple((name, read_memo(each.get(MEMO))) for each, name in named if each.get(MEMO))
    return Drawing(
        tuple(tracer.strokes),
        tuple(tracer.labels),
        paper_unit=unit,
        on_paper=root.get("width", "").strip().lower().endswith(("mm", "cm", "in", "pt", "pc")),
        scale=unit * _ratio(str(scale), path) if scale else pixels(root.get(SCALE)) or None,
        y_down=True,
        records=tuple(read_record(each, name, path) for each, name in named if each.get(RECORD)),
        memos=memos,
        overlay_layers=frozenset(each.getparent().get("class") for each in overlay_in(root, ())),
        owners=tuple((name, each.get(OWNER)) for each, name in named if each.get(OWNER)),
    )


def _ratio(scale: str, path: Path) -> float:
    found = re.fullmatch(r"\s*(?:1\s*[:/]\s*)?([1-9]\d*(?:\.\d+)?)\s*", scale)
    if not found:
        raise InputError(f"{path}: --scale {scale} is no scale; write it as 1:100")
    return float(found[1])
