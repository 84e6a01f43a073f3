"""Feature decoding alignment (Fig. 4), and the decoder made of it."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv
from secco.networks.layers.resample import upsample
from secco.networks.syformer.config import SyFormerConfig
from secco.networks.syformer.perception import CompactPerception
from secco.networks.syformer.units import unit


class ChannelAttention(nn.Module):
    """Each channel draws on a few maps, the more the less it resembles them."""

    def __init__(self, width: int, config: SyFormerConfig) -> None:
        super().__init__()
        self.maps = unit(width, max(2, width // 16), 1, batch_norm=config.batch_norm)
        self.gain, self.scaled = nn.Parameter(torch.zeros(())), not config.batch_norm

    def forward(self, x: Tensor) -> Tensor:
        tokens, maps = (each.permute(0, 2, 3, 1).flatten(1, 2) for each in (x, self.maps(x)))
        energy = maps.transpose(1, 2) @ tokens
        weights = (-energy / (tokens.shape[1] if self.scaled else 1)).softmax(1)
        return x + (maps @ (self.gain * weights)).unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)


class FeatureDecodingAlignment(nn.Module):
    """Joins a deep map to the next finer one, then attends over channels and space. "w/o FDA" only joins."""

    def __init__(self, deep: int, skip: int, width: int, config: SyFormerConfig) -> None:
        super().__init__()
        self.halve = Conv(deep, deep // 2, 1, activate=False)
        self.join = unit(deep // 2 + skip, width, batch_norm=config.batch_norm)
        self.channels = ChannelAttention(width, config) if config.fda else nn.Identity()
        self.conv = unit(width, width, batch_norm=config.batch_norm)
        self.space = CompactPerception(width, 1, config) if config.fda else None

    def forward(self, deep: Tensor, skip: Tensor) -> Tensor:
        x = self.join(torch.cat([upsample(self.halve(deep)).to(skip.dtype), skip], dim=1))
        x = self.conv(self.channels(x))
        return x if self.space is None else self.space(x)[0]


class Decoder(nn.Module):
    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        (fine, middle, deep), (narrow, wide) = (width // 2 for width in config.widths[2:]), config.decoder_widths
        self.first = FeatureDecodingAlignment(deep, middle, wide, config)
        self.second = FeatureDecodingAlignment(wide, fine, narrow, config)

    def forward(self, fine: Tensor, middle: Tensor, deep: Tensor) -> list[Tensor]:
        """From maps at strides 8, 16 and 32 to maps at strides 8 and 16."""
        x = self.first(deep, middle)
        return [self.second(x, fine), x]
