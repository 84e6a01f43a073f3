"""Damaged crops. A batch depends on its seed and number alone, so any worker can make it and resuming is exact."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from secco.damage.simulate import simulate
from secco.errors import SeccoError
from secco.scan import read_rgb
from secco.training.config import TrainingConfig
from secco.training.structure import structure_of

FINE_KINDS = ("cracks", "flaking", "real")
DAMAGE_CANVAS = 256  # smaller crops see part of a damaged picture, not a miniature of one


class Examples(NamedTuple):
    """The networks' `image` (B, 3, H, W) and `known` (B, 1, H, W), and the booleans `lost` of that shape."""

    image: Tensor
    known: Tensor
    lost: Tensor | None = None
    structure: Tensor | None = None

    def judged(self, stages: list[Tensor]) -> tuple[list[Tensor], Tensor]:
        """The fills and `known` to score. Lost pixels count as known and right, so they give no error or gradient."""
        if self.lost is None:
            return stages, self.known
        return [torch.where(self.lost, self.image, filled) for filled in stages], self.known + self.lost


class Batch(NamedTuple):
    """Bytes, which cross between processes and onto a GPU at a quarter of the cost of floats."""

    pixels: Tensor
    """(B, H, W, 3) uint8."""
    damage: Tensor
    """(B, H, W) bool."""
    lost: Tensor | None = None
    """The part of `damage` whose truth is unknown, if there is any."""
    structure: Tensor | None = None
    """The target for a structure map, like `pixels` but perhaps smaller."""

    def on(self, device: torch.device) -> Examples:
        pixels, damage, lost, structure = (
            part if part is None else part.to(device, non_blocking=True).contiguous() for part in self
        )
        assert pixels is not None and damage is not None
        return Examples(
            _floats(pixels),
            (~damage)[:, None].float(),
            lost if lost is None else lost[:, None],
            structure if structure is None else _floats(structure),
        )


def _floats(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 127.5 - 1


class Batches(Dataset[Batch]):
    """An endless sequence of batches. Decoded pictures are kept until they fill `cache_bytes`."""

    def __init__(
        self,
        paths: Sequence[Path],
        chances: NDArray[np.float64],
        config: TrainingConfig,
        *,
        real_masks: Sequence[NDArray[np.bool_]] = (),
        seed: Sequence[int] = (0,),
        cache_bytes: int = 0,
    ) -> None:
        self.paths, self.cumulative, self.config = paths, chances.cumsum(), config
        self.real_masks, self.seed = real_masks, seed
        self.kinds = [kind for kind in config.damage if kind != "real" or real_masks]
        if not self.kinds:
            raise SeccoError("The only kind of damage asked for is 'real'. Give a folder of masks with --masks.")
        self.cache: dict[Path, NDArray[np.uint8]] = {}
        self.broken: set[Path] = set()
        self.room = cache_bytes

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([*self.seed, number])
        side = self.config.crops[number % len(self.config.crops)]
        count = max(1, self.config.batch * self.config.crops[0] ** 2 // side**2)
        drawn = self.cumulative.searchsorted(rng.random(count) * self.cumulative[-1], side="right").tolist()
        pixels, damage = self.damaged([self.crop(self.picture(index), side, rng) for index in drawn], rng)
        structure = None
        if self.config.structure:
            structure = torch.from_numpy(
                np.stack([structure_of(crop, self.config.structure_stride) for crop in pixels])
            )
        return Batch(torch.from_numpy(pixels), torch.from_numpy(damage), structure=structure)

    def damaged(self, crops: list[NDArray[np.uint8]], rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """A batch's `pixels` and `damage`."""
        return np.stack(crops), np.stack([self.damage(len(crop), rng) for crop in crops])

    def picture(self, index: int) -> NDArray[np.uint8]:
        """A broken file is named once and its neighbour taken, since it may first be drawn hours into a run."""
        for place in range(index, index + len(self.paths)):
            path = self.paths[place % len(self.paths)]
            if path in self.cache:
                return self.cache[path]
            if path in self.broken:
                continue
            try:
                picture = read_rgb(path)
            except SeccoError as error:
                self.broken.add(path)
                logging.getLogger("secco").warning("Left out %s", error)
                continue
            if picture.nbytes <= self.room:
                self.cache[path] = picture
                self.room -= picture.nbytes
            return picture
        raise SeccoError(f"{self.paths[0].parent}: no picture can be read. Save them as PNG, JPEG, WebP or TIFF.")

    def crop(self, picture: NDArray[np.uint8], side: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        # Two draws in five stay at full scale, where the grain of the paint is.
        zoom = self.config.zoom ** max(0.0, rng.uniform(-2 / 3, 1)) if self.config.zoom else 1e-9
        crop = _square(picture, min(round(side / zoom), *picture.shape[:2]), rng)
        if len(crop) != side:
            crop = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA if len(crop) > side else cv2.INTER_CUBIC)
        if rng.random() < self.config.recolour:
            gains = rng.uniform(0.75, 1.3) * rng.uniform(0.9, 1.1, 3)
            mixing = np.eye(3)[rng.permutation(3)] * gains[:, None]
            crop = cv2.transform(crop, np.column_stack([mixing, 128 * (1 - gains) + rng.uniform(-12, 12, 3)]))
        if self.config.turn:
            # Upright stays the commonest way up, since skies and floors say something.
            crop = np.rot90(crop, rng.choice([0, 0, 0, 1, 2, 3]))[:, :: rng.choice([-1, 1])]
        return crop

    def damage(self, side: int, rng: np.random.Generator) -> NDArray[np.bool_]:
        kind = self.kinds[rng.integers(len(self.kinds))]
        coverage = rng.uniform(*(self.config.fine_coverage if kind in FINE_KINDS else self.config.coverage))
        canvas = simulate(kind, (max(side, DAMAGE_CANVAS),) * 2, coverage, rng, real=self.real_masks)
        if self.config.magnify > 1 and side >= DAMAGE_CANVAS and kind not in FINE_KINDS:
            factor = self.config.magnify ** max(0.0, rng.uniform(-1, 1))
            canvas = cv2.resize(canvas.astype(np.float32), None, fx=factor, fy=factor) > 0.5
        for _ in range(8):
            damage = _square(canvas, side, rng)
            if coverage / 2 <= damage.mean() <= 0.8:
                break
        return damage.T if self.config.turn and rng.random() < 0.5 else damage


def _square(array: NDArray, side: int, rng: np.random.Generator) -> NDArray:
    top, left = (rng.integers(length - side + 1) for length in array.shape[:2])
    return array[top : top + side, left : left + side]
