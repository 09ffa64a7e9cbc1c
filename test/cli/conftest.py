from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from transmot_ros.cli import main


@pytest.fixture
def transmot(capsys):
    """Runs the command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def walk(tmp_path):
    """30 labelled frames with images. Two objects walk past each other; the detector misses frames 11 to 20."""
    folder = tmp_path / "suite/walk"
    for part in ("det", "gt", "img1"):
        (folder / part).mkdir(parents=True)
    background = cv2.resize(np.random.default_rng(0).integers(0, 255, (24, 32, 3), np.uint8), (320, 240))
    labels, detections = [], []
    for frame in range(1, 31):
        image = background.copy()
        for number, left, top, colour in (1, 20 + 3 * frame, 20, (0, 0, 255)), (2, 250 - 2 * frame, 130, (255, 0, 0)):
            image[top : top + 90, left : left + 40] = colour
            labels.append(f"{frame},{number},{left},{top},40,90,1,1,1\n")
            if not 11 <= frame <= 20:
                detections.append(f"{frame},-1,{left},{top},40,90,0.95,{number},-1,-1\n")
        cv2.imwrite(str(folder / f"img1/{frame:06}.jpg"), image)
    (folder / "gt/gt.txt").write_text("".join(labels))
    (folder / "det/det.txt").write_text("".join(detections))
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=30\nimWidth=320\nimHeight=240\n")
    return folder
