"""The contextual attention block (Eqs. 1-3)."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from secco.networks.layers.tokens import FORBIDDEN

SHARPNESS = 10  # Eq. 2 has no temperature; this is Yu et al.'s
SHIFTS = tuple(product(range(3), repeat=2))


def patches(x: Tensor) -> Tensor:
    """(B, C, H, W) to the 3×3 patch around each position, (B, HW, 9C)."""
    _, _, height, width = x.shape
    padded = F.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    return torch.cat([padded[:, y : y + height, x : x + width] for y, x in SHIFTS], dim=3).flatten(1, 2)


def paste(pieces: Tensor, like: Tensor) -> Tensor:
    """The transpose of `patches`, divided by the overlap of 9."""
    batch, channels, height, width = like.shape
    padded = F.pad(pieces.reshape(batch, height, width, 9 * channels), (0, 0, 1, 1, 1, 1)).split(channels, dim=3)
    parts = [
        each[:, 2 - y : 2 - y + height, 2 - x : 2 - x + width] for each, (y, x) in zip(padded, SHIFTS, strict=True)
    ]
    return sum(parts[1:], parts[0]).permute(0, 3, 1, 2) / 9


def contextual_attention(matched: Tensor, copied: Tensor, share: Tensor, least: float) -> Tensor:
    """Rebuild `copied` from its own patches, weighed by the cosine between the patches of `matched`.

    `share` (B, 1, H, W) is how much of each position is known. A source has at least the share `least`
    of its patch known. With no source, the result is zero.
    """
    sources = (F.avg_pool2d(share, 3, 1, 1) > least - 1e-4).flatten(2).float()
    unit = F.normalize(patches(matched), dim=2, eps=1e-4)
    scores = (unit * SHARPNESS) @ unit.transpose(1, 2)
    weights = (scores + ((1 - sources) * FORBIDDEN).to(scores.dtype)).softmax(2)
    return paste(weights @ (patches(copied) * sources.transpose(1, 2).to(copied.dtype)), copied)
