"""The first pass: an inpainter fills each window."""

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.engine.canvas import Paint, View
from secco.inpainter import Inpainter


def fill(view: View, inpainter: Inpainter, seed: int) -> Paint:
    hole, scale = view.waiting, view.window.scale
    image = hidden(view.image, hole)
    if scale == 1:
        return Paint(view.mine, inpainter(image, hole, seed)[view.mine])
    small = inpainter(*shrink(image, hole, scale), seed)
    return Paint(view.mine, cv2.resize(small, hole.shape[::-1], image, interpolation=cv2.INTER_CUBIC)[view.mine])


def hidden(image: NDArray[np.float32], hole: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Blacken the hole in place, so that no inpainter sees what lay there."""
    cv2.bitwise_xor(image, image, image, hole.view(np.uint8))
    return image


def shrink(image: NDArray[np.float32], hole: NDArray[np.bool_], scale: int) -> tuple[NDArray, NDArray[np.bool_]]:
    """Average the known pixels of `image`, which is black in the hole. Mostly missing pixels stay missing."""
    size = [-(-side // scale) for side in hole.shape[::-1]]
    share = cv2.resize((~hole).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA) / np.maximum(share, 1e-6)[..., None]
    return small, share <= share.max() / 2
