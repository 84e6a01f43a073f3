"""Coarse-to-fine patch synthesis (Wexler et al. 2007), held to a guide as far as the guide can be trusted.

A network's fill is exact at the edge of a hole and ever vaguer inward. So after each vote the synthesis
is pulled to the guide, in fine detail near intact paint and only in broad tone far from it.
"""

from concurrent.futures import Executor
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.synthesis.field import Field
from secco.synthesis.patchmatch import PATCH, Flags, Floats

GRAIN_WEIGHT = 4.0
"""How much busyness counts beside colour. Without it, a vague guide attracts only blank patches."""
TRUST = 4.0
"""The guide's features of a given size count up to this many times that size into the hole."""
FADE = 16
"""Beyond this depth the guide drifts toward an average colour, so trust falls faster."""
ROUNDS = 3
REACH = 32
SHARPNESS, FINAL_SHARPNESS = 4.0, 8.0


@dataclass(frozen=True)
class Level:
    guide: NDArray
    """RGB and grain."""
    hole: NDArray
    intact: NDArray
    """The shares of each pixel that are to be filled and that may be copied."""
    depth: NDArray
    """Distance from intact paint, in this level's pixels."""

    def halved(self) -> "Level":
        guide = cv2.pyrDown(self.guide)
        hole, intact, depth = (
            cv2.resize(each, guide.shape[1::-1], interpolation=cv2.INTER_AREA)
            for each in (self.hole, self.intact, self.depth)
        )
        return Level(guide, hole, intact, depth / 2)


def synthesise(guide: Floats, hole: Flags, intact: Flags, seed: int, pool: Executor) -> Floats:
    """Repaint `hole` in the (H, W, 3) `guide` with patches of its `intact` pixels.

    Pixels that are neither stay as they are and are never copied. The threads of `pool` do not change the result.
    """
    if min(hole.shape) < PATCH or not intact.any():
        return guide
    depth = cv2.distanceTransform((~intact).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    features = np.dstack([guide, GRAIN_WEIGHT * _grain(guide, intact)])
    levels = [Level(features, hole.astype(np.float32), intact.astype(np.float32), depth)]
    while (levels[-1].depth * levels[-1].hole).max() > PATCH and min(levels[-1].hole.shape) >= 6 * PATCH:
        levels.append(levels[-1].halved())

    rng, field = np.random.default_rng(seed), None
    for level in reversed(levels):
        field = Field(level.guide, level.hole > 0, level.intact >= 0.99 * level.intact.max(), field)
        target, trust = level.guide.copy(), _trust(level.depth)
        if level is levels[-1]:
            for _ in range(ROUNDS):
                field.search(target, max(level.hole.shape), rng, pool)
        for remaining in reversed(range(1 + ROUNDS)):
            field.vote(target, SHARPNESS if remaining or level is not levels[0] else FINAL_SHARPNESS, pool)
            cv2.add(target, _trusted(level.guide - target, trust), target, field.hole.view(np.uint8))
            if remaining:
                field.search(target, REACH, rng, pool)
    return target[..., :3]


def _trust(depth: NDArray) -> list[tuple[NDArray, NDArray]]:
    """How far the guide counts at each pixel, and its complement, for features of each size from fine to coarse."""
    weights, depth = [], depth * (1 + depth / FADE)
    while min(depth.shape) > 1 and depth.max() > TRUST / 2:
        doubt = np.minimum(depth / TRUST, 1)
        weights.append((1 - doubt, doubt))
        depth = depth[::2, ::2] / 2
    return weights


def _trusted(gap: NDArray, trust: list[tuple[NDArray, NDArray]]) -> NDArray:
    """`gap`, blurred the more the less it is trusted."""
    if not trust:
        return gap
    blurred = cv2.pyrUp(_trusted(cv2.pyrDown(gap), trust[1:]), dstsize=gap.shape[1::-1])
    return cv2.blendLinear(gap, blurred, *trust[0])


def _grain(image: Floats, intact: Flags) -> NDArray:
    """The local mean gradient of intact paint (Newson et al. 2014), spread smoothly over the rest."""
    grey, weight = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), intact.astype(np.float32)
    slope = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0, ksize=1), cv2.Sobel(grey, -1, 0, 1, ksize=1)) / 2
    return _spread(cv2.blur(slope * weight, (5, 5)), cv2.blur(weight, (5, 5)))


def _spread(total: NDArray, weight: NDArray) -> NDArray:
    if min(weight.shape) == 1:
        return np.full_like(total, total.sum() / weight.sum())
    coarse = _spread(cv2.pyrDown(total), cv2.pyrDown(weight))
    return total + (1 - weight) * cv2.pyrUp(coarse, dstsize=weight.shape[::-1])
