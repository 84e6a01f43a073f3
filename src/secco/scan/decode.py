"""From a file to upright samples. A damaged file is refused, never read as black."""

import logging
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps
from PIL.BmpImagePlugin import BmpImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from secco.colours import Colours
from secco.errors import SeccoError
from secco.progress import Watch, unwatched
from secco.raster import IN_MEMORY, Grid, blank, upright, whole
from secco.scan.formats import JPEG_2000, PNG, format_of
from secco.scan.stored import Part, Stored
from secco.scan.tags import MAIN, ORIENTATION

MAX_PIXELS = 4_000_000_000
MAX_SIDE = 250_000
MAX_PIXELS_WHOLE = 500_000_000
"""For the formats whose libraries hold a picture in memory."""
PALETTE_READERS: dict[str, Any] = {"PNG": PngImageFile, "TIFF": TiffImageFile, "BMP": BmpImageFile}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # it also raises whatever matters


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Decoders fail in many ways, and each means the same to a user."""
    try:
        yield
    except SeccoError, MemoryError:
        raise
    except Exception as error:
        raise SeccoError(f"{path}: cut short, damaged or of an unsupported codec. Copy or save it anew.") from error


def header(path: Path) -> Stored:
    kind = format_of(path)
    with decoding(path):
        stored = kind.header(path)
    if kind in (PNG, JPEG_2000):  # their EXIF may follow the samples, where decoders do not look
        with suppress(SeccoError, KeyError), decoding(path):
            stored = replace(stored, orientation=int(kind.describe(path).exif[MAIN][ORIENTATION].values[0]))
    height, width, _ = stored.shape
    limit = MAX_PIXELS if stored.streams else MAX_PIXELS_WHOLE
    if height * width > limit or max(height, width) > MAX_SIDE:
        limits = f"{limit // 10**6:,} megapixels and {MAX_SIDE:,} pixels a side"
        raise SeccoError(f"{path}: {width}×{height} is over the limit for {kind.name}, {limits}. Cut it into parts.")
    return stored


def decoded(path: Path, stored: Stored, scratch: Path | None, watch: Watch = unwatched) -> Grid:
    """Upright (H, W, bands) samples."""
    samples = math.prod(stored.shape)
    size, folder = samples * stored.dtype.itemsize, scratch or tempfile.gettempdir()
    if size > IN_MEMORY and size > shutil.disk_usage(folder).free:
        raise SeccoError(f"{path}: decoding it takes {size / 1e9:.1f} GB, more than is free in {folder}. Make room.")
    grid, done = blank(stored.shape, stored.dtype, scratch), 0
    for top, left, band, part in _checked(path, stored):
        box = np.s_[top : top + part.shape[0], left : left + part.shape[1]]
        if part.shape[2] == stored.shape[2]:
            grid[box] = part
        else:
            area = grid[box]
            area[..., band : band + part.shape[2]] = part
            grid[box] = area
        watch("reading", done := done + part.size, samples)
    if done != samples:
        raise SeccoError(f"{path}: cut short. Copy or save it anew.")
    return upright(grid, stored.orientation, scratch)


def _checked(path: Path, stored: Stored) -> Iterator[Part]:
    """Apart from the loop that stores them, so that a full disk is not blamed on the picture."""
    with decoding(path):
        yield from stored.parts()


def read_samples(path: Path, scratch: Path | None = None) -> tuple[Grid, Colours]:
    """Of a file that is never written back."""
    stored = header(path)
    return decoded(path, stored, scratch), stored.colours


def read_indices(path: Path) -> NDArray[np.uint8] | None:
    """Upright (H, W) indices, if the picture has a palette."""
    if (reader := PALETTE_READERS.get(format_of(path).name)) is None:
        return None
    with suppress(SyntaxError), reader(path) as image, decoding(path):  # Pillow opens no TIFF that it cannot decode
        return np.array(ImageOps.exif_transpose(image)) if image.mode == "P" else None
    return None


def read_rgb(path: Path) -> NDArray[np.uint8]:
    """Any picture as (H, W, 3) bytes, to learn from or to show."""
    samples, colours = read_samples(path)
    return colours.to_bytes(whole(samples))
