"""Checks on the arguments of `read`, `arrange` and `write`, as click checks a command's."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from os import PathLike
from reprlib import repr as short_repr
from typing import Any, NoReturn

from pf_cad.errors import InputError, one_line
from pf_cad.model import PieceKind

Control = tuple[str, float, float]  # a corner's id, and its x and y in the drawing's units

PIECE_KINDS: dict[str, PieceKind] = {"rooms": "room", "fragments": "fragment"}  # by --kind


def refuse(name: str, value: Any, wanted: str) -> NoReturn:
    """Raises the InputError for a bad argument. `wanted` completes "give ..."."""
    raise InputError(one_line(f"{name} cannot be {short_repr(value)}; give {wanted}"))


def check_type(name: str, value: Any, kind: Any, wanted: str) -> None:
    """Raises InputError unless the value is an instance of this type, or union of types."""
    if not isinstance(value, kind):
        refuse(name, value, wanted)


def check_path(name: str, value: Any, optional: bool = False) -> None:
    """Raises InputError unless the value is a path or, if it is optional, None."""
    if value is not None or not optional:
        check_type(name, value, str | PathLike, "a path")


def check_count(name: str, value: Any) -> None:
    """Raises InputError unless the value is a whole number, and not negative."""
    if not isinstance(value, Integral) or int(value) < 0:
        refuse(name, value, "a whole number, 0 or more")


def check_effort(value: Any) -> None:
    """Raises InputError unless the value is a finite number, and not negative."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        refuse("effort", value, "a positive number, such as 1")


def check_length(name: str, value: Any, most: float) -> None:
    """Raises InputError unless the value is a number above 0, and at most so many metres."""
    if not isinstance(value, Real) or not 0 < float(value) <= most:
        refuse(name, value, f"a number of metres, above 0 and up to {most:g}")


def check_optional_number(name: str, value: Any, unit: str) -> None:
    """Raises InputError unless the value is a number or None."""
    if value is not None:
        check_type(name, value, Real, f"a number of {unit}")


def as_piece_kind(value: Any) -> PieceKind | None:
    """The kind of piece that is named in the singular or the plural, or None for None."""
    if value is None:
        return None
    for plural, kind in PIECE_KINDS.items():
        if value in (kind, plural):
            return kind
    refuse("kind", value, '"rooms" or "fragments"')


def as_texts(name: str, value: Any) -> tuple[str, ...]:
    """One text, several, or None, as a tuple of texts."""
    if value is None:
        return ()
    texts = tuple(value) if _is_collection(value) else (value,)
    if not all(isinstance(text, str) for text in texts):
        refuse(name, value, "a text, or a list of texts")
    return texts


def as_control_points(value: Any) -> list[Control]:
    """The control points as a list, each with a corner's id and two numbers."""
    wanted = 'a list of (corner, x, y), such as ("Hall/c1", 0, 0)'
    if value is None:
        return []
    if not _is_collection(value):
        refuse("control", value, wanted)
    points: list[Control] = []
    for point in value:
        match point:
            case (str(corner), Real() as x, Real() as y):
                points.append((corner, float(x), float(y)))
            case _:
                refuse("control", value, wanted)
    return points


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
