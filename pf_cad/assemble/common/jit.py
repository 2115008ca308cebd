"""Decorators that compile a function with numba, and keep its machine code between runs."""

import tempfile
import zlib
from collections.abc import Callable
from enum import EnumMeta
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numba
import numpy as np
from numba.extending import is_jitted

from pf_cad.errors import PfcadError
from pf_cad.files import write_together

__all__ = ["cached"]

Function = TypeVar("Function", bound=Callable)

PRECOMPILED = Path(__file__).with_name("precompiled")  # filled in a wheel, by hatch_build.py
# Kernels allocate nothing, so reference counting is off: on `Bodies` it would be most of the work.
_KERNEL = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_editions: dict[str, int] = {}  # by module
_places: dict[str, Path] = {}  # numba's cache folder, by the pattern of a function's files


class BufferFullError(PfcadError):
    """A kernel ran out of the space that its caller gave it. Kernels cannot allocate more."""


def cached(function: Function, **options: Any) -> Function:
    """Compile a function as `numba.njit(cache=True)` does, with these further options.

    The cache is renewed when anything that the function's module imports has changed, and it works
    in a read-only installation.
    """
    function.__qualname__ += f"_{_edition(function):x}"
    compile_ = partial(cast(Any, numba.njit), function, cache=True, **options)
    try:
        compiled = compile_()
    except RuntimeError:  # it can write neither beside the source nor in the user's home
        cast(Any, numba.config).CACHE_DIR = _scratch().name
        compiled = compile_()
    pattern = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}-*.nb[ci]"
    place = _places[pattern] = Path(compiled.stats.cache_path)
    shipped = sorted(PRECOMPILED.glob(pattern))  # the index, which names the rest, comes last
    if shipped and not (place / shipped[-1].name).exists():
        write_together({place / path.name: path.read_bytes() for path in shipped})
    return compiled


def kernel(function: Function) -> Function:
    """Compile one of the search's inner loops. It may not allocate arrays."""
    return cached(function, **_KERNEL)


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it. Calling it from Python crashes."""
    _edition(function)
    return cast(Any, numba.njit)(function, forceinline=True, no_cpython_wrapper=True, **_KERNEL)


def cache_files() -> list[Path]:
    """The machine code of the functions that have been imported, as far as they are compiled."""
    return sorted(path for pattern, place in _places.items() for path in place.glob(pattern))


def _edition(function: Any) -> int:
    """A checksum of its module and of all that this imports, since numba watches only the file."""
    if function.__module__ not in _editions:
        names = {name: each for name, each in function.__globals__.items() if name[:2] != "__"}
        compiler = numba.__version__, _KERNEL, cast(Any, numba.config).BOUNDSCHECK
        taken_in = compiler, {name: _frozen(value) for name, value in names.items()}
        source = Path(function.__code__.co_filename).read_bytes()
        _editions[function.__module__] = zlib.crc32(source + repr(taken_in).encode())
    return _editions[function.__module__]


def _frozen(value: Any) -> object:
    """What numba builds into machine code that names this value."""
    if is_jitted(value):
        return _edition(value.py_func)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, EnumMeta):
        return [(name, member.value) for name, member in cast(Any, value).__members__.items()]
    if isinstance(value, type) and issubclass(value, tuple):  # fields are found by their places
        fields = getattr(value, "__annotations__", {})
        return [(name, _frozen(get_args(kind) or kind)) for name, kind in fields.items()]
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_frozen(each) for each in value]
    return value if isinstance(value, int | float | complex | str | np.generic) else None


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="pfcad-")
