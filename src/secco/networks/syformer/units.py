"""The plain parts that SyFormer's modules share."""

import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, residual_blocks


def unit(inputs: int, outputs: int, kernel: int = 3, *, batch_norm: bool) -> nn.Module:
    """Conv, batch norm and ReLU; or, without the norm, conv and leaky ReLU."""
    if not batch_norm:
        return Conv(inputs, outputs, kernel)
    return nn.Sequential(Conv(inputs, outputs, kernel, activate=False), nn.BatchNorm2d(outputs), nn.ReLU())


class Rise(nn.Module):
    """Doubles the size by a 1×1 conv and a pixel shuffle, adds a skip, and runs residual blocks."""

    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.up, self.blocks = Conv(inputs, 4 * width, 1, gain=0.7), residual_blocks(width, blocks)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.blocks(skip + F.pixel_shuffle(self.up(x), 2))
