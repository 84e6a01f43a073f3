"""The Hybrid Mask-Aware Transformer, assembled (section 3.2)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.hmat.decoder import TeacherForcingDecoder
from secco.networks.hmat.encoder import Encoder
from secco.networks.hmat.refiner import Refiner
from secco.networks.hmat.style import LatentMapping, StyleFusion
from secco.networks.hmat.transformer import Transformer
from secco.networks.layers.chance import Chance
from secco.networks.layers.start import Start
from secco.networks.output import Output, composite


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
        self.chance = Chance((*config.decoder_widths, config.dim), config.fold, config.style) if config.dual else None

    def forward(self, image: Tensor, known: Tensor, z: Tensor, noise: Tensor | None = None) -> Output:
        """Fill `image` (B, 3, H, W) where `known` (B, 1, H, W) is 0, given noise `z` (B, latent).

        A dual network fills sharply those pictures whose `noise` (B, 1, H, W) is unit-normal, not zero.
        The stages are the coarse one, then the refined one if there is a refiner.
        """
        config, observed = self.config, image * known
        start = Start.of(image, known, config.multiple, prefill=config.prefill, standardise=config.standardise)
        tokens, skips = self.encoder(start.standardised(), known)
        shift: Tensor | float = 0.0
        if self.chance is not None:
            maps, shift = self.chance(noise, known)
            *skips, tokens = map(torch.add, (*skips, tokens), maps, strict=True)
        features = self.transformer(tokens, known)
        code = self.mapping(z)
        style = self.style(features, code, F.avg_pool2d(known, self.config.fold)) + shift
        generated = start.picture + self.decoder(features, skips, known, style) * start.contrast
        stages = [composite(observed, generated, known)]
        if self.refiner is not None:
            generated = self.refiner(stages[0], observed, known, code)
            stages.append(composite(observed, generated, known))
        return Output(stages, generated)
