"""Coarse-to-fine patch synthesis (Wexler et al. 2007), held to a guide as far as the guide can be trusted."""

from concurrent.futures import Executor
from typing import NamedTuple

import cv2
import numpy as np

from secco.synthesis import grain
from secco.synthesis.field import Field
from secco.synthesis.level import Level
from secco.synthesis.patchmatch import PATCH, Flags, Floats, Integers
from secco.synthesis.trust import Trust

GRAIN_WEIGHT = 4.0
"""How much busyness counts beside colour. Without it, a vague guide attracts only blank patches."""
DEEPEST = 12
"""The coarsest level is the first whose hole is no deeper than this."""
ROUNDS, FINAL_ROUNDS = 4, 2
REACH = 32
SHARPNESS, FINAL_SHARPNESS = 4.0, 8.0


class Synthesis(NamedTuple):
    image: Floats
    flow: Integers
    """(H, W, 2): the rows and columns from each pixel of the hole to its source."""


def synthesise(guide: Floats, hole: Flags, intact: Flags, seed: int, pool: Executor, *, settled: Flags) -> Synthesis:
    """Repaint `hole` in the (H, W, 3) `guide` with patches of its `intact` pixels.

    Pixels that are neither stay as they are and are never copied. The fill is made to meet the `settled`
    ones: those that are intact, and any that are already repainted. The threads of `pool` do not change the result.
    """
    if min(hole.shape) < PATCH or not intact.any():
        return Synthesis(guide.copy(), np.zeros((*hole.shape, 2), np.int32))
    depth = cv2.distanceTransform((~settled).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    busyness = grain.measure(guide, settled)
    features, crisp = np.dstack([guide, GRAIN_WEIGHT * busyness]), grain.crispness(guide, busyness, hole, depth)
    levels = [Level(features, hole.astype(np.float32), intact.astype(np.float32), depth)]
    while levels[-1].deepest > DEEPEST and min(levels[-1].hole.shape) >= 6 * PATCH:
        levels.append(levels[-1].halved())

    rng, field = np.random.default_rng(seed), None
    for level in reversed(levels):
        field, target, trust = Field(level, field), level.guide.copy(), Trust(level, crisp)
        rounds = ROUNDS if level.scale > 1 else FINAL_ROUNDS
        if level is levels[-1]:
            for _ in range(ROUNDS):
                field.search(target, max(level.hole.shape), rng, pool)
            # Lines grow in from the rim a little each round, and here rounds are cheap.
            rounds = max(rounds, 2 * min(level.scale, DEEPEST))
        for remaining in reversed(range(1 + rounds)):
            field.vote(target, SHARPNESS if remaining or level.scale > 1 else FINAL_SHARPNESS, pool)
            cv2.copyTo(trust.pulled(target), field.hole.view(np.uint8), target)
            if remaining:
                field.search(target, REACH, rng, pool)
    painted = cv2.cvtColor(target, cv2.COLOR_RGBA2RGB)
    assert field is not None
    return Synthesis(grain.revive(painted, level.hole, depth, target[..., 3] / GRAIN_WEIGHT, crisp), field.flow())
