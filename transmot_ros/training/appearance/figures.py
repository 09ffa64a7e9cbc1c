"""Drawn people, objects and scenery: as many identities as training can use, free of anyone's footage."""

import math
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import cv2
import numpy as np

from transmot_ros.training.appearance.patches import BOX, COLUMNS, ROWS, Colour, clothing_colour, colour_in

# Materials. A figure is drawn as a map of these, which a palette then colours.
SKIN, HAIR, SHOES, BAG, SHIRT, SLEEVES, BOTTOM, TOP, PATTERN = range(1, 10)

Stroke = tuple[int, float, float, float, float, float]  # material, width, x1, y1, x2, y2; the figure is 1 tall


@dataclass(frozen=True)
class Person:
    """A walker's build and outfit. Lengths are shares of the body's height, measured from the top."""

    palette: dict[int, Colour]
    girth: float
    hair_end: float
    hem: float  # of the jacket or coat
    sleeve: float  # share of the arm covered
    trouser: float  # share of the leg covered
    skirt: bool
    open_front: float  # width of the shirt that shows
    bag: str
    print_at: float  # height of a logo or scarf; 0 for none
    pattern: tuple[int, int]  # period of stripes down and across, in pixels; 0 for none
    heading: float  # radians; 0 faces the camera

    @classmethod
    def invent(cls, random: Random) -> "Person":
        palette = {material: clothing_colour(random) for material in range(HAIR, PATTERN + 1)}
        palette[SKIN] = colour_in(random, (0.02, 0.08), (0.25, 0.5), (0.3, 0.9))
        if random.random() < 0.85:  # the rest wear hats
            palette[HAIR] = colour_in(random, (0.04, 0.12), (0.05, 0.55), (0.06, random.choice([0.2, 0.3, 0.75])))
        if random.random() < 0.88:
            palette[SLEEVES] = palette[TOP]
        if random.random() < 0.5:
            palette[BOTTOM] = colour_in(random, (0.55, 0.68), (0.05, 0.5), (0.06, random.choice([0.2, 0.5])))
        period = random.randint(3, 12)
        return cls(
            palette,
            girth=random.uniform(0.85, 1.3),
            hair_end=random.choice([0.07, 0.07, 0.1, 0.2]),
            hem=random.choice([0.44, 0.48, 0.5, 0.52, 0.56, 0.68]),
            sleeve=random.choice([0.1, 0.35, 0.9, 0.9, 0.9]),
            trouser=random.choice([0.25, 0.5, 1.0, 1.0, 1.0, 1.0, 1.0]),
            skirt=random.random() < 0.12,
            open_front=random.choice([0.0, 0.0, 0.03, 0.07]),
            bag=random.choice(["", "", "", "back", "shoulder", "hand"]),
            print_at=random.choice([0.0, 0.0, 0.0, 0.0, 0.17, 0.29]),
            pattern=random.choices([(0, 0), (period, 0), (0, period), (period, period)], [16, 2, 1, 1])[0],
            heading=random.uniform(0, math.tau),
        )

    def lookalike(self, random: Random) -> "Person":
        """Someone else: in the same outfit but for one garment, or in the same main colours and nothing else."""
        if random.random() < 0.5:
            other = Person.invent(random)
            return replace(other, palette=other.palette | {main: self.palette[main] for main in (TOP, SLEEVES, BOTTOM)})
        garments = random.choice([(TOP, SLEEVES), (BOTTOM,)])
        colour = clothing_colour(random, unlike=self.palette[garments[0]])
        return replace(self, palette=self.palette | dict.fromkeys(garments, colour))

    def patch(self, random: Random, backdrop: np.ndarray) -> np.ndarray:
        heading = self.heading + random.gauss(0, random.choice([0.4, 1.5]))
        materials = _draw(random, self._strokes(random, math.cos(heading), math.sin(heading)))
        if any(self.pattern):
            materials[(materials == TOP) & _stripes(*self.pattern)] = PATTERN
        return _paint(random, materials, self.palette, backdrop)

    def _strokes(self, random: Random, front: float, side: float) -> list[Stroke]:
        """One pose, from back to front. `front` is 1 when facing the camera, and `side` 1 when facing right."""
        stride = random.uniform(-0.17, 0.17)
        body = self.girth * (0.13 + 0.06 * abs(front))
        legs: list[Stroke] = []
        arms: list[Stroke] = []
        for limb in (-1, 1):
            hip, shoulder = limb * front * 0.045, limb * front * 0.115 * self.girth
            foot, sole = hip + limb * stride * side + random.gauss(0, 0.015), 0.97 - abs(random.gauss(0, 0.02))
            legs += _limb(BOTTOM, self.trouser, 0.082 * self.girth, (hip, 0.52), (foot, sole))
            legs.append((SHOES, 0.045, foot, sole, foot + 0.05 * side, sole))
            hand = shoulder - limb * stride * side * 0.8 + random.gauss(0, 0.03), random.choice([0.5, 0.5, 0.5, 0.35])
            arms += _limb(SLEEVES, self.sleeve, 0.06 * self.girth, (shoulder, 0.21), hand)
        if self.skirt:
            legs.append((BOTTOM, body * 1.1, 0, 0.5, 0, 0.66))
        trunk: list[Stroke] = [(TOP, body, 0, 0.15 + body / 2, 0, self.hem - body / 3)]
        chest = side * body * 0.35
        if self.open_front and front > -0.1:
            trunk.append((SHIRT, self.open_front, chest, 0.19, chest, 0.45))
        if self.print_at and (front > 0 or self.print_at < 0.2):
            trunk.append((PATTERN, 0.06, chest - 0.03, self.print_at, chest + 0.03, self.print_at))
        lean = 0.015 * side + random.gauss(0, 0.01)
        head: list[Stroke] = [
            (SKIN, 0.08, lean, 0.06, lean, 0.115),
            (HAIR, 0.1, lean - 0.015 * side, 0.05, lean - 0.025 * side, self.hair_end),
        ]
        if front > -0.4:
            head.append((SKIN, 0.06 + 0.015 * front, lean + 0.025 * side, 0.075, lean + 0.025 * side, 0.11))
        offset, width, top, bottom = {
            "": (0, 0, 0, 0),
            "back": (-0.1 * side, 0.13, 0.27, 0.39),
            "shoulder": (0.12 * front, 0.1, 0.44, 0.5),
            "hand": (0.15 * front, 0.11, 0.6, 0.68),
        }[self.bag]
        bag: list[Stroke] = [(BAG, width, offset, top, offset, bottom)] if self.bag else []
        figure = legs + arms[:2] + trunk + arms[2:] + head
        return bag + figure if (front if self.bag == "back" else side) > 0 else figure + bag


