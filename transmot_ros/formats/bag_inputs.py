"""Which of a bag's topics feed which of the node's inputs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from transmot_ros.formats.bag import IMAGES, Bag, Topic, listing
from transmot_ros.formats.bag_types import CAMERA_INFO, IMAGE, TF
from transmot_ros.formats.options import ReadOptions
from transmot_ros.stream.codecs.message import CUBOID_SIZE
from transmot_ros.stream.codecs.table import CODECS
from transmot_ros.stream.header import Header
from transmot_ros.stream.recording import Recorded

_PEEK = 1000  # Budget: messages searched for a frame_id, which some detectors leave out while they see nothing.


class BagInputs:
    """Topics by their field in `Recorded`. An optional one that is in doubt is left out, with a warning."""

    def __init__(self, bag: Bag, options: ReadOptions, warn: Callable[[str], object], tf: bool) -> None:
        self._bag, self._warn = bag, warn
        self.detections = bag.detection_topic(options.detection_topic)
        self.box_size = self._first_box_size()  # None if there are no boxes
        takes_pictures = options.use_images and (self.box_size or CODECS[self.detections.type].box_size) != CUBOID_SIZE
        self.image = bag.image_topic(options.image_topic) if takes_pictures else None
        depth, info, embeddings = options.depth_topic, options.camera_info_topic, options.embeddings_topic
        headers = (Header.read_or_blank(data) for _, _, data in bag.messages(self.detections))
        first = next((header.frame_id for header in islice(headers, _PEEK) if header.frame_id), "")
        self._frames = {first.removeprefix("/"), self._frame_of(self.image)} - {""}  # the names of their camera

        topics = {"detections": self.detections, "image": self.image}
        if embeddings is not None:
            topics["embeddings"] = bag.named(embeddings, "embeddings", [IMAGE])
        elif options.use_images:
            named = [topic for topic in bag.of_type([IMAGE]) if topic.mentions("embedding") and topic != self.image]
            topics["embeddings"] = self._only(named, "embeddings", self.detections)
        if depth is not None:
            topics["depth"] = bag.named(depth, "depth", IMAGES)
        elif takes_pictures:
            topics["depth"] = self._only(self._depth_candidates(list(topics.values())), "depth")
        if info is not None:
            topics["camera_info"] = bag.named(info, "camera_info", [CAMERA_INFO])
        else:  # Without depth it gives only the image's size, and is seldom missed.
            infos, depths = bag.of_type([CAMERA_INFO]), topics.get("depth")
            self._frames |= {self._frame_of(depths)} - {""}
            topics["camera_info"] = self._only(infos, "camera_info", self.image, depths, quiet=depths is None)
        if tf:
            topics |= {role: self._tf_topic(role) for role in ("tf", "tf_static")}
        self.topics = {role: topic for role, topic in topics.items() if topic}

    def messages(self, *roles: str, decode: bool = True) -> Iterator[Recorded]:
        """Those of these inputs, or of all. Detections stay serialized, and without `decode` so does the rest."""
        topics = {role: topic for role, topic in self.topics.items() if role in roles or not roles}
        for topic, arrival, data in self._bag.messages(*dict.fromkeys(topics.values())):
            message = self._bag.decoded(topic, data) if decode and topic != self.detections else data
            if message is not None:
                yield from (Recorded(arrival, **{role: message}) for role, own in topics.items() if own == topic)

    def _first_box_size(self) -> int | None:
        """The type does not tell, since a Detection3DArray may hold boxes in an image."""
        for _, _, data in self._bag.messages(self.detections):
            with suppress(ValueError):  # The pipeline warns of an unreadable message.
                if len(boxes := CODECS[self.detections.type].read(data).boxes):
                    return boxes.shape[1]
        return None

    def _depth_candidates(self, taken: list[Topic | None]) -> list[Topic]:
        """A coloured rendering of depth is none, and neither is a map of confidence, though it is 32FC1."""
        topics = [topic for topic in self._bag.of_type(IMAGES) if topic not in taken]
        encodings = {topic: self._bag.encoding(topic) for topic in topics}
        named = [t for t in topics if t.mentions("depth") and encodings[t] in ("16UC1", "mono16", "32FC1")]
        found = named or [topic for topic in topics if encodings[topic] == "16UC1"]
        names = {topic.name for topic in found}
        return [topic for topic in found if _parent(topic) not in names]  # A compressed copy adds nothing.

    def _only(self, candidates: list[Topic], role: str, *neighbours: Topic | None, quiet: bool = False) -> Topic | None:
        """The one that has the node's own name for it, or else that is of the detections' camera."""
        own = [topic for topic in candidates if topic.name.strip("/").removesuffix("/compressedDepth") == role]
        fitting = own or [topic for topic in candidates if self._is_of_camera(topic)]
        for neighbour in filter(None, neighbours):
            fitting = [topic for topic in fitting if neighbour.name.startswith(f"{_parent(topic)}/")] or fitting
        if len(fitting) == 1:
            return fitting[0]
        if candidates and not quiet:
            cause = "Several topics could hold it" if fitting else "No topic of it has the detections' frame_id"
            option = f"--{role.replace('_', '-')}-topic"
            self._warn(f"No {role} is read. {cause}: choose with {option} among {listing(candidates)}.")
        return None

    def _is_of_camera(self, topic: Topic) -> bool:
        """Depth that is aligned to a camera has that camera's frame_id."""
        return not self._frames or self._frame_of(topic) in {"", *self._frames}

    def _frame_of(self, topic: Topic | None) -> str:
        message = topic and self._bag.first(topic)
        return message.header.frame_id.removeprefix("/") if message else ""

    def _tf_topic(self, name: str) -> Topic | None:
        """Of several robots' topics, the one in the nearest namespace around the detections."""
        topics = [topic for topic in self._bag.of_type([TF]) if topic.name.rpartition("/")[2] == name]
        around = [topic for topic in topics if self.detections.name.startswith(f"{_parent(topic)}/")]
        return max(around, key=lambda topic: len(topic.name), default=topics[0] if len(topics) == 1 else None)


def _parent(topic: Topic) -> str:
    return topic.name.rpartition("/")[0]
