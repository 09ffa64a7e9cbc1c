"""A node's process, from start to Ctrl-C."""

import ctypes
import gc
import pkgutil
import signal
import sys
import tempfile
import traceback

NODES = {
    "transmot_tracker": "transmot_ros.node.tracker_node:TrackerNode",
    "transmot_detector": "transmot_ros.node.detector_node:DetectorNode",
}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def keep_freed_memory() -> None:
    """Keep freed memory, or glibc returns each large image's memory and faults it in again for the next."""
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        # 32 MiB is the highest threshold that glibc accepts, and 256 MiB is what the image buffer may hold.
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def logging_arguments() -> list[str]:
    """ROS refuses to start where it cannot write its log file, as for a user with no home. The console does then."""
    from rclpy.logging import get_logging_directory

    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (RuntimeError, OSError):
        return ["--ros-args", "--disable-external-lib-logs"]
    return []


def main(name: str = "transmot_tracker") -> None:
    """Run the node until it is interrupted, or say why it cannot start."""
    # Loading takes seconds and leaves nothing to clean up, so until it is done Ctrl-C simply ends the process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    import cv2
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions, install_signal_handlers

    # OpenCV's calls here are short, and its worker threads can wait milliseconds for a core that the detector is using.
    cv2.setNumThreads(1)
    rclpy.init(args=[*sys.argv, *logging_arguments()], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = pkgutil.resolve_name(NODES[name])()
    except (ValueError, OSError, RuntimeError, ImportError) as error:
        rclpy.logging.get_logger(name).fatal(f"Cannot start: {error}")
        rclpy.shutdown()
        sys.exit(1)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    keep_freed_memory()
    gc.collect()
    gc.freeze()  # A full collection over every imported module would stall a frame for tens of milliseconds.
    signal.signal(signal.SIGINT, lambda *_: None)  # rclpy's handler ends the loop, and then calls this one.
    install_signal_handlers(SignalHandlerOptions.ALL)

    node.start()
    while rclpy.ok():
        try:
            executor.spin_once()
        except Exception:  # No message or request may end the node. An error caused by shutdown is not logged.
            if rclpy.ok():
                node.get_logger().error(f"A callback failed:\n{traceback.format_exc()}", throttle_duration_sec=5.0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # `ros2 launch` may send a second one while Python exits.
    node.destroy_node()
