"""Two operations whose obvious form is five to ten times slower in bfloat16 on a CPU."""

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
