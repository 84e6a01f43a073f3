"""The second pass of quality "best": give a filled picture's fill the surface of its intact paint."""

from concurrent.futures import Executor

import cv2
import numpy as np

from secco.engine.canvas import Paint, View
from secco.synthesis.guided import synthesise

OVERRUN = 32
"""Synthesis runs this far past a window's own cells, and fades there into the smooth fill. The next window
takes that for its guide, so it carries on the same paint and no seam shows."""


def resurface(view: View, seed: int, pool: Executor) -> Paint:
    """Repaint damage that is already filled."""
    beyond = cv2.distanceTransform((~view.mine).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3) / OVERRUN
    hole = view.waiting & (beyond < 1) if view.window.tiles is None else view.mine  # a sheet's squares overlap
    painted, matches = synthesise(view.image, hole, ~view.damage, seed, pool, settled=~view.waiting)
    fade = (2 * beyond - 1).clip(0, 1)
    return Paint(hole, cv2.blendLinear(painted, view.image, 1 - fade, fade)[hole], matches)
