"""The second pass of quality "best": give a filled picture's fill the surface of its intact paint."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.plan import Window
from secco.engine.samples import composite, to_rgb
from secco.synthesis.guided import synthesise

OVERRUN = np.ones((33, 33), np.uint8)  # synthesise past a window's own cells, lest they fade into the smooth fill


def resurface(
    pixels: NDArray, damage: NDArray[np.bool_], windows: list[Window], seed: int, threads: int
) -> Iterator[Window]:
    """Repaint the `damage` of (H, W, bands) `pixels`, which is already filled, yielding each window when done."""
    smooth = damage.copy()
    with ThreadPoolExecutor(threads) as pool:
        for window in windows:
            area, waiting = pixels[window.box], smooth[window.box]
            mine = waiting & window.owned()
            hole = waiting & cv2.dilate(mine.view(np.uint8), OVERRUN).astype(bool)
            composite(area, synthesise(to_rgb(area), hole, ~damage[window.box], seed, pool), mine)
            waiting &= ~mine
            yield window
