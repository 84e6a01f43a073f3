"""Operations whose obvious form is several times slower on a CPU, in bfloat16 or in ONNX Runtime."""

import torch
import torch.nn.functional as F
from torch import Tensor


def weighted(x: Tensor, weights: Tensor) -> Tensor:
    """(B, C, H, W) times a (B, 1, H, W) map."""
    weights = weights.to(x.dtype)
    if x.is_cpu and x.dtype == torch.bfloat16:
        weights = weights.expand_as(x).contiguous(memory_format=torch.channels_last)
    return x * weights


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    """Scaled dot-product attention over (B, heads, tokens, C)."""
    if not query.is_cpu:
        return F.scaled_dot_product_attention(query, key, value, None if bias is None else bias.to(query.dtype))
    scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
    return (scores if bias is None else scores + bias.to(scores.dtype)).softmax(-1) @ value


def shuffled(x: Tensor, factor: int) -> Tensor:
    """A pixel shuffle. A graph moves one axis at a time, since ONNX Runtime has fast code for that alone."""
    if not torch.compiler.is_exporting():
        return F.pixel_shuffle(x, factor)
    batch, channels, height, width = x.shape
    rows = x.reshape(-1, factor, height * width).transpose(1, 2).reshape(-1, factor, height, factor * width)
    return rows.transpose(1, 2).reshape(batch, channels // factor**2, factor * height, factor * width)


def unshuffled(x: Tensor, factor: int) -> Tensor:
    """The inverse of `shuffled`."""
    if not torch.compiler.is_exporting():
        return F.pixel_unshuffle(x, factor)
    batch, channels, height, width = x.shape
    height, width = height // factor, width // factor
    rows = x.reshape(-1, height, factor, factor * width).transpose(1, 2).reshape(-1, height * width, factor)
    return rows.transpose(1, 2).reshape(batch, channels * factor**2, height, width)
