"""Decorators that compile a function with numba, once for each installation."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable)

_HERE = Path(__file__).parent
_CONSTANTS = [_HERE / name for name in ("puzzle.py", "terms.py", "../shapes.py")]

# Kernels allocate nothing, so reference counting is off: on `Bodies` it would be most of the work.
_compile = partial(cast(Any, njit), error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    function.__qualname__ += f"_{edition(Path(function.__code__.co_filename).parent):x}"
    return _compile(cache=True)(function)


@cache
def edition(folder: Path) -> int:
    """Numba's cache watches only a kernel's own file, but kernels take in their neighbours."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    kernels = [source for source in sources if b"assemble.compiled" in source]
    return zlib.crc32(b"".join([*kernels, *map(Path.read_bytes, _CONSTANTS)]))


def inlined(function: Function) -> Function:
    """For small functions that only kernels call. Calling one from Python crashes."""
    return _compile(forceinline=True, no_cpython_wrapper=True)(function)
