"""Pixel, perceptual and adversarial losses."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.vgg import CONV4_3, CONV5_3, POOLS, Vgg


def hole_means(error: Tensor, known: Tensor) -> Tensor:
    """Each picture's mean of `error` over its hole; 0 if it has none."""
    return (error * (1 - known)).mean((1, 2, 3)) / (1 - known).mean((1, 2, 3)).clamp(min=1e-8)


def l1(filled: Tensor, truth: Tensor, known: Tensor, *, hole_normalised: bool) -> Tensor:
    error = (filled - truth).abs()
    return (hole_means(error, known) if hole_normalised else error).mean()


def log_mse(filled: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """The floor, about 32 dB, keeps blank skies from drowning out the crops that teach something."""
    return (hole_means((filled - truth).square(), known) / 2.5e-3).log1p().mean()


def generator_adversarial(fake: Tensor) -> Tensor:
    return F.softplus(-fake).mean()


def critic_adversarial(real: Tensor, fake: Tensor) -> Tensor:
    return F.softplus(fake).mean() + F.softplus(-real).mean()


def r1_penalty(logits: Tensor, real: Tensor) -> Tensor:
    """Half the squared norm of the critic's gradient at real pictures."""
    (gradient,) = torch.autograd.grad(logits.sum(), real, create_graph=True)
    return gradient.square().sum((1, 2, 3)).mean() / 2


def feature_matching(fake: list[Tensor], real: list[Tensor]) -> Tensor:
    return torch.stack([F.l1_loss(a.float(), b.float()) for a, b in zip(fake, real, strict=True)]).mean()


class Perceptual(nn.Module):
    """L1 between VGG16's conv4_3 (weight 1/4) and conv5_3 (1/2) features."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        self.features = Vgg((CONV4_3, CONV5_3), weights)

    def forward(self, filled: Tensor, truth: Tensor) -> Tensor:
        pairs = zip((1 / 4, 1 / 2), self.features(filled), self.features(truth), strict=False)
        return torch.stack([weight * F.l1_loss(a.float(), b.float()) for weight, a, b in pairs]).sum()


class PerceptualAndStyle(nn.Module):
    """SyFormer's Eqs. 11 and 12: L1 between the features after VGG16's first three pools, and between their Grams."""

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        self.features = Vgg(POOLS, weights)

    def forward(self, generated: Tensor, truth: Tensor) -> dict[str, Tensor]:
        pairs = [(a.float(), b.float()) for a, b in zip(self.features(generated), self.features(truth), strict=True)]
        with torch.autocast(truth.device.type, enabled=False):
            return {
                "pooled_perceptual": torch.stack([F.l1_loss(a, b) for a, b in pairs]).sum(),
                "gram": torch.stack([F.l1_loss(gram(a), gram(b)) for a, b in pairs]).sum(),
            }


def gram(features: Tensor) -> Tensor:
    rows = features.flatten(2)
    return rows @ rows.transpose(1, 2) / rows[0].numel()
