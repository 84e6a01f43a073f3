"""The U-shaped transformer bottleneck (section 3.4)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.attention import WindowAttention
from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.axial import AxialBlock
from secco.networks.layers.equalised import Linear, PartialConv
from secco.networks.layers.resample import upsample
from secco.networks.layers.tokens import normalised, residual_mlp


class FusionBlock(nn.Module):
    """The published block: no norm and no residual; input and attention are concatenated and fused."""

    def __init__(self, dim: int, heads: int, window: int, shift: int) -> None:
        super().__init__()
        self.attention = WindowAttention(dim, heads, window, shift)
        self.mlp = nn.Sequential(Linear(2 * dim, dim), Linear(dim, 2 * dim), Linear(2 * dim, dim, activate=False))

    def forward(self, x: Tensor, valid: Tensor | None) -> tuple[Tensor, Tensor | None]:
        attended, valid = self.attention(x, valid, unit_keys=True)
        return self.mlp(torch.cat([x, attended], dim=-1)), valid


class PreNormBlock(nn.Module):
    """The usual residual transformer block, which trains faster on a small budget."""

    def __init__(self, dim: int, heads: int, window: int, shift: int) -> None:
        super().__init__()
        self.attention = WindowAttention(dim, heads, window, shift, gain=0.5)
        self.mlp = residual_mlp(dim)

    def forward(self, x: Tensor, valid: Tensor | None) -> tuple[Tensor, Tensor | None]:
        attended, valid = self.attention(normalised(x), valid)
        x = x + attended
        return x + self.mlp(normalised(x)), valid


class Stage(nn.Module):
    """Resample, run the blocks, and close with a conv and a residual. Maps are (B, C, H, W)."""

    def __init__(self, config: HmatConfig, index: int) -> None:
        super().__init__()
        dim, window, stride = config.dim, config.windows[index], config.strides[index]
        self.rises = index > len(config.depths) // 2
        self.normalise = config.normalise
        self.resample = PartialConv(dim, dim, stride=1 if self.rises else 2) if index else None
        shift = window // 2 if config.tile > stride * window else 0
        block = PreNormBlock if config.normalise else FusionBlock
        self.blocks = nn.ModuleList(
            block(dim, config.heads, window, shift * (depth % 2)) for depth in range(config.depths[index])
        )
        self.close = PartialConv(dim, dim)

    def forward(self, x: Tensor, valid: Tensor | None) -> tuple[Tensor, Tensor | None]:
        if self.resample is not None:
            x, valid = self.resample.masked(upsample(x).to(x.dtype) if self.rises else x, valid)
        tokens = x.permute(0, 2, 3, 1)
        valid = None if valid is None else valid.permute(0, 2, 3, 1)
        for block in self.blocks:
            tokens, valid = block(tokens, valid)
        if self.normalise:
            tokens = normalised(tokens)
        valid = None if valid is None else valid.permute(0, 3, 1, 2)
        closed, valid = self.close.masked(tokens.permute(0, 3, 1, 2), valid)
        return x + closed, valid


class Transformer(nn.Module):
    """Stages go down and up again. Those going down track validity; those going up add their outputs."""

    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.stride, self.normalise = config.strides[0], config.normalise
        self.stages = nn.ModuleList(Stage(config, index) for index in range(len(config.depths)))
        ends = (0, len(self.stages) - 1) if config.axial else ()
        self.axial = nn.ModuleDict({str(index): AxialBlock(config.dim, config.heads) for index in ends})

    def forward(self, x: Tensor, known: Tensor) -> Tensor:
        """A token starts valid if any of its pixels is known."""
        valid, share = F.max_pool2d(known, self.stride), F.avg_pool2d(known, self.stride)[:, 0]
        middle = len(self.stages) // 2
        skips: list[Tensor] = []
        for index, stage in enumerate(self.stages):
            x, valid = stage(x, valid if index < middle else None)
            if index > middle:
                x = x + skips.pop()
            if str(index) in self.axial:
                x = self.axial[str(index)](x, share)
            if index < middle:
                skips.append(x)
        return normalised(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2) if self.normalise else x
