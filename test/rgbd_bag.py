"""A bag of a robot that drives forward at 0.5 m/s, and sees two people who stand still."""

import cv2
import numpy as np
from ros_messages import camera_info, header, image, new, tf

from transmot_ros.formats.bag import DETECTIONS, Bag, write_bag
from transmot_ros.formats.bag_types import serialized
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import SECOND, Header

PEOPLE = np.array([[4.0, 0.8, 1.0], [5.0, -1.0, 1.0]])  # in odom
OPTICAL = "camera_optical"
P = np.array([[200.0, 0, 150, 0], [0, 200, 95, 0], [0, 0, 1, 0]])  # K says otherwise.
FRAMES = 20


def stamp(frame):
    return 100 * SECOND + frame * SECOND // 10


def seen_from_camera(frame):
    """The camera is 0.2 m ahead of the base, and 1 m up."""
    forward, left, up = (PEOPLE - [0.2 + 0.05 * frame, 0, 1]).T
    return np.column_stack([-left, -up, forward])


def messages(frame, missed=()):
    """One frame's messages, by the node's name for their topic."""
    points, depth = seen_from_camera(frame), np.full((180, 320), 9000, np.uint16)
    centres, halves = (points @ P[:2, :3].T) / points[:, 2:], 200 * np.array([0.25, 0.8]) / points[:, 2:]
    boxes = np.hstack([centres - halves, centres + halves])
    for (left, top, right, bottom), metres in zip(boxes.round().astype(int), points[:, 2], strict=True):
        depth[top:bottom, left:right] = round(1000 * metres)
    count = 0 if frame in missed else 2
    found = DetectionMessage(Header.at(stamp(frame), OPTICAL), boxes[:count], np.full(count, 0.9), np.full(count, "a"))
    packed = np.concatenate([np.zeros(12, np.uint8), cv2.imencode(".png", depth)[1].ravel()])
    return {
        "tf_static": None if frame else tf("base", OPTICAL, 0, (0.2, 0, 1), (-0.5, 0.5, -0.5, 0.5)),
        "camera_info": camera_info(p=P, frame_id=OPTICAL),
        "detections": write_detections(found),
        # These trail the detections, as they may in a recording.
        "depth": image(depth, "16UC1", stamp(frame), OPTICAL),
        "compressedDepth": new(
            "sensor_msgs/CompressedImage", header(stamp(frame), OPTICAL), "16UC1; compressedDepth png", packed
        ),
        "embeddings": image(np.eye(2, 8, dtype=np.float32), "32FC1", stamp(frame), OPTICAL),
        "tf": tf("odom", "base", stamp(frame), (0.05 * frame, 0, 0)),
        "image": image(np.zeros((180, 320), np.uint8), "mono8", stamp(frame), OPTICAL),
        "unaligned": image(depth // 2, "16UC1", stamp(frame), "depth_optical"),
        "other_info": camera_info(frame_id="depth_optical"),
    }


def record(path, frames=range(FRAMES), missed=(), **topics):
    """`topics` name those of `messages` that go into the bag, besides the detections and tf."""
    topics = {"detections": "/detections", "tf": "/tf", "tf_static": "/tf_static", **topics}
    types = {
        topics[key]: getattr(value, "__msgtype__", DETECTIONS) for key, value in messages(0).items() if key in topics
    }
    with write_bag(path, types) as write:
        for number, frame in enumerate(frames):
            for order, (key, message) in enumerate(messages(frame, missed).items()):
                if key in topics and message is not None and not (number and key == "tf_static"):
                    write(topics[key], stamp(number) + order, message if key == "detections" else serialized(message))
    return path


def tracks_in(path):
    """Each serialized message of a bag that `track --bag` wrote, and the codec for them."""
    bag = Bag(path)
    (topic,) = bag.topics
    return [data for _, _, data in bag.messages(topic)], CODECS[topic.type]
