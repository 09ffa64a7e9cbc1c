"""Count who crosses a line and who enters a zone, with supervision.

pip install supervision
python examples/count.py
"""

import numpy as np
import supervision as sv

from transmot_ros import Tracker
from transmot_ros.adapters import track_supervision

FEET = [sv.Position.BOTTOM_CENTER]
RATE = 30  # frames a second


def detect(frame: int) -> sv.Detections:
    """Two people walk to the right and one to the left. Yours come from sv.Detections.from_ultralytics or its kin."""
    starts = np.array([[20, 40, 60, 160], [80, 220, 130, 380], [560, 200, 610, 350]])
    steps = np.array([[4, 0, 4, 0], [5, 0, 5, 0], [-5, 0, -5, 0]])
    return sv.Detections(starts + frame * steps, confidence=np.full(3, 0.9), class_id=np.zeros(3, int))


def main() -> None:
    tracker, visitors = Tracker(), set()
    line = sv.LineZone(sv.Point(320, 0), sv.Point(320, 480), triggering_anchors=FEET)
    zone = sv.PolygonZone(np.array([[260, 300], [380, 300], [380, 420], [260, 420]]), triggering_anchors=FEET)
    for frame in range(3 * RATE):
        tracked = track_supervision(tracker, detect(frame), stamp=frame / RATE)
        line.trigger(tracked)
        visitors.update(tracked.tracker_id[zone.trigger(tracked)])
    print(f"to the right: {line.in_count}\nto the left: {line.out_count}\nthrough the zone: {len(visitors)}")


if __name__ == "__main__":
    main()
