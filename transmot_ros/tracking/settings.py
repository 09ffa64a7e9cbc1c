"""The tracker's settings."""

from dataclasses import dataclass

from transmot_ros.declaration import Declared, setting

UNIT = (0.0, 1.0)


@dataclass(frozen=True)
class Settings(Declared):
    """Everything that `Tracker` takes by name."""

    weights: str = setting("default", "Shipped weights by name, or a file from `transmot train`.", live=False)
    device: str = setting("auto", "Where the networks run.", choices=("auto", "cpu", "cuda"), live=False)
    max_detections: int = setting(10_000, "A frame with more boxes than this is refused.", limits=(1, 1_000_000))

    tau_M: float = setting(0.9, "Stage 1 takes a pair above this IoU. Higher sends more to the network.", limits=UNIT)
    K_r: int = setting(3, "Stage 1 takes only tracks matched in each of this many last frames.", limits=(1, 1000))
    max_occlusion: float = setting(30.0, "Seconds after which an unseen track is removed (K_p).", limits=(0.0, 3600.0))
