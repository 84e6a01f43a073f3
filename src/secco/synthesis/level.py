"""A window at one scale of the synthesis pyramid."""

from dataclasses import dataclass

import cv2
from numpy.typing import NDArray


@dataclass(frozen=True)
class Level:
    guide: NDArray
    """RGB and grain. Outside the hole it is the picture."""
    hole: NDArray
    intact: NDArray
    """The shares of each pixel that are to be filled and that may be copied."""
    depth: NDArray
    """Distance from settled paint, in this level's pixels."""
    scale: int = 1
    """How many of the window's pixels make one of these, along a side."""

    @property
    def deepest(self) -> float:
        return float((self.depth * self.hole).max())

    def halved(self) -> Level:
        guide = cv2.pyrDown(self.guide)
        hole, intact, depth = (
            cv2.resize(each, guide.shape[1::-1], interpolation=cv2.INTER_AREA)
            for each in (self.hole, self.intact, self.depth)
        )
        return Level(guide, hole, intact, depth / 2, 2 * self.scale)
