"""An object detector from Hugging Face transformers, for those who have none of their own."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from transmot_ros.runtime.devices import resolve_device

# Estimate: well below what these models give a clear object, since doubtful boxes carry tracks through occlusions.
MIN_SCORE = 0.3
DEVICES = ("auto", "cpu", "cuda")


class Found(NamedTuple):
    """What one image holds, in the order of `Tracker.update`'s arguments."""

    boxes: np.ndarray  # (N, 4) x1 y1 x2 y2, pixels
    scores: np.ndarray  # (N,)
    classes: np.ndarray  # (N,) the model's names


class Detector:
    """Finds objects in images. `model` is a name on the Hugging Face hub, or a folder. `device` is as for `Tracker`.

    Only safetensors weights are read, and no code that comes with a model is run.
    """

    def __init__(self, model: str | Path, device: str = "auto", min_score: float = MIN_SCORE) -> None:
        if not 0 <= min_score <= 1:
            raise ValueError(f"the detector's min_score must be between 0 and 1, not {min_score}")
        if device not in DEVICES:
            raise ValueError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
        self.min_score = min_score
        self.device = resolve_device(device)
        self._processor, network = _load(model)
        self._network = network.to(self.device)
        names = network.config.id2label
        self._names = np.array([names[label] for label in range(len(names))])

    def __call__(self, image: np.ndarray) -> Found:
        """The objects in `image`, which is (H, W, 3) BGR."""
        import torch

        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        inputs = self._processor(images=rgb, input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            outputs = self._network(**inputs.to(self.device))
        (found,) = self._processor.post_process_object_detection(outputs, self.min_score, [image.shape[:2]])
        boxes, scores, labels = (found[name].cpu().numpy() for name in ("boxes", "scores", "labels"))
        return Found(boxes, scores, self._names[labels])


def _load(model: str | Path) -> tuple[Any, Any]:
    """The model's image processor and its network."""
    folder = Path(model).expanduser()
    if not folder.is_dir() and (isinstance(model, Path) or folder.exists() or model.startswith(("/", ".", "~"))):
        raise ValueError(f"the detector {model} is not a folder with a config.json and safetensors weights")
    source = str(folder) if folder.is_dir() else model
    # Its table of unused weights reads like a fault, and missing ones are refused below.
    loader_log = logging.getLogger("transformers.modeling_utils")
    loader_log.addFilter(_is_error)
    try:
        import torch
        import transformers

        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ValueError(f"it is a {config.model_type} model, which is not for object detection")
        config.transformers_weights = None  # It could name a pickle.
        network, report = transformers.AutoModelForObjectDetection.from_pretrained(
            source,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            use_safetensors=True,
            trust_remote_code=False,
            use_kernels=False,  # This and the next would fetch compiled code from the hub.
            attn_implementation=None,
        )
        processor = transformers.AutoImageProcessor.from_pretrained(source, trust_remote_code=False)
    except ImportError as error:
        raise RuntimeError(f"a detector needs the 'detector' extra; see docs/install.md ({error})") from error
    except Exception as error:  # The errors of transformers, the hub and safetensors share no narrower base.
        raise ValueError(f"cannot load the detector {model}: {error}") from error
    finally:
        loader_log.removeFilter(_is_error)
    if report["missing_keys"]:  # transformers would fill them in at random.
        raise ValueError(f"the detector {model} lacks weights, such as {min(report['missing_keys'])}")
    return processor, network


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR
