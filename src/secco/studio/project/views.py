"""What the browser sees of a project: sRGB tiles at each halving of its size, with the marks drawn in."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.colours import white
from secco.progress import Watch, watched
from secco.proof.previews import display
from secco.raster import Box, Grid, blank, strips, widened
from secco.studio.project.history import Tile, box_of
from secco.studio.project.layers import Layers

SIDE = 512
BACKDROP = (38, 36, 34)
MARK, OUTLINE = (255, 45, 120), (0, 225, 255)


class Views:
    """Level 0 is read from the project. Each level after it is stored, and is half the size of the one before."""

    def __init__(self, layers: Layers, scratch: Path, watch: Watch) -> None:
        self.scan, self.to_srgb = layers.scan, display(layers.scan)
        self.shapes = [layers.shape[:2]]
        while max(self.shapes[-1]) > SIDE // 2:
            self.shapes.append(tuple(-(-side // 2) for side in self.shapes[-1]))
        self.stored: dict[str, list[Grid]] = {
            name: [blank((*shape, bands), np.uint8, scratch) for shape in self.shapes[1:]]
            for name, bands in (("before", 3), ("after", 3), ("masks", 2))
        }
        steps = [(level, box) for level, shape in enumerate(self.shapes[:-1]) for box in strips(shape)]
        for level, box in watched(steps, "preparing", watch):
            half = self._halved("before", layers, level, box)
            self.stored["before"][level][_half(box)] = self.stored["after"][level][_half(box)] = half
        self.refresh(layers, {*layers.marks.counts(), *layers.filled.counts()}, watch)

    def refresh(self, layers: Layers, tiles: set[Tile], watch: Watch) -> None:
        steps = [
            (level, box_of(tile, shape))
            for level, shape in enumerate(self.shapes[:-1])
            for tile in {(y >> level, x >> level) for y, x in tiles}
        ]
        for level, box in watched(steps, "preparing", watch):
            for name in ("after", "masks"):
                self.stored[name][level][_half(box)] = self._halved(name, layers, level, box)

    def tile(self, layers: Layers, view: str, level: int, row: int, column: int) -> NDArray[np.uint8]:
        """`view` is "before", "after" or "outlined". The last two show the marks."""
        shape = self.shapes[level]
        box = np.s_[row * SIDE : min((row + 1) * SIDE, shape[0]), column * SIDE : min((column + 1) * SIDE, shape[1])]
        area = self._read("before" if view == "before" else "after", layers, level, box)
        area = np.array(area if level else self.shown(area))
        if view == "before":
            return area
        outer, inner = widened(box, 1, shape)
        marks, filled = cv2.split(np.ascontiguousarray(self._read("masks", layers, level, outer)))
        if view == "outlined":
            area[_rim(filled)[inner]] = OUTLINE
        if (marked := marks[inner] > 0).any():
            solid = np.where(_rim(marks)[inner][marked], 0.9, 0.4)
            strength = solid * (0.4 + 0.6 * np.sqrt(marks[inner][marked] / 255))
            area[marked] = area[marked] + strength[:, None] * (np.array(MARK) - area[marked])
        return area

    def shown(self, samples: NDArray) -> NDArray[np.uint8]:
        rgb = self.to_srgb(samples)
        if (band := self.scan.colours.alpha) is None:
            return rgb
        cover = samples[..., band].astype(np.float32) / white(samples.dtype)
        return np.asarray(cv2.blendLinear(rgb, np.full_like(rgb, BACKDROP), cover, 1 - cover))

    def _read(self, name: str, layers: Layers, level: int, box: Box) -> NDArray:
        if level:
            return self.stored[name][level - 1][box]
        if name == "masks":
            return np.dstack([layers.marks[box], layers.filled[box] > 0]) * np.uint8(255)
        return (self.scan.pixels if name == "before" else layers)[box]

    def _halved(self, name: str, layers: Layers, level: int, box: Box) -> NDArray:
        area = self._read(name, layers, level, box)
        height, width = (-(-side // 2) for side in area.shape[:2])
        if area.shape[:2] != (2 * height, 2 * width):
            area = np.pad(area, [(0, area.shape[0] % 2), (0, area.shape[1] % 2), (0, 0)], "edge")
        if name == "masks":  # rounded up, so that no hairline vanishes
            return np.ceil(cv2.resize(area.astype(np.float32), (width, height))).astype(np.uint8)
        half = np.atleast_3d(cv2.resize(np.ascontiguousarray(area), (width, height), interpolation=cv2.INTER_AREA))
        return half if level else self.shown(half)


def _half(box: Box) -> Box:
    rows, columns = (slice(side.start // 2, -(-side.stop // 2)) for side in box)
    return rows, columns


def _rim(share: NDArray) -> NDArray[np.bool_]:
    """The outermost pixels that have any."""
    return (share > 0) & (cv2.erode(share, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) == 0)
