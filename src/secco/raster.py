"""Pictures and masks of any size, read and written by rectangles. Large ones lie on disk."""

import math
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

IN_MEMORY = 192 * 2**20
"""Arrays of more bytes than this become rasters."""
STRIP = 256

Box = tuple[slice, slice]


class Sliced(Protocol):
    """Stands in for an array of which only boxes are taken. Slicing gives a copy."""

    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, box: Box) -> NDArray: ...

    def __setitem__(self, box: Box, area: NDArray) -> None: ...


type Grid = NDArray | Sliced


class Raster:
    """An array in a nameless file, which the system frees however the process ends.

    It is read and not mapped, since mapped pages would count as memory.
    """

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, folder: Path | None) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.pixel = math.prod(shape[2:]) * self.dtype.itemsize
        self.file: Any = TemporaryFile(dir=folder, buffering=64)  # noqa: SIM115
        self.seeking = threading.Lock()
        weakref.finalize(self, _close, self.file)
        self.file.truncate(shape[0] * shape[1] * self.pixel)

    def __getitem__(self, box: Box) -> NDArray:
        area = np.empty((*self._size(box), *self.shape[2:]), self.dtype)
        with self.seeking:
            for run in self._runs(box, area):
                self.file.readinto(run.data)
        return area

    def __setitem__(self, box: Box, area: NDArray) -> None:
        assert area.shape == (*self._size(box), *self.shape[2:])
        with self.seeking:
            for run in self._runs(box, np.ascontiguousarray(area, self.dtype)):
                self.file.write(run.data)
            self.file.flush()

    def _size(self, box: Box) -> tuple[int, int]:
        return len(range(self.shape[0])[box[0]]), len(range(self.shape[1])[box[1]])

    def _runs(self, box: Box, area: NDArray) -> Iterator[NDArray]:
        """Seek to each part of `area` that is unbroken in the file, and yield it."""
        top, left = box[0].indices(self.shape[0])[0], box[1].indices(self.shape[1])[0]
        for row, run in enumerate([area] if area.shape[1] == self.shape[1] else area, top):
            self.file.seek((row * self.shape[1] + left) * self.pixel)
            yield run


def _close(file: Any) -> None:
    with suppress(OSError):  # on a full disk, what could not be written is tried once more
        file.close()


class Cropped:
    """A box of a grid, through which it is read and written."""

    def __init__(self, grid: Grid, box: Box) -> None:
        self.grid, self.box, self.dtype = grid, box, grid.dtype
        self.shape = (*(side.stop - side.start for side in box), *grid.shape[2:])

    def __getitem__(self, box: Box) -> NDArray:
        return self.grid[self._placed(box)]

    def __setitem__(self, box: Box, area: NDArray) -> None:
        self.grid[self._placed(box)] = area

    def _placed(self, box: Box) -> Box:
        rows, columns = (range(outer.start, outer.stop)[inner] for outer, inner in zip(self.box, box, strict=True))
        return np.s_[rows.start : rows.stop, columns.start : columns.stop]


def blank(shape: tuple[int, ...], dtype: DTypeLike, scratch: Path | None) -> Grid:
    """Zeros, which lie in the folder `scratch` if they are many."""
    large = math.prod(shape) * np.dtype(dtype).itemsize > IN_MEMORY
    return Raster(shape, dtype, scratch) if large else np.zeros(shape, dtype)


def strips(shape: tuple[int, ...]) -> list[Box]:
    return [np.s_[top : min(top + STRIP, shape[0]), 0 : shape[1]] for top in range(0, shape[0], STRIP)]


def squares(shape: tuple[int, ...], side: int) -> list[Box]:
    rows, columns = ([slice(start, min(start + side, end)) for start in range(0, end, side)] for end in shape[:2])
    return list(product(rows, columns))


def gathered(shape: tuple[int, ...], dtype: DTypeLike, parts: Iterable[NDArray], scratch: Path | None) -> Grid:
    """A grid from the contents of its `strips`."""
    grid = blank(shape, dtype, scratch)
    for box, part in zip(strips(shape), parts, strict=True):
        grid[box] = part
    return grid


def widened(box: Box, margin: int, shape: tuple[int, ...]) -> tuple[Box, Box]:
    """`box` with a margin, as far as `shape` allows, and where `box` lies within that."""
    (top, bottom), (left, right) = ((side.start, side.stop) for side in box)
    y, x = max(top - margin, 0), max(left - margin, 0)
    outer = np.s_[y : min(bottom + margin, shape[0]), x : min(right + margin, shape[1])]
    return outer, np.s_[top - y : bottom - y, left - x : right - x]


def filtered(grid: Grid, change: Callable[[NDArray], NDArray], reach: int) -> Iterator[NDArray]:
    """The strips of `change(grid)`, for a change that looks `reach` pixels around."""
    for box in strips(grid.shape):
        outer, inner = widened(box, reach, grid.shape)
        yield change(grid[outer])[inner]


def whole(grid: Grid) -> NDArray:
    return grid[:, :]


def upright(stored: Grid, orientation: int, scratch: Path | None) -> Grid:
    """A picture as its EXIF `orientation` displays it."""
    if orientation not in range(2, 9):
        return stored
    transposed = orientation > 4
    down, across = -1 if orientation in (3, 4, 7, 8) else 1, -1 if orientation in (2, 3, 6, 7) else 1
    height, width = stored.shape[1::-1] if transposed else stored.shape[:2]

    def part(rows: slice) -> NDArray:
        rows = rows if down > 0 else slice(height - rows.stop, height - rows.start)
        return (stored[:, rows].swapaxes(0, 1) if transposed else stored[rows, :])[::down, ::across]

    shape = height, width, *stored.shape[2:]
    return gathered(shape, stored.dtype, (part(rows) for rows, _ in strips(shape)), scratch)
