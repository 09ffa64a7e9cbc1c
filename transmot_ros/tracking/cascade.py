"""One frame through the cascade (§4.4, fig. 4)."""

import numpy as np

from transmot_ros.model.config import ModelConfig
from transmot_ros.runtime.engines import Engine
from transmot_ros.tracking.camera import follow_camera, shift_of_boxes
from transmot_ros.tracking.candidates import read_candidates
from transmot_ros.tracking.lifecycle import begin_frame, end_frame
from transmot_ros.tracking.looks import Looks
from transmot_ros.tracking.motion_stage import match_by_motion
from transmot_ros.tracking.occlusion_stage import match_after_occlusion
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.sight import Sight
from transmot_ros.tracking.state import TRACKLET, new_scene
from transmot_ros.tracking.transmot_stage import TransMOTStage

FIRST_ROOM = 256  # tracklets


class Cascade:
    """The tracklets, and the step that carries them from one frame to the next."""

    def __init__(self, config: ModelConfig, engine: Engine | None, first_id: int = 1) -> None:
        self.transmot = TransMOTStage(config, engine)
        self._room = np.zeros(FIRST_ROOM, TRACKLET)
        self.tracklets = self._room[:0]
        self.scenes = new_scene(first_id - 1)
        self.looks = Looks()
        self._as_in_paper = config.paper_objective
        self._periods = np.array(config.slot_periods)

    def step(
        self, boxes: np.ndarray, scores: np.ndarray, labels: np.ndarray, stamp: float, sight: Sight, settings: Settings
    ) -> np.ndarray:
        """Track one frame, and return its candidates."""
        scenes, looks = self.scenes, self.looks
        candidates = read_candidates(boxes, scores, labels, scenes)
        tracklets = self._room[: begin_frame(self.tracklets, scenes, stamp, settings.max_occlusion)]
        if settings.camera_motion and not self._as_in_paper:
            transform = sight.camera_motion(candidates)
            follow_camera(tracklets, shift_of_boxes(tracklets, candidates) if transform is None else transform, scenes)

        match_by_motion(tracklets, candidates, scenes, settings, 0.0 if self._as_in_paper else settings.rival_margin)
        looks.observe(tracklets, candidates, sight.embedder(candidates), sight.budget(settings.max_crops))
        self.transmot.match(tracklets, candidates, scenes, looks, settings)
        match_after_occlusion(tracklets, candidates, scenes, looks, settings)

        looks.learn(tracklets, candidates)
        self._make_room(len(tracklets) + len(candidates))
        count = end_frame(
            self._room,
            len(tracklets),
            candidates,
            scenes,
            self._periods,
            settings.birth_threshold,
            settings.report_threshold,
            settings.max_coast,
            settings.max_occlusion,
        )
        self.tracklets = self._room[:count]
        return candidates

    def _make_room(self, count: int) -> None:
        if count > len(self._room):
            room = np.zeros(4 * count, TRACKLET)  # rows take no memory until they are written
            room[: len(self.tracklets)] = self.tracklets
            self._room = room
