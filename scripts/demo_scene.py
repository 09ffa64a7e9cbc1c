"""Write the demo's generated scene into a folder, and print where it is."""

import sys
from pathlib import Path

from transmot_ros.formats.motchallenge import VIDEO, write_sequence
from transmot_ros.formats.video import write_video
from transmot_ros.training.simulator import demo_scene, render

scene = demo_scene()
folder = Path(sys.argv[1]) / scene.name
write_sequence(scene, folder)
with write_video(folder / VIDEO, scene.rate) as add:
    for image in render(scene):
        add(image)
print(folder)
