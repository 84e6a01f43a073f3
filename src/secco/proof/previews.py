"""Small sRGB views of a scan, for a page."""

import base64
import io
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from secco.raster import STRIP, Box, Grid
from secco.scan import Scan
from secco.scan.metadata import SRGB

MODES = {"grey": "L", "rgb": "RGB", "cmyk": "CMYK"}


def factor(box: Box, longest: int) -> int:
    """How many pixels of `box` make one of its view, along a side."""
    return -(-max(side.stop - side.start for side in box) // longest)


def reduced(grid: Grid, box: Box, longest: int, prepare: Callable[[NDArray], NDArray]) -> NDArray:
    rows, columns = box
    step, parts = factor(box, longest), []
    height = step * max(1, STRIP // step)
    for top in range(rows.start, rows.stop, height):
        part = np.ascontiguousarray(prepare(grid[top : min(top + height, rows.stop), columns]))
        parts.append(cv2.resize(part, [-(-side // step) for side in part.shape[1::-1]], interpolation=cv2.INTER_AREA))
    return np.concatenate(parts)


def display(scan: Scan) -> Callable[[NDArray], NDArray[np.uint8]]:
    """Turns (H, W, bands) samples of `scan` into sRGB."""
    mode = MODES[scan.colours.model]
    try:
        transform = ImageCms.buildTransform(io.BytesIO(scan.about.profile), SRGB, mode, "RGB")
    except ImageCms.PyCMSError:  # there is no profile, or a broken one
        return scan.colours.to_bytes

    def convert(samples: NDArray) -> NDArray[np.uint8]:
        levels = (samples[..., : scan.colours.count] >> 8 * (scan.dtype.itemsize - 1)).astype(np.uint8)
        return np.array(transform.apply(Image.frombytes(mode, levels.shape[1::-1], levels.tobytes())))

    return convert


def shown(scan: Scan, box: Box, longest: int) -> NDArray[np.uint8]:
    samples = reduced(scan.pixels, box, longest, lambda part: part[..., : scan.colours.count])
    return display(scan)(np.atleast_3d(samples))


def marked(damage: Grid, box: Box, longest: int) -> NDArray:
    """The share of each pixel of a view that is damaged, raised so that a hairline shows."""
    return np.sqrt(reduced(damage, box, longest, lambda part: part.astype(np.float32)))


def tinted(view: NDArray, *layers: tuple[NDArray, tuple[int, int, int]]) -> NDArray[np.uint8]:
    """A pale copy, with each layer's colour laid over it by that layer's share."""
    result = 0.35 * view + 0.35 * view.mean(2, keepdims=True) + 70
    for share, colour in layers:
        result += 0.8 * share[..., None] * (colour - result)
    return result.astype(np.uint8)


def embedded(view: NDArray[np.uint8]) -> str:
    Image.fromarray(view).save(file := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
