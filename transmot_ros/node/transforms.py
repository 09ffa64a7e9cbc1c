"""The node's subscriptions to tf."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from transmot_ros.node.message_type import message_class
from transmot_ros.stream.tf import TransformTree

TF_TOPICS = {False: "/tf", True: "/tf_static"}  # by whether they are static
_DEPTH = 100  # messages, as tf2's listener queues


def tf_qos(static: bool, depth: int = _DEPTH) -> QoSProfile:
    """Static transforms are sent once, and kept by their publisher for those who come later."""
    durability = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=depth, durability=durability)


class TfListener:
    """Feeds a tree from tf. It costs nothing until `listen` is called, since tf can be busy."""

    def __init__(self, node: Node, transforms: TransformTree) -> None:
        self._node, self._transforms = node, transforms
        self._subscriptions: list[Any] = []

    def listen(self) -> None:
        """Subscribe, if that has not been done."""
        if not self._subscriptions:
            kind = message_class("tf2_msgs/msg/TFMessage")
            self._subscriptions = [
                self._node.create_subscription(kind, topic, self._receiver(static), tf_qos(static))
                for static, topic in TF_TOPICS.items()
            ]

    def take(self) -> None:
        """Take in what is waiting now. The executor would hand over only one message for each round of its loop."""
        for subscription in self._subscriptions:
            with subscription.handle:
                for _ in range(_DEPTH):
                    taken = subscription.handle.take_message(subscription.msg_type, False)
                    if not taken:
                        break
                    subscription.callback(taken[0])

    def _receiver(self, static: bool) -> Callable[[Any], None]:
        return lambda message: self._transforms.add(message, static)
