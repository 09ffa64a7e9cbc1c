"""The services that name a target, and that save and load identities."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from transmot_ros.srv import Pin
from transmot_ros.stream.pipeline import Pipeline
from transmot_ros.tracking.identity.storage import read_identities


class IdentityServices:
    """`file_name` gives the parameter `identities_file` as it is now."""

    def __init__(self, node: Node, pipeline: Pipeline, file_name: Callable[[], str]) -> None:
        self._pipeline, self._file_name = pipeline, file_name
        node.create_service(Pin, "~/pin", _answering(self._pin))
        node.create_service(Trigger, "~/save_identities", _answering(self._save))
        node.create_service(Trigger, "~/load_identities", _answering(self._load))
        if file_name() and self._path().exists():
            node.get_logger().info(self._load(None))

    def _pin(self, request: Pin.Request) -> str:
        self._pipeline.follow(request.id)
        return f"Following {request.id}." if request.id else "There is no target."

    def _save(self, _: Any) -> str:
        path = self._path()
        if path.exists():
            read_identities(path)  # Anyone on the network can ask, so no other kind of file is ever replaced.
        self._pipeline.tracker.save_identities(path)
        return f"Saved the identities to {path}."

    def _load(self, _: Any) -> str:
        self._pipeline.load_identities(self._path())
        return f"Loaded {len(self._pipeline.tracker.occluded())} identities from {self._path()}."

    def _path(self) -> Path:
        if not self._file_name():
            raise ValueError("set the parameter identities_file first")
        return Path(self._file_name()).expanduser()


def _answering(act: Callable[[Any], str]) -> Callable[[Any, Any], Any]:
    """A service's callback, whose response says what `act` did or why it could not."""

    def answer(request: Any, response: Any) -> Any:
        try:
            response.success, response.message = True, act(request)
        except (ValueError, OSError) as error:
            response.success, response.message = False, str(error)
        return response

    return answer
