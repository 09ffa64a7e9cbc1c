"""The real node in a process of its own, with a client to feed it. For tests and benchmarks, on loopback only."""

import os
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from lifecycle_msgs.srv import GetState
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from transmot_ros.node.client import Client
from transmot_ros.node.loopback import use_loopback
from transmot_ros.node.settings import NODE_NAME
from transmot_ros.stream.codecs.detection2d_array import write_detections
from transmot_ros.stream.codecs.message import DetectionMessage
from transmot_ros.stream.header import SECOND, Header

START = 1_700_000_000 * SECOND
FIRST_START = 600.0  # seconds. A first start compiles the kernels, which can take minutes on a busy machine.


def header_at(seconds: float) -> Header:
    """The header of a frame this long into a made-up recording."""
    return Header.at(START + round(seconds * SECOND), "camera")


def detections_message(header: Header, boxes: Any) -> bytes:
    """Confident detections of people, serialized."""
    boxes = np.reshape(boxes, (-1, 4))
    return write_detections(DetectionMessage(header, boxes, np.full(len(boxes), 0.9), np.full(len(boxes), "person")))


class Rig(Client):
    """Starts the node in a fresh namespace, which the client shares. `command` starts it some other way."""

    def __init__(
        self, parameters: dict[str, Any] | None = None, *remaps: str, command: list[str] | None = None
    ) -> None:
        use_loopback()
        self.namespace = f"/rig_{uuid.uuid4().hex[:8]}"
        self._folder = tempfile.TemporaryDirectory()
        self._log, params_file = Path(self._folder.name, "log"), Path(self._folder.name, "parameters.yaml")
        text = yaml.safe_dump({"/**": {"ros__parameters": {"device": "cpu", **(parameters or {})}}})
        params_file.write_text(text.replace("{namespace}", self.namespace), encoding="utf-8")
        if command:
            command = [*command, f"namespace:={self.namespace}", f"params_file:={params_file}"]
        else:
            command = [sys.executable, "-m", "transmot_ros.node", "--ros-args", "--params-file", str(params_file)]
            command += [part for rule in (f"__ns:={self.namespace}", *remaps) for part in ("-r", rule)]
        with self._log.open("wb") as log:
            environment = {**os.environ, "PYTHONUNBUFFERED": "1", "ROS_LOG_DIR": self._folder.name}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, start_new_session=True)
        super().__init__("rig", self.namespace, timeout=60.0)

    @property
    def log(self) -> str:
        """Everything that the process has written."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    def wait_for_log(self, text: str) -> None:
        """Wait for a line, even through a first start."""
        timeout = self._timeout if "Ready on" in self.log else FIRST_START
        self.spin_until(lambda: text in self.log or self.process.poll() is not None, timeout)
        if text not in self.log:
            raise TimeoutError(f"the node did not log {text!r}:\n{self.log}")

    def state(self) -> str:
        """The lifecycle state. Once this has returned, the node knows of every earlier `listen`."""
        name = f"{NODE_NAME}/get_state"
        if name in self._services:  # Discovery is in order, so an answer to a new client implies the subscriptions.
            self.node.destroy_client(self._services.pop(name))
        return self.call(GetState, name).current_state.label

    def set(self, **values: Any) -> SetParametersResult:
        """Set parameters in one atomic request."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(
            SetParametersAtomically, f"{NODE_NAME}/set_parameters_atomically", parameters=parameters
        ).result

    def interrupt(self) -> int:
        """Press Ctrl-C, and return the exit status."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        try:
            return self.process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            raise

    def close(self) -> None:
        self.interrupt()
        super().close()
        self._folder.cleanup()
