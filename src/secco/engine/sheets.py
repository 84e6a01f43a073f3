"""Sparse cracks and specks in a large picture. Windows around them would be nearly all intact paint, so small
squares are cut around them and packed side by side. That makes time follow the damage and not the picture.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.damage.cells import CELL
from secco.engine.window import Window

BLOCK = 192
"""A sheet's squares come from one block of this many cells a side, so that they hold similar paint."""
THIN, THIN_CORE = 8, 6
SMALL, SMALL_CORE = 16, 10
"""In cells: the side of a square, and of the part of it that may hold its own damage."""
DENSEST = 0.7
"""Where squares would add up to more of a block than this, ordinary windows cost no more and see further."""


class Square(NamedTuple):
    top: int
    left: int
    cells: NDArray[np.bool_]


def gather(damaged: NDArray[np.bool_], depth: NDArray, shape: tuple[int, ...], longest: int) -> list[Window]:
    """Sheets of at most `longest` pixels a side. The cells that they fill are cleared from `damaged`."""
    if min(*shape, longest) < 2 * SMALL * CELL:
        return []
    inner = np.s_[: shape[0] // CELL, : shape[1] // CELL]  # squares hold whole cells only
    wide = cv2.dilate((depth[inner] > 0).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    sheets: list[Window] = []
    for squares in _thin(damaged[inner] & ~wide):
        sheets += _packed(squares, damaged, longest)
    for squares in _small(damaged, wide.shape):
        sheets += _packed(squares, damaged, longest)
    return sheets


def _thin(cells: NDArray[np.bool_]) -> Iterator[list[Square]]:
    """Damage under two cells wide, cut up by a grid. It is too narrow for a join to show."""
    for top, left in product(*(range(0, side, BLOCK) for side in cells.shape)):
        block, squares = cells[top : top + BLOCK, left : left + BLOCK], []
        for row, column in np.unique(np.argwhere(block) // THIN_CORE, axis=0) * THIN_CORE:
            core = np.ascontiguousarray(block[row : row + THIN_CORE, column : column + THIN_CORE])
            x, y, width, height = cv2.boundingRect(core.view(np.uint8))
            own = core[y : y + height, x : x + width]
            squares.append(_around(own, top + row + y, left + column + x, THIN, cells.shape))
        if len(squares) * THIN**2 <= DENSEST * block.size:
            yield squares


def _small(cells: NDArray[np.bool_], limits: tuple[int, ...]) -> Iterator[list[Square]]:
    """Losses that fit in a square whole."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cells.view(np.uint8))
    blocks = defaultdict(list)
    for label, (left, top, width, height, _) in enumerate(stats.tolist()):
        if label and max(width, height) <= SMALL_CORE and top + height <= limits[0] and left + width <= limits[1]:
            own = labels[top : top + height, left : left + width] == label
            blocks[top // BLOCK, left // BLOCK].append(_around(own, top, left, SMALL, limits))
    return (squares for squares in blocks.values() if len(squares) * SMALL**2 <= DENSEST * BLOCK**2)


def _around(own: NDArray[np.bool_], top: int, left: int, side: int, shape: tuple[int, ...]) -> Square:
    row, column = (
        min(max(start - (side - size) // 2, 0), limit - side)
        for start, size, limit in zip((top, left), own.shape, shape, strict=True)
    )
    cells = np.zeros((side, side), bool)
    cells[top - row :, left - column :][: own.shape[0], : own.shape[1]] = own
    return Square(int(row), int(column), cells)


def _packed(squares: list[Square], damaged: NDArray[np.bool_], longest: int) -> Iterator[Window]:
    if not squares:
        return
    side = len(squares[0].cells)
    unit = SMALL // side  # sheets grow by 128 pixels, which networks take without padding
    most = longest // (SMALL * CELL) * unit
    for top, left, cells in squares:
        damaged[top : top + side, left : left + side] &= ~cells
    for start in range(0, len(squares), most**2):
        some = squares[start : start + most**2]
        fitting = (each for each in product(range(unit, most + 1, unit), repeat=2) if math.prod(each) >= len(some))
        rows, columns = min(fitting, key=lambda each: (math.prod(each), max(each)))
        some += [some[-1]._replace(cells=np.zeros((side, side), bool))] * (rows * columns - len(some))
        corners = CELL * np.array([square[:2] for square in some])
        first, last = corners.min(0).tolist(), (corners.max(0) + side * CELL).tolist()
        cells = np.block([[square.cells for square in some[row * columns :][:columns]] for row in range(rows)])
        box = np.s_[first[0] : last[0], first[1] : last[1]]
        yield Window(box, 1, cells, (corners - first).reshape(rows, columns, 2))
