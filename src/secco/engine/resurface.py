"""The second pass of quality "best": give a filled picture's fill the surface of its intact paint."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.plan import Window
from secco.engine.samples import composite, to_rgb
from secco.synthesis.guided import synthesise

OVERRUN = 32
"""Synthesis runs this far past a window's own cells, and fades there into the smooth fill. The next window
takes that for its guide, so it carries on the same paint and no seam shows."""


def resurface(
    pixels: NDArray, damage: NDArray[np.bool_], windows: list[Window], seed: int, threads: int
) -> Iterator[Window]:
    """Repaint the `damage` of (H, W, bands) `pixels`, which is already filled, yielding each window when done."""
    smooth = damage.copy()
    with ThreadPoolExecutor(threads) as pool:
        for window in windows:
            area, waiting = pixels[window.box], smooth[window.box]
            mine = waiting & window.owned()
            beyond = cv2.distanceTransform((~mine).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3) / OVERRUN
            hole, guide = waiting & (beyond < 1), to_rgb(area)
            painted = synthesise(guide, hole, ~damage[window.box], seed, pool, settled=~waiting)
            fade = (2 * beyond - 1).clip(0, 1)
            composite(area, cv2.blendLinear(painted, guide, 1 - fade, fade), hole)
            waiting &= ~mine
            yield window
