"""Pictures and damage of any size for the benchmarks, made of pictures that nothing was trained or tuned on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numpy.typing import NDArray

from secco.damage.simulate import simulate

SIZES = {"256²": (256, 256), "512²": (512, 512), "12 MP": (3000, 4000), "100 MP": (10_000, 10_000)}
BAND = 1024


def photographs() -> list[NDArray]:
    """Four of scikit-image's, at 512²."""
    photos = skimage.data.coffee(), skimage.data.stereo_motorcycle()[0], skimage.data.chelsea(), skimage.data.rocket()
    return [cv2.resize(photo[:, : len(photo)], (512, 512), interpolation=cv2.INTER_CUBIC) for photo in photos]


def mosaic(shape: tuple[int, int]) -> NDArray:
    first, second, third, fourth = photographs()
    four = np.vstack([np.hstack([first, second]), np.hstack([third, fourth])])[: shape[0], : shape[1]]
    return np.pad(four, [(0, shape[0] - four.shape[0]), (0, shape[1] - four.shape[1]), (0, 0)], "symmetric")


def scattered(shape: tuple[int, int], share: float, losses: float) -> Iterator[NDArray]:
    """The rows of a mask over `share` of a picture. `losses` of it are 10 to 300 pixels wide; the rest is cracks."""
    rng = np.random.default_rng(1)
    owed = 0.0
    for top in range(0, shape[0], BAND):
        band = np.zeros((min(BAND, shape[0] - top), shape[1]), np.uint8)
        owed += share * band.size
        while owed > (1 - losses) * share * band.size:
            owed -= _loss(band, rng)
        while owed > 0:
            owed -= _crack(band, rng)
        yield from band


def _loss(band: NDArray, rng: np.random.Generator) -> float:
    radii = 5 * 30 ** rng.random() ** 2 * rng.uniform(0.7, 1, 2)
    cv2.ellipse(band, (rng.uniform(0, band.shape[::-1]).tolist(), (2 * radii).tolist(), rng.uniform(0, 180)), 255, -1)
    return np.pi * radii.prod()


def _crack(band: NDArray, rng: np.random.Generator) -> int:
    """It is 1 to 6 pixels wide."""
    angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, 40).cumsum()
    points = (rng.uniform(0, band.shape[::-1]) + 8 * np.c_[np.cos(angles), np.sin(angles)].cumsum(0)).astype(np.int32)
    near = band[:, max(points[:, 0].min() - 8, 0) : max(points[:, 0].max() + 8, 0)]
    before = np.count_nonzero(near)
    cv2.polylines(band, [points], False, 255, int(rng.integers(1, 6)))
    return np.count_nonzero(near) - before


def holes(shape: tuple[int, int]) -> NDArray:
    """Strokes over 45% of a small picture, or one object 500 pixels wide in a large one."""
    if max(shape) <= 512:
        return simulate("brush", shape, 0.45, np.random.default_rng(0)) * np.uint8(255)
    return cv2.circle(np.zeros(shape, np.uint8), (shape[1] // 2, shape[0] // 2), 250, 255, -1)


@dataclass(frozen=True)
class Scene:
    """A picture and its mask as PNG files, which are made on first use."""

    folder: Path
    size: str
    cracks: float = 0
    """The share that is cracked, or 0 for large holes."""

    def __str__(self) -> str:
        return f"{self.size}, {f'{self.cracks:.1%} cracks' if self.cracks else 'holes'}".replace(".0%", "%")

    @property
    def image(self) -> Path:
        if not (path := self.folder / f"{self.size}.png").exists():
            cv2.imwrite(path, mosaic(SIZES[self.size])[..., ::-1])
        return path

    @property
    def mask(self) -> Path:
        if not (path := self.folder / f"{self.size}-{self.cracks}.png").exists():
            shape = SIZES[self.size]
            cv2.imwrite(path, np.array(list(scattered(shape, self.cracks, 0))) if self.cracks else holes(shape))
        return path
