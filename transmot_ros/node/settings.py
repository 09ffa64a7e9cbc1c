"""Parameters that only the node has."""

from dataclasses import dataclass

from transmot_ros.declaration import Declared, setting

NODE_NAME = "transmot_tracker"


@dataclass(frozen=True)
class NodeSettings(Declared):
    """The node's parameters, besides those of `Pipeline`."""

    autostart: bool = setting(True, "Configure and activate at once, without a lifecycle manager.", live=False)
    detection_type: str = setting(
        "auto",
        "The type of `detections` and `tracks`, such as `vision_msgs/Detection3DArray`. `auto` is the publisher's.",
        live=False,
    )
    image_transport: str = setting(
        "raw", "Whether to read `image` or `image/compressed`.", choices=("raw", "compressed"), live=False
    )
    depth_transport: str = setting(
        "raw", "Whether to read `depth` or `depth/compressedDepth`.", choices=("raw", "compressedDepth"), live=False
    )
    # Chosen by judgement, to cover the tens of milliseconds that Fast DDS's defaults can delay a 1080p image.
    image_wait: float = setting(
        0.08,
        "Most seconds that detections wait for their image. They wait 5 ms unless images have been coming later.",
        limits=(0.0, 1.0),
    )
    # Chosen by judgement: three frames at 30 Hz is as much extra latency as a controller should have to bear.
    max_catch_up: float = setting(
        0.1,
        "Most seconds of work for which a backlog is tracked in full. 0 always skips to the newest frame.",
        limits=(0.0, 10.0),
    )
    identities_file: str = setting(
        "", "The file of `~/save_identities` and `~/load_identities`. If it exists at the start, it is loaded."
    )
