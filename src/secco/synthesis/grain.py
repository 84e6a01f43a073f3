"""Grain: how busy paint is, as its local mean gradient (Newson et al. 2014)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.synthesis.patchmatch import Flags, Floats

MOST_SHARPENING = 0.6
RIM, RIM_DEPTH = 3.0, 2.0
"""Near intact paint the guide prevails, so if it is smooth, sharpening there is stronger by this much."""
SMOOTH, CRISP = 0.45, 0.65
"""Shares of the surrounding grain. A mean fill has about 0.3 of it, and a sharp one 0.75."""


def measure(image: Floats, intact: Flags) -> NDArray:
    """The grain of the `intact` pixels of an RGB `image`, spread smoothly over the rest."""
    weight = intact.astype(np.float32)
    return _spread(cv2.blur(_slope(image) * weight, (5, 5)), cv2.blur(weight, (5, 5)))


def crispness(guide: Floats, grain: NDArray, hole: Flags, depth: NDArray) -> float:
    """From 0 for a guide that is a smudge to 1 for one with a grain of its own, judged a little way into the hole."""
    band = (hole & (depth > 1) & (depth < 16)).view(np.uint8)
    share = cv2.mean(_slope(guide), band)[0] / (cv2.mean(grain, band)[0] + 1e-6)
    return float(np.interp(share, (SMOOTH, CRISP), (0, 1)))


def revive(image: NDArray, hole: NDArray, depth: NDArray, wanted: NDArray, crisp: float) -> NDArray:
    """Blending patches dulls them. Sharpen the `hole` toward the grain `wanted`, which is that of their sources."""
    should, does = (cv2.GaussianBlur(each * hole, (17, 17), 4) + 1e-4 for each in (wanted, _slope(image)))
    amount = (should / does - 1).clip(0, MOST_SHARPENING) * hole * (1 + (1 - crisp) * RIM * cv2.exp(depth / -RIM_DEPTH))
    return cv2.blendLinear(image, cv2.GaussianBlur(image, (7, 7), 1.2), 1 + amount, -amount)


def _slope(image: NDArray) -> NDArray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    across, down = cv2.Sobel(grey, -1, 1, 0, ksize=1), cv2.Sobel(grey, -1, 0, 1, ksize=1)
    return np.sqrt(across**2 + down**2) / 2  # cv2.magnitude rounds differently by where an array lies in memory


def _spread(total: NDArray, weight: NDArray) -> NDArray:
    if min(weight.shape) == 1:
        return np.full_like(total, total.sum() / weight.sum())
    coarse = _spread(cv2.pyrDown(total), cv2.pyrDown(weight))
    return total + (1 - weight) * cv2.pyrUp(coarse, dstsize=weight.shape[::-1])
