"""Which bands of an array are colour, for pictures and masks alike."""

from numpy.typing import NDArray


def colour_bands(pixels: NDArray) -> NDArray:
    """A view of (H, W, bands) without its alpha."""
    return pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
