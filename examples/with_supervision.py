"""TransMOT on supervision's `Detections`, wherever a supervision pipeline calls its tracker.

pip install supervision
python examples/with_supervision.py
"""

import numpy as np
import supervision as sv

from transmot_ros import Tracker


def track(tracker: Tracker, detections: sv.Detections, stamp: float, image: np.ndarray | None = None) -> sv.Detections:
    """The detections that belong to a track, with `tracker_id` set. Their masks and data stay with them."""
    tracks = tracker.update(detections.xyxy, detections.confidence, detections.class_id, stamp=stamp, image=image)
    detected = tracks.detection_index >= 0  # the others are tracks that the detector just missed
    tracked = detections[tracks.detection_index[detected]]
    tracked.tracker_id = tracks.ids[detected]
    return tracked


def main() -> None:
    tracker = Tracker()
    for frame in range(60):
        # A person and a dog cross. In practice these come from sv.Detections.from_ultralytics(...) or its kin.
        detections = sv.Detections(
            xyxy=np.array([[100, 50, 160, 220], [400, 160, 490, 220]]) + frame * np.array([[5, 0] * 2, [-5, 0] * 2]),
            confidence=np.array([0.9, 0.8]),
            class_id=np.array([0, 16]),
            data={"class_name": np.array(["person", "dog"])},
        )
        tracked = track(tracker, detections, stamp=frame / 30)
        if frame % 20 == 19:
            names = dict(zip(tracked.tracker_id.tolist(), tracked.data["class_name"].tolist(), strict=True))
            print(f"frame {frame}: {names}")


if __name__ == "__main__":
    main()
