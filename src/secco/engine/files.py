"""Restoring a file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from secco.atomic import check_target
from secco.damage.read import damage_for
from secco.engine.arrays import Model, Progress, Quality, restore_in_place
from secco.scan import Scan, lossless_suffix


@dataclass(frozen=True)
class Restored:
    output: Path
    coverage: float
    """The share of the picture that was filled."""


def default_output(image: Path) -> Path:
    return image.with_name(f"{image.stem}-restored{lossless_suffix(image)}")


def restore_file(
    image: str | PathLike[str],
    mask: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    *,
    model: Model = "hmat",
    quality: Quality = "best",
    seed: int = 0,
    invert_mask: bool = False,
    resize_mask: bool = False,
    grow: int = 0,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Restored:
    """Fill the damage of the file `image`, and write the result losslessly.

    Args:
        mask: A picture of the same size, white where paint is missing. Without one, the picture's own
            transparency is the damage, and the result is opaque there.
        output: A .png, .tif or .webp file. By default NAME-restored, beside the picture.
        invert_mask: Take black as the damage.
        resize_mask: Scale a mask of the same proportions to the picture's size.
        grow: Widen the damage by this many pixels.
        overwrite: Replace an existing output. The picture and the mask are never replaced.

    The other arguments are those of `restore`.
    """
    source, mask = Path(image), None if mask is None else Path(mask)
    target = default_output(source) if output is None else Path(output)
    check_target(target, overwrite=overwrite, inputs=(source, mask))

    scan = Scan.open(source)
    scan.check_fits(target)
    damage = damage_for(scan, mask, invert=invert_mask, resize=resize_mask, grow=grow)
    restore_in_place(scan.pixels, damage, model, quality, seed, threads, progress)
    if mask is None:
        scan.pixels[..., -1][damage] = 255
    scan.save(target)
    return Restored(target, np.count_nonzero(damage) / damage.size)
