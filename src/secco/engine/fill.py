"""Run a plan over a picture, in place."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.plan import Window
from secco.engine.samples import composite, to_rgb
from secco.inpainter import Inpainter


def fill(
    pixels: NDArray, damage: NDArray[np.bool_], windows: list[Window], inpainter: Inpainter, seed: int
) -> Iterator[Window]:
    """Fill (H, W, bands) `pixels`, yielding each window when done. Each continues from those before it."""
    missing = damage.copy()
    for window in windows:
        area, hole = pixels[window.box], missing[window.box]
        image = visible(area, hole)
        filled: NDArray
        if window.scale == 1:
            filled = inpainter(image, hole, seed)
        else:
            small = inpainter(*shrink(image, hole, window.scale), seed)
            filled = cv2.resize(small, hole.shape[::-1], interpolation=cv2.INTER_CUBIC)
        mine = hole & window.owned()
        composite(area, filled, mine)
        hole &= ~mine
        yield window


def visible(pixels: NDArray, hole: NDArray[np.bool_]) -> NDArray:
    """RGB floats that are black in the hole, so that no inpainter sees what lay there."""
    return cv2.copyTo(to_rgb(pixels), (~hole).view(np.uint8))


def shrink(image: NDArray[np.float32], hole: NDArray[np.bool_], scale: int) -> tuple[NDArray, NDArray[np.bool_]]:
    """Average the known pixels of `image`, which is black in the hole. Mostly missing pixels stay missing."""
    size = [-(-side // scale) for side in hole.shape[::-1]]
    share = cv2.resize((~hole).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA) / np.maximum(share, 1e-6)[..., None]
    return small, share <= share.max() / 2
