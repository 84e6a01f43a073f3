"""The file formats, and what each can hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from secco.colours import Colours
from secco.errors import SeccoError
from secco.scan import everyday, jpeg2000, png
from secco.scan.metadata import GEOTIFF, Metadata
from secco.scan.outgoing import Outgoing
from secco.scan.stored import Stored, through_vips
from secco.scan.tags import MAIN


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes
    """A pattern for a file's first bytes."""
    header: Callable[[Path], Stored]
    describe: Callable[[Path], Metadata]
    encode: Callable[[BinaryIO, Outgoing], None]
    holds: str
    lossless: bool = True
    longest: int = 2**31 - 1

    def write(self, draft: Path, picture: Outgoing) -> None:
        with draft.open("w+b") as file:
            self.encode(file, picture)

    def lacks(self, shape: tuple[int, ...], deep: bool, colours: Colours, about: Metadata) -> list[str]:
        """What such a picture would lose. A lossy format may lose depth, which its user is told."""
        needs = {
            colours.model: True,
            "16-bit": deep and self.lossless,
            "alpha": bool(colours.extras),
            "extra-bands": colours.extras not in ((), ("alpha",)) or (colours.model == "cmyk" and bool(colours.extras)),
            "profile": bool(about.profile),
            "colour-codes": about.needs_colour_chunks,
            "EXIF": about.has_exif or bool(about.xmp or about.text),
            "IPTC": bool(about.iptc) and not about.xmp,  # editors mirror it in XMP
            "long-XMP": len(about.xmp) > 64_000,
            "GeoTIFF": bool(GEOTIFF & about.exif.get(MAIN, {}).keys()),
        }
        missing = [
            name.replace("-", " ") for name, needed in needs.items() if needed and name not in self.holds.split()
        ]
        return missing + [f"a side over {self.longest} pixels"] * (max(shape[:2]) > self.longest)


def _tiff(name: str) -> Callable[..., Any]:
    """tifffile is imported on first use, which spares other formats its time."""
    return lambda *given, **named: getattr(import_module("secco.scan.tiff"), name)(*given, **named)


def _everyday(name: str, suffixes: tuple[str, ...], signature: bytes, holds: str, **more: Any) -> Format:
    header, kind = everyday.bmp_header if name == "BMP" else through_vips, name.upper()
    describe, write = partial(everyday.describe, kind), partial(everyday.write, kind)
    return Format(name, suffixes, signature, header, describe, write, holds, **more)


_USUAL = "grey rgb 16-bit alpha profile EXIF IPTC long-XMP"
PNG = Format("PNG", (".png",), png.SIGNATURE, through_vips, png.describe, png.write, f"{_USUAL} colour-codes")
TIFF = Format(
    "TIFF",
    (".tif", ".tiff", ".btf", ".tf8"),
    rb"II[*+]\0|MM\0[*+]",
    _tiff("header"),
    _tiff("describe"),
    _tiff("write"),
    f"{_USUAL} cmyk extra-bands GeoTIFF",
)
JPEG_2000 = Format(
    "JPEG 2000", (".jp2",), jpeg2000.SIGNATURE, jpeg2000.header, jpeg2000.describe, jpeg2000.write, _USUAL
)
FORMATS = (
    PNG,
    TIFF,
    JPEG_2000,
    _everyday("WebP", (".webp",), rb"RIFF....WEBP", "rgb alpha profile EXIF long-XMP", longest=16383),
    _everyday(
        "JPEG",
        (".jpg", ".jpeg", ".jpe", ".jfif"),
        b"\xff\xd8\xff",
        "grey rgb cmyk profile EXIF IPTC",
        lossless=False,
        longest=65500,
    ),
    _everyday(
        "AVIF",
        (".avif",),
        rb"....ftyp.{0,32}avi[fs]",
        "grey rgb alpha profile EXIF long-XMP",
        lossless=False,
        longest=16384,
    ),
    _everyday("BMP", (".bmp",), b"BM", "grey rgb"),
)
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
NAMES = ", ".join(each.name for each in FORMATS)


def format_of(path: Path) -> Format:
    """By its content, whatever its name."""
    if not path.is_file():
        raise SeccoError(f"{path}: no such file.")
    with path.open("rb") as file:
        head = file.read(64)
    for each in FORMATS:
        if re.match(each.signature, head, re.DOTALL):
            return each
    raise SeccoError(f"{path}: not a readable picture. Save it as one of {NAMES}.")
