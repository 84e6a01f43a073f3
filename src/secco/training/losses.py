"""Pixel, perceptual and adversarial losses."""

from pathlib import Path

import timm
import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from secco.errors import SeccoError

VGG = "vgg16.tv_in1k"
CONV4_3, CONV5_3 = 21, 28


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
    """L1 between VGG16's conv4_3 (weight 1/4) and conv5_3 (1/2) features.

    `weights` is a safetensors file with timm's key names; one that ends at conv4_3 gives that term
    alone. Without it, the weights come from the Hugging Face hub.
    """

    def __init__(self, weights: Path | None = None) -> None:
        super().__init__()
        if weights is None:
            self.layers = timm.create_model(VGG, pretrained=True).get_submodule("features")[: CONV5_3 + 1]  # type: ignore[index]
        else:
            self.layers = _read_vgg(weights)
        for layer in self.layers:
            if isinstance(layer, nn.ReLU):
                layer.inplace = False  # the taps come before the activation
        self.requires_grad_(False).eval()

    def features(self, image: Tensor) -> list[Tensor]:
        mean, deviation = image.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
        x, taps = ((image + 1) / 2 - mean) / deviation, []
        for index, layer in enumerate(self.layers):
            x = layer(x)
            if index in (CONV4_3, CONV5_3):
                taps.append(x.float())
        return taps

    def forward(self, filled: Tensor, truth: Tensor) -> Tensor:
        pairs = zip((1 / 4, 1 / 2), self.features(filled), self.features(truth), strict=False)
        return torch.stack([weight * F.l1_loss(a, b) for weight, a, b in pairs]).sum()


def _read_vgg(path: Path) -> nn.Sequential:
    with torch.device("meta"):
        features = timm.create_model(VGG).get_submodule("features")
    try:
        stored = load_file(path)
        layers = nn.Sequential(
            *list(features.children())[: 1 + (CONV5_3 if f"features.{CONV5_3}.bias" in stored else CONV4_3)]
        )
        layers.load_state_dict({key: stored[f"features.{key}"].float() for key in layers.state_dict()}, assign=True)
    except (OSError, KeyError, RuntimeError, SafetensorError):
        raise SeccoError(f"{path}: not VGG16 weights. Use model.safetensors from huggingface.co/timm/{VGG}.") from None
    return layers
