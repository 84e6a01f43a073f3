"""What damage looks like: losses down to the plaster, cracks and scratches, painted onto a sound picture.

Painted shapes, lines and dots are added too, and are not damage. All then passes through one simulated camera, so
that neither sharpness nor grain gives away what was added.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from secco.damage.simulate import fractal_noise, simulate

GROUNDS = np.array(
    [(240, 236, 226), (226, 214, 190), (196, 172, 138), (168, 160, 146), (140, 124, 100), (104, 84, 64), (112, 76, 54)],
    np.float32,
)
"""Lime, gesso, clay, cement and three muds."""
FINE = 2
"""Shapes are drawn at this many times the size, which smooths their edges."""
VISIBLE = 0.2
"""A pixel that is covered by more than this counts as damage, so that a mask takes in the blurred rim."""

Cover = NDArray[np.float32]


def worn(
    picture: NDArray[np.uint8], rng: Generator, real: Sequence[NDArray[np.bool_]] = ()
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """A square RGB `picture` with damage, and where that is. One in five stays sound."""
    side, image = len(picture), picture.astype(np.float32)
    damage = np.zeros((side, side), np.float32)
    if rng.random() < 0.35:
        image = _laid(image, _pigment(image, rng), _figure(side, rng))
    if rng.random() < 0.6:
        ink = image.mean((0, 1)) * rng.uniform(0, 0.5) if rng.random() < 0.65 else _pigment(image, rng)
        image = _laid(image, ink, _drawing(side, rng) * rng.uniform(0.6, 1))
    for kind in rng.choice(["loss", "crack", "scratch"], rng.choice([0, 1, 1, 2, 3]), p=[0.48, 0.4, 0.12]):
        if kind == "loss":
            cover = _shape(
                ("flaking", "blobs", "chips", "real" if real else "flaking")[rng.integers(4)], side, rng, real
            )
            image = _laid(_shadowed(image, cover, rng), _ground(cover, rng), cover)
        else:
            lines = "real" if real and rng.random() < 0.25 else "cracks"
            cover = _scratches(side, rng) if kind == "scratch" else _shape(lines, side, rng, real)
            if lines == "real":  # their wide parts are losses, and would pass for dark paint
                cover = cover - cv2.morphologyEx(cover, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
            light = kind == "scratch" or rng.random() < 0.45
            colour = GROUNDS[rng.integers(2)] if light else image * rng.uniform(0, 0.35) + rng.uniform(0, 30)
            strength = rng.uniform(0.6, 1) + 0.15 * fractal_noise((side, side), 12, 0.7, rng)
            image = _laid(image, colour, cover * strength.clip(0.35, 1))
        damage = np.maximum(damage, cover)
    blur = rng.uniform(0.2, 1.1)
    return _photographed(cv2.GaussianBlur(image, (0, 0), blur), rng), cv2.GaussianBlur(damage, (0, 0), blur) > VISIBLE


def _laid(image: NDArray, colour: NDArray, cover: Cover) -> NDArray:
    return (image + cover[..., None] * (colour - image)).astype(np.float32)


def _shape(kind: str, side: int, rng: Generator, real: Sequence[NDArray[np.bool_]]) -> Cover:
    """Part of a larger map, magnified by up to 2.5."""
    coverage = rng.uniform(0.005, 0.05) if kind == "cracks" else rng.uniform(0.01, 0.1 if kind == "real" else 0.2)
    if kind == "chips":
        return _chips(side, rng)
    if kind == "blobs":
        field = fractal_noise((side, side), rng.uniform(24, 128), rng.uniform(0.35, 0.62), rng)
        return np.asarray(cv2.GaussianBlur((field > np.quantile(field, 1 - coverage)).astype(np.float32), (0, 0), 0.5))
    seen = round(side / 2.5 ** (rng.uniform(-0.5, 1) if kind == "cracks" else rng.random() ** 2))
    marks = simulate(kind, (max(seen, 192),) * 2, coverage, rng, real=real)[:seen, :seen].astype(np.float32)
    fine = cv2.GaussianBlur(cv2.resize(marks, (FINE * side,) * 2), (0, 0), 0.8)
    ragged = fine * (1 + 0.25 * fractal_noise(fine.shape, 10, 0.7, rng).clip(-2, 2))
    return _reduced(ragged > 0.45)


def _chips(side: int, rng: Generator) -> Cover:
    """A few compact losses with chipped corners, as a blow or a repair leaves them."""
    fine = np.zeros((FINE * side,) * 2, np.uint8)
    for _ in range(rng.integers(1, 2 + side**2 // 5000)):
        angles = np.linspace(0, 2 * np.pi, rng.integers(6, 16), endpoint=False)
        radii = FINE * 3 * 16 ** rng.random() * rng.uniform(0.7, 1.2, len(angles))
        corners = np.stack([np.cos(angles), np.sin(angles)], 1) * radii[:, None] @ rng.normal(np.eye(2), 0.25)
        cv2.fillPoly(fine, [(corners + rng.uniform(0, len(fine), 2)).astype(np.int32)], (1,))
    soft = cv2.GaussianBlur(fine.astype(np.float32), (0, 0), rng.uniform(1, 3))
    return _reduced(soft * (1 + 0.3 * fractal_noise(soft.shape, 10, 0.7, rng).clip(-1.5, 2)) > 0.5)


def _reduced(fine: NDArray) -> Cover:
    return np.asarray(cv2.resize(fine.astype(np.float32), None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA))


def _ground(cover: Cover, rng: Generator) -> NDArray:
    """Mottled plaster, shaded along one edge by the paint that stands above it."""
    first, second = GROUNDS[rng.choice(len(GROUNDS), 2, p=[0.17, 0.13, 0.12, 0.14, 0.17, 0.15, 0.12])]
    colour = (first + rng.uniform(0, 0.5) * (second - first)) * rng.normal(1, 0.03, 3)
    mottle = fractal_noise(cover.shape, rng.uniform(4, 32), rng.uniform(0.7, 1.2), rng)
    if rng.random() < 0.3:  # straw, or the marks of a tool
        stroke = cv2.line(
            np.zeros((9, 9), np.float32), end := rng.integers(0, 9, 2).tolist(), [8 - x for x in end], (1,)
        )
        mottle = cv2.filter2D(mottle, -1, stroke).astype(np.float32)
    light = 1 + rng.uniform(0.01, 0.18) * (mottle - mottle.mean()) / mottle.std()
    shade = 1 - np.roll(cv2.GaussianBlur(cover, (0, 0), 1), rng.integers(-2, 3, 2), (0, 1))
    return (light * (1 - rng.uniform(-0.2, 0.6) * shade))[..., None] * colour


def _shadowed(image: NDArray, cover: Cover, rng: Generator) -> NDArray:
    """Dirt, or the pale edge of the ground, around a loss."""
    return image * (1 + rng.uniform(-0.7, 0.5) * cv2.GaussianBlur(cover, (0, 0), 1.2))[..., None]


def _curve(side: int, length: float, bend: float, rng: Generator) -> NDArray[np.int32]:
    """A smooth path through some point of a fine canvas, in sixteenths of its pixels."""
    along = np.linspace(-1, 1, 32)
    headings = rng.uniform(0, 2 * np.pi) + bend * (rng.normal() * along + rng.normal() * along**2)
    points = np.stack([np.cos(headings), np.sin(headings)], 1).cumsum(0) * length / len(along)
    return ((points - points[16] + rng.uniform(0, side, 2)) * FINE * 16).astype(np.int32)


def _scratches(side: int, rng: Generator) -> Cover:
    """Thin, nearly straight and broken."""
    fine = np.zeros((FINE * side,) * 2, np.uint8)
    for _ in range(rng.integers(1, 2 + side // 32)):
        cv2.polylines(
            fine, [_curve(side, rng.uniform(40, 300), 0.12, rng)], False, (1,), int(rng.integers(2, 5)), shift=4
        )
    return _reduced(fine * (fractal_noise(fine.shape, 12, 0.9, rng) > -1.3))


def _pigment(image: NDArray, rng: Generator) -> NDArray:
    """Often the colour of plaster or mud, and a little uneven."""
    earth = GROUNDS[rng.integers(rng.choice([3, len(GROUNDS)]))] * rng.uniform(0.95, 1.08)
    colour = earth if rng.random() < 0.7 else rng.uniform(0, 255, 3)
    return colour * (1 + rng.uniform(0, 0.03) * fractal_noise(image.shape[:2], 48, 0.7, rng))[..., None]


def _figure(side: int, rng: Generator) -> Cover:
    """Areas with smooth edges, some squares of a chequer, or a scatter of petals."""
    fine, kind = np.zeros((FINE * side,) * 2, np.uint8), rng.random()
    if kind < 0.3:
        grid = cv2.getRotationMatrix2D((0, 0), (0, 45, rng.uniform(0, 90))[rng.integers(3)], FINE * rng.uniform(8, 48))
        squares = (rng.random((16, 16)) < rng.uniform(0.05, 0.4)).astype(np.uint8)
        return _reduced(cv2.warpAffine(squares, grid, fine.shape, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP))
    if kind < 0.7:
        for _ in range(rng.integers(1, 4)):
            cv2.fillPoly(fine, [_curve(side, rng.uniform(60, 300), 2, rng)], (1,), shift=4)
        return _reduced(fine)
    size = FINE * rng.uniform(3, 14) * np.array([1, rng.uniform(1, 3)])
    for centre in rng.normal(rng.uniform(0, len(fine), 2), 4 * size[1], (rng.integers(4, 24), 2)):
        cv2.ellipse(fine, (centre.tolist(), size.tolist(), rng.uniform(0, 180)), (1,), -1)
    return _reduced(fine)


def _drawing(side: int, rng: Generator) -> Cover:
    """What a brush leaves: flowing lines that swell and taper, and round dots. Age has roughened half of them."""
    fine = np.zeros((FINE * side,) * 2, np.uint8)
    for _ in range(rng.integers(1, 2 + side // 24)):
        points = _curve(side, rng.uniform(30, 320), rng.uniform(0.1, 1.5), rng).tolist()
        width = rng.uniform(2, 9)
        if rng.random() < 0.25:
            for point in points[:: rng.integers(3, 8)]:
                cv2.circle(fine, point, round(16 * (2 + width)), (1,), -1, shift=4)
            continue
        for index, swell in enumerate(np.sin(np.linspace(0.3, 2.8, len(points) - 1))):
            cv2.line(fine, points[index], points[index + 1], (1,), max(1, round(width * swell)), shift=4)
    rubbed = max(0, rng.uniform(-0.5, 0.5)) * fractal_noise(fine.shape, 16, 0.9, rng)
    return _reduced((cv2.GaussianBlur(fine.astype(np.float32), (0, 0), 0.7) * (1 + rubbed)).clip(0, 1))


def _photographed(image: NDArray, rng: Generator) -> NDArray[np.uint8]:
    image = image + rng.uniform(0, 1) ** 2 * (image - cv2.GaussianBlur(image, (0, 0), 1.5))
    grain = cv2.GaussianBlur(rng.standard_normal(image.shape[:2], np.float32), (0, 0), rng.uniform(0.3, 1))
    image = image + (16 * rng.random() ** 2 / grain.std() * grain)[..., None]
    if rng.random() < 0.25:  # a printed plate: harsher, with colour in its grain
        specks = cv2.GaussianBlur(rng.standard_normal(image.shape, np.float32), (0, 0), rng.uniform(0.5, 1.2))
        image = 128 + rng.uniform(1, 1.3) * (image - 128) + rng.uniform(0, 7) / specks.std() * specks
    image = image * rng.uniform(0.7, 1.15) * rng.normal(1, 0.04, 3) + rng.uniform(0, 25)
    levels = image.clip(0, 255).round().astype(np.uint8)
    if rng.random() < 0.5:
        return levels
    _, data = cv2.imencode(".jpg", levels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
