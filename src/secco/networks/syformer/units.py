"""The plain layer that SyFormer's modules share."""

from torch import nn

from secco.networks.layers.equalised import Conv


def unit(inputs: int, outputs: int, kernel: int = 3, *, batch_norm: bool) -> nn.Module:
    """Conv, batch norm and ReLU; or, without the norm, conv and leaky ReLU."""
    if not batch_norm:
        return Conv(inputs, outputs, kernel)
    return nn.Sequential(Conv(inputs, outputs, kernel, activate=False), nn.BatchNorm2d(outputs), nn.ReLU())
