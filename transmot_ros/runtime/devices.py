"""Choosing between the CPU and CUDA."""

import ctypes
import importlib.util


def resolve_device(requested: str) -> str:
    """`cpu` or `cuda`. Importing torch takes seconds, so it is asked only where NVIDIA's driver is present."""
    if requested == "cpu":
        return "cpu"
    obstacle = _why_not_cuda()
    if obstacle and requested == "cuda":
        raise RuntimeError(f"device is cuda, but {obstacle}")
    return "cpu" if obstacle else "cuda"


def _why_not_cuda() -> str | None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "no NVIDIA driver is installed"
    if importlib.util.find_spec("torch") is None:
        return "torch is not installed"
    import torch

    return None if torch.cuda.is_available() else f"torch {torch.__version__} finds no CUDA device"
