"""Infill that stays distinguishable from the original paint (Venice Charter, article 12)."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.damage.cells import Losses, as_pixels, cells_of, per_cell
from secco.engine.canvas import Canvas
from secco.progress import Watch, watched
from secco.raster import Box, squares, widened

BLOCK = 512
GAMMA = 2.2
"""Strokes and tones are mixed as light is, so that they keep their colour from afar."""
HUES = np.array([[2, -1, -1], [-1, 2, -1], [-1, -1, 2]], np.float32) / 2
TONE, HUE = 0.34, 0.15
"""How far strokes stray from the local colour, as shares of the room that it leaves."""
LENGTH = 14
"""Of a stroke, in widths."""
SATURATION = 0.55


def hatch(canvas: Canvas, watch: Watch) -> None:
    """Tratteggio: redraw the fill in vertical strokes, six of which add up to its colour."""
    width = min(max(round((canvas.longest or max(canvas.damage.shape)) / 700), 1), 8)
    length = LENGTH * width

    def strokes(box: Box, rows: NDArray, columns: NDArray) -> NDArray:
        outer, inner = widened(box, length, canvas.damage.shape)
        light = canvas.colours.to_rgb(canvas.pixels[outer]).clip(0, 1) ** GAMMA
        local = cv2.blur(light, (width | 1, length // 2 | 1))[inner][rows, columns]
        top, left = np.add([side.start for side in box], canvas.corner).tolist()
        line = (columns + left) // width
        # Neighbouring strokes end at different heights, and each pair is pressed with its own weight.
        stroke = (rows + top + length * _scatter(line // 2, 0)) // length
        weight = 0.55 + 0.9 * _scatter(line // 2, stroke)
        swing = TONE * (1 - 2 * (line % 2))[:, None] * weight[:, None] + HUE * HUES[line % 3]
        return (local + np.minimum(local, 1 - local) * swing) ** (1 / GAMMA)

    _repaint(canvas, strokes, watch)


def neutralise(canvas: Canvas, watch: Watch) -> None:
    """Give each loss one flat, muted tone: that of the paint around it."""
    losses = Losses.of(canvas.damage)
    around = cv2.dilate(losses.labels.astype(np.float32), np.ones((3, 3), np.uint8)).astype(np.int32)
    np.copyto(around, losses.labels, where=losses.labels > 0)
    sums, counts = np.zeros((len(losses.pixels), 3)), np.zeros((len(losses.pixels), 1))
    for box in _blocks(around > 0, canvas.damage.shape):
        damage = canvas.damage[box]
        labels = as_pixels(around[cells_of(box)], damage.shape)
        rim = (labels > 0) & ~damage
        np.add.at(sums, labels[rim], canvas.colours.to_rgb(canvas.pixels[box][rim]).clip(0, 1) ** GAMMA)
        np.add.at(counts, labels[rim], 1)
    light = np.where(counts > 0, sums / counts.clip(1), sums.sum(0) / max(counts.sum(), 1))
    grey = light @ [[0.21], [0.72], [0.07]]
    tones = (grey + SATURATION * (light - grey)) ** (1 / GAMMA)
    _repaint(canvas, lambda box, rows, columns: tones[losses.at(rows + box[0].start, columns + box[1].start)], watch)


def _repaint(canvas: Canvas, colour: Callable[[Box, NDArray, NDArray], NDArray], watch: Watch) -> None:
    for box in watched(_blocks(per_cell(canvas.damage, np.logical_or), canvas.damage.shape), "rendering", watch):
        area, damage = canvas.pixels[box], canvas.damage[box]
        places = np.argwhere(damage).T
        canvas.composite(box, area, places, canvas.colours.painted(area, damage, colour(box, *places), ~damage))


def _blocks(cells: NDArray[np.bool_], shape: tuple[int, ...]) -> list[Box]:
    """Those that hold any of `cells`."""
    return [box for box in squares(shape, BLOCK) if cells[cells_of(box)].any()]


def _scatter(first: NDArray, second: NDArray | int) -> NDArray:
    """Even over [0, 1), and a function of place alone, so that blocks join."""
    return (np.sin(first * 12.9898 + second * 78.233) * 43758.5453) % 1
