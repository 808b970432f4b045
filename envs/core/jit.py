"""The Numba settings that every compiled function shares, and where machine code is kept."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from wmladder.envs.core.cache import cache_folder
from wmladder.envs.core.jit_cache import CheckedCacheFile

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: a pixel must not depend on whether a vectorised or a scalar loop drew it.
_OPTIONS = {"error_model": "numpy", "nogil": True}
_HELPER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep the machine code on disk."""
    return _cached(function, _OPTIONS)


def summing_kernel(function: F) -> F:
    """A kernel whose sums are vectorised. Their last digit depends on the processor, so keep them in float64."""
    return _cached(function, {**_OPTIONS, "fastmath": {"reassoc", "contract"}})


def lean_kernel(function: F) -> F:
    """A kernel that makes no arrays. It counts no references, which are most of the cost of passing tuples."""
    return _cached(function, {**_OPTIONS, "_nrt": False})


def _cached(function: F, options: dict[str, Any]) -> F:
    default = numba.config.CACHE_DIR
    # Numba itself checks only the kernel's own file, and would run stale code after an edit to a helper.
    numba.config.CACHE_DIR = str(cache_folder([function.__module__], os.environ.get("NUMBA_CACHE_DIR")))
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written
        return cast(F, numba.njit(**options)(function))
    finally:
        numba.config.CACHE_DIR = default
    if not numba.config.DISABLE_JIT:
        compiled._cache._cache_file = CheckedCacheFile(compiled._cache._cache_file)
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def lean_helper(function: F) -> F:
    """A helper that makes no arrays, and so counts no references."""
    return cast(F, numba.njit(_nrt=False, **_HELPER_OPTIONS)(function))


def inline(function: F) -> F:
    """Compile a small helper into its callers."""
    return cast(F, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))
