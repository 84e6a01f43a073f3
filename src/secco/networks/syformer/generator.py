"""The Structure-Guided Synergism Transformer, assembled (Fig. 2)."""

import torch
from torch import Tensor, nn

from secco.networks.layers.chance import Chance
from secco.networks.layers.start import Start
from secco.networks.output import Output, composite
from secco.networks.syformer.alignment import Decoder
from secco.networks.syformer.config import SyFormerConfig
from secco.networks.syformer.encoder import ImageTower, StructureTower
from secco.networks.syformer.heads import PublishedHead, SkipHead
from secco.networks.syformer.structure import StructureGenerator
from secco.networks.syformer.synergism import SynergismBlock


class SyFormer(nn.Module):
    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        self.config = config
        self.structure = StructureGenerator(config)
        self.image_tower, self.structure_tower = ImageTower(config), StructureTower(config)
        self.synergism = nn.ModuleList(SynergismBlock(config, level) for level in (2, 3, 4))
        self.decoders = nn.ModuleList(Decoder(config) for _ in range(2))
        self.head = SkipHead(config) if config.skip_blocks else PublishedHead(config)
        self.chance = Chance(config.widths[:3], 2) if config.dual else None

    def forward(self, image: Tensor, known: Tensor, z: Tensor | None = None, noise: Tensor | None = None) -> Output:
        """Fill `image` (B, 3, H, W) where `known` (B, 1, H, W) is 0. SyFormer has no latent, so `z` is ignored.

        A dual network fills sharply those pictures whose `noise` (B, 1, H, W) is unit-normal, not zero.
        """
        config = self.config
        start = Start.of(image, known, config.multiple, prefill=config.prefill, standardise=config.standardise)
        picture = start.standardised()
        structure = self.structure(picture, known)
        if config.prefill:
            picture = composite(picture, structure, known)

        features, valids = self.image_tower(picture, known)
        if self.chance is not None:
            features[:3] = map(torch.add, features[:3], self.chance(noise, known)[0], strict=True)
        levels = zip(self.synergism, self.structure_tower(structure)[2:], features[2:], valids[2:], strict=True)
        streams = zip(*(block(*inputs) for block, *inputs in levels), strict=True)
        maps = [each for decoder, stream in zip(self.decoders, streams, strict=True) for each in decoder(*stream)]
        colour = self.head(maps, features, known)
        generated = (picture + colour if config.prefill else colour.tanh()) * start.contrast + start.mean
        return Output([composite(image, generated, known)], generated, structure * start.contrast + start.mean)
