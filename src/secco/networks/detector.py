"""The U-Net behind `secco detect`. It has no statistics of a whole picture, so tiles agree where they meet."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, Rise, residual_blocks
from secco.networks.layers.kernels import shuffled, unshuffled


@dataclass(frozen=True)
class DetectorConfig:
    latent: ClassVar[int] = 0
    fixed_size: ClassVar[bool] = False

    tile: int = 256
    """The side of the crops that it is validated on."""
    widths: tuple[int, ...] = (24, 40, 72, 96)
    """At strides 2, 4, 8 and so on."""

    def __post_init__(self) -> None:
        if min(self.widths, default=0) < 1 or self.tile < 1 or self.tile % self.multiple:
            raise ValueError(f"widths are positive, and tile is a multiple of {self.multiple}")

    @property
    def multiple(self) -> int:
        return 2 ** len(self.widths)


PRESETS = {"compact": DetectorConfig(), "tiny": DetectorConfig(tile=64, widths=(8, 16))}


class Detector(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config, widths = config, config.widths
        self.stem = nn.Sequential(Conv(12, widths[0], gain=2), Conv(widths[0], widths[0]))
        self.downs = nn.ModuleList(
            nn.Sequential(Conv(a, b, stride=2), residual_blocks(b, 1)) for a, b in pairwise(widths)
        )
        self.ups = nn.ModuleList(Rise(a, b, 1) for a, b in pairwise(reversed(widths)))
        self.head = Conv(widths[0], 4, 1, activate=False, gain=0.5)

    def forward(self, image: Tensor) -> Tensor:
        """From (B, 3, H, W) in [-1, 1] to the log odds of damage, (B, 1, H, W)."""
        x, skips = self.stem(unshuffled(image, 2).contiguous(memory_format=torch.channels_last)), []
        for down in self.downs:
            skips.append(x)
            x = down(x)
        for up in self.ups:
            x = up(x, skips.pop())
        return shuffled(self.head(x), 2) - 3  # damage is rare
