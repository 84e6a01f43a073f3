"""The noise that switches a dual network from the mean of all likely fills to a sharp one among them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.equalised import Conv


class Chance(nn.Module):
    """Its weights start at zero, so the two modes agree until training parts them."""

    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.fold = config.fold
        self.convs = nn.ModuleList(
            Conv(2 * self.fold**2, width, 1, activate=False, gain=0.3) for width in (*config.decoder_widths, config.dim)
        )
        self.shift = nn.Parameter(torch.zeros(config.style))
        for conv in self.convs:
            nn.init.zeros_(conv.get_parameter("weight"))

    def forward(self, noise: Tensor, known: Tensor) -> tuple[list[Tensor], Tensor]:
        """What to add to each skip and to the tokens, and what to add to the style."""
        sharp = noise.abs().amax((2, 3), keepdim=True).sign()
        x = F.pixel_unshuffle(torch.cat([noise * (1 - known), sharp * (1 - known)], dim=1), self.fold)
        maps = []
        for conv in self.convs:
            maps.append(conv(x.contiguous(memory_format=torch.channels_last)))
            x = x[:, :, ::2, ::2]
        return maps, sharp.flatten(1) * self.shift
