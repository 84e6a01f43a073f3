"""Proposing where a picture is cracked, scratched or flaked."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from secco.bundle import DETECTOR, Bundle
from secco.colours import Colours
from secco.engine.arrays import checked
from secco.errors import SeccoError
from secco.progress import Watch, unwatched, watched
from secco.raster import Box, Grid, blank, squares, widened
from secco.runtime import cores, session_of

TILE, MARGIN = 768, 64
STEPS = 16
"""Log odds are kept as bytes, in steps of one part in this many."""
MIDDLE, SPAN = -0.5, 3
"""The log odds at sensitivity 0.5, and how far 0 and 1 lie from there."""


def detect(image: ArrayLike, *, sensitivity: float = 0.5, model: str | Path = DETECTOR) -> NDArray[np.bool_]:
    """Propose the `damage` of `image`, an array as `restore` takes it. Look at it before you restore.

    `sensitivity` is from 0, which marks only the plainest damage, to 1, which also marks some sound paint.
    `model` may be the path of a bundle from `secco train --model detector`.
    """
    image = np.asarray(image)
    pixels = checked(image, np.zeros(image.shape[:2], bool))
    surveyed = survey(Bundle.open(model, detector=True), pixels, Colours.of(pixels.shape[2]), None)
    return proposal(surveyed, sensitivity)(np.s_[:, :])


def survey(detector: Bundle, pixels: Grid, colours: Colours, scratch: Path | None, watch: Watch = unwatched) -> Grid:
    """The log odds of damage. This is the slow part, after which `proposal` answers at once for any sensitivity."""
    result, session = blank(pixels.shape[:2], np.int8, scratch), session_of(detector, cores(), "cpu")
    for box in watched(squares(result.shape, TILE), "detecting", watch):
        outer, inner = widened(box, MARGIN, result.shape)
        rgb = colours.to_rgb(pixels[outer])
        padding = [(0, -side % detector.card.multiple) for side in rgb.shape[:2]]
        image = np.pad(rgb.transpose(2, 0, 1), [(0, 0), *padding], "symmetric")[None] * 2 - 1
        (found,) = session.run(None, {"image": image})
        result[box] = np.rint(found[0, 0][inner] * STEPS).clip(-128, 127).astype(np.int8)
    return result


def proposal(surveyed: Grid, sensitivity: float) -> Callable[[Box], NDArray[np.bool_]]:
    if not 0 <= sensitivity <= 1:
        raise SeccoError(f"sensitivity is from 0 to 1, not {sensitivity}.")
    return lambda box: surveyed[box] > round((MIDDLE + (1 - 2 * sensitivity) * SPAN) * STEPS)
