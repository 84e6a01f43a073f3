"""The Plan seam. Pure geometry: which windows, at which scale, in which order.

A network sees only so far into a hole. So the heart of a wide loss is filled first, at a reduced
scale, and each finer scale fills the band around it. Thin damage is filled at full scale alone.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.damage.cells import CELL, per_cell
from secco.engine.sheets import gather
from secco.engine.window import Window
from secco.raster import Grid

LARGE = 2_000_000
"""Pictures of fewer pixels take few windows anyway."""
CONTEXT = 64
"""How much of the surroundings a window takes in, in its own pixels."""
DEEPEST = 128
"""Losses that reach further than this from intact paint start at a reduced scale."""
SOURCE_MARGIN = 96
"""How far around a shallow loss patch synthesis looks for paint."""
WIDEST_MARGIN = 384
"""Losses that need more are matched at a reduced scale, which bounds memory, and then take their sources' detail."""
NARROW, NARROW_CONTEXT = 384, 16
"""The window and the surroundings for cracks and specks in a large picture. Wider ones fill them no better."""


class Survey(NamedTuple):
    shape: tuple[int, ...]
    damaged: NDArray[np.bool_]
    """Which cells hold damage."""
    depth: NDArray
    """How many pixels each lies from one that holds paint."""

    @classmethod
    def of(cls, damage: Grid) -> Survey:
        blind = per_cell(damage, np.logical_and).view(np.uint8)
        depth = cv2.distanceTransform(blind, cv2.DIST_L2, cv2.DIST_MASK_5) * CELL
        return cls(damage.shape, per_cell(damage, np.logical_or), depth)


def plan(survey: Survey, window: int, multiple: int) -> list[Window]:
    """Windows of at most `window` pixels a side, fine damage and then coarse scales first. Some pixel must be intact.

    >>> damage = np.zeros((4000, 6000), bool)
    >>> damage[1000:1100, 2000:2100] = True
    >>> [(each.box, each.scale) for each in plan(Survey.of(damage), 768, 128)]
    [((slice(920, 1176, None), slice(1920, 2176, None)), 1)]
    """
    shape, waiting, depth = survey.shape, survey.damaged.copy(), survey.depth
    context, deepest = min(CONTEXT, window // 4), min(DEEPEST, window // 4)
    reach = deepest // 2  # how far from intact paint a reduced scale fills, in its own pixels
    scale = 2 ** math.ceil(math.log2(depth.max() / reach)) if depth.max() > deepest else 1
    narrow = min(window, max(NARROW // multiple, 1) * multiple)
    windows = _fine(waiting, survey, narrow, multiple, min(NARROW_CONTEXT, context))
    while scale:
        due = waiting & (depth > reach * scale / 2) if scale > 1 else waiting
        waiting = waiting & ~due
        # What lies between a coarse window's cells and intact paint is still missing, so it looks further.
        margin = context if scale == 1 else (context + reach // 2) * scale
        windows += _cover(due, shape, scale, window * scale, multiple * scale, margin)
        scale //= 2
    return windows


def plan_surfaces(survey: Survey) -> list[Window]:
    """Windows for patch synthesis. The deeper a loss, the more of its surroundings they take in."""
    shape, damaged, depth = survey.shape, survey.damaged.copy(), survey.depth
    windows = _fine(damaged, survey, NARROW, CELL, 2 * NARROW_CONTEXT)
    _, losses = cv2.connectedComponents(damaged.view(np.uint8))
    margin = SOURCE_MARGIN
    while damaged.any():
        deeper = np.isin(losses, np.unique(losses[depth > margin - CONTEXT / 2]))
        scale = 1 if margin <= WIDEST_MARGIN else 2 * margin // WIDEST_MARGIN
        longest = 8 * margin if margin < WIDEST_MARGIN else 9 * margin // 2
        windows += _cover(damaged & ~deeper, shape, scale, longest, CELL, margin)
        damaged, margin = damaged & deeper, 2 * margin
    return windows


def _fine(damaged: NDArray[np.bool_], survey: Survey, longest: int, multiple: int, margin: int) -> list[Window]:
    """Sheets for a large picture's sparse damage, and narrow windows for dense cracks that lie near no wide loss.

    Their cells are cleared from `damaged`. So memory follows the widest loss, and not how much is damaged.
    """
    if math.prod(survey.shape) < LARGE:
        return []
    sheets = gather(damaged, survey.depth, survey.shape, longest)
    _, patches = cv2.connectedComponents(_near(damaged, CONTEXT))
    cracks = damaged & ~np.isin(patches, np.unique(patches[damaged & (survey.depth > CELL)]))
    damaged &= ~cracks
    return [replace(each, fine=True) for each in (*sheets, *_cover(cracks, survey.shape, 1, longest, multiple, margin))]


def _near(cells: NDArray[np.bool_], margin: int) -> NDArray:
    return cv2.dilate(cells.view(np.uint8), np.ones((margin // CELL * 2 + 1,) * 2, np.uint8))


def _cover(
    due: NDArray[np.bool_], shape: tuple[int, ...], scale: int, longest: int, multiple: int, margin: int
) -> Iterator[Window]:
    """Gather cells that lie close into patches, and tile each patch."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(_near(due, margin))
    for label in range(1, count):
        left, top, width, height = stats[label, :4].tolist()
        patch = (labels[top : top + height, left : left + width] == label) & due[
            top : top + height, left : left + width
        ]
        x, y, width, height = cv2.boundingRect(patch.view(np.uint8))
        step = (longest - 2 * margin) // CELL
        cuts = [
            _cut(start, size, size if side <= longest else step)
            for start, size, side in ((y, height, shape[0]), (x, width, shape[1]))
        ]
        for rows, columns in product(*cuts):
            tile = np.ascontiguousarray(patch[rows, columns])
            x, y, width, height = cv2.boundingRect(tile.view(np.uint8))
            if not width:
                continue
            row, column = top + rows.start + y, left + columns.start + x
            box = (
                _surround(row * CELL, height * CELL, shape[0], longest, multiple, margin),
                _surround(column * CELL, width * CELL, shape[1], longest, multiple, margin),
            )
            cells = np.zeros([-((side.start - side.stop) // CELL) for side in box], bool)
            row, column = row - box[0].start // CELL, column - box[1].start // CELL
            cells[row : row + height, column : column + width] = tile[y : y + height, x : x + width]
            yield Window(box, scale, cells)


def _cut(start: int, size: int, step: int) -> list[slice]:
    """Equal parts, none longer than `step`."""
    parts = -(-size // step)
    return [slice(a, b) for a, b in pairwise(start + size * part // parts for part in range(parts + 1))]


def _surround(start: int, size: int, side: int, longest: int, multiple: int, margin: int) -> slice:
    """A span around `start` and `size` with its margin, grown to a multiple and slid inside the picture."""
    wanted = min(start + size + margin, side) - max(start - margin, 0)
    length = min(-(-wanted // multiple) * multiple, longest)
    first = (start - (length - size) // 2) // CELL * CELL
    first = max(0, min(first, -((length - side) // CELL) * CELL))
    return slice(first, min(first + length, side))
