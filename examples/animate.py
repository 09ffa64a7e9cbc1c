"""Track the simulated demo scene and save it as an animation.

pip install pillow
python examples/animate.py docs/demo.gif
"""

import argparse
from itertools import islice
from pathlib import Path

import cv2
from PIL import Image

from transmot_ros import Tracker
from transmot_ros.training.simulator import demo_scene, render
from transmot_ros.vision.drawing import Painter

SCALE = 0.5
STRIDE = 3  # every frame is tracked, and one in this many is kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seconds", type=float, default=5.0)
    arguments = parser.parse_args()

    scene, tracker, painter, pictures = demo_scene(), Tracker(), Painter(), []
    found = scene.detections
    frames = zip(scene.stamps, scene.rows_by_frame(found), render(scene), strict=True)
    for index, (stamp, rows, image) in enumerate(islice(frames, round(arguments.seconds * scene.rate))):
        tracks = tracker.update(found.boxes[rows], found.scores[rows], stamp=stamp, image=image)
        if index % STRIDE == 0:
            small = cv2.resize(image, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_AREA)
            picture = painter.draw(small, tracks, tracker.occluded(), stamp, scale=SCALE)
            pictures.append(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))

    # One palette for all, without dithering: what stands still then costs nothing after the first picture.
    palette = Image.fromarray(cv2.vconcat(pictures[::4])).quantize(192, Image.Quantize.FASTOCTREE)
    first, *rest = (Image.fromarray(rgb).quantize(palette=palette, dither=Image.Dither.NONE) for rgb in pictures)
    first.save(arguments.out, save_all=True, append_images=rest, duration=1000 * STRIDE / scene.rate, loop=0)


if __name__ == "__main__":
    main()
