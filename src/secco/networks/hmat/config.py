"""HMAT's sizes and switches, and the three presets."""

import math
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class HmatConfig:
    """The defaults are the published network. Tuples over levels run from fine to coarse."""

    tile: int = 256
    """The side that the network is laid out for. The refiner accepts no other."""

    widths: tuple[int, ...] = (64, 64, 128)
    """Channels after the first layer and after each stride-2 layer."""
    madf: tuple[bool, ...] = (True, True)
    """Which stride-2 layers are MADF. All false is Table 3's "w/o MADF"."""
    mask_channels: int = 16

    dim: int = 180
    heads: int = 6
    depths: tuple[int, ...] = (2, 3, 4, 3, 2)
    windows: tuple[int, ...] = (8, 16, 16, 16, 8)

    semantic_style: int = 360
    latent_style: int = 180
    mask_style: int = 64
    """These three widths are Table 1. A `mask_style` of 0 is Table 3's "w/o Mask-Guided Style"."""
    style: int = 540
    semantic_convs: int = 4
    latent: int = 512
    mapping_layers: int = 8

    decoder_widths: tuple[int, ...] = (180, 180)
    teacher_forcing: bool = True
    """False adds the skips instead: Table 3's "w/o Teacher-Forcing"."""
    refiner_widths: tuple[int, ...] = (128, 256, 512, 512, 512)
    """Empty for no refiner."""

    # The rest are departures from the paper, which the shipped model turns on.
    prefill: bool = False
    """Fill the hole by pyramid interpolation, and predict only the residual."""
    standardise: bool = False
    """Divide out the picture's mean colour and contrast before the network, and put them back after."""
    normalise: bool = False
    """Pre-norm residual transformer blocks."""
    hole_skips: bool = False
    """Let encoder features through inside the hole, and gate only wholly known cells."""
    subpixel: bool = False
    """Upsample in the decoder by a 1x1 conv and a pixel shuffle."""
    fold: int = 1
    """Stack squares of this many pixels a side as channels, so that no layer runs at full size."""
    axial: bool = False
    """Attend along whole rows and columns, after the first transformer stage and after the last."""
    dual: bool = False
    """Take a map of noise, which turns the mean fill into a sharp one. A recipe with `sharp` crops sets this."""
    stem_blocks: int = 0
    encoder_blocks: tuple[int, ...] = (0, 0)
    decoder_blocks: tuple[int, ...] = (0, 0)
    """Residual blocks after the first layer, after each stride-2 layer, and in each decoder level."""

    def __post_init__(self) -> None:
        for name in ("madf", "encoder_blocks", "decoder_widths", "decoder_blocks"):
            if len(getattr(self, name)) != len(self.widths) - 1:
                raise ValueError(f"{name} needs {len(self.widths) - 1} values, one per stride-2 layer")
        if len(self.depths) != len(self.windows) or len(self.depths) % 2 == 0:
            raise ValueError("depths and windows need the same, odd, number of values")
        if self.fold not in (1, 2, 4):
            raise ValueError("fold is 1, 2 or 4")
        if self.dim % self.heads:
            raise ValueError("dim must be a multiple of heads")
        if self.tile % self.multiple:
            raise ValueError(f"tile must be a multiple of {self.multiple}")

    @property
    def fixed_size(self) -> bool:
        return bool(self.refiner_widths)

    @property
    def strides(self) -> tuple[int, ...]:
        """Pixels per token in each transformer stage."""
        last = len(self.depths) - 1
        return tuple(self.fold * 2 ** (len(self.madf) + min(stage, last - stage)) for stage in range(last + 1))

    @property
    def multiple(self) -> int:
        """Input sides must be multiples of this."""
        return math.lcm(*(stride * window for stride, window in zip(self.strides, self.windows, strict=True)))


PAPER = HmatConfig()

COMPACT = HmatConfig(
    widths=(32, 64, 96),
    madf=(True, True),
    mask_channels=3,
    dim=96,
    heads=3,
    depths=(1, 2, 2, 2, 1),
    windows=(8, 8, 4, 8, 8),
    semantic_style=64,
    latent_style=32,
    mask_style=16,
    style=64,
    semantic_convs=1,
    latent=32,
    mapping_layers=2,
    decoder_widths=(32, 64),
    refiner_widths=(),
    prefill=True,
    standardise=True,
    normalise=True,
    hole_skips=True,
    subpixel=True,
    fold=2,
    axial=True,
    stem_blocks=1,
    encoder_blocks=(1, 0),
    decoder_blocks=(1, 1),
)

TINY = replace(
    COMPACT,
    tile=64,
    widths=(8, 16, 16),
    dim=16,
    heads=2,
    depths=(2, 1, 1),
    windows=(4, 4, 4),
    semantic_style=8,
    latent_style=8,
    mask_style=8,
    style=16,
    latent=8,
    decoder_widths=(8, 16),
    fold=1,
    axial=False,
    stem_blocks=0,
    encoder_blocks=(0, 0),
    decoder_blocks=(0, 0),
)

PRESETS = {"paper": PAPER, "compact": COMPACT, "tiny": TINY}
