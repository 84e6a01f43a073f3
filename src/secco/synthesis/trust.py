"""How far a synthesis is held to its guide, for features of each size.

A network draws only what it is sure of: it is exact at the edge of a hole and along a line that plainly
continues, and vague elsewhere. So the guide counts near intact paint, and wherever it has as much
contrast as the real paint that was matched to it.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.synthesis.level import Level

TRUST = 4.0, 10.0
"""A smooth guide's features of a given size, and a crisp one's, count up to this many times that size into the hole."""
SURE_DEPTH, SURE_SHARE = 10.0, 0.2
"""Trust halves at this depth, or at this share of a deep hole's. Further in, the guide is an average of several
possible colours, and holding to it would leave a tint."""
CONTRAST = 0.5
"""The trust in a guide that has as much contrast as the synthesis."""
INVENTED = 16.0
"""A crisp guide draws even where it is unsure. Its features count half at a depth of this many times their size."""
FALSE_GRAIN = 3.0
"""In the two finest octaves, a crisp guide with this many times the energy of real paint is drawing a grain that the
picture lacks, such as hatching on a blurred background. Trust falls as the excess grows."""
BOLD = 0.04
"""Such a grain is faint. Marks of a greater amplitude are lines and edges, which paint may merely fail to match.
Only lightness counts, since a sharp fill may also have a strong speckle of pure colour."""
GREYING = np.pad(np.tile(np.array([0.299, 0.587, 0.114], np.float32), (3, 1)), (0, 1))


class Band(NamedTuple):
    """One octave of the guide, and the maps that set the trust in it."""

    guide: NDArray
    hole: NDArray
    energy: NDArray
    credit: NDArray
    nearness: NDArray
    suspicion: NDArray | float


class Trust:
    def __init__(self, level: Level, crisp: float) -> None:
        reach = float(np.interp(crisp, (0, 1), TRUST))
        guide, hole, depth = level.guide, level.hole, level.depth
        sure = 1 / (1 + np.square(depth / max(SURE_DEPTH / level.scale, SURE_SHARE * level.deepest)))
        self.bands: list[Band] = []
        while min(depth.shape) > 1 and depth.max() > reach / 2:
            band, guide = _split(guide)
            energy, credit = _energy(band, hole), CONTRAST / (1 + crisp * np.square(depth / INVENTED))
            suspicion: NDArray | float = 0.0
            if level.scale << len(self.bands) <= 2:
                suspicion = crisp / FALSE_GRAIN / (1 + _energy(cv2.transform(band, GREYING), hole) / BOLD**2)
            self.bands.append(Band(band, hole, energy, credit, sure * (1 - np.minimum(depth / reach, 1)), suspicion))
            hole, sure, depth = cv2.pyrDown(hole), cv2.pyrDown(sure), depth[::2, ::2] / 2
        self.tone, self.sure = guide, sure

    def pulled(self, synthesis: NDArray, octave: int = 0) -> NDArray:
        """`synthesis`, with each band of its Laplacian pyramid drawn toward the guide's."""
        if octave == len(self.bands):
            return cv2.blendLinear(self.tone, synthesis, self.sure, 1 - self.sure)
        guide, hole, energy, credit, nearness, suspicion = self.bands[octave]
        band, coarse = _split(synthesis)
        ratio = energy / _energy(band, hole)
        trust = np.maximum(nearness, np.minimum(credit * ratio, 1)) / np.maximum(suspicion * ratio, 1)
        coarse = cv2.pyrUp(self.pulled(coarse, octave + 1), dstsize=band.shape[1::-1])
        return cv2.add(cv2.blendLinear(guide, band, trust, 1 - trust), coarse)


def _split(image: NDArray) -> tuple[NDArray, NDArray]:
    """The finest octave, and the rest at half the size."""
    coarse = cv2.pyrDown(image)
    return cv2.subtract(image, cv2.pyrUp(coarse, dstsize=image.shape[1::-1])), coarse


def _energy(band: NDArray, hole: NDArray) -> NDArray:
    squares = cv2.transform(cv2.multiply(band, band), np.array([[1, 1, 1, 0]], np.float32))
    return cv2.GaussianBlur(squares * hole, (9, 9), 2) + 1e-7
