"""What every generator gives back."""

from typing import NamedTuple

from torch import Tensor


class Output(NamedTuple):
    """Pictures of the input's shape, (B, 3, H, W)."""

    stages: list[Tensor]
    """Each stage's fill, set into the known pixels. The last is the result."""
    generated: Tensor
    """The last stage's own picture, before that."""
    structure: Tensor | None = None


def composite(image: Tensor, generated: Tensor, known: Tensor) -> Tensor:
    """HMAT's Eq. 1."""
    return image * known + generated * (1 - known)
