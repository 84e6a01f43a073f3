"""The areas that the brush, the polygon and the wand choose. Points are (x, y), in pixels from the top left."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from secco.damage.read import grown
from secco.damage.shapes import Shape, Stencil, drawer
from secco.raster import Box, Grid, widened
from secco.studio.project.history import TILE, Tile, tiles_in

Point = tuple[float, float]

WAND_REACHES = (192, 768, 2048)
"""The wand looks further only while its choice runs into the edge of what it saw."""
SPECK = 24
"""Islands of fewer pixels are part of the loss around them."""


class Area(NamedTuple):
    tiles: list[Tile]
    part: Callable[[Box], NDArray[np.bool_]]


def stroke(points: Sequence[Point], width: float, shape: tuple[int, ...]) -> Area:
    path = shapely.LineString([*points, points[-1]]).simplify(0.1)
    return _outlined(path.buffer(max(width / 2, 0.71)), shape)  # a thinner one could pass between pixels' centres


def polygon(points: Sequence[Point], shape: tuple[int, ...]) -> Area:
    return _outlined(shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False), shape)


def _outlined(outline: Shape, shape: tuple[int, ...]) -> Area:
    tiles = np.array(list(tiles_in(np.s_[0 : shape[0], 0 : shape[1]])))
    top, left = TILE * tiles.T
    shapely.prepare(outline)
    touched = shapely.intersects(outline, shapely.box(left, top, left + TILE, top + TILE))
    return Area([(y, x) for y, x in tiles[touched].tolist()], drawer([outline]))


def wand(picture: Grid, display: Callable[[NDArray], NDArray], point: Point, tolerance: float) -> Area:
    """What joins `point` and lies within `tolerance` (CIE76) of its colour, with a pixel more for the rim."""
    x, y = map(math.floor, point)
    if not (0 <= y < picture.shape[0] and 0 <= x < picture.shape[1]):
        return Area([], drawer([]))
    for reach in WAND_REACHES:
        box, (rows, columns) = widened(np.s_[y : y + 1, x : x + 1], reach, picture.shape)
        smooth = cv2.medianBlur(display(picture[box]), 5)
        lab = cv2.cvtColor(smooth.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        alike = np.linalg.norm(lab - lab[rows, columns], axis=2) <= tolerance
        _, labels = cv2.connectedComponents(alike.view(np.uint8), connectivity=4)
        chosen = labels == labels[rows, columns]
        left, top, width, height = cv2.boundingRect(chosen.view(np.uint8))
        spread = rows.start - top, top + height - rows.stop, columns.start - left, left + width - columns.stop
        if max(spread) < reach:
            break
    _, islands, stats, _ = cv2.connectedComponentsWithStats((~chosen).view(np.uint8), connectivity=4)
    chosen |= (stats[:, cv2.CC_STAT_AREA] < SPECK)[islands]
    return Area(list(tiles_in(box)), drawer([Stencil(box[0].start, box[1].start, grown(chosen, 1))]))
