"""A node that talks to the tracker in lock step, for `transmot replay`, the tests and the benchmarks."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

_RETRY = 2.0  # seconds between requests. Chosen by judgement, as far longer than a node takes to answer.


class Client:
    """Has a ROS context of its own. Every wait ends in a TimeoutError after `timeout` seconds."""

    def __init__(self, name: str, namespace: str, timeout: float) -> None:
        self._context, self._timeout = Context(), timeout
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = Node(name, namespace=namespace, context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._services: dict[str, Any] = {}

    def close(self) -> None:
        """Leave the ROS graph."""
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def publisher(self, kind: type, topic: str, qos: QoSProfile | int = 10, remedy: str = "") -> Publisher:
        """A publisher, once it has a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count, f"no node subscribes to {publisher.topic_name}{remedy}")
        return publisher

    def listen(self, kind: type, topic: str, raw: bool = False) -> deque:
        """A queue that fills during waits. The other node has discovered it once it has answered a later `call`."""
        messages: deque = deque()
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), 1000, raw=raw)
        return messages

    def call(self, kind: Any, name: str, **request: Any) -> Any:
        """A service's response. The request is repeated, since answers to an undiscovered client are lost."""
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        service = self._services[name]
        self.wait(service.service_is_ready, f"no node offers {name}")
        for _ in range(max(round(self._timeout / _RETRY), 1)):
            response = service.call_async(kind.Request(**request))
            if self.spin_until(response.done, _RETRY):
                return response.result()
        raise TimeoutError(f"after {self._timeout:g} s, {name} did not answer")

    def wait(self, condition: Callable[[], object], otherwise: str = "the awaited thing did not happen") -> None:
        """Receive messages until `condition` holds."""
        if not self.spin_until(condition, self._timeout):
            raise TimeoutError(f"after {self._timeout:g} s, {otherwise}")

    def spin_until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Receive messages for at most `seconds`, and say whether `condition` came to hold."""
        deadline = time.monotonic() + seconds
        while not condition():
            left = deadline - time.monotonic()
            if left <= 0:
                return False
            self._executor.spin_once(min(left, 0.05))
        return True
