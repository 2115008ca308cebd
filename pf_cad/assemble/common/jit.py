"""Decorators that compile a function with numba, and keep its machine code between runs."""

import tempfile
import threading
import zlib
from collections.abc import Callable
from enum import EnumMeta
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numpy as np

from pf_cad.errors import PfcadError
from pf_cad.files import write_together

__all__ = ["cached"]

Function = TypeVar("Function", bound=Callable)

PRECOMPILED = Path(__file__).with_name("precompiled")  # filled in a wheel, by hatch_build.py
# Kernels allocate nothing, so reference counting is off: on `Bodies` it would be most of the work.
_KERNEL = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "nogil": True}

_editions: dict[str, int] = {}  # by module
_places: dict[str, Path] = {}  # numba's cache folder, by the pattern of a function's files


class BufferFullError(PfcadError):
    """A kernel ran out of the space that its caller gave it. Kernels cannot allocate more."""


def cached(function: Function, **options: Any) -> Function:
    """Compile a function as `numba.njit(cache=True)` does, with these further options.

    The cache is renewed when anything that the function's module imports has changed, and it works
    in a read-only installation.
    """
    import numba

    compiler = repr((numba.__version__, _KERNEL, cast(Any, numba.config).BOUNDSCHECK)).encode()
    function.__qualname__ += f"_{zlib.crc32(compiler, _edition(function)):x}"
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
    """Compile one of the search's inner loops. It may not allocate arrays, and frees the GIL."""
    return cast(Function, Deferred(function, lambda each: cached(each, **_KERNEL)))


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it. Calling it from Python crashes."""

    def compile_(function: Function) -> Function:
        import numba

        options = {"forceinline": True, "no_cpython_wrapper": True, **_KERNEL}
        return cast(Any, numba.njit)(function, **options)

    return cast(Function, Deferred(function, compile_))


class Deferred:
    """A function that is given to numba only once it is used, since numba is slow to import."""

    _lock = threading.RLock()

    def __init__(self, function: Callable[..., Any], compile_: Callable[..., Any]) -> None:
        _edition(function)  # now, while its module holds little but what it imports
        self.py_func, self._compile, self._compiled = function, compile_, None
        self.__doc__, self.__name__ = function.__doc__, function.__name__

    @property
    def compiled(self) -> Any:
        """Numba's own function."""
        if self._compiled is None:
            with self._lock:
                self._compiled = self._compiled or self._compile(self.py_func)
        return self._compiled

    @property
    def _numba_type_(self) -> Any:
        """By this, numba lets one kernel call another."""
        return self.compiled._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        """Run the machine code."""
        return (self._compiled or self.compiled)(*arguments)


def cache_files() -> list[Path]:
    """The machine code of the functions that have been used, as far as they are compiled."""
    return sorted(path for pattern, place in _places.items() for path in place.glob(pattern))


def _edition(function: Any) -> int:
    """A checksum of its module and of all that this imports, since numba watches only the file."""
    if function.__module__ not in _editions:
        names = {name: each for name, each in function.__globals__.items() if name[:2] != "__"}
        taken_in = {name: _frozen(value) for name, value in names.items()}
        source = Path(function.__code__.co_filename).read_bytes()
        _editions[function.__module__] = zlib.crc32(source + repr(taken_in).encode())
    return _editions[function.__module__]


def _frozen(value: Any) -> object:
    """What numba builds into machine code that names this value."""
    if callable(value) and hasattr(value, "py_func"):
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
