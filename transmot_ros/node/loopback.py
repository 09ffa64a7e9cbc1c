"""Keeps the tests, the demo and the benchmarks off the network.

`python -m transmot_ros.node.loopback COMMAND...` does the same for a command.
"""

import os
import sys

# On Linux, ROS 2's domains 0 to 101 have ports below the ephemeral range. Robots mostly use the lowest ones.
DOMAINS = range(30, 100)


def use_loopback() -> None:
    """Confine this process and its children to loopback, in a domain chosen by the process id."""
    domain = DOMAINS[os.getpid() % len(DOMAINS)]
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(domain))
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":  # Humble ignores the discovery range.
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


if __name__ == "__main__":
    use_loopback()
    os.execvp(sys.argv[1], sys.argv[1:])
