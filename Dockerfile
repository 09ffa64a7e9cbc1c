# The steps of docs/install.md, without RViz. This file has not been built yet.
#   docker build -t transmot_ros .
#   docker run --rm --net=host --ipc=host transmot_ros ros2 launch transmot_ros tracker.launch.py detections:=/yolo/detections
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /ws

COPY package.xml src/transmot_ros/
RUN apt-get update && rosdep update --rosdistro "$ROS_DISTRO" \
    && rosdep install --from-paths src --ignore-src -y --skip-keys rviz2 \
    && rm -rf /var/lib/apt/lists/*

# More for pip, such as "transformers timm" for the detector.
ARG EXTRA_PACKAGES=""
COPY scripts/requirements/run.txt /tmp/
RUN python3 -m venv --system-site-packages .venv \
    && major=$(python3 -c 'import numpy; print(numpy.__version__.split(".")[0])') \
    && .venv/bin/pip install --no-cache-dir "numpy==$major.*" "numpy>=1.23" -r /tmp/run.txt $EXTRA_PACKAGES
ENV VIRTUAL_ENV=/ws/.venv PATH=/ws/.venv/bin:$PATH

COPY . src/transmot_ros
RUN source "/opt/ros/$ROS_DISTRO/setup.bash" && colcon build --packages-select transmot_ros \
    && source install/setup.bash && transmot compile && rm -rf ~/.cache/transmot_ros

# Shared memory reaches only processes of the same user, and 1000 is the first user on most hosts.
RUN install -d -o 1000 -g 1000 /home/transmot
ENV HOME=/home/transmot
USER 1000:1000
ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "transmot_ros", "tracker.launch.py"]
