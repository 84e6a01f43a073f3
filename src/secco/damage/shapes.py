"""Shapes as a boolean map. A pixel is damage if its centre lies in one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from secco.raster import Grid, gathered, strips


class Stencil(NamedTuple):
    top: int
    left: int
    marks: NDArray[np.bool_]


Shape: TypeAlias = shapely.Geometry | Stencil


def drawn(shapes: Sequence[Shape], size: tuple[int, ...], scratch: Path | None) -> Grid:
    stencils = [shape for shape in shapes if isinstance(shape, Stencil)]
    tree = shapely.STRtree(shapely.get_parts([shape for shape in shapes if not isinstance(shape, Stencil)]))
    shapely.prepare(tree.geometries)

    def part(rows: slice) -> NDArray:
        marks = np.zeros((rows.stop - rows.start, size[1]), bool)
        frame = shapely.box(0, rows.start, size[1], rows.stop)
        near = [_stencil(tree.geometries[index], frame) for index in tree.query(frame, "intersects")]
        for top, left, stencil in stencils + near:
            area = marks[max(top - rows.start, 0) :, max(left, 0) :]
            stencil = stencil[max(rows.start - top, 0) :, max(-left, 0) :][: area.shape[0], : area.shape[1]]
            area[: stencil.shape[0], : stencil.shape[1]] |= stencil
        return marks

    return gathered(size, bool, (part(rows) for rows, _ in strips(size)), scratch)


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
