"""Class names as the integers that the kernels compare, and back."""

from typing import Any

import numpy as np

from transmot_ros.tracking.detections import one_for_each_box

NO_CLASS = -1
FIRST_NAME = 2**62  # Names are numbered from here, clear of the caller's own integers.
SPARE_NAMES = 1024  # Budget: this many names may pile up before the unused ones are forgotten.


class ClassNames:
    """Integers pass through. Once a name has been seen, all classes come back as text."""

    def __init__(self) -> None:
        self._labels: dict[str, int] = {}
        self._names: dict[int, str] = {}
        self._fresh = FIRST_NAME

    def to_labels(self, classes: Any, count: int, tracklets: np.ndarray) -> np.ndarray:
        if classes is None:
            return np.full(count, NO_CLASS, np.int64)
        classes = one_for_each_box("classes", classes, count)
        if classes.dtype.kind == "f" and not (np.abs(classes) < FIRST_NAME).all():
            raise ValueError("classes must be integers or strings, not NaN or infinite")
        if classes.dtype.kind in "iubf":
            return classes.astype(np.int64)

        if len(self._names) > SPARE_NAMES + tracklets["labels"].size:
            self._keep_only(set(tracklets["labels"].ravel().tolist()))
        names = classes.astype(str).tolist()
        for name in sorted(set(names).difference(self._labels)):
            self._labels[name], self._names[self._fresh] = self._fresh, name
            self._fresh += 1
        return np.fromiter(map(self._labels.__getitem__, names), np.int64, count)

    def to_classes(self, labels: np.ndarray) -> np.ndarray:
        if not self._names:
            return labels
        numbers = labels.tolist()
        return np.array(list(map(self._names.get, numbers, numbers)), dtype=str)

    def _keep_only(self, labels: set[int]) -> None:
        self._names = {label: name for label, name in self._names.items() if label in labels}
        self._labels = {name: label for label, name in self._names.items()}
