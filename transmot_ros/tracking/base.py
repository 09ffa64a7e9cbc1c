"""What `Tracker` and `Tracker3D` share."""

import math
import operator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.model.config import KIND, ModelConfig
from transmot_ros.model.engine import Network
from transmot_ros.runtime.devices import resolve_device
from transmot_ros.runtime.weights import Weights, open_weights
from transmot_ros.tracking.assignment import assign
from transmot_ros.tracking.cascade import Cascade
from transmot_ros.tracking.classes import ClassNames
from transmot_ros.tracking.clock import USUAL_STEP
from transmot_ros.tracking.detections import Detections, read_boxes
from transmot_ros.tracking.events import Event, EventKind, read_events
from transmot_ros.tracking.frame_inputs import FrameInputs
from transmot_ros.tracking.identity import storage
from transmot_ros.tracking.report import report
from transmot_ros.tracking.settings import Settings
from transmot_ros.tracking.tracks import Tracks

STAMP_DIGITS = 5  # Bound: coarser than a float's error on a Unix time, so that the clock's origin changes no track.
LONGEST_SPAN = 1e10  # Bound: more seconds than any clock has counted.


class BaseTracker:
    """Everything but `update`, for any geometry."""

    geometry: ClassVar[Geometry]
    encoder_weights: Weights | None = None
    _shipped_weights: ClassVar[dict[str, str]] = {}  # the files that the setting `weights` means for this geometry

    def __init__(self, **settings: Any) -> None:
        given = Settings().changed(settings)
        self.device = resolve_device(given.device)
        self.weights = open_weights(self._shipped_weights.get(given.weights, given.weights), KIND)
        self._config = ModelConfig.of(self.weights)
        self.settings = Settings().changed(self._config.default_settings | settings)
        device = "cpu" if self.device == "cpu" else self.settings.device  # `auto` leaves small work to the CPU.
        self._engine = Network(self.weights, device)
        self._inputs = self._open_inputs(device)
        self.dropped_boxes = 0
        self._first: float | None  # the stream's first stamp
        self._given: Detections | None  # in the latest frame
        self._detections: Detections | None  # the same as `detections` gives them, once it has been asked
        self._loaded_from: str | None  # what made the embeddings of loaded identities
        self._restart(first_id=1)
        self._warm_up()
        self._restart(first_id=1)
        self._events = np.zeros((0, 3), np.int64)

    def replay(self, detections: Detections, stamp: float) -> Tracks:
        """Track a frame that `detections` once gave. The tracks are in that frame of reference too."""
        self._step(detections, stamp)
        return self._report(True, 0.0)

    @property
    def events(self) -> tuple[Event, ...]:
        """What happened to the tracks in the latest frame, or in a `reset` or `load_identities` since."""
        return read_events(self._events)

    @property
    def detections(self) -> Detections | None:
        """The latest frame's detections with their classes, and the embeddings that were used. `offline` logs them."""
        if self._given and not self._detections:
            given, views, embeddings = self._given, self._cascade.gallery.embeddings.views, None
            if len(views):
                embeddings = np.zeros((len(given.boxes), views.shape[1]), np.float32)
                embeddings[self._cascade.candidates["index"]] = views
            self._detections = given._replace(labels=self._classes.to_classes(given.labels), embeddings=embeddings)
        return self._detections

    @property
    def pinned(self) -> frozenset[int]:
        """The ids that are pinned."""
        return frozenset(self._cascade.lifecycle.pinned)

    @property
    def next_id(self) -> int:
        """The id that the next track will get. Raise it to go on from another tracker's."""
        return int(self._cascade.lifecycle.stream_stats["ids"][0]) + 1

    @next_id.setter
    def next_id(self, id: int) -> None:
        self._cascade.lifecycle.stream_stats["ids"] = max(id, self.next_id) - 1

    def pin(self, id: int) -> None:
        """Never forget this track or merge it away, and rather lose it than give it someone else's detection."""
        self._cascade.lifecycle.set_pinned(operator.index(id), True)

    def unpin(self, id: int) -> None:
        """Make a track an ordinary one again, if it is pinned."""
        self._cascade.lifecycle.set_pinned(operator.index(id), False)

    def save_identities(self, path: str | Path) -> None:
        """Write every remembered track's id, class, gallery and pin. The file is written whole or not at all."""
        encoder = storage.OWN_EMBEDDINGS if self._inputs.own_embeddings else self._encoder_name
        storage.write_identities(storage.extract(self._cascade, self._classes), encoder, Path(path).expanduser())

    def load_identities(self, path: str | Path) -> None:
        """Start afresh with a file's tracks, as lost ones. An error changes nothing."""
        identities, encoder = storage.read_identities(Path(path).expanduser())
        width, is_own = identities.galleries.shape[2], encoder == storage.OWN_EMBEDDINGS
        if width and not is_own and encoder.split()[-1] != self._encoder_name.split()[-1]:
            raise ValueError(f"{path} holds appearances from {encoder}, and this tracker has {self._encoder_name}")
        read_boxes(self.geometry, identities.boxes, len(identities.boxes))
        self._replace_tracks(identities, is_own)
        self._loaded_from = encoder if width else None

    def configure(self, **changes: Any) -> None:
        """Change settings from the next frame on. Tracks live on. A ValueError changes nothing."""
        self.settings = self.settings.changed(changes, running=True)

    def occluded(self) -> Tracks:
        """The tracks that are remembered but were not reported in the latest frame, at their predicted boxes."""
        return self._tracks(False, 0.0)

    def predict(self, stamp: float) -> Tracks:
        """The latest frame's tracks, moved to where they should be at `stamp`. Changes nothing."""
        return self._tracks(True, self._since_first(stamp) - self._now)

    def reset(self, *, keep_pinned: bool = False) -> None:
        """Forget the clock and every track, or all but the pinned ones. Ids go on from where they were."""
        kept = storage.extract(self._cascade, self._classes, only_pinned=True) if keep_pinned and self.pinned else None
        self._replace_tracks(kept, bool(kept) and self._inputs.own_embeddings)

    def check_embeddings(self, embeddings: np.ndarray | None) -> None:
        """Raise the ValueError that `update` would for embeddings of another kind, which would erase loaded ones."""
        if embeddings is None or self._loaded_from is None:
            return
        width = self._cascade.gallery.width
        if not self._inputs.own_embeddings or embeddings.shape[1] != width:
            raise ValueError(
                f"the loaded identities have {width} numbers from {self._loaded_from}, which cannot be compared with "
                f"these embeddings of {embeddings.shape[1]}; a reset drops them"
            )

    @property
    def _encoder_name(self) -> str:
        encoder = self.encoder_weights
        return f"the encoder {encoder.name} ({encoder.digest()[:12]})" if encoder else "no encoder"

    def _open_inputs(self, device: str) -> FrameInputs:
        return FrameInputs()

    def _step(self, given: Detections, stamp: float | None, image: np.ndarray | None = None) -> int:
        """Track detections whose `labels` are still the caller's classes, and return how many were dropped.

        A ValueError changes nothing.
        """
        lifecycle, (boxes, scores, classes, embeddings, depths, pose) = self._cascade.lifecycle, given
        first, now = self._read_stamp(stamp)
        self.check_embeddings(embeddings)
        labels = self._classes.to_labels(classes, len(boxes), lifecycle.tracklets)  # It is the last that can refuse.

        self._first, self._now = first, now
        if embeddings is not None and not self._inputs.own_embeddings:
            self._inputs.own_embeddings = True
            self._cascade.gallery.forget(lifecycle.tracklets)
        self._inputs.set_image(image)
        self._given, self._detections = Detections(boxes, scores, labels, embeddings, depths, pose), None
        self._events = self._cascade.step(self._given, now, self._inputs, self.settings)
        return lifecycle.dropped_boxes

    def _replace_tracks(self, identities: storage.Identities | None, own_embeddings: bool) -> None:
        tracklets = self._cascade.lifecycle.tracklets
        ended = np.setdiff1d(tracklets["id"], [0, *(identities.ids if identities else ())])
        hidden = np.setdiff1d(tracklets["id"][tracklets["reported"]], ended)
        events = [(EventKind.ENDED, track, 0) for track in ended] + [(EventKind.LOST, track, 0) for track in hidden]
        self._restart(first_id=self.next_id)
        self._events, self._inputs.own_embeddings = np.array(events, np.int64).reshape(-1, 3), own_embeddings
        if identities:
            storage.restore(identities, self._cascade, self._classes)

    def _restart(self, first_id: int) -> None:
        self._cascade = Cascade(self.geometry, self._config, self._engine, first_id)
        self._classes = ClassNames()
        self._given = self._detections = None
        self._inputs.set_image(None)
        self._inputs.own_embeddings = False
        self._loaded_from = None
        self._first = None
        self._now = 0.0

    def _since_first(self, stamp: float) -> float:
        elapsed = float(stamp) - (float(stamp) if self._first is None else self._first)
        if math.isnan(elapsed) or abs(elapsed) > LONGEST_SPAN:
            raise ValueError(f"stamp must be a finite time in seconds, not {stamp}")
        return round(elapsed, STAMP_DIGITS)

    def _read_stamp(self, stamp: float | None) -> tuple[float, float]:
        """The stream's first stamp, and the seconds from that to this one."""
        if stamp is None:
            stamp = 0.0 if self._first is None else self._first + self._now + USUAL_STEP
        now = self._since_first(stamp)
        if now < self._now:
            raise ValueError(f"stamp {stamp} is {self._now - now:g} s before the previous one; reset() starts afresh")
        return float(stamp) if self._first is None else self._first, now

    def _tracks(self, reported: bool, ahead: float) -> Tracks:
        """The tracks as the caller gets them."""
        return self._report(reported, ahead)

    def _report(self, reported: bool, ahead: float) -> Tracks:
        state = self._cascade.lifecycle
        ids, boxes, scores, labels, *rest = report(state.geometry, state.tracklets, state.stream_stats, reported, ahead)
        return Tracks(ids, boxes, scores, self._classes.to_classes(labels), *rest)

    def _warm_up(self) -> None:
        """Load every kernel and network now, so that no real frame waits for one."""
        assign(np.array([[0, 0], [0, 1]]), np.ones(2))  # A tie brings in scipy's solver.
        chosen, self.settings = self.settings, Settings()
        for stamp in (0.0, 0.1, 0.2, 0.3, 0.4, 4.0):  # The pause brings in stage 3.
            self._rehearse(stamp)
        self._cascade.lifecycle.pinned.add(1)  # Some weights give no ids here.
        self._rehearse(4.1)
        self.reset(keep_pinned=True)
        self.settings = chosen

    def _rehearse(self, stamp: float) -> None:
        """Track one made-up frame."""
        raise NotImplementedError
