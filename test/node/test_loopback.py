import os
import subprocess
import sys

from transmot_ros.node.loopback import DOMAINS


def test_a_command_is_kept_off_the_network_whatever_the_shell_had_set():
    shell = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "localhost", "ROS_DISTRO": "humble"}
    command = [sys.executable, "-m", "transmot_ros.node.loopback", "env"]
    printed = subprocess.run(command, env=os.environ | shell, capture_output=True, text=True, check=True).stdout
    seen = dict(line.partition("=")[::2] for line in printed.splitlines())
    assert (seen["ROS_AUTOMATIC_DISCOVERY_RANGE"], seen["ROS_LOCALHOST_ONLY"]) == ("LOCALHOST", "1")
    assert int(seen["ROS_DOMAIN_ID"]) in DOMAINS and "ROS_STATIC_PEERS" not in seen
