"""Opening and saving DXF documents."""

import io
import logging
import math
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import ezdxf
from ezdxf.document import CONST_GUID, CREATED_BY_EZDXF, WRITTEN_BY_EZDXF, Drawing
from ezdxf.filemanagement import new, read, readfile
from ezdxf.lldxf.tagger import ascii_tags_loader, binary_tags_loader
from ezdxf.lldxf.tagwriter import BinaryTagWriter, TagWriter
from ezdxf.lldxf.types import cast_tag_value

from pf_cad.errors import InputError, one_line
from pf_cad.files import BLANK_SEAL, decoded, read_bytes
from pf_cad.model import Note
from pf_cad_plugins.formats.dxf.dwg import as_dxf

US_FOOT = 1200 / 3937  # metres
# By $INSUNITS: each unit's name, and its size in metres.
UNITS = {
    **{1: ("in", 0.0254), 2: ("ft", 0.3048), 3: ("mi", 1609.344), 10: ("yd", 0.9144)},
    **{4: ("mm", 1e-3), 5: ("cm", 0.01), 14: ("dm", 0.1), 6: ("m", 1.0), 15: ("dam", 10.0)},
    **{16: ("hm", 100.0), 7: ("km", 1e3), 17: ("Gm", 1e9), 13: ("um", 1e-6), 12: ("nm", 1e-9)},
    **{8: ("uin", 2.54e-8), 9: ("mil", 2.54e-5), 11: ("angstrom", 1e-10)},
    **{18: ("au", 149_597_870_700.0), 19: ("ly", 9.4607304725808e15), 20: ("pc", 3.0856775815e16)},
    **{21: ("ft", US_FOOT), 22: ("in", US_FOOT / 12), 23: ("yd", 3 * US_FOOT)},
    24: ("mi", 5280 * US_FOOT),
}
BINARY_SIGNATURE = b"AutoCAD Binary DXF"
# Variables that ezdxf makes up, and the fixed values that they get if a file does not state them.
HEADER_DEFAULTS = {
    "$INSUNITS": 0,
    "$TDCREATE": 2451545.0,  # the year 2000, as a Julian day
    "$TDUPDATE": 2451545.0,
    "$FINGERPRINTGUID": CONST_GUID,
    "$VERSIONGUID": CONST_GUID,
}

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # its remarks are not for our users


def open_document(path: Path) -> tuple[Drawing, list[Note]]:
    """The document of a DXF or DWG file, and a note if it had to be converted.

    Damaged files are refused, not recovered: recovery drops entities without saying so.
    """
    if not read_bytes(path, 64).strip():
        raise InputError(f"{path}: is empty; save the drawing again")
    with as_dxf(path) as (plain, notes):
        return _load(plain, path), notes


def _load(plain: Path, path: Path) -> Drawing:
    """The document of the DXF file `plain`. Errors name `path`, which it may be a copy of."""
    try:
        # Notepad and PowerShell put a byte order mark first, at which ezdxf gives up.
        has_bom = read_bytes(plain, 3).startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
        text = decoded(read_bytes(plain)) if has_bom else None
        document = readfile(plain) if text is None else read(io.StringIO(text, newline=None))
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
    stated = _stated_header(plain, text)
    for name, default in HEADER_DEFAULTS.items():
        document.header[name] = stated.get(name, default)
    return document


def _stated_header(path: Path, content: str | None) -> dict[str, Any]:
    """The values that the file itself gives to the variables of HEADER_DEFAULTS."""
    with io.StringIO(content, newline=None) if content else path.open(encoding="latin-1") as text:
        tags = binary_tags_loader(path.read_bytes()) if is_binary(path) else ascii_tags_loader(text)
        header = list(takewhile(lambda tag: tag.value != "ENDSEC", tags))
    return {
        name.value: cast_tag_value(tag.code, tag.value)
        for name, tag in pairwise(header)
        if name.value in HEADER_DEFAULTS
    }


def is_binary(path: Path) -> bool:
    """Whether a file is binary DXF."""
    return read_bytes(path, len(BINARY_SIGNATURE)) == BINARY_SIGNATURE


def unit_code(metres: float) -> int:
    """The $INSUNITS of a unit of this size, or 0."""
    return next((code for code, (_, size) in UNITS.items() if math.isclose(size, metres)), 0)


def new_document(version: str, metres_per_unit: float) -> Drawing:
    """An empty document in these units, with no time stamp or random id."""
    document = new(version, units=unit_code(metres_per_unit))
    document.ezdxf_metadata()[CREATED_BY_EZDXF] = ezdxf.__version__
    for name in HEADER_DEFAULTS.keys() - {"$INSUNITS"}:
        document.header[name] = HEADER_DEFAULTS[name]
    return document


def to_bytes(document: Drawing, binary: bool) -> bytes:
    """The content of a document's file, with a blank seal.

    This is `Drawing.write` without the clock and random ids, so that equal results are equal files.
    """
    kept = {name: document.header[name] for name in HEADER_DEFAULTS}
    document.ezdxf_metadata()["PFCAD_SEAL"] = BLANK_SEAL
    document.header["$HANDLING"] = 1
    for _, group in document.groups:  # ezdxf loads their members in a random order
        group._data.sort(key=lambda entity: int(entity.dxf.handle, 16) if entity.is_alive else 0)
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
