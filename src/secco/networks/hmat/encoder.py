"""The MADF encoder (section 3.3)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.equalised import Conv, residual_blocks
from secco.networks.layers.kernels import unshuffled, weighted


class MaskAwareDynamicFilter(nn.Module):
    """A stride-2 convolution whose kernel at each position is predicted from mask features f (Eqs. 3, 4).

    The prediction is affine, W(p) = B + sum_j f_j(p) A_j. So one convolution with B and every A_j
    stacked, then a weighted sum, gives the same output without storing a kernel per pixel.
    """

    def __init__(self, inputs: int, outputs: int, mask_channels: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.bases = Conv(inputs, (1 + mask_channels) * outputs, stride=2, activate=False, gain=2**0.5)
        self.strength = 0.5 / mask_channels**0.5  # the A_j start small beside B

    def forward(self, x: Tensor, mask_features: Tensor) -> Tensor:
        """(B, C, H, W) and (B, J, H/2, W/2) to (B, outputs, H/2, W/2)."""
        y, *terms = self.bases(x).split(self.outputs, dim=1)
        for term, feature in zip(terms, (mask_features * self.strength).split(1, dim=1), strict=True):
            y = y + weighted(term, feature)
        return F.leaky_relu(y, 0.2)


class Encoder(nn.Module):
    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.fold = config.fold
        self.stem = Conv(4 * self.fold**2, config.widths[0])
        self.stem_blocks = residual_blocks(config.widths[0], config.stem_blocks)
        self.downs = nn.ModuleList(
            MaskAwareDynamicFilter(inputs, outputs, config.mask_channels) if madf else Conv(inputs, outputs, stride=2)
            for (inputs, outputs), madf in zip(pairwise(config.widths), config.madf, strict=True)
        )
        mask_levels = max((level + 1 for level, madf in enumerate(config.madf) if madf), default=0)
        self.mask_convs = nn.ModuleList(
            Conv(config.mask_channels if level else 1, config.mask_channels, stride=2, activate=False)
            for level in range(mask_levels)
        )
        for conv in self.mask_convs:
            nn.init.constant_(conv.get_parameter("bias"), 0.5)  # few channels: none may start dead
        self.blocks = nn.ModuleList(map(residual_blocks, config.widths[1:], config.encoder_blocks, strict=True))
        self.skips = nn.ModuleList(
            nn.Identity() if inputs == outputs else Conv(inputs, outputs, 1)
            for inputs, outputs in zip(config.widths, config.decoder_widths, strict=False)
        )
        self.tokens = Conv(config.widths[-1], config.dim)

    def forward(self, image: Tensor, known: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The token map, and the skips from fine to coarse."""
        x = unshuffled(torch.cat([known - 0.5, image], dim=1), self.fold)
        x = self.stem_blocks(self.stem(x.contiguous(memory_format=torch.channels_last)))
        mask_features, skips = F.avg_pool2d(known, self.fold), []
        for level, (skip, down, blocks) in enumerate(zip(self.skips, self.downs, self.blocks, strict=True)):
            skips.append(skip(x))
            if level < len(self.mask_convs):
                mask_features = F.relu(self.mask_convs[level](mask_features))
            x = blocks(down(x, mask_features) if isinstance(down, MaskAwareDynamicFilter) else down(x))
        return self.tokens(x), skips
