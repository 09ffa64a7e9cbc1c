"""How the camera moved between two frames, from sparse optical flow on a small grey copy of each."""

import cv2
import numpy as np

from transmot_ros.runtime.kernels import kernel, read_only

SMALL_AREA = 320 * 180  # Budget: pixels in the copy. The lengths below are in its pixels.
CELL = 26  # Budget: each cell of this size offers its best corner, which spreads about 90 points over the frame.
WINDOW = 8  # Budget: the side of the patch that is followed.
LEVELS = 3  # Budget: each level of the pyramid doubles the step that can be followed.
TOLERANCE = 1.0  # Estimate: a point further than this from the fitted motion moves by itself.
MIN_CORNER = 2.0  # Estimate: a smaller mean squared gradient in a patch's weaker direction is a sensor's noise.
MIN_INLIERS = 10  # Estimate: fewer points than this can agree by chance.
MIN_AGREEMENT = 0.4  # Estimate: a motion that explains a smaller share of the points may be an object's.
MAX_ZOOM = 1.6  # Estimate: more between two frames is a wrong fit.
FEATURES = 250  # Budget: the ORB features in each copy, for a step that is too large for the flow.
MIN_MATCHES = 15  # Estimate: fewer of those than this can agree by chance.
STILL_SHIFT = 0.15  # Estimate: a corner that changed less than this shift would change it has stood still.
STILL_SHARE = 0.6  # Estimate: with this share of the corners still, so is the camera, and the flow is skipped.

