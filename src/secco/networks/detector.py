"""The U-Net behind `secco detect`. It has no statistics of a whole picture, so tiles agree where they meet."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, Rise, residual_blocks

WIDTHS = (24, 40, 64, 64)
"""At strides 2 to 16."""


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(Conv(12, WIDTHS[0], gain=2), Conv(WIDTHS[0], WIDTHS[0]))
        self.downs = nn.ModuleList(
            nn.Sequential(Conv(a, b, stride=2), residual_blocks(b, 1)) for a, b in pairwise(WIDTHS)
        )
        self.ups = nn.ModuleList(Rise(a, b, 1) for a, b in pairwise(reversed(WIDTHS)))
        self.head = Conv(WIDTHS[0], 4, 1, activate=False, gain=0.5)

    def forward(self, image: Tensor) -> Tensor:
        """From (B, 3, H, W) in [-1, 1], with sides in sixteens, to the log odds of damage, (B, 1, H, W)."""
        x, skips = self.stem(F.pixel_unshuffle(image, 2).contiguous(memory_format=torch.channels_last)), []
        for down in self.downs:
            skips.append(x)
            x = down(x)
        for up in self.ups:
            x = up(x, skips.pop())
        return F.pixel_shuffle(self.head(x), 2) - 3  # damage is rare
