"""Dual-routing filtering (Eqs. 7-9): regions choose their likest regions, and tokens attend within those."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Linear
from secco.networks.layers.kernels import attend
from secco.networks.layers.tokens import FORBIDDEN


class DualRoutingFilter(nn.Module):
    """Regions are `side` tokens a side. Unlike the released code, invalid tokens are masked as keys."""

    def __init__(self, width: int, side: int, routes: int) -> None:
        super().__init__()
        self.side, self.routes = side, routes
        self.query, self.key, self.value = (Linear(width, width, activate=False) for _ in range(3))
        self.gain = nn.Parameter(-torch.ones(width))

    def regions(self, x: Tensor) -> Tensor:
        """(B, C, H, W) to (B, regions, side², C)."""
        batch, channels, height, width = x.shape
        x = x.permute(0, 2, 3, 1).reshape(
            batch, height // self.side, self.side, width // self.side, self.side, channels
        )
        return x.transpose(2, 3).flatten(3, 4).flatten(1, 2)

    @torch.no_grad()
    def route(self, query: Tensor, key: Tensor, valid: Tensor) -> Tensor:
        """Eqs. 7, 8: each region's choices, (B, regions, routes). A region with no valid token is chosen last."""
        weights = (valid + 1e-3) / (valid + 1e-3).sum(2, keepdim=True)
        affinity = (query * weights).sum(2) @ (key * weights).sum(2).transpose(1, 2)
        return (affinity + (1 - valid.amax(2)).transpose(1, 2) * FORBIDDEN).topk(self.routes).indices

    def forward(self, x: Tensor, valid: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        tokens, valid = self.regions(x), self.regions(valid)
        query, key, value = self.query(tokens), self.key(tokens), self.value(tokens)
        first = torch.arange(batch, device=x.device)[:, None, None] * tokens.shape[1]
        chosen = (self.route(query.detach(), key.detach(), valid) + first).flatten()
        key, value, valid = (
            each.flatten(0, 1).index_select(0, chosen).reshape(-1, 1, self.routes * self.side**2, each.shape[3])
            for each in (key, value, valid)
        )
        attended = attend(query.flatten(0, 1)[:, None], key, value, (1 - valid.transpose(2, 3)) * FORBIDDEN)
        attended = attended * (self.gain * valid.amax(2, keepdim=True)).to(attended.dtype)
        attended = attended.reshape(batch, height // self.side, width // self.side, self.side, self.side, channels)
        return x + attended.transpose(2, 3).reshape(batch, height, width, channels).permute(0, 3, 1, 2)
