"""A part of a picture that is filled in one go."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from secco.damage.cells import CELL, as_pixels
from secco.raster import Box


@dataclass(frozen=True, eq=False)
class Window:
    box: Box
    """The rows and columns to read. They start on a cell's corner."""
    scale: int
    """How many picture pixels make one of the window's, along a side."""
    cells: NDArray[np.bool_]
    """The cells of its view whose damage this window fills. Each damaged cell is in exactly one window's."""
    tiles: NDArray | None = None
    """The view is the box, or a sheet of squares cut from it. These are their corners, as (rows, columns, 2)."""
    fine: bool = False
    """Its damage is too narrow, or too far from any other, for a join between windows to show."""

    def view(self, area: NDArray) -> NDArray:
        """What is seen of `area`, an array for the box."""
        if self.tiles is None:
            return area
        side = self._side()
        return np.concatenate([np.hstack([area[y : y + side, x : x + side] for y, x in row]) for row in self.tiles])

    def locate(self, rows: NDArray, columns: NDArray) -> tuple[NDArray, NDArray]:
        """Where pixels of the view lie in the box."""
        if self.tiles is None:
            return rows, columns
        side = self._side()
        corners = self.tiles[rows // side, columns // side]
        return corners[:, 0] + rows % side, corners[:, 1] + columns % side

    def owned(self) -> NDArray[np.bool_]:
        """`cells`, as pixels of the view."""
        size = tuple(side.stop - side.start for side in self.box)
        return as_pixels(self.cells, size if self.tiles is None else tuple(CELL * side for side in self.cells.shape))

    def _side(self) -> int:
        assert self.tiles is not None
        return CELL * len(self.cells) // len(self.tiles)
