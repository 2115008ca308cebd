"""Decorators that compile a function with numba, once for each installation."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable)

# Numba's cache watches only a kernel's own file, but kernels take in code from their neighbours.
_HERE = Path(__file__).parent
_SOURCES = [path.read_bytes() for path in sorted(_HERE.glob("*.py"))]
_CONSTANTS = [(_HERE / name).read_bytes() for name in ("puzzle.py", "terms.py", "../shapes.py")]
_EDITION = zlib.crc32(b"".join([*(s for s in _SOURCES if b"assemble.compiled" in s), *_CONSTANTS]))

# Kernels allocate nothing, so reference counting is off: on `Bodies` it would be most of the work.
_compile = partial(cast(Any, njit), error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    function.__qualname__ += f"_{_EDITION:x}"
    return _compile(cache=True)(function)


def inlined(function: Function) -> Function:
    """For small functions that only kernels call. Calling one from Python crashes."""
    return _compile(forceinline=True, no_cpython_wrapper=True)(function)
