"""How a network is trained, and the named recipes."""

from dataclasses import dataclass, replace
from typing import Literal

from secco.damage.simulate import KINDS


@dataclass(frozen=True)
class TrainingConfig:
    """The defaults are HMAT's published recipe (section 4.2)."""

    crops: tuple[int, ...] = (256,)
    """Crop sides, taken in turn, one per step."""
    batch: int = 4
    """Crops per step and process at the first side. Other sides get as many pixels."""
    zoom: float = 0.0
    """Pictures shrink by a random factor between this and 1, never below the crop. 0 resizes them to the crop."""
    turn: bool = False
    """Mirror and rotate at random."""
    recolour: float = 0.0
    """The share of crops whose colours are shuffled and stretched."""
    damage: tuple[str, ...] = ("brush",)
    """Kinds of damage, drawn evenly: repeat one to favour it. "real" is left out when there are no masks."""
    coverage: tuple[float, float] = (0.2, 0.5)
    fine_coverage: tuple[float, float] = (0.02, 0.25)
    """The second range is for cracks, flaking and real masks."""
    magnify: float = 1.0
    """Half of the other kinds are enlarged, by up to this factor, on crops that can hold such deep holes."""

    optimiser: Literal["adam", "muon"] = "adam"
    rate: float = 2e-3
    muon_rate: float = 0.03
    weight_decay: float = 0.0
    """Of the weights under Muon."""
    critic_rate: float = 2e-3
    betas: tuple[float, float] = (0.0, 0.99)
    critic_betas: tuple[float, float] = (0.0, 0.99)
    warmup: float = 0.0
    anneal: float = 0.2
    """The shares of the budget over which the rates rise from zero and fall back to it."""
    average_images: int = 10_000
    """Half-life of the weight average."""

    l1: float = 1.0
    hole_normalised: bool = False
    """Average L1 over the hole, not the picture."""
    log_mse: float = 0.0
    """The mean log of each crop's squared error in the hole, which is PSNR up to sign and scale."""
    taught: float = 0.85
    """The share of a teacher's fill in what those two aim at, if the run has a teacher. The rest is the truth."""
    perceptual: float = 1.0
    adversarial: float = 1.0
    feature_matching: float = 0.0
    r1: float = 10.0
    r1_every: int = 16
    critic: Literal["residual", "patch"] = "residual"
    critic_width: int = 128
    """Channels of the critic's first level."""

    known_l1: float = 0.0
    """L1 over the known pixels, before they are put back."""
    pooled_perceptual: float = 0.0
    gram: float = 0.0
    """SyFormer's perceptual and style losses."""
    structure: float = 0.0
    structure_stride: int = 1
    """L1 between SyFormer's structure map and its target, which is made at this fraction of the size."""

    sharp: float = 0.0
    """The share of crops that a dual network fills in its sharp mode. They take the losses below alone."""
    sharp_error: float = 0.4
    """The pixel losses, at this share of their weights above."""
    contrast: float = 0.4
    likeness: float = 0.0
    realism: float = 0.0
    """The distance between VGG features, and the verdict of a critic on them."""
    realism_width: int = 48
    windows: int = 7
    window: int = 96
    """How many squares of the sharp crops those two see, per step and process, and of what side."""

    def __post_init__(self) -> None:
        counts = self.batch, self.windows, self.realism_width, self.r1_every, self.average_images
        if not self.crops or min(*self.crops, *counts) < 1:
            raise ValueError("crops, batch, windows, realism_width, r1_every and average_images must be positive")
        if self.window < 16:
            raise ValueError("window is at least 16")
        if not set(self.damage) - {"real"} <= set(KINDS) or not self.damage:
            raise ValueError(f"damage must list some of {', '.join(KINDS)}")
        if not all(0 < low <= high <= 0.95 for low, high in (self.coverage, self.fine_coverage)):
            raise ValueError("a coverage is a range within (0, 0.95]")
        if not (0 <= self.zoom <= 1 and 0 <= self.taught <= 1 and 0 <= self.warmup < 1 and 0 < self.anneal <= 1):
            raise ValueError("zoom, taught, warmup and anneal are shares, and anneal is above 0")
        if not 1 <= self.magnify <= 8:
            raise ValueError("magnify is from 1 to 8")
        if not (self.l1 or self.log_mse or self.perceptual or self.adversarial):
            raise ValueError("at least one loss needs a weight")
        if self.structure_stride not in (1, 2, 4):
            raise ValueError("structure_stride is 1, 2 or 4")
        if not 0 <= self.sharp < 1:
            raise ValueError("sharp is a share below 1")
        if (self.likeness or self.realism) and not self.sharp:
            raise ValueError("likeness and realism judge the sharp mode, so sharp must be above 0")
        if self.feature_matching and not self.adversarial:
            raise ValueError("feature_matching needs a critic, so adversarial must be above 0")

    def rate_factor(self, progress: float) -> float:
        """A linear rise, a plateau, and a linear fall that reaches zero with the budget."""
        rise = 0.01 + progress / self.warmup if self.warmup else 1.0
        return min(1.0, rise, (1 - progress) / self.anneal)


