"""Damage seen in small squares, so that surveying a picture costs little beside filling it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

from secco.raster import Box, Grid, strips

CELL = 8


def per_cell(damage: Grid, combine: np.ufunc, dtype: DTypeLike = bool) -> NDArray:
    """`combine` over the pixels of each cell."""
    return np.concatenate([_combined(damage[box], combine, dtype) for box in strips(damage.shape)])


def _combined(part: NDArray, combine: np.ufunc, dtype: DTypeLike) -> NDArray:
    if not part.any():
        return np.zeros([-(-side // CELL) for side in part.shape], dtype)
    for _ in range(2):
        cells = part[::CELL].astype(dtype)
        for offset in range(1, CELL):
            rows = part[offset::CELL]
            combine(cells[: len(rows)], rows, out=cells[: len(rows)])
        part = np.ascontiguousarray(cells.T)
    return part


def cells_of(box: Box) -> Box:
    """For a box that starts on a cell's corner."""
    rows, columns = (slice(side.start // CELL, -(-side.stop // CELL)) for side in box)
    return rows, columns


def as_pixels(cells: NDArray, shape: tuple[int, ...]) -> NDArray:
    return cells.repeat(CELL, 1).repeat(CELL, 0)[: shape[0], : shape[1]]


@dataclass(frozen=True)
class Losses:
    """Damage in touching cells is one loss. They are numbered from 1."""

    labels: NDArray
    """Each cell's loss, or 0."""
    extents: NDArray
    """Left, top, width and height, in cells."""
    pixels: NDArray

    @classmethod
    def of(cls, damage: Grid) -> Losses:
        counts = per_cell(damage, np.add, np.uint8)
        total, labels, stats, _ = cv2.connectedComponentsWithStats(counts)
        damaged = counts > 0
        pixels = np.bincount(labels[damaged].astype(np.intp), counts[damaged], total)
        return cls(labels, stats[:, :4], pixels.astype(np.int64))

    def box(self, label: int, shape: tuple[int, ...]) -> Box:
        left, top, width, height = (CELL * self.extents[label]).tolist()
        return np.s_[top : min(top + height, shape[0]), left : min(left + width, shape[1])]

    def at(self, rows: NDArray, columns: NDArray) -> NDArray:
        """The loss at each of these pixels."""
        return self.labels[rows // CELL, columns // CELL]
