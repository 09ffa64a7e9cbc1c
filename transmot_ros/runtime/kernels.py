"""Compiling the small per-frame loops with numba."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
from numba import types
from numba.extending import overload_attribute, overload_method

from transmot_ros.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_OVERLOAD_OPTIONS: dict[str, Any] = {"strict": False, "jit_options": {**OPTIONS, "no_cpython_wrapper": True}}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    dispatcher: Any = numba.njit(**OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


class _Tuple(NamedTuple):
    placeholder: int = 0  # numba calls no method on an empty tuple


class KernelObject(_Tuple):
    """A stateless object whose methods and upper-case constants kernels can use.

    numba compiles a kernel once for each subclass that it is given, so choosing the method costs nothing at run time.
    """

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)  # As tuples, objects of all subclasses would be equal.

    def __hash__(self) -> int:
        return hash(type(self))

    def __init_subclass__(cls) -> None:
        for name, member in vars(cls).items():
            if name in _exposed or name.startswith("_"):
                continue
            _exposed.add(name)
            if inspect.isfunction(member):
                _expose_method(name, member)
            else:
                _expose_constant(name)


_exposed: set[str] = set()


def _member(numba_type: Any, name: str) -> Any:
    owner = numba_type.instance_class
    return getattr(owner, name, None) if issubclass(owner, KernelObject) else None


def _expose_method(name: str, declared: Callable[..., Any]) -> None:
    @overload_method(types.BaseNamedTuple, name, **_OVERLOAD_OPTIONS)
    @functools.wraps(declared)  # numba reads the arguments from this signature
    def choose(numba_type: Any, *arguments: Any) -> Any:
        return _member(numba_type, name)


def _expose_constant(name: str) -> None:
    @overload_attribute(types.BaseNamedTuple, name, **_OVERLOAD_OPTIONS)
    def choose(numba_type: Any) -> Any:
        value = _member(numba_type, name)
        return None if value is None else lambda numba_type: value


@kernel
def put(target: Any, values: Any) -> None:
    """Copy numbers to the start of an array. Slice assignment takes numba seconds to compile."""
    for index in range(len(values)):
        target[index] = values[index]
