"""Detect, track and draw everything in a video, with a detector from Hugging Face.

pip install transformers timm pillow
python examples/detect_and_track.py street.mp4 tracked.mp4
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
from PIL import Image
from transformers import pipeline

from transmot_ros import Tracker
from transmot_ros.formats.video import write_video
from transmot_ros.vision.drawing import Painter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("out", type=Path, help="a new .mp4")
    parser.add_argument("--model", default="facebook/detr-resnet-50", help="any object detector, by name or folder")
    arguments = parser.parse_args()
    video = cv2.VideoCapture(str(arguments.video))
    if not video.isOpened():
        parser.error(f"{arguments.video} is not a readable video")
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already")

    detect = pipeline("object-detection", arguments.model)
    tracker, painter, classes = Tracker(), Painter(), {}
    with write_video(arguments.out, video.get(cv2.CAP_PROP_FPS)) as write:
        while (image := video.read()[1]) is not None:
            stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # Keep the doubtful boxes too: they carry tracks through occlusions.
            found = detect(Image.fromarray(image[..., ::-1]), threshold=0.3)
            tracks = tracker.update(
                [[item["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for item in found],
                [item["score"] for item in found],
                [item["label"] for item in found],
                stamp=stamp,
                image=image,
            )
            write(painter.draw(image, tracks, tracker.occluded(), stamp))
            classes.update(zip(tracks.ids.tolist(), tracks.classes.tolist(), strict=True))
    for name, count in Counter(classes.values()).most_common():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
