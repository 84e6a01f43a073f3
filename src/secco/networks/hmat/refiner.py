"""The refinement network: a style-modulated U-Net that sharpens the coarse fill (section 3.2)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.equalised import Conv, Linear
from secco.networks.layers.modulated import ModulatedConv
from secco.networks.layers.resample import upsample


class NoisyConv(nn.Module):
    """A modulated conv plus noise of learned strength: fresh in training, fixed afterwards."""

    noise: Tensor

    def __init__(self, inputs: int, outputs: int, style: int, side: int) -> None:
        super().__init__()
        self.conv = ModulatedConv(inputs, outputs, style)
        self.strength = nn.Parameter(torch.zeros(1))
        self.register_buffer("noise", torch.randn(1, 1, side, side))

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        noise = torch.randn_like(x[:, :1]) if self.training else self.noise
        return self.conv(x, style, noise * self.strength)


class RefinerLevel(nn.Module):
    def __init__(self, inputs: int, width: int, style: int, side: int) -> None:
        super().__init__()
        self.first = NoisyConv(inputs, width, style, side)
        self.second = NoisyConv(width, width, style, side)
        self.head = ModulatedConv(width, 3, style, 1, head=True)

    def forward(self, x: Tensor, skip: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        x = self.second(self.first(x, style) + skip, style)
        return x, self.head(x, style).float()


class Refiner(nn.Module):
    """Takes pictures of exactly `config.tile` a side, the size of its noise and latent maps."""

    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        widths, deepest = config.refiner_widths, config.refiner_widths[-1]
        self.side = config.tile >> (len(widths) - 1)
        self.downs = nn.ModuleList(
            nn.Sequential(Conv(inputs, width, stride=2 if level else 1), Conv(width, width))
            for level, (inputs, width) in enumerate(pairwise((7, *widths)))
        )
        self.latent_map = Linear(config.latent, self.side**2)
        self.summary_convs = nn.Sequential(*(Conv(deepest, deepest, stride=2) for _ in range(3)))
        self.summary = Linear(deepest, 2 * deepest)
        self.ups = nn.ModuleList(
            RefinerLevel(inputs, width, config.latent + 2 * deepest, self.side << level)
            for level, (inputs, width) in enumerate(pairwise((deepest, *reversed(widths))))
        )

    def forward(self, coarse: Tensor, observed: Tensor, known: Tensor, code: Tensor) -> Tensor:
        x, skips = torch.cat([known - 0.5, coarse, observed], dim=1), []
        for down in self.downs:
            x = down(x)
            skips.append(x)
        blend = torch.rand_like(x).round() if self.training else 0.5
        x = x * blend + self.latent_map(code).view(-1, 1, self.side, self.side) * (1 - blend)
        style = torch.cat([code, self.summary(self.summary_convs(x).mean((2, 3)))], dim=1)
        x, colour = self.ups[0](x, skips.pop(), style)
        for up in list(self.ups)[1:]:
            x, share = up(upsample(x), skips.pop(), style)
            colour = upsample(colour) + share
        return colour