GREY = (29, 150, 77)  # Bound: the shares of blue, green and red in ITU-R BT.601, in 256ths.
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class CameraMotion:
    """Follows the background from each image to the next."""

    def __init__(self) -> None:
        _corners(np.zeros((CELL, CELL), np.uint8), np.empty((0, 4)))  # compiled now, not on the second frame
        self.reset()

    def reset(self) -> None:
        """Forget the previous image."""
        self._previous: np.ndarray | None = None
        self._size: tuple[int, ...] = (0, 0)

    def remember(self, image: np.ndarray) -> int:
        """Keep a small copy of an image, to measure the next from. Returns the pixels for each of the copy's."""
        height, width = self._size = image.shape[:2]
        step = max(1, round((height * width / SMALL_AREA) ** 0.5))
        self._previous = _shrunk(read_only(image), step) if min(height, width) >= step * CELL else None
        return step

    def estimate(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
        """The (2, 3) similarity transform, in pixels, from the previous image to this (H, W, 3) BGR one.

        `boxes` (K, 4) are the things in this image that may move by themselves. The result is None on the first
        image, after a change of size, and when too little of the background agrees on one motion.
        """
        previous = self._previous if self._size == image.shape[:2] else None
        step, small = self.remember(image), self._previous
        if previous is None or small is None:
            return None
        boxes = np.array(boxes, np.float64, order="C").reshape(-1, 4) / step
        points = _corners(small, boxes)
        if len(points) < MIN_INLIERS:
            return None
        transform = _by_flow(previous, small, points)
        if transform is None:
            transform = _by_features(previous, small, boxes)
        if transform is not None:
            # Flow counts from the middle of the first pixel, and boxes from its corner.
            transform[:, 2] = step * (transform[:, 2] + 0.5 - 0.5 * transform[:, :2].sum(1))
        return transform


def _by_flow(previous: np.ndarray, current: np.ndarray, points: np.ndarray) -> np.ndarray | None:
    """The motion that brought `points` to where they are. They are followed backwards, from this frame's boxes."""
    if _share_unmoved(previous, current, points) > STILL_SHARE:
        return np.eye(2, 3)
    origins, found, _ = cv2.calcOpticalFlowPyrLK(
        current, previous, points, points.copy(), winSize=(WINDOW, WINDOW), maxLevel=LEVELS, criteria=_STOP
    )
    found = found[:, 0] > 0
    return _fit(origins[found], points[found], max(MIN_INLIERS, MIN_AGREEMENT * len(points)), TOLERANCE)


def _by_features(previous: np.ndarray, current: np.ndarray, boxes: np.ndarray) -> np.ndarray | None:
    """The same from matched features, which is slower and less exact, but finds a step of any size."""
    background = np.full_like(current, 255)
    for left, top, right, bottom in np.nan_to_num(boxes).clip(0, max(current.shape)).astype(int).tolist():
        background[top:bottom, left:right] = 0
    orb = cv2.ORB.create(FEATURES, nlevels=4, edgeThreshold=15, patchSize=15, fastThreshold=12)
    (before, old), (after, new) = orb.detectAndCompute(previous, None), orb.detectAndCompute(current, background)
    if old is None or new is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(old, new)
    pairs = np.array([(before[match.queryIdx].pt, after[match.trainIdx].pt) for match in matches], np.float32)
    needed = max(MIN_MATCHES, MIN_AGREEMENT * len(pairs) / 2)  # A large step leaves half of them without a partner.
    origins, points = pairs.reshape(-1, 2, 2).transpose(1, 0, 2).copy()
    return _fit(origins, points, needed, 2 * TOLERANCE)


def _fit(origins: np.ndarray, points: np.ndarray, needed: float, tolerance: float) -> np.ndarray | None:
    """The similarity transform that at least `needed` of the pairs of points agree on."""
    if len(points) < needed:
        return None
    transform, inliers = cv2.estimateAffinePartial2D(
        origins, points, ransacReprojThreshold=tolerance, maxIters=60, refineIters=1
    )
    if transform is None or inliers.sum() < needed or not 1 / MAX_ZOOM < np.hypot(*transform[0, :2]) < MAX_ZOOM:
        return None
    return transform


@kernel
def _shrunk(image: np.ndarray, step: int) -> np.ndarray:
    """The grey level at the middle of each square of `step` pixels. OpenCV takes longer to wake its threads."""
    small = np.empty((image.shape[0] // step, image.shape[1] // step), np.uint8)
    for y in range(small.shape[0]):
        row = np.uint64(y * step + step // 2)  # Unsigned indices are quicker.
        for x in range(small.shape[1]):
            left, right, level = np.uint64(x * step + (step - 1) // 2), np.uint64(x * step + step // 2), 256
            for channel in range(3):
                level += GREY[channel] * (np.int64(image[row, left, channel]) + image[row, right, channel])
            small[y, x] = level >> 9
    return small


@kernel
def _cornerness(grey: np.ndarray, x: int, y: int) -> float:
    """The smaller eigenvalue of the gradients' second moments around a point, from nine samples."""
    xx = xy = yy = 0.0
    for row in range(y - 2, y + 3, 2):
        for column in range(x - 2, x + 3, 2):
            across = float(grey[row, column + 1]) - float(grey[row, column - 1])
            down = float(grey[row + 1, column]) - float(grey[row - 1, column])
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
    return (xx + yy - np.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / 18


@kernel
def _corners(grey: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(points, 2) x y: each cell's best corner outside the boxes."""
    height, width = grey.shape
    reach = WINDOW // 2
    free = np.ones((height, width), np.bool_)
    for x1, y1, x2, y2 in boxes:
        if x1 < width and y1 < height and x2 > 0 and y2 > 0:
            top, left = int(max(y1 - reach, 0)), int(max(x1 - reach, 0))
            free[top : int(min(y2 + reach, height)), left : int(min(x2 + reach, width))] = False
    points = np.empty(((height // CELL + 1) * (width // CELL + 1), 2), np.float32)
    count = 0
    for top in range(reach, height - reach, CELL):
        for left in range(reach, width - reach, CELL):
            best = MIN_CORNER
            for y in range(top, min(top + CELL - reach, height - reach), 5):
                for x in range(left, min(left + CELL - reach, width - reach), 5):
                    strength = _cornerness(grey, x, y) if free[y, x] else 0.0
                    if strength > best:
                        best, points[count, 0], points[count, 1] = strength, x, y
            count += best > MIN_CORNER
    return points[:count].copy()


@kernel
def _share_unmoved(previous: np.ndarray, current: np.ndarray, points: np.ndarray) -> float:
    """The share of corners whose patch changed too little, for its gradients, to have shifted by `STILL_SHIFT`."""
    unmoved = 0
    for point in points:
        x, y = int(point[0]), int(point[1])
        change = contrast = 0.0
        for row in range(y - 2, y + 3):
            for column in range(x - 2, x + 3):
                level = np.float64(current[row, column])
                change += (level - previous[row, column]) ** 2
                contrast += ((level - current[row + 1, column]) ** 2 + (level - current[row, column + 1]) ** 2) / 2
        unmoved += change < STILL_SHIFT**2 * contrast
    return unmoved / len(points)
