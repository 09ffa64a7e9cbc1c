"""The tracker's settings. The paper gives no thresholds: ours were chosen on the suites of docs/accuracy.md."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from transmot_ros.declaration import Declared, setting

UNIT = (0.0, 1.0)


@dataclass(frozen=True)
class Settings(Declared):
    """Everything that `Tracker` takes by name."""

    weights: str = setting(
        "default", "`default`, the non-commercial `research`, or a file from `transmot train`.", live=False
    )
    encoder: str = setting(
        "auto", "The appearance encoder: a name or a file. `auto` suits the weights' licence.", live=False
    )
    device: str = setting(
        "auto",
        "Where the networks run. `auto` gives a GPU the work that it does sooner.",
        choices=("auto", "cpu", "cuda"),
        live=False,
    )
    max_detections: int = setting(10_000, "A frame with more boxes than this is refused.", limits=(1, 1_000_000))

    camera_motion: bool = setting(True, "Move tracks with the camera, judged from the image or else from the boxes.")
    max_crops: int = setting(6, "Most boxes whose appearance is computed in a frame; 0 for none.", limits=(0, 10_000))

    tau_M: float = setting(0.85, "Stage 1 takes a pair above this IoU. Higher sends more to the network.", limits=UNIT)
    K_r: int = setting(3, "Stage 1 takes only tracks matched in each of this many last frames.", limits=(1, 1000))
    rival_margin: float = setting(0.4, "Stage 1 leaves a pair if a competing one is this close in IoU.", limits=UNIT)
    min_score: float = setting(
        0.3, "A box below this share of its class's top score of late can only continue a track.", limits=UNIT
    )

    association: str = setting(
        "transmot", "What scores pairs in stage 2; `iou` is a baseline.", choices=("transmot", "iou")
    )
    match_threshold: float = setting(0.4, "Stage 2 takes a pair above this score.", limits=UNIT)
    horizon: float = setting(
        2.5,
        "Seconds unseen after which a track passes from stage 2 to 3. Below 4 Hz, a frame counts as 0.25.",
        limits=(0.0, 60.0),
    )

    occlusion_threshold: float = setting(
        0.2, "Stage 3 takes a pair whose cosine distance plus D_top is below this.", limits=(0.0, 10.0)
    )
    look_threshold: float = setting(
        0.4, "The risk of a wrong id that re-identification by appearance accepts; 0 for never.", limits=(0.0, 2.0)
    )
    duplicate_overlap: float = setting(
        0.9, "A doubtful detection with more than this share inside a matched box is a duplicate.", limits=UNIT
    )

    birth_threshold: float = setting(0.62, "The predicted IoU with an object at which a box gets an id.", limits=UNIT)
    report_threshold: float = setting(0.42, "The predicted IoU at which a track is reported.", limits=UNIT)
    max_coast: float = setting(1.0, "Most seconds that a missed track is still reported.", limits=(0.0, 60.0))
    max_occlusion: float = setting(
        30.0,
        "Seconds after which an unseen track is removed (K_p). In a slow stream it also outlives four frames.",
        limits=(0.0, 3600.0),
    )

    @cached_property
    def record(self) -> np.ndarray:
        """The numbers and switches as a one-row record array, which is how kernels read them."""
        return np.array([tuple(getattr(self, name) for name in _RECORD.names or ())], _RECORD)

    def encoder_for(self, licence: str) -> str:
        """Only weights that are non-commercial themselves get the encoder that is."""
        if self.encoder != "auto":
            return self.encoder
        return "appearance" if "NC" in licence.split("-") else "appearance-drawn"


_KINDS = [(name, type(declared.default)) for name, declared in Settings.declarations().items()]
_RECORD = np.dtype([(name, kind) for name, kind in _KINDS if kind is not str], align=True)
