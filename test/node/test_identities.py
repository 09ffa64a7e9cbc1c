from array import array

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from transmot_ros.msg import TrackEvent, TrackEventArray
from transmot_ros.srv import Pin

from transmot_ros.node.testing import header_at
from transmot_ros.stream.header import Header

RATE = 10
CLOTHES = {"ann": ((30, 30, 200), (150, 70, 20)), "stranger": ((40, 170, 40), (200, 200, 200))}  # shirt, trousers
METRES = {"ann": 2.0, "stranger": 3.0}
VECTORS = dict(zip(CLOTHES, np.random.default_rng(0).normal(size=(2, 32)).astype(np.float32), strict=True))


def float_image(values):
    height, width = values.shape
    return Image(height=height, width=width, encoding="32FC1", step=4 * width, data=array("B", values.tobytes()))


class Stage:
    """People at given x, seen by a camera with depth or by a detector that sends its own embeddings."""

    def __init__(self, robot, own_embeddings=False):
        self.robot, self.frame, self.own_embeddings = robot, 0, own_embeddings
        self.depths, self.embeddings = robot.publisher(Image, "depth"), robot.publisher(Image, "embeddings")
        self.infos = robot.publisher(CameraInfo, "camera_info")

    def play(self, seconds, **places):
        """The ids in the last frame, from left to right."""
        for _ in range(round(seconds * RATE)):
            self.frame += 1
            now, robot = self.frame / RATE, self.robot
            picture, depth = np.full((180, 320, 3), 120, np.uint8), np.full((180, 320), 6, np.float32)
            for name, x in places.items():
                picture[30:90, x : x + 44], picture[90:160, x + 4 : x + 40] = CLOTHES[name]
                depth[30:160, x : x + 44] = METRES[name]
            if not self.own_embeddings:
                lens = CameraInfo(width=320, height=180, k=[300.0, 0.0, 160.0, 0.0, 300.0, 90.0, 0.0, 0.0, 1.0])
                self.infos.publish(robot.stamped(lens, now))
                self.depths.publish(robot.stamped(float_image(depth), now))
                robot.show(now, picture)
            elif places:
                self.embeddings.publish(robot.stamped(float_image(np.array([VECTORS[name] for name in places])), now))
            ids = robot.ids(now, [[x, 30, x + 44, 160] for x in places.values()])
        return ids


def ask(robot, name, kind=Trigger, **request):
    response = robot.call(kind, f"transmot_tracker/{name}", **request)
    return response.success, response.message


def test_the_target_is_never_the_stranger_who_takes_its_place(start):
    robot = start(image_wait=1.0).connect()
    stage, targets = Stage(robot), robot.watch(PoseStamped, "target")
    events = robot.watch(TrackEventArray, "events")
    (ann,) = stage.play(2, ann=40)
    assert ask(robot, "pin", Pin, id=ann + 5) == (False, f"there is no track {ann + 5} to pin")
    assert ask(robot, "pin", Pin, id=ann)[0]
    stage.play(1, ann=40)
    stage.play(0.5)
    stage.play(4, stranger=40)
    stranger, returned = stage.play(2, stranger=40, ann=220)
    assert returned == ann != stranger

    robot.wait(lambda: targets and Header.of(targets[-1]) == header_at(stage.frame / RATE))
    assert all(abs(target.pose.position.z - METRES["ann"]) < 0.3 for target in targets)
    stamps = [Header.of(target).stamp for target in targets]
    assert stamps[0] <= header_at(3).stamp
    assert not [stamp for stamp in stamps if header_at(3).stamp < stamp <= header_at(7.5).stamp]
    assert targets[-1].pose.position.x > 0 and targets[-1].pose.orientation.w == 1

    def story():
        return [event.kind for message in events for event in message.events if event.id == ann]

    robot.wait(lambda: story()[-1:] == [TrackEvent.RECOVERED])
    assert story() == [TrackEvent.BORN, TrackEvent.LOST, TrackEvent.RECOVERED]


def test_identities_from_own_embeddings_outlast_a_restart_of_the_node(start, tmp_path):
    first = start().connect()
    Stage(first, own_embeddings=True).play(2, stranger=40, ann=220)
    assert ask(first, "save_identities") == (False, "set the parameter identities_file first")
    first.set(identities_file=str(tmp_path / "people"))
    assert not ask(first, "load_identities")[0]
    assert ask(first, "save_identities")[0]

    second = start(identities_file=str(tmp_path / "people")).connect()
    assert Stage(second, own_embeddings=True).play(2, ann=40, stranger=220) == [2, 1]
    assert ask(second, "load_identities") == (True, f"Loaded 2 identities from {tmp_path / 'people'}.")

    (tmp_path / "notes").write_text("mine")
    second.set(identities_file=str(tmp_path / "notes"))
    assert not ask(second, "save_identities")[0] and (tmp_path / "notes").read_text() == "mine"
