"""A recording played into a running node, each message after the one before has arrived, so that none is lost."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.publisher import Publisher
from std_srvs.srv import Trigger

from transmot_ros.node.client import Client
from transmot_ros.node.message_type import message_class
from transmot_ros.node.transforms import TF_TOPICS, tf_qos
from transmot_ros.stream.header import BLANK_HEADER, Header
from transmot_ros.stream.recording import Recorded, feed

logger = logging.getLogger(__name__)

_TRANSPORTS = {"image": "compressed", "depth": "compressedDepth"}  # that carry each as a CompressedImage
_QUEUE = 1  # Fast DDS asks for an acknowledgement at once if the queue is full, and otherwise after three seconds.
_PATIENCE = 5  # seconds. Chosen by judgement, as far longer than a node that has been found takes to respond.


def replay(
    messages: Iterable[Recorded],
    types: Mapping[str, str],
    namespace: str,
    timeout: float,
    warn: Callable[[str], object] = logger.warning,
) -> Iterator[bytes]:
    """Reset the node, and yield its serialized tracks for each message of detections.

    All messages are serialized. `types` names the ROS type of each field of theirs that is used.
    """
    with closing(Client("transmot_replay", namespace, timeout)) as client:
        kind = message_class(types["detections"])
        detections = client.publisher(kind, "detections")
        tracks = client.listen(kind, "tracks", raw=True)
        tracker = _publisher_of(client, "tracks")
        senders = {
            role: _sender(client, role, name, warn)
            for role, name in types.items()
            if role not in ("detections", "image")
        }
        if "image" in types:  # The node answers each image with predicted boxes, which shows that it has arrived.
            topic, remedy = _topic_for("image", types["image"])
            images = client.publisher(message_class(types["image"]), topic, 2, remedy)
            senders["image"] = partial(_exchange, client, images, client.listen(kind, f"{tracker}/predicted", raw=True))
        client.call(Trigger, f"{tracker}/reset")
        for _, data in feed(messages, senders):
            yield _exchange(client, detections, tracks, data)


def _publisher_of(client: Client, name: str) -> str:
    topic = client.node.resolve_topic_name(name)

    def publishers() -> list[Any]:
        return [
            found for found in client.node.get_publishers_info_by_topic(topic) if "_UNKNOWN_" not in found.node_name
        ]

    client.wait(publishers, f"no node publishes {topic}")
    first = publishers()[0]
    return f"{first.node_namespace.rstrip('/')}/{first.node_name}"


def _topic_for(role: str, type_name: str) -> tuple[str, str]:
    """The node's topic for one of a camera's inputs, and what to do if it does not subscribe to that."""
    if role not in _TRANSPORTS:
        return role, ""
    transport = _TRANSPORTS[role] if type_name.endswith("CompressedImage") else "raw"
    remedy = f": start it with {role}_transport:={transport}, or pass --no-images"
    return role if transport == "raw" else f"{role}/{transport}", remedy


def _sender(client: Client, role: str, type_name: str, warn: Callable[[str], object]) -> Callable[[bytes], object]:
    """For the inputs that the node does not answer."""
    kind = message_class(type_name)
    if role in ("tf", "tf_static"):
        static, remedy = role == "tf_static", ": start it with a target_frame, or leave out --tf"
        publisher = client.publisher(kind, TF_TOPICS[static], tf_qos(static, _QUEUE), remedy)
    else:
        topic, remedy = _topic_for(role, type_name)
        publisher = client.node.create_publisher(kind, topic, _QUEUE)
        if not client.spin_until(publisher.get_subscription_count, _PATIENCE):
            warn(f"The bag's {role} is not used, since no node subscribes to {publisher.topic_name}{remedy}.")

    def send(data: bytes) -> None:
        publisher.publish(data)
        if not publisher.wait_for_all_acked(Duration(seconds=_PATIENCE)):
            raise TimeoutError(f"the node did not take a message on {publisher.topic_name}")

    return send


def _exchange(client: Client, publisher: Publisher, answers: deque[bytes], data: bytes) -> bytes:
    """Publish, and return the answer that has the same stamp. If the header is unreadable, any answer will do."""
    header = Header.read_or_blank(data)

    def answered() -> bool:
        while answers and header != BLANK_HEADER and header.stamp != Header.read(answers[0]).stamp:
            answers.popleft()
        return bool(answers)

    publisher.publish(data)
    client.wait(answered, f"the node did not answer a message on {publisher.topic_name}")
    return answers.popleft()
