"""The Hybrid Mask-Aware Transformer, assembled (section 3.2)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.chance import Chance
from secco.networks.hmat.config import HmatConfig
from secco.networks.hmat.decoder import TeacherForcingDecoder
from secco.networks.hmat.encoder import Encoder
from secco.networks.hmat.refiner import Refiner
from secco.networks.hmat.style import LatentMapping, StyleFusion
from secco.networks.hmat.transformer import Transformer
from secco.networks.layers.resample import pyramid_fill

CONTRAST_FLOOR = 0.1  # keeps a blank wall's noise from being stretched into a pattern


def composite(image: Tensor, generated: Tensor, known: Tensor) -> Tensor:
    """Eq. 1."""
    return image * known + generated * (1 - known)


class Hmat(nn.Module):
    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.transformer = Transformer(config)
        self.mapping = LatentMapping(config)
        self.style = StyleFusion(config)
        self.decoder = TeacherForcingDecoder(config)
        self.refiner = Refiner(config) if config.refiner_widths else None
        self.chance = Chance(config) if config.dual else None

    def forward(self, image: Tensor, known: Tensor, z: Tensor, noise: Tensor | None = None) -> list[Tensor]:
        """Fill `image` (B, 3, H, W) where `known` (B, 1, H, W) is 0, given noise `z` (B, latent).

        A dual network fills sharply those pictures whose `noise` (B, 1, H, W) is unit-normal, not zero.
        Returns the composite of each stage: the coarse one, then the refined one if there is a refiner.
        """
        observed = start = image * known
        if self.config.prefill:
            levels = (self.config.multiple & -self.config.multiple).bit_length() - 1
            start = pyramid_fill(image, known, levels)
        mean, contrast = torch.zeros_like(start[:, :, :1, :1]), torch.ones_like(start[:, :1, :1, :1])
        if self.config.standardise:
            mean = start.mean((2, 3), keepdim=True)
            contrast = ((start - mean).square().mean((1, 2, 3), keepdim=True) + CONTRAST_FLOOR**2).sqrt()

        tokens, skips = self.encoder((start - mean) / contrast, known)
        shift: Tensor | float = 0.0
        if self.chance is not None:
            maps, shift = self.chance(torch.zeros_like(known) if noise is None else noise, known)
            *skips, tokens = map(torch.add, (*skips, tokens), maps)
        features = self.transformer(tokens, known)
        code = self.mapping(z)
        style = self.style(features, code, F.avg_pool2d(known, self.config.fold)) + shift
        colour = self.decoder(features, skips, known, style)
        stages = [composite(observed, start + colour * contrast, known)]
        if self.refiner is not None:
            stages.append(composite(observed, self.refiner(stages[0], observed, known, code), known))
        return stages
