from types import SimpleNamespace

import numpy as np
import pytest

from transmot_ros.stream.header import Header


@pytest.fixture
def image_message():
    """Makes what rclpy and rosbags both give for an Image."""

    def make(values, encoding="bgr8", stamp=0, padding=0, frame_id="camera", **fields):
        rows = np.ascontiguousarray(values).reshape(len(values), -1).view(np.uint8)
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
        when = Header.at(stamp)
        header = SimpleNamespace(stamp=when, frame_id=frame_id)
        layout = {"height": len(values), "width": values.shape[1], "step": rows.shape[1], "is_bigendian": 0}
        return SimpleNamespace(header=header, encoding=encoding, **{**layout, "data": rows.ravel(), **fields})

    return make
