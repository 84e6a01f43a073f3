"""What every format's reader gives: a header at once, and samples on demand."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from secco.colours import Colours
from secco.errors import SeccoError
from secco.raster import IN_MEMORY, strips

Part = tuple[int, int, int, NDArray]
"""A top row, a left column, a first band, and the (H, W, bands) samples from there."""

MODELS = {"b-w": "grey", "grey16": "grey", "srgb": "rgb", "rgb16": "rgb", "cmyk": "cmyk"}


@dataclass(frozen=True)
class Stored:
    shape: tuple[int, int, int]
    dtype: np.dtype
    colours: Colours
    parts: Callable[[], Iterator[Part]]
    orientation: int = 1
    streams: bool = True
    """Whether it is decoded piece by piece."""


def vips_image(path: Path, fail_on: str = "warning") -> pyvips.Image:
    """A source, unlike a file name, is never searched for "[options]" nor served from a stale cache."""
    source = pyvips.Source.new_from_file(os.fsencode(path))
    return pyvips.Image.new_from_source(source, "", fail_on=fail_on, access="sequential")


def through_vips(path: Path, colours: Colours | None = None, fail_on: str = "warning") -> Stored:
    image = vips_image(path, fail_on)
    if image.format not in ("uchar", "ushort") or not (colours or image.interpretation in MODELS):
        raise SeccoError(f"{path}: expected 8 or 16 bits of grey, RGB or CMYK. Save it as one of those.")
    if colours is None:
        colours = Colours(MODELS[image.interpretation], ("alpha",) if image.hasalpha() else ())
    dtype = np.dtype(np.uint8 if image.format == "uchar" else np.uint16)
    shape = image.height, image.width, image.bands

    def parts() -> Iterator[Part]:
        image = vips_image(path, fail_on)  # a sequential one can be read only once
        if image.height * image.width * image.bands * dtype.itemsize <= IN_MEMORY // 8:
            yield 0, 0, 0, image.numpy().reshape(shape)
            return
        region = pyvips.Region.new(image)
        for rows, _ in strips(shape):
            data = region.fetch(0, rows.start, image.width, rows.stop - rows.start)
            yield rows.start, 0, 0, np.frombuffer(data, dtype).reshape(-1, *shape[1:])

    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    return Stored(shape, dtype, colours, parts, orientation, not image.get("vips-loader").startswith(("webp", "heif")))
