"""Synthetic pagodas in five Thai styles, for the demo and for tests.

Only the shape tells the styles apart: sky, material, size and position are drawn from the same
ranges for all. They are sketches, so a score on them says nothing about real photos.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from PIL import Image, ImageDraw, ImageOps

from heritage_retrieval.errors import InputError
from heritage_retrieval.names import suggestion

Colour = tuple[int, ...]

SIDE = 288
_CANVAS = 2 * SIDE  # Pillow's shapes have hard edges; halving the picture smooths them.
_SKIES = (
    ((86, 146, 208), (214, 232, 242)),
    ((118, 132, 184), (250, 206, 160)),
    ((150, 166, 180), (228, 230, 226)),
    ((104, 176, 200), (246, 238, 208)),
    ((170, 140, 176), (252, 218, 196)),
)
_MATERIALS = ((178, 102, 70), (218, 170, 62), (208, 200, 184), (142, 130, 116), (146, 104, 70))
_GROUNDS = ((108, 140, 82), (150, 150, 92), (176, 152, 116), (86, 122, 86))


@dataclass
class _Mason:
    """Stacks courses from the ground up. Sizes are in hundredths of a typical pagoda's height."""

    pen: ImageDraw.ImageDraw
    rng: Random
    colour: Colour
    x: float
    y: float
    across: float
    up: float
    sun: int

    def course(self, height: float, *outline: float, rounded: bool = False) -> None:
        """Add a course whose half-width passes through `outline` from its foot to its top."""
        widths = outline if len(outline) > 1 else outline * 2
        levels = [height * step / (len(widths) - 1) for step in range(len(widths))]
        edge = list(zip(widths, levels, strict=True))
        # Many narrow faces read as a round plan, a few wide ones as a square plan.
        cuts = [n / 6 for n in range(-6, 7)] if rounded else [-1, -0.72, 0.72, 1]
        for left, right in pairwise(cuts):
            middle = (left + right) / 2
            face = [(w * left, y) for w, y in edge] + [(w * right, y) for w, y in reversed(edge)]
            self._fill(face, 1.02 + 0.2 * self.sun * middle - 0.2 * middle**2)
        self.pen.line(self._place([(-widths[0], 0), (widths[0], 0)]), _lit(self.colour, 0.62), 2)
        self.y -= height * self.up

    def steps(self, count: int, height: float, foot: float, top: float, rounded: bool) -> None:
        """Add `count` receding mouldings."""
        for step in range(count):
            width = foot + (top - foot) * step / (count - 1)
            self.course(height / count, width, width * 1.05, width * 0.95, rounded=rounded)

    def niches(self, count: int, width: float, height: float) -> None:
        """Cut pointed niches into the course just laid, given its half-width and height."""
        half = 0.46 * width / count
        arch = [(-1, 0.95), (-1, 0.45), (-0.6, 0.28), (0, 0.14), (0.6, 0.28), (1, 0.45), (1, 0.95)]
        for index in range(count):
            centre = 0.72 * width * ((2 * index + 1) / count - 1)
            self._fill([(centre + x * half, -y * height) for x, y in arch], 0.36)

    def horns(self, count: int, width: float, height: float) -> None:
        """Stand a row of leaf-shaped finials on the course just laid."""
        for index in range(count):
            centre = width * (2 * index / (count - 1) - 1)
            tip = centre * 1.06
            self._fill([(centre - 1.3, 0), (tip, height), (centre + 1.3, 0)], 0.7)

    def _fill(self, points: Sequence[tuple[float, float]], light: float) -> None:
        self.pen.polygon(self._place(points), _lit(self.colour, light))

    def _place(self, points: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
        return [(self.x + x * self.across, self.y - y * self.up) for x, y in points]


def _prang(mason: _Mason) -> None:
    """A tall tower like a corn cob, over a cell with one door."""
    mason.steps(mason.rng.randint(4, 6), 22, 27, 16, rounded=False)
    mason.course(20, 13.5)
    mason.niches(1, 10, 20)
    mason.course(2.5, 14, 16)
    tiers = mason.rng.randint(6, 8)
    widths = [13.5 * math.sqrt(1 - (0.93 * tier / tiers) ** 3) for tier in range(tiers + 1)]
    for foot, top in pairwise(widths):
        mason.course(44 / tiers, foot, top + 0.6, rounded=True)
        mason.niches(5, top * 1.25, 44 / tiers)
    mason.course(4, 6, 5.4, 4, 0.5, rounded=True)
    mason.course(7, 0.5, 0.3)


def _haripunchai(mason: _Mason) -> None:
    """A stepped pyramid of cubes with three niches in each."""
    mason.steps(2, 7, 32, 29, rounded=False)
    tiers = mason.rng.randint(5, 6)
    for tier in range(tiers):
        width, height = 26 - 19 * tier / (tiers - 1), (78 - 26 * tier / (tiers - 1)) / tiers
        mason.course(height, width)
        mason.niches(3, width, height)
        mason.course(2, width, width + 2)
        mason.horns(2, width, 5)
    mason.course(14, 4.5, 2, 0.3)


def _lankan(mason: _Mason) -> None:
    """A broad half dome on a terrace, under a square box and a short spire."""
    mason.course(9, 44)
    mason.niches(mason.rng.randint(7, 10), 56, 9)
    mason.steps(3, 9, 40, 35, rounded=True)
    dome = [33 * math.sqrt(1 - (n / 20.5) ** 2) for n in range(21)]
    mason.course(mason.rng.uniform(30, 36), *dome, rounded=True)
    mason.course(8, 9)
    mason.course(1.5, 10.5)
    mason.steps(6, 17, 5.5, 1.6, rounded=True)
    mason.course(5, 1.2, 0.2)


def _bell(mason: _Mason) -> None:
    """A flaring bell on round mouldings, under a long ringed spire."""
    mason.course(5, 32)
    mason.steps(mason.rng.randint(5, 7), 21, 29, 20, rounded=True)
    bell = (19.5, 16.8, 15.2, 14.2, 13.5, 13, 12.5, 12, 11.2, 9.8, 6.5)
    mason.course(mason.rng.uniform(20, 24), *bell, rounded=True)
    mason.course(4, 7)
    mason.course(3, 3.8, rounded=True)
    mason.steps(mason.rng.randint(10, 13), 30, 6, 1.6, rounded=True)
    mason.course(16, 1.4, 0.2)


def _wooden(mason: _Mason) -> None:
    """A square hall under tiers of wide, upturned roofs."""
    mason.steps(2, 6, 33, 30, rounded=False)
    tiers = mason.rng.randint(3, 4)
    for tier in range(tiers):
        eave, wall = 40 - 25 * tier / (tiers - 1), 24 / tiers + (10 if tier == 0 else 0)
        mason.course(wall, eave * 0.6)
        mason.niches(4 if tier == 0 else 2, eave * 0.7, wall)
        mason.horns(2, eave - 1, 6)
        mason.course(36 / tiers, *(eave * share for share in (1, 0.78, 0.62, 0.5, 0.42)))
    mason.course(22, 6.3, 2.4, 1.2, 0.6, 0.2)


_BUILDERS: dict[str, Callable[[_Mason], None]] = {
    "Prang": _prang,
    "Haripunchai": _haripunchai,
    "Lankan art": _lankan,
    "Bell-shaped": _bell,
    "Square wooden": _wooden,
}
STYLES = tuple(_BUILDERS)


def draw_pagoda(style: str, seed: int) -> Image.Image:
    """Return an RGB picture, `SIDE` px square. The same style and seed give the same picture."""
    if style not in _BUILDERS:
        raise InputError(
            f"There is no drawing of '{style}'.{suggestion(style, STYLES)} "
            f"The styles are {', '.join(STYLES)}."
        )
    # With the style in the seed, two styles' pictures of one number do not share a landscape.
    rng = Random(f"{style} {seed}")
    horizon = rng.uniform(0.78, 0.86) * _CANVAS
    picture = _landscape(rng, horizon)
    unit = rng.uniform(0.0062, 0.0082) * _CANVAS
    mason = _Mason(
        pen=ImageDraw.Draw(picture),
        rng=rng,
        colour=_tinted(rng, rng.choice(_MATERIALS)),
        x=rng.uniform(0.39, 0.61) * _CANVAS,
        y=horizon + rng.uniform(0.06, 0.1) * _CANVAS,
        across=unit * rng.uniform(0.9, 1.08),
        up=unit,
        sun=rng.choice((-1, 1)),
    )
    _BUILDERS[style](mason)
    return picture.reduce(2)


def _landscape(rng: Random, horizon: float) -> Image.Image:
    zenith, haze = (_tinted(rng, colour) for colour in rng.choice(_SKIES))
    column = ImageOps.colorize(Image.linear_gradient("L").resize((1, _CANVAS)), zenith, haze)
    picture = column.resize((_CANVAS, _CANVAS), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(picture)
    for _ in range(rng.randint(0, 3)):
        x, y = rng.uniform(0, _CANVAS), rng.uniform(0.08, 0.5) * _CANVAS
        for shift in (-34, 0, 34):
            reach, rise = rng.uniform(30, 48), rng.uniform(10, 26)
            pen.ellipse((x + shift - reach, y - rise, x + shift + reach, y + 8), _lit(haze, 1.06))
    phase, height = rng.uniform(0, 6), rng.uniform(8, 36)
    hills = [(x, horizon - height * (1.3 + math.sin(phase + x / 80))) for x in range(0, 600, 12)]
    pen.polygon([(0, horizon), *hills, (_CANVAS, horizon)], _lit(zenith, 0.92))
    ground = _tinted(rng, rng.choice(_GROUNDS))
    pen.rectangle((0, horizon, _CANVAS, _CANVAS), ground)
    for _ in range(rng.randint(2, 6)):
        x, size = rng.uniform(0, _CANVAS), rng.uniform(12, 26)
        leaves = _tinted(rng, (66, 104, 70))
        pen.line((x, horizon + 6, x, horizon - size), (84, 66, 52), 5)
        for right, up in ((-0.7, 1.4), (0.7, 1.4), (0, 2.1)):
            pen.circle((x + right * size, horizon - up * size), size * 0.85, leaves)
    return picture


def _tinted(rng: Random, colour: Colour) -> Colour:
    return _lit(tuple(channel + rng.randint(-8, 8) for channel in colour), rng.uniform(0.92, 1.06))


def _lit(colour: Colour, light: float) -> Colour:
    return tuple(min(255, round(channel * light)) for channel in colour)
