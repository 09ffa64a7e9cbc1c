import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("home", [{}, {"HOME": os.devnull}], ids=["no home", "a home that cannot be written"])
def test_ros_starts_without_a_place_for_its_log_file(home):
    """The refused parameter shows that the node got as far as reading it, and can log."""
    environment = {name: value for name, value in os.environ.items() if name not in ("HOME", "ROS_HOME", "ROS_LOG_DIR")}
    command = [sys.executable, "-m", "transmot_ros.node", "--ros-args", "-p", "image_transport:=pigeon"]
    ran = subprocess.run(command, env=environment | home, capture_output=True, text=True, timeout=120, check=False)
    assert "Cannot start: image_transport must be" in ran.stderr and "Traceback" not in ran.stderr
