"""Structurally compact perception (Eqs. 5, 6): every position attends to a few pooled cells."""

import torch
from torch import Tensor, nn

from secco.networks.layers.equalised import Linear
from secco.networks.syformer.config import SyFormerConfig


def averager(cells: tuple[int, ...], length: int, device: torch.device) -> Tensor:
    """Adaptive average pooling along one axis to each count of `cells`, as the rows of one matrix."""
    places = torch.arange(length, device=device)
    spans = []
    for count in cells:
        starts = torch.arange(count, device=device)[:, None] * length
        spans.append(((places + 1) * count > starts) & (places * count < starts + length))
    inside = torch.cat(spans).float()
    return inside / inside.sum(1, keepdim=True)


class MultiLevelPooling(nn.Module):
    """The paper's epsilon: (B, H, W, C) to (B, L, C). Each grid has its own projection, and all share one norm."""

    def __init__(self, width: int, config: SyFormerConfig) -> None:
        super().__init__()
        self.cells = config.cells
        self.levels = nn.ModuleList(Linear(width, width, activate=not config.batch_norm) for _ in self.cells)
        self.norm = nn.Sequential(nn.BatchNorm1d(width), nn.ReLU()) if config.batch_norm else None

    def forward(self, x: Tensor) -> Tensor:
        _, height, width, channels = x.shape
        rows = (averager(self.cells, height, x.device) @ x.flatten(2)).unflatten(2, (width, channels))
        grid, start, levels = averager(self.cells, width, x.device) @ rows, 0, []
        for count, level in zip(self.cells, self.levels, strict=True):
            levels.append(level(grid[:, start : start + count, start : start + count].flatten(1, 2)))
            start += count
        pooled = torch.cat(levels, dim=1)
        return pooled if self.norm is None else self.norm(pooled.transpose(1, 2)).transpose(1, 2)


class CompactPerception(nn.Module):
    """The first stream's affinity, softmax(|Q K|), gathers the cells of every stream. Maps are (B, C, H, W)."""

    def __init__(self, width: int, streams: int, config: SyFormerConfig) -> None:
        super().__init__()
        narrow = max(1, width // 4)
        self.pools = nn.ModuleList(MultiLevelPooling(width, config) for _ in range(streams))
        self.query = Linear(width, narrow, activate=False, gain=1 if config.batch_norm else narrow**-0.5)
        self.key, self.value = Linear(width, narrow, activate=False), Linear(width, width, activate=False)
        self.gains = nn.Parameter(torch.zeros(streams))

    def forward(self, *maps: Tensor) -> list[Tensor]:
        streams = [x.permute(0, 2, 3, 1) for x in maps]
        pooled = [pool(x) for pool, x in zip(self.pools, streams, strict=True)]
        affinity = (self.query(streams[0]).flatten(1, 2) @ self.key(pooled[0]).transpose(1, 2)).abs().softmax(2)
        return [
            (x + (affinity @ (gain * self.value(cells))).reshape(x.shape)).permute(0, 3, 1, 2)
            for x, cells, gain in zip(streams, pooled, self.gains.unbind(), strict=True)
        ]
