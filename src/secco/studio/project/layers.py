"""What lies over a picture: marks that wait to be restored, and the fills that were made."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secco.damage.read import grown
from secco.engine.canvas import Canvas
from secco.engine.method import Method
from secco.errors import SeccoError
from secco.progress import Watch, watched
from secco.raster import Box, widened
from secco.scan import Scan
from secco.studio.project.history import History, Layer, Tile, bounds, box_of, tiles_in


class Layers:
    """As they stood after `step`. It is itself a grid: the picture with its fills."""

    def __init__(self, scan: Scan, history: History, step: int, *, draft: bool = False) -> None:
        self.scan, self.step, self.shape, self.dtype = scan, step, scan.shape, scan.dtype
        self.marks = Layer(history, "marks", scan.shape[:2], bool, step, draft=draft)
        self.filled = Layer(history, "filled", scan.shape[:2], np.uint32, step, draft=draft)
        """The number of the step that filled each pixel, or 0."""
        self.paint = Layer(history, "paint", scan.shape, scan.dtype, step, draft=draft)
        """Zero outside the fills, so that a project holds nothing else of its picture."""
        self.about: dict[str, Any] = {}
        self.matches: list[NDArray] = []
        """What a draft records beside its tiles."""

    def __getitem__(self, box: Box) -> NDArray:
        area, filled = np.array(self.scan.pixels[box]), self.filled[box] > 0
        if filled.any():
            area[filled] = self.paint[box][filled]
        return area

    def __setitem__(self, box: Box, area: NDArray) -> None:
        self.paint[box] = area * (self.filled[box] > 0)[..., None]

    def mark(self, tiles: Iterable[Tile], part: Callable[[Box], NDArray], watch: Watch) -> None:
        for box in self._boxes(tiles, watch):
            if (added := part(box)).any():
                self.marks[box] = self.marks[box] | (added > 0)

    def erase(self, tiles: Iterable[Tile], part: Callable[[Box], NDArray], watch: Watch) -> None:
        """Take away marks, and fills too, so that the original shows again."""
        for box in self._boxes({*self.marks.counts(), *self.filled.counts()}.intersection(tiles), watch):
            kept = ~part(box)
            self.marks[box] = self.marks[box] & kept
            self.filled[box] = self.filled[box] * kept
            self[box] = self.paint[box]

    def clear(self, watch: Watch) -> None:
        for box in self._boxes(self.marks.counts(), watch):
            self.marks[box] = np.zeros_like(self.marks[box])

    def grow(self, before: Layers, pixels: int, watch: Watch) -> None:
        """Shrink, if `pixels` is negative."""
        reach, tiles = abs(pixels), before.marks.counts()
        near = {each for tile in tiles for each in tiles_in(widened(box_of(tile, self.shape), reach, self.shape)[0])}
        for box in self._boxes(near, watch):
            outer, inner = widened(box, reach, self.shape)
            marks = before.marks[outer]
            self.marks[box] = (grown(marks, reach) if pixels > 0 else ~grown(~marks, reach))[inner]

    def restore(self, method: Method, watch: Watch, *, opaque: bool) -> None:
        """Fill what is marked. Earlier fills count as intact paint."""
        counts = self.marks.counts()
        if not counts:
            raise SeccoError("Nothing is marked. Paint over the damage first.")
        if sum(counts.values()) == self.shape[0] * self.shape[1]:
            raise SeccoError("The whole picture is marked, which leaves no paint to go by. Erase some of the marks.")
        for box in self._boxes(counts, watch):
            area = self[box]
            self.filled[box] = np.where(self.marks[box], self.step + 1, self.filled[box])
            self[box] = area  # the fill keeps its alpha
        canvas = Canvas(self, self.marks, self.scan.colours)
        if opaque := opaque and canvas.colours.alpha is not None:
            canvas.make_opaque(self._boxes(counts, watch))
        watch("filling", 0, 1)
        method.apply(canvas.around(bounds(set(counts), self.shape)), watch, trace=self.matches.append)
        self.about |= method.described() | {"opaque": opaque}
        self.clear(watch)

    def _boxes(self, tiles: Iterable[Tile], watch: Watch) -> Iterable[Box]:
        return watched([box_of(tile, self.shape) for tile in sorted(tiles)], "marking", watch)
