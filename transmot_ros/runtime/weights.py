"""Weights files: safetensors whose header holds the network's kind, configuration, licence and a format version."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

FORMAT_VERSION = 2
HEADER_KEY = "transmot_ros"
DIGEST_KEY = "weights_sha256"  # in the ONNX export's metadata
SHIPPED = Path(__file__).parent / "shipped"
OTHER_NAMES = {"simulated": "default"}  # The default weights are the ones that learn from the simulator alone.


@dataclass(frozen=True)
class Weights:
    """A weights file and what its header says."""

    path: Path
    config: dict[str, Any]
    licence: str
    version: int = FORMAT_VERSION

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def export(self) -> Path:
        """The ONNX export that the CPU runs."""
        return self.path.with_suffix(".onnx")

    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()


def open_weights(name: str | Path, kind: str) -> Weights:
    """Shipped weights by name, or a file by path, holding a network of this `kind`."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.safetensors")}
    shipped |= {other: shipped[usual] for other, usual in OTHER_NAMES.items()}
    path = shipped.get(str(name), Path(name).expanduser())
    if not path.is_file():
        raise FileNotFoundError(f"weights {str(name)!r} are neither a file nor one of {', '.join(sorted(shipped))}")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})[HEADER_KEY])
    except (SafetensorError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is not a transmot_ros weights file ({error})") from error
    if header["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {header['format_version']}: upgrade transmot_ros to read it")
    if header["kind"] != kind:
        raise ValueError(f"{path} holds {header['kind']} weights, not {kind} weights")
    return Weights(path.absolute(), header["config"], header["licence"], header["format_version"])
