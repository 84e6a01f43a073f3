"""Which intact patch each patch of a hole is matched to, at one scale."""

from concurrent.futures import Executor

import cv2
import numpy as np

from secco.synthesis import patchmatch
from secco.synthesis.patchmatch import PATCH, STRIDE, STRIP, Flags, Floats, Integers

PARTS = 8  # work is dealt to the threads in this many parts


class Field:
    def __init__(self, source: Floats, hole: Flags, intact: Flags, coarser: "Field | None") -> None:
        """`hole` is what gets filled and `intact` what may be copied. Offsets start from those of `coarser`."""
        self.source, self.hole, self.intact = source, hole, intact
        share = _patch_means(intact)
        # Under dense cracks few patches are whole. Then the most nearly whole serve, for their intact pixels.
        self.usable = share >= max(float(np.quantile(share[::2, ::2], 0.9)), share.max() / 2)
        self.corners = np.ascontiguousarray(np.argwhere(self.usable), np.int32)
        rows, columns = (np.arange(0, side - 1 + STRIDE, STRIDE).clip(max=side - 1) for side in share.shape)
        self.active = np.ascontiguousarray((_patch_means(hole) > 0)[rows][:, columns])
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
        fixed = (
            target,
            self.source,
            self.usable,
            self.corners,
            self.active,
            self.offsets.copy(),
            self.offsets,
            self.costs,
        )
        step = (-1) ** self.rounds
        list(pool.map(lambda part: patchmatch.search(*fixed, part, reach, step), _parts(strips)))
        self.rounds += 1

    def vote(self, target: Floats, sharpness: float, pool: Executor) -> None:
        """Repaint the hole. The greater `sharpness`, the more the best match over each pixel prevails."""
        weights = np.where(self.active, (self.costs + 1e-3) ** -np.float32(sharpness), np.float32(0))
        taper = (np.hanning(PATCH + 2)[1:-1] ** (sharpness / 4)).astype(np.float32)
        fixed = target, self.source, self.intact, self.hole, self.offsets, weights, taper
        bands = _parts(np.arange(len(target)))
        list(pool.map(lambda band: patchmatch.vote(*fixed, band[0], band[-1] + 1), bands))


def _parts(array: np.ndarray) -> list[np.ndarray]:
    return np.array_split(array, min(PARTS, len(array)))


def _patch_means(flags: Flags) -> np.ndarray:
    """The share of true pixels in the patch at each corner."""
    counts = cv2.boxFilter(flags.view(np.uint8), -1, (PATCH, PATCH), anchor=(0, 0), normalize=False)
    return counts[: 1 - PATCH, : 1 - PATCH] / np.float32(PATCH**2)
