"""Compiling the small per-frame loops with numba.

By itself numba would optimise each function, with all that it calls, and make machine code and a Python wrapper for it.
Here a kernel that another calls is only linked in, so all that work is done once, for the kernel that Python calls.
"""

import dis
import functools
import gc
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, signature
from numba.extending import lower_builtin, lower_getattr

from transmot_ros.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk. Kernels pass each other no keywords."""
    dispatcher: Any = whole_kernel(function)
    dispatcher.__class__ = _Kernel
    return cast(Function, dispatcher)


def whole_kernel(function: Function) -> Function:
    """The same for one with a block that runs in Python, which cannot be only linked in."""
    dispatcher: Any = numba.njit(**OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


class _Kernel(numba.core.registry.CPUDispatcher):
    @functools.cached_property
    def _numba_type_(self) -> Any:
        return types.Function(_template(self.py_func))

    def _compile_for_args(self, *arguments: Any) -> Any:
        """numba makes millions of objects that last, and searching them for garbage would take a sixth of its time."""
        usual = gc.get_threshold()
        gc.set_threshold(100_000)
        try:
            return super()._compile_for_args(*arguments)  # type: ignore[misc]
        finally:
            gc.set_threshold(*usual)


class _LinkedOnly(JITCodeLibrary):
    """One function's code as it was written, and the libraries that it needs."""

    is_small = False

    @property
    def with_callees(self) -> list[Any]:
        return [self, *dict.fromkeys(self._linking_libraries)]

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.is_small and function.blocks:
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


@functools.cache
def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags, context = cast(Any, compiler.Flags()), cpu_target.target_context
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
    flags.error_model = OPTIONS["error_model"]
    library = _LinkedOnly(context.codegen(), function.__name__)
    # A call passes each array as seven numbers or more, which takes longer than a function without a loop does.
    library.is_small = all(each.opname != "FOR_ITER" for each in dis.get_instructions(function))
    return compiler.compile_extra(cpu_target.typing_context, context, function, arguments, None, flags, {}, library)


@functools.cache
def _template(function: Callable[..., Any]) -> Any:
    """Tells numba what a call of `function` returns, and how to make it."""

    class Call(AbstractTemplate):
        key = function
        this = None  # numba sets it for a method

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            bound = () if self.this is None else (self.this,)
            result = _compiled(function, (*bound, *map(types.unliteral, arguments))).signature
            return signature(result.return_type, *result.args[len(bound) :], recvr=self.this)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _compiled(function, signature.args)
        context.add_linking_libs(result.library.with_callees)
        return context.call_internal(builder, result.fndesc, signature, values)

    cpu_target.target_context.refresh()
    return Call


class _Tuple(NamedTuple):
    placeholder: int = 0  # numba calls no method on an empty tuple


class KernelObject(_Tuple):
    """A stateless object whose methods and upper-case constants kernels can use.

    numba compiles a kernel once for each subclass that it is given, so choosing the method costs nothing at run time.
    """

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)  # As tuples, objects of all subclasses would be equal.

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(type(self))

    def __init_subclass__(cls) -> None:
        for name in filter(str.isupper, vars(cls)):
            _expose_constant(name)


@functools.cache
def _expose_constant(name: str) -> None:
    @lower_getattr(types.BaseNamedTuple, name)
    def read(context: Any, builder: Any, numba_type: Any, _: Any) -> Any:
        value = getattr(numba_type.instance_class, name)
        return context.get_constant_generic(builder, numba.typeof(value), value)


@infer_getattr
class _Members(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, numba_type: Any, name: str) -> Any:  # type: ignore[override]
        owner = numba_type.instance_class
        member = getattr(owner, name, None) if issubclass(owner, KernelObject) else None
        if inspect.isfunction(member):
            return types.BoundFunction(_template(member), numba_type)
        return None if member is None else numba.typeof(member)


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous view that cannot be written to. A message's buffer is so, and one type means one compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def put(target: Any, values: Any) -> None:
    """Copy numbers to the start of an array. Slice assignment takes numba seconds to compile."""
    for index in range(len(values)):
        target[index] = values[index]
