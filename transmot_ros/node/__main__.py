"""`python -m transmot_ros.node`."""

from transmot_ros.node.main import main

main()
