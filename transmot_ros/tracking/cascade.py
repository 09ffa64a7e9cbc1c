"""One frame through the cascade (§4.4, fig. 4)."""

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.model.config import ModelConfig
from transmot_ros.model.graphs import PairScores
from transmot_ros.runtime.engines import Engine
from transmot_ros.runtime.kernels import kernel
from transmot_ros.tracking.candidates import measure_overlaps
from transmot_ros.tracking.detections import Detections
from transmot_ros.tracking.events import Events
from transmot_ros.tracking.frame import FrameState, apply_matches
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.graphs.gate import Links, choose_links
from transmot_ros.tracking.identity.gallery import Embeddings, Gallery, update_galleries
from transmot_ros.tracking.identity.pinning import without_strangers
from transmot_ros.tracking.identity.reidentification import reidentify
from transmot_ros.tracking.lifecycle import Lifecycle, update_tracklets
from transmot_ros.tracking.motion.camera import compensate_camera_motion
from transmot_ros.tracking.motion.depth import judge_depths
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.stages.motion import discard_weak, match_by_motion
from transmot_ros.tracking.stages.occlusion import discard_duplicates, find_newcomers, match_by_position
from transmot_ros.tracking.stages.transmot import PairScorer, match_by_scores
from transmot_ros.tracking.tracks import Stage


class Cascade:
    """The tracklets, and the step that carries them from one frame to the next."""

    def __init__(self, geometry: Geometry, config: ModelConfig, engine: Engine | None, first_id: int = 1) -> None:
        self.lifecycle = Lifecycle(geometry, config.slot_periods, first_id)
        self.scorer = PairScorer(geometry, config, engine)
        self.gallery = Gallery()
        self.candidates = np.zeros(0)  # of the latest frame

    def step(self, detections: Detections, stamp: float, inputs: FrameInputs, settings: Settings) -> Events:
        """Track one frame, and return what happened."""
        lifecycle, gallery = self.lifecycle, self.gallery
        frame = lifecycle.predict(detections, stamp, settings)
        self.candidates = frame.candidates
        links = _stage_1(frame, inputs.camera_motion(frame, settings), settings.record)
        gallery.embed(frame, links, *inputs.embedder(frame, detections, settings.max_crops))
        if lifecycle.pinned or len(gallery.embeddings.views):
            links = without_strangers(frame, links, gallery.embeddings)
        scores = self.scorer.score(frame, links, gallery.embeddings, settings)
        count, events = _stages_2_and_3(frame, links, scores, gallery.embeddings, settings.record, *lifecycle.storage)
        return lifecycle.end_frame(count, events)


@kernel
def _stage_1(frame: FrameState, camera_motion: np.ndarray, record: np.ndarray) -> Links:
    """Confident tracklets take the candidate on their prediction. Returns the pairs that are left for the network."""
    settings = record[0]
    if settings.camera_motion:
        compensate_camera_motion(frame, camera_motion)
    apply_matches(frame, match_by_motion(frame, settings), Stage.MOTION)
    discard_weak(frame, settings.min_score)
    measure_overlaps(frame)
    if frame.stream_stats[0].has_depths:
        judge_depths(frame)
    return choose_links(frame, settings)


@kernel
def _stages_2_and_3(
    frame: FrameState,
    links: Links,
    scores: PairScores,
    embeddings: Embeddings,
    record: np.ndarray,
    buffer: np.ndarray,
    slot_periods: np.ndarray,
) -> tuple[int, Events]:
    """The network's scores match the rest. Then what would get a new id may be a duplicate, or a lost track."""
    settings = record[0]
    matches, estimates = match_by_scores(frame, links, scores, settings.match_threshold)
    apply_matches(frame, matches, Stage.TRANSMOT)

    discard_duplicates(frame, estimates, settings.duplicate_overlap)
    newcomers = find_newcomers(frame, estimates, settings)
    apply_matches(frame, reidentify(frame, newcomers, embeddings, settings.look_threshold), Stage.OCCLUSION)
    apply_matches(frame, match_by_position(frame, newcomers, embeddings, settings), Stage.OCCLUSION)

    update_galleries(frame, embeddings)
    return update_tracklets(buffer, frame, estimates, slot_periods, settings)
