"""Running a network's export on the CPU, without torch."""

import os

import numpy as np

from transmot_ros.runtime.weights import DIGEST_KEY, Weights


class OnnxEngine:
    """Called with the arrays of the network's `forward`, in order; returns its outputs."""

    def __init__(self, weights: Weights) -> None:
        if not weights.export.is_file():
            raise FileNotFoundError(f"{weights.export} is missing: keep it beside {weights.path.name}")
        # Recent builds would send usage data to Microsoft, and store an id for the machine, from their import on.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # not before it is needed: some versions abort here on a Jetson, whose GPU needs none

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool would spin between frames, and the operations are tiny.
        options.enable_mem_pattern = False  # Plans are kept for each input shape, and shapes rarely repeat.
        try:
            self._session = onnxruntime.InferenceSession(str(weights.export), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ValueError(f"{weights.export} is damaged ({error})") from error
        if self._session.get_modelmeta().custom_metadata_map.get(DIGEST_KEY) != weights.digest():
            raise ValueError(f"{weights.path} is damaged, or {weights.export.name} was exported from other weights")
        self._inputs = [argument.name for argument in self._session.get_inputs()]
        self._outputs = [argument.name for argument in self._session.get_outputs()]

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._outputs, dict(zip(self._inputs, arrays, strict=True)))
