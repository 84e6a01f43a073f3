"""SyFormer's sizes and switches, and the three presets."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar


@dataclass(frozen=True)
class SyFormerConfig:
    """The defaults are the published network. Tuples over levels run from fine to coarse."""

    latent: ClassVar[int] = 0
    fixed_size: ClassVar[bool] = False

    tile: int = 512
    """The side that the network is laid out for."""

    sketch_widths: tuple[int, ...] = (32, 64, 128, 256, 256)
    """The structure-aware generator's levels. The last is at stride 16, so fewer than five start below full size."""
    sketch_blocks: int = 2
    """Residual blocks at stride 16, before contextual attention and again after it."""
    match_width: int = 128
    """Channels of the features that contextual attention matches, and of those that it pastes."""

    widths: tuple[int, ...] = (16, 32, 64, 128, 256)
    structure_widths: tuple[int, ...] = (16, 32, 64, 128, 256)
    """The image tower and the structure tower, at strides 2 to 32."""
    kernels: tuple[int, ...] = (7, 5, 5, 3, 3)
    deform: tuple[bool, ...] = (True,) * 5

    context_kernel: int = 5
    """Of the partial conv and the conv that make I2."""
    cells: tuple[int, ...] = (1, 2, 3, 6)
    """The grids of multi-level pooling."""
    region: int = 64
    """The side of a routing region in pixels, which makes 8×8 of them at 512²."""
    routes: tuple[int, ...] = (16, 4, 1)
    """How many regions each one draws on, at strides 8, 16 and 32."""
    decoder_widths: tuple[int, ...] = (32, 64)
    """At strides 8 and 16."""

    scp: bool = True
    drf: bool = True
    fda: bool = True
    """False is Table 2's and Table 3's "w/o" that module."""

    # The rest are departures from the paper, which `compact` takes.
    prefill: bool = False
    """Start each stage from a guess, pyramid interpolation and then the structure map, and predict the residual."""
    standardise: bool = False
    """Divide out the picture's mean colour and contrast before the network, and put them back after."""
    batch_norm: bool = True
    """False leaves out batch and region norm, and scales the attention logits instead."""
    source_share: float = 1.0
    """How much of a patch must be known for contextual attention to copy it."""
    axial: bool = False
    """Attend along whole rows and columns, in the structure-aware generator and before the skips."""
    encoder_blocks: tuple[int, ...] = (0,) * 5
    """Residual blocks after each level of the image tower."""
    skip_blocks: tuple[int, ...] = ()
    """Decode through skips from the image tower, with this many residual blocks at strides 2, 4 and 8."""
    dual: bool = False
    """Take a map of noise, which turns the mean fill into a sharp one. A recipe with `sharp` crops sets this."""

    def __post_init__(self) -> None:
        lengths: dict[str, tuple[int, ...]] = dict.fromkeys(
            ("widths", "structure_widths", "kernels", "deform", "encoder_blocks"), (5,)
        )
        lengths |= {"routes": (3,), "decoder_widths": (2,), "skip_blocks": (3, 0), "sketch_widths": (5, 4, 3)}
        for name, allowed in lengths.items():
            if len(getattr(self, name)) not in allowed:
                raise ValueError(f"{name} needs {' or '.join(map(str, allowed))} values")
        if not all(kernel % 2 for kernel in (*self.kernels, self.context_kernel)):
            raise ValueError("kernels are odd")
        if not self.cells or min(*self.cells, *self.routes, self.region) < 1 or self.region % 32:
            raise ValueError("cells and routes are positive, and region is a multiple of 32")
        if self.tile % self.multiple:
            raise ValueError(f"tile must be a multiple of {self.multiple}")

    @property
    def multiple(self) -> int:
        """Input sides must be multiples of this, so that there are regions enough to choose from."""
        return self.region * math.ceil(math.sqrt(max(self.routes)))


PAPER = SyFormerConfig()

COMPACT = SyFormerConfig(
    tile=256,
    sketch_widths=(16, 32, 64, 96),
    match_width=32,
    widths=(32, 64, 96, 128, 128),
    structure_widths=(8, 16, 32, 48, 48),
    kernels=(5, 3, 3, 3, 3),
    deform=(False, False, False, False, True),
    context_kernel=3,
    routes=(4, 4, 4),
    decoder_widths=(48, 64),
    prefill=True,
    standardise=True,
    batch_norm=False,
    source_share=0.6,
    axial=True,
    encoder_blocks=(1, 1, 1, 1, 0),
    skip_blocks=(1, 2, 4),
)

TINY = replace(
    COMPACT,
    tile=64,
    sketch_widths=(8, 8, 12),
    sketch_blocks=1,
    match_width=8,
    widths=(8, 8, 16, 16, 16),
    structure_widths=(8,) * 5,
    cells=(1, 2),
    region=32,
    routes=(4, 2, 1),
    decoder_widths=(8, 16),
    axial=False,
    encoder_blocks=(0,) * 5,
    skip_blocks=(1, 0, 0),
)

PRESETS = {"paper": PAPER, "compact": COMPACT, "tiny": TINY}
