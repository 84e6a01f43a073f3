"""Mask-conditional style fusion (section 3.5)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.equalised import Conv, Linear


class LatentMapping(nn.Module):
    """Maps noise z to the latent code that the style and the refiner share."""

    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(Linear(config.latent, config.latent, rate=0.01) for _ in range(config.mapping_layers))
        )

    def forward(self, z: Tensor) -> Tensor:
        return self.layers(z * (z.square().mean(1, keepdim=True) + 1e-8).rsqrt())


class StyleFusion(nn.Module):
    """s = phi([s_img, s_latent, s_mask]): what is painted, chance, and the shape of the damage."""

    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.semantic_convs = nn.Sequential(
            *(Conv(config.dim, config.dim, stride=2) for _ in range(config.semantic_convs))
        )
        self.semantic = Linear(config.dim, config.semantic_style)
        self.latent = nn.Sequential(Linear(config.latent, config.latent_style), nn.Dropout(0.5))
        self.geometry = None
        if config.mask_style:
            widths = (1, max(1, config.mask_style // 4), max(1, config.mask_style // 2), config.mask_style)
            self.geometry = nn.Sequential(*(Conv(a, b, 4, stride=2) for a, b in pairwise(widths)))
        # Normalised features are larger than the published ones, so their style starts gently.
        gain = 0.25 if config.normalise else 1.0
        self.fuse = Linear(config.semantic_style + config.latent_style + config.mask_style, config.style, gain=gain)

    def forward(self, features: Tensor, code: Tensor, known: Tensor) -> Tensor:
        parts = [self.semantic(self.semantic_convs(features).mean((2, 3))), self.latent(code)]
        if self.geometry is not None:
            parts.append(self.geometry(known).mean((2, 3)))
        return self.fuse(torch.cat(parts, dim=1))
