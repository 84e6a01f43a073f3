"""Linear and convolutional layers with an equalised learning rate (Karras et al. 2018).

Weights are stored unit-normal and scaled by fan_in^-1/2 at run time, so one rate suits every layer.
Leaky ReLU is positively homogeneous, so its gain of sqrt(2) goes into that scale and costs nothing.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.kernels import shuffled, weighted


class Equalised(nn.Module):
    """A weight of `shape` (outputs first), its bias and an optional leaky ReLU."""

    def __init__(
        self, shape: tuple[int, ...], *, activate: bool, gain: float, bias: float = 0.0, rate: float = 1.0
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(shape) / rate)
        self.bias = nn.Parameter(torch.full(shape[:1], bias / rate))
        self.activate = activate
        self.gain = gain * (math.sqrt(2) if activate else 1)
        self.weight_scale = rate * self.gain / math.sqrt(math.prod(shape[1:]))
        self.bias_scale = rate * self.gain

    def scaled(self) -> tuple[Tensor, Tensor]:
        """The weight and bias as applied."""
        return self.weight * self.weight_scale, self.bias * self.bias_scale

    def finish(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, 0.2) if self.activate else x


class Linear(Equalised):
    """`rate` multiplies the learning rate; `bias` is the bias's first value."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        *,
        activate: bool = True,
        gain: float = 1.0,
        bias: float = 0.0,
        rate: float = 1.0,
    ) -> None:
        super().__init__((outputs, inputs), activate=activate, gain=gain, bias=bias, rate=rate)

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(F.linear(x, *self.scaled()))


class Conv(Equalised):
    """A convolution padded to give exactly 1/stride of an even input."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, *, stride: int = 1, activate: bool = True, gain: float = 1.0
    ) -> None:
        super().__init__((outputs, inputs, kernel, kernel), activate=activate, gain=gain)
        self.kernel, self.stride, self.padding = kernel, stride, (kernel - 1) // 2

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return F.conv2d(x, weight, bias, self.stride, self.padding)

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.convolve(x, *self.scaled()))


class PartialConv(Conv):
    """Convolves known positions alone and rescales by their count (Liu et al. 2018)."""

    def masked(self, x: Tensor, known: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The output and its validity. With `known` None, everything is valid and stays so."""
        if known is None:
            return self(x), None
        weight, bias = self.scaled()
        share = F.avg_pool2d(known, self.kernel, self.stride, self.padding)
        reached = (share > 0).to(known.dtype)
        y = self.convolve(weighted(x, known), weight)
        y = weighted(y, 1 / share.clamp(min=1 / self.kernel**2)) + bias.to(y.dtype)[:, None, None]
        return self.finish(weighted(y, reached)), reached


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Conv(width, width)
        self.second = Conv(width, width, activate=False, gain=0.5)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x))


def residual_blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(ResidualBlock(width) for _ in range(count)))


class Rise(nn.Module):
    """Doubles the size by a 1×1 conv and a pixel shuffle, adds a skip, and runs residual blocks."""

    def __init__(self, inputs: int, width: int, blocks: int) -> None:
        super().__init__()
        self.up, self.blocks = Conv(inputs, 4 * width, 1, gain=0.7), residual_blocks(width, blocks)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.blocks(skip + shuffled(self.up(x), 2))
