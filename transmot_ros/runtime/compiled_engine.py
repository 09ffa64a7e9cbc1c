"""Running a small network on the CPU as machine code, which `compiler` makes from its export."""

import hashlib
import json
import mmap
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from safetensors.numpy import load, save

from transmot_ros.runtime import kernel_cache
from transmot_ros.runtime.compiler.tensors import BLOCK, UnsupportedError
from transmot_ros.runtime.kernels import kernel
from transmot_ros.runtime.weights import DIGEST_KEY, Weights


class CompiledEngine:
    """Called like `OnnxEngine`, with C-contiguous arrays that are not empty. One engine serves one thread.

    Each output has a row for each row of the last input. An export that cannot be compiled raises `UnsupportedError`.
    """

    def __init__(self, weights: Weights) -> None:
        triple, cpu, features = host()
        machine = binding.Target.from_triple(triple).create_target_machine(cpu, features, opt=2, jit=True)
        parts = load(_cached_or_compiled(weights, machine, f"{triple} {cpu} {features}"))
        self._loader = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
        self._loader.add_object_file(binding.ObjectFileRef.from_data(parts["code"].tobytes()))
        self._loader.finalize_object()
        self._function, self._workspace = self._loader.get_function_address("run"), _aligned(1)
        self._constants = _aligned(len(parts["constants"]))
        self._constants[:] = parts["constants"]
        self._inputs, self._output_shapes = json.loads(parts["signature"].tobytes())

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        if len(arrays) != self._inputs:
            raise ValueError(f"the network's export takes {self._inputs} arrays, not {len(arrays)}")
        outputs = [np.empty((len(arrays[-1]), *shape), np.float32) for shape in self._output_shapes]
        while needed := _run(self._function, self._constants, self._workspace, (*arrays, *outputs)):
            self._workspace = _aligned(2 * needed)
        return outputs


def host() -> tuple[str, str, str]:
    """The system, the processor and its features, as the kernels are compiled for them."""
    return cpu_target.target_context.codegen().magic_tuple()


@kernel
def _run(function: int, constants: np.ndarray, workspace: np.ndarray, arrays: tuple) -> int:
    """`arrays` are the inputs and then the outputs. Returns 0, or the length that the workspace would need to have."""
    needed = _call(function, constants.ctypes.data, workspace.ctypes.data, len(workspace), arrays)
    return needed if needed > len(workspace) else 0


def _type_call(typing: Any, function: Any, constants: Any, workspace: Any, capacity: Any, arrays: Any) -> Any:
    """Call the function with a table of each array's address and bytes."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, (function, *rest, arrays) = ir.IntType(64), values
        entries = []
        for kind, array in zip(signature.args[-1], cgutils.unpack_tuple(builder, arrays), strict=True):
            fields = context.make_array(kind)(context, builder, array)
            entries += [builder.ptrtoint(fields.data, word), builder.mul(fields.nitems, fields.itemsize)]
        table = builder.ptrtoint(cgutils.alloca_once_value(builder, cgutils.pack_array(builder, entries)), word)
        return builder.call(builder.inttoptr(function, ir.FunctionType(word, [word] * 4).as_pointer()), [table, *rest])

    signature = types.int64(function, constants, workspace, capacity, arrays)
    return (signature, write) if all(array.layout == "C" for array in arrays) else None


_call: Any = intrinsic(_type_call)


def _aligned(length: int) -> np.ndarray:
    """Floats on pages of their own. NumPy would ask for huge pages, which can keep a frame waiting for 20 ms."""
    return np.frombuffer(mmap.mmap(-1, 4 * length, access=mmap.ACCESS_COPY), np.float32)


def _cached_or_compiled(weights: Weights, machine: binding.TargetMachine, processor: str) -> bytes:
    export, digest = weights.export.read_bytes(), weights.digest()
    key = hashlib.sha256(export + f"{digest} {processor} {binding.llvm_version_info}".encode()).hexdigest()
    name = Path(kernel_cache.sources_digest(__name__), f"network-{key[:24]}")
    for data in kernel_cache.read(name):
        return data
    data = _compile(export, digest, machine, processor)
    kernel_cache.write(name, data)
    return data


def _compile(export: bytes, digest: str, machine: binding.TargetMachine, processor: str) -> bytes:
    import onnx

    from transmot_ros.runtime.compiler.translation import translate

    registers = 512 if "+avx512f" in processor else 128  # floats in all of them. The sums get half.
    try:
        model = onnx.load_from_string(export)
        text, constants, *signature = translate(model.graph, registers // 2 // BLOCK)
        module = binding.parse_assembly(text)
        module.verify()
    except Exception as error:  # The general runtime runs it, or names its fault.
        raise UnsupportedError(str(error)) from error
    if (DIGEST_KEY, digest) not in ((each.key, each.value) for each in model.metadata_props):
        raise UnsupportedError("an export of other weights")
    parts = {"code": machine.emit_object(module), "signature": json.dumps(signature).encode()}
    return save({"constants": constants} | {name: np.frombuffer(part, np.uint8) for name, part in parts.items()})
