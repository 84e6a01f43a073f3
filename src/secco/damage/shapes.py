"""Shapes as a boolean map. A pixel is damage if its centre lies in one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from secco.raster import Box, Grid, gathered, strips


class Stencil(NamedTuple):
    top: int
    left: int
    marks: NDArray[np.bool_]


type Shape = shapely.Geometry | Stencil


def drawn(shapes: Sequence[Shape], size: tuple[int, ...], scratch: Path | None) -> Grid:
    draw = drawer(shapes)
    return gathered(size, bool, map(draw, strips(size)), scratch)


def drawer(shapes: Sequence[Shape]) -> Callable[[Box], NDArray[np.bool_]]:
    """Gives any box of the map."""
    stencils = [shape for shape in shapes if isinstance(shape, Stencil)]
    tree = shapely.STRtree(shapely.get_parts([shape for shape in shapes if not isinstance(shape, Stencil)]))
    shapely.prepare(tree.geometries)

    def part(box: Box) -> NDArray[np.bool_]:
        rows, columns = box
        marks = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
        frame = shapely.box(columns.start, rows.start, columns.stop, rows.stop)
        near = [_stencil(tree.geometries[index], frame) for index in tree.query(frame, "intersects")]
        for top, left, stencil in stencils + near:
            down, across = top - rows.start, left - columns.start
            area = marks[max(down, 0) :, max(across, 0) :]
            stencil = stencil[max(-down, 0) :, max(-across, 0) :][: area.shape[0], : area.shape[1]]
            area[: stencil.shape[0], : stencil.shape[1]] |= stencil
        return marks

    return part


def _stencil(polygon: shapely.Geometry, frame: shapely.Geometry) -> Stencil:
    """OpenCV fills quickly but rounds outward, so the pixels along the outline are tested one by one."""
    within = shapely.intersection(polygon, frame)
    corner, end = np.floor(within.bounds[:2]).astype(int), np.ceil(within.bounds[2:]).astype(int) + 1
    marks, rim = np.zeros((2, *(end - corner)[::-1]), np.uint8)
    rings = [
        (shapely.get_coordinates(ring) - corner).astype(np.int32)
        for ring in shapely.get_rings(shapely.get_parts(within))
    ]
    if rings:
        cv2.fillPoly(marks, rings, 1)
        cv2.polylines(rim, rings, True, 1, 5)
    rows, columns = np.nonzero(rim)
    marks[rows, columns] = shapely.intersects_xy(polygon, columns + corner[0] + 0.5, rows + corner[1] + 0.5)
    return Stencil(int(corner[1]), int(corner[0]), marks.view(bool))
