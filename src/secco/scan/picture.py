"""Decoding and encoding. What cannot be written back whole is refused."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from secco.atomic import replacing
from secco.errors import SeccoError
from secco.scan import metadata

MAX_PIXELS = 500_000_000
LOADERS = ("pngload", "jpegload", "webpload", "tiffload")
TIFF = (".tif", ".tiff")
SAVE_OPTIONS: dict[str, dict[str, object]] = {
    ".png": {"compression": 3, "filter": "up"},
    ".webp": {"lossless": True, "exact": True, "effort": 1},
    **{suffix: {"compression": "deflate", "predictor": "horizontal"} for suffix in TIFF},
}


@dataclass
class Scan:
    """An 8-bit grey or RGB picture, perhaps with alpha, turned upright."""

    path: Path
    pixels: NDArray[np.uint8]
    """(H, W, bands). Read and write rectangles by slicing."""
    header: pyvips.Image

    @classmethod
    def open(cls, path: Path) -> "Scan":
        header = _load(path)
        if header.format != "uchar":
            depth = 8 * pyvips.Image.black(1, 1).cast(header.format).numpy().itemsize
            raise SeccoError(f"{path}: {depth}-bit files are not supported yet. Pass its array to secco.restore.")
        if (header.interpretation, header.bands) not in {("b-w", 1), ("b-w", 2), ("srgb", 3), ("srgb", 4)}:
            kind = f"{header.bands}-band {header.interpretation.upper()}"
            raise SeccoError(f"{path}: {kind} files are not supported yet. Restore an RGB copy.")
        pixels = _decode(header, path)
        metadata.check_carried(header, path)
        return cls(path, pixels, header)

    def check_fits(self, target: Path) -> None:
        """Refuse a format that would lose some of this scan."""
        suffix = target.suffix.lower()
        if suffix not in SAVE_OPTIONS:
            raise SeccoError(f"{target}: results are lossless, to keep intact pixels exact. Use .png, .tif or .webp.")
        if suffix == ".webp" and (self.pixels.shape[2] < 3 or max(self.pixels.shape) > 16383):
            raise SeccoError(f"{target}: WebP holds neither grey nor a side over 16383 pixels. Write a .png.")
        if suffix in TIFF and metadata.has_exif(self.header):
            raise SeccoError(f"{target}: the EXIF of {self.path.name} cannot go into a TIFF yet. Write a .png.")

    def save(self, target: Path) -> None:
        """Write the pixels losslessly, with the profile, resolution and metadata but no thumbnail."""
        self.check_fits(target)
        image = pyvips.Image.new_from_array(self.pixels, interpretation=self.header.interpretation)
        image = metadata.carry_over(self.header, image)
        suffix = target.suffix.lower()
        with replacing(target) as draft:
            try:
                image.write_to_target(pyvips.Target.new_to_file(str(draft)), suffix, **SAVE_OPTIONS[suffix])
            except pyvips.Error as error:
                raise SeccoError(f"{target}: cannot be written ({_cause(error)}).") from None


def lossless_suffix(source: Path) -> str:
    """The suffix that a result of `source` gets by default."""
    return source.suffix if source.suffix.lower() in SAVE_OPTIONS else ".png"


def read_samples(path: Path) -> NDArray[np.uint8 | np.uint16]:
    """Upright (H, W, bands) grey or RGB samples, perhaps with alpha, of a file that is never written back."""
    image = _load(path)
    if image.format not in ("uchar", "ushort") or image.interpretation not in ("b-w", "grey16", "srgb", "rgb16"):
        raise SeccoError(f"{path}: expected 8 or 16 bits of grey or RGB. Save it as a PNG.")
    return _decode(image, path)


def read_rgb(path: Path) -> NDArray[np.uint8]:
    """Any picture as (H, W, 3) bytes, to learn from or to show."""
    return _decode(_load(path).colourspace("srgb")[:3].cast("uchar"), path)


def _load(path: Path) -> pyvips.Image:
    """The header. A source, unlike a file name, is never searched for "[options]" nor served from a stale cache."""
    if not path.is_file():
        raise SeccoError(f"{path}: no such file.")
    try:
        image = pyvips.Image.new_from_source(pyvips.Source.new_from_file(str(path)), "", fail_on="warning")
    except pyvips.Error:
        image = None
    if image is None or not image.get("vips-loader").startswith(LOADERS):
        raise SeccoError(f"{path}: not a readable PNG, JPEG, WebP or TIFF file. Save it as one of those.")
    if image.width * image.height > MAX_PIXELS:
        size, limit = f"{image.width}×{image.height}", MAX_PIXELS // 10**6
        raise SeccoError(f"{path}: {size} is over the limit of {limit} megapixels. Cut it into parts.")
    return image.autorot()


def _decode(image: pyvips.Image, path: Path) -> NDArray:
    try:
        return image.numpy().reshape(image.height, image.width, image.bands)
    except pyvips.Error as error:
        raise SeccoError(
            f"{path}: cut short, damaged or of an unsupported codec ({_cause(error)}). Save it anew."
        ) from None


def _cause(error: pyvips.Error) -> str:
    return str(error.detail or error.message).strip().splitlines()[0]
