"""A small scene that stays the same whatever happens to the simulator, for tests that compare with stored numbers."""

import numpy as np


def crossing():
    """Each frame's stamp, boxes, scores, classes and embeddings: six things that cross, with misses and a false box."""
    rng = np.random.RandomState(0)  # NumPy promises that this generator's numbers never change.
    starts, speeds = rng.uniform([50, 100], [600, 200], (6, 2)), rng.normal(0, [70, 8], (6, 2))
    sizes, appearances = rng.uniform([40, 120], [70, 170], (6, 2)), rng.normal(size=(6, 48))
    for stamp in np.cumsum(rng.uniform(0.04, 0.09, 60)):
        corners = starts + speeds * stamp
        boxes = np.hstack([corners, corners + sizes]) + rng.normal(0, 2, (6, 4))
        boxes = np.vstack([boxes, boxes[rng.randint(6)] + rng.normal(0, 8, 4)])
        scores, classes = np.append(rng.uniform(0.6, 0.95, 6), rng.uniform(0.1, 0.5)), (rng.rand(7) < 0.1).astype(int)
        embeddings = np.vstack([appearances, np.zeros(48)]) + rng.normal(0, 0.4, (7, 48))
        seen = rng.rand(7) < 0.88
        yield round(stamp, 4), boxes[seen], scores[seen], classes[seen], embeddings[seen]
