"""What sets a detector's training apart: worn pictures, a loss on the mask, and F1 as its score."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from numpy.typing import NDArray
from torch import Tensor, nn

from secco.damage.wear import worn
from secco.networks.families import Network
from secco.training.batches import FINE_KINDS, Batches, Examples
from secco.training.config import TrainingConfig
from secco.training.learner import Learner
from secco.training.monitor import Monitor
from secco.training.replay import Terms

THIN, THIN_WEIGHT = 5, 2.0
"""Damage narrower than this many pixels counts this much, since a crack has few pixels to be learnt from."""


class WornBatches(Batches):
    def damaged(self, crops: list[NDArray[np.uint8]], rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        pixels, damage = zip(*(worn(crop, rng, self.real_masks) for crop in crops), strict=True)
        return np.stack(pixels), np.stack(damage)


class DetectorRecipe(Learner):
    def __init__(self, detector: Network, config: TrainingConfig, accelerator: Accelerator) -> None:
        super().__init__(detector, nn.ModuleList(), config, accelerator)

    def _update(self, examples: Examples, penalise: bool) -> Terms:
        damage = 1 - examples.known
        cores = 1 - F.max_pool2d(examples.known, THIN, 1, THIN // 2)
        thin = damage - F.max_pool2d(cores, THIN, 1, THIN // 2)
        with self.accelerator.autocast():
            odds = self.generator(examples.image)
        loss = F.binary_cross_entropy_with_logits(odds.float(), damage, 1 + (THIN_WEIGHT - 1) * thin)
        self._descend(loss, self.generator, self.generator_optimisers)
        return {"cross_entropy": loss.detach()}


class DetectorMonitor(Monitor):
    batches = WornBatches
    kinds: ClassVar = {"worn": FINE_KINDS}

    def judged(self, network: Network, batches: Sequence[Examples]) -> tuple[float, Tensor]:
        """F1 over all pixels, and the first batch's columns for the sheet: worn, found and true."""
        odds = [network(examples.image) for examples in batches]
        found, damage = torch.cat(odds) > 0, torch.cat([examples.known for examples in batches]) == 0
        score = 2 * (found & damage).sum() / (found.sum() + damage.sum()).clamp(min=1)
        image, known, *_ = batches[0]
        masks = torch.cat([(odds[0] / 2).tanh(), 1 - 2 * known], dim=2)
        return score.item(), torch.cat([image, masks.expand(-1, 3, -1, -1)], dim=2)
