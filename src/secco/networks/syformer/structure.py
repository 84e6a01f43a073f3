"""The structure-aware generator: a U-Net that completes the picture's shapes and leaves out its texture."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.axial import AxialBlock
from secco.networks.layers.equalised import Conv, Rise, residual_blocks
from secco.networks.syformer.config import SyFormerConfig
from secco.networks.syformer.contextual import contextual_attention

SKETCH_SIGMA = 3


def sketch(image: Tensor, weight: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur of the pixels that have `weight`, and zero elsewhere, so that nothing hidden leaks."""
    reach = round(2 * sigma)
    taps = (-torch.arange(-reach, reach + 1, device=image.device).square() / (2 * sigma**2)).exp()
    x = torch.cat([image * weight, weight], dim=1)
    with torch.autocast(image.device.type, enabled=False):
        x = F.conv2d(x, taps.expand(4, 1, 1, -1), padding=(0, reach), groups=4)
        x = F.conv2d(x, taps[:, None].expand(4, 1, -1, 1), padding=(reach, 0), groups=4)
    return x[:, :3] / x[:, 3:].clamp(min=1e-4) * weight


class StructureGenerator(nn.Module):
    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        widths, deepest = config.sketch_widths, config.sketch_widths[-1]
        self.config, self.stride = config, 2 ** (5 - len(widths))
        self.stem = Conv(7, widths[0])
        self.downs = nn.ModuleList(Conv(a, b, stride=2) for a, b in pairwise(widths))
        self.before, self.after = (residual_blocks(deepest, config.sketch_blocks) for _ in range(2))
        self.axial = nn.ModuleList(AxialBlock(deepest, 3) for _ in range(2 * config.axial))
        self.matched, self.copied = (Conv(deepest, config.match_width, 1, activate=False) for _ in range(2))
        self.pasted = Conv(config.match_width, deepest, 1, activate=False)
        self.ups = nn.ModuleList(Rise(a, b, 1) for a, b in pairwise(reversed(widths)))
        self.head = Conv(widths[0], 3, 1, activate=False, gain=0.05 if config.prefill else 0.3)

    def forward(self, picture: Tensor, known: Tensor) -> Tensor:
        """The structure map of the whole picture, at its size."""
        share = F.avg_pool2d(known, 16)
        picture, known = (F.avg_pool2d(each, self.stride) for each in (picture, known))
        rough = sketch(picture, torch.ones_like(known) if self.config.prefill else known, SKETCH_SIGMA / self.stride)
        x = self.stem(torch.cat([picture, rough, known - 0.5], dim=1).contiguous(memory_format=torch.channels_last))
        skips = []
        for down in self.downs:
            skips.append(x)
            x = down(x)
        low_level = x
        x = self.before(self.axial[0](x, share[:, 0]) if self.axial else x)
        x = x + self.pasted(
            contextual_attention(self.matched(x), self.copied(low_level), share, self.config.source_share)
        )
        x = self.after(self.axial[1](x, share[:, 0]) if self.axial else x)
        for up in self.ups:
            x = up(x, skips.pop())
        structure = rough + self.head(x).float() if self.config.prefill else self.head(x).float().tanh()
        return F.interpolate(structure, scale_factor=float(self.stride), mode="bilinear")
