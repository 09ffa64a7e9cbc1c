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

  # The Dockerfile, which has the steps of docs/install.md, and then the node's tests, the launch file's among them.
  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} --build-arg EXTRA_PACKAGES="pytest>=8 hypothesis" -t transmot_ros .
      - run: >
          docker run --rm --user root --shm-size=1g -e PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 transmot_ros
          bash -c 'colcon test --event-handlers console_direct+ && colcon test-result --verbose'
