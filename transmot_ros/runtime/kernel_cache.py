"""Compiled kernels on disk. A cache that is missing, damaged or read-only costs time, and never a start.

numba's own fails in each of those cases, reads no folder that it cannot write, and shares an index between a kernel's
signatures, which processes that start together overwrite. Here each signature has a file that is checked by itself.
"""

import functools
import hashlib
import inspect
import logging
import os
import pickle
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from transmot_ros.runtime.output import atomic

PACKAGE = Path(__file__).parents[1]
CORE = ("runtime", "geometry", "model", "vision", "tracking")  # the packages whose code any kernel may build in
INSTALLED = PACKAGE / "__pycache__" / "kernels"  # for every user. Only `installing` writes here.
_CONFIG: Any = numba.config
_being_installed: list[Path] = []


def own_folder() -> Path | None:
    """This user's cache, if the user has a home."""
    if _CONFIG.CACHE_DIR:
        return Path(_CONFIG.CACHE_DIR) / "transmot_ros"
    caches = map(Path, (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")))  # noqa: PTH111
    return next((cache / "transmot_ros" for cache in caches if cache.is_absolute()), None)


@contextmanager
def installing() -> Iterator[None]:
    """Make the kernels that are first used in this block the installed ones, in place of any that were."""
    with atomic(INSTALLED) as draft:
        draft.mkdir()
        _being_installed.append(draft)
        try:
            yield
        finally:
            _being_installed.remove(draft)
        shutil.rmtree(INSTALLED, ignore_errors=True)


class KernelCache(NullCache):
    """What numba asks before it compiles `function` for a signature, and tells afterwards.

    The files hold machine code in numba's serialization, so they are read only from where the package's own code lies
    and from the user's cache, never from a shared temporary folder.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # These are read now, since the files may be edited or upgraded before the kernel's first call.
        self._sources = sources_digest(function.__module__), _digest(Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        for data in read(name):
            with suppress(Exception):  # Whatever is wrong with the file, compiling replaces it.
                stored_signature, reduced = pickle.loads(data)
                if stored_signature == signature:  # Two classes can have one name.
                    return CompileResult._rebuild(context, *reduced)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Those are addresses in this process.
            write(self._file_name(signature, compiled.codegen), dumps((signature, compiled._reduce())))

    def _file_name(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        closure = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        versions = numba.__version__, np.__version__, sys.implementation.cache_tag
        target = codegen.magic_tuple(), bool(_CONFIG.BOUNDSCHECK)  # The first is the processor's model and features.
        arguments = list(map(str, signature))  # A named tuple's repr would lack its class.
        key = self._sources, function.__module__, function.__code__.co_firstlineno, closure, arguments, versions, target
        return Path(self._sources[0], f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}")


def read(name: Path) -> Iterator[bytes]:
    """Each whole copy of a file that the caches have."""
    for folder in filter(None, (INSTALLED, own_folder())):
        try:
            stored = (folder / name).read_bytes()
            data = zlib.decompress(stored)
        except (OSError, zlib.error):
            continue
        _install(name, stored)
        yield data


def write(name: Path, data: bytes) -> None:
    stored = zlib.compress(data, 0)  # for its checksum alone
    _install(name, stored)
    if folder := own_folder():
        with suppress(OSError):
            with atomic(folder / name) as draft:
                draft.write_bytes(stored)
            return
    if not _being_installed:
        _warn_of_no_cache()


def _install(name: Path, data: bytes) -> None:
    for draft in _being_installed:
        (draft / name.parent).mkdir(exist_ok=True)
        (draft / name).write_bytes(data)


@functools.cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "Compiling, with no cache that can be written. Run `transmot compile` once, or set XDG_CACHE_HOME."
    )


@functools.cache
def sources_digest(module: str) -> str:
    """Of the source that a module's kernels may build in: other files' kernels, constants and record layouts."""
    packages = sorted({*CORE, *module.split(".")[1:2]})
    return hashlib.sha256("".join(map(_package_digest, packages)).encode()).hexdigest()[:16]


@functools.cache
def _package_digest(package: str) -> str:
    return "".join(map(_digest, sorted((PACKAGE / package).rglob("*.py"))))


@functools.cache
def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
