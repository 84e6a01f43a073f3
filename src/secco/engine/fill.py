"""Run a plan over a picture, in place."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.plan import plan
from secco.engine.samples import composite, to_rgb
from secco.inpainter import Inpainter

Progress = Callable[[int, int], None]
"""Called with the number of windows done and their total."""


def fill(pixels: NDArray, damage: NDArray[np.bool_], inpainter: Inpainter, seed: int, progress: Progress) -> None:
    """Fill (H, W, bands) `pixels`. Each window continues from those before it, so no seam shows between them."""
    missing = damage.copy()
    windows = plan(damage, inpainter.window, inpainter.multiple)
    for done, window in enumerate(windows, 1):
        area, hole = pixels[window.box], missing[window.box]
        image = to_rgb(area, hole)
        filled: NDArray
        if window.scale == 1:
            filled = inpainter(image, hole, seed)
        else:
            small = inpainter(*_shrink(image, hole, window.scale), seed)
            filled = cv2.resize(small, hole.shape[::-1], interpolation=cv2.INTER_CUBIC)
        mine = hole & window.owned()
        composite(area, filled, mine)
        hole &= ~mine
        progress(done, len(windows))


def _shrink(image: NDArray[np.float32], hole: NDArray[np.bool_], scale: int) -> tuple[NDArray, NDArray[np.bool_]]:
    """Average the known pixels of `image`, which is black in the hole. Mostly missing pixels stay missing."""
    size = [-(-side // scale) for side in hole.shape[::-1]]
    share = cv2.resize((~hole).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA) / np.maximum(share, 1e-6)[..., None]
    return small, share <= share.max() / 2
