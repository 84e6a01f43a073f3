"""Attention along whole rows and columns (Ho et al. 2019), which carries bands and horizons across a hole."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Linear
from secco.networks.layers.kernels import attend
from secco.networks.layers.tokens import normalised, residual_mlp


class AxialAttention(nn.Module):
    """Tokens are (B, H, W, C). A key counts by its known share, and for head h by its distance to the power -h."""

    def __init__(self, dim: int, heads: int, *, gain: float = 1.0) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = Linear(dim, 3 * dim, activate=False)
        self.project = Linear(2 * dim, dim, activate=False, gain=gain)

    def along_rows(self, qkv: Tensor, share: Tensor) -> Tensor:
        batch, rows, length, _ = qkv.shape
        query, key, value = qkv.reshape(batch * rows, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4).unbind()
        places = torch.arange(length, device=qkv.device).float()
        powers = torch.arange(1, self.heads + 1, device=qkv.device)[:, None, None]
        bias = (share.reshape(-1, 1, 1, length) + 0.02).log() - powers * (places[:, None] - places).abs().log1p()
        return attend(query, key, value, bias).transpose(1, 2).reshape(batch, rows, length, -1)

    def forward(self, x: Tensor, share: Tensor) -> Tensor:
        """`share` is (B, H, W): how much of each token is known."""
        qkv = self.qkv(x)
        down = self.along_rows(qkv.transpose(1, 2), share.transpose(1, 2)).transpose(1, 2)
        return self.project(torch.cat([self.along_rows(qkv, share), down], dim=-1))


class AxialBlock(nn.Module):
    """Maps are (B, C, H, W), and `share` is (B, H, W)."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.attention = AxialAttention(dim, heads, gain=0.5)
        self.mlp = residual_mlp(dim)

    def forward(self, x: Tensor, share: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        x = x + self.attention(normalised(x), share)
        return (x + self.mlp(normalised(x))).permute(0, 3, 1, 2)
