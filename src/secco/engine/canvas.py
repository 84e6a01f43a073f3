"""Painting a picture in place, window by window."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from secco.colours import Colours, white
from secco.damage.cells import CELL, as_pixels, cells_of
from secco.engine.sheets import BLOCK
from secco.engine.window import Window
from secco.raster import Box, Cropped, Grid, widened

NO_MATCHES = np.zeros((0, 2, 2), np.int32)
FARTHEST = 512
"""No window reaches further than this, and twice a loss's width, beyond it."""


class View(NamedTuple):
    """What a painter sees through a window."""

    window: Window
    image: NDArray[np.float32]
    damage: NDArray[np.bool_]
    waiting: NDArray[np.bool_]
    """The damage that this pass has yet to paint…"""
    mine: NDArray[np.bool_]
    """…and this window's part of it."""


class Paint(NamedTuple):
    where: NDArray[np.bool_]
    rgb: NDArray
    """(N, 3), for the pixels `where`."""
    matches: NDArray = NO_MATCHES


class Stroke(NamedTuple):
    """All that one window does to the picture."""

    places: NDArray
    """(2, N) rows and columns in its box."""
    samples: NDArray
    matches: NDArray
    """(M, 2, 2) rows and columns in the picture: of painted pixels, and of where their paint came from."""


Painter = Callable[[View], Paint]
Recall = Callable[[Callable[[], Stroke]], Stroke]
"""Gives the next stroke, by making it or from memory."""


@dataclass(frozen=True)
class Canvas:
    pixels: Grid
    """(H, W, bands)."""
    damage: Grid
    colours: Colours
    corner: tuple[int, int] = (0, 0)
    longest: int = 0
    """If it is a part of a picture: its top and left there, and the picture's longer side."""

    def around(self, box: Box) -> Canvas:
        """A part that gives the same fill as the whole if all the damage lies in `box`, and is quicker to survey."""
        margin, block = FARTHEST + 2 * max(side.stop - side.start for side in box), BLOCK * CELL
        rows, columns = (
            slice(max(min(side.start, end - block), 0) // block * block, min(-(-side.stop // block) * block, end))
            for side, end in zip(widened(box, margin, self.damage.shape)[0], self.damage.shape, strict=True)
        )
        pixels, damage = (Cropped(grid, (rows, columns)) for grid in (self.pixels, self.damage))
        return Canvas(pixels, damage, self.colours, (rows.start, columns.start), max(self.damage.shape))

    def paint(self, windows: list[Window], painter: Painter, recall: Recall = lambda make: make()) -> Iterator[Stroke]:
        """One pass over the damage. Each window continues from those before it."""
        done = np.zeros([-(-side // CELL) for side in self.damage.shape], bool)
        for window in windows:
            area, cells = self.pixels[window.box], done[cells_of(window.box)]
            stroke = recall(lambda: self._stroke(window, area, cells, painter))  # noqa: B023
            self.composite(window.box, area, stroke.places, stroke.samples)
            rows, columns = window.locate(*CELL * np.argwhere(window.cells).T)
            cells[rows // CELL, columns // CELL] = True
            yield stroke

    def composite(self, box: Box, area: NDArray, places: NDArray, samples: NDArray) -> None:
        """Eq. 1, and the only place that paints on a picture. `area` is what it holds in `box`."""
        assert self.damage[box][*places].all(), "intact pixels are never touched"
        area[*places] = samples
        self.pixels[box] = area

    def make_opaque(self, boxes: Iterable[Box]) -> None:
        """The damage in `boxes`, for a picture that has alpha."""
        for box in boxes:
            if len(places := np.argwhere(self.damage[box])):
                area = self.pixels[box]
                samples = area[*places.T]
                samples[:, self.colours.alpha] = white(area.dtype)
                self.composite(box, area, places.T, samples)

    def _stroke(self, window: Window, area: NDArray, done: NDArray[np.bool_], painter: Painter) -> Stroke:
        damage = self.damage[window.box]
        area, damage, waiting = map(window.view, (area, damage, damage & ~as_pixels(done, damage.shape)))
        mine = waiting & window.owned()
        paint = painter(View(window, self.colours.to_rgb(area), damage, waiting, mine))
        matches = paint.matches[mine[*paint.matches[:, 0].T]]
        corner = np.add([side.start for side in window.box], self.corner)
        return Stroke(
            np.array(window.locate(*np.nonzero(paint.where)), np.int32),
            self.colours.painted(area, paint.where, paint.rgb, ~damage),
            (np.column_stack(window.locate(*matches.reshape(-1, 2).T)) + corner).astype(np.int32).reshape(-1, 2, 2),
        )
