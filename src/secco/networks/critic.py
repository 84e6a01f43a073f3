"""The two papers' critics. Each is shown the mask as well as the picture."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from secco.networks.layers.equalised import Conv, Linear
from secco.networks.layers.resample import downsample


class CriticLevel(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = Conv(inputs, inputs)
        self.second = Conv(inputs, outputs, gain=0.5**0.5)
        self.skip = Conv(inputs, outputs, 1, activate=False, gain=0.5**0.5)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(downsample(self.first(x))) + self.skip(downsample(x))


class Critic(nn.Module):
    """StyleGAN2's (Karras et al. 2020). Descends from `side` to 4×4, and averages larger maps down to that."""

    def __init__(self, side: int, width: int, widest: int) -> None:
        super().__init__()
        widths = [min(width << level, widest) for level in range(int(math.log2(side)) - 1)]
        self.stem = Conv(4, width, 1)
        self.levels = nn.ModuleList(CriticLevel(a, b) for a, b in pairwise(widths))
        self.conv = Conv(widths[-1] + 1, widths[-1])
        self.verdict = nn.Sequential(Linear(16 * widths[-1], widths[-1]), Linear(widths[-1], 1, activate=False))

    def forward(self, image: Tensor, known: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits (B,), high for real, and each level's features."""
        x, features = self.stem(torch.cat([known - 0.5, image], dim=1)), []
        for level in self.levels:
            x = level(x)
            features.append(x)
        x = F.adaptive_avg_pool2d(x, 4)
        deviation = (x.float().var(0, correction=0) + 1e-8).sqrt().mean().to(x.dtype)
        x = self.conv(torch.cat([x, deviation.expand_as(x[:, :1])], dim=1))
        return self.verdict(x.flatten(1))[:, 0].float(), features


class PatchCritic(nn.Module):
    """Judges overlapping patches, under spectral norm (Yu et al. 2019)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = (4, width, 2 * width, 4 * width, 8 * width)
        self.levels = nn.ModuleList(spectral_norm(nn.Conv2d(a, b, 4, 2, 1)) for a, b in pairwise(widths))
        self.verdict = spectral_norm(nn.Conv2d(widths[-1], 1, 3, 1, 1))

    def forward(self, image: Tensor, known: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits (B, patches), high for real, and each level's features."""
        features = [torch.cat([known - 0.5, image], dim=1)]
        for level in self.levels:
            features.append(F.leaky_relu(level(features[-1]), 0.2))
        return self.verdict(features[-1]).flatten(1).float(), features[1:]
