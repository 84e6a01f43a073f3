"""Structure targets: a picture without its texture, by relative total variation (Xu et al. 2012).

Each round solves (I + SMOOTHNESS / 2 * L) S = picture, where the Laplacian L joins neighbours strongly unless a
lasting edge parts them. Sweeps along rows and columns (Min et al. 2014) stand in for the sparse solve, which
takes a hundred times as long. So every crop gets its own target, and nothing needs caching.
"""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

SIGMA, SMOOTHNESS, ROUNDS, FLOOR = 3.0, 0.015, 3, 1e-3
SWEEPS = (16 / 21, 4 / 21, 1 / 21)


def structure_of(picture: NDArray[np.uint8], stride: int = 1) -> NDArray:
    """The structure of (H, W, 3) RGB, at 1/`stride` of its size."""
    size = (picture.shape[1] // stride, picture.shape[0] // stride)
    smooth: NDArray
    smooth = image = cv2.resize(picture, size, interpolation=cv2.INTER_AREA) / np.float32(255)
    for step in range(ROUNDS):
        down, across = ties(smooth, SIGMA / stride / 2**step)
        smooth, across = image.copy(), cv2.transpose(across)
        for share in SWEEPS:
            smooth = cv2.transpose(_sweep(cv2.transpose(smooth), across * np.float32(share)))
            smooth = _sweep(smooth, down * np.float32(share))
    return cv2.convertScaleAbs(smooth, alpha=255)


def ties(smooth: NDArray, sigma: float) -> list[NDArray]:
    """How strongly each pixel is tied to the one below it and to the one on its right."""

    def steps(image: NDArray) -> list[NDArray]:
        padded = cv2.copyMakeBorder(image, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
        return [cv2.absdiff(padded[1:, :-1], image), cv2.absdiff(padded[:-1, 1:], image)]

    def size(steps: NDArray) -> NDArray:
        return np.maximum(cv2.transform(steps, np.full((1, 3), 1 / 3)), np.float32(FLOOR))

    down, across = steps(smooth)
    total = size(np.sqrt(down**2 + across**2))
    return [
        np.float32(SMOOTHNESS / 2) / (total * size(each)) for each in steps(cv2.GaussianBlur(smooth, (0, 0), sigma))
    ]


@njit(cache=True, fastmath=True, error_model="numpy")
def _sweep(image: NDArray, ties: NDArray) -> NDArray:
    """Solve the tridiagonal system of every column, in place."""
    height, width, _ = image.shape
    ratios = np.zeros((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            above, below = ties[y - 1, x] * (y > 0), ties[y, x] * (y < height - 1)
            scale = 1 / (1 + below + above * (1 - ratios[y - 1, x]))
            ratios[y, x] = below * scale
            for band in range(3):
                image[y, x, band] = (image[y, x, band] + above * image[y - 1, x, band]) * scale
    for y in range(height - 2, -1, -1):
        for x in range(width):
            for band in range(3):
                image[y, x, band] += ratios[y, x] * image[y + 1, x, band]
    return image
