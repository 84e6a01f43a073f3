"""Grain: how busy paint is, as its local mean gradient (Newson et al. 2014)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.synthesis.patchmatch import Flags, Floats

MOST_SHARPENING = 0.6
RIM, RIM_DEPTH = 3.0, 2.0
"""Near intact paint the smooth guide prevails, so sharpening there is stronger by this much."""


def measure(image: Floats, intact: Flags) -> NDArray:
    """The grain of the `intact` pixels of an RGB `image`, spread smoothly over the rest."""
    weight = intact.astype(np.float32)
    return _spread(cv2.blur(_slope(image) * weight, (5, 5)), cv2.blur(weight, (5, 5)))


def revive(image: NDArray, hole: NDArray, depth: NDArray, wanted: NDArray) -> NDArray:
    """Blending patches dulls them. Sharpen the `hole` toward the grain `wanted`, which is that of their sources."""
    should, does = (cv2.GaussianBlur(each * hole, (17, 17), 4) + 1e-4 for each in (wanted, _slope(image)))
    amount = (should / does - 1).clip(0, MOST_SHARPENING) * hole * (1 + RIM * cv2.exp(depth / -RIM_DEPTH))
    return cv2.blendLinear(image, cv2.GaussianBlur(image, (7, 7), 1.2), 1 + amount, -amount)


def _slope(image: NDArray) -> NDArray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.magnitude(cv2.Sobel(grey, -1, 1, 0, ksize=1), cv2.Sobel(grey, -1, 0, 1, ksize=1)) / 2


def _spread(total: NDArray, weight: NDArray) -> NDArray:
    if min(weight.shape) == 1:
        return np.full_like(total, total.sum() / weight.sum())
    coarse = _spread(cv2.pyrDown(total), cv2.pyrDown(weight))
    return total + (1 - weight) * cv2.pyrUp(coarse, dstsize=weight.shape[::-1])
