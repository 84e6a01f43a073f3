"""Style-modulated convolution (Karras et al. 2020)."""

from torch import Tensor, nn

from secco.networks.layers.equalised import Conv, Linear


class ModulatedConv(nn.Module):
    """y = d * conv(s * x, W): the style sets input scales s, and d restores unit variance.

    Scaling activations instead of weights keeps one kernel for the whole batch. A colour `head` has
    neither d nor an activation.
    """

    def __init__(
        self, inputs: int, outputs: int, style: int, kernel: int = 3, *, head: bool = False, gain: float = 1.0
    ) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, kernel, activate=not head, gain=gain)
        self.affine = Linear(style, inputs, activate=False, bias=1.0)
        self.demodulate = not head

    def forward(self, x: Tensor, style: Tensor, noise: Tensor | None = None) -> Tensor:
        weight, bias = self.conv.scaled()
        scales = self.affine(style).float()
        y = self.conv.convolve(x * scales.to(x.dtype)[:, :, None, None], weight)
        if self.demodulate:
            # A product and a sum, because autocast would run a matmul in half precision.
            energy = (scales.square()[:, None] * weight.square().sum((2, 3))).sum(2)
            y = y * (self.conv.gain * (energy + 1e-8).rsqrt()).to(y.dtype)[:, :, None, None]
        if noise is not None:
            y = y + noise.to(y.dtype)
        return self.conv.finish(y + bias.to(y.dtype)[:, None, None])
