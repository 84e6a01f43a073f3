"""Windowed attention that draws on valid tokens only (section 3.4). Tokens are (B, H, W, C)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Linear
from secco.networks.layers.kernels import attend
from secco.networks.layers.tokens import FORBIDDEN


class WindowAttention(nn.Module):
    """Attention inside square windows, which `shift` moves without joining opposite borders."""

    def __init__(self, dim: int, heads: int, window: int, shift: int, *, gain: float = 1.0) -> None:
        super().__init__()
        self.heads, self.window, self.shift = heads, window, shift
        self.query = Linear(dim, dim, activate=False)
        self.key = Linear(dim, dim, activate=False)
        self.value = Linear(dim, dim, activate=False)
        self.project = Linear(dim, dim, activate=False, gain=gain)

    def partition(self, x: Tensor) -> Tensor:
        """(B, H, W, C) to (B, windows, window², C)."""
        batch, height, width, channels = x.shape
        side = self.window
        if self.shift:
            x = x.roll((-self.shift, -self.shift), (1, 2))
        x = x.reshape(batch, height // side, side, width // side, side, channels)
        return x.transpose(2, 3).flatten(3, 4).flatten(1, 2)

    def merge(self, x: Tensor, like: Tensor) -> Tensor:
        """The inverse of `partition`, onto the grid of `like`."""
        batch, height, width, _ = like.shape
        side, channels = self.window, x.shape[-1]
        x = x.reshape(batch, height // side, width // side, side, side, channels)
        x = x.transpose(2, 3).reshape(batch, height, width, channels)
        return x.roll((self.shift, self.shift), (1, 2)) if self.shift else x

    def sources(self, x: Tensor, valid: Tensor | None) -> tuple[Tensor | None, Tensor | None]:
        """Who may draw on whom, as ones in (B, windows, queries, keys), and the dilated validity.

        A token with no valid source attends to its whole window and stays invalid.
        """
        allowed = None
        if self.shift:
            rows, columns = ((torch.arange(side, device=x.device) < self.shift).float() for side in x.shape[1:3])
            part = self.partition((2 * rows[:, None] + columns)[None, :, :, None])
            allowed = (part == part.transpose(2, 3)).float()
        if valid is None:
            return allowed, None
        keys = self.partition(valid).transpose(2, 3)
        reached = (keys if allowed is None else keys * allowed).amax(3, keepdim=True)
        keys = torch.maximum(keys, 1 - reached)
        reached = reached.expand(-1, -1, self.window**2, -1)
        return keys if allowed is None else keys * allowed, self.merge(reached, x)

    def forward(self, x: Tensor, valid: Tensor | None, *, unit_keys: bool = False) -> tuple[Tensor, Tensor | None]:
        """`valid` is (B, H, W, 1), or None if all are. `unit_keys` L2-normalises what is matched."""
        tokens = self.partition(x).flatten(0, 1)
        matched = F.normalize(tokens, dim=-1) if unit_keys else tokens
        query, key, value = (
            projected.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for projected in (self.query(matched), self.key(matched), self.value(tokens))
        )
        allowed, valid = self.sources(x, valid)
        bias = None
        if allowed is not None:
            bias = ((1 - allowed) * FORBIDDEN).to(query.dtype).expand(x.shape[0], -1, -1, -1).flatten(0, 1)[:, None]
        attended = attend(query, key, value, bias)
        return self.merge(self.project(attended.transpose(1, 2).flatten(2)), x), valid
