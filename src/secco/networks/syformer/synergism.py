"""The synergism block (Fig. 3), which joins the two towers at one stride."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, PartialConv
from secco.networks.syformer.config import SyFormerConfig
from secco.networks.syformer.perception import CompactPerception
from secco.networks.syformer.routing import DualRoutingFilter
from secco.networks.syformer.units import unit


class SynergismBlock(nn.Module):
    """Without SCP its two streams pass unchanged. Without DRF a conv takes its place."""

    def __init__(self, config: SyFormerConfig, level: int) -> None:
        super().__init__()
        width, norm = config.widths[level] // 2, config.batch_norm
        self.structure = unit(config.structure_widths[level], width, batch_norm=norm)
        self.image = unit(config.widths[level], width, batch_norm=norm)
        self.partial = PartialConv(width, width, config.context_kernel)
        self.context = Conv(width, width, config.context_kernel)
        self.blanks = not config.prefill
        self.perception = CompactPerception(width, 2, config) if config.scp else None
        side = config.region >> (level + 1)
        self.routing = DualRoutingFilter(width, side, config.routes[level - 2]) if config.drf else None
        self.plain = nn.Identity() if config.drf else unit(width, width, batch_norm=norm)
        self.fuse = unit(3 * width, width, batch_norm=norm)

    def forward(self, structure: Tensor, image: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
        """What each of the two decoders takes: Eq. 10's fused map, and |out1 + out2|."""
        first = self.structure(structure)
        second = self.context(self.partial.masked(self.image(image), valid if self.blanks else None)[0])
        third = self.plain(second) if self.routing is None else self.routing(second, valid)
        if self.perception is not None:
            first, second = self.perception(first, second)
        return self.fuse(torch.cat([first, second, third], dim=1)), (first + second).abs()
