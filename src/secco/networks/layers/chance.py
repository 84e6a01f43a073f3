"""The noise that switches a dual network from the mean of all likely fills to a sharp one among them."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv
from secco.networks.layers.kernels import unshuffled


class Chance(nn.Module):
    """Its weights start at zero, so the two modes agree until training parts them."""

    def __init__(self, widths: tuple[int, ...], stride: int, style: int = 0) -> None:
        super().__init__()
        self.stride = stride
        self.convs = nn.ModuleList(Conv(2 * stride**2, width, 1, activate=False, gain=0.3) for width in widths)
        self.shift = nn.Parameter(torch.zeros(style)) if style else 0.0
        for conv in self.convs:
            nn.init.zeros_(conv.get_parameter("weight"))

    def forward(self, noise: Tensor | None, known: Tensor) -> tuple[list[Tensor], Tensor]:
        """What to add to maps of `widths`, at `stride` and each doubling of it, and what to add to a style."""
        noise = torch.zeros_like(known) if noise is None else noise
        sharp = noise.abs().amax((2, 3), keepdim=True).sign()
        x = unshuffled(torch.cat([noise * (1 - known), sharp * (1 - known)], dim=1), self.stride)
        maps = []
        for conv in self.convs:
            maps.append(conv(x.contiguous(memory_format=torch.channels_last)))
            x = x[:, :, ::2, ::2]
        return maps, sharp.flatten(1) * self.shift
