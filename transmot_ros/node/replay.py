"""A recording played into a running node, each message after the answer to the one before, so that none is lost."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from rclpy.publisher import Publisher
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from transmot_ros.node.client import Client
from transmot_ros.stream.header import BLANK_HEADER, Header
from transmot_ros.stream.recording import Recorded, images_first


def replay(messages: Iterable[Recorded], image_type: str | None, namespace: str, timeout: float) -> Iterator[bytes]:
    """Reset the node, and yield its serialized tracks for each message of detections. The images are serialized too."""
    with closing(Client("transmot_replay", namespace, timeout)) as client:
        detections = client.publisher(Detection2DArray, "detections")
        tracks = client.listen(Detection2DArray, "tracks", raw=True)
        tracker = _publisher_of(client, "tracks")
        send_image = _image_sender(client, tracker, image_type) if image_type else None
        client.call(Trigger, f"{tracker}/reset")
        for message in images_first(messages):
            if message.detections is not None:
                yield _exchange(client, detections, tracks, message.detections)
            elif send_image:
                send_image(message.image)


def _publisher_of(client: Client, name: str) -> str:
    topic = client.node.resolve_topic_name(name)

    def publishers() -> list[Any]:
        return [
            found for found in client.node.get_publishers_info_by_topic(topic) if "_UNKNOWN_" not in found.node_name
        ]

    client.wait(publishers, f"no node publishes {topic}")
    first = publishers()[0]
    return f"{first.node_namespace.rstrip('/')}/{first.node_name}"


def _image_sender(client: Client, tracker: str, image_type: str) -> Callable[[bytes], bytes]:
    """The node answers each image with predicted boxes, which shows that the image has arrived."""
    compressed = image_type.endswith("CompressedImage")
    kind, topic, transport = (
        (CompressedImage, "image/compressed", "compressed") if compressed else (Image, "image", "raw")
    )
    images = client.publisher(kind, topic, 2, f": start it with image_transport:={transport}, or pass --no-images")
    return partial(_exchange, client, images, client.listen(Detection2DArray, f"{tracker}/predicted", raw=True))


def _exchange(client: Client, publisher: Publisher, answers: deque[bytes], data: bytes) -> bytes:
    """Publish, and return the answer that has the same header. If the header is unreadable, any answer will do."""
    header = Header.read_or_blank(data)

    def answered() -> bool:
        while answers and header not in (BLANK_HEADER, Header.read(answers[0])):
            answers.popleft()
        return bool(answers)

    publisher.publish(data)
    client.wait(answered, f"the node did not answer a message on {publisher.topic_name}")
    return answers.popleft()