@dataclass(frozen=True)
class Thing:
    """Anything that is not a person: a few coloured blobs in a fixed arrangement."""

    palette: dict[int, Colour]
    blobs: list[Stroke]

    @classmethod
    def invent(cls, random: Random) -> "Thing":
        blobs: list[Stroke] = [(TOP, random.uniform(0.5, 0.9), -0.15, 0.4, 0.15, 0.6)]
        for material in random.choices(range(1, PATTERN), k=random.randint(1, 5)):
            x, y = random.uniform(-0.3, 0.3), random.uniform(0.15, 0.85)
            blobs.append((material, random.uniform(0.08, 0.4), x, y, random.uniform(-0.4, 0.4), y))
        return cls({material: clothing_colour(random) for material in range(1, PATTERN)}, blobs)

    def lookalike(self, random: Random) -> "Thing":
        """The same shape in another main colour."""
        return replace(self, palette=self.palette | {TOP: clothing_colour(random, unlike=self.palette[TOP])})

    def patch(self, random: Random, backdrop: np.ndarray) -> np.ndarray:
        strokes = np.array(self.blobs)
        strokes[:, 2:] += [[random.gauss(0, 0.05) for _ in range(4)] for _ in strokes]
        return _paint(random, _draw(random, strokes.tolist()), self.palette, backdrop)


