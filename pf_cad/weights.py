"""Files of learned numbers, and the header that says what each one holds.

A header is a JSON object with the file's `format` and `version`, and whatever else its owner adds.
A safetensors file keeps it in its metadata. A JSON file has the same two keys at its top level.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from pf_cad.errors import InputError

__all__ = ["Header", "arrays_as_bytes", "check_header", "check_version", "read_arrays"]

Header = dict[str, Any]  # with at least `format` and `version`

_METADATA_KEY = "pfcad"
_RELEASED_FRAGMENT_KEY = "pfcad-fragment-score"  # release 0.1.0 stored only a version, under this


def arrays_as_bytes(arrays: Mapping[str, np.ndarray], header: Header) -> bytes:
    """The content of a safetensors file that holds these arrays and this header."""
    if not {"format", "version"} <= header.keys():
        raise ValueError("a header needs a format and a version")
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous, {_METADATA_KEY: json.dumps(header)})


def read_arrays(
    path: Path, kind: str, version: int, command: str, oldest: int | None = None
) -> tuple[dict[str, np.ndarray], Header]:
    """The arrays and header of a safetensors file, which `check_header` has passed."""
    try:
        with safetensors.safe_open(path, "np") as file:
            header = _header_in(file.metadata() or {})
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as {kind}; {_cure(kind, command)}") from error
    check_header(path, header, kind, version, command, oldest)
    return arrays, header


def check_header(
    path: Path, header: Header, kind: str, version: int, command: str, oldest: int | None = None
) -> None:
    """Raise an InputError unless a file's `format` is `kind`, and its version is this one.

    A caller that upgrades earlier versions gives the `oldest` of them. The message names the
    `command` that writes such files.
    """
    if header.get("format") != kind:
        found = f"a {header['format']} file" if "format" in header else f"not a {kind} file"
        raise InputError(f"{path}: is {found}; {_cure(kind, command)}")
    if header.get("version") not in range(oldest or version, version):
        check_version(path, header.get("version"), version)


def check_version(path: Path, found: object, version: int) -> None:
    """Raise an InputError unless the version that was found in a file is this one.

    The numbers of another version would load without an error, and mean something else.
    """
    if not isinstance(found, int):
        raise InputError(f"{path}: states no version; give the file that training wrote")
    if found > version:
        raise InputError(f"{path}: was written by a newer pfcad or plugin; upgrade to use it")
    if found < version:
        raise InputError(f"{path}: is of version {found}, which is too old to read; train again")


def _header_in(metadata: Mapping[str, str]) -> Header:
    if _RELEASED_FRAGMENT_KEY in metadata:
        return {"format": "fragment score", "version": int(metadata[_RELEASED_FRAGMENT_KEY])}
    return dict(json.loads(metadata[_METADATA_KEY]))


def _cure(kind: str, command: str) -> str:
    return f"give a {kind} file that `{command}` wrote"
