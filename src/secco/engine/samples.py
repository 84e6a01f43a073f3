"""Between a picture's own samples and the RGB floats that inpainters take."""

import numpy as np
from numpy.typing import NDArray

from secco.bands import colour_bands


def white(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


def to_rgb(pixels: NDArray) -> NDArray[np.float32]:
    """A (H, W, 3) copy in [0, 1]."""
    image = np.multiply(colour_bands(pixels), 1 / white(pixels.dtype), dtype=np.float32, order="C")
    return image if image.shape[2] == 3 else image.repeat(3, axis=2)


def composite(pixels: NDArray, filled: NDArray, where: NDArray[np.bool_]) -> None:
    """Eq. 1, and the only place that writes to a picture: pixels outside `where` are never touched."""
    colours, values = colour_bands(pixels), filled[where].clip(0, 1)
    if colours.shape[2] == 1:
        values = values.mean(1, keepdims=True)
    colours[where] = values if pixels.dtype.kind == "f" else np.rint(values * white(pixels.dtype))
