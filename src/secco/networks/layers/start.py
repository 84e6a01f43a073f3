"""What a network starts from: the picture with a first guess in its hole, and its colour and contrast."""

from typing import NamedTuple

import torch
from torch import Tensor

from secco.networks.layers.resample import pyramid_fill

CONTRAST_FLOOR = 0.1  # keeps a blank wall's noise from being stretched into a pattern


class Start(NamedTuple):
    picture: Tensor
    mean: Tensor
    contrast: Tensor

    @classmethod
    def of(cls, image: Tensor, known: Tensor, multiple: int, *, prefill: bool, standardise: bool) -> Start:
        """Sides are multiples of `multiple`. Without `prefill` the hole is zero."""
        picture = pyramid_fill(image, known, (multiple & -multiple).bit_length() - 1) if prefill else image * known
        if not standardise:
            return cls(picture, torch.zeros_like(picture[:, :, :1, :1]), torch.ones_like(picture[:, :1, :1, :1]))
        mean = picture.mean((2, 3), keepdim=True)
        return cls(picture, mean, ((picture - mean).square().mean((1, 2, 3), keepdim=True) + CONTRAST_FLOOR**2).sqrt())

    def standardised(self) -> Tensor:
        return (self.picture - self.mean) / self.contrast
