"""The losses of a dual network's sharp mode, which can be made cheap enough for a CPU.

VGG costs several times what the generator does, so it sees only a few windows, drawn where the holes are.
The critic reads the same features (Sauer et al. 2021), so it is small and learns within minutes.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.layers.equalised import Conv
from secco.networks.vgg import BLOCK_ENDS, Vgg
from secco.training.config import TrainingConfig

WINDOW_STEP = 3  # odd, so that the generator's grid never lines up with VGG's
CONV5_FIELD = 196  # a smaller window shows conv5_3 mostly padding, and leaves it out
CONTRAST_CELL = 32


class FeatureCritic(nn.Module):
    def __init__(self, taps: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                Conv(BLOCK_ENDS[tap], width, stride, stride=stride, gain=BLOCK_ENDS[tap] ** 0.5),
                Conv(width, width),
                Conv(width, 1, 1, activate=False),
            )
            for tap, stride in zip(taps, (2, 2, 1, 1, 1), strict=False)
        )

    def forward(self, features: list[Tensor], known: Tensor, *, real: bool) -> Tensor:
        """The cost, over the hole, of calling `features` real or of calling them made up."""
        costs = []
        for head, x in zip(self.heads, features, strict=True):
            logits = head(x).float()
            hole = F.adaptive_avg_pool2d(1 - known, logits.shape[2:])
            costs.append((F.softplus(-logits if real else logits) * hole).sum() / hole.sum().clamp(min=1))
        return torch.stack(costs).mean()


class Judge(nn.Module):
    def __init__(self, config: TrainingConfig, weights: Path | None) -> None:
        super().__init__()
        self.config = config
        self.vgg = Vgg(tuple(BLOCK_ENDS)[: 4 + (config.window >= CONV5_FIELD)], weights)
        self.critic = FeatureCritic(self.vgg.taps, config.realism_width) if config.realism else None

    def forward(self, filled: Tensor, truth: Tensor, known: Tensor) -> dict[str, Tensor]:
        """`likeness` and `realism` have gradients for the generator alone, and `feature_critic` for the critic."""
        known, filled, truth = windows(self.config.windows, self.config.window, known, filled, truth)
        fake, real = self.features(filled), self.features(truth)
        gaps = [(a - b).square().sum().float() / a[:, 0].numel() for a, b in zip(fake, real, strict=True)]
        terms = {"likeness": torch.stack(gaps).mean() / (1 - known).mean().clamp(min=0.01)}
        if self.critic is not None:
            terms["realism"] = self.critic.requires_grad_(False)(fake, known, real=True)
            self.critic.requires_grad_(True)
            fake = [x.detach() for x in fake]
            terms["feature_critic"] = self.critic(fake, known, real=False) + self.critic(real, known, real=True)
        return terms

    def features(self, image: Tensor) -> list[Tensor]:
        """Unit vectors, so that faint paint counts as much as bold."""
        first, *rest = self.vgg(image)
        # A ninth of the largest map says as much as all of it.
        maps = (each.relu().permute(0, 2, 3, 1) for each in (first[:, :, ::3, ::3], *rest))
        return [(x * (x.norm(dim=3, keepdim=True) + 1e-3).reciprocal().to(x.dtype)).permute(0, 3, 1, 2) for x in maps]


def windows(count: int, side: int, known: Tensor, *pictures: Tensor) -> list[Tensor]:
    """The same `count` squares of `known` and of each picture. A square's chance is its share of hole."""
    (_, _, height, width), device = known.shape, known.device
    side = min(side, height)
    shares = F.avg_pool2d(F.avg_pool2d(1 - known, (1, side), (1, WINDOW_STEP)), (side, 1), (WINDOW_STEP, 1))[:, 0]
    # One draw from each equal part of the total, so that the squares spread over the crops.
    total = (shares.flatten().double() + 1e-6).cumsum(0)
    parts = (torch.arange(count, device=device).double() + torch.rand((), device=device)) / count
    drawn = torch.searchsorted(total, parts * total[-1])
    _, tops, lefts = shares.shape
    corners = (
        drawn // (tops * lefts) * height + drawn // lefts % tops * WINDOW_STEP
    ) * width + drawn % lefts * WINDOW_STEP
    span = torch.arange(side, device=device)
    pixels = (corners[:, None, None] + span[:, None] * width + span).flatten()
    flat = (each.transpose(0, 1).flatten(1).index_select(1, pixels) for each in (known, *pictures))
    return [each.view(-1, count, side, side).transpose(0, 1) for each in flat]


def contrast(filled: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """How far the hole's local mean gradient is from the truth's, as a log ratio. Blur cannot lower it."""
    hole = 1 - known
    share = F.avg_pool2d(hole, CONTRAST_CELL)
    mine, true = (F.avg_pool2d(_slopes(each) * hole, CONTRAST_CELL) / (share + 1e-3) + 0.01 for each in (filled, truth))
    return ((mine / true).log().abs() * share).mean() / share.mean().clamp(min=1e-6)


def _slopes(image: Tensor) -> Tensor:
    """Gradients over one pixel and over two. The second is blind to a chequerboard, which would satisfy the first."""
    grey, slopes = image.mean(1, keepdim=True), []
    for gap in (1, 2):
        corner = grey[:, :, :-gap, :-gap]
        squares = (grey[:, :, gap:, :-gap] - corner).square() + (grey[:, :, :-gap, gap:] - corner).square()
        slopes.append(F.pad((squares + 1e-5).sqrt(), (0, gap, 0, gap)))
    return torch.cat(slopes, dim=1)
