"""Which column of a text file holds what: by its header, or else by the shape of its first row."""

import re
from typing import NamedTuple

MOT, KITTI, AB3DMOT, HEADED = "MOTChallenge", "KITTI", "AB3DMOT", "headed"
MOT_ROW = "frame, id, left, top, width, height, score"
TEXT = "class"  # the one column that is not of numbers
OPTIONAL = ("id", "time", "depth", "angle", "degrees", "sixth")  # columns whose cells may be empty

# The columns of files without a header. KITTI's 3D boxes are along a camera's axes, so they have names of their own.
_CUBOID = "kitti_height kitti_width kitti_length kitti_x kitti_y kitti_z rotation_y"
KITTI_CUBOID = _CUBOID.split()
_POSITIONS = {
    MOT: "frame id left top width height score class visibility tenth",
    KITTI: f"frame id class truncated occluded alpha left top right bottom {_CUBOID} score",
    AB3DMOT: f"frame class left top right bottom score {_CUBOID} alpha",
}
# What a header may call each column, in lower case and without punctuation.
_SPELLINGS = {
    "frame": "frame frameid framenumber frameno framenum frameindex frameidx",
    "time": "time times seconds",
    "id": "id trackid trackerid objectid",
    "left": "left bbleft bboxleft x1 xmin",
    "top": "top bbtop bboxtop y1 ymin",
    "right": "right bboxright x2 xmax",
    "bottom": "bottom bboxbottom y2 ymax",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "cz": "cz zc zcenter zcentre centerz centrez",
    "x": "x",
    "y": "y",
    "z": "z",
    "length": "length l",
    "width": "width bbwidth bboxwidth w",
    "height": "height bbheight bboxheight h",
    "score": "score scores conf confidence prob probability",
    "scored": "scored flag notignored",
    "visibility": "visibility vis",
    "class": "class cls category label",
    "class_id": "classid categoryid labelid",
    "type": "type",
    "name": "name classname categoryname labelname",
    "angle": "angle anglerad theta thetarad yaw yawrad rotation rotationz rotz rz heading",
    "degrees": "angledeg angledegrees thetadeg yawdeg degrees",
    "depth": "depth depthm",
    "truncated": "truncated",
    "occluded": "occluded",
    "rotation_y": "rotationy roty ry",
}
_MEANING = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# The first of these that a header has is read, since a name says more than the number beside it.
_CLASS_COLUMNS = ("name", "class", "class_id", "type")
CORNERS, CORNER_AND_SIZE = ("left", "top", "right", "bottom"), ("left", "top", "width", "height")
CENTRE_AND_SIZE = ("cx", "cy", "width", "height")
CUBOID_CENTRE_AND_SIZE = ("cx", "cy", "cz", "length", "width", "height")


class Layout(NamedTuple):
    name: str
    columns: dict[str, int]  # each one's place in a row
    widths: tuple[int, int]  # the fewest and the most cells that a row may have


def is_header(cells: list[str]) -> bool:
    return len(cells) >= 4 and sum(map(bool, _meanings(cells))) >= 3


def layout_of(header: list[str], row: list[str]) -> Layout:
    """The layout of a file with this header, if it has one, and this first row."""
    if header:
        return _by_header(header, len(row) or len(header))
    if not row:
        return by_position(MOT, 7)
    # KITTI's rows have a class third, and then small numbers for truncation and occlusion.
    if len(row) >= 10 and all(re.fullmatch(r"\s*(-1|[0-3])(\.\d*)?\s*", cell) for cell in row[3:5]):
        is_named = re.match(r"\s*[^\W\d_]", row[2])
        if len(row) in (17, 18) and (is_named or row[9].strip() != "-1"):  # MOTChallenge's may go on with an embedding.
            return by_position(KITTI, len(row))
        if is_named:
            raise ValueError(f"{len(row)} columns, where KITTI's tracking format has 17 and a score")
    if len(row) == 15 and re.fullmatch(r"\s*[1-9]\d?(\.0*(e\+00)?)?\s*", row[1]):
        return by_position(AB3DMOT, 15)
    if len(row) < 6:
        raise ValueError(f"{len(row)} columns are too few for {MOT_ROW}")
    return by_position(MOT, len(row))


def by_position(name: str, width: int) -> Layout:
    return Layout(name, dict(zip(_POSITIONS[name].split(), range(width), strict=False)), (width, width))


def _meanings(header: list[str]) -> list[str]:
    return [_MEANING.get(re.sub(r"[^a-z\d]|\(px\)|\(m\)", "", cell.lower()), "") for cell in header]


def _by_header(header: list[str], width: int) -> Layout:
    names = _meanings(header)
    chosen = next((name for name in _CLASS_COLUMNS if name in names), None)
    names = ["class" if name == chosen else "" if name in _CLASS_COLUMNS else name for name in names]
    if "rotation_y" in names and width in (17, 18) and names[2] == "class":
        return by_position(KITTI, width)
    mot = _POSITIONS[MOT].split()
    in_place = [{"x": "left", "y": "top", "scored": "score"}.get(name, name) for name in names[:7]]
    if len(names) >= 6 and all(name in ("", usual) for name, usual in zip(in_place, mot, strict=False)):
        names[:6] = mot[:6]
        if not {"score", "scored"} & set(names) and len(names) > 6:
            names[6] = "score"
        if names[7:10] == ["x", "y", "z"]:  # MOTChallenge's own header, over files that may keep a class there
            return by_position(MOT, width)
    if "length" in names and "rotation_y" not in names:
        names = [{"x": "cx", "y": "cy", "z": "cz"}.get(name, name) for name in names]
    names = ["" if name in ("x", "y", "z", "rotation_y") else name for name in names]

    if twice := next((name for name in names if name and names.count(name) > 1), None):
        both = " and ".join(repr(cell.strip()) for cell, name in zip(header, names, strict=True) if name == twice)
        raise ValueError(f"{both} both name the {twice}: rename the one that is not")
    if "frame" not in names:
        raise ValueError("the header has no column called frame")
    # Part of a 3D box would pass for a box in an image.
    centred = CUBOID_CENTRE_AND_SIZE if {"cz", "length"} & set(names) else CENTRE_AND_SIZE
    if not any(set(box) <= set(names) for box in (CORNERS, CORNER_AND_SIZE, centred)):
        raise ValueError(
            "the header must say what kind of box it has: x1, y1, x2, y2; or left, top, width, height; "
            "or cx, cy, width, height; or in 3D, x, y, z, length, width, height, yaw"
        )
    columns = {name: place for place, name in enumerate(names) if name}
    needed = max(place for name, place in columns.items() if name != TEXT and name not in OPTIONAL) + 1
    if not needed <= width <= len(header) and names[:6] != mot[:6]:
        raise ValueError(f"the header has {len(header)} columns, and the first row {width}")
    # Empty cells at the end of a row have been taken off.
    return Layout(HEADED, columns, (needed, max(width, len(header))))
