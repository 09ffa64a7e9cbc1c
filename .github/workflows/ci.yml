name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  # The steps of docs/install.md, and then the node's tests, the launch file's among them.
  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    defaults:
      run:
        shell: bash
    env:
      PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/transmot_ros
      - name: Install
        run: |
          apt-get update
          apt-get install -y python3-venv
          rosdep update
          rosdep install --from-paths src --ignore-src -y
          python3 -m venv --system-site-packages .venv
          major=$(python3 -c 'import numpy; print(numpy.__version__.split(".")[0])')
          .venv/bin/pip install "numpy==$major.*" "numpy>=1.23" -r src/transmot_ros/scripts/requirements/run.txt
          .venv/bin/pip install "pytest>=8" hypothesis
      - name: Build and test
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          source .venv/bin/activate
          colcon build --cmake-args -DPython3_EXECUTABLE="$(command -v python3)"
          source install/setup.bash
          colcon test --event-handlers console_direct+
          colcon test-result --verbose