PAPER = TrainingConfig()

REVISED = replace(
    PAPER, batch=16, rate=1e-3, critic_rate=1e-4, l1=10, hole_normalised=True, perceptual=10, feature_matching=10, r1=2
)

COMPACT = TrainingConfig(
    crops=(128, 256),
    batch=16,
    zoom=0.4,
    turn=True,
    recolour=0.5,
    damage=("brush",) * 7 + ("boxes", "blobs", "cracks", "flaking", "real", "real", "real"),
    coverage=(0.1, 0.55),
    magnify=2,
    optimiser="muon",
    rate=0.005,
    weight_decay=0.015,
    betas=(0.9, 0.99),
    warmup=0.01,
    anneal=0.7,
    average_images=2000,
    l1=2,
    hole_normalised=True,
    log_mse=0.2,
    perceptual=0,
    adversarial=0,
)

SHARP = replace(COMPACT, batch=12, rate=0.003, muon_rate=0.015, critic_rate=0.01, sharp=0.6, likeness=2, realism=0.4)
"""Gives a trained network its sharp mode, and carries on training the mean one."""

GPU = replace(
    SHARP,
    crops=(256, 512, 256, 384),
    batch=40,
    damage=("brush",) * 7 + ("boxes", "boxes", "blobs", "blobs", "cracks", "flaking", "real", "real", "real"),
    coverage=(0.1, 0.62),
    rate=0.004,
    muon_rate=0.02,
    critic_rate=0.005,
    average_images=8000,
    realism_width=96,
    windows=22,
    window=224,
)
"""Both modes, on the sizes and depths of hole that the engine presents."""

TINY = replace(COMPACT, crops=(64,), batch=4, average_images=20, critic_width=8)

ADAPT = replace(
    COMPACT,
    batch=8,
    recolour=0,
    damage=("brush",) * 7 + ("boxes", "blobs", "cracks", "flaking", "flaking"),
    coverage=(0.1, 0.45),
    magnify=1,
    rate=0.002,
    muon_rate=0.02,
    weight_decay=0,
    warmup=0.03,
    anneal=0.9,
    sharp=0.25,
)
"""What `secco adapt` uses. A sharp mode fades within minutes unless some crops hold it to the truth's contrast."""

SYFORMER_PAPER = TrainingConfig(
    crops=(512,),
    batch=8,
    coverage=(0.3, 0.6),
    rate=3e-3,  # the paper's 2e-4 on plain weights, for an equalised layer with a fan-in of about 500
    critic_rate=2e-4,
    betas=(0.5, 0.999),
    critic_betas=(0.5, 0.999),
    l1=40,
    hole_normalised=True,
    known_l1=40,
    perceptual=0,
    pooled_perceptual=0.05,
    gram=120,
    adversarial=0.1,
    critic="patch",
    critic_width=64,
    r1=0,
    structure=4,
)
"""Eq. 15."""


def _for_syformer(config: TrainingConfig) -> TrainingConfig:
    """Larger holes, and the structure target."""
    damage = ("brush",) * 7 + ("boxes",) * 3 + ("blobs",) * 3 + ("flaking", "real", "cracks")
    return replace(
        config, damage=damage, coverage=(0.2, 0.7), fine_coverage=(0.03, 0.4), structure=1, structure_stride=2
    )


DETECTOR = replace(
    COMPACT, crops=(128, 128, 128, 192), batch=12, zoom=0.3, recolour=0.2, rate=0.006, average_images=8000
)
"""A detector has one loss and its own damage, so it heeds only the settings for crops and optimisers."""

_SHARED = {"compact": COMPACT, "sharp": SHARP, "gpu": GPU, "tiny": TINY}

RECIPES = {
    "hmat": {"paper": PAPER, "revised": REVISED} | _SHARED,
    "syformer": {"paper": SYFORMER_PAPER} | {name: _for_syformer(config) for name, config in _SHARED.items()},
    "detector": {"compact": DETECTOR, "tiny": TINY},
}
