"""People who stand where a test puts them."""

import numpy as np

from transmot_ros import Tracker

RATE = 15


class Room:
    """Shows a tracker named people, each with an embedding that wavers a little."""

    def __init__(self, width=48, **settings):
        self.tracker, self.now, self.width = Tracker(**settings), 0.0, width
        self.rng = np.random.default_rng(0)
        self.appearances, self.events = {}, []

    def appearance(self, name):
        return self.appearances.setdefault(name, self.rng.normal(size=self.width))

    def show(self, seconds, classes=None, embed=True, nearer="", **places):
        """People at these x, for so long. Returns their ids at the end."""
        for _ in range(round(seconds * RATE)):
            self.now += 1 / RATE
            boxes = [[x, 100, x + 60, 280 + 10 * (name == nearer)] for name, x in places.items()]
            views = [self.appearance(name) + self.rng.normal(0, 0.15, self.width) for name in places]
            tracks = self.tracker.update(boxes, None, classes, stamp=self.now, embeddings=views if embed else None)
            self.events += self.tracker.events
        self.tracks = tracks
        ids = dict(zip(tracks.detection_index.tolist(), tracks.ids.tolist(), strict=True))
        return {name: ids[row] for row, name in enumerate(places)}
