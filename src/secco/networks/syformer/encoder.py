"""The two towers of Deformable Downsample Update Modules (Jin et al. 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, residual_blocks
from secco.networks.layers.kernels import weighted
from secco.networks.syformer.config import SyFormerConfig


class Warp(nn.Module):
    """Samples each channel at its own offset, in pixels, which a conv predicts for every position."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.offsets = Conv(channels, 2 * channels, activate=False, gain=0.01 * (9 * channels) ** 0.5)

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        across, down = self.offsets(x).float().reshape(batch * channels, 2, height, width).unbind(1)
        columns, rows = (torch.arange(side, device=x.device) + 0.5 for side in (width, height))
        grid = torch.stack([(across + columns) / width, (down + rows[:, None]) / height], dim=3) * 2 - 1
        planes = x.float().reshape(batch * channels, 1, height, width)
        warped = F.grid_sample(planes, grid, padding_mode="border", align_corners=False)
        return warped.reshape(x.shape).to(x.dtype)


class RegionNorm(nn.Module):
    """Normalises valid positions by a learned blend of their instance, layer and batch statistics."""

    running: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.blend = nn.Parameter(torch.zeros(2, 3))
        self.gain, self.bias = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))
        self.register_buffer("running", torch.stack([torch.zeros(channels), torch.ones(channels)])[:, :, None, None])

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        x, counted = x.float(), valid.expand_as(x)

        def moments(*axes: int) -> Tensor:
            count = counted.sum(axes, keepdim=True).clamp(min=1)
            mean = (x * valid).sum(axes, keepdim=True) / count
            return torch.stack([mean, ((x - mean).square() * valid).sum(axes, keepdim=True) / count])

        batch = self.running[:, None]
        if self.training:
            batch = moments(0, 2, 3)
            self.running.lerp_(batch.detach()[:, 0], 0.1)
        shares = self.blend.softmax(1)[:, :, None, None, None, None]
        mean, variance = shares[:, 0] * moments(2, 3) + shares[:, 1] * moments(1, 2, 3) + shares[:, 2] * batch
        normed = (x - mean) * (variance + 1e-5).rsqrt() * self.gain[:, None, None] + self.bias[:, None, None]
        return normed * valid + x * (1 - valid)


class ImageDownsample(nn.Module):
    """Warps known features into the hole, halves the size, and grows the valid area by the kernel's reach."""

    def __init__(self, config: SyFormerConfig, level: int) -> None:
        super().__init__()
        # A prefilled hole holds a guess, so it is not blanked, and only the first level needs telling where it is.
        self.blanks, self.sees_mask = not config.prefill, not (config.prefill and level)
        inputs, width = (3, *config.widths)[level] + self.sees_mask, config.widths[level]
        self.warp = Warp(inputs) if config.deform[level] else None
        self.conv = Conv(inputs, width, config.kernels[level], stride=2, activate=not config.batch_norm)
        self.norm = RegionNorm(width) if config.batch_norm else None
        self.blocks = residual_blocks(width, config.encoder_blocks[level])

    def forward(self, x: Tensor, valid: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """`valid` is what earlier levels have reached, and `known` is the share of each position that is intact."""
        if self.sees_mask:
            x = torch.cat([x, valid], dim=1).contiguous(memory_format=torch.channels_last)
        if self.warp is not None:
            kept = valid if self.blanks else known
            x = weighted(x, kept) + weighted(self.warp(x), 1 - kept)
        x, valid = self.conv(x), F.max_pool2d(valid, self.conv.kernel, 2, self.conv.padding)
        x = weighted(x, valid) if self.blanks else x
        return self.blocks(x if self.norm is None else self.norm(x, valid).relu()), valid


class ImageTower(nn.Module):
    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        self.levels = nn.ModuleList(ImageDownsample(config, level) for level in range(5))

    def forward(self, x: Tensor, known: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Features and their validity, at strides 2 to 32."""
        features, valids = [x], [known]
        for level in self.levels:
            x, valid = level(x, valids[-1], known)
            known = F.avg_pool2d(known, 2)
            features.append(x)
            valids.append(valid)
        return features[1:], valids[1:]


class StructureTower(nn.Module):
    """The structure map has no hole, so it is warped everywhere."""

    def __init__(self, config: SyFormerConfig) -> None:
        super().__init__()
        levels = zip(
            (3, *config.structure_widths), config.structure_widths, config.kernels, config.deform, strict=False
        )
        self.levels = nn.ModuleList(
            nn.Sequential(Warp(inputs) if deform else nn.Identity(), Conv(inputs, width, kernel, stride=2))
            for inputs, width, kernel, deform in levels
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        features = [x.contiguous(memory_format=torch.channels_last)]
        for level in self.levels:
            features.append(level(features[-1]))
        return features[1:]
