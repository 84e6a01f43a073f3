"""A picture with all that a result must keep of it. What cannot be written back whole is refused."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from secco.atomic import replacing
from secco.colours import Colours
from secco.errors import SeccoError
from secco.progress import Watch, unwatched, watched
from secco.raster import Grid, strips
from secco.scan import xmp
from secco.scan.decode import MAX_PIXELS_WHOLE, decoded, decoding, header
from secco.scan.formats import BY_SUFFIX, PNG, TIFF, Format, format_of
from secco.scan.metadata import Metadata
from secco.scan.outgoing import Outgoing
from secco.scan.stored import Stored


@dataclass(frozen=True)
class Header:
    """A picture before its samples are decoded, as it will be once upright."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    colours: Colours
    about: Metadata
    stored: Stored

    @staticmethod
    def read(path: Path) -> Header:
        stored = header(path)
        with decoding(path):
            about = format_of(path).describe(path).cleaned(stored.orientation)
        height, width, bands = stored.shape
        shape = (width, height, bands) if stored.orientation in range(5, 9) else stored.shape
        colours = replace(stored.colours, exponent=about.exponent(stored.colours.model))
        return Header(path, shape, stored.dtype, colours, about, stored)

    def load(self, scratch: Path | None = None, watch: Watch = unwatched) -> Scan:
        return Scan(**vars(self), pixels=decoded(self.path, self.stored, scratch, watch), scratch=scratch)

    def lacks(self, kind: Format) -> list[str]:
        too_large = kind not in (PNG, TIFF) and self.shape[0] * self.shape[1] > MAX_PIXELS_WHOLE
        return kind.lacks(self.shape, self.dtype.itemsize > 1, self.colours, self.about) + ["size"] * too_large

    def format_for(self, target: Path) -> Format:
        """Refuses one that would lose some of this picture."""
        if (kind := BY_SUFFIX.get(target.suffix.lower())) is None:
            raise SeccoError(f"{target}: not a format that secco writes. Use one of {', '.join(BY_SUFFIX)}.")
        if missing := self.lacks(kind):
            way = f"Write a {self.roomy_suffix()}."
            raise SeccoError(f"{target}: {kind.name} cannot hold the {', '.join(missing)} of {self.path.name}. {way}")
        return kind

    def lossless_suffix(self, wanted: str) -> str:
        """`wanted`, unless that would lose something."""
        kind = BY_SUFFIX.get(wanted.lower())
        return (
            wanted if kind and kind.lossless and "EXIF" in kind.holds and not self.lacks(kind) else self.roomy_suffix()
        )

    def roomy_suffix(self) -> str:
        return ".tif" if self.lacks(PNG) else ".png"


@dataclass(frozen=True)
class Scan(Header):
    pixels: Grid
    """(H, W, bands). Read and write rectangles by slicing."""
    scratch: Path | None
    """Where large arrays lie meanwhile."""

    @staticmethod
    def open(path: Path) -> Scan:
        return Header.read(path).load()

    def showing(self, pixels: NDArray) -> Scan:
        """Other grey or RGB pixels, made from this picture and described as it is."""
        colours = Colours.of(pixels.shape[2])
        about = self.about if (colours.model, 1) == (self.colours.model, self.colours.exponent) else Metadata()
        return replace(self, shape=pixels.shape, dtype=pixels.dtype, colours=colours, about=about, pixels=pixels)

    def labelled(self) -> Scan:
        """Marked as inpainted, in IPTC's terms."""
        return replace(self, about=replace(self.about, xmp=xmp.labelled(self.about.xmp)))

    def write(self, draft: Path, kind: Format, watch: Watch = unwatched) -> None:
        parts = (self.pixels[box] for box in watched(strips(self.shape), "writing", watch))
        kind.write(draft, Outgoing(self.shape, self.dtype, self.colours, self.about, parts, self.scratch))

    def save(self, target: Path) -> None:
        kind = self.format_for(target)
        with replacing(target) as draft:
            self.write(draft, kind)


def lossless_suffix(source: Path) -> str:
    """The suffix that a result of `source` gets by default."""
    try:
        return Header.read(source).lossless_suffix(source.suffix)
    except SeccoError, OSError:
        return ".png"  # restoring it will say why
