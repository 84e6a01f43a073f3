"""Between a picture's own samples and the RGB floats that inpainters take.

Colours stay in the picture's own primaries. Going through sRGB would clip a wide gamut, and inpainters only
continue the colours that they are shown.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Extra = Literal["alpha", "premultiplied", "other"]
CHANNELS = {"grey": 1, "rgb": 3, "cmyk": 4}
BLACK_INK = 0.85
"""How much light full K stops. Under 1, so that the other inks still show through it."""


def white(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "f" else np.iinfo(dtype).max


@dataclass(frozen=True)
class Colours:
    """What a picture's bands mean."""

    model: str
    """A key of `CHANNELS`."""
    extras: tuple[Extra, ...] = ()
    """The bands after the colours."""
    exponent: float = 1.0
    """Brings the tone curve near sRGB's, which the networks learnt on."""

    @classmethod
    def of(cls, bands: int) -> Colours:
        """Grey or RGB, perhaps with alpha."""
        return cls("grey" if bands < 3 else "rgb", ("alpha",) if bands in (2, 4) else ())

    @property
    def count(self) -> int:
        return CHANNELS[self.model]

    @property
    def alpha(self) -> int | None:
        """Its band."""
        return next((band for band, extra in enumerate(self.extras, self.count) if extra != "other"), None)

    def clear(self, pixels: NDArray) -> NDArray[np.bool_]:
        """Which of (..., bands) samples with alpha are not opaque."""
        return pixels[..., self.alpha] < white(pixels.dtype)

    def to_rgb(self, pixels: NDArray) -> NDArray[np.float32]:
        """A copy of (..., bands) samples as (..., 3) in [0, 1]."""
        image = np.multiply(pixels[..., : self.count], 1 / white(pixels.dtype), dtype=np.float32, order="C")
        if self.model == "cmyk":
            return (1 - image[..., :3]) * (1 - BLACK_INK * image[..., 3:])
        if self.exponent != 1:
            image **= self.exponent
        return image if self.model == "rgb" else image.repeat(3, axis=-1)

    def to_bytes(self, pixels: NDArray) -> NDArray[np.uint8]:
        """`to_rgb`, at 8 bits."""
        if pixels.dtype == np.uint8 and (self.model, self.exponent) == ("rgb", 1):
            return np.ascontiguousarray(pixels[..., :3])
        return np.rint(self.to_rgb(pixels) * 255).astype(np.uint8)

    def painted(self, area: NDArray, where: NDArray[np.bool_], rgb: NDArray, intact: NDArray[np.bool_]) -> NDArray:
        """The samples `area[where]`, given the colours `rgb` (N, 3). Alpha stays as it is."""
        samples, values = area[where], rgb.clip(0, 1)
        if self.model == "cmyk":
            values = self._separated(values, _some(area, intact))
        elif self.exponent != 1:
            values **= 1 / self.exponent
        if self.model == "grey":
            values = values.mean(1, keepdims=True)
        colours = samples[:, : self.count]
        colours[:] = values if area.dtype.kind == "f" else np.rint(values * white(area.dtype))
        for band, extra in enumerate(self.extras, self.count):
            if extra == "premultiplied":
                np.minimum(colours, samples[:, band, None], out=colours)
            elif extra == "other":  # an infrared band, say, would still show what was removed
                samples[:, band] = np.median(_some(area, intact)[:, band])
        return samples

    def _separated(self, rgb: NDArray, examples: NDArray) -> NDArray:
        """CMYK that uses black ink as `examples` do. Another mix would show under any real profile."""
        used = examples[:, 3] / white(examples.dtype)
        terms = _cubic(self.to_rgb(examples))
        rule = np.linalg.solve(terms.T @ terms + 1e-6 * len(terms) * np.eye(terms.shape[1]), terms.T @ used)
        black = (_cubic(rgb) @ rule).clip(used.min(), used.max())
        black = np.minimum(black, (1 - rgb.max(1)) / BLACK_INK)[:, None]
        return np.hstack([(1 - rgb / (1 - BLACK_INK * black)).clip(0, 1), black])


def _some(area: NDArray, intact: NDArray[np.bool_]) -> NDArray:
    """Up to some thousands of the intact pixels."""
    rows, columns = (each[:: 1 + len(each) // 8000] for each in np.nonzero(intact))
    return area[rows, columns] if len(rows) else np.zeros_like(area[0, :1])


def _cubic(rgb: NDArray) -> NDArray[np.float64]:
    factors = [np.ones(len(rgb)), *(2 * rgb.T - 1)]
    return np.column_stack([a * b * c for a, b, c in combinations_with_replacement(factors, 3)])
