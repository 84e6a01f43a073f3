"""The parts of a pre-norm transformer block. Tokens have their channels last."""

import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Linear

FORBIDDEN = -1e4  # minus infinity for a logit: finite, yet its exponential is exactly zero


def normalised(tokens: Tensor) -> Tensor:
    """Layer norm without affine terms, whose gradients are inexact in bfloat16 on a CPU."""
    return F.layer_norm(tokens, tokens.shape[-1:]).to(tokens.dtype)


def residual_mlp(dim: int) -> nn.Sequential:
    return nn.Sequential(Linear(dim, 2 * dim), Linear(2 * dim, dim, activate=False, gain=0.5))
