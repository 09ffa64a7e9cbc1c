"""Subscriptions whose reliability follows their publishers', and publishers that work only for a subscriber."""

from collections.abc import Callable, Collection
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

# Chosen by judgement, to hold the detections of a two-second stall at 120 Hz. The outputs need the same depth, because
# catching up answers the whole queue in one burst.
QUEUE_DEPTH = 256
_QUEUE_POLICIES = (QoSPolicyKind.HISTORY, QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY)
_RELIABILITIES = {"auto": None, "reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}


class Input:
    """A subscription that is reliable unless a publisher is best effort, since best effort loses most large images."""

    def __init__(
        self, node: Node, kind: type, name: str, callback: Callable[[Any], None], depth: int, raw: bool = False
    ) -> None:
        self.topic: str = node.resolve_topic_name(name)
        self.received = 0
        self._node, self._kind, self._name = node, kind, name
        self._callback, self._depth, self._raw = callback, depth, raw
        self._subscription: Subscription | None = None
        # rclpy's own override is fixed at its first value, so it could not follow the publishers.
        override = f"qos_overrides.{self.topic}.subscription.reliability"
        descriptor = ParameterDescriptor(description="auto, reliable or best_effort", read_only=True)
        reliability = node.declare_parameter(override, "auto", descriptor).value
        if reliability not in _RELIABILITIES:
            raise ValueError(f"{override} must be {descriptor.description}, not {reliability!r}")
        self._override = _RELIABILITIES[reliability]

    def set_type(self, kind: type) -> None:
        """Take another type of message, from the next `connect` on."""
        self.disconnect()
        self._kind = kind

    def published_types(self) -> set[str]:
        """The types that the topic's publishers have."""
        return {publisher.topic_type for publisher in self._publishers()}

    def connect(self) -> None:
        """Subscribe, or subscribe anew if the publishers now call for the other reliability."""
        offered = [publisher.qos_profile.reliability for publisher in self._publishers()]
        suited = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        reliability = suited if self._override is None else self._override
        if self._subscription and self._subscription.qos_profile.reliability == reliability:
            return
        self.disconnect()
        self._subscription = self._node.create_subscription(
            self._kind,
            self._name,
            self._receive,
            QoSProfile(depth=self._depth, reliability=reliability),
            raw=self._raw,
            qos_overriding_options=QoSOverridingOptions(_QUEUE_POLICIES),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),  # A QoS mismatch needs no warning.
        )

    def disconnect(self) -> None:
        """Unsubscribe."""
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def take(self) -> list[Any]:
        """The messages that are waiting now. The executor would hand over only one for each round of its loop."""
        messages: list[Any] = []
        if self._subscription:
            with self._subscription.handle:
                while len(messages) < self._depth and (
                    taken := self._subscription.handle.take_message(self._kind, self._raw)
                ):
                    messages.append(taken[0])
        self.received += len(messages)
        return messages

    def why_silent(self, other_types: Collection[str] = ()) -> str:
        """The likely cause, from the graph. A topic of one of the `other_types` would do too."""
        wanted = f"{self._kind.__module__.split('.')[0]}/msg/{self._kind.__name__}"
        publishers = self._publishers()
        if publishers and all(publisher.topic_type != wanted for publisher in publishers):
            return f"it is published as {publishers[0].topic_type}, not {wanted}"
        if publishers:
            return f"{publishers[0].node_name} advertises it, but sends nothing that its QoS lets through"
        own = {publisher.topic_name for publisher in self._node.publishers}
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if {wanted, *other_types} & set(types) and name not in own and self._node.count_publishers(name)
        ]
        return "nothing publishes it" + (f", but {', '.join(others[:5])} has a suitable type" if others else "")

    def _publishers(self) -> list[Any]:
        return self._node.get_publishers_info_by_topic(self.topic)

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._callback(message)


class Output:
    """A reliable publisher, which subscribers of either reliability hear."""

    def __init__(self, node: Node, kind: type, name: str, depth: int = 10) -> None:
        self._node, self._name, self._depth = node, name, depth
        self._advertise(kind)
        self.topic: str = self._publisher.topic_name

    def set_type(self, kind: type) -> None:
        """Publish another type of message from now on."""
        self._node.destroy_publisher(self._publisher)
        self._advertise(kind)

    @property
    def wanted(self) -> bool:
        """Whether anything subscribes."""
        return self._publisher.get_subscription_count() > 0

    def _advertise(self, kind: type) -> None:
        overrides = QoSOverridingOptions((*_QUEUE_POLICIES, QoSPolicyKind.RELIABILITY))
        self._publisher = self._node.create_publisher(kind, self._name, self._depth, qos_overriding_options=overrides)
        self.publish = self._publisher.publish
