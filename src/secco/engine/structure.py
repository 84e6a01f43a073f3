"""SyFormer's structure map of a whole picture."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from secco.bundle import Bundle
from secco.colours import Colours
from secco.engine.arrays import checked
from secco.engine.fill import hidden, shrink
from secco.errors import SeccoError
from secco.inpainter import OnnxInpainter
from secco.runtime import cores


def structure_map(image: ArrayLike, damage: ArrayLike, *, model: str | Path = "syformer") -> NDArray[np.uint8]:
    """The shapes of `image` without its texture, completed across `damage`, as (H, W, 1 or 3) bytes.

    The arguments are those of `restore`. A picture larger than the network's window is mapped at a reduced scale.
    """
    bundle, damage = Bundle.open(model), np.asarray(damage)
    if bundle.card.family != "syformer":
        raise SeccoError(f"{model}: draws no structure map. Use syformer, or a SyFormer bundle.")
    pixels = checked(np.asarray(image), damage)
    colours, damage = Colours.of(pixels.shape[2]), np.ascontiguousarray(damage)
    small = shrink(hidden(colours.to_rgb(pixels), damage), damage, -(-max(damage.shape) // bundle.card.window))
    drawn = OnnxInpainter(bundle, cores(), output="structure")(*small, 0)
    levels = np.rint(np.ascontiguousarray(drawn).clip(0, 1) * 255).astype(np.uint8)
    bands = levels if colours.count == 3 else cv2.cvtColor(levels, cv2.COLOR_RGB2GRAY)
    return np.atleast_3d(cv2.resize(bands, damage.shape[::-1])).astype(np.uint8, copy=False)
