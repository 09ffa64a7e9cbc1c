"""scripts/with-ros python benchmarks/node_latency.py: the node's time, memory and CPU at 30 Hz with 30 boxes."""

import contextlib
import sys
import time

import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from benchmarks.node_load import RATE, TimedRig, crowd, crowd_message, milliseconds
from transmot_ros import Tracker

BOXES, FRAMES = 30, 180


def through_objects(message):
    """The least that a node on rclpy's message objects does: read the boxes into an array, and build an answer."""
    answer = Detection2DArray(header=message.header)
    found = [(d.bbox.center.position, d.bbox, d.results[0].hypothesis) for d in message.detections]
    rows = np.array([(centre.x, centre.y, box.size_x, box.size_y, best.score) for centre, box, best in found])
    for number, row in enumerate(rows.tolist()):
        track = Detection2D(header=message.header, id=str(number), results=[ObjectHypothesisWithPose()])
        box, best = track.bbox, track.results[0].hypothesis
        box.center.position.x, box.center.position.y, box.size_x, box.size_y, best.score = row
        best.class_id = "person"
        answer.detections.append(track)
    return answer


def echo(kind, namespace):
    """A node that tracks nothing."""
    rclpy.init()
    node = rclpy.create_node("echo", namespace=namespace)
    publish, raw = node.create_publisher(Detection2DArray, "tracks", 10).publish, kind == "bytes"
    node.create_subscription(
        Detection2DArray,
        "detections",
        lambda message: publish(message if raw else through_objects(message)),
        10,
        raw=raw,
    )
    print("Ready on", kind, flush=True)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


def latency(rig):
    messages = [crowd_message(frame, BOXES) for frame in range(FRAMES)]
    for frame in rig.paced(FRAMES, 1 / RATE):
        rig.exchange(messages[frame])
    return milliseconds(rig.latencies)


def library_time():
    """At the same pace as the node, since caches go cold between frames."""
    tracker, times = Tracker(device="cpu"), []
    scores, classes = np.full(BOXES, 0.9), np.full(BOXES, "person")
    for frame in range(FRAMES):
        boxes = crowd(frame, BOXES)
        time.sleep(1 / RATE)
        start = time.perf_counter()
        tracker.update(boxes, scores, classes, stamp=frame / RATE)
        times.append(time.perf_counter() - start)
    return milliseconds(times)


def main():
    library = library_time()
    echoes = {}
    for kind in ("bytes", "objects"):
        with contextlib.closing(TimedRig(command=[sys.executable, __file__, kind])) as rig:
            echoes[kind] = latency(rig)
    with contextlib.closing(TimedRig()) as rig:
        cpu, start = rig.cpu_seconds(), time.perf_counter()
        node = latency(rig)
        share, memory = (rig.cpu_seconds() - cpu) / (time.perf_counter() - start), rig.megabytes()

    print(f"| {BOXES} boxes at {RATE} Hz, ms | Median | p99 |\n|---|---|---|")
    for name, (median, p99) in {
        "The node, from publish to receive": node,
        "`Tracker.update` alone": library,
        "A node that only echoes the bytes": echoes["bytes"],
        "A node that only reads and builds message objects": echoes["objects"],
    }.items():
        print(f"| {name} | {median:.2f} | {p99:.2f} |")
    ours, theirs = (node - library - echoes["bytes"])[0], (echoes["objects"] - echoes["bytes"])[0]
    print(f"\nBeyond tracking and transport, the node adds {ours:.2f} ms; message objects alone add {theirs:.2f} ms.")
    print(f"It is ready in {rig.seconds_to_ready:.1f} s, holds {memory:.0f} MB, and uses {share:.1%} of a core.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        echo(sys.argv[1], sys.argv[2].removeprefix("namespace:="))
    else:
        main()
