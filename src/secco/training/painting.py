"""One damaged picture as training data. Neither its real damage nor the paint held back ever enters a loss."""

from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray

from secco.damage.simulate import simulate
from secco.training.batches import Batch, Batches
from secco.training.config import TrainingConfig

HELD_SHARE = {"wide": 0.05, "fine": 0.02}
"""About how much of the intact paint is held back under each kind of loss."""
MOST_HELD_CROPS = 48


def hold_back(
    picture: NDArray[np.uint8], lost: NDArray[np.bool_], side: int, rng: np.random.Generator
) -> tuple[dict[str, list[Batch]], NDArray[np.bool_]]:
    """Validation crops with made-up losses on intact paint, and the map of those losses."""
    tops, lefts = (np.linspace(0, length - side, -(-length // side)).astype(int) for length in lost.shape)
    boxes = [np.s_[top : top + side, left : left + side] for top, left in product(tops, lefts)]
    enough = min(0.5, max((~lost[box]).mean() for box in boxes))
    boxes = [box for box in boxes if (~lost[box]).mean() >= enough]
    held, sets = np.zeros_like(lost), {}
    for (name, share), kinds in zip(HELD_SHARE.items(), (("brush",), ("cracks", "flaking")), strict=True):
        chosen = rng.permutation(len(boxes))[:MOST_HELD_CROPS]
        coverage = min(share * len(boxes) / len(chosen), 4 * share)
        batches = []
        for number, box in enumerate(boxes[index] for index in chosen):
            loss = simulate(kinds[number % len(kinds)], (side, side), coverage, rng) & ~lost[box]
            held[box] |= loss
            if loss.any():
                parts = picture[box] * ~lost[box][..., None], loss | lost[box], lost[box]
                batches.append(Batch(*(torch.from_numpy(part[None].copy()) for part in parts)))
        sets[name] = batches
    return {name: batches for name, batches in sets.items() if batches}, held


class PaintingBatches(Batches):
    """Crops of `picture`, whose `lost` pixels are blanked, hidden from the network and left out of the loss."""

    def __init__(self, picture: NDArray[np.uint8], lost: NDArray[np.bool_], config: TrainingConfig, seed: int) -> None:
        super().__init__((), np.ones(1), config, seed=(seed, 1))
        self.layers = np.dstack([picture * ~lost[..., None], lost * np.uint8(255)])

    def picture(self, index: int) -> NDArray[np.uint8]:
        return self.layers

    def crop(self, picture: NDArray[np.uint8], side: int, rng: np.random.Generator) -> NDArray[np.uint8]:
        for _ in range(16):
            crop = super().crop(picture, side, rng)
            if np.count_nonzero(crop[..., 3]) < side**2 / 2:
                break
        return crop

    def __getitem__(self, number: int) -> Batch:
        layers, damage, *_ = super().__getitem__(number)
        lost = layers[..., 3] > 0
        return Batch(layers[..., :3].contiguous(), damage | lost, lost)
