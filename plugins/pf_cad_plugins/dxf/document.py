"""Opening and saving DXF documents."""

import io
import logging
from pathlib import Path

import ezdxf
from ezdxf.document import CONST_GUID, CREATED_BY_EZDXF, WRITTEN_BY_EZDXF, Drawing
from ezdxf.filemanagement import new, readfile
from ezdxf.lldxf.tagwriter import BinaryTagWriter, TagWriter

from pf_cad.errors import InputError, one_line
from pf_cad.files import BLANK_SEAL, read_bytes

UNIT_CODES = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m"}
BINARY_SIGNATURE = b"AutoCAD Binary DXF"

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # its remarks are not for our users


def open_document(path: Path) -> Drawing:
    """Damaged files are refused, not recovered: recovery drops entities without saying so."""
    head = read_bytes(path, 64)
    if not head.strip():
        raise InputError(f"{path}: is empty; save the drawing again")
    if head.startswith(b"AC10"):
        raise InputError(f"{path}: is a DWG file; save it as DXF from your CAD program")
    try:
        return readfile(path)
    except OSError as error:
        raise InputError(
            f"{path}: is not a DXF file; save it as DXF from your CAD program"
        ) from error
    except Exception as error:  # on damaged input, ezdxf raises errors of many kinds
        detail = one_line(str(error))[:80] or "it ends too soon"
        raise InputError(
            f"{path}: is cut off or damaged ({detail}); save or copy it again"
        ) from error


def is_binary(path: Path) -> bool:
    return read_bytes(path, len(BINARY_SIGNATURE)) == BINARY_SIGNATURE


def new_document(version: str, units: str) -> Drawing:
    document = new(version, units=next(code for code, name in UNIT_CODES.items() if name == units))
    document.ezdxf_metadata()[CREATED_BY_EZDXF] = ezdxf.__version__
    for name in ("$TDCREATE", "$TDUCREATE", "$TDUPDATE", "$TDUUPDATE"):
        document.header[name] = 2451545.0
    document.header["$FINGERPRINTGUID"] = document.header["$VERSIONGUID"] = CONST_GUID
    return document


def to_bytes(document: Drawing, binary: bool) -> bytes:
    """`Drawing.write`, less the clock and random ids, so that equal results are equal files."""
    kept = {name: document.header.get(name) for name in ("$TDUPDATE", "$VERSIONGUID")}
    document.ezdxf_metadata()["PFCAD_SEAL"] = BLANK_SEAL
    document.header["$HANDLING"] = 1
    document.commit_pending_changes()
    document.update_all()
    document.ezdxf_metadata()[WRITTEN_BY_EZDXF] = ezdxf.__version__
    document.classes.classes = type(document.classes.classes)(
        sorted(document.classes.classes.items())
    )
    for name, value in kept.items():
        if value is None:
            del document.header[name]
        else:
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
