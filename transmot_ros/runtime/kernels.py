"""Compiling the small per-frame loops with numba."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "transmot_ros"


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk.

    numba notices changes only in a function's own file, yet builds in the kernels that it calls from others.
    So the cache's folder is named for all of those files. Import kernels by name for this to see them.
    """
    sources = b"".join(Path(file).read_bytes() for file in sorted(_files_behind(function.__globals__)))
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(Path(usual or CACHE) / hashlib.sha256(sources).hexdigest()[:16])
    try:
        return cast(Function, numba.njit(**OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def _files_behind(module: dict[str, Any]) -> set[str]:
    called = {value.__module__: value.py_func.__globals__ for value in module.values() if is_jitted(value)}
    return {module["__file__"]}.union(*(_files_behind(other) for other in called.values() if other is not module))
