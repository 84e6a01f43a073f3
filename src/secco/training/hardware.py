"""What the machine that trains can do."""

from functools import cache

import torch


@cache
def has_bfloat16(device: str) -> bool:
    """Whether "cuda" or "cpu" has the instructions themselves. Emulated, it is many times slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
