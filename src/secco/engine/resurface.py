"""The second pass of quality "best": give a filled picture's fill the surface of its intact paint."""

from concurrent.futures import Executor

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.canvas import Paint, View
from secco.raster import strips
from secco.synthesis.guided import synthesise

OVERRUN = 32
"""Synthesis runs this far past a window's own cells, and fades there into the smooth fill. The next window
takes that for its guide, so it carries on the same paint and no seam shows."""
TRACED = 4
"""The source of every this many pixels, each way, is reported."""


def resurface(view: View, seed: int, pool: Executor) -> Paint:
    """Repaint damage that is already filled."""
    scale = view.window.scale
    guide, mine, waiting, damage = view.image, view.mine, view.waiting, view.damage
    if scale > 1:
        guide = _shrunk(guide, scale)
        mine, waiting, damage = (_shrunk(each * np.uint8(255), scale) > 0 for each in (mine, waiting, damage))
    beyond = cv2.distanceTransform((~mine).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3) / OVERRUN
    hole = mine if view.window.fine else waiting & (beyond < 1)
    painted, flow = synthesise(guide, hole, ~damage, seed, pool, settled=~waiting)
    fade = (2 * beyond - 1).clip(0, 1)
    cv2.blendLinear(painted, guide, 1 - fade, fade, painted)
    traced = np.argwhere(hole[::TRACED, ::TRACED]) * TRACED
    matches = np.stack([traced, traced + flow[*traced.T]], axis=1).clip(0, np.subtract(hole.shape, 1)) * scale
    if scale == 1:
        return Paint(hole, painted[hole], matches)
    where = view.waiting & hole.repeat(scale, 1).repeat(scale, 0)[: len(view.mine), : view.mine.shape[1]]
    parts = [
        _enlarged(view, guide, painted, flow, np.add(np.argwhere(where[box]), (box[0].start, 0)))
        for box in strips(where.shape)
    ]
    return Paint(where, np.concatenate(parts), matches)


def _shrunk(image: NDArray, scale: int) -> NDArray:
    small = cv2.resize(image, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    missing = [-(-side // scale) - have for side, have in zip(image.shape[:2], small.shape, strict=False)]
    return cv2.copyMakeBorder(small, 0, missing[0], 0, missing[1], cv2.BORDER_REPLICATE)


def _enlarged(view: View, guide: NDArray, painted: NDArray, flow: NDArray, places: NDArray) -> NDArray:
    """The small `painted` at full-scale `places`, with the detail that the small `guide` lacks at their sources."""
    scale = view.window.scale
    sources = (places + scale * flow[*(places // scale).T]).clip(0, np.subtract(view.mine.shape, 1))
    return _between(painted, places, scale) + view.image[*sources.T] - _between(guide, sources, scale)


def _between(small: NDArray, places: NDArray, scale: int) -> NDArray:
    """`small`, interpolated at (N, 2) full-scale places. OpenCV wants them as a table."""
    table = np.resize((places[:, ::-1].astype(np.float32) + 0.5) / scale - 0.5, (len(places) // 1024 + 1, 1024, 2))
    return cv2.remap(small, table, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE).reshape(-1, 3)[: len(places)]
