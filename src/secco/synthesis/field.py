"""Which intact patch each patch of a hole is matched to, at one scale."""

from concurrent.futures import Executor

import cv2
import numpy as np

from secco.synthesis import patchmatch
from secco.synthesis.level import Level
from secco.synthesis.patchmatch import CELL, CHANNELS, PATCH, STRIDE, STRIP, Floats, Integers

WHOLE_ENOUGH = 0.6
"""A patch with this share of intact pixels may serve, for those pixels. Under dense cracks the best tenth do."""
NEARBY = 8.0, 20.0
"""A source this many rows, or columns, of the coarsest level away costs double. Bands and horizons run sideways."""
WEAR = 1.0
"""How much dearer a source grows as it is used again, which keeps one motif from tiling a hole."""
LEAST_HEED, HEED_DEPTH = 0.1, 4.0
"""A pixel's weight in a match falls with its depth, so that the rim of a hole leads and its heart follows."""
LEAD = 5
PARTS = 8  # work is dealt to the threads in this many parts


class Field:
    def __init__(self, level: Level, coarser: Field | None) -> None:
        """Offsets start from those of `coarser`."""
        self.source, self.hole, self.intact = level.guide, level.hole > 0, level.intact >= 0.99 * level.intact.max()
        share = _patch_means(self.intact)
        least = min(WHOLE_ENOUGH, float(np.quantile(share[::2, ::2], 0.9)))
        self.usable = share >= max(least, share.max() / 2)
        self.corners = np.ascontiguousarray(np.argwhere(self.usable), np.int32)
        self.uses: np.ndarray = np.zeros([side // CELL + 1 for side in share.shape], np.float32)
        self.nearby: np.ndarray = np.array(NEARBY, np.float32) if coarser is None else 2 * coarser.nearby

        rows, columns = (np.arange(0, side - 1 + STRIDE, STRIDE).clip(max=side - 1) for side in share.shape)
        self.active = np.ascontiguousarray((_patch_means(self.hole) > 0)[rows][:, columns])
        heed = LEAST_HEED + (1 - LEAST_HEED) * cv2.exp(level.depth / -HEED_DEPTH)
        self.heed = cv2.merge([heed] * CHANNELS)
        self.lead = self.active * _patch_means(heed)[rows][:, columns] ** LEAD
        self.costs = np.ones(self.active.shape, np.float32)
        self.offsets: Integers = np.zeros((*self.active.shape, 2), np.int32)
        if coarser is not None:
            rows, columns = (
                ((corners + PATCH // 2) // 2 - PATCH // 2 + STRIDE // 2).clip(0) // STRIDE
                for corners in (rows, columns)
            )
            self.offsets[:] = 2 * coarser.offsets.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        self.rounds = 0

    def search(self, target: Floats, reach: int, rng: np.random.Generator, pool: Executor) -> None:
        firsts = np.arange(0, len(self.active), STRIP)
        strips = np.column_stack([firsts, rng.integers(1, 2**31 - 1, len(firsts))]).astype(np.int32)
        prices: np.ndarray = 1 + WEAR * np.log1p(self.uses)
        sources = self.source, self.heed, self.usable, self.corners, prices, 1 / self.nearby
        fixed = target, *sources, self.active, self.offsets.copy(), self.offsets, self.costs
        step = (-1) ** self.rounds
        list(pool.map(lambda part: patchmatch.search(*fixed, part, reach, step), _parts(strips)))
        uses = cv2.blur(patchmatch.count_uses(self.active, self.offsets, *self.uses.shape), (3, 3))
        self.uses = (self.uses + uses) / 2 if self.rounds else uses
        self.rounds += 1

    def vote(self, target: Floats, sharpness: float, pool: Executor) -> None:
        """Repaint the hole. The greater `sharpness`, the more the best match over each pixel prevails."""
        weights = self.lead * (self.costs + 1e-3) ** -np.float32(sharpness)
        taper = (np.hanning(PATCH + 2)[1:-1] ** (sharpness / 4)).astype(np.float32)
        fixed = target, self.source, self.intact, self.hole, self.offsets, weights, taper
        bands = _parts(np.arange(len(target)))
        list(pool.map(lambda band: patchmatch.vote(*fixed, band[0], band[-1] + 1), bands))

    def flow(self) -> Integers:
        """(H, W, 2): from each pixel to its source, by the patch that is centred nearest."""
        rows, columns = ((np.arange(side) - PATCH // 2 + 1).clip(0) // STRIDE for side in self.hole.shape)
        return self.offsets.take(rows, 0, mode="clip").take(columns, 1, mode="clip")


def _parts(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, min(PARTS, len(array)))


def _patch_means(values: np.ndarray) -> np.ndarray:
    """The mean over the patch at each corner."""
    return cv2.blur(values.astype(np.float32, copy=False), (PATCH, PATCH), anchor=(0, 0))[: 1 - PATCH, : 1 - PATCH]
