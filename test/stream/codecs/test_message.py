import json

import numpy as np

from transmot_ros.stream.codecs.message import Codec, DetectionMessage
from transmot_ros.stream.header import ENCAPSULATION, SECOND, Header
from transmot_ros.stream.pipeline import Pipeline


def pack(header, rows):
    """A toy message type: a header, and then rows of x1 y1 x2 y2 id as JSON."""
    return ENCAPSULATION + header.serialized() + json.dumps(rows).encode()


def unpack(data):
    header = Header.read(data)
    return header, np.reshape(json.loads(data[len(ENCAPSULATION + header.serialized()) :]), (-1, 5))


def read(data, limit):
    header, rows = unpack(data)
    return DetectionMessage(header, rows[:, :4], np.ones(len(rows)), np.full(len(rows), ""))


def write(message, ids, pose_frame):
    return pack(message.header, np.column_stack([message.boxes, ids]).tolist())


def read_ids(data):
    return [f"{number:.0f}" for number in unpack(data)[1][:, 4]]


def test_a_new_message_type_needs_only_a_codec():
    pipeline = Pipeline({"device": "cpu"}, codec=Codec("toy_msgs/msg/Rows", read, write, read_ids))
    for number in range(1, 6):
        sent = Header.at(number * SECOND // 30, "camera")
        frame = pipeline.track(pack(sent, [[10, 20, 50, 120, 0]]), sent.stamp)
    header, rows = unpack(frame.serialized(pipeline.codec))
    assert header == sent
    np.testing.assert_allclose(rows, [[10, 20, 50, 120, 1]], atol=0.01)
