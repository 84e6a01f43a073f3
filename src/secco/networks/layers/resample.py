"""Resampling by two with the [1, 3, 3, 1] filter, and the pyramid fill built on it."""

import torch
import torch.nn.functional as F
from torch import Tensor


def upsample(x: Tensor) -> Tensor:
    """Bilinear doubling, which equals zero insertion followed by [1, 3, 3, 1]."""
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def downsample(x: Tensor) -> Tensor:
    taps = (4 - torch.arange(-3, 4, 2, device=x.device).abs()).to(x.dtype) / 8
    kernel = (taps[:, None] * taps).expand(x.shape[1], 1, 4, 4)
    return F.conv2d(x, kernel, stride=2, padding=1, groups=x.shape[1])


def pyramid_fill(image: Tensor, known: Tensor, levels: int) -> Tensor:
    """Spread known colours smoothly into the holes. Sides must be multiples of 2**levels."""
    sums, shares = [image * known], [known]
    for _ in range(levels):
        sums.append(F.avg_pool2d(sums[-1], 2))
        shares.append(F.avg_pool2d(shares[-1], 2))
    filled = sums[-1].mean((2, 3), keepdim=True) / shares[-1].mean((2, 3), keepdim=True).clamp(min=1e-8)
    for level in range(levels, 0, -1):
        trust = (shares[level] * 2).clamp(max=1)
        filled = upsample(sums[level] / shares[level].clamp(min=1e-8) * trust + filled * (1 - trust))
    return sums[0] + filled * (1 - known)
