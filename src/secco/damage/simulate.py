"""Simulated damage of a requested kind and coverage. Sizes are in pixels, as at HMAT's 256²."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Canvas = NDArray[np.uint8]
Shape = tuple[int, int]

KINDS = ("brush", "boxes", "blobs", "cracks", "flaking", "real")


def simulate(
    kind: str, shape: Shape, coverage: float, rng: Generator, *, real: Sequence[NDArray[np.bool_]] = ()
) -> NDArray[np.bool_]:
    """A map of `shape`, true on the share `coverage` of its pixels, to within one row of them.

    `real` holds the masks that the kind "real" cuts, turns and overlays.

    >>> round(float(simulate("cracks", (256, 256), 0.05, np.random.default_rng(0)).mean()), 2)
    0.05
    """
    if not 0 <= coverage <= 0.95:
        raise ValueError(f"coverage must be between 0 and 0.95, not {coverage}")
    if kind == "blobs":
        return _highest(fractal_noise(shape, rng.uniform(32, 128), 0.35, rng), coverage)
    if kind == "flaking":
        return _highest(fractal_noise(shape, rng.uniform(6, 48), rng.uniform(0.55, 0.95), rng), coverage)
    if kind == "real":
        if not any(mask.any() for mask in real):
            raise ValueError("the kind 'real' needs masks that mark some damage")
        return _pile_up(lambda canvas, rng: _cut_out(canvas, real, rng), shape, coverage, rng)
    if kind not in KINDS:
        raise ValueError(f"unknown kind of damage {kind!r}; choose from {', '.join(KINDS)}")
    return _pile_up({"brush": _stroke, "boxes": _box, "cracks": _crack}[kind], shape, coverage, rng)


def _pile_up(
    draw: Callable[[Canvas, Generator], None], shape: Shape, coverage: float, rng: Generator
) -> NDArray[np.bool_]:
    """Add marks until they cover enough, cutting the last one short."""
    wanted = round(coverage * shape[0] * shape[1])
    canvas = np.zeros(shape, np.uint8)
    while (covered := cv2.countNonZero(canvas)) < wanted:
        before = canvas.copy()
        draw(canvas, rng)
        if cv2.countNonZero(canvas) > wanted:
            turns = int(rng.integers(4))
            after, before = np.rot90(canvas, turns), np.rot90(before, turns)
            last = np.searchsorted((after - before).sum(1).cumsum(), wanted - covered)
            after[last + 1 :] = before[last + 1 :]
    return canvas.view(np.bool_)


def _trace(canvas: Canvas, points: NDArray[np.float64], width: int) -> None:
    cv2.polylines(canvas, [points.round().astype(np.int32)], False, (1,), width)


def _stroke(canvas: Canvas, rng: Generator) -> None:
    """A zigzag with round joints, 12 to 47 pixels wide (Yu et al. 2019)."""
    count = rng.integers(4, 18)
    headings = (2 * math.pi / 5 + rng.uniform(-1, 1, count) * 2 * math.pi / 15) * (-1) ** np.arange(count)
    reach = math.hypot(*canvas.shape) / 8
    lengths = rng.normal(reach, reach / 2, count).clip(0, 2 * reach)
    steps = lengths[:, None] * np.stack([np.cos(headings), np.sin(headings)], 1) * rng.choice([-1, 1], 2)
    size = np.array(canvas.shape[::-1])
    points = [rng.uniform(0, size)]
    for step in steps:
        points.append((points[-1] + step).clip(0, size))
    _trace(canvas, np.array(points), int(rng.integers(12, 48)))


def _box(canvas: Canvas, rng: Generator) -> None:
    size = np.array(canvas.shape)
    centre, half = rng.uniform(0, size), rng.uniform(0.04, 0.25, 2) * size
    (top, left), (bottom, right) = (centre - half).clip(0).astype(int), (centre + half).astype(int)
    canvas[top : bottom + 1, left : right + 1] = 1


def _crack(canvas: Canvas, rng: Generator) -> None:
    """A random walk inward from the border, with up to three branches."""
    size, side = np.array(canvas.shape[::-1]), max(canvas.shape)

    def walk(start: NDArray[np.float64], heading: float, count: int, width: int) -> NDArray[np.float64]:
        headings = heading + rng.normal(0, 0.38, count) + rng.normal(0, 0.12, count).cumsum()
        steps = rng.uniform(side / 95, side / 45, (count, 1)) * np.stack([np.cos(headings), np.sin(headings)], 1)
        points = np.vstack([start, start + steps.cumsum(0)])
        _trace(canvas, points, width)
        return points

    start, axis = rng.uniform(0, size), rng.integers(2)
    start[axis] = rng.integers(2) * (size[axis] - 1)
    heading = math.atan2(*(size / 2 - start)[::-1]) + rng.normal(0, 0.4)
    width = int(rng.integers(1, 4))
    trunk = walk(start, heading, int(rng.integers(30, 90)), width)
    for fork in rng.choice(trunk, rng.integers(4)):
        walk(fork, heading + rng.choice([-1, 1]) * rng.uniform(0.5, 1.3), int(rng.integers(8, 30)), max(1, width - 1))


def _cut_out(canvas: Canvas, masks: Sequence[NDArray[np.bool_]], rng: Generator) -> None:
    """Overlay part of a real mask at its own scale, turned and mirrored at random."""
    mask = np.rot90(masks[int(rng.integers(len(masks)))], int(rng.integers(4)))[:: rng.choice([-1, 1])]
    rows, columns = (
        (rng.integers(have) + np.arange(need)) % have for have, need in zip(mask.shape, canvas.shape, strict=True)
    )
    canvas |= mask[rows][:, columns]


def fractal_noise(shape: tuple[int, ...], size: float, roughness: float, rng: Generator) -> NDArray[np.float32]:
    """Features of `size` pixels, and each finer octave `roughness` times as strong."""
    field, strength = np.zeros(shape, np.float32), 1.0
    while size >= 2:
        grid = rng.standard_normal([int(side / size) + 2 for side in shape], np.float32)
        field += strength * cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC)
        size, strength = size / 2, strength * roughness
    return field


def _highest(field: NDArray[np.float32], coverage: float) -> NDArray[np.bool_]:
    return field > np.quantile(field, 1 - coverage)
