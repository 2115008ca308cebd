"""Opening and saving DXF documents."""

import io
import logging
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import ezdxf
from ezdxf.document import CONST_GUID, CREATED_BY_EZDXF, WRITTEN_BY_EZDXF, Drawing
from ezdxf.filemanagement import new, readfile
from ezdxf.lldxf.tagger import ascii_tags_loader, binary_tags_loader
from ezdxf.lldxf.tagwriter import BinaryTagWriter, TagWriter
from ezdxf.lldxf.types import cast_tag_value

from pf_cad.errors import InputError, one_line
from pf_cad.files import BLANK_SEAL, read_bytes
from pf_cad_plugins.dxf.dwg import as_dxf

UNIT_CODES = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m"}
BINARY_SIGNATURE = b"AutoCAD Binary DXF"
UNSTATED = {
    "$INSUNITS": 0,
    "$TDCREATE": 2451545.0,  # the year 2000, as a Julian day
    "$TDUPDATE": 2451545.0,
    "$FINGERPRINTGUID": CONST_GUID,
    "$VERSIONGUID": CONST_GUID,
}

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # its remarks are not for our users


def open_document(path: Path) -> Drawing:
    """Damaged files are refused, not recovered: recovery drops entities without saying so."""
    if not read_bytes(path, 64).strip():
        raise InputError(f"{path}: is empty; save the drawing again")
    with as_dxf(path) as plain:
        return _loaded(plain, path)


def _loaded(plain: Path, path: Path) -> Drawing:
    try:
        document = readfile(plain)
    except OSError as error:
        raise InputError(
            f"{path}: is not a DXF file; save it as DXF from your CAD program"
        ) from error
    except Exception as error:  # on damaged input, ezdxf raises errors of many kinds
        detail = one_line(str(error))[:80] or "it ends too soon"
        raise InputError(
            f"{path}: is cut off or damaged ({detail}); save or copy it again"
        ) from error
    # On loading, ezdxf stamps some variables anew, and makes up units where there is no header.
    stated = _stated_header(plain)
    for name, default in UNSTATED.items():
        document.header[name] = stated.get(name, default)
    return document


def _stated_header(path: Path) -> dict[str, Any]:
    with path.open(encoding="latin-1") as text:
        tags = binary_tags_loader(path.read_bytes()) if is_binary(path) else ascii_tags_loader(text)
        header = list(takewhile(lambda tag: tag.value != "ENDSEC", tags))
    return {
        name.value: cast_tag_value(tag.code, tag.value)
        for name, tag in pairwise(header)
        if name.value in UNSTATED
    }


def is_binary(path: Path) -> bool:
    return read_bytes(path, len(BINARY_SIGNATURE)) == BINARY_SIGNATURE


def new_document(version: str, units: str) -> Drawing:
    document = new(version, units=next(code for code, name in UNIT_CODES.items() if name == units))
    document.ezdxf_metadata()[CREATED_BY_EZDXF] = ezdxf.__version__
    for name in UNSTATED.keys() - {"$INSUNITS"}:
        document.header[name] = UNSTATED[name]
    return document


def to_bytes(document: Drawing, binary: bool) -> bytes:
    """`Drawing.write`, less the clock and random ids, so that equal results are equal files."""
    kept = {name: document.header[name] for name in UNSTATED}
    document.ezdxf_metadata()["PFCAD_SEAL"] = BLANK_SEAL
    document.header["$HANDLING"] = 1
    document.commit_pending_changes()
    document.update_all()
    document.ezdxf_metadata()[WRITTEN_BY_EZDXF] = ezdxf.__version__
    document.classes.classes = type(document.classes.classes)(
        sorted(document.classes.classes.items())
    )
    for name, value in kept.items():
        document.header[name] = value
    if binary:
        data = io.BytesIO()
        writer = BinaryTagWriter(data, document.dxfversion, encoding=document.output_encoding)
        writer.write_signature()
        document.export_sections(writer)
        return data.getvalue()
    text = io.StringIO()
    document.export_sections(TagWriter(text, document.dxfversion))
    return document.encode(text.getvalue())