def scenery(random: Random) -> np.ndarray:
    """A made-up street, several patches large: overlapping slabs and poles over a plain ground."""
    image = np.full((3 * ROWS, 4 * COLUMNS, 3), clothing_colour(random), np.uint8)
    contrast, ground = random.uniform(0.3, 1), random.uniform(40, 220)
    for index in range(400):
        x, y, size = random.randrange(4 * COLUMNS), random.randrange(3 * ROWS), 200 / (index + 2) ** 0.5
        end = round(x + size * random.gauss(0, 0.7)), round(y + size * random.gauss(0, 0.7))
        colour = [contrast * channel + (1 - contrast) * ground for channel in clothing_colour(random)]
        if index % 2:
            cv2.rectangle(image, (x, y), end, colour, cv2.FILLED)
        else:
            cv2.line(image, (x, y), end, colour, random.randint(1, 8))
    return cv2.multiply(cv2.blur(image, (3, 3)), _folds()[: 3 * ROWS, : 4 * COLUMNS], scale=1 / 128)


def _limb(
    cloth: int, covered: float, width: float, root: tuple[float, float], tip: tuple[float, float]
) -> list[Stroke]:
    cuff = root[0] + covered * (tip[0] - root[0]), root[1] + covered * (tip[1] - root[1])
    return [(SKIN, 0.7 * width, *root, *tip), (cloth, width, *root, *cuff)]


def _draw(random: Random, strokes: list[Stroke]) -> np.ndarray:
    """A patch-sized map of materials, with the strokes stretched to fill the box as a detector's would."""
    table = np.array(strokes)
    radii, ends = table[:, 1, None, None] / 2, table[:, 2:].reshape(-1, 2, 2)
    ends[..., 0] += random.gauss(0, 0.06) * ends[..., 1]  # a lean
    ends[..., 1] += random.gauss(0, 0.02) * np.sin(np.pi * ends[..., 1])  # seen from above or below
    low, high = (ends - radii).min((0, 1)), (ends + radii).max((0, 1))
    slack = [random.uniform(0, 0.07), 0.012]
    low, high = low - slack, high + slack
    scale = (BOX[3] - BOX[1]) / (high[1] - low[1])
    margin = (high - low) * scale * BOX[:2] / (BOX[2:] - BOX[:2])
    canvas = np.zeros((ROWS, round((high[0] - low[0]) * scale + 2 * margin[0])), np.uint8)
    points = ((ends - low) * scale + margin).round().astype(int).tolist()
    for (material, width, *_), (start, end) in zip(strokes, points, strict=True):
        cv2.line(canvas, start, end, (material,), max(1, round(width * scale)))
    return cv2.resize(canvas, (COLUMNS, ROWS), interpolation=cv2.INTER_NEAREST)


def _paint(random: Random, materials: np.ndarray, palette: dict[int, Colour], backdrop: np.ndarray) -> np.ndarray:
    colours = np.zeros((PATTERN + 1, 3), np.uint8)
    colours[list(palette)] = list(palette.values())
    y, x = random.randrange(3 * ROWS), random.randrange(3 * COLUMNS)
    figure = cv2.multiply(colours.take(materials, axis=0), _folds()[y : y + ROWS, x : x + COLUMNS], scale=1 / 128)
    return cv2.copyTo(figure, materials, backdrop)


@cache
def _stripes(down: int, across: int) -> np.ndarray:
    rows, columns = np.indices((ROWS, COLUMNS))
    return (2 * (rows % max(down, 1)) > down) ^ (2 * (columns % max(across, 1)) > across)


@cache
def _folds() -> np.ndarray:
    """Shading at several scales, around 128, for cloth and scenery."""
    noise = np.random.default_rng(0).normal(size=(4 * ROWS, 4 * COLUMNS))
    layers = [cv2.GaussianBlur(noise, (0, 0), blur) for blur in (1, 3, 10)]
    shade = 128 * np.exp(0.08 * sum(layer / layer.std() for layer in layers))
    return shade.clip(0, 255).astype(np.uint8)[..., None].repeat(3, axis=2)
