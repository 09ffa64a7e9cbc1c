"""What each tracklet looks like, and how much a likeness says in this scene."""

from collections.abc import Callable

import numpy as np

from transmot_ros.model.graphs import VISUAL_WIDTH
from transmot_ros.tracking.state import NOBODY

Embed = Callable[[np.ndarray], np.ndarray]  # rows of the candidates (K,) -> unit or zero vectors (K, width)

MOST_HIDDEN = 0.4  # share of a box behind another, above which it does not change a look
LOOK_RATE = 0.1
CALIBRATION_RATE = 0.002  # for each likeness seen
CALIBRATION_PRIOR = 10


class Spread:
    """A running mean and variance."""

    def __init__(self) -> None:
        self.count, self.mean, self.variance = 0, 0.0, 0.0

    def add(self, values: np.ndarray) -> None:
        if len(values):
            self.count += len(values)
            rate = min(1.0, len(values) * max(CALIBRATION_RATE, 1 / self.count))
            self.mean += rate * (float(values.mean()) - self.mean)
            self.variance += rate * (float(np.square(values - self.mean).mean()) - self.variance)


class Looks:
    """A look for each tracklet, in the tracklets' order.

    Encoders differ, and so do scenes: in a team's kit everyone is alike. So cosines are judged against those seen
    lately between an object and itself, and between different objects.
    """

    def __init__(self) -> None:
        self.in_this_frame = False
        self.same, self.different = Spread(), Spread()
        self._serials = np.zeros(0, np.int64)
        self._looks = np.zeros((0, 0), np.float32)  # (tracklets, width); zero where unknown
        self._updates = np.zeros(0)
        self._seen = np.zeros((0, 0), np.float32)  # (candidates, width) in this frame

    def observe(self, tracklets: np.ndarray, candidates: np.ndarray, embed: Embed | None, budget: int) -> None:
        """Embed up to `budget` candidates: those that stage 1 left first, then those with the least known look."""
        self.in_this_frame = False
        if embed is None or not len(candidates):
            return
        owner = candidates["tracklet"]
        need = np.where(
            owner == NOBODY, 1 + candidates["strength"], np.random.default_rng(len(tracklets)).random(len(owner))
        )
        rows = np.argsort(-need, kind="stable")
        rows = rows[~candidates["removed"][rows]][:budget]
        if not len(rows):
            return
        vectors = embed(rows)
        self._follow(tracklets, vectors.shape[1])
        self._seen = np.zeros((len(candidates), vectors.shape[1]), np.float32)
        self._seen[rows] = vectors
        padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % VISUAL_WIDTH)))
        candidates["visual"][rows] = padded.reshape(len(rows), -1, VISUAL_WIDTH).sum(axis=1) * 2
        self.in_this_frame = True

    def evidence(self, links: np.ndarray) -> np.ndarray:
        """For each pair, (P, 3): how telling looks are here, the likeness, and its log odds. All 0 where unknown."""
        evidence = np.zeros((len(links), 3), np.float32)
        real = np.flatnonzero(links.min(axis=1) != NOBODY)
        cosines = np.einsum("ij,ij->i", self._looks[links[real, 0]], self._seen[links[real, 1]])
        evidence[real] = self._weigh(cosines)
        return evidence

    def learn(self, tracklets: np.ndarray, candidates: np.ndarray) -> None:
        """After matching: measure likenesses, and let clear views update their tracklets' looks."""
        if not self.in_this_frame:
            return
        rows = np.flatnonzero((candidates["tracklet"] != NOBODY) & self._seen.any(axis=1))
        owners, seen = candidates["tracklet"][rows], self._seen[rows]
        same = np.einsum("ij,ij->i", self._looks[owners], seen)
        different = np.einsum("ij,ij->i", self._looks[np.roll(owners, 1)], seen)
        candidates["likeness"][rows] = self._weigh(same)[:, 1]
        self.same.add(same[same != 0])
        if len(rows) > 1:
            self.different.add(different[different != 0])

        clear = (candidates["hidden"][rows] < MOST_HIDDEN) | (self._updates[owners] == 0)
        owners, seen = owners[clear], seen[clear]
        self._updates[owners] += 1
        rate = np.maximum(LOOK_RATE, 1 / self._updates[owners])[:, None]
        looks = (1 - rate) * self._looks[owners] + rate * seen
        self._looks[owners] = looks / np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-6)

    def _weigh(self, cosines: np.ndarray) -> np.ndarray:
        count = min(self.same.count, self.different.count)
        gap = max(self.same.mean - self.different.mean, 1e-3)
        separation = gap / np.sqrt((self.same.variance + self.different.variance) / 2 + 1e-4)  # d'
        separation *= count / (count + CALIBRATION_PRIOR)
        likeness = np.clip((cosines - self.different.mean) / gap - 0.5, -1.5, 1)  # ±0.5 is typical of each kind
        telling = np.full_like(likeness, 2 * separation / (separation + 3))
        evidence = np.stack([telling, 2 * telling * likeness, np.arcsinh(likeness * separation**2) / 2], axis=1)
        return evidence * (cosines != 0)[:, None]

    def _follow(self, tracklets: np.ndarray, width: int) -> None:
        """Line the looks up with the tracklets, which keep their order and are only added at the end."""
        if width != self._looks.shape[1]:
            self.__init__()  # type: ignore[misc]
            self._looks = np.zeros((0, width), np.float32)
        serials = tracklets["serial"].copy()
        kept = np.searchsorted(self._serials, serials[serials <= self._serials.max(initial=-1)])
        born = len(serials) - len(kept)
        self._serials = serials
        self._looks = np.concatenate([self._looks[kept], np.zeros((born, width), np.float32)])
        self._updates = np.concatenate([self._updates[kept], np.zeros(born)])
