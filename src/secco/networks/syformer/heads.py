"""From the two decoders' four maps to colour."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.axial import AxialBlock
from secco.networks.layers.equalised import Conv, Rise, residual_blocks
from secco.networks.layers.kernels import shuffled
from secco.networks.layers.resample import upsample
from secco.networks.syformer.config import SyFormerConfig


class PublishedHead(nn.Module):
    """Enlarges each map and reduces it to colour. Nothing finer than stride 8 reaches it, so lines come out soft."""

    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        self.colours = nn.ModuleList(
            nn.Sequential(
                nn.Upsample(scale_factor=factor, mode="bilinear"),
                Conv(width, width // 2),
                Conv(width // 2, 3, activate=False),
            )
            for width, factor in zip(config.decoder_widths * 2, (4, 8) * 2, strict=True)
        )
        self.join, self.colour = Conv(12, 16), Conv(16, 3, activate=False, gain=0.05 if config.prefill else 0.3)

    def forward(self, maps: list[Tensor], skips: list[Tensor], known: Tensor) -> Tensor:
        x = torch.cat([colour(each) for colour, each in zip(self.colours, maps, strict=True)], dim=1)
        return self.colour(upsample(self.join(x))).float()


class SkipHead(nn.Module):
    """Not in the paper: climbs to full size through the image tower's features at strides 8, 4 and 2."""

    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        widths, blocks = config.widths, config.skip_blocks
        self.fine, self.coarse = (
            Conv(2 * width, widths[2], 1, activate=False, gain=0.7) for width in config.decoder_widths
        )
        self.axial = AxialBlock(widths[2], 3) if config.axial else None
        self.blocks = residual_blocks(widths[2], blocks[2])
        self.ups = nn.ModuleList(Rise(widths[level + 1], widths[level], blocks[level]) for level in (1, 0))
        self.colour = Conv(widths[0], 12, 1, activate=False, gain=0.03 if config.prefill else 0.3)

    def forward(self, maps: list[Tensor], skips: list[Tensor], known: Tensor) -> Tensor:
        fine, coarse = self.fine(torch.cat(maps[::2], dim=1)), self.coarse(torch.cat(maps[1::2], dim=1))
        x = skips[2] + fine + upsample(coarse).to(fine.dtype)
        x = self.blocks(x if self.axial is None else self.axial(x, F.avg_pool2d(known, 8)[:, 0]))
        for up, skip in zip(self.ups, (skips[1], skips[0]), strict=True):
            x = up(x, skip)
        return shuffled(self.colour(x).float(), 2)
