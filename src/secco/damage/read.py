"""Mask files as boolean maps."""

from functools import reduce
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.bands import colour_bands
from secco.errors import SeccoError
from secco.scan import Scan, read_samples


def damage_for(scan: Scan, mask: Path | None, *, invert: bool, resize: bool, grow: int) -> NDArray[np.bool_]:
    """The damage of `scan`: what the file `mask` marks, or without one whatever is not opaque."""
    height, width, bands = scan.pixels.shape
    if grow < 0:
        raise SeccoError("--grow cannot be negative.")
    if mask is not None:
        damage = read_mask(mask)
    elif bands in (1, 3) or not (damage := scan.pixels[..., -1] < 255).any():
        raise SeccoError(f"{scan.path}: has no transparency to mark its damage. Give a mask with --mask.")
    if damage.shape != (height, width):
        sizes = f"{mask}: is {damage.shape[1]}×{damage.shape[0]}, but {scan.path.name} is {width}×{height}."
        # Rounding either size to whole pixels may leave the proportions a pixel apart.
        if abs(damage.shape[0] * width - damage.shape[1] * height) > max(height, width, *damage.shape):
            raise SeccoError(f"{sizes} Draw the mask over the whole, upright picture.")
        if not resize:
            raise SeccoError(f"{sizes} Add --resize-mask to scale it.")
        shrinking = damage.shape[0] > height  # then a hairline must not vanish
        levels = cv2.resize(
            damage.view(np.uint8) * 255,
            (width, height),
            interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR,
        )
        damage = levels > (0 if shrinking else 127)
    if invert:
        damage = ~damage
    if grow and damage.any():
        damage = cv2.distanceTransform((~damage).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= grow
    if damage.all():
        raise SeccoError(
            f"{mask or scan.path}: marks the whole picture as damage. If black is the damage, use --invert-mask."
        )
    return damage


def read_mask(path: Path) -> NDArray[np.bool_]:
    """White is damage: any pixel over half as bright as the brightest, so 0/1, soft and JPEG masks all serve.

    Strokes on a transparent layer are damage whatever their colour.
    """
    samples = read_samples(path)
    level = reduce(np.maximum, np.moveaxis(colour_bands(samples), 2, 0))
    if samples.shape[2] in (2, 4) and (alpha := samples[..., -1]).min() < np.iinfo(samples.dtype).max:
        painted = alpha > alpha.max() // 2
        on_black = (painted & (level == 0)).mean() > 0.5 and level[painted].any()
        level = level * painted if on_black else alpha
    top = int(level.max())
    # Soft edges and JPEG ringing are slopes. Flat grey is a second label, or a picture given by mistake.
    grey = (level > top // 8) & (level <= top // 2)
    if grey.any():
        spread = cv2.morphologyEx(np.ascontiguousarray(level), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        if (grey & (spread <= top // 255)).any():
            raise SeccoError(f"{path}: has grey areas, which may or may not be damage. Paint damage white on black.")
    return level > top // 2
